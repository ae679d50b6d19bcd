#include "support/test.h"

static void expect_on_thread(void *arg)
{
    EXPECT(thread_id() == arg);
    EXPECT_EQ(ts_worker_index(), 0);
    EXPECT_OK(ts_sleep(TS_MICROSECONDS(200), NULL));
    EXPECT(thread_id() == arg);
}

TEST_IN(NO_SCHEDULER, single_threaded_creates_no_thread_even_for_timers)
{
    unsigned before = tsi_os_thread_count();
    ck_assert_uint_gt(before, 0);
    ASSERT_OK(ts_scheduler_create(&(ts_scheduler_config){.single_threaded = true, .workers = 1}));
    ts_task *pending = ts_sleep_async(TS_SECONDS(3600), NULL);
    ASSERT_OK(ts_join(ts_launch_after(TS_MICROSECONDS(200), expect_on_thread, (void *)(uintptr_t)thread_id(), NULL)));
    ASSERT_OK(ts_parallel_for(100, count_range, &(counter){0}, NULL));
    /* A thread of an earlier test may still have been on its way out. */
    ck_assert_uint_le(tsi_os_thread_count(), before);
    ts_task_release(pending);
}

TEST_IN(EIGHT_WORKERS, each_worker_is_a_thread)
{
    workers_hold();
    EXPECT(tsi_os_thread_count() > 8);
    workers_release();
}

static void note_and_launch(void *arg)
{
    note('a');
    EXPECT_OK(ts_detach(ts_launch(note_task, arg, &(ts_task_options){.priority = TS_PRIORITY_LOW})));
}

TEST_IN(SINGLE_THREADED, submitting_only_queues_and_a_pump_runs_all_that_becomes_ready)
{
    ASSERT_OK(ts_detach(ts_launch(note_and_launch, LETTER('b'), NULL)));
    EXPECT_TEXT(notes(), "");
    ts_pump();
    EXPECT_TEXT(notes(), "ab");
}

TEST_IN(SINGLE_THREADED, a_poll_pumps_first)
{
    ts_task *task = ts_launch(idle_task, NULL, NULL);
    EXPECT_OK(ts_poll(task));
    ts_task_release(task);
}

TEST_IN(SINGLE_THREADED, a_pump_runs_due_timers_and_waits_for_no_other)
{
    ASSERT_OK(ts_detach(ts_launch_after(TS_SECONDS(3600), forbidden_task, NULL, NULL)));
    ASSERT_OK(ts_detach(ts_launch_after(TS_MICROSECONDS(100), note_task, LETTER('a'), NULL)));
    for (uint64_t due = ts_now() + TS_MICROSECONDS(100); ts_now() <= due;) {
        tsi_os_yield();
    }
    EXPECT_TEXT(notes(), "");
    ts_pump();
    EXPECT_TEXT(notes(), "a");
}

TASK_TEST_IN(SERIAL, a_pump_inside_a_task_does_nothing)
{
    ts_task *task = ts_launch(note_task, LETTER('a'), NULL);
    ts_pump();
    EXPECT_STATUS(ts_poll(task), TS_PENDING);
    EXPECT_TEXT(notes(), "");
    EXPECT_OK(ts_join(task));
}

TEST_IN(THREADED, a_pump_does_nothing_when_there_are_workers)
{
    workers_hold();
    ts_task *task = ts_launch(idle_task, NULL, NULL);
    ts_pump();
    EXPECT_STATUS(ts_poll(task), TS_PENDING);
    workers_release();
    EXPECT_OK(ts_join(task));
}

static void pump(void *arg)
{
    ts_pump();
    count_task(arg);
}

static void launch_then_let_another_thread_pump(void *arg)
{
    EXPECT_OK(ts_detach(ts_launch(note_task, LETTER('a'), NULL)));
    counter_add(arg, 1);
    counter_wait(arg, 2);
    EXPECT_TEXT(notes(), "");
}

static void pump_when_told(void *arg)
{
    while (counter_get(arg) == 0) {
        tsi_os_yield();
    }
    pump(arg);
}

TEST_IN(SINGLE_THREADED, a_pump_does_nothing_while_another_thread_runs_the_work)
{
    counter step = {0};
    outside_thread other;
    thread_start(&other, pump_when_told, &step);
    EXPECT_OK(ts_join(ts_launch(launch_then_let_another_thread_pump, &step, NULL)));
    thread_join(&other);
}

static void submit_trigger(void *arg) { EXPECT_OK(ts_detach(ts_launch(trigger_task, arg, NULL))); }

TEST_IN(SINGLE_THREADED, a_waiting_caller_runs_what_another_thread_submits)
{
    for (int round = 0; round < 20; round++) {
        ts_signal *signal = ts_signal_create(NULL);
        outside_thread other;
        thread_start(&other, submit_trigger, signal);
        EXPECT_OK(ts_signal_wait(signal));
        thread_join(&other);
        ts_signal_release(signal);
    }
}

static void note_around_waits(size_t index, void *arg)
{
    note((char)('a' + index));
    EXPECT_OK(ts_join(ts_access_async(TS_USES(TS_WRITE(arg)), note_body, LETTER((char)('A' + index)), NULL)));
    ts_yield();
    note((char)('a' + index));
}

TEST_IN(SINGLE_THREADED, one_caller_without_timers_sees_the_same_order_every_time)
{
    char first[128] = "";
    ts_scheduler_config config = test_config();
    for (int round = 0; round < 5; round++) {
        test_restart(&config);
        notes_clear();
        ts_guarded *object = int_create("object", 0);
        ts_group *group = ts_group_create(NULL);
        ASSERT_OK(ts_group_launch_bulk(group, 20, note_around_waits, object, &(ts_task_options){0}));
        ASSERT_OK(ts_group_launch_bulk(group, 20, note_around_waits, object,
                                       &(ts_task_options){.priority = TS_PRIORITY_LOW}));
        ts_group_destroy(group);
        ts_guarded_destroy(object);
        ck_assert_uint_eq(strlen(notes()), 120);
        if (round == 0) {
            memcpy(first, notes(), sizeof first);
        }
        EXPECT_TEXT(notes(), first);
    }
}
