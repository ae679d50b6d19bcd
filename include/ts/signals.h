/* A signal is a flag that tasks and threads wait for: the bridge from a callback or another thread
 * into ts. Any thread may make these calls. Triggering runs no user code and allocates nothing.
 *
 * A POSIX signal handler may make one call into ts: ts_signal_trigger, on a signal that was created with
 * async_signal_safe. That keeps errno, and the waiters are released a moment later, by a thread that the signal has
 * to itself, even with single_threaded or with no scheduler. In a forked child, waiting for it is TS_INVALID. */
#ifndef TS_SIGNALS_H
#define TS_SIGNALS_H

#include <ts/task.h>

TS_BEGIN_DECLS

typedef struct ts_signal ts_signal;

typedef struct ts_signal_options {
    const char *name;       /* copied */
    bool async_signal_safe; /* a handler may trigger it; TS_SYSTEM_ERROR if there is no thread to be had */
    void *reserved[7];
} ts_signal_options;

#define ts_signal_create(...) ts_signal_create_at(TS_SITE, __VA_ARGS__)
TS_API TS_MUST_USE ts_signal *ts_signal_create_at(ts_site site, const ts_signal_options *options);

/* Waits until the signal is triggered (TS_OK) or its last reference is released (TS_CANCELLED). */
#define ts_signal_wait(...) ts_signal_wait_at(TS_SITE, __VA_ARGS__)
TS_API ts_status ts_signal_wait_at(ts_site site, ts_signal *signal);

/* The same wait as a task, for ts_await_any and the like. */
TS_API TS_MUST_USE ts_task *ts_signal_task(ts_signal *signal);

/* Releases every waiter, and later ones until a reset. Idempotent. */
TS_API void ts_signal_trigger(ts_signal *signal);

/* Waiters already released still return TS_OK. To miss nothing, reset first and then look at what a trigger
 * would announce. */
TS_API void ts_signal_reset(ts_signal *signal);

TS_API ts_signal *ts_signal_retain(ts_signal *signal);

/* The last release cancels whoever still waits. */
TS_API void ts_signal_release(ts_signal *signal);

TS_END_DECLS

#endif
