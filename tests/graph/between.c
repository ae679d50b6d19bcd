/* Accesses that are ordered between whole runs. */
#include "base/hooks.h"
#include "graph/graphs.h"

#include <ts/versioned.h>

static const ts_access_options BETWEEN = {.between_runs = true};
static const ts_task_options BETWEEN_LATER = {.between_runs = true};

/* Each run adds one to `first`, and then to `second`. */
typedef struct frame {
    ts_guarded *first;
    ts_guarded *second;
    ts_graph *graph;
} frame;

static ts_graph *create_graph(const frame *self, unsigned runs_in_flight, ts_body_fn middle, void *arg)
{
    ts_graph *graph = ts_graph_create(&(ts_graph_options){.name = "frame"});
    ts_graph_node *before = ts_graph_add(graph, TS_USES(TS_WRITE(self->first)), increment_body, NULL, NULL);
    ts_graph_node *node = ts_graph_add(graph, TS_NO_USES, middle, arg, &(ts_graph_node_options){.name = "middle"});
    ts_graph_node_after(node, before);
    ts_graph_node_before(node, ts_graph_add(graph, TS_USES(TS_WRITE(self->second)), increment_body, NULL, NULL));
    EXPECT_OK(ts_graph_compile(graph, &(ts_compile_options){.runs_in_flight = runs_in_flight}));
    return graph;
}

static void frame_init(frame *self, unsigned runs_in_flight, ts_body_fn middle, void *arg)
{
    *self = (frame){.first = int_create("first", 0), .second = int_create("second", 0)};
    self->graph = create_graph(self, runs_in_flight, middle, arg);
}

static void frame_destroy(const frame *self)
{
    ts_graph_destroy(self->graph);
    ts_guarded_destroy(self->first);
    ts_guarded_destroy(self->second);
}

#define BOTH(frame) TS_USES(TS_READ((frame).first), TS_READ((frame).second))

static void save(void *const objects[], void *saved)
{
    *(int *)saved = 100 * *(const int *)objects[0] + *(const int *)objects[1];
}

static void start_runs(const frame *self, unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        EXPECT_OK(ts_detach(ts_graph_run_async(self->graph, NULL)));
    }
}

DUAL_TEST(a_save_sees_exactly_the_runs_that_were_submitted_before_it)
{
    for (unsigned in_flight = 1; in_flight <= 4; in_flight++) {
        frame self;
        frame_init(&self, in_flight, idle_body, NULL);
        int saved[3] = {0};
        start_runs(&self, 5);
        ts_task *early = ts_access_async(BOTH(self), save, &saved[0], &BETWEEN_LATER);
        start_runs(&self, 2);
        EXPECT_OK(ts_access(BOTH(self), save, &saved[1], &BETWEEN));
        EXPECT_OK(ts_poll(early));
        start_runs(&self, 1);
        ts_task *late = ts_access_async(BOTH(self), save, &saved[2], &BETWEEN_LATER);
        EXPECT_OK(ts_graph_run(self.graph, NULL));
        EXPECT_OK(ts_poll(late));
        EXPECT(saved[0] == 505 && saved[1] == 707 && saved[2] == 808);
        ts_task_release(early);
        ts_task_release(late);
        frame_destroy(&self);
    }
}

TEST(it_waits_for_a_plain_run_but_not_for_a_graph_that_uses_none_of_its_objects)
{
    ts_signal *go_on = ts_signal_create(NULL);
    frame self;
    frame_init(&self, 0, wait_body, go_on);
    ts_guarded *other = int_create("other", 0);
    int saved = 0;
    start_runs(&self, 1);
    ts_task *task = ts_access_async(BOTH(self), save, &saved, &BETWEEN_LATER);
    EXPECT_OK(ts_access(TS_USES(TS_WRITE(other)), increment_body, NULL, &BETWEEN));
    EXPECT_STATUS(ts_poll(task), TS_PENDING);
    ts_signal_trigger(go_on);
    EXPECT_OK(ts_join(task));
    EXPECT_EQ(saved, 101);
    ts_guarded_destroy(other);
    ts_signal_release(go_on);
    frame_destroy(&self);
}

TEST(other_graphs_and_accesses_follow_it_even_if_they_are_made_later)
{
    ts_signal *go_on = ts_signal_create(NULL);
    frame self;
    frame_init(&self, 0, wait_body, go_on);
    ts_guarded *file = int_create("file", 0);
    start_runs(&self, 1);
    EXPECT_OK(ts_detach(
        ts_access_async(TS_USES(TS_READ(self.first), TS_WRITE(file)), note_body, LETTER('s'), &BETWEEN_LATER)));
    EXPECT_OK(ts_detach(ts_access_async(TS_USES(TS_WRITE(file)), note_body, LETTER('c'), &BETWEEN_LATER)));
    ts_graph *later = graph_of_one(TS_USES(TS_READ(file)), note_body, LETTER('g'));
    ts_task *run = ts_graph_run_async(later, NULL);
    workers_flush();
    EXPECT_TEXT(notes(), "");
    ts_signal_trigger(go_on);
    EXPECT_OK(ts_join(run));
    EXPECT_TEXT(notes(), "scg");
    ts_graph_destroy(later);
    ts_guarded_destroy(file);
    ts_signal_release(go_on);
    frame_destroy(&self);
}

static void destroy_object(void *object)
{
    ts_guarded_destroy(object);
    note('d');
}

TEST(destroying_an_object_waits_for_one_that_has_yet_to_queue_for_it)
{
    ts_signal *go_on = ts_signal_create(NULL);
    frame self;
    frame_init(&self, 0, wait_body, go_on);
    ts_guarded *file = int_create("file", 0);
    start_runs(&self, 1);
    EXPECT_OK(ts_detach(
        ts_access_async(TS_USES(TS_READ(self.first), TS_WRITE(file)), note_body, LETTER('s'), &BETWEEN_LATER)));
    ts_task *destroyer = launch_until_suspended(destroy_object, file, NULL);
    ts_signal_trigger(go_on);
    EXPECT_OK(ts_join(destroyer));
    EXPECT_TEXT(notes(), "sd");
    ts_signal_release(go_on);
    frame_destroy(&self);
}

TEST(a_cancelled_one_lets_the_later_runs_go_on)
{
    ts_signal *go_on = ts_signal_create(NULL);
    frame self;
    frame_init(&self, 2, wait_body, go_on);
    ts_token *token = ts_token_create();
    counter destroyed = {0};
    start_runs(&self, 1);
    const ts_task_options options = {.between_runs = true, .token = token, .arg_destroy = count_task};
    ts_task *task = ts_access_async(BOTH(self), forbidden_body, &destroyed, &options);
    ts_task *run = ts_graph_run_async(self.graph, NULL);
    ts_token_cancel(token);
    EXPECT_STATUS(ts_join(task), TS_CANCELLED);
    EXPECT_EQ(counter_get(&destroyed), 1);
    EXPECT_STATUS(
        ts_access(BOTH(self), forbidden_body, NULL, &(ts_access_options){.between_runs = true, .token = token}),
        TS_CANCELLED);
    ts_signal_trigger(go_on);
    EXPECT_OK(ts_join(run));
    ts_token_release(token);
    ts_signal_release(go_on);
    frame_destroy(&self);
}

static void save_as_result(void *const objects[], void *arg)
{
    (void)arg;
    save(objects, ts_result(sizeof(int)));
}

DUAL_TEST(it_has_a_result_and_fails_like_any_access)
{
    frame self;
    frame_init(&self, 2, idle_body, NULL);
    start_runs(&self, 3);
    int saved = 0;
    const ts_task_options options = {.between_runs = true, .result_size = sizeof saved};
    EXPECT_OK(ts_join_result(ts_access_async(BOTH(self), save_as_result, NULL, &options), &saved, sizeof saved));
    EXPECT_EQ(saved, 303);
    EXPECT_STATUS(ts_join(ts_access_async(BOTH(self), fail_body, NULL, &BETWEEN_LATER)), TS_FAILED);
    EXPECT_OK(ts_join(ts_access_async(TS_NO_USES, idle_body, NULL, &BETWEEN_LATER)));
    EXPECT_STATUS(ts_join(ts_launch(forbidden_task, NULL, &BETWEEN_LATER)), TS_INVALID);
    EXPECT_ERROR(TS_INVALID, "only for ts_access_async");
    frame_destroy(&self);
}

static void load_level(void *const objects[], void *arg)
{
    (void)objects;
    frame *self = arg;
    EXPECT_OK(ts_graph_run(self->graph, NULL));
    ts_graph_destroy(self->graph);
    self->graph = create_graph(self, 2, idle_body, NULL);
    EXPECT_OK(ts_graph_run(self->graph, NULL));
}

DUAL_TEST(its_body_may_run_and_replace_the_graph)
{
    frame self;
    frame_init(&self, 2, idle_body, NULL);
    start_runs(&self, 2);
    EXPECT_OK(ts_access(TS_USES(TS_WRITE(self.first), TS_WRITE(self.second)), load_level, &self, &BETWEEN));
    EXPECT_OK(ts_graph_run(self.graph, NULL));
    EXPECT_EQ(int_read(self.second), 5);
    frame_destroy(&self);
}

typedef struct nesting {
    frame outer;
    ts_graph *inner;
    ts_task *task;
    int saved;
} nesting;

static void ask_for_save_then_run_inner(void *const objects[], void *arg)
{
    (void)objects;
    nesting *self = arg;
    self->task = ts_access_async(BOTH(self->outer), save, &self->saved, &BETWEEN_LATER);
    EXPECT_OK(ts_graph_run(self->inner, NULL));
}

TEST(a_node_may_ask_for_one_and_its_nested_runs_still_go_first)
{
    nesting self = {0};
    frame_init(&self.outer, 0, ask_for_save_then_run_inner, &self);
    self.inner = graph_of_one(TS_USES(TS_WRITE(self.outer.second)), increment_body, NULL);
    EXPECT_OK(ts_graph_run(self.outer.graph, NULL));
    EXPECT_OK(ts_join(self.task));
    EXPECT_EQ(self.saved, 102);
    ts_graph_destroy(self.inner);
    frame_destroy(&self.outer);
}

static void run_graph(void *const objects[], void *graph)
{
    (void)objects;
    EXPECT_OK(ts_graph_run(graph, NULL));
}

static void meet_test(void *const objects[], void *signals)
{
    (void)objects;
    ts_signal_trigger(((ts_signal **)signals)[0]);
    EXPECT_OK(ts_signal_wait(((ts_signal **)signals)[1]));
}

TEST(it_does_not_see_half_of_a_run_that_a_holder_started)
{
    ts_signal *signals[] = {ts_signal_create(NULL), ts_signal_create(NULL)};
    frame self = {.first = int_create("first", 2), .second = int_create("second", 2)};
    self.graph = create_graph(&self, 0, meet_test, signals);
    ts_guarded *other = int_create("other", 1);
    ts_task *starter = ts_access_async(TS_USES(TS_READ(other)), run_graph, self.graph, NULL);
    EXPECT_OK(ts_signal_wait(signals[0]));
    int saved = 0;
    ts_task *task = ts_access_async(BOTH(self), save, &saved, &BETWEEN_LATER);
    workers_flush();
    EXPECT_STATUS(ts_poll(task), TS_PENDING);
    ts_signal_trigger(signals[1]);
    EXPECT_OK(ts_join(task));
    EXPECT_EQ(saved, 101);
    EXPECT_OK(ts_join(starter));
    ts_guarded_destroy(other);
    ts_signal_release(signals[0]);
    ts_signal_release(signals[1]);
    frame_destroy(&self);
}

typedef struct driver {
    frame frame;
    ts_guarded *outer_object; /* which the save also reads, or NULL */
    int saved;
    ts_task *save, *held_back;
} driver;

/* A run, a save and a detached run, and then a nested one. */
static void drive(void *const objects[], void *arg)
{
    (void)objects;
    driver *self = arg;
    const ts_use uses[] = {TS_READ(self->frame.first), TS_READ(self->frame.second), TS_READ(self->outer_object)};
    start_runs(&self->frame, 1);
    self->save = ts_access_async(uses, self->outer_object ? 3 : 2, save, &self->saved, &BETWEEN_LATER);
    self->held_back = ts_graph_run_async(self->frame.graph, &(ts_run_options){.detach = true});
    EXPECT_OK(ts_graph_run(self->frame.graph, NULL));
}

TEST(a_nested_run_goes_ahead_of_it_only_if_it_waits_for_the_outer_run)
{
    ts_guarded *outer_object = int_create("outer", 0);
    for (unsigned waits = 0; waits < 2; waits++) {
        driver self = {.outer_object = waits ? outer_object : NULL};
        frame_init(&self.frame, 2, idle_body, NULL);
        ts_graph *outer = ts_graph_create(NULL);
        ts_graph_add(outer, TS_NO_USES, drive, &self, NULL);
        ts_graph_add(outer, TS_USES(TS_WRITE(outer_object)), idle_body, NULL, NULL);
        EXPECT_OK(ts_graph_compile(outer, NULL));
        EXPECT_OK(ts_graph_run(outer, NULL));
        EXPECT_OK(ts_join(self.held_back));
        EXPECT_OK(ts_join(self.save));
        EXPECT_EQ(self.saved, waits ? 202 : 101);
        EXPECT_EQ(int_read(self.frame.second), 3);
        ts_graph_destroy(outer);
        frame_destroy(&self.frame);
    }
    ts_guarded_destroy(outer_object);
}

TEST(a_run_that_its_own_body_starts_goes_ahead_of_those_that_it_holds_back)
{
    ts_signal *go_on = ts_signal_create(NULL);
    frame self;
    frame_init(&self, 2, wait_body, go_on);
    start_runs(&self, 1);
    ts_task *task =
        ts_access_async(TS_USES(TS_WRITE(self.first), TS_WRITE(self.second)), run_graph, self.graph, &BETWEEN_LATER);
    ts_task *held_back = ts_graph_run_async(self.graph, NULL);
    ts_signal_trigger(go_on);
    EXPECT_OK(ts_join(held_back));
    EXPECT_OK(ts_poll(task));
    EXPECT_EQ(int_read(self.second), 3);
    ts_task_release(task);
    ts_signal_release(go_on);
    frame_destroy(&self);
}

static void note_run(void *const objects[], void *arg)
{
    (void)objects, (void)arg;
    note_task(ts_run_arg());
}

static void run_with_letter(void *const objects[], void *graph)
{
    EXPECT_OK(ts_graph_run(graph, &(ts_run_options){.arg = LETTER(*(const char *)objects[0])}));
}

TEST(holders_runs_that_it_holds_back_keep_their_order)
{
    ts_signal *signals[] = {ts_signal_create(NULL), ts_signal_create(NULL)};
    ts_guarded *used = int_create("used", 2);
    ts_graph *graph = ts_graph_create(NULL);
    ts_graph_add(graph, TS_USES(TS_WRITE(used)), note_run, NULL, NULL);
    EXPECT_OK(ts_graph_compile(graph, &(ts_compile_options){.runs_in_flight = 2}));
    EXPECT_OK(ts_detach(ts_access_async(TS_USES(TS_READ(used)), meet_test, signals, &BETWEEN_LATER)));
    EXPECT_OK(ts_signal_wait(signals[0]));
    ts_guarded *held[2];
    for (size_t i = 0; i < COUNT_OF(held); i++) {
        held[i] = ts_guarded_create(1, &(ts_guarded_options){.initial = &"ab"[i], .rank = 1});
        EXPECT_OK(ts_detach(ts_access_async(TS_USES(TS_READ(held[i])), run_with_letter, graph, NULL)));
        workers_flush();
    }
    ts_signal_trigger(signals[1]);
    for (size_t i = 0; i < COUNT_OF(held); i++) {
        ts_guarded_destroy(held[i]);
        ts_signal_release(signals[i]);
    }
    EXPECT_TEXT(notes(), "ab");
    ts_graph_destroy(graph);
    ts_guarded_destroy(used);
}

static void publish_from_reader(void *const objects[], void *versioned)
{
    (void)objects;
    EXPECT_OK(ts_detach(ts_versioned_publish_async(versioned, NULL)));
    note('s');
}

static void destroy_versioned(void *versioned)
{
    ts_versioned_destroy(versioned);
    note('d');
}

TEST(destroying_a_versioned_waits_for_one_before_it_frees_anything)
{
    ts_signal *go_on = ts_signal_create(NULL);
    frame self;
    frame_init(&self, 0, wait_body, go_on);
    ts_versioned *versioned = ts_versioned_create(sizeof(int), NULL);
    start_runs(&self, 1);
    EXPECT_OK(ts_detach(ts_access_async(TS_USES(TS_READ(self.first), TS_READ(ts_versioned_front(versioned))),
                                        publish_from_reader, versioned, &BETWEEN_LATER)));
    ts_task *destroyer = launch_until_suspended(destroy_versioned, versioned, NULL);
    ts_signal_trigger(go_on);
    EXPECT_OK(ts_join(destroyer));
    EXPECT_TEXT(notes(), "sd");
    ts_signal_release(go_on);
    frame_destroy(&self);
}

static void give_up_on_a_save(void *const objects[], void *arg)
{
    (void)objects;
    ts_token *token = ts_token_create();
    ts_task *task = ts_access_async(BOTH(*(const frame *)arg), forbidden_body, NULL,
                                    &(ts_task_options){.between_runs = true, .token = token});
    EXPECT_STATUS(ts_await_for(task, &(ts_wait_options){.timeout_ns = 1}), TS_TIMED_OUT);
    ts_token_cancel(token);
    EXPECT_STATUS(ts_join(task), TS_CANCELLED);
    ts_token_release(token);
}

TEST(a_node_may_wait_for_one_with_a_time_out_or_after_cancelling_it)
{
    frame self;
    frame_init(&self, 0, give_up_on_a_save, &self);
    EXPECT_OK(ts_graph_run(self.graph, NULL));
    frame_destroy(&self);
}

static void save_and_wait(void *const objects[], void *arg)
{
    (void)objects;
    ts_access(BOTH(*(const frame *)arg), forbidden_body, NULL, &BETWEEN);
}

DEATH_TEST(waiting_for_one_in_a_run_that_it_must_follow_is_fatal, "must follow this run of graph \"frame\"",
           "\"middle\"")
{
    frame self;
    frame_init(&self, 0, save_and_wait, &self);
    ts_graph_run(self.graph, NULL);
}

static void run_inner_that_saves(void *const objects[], void *arg)
{
    (void)objects;
    ts_graph_run(graph_of_one(TS_NO_USES, save_and_wait, arg), NULL);
}

DEATH_TEST(so_is_waiting_in_a_run_that_is_nested_in_it, "must follow this run of graph \"frame\"")
{
    frame self;
    frame_init(&self, 2, run_inner_that_saves, &self);
    ts_graph_run(self.graph, NULL);
}

static void save_second(void *const objects[], void *arg)
{
    (void)objects;
    ts_access(TS_USES(TS_READ(((const frame *)arg)->second)), forbidden_body, NULL, &BETWEEN);
}

DEATH_TEST(so_is_waiting_while_holding_what_the_runs_need, "may need object \"first\"", "held by the caller")
{
    frame self;
    frame_init(&self, 2, idle_body, NULL);
    ts_access(TS_USES(TS_READ(self.first)), save_second, &self, NULL);
}

#if TSI_WATCHING

static void start_save_and_join(void *const objects[], void *arg)
{
    (void)objects;
    ts_join(ts_access_async(BOTH(*(const frame *)arg), forbidden_body, NULL, &BETWEEN_LATER));
}

DEATH_TEST(so_is_joining_an_async_one, "ts_join", "must follow this run of graph \"frame\"")
{
    frame self;
    frame_init(&self, 2, start_save_and_join, &self);
    ts_graph_run(self.graph, NULL);
}

#endif

TEST_IN(SERIAL, running_out_of_memory_refuses_it_and_holds_up_no_run)
{
    frame self;
    frame_init(&self, 2, idle_body, NULL);
    int saved = -1;
    ts_status status = TS_NO_MEMORY;
    size_t grants = 0;
    for (; status == TS_NO_MEMORY; grants++) {
        allocator_refuse_after(grants);
        status = ts_access(BOTH(self), save, &saved, &BETWEEN);
        allocator_refuse_after(ALLOCATOR_NEVER);
    }
    EXPECT(status == TS_OK && saved == 0 && grants > 1);
    EXPECT_OK(ts_graph_run(self.graph, NULL));
    frame_destroy(&self);
}
