/* What the threads that ts makes are like: their signal masks, their priorities and their names. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include "support/test.h"

static void note_standby(int worker, void *standbys) { counter_add(standbys, worker < 0); }

static void call_idly(void *arg) { EXPECT_OK(ts_blocking_call(idle_task, arg)); }

TEST_IN(ONE_WORKER, a_background_thread_can_have_a_standby_made)
{
    counter others = {0};
    ts_scheduler_config config = test_config();
    config.background_workers = 1;
    config.on_thread_start = note_standby;
    config.thread_user = &others;
    test_restart(&config);
    EXPECT_OK(ts_join(ts_launch(call_idly, NULL, &(ts_task_options){.affinity = TS_AFFINITY_BACKGROUND})));
    ts_scheduler_destroy();
    EXPECT_EQ(counter_get(&others), 2);
}

#ifdef __linux__

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

static sigset_t only(int number)
{
    sigset_t mask;
    sigemptyset(&mask);
    sigaddset(&mask, number);
    return mask;
}

static void change_mask(int how, int number)
{
    const sigset_t mask = only(number);
    EXPECT_EQ(pthread_sigmask(how, &mask, NULL), 0);
}

static bool is_blocked(int number)
{
    sigset_t mask;
    EXPECT_EQ(pthread_sigmask(SIG_BLOCK, NULL, &mask), 0);
    return sigismember(&mask, number) == 1;
}

static void start_with_hook(ts_thread_fn hook, void *arg)
{
    ASSERT_OK(ts_scheduler_create(&(ts_scheduler_config){
        .workers = 2, .background_workers = 1, .thread_name = "game", .on_thread_start = hook, .thread_user = arg}));
}

/* ---- Threads that run no user code ---- */

static void expect_only_faults_and_samples(tsi_os_thread *thread)
{
    (void)thread;
    EXPECT(is_blocked(SIGTERM) && is_blocked(SIGINT) && is_blocked(SIGCHLD) && is_blocked(SIGRTMIN));
    EXPECT(!is_blocked(SIGSEGV) && !is_blocked(SIGBUS) && !is_blocked(SIGFPE) && !is_blocked(SIGPROF));
}

TEST_IN(NO_SCHEDULER, a_new_thread_takes_only_its_faults_and_a_profilers_samples)
{
    tsi_os_thread thread;
    change_mask(SIG_BLOCK, SIGFPE);
    ck_assert_int_eq(tsi_os_thread_start(&thread, expect_only_faults_and_samples, "quiet"), 0);
    tsi_os_thread_join(&thread);
    EXPECT(is_blocked(SIGFPE) && !is_blocked(SIGTERM));
    change_mask(SIG_UNBLOCK, SIGFPE);
}

static void block_termination(int worker, void *started)
{
    (void)worker;
    change_mask(SIG_BLOCK, SIGTERM);
    counter_add(started, 1);
}

/* If any thread took the signal, the process would end. */
TEST_IN(NO_SCHEDULER, a_signal_that_the_hook_blocks_stays_pending_beside_timers_and_a_late_standby)
{
    counter started = {0};
    start_with_hook(block_termination, &started);
    change_mask(SIG_BLOCK, SIGTERM);
    counter_wait(&started, 3);
    workers_flush();
    EXPECT_EQ(kill(getpid(), SIGTERM), 0);
    EXPECT_OK(ts_sleep(TS_MILLISECONDS(1), NULL));
    EXPECT_OK(ts_join(launch_on_worker(0, call_idly, NULL)));
    EXPECT(counter_get(&started) > 3);
    ts_scheduler_destroy();
    const sigset_t termination = only(SIGTERM);
    EXPECT_EQ(sigtimedwait(&termination, NULL, &(struct timespec){.tv_sec = 10}), SIGTERM);
    change_mask(SIG_UNBLOCK, SIGTERM);
}

/* ---- Threads that run bodies ---- */

static void expect_creators_mask(int worker, void *started)
{
    (void)worker;
    EXPECT(is_blocked(SIGUSR1));
    EXPECT(!is_blocked(SIGUSR2) && !is_blocked(SIGTERM) && !is_blocked(SIGPROF) && !is_blocked(SIGFPE));
    counter_add(started, 1);
}

static void call_with_another_mask(void *arg)
{
    change_mask(SIG_UNBLOCK, SIGUSR1);
    change_mask(SIG_BLOCK, SIGUSR2);
    call_idly(arg);
}

TEST_IN(NO_SCHEDULER, every_thread_that_runs_bodies_has_the_creators_mask_but_takes_its_faults)
{
    counter started = {0};
    change_mask(SIG_BLOCK, SIGUSR1);
    change_mask(SIG_BLOCK, SIGFPE);
    start_with_hook(expect_creators_mask, &started);
    change_mask(SIG_UNBLOCK, SIGUSR1);
    change_mask(SIG_UNBLOCK, SIGFPE);
    EXPECT_OK(ts_join(launch_on_worker(0, call_with_another_mask, NULL)));
    ts_scheduler_destroy();
    EXPECT(counter_get(&started) > 3);
}

static void note_policy(void *policy)
{
    EXPECT_EQ(pthread_getschedparam(pthread_self(), policy, &(struct sched_param){0}), 0);
}

static void ask_a_standby_its_policy(void *policy) { EXPECT_OK(ts_blocking_call(note_policy, policy)); }

TEST_IN(NO_SCHEDULER, a_standby_that_a_background_thread_needs_has_the_creators_priority)
{
    int of_creator = -1;
    int of_standby = -2;
    note_policy(&of_creator);
    start_with_hook(NULL, NULL);
    const ts_task_options background = {.affinity = TS_AFFINITY_BACKGROUND};
    EXPECT_OK(ts_join(ts_launch(ask_a_standby_its_policy, &of_standby, &background)));
    EXPECT_EQ(of_standby, of_creator);
}

static void expect_name(int worker, void *named)
{
    char name[16] = "";
    EXPECT_EQ(prctl(PR_GET_NAME, name), 0);
    EXPECT_TEXT(name, worker == 0 ? "game worker 0" : worker == 1 ? "game worker 1" : "game background");
    counter_add(named, 1);
}

/* So a hook that gives its thread another name has the last word. */
TEST_IN(NO_SCHEDULER, a_thread_has_its_name_before_its_hook_runs)
{
    counter named = {0};
    start_with_hook(expect_name, &named);
    ts_scheduler_destroy();
    EXPECT_EQ(counter_get(&named), 3);
}

#endif
