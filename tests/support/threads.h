/* Ways to force an interleaving. */
#ifndef TESTS_THREADS_H
#define TESTS_THREADS_H

#include "platform/os.h"

#include <ts/ts.h>

/* ---- Counters, which are also latches and barriers ---- */

typedef struct counter {
    tsi_atomic32 word;
} counter;

/* Returns the new value. */
unsigned counter_add(counter *count, unsigned amount);
unsigned counter_get(const counter *count);

/* Blocks the thread, even in a task, until the counter reaches the target. With single_threaded it
 * pumps meanwhile. */
void counter_wait(counter *count, unsigned target);

/* The same, but it never pumps. */
void counter_block(counter *count, unsigned target);

/* Adds one and waits for the target, so it returns only if that many threads are here at once. */
void counter_meet(counter *count, unsigned target);

/* ---- A lock of the user's, which ts knows nothing of ---- */

typedef struct user_lock {
    counter tickets;
    counter served;
    tsi_atomic owner;
} user_lock;

/* Blocks the thread. On the thread that holds the lock it fails the test instead, and returns false. */
bool user_lock_acquire(user_lock *lock);

/* Fails the test on any thread but the holder. */
void user_lock_release(user_lock *lock);

/* Returns once the lock has been asked for so many times in all. */
void user_lock_await_requests(user_lock *lock, unsigned count);

/* A task that acquires and releases its arg. */
void lock_task(void *arg);

/* ---- The pool. For the test's own thread. ---- */

/* Occupies every worker, so that work only queues. With single_threaded that is so already, as long
 * as the caller does not wait, poll or pump. */
void workers_hold(void);
void workers_release(void);

/* Returns once every body that had started has ended or is suspended. */
void workers_flush(void);

/* Between freezing and thawing every seat is idle but no worker wakes, so only an outside thread can run
 * work. It needs the scheduler that the first of these starts. Any thread may thaw. */
void workers_restart_freezable(void);
void workers_freeze(void);
void workers_thaw(void);

/* Launches fn(arg) on that worker's own thread. From any caller. */
ts_task *launch_on_worker(unsigned worker, ts_task_fn fn, void *arg);

/* Launches fn(arg), and returns once it has ended or is suspended. */
ts_task *launch_until_suspended(ts_task_fn fn, void *arg, const ts_task_options *options);

/* A task that holds an object until told to stop, without occupying a worker. From any caller. */
typedef struct holder {
    ts_signal *entered;
    ts_signal *leave;
    ts_task *task;
} holder;

void holder_start(holder *self, ts_use use);
void holder_finish(holder *self);

/* A task that waits for `wake`, and notes its thread before and after. */
typedef struct sleeper {
    ts_signal *wake;
    ts_task *task;
    const void *started_on;
    const void *resumed_on;
    int worker; /* that it started as */
    counter started;
    counter resumed;
} sleeper;

/* Returns once the task has started, so its thread can start nothing else until it is suspended. */
void sleeper_start(sleeper *self, const ts_task_options *options);

/* Wakes and joins it, and says whether it changed threads. */
bool sleeper_finish(sleeper *self);

/* ---- Threads outside the pool ---- */

typedef struct outside_thread {
    tsi_os_thread os;
    tsi_os_traits traits; /* its maker's, as for a thread of the user's */
    ts_task_fn fn;
    void *arg;
} outside_thread;

void thread_start(outside_thread *thread, ts_task_fn fn, void *arg);
void thread_join(outside_thread *thread);

/* Runs fn(0, arg) to fn(count - 1, arg) on as many threads, which start together, and joins them. */
void threads_run(unsigned count, ts_index_fn fn, void *arg);

/* These look at the thread afresh on each call, which inline code need not do after a wait. */
const void *thread_id(void);
int thread_errno(void);
void thread_set_errno(int value);

#endif
