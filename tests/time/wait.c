#include "support/test.h"

static const ts_wait_options briefly = {.timeout_ns = TS_MILLISECONDS(1)};
static const ts_wait_options patiently = {.timeout_ns = UINT64_MAX};

static void release_all(ts_task *const tasks[], size_t count)
{
    for (size_t i = 0; i < count; i++) {
        ts_task_release(tasks[i]);
    }
}

DUAL_TEST(await_all_waits_for_every_task_even_past_a_failure)
{
    counter runs = {0};
    ts_task *tasks[200];
    for (size_t i = 0; i < COUNT_OF(tasks); i++) {
        tasks[i] = ts_launch(i == 0 ? fail_task : count_task, &runs, NULL);
    }
    EXPECT_STATUS(ts_await_all(tasks, COUNT_OF(tasks), NULL), TS_FAILED);
    EXPECT_EQ(counter_get(&runs), COUNT_OF(tasks) - 1);
    release_all(tasks, COUNT_OF(tasks));
}

DUAL_TEST(await_all_gives_the_first_failure_in_array_order)
{
    ts_token *token = cancelled_token();
    ts_task *done = ts_launch(idle_task, NULL, NULL);
    ts_task *failed = ts_launch(fail_task, NULL, NULL);
    ts_task *skipped = ts_launch(forbidden_task, NULL, &(ts_task_options){.token = token});
    EXPECT_STATUS(ts_await_all((ts_task *[]){done, skipped, failed}, 3, NULL), TS_CANCELLED);
    EXPECT_STATUS(ts_await_all((ts_task *[]){done, failed, skipped}, 3, NULL), TS_FAILED);
    EXPECT_OK(ts_await_all(NULL, 0, NULL));
    release_all((ts_task *[]){done, failed, skipped}, 3);
    ts_token_release(token);
}

DUAL_TEST(await_all_accepts_a_task_twice_and_counts_null_as_its_failure)
{
    ts_task *task = ts_launch_after(TS_MICROSECONDS(100), note_task, LETTER('a'), NULL);
    ts_task *refused = ts_launch(forbidden_task, NULL, &(ts_task_options){.result_size = SIZE_MAX});
    EXPECT_STATUS(ts_await_all((ts_task *[]){task, refused, task}, 3, NULL), TS_LIMIT);
    EXPECT_TEXT(notes(), "a");
    ts_task_release(task);
}

DUAL_TEST(await_any_gives_the_lowest_settled_position_and_passes_over_null)
{
    ts_signal *signal = ts_signal_create(NULL);
    ts_task *tasks[] = {ts_signal_task(signal), ts_launch(fail_task, NULL, NULL), ts_launch(idle_task, NULL, NULL)};
    EXPECT_STATUS(ts_await_all(tasks + 1, 2, NULL), TS_FAILED);
    ts_task *trigger = NULL;
    static const ts_status statuses[] = {TS_OK, TS_FAILED, TS_OK};
    for (size_t turn = 1; turn <= 3; turn++) {
        size_t index = 99;
        if (turn == 3) {
            trigger = ts_launch(trigger_task, signal, NULL);
        }
        EXPECT_STATUS(ts_await_any(tasks, 3, &index, NULL), statuses[turn % 3]);
        EXPECT_EQ(index, turn % 3);
        EXPECT_STATUS(ts_await_any(tasks, 3, NULL, NULL), statuses[turn % 3]);
        ts_task_release(tasks[turn % 3]);
        tasks[turn % 3] = NULL;
    }
    size_t index = 99;
    EXPECT_STATUS(ts_await_any(tasks, 3, &index, NULL), TS_INVALID);
    EXPECT_EQ(index, 3);
    EXPECT_STATUS(ts_await_any(tasks, 0, NULL, NULL), TS_INVALID);
    EXPECT_OK(ts_join(trigger));
    ts_signal_release(signal);
}

/* A wait that may end early must not run a task inline, or it would be stuck under that task. */
DUAL_TEST(await_any_is_not_held_up_by_a_task_that_never_ends)
{
    ts_signal *signal = ts_signal_create(NULL);
    ts_task *tasks[100];
    for (size_t i = 0; i < COUNT_OF(tasks); i++) {
        tasks[i] = ts_launch(i == 57 ? idle_task : wait_task, signal, NULL);
    }
    size_t index = 0;
    EXPECT_OK(ts_await_any(tasks, COUNT_OF(tasks), &index, NULL));
    EXPECT_EQ(index, 57);
    ts_signal_trigger(signal);
    EXPECT_OK(ts_await_all(tasks, COUNT_OF(tasks), NULL));
    release_all(tasks, COUNT_OF(tasks));
    ts_signal_release(signal);
}

DUAL_TEST(a_wait_that_times_out_is_not_early_and_leaves_its_task_running)
{
    ts_signal *signal = ts_signal_create(NULL);
    ts_task *tasks[] = {ts_launch(wait_task, signal, NULL), ts_launch(idle_task, NULL, NULL)};
    size_t index = 99;
    uint64_t start = ts_now();
    EXPECT_STATUS(ts_await_for(tasks[0], &briefly), TS_TIMED_OUT);
    EXPECT_STATUS(ts_await_all(tasks, 2, &briefly), TS_TIMED_OUT);
    EXPECT_STATUS(ts_await_any(tasks, 1, &index, &briefly), TS_TIMED_OUT);
    EXPECT(ts_now() - start >= 3 * briefly.timeout_ns);
    EXPECT_EQ(index, 1);
    EXPECT_STATUS(ts_poll(tasks[0]), TS_PENDING);
    ts_signal_trigger(signal);
    EXPECT_OK(ts_await_all(tasks, 2, &patiently));
    release_all(tasks, 2);
    ts_signal_release(signal);
}

DUAL_TEST(stopping_a_wait_differs_from_cancelling_its_task)
{
    ts_token *token = ts_token_create();
    ts_signal *signal = ts_signal_create(NULL);
    ts_task *task = ts_launch(wait_task, signal, NULL);
    ts_task *canceller = ts_launch_after(TS_MICROSECONDS(100), cancel_task, token, NULL);
    ts_wait_options options = {.token = token};
    size_t index = 99;
    EXPECT_STATUS(ts_await_for(task, &options), TS_PENDING);
    EXPECT_STATUS(ts_await_all(&task, 1, &options), TS_PENDING);
    EXPECT_STATUS(ts_await_any(&task, 1, &index, &options), TS_PENDING);
    EXPECT_EQ(index, 1);
    ts_signal_trigger(signal);
    EXPECT_OK(ts_await_for(task, NULL));
    EXPECT_OK(ts_await_for(task, &options));

    ts_task *skipped = ts_launch(forbidden_task, NULL, &(ts_task_options){.token = token});
    EXPECT_STATUS(ts_await_for(skipped, &patiently), TS_CANCELLED);
    EXPECT_OK(ts_join(canceller));
    release_all((ts_task *[]){task, skipped}, 2);
    ts_signal_release(signal);
    ts_token_release(token);
}

DUAL_TEST(an_old_deadline_token_or_task_never_wakes_a_later_wait)
{
    ts_token *token = ts_token_create();
    ts_signal *signal = ts_signal_create(NULL);
    ts_task *old[] = {ts_launch(idle_task, NULL, NULL), ts_signal_task(signal)};
    ts_status status = ts_await_any(old, 2, NULL, &(ts_wait_options){.timeout_ns = TS_MILLISECONDS(2), .token = token});
    EXPECT(status == TS_OK || status == TS_TIMED_OUT);

    ts_task *later[] = {ts_launch_after(TS_MILLISECONDS(4), note_task, LETTER('a'), NULL),
                        ts_launch(cancel_task, token, NULL), ts_launch(trigger_task, signal, NULL)};
    EXPECT_OK(ts_await_for(later[0], &patiently));
    EXPECT_TEXT(notes(), "a");
    EXPECT_OK(ts_await_all(later, 3, NULL));
    release_all(later, 3);
    release_all(old, 2);
    ts_signal_release(signal);
    ts_token_release(token);
}

DUAL_TEST(a_time_out_a_token_and_a_task_may_all_end_a_wait_at_once)
{
    for (unsigned round = 0; round < 100; round++) {
        ts_token *token = ts_token_create();
        ts_task *tasks[] = {ts_launch(idle_task, NULL, NULL), ts_launch(cancel_task, token, NULL)};
        ts_status status = ts_await_for(tasks[0], &(ts_wait_options){.timeout_ns = 1 + round * 300, .token = token});
        EXPECT(status == TS_OK || status == TS_TIMED_OUT || status == TS_PENDING);
        EXPECT(status != TS_OK || ts_poll(tasks[0]) == TS_OK);
        EXPECT_OK(ts_await_all(tasks, 2, NULL));
        release_all(tasks, 2);
        ts_token_release(token);
    }
}
