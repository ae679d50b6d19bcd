/* What the main thread and other outside threads run while they wait. With the workers frozen, work either runs
 * on the thread that waits for it or not at all. */
#include "support/test.h"

static const ts_task_options on_main = {.affinity = TS_AFFINITY_MAIN};

/* The arg of these is a thread_id. */
static void expect_on(void *thread) { EXPECT(thread_id() == thread); }
static void expect_off(void *thread) { EXPECT(thread_id() != thread); }

static void expect_on_in_node(void *const objects[], void *thread)
{
    (void)objects;
    expect_on(thread);
}

static void expect_on_in_member(size_t index, void *thread)
{
    (void)index;
    expect_on(thread);
}

static void *this_thread(void) { return (void *)thread_id(); }

/* ---- Joins ---- */

static void join_task(void *arg)
{
    (void)arg;
    EXPECT_OK(ts_join(ts_launch(expect_on, this_thread(), NULL)));
}

static void join_group(void *arg)
{
    (void)arg;
    ts_group *group = ts_group_create(NULL);
    EXPECT_OK(ts_group_launch(group, expect_on, this_thread(), NULL));
    EXPECT_OK(ts_group_launch_bulk(group, 4, expect_on_in_member, this_thread(), NULL));
    EXPECT_OK(ts_group_wait(group));
    ts_group_destroy(group);
}

static void call_from_main_and_other_thread(ts_task_fn fn)
{
    workers_restart_freezable();
    workers_freeze();
    fn(NULL);
    workers_thaw();

    workers_freeze();
    outside_thread other;
    thread_start(&other, fn, NULL);
    thread_join(&other);
    workers_thaw();
}

TEST_IN(THREADED, an_outside_thread_runs_the_task_that_it_joins) { call_from_main_and_other_thread(join_task); }
TEST_IN(THREADED, an_outside_thread_runs_the_group_that_it_joins) { call_from_main_and_other_thread(join_group); }

TEST_IN(THREADED, an_outside_wait_with_a_timeout_runs_nothing)
{
    workers_restart_freezable();
    workers_freeze();
    ts_task *task = ts_launch(expect_off, this_thread(), NULL);
    EXPECT_STATUS(ts_await_for(task, &(ts_wait_options){.timeout_ns = TS_MILLISECONDS(1)}), TS_TIMED_OUT);
    workers_thaw();
    ASSERT_OK(ts_await_for(task, &(ts_wait_options){.timeout_ns = TS_SECONDS(3600)}));
    ts_task_release(task);
}

typedef struct family {
    ts_task *child;
    counter children_run;
} family;

/* Any wait will do: it sends the thread to look for work while the children are queued. */
static void leave_children_behind(void *arg)
{
    family *self = arg;
    self->child = ts_launch(count_task, &self->children_run, NULL);
    EXPECT_OK(ts_detach(ts_launch(count_task, &self->children_run, NULL)));
    EXPECT_OK(ts_sleep(TS_MILLISECONDS(1), NULL));
}

TEST_IN(THREADED, an_outside_thread_starts_no_child_that_could_outlast_its_wait)
{
    workers_restart_freezable();
    for (int as_member = 0; as_member < 2; as_member++) {
        family self = {0};
        ts_group *group = ts_group_create(NULL);
        workers_freeze();
        EXPECT_OK(as_member ? ts_group_launch(group, leave_children_behind, &self, NULL)
                            : ts_join(ts_launch(leave_children_behind, &self, NULL)));
        ts_group_destroy(group);
        EXPECT_EQ(counter_get(&self.children_run), 0);
        workers_thaw();
        counter_wait(&self.children_run, 2);
        ASSERT_OK(ts_join(self.child));
    }
}

/* ---- Main-thread nodes ---- */

typedef struct frame {
    void *main_thread;
    counter arrived;
    unsigned size;
} frame;

static void meet_on_main(void *const objects[], void *arg)
{
    (void)objects;
    frame *self = arg;
    expect_on(self->main_thread);
    counter_meet(&self->arrived, self->size);
}

static void meet_off_main(void *const objects[], void *arg)
{
    (void)objects;
    frame *self = arg;
    expect_off(self->main_thread);
    counter_add(&self->arrived, 1);
    counter_wait(&self->arrived, thread_id() == self->main_thread ? 0 : self->size);
}

static void expect_off_in_node(void *const objects[], void *thread)
{
    (void)objects;
    expect_off(thread);
}

static bool never(void *run_arg, void *arg)
{
    (void)run_arg, (void)arg;
    return false;
}

static const ts_graph_node_options main_node = {.affinity = TS_AFFINITY_MAIN};
static const ts_graph_node_options disabled_main_node = {.affinity = TS_AFFINITY_MAIN, .enabled = never};

/* The meeting needs every seat and the main thread too. A disabled node must not count as the one that is to come. */
TEST_IN(THREADED, the_main_thread_takes_no_other_node_and_no_seat_while_one_of_its_own_is_to_come)
{
    frame self = {.main_thread = this_thread()};
    ts_graph *graph = ts_graph_create(NULL);
    ts_graph_node *first = ts_graph_add(graph, TS_NO_USES, expect_off_in_node, this_thread(), NULL);
    ts_graph_node_before(ts_graph_add(graph, TS_NO_USES, forbidden_body, NULL, &disabled_main_node), first);
    ts_graph_node_after(ts_graph_add(graph, TS_NO_USES, meet_on_main, &self, &main_node), first);
    for (unsigned i = 0; i < ts_worker_count(); i++) {
        ts_graph_node_after(ts_graph_add(graph, TS_NO_USES, meet_off_main, &self, NULL), first);
    }
    ASSERT_OK(ts_graph_compile(graph, NULL));
    for (int run = 0; run < 30; run++) {
        self.size += ts_worker_count() + 1;
        ASSERT_OK(ts_graph_run(graph, NULL));
    }
    ts_graph_destroy(graph);
}

static ts_graph *chain_of_two(ts_body_fn first, void *first_arg, const ts_graph_node_options *first_options,
                              ts_body_fn second, void *second_arg, const ts_graph_node_options *second_options)
{
    ts_graph *graph = ts_graph_create(NULL);
    ts_graph_node *node = ts_graph_add(graph, TS_NO_USES, first, first_arg, first_options);
    ts_graph_node_before(node, ts_graph_add(graph, TS_NO_USES, second, second_arg, second_options));
    EXPECT_OK(ts_graph_compile(graph, NULL));
    return graph;
}

static void run_and_destroy(ts_graph *graph, ts_token *token, ts_status expected)
{
    EXPECT_STATUS(ts_graph_run(graph, &(ts_run_options){.token = token}), expected);
    ts_graph_destroy(graph);
}

static void run_frozen(ts_graph *graph)
{
    workers_freeze();
    run_and_destroy(graph, NULL, TS_OK);
    workers_thaw();
}

static void freeze_in_node(void *const objects[], void *arg)
{
    (void)objects, (void)arg;
    workers_freeze();
}

TEST_IN(THREADED, the_main_thread_helps_a_run_after_its_last_node_of_it)
{
    workers_restart_freezable();
    run_and_destroy(chain_of_two(freeze_in_node, NULL, &main_node, expect_on_in_node, this_thread(), NULL), NULL,
                    TS_OK);
    workers_thaw();
}

TEST_IN(THREADED, the_main_thread_helps_a_run_whose_main_thread_nodes_are_disabled)
{
    workers_restart_freezable();
    run_frozen(chain_of_two(expect_on_in_node, this_thread(), NULL, forbidden_body, NULL, &disabled_main_node));
}

static void expect_main_helps_but_not_before_its_node(void)
{
    run_frozen(graph_of_one(TS_NO_USES, expect_on_in_node, this_thread()));
    run_and_destroy(chain_of_two(expect_off_in_node, this_thread(), NULL, idle_body, NULL, &main_node), NULL, TS_OK);
}

TEST_IN(THREADED, the_main_thread_helps_again_after_a_failure_skipped_its_node)
{
    workers_restart_freezable();
    run_and_destroy(chain_of_two(fail_body, NULL, NULL, forbidden_body, NULL, &main_node), NULL, TS_FAILED);
    expect_main_helps_but_not_before_its_node();
    run_and_destroy(chain_of_two(fail_body, NULL, NULL, forbidden_body, NULL, &disabled_main_node), NULL, TS_FAILED);
    expect_main_helps_but_not_before_its_node();
}

TEST_IN(THREADED, the_main_thread_helps_again_after_a_cancellation_skipped_its_node)
{
    workers_restart_freezable();
    ts_token *token = ts_token_create();
    for (int run = 0; run < 2; run++) { /* the second is cancelled from the start */
        run_and_destroy(chain_of_two(cancel_body, token, NULL, forbidden_body, NULL, &main_node), token, TS_CANCELLED);
        expect_main_helps_but_not_before_its_node();
    }
    ts_token_release(token);
}

/* ---- Main-thread work that blocks on the pool ---- */

typedef struct blockade {
    void (*before)(void); /* on the main thread, just before its job */
    void (*within)(void);
} blockade;

static void do_nothing(void) {}

static void block_on_pool(void *arg)
{
    const blockade *self = arg;
    self->within();
    counter runs = {0};
    ts_task *task = ts_launch(count_task, &runs, NULL);
    counter_wait(&runs, 1);
    EXPECT_OK(ts_join(task));
}

static void await_main_job(void *arg)
{
    const blockade *self = arg;
    self->before();
    EXPECT_OK(ts_join(ts_launch(block_on_pool, arg, &on_main)));
}

static void await_main_job_in_chunk(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)begin, (void)end, (void)slot;
    await_main_job(arg);
}

TEST_IN(ONE_WORKER, a_main_thread_job_gives_back_the_seat_that_its_thread_had_borrowed)
{
    workers_restart_freezable();
    workers_freeze();
    ASSERT_OK(ts_join(ts_launch(await_main_job, &(blockade){do_nothing, workers_thaw}, NULL)));
}

/* A loop that finds the worker busy asks for its seat, and starts without it. */
TEST_IN(ONE_WORKER, a_main_thread_job_keeps_no_seat_that_its_thread_had_asked_for)
{
    blockade orders[] = {{workers_release, do_nothing}, {do_nothing, workers_release}};
    for (size_t i = 0; i < 10 * COUNT_OF(orders); i++) {
        workers_hold();
        ASSERT_OK(ts_parallel_for(1, await_main_job_in_chunk, &orders[i % COUNT_OF(orders)], NULL));
    }
}

/* ---- Taking turns without workers ---- */

enum { CALLERS = 4, ROUNDS = 5, MOST_TURNS = 20000 };

typedef struct rota {
    ts_signal *done;
    const void *holders[CALLERS]; /* the latest, by turn */
    unsigned turns;
    unsigned turns_in_order;
} rota;

/* Keeps work ready, so that a caller which gives the seat up asks for it again. Nothing shows when it has asked, and
 * one that is slow to loses its place. So this looks for some rounds in a row in which all keep their order. */
static void note_holder(void *arg)
{
    rota *self = arg;
    const void *thread = thread_id();
    if (self->turns_in_order == ROUNDS * CALLERS || self->turns == MOST_TURNS) {
        ts_signal_trigger(self->done);
        return;
    }
    EXPECT_OK(ts_detach(ts_launch(note_holder, self, NULL)));
    if (thread != self->holders[self->turns % CALLERS]) {
        const void **place = &self->holders[++self->turns % CALLERS];
        unsigned recent_turns = 0;
        for (size_t i = 0; i < CALLERS; i++) {
            recent_turns += self->holders[i] == thread;
        }
        self->turns_in_order = *place == thread && recent_turns == 1 ? self->turns_in_order + 1 : 0;
        *place = thread;
        tsi_os_yield();
    }
}

TEST_IN(SINGLE_THREADED, callers_get_the_seat_in_the_order_in_which_they_asked)
{
    rota self = {.done = ts_signal_create(NULL)};
    for (int i = 0; i < 2; i++) { /* so that one is queued while the other runs */
        ASSERT_OK(ts_detach(ts_launch(note_holder, &self, NULL)));
    }
    outside_thread callers[CALLERS];
    for (size_t i = 0; i < CALLERS; i++) {
        thread_start(&callers[i], wait_task, self.done);
    }
    for (size_t i = 0; i < CALLERS; i++) {
        thread_join(&callers[i]);
    }
    ts_pump();
    ts_signal_release(self.done);
    ck_assert_uint_eq(self.turns_in_order, ROUNDS * CALLERS);
}
