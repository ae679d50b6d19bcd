/* The task block, which every kind of awaitable work starts with.
 *
 * `state` is one word: some flags, how the task settled, and two counts. Handles are the user's
 * references; the last one to go destroys a result that nobody took. Holds are the engine's: a queue
 * entry has one, and passes it to whoever runs the task. Dropping a hold never runs user code. The
 * block is freed when both counts are zero.
 *
 * A READY task may start. Its job and any waiter compete to set CLAIMED, and the winner runs it; a
 * job that loses is spent, and only drops its hold. A job that runs without READY has no rival.
 *
 * Settling publishes the status, with release, so a reader that acquires it sees all that the task
 * did. LOCKED guards `watchers`, and WATCHED says that there may be some. With neither set, settling
 * is one compare-and-swap. Otherwise the settler takes LOCKED in the step that publishes the status,
 * and notifies the watchers before it unlocks. So a watcher that joins is notified exactly once, and
 * one that has left is never touched again. */
#ifndef TSI_TASK_H
#define TSI_TASK_H

#include "base/site.h"
#include "sync/token.h"
#include "task/body.h"

enum {
    TSI_TASK_LOCKED = 1 << 0,
    TSI_TASK_WATCHED = 1 << 1,
    TSI_TASK_READY = 1 << 2,
    TSI_TASK_CLAIMED = 1 << 3,
    TSI_TASK_TAKEN = 1 << 4, /* the result has been moved out or destroyed */
    TSI_TASK_SETTLED = 1 << 5,
    TSI_TASK_HAS_OWNER = 1 << 6, /* its job has started, and its ownership is now its own owner */
    TSI_TASK_SUSPENDED = 1 << 7, /* see suspend.c */
    TSI_TASK_STATUS_SHIFT = 8,
    TSI_TASK_HOLD = 1 << 12,
    TSI_TASK_HANDLE = 1 << 24,
};

typedef struct tsi_task_type {
    tsi_job_type job;
    const char *kind;
    size_t size; /* of the struct that starts with the ts_task */
    /* Runs a claimed task, and uses up one hold. */
    void (*execute)(ts_task *task, tsi_thread *thread);
    /* Optional: names what did not complete, if that is not the task itself. */
    const char *(*culprit)(const ts_task *task);
    /* Optional: passes a raise on to what the task is queued behind. It may be called after the task has settled. */
    void (*raise)(ts_task *task, ts_priority priority);
    /* Optional: whether its bodies count as under a guard. They cannot wait, so a guard's holder may wait for them. */
    bool (*is_guarded)(const ts_task *task);
    /* If it has many bodies: the offset of their tsi_activity. Its job's ownership then always has its own owner. */
    size_t activity_at;
    bool keeps_caller;  /* whoever starts and joins it has an exclusive join */
    bool paces_waiters; /* waiters resume at its priority */
    bool is_event;      /* it stands for a signal or a gate */
    bool is_relayed;    /* a POSIX signal handler may settle it */
} tsi_task_type;

/* The `job` of a type whose tasks a waiter may claim. */
#define TSI_CLAIMABLE_JOB_RUN_BY(fn) \
    {.run = (fn), \
     .discard_if_spent = tsi_task_discard_if_spent, \
     .is_detached = tsi_task_is_detached, \
     .priority = tsi_task_job_priority}
#define TSI_CLAIMABLE_JOB TSI_CLAIMABLE_JOB_RUN_BY(tsi_task_run_job)
void tsi_task_run_job(tsi_job *job, tsi_thread *thread);
bool tsi_task_discard_if_spent(tsi_job *job, tsi_thread *thread);
bool tsi_task_is_detached(tsi_job *job);
ts_priority tsi_task_job_priority(tsi_job *job);

/* Followed in its block by the rest of its type, its result, its argument, and its type's arrays. */
struct ts_task {
    tsi_job job;
    tsi_atomic state;
    union {
        tsi_list watchers;
        struct ts_group *group; /* a member's, which nobody can watch */
    };
    ts_task_fn fn;
    void *arg;
    ts_token *token;
    union {
        ts_destroy_fn arg_destroy;
        tsi_failure *failure; /* once it has settled with another status than TS_OK */
    };
    ts_destroy_fn result_destroy;
    ts_site site;
    uint32_t result_size;
    tsi_atomic32 priority; /* a ts_priority, which only ever grows more urgent */
    tsi_placement placement;
    uint8_t mobility : 2;     /* a tsi_mobility */
    uint8_t own_priority : 5; /* what `priority` was before any raise; fills the byte, so that one store sets it */
    bool is_for_holder : 1;   /* see throttle.c */
    uint16_t seat;            /* with TSI_TASK_HAS_OWNER: as in a tsi_join */
#if TSI_TASK_NAMES
    char name[51];
#endif
};

static inline const tsi_task_type *tsi_task_type_of(const ts_task *task)
{
    return (const tsi_task_type *)task->job.type;
}

static inline ts_task *tsi_task_of_job(tsi_job *job) { return TSI_CONTAINER(job, ts_task, job); }

static inline ts_priority tsi_task_priority(const ts_task *task) { return (ts_priority)tsi_load32(&task->priority); }

/* inherit.c. Makes the task at least that urgent. The first takes no lock, and does not call the type's `raise`; it
 * returns false if the task was that urgent already. */
bool tsi_task_raise_alone(ts_task *task, ts_priority priority);
void tsi_task_raise(ts_task *task, ts_priority priority);

static inline const char *tsi_task_name(const ts_task *task)
{
#if TSI_TASK_NAMES
    return task->name;
#else
    (void)task;
    return NULL;
#endif
}

TSI_COLD tsi_label tsi_task_label(const ts_task *task);

static inline ts_status tsi_status_in(size_t state)
{
    return state & TSI_TASK_SETTLED ? (ts_status)(state % TSI_TASK_HOLD >> TSI_TASK_STATUS_SHIFT) : TS_PENDING;
}

/* Audit's key for the end of all the task's bodies. */
static inline const void *tsi_task_ending(const ts_task *task)
{
    const size_t activity_at = tsi_task_type_of(task)->activity_at;
    return activity_at ? (const void *)((const char *)task + activity_at) : (const void *)&task->state;
}

static inline ts_status tsi_task_status(const ts_task *task)
{
    const ts_status status = tsi_status_in(tsi_load_acquire(&task->state));
    TSI_HOOK(if (status != TS_PENDING) { TSI_AUDIT(acquire(tsi_task_ending(task))); });
    return status;
}

#if TS_SAFETY_CHECKS

static inline bool tsi_task_has_handle(const ts_task *task) { return tsi_load(&task->state) >= TSI_TASK_HANDLE; }

/* tsi_tag_check, which also catches a task that has outlived its handles. */
static inline void tsi_task_check(const ts_task *task, const char *call, ts_site site)
{
    tsi_tag_check(task, TSI_TASK_TAG, call, site);
    if (task && TSI_UNLIKELY(!tsi_task_has_handle(task))) {
        tsi_on_stale_handle(task, TSI_TASK_TAG, call, site);
    }
}

#endif

/* ---- task.c ---- */

typedef struct tsi_task_request {
    const tsi_task_type *type;
    const char *call;
    ts_site site;
    void *arg;
    const ts_task_options *options;
    size_t tail_size; /* for the type's arrays */
    void *tail;       /* set to them, aligned as by malloc */
} tsi_task_request;

/* For a task that nobody else can refer to yet. */
static inline void tsi_task_set_priority(ts_task *task, ts_priority priority)
{
    tsi_store32(&task->priority, priority);
    task->own_priority = priority & TS_PRIORITY_LOW;
}

/* As the default options have it. The site has been kept. */
static inline void tsi_task_init(ts_task *task, const tsi_task_type *type, void *arg, ts_site site)
{
    task->job = (tsi_job){.type = &type->job};
    tsi_store(&task->state, TSI_TASK_HANDLE + TSI_TASK_HOLD);
    task->watchers = (tsi_list){0};
    task->fn = NULL;
    task->arg = arg;
    task->token = NULL;
    task->arg_destroy = NULL;
    task->result_destroy = NULL;
    task->site = site;
    task->result_size = 0;
    tsi_store32(&task->priority, TS_PRIORITY_NORMAL);
    task->placement = (tsi_placement){0};
    task->mobility = TSI_STAYS;
    task->own_priority = TS_PRIORITY_NORMAL;
    task->is_for_holder = false;
#if TSI_TASK_NAMES
    task->name[0] = '\0';
#endif
    TSI_HOOK(tsi_tag_set(task, TSI_TASK_TAG, &task->site, task->name));
    TSI_AUDIT(release(task));
}

ts_task *tsi_task_create_in_full(tsi_thread *thread, tsi_task_request *request);

/* Checks the options and returns a task with one handle and one hold; the rest of its type is not
 * initialised. NULL, with the error recorded, on failure. */
static TSI_ALWAYS_INLINE ts_task *tsi_task_create(tsi_thread *thread, tsi_task_request *request)
{
    const size_t tail_at = tsi_align_up(request->type->size, TSI_MAX_ALIGN);
    ts_task *task = TSI_UNLIKELY(request->options || !thread->cache)
                        ? NULL
                        : tsi_block_allocate(thread->cache, tail_at + request->tail_size);
    if (TSI_LIKELY(task)) {
        tsi_task_init(task, request->type, request->arg, tsi_site_keep(request->site));
        request->tail = (char *)task + tail_at;
        return task;
    }
    tsi_task_request copy = *request; /* so that the caller's can stay in registers */
    task = tsi_task_create_in_full(thread, &copy);
    request->tail = copy.tail;
    return task;
}

/* Records that a call lacks its function. */
TSI_COLD void tsi_task_without_fn(const char *call, ts_site site);

static inline void tsi_task_submit(ts_task *task, tsi_thread *thread)
{
    tsi_placement_submit(task->placement, &task->job, tsi_task_priority(task), thread);
}

/* Sets READY, and submits the job with the hold that the task was created with. */
void tsi_task_make_ready(ts_task *task);

/* The same, from a job that is about to return to its loop: the task runs next on this thread, unless
 * that would starve other work. No waiter can claim it. */
void tsi_task_hand_on(ts_task *task, tsi_thread *thread);

static inline void tsi_task_hold(ts_task *task) { tsi_add(&task->state, TSI_TASK_HOLD); }
void tsi_task_drop_hold(ts_task *task, tsi_thread *thread);

/* For a task that was created with those options, and is then refused. */
TSI_COLD void tsi_task_abandon(ts_task *task, const ts_task_options *options);

/* For a task that nobody else can refer to, and that has not settled with a failure. */
static inline void tsi_task_free(ts_task *task, tsi_thread *thread)
{
    if (TSI_UNLIKELY(task->token)) {
        ts_token_release(task->token);
    }
    tsi_free(thread->cache, task);
}

/* Wakes the waiters, and uses up one hold and the reference to the failure, which is NULL if the task completed. It
 * runs user code only for a task with a result, or a failure with a cause. */
void tsi_task_settle(ts_task *task, tsi_thread *thread, tsi_failure *failure);

/* Stores the failure, and returns the bits of `state` that publish it. */
static inline size_t tsi_task_outcome(ts_task *task, tsi_failure *failure)
{
    if (TSI_LIKELY(!failure)) {
        return TSI_TASK_SETTLED;
    }
    task->failure = failure;
    return TSI_TASK_SETTLED + ((size_t)tsi_failure_status(failure) << TSI_TASK_STATUS_SHIFT);
}

/* tsi_task_settle for a caller that has the only handle and all of the holds, which this uses up. */
static inline void tsi_task_settle_unshared(ts_task *task, tsi_failure *failure)
{
    tsi_store(&task->state, TSI_TASK_HANDLE + tsi_task_outcome(task, failure));
}

/* Records the error for a task that settled with another status than TS_OK, and returns it. */
TSI_COLD ts_status tsi_task_explain(const ts_task *task, ts_site caller);

static inline void *tsi_task_result(const ts_task *task)
{
    return (char *)(uintptr_t)task + tsi_align_up(tsi_task_type_of(task)->size, TSI_MAX_ALIGN);
}

static inline bool tsi_task_is_watched(const ts_task *task) { return tsi_load(&task->state) & TSI_TASK_WATCHED; }

typedef struct tsi_watcher {
    tsi_node in_task;
    /* Called under the task's lock, so it may only wake. The priority is for tsi_waiter_wake. */
    void (*settled)(struct tsi_watcher *watcher, ts_priority priority);
} tsi_watcher;

/* Keeps the task from settling. False if it has, and its watchers have all been told. */
bool tsi_task_lock(ts_task *task);
static inline void tsi_task_unlock(ts_task *task) { tsi_subtract(&task->state, TSI_TASK_LOCKED); }

/* False, with nothing to undo, if the task has settled. */
bool tsi_task_watch(ts_task *task, tsi_watcher *watcher);
void tsi_task_unwatch(ts_task *task, tsi_watcher *watcher);

/* ---- Running a task's body ---- */

/* Starts a body for the task on the calling fiber. `saved` is optional: what the caller has just saved. */
static inline void tsi_task_enter(ts_task *task, tsi_locals *locals, tsi_body *body, const tsi_ambient *saved)
{
    tsi_body_init(body, TSI_BODY_TASK, tsi_task_name(task), task->site, tsi_task_priority(task));
    body->token = task->token;
    body->task = task;
    body->mobility = task->mobility;
    if (!saved || TSI_UNLIKELY(tsi_float_modes_differ(&saved->float_mode, &tsi_scheduler_settings.float_mode))) {
        tsi_float_mode_restore(&tsi_scheduler_settings.float_mode);
    }
    tsi_body_enter(locals, body);
}

/* NULL if the task's function should be called, and otherwise how the task settles. */
static inline tsi_failure *tsi_task_obstacle(const ts_task *task)
{
    if (TSI_UNLIKELY(tsi_token_cancelled(task->token))) {
        return tsi_failure_of(TS_CANCELLED);
    }
    return tsi_placement_lacks_stack(task->placement) ? tsi_failure_of_no_stack() : NULL;
}

/* Ends it, whether or not the function was called, and destroys the argument. Returns its outcome. */
static inline tsi_failure *tsi_task_leave(const ts_task *task, tsi_locals *locals, tsi_body *body)
{
    tsi_body_finish(body);
    if (TSI_UNLIKELY(task->arg_destroy)) {
        task->arg_destroy(task->arg);
        tsi_body_finish(body);
    }
    tsi_body_leave(locals, body);
    return body->failure;
}

/* Both of those around task->fn, which is skipped if there is an obstacle or it is `cancelled`. Only a member has a
 * `group`. */
static TSI_ALWAYS_INLINE tsi_failure *tsi_task_call(ts_task *task, tsi_thread *thread, bool cancelled,
                                                    tsi_activity *group, const tsi_ambient *saved)
{
    tsi_locals *locals = tsi_fiber_locals(thread->fiber);
    tsi_body body;
    tsi_task_enter(task, locals, &body, saved);
    body.activity = group;
    body.failure = cancelled ? tsi_failure_of(TS_CANCELLED) : tsi_task_obstacle(task);
    if (!body.failure) {
        task->fn(task->arg);
    }
    return tsi_task_leave(task, locals, &body);
}

extern const tsi_task_type tsi_plain_task;

/* group.c, for the harness: the group's member that the job starts, or NULL. */
const ts_task *tsi_member_of_job(tsi_job *job);

/* ---- await.c ---- */

/* Waits for the task, or runs it, with no check of the waiting rules and no error recorded. */
ts_status tsi_task_wait(ts_task *task, tsi_body *body, const char *call, ts_site site);

/* ts_await, under another name. */
ts_status tsi_task_await(ts_task *task, const char *call, ts_site site);

/* ts_join_result, if the caller can run the task all by itself and it completes. Otherwise the task is still to be
 * joined, though it may have run. */
bool tsi_task_join_alone(ts_task *task, void *result, const char *call, ts_site site);

/* Starts a new task that has not been submitted, waits for it, and releases it. */
ts_status tsi_task_start_and_join(ts_task *task, tsi_body *body, const char *call);

#endif
