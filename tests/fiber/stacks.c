#include "support/test.h"

static void restart_with_stacks(size_t stack_size, size_t max_stacks)
{
    ts_scheduler_config config = test_config();
    config.stack_size = stack_size;
    config.max_stacks = max_stacks;
    test_restart(&config);
}

/* Touches each page on the way down, so that it cannot step over a guard. */
TSI_NOINLINE static unsigned descend(const char *top, size_t bytes)
{
    volatile unsigned char frame[1024];
    frame[0] = 1;
    frame[sizeof frame - 1] = 0;
    unsigned below = (uintptr_t)top - (uintptr_t)TSI_STACK_POINTER() < bytes ? descend(top, bytes) : 0;
    return below + frame[0] + frame[sizeof frame - 1];
}

static void use_promised_stack(void *arg)
{
    (void)arg;
    EXPECT(descend(TSI_STACK_POINTER(), ts_scheduler_current_config().stack_size - 4096) > 0);
}

TEST(a_body_has_the_stack_size_that_was_asked_for)
{
    restart_with_stacks((size_t)2 << 20, 0);
    ASSERT_OK(ts_join(ts_launch(use_promised_stack, NULL, NULL)));
}

static void await_chain(void *arg)
{
    unsigned remaining = *(const unsigned *)arg;
    use_promised_stack(NULL);
    unsigned length = 0;
    if (remaining-- > 0) {
        ts_task_options options = {.arg_size = sizeof remaining, .result_size = sizeof length};
        EXPECT_OK(ts_join_result(ts_launch(await_chain, &remaining, &options), &length, sizeof length));
    }
    *(unsigned *)ts_result(sizeof length) = length + 1;
}

TEST(every_link_of_a_deep_await_chain_has_a_full_stack)
{
    restart_with_stacks((size_t)32 * 1024, 0);
    unsigned links = TSI_TSAN ? 300 : 3000;
    unsigned length = 0;
    ASSERT_OK(ts_join_result(ts_launch(await_chain, &links, &(ts_task_options){.result_size = sizeof length}), &length,
                             sizeof length));
    ck_assert_uint_eq(length, links + 1);
}

static void nest_loop(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)begin, (void)end, (void)slot;
    use_promised_stack(NULL);
    if (counter_add(arg, 1) < 300) {
        EXPECT_OK(ts_parallel_for(1, nest_loop, arg, NULL));
    }
}

TEST(every_level_of_deeply_nested_loops_has_a_full_stack)
{
    restart_with_stacks((size_t)32 * 1024, 0);
    counter depth = {0};
    ASSERT_OK(ts_join(ts_parallel_for_async(1, nest_loop, &depth, NULL)));
    ck_assert_uint_eq(counter_get(&depth), 300);
}

typedef struct sleepers {
    ts_signal *wake;
    counter started;
} sleepers;

static void keep_locals_across_a_wait(size_t index, void *arg)
{
    sleepers *self = arg;
    volatile size_t locals[64];
    for (size_t i = 0; i < COUNT_OF(locals); i++) {
        locals[i] = index * 64 + i;
    }
    counter_add(&self->started, 1);
    EXPECT_OK(ts_signal_wait(self->wake));
    for (size_t i = 0; i < COUNT_OF(locals); i++) {
        EXPECT_EQ(locals[i], index * 64 + i);
    }
}

static void suspend_at_once(unsigned count)
{
    sleepers self = {.wake = ts_signal_create(NULL)};
    ts_group *group = ts_group_create(NULL);
    ASSERT_OK(ts_group_launch_bulk(group, count, keep_locals_across_a_wait, &self, NULL));
    counter_wait(&self.started, count);
    workers_flush();
    ts_signal_trigger(self.wake);
    ASSERT_OK(ts_group_wait(group));
    ts_group_destroy(group);
    ts_signal_release(self.wake);
}

TEST(far_more_tasks_than_workers_can_be_suspended) { suspend_at_once(TSI_TSAN ? 200 : 2000); }

TEST(stacks_are_reused)
{
    restart_with_stacks(0, 64);
    for (int round = 0; round < 20; round++) {
        suspend_at_once(30);
    }
}

TEST(a_task_that_never_waits_costs_no_stack)
{
    restart_with_stacks(0, 32);
    counter runs = {0};
    for (int i = 0; i < 1000; i++) {
        EXPECT_OK(ts_detach(ts_launch(count_task, &runs, NULL)));
    }
    counter_wait(&runs, 1000);
}

DEATH_TEST(having_no_stack_for_a_wait_is_fatal, "max_stacks")
{
    restart_with_stacks(0, 32);
    suspend_at_once(33);
}

enum { LARGE_STACK = 4 << 20 };

static void use_large_stack(void *arg)
{
    EXPECT_OK(ts_sleep(1, NULL));
    EXPECT(descend(TSI_STACK_POINTER(), LARGE_STACK - 4096) > 0);
    counter_add(arg, 1);
}

static void use_large_stack_in_body(void *const objects[], void *arg)
{
    (void)objects;
    use_large_stack(arg);
}

static void use_large_stack_at(size_t index, void *arg)
{
    (void)index;
    use_large_stack(arg);
}

DUAL_TEST(a_task_or_node_can_ask_for_a_larger_stack)
{
    counter runs = {0};
    const ts_task_options large = {.stack_size = LARGE_STACK};
    EXPECT_OK(ts_join(ts_launch(use_large_stack, &runs, &large)));
    EXPECT_OK(ts_join(ts_access_async(TS_NO_USES, use_large_stack_in_body, &runs, &large)));

    ts_group *group = ts_group_create(NULL);
    EXPECT_OK(ts_group_launch_bulk(group, 2, use_large_stack_at, &runs, &large));
    EXPECT_OK(ts_group_launch(group, use_large_stack, &runs, &large));
    EXPECT_OK(ts_group_wait(group));
    ts_group_destroy(group);

    ts_graph *graph = ts_graph_create(NULL);
    ts_graph_add(graph, TS_NO_USES, use_large_stack_in_body, &runs,
                 &(ts_graph_node_options){.stack_size = LARGE_STACK});
    EXPECT_OK(ts_graph_compile(graph, NULL));
    EXPECT_OK(ts_graph_run(graph, NULL));
    ts_graph_destroy(graph);
    EXPECT_EQ(counter_get(&runs), 6);
}

TEST_IN(SERIAL, a_task_fails_if_there_is_no_stack_of_its_size)
{
    restart_with_stacks(0, 1);
    EXPECT_STATUS(ts_join(ts_launch(forbidden_task, NULL, &(ts_task_options){.stack_size = LARGE_STACK})), TS_LIMIT);
    EXPECT_ERROR(TS_LIMIT, "stack_size");
    EXPECT(!ts_launch(forbidden_task, NULL, &(ts_task_options){.stack_size = SIZE_MAX}));
    EXPECT_ERROR(TS_INVALID, "1 GiB");
}
