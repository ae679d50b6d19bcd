/* Calls into ts from places where they could only hang or corrupt. */
#include "support/test.h"

#include <ts/profiler.h>

static void join_in_hook(int worker, void *arg)
{
    (void)worker;
    ts_join(ts_launch(idle_task, arg, NULL));
}

DEATH_TEST_IN(NO_SCHEDULER, a_thread_hook_that_launches_is_told_why_not, "ts_launch", "was called from on_thread_start")
{
    EXPECT_OK(ts_scheduler_create(&(ts_scheduler_config){.workers = 1, .on_thread_stop = join_in_hook}));
    ts_scheduler_destroy();
}

#if TS_SAFETY_CHECKS

static void *allocate_under_guard(size_t size, size_t alignment, void *arena)
{
    EXPECT(ts_guard_write(arena));
    void *memory = counting_allocator.allocate(size, alignment, counting_allocator.user);
    ts_guard_end();
    return memory;
}

DEATH_TEST_IN(NO_SCHEDULER, an_allocator_that_calls_ts_is_fatal, "the scheduler's allocator has called ts")
{
    const ts_allocator allocator = {
        .allocate = allocate_under_guard, .deallocate = counting_allocator.deallocate, .user = int_create("arena", 0)};
    EXPECT_OK(ts_scheduler_create(&(ts_scheduler_config){.workers = 1, .allocator = &allocator}));
}

static void join_in_profiler(const ts_profiler_body *body, void *user)
{
    (void)body;
    join_in_hook(0, user);
}

DEATH_TEST_IN(NO_SCHEDULER, a_profilers_hook_that_waits_is_fatal, "a profiler's hook waits in ts")
{
    const ts_profiler profiler = {.body_begin = join_in_profiler};
    EXPECT_OK(ts_scheduler_create(&(ts_scheduler_config){.workers = 1, .profiler = &profiler}));
    join_in_hook(0, NULL);
}

static void add_and_remove(size_t index, void *graph)
{
    (void)index;
    for (const uint64_t end = ts_now() + TS_SECONDS(30); ts_now() < end;) {
        EXPECT_OK(ts_graph_node_remove(ts_graph_add(graph, TS_NO_USES, idle_body, NULL, NULL)));
    }
}

DEATH_TEST_IN(NO_SCHEDULER, two_edits_of_a_graph_at_once_are_fatal, "two callers edit graph \"frame\"")
{
    threads_run(2, add_and_remove, ts_graph_create(&(ts_graph_options){.name = "frame"}));
}

#endif
