/* Sleep and wake: work that is submitted as workers spin, park or lend their seats always runs. A lost
 * wake-up leaves every thread parked, which is a deadlock to the checker. */
#include "models/models.h"
#include "platform/os.h"

/* A thread that awaits any of several tasks does not help, so only a worker can end its wait. One that joins does. */
static ts_status join_somehow(ts_task *task)
{
    CHECK(model_choose(3) == 0 || ts_await_any(&task, 1, NULL, NULL) == TS_OK);
    return ts_join(task);
}

static void *launch_and_join(void *arg)
{
    int runs = 0;
    for (int round = 1; round <= 2; round++) {
        CHECK(join_somehow(ts_launch(increment, &runs, &(ts_task_options){.priority = any_priority()})) == TS_OK);
        CHECK(runs == round);
    }
    return arg;
}

static void submissions_meet_workers_going_to_sleep(void)
{
    start_scheduler(1 + model_choose(2));
    launch_and_join(NULL);
    launch_and_join(NULL);
}

static void raise_flag(void *arg)
{
    tsi_atomic32 *flag = arg;
    tsi_store32(flag, 1);
    tsi_os_unpark_all(flag);
}

/* Blocks its worker, and so needs the other one. */
static void block_until_raised(void *arg)
{
    tsi_atomic32 *flag = arg;
    while (!tsi_load32(flag)) {
        tsi_os_park(flag, 0, TSI_FOREVER);
    }
}

static void launch_and_block(void *flag)
{
    CHECK(ts_detach(ts_launch(raise_flag, flag, NULL)) == TS_OK);
    block_until_raised(flag);
}

static void a_job_is_not_stranded_behind_a_busy_worker(void)
{
    static tsi_atomic32 flags[2];
    start_scheduler(2);
    CHECK(join_somehow(ts_launch(launch_and_block, &flags[0], NULL)) == TS_OK);
    ts_task *blocker = ts_launch(block_until_raised, &flags[1], NULL);
    CHECK(ts_detach(ts_launch(raise_flag, &flags[1], NULL)) == TS_OK);
    CHECK(join_somehow(blocker) == TS_OK);
}

static void a_seat_is_lent_while_another_thread_submits(void)
{
    start_scheduler(model_choose(3));
    model_thread *other = model_start(launch_and_join, NULL);
    int counts[2] = {0};
    for (int round = 1; round <= 2; round++) {
        CHECK(ts_parallel_for(COUNT_OF(counts), increment_range, counts, NULL) == TS_OK);
        CHECK(counts[0] == round && counts[1] == round);
    }
    model_join(other);
}

static void wait_on_one_thread(void *const objects[], void *signal)
{
    (void)objects;
    const unsigned thread = model_thread_index();
    CHECK(ts_signal_wait(signal) == TS_OK);
    CHECK(model_thread_index() == thread);
}

static void *trigger(void *signal)
{
    launch_and_join(NULL);
    ts_signal_trigger(signal);
    return NULL;
}

static void a_suspended_node_calls_its_thread_back(void)
{
    start_scheduler(1 + model_choose(2));
    ts_signal *signal = ts_signal_create(NULL);
    ts_graph *graph = ts_graph_create(NULL);
    for (int i = 0; i < 2; i++) {
        ts_graph_add(graph, TS_NO_USES, wait_on_one_thread, signal, NULL);
    }
    CHECK(ts_graph_compile(graph, NULL) == TS_OK);
    model_thread *other = model_start(trigger, signal);
    CHECK(ts_graph_run(graph, NULL) == TS_OK);
    model_join(other);
    ts_graph_destroy(graph);
    ts_signal_release(signal);
}

static void *wait_for_group(void *group)
{
    CHECK(ts_group_wait(group) == TS_OK);
    return NULL;
}

/* The waiter may still be on its way to borrow a seat. */
static void the_pool_stops_while_a_thread_joins_its_last_work(void)
{
    start_scheduler(2);
    int count = 0;
    ts_group *group = ts_group_create(NULL);
    CHECK(ts_group_launch(group, increment, &count, NULL) == TS_OK);
    model_thread *waiter = model_start(wait_for_group, group);
    ts_scheduler_destroy();
    model_join(waiter);
    CHECK(count == 1);
    ts_group_destroy(group);
}

static void execute(void)
{
    static void (*const scenes[])(void) = {
        submissions_meet_workers_going_to_sleep,           a_job_is_not_stranded_behind_a_busy_worker,
        a_seat_is_lent_while_another_thread_submits,       a_suspended_node_calls_its_thread_back,
        the_pool_stops_while_a_thread_joins_its_last_work,
    };
    RUN_ONE_OF(scenes);
    ts_scheduler_destroy();
}

const model sleep_model = {
    .name = "sleep",
    .execute = execute,
    .executions = 36000,
    .weakenings = {WITHOUT(FENCE, "scheduler/dispatch"), WITHOUT(FENCE, "scheduler/seats/seats"),
                   WITHOUT(ACQUIRE, "base/parker")},
};
