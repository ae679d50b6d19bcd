/* Working with the threads under the pool: once on each worker, and blocking in foreign code. */
#ifndef TS_THREADS_H
#define TS_THREADS_H

#include <ts/task.h>

TS_BEGIN_DECLS

typedef void (*ts_worker_fn)(unsigned worker, void *arg);

typedef struct ts_every_worker_options {
    const char *name;     /* as for a task */
    ts_priority priority; /* default: high */
    void *reserved[8];
} ts_every_worker_options;

/* Calls fn once on each worker's own thread, as a task with no grants, and waits for all. Returns
 * the first failure in worker order. If it cannot start them all it starts none. */
#define ts_on_every_worker(...) ts_on_every_worker_at(TS_SITE, __VA_ARGS__)
TS_API ts_status ts_on_every_worker_at(ts_site site, ts_worker_fn fn, void *arg,
                                       const ts_every_worker_options *options);

#define TS_MAX_STANDBY_THREADS 256

/* Calls fn(arg) on a standby thread while the caller is suspended, so that a file read or the like holds up
 * no other body. fn has the caller's grants, token and floating-point mode, and errno goes there and back.
 * Returns what fn gave to ts_fail, or TS_OK. Outside any task and with single_threaded, fn runs right here.
 * Past TS_MAX_STANDBY_THREADS, calls take turns. */
#define ts_blocking_call(...) ts_blocking_call_at(TS_SITE, __VA_ARGS__)
TS_API ts_status ts_blocking_call_at(ts_site site, ts_task_fn fn, void *arg);

/* Put a blocking scope around a file read or a foreign lock. The caller stays on its thread, and a
 * standby thread works in its place, so the pool loses no worker. Scopes nest, and end in the body
 * that began them. Outside any task and with single_threaded they change nothing.
 *
 * Opening one cannot fail. It returns false if there was no standby thread to be had, so that the
 * caller blocks its worker after all; ts_error_message() then says why. */
TS_API bool ts_blocking_begin(void);

/* Never waits, so the caller may hold a lock that it took in the scope. Fatal if the body has no scope open. */
TS_API void ts_blocking_end(void);

TS_END_DECLS

#endif
