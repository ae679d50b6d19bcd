/* Runs started inside a body. */
#include "graphs.h"

typedef struct nest {
    ts_guarded *lent;
    ts_guarded *other;
    ts_graph *inner;
    ts_signal *signal;
    ts_task *run;
} nest;

static nest nest_create(void)
{
    return (nest){int_create("lent", 1), int_create("other", 2), ts_graph_create(NULL), ts_signal_create(NULL), NULL};
}

static void nest_destroy(nest *self)
{
    ts_graph_destroy(self->inner);
    ts_guarded_destroy(self->lent);
    ts_guarded_destroy(self->other);
    ts_signal_release(self->signal);
}

static void run_graph(void *const objects[], void *arg)
{
    (void)objects;
    EXPECT_OK(ts_graph_run(arg, NULL));
}

static void run_past_a_queued_writer(void *const objects[], void *arg)
{
    const nest *self = arg;
    EXPECT_OK(ts_detach(ts_access_async(TS_USES(TS_WRITE(self->lent)), note_body, LETTER('q'), NULL)));
    run_graph(objects, self->inner);
    EXPECT_OK(ts_access(TS_USES(TS_WRITE(self->lent)), note_body, LETTER('o'), NULL));
}

DUAL_TEST(a_nested_run_borrows_its_callers_grants_and_keeps_its_own_order)
{
    nest self = nest_create();
    add_note(self.inner, TS_USES(TS_WRITE(self.lent)), "a");
    add_note(self.inner, TS_USES(TS_READ(self.lent)), "r");
    add_note(self.inner, TS_USES(TS_READ(self.lent), TS_WRITE(self.other)), "r");
    add_note(self.inner, TS_USES(TS_WRITE(self.lent)), "b");
    EXPECT_OK(ts_graph_compile(self.inner, NULL));
    EXPECT_OK(ts_access(TS_USES(TS_WRITE(self.lent)), run_past_a_queued_writer, &self, NULL));
    EXPECT_OK(ts_graph_run(self.inner, NULL));
    EXPECT_TEXT(notes(), "arrboqarrb");
    nest_destroy(&self);
}

DUAL_TEST(graphs_nest_to_any_depth)
{
    ts_guarded *object = int_create("object", 0);
    ts_graph *levels[12] = {graph_of_one(TS_USES(TS_WRITE(object)), increment_body, NULL)};
    for (size_t i = 1; i < COUNT_OF(levels); i++) {
        levels[i] = graph_of_one(TS_USES(TS_WRITE(object)), run_graph, levels[i - 1]);
    }
    for (size_t i = 0; i < COUNT_OF(levels); i++) {
        EXPECT_OK(ts_graph_run(levels[i], NULL));
    }
    EXPECT_EQ(int_read(object), COUNT_OF(levels));
    for (size_t i = 0; i < COUNT_OF(levels); i++) {
        ts_graph_destroy(levels[i]);
    }
    ts_guarded_destroy(object);
}

static void expect_only_read_of_lent(void *const objects[], void *arg)
{
    (void)objects;
    const nest *self = arg;
    EXPECT(ts_holds(self->lent, TS_MODE_READ) && !ts_holds(self->lent, TS_MODE_WRITE));
    EXPECT(!ts_holds(self->other, TS_MODE_READ));
    note('n');
}

DUAL_TEST(a_nested_node_borrows_only_what_it_declared)
{
    nest self = nest_create();
    ts_graph_add(self.inner, TS_USES(TS_READ(self.lent)), expect_only_read_of_lent, &self, NULL);
    EXPECT_OK(ts_graph_compile(self.inner, NULL));
    EXPECT_OK(ts_access(TS_USES(TS_WRITE(self.lent), TS_WRITE(self.other)), run_graph, self.inner, NULL));
    EXPECT_OK(ts_access(TS_USES(TS_READ(self.lent)), run_graph, self.inner, NULL));
    EXPECT_TEXT(notes(), "nn");
    nest_destroy(&self);
}

static void release_signal(void *arg) { ts_signal_release(arg); }

static void start_and_return(void *const objects[], void *arg)
{
    (void)objects;
    const nest *self = arg;
    EXPECT_OK(ts_detach(ts_graph_run_async(self->inner, NULL)));
    ts_task_options options = {.arg_destroy = release_signal};
    EXPECT_OK(ts_detach(ts_launch_after(TS_MICROSECONDS(200), trigger_task, ts_signal_retain(self->signal), &options)));
}

static void start_and_return_task(void *arg) { start_and_return(NULL, arg); }

DUAL_TEST(a_body_does_not_end_before_the_run_that_it_started)
{
    for (int way = 0; way < 4; way++) {
        nest self = nest_create();
        ts_use use = TS_WRITE(self.lent);
        ts_graph_add(self.inner, &use, 1, wait_body, self.signal, NULL);
        add_note(self.inner, &use, 1, "n");
        EXPECT_OK(ts_graph_compile(self.inner, NULL));
        ts_graph *outer = graph_of_one(&use, 1, start_and_return, &self);
        EXPECT_OK(way == 0   ? ts_access(&use, 1, start_and_return, &self, NULL)
                  : way == 1 ? ts_join(ts_access_async(&use, 1, start_and_return, &self, NULL))
                  : way == 2 ? ts_graph_run(outer, NULL)
                             : ts_join(ts_launch(start_and_return_task, &self, NULL)));
        note('e');
        EXPECT(object_is_free(self.lent));
        ts_graph_destroy(outer);
        nest_destroy(&self);
    }
    EXPECT_TEXT(notes(), "nenenene");
}

static void start_detached(void *const objects[], void *arg)
{
    nest *self = arg;
    ts_token_cancel(ts_current_token());
    self->run = ts_graph_run_async(self->inner, &(ts_run_options){.detach = true});
    EXPECT_OK(ts_join(ts_launch(idle_task, NULL, NULL)));
    note_body(objects, LETTER('o'));
}

DUAL_TEST(a_detached_run_borrows_no_grant_or_token_and_outlives_its_body)
{
    nest self = nest_create();
    add_note(self.inner, TS_USES(TS_WRITE(self.lent)), "n");
    ts_graph_add(self.inner, TS_NO_USES, wait_body, self.signal, NULL);
    EXPECT_OK(ts_graph_compile(self.inner, NULL));
    ts_task_options options = {.token = ts_token_create()};
    EXPECT_OK(ts_join(ts_access_async(TS_USES(TS_READ(self.lent)), start_detached, &self, &options)));
    EXPECT_STATUS(ts_poll(self.run), TS_PENDING);
    ts_signal_trigger(self.signal);
    EXPECT_OK(ts_join(self.run));
    EXPECT_TEXT(notes(), "on");
    ts_token_release(options.token);
    nest_destroy(&self);
}

static void expect_run_cancelled(void *arg)
{
    ts_run_options own = {.token = ts_token_create()};
    EXPECT_STATUS(ts_graph_run(arg, NULL), TS_CANCELLED);
    EXPECT_STATUS(ts_join(ts_graph_run_async(arg, NULL)), TS_CANCELLED);
    EXPECT_STATUS(ts_graph_run(arg, &own), TS_CANCELLED);
    ts_token_release(own.token);
}

TEST(a_nested_run_follows_its_parents_token)
{
    ts_token *token = ts_token_create();
    ts_graph *graph = ts_graph_create(NULL);
    ts_graph_node *first = ts_graph_add(graph, TS_NO_USES, cancel_body, token, NULL);
    ts_graph_node_before(first, ts_graph_add(graph, TS_NO_USES, forbidden_body, NULL, NULL));
    ASSERT_OK(ts_graph_compile(graph, NULL));
    EXPECT_OK(ts_join(ts_launch(expect_run_cancelled, graph, &(ts_task_options){.token = token})));
    ts_graph_destroy(graph);
    ts_token_release(token);
}

TASK_TEST(a_nested_runs_failure_is_not_its_callers)
{
    ts_graph *graph = graph_of_one(TS_NO_USES, fail_body, NULL);
    EXPECT_STATUS(ts_graph_run(graph, NULL), TS_FAILED);
    ts_graph_destroy(graph);
}

TEST(a_guard_lent_to_a_run_may_end_once_the_run_has)
{
    ts_guarded *object = int_create("object", 0);
    ts_graph *graph = graph_of_one(TS_USES(TS_WRITE(object)), increment_body, NULL);
    const int *value = ts_guard_write(object);
    ts_task *run = ts_graph_run_async(graph, NULL);
    while (ts_poll(run) == TS_PENDING) {
        tsi_os_yield();
    }
    EXPECT_EQ(*value, 1);
    ts_guard_end();
    EXPECT_OK(ts_join(run));
    ts_graph_destroy(graph);
    ts_guarded_destroy(object);
}

DEATH_TEST(lending_a_read_grant_to_a_writer_is_fatal, "write under a read grant", "terrain")
{
    ts_guarded *object = int_create("terrain", 0);
    ts_access(TS_USES(TS_READ(object)), run_graph, graph_of_one(TS_USES(TS_WRITE(object)), idle_body, NULL), NULL);
}

DEATH_TEST(ending_a_guard_that_is_lent_to_a_run_is_fatal, "lent to an unfinished run", "terrain")
{
    ts_guarded *object = int_create("terrain", 0);
    ts_graph *graph = graph_of_one(TS_USES(TS_WRITE(object)), wait_body, ts_signal_create(NULL));
    ts_guard_write(object);
    ts_detach(ts_graph_run_async(graph, NULL));
    ts_guard_end();
}

DEATH_TEST_IN(SERIAL, a_node_that_runs_its_own_graph_is_fatal, "already running")
{
    ts_graph *graph = ts_graph_create(NULL);
    ts_graph_add(graph, TS_NO_USES, run_graph, graph, NULL);
    ts_graph_compile(graph, NULL);
    ts_graph_run(graph, NULL);
}
