/* Runs of one graph that overlap: what may, what may not, and how each of them ends. */
#include "graph/graphs.h"
#include "task/task.h"

static void compile_for(ts_graph *graph, unsigned runs_in_flight)
{
    EXPECT_OK(ts_graph_compile(
        graph, &(ts_compile_options){.runs_in_flight = runs_in_flight, .declared_order_is_intent = true}));
}

static ts_task *start_run(ts_graph *graph, unsigned number)
{
    return ts_graph_run_async(graph, &(ts_run_options){.arg = &number, .arg_size = sizeof number});
}

static unsigned run_number(void) { return *(const unsigned *)ts_run_arg(); }

/* A node that waits for a signal in run 0, and counts its calls. */
typedef struct lingerer {
    ts_signal *arrived;
    ts_signal *leave;
    counter calls;
} lingerer;

static lingerer lingerer_create(void) { return (lingerer){ts_signal_create(NULL), ts_signal_create(NULL), {{0}}}; }

static void lingerer_destroy(const lingerer *self)
{
    ts_signal_release(self->arrived);
    ts_signal_release(self->leave);
}

static void linger(void *const objects[], void *arg)
{
    (void)objects;
    lingerer *self = arg;
    EXPECT_EQ(counter_add(&self->calls, 1), run_number() + 1);
    if (run_number() == 0) {
        ts_signal_trigger(self->arrived);
        EXPECT_OK(ts_signal_wait(self->leave));
    }
}

/* Starts the runs, and returns once nothing more can happen until the lingerer leaves. */
static void start_runs(ts_graph *graph, const lingerer *slow, ts_task *runs[], unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        runs[i] = start_run(graph, i);
    }
    EXPECT_OK(ts_signal_wait(slow->arrived));
    for (unsigned i = 0; i < 8 * count; i++) {
        workers_flush();
    }
}

static void finish_runs(ts_graph *graph, const lingerer *slow, ts_task *runs[], unsigned count)
{
    ts_signal_trigger(slow->leave);
    EXPECT_OK(ts_join(runs[count - 1]));
    for (unsigned i = 0; i + 1 < count; i++) {
        EXPECT_OK(ts_poll(runs[i]));
        ts_task_release(runs[i]);
    }
    EXPECT_EQ(counter_get(&slow->calls), count);
    ts_graph_destroy(graph);
    lingerer_destroy(slow);
}

TEST(as_many_runs_as_were_asked_for_overlap_and_the_rest_queue)
{
    for (unsigned in_flight = 1; in_flight <= TS_MAX_RUNS_IN_FLIGHT; in_flight++) {
        lingerer slow = lingerer_create();
        counter free_calls = {0};
        ts_graph *graph = ts_graph_create(NULL);
        ts_graph_add(graph, TS_NO_USES, linger, &slow, NULL);
        ts_graph_add(graph, TS_NO_USES, count_body, &free_calls, NULL);
        compile_for(graph, in_flight);
        ts_task *runs[TS_MAX_RUNS_IN_FLIGHT + 2];
        start_runs(graph, &slow, runs, COUNT_OF(runs));
        counter_wait(&free_calls, in_flight);
        EXPECT_EQ(counter_get(&free_calls), in_flight);
        EXPECT_EQ(counter_get(&slow.calls), 1);
        EXPECT_STATUS(ts_poll(runs[1]), TS_PENDING);
        EXPECT_STATUS(ts_graph_clear(graph), TS_INVALID);
        finish_runs(graph, &slow, runs, COUNT_OF(runs));
        EXPECT_EQ(counter_get(&free_calls), COUNT_OF(runs));
    }
}

TEST(a_node_waits_only_for_what_conflicts_with_it_in_the_run_before)
{
    lingerer render = lingerer_create();
    counter simulated = {0}, extracted = {0};
    ts_guarded *world = int_create("world", 0), *snapshot = int_create("snapshot", 0);
    ts_graph *graph = ts_graph_create(NULL);
    ts_graph_add(graph, TS_USES(TS_WRITE(world)), count_body, &simulated, NULL);
    ts_graph_add(graph, TS_USES(TS_READ(world), TS_WRITE(snapshot)), count_body, &extracted, NULL);
    ts_graph_add(graph, TS_USES(TS_READ(snapshot)), linger, &render, NULL);
    compile_for(graph, 4);
    ts_task *runs[4];
    start_runs(graph, &render, runs, COUNT_OF(runs));
    counter_wait(&simulated, 2);
    EXPECT_EQ(counter_get(&simulated), 2);
    EXPECT_EQ(counter_get(&extracted), 1);
    finish_runs(graph, &render, runs, COUNT_OF(runs));
    ts_guarded_destroy(world);
    ts_guarded_destroy(snapshot);
}

/* far -> middle -> slow, far -> side, and other -> side. */
TEST(a_node_waits_for_all_that_it_reaches_by_explicit_edges_and_for_no_more)
{
    lingerer slow = lingerer_create();
    counter far = {0}, other = {0};
    ts_graph *graph = ts_graph_create(NULL);
    ts_graph_node *first = ts_graph_add(graph, TS_NO_USES, count_body, &far, NULL);
    ts_graph_node *middle = ts_graph_add(graph, TS_NO_USES, idle_body, NULL, NULL);
    ts_graph_node *side = ts_graph_add(graph, TS_NO_USES, idle_body, NULL, NULL);
    ts_graph_node_after(middle, first);
    ts_graph_node_after(middle, first);
    ts_graph_node_after(side, first);
    ts_graph_node_after(ts_graph_add(graph, TS_NO_USES, linger, &slow, NULL), middle);
    ts_graph_node_before(ts_graph_add(graph, TS_NO_USES, count_body, &other, NULL), side);
    compile_for(graph, 2);
    ts_task *runs[3];
    start_runs(graph, &slow, runs, COUNT_OF(runs));
    counter_wait(&other, 2);
    EXPECT_EQ(counter_get(&far), 1);
    finish_runs(graph, &slow, runs, COUNT_OF(runs));
}

TEST(a_long_explicit_chain_overlaps_without_recursion)
{
    enum { NODES = 20000, RUNS = 3 };
    counter calls = {0};
    ts_graph *graph = ts_graph_create(NULL);
    ts_graph_node *last = ts_graph_add(graph, TS_NO_USES, count_body, &calls, NULL);
    for (unsigned i = 1; i < NODES; i++) {
        ts_graph_node *node = ts_graph_add(graph, TS_NO_USES, count_body, &calls, NULL);
        ts_graph_node_after(node, last);
        last = node;
    }
    compile_for(graph, 2);
    for (unsigned i = 1; i < RUNS; i++) {
        ts_task_release(start_run(graph, i));
    }
    EXPECT_OK(ts_graph_run(graph, NULL));
    EXPECT_EQ(counter_get(&calls), NODES * RUNS);
    ts_graph_destroy(graph);
}

static void fail_in_run_one(void *const objects[], void *arg)
{
    (void)objects, (void)arg;
    if (run_number() == 1) {
        ts_fail_with(TS_FAILED, "run one");
    }
}

DUAL_TEST(each_run_fails_or_is_cancelled_by_itself)
{
    ts_guarded *count = int_create("count", 0);
    ts_graph *graph = ts_graph_create(NULL);
    ts_graph_add(graph, TS_USES(TS_WRITE(count)), fail_in_run_one, NULL, &(ts_graph_node_options){.name = "fussy"});
    ts_graph_add(graph, TS_USES(TS_WRITE(count)), increment_body, NULL, NULL);
    compile_for(graph, 3);
    ts_token *token = cancelled_token();
    ts_task *runs[] = {start_run(graph, 0), start_run(graph, 1),
                       ts_graph_run_async(graph, &(ts_run_options){.token = token}), start_run(graph, 3)};
    EXPECT_OK(ts_join(runs[3]));
    EXPECT_STATUS(ts_join(runs[2]), TS_CANCELLED);
    EXPECT_STATUS(ts_join(runs[1]), TS_FAILED);
    EXPECT_ERROR(TS_FAILED, "fussy");
    EXPECT_OK(ts_join(runs[0]));
    EXPECT_EQ(int_read(count), 2);
    ts_token_release(token);
    ts_graph_destroy(graph);
    ts_guarded_destroy(count);
}

DUAL_TEST(empty_graphs_overlap_too)
{
    ts_graph *graph = ts_graph_create(NULL);
    compile_for(graph, 2);
    ts_task *runs[] = {start_run(graph, 0), start_run(graph, 1), start_run(graph, 2)};
    EXPECT_OK(ts_graph_run(graph, NULL));
    for (size_t i = 0; i < COUNT_OF(runs); i++) {
        EXPECT_OK(ts_poll(runs[i]));
        ts_task_release(runs[i]);
    }
    ts_graph_destroy(graph);
}

TEST(compiling_again_changes_how_many_overlap_and_too_many_are_refused)
{
    lingerer slow = lingerer_create();
    counter free_calls = {0};
    ts_graph *graph = ts_graph_create(&(ts_graph_options){.name = "frame"});
    ts_graph_add(graph, TS_NO_USES, linger, &slow, NULL);
    ts_graph_add(graph, TS_NO_USES, count_body, &free_calls, NULL);
    compile_for(graph, 0);
    compile_for(graph, 3);
    EXPECT_STATUS(ts_graph_compile(graph, &(ts_compile_options){.runs_in_flight = TS_MAX_RUNS_IN_FLIGHT + 1}),
                  TS_LIMIT);
    EXPECT_ERROR(TS_LIMIT, "runs_in_flight is 9 for graph \"frame\"");
    ts_task *runs[3];
    start_runs(graph, &slow, runs, COUNT_OF(runs));
    counter_wait(&free_calls, 3);
    finish_runs(graph, &slow, runs, COUNT_OF(runs));
}

static void lend_to_three_runs(void *const objects[], void *graph)
{
    ts_task_release(start_run(graph, 0));
    ts_task_release(start_run(graph, 1));
    EXPECT_OK(ts_graph_run(graph, NULL));
    EXPECT_EQ(*(const int *)objects[0], 3);
}

DUAL_TEST(one_body_lends_its_grants_to_several_runs)
{
    ts_guarded *count = int_create("count", 0);
    ts_graph *graph = ts_graph_create(NULL);
    ts_graph_add(graph, TS_USES(TS_WRITE(count)), increment_body, NULL, NULL);
    compile_for(graph, 2);
    EXPECT_OK(ts_access(TS_USES(TS_WRITE(count)), lend_to_three_runs, graph, NULL));
    EXPECT_OK(ts_graph_run(graph, NULL));
    EXPECT_EQ(int_read(count), 4);
    EXPECT(object_is_free(count));
    ts_graph_destroy(graph);
    ts_guarded_destroy(count);
}

static void run_graph_body(void *const objects[], void *graph)
{
    (void)objects;
    ts_graph_run(graph, NULL);
}

static void run_graph_twice(void *const objects[], void *graph)
{
    (void)objects;
    EXPECT_OK(ts_detach(ts_graph_run_async(graph, NULL)));
    EXPECT_OK(ts_graph_run(graph, NULL));
}

TEST(two_readers_may_lend_to_runs_of_one_graph)
{
    ts_guarded *shared = int_create("shared", 0);
    counter calls = {0};
    ts_graph *graph = ts_graph_create(NULL);
    ts_graph_add(graph, TS_USES(TS_READ(shared)), count_body, &calls, NULL);
    compile_for(graph, 2);
    workers_hold();
    ts_task *readers[] = {ts_access_async(TS_USES(TS_READ(shared)), run_graph_twice, graph, NULL),
                          ts_access_async(TS_USES(TS_READ(shared)), run_graph_twice, graph, NULL)};
    workers_release();
    EXPECT_OK(ts_join(readers[0]));
    EXPECT_OK(ts_join(readers[1]));
    EXPECT_EQ(counter_get(&calls), 4);
    ts_graph_destroy(graph);
    ts_guarded_destroy(shared);
}

DEATH_TEST(a_holder_may_not_follow_a_run_that_needs_what_it_holds, "already running", "what the caller holds")
{
    ts_guarded *count = int_create("count", 0);
    ts_graph *graph = ts_graph_create(NULL);
    ts_graph_add(graph, TS_USES(TS_WRITE(count)), increment_body, NULL, NULL);
    compile_for(graph, 2);
    EXPECT(ts_guard_write(count));
    ts_task_release(ts_graph_run_async(graph, &(ts_run_options){.detach = true}));
    ts_task_release(start_run(graph, 1));
}

DEATH_TEST(a_node_may_not_wait_for_the_next_run_of_its_own_graph, "inside one of its own runs")
{
    ts_graph *graph = ts_graph_create(NULL);
    ts_graph_add(graph, TS_NO_USES, run_graph_body, graph, NULL);
    compile_for(graph, 2);
    ts_graph_run(graph, NULL);
}

typedef struct rivals {
    ts_graph *graph;
    counter calls;
} rivals;

static void run_often(size_t index, void *arg)
{
    (void)index;
    for (unsigned i = 0; i < 50; i++) {
        EXPECT_OK(ts_graph_run(((rivals *)arg)->graph, NULL));
    }
}

TEST(several_threads_may_start_runs_at_once)
{
    for (unsigned in_flight = 1; in_flight <= 2; in_flight++) {
        rivals self = {.graph = ts_graph_create(NULL)};
        ts_graph_add(self.graph, TS_NO_USES, count_body, &self.calls, NULL);
        compile_for(self.graph, in_flight);
        threads_run(3, run_often, &self);
        EXPECT_EQ(counter_get(&self.calls), 150);
        ts_graph_destroy(self.graph);
    }
}

static bool is_odd_run(void *run_arg, void *arg)
{
    (void)arg;
    return *(const unsigned *)run_arg % 2;
}

static void run_four(void *graph)
{
    ts_task *runs[] = {start_run(graph, 0), start_run(graph, 1), start_run(graph, 2), start_run(graph, 3)};
    for (size_t i = 0; i < COUNT_OF(runs); i++) {
        EXPECT_OK(ts_join(runs[i]));
    }
}

TEST(warm_overlapping_runs_allocate_nothing)
{
    ts_guarded *count = int_create("count", 0);
    ts_graph *graph = ts_graph_create(NULL);
    ts_graph_add(graph, TS_USES(TS_WRITE(count)), increment_body, NULL,
                 &(ts_graph_node_options){.enabled = is_odd_run});
    ts_graph_add(graph, TS_USES(TS_READ(count)), idle_body, NULL, &(ts_graph_node_options){.result_size = 8});
    ts_graph_add(graph, TS_NO_USES, idle_body, NULL, &(ts_graph_node_options){.affinity = TS_AFFINITY_MAIN});
    compile_for(graph, 3);
    EXPECT(allocator_goes_quiet(run_four, graph));
    ts_graph_destroy(graph);
    ts_guarded_destroy(count);
}

static void await_task(void *task) { EXPECT_OK(ts_await(task)); }

TEST(an_urgent_waiter_raises_the_runs_before_the_one_that_it_awaits)
{
    lingerer slow = lingerer_create();
    ts_graph *graph = ts_graph_create(&(ts_graph_options){.priority = TS_PRIORITY_LOW});
    ts_graph_add(graph, TS_NO_USES, linger, &slow, NULL);
    compile_for(graph, 2);
    ts_task *runs[4];
    start_runs(graph, &slow, runs, COUNT_OF(runs));
    ts_task *waiter = launch_until_suspended(await_task, runs[2], &(ts_task_options){.priority = TS_PRIORITY_HIGH});
    for (size_t i = 0; i < COUNT_OF(runs); i++) {
        EXPECT_EQ(tsi_task_priority(runs[i]), i <= 2 ? TS_PRIORITY_HIGH : TS_PRIORITY_LOW);
    }
    ts_signal_trigger(slow.leave);
    EXPECT_OK(ts_join(waiter));
    finish_runs(graph, &slow, runs, COUNT_OF(runs));
}
