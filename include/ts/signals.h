/* A signal is a flag that tasks and threads wait for: the bridge from a callback or another thread
 * into ts. Any thread may make these calls. Triggering runs no user code and allocates nothing. */
#ifndef TS_SIGNALS_H
#define TS_SIGNALS_H

#include <ts/task.h>

TS_BEGIN_DECLS

typedef struct ts_signal ts_signal;

typedef struct ts_signal_options {
    const char *name; /* copied */
    void *reserved[8];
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

/* Waiters already released still return TS_OK. */
TS_API void ts_signal_reset(ts_signal *signal);

TS_API ts_signal *ts_signal_retain(ts_signal *signal);

/* The last release cancels whoever still waits. */
TS_API void ts_signal_release(ts_signal *signal);

TS_END_DECLS

#endif
