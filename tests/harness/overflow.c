/* Stack overflows, and the faults that are none. */
#include "support/test.h"

#include <signal.h>
#include <stdlib.h>

#if TS_SAFETY_CHECKS

enum { STACK_SIZE = 64 * 1024 };

static TSI_NOINLINE size_t recurse(size_t depth)
{
    volatile char frame[512];
    frame[depth % sizeof frame] = 1;
    return depth > 0 ? recurse(depth - 1) + (size_t)frame[depth % sizeof frame] : 0;
}

static void recurse_task(void *depth) { EXPECT_EQ(recurse(*(const size_t *)depth), *(const size_t *)depth); }

static void recurse_range(size_t begin, size_t end, unsigned slot, void *depth)
{
    (void)begin, (void)end, (void)slot;
    recurse_task(depth);
}

static size_t too_deep = 100000;

static void restart_with_small_stacks(void)
{
    ts_scheduler_config config = test_config();
    config.stack_size = STACK_SIZE;
    test_restart(&config);
}

DEATH_TEST(an_overflow_names_its_task_and_the_stack_size, "stack overflow", "task \"abyss\"", "stack_size of 65536",
           "fix:")
{
    restart_with_small_stacks();
    ts_join(ts_launch(recurse_task, &too_deep, &(ts_task_options){.name = "abyss"}));
}

DEATH_TEST_IN(ONE_WORKER, an_overflow_on_a_borrowed_seat_is_reported, "stack overflow", "loop \"abyss\"")
{
    ts_parallel_for(1, recurse_range, &too_deep, &(ts_parallel_options){.name = "abyss"});
}

DEATH_TEST_IN(ONE_WORKER, an_overflow_of_a_tasks_own_stack_size_names_that, "stack_size of 1048576")
{
    ts_join(ts_launch(recurse_task, &too_deep, &(ts_task_options){.stack_size = 1 << 20}));
}

/* This file is compiled without probes, where that is possible. */
#define DEFINE_LARGE_FRAME(name, size) \
    static TSI_NOINLINE void name(void *arg) \
    { \
        volatile char frame[size]; \
        volatile char *volatile lowest = frame; \
        *lowest = 1; \
        EXPECT(arg == NULL); \
    }

DEFINE_LARGE_FRAME(use_2_mib, 2 << 20)
DEFINE_LARGE_FRAME(use_8_mib, 8 << 20)

DEATH_TEST_IN(SERIAL, a_large_local_is_reported, "stack overflow", "task \"large\"")
{
    ts_join(ts_launch(use_2_mib, NULL, &(ts_task_options){.name = "large"}));
}

DEATH_TEST_IN(SERIAL, a_local_of_8_mib_is_reported, "stack overflow", "task \"large\"")
{
    restart_with_small_stacks();
    ts_join(ts_launch(use_8_mib, NULL, &(ts_task_options){.name = "large"}));
}

TEST(a_larger_stack_size_is_the_fix)
{
    size_t depth = 1000;
    restart_with_small_stacks();
    ASSERT_OK(ts_join(ts_launch(recurse_task, &depth, &(ts_task_options){.stack_size = 4 << 20})));
}

enum { HANDLED = 42 };

static void exit_as_handled(int number)
{
    (void)number;
    _Exit(HANDLED);
}

static void fault(void *arg)
{
    (void)arg;
    static volatile uintptr_t nowhere = 4096 - sizeof(int);
    *(volatile int *)nowhere = 1;
}

/* Only the test below runs this, in a child. */
TEST_IN(NO_SCHEDULER, a_task_faults_if_asked_to)
{
    if (test_is_child()) {
        signal(SIGSEGV, exit_as_handled);
        ASSERT_OK(ts_scheduler_create(&(ts_scheduler_config){.single_threaded = true}));
        ts_join(ts_launch(fault, NULL, NULL));
    }
}

TEST_IN(NO_SCHEDULER, any_other_fault_reaches_the_programs_own_handler)
{
    static tsi_process_result child;
    const char *const arguments[] = {test_program(), "--die", "a_task_faults_if_asked_to", NULL};
    ck_assert_int_eq(tsi_process_run_self(arguments, &child), 0);
    ck_assert_int_eq(child.status, HANDLED);
}

#endif
