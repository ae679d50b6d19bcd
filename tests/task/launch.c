#include "support/test.h"

DUAL_TEST(a_launched_task_runs_once)
{
    counter runs = {0};
    EXPECT_OK(ts_join(ts_launch(count_task, &runs, NULL)));
    EXPECT_EQ(counter_get(&runs), 1);
}

TEST(a_launch_never_waits_and_a_poll_tells_pending_from_settled)
{
    ts_signal *signal = ts_signal_create(NULL);
    ts_task *task = ts_launch(wait_task, signal, NULL);
    EXPECT_STATUS(ts_poll(task), TS_PENDING);
    ts_signal_trigger(signal);
    EXPECT_OK(ts_sync(task));
    EXPECT_OK(ts_poll(task));
    EXPECT_OK(ts_await(task));
    ts_task_release(task);
    ts_signal_release(signal);
}

TEST(a_released_or_detached_task_carries_on)
{
    counter runs = {0};
    workers_hold();
    ts_task_release(ts_launch(count_task, &runs, NULL));
    EXPECT_OK(ts_detach(ts_launch(count_task, &runs, NULL)));
    workers_release();
    counter_wait(&runs, 2);
}

typedef struct payload {
    unsigned char bytes[5000];
} payload;

static void expect_pattern(void *arg)
{
    const unsigned char *bytes = arg;
    EXPECT_EQ((uintptr_t)arg % TSI_MAX_ALIGN, 0);
    for (size_t i = 1; i < (size_t)bytes[0] * bytes[0]; i++) {
        EXPECT_EQ(bytes[i], (unsigned char)i);
    }
}

TEST(an_arg_of_any_size_is_copied_and_aligned)
{
    ts_task *tasks[70];
    payload original;
    workers_hold();
    for (size_t root = 1; root <= COUNT_OF(tasks); root++) {
        for (size_t i = 0; i < sizeof original.bytes; i++) {
            original.bytes[i] = (unsigned char)(i == 0 ? root : i);
        }
        tasks[root - 1] = ts_launch(expect_pattern, &original, &(ts_task_options){.arg_size = root * root});
        memset(&original, 70, sizeof original);
    }
    workers_release();
    for (size_t i = 0; i < COUNT_OF(tasks); i++) {
        EXPECT_OK(ts_join(tasks[i]));
    }
}

static void capitalise(void *arg)
{
    note_task(arg);
    *(char *)arg = 'A';
}

DUAL_TEST(the_bodys_arg_is_destroyed_after_the_body_and_before_a_waiter_wakes)
{
    for (int round = 0; round < 50; round++) {
        notes_clear();
        char letter = 'a';
        ts_task_options options = {.arg_size = round % 2 ? 1 : 0, .arg_destroy = note_task};
        ts_task *task = ts_launch(capitalise, &letter, &options);
        EXPECT_OK(ts_await(task));
        EXPECT_TEXT(notes(), "aA");
        EXPECT_EQ(letter, round % 2 ? 'a' : 'A');
        ts_task_release(task);
    }
}

DUAL_TEST(a_value_past_the_limit_or_a_missing_arg_is_refused)
{
    char arg = 0;
    ts_task_options options = {.name = "greedy", .arg_size = TS_MAX_VALUE_SIZE + 1, .arg_destroy = forbidden_task};
    EXPECT(!ts_launch(forbidden_task, &arg, &options));
    EXPECT_ERROR(TS_LIMIT, "arg_size");
    EXPECT(!ts_launch(forbidden_task, &arg, &(ts_task_options){.result_size = SIZE_MAX}));
    EXPECT_ERROR(TS_LIMIT, "result_size");
    EXPECT(!ts_launch(forbidden_task, NULL, &(ts_task_options){.arg_size = 4}));
    EXPECT_ERROR(TS_INVALID, "arg");
}

TEST(a_null_task_gives_the_failure_that_produced_it)
{
    ts_task *task = ts_launch(forbidden_task, NULL, &(ts_task_options){.result_size = SIZE_MAX});
    EXPECT_STATUS(ts_await(task), TS_LIMIT);
    EXPECT_STATUS(ts_join(task), TS_LIMIT);
    EXPECT_STATUS(ts_sync(task), TS_LIMIT);
    EXPECT_STATUS(ts_detach(task), TS_LIMIT);
    EXPECT_STATUS(ts_poll(task), TS_LIMIT);
    EXPECT_ERROR(TS_LIMIT, "result_size");
}

static void fail_twice(void *arg)
{
    ts_fail(*(const ts_status *)arg);
    ts_fail(TS_OK);
    if (*(const ts_status *)arg != TS_OK) {
        ts_fail(TS_SYSTEM_ERROR);
    }
    note('r');
}

static ts_status outcome_of(ts_status failure) { return ts_join(ts_launch(fail_twice, &failure, NULL)); }

DUAL_TEST(the_first_failure_counts_and_the_body_carries_on)
{
    EXPECT_STATUS(outcome_of(TS_FAILED), TS_FAILED);
    EXPECT_STATUS(outcome_of(TS_NO_MEMORY), TS_NO_MEMORY);
    EXPECT_STATUS(outcome_of(TS_CANCELLED), TS_CANCELLED);
    EXPECT_STATUS(outcome_of(TS_PENDING), TS_FAILED);
    EXPECT_STATUS(outcome_of(TS_OK), TS_OK);
    EXPECT_TEXT(notes(), "rrrrr");
}

DEATH_TEST_IN(NO_SCHEDULER | SERIAL, failing_outside_a_body_is_fatal, "ts_fail") { ts_fail(TS_FAILED); }

typedef struct audience {
    ts_task *task;
    counter arrived;
} audience;

static void await_shared(size_t index, void *arg)
{
    (void)index;
    audience *self = arg;
    counter_add(&self->arrived, 1);
    EXPECT_STATUS(ts_await(self->task), TS_FAILED);
}

static void fail_once_all_arrived(void *arg)
{
    wait_task(arg);
    ts_fail(TS_FAILED);
}

static void await_from_outside(void *arg) { await_shared(0, arg); }

TEST(a_task_may_have_any_number_of_waiters)
{
    ts_signal *signal = ts_signal_create(NULL);
    audience self = {.task = ts_launch(fail_once_all_arrived, signal, NULL)};
    ts_group *group = ts_group_create(NULL);
    outside_thread other;
    thread_start(&other, await_from_outside, &self);
    EXPECT_OK(ts_group_launch_bulk(group, 40, await_shared, &self, NULL));
    counter_wait(&self.arrived, 41);
    workers_flush();
    ts_signal_trigger(signal);
    EXPECT_OK(ts_group_wait(group));
    thread_join(&other);
    ts_group_destroy(group);
    ts_task_release(self.task);
    ts_signal_release(signal);
}

TASK_TEST_IN(SERIAL, a_waiter_runs_the_task_it_awaits_and_nothing_else)
{
    ts_task *awaited = ts_launch(note_task, LETTER('a'), NULL);
    ts_task *unrelated = ts_launch(note_task, LETTER('u'), NULL);
    EXPECT_OK(ts_join(awaited));
    EXPECT_TEXT(notes(), "a");
    EXPECT_OK(ts_join(unrelated));
}

static void fibonacci(void *arg)
{
    unsigned n = *(const unsigned *)arg;
    unsigned terms[2] = {n, 0};
    if (n >= 2) {
        ts_task_options options = {.arg_size = sizeof n, .result_size = sizeof n};
        ts_task *first = ts_launch(fibonacci, &(unsigned){n - 1}, &options);
        ts_task *second = ts_launch(fibonacci, &(unsigned){n - 2}, &options);
        EXPECT_OK(ts_join_result(first, &terms[0], sizeof n));
        EXPECT_OK(ts_join_result(second, &terms[1], sizeof n));
    }
    *(unsigned *)ts_result(sizeof n) = terms[0] + terms[1];
}

TEST(recursive_fork_and_join_gives_the_right_answer)
{
    unsigned result = 0;
    ts_task *task = ts_launch(fibonacci, &(unsigned){17}, &(ts_task_options){.result_size = sizeof result});
    ASSERT_OK(ts_join_result(task, &result, sizeof result));
    ck_assert_uint_eq(result, 1597);
}
