/* Only lower bounds on time are checked: a busy machine may make anything late. */
#include "support/test.h"

#define HOUR TS_SECONDS(3600)

static void pass_time(uint64_t until)
{
    while (ts_now() < until) {
        tsi_os_yield();
    }
}

TEST_IN(NO_SCHEDULER, now_is_the_monotonic_clock_in_nanoseconds)
{
    uint64_t start = ts_now();
    uint64_t reference = tsi_os_now();
    while (tsi_os_now() - reference < TS_MILLISECONDS(1)) {
        EXPECT(ts_now() >= start);
    }
    EXPECT(ts_now() - start >= TS_MICROSECONDS(1000));
    EXPECT_EQ(TS_SECONDS(5), TS_MILLISECONDS(5000));
}

DUAL_TEST(a_sleep_is_never_early)
{
    for (uint64_t delay = 0; delay < TS_MILLISECONDS(2); delay = delay * 10 + 1) {
        uint64_t start = ts_now();
        EXPECT_OK(ts_sleep(delay, NULL));
        EXPECT(ts_now() - start >= delay);
        EXPECT_OK(ts_join(ts_sleep_async(delay, NULL)));
        EXPECT(ts_now() - start >= 2 * delay);
    }
}

static void sleep_until_cancelled(void *arg)
{
    EXPECT_STATUS(ts_sleep(UINT64_MAX, &(ts_sleep_options){.token = arg}), TS_CANCELLED);
}

TEST(a_sleep_frees_its_worker_and_ends_with_its_token)
{
    ts_token *token = ts_token_create();
    ts_task *napping = launch_until_suspended(sleep_until_cancelled, token, NULL);
    ts_task *canceller = ts_launch_after(TS_MILLISECONDS(1), cancel_task, token, NULL);
    sleep_until_cancelled(token);
    sleep_until_cancelled(token);
    EXPECT_OK(ts_join(napping));
    EXPECT_OK(ts_join(canceller));
    ts_token_release(token);
}

DUAL_TEST(huge_delays_saturate_and_do_not_hold_back_a_short_one)
{
    ts_token *token = ts_token_create();
    ts_sleep_options options = {.token = token};
    ts_task *tasks[] = {ts_sleep_async(UINT64_MAX, &options), ts_sleep_async(UINT64_MAX - ts_now() + 1, &options),
                        ts_sleep_async((uint64_t)INT64_MAX + 1, &options), ts_sleep_async(HOUR, &options),
                        ts_launch_after(UINT64_MAX - 1, forbidden_task, NULL, &(ts_task_options){.token = token})};
    EXPECT_OK(ts_sleep(TS_MILLISECONDS(1), NULL));
    for (size_t i = 0; i < COUNT_OF(tasks); i++) {
        EXPECT_STATUS(ts_poll(tasks[i]), TS_PENDING);
    }
    ts_token_cancel(token);
    for (size_t i = 0; i < COUNT_OF(tasks); i++) {
        EXPECT_STATUS(ts_join(tasks[i]), TS_CANCELLED);
    }
    ts_token_release(token);
}

static void expect_due_on_a_worker(void *arg)
{
    EXPECT(ts_now() >= *(const uint64_t *)arg);
    EXPECT(ts_worker_index() >= 0);
    *(char *)ts_result(1) = 'r';
}

DUAL_TEST(delayed_launches_run_on_the_pool_and_never_early_whichever_are_cancelled)
{
    ts_token *token = ts_token_create();
    ts_task *tasks[300];
    uint64_t seed = 1;
    for (size_t i = 0; i < COUNT_OF(tasks); i++) {
        uint64_t delay = TS_MICROSECONDS(random_below(&seed, 3000));
        ts_task_options options = {.arg_size = sizeof delay, .result_size = 1, .token = i % 3 ? NULL : token};
        tasks[i] = ts_launch_after(delay, expect_due_on_a_worker, &(uint64_t){ts_now() + delay}, &options);
    }
    ts_token_cancel(token);
    for (size_t i = 0; i < COUNT_OF(tasks); i++) {
        char result = 0;
        ts_status status = ts_join_result(tasks[i], &result, 1);
        EXPECT(status == TS_OK ? result == 'r' : status == TS_CANCELLED && i % 3 == 0);
    }
    ts_token_release(token);
}

TEST(a_cancelled_delayed_launch_destroys_its_arg_on_the_pool)
{
    ts_token *token = ts_token_create();
    ts_task_options options = {.token = token, .arg_destroy = note_task};
    ts_task *waiting = ts_launch_after(HOUR, forbidden_task, LETTER('d'), &options);
    workers_hold();
    ts_token_cancel(token);
    EXPECT_TEXT(notes(), "");
    workers_release();
    EXPECT_STATUS(ts_join(waiting), TS_CANCELLED);
    EXPECT_STATUS(ts_join(ts_launch_after(HOUR, forbidden_task, LETTER('d'), &options)), TS_CANCELLED);
    EXPECT_TEXT(notes(), "dd");
    ts_token_release(token);
}

TEST(a_due_launch_waits_for_a_worker)
{
    workers_hold();
    ts_task *task = ts_launch_after(1, note_task, LETTER('a'), NULL);
    pass_time(ts_now() + TS_MILLISECONDS(2));
    EXPECT_TEXT(notes(), "");
    workers_release();
    EXPECT_OK(ts_join(task));
}

static void relaunch_until_counted(void *arg)
{
    if (counter_get(arg) == 0) {
        EXPECT_OK(ts_detach(ts_launch(relaunch_until_counted, arg, NULL)));
    }
}

TEST(timers_fire_while_the_pool_is_never_idle)
{
    counter fired = {0};
    for (unsigned i = 0; i < 2 * ts_worker_count(); i++) {
        relaunch_until_counted(&fired);
    }
    EXPECT_OK(ts_join(ts_launch_after(TS_MILLISECONDS(1), count_task, &fired, NULL)));
    ts_scheduler_destroy();
}

DUAL_TEST(a_clock_counts_every_tick_of_a_fixed_grid_however_late_its_caller)
{
    const uint64_t period = TS_MICROSECONDS(500);
    uint64_t earliest = ts_now();
    ts_clock *clock = ts_clock_create(period, NULL);
    uint64_t latest = ts_now();
    uint64_t total = 0;
    for (unsigned round = 0; round < 6; round++) {
        bool late = round % 2;
        pass_time(ts_now() + (late ? period * 27 / 10 : 0));
        uint64_t called = ts_now();
        uint64_t ticks = ts_clock_wait(clock);
        total += ticks;
        EXPECT(ticks >= (late ? 2U : 1U));
        EXPECT(total >= (called - latest) / period);
        EXPECT(total <= (ts_now() - earliest) / period);
    }
    ts_clock_destroy(clock);
}

DUAL_TEST(a_clock_gives_zero_once_cancelled)
{
    ts_token *token = ts_token_create();
    ts_clock *slow = ts_clock_create(UINT64_MAX, &(ts_clock_options){.token = token});
    ts_clock *overdue = ts_clock_create(1, &(ts_clock_options){.token = token});
    ts_task *canceller = ts_launch_after(TS_MILLISECONDS(1), cancel_task, token, NULL);
    EXPECT_EQ(ts_clock_wait(slow), 0);
    EXPECT_OK(ts_join(canceller));
    ts_token_release(token);
    EXPECT_EQ(ts_clock_wait(slow), 0);
    EXPECT_EQ(ts_clock_wait(overdue), 0);
    ts_clock_destroy(slow);
    ts_clock_destroy(overdue);
}

TEST(waiting_for_a_clock_allocates_nothing)
{
    ts_token *token = ts_token_create();
    ts_clock *clock = ts_clock_create(TS_MICROSECONDS(200), &(ts_clock_options){.token = token});
    workers_flush();
    size_t before = allocator_requests();
    for (int i = 0; i < 10; i++) {
        EXPECT(ts_clock_wait(clock) > 0);
    }
    EXPECT_EQ(allocator_requests(), before);
    ts_clock_destroy(clock);
    ts_token_release(token);
}

TEST_IN(NO_SCHEDULER, a_duration_may_be_a_fraction)
{
    ck_assert_uint_eq(TS_SECONDS(0.5), TS_MILLISECONDS(500));
    ck_assert_uint_eq(TS_MILLISECONDS(0.25), 250000);
}

static void wait_for_a_tick(void *clock) { (void)ts_clock_wait(clock); }

static ts_clock *clock_with_a_waiter(void)
{
    ts_clock *clock = ts_clock_create(TS_SECONDS(20), &(ts_clock_options){.name = "autosave"});
    ts_detach(launch_until_suspended(wait_for_a_tick, clock, NULL));
    return clock;
}

DEATH_TEST_IN(SERIAL, destroying_a_clock_under_its_waiter_is_fatal, "ts_clock_destroy", "\"autosave\"", "fix:")
{
    ts_clock_destroy(clock_with_a_waiter());
}

DEATH_TEST_IN(SERIAL, a_second_waiter_on_a_clock_is_fatal, "ts_clock_wait", "\"autosave\"", "fix:")
{
    wait_for_a_tick(clock_with_a_waiter());
}
