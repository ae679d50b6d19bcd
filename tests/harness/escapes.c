/* A script's error handling jumps out of a body. */
#include "platform/context.h"
#include "support/coroutine.h"
#include "support/test.h"

#include <setjmp.h>

static jmp_buf script;

static void raise_in_task(void *arg)
{
    (void)arg;
    longjmp(script, 1);
}

static void catch_inside(void *const objects[], void *arg)
{
    if (!setjmp(script)) {
        raise_in_task(arg);
    }
    EXPECT(!ts_cancelled());
    increment_body(objects, arg);
}

DUAL_TEST(a_jump_within_one_body_is_no_fault)
{
    ts_guarded *object = int_create("object", 0);
    EXPECT_OK(ts_access(TS_USES(TS_WRITE(object)), catch_inside, NULL, NULL));
    EXPECT_EQ(int_read(object), 1);
    ts_guarded_destroy(object);
}

/* The sanitizers would have to be told of the switches. */
#if !TSI_ASAN && !TSI_TSAN

static void use_ts_and_yield(tsi_context *context)
{
    coroutine *self = (coroutine *)context;
    for (;;) {
        EXPECT_OK(ts_access(TS_USES(TS_WRITE(self->arg)), increment_body, NULL, NULL));
        coroutine_yield(self);
    }
}

static void resume(void *const objects[], void *arg)
{
    (void)objects;
    coroutine_resume(arg);
}

/* One stack is made before the scheduler's and one after, so that they lie on either side. */
TEST(a_body_may_call_ts_from_a_coroutine_of_its_own)
{
    coroutine both[2] = {{.arg = int_create("first", 0)}, {.arg = int_create("second", 0)}};
    const ts_scheduler_config config = test_config();
    ts_scheduler_destroy();
    ck_assert_int_eq(tsi_context_create(&both[0].own, 1 << 16, use_ts_and_yield), 0);
    ASSERT_OK(ts_scheduler_create(&config));
    ck_assert_int_eq(tsi_context_create(&both[1].own, 1 << 16, use_ts_and_yield), 0);
    for (coroutine *each = both; each < both + 2; each++) {
        EXPECT_OK(ts_access(TS_USES(TS_WRITE(each->arg)), resume, each, NULL));
        EXPECT_OK(ts_join(ts_access_async(TS_USES(TS_WRITE(each->arg)), resume, each, NULL)));
        EXPECT_EQ(int_read(each->arg), 2);
        tsi_context_destroy(&each->own);
        ts_guarded_destroy(each->arg);
    }
}

#endif

#if TS_SAFETY_CHECKS

static void raise_in_access(void *const objects[], void *arg) { (void)objects, raise_in_task(arg); }

static void raise_in_chunk(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)begin, (void)end, (void)slot, raise_in_task(arg);
}

static void leave_access(void *object)
{
    if (!setjmp(script)) {
        test_expect_in_report(TS_SITE), ts_access(TS_USES(TS_WRITE(object)), raise_in_access, NULL, NULL);
    }
}

static void leave_chunk(void *arg)
{
    if (!setjmp(script)) {
        ts_parallel_for(1, raise_in_chunk, arg, NULL);
    }
}

static void leave_joined_task(void *arg)
{
    if (!setjmp(script)) {
        ts_join(ts_launch(raise_in_task, arg, &(ts_task_options){.name = "script"}));
    }
}

DEATH_TEST(a_jump_out_of_an_access_is_reported_when_the_task_ends, "a longjmp or an exception has left access (")
{
    ts_join(ts_launch(leave_access, int_create("object", 0), NULL));
}

DEATH_TEST_IN(SERIAL, a_jump_out_of_a_chunk_is_reported, "a longjmp or an exception has left a chunk of loop (")
{
    ts_join(ts_launch(leave_chunk, NULL, NULL));
}

DEATH_TEST_IN(SERIAL, a_jump_out_of_a_task_that_ran_in_line_is_reported,
              "a longjmp or an exception has left task \"script\"")
{
    ts_join(ts_launch(leave_joined_task, NULL, NULL));
}

static void leave_joined_task_and_access(void *object)
{
    leave_joined_task(NULL);
    ts_access(TS_USES(TS_WRITE(object)), idle_body, NULL, NULL);
}

DEATH_TEST_IN(SERIAL, a_later_access_is_not_blamed_for_a_jump, "has left task \"script\"")
{
    ts_join(ts_launch(leave_joined_task_and_access, int_create("object", 0), NULL));
}

static void leave_inner_access(void *const objects[], void *object) { (void)objects, leave_access(object); }

DEATH_TEST_IN(NO_SCHEDULER, a_jump_into_an_outer_access_is_reported_when_that_ends, "longjmp")
{
    ts_guarded *object = int_create("object", 0);
    ts_access(TS_USES(TS_WRITE(object)), leave_inner_access, object, NULL);
}

/* AddressSanitizer keeps frames off the stack, where neither their place nor their contents say that they are gone. */
#if !TSI_ASAN

DEATH_TEST_IN(NO_SCHEDULER | ONE_WORKER, a_jump_outside_any_task_is_reported_at_the_next_call, "longjmp")
{
    ts_guarded *object = int_create("object", 0);
    leave_access(object);
    ts_access(TS_USES(TS_READ(object)), forbidden_body, NULL, NULL);
}

static void leave_and_wait_for_ever(void *object)
{
    leave_access(object);
    ts_signal_wait(ts_signal_create(NULL));
}

DEATH_TEST(a_jump_is_reported_before_the_task_waits, "longjmp")
{
    ts_join(ts_launch(leave_and_wait_for_ever, int_create("object", 0), NULL));
}

TSI_NOINLINE static bool ask_from_deeper(void)
{
    volatile char used[16384];
    for (size_t i = 0; i < sizeof used; i++) {
        used[i] = 1;
    }
    return ts_cancelled() && used[0];
}

DEATH_TEST_IN(NO_SCHEDULER, a_jump_is_reported_after_other_calls_have_used_the_stack, "longjmp")
{
    leave_access(int_create("object", 0));
    ck_assert(ask_from_deeper());
}

#endif

#endif
