#include "support/test.h"

DUAL_TEST(a_triggered_signal_releases_later_waiters_until_a_reset)
{
    ts_signal *signal = ts_signal_create(&(ts_signal_options){.name = "loaded"});
    ts_signal_trigger(signal);
    ts_signal_trigger(signal);
    EXPECT_OK(ts_signal_wait(signal));
    EXPECT_OK(ts_join(ts_signal_task(signal)));
    ts_signal_reset(signal);
    ts_task *task = ts_signal_task(signal);
    EXPECT_STATUS(ts_poll(task), TS_PENDING);
    ts_signal_reset(signal);
    ts_signal_trigger(signal);
    EXPECT_OK(ts_join(task));
    ts_signal_release(signal);
}

TEST(waiters_already_released_are_untouched_by_a_reset)
{
    ts_signal *signal = ts_signal_create(NULL);
    ts_task *tasks[] = {launch_until_suspended(wait_task, signal, NULL),
                        launch_until_suspended(wait_task, signal, NULL), ts_signal_task(signal)};
    workers_hold();
    ts_signal_trigger(signal);
    ts_signal_reset(signal);
    ts_signal_release(signal);
    workers_release();
    for (size_t i = 0; i < COUNT_OF(tasks); i++) {
        EXPECT_OK(ts_join(tasks[i]));
    }
}

static void expect_abandoned(void *arg) { EXPECT_STATUS(ts_signal_wait(arg), TS_CANCELLED); }

TEST(only_the_last_release_cancels_those_who_wait)
{
    ts_signal *signal = ts_signal_create(NULL);
    ck_assert_ptr_eq(ts_signal_retain(signal), signal);
    ts_task *waiter = launch_until_suspended(expect_abandoned, signal, NULL);
    ts_task *handle = ts_signal_task(signal);
    ts_signal_release(signal);
    EXPECT_STATUS(ts_poll(handle), TS_PENDING);
    ts_signal_release(signal);
    EXPECT_OK(ts_join(waiter));
    EXPECT_STATUS(ts_join(handle), TS_CANCELLED);
}

static void wait_then_note(void *arg)
{
    wait_task(arg);
    note('w');
}

TEST(a_trigger_runs_no_user_code_and_allocates_nothing)
{
    ts_signal *signal = ts_signal_create(NULL);
    ts_task *waiter = launch_until_suspended(wait_then_note, signal, NULL);
    workers_hold();
    size_t before = allocator_requests();
    ts_signal_trigger(signal);
    EXPECT_EQ(allocator_requests(), before);
    EXPECT_TEXT(notes(), "");
    workers_release();
    EXPECT_OK(ts_join(waiter));
    EXPECT_TEXT(notes(), "w");
    ts_signal_release(signal);
}

typedef struct rally {
    ts_signal *turn[2];
    int hits;
} rally;

static void play(rally *self, int side)
{
    for (int i = 0; i < 300; i++) {
        EXPECT_OK(ts_signal_wait(self->turn[side]));
        ts_signal_reset(self->turn[side]);
        EXPECT_EQ(self->hits++, 2 * i + side);
        ts_signal_trigger(self->turn[!side]);
    }
}

static void play_second(void *arg) { play(arg, 1); }

DUAL_TEST(signals_lose_no_wake_up_and_order_memory)
{
    rally self = {{ts_signal_create(NULL), ts_signal_create(NULL)}, 0};
    ts_task *partner = ts_launch(play_second, &self, NULL);
    ts_signal_trigger(self.turn[0]);
    play(&self, 0);
    EXPECT_OK(ts_join(partner));
    ts_signal_release(self.turn[0]);
    ts_signal_release(self.turn[1]);
}

static void trigger_and_release(void *arg)
{
    ts_signal_trigger(arg);
    ts_signal_release(arg);
}

TEST(a_foreign_thread_completes_a_task_through_a_signal)
{
    for (int round = 0; round < 20; round++) {
        ts_signal *signal = ts_signal_create(NULL);
        ts_task *waiter = ts_launch(wait_task, signal, NULL);
        outside_thread other;
        thread_start(&other, trigger_and_release, ts_signal_retain(signal));
        EXPECT_OK(ts_join(waiter));
        ts_signal_release(signal);
        thread_join(&other);
    }
}
