/* Waiting for several tasks, and giving up on a wait.
 *
 * A wait that gives up leaves its tasks running and their handles valid. It returns TS_TIMED_OUT
 * at its time-out and TS_PENDING when its own token is cancelled, so TS_CANCELLED always speaks of
 * a task. ts_scheduler_destroy ends a timed wait with TS_PENDING. */
#ifndef TS_WAIT_H
#define TS_WAIT_H

#include <stdint.h>
#include <ts/task.h>

TS_BEGIN_DECLS

typedef struct ts_wait_options {
    uint64_t timeout_ns; /* 0: none, so add 1 to a budget that may run out. To only look, use ts_poll. */
    ts_token *token;     /* stops the wait, not the tasks */
    void *reserved[8];
} ts_wait_options;

/* ts_await that can give up. */
#define ts_await_for(...) ts_await_for_at(TS_SITE, __VA_ARGS__)
TS_API ts_status ts_await_for_at(ts_site site, ts_task *task, const ts_wait_options *options);

/* Waits, suspending at most once, until all have settled. Returns the first status in array order
 * that is not TS_OK. A NULL entry counts as settled, with the failure that produced it. */
#define ts_await_all(...) ts_await_all_at(TS_SITE, __VA_ARGS__)
TS_API ts_status ts_await_all_at(ts_site site, ts_task *const tasks[], size_t count, const ts_wait_options *options);

/* Waits until one has settled, stores the lowest settled position in *index unless that is NULL,
 * and returns that task's status. *index is `count` if none has. NULL entries are passed over, so
 * a loop can clear the ones it has handled; having no other entry is TS_INVALID. */
#define ts_await_any(...) ts_await_any_at(TS_SITE, __VA_ARGS__)
TS_API ts_status ts_await_any_at(ts_site site, ts_task *const tasks[], size_t count, size_t *index,
                                 const ts_wait_options *options);

TS_END_DECLS

#endif
