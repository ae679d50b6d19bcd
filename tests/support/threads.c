#include "support/test.h"

#include <errno.h>

/* Threads inside counter_wait, on any counter, so that an add rarely makes a system call. A waiter
 * raises it and then reads its counter; an adder does the reverse; a fence stands between in both. */
static tsi_atomic waiting;

unsigned counter_add(counter *count, unsigned amount)
{
    unsigned value = tsi_add32(&count->word, amount) + amount;
    tsi_fence_after_update();
    if (tsi_load(&waiting) != 0) {
        tsi_os_unpark_all(&count->word);
    }
    return value;
}

unsigned counter_get(const counter *count) { return tsi_load32_acquire(&count->word); }

static void wait_for_count(counter *count, unsigned target, bool pumps)
{
    tsi_add(&waiting, 1);
    tsi_fence_after_update();
    for (unsigned seen = counter_get(count); seen < target; seen = counter_get(count)) {
        if (pumps) {
            ts_pump();
            tsi_os_yield();
        } else {
            tsi_os_park(&count->word, seen, TSI_FOREVER);
        }
    }
    tsi_subtract(&waiting, 1);
}

void counter_wait(counter *count, unsigned target) { wait_for_count(count, target, test_config().single_threaded); }
void counter_block(counter *count, unsigned target) { wait_for_count(count, target, false); }

void counter_meet(counter *count, unsigned target)
{
    counter_add(count, 1);
    counter_wait(count, target);
}

bool user_lock_acquire(user_lock *lock)
{
    const bool is_held_by_this_thread = tsi_load(&lock->owner) == (uintptr_t)thread_id();
    EXPECT(!is_held_by_this_thread);
    if (is_held_by_this_thread) {
        return false;
    }
    counter_block(&lock->served, counter_add(&lock->tickets, 1) - 1);
    tsi_store(&lock->owner, (uintptr_t)thread_id());
    return true;
}

void user_lock_release(user_lock *lock)
{
    EXPECT(tsi_load(&lock->owner) == (uintptr_t)thread_id());
    tsi_store(&lock->owner, 0);
    counter_add(&lock->served, 1);
}

void user_lock_await_requests(user_lock *lock, unsigned count) { counter_block(&lock->tickets, count); }

void lock_task(void *arg)
{
    if (user_lock_acquire(arg)) {
        user_lock_release(arg);
    }
}

/* The counters only ever rise, so that a worker that is slow to leave one hold cannot be caught by
 * the next. */
static struct {
    counter arrivals;
    counter releases;
} hold;

static void occupy_worker(void *arg)
{
    const unsigned *release = arg;
    counter_add(&hold.arrivals, 1);
    counter_wait(&hold.releases, *release);
}

void workers_hold(void)
{
    unsigned workers = test_config().single_threaded ? 0 : ts_scheduler_current_config().workers;
    unsigned arrivals = counter_get(&hold.arrivals) + workers;
    unsigned release = counter_get(&hold.releases) + 1;
    for (unsigned i = 0; i < workers; i++) {
        EXPECT_OK(ts_detach(ts_launch(occupy_worker, &release, &(ts_task_options){.arg_size = sizeof release})));
    }
    counter_wait(&hold.arrivals, arrivals);
}

void workers_release(void) { counter_add(&hold.releases, 1); }

void workers_flush(void)
{
    ts_pump();
    workers_hold();
    workers_release();
}

static struct {
    counter freezes;
    counter thaws;
    counter arrivals;
} frost;

/* The worker has put its seat down by now. */
static void stay_while_frozen(unsigned worker, void *user)
{
    (void)worker, (void)user;
    const unsigned freezes = counter_get(&frost.freezes);
    if (counter_get(&frost.thaws) < freezes) {
        counter_add(&frost.arrivals, 1);
        counter_block(&frost.thaws, freezes);
    }
}

void workers_restart_freezable(void)
{
    static const ts_profiler profiler = {.worker_sleep = stay_while_frozen};
    ts_scheduler_config config = test_config();
    config.profiler = &profiler;
    test_restart(&config);
}

/* A worker that is asleep already would not pass the hook, so they are all woken first. */
void workers_freeze(void)
{
    const unsigned arrivals = counter_get(&frost.arrivals) + ts_worker_count();
    workers_hold();
    counter_add(&frost.freezes, 1);
    workers_release();
    counter_block(&frost.arrivals, arrivals);
}

void workers_thaw(void) { counter_add(&frost.thaws, 1); }

ts_task *launch_on_worker(unsigned worker, ts_task_fn fn, void *arg)
{
    return ts_launch(fn, arg, &(ts_task_options){.affinity = TS_AFFINITY_WORKER, .worker = worker});
}

typedef struct announced_call {
    ts_task_fn fn;
    void *arg;
    counter *started;
} announced_call;

static void announce_and_call(void *arg)
{
    announced_call call = *(const announced_call *)arg;
    counter_add(call.started, 1);
    call.fn(call.arg);
}

ts_task *launch_until_suspended(ts_task_fn fn, void *arg, const ts_task_options *options)
{
    counter started = {0};
    announced_call call = {fn, arg, &started};
    ts_task *task = ts_launch(announce_and_call, &call, options);
    ck_assert_ptr_nonnull(task);
    counter_wait(&started, 1);
    workers_flush();
    return task;
}

static void hold_object(void *const objects[], void *arg)
{
    (void)objects;
    const holder *self = arg;
    ts_signal_trigger(self->entered);
    EXPECT_OK(ts_signal_wait(self->leave));
}

void holder_start(holder *self, ts_use use)
{
    self->entered = ts_signal_create(NULL);
    self->leave = ts_signal_create(NULL);
    self->task = ts_access_async(&use, 1, hold_object, self, &(ts_task_options){.name = "holder"});
    EXPECT_OK(ts_signal_wait(self->entered));
}

void holder_finish(holder *self)
{
    ts_signal_trigger(self->leave);
    EXPECT_OK(ts_join(self->task));
    ts_signal_release(self->entered);
    ts_signal_release(self->leave);
}

static void sleep_until_woken(void *arg)
{
    sleeper *self = arg;
    self->started_on = thread_id();
    self->worker = ts_worker_index();
    counter_add(&self->started, 1);
    EXPECT_OK(ts_signal_wait(self->wake));
    self->resumed_on = thread_id();
    counter_add(&self->resumed, 1);
}

void sleeper_start(sleeper *self, const ts_task_options *options)
{
    *self = (sleeper){.wake = ts_signal_create(NULL)};
    self->task = ts_launch(sleep_until_woken, self, options);
    ts_pump();
    counter_wait(&self->started, 1);
}

bool sleeper_finish(sleeper *self)
{
    ts_signal_trigger(self->wake);
    EXPECT_OK(ts_join(self->task));
    ts_signal_release(self->wake);
    return self->resumed_on != self->started_on;
}

static void thread_main(tsi_os_thread *os)
{
    const outside_thread *thread = TSI_CONTAINER(os, outside_thread, os);
    tsi_os_adopt_traits(&thread->traits);
    thread->fn(thread->arg);
}

void thread_start(outside_thread *thread, ts_task_fn fn, void *arg)
{
    thread->fn = fn;
    thread->arg = arg;
    thread->traits = tsi_os_own_traits();
    ck_assert_int_eq(tsi_os_thread_start(&thread->os, thread_main, "outside"), 0);
}

void thread_join(outside_thread *thread) { tsi_os_thread_join(&thread->os); }

typedef struct team {
    unsigned size;
    ts_index_fn fn;
    void *arg;
    counter arrived;
} team;

static void team_member(void *arg)
{
    team *self = arg;
    unsigned index = counter_add(&self->arrived, 1) - 1;
    counter_wait(&self->arrived, self->size);
    self->fn(index, self->arg);
}

void threads_run(unsigned count, ts_index_fn fn, void *arg)
{
    outside_thread threads[32];
    ck_assert_uint_le(count, COUNT_OF(threads));
    team self = {.size = count, .fn = fn, .arg = arg};
    for (unsigned i = 0; i < count; i++) {
        thread_start(&threads[i], team_member, &self);
    }
    for (unsigned i = 0; i < count; i++) {
        thread_join(&threads[i]);
    }
}

TSI_NOINLINE const void *thread_id(void)
{
    static TSI_THREAD_LOCAL char anchor;
    void *address = &anchor;
    TSI_LAUNDER(address);
    return address;
}

TSI_NOINLINE int thread_errno(void) { return *(volatile int *)&errno; }
TSI_NOINLINE void thread_set_errno(int value) { errno = value; }
