/* A task is a function that runs once and then settles: completed (TS_OK), cancelled or failed.
 * Any task may wait. It ends on the thread that started it unless it has `may_migrate`, or is ready for 50 ms
 * while another body's blocking scope holds that thread. It keeps its errno and floating-point mode either way.
 * Every returned ts_task * is the caller's to release. */
#ifndef TS_TASK_H
#define TS_TASK_H

#include <stdbool.h>
#include <stddef.h>
#include <ts/cancellation.h>
#include <ts/scheduler.h>

TS_BEGIN_DECLS

typedef struct ts_task ts_task;
typedef void (*ts_task_fn)(void *arg);
typedef void (*ts_destroy_fn)(void *value);

/* Makes a value in new memory, where a copy of its bytes would not do. `from` is whatever the call was given. A status
 * other than TS_OK says that it made nothing, and fails that call. */
typedef ts_status (*ts_construct_fn)(void *to, const void *from);

/* The most that arg_size or result_size may be; more is TS_LIMIT. */
#define TS_MAX_VALUE_SIZE (TS_CAST_(size_t, 1) << 30)

typedef struct ts_task_options {
    const char *name; /* copied, perhaps cut short, by builds that keep task names */
    ts_priority priority;
    bool pinned; /* never leaves its thread, even if another body blocks that */
    ts_token *token;
    size_t arg_size;           /* non-zero: the task gets its own copy of *arg, aligned as by malloc */
    ts_destroy_fn arg_destroy; /* on the body's arg, before the task settles, even if cancelled */
    size_t result_size;
    ts_destroy_fn result_destroy; /* for a completed result that nobody took */
    ts_affinity affinity;
    unsigned worker;   /* with TS_AFFINITY_WORKER: below ts_worker_count() */
    size_t stack_size; /* if above the config's, up to 1 GiB; the task fails with TS_LIMIT if none can be had */
    bool may_migrate;  /* after a wait it may resume on any thread, which is sooner; `pinned` overrides this */
    bool between_runs; /* only for ts_access_async: see ts_access_options */
    ts_construct_fn arg_construct; /* makes the copy that arg_size asks for; NULL: memcpy */
    void *reserved[6];
} ts_task_options;

/* Queues fn(arg) and never waits. The task inherits no grant, token or priority. Any thread. */
#define ts_launch(...) ts_launch_at(TS_SITE, __VA_ARGS__)
TS_API TS_MUST_USE ts_task *ts_launch_at(ts_site site, ts_task_fn fn, void *arg, const ts_task_options *options);

/* Waits, and says how the task settled. A task may have any number of waiters. One that has not
 * started may run on the waiter's thread, even outside the pool, with none of the waiter's grants.
 *
 * Given NULL, this and the next four return the failure that produced it, so
 * ts_join(ts_launch(...)) hides nothing. */
#define ts_await(...) ts_await_at(TS_SITE, __VA_ARGS__)
TS_API ts_status ts_await_at(ts_site site, ts_task *task);

/* ts_await, then ts_task_release. The handle is spent from the start of the call, so another thread
 * that is to use the task needs one of its own by then. */
#define ts_join(...) ts_join_at(TS_SITE, __VA_ARGS__)
TS_API ts_status ts_join_at(ts_site site, ts_task *task);

/* ts_await for code outside any task. In one it is fatal, under the rule in_task_sync. */
#define ts_sync(...) ts_sync_at(TS_SITE, __VA_ARGS__)
TS_API ts_status ts_sync_at(ts_site site, ts_task *task);

/* Fire and forget: releases the task and returns TS_OK. */
TS_API ts_status ts_detach(ts_task *task);

/* How the task settled, or TS_PENDING. Never waits. With single_threaded it pumps first, until nothing is
 * ready or bodies have yielded 1,000 times. */
TS_API ts_status ts_poll(const ts_task *task);

TS_API ts_task *ts_task_retain(ts_task *task);

/* An unfinished task carries on. */
TS_API void ts_task_release(ts_task *task);

/* The running task, node or loop settles with this status, not TS_OK, and with no result. The body
 * carries on until it returns, and its first failure counts. In the body of a ts_access, that call
 * returns the status too. TS_OK does nothing; TS_PENDING counts as TS_FAILED. Fatal outside a body. */
TS_API void ts_fail(ts_status status);

/* ts_fail with a message, formatted as by printf. Whoever gets the status, from a join, a group's wait, a loop, a run
 * or an access, finds the message at the end of ts_error_message(). Control characters in it become spaces. */
TS_API void ts_fail_with(ts_status status, const char *format, ...) TS_PRINTF_(2, 3);

/* The running task's or node's zeroed result storage; NULL and TS_INVALID unless size is its result_size. */
TS_API void *ts_result(size_t size);

/* The result in place, good while the handle is held. NULL unless completed and not yet taken. */
TS_API const void *ts_task_result(const ts_task *task);

/* Joins, and moves the result out, which can be done once. A size other than result_size is
 * TS_INVALID. The handle is released whatever the outcome. */
#define ts_join_result(...) ts_join_result_at(TS_SITE, __VA_ARGS__)
TS_API ts_status ts_join_result_at(ts_site site, ts_task *task, void *result, size_t size);

/* Moves the result out if the task has completed, or says why not, as ts_poll does. Never waits,
 * and keeps the handle. */
TS_API ts_status ts_try_take(ts_task *task, void *result, size_t size);

/* Lets other ready work run, the most urgent first, so polling with it always ends. That counts as a wait
 * if there is any. Outside any task it runs a body or a few of those that ts_pump would, and needs no
 * scheduler. Does nothing under an open guard. */
TS_API void ts_yield(void);

TS_END_DECLS

#endif
