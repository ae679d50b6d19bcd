/* Signals that are async_signal_safe, and real POSIX signals that trigger them. */
#ifndef _POSIX_C_SOURCE
#define _POSIX_C_SOURCE 200809L
#endif

#include "support/test.h"

#include <errno.h>

static ts_signal *create_safe(void)
{
    return ts_signal_create(&(ts_signal_options){.name = "interrupted", .async_signal_safe = true});
}

TEST_IN(ALL_MODES | NO_SCHEDULER, a_relayed_trigger_keeps_its_order_with_later_calls)
{
    for (int round = 0; round < 100; round++) {
        ts_signal *signal = create_safe();
        ts_signal_trigger(signal);
        ts_task *after_trigger = ts_signal_task(signal);
        EXPECT_OK(ts_poll(after_trigger));
        ts_signal_trigger(signal);
        ts_signal_reset(signal);
        ts_task *after_reset = ts_signal_task(signal);
        const bool triggers_again = round % 2 == 0;
        if (triggers_again) {
            ts_signal_trigger(signal);
        }
        ts_signal_release(signal);
        EXPECT_STATUS(ts_poll(after_reset), triggers_again ? TS_OK : TS_CANCELLED);
        ts_task_release(after_trigger);
        ts_task_release(after_reset);
    }
}

#ifndef _WIN32

#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static ts_signal *interrupted;
static counter handled;
static tsi_atomic spoilt_errnos;

static void on_signal(int number)
{
    (void)number;
    const int saved_errno = errno;
    errno = EDOM;
    tsi_add32(&handled.word, 1);
    ts_signal_trigger(interrupted);
    tsi_add(&spoilt_errnos, errno != EDOM);
    errno = saved_errno;
}

static void begin_handling(void)
{
    interrupted = create_safe();
    handled = (counter){0};
    ck_assert_int_eq(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal}, NULL), 0);
}

/* Once the scheduler has gone, no other thread can still be in the handler. */
static void end_handling(void)
{
    ts_scheduler_destroy();
    ck_assert_int_eq(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = SIG_IGN}, NULL), 0);
    ts_signal_release(interrupted);
    EXPECT_EQ(tsi_load(&spoilt_errnos), 0);
}

TEST(a_handler_wakes_a_suspended_task)
{
    begin_handling();
    ts_task *waiter = launch_until_suspended(wait_task, interrupted, NULL);
    EXPECT_EQ(kill(getpid(), SIGUSR1), 0);
    EXPECT_OK(ts_join(waiter));
    EXPECT_EQ(counter_get(&handled), 1);
    end_handling();
}

enum { ROUNDS = 500 };

typedef struct target {
    pthread_t thread;
    counter seen;
} target;

static void interrupt_each_round(void *arg)
{
    target *self = arg;
    for (unsigned round = 0; round < ROUNDS; round++) {
        counter_block(&self->seen, round);
        EXPECT_EQ(pthread_kill(self->thread, SIGUSR1), 0);
    }
}

/* ThreadSanitizer holds a signal back until its thread calls the C library, which one that is parked never does. */
#if !TSI_TSAN

TEST_IN(ALL_MODES | NO_SCHEDULER, a_handler_wakes_the_very_thread_that_it_interrupts)
{
    begin_handling();
    target self = {.thread = pthread_self()};
    outside_thread sender;
    thread_start(&sender, interrupt_each_round, &self);
    for (unsigned round = 1; round <= ROUNDS; round++) {
        EXPECT_OK(ts_signal_wait(interrupted));
        ts_signal_reset(interrupted);
        EXPECT_EQ(counter_get(&handled), round);
        counter_add(&self.seen, 1);
    }
    thread_join(&sender);
    end_handling();
}

#endif

static void use_the_signal_while_interrupted(void *arg)
{
    (void)arg;
    /* GCC 12's ThreadSanitizer makes a stack's record of signals on first use, and loses one that arrives meanwhile. */
    EXPECT_EQ(raise(0), 0);
    target self = {.thread = pthread_self()};
    outside_thread sender;
    thread_start(&sender, interrupt_each_round, &self);
    for (unsigned round = 1; round <= ROUNDS; round++) {
        ts_task *woken = ts_signal_task(interrupted);
        for (unsigned turn = 1; counter_get(&handled) < round; turn++) {
            ts_task_release(ts_signal_task(interrupted));
            if (turn % 8 == 0) {
                EXPECT_OK(ts_join(ts_launch(idle_task, NULL, NULL)));
            }
            if (turn % 256 == 0) {
                tsi_os_yield();
            }
        }
        EXPECT_OK(ts_join(woken));
        ts_signal_reset(interrupted);
        counter_add(&self.seen, 1);
    }
    thread_join(&sender);
}

TEST(a_handler_may_interrupt_ts_on_an_outside_thread)
{
    begin_handling();
    use_the_signal_while_interrupted(NULL);
    end_handling();
}

TEST(a_handler_may_interrupt_ts_in_a_task)
{
    begin_handling();
    EXPECT_OK(ts_join(launch_on_worker(0, use_the_signal_while_interrupted, NULL)));
    end_handling();
}

static tsi_atomic allocator_interrupts;

static void *interrupt_and_allocate(size_t size, size_t alignment, void *user)
{
    if (tsi_cas(&allocator_interrupts, true, false)) {
        EXPECT_EQ(raise(SIGUSR1), 0);
    }
    return counting_allocator.allocate(size, alignment, user);
}

/* ts makes a signal's task under that signal's lock, and calls the allocator under the heap's. */
static void make_tasks_until_interrupted(void *arg)
{
    (void)arg;
    static ts_task *tasks[20000];
    size_t count = 0;
    ts_signal_trigger(interrupted);
    tsi_store(&allocator_interrupts, true);
    while (counter_get(&handled) == 0 && count < COUNT_OF(tasks)) {
        tasks[count++] = ts_signal_task(interrupted);
    }
    EXPECT_EQ(counter_get(&handled), 1);
    EXPECT_OK(ts_await_all(tasks, count, NULL));
    while (count > 0) {
        ts_task_release(tasks[--count]);
    }
}

TEST(a_handler_may_interrupt_a_thread_that_holds_the_signals_lock)
{
    ts_allocator allocator = counting_allocator;
    allocator.allocate = interrupt_and_allocate;
    ts_scheduler_config config = test_config();
    config.allocator = &allocator;
    test_restart(&config);
    begin_handling();
    EXPECT_OK(ts_join(launch_on_worker(0, make_tasks_until_interrupted, NULL)));
    end_handling();
}

static bool child_is_told(void)
{
    const bool is_told = raise(SIGUSR1) == 0 && ts_signal_wait(interrupted) == TS_INVALID &&
                         !ts_signal_task(interrupted) && strstr(ts_error_message(), "forked");
    ts_signal_release(interrupted);
    return is_told;
}

TEST_IN(NO_SCHEDULER, a_forked_child_is_told_that_no_trigger_can_arrive_and_wakes_nobody_in_its_parent)
{
    begin_handling();
    const pid_t child = fork();
    if (child == 0) {
        _exit(!child_is_told());
    }
    int status = -1;
    EXPECT_EQ(waitpid(child, &status, 0), child);
    EXPECT_EQ(status, 0);
    ts_task *task = ts_signal_task(interrupted);
    EXPECT_STATUS(ts_poll(task), TS_PENDING);
    ts_task_release(task);
    end_handling();
}

TEST_IN(SINGLE_THREADED, a_child_that_is_forked_from_a_scheduler_may_run_the_handler_and_is_told_too)
{
    begin_handling();
    const pid_t child = fork();
    if (child == 0) {
        _exit(raise(SIGUSR1) != 0 || ts_signal_wait(interrupted) != TS_INVALID || ts_signal_task(interrupted));
    }
    int status = -1;
    EXPECT_EQ(waitpid(child, &status, 0), child);
    EXPECT_EQ(status, 0);
    end_handling();
}

#endif
