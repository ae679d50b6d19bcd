#include "support/test.h"

static void produce(void *arg)
{
    char *result = ts_result(1);
    EXPECT_EQ(*result, 0);
    *result = 'r';
    if (arg) {
        wait_task(arg);
        EXPECT(ts_result(1) == result);
    }
}

/* The result is the letter r, which is noted if ts destroys it. */
static ts_task *launch_producer(ts_task_fn fn, ts_signal *signal)
{
    return ts_launch(fn, signal, &(ts_task_options){.result_size = 1, .result_destroy = note_task});
}

DUAL_TEST(a_joined_result_is_moved_out_and_not_destroyed)
{
    for (int round = 0; round < 10; round++) {
        char result = 0;
        EXPECT_OK(ts_join_result(launch_producer(produce, NULL), &result, 1));
        EXPECT_EQ(result, 'r');
    }
    EXPECT_TEXT(notes(), "");
}

TEST(a_result_stays_in_place_until_the_last_release_destroys_it)
{
    ts_task *task = launch_producer(produce, NULL);
    ck_assert_ptr_eq(ts_task_retain(task), task);
    ASSERT_OK(ts_join(task));
    EXPECT_EQ(*(const char *)ts_task_result(task), 'r');
    EXPECT_TEXT(notes(), "");
    ts_task_release(task);
    ts_scheduler_destroy();
    EXPECT_TEXT(notes(), "r");
}

TEST(the_result_of_a_detached_task_is_destroyed)
{
    workers_hold();
    EXPECT_OK(ts_detach(launch_producer(produce, NULL)));
    workers_release();
    ts_scheduler_destroy();
    EXPECT_TEXT(notes(), "r");
}

DUAL_TEST(a_result_can_be_taken_once_and_only_when_complete)
{
    ts_signal *signal = ts_signal_create(NULL);
    ts_task *task = launch_producer(produce, signal);
    char result = 0;
    EXPECT_STATUS(ts_try_take(task, &result, 1), TS_PENDING);
    EXPECT(!ts_task_result(task));
    ts_signal_trigger(signal);
    EXPECT_OK(ts_await(task));
    EXPECT_STATUS(ts_try_take(task, &(int){0}, sizeof(int)), TS_INVALID);
    EXPECT_OK(ts_try_take(task, &result, 1));
    EXPECT_EQ(result, 'r');
    EXPECT(!ts_task_result(task));
    EXPECT_OK(ts_poll(task));
    EXPECT_STATUS(ts_try_take(task, &result, 1), TS_INVALID);
    EXPECT_STATUS(ts_join_result(task, &result, 1), TS_INVALID);
    EXPECT_TEXT(notes(), "");
    ts_signal_release(signal);
}

TEST(joining_with_the_wrong_size_is_invalid_and_still_releases)
{
    int result = 7;
    EXPECT_STATUS(ts_join_result(launch_producer(produce, NULL), &result, sizeof result), TS_INVALID);
    EXPECT_ERROR(TS_INVALID, "size");
    EXPECT_EQ(result, 7);
    ts_scheduler_destroy();
    EXPECT_TEXT(notes(), "r");
}

static void produce_and_fail(void *arg)
{
    produce(arg);
    ts_fail(TS_FAILED);
}

TEST(a_failed_task_has_no_result)
{
    char result = 'x';
    ts_task *task = launch_producer(produce_and_fail, NULL);
    EXPECT_STATUS(ts_await(task), TS_FAILED);
    EXPECT(!ts_task_result(task));
    EXPECT_STATUS(ts_try_take(task, &result, 1), TS_FAILED);
    EXPECT_STATUS(ts_join_result(task, &result, 1), TS_FAILED);
    EXPECT_EQ(result, 'x');
    ts_scheduler_destroy();
    EXPECT_TEXT(notes(), "");
}

DUAL_TEST(result_storage_needs_a_task_with_that_result_size)
{
    EXPECT(!ts_result(sizeof(int)));
    EXPECT_ERROR(TS_INVALID, "");
}

static void expect_large_zeroed_result(void *arg)
{
    EXPECT(!ts_result(2999));
    EXPECT_ERROR(TS_INVALID, "result_size");
    unsigned char *result = ts_result(3000);
    EXPECT_EQ((uintptr_t)result % TSI_MAX_ALIGN, 0);
    for (size_t i = 0; i < 3000; i++) {
        EXPECT_EQ(result[i], 0);
        result[i] = 0xFF;
    }
    EXPECT_EQ(*(const char *)arg, 'a');
}

DUAL_TEST(result_storage_is_zeroed_aligned_and_apart_from_the_arg)
{
    for (int round = 0; round < 3; round++) {
        ts_task_options options = {.arg_size = 1, .result_size = 3000};
        EXPECT_OK(ts_join(ts_launch(expect_large_zeroed_result, LETTER('a'), &options)));
    }
}

static void race_to_take(size_t index, void *arg)
{
    (void)index;
    char result = 0;
    if (ts_try_take(arg, &result, 1) == TS_OK) {
        note(result == 'r' ? 't' : 'x');
    }
}

TEST(of_several_takers_exactly_one_gets_the_result)
{
    ts_task *task = launch_producer(produce, NULL);
    ASSERT_OK(ts_await(task));
    threads_run(4, race_to_take, task);
    ts_task_release(task);
    EXPECT_TEXT(notes(), "t");
}
