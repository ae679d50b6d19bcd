/* The sample's way to run a library whose tasks all block until each of the others has come. */
#include "../../samples/middleware/together.h"
#include "support/test.h"

enum { TASKS = 12, ROUNDS = 3 };

typedef struct library {
    unsigned tasks;
    ts_guarded *object; /* if the caller holds one */
    counter barrier;    /* blocks in the OS, as a condition variable does */
} library;

static void work_in_rounds(size_t index, void *arg)
{
    library *self = arg;
    EXPECT(index < self->tasks);
    EXPECT(!self->object || ts_holds(self->object, TS_MODE_WRITE));
    for (unsigned round = 1; round <= ROUNDS; round++) {
        counter_add(&self->barrier, 1);
        counter_block(&self->barrier, round * self->tasks);
    }
}

static void run_library(unsigned tasks, ts_guarded *object)
{
    library self = {.tasks = tasks, .object = object};
    EXPECT_OK(run_together(tasks, work_in_rounds, &self));
    EXPECT_EQ(counter_get(&self.barrier), ROUNDS * tasks);
}

static void library_body(void *const objects[], void *object)
{
    (void)objects;
    run_library(TASKS, object);
}

DUAL_TEST_IN(THREADED, more_tasks_than_workers_run_at_once) { run_library(TASKS, NULL); }

DUAL_TEST_IN(THREADED, they_run_at_once_under_a_guard)
{
    ts_guarded *object = int_create("library", 0);
    ts_guard_write(object);
    run_library(TASKS, object);
    ts_guard_end();
    ts_guarded_destroy(object);
}

static void loop_body(void *const objects[], void *items)
{
    (void)objects;
    EXPECT_OK(ts_parallel_for(1000, count_range, items, NULL));
}

TEST_IN(THREADED, two_libraries_run_from_nodes_beside_other_work)
{
    enum { FRAMES = 5 };
    ts_guarded *first = int_create("first", 0), *second = int_create("second", 0);
    counter items = {0};
    ts_graph *frame = ts_graph_create(NULL);
    ts_graph_add(frame, TS_USES(TS_WRITE(first)), library_body, first, NULL);
    ts_graph_add(frame, NULL, 0, loop_body, &items, NULL);
    ts_graph_add(frame, TS_USES(TS_WRITE(second)), library_body, second,
                 &(ts_graph_node_options){.affinity = TS_AFFINITY_MAIN});
    ASSERT_OK(ts_graph_compile(frame, NULL));
    for (int i = 0; i < FRAMES; i++) {
        ASSERT_OK(ts_graph_run(frame, NULL));
    }
    EXPECT_EQ(counter_get(&items), FRAMES * 1000);
    ts_graph_destroy(frame);
    ts_guarded_destroy(first);
    ts_guarded_destroy(second);
}

/* The last to arrive at this barrier is an ordinary task, which is launched once all the others are blocked. */
static void await_outsider(size_t index, void *barrier)
{
    (void)index;
    if (counter_add(barrier, 1) == TASKS) {
        EXPECT_OK(ts_detach(ts_launch(count_task, barrier, NULL)));
    }
    counter_block(barrier, TASKS + 1);
}

DUAL_TEST_IN(THREADED, other_work_runs_while_they_are_all_blocked)
{
    static counter barrier; /* the outsider may still be waking its waiters at the end */
    barrier = (counter){0};
    EXPECT_OK(run_together(TASKS, await_outsider, &barrier));
    EXPECT_EQ(counter_get(&barrier), TASKS + 1);
}

TEST_IN(SINGLE_THREADED, without_workers_only_one_task_is_accepted)
{
    counter calls = {0};
    ASSERT_STATUS(run_together(2, count_index, &calls), TS_LIMIT);
    EXPECT_EQ(counter_get(&calls), 0);
    run_library(1, NULL);
}

DUAL_TEST_IN(TWO_WORKERS, the_most_tasks_run_at_once_and_one_more_is_refused)
{
    run_library(TOGETHER_MAX_TASKS, NULL);
    counter calls = {0};
    ASSERT_STATUS(run_together(TOGETHER_MAX_TASKS + 1, count_index, &calls), TS_LIMIT);
    EXPECT_EQ(counter_get(&calls), 0);
}

static void block_for_ever(void *blocked)
{
    counter never = {0};
    ts_blocking_begin();
    counter_add(blocked, 1);
    counter_block(&never, 1);
}

/* A death test, but the report is the sample's and not ts's. */
TEST_DEFINE(running_out_of_standbys_midway_aborts_and_says_why, ONE_WORKER, FROM_THREAD,
            "run_together: ", "standby threads are in use")
{
    enum { OTHERS = TS_MAX_STANDBY_THREADS - TASKS / 2 };
    counter blocked = {0};
    for (int i = 0; i < OTHERS; i++) {
        EXPECT_OK(ts_detach(ts_launch(block_for_ever, &blocked, NULL)));
    }
    counter_block(&blocked, OTHERS);
    run_library(TASKS, NULL);
}
