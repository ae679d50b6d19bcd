/* What only a pool of many workers on as many CPUs does: it lingers, invites, and gives each seat its own queues. */
#include "support/patience.h"
#include "support/test.h"

#ifndef TS_SHARED /* which hides the library's own functions */

#include "scheduler/lineage.h"
#include "scheduler/queues/queue.h"
#include "scheduler/settings.h"

enum { WORKERS = 12 };

static void restart_large(void)
{
    ts_scheduler_config config = test_config();
    config.workers = WORKERS;
    tsi_scheduler_settings.assumed_cpus = WORKERS;
    test_restart(&config);
    tsi_scheduler_settings.assumed_cpus = 0;
}

static void meet_all(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)begin, (void)end, (void)slot;
    counter_meet(arg, WORKERS);
}

static void meet_at_index(size_t index, void *arg) { meet_all(index, index + 1, 0, arg); }

static void meet_in_node(void *const objects[], void *arg)
{
    (void)objects;
    counter_meet(*(counter **)arg, WORKERS);
}

/* Each round finds the workers lingering, spinning or asleep, as the last has left them. */
TEST_IN(EIGHT_WORKERS, wide_work_of_any_priority_reaches_every_worker_round_after_round)
{
    restart_large();
    ts_group *group = ts_group_create(NULL);
    for (ts_priority priority = TS_PRIORITY_HIGH; priority <= TS_PRIORITY_LOW; priority++) {
        counter *met_in_nodes = NULL;
        ts_graph *graph = ts_graph_create(&(ts_graph_options){.priority = priority});
        for (int i = 0; i < WORKERS; i++) {
            ts_graph_add(graph, TS_NO_USES, meet_in_node, (void *)&met_in_nodes, NULL);
        }
        ASSERT_OK(ts_graph_compile(graph, NULL));
        for (int round = 0; round < 10; round++) {
            counter met[3] = {0};
            met_in_nodes = &met[2];
            EXPECT_OK(ts_parallel_for(WORKERS, meet_all, &met[0], &(ts_parallel_options){.priority = priority}));
            EXPECT_OK(
                ts_group_launch_bulk(group, WORKERS, meet_at_index, &met[1], &(ts_task_options){.priority = priority}));
            EXPECT_OK(ts_group_wait(group));
            EXPECT_OK(ts_graph_run(graph, NULL));
            EXPECT_EQ(counter_get(&met[0]) + counter_get(&met[1]) + counter_get(&met[2]), 3 * WORKERS);
        }
        ts_graph_destroy(graph);
    }
    ts_group_destroy(group);
}

enum { MEMBERS = 500 };

typedef struct tally {
    ts_token *stop;
    size_t stops_at;
    int calls[MEMBERS];
    counter ends;
    int calls_at_end;
} tally;

static void count_call(size_t index, void *arg)
{
    tally *self = *(tally **)arg;
    self->calls[index]++;
    if (index == self->stops_at) {
        ts_token_cancel(self->stop);
    } else if (index % 50 == 0) {
        ts_yield();
    }
    work_for_us(2);
}

static void end_tally(void *arg)
{
    tally *self = *(tally **)arg;
    counter_add(&self->ends, 1);
    for (size_t i = 0; i < MEMBERS; i++) {
        EXPECT(self->calls[i] <= 1);
        self->calls_at_end += self->calls[i];
    }
}

/* The group goes at once, while recruits may still be on their way. */
static void launch_wide_bulks(void *arg)
{
    (void)arg;
    for (size_t round = 0; round < 60; round++) {
        const bool stops = round % 2;
        tally self = {.stop = ts_token_create(), .stops_at = stops ? round : SIZE_MAX};
        tally *copied = &self;
        ts_group *group = ts_group_create(&(ts_group_options){.token = self.stop});
        const ts_task_options options = {
            .priority = (ts_priority)(round % 3 + 1), .arg_size = sizeof(tally *), .arg_destroy = end_tally};
        EXPECT_OK(ts_group_launch_bulk(group, MEMBERS, count_call, (void *)&copied, &options));
        const ts_status status = ts_group_wait(group);
        ts_group_destroy(group);
        EXPECT_STATUS(status, self.calls_at_end == MEMBERS ? TS_OK : TS_CANCELLED);
        EXPECT(stops || self.calls_at_end == MEMBERS);
        EXPECT_EQ(counter_get(&self.ends), 1);
        ts_token_release(self.stop);
    }
}

TEST_IN(EIGHT_WORKERS, a_wide_bulk_launch_ends_once_and_after_its_members_even_if_cancelled)
{
    restart_large();
    launch_wide_bulks(NULL);
    EXPECT_OK(ts_join(ts_launch(launch_wide_bulks, NULL, NULL)));
}

static void add_one(void *const objects[], void *arg)
{
    (void)objects;
    ++*(int *)arg;
}

TEST_IN(EIGHT_WORKERS, a_run_with_many_roots_and_sinks_ends_after_each_has_run_once)
{
    enum { NODES = 333, RUNS = 20 };
    restart_large();
    for (unsigned in_flight = 1; in_flight <= 2; in_flight++) {
        int calls[NODES] = {0};
        ts_graph *graph = ts_graph_create(NULL);
        for (int i = 0; i < NODES; i++) {
            ts_graph_add(graph, TS_NO_USES, add_one, &calls[i], NULL);
        }
        ASSERT_OK(ts_graph_compile(graph, &(ts_compile_options){.runs_in_flight = in_flight}));
        for (int run = 1; run <= RUNS; run++) {
            ts_task *earlier = in_flight > 1 ? ts_graph_run_async(graph, NULL) : NULL;
            EXPECT_OK(ts_graph_run(graph, NULL));
            EXPECT(!earlier || ts_join(earlier) == TS_OK);
            for (int i = 0; i < NODES; i++) {
                EXPECT_EQ(calls[i], run * (int)in_flight);
            }
        }
        ts_graph_destroy(graph);
    }
}

TEST_IN(EIGHT_WORKERS, destroying_the_scheduler_waits_for_the_parts_of_a_run_that_have_been_handed_out)
{
    enum { NODES = 100 };
    int calls[NODES] = {0};
    ts_graph *graph = ts_graph_create(NULL);
    for (int i = 0; i < NODES; i++) {
        ts_graph_add(graph, TS_NO_USES, add_one, &calls[i], NULL);
    }
    ASSERT_OK(ts_graph_compile(graph, NULL));
    restart_large();
    for (int round = 1; round <= 10; round++) {
        EXPECT_OK(ts_graph_run(graph, NULL));
        EXPECT_OK(ts_detach(ts_graph_run_async(graph, NULL)));
        restart_large();
        for (int i = 0; i < NODES; i++) {
            EXPECT_EQ(calls[i], 2 * round);
        }
    }
    ts_graph_destroy(graph);
}

static void keep_busy_at_high_priority(void *arg)
{
    if (counter_get(arg) < 2) {
        EXPECT_OK(
            ts_detach(ts_launch(keep_busy_at_high_priority, arg, &(ts_task_options){.priority = TS_PRIORITY_HIGH})));
    }
}

static void launch_and_keep_own_queue_waiting(void *arg)
{
    for (int i = 0; i < 2 * WORKERS; i++) {
        keep_busy_at_high_priority(arg);
    }
    EXPECT_OK(ts_detach(ts_launch(count_task, arg, &(ts_task_options){.priority = TS_PRIORITY_HIGH})));
    EXPECT_OK(ts_detach(ts_launch(count_task, arg, &(ts_task_options){.priority = TS_PRIORITY_LOW})));
    counter_block(arg, 2);
}

TEST_IN(EIGHT_WORKERS, jobs_in_the_queues_of_a_seat_that_is_stuck_are_taken_by_busy_ones)
{
    static counter ran;
    ran = (counter){0};
    restart_large();
    EXPECT_OK(ts_join(ts_launch(launch_and_keep_own_queue_waiting, &ran, NULL)));
    EXPECT_EQ(counter_get(&ran), 2);
}

enum { HIGH_TASKS = 2 * TSI_QUEUE_CAPACITY, LOW_TASKS = 20 };

/* Each worker may have taken a high one that it has yet to start. */
static void expect_no_high_one_queued(void *started) { EXPECT(counter_get(started) + ts_worker_count() >= HIGH_TASKS); }

TEST_IN(EIGHT_WORKERS | NOTHING_OVERDUE, a_worker_that_loses_a_race_for_a_job_does_not_turn_to_a_less_urgent_one)
{
    ts_group *group = ts_group_create(NULL);
    for (int round = 0; round < 20; round++) {
        counter started = {0};
        ts_task *last[LOW_TASKS];
        workers_hold();
        for (int i = 0; i < HIGH_TASKS; i++) {
            EXPECT_OK(ts_group_launch(group, count_task, &started, &(ts_task_options){.priority = TS_PRIORITY_HIGH}));
        }
        for (int i = 0; i < LOW_TASKS; i++) {
            last[i] = ts_launch(expect_no_high_one_queued, &started, &(ts_task_options){.priority = TS_PRIORITY_LOW});
        }
        workers_release();
        counter_block(&started, HIGH_TASKS);
        EXPECT_OK(ts_group_wait(group));
        for (int i = 0; i < LOW_TASKS; i++) {
            EXPECT_OK(ts_join(last[i]));
        }
    }
    ts_group_destroy(group);
}

static void fork_by_turns(void *arg)
{
    int *n = arg;
    if (*n < 2) {
        return;
    }
    int first = *n - 1, second = *n - 2;
    if (*n % 3 == 0) {
        ts_task *task = ts_launch(fork_by_turns, &first, NULL);
        fork_by_turns(&second);
        EXPECT_OK(ts_join(task));
    } else {
        EXPECT_OK(ts_parallel_invoke((ts_branch[]){{fork_by_turns, &first}, {fork_by_turns, &second}}, 2, NULL));
    }
    *n = first + second;
}

TEST_IN(EIGHT_WORKERS, a_recursion_of_tasks_and_branches_adds_up)
{
    restart_large();
    for (int round = 0; round < 5; round++) {
        int n = 21;
        fork_by_turns(&n);
        EXPECT_EQ(n, 10946);
    }
}

TEST_IN(NO_SCHEDULER, a_line_of_descent_holds_only_while_each_step_runs_and_is_close_enough)
{
    const tsi_owner root = 400, task = 404, fork = 408, stranger = 412;
    tsi_descent *launched = tsi_descent_begin(task, root + TSI_LAUNCHED);
    tsi_descent *nested = tsi_descent_begin(fork, task + TSI_NESTED_LOOP);
    EXPECT(tsi_descends_from(fork + TSI_NESTED_LOOP, root, TSI_LAUNCHED));
    EXPECT(tsi_descends_from(fork + TSI_NESTED_LOOP, task, TSI_NESTED_LOOP));
    EXPECT(!tsi_descends_from(fork + TSI_NESTED_LOOP, root, TSI_PART));
    EXPECT(!tsi_descends_from(fork + TSI_LAUNCHED, task, TSI_NESTED_LOOP));
    EXPECT(!tsi_descends_from(fork + TSI_NESTED_LOOP, stranger, TSI_LAUNCHED));
    EXPECT(!tsi_descends_from(task + TSI_LAUNCHED, fork, TSI_LAUNCHED));
    tsi_descent_end(launched);
    EXPECT(!tsi_descends_from(fork + TSI_NESTED_LOOP, root, TSI_LAUNCHED));
    tsi_descent_end(nested);
}

#endif
