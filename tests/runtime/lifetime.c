#include "support/test.h"

static void expect_refused(ts_scheduler_config config, ts_status status, const char *phrase)
{
    EXPECT_STATUS(ts_scheduler_create(&config), status);
    EXPECT_ERROR(status, phrase);
    EXPECT(!ts_scheduler_running());
}

TEST_IN(NO_SCHEDULER, a_bad_config_is_refused_by_name)
{
    expect_refused((ts_scheduler_config){.workers = TS_MAX_WORKERS + 1}, TS_LIMIT, "workers");
    expect_refused((ts_scheduler_config){.workers = 2, .single_threaded = true}, TS_INVALID, "single_threaded");
    expect_refused((ts_scheduler_config){.stack_size = 16 * 1024 - 1}, TS_INVALID, "stack_size");
    expect_refused((ts_scheduler_config){.stack_size = ((size_t)1 << 30) + 1}, TS_INVALID, "stack_size");
    expect_refused((ts_scheduler_config){.idle_policy = (ts_idle_policy)3}, TS_INVALID, "idle_policy");
    ts_allocator half = {.allocate = counting_allocator.allocate};
    expect_refused((ts_scheduler_config){.allocator = &half}, TS_INVALID, "allocator");
}

TEST_IN(NO_SCHEDULER, a_null_config_gives_the_documented_defaults)
{
    ASSERT_OK(ts_scheduler_create(NULL));
    ts_scheduler_config config = ts_scheduler_current_config();
    EXPECT_EQ(config.workers, tsi_os_cpu_count());
    EXPECT_EQ(ts_worker_count(), config.workers);
    EXPECT_EQ(config.stack_size, 256 * 1024);
    EXPECT_EQ(config.max_stacks, 131072);
    EXPECT_EQ(config.idle_policy, TS_IDLE_SPIN_THEN_BLOCK);
    EXPECT(!config.single_threaded && !config.no_migration);
    EXPECT_OK(ts_join(ts_launch(idle_task, NULL, NULL)));
}

TEST(the_current_config_is_the_one_given)
{
    ts_scheduler_config given = test_config();
    given.no_migration = true;
    given.idle_policy = TS_IDLE_HANDOFF;
    given.stack_size = (size_t)128 * 1024;
    given.max_stacks = 100;
    test_restart(&given);
    ts_scheduler_config config = ts_scheduler_current_config();
    EXPECT_EQ(ts_worker_count(), given.single_threaded ? 1 : given.workers);
    EXPECT_EQ(config.workers, ts_worker_count());
    EXPECT_EQ(config.single_threaded, given.single_threaded);
    EXPECT(config.no_migration);
    EXPECT_EQ(config.idle_policy, TS_IDLE_HANDOFF);
    EXPECT_EQ(config.stack_size, given.stack_size);
    EXPECT_EQ(config.max_stacks, 100);
    EXPECT(config.allocator && config.allocator->user == counting_allocator.user);
}

TEST(without_a_scheduler_the_queries_say_so)
{
    ck_assert(ts_scheduler_running());
    ts_scheduler_destroy();
    ts_scheduler_destroy();
    ts_scheduler_config config = ts_scheduler_current_config();
    EXPECT(!ts_scheduler_running());
    EXPECT(!config.workers && !config.single_threaded && !config.stack_size && !config.max_stacks && !config.allocator);
    EXPECT_EQ(ts_worker_count(), 0);
    EXPECT_EQ(ts_worker_index(), -1);
}

DUAL_TEST(a_second_scheduler_is_refused_and_the_first_carries_on)
{
    unsigned workers = ts_worker_count();
    EXPECT_STATUS(ts_scheduler_create(&(ts_scheduler_config){.workers = 3}), TS_INVALID);
    EXPECT_ERROR(TS_INVALID, "running");
    EXPECT_EQ(ts_worker_count(), workers);
    EXPECT_OK(ts_join(ts_launch(idle_task, NULL, NULL)));
}

TEST(the_allocator_is_copied)
{
    ts_allocator allocator = counting_allocator;
    ts_scheduler_config config = test_config();
    config.allocator = &allocator;
    test_restart(&config);
    allocator = (ts_allocator){0};
    size_t before = allocator_live_bytes();
    ts_guarded *object = ts_guarded_create(1 << 20, NULL);
    ck_assert_uint_ge(allocator_live_bytes(), before + (1 << 20));
    ts_guarded_destroy(object);
}

static void relay(void *arg)
{
    if (counter_add(arg, 1) < 200) {
        EXPECT_OK(ts_detach(ts_launch(relay, arg, &(ts_task_options){.priority = TS_PRIORITY_LOW})));
    }
}

TEST(destroy_waits_for_work_and_for_what_that_launches)
{
    counter relays = {0};
    counter calls = {0};
    ts_guarded *object = int_create("object", 0);
    ts_graph *graph = graph_of_one(TS_USES(TS_WRITE(object)), count_body, &calls);
    ts_signal *signal = ts_signal_create(NULL);
    ts_task *waiter = launch_until_suspended(wait_task, signal, NULL);
    ASSERT_OK(ts_detach(ts_launch(relay, &relays, NULL)));
    ASSERT_OK(ts_detach(ts_parallel_for_async(100, count_range, &calls, NULL)));
    ASSERT_OK(ts_detach(ts_graph_run_async(graph, NULL)));
    ASSERT_OK(ts_detach(ts_access_async(TS_USES(TS_WRITE(object)), trigger_body, signal, NULL)));
    ts_scheduler_destroy();
    EXPECT_EQ(counter_get(&relays), 200);
    EXPECT_EQ(counter_get(&calls), 101);
    EXPECT_OK(ts_poll(waiter));
    ts_task_release(waiter);
    ts_signal_release(signal);
    ts_graph_destroy(graph);
    ts_guarded_destroy(object);
}

static void sleep_until_destroyed(void *arg)
{
    EXPECT_STATUS(ts_sleep(TS_SECONDS(3600), NULL), TS_CANCELLED);
    EXPECT_STATUS(ts_sleep(TS_SECONDS(3600), NULL), TS_CANCELLED);
    count_task(arg);
}

static void tick_until_destroyed(void *arg)
{
    ts_clock *clock = ts_clock_create(TS_SECONDS(3600), NULL);
    EXPECT_EQ(ts_clock_wait(clock), 0);
    EXPECT_EQ(ts_clock_wait(clock), 0);
    ts_clock_destroy(clock);
    count_task(arg);
}

static void time_out_until_destroyed(void *arg)
{
    ts_signal *never = ts_signal_create(NULL);
    ts_task *task = ts_signal_task(never);
    EXPECT_STATUS(ts_await_for(task, &(ts_wait_options){.timeout_ns = TS_SECONDS(3600)}), TS_PENDING);
    ts_task_release(task);
    ts_signal_release(never);
    count_task(arg);
}

TEST(destroy_cancels_timers_even_those_started_while_it_waits)
{
    counter ended = {0};
    ts_task_release(launch_until_suspended(sleep_until_destroyed, &ended, NULL));
    ts_task_release(launch_until_suspended(tick_until_destroyed, &ended, NULL));
    ts_task_release(launch_until_suspended(time_out_until_destroyed, &ended, NULL));
    ts_task *sleep = ts_sleep_async(UINT64_MAX, NULL);
    ts_task *delayed =
        ts_launch_after(TS_SECONDS(3600), forbidden_task, &ended, &(ts_task_options){.arg_destroy = count_task});
    ts_scheduler_destroy();
    EXPECT_EQ(counter_get(&ended), 4);
    EXPECT_STATUS(ts_join(sleep), TS_CANCELLED);
    EXPECT_STATUS(ts_join(delayed), TS_CANCELLED);
}

static void wait_at_gate_twice(void *arg)
{
    EXPECT_STATUS(ts_gate_next(arg), TS_CANCELLED);
    EXPECT_STATUS(ts_gate_next(arg), TS_CANCELLED);
}

TEST(destroy_cancels_gates)
{
    ts_gate *gate = ts_gate_create(NULL);
    ts_task *waiter = launch_until_suspended(wait_at_gate_twice, gate, NULL);
    ts_task *handle = ts_gate_next_async(gate);
    ts_scheduler_destroy();
    EXPECT_OK(ts_join(waiter));
    EXPECT_STATUS(ts_join(handle), TS_CANCELLED);
    ts_gate_destroy(gate);
}

static void answer(void *arg)
{
    (void)arg;
    *(int *)ts_result(sizeof(int)) = 42;
}

TEST(handles_outlive_the_scheduler_and_keep_its_heap_alive)
{
    ts_task *task = ts_launch(answer, NULL, &(ts_task_options){.result_size = sizeof(int)});
    ts_token *token = ts_token_create();
    ts_signal *signal = ts_signal_create(NULL);
    ts_group *group = ts_group_create(NULL);
    ts_clock *clock = ts_clock_create(1, NULL);
    ts_scheduler_destroy();

    ts_token_cancel(token);
    EXPECT(ts_token_cancelled(token));
    ts_signal_trigger(signal);
    ts_token_release(token);
    ts_signal_release(signal);
    ts_group_destroy(group);
    ts_clock_destroy(clock);
    EXPECT(allocator_live_blocks() > 0);
    int result = 0;
    EXPECT_OK(ts_join_result(task, &result, sizeof result));
    EXPECT_EQ(result, 42);
}

TEST(objects_graphs_and_gates_serve_one_scheduler_after_another)
{
    ts_scheduler_config config = test_config();
    ts_scheduler_destroy();
    ts_guarded *object = int_create("object", 0);
    ts_graph *graph = graph_of_one(TS_USES(TS_WRITE(object)), increment_body, NULL);
    ts_gate *gate = ts_gate_create(NULL);
    for (int round = 1; round <= 3; round++) {
        test_restart(&config);
        EXPECT_OK(ts_graph_run(graph, NULL));
        EXPECT_OK(ts_join(ts_graph_run_async(graph, NULL)));
        EXPECT_EQ(int_read(object), 2 * round);
        ts_task *next = ts_gate_next_async(gate);
        ts_gate_open(gate);
        EXPECT_OK(ts_join(next));
    }
    ts_scheduler_destroy();
    ts_gate_destroy(gate);
    ts_graph_destroy(graph);
    ts_guarded_destroy(object);
}

static void destroy_scheduler(void *arg)
{
    (void)arg;
    ts_scheduler_destroy();
}

DEATH_TEST(destroying_the_scheduler_from_a_task_is_fatal, "ts_scheduler_destroy")
{
    ts_join(ts_launch(destroy_scheduler, NULL, NULL));
}

#define NEEDS_SCHEDULER(name) DEATH_TEST_IN(NO_SCHEDULER, name, "no scheduler is running")

NEEDS_SCHEDULER(a_launch_without_a_scheduler_is_fatal) { ts_detach(ts_launch(idle_task, NULL, NULL)); }
NEEDS_SCHEDULER(a_sleep_without_a_scheduler_is_fatal) { ts_detach(ts_sleep_async(1, NULL)); }
NEEDS_SCHEDULER(a_loop_without_a_scheduler_is_fatal) { ts_parallel_for(2, count_range, &(counter){0}, NULL); }
NEEDS_SCHEDULER(a_run_without_a_scheduler_is_fatal) { ts_graph_run(graph_of_one(TS_NO_USES, idle_body, NULL), NULL); }

NEEDS_SCHEDULER(an_async_access_without_a_scheduler_is_fatal)
{
    ts_detach(ts_access_async(TS_NO_USES, idle_body, NULL, NULL));
}

DEATH_TEST_IN(SERIAL, a_launch_after_destroy_is_fatal, "no scheduler is running")
{
    ts_scheduler_destroy();
    ts_detach(ts_launch(idle_task, NULL, NULL));
}
