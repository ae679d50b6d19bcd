/* The context of the running body: what it holds, how it waits, how it has failed.
 *
 * A body lives on the stack of the code that calls the user's function, and only that fiber changes
 * it. Code outside any task has a body too, one for each thread, so that it can open guards. */
#ifndef TSI_BODY_H
#define TSI_BODY_H

#include "base/audit_hooks.h"
#include "base/error.h"
#include "scheduler/fairness.h"
#include "task/failure.h"

#include <string.h>
#include <ts/task.h>

typedef enum tsi_body_kind {
    TSI_BODY_THREAD,
    TSI_BODY_TASK,
    TSI_BODY_ACCESS,
    TSI_BODY_NODE,
    TSI_BODY_CHUNK,
    TSI_BODY_CALL
} tsi_body_kind;

typedef struct tsi_storage {
    void *value;
    size_t size;
} tsi_storage;

/* A guard, as far as the body that has it open needs to know. */
typedef struct tsi_open_guard {
    const struct tsi_open_guard *earlier;
    ts_site site;
    const char *object_name; /* of its first object, if it has any */
    ts_site object_site;
} tsi_open_guard;

/* How a group, a loop or a run is getting on, for those who join it. */
typedef struct tsi_activity {
    tsi_atomic32 waiting;       /* its bodies that wait in ts */
    tsi_atomic32 blocked;       /* a loop's chunks that are in a blocking scope */
    tsi_atomic32 has_polled;    /* a loop's: one of its chunks has called ts_yield */
    tsi_atomic32 inherited;     /* the ts_priority of its most urgent waiter, or 0: see inherit.c */
    tsi_atomic32 has_low;       /* a group's: it has had a member of low priority */
    tsi_atomic32 is_overlapped; /* a run's: a later one overlaps it */
    tsi_atomic32 seat;          /* a fork's: that of its first helper, as in a tsi_join */
} tsi_activity;

/* The priority of one of its parts. */
static inline ts_priority tsi_activity_priority(const tsi_activity *activity, ts_priority own)
{
    return tsi_more_urgent((ts_priority)tsi_load32(&activity->inherited), own);
}

/* What a report needs of a body whose frame is gone. */
typedef struct tsi_identity {
    tsi_body_kind kind;
    const char *name;
    ts_site site;
} tsi_identity;

typedef struct tsi_body {
    struct tsi_body *outer;        /* the body under it on the same fiber */
    const struct tsi_body *lender; /* the body that waits for it and whose grants it shares */
    const struct tsi_grants *grants;
    ts_site site;

    /* An access starts with these as its caller has them. */
    ts_token *token;
    tsi_activity *activity; /* of the group, loop or run that it is part of */
    ts_priority priority;
    uint8_t mobility;     /* a tsi_mobility, combined with those of the bodies under it */
    bool under_guard;     /* one of a lender's is open */
    bool queued_in_order; /* has queued an access that its later ones must not pass */

    const char *name;
    union { /* the result that it may write */
        ts_task *task;
        const tsi_storage *node_result;
    };
    struct tsi_loan *loans;       /* the latest first */
    const tsi_open_guard *guards; /* its own, the latest first */
    struct tsi_step *step;        /* of a gate, while this is its current script: see sync/step.h */
    tsi_scratch_page *scratch;    /* see scratch.c */
    tsi_failure *failure;         /* counted: whoever ends the body passes it on */
    unsigned blocking;            /* its own open blocking scopes */
    tsi_body_kind kind;
    TSI_WATCH_FIELD(uint64_t relaxed) /* its open scopes: see harness/rules.c */
    TSI_WATCH_FIELD(tsi_polling spin)
    TSI_WATCH_FIELD(bool has_several_items) /* only set in a chunk */
    TSI_HARNESS_FIELD(tsi_audit_mark audit)
    TSI_HARNESS_FIELD(tsi_passes passes)
    TSI_HARNESS_FIELD(tsi_trail trail)
    TSI_HARNESS_FIELD(tsi_identity outer_identity) /* for these three, see harness/escapes.c */
    TSI_HARNESS_FIELD(uintptr_t seal)
    TSI_HARNESS_FIELD(char clearance[768])
} tsi_body;

/* The body that cannot go on until this one ends, on this fiber or another. */
static inline const tsi_body *tsi_body_enclosing(const tsi_body *body)
{
    return body->outer ? body->outer : body->lender;
}

/* See graph/tiles.c. No other node's body has one under it. */
static inline bool tsi_is_stand_in(const tsi_body *body) { return body->kind == TSI_BODY_NODE && body->outer; }

/* The body that waits for a chunk's loop, or NULL. */
static inline const tsi_body *tsi_chunk_caller(const tsi_body *chunk)
{
    return chunk->lender && tsi_is_stand_in(chunk->lender) ? chunk->lender->outer : chunk->lender;
}

/* The last of the body's chain of lenders, or the body itself if it has none. */
static inline const tsi_body *tsi_body_outermost(const tsi_body *body)
{
    while (body->lender) {
        body = body->lender;
    }
    return body;
}

/* What is kept for each fiber, and for each thread's own stack. */
typedef struct tsi_locals {
    tsi_body *body;          /* the innermost that runs here */
    unsigned blocking;       /* open blocking scopes */
    bool is_returning;       /* Its job is about to end, so work that it makes ready may run next on this thread. */
    struct tsi_heir *heir;   /* the wait that it is suspended in */
    const tsi_job *released; /* that the throttle has just let start here */
    struct tsi_span *span;   /* what a trace credits the time here to */
    TSI_WATCH_FIELD(tsi_wait_record record)
    TSI_HARNESS_FIELD(tsi_identity identity)    /* of `body` */
    TSI_HARNESS_FIELD(uintptr_t lowest_audited) /* on a fiber's stack, or 0: see audit/order.c */
} tsi_locals;

/* Makes a body, whose `outer` is the innermost, the innermost; and undoes that. */
static inline void tsi_body_push(tsi_locals *locals, tsi_body *body)
{
    TSI_HOOK(tsi_on_body_pushed(locals, body));
    locals->body = body;
    TSI_AUDIT(body_begins(body));
}

static inline void tsi_body_pop(tsi_locals *locals, const tsi_body *body)
{
    TSI_AUDIT(body_ends(body));
    TSI_HOOK(locals->identity = body->outer_identity);
    locals->body = body->outer;
}

static inline tsi_locals *tsi_fiber_locals(tsi_fiber *fiber) { return (tsi_locals *)(void *)(fiber + 1); }

/* Those of the calling thread's own stack. The variable is under the same rule as tsi_this_thread. */
tsi_locals *tsi_own_locals(void);
extern TSI_THREAD_LOCAL tsi_locals tsi_this_threads_locals;

/* The caller's, which stay the same across waits. */
static inline tsi_locals *tsi_locals_of(const tsi_thread *thread)
{
    return thread->fiber ? tsi_fiber_locals(thread->fiber) : tsi_own_locals();
}

/* The same with no call, for a TSI_NOINLINE function that has not waited yet. */
static TSI_ALWAYS_INLINE tsi_locals *tsi_locals_here(void)
{
    tsi_fiber *fiber = tsi_this_thread.fiber;
    return TSI_UNLIKELY(!fiber) ? &tsi_this_threads_locals : tsi_fiber_locals(fiber);
}

/* For user code that ts calls in the middle of a call of its own. Returns the mobility to put back. */
static inline uint8_t tsi_body_pin(tsi_body *body)
{
    const uint8_t mobility = body->mobility;
    body->mobility = TSI_PINNED;
    return mobility;
}

static inline tsi_mobility tsi_mobility_of(bool pinned, bool may_migrate)
{
    return pinned ? TSI_PINNED : may_migrate ? TSI_MIGRATES : TSI_STAYS;
}

/* Call it when the body may no longer touch all that it could. */
static inline void tsi_body_loses_rights(tsi_body *body)
{
    TSI_HOOK(body->passes.version = 0);
    (void)body;
}

/* The part that no body takes from another. */
static inline void tsi_body_init_own(tsi_body *body, tsi_body_kind kind, const char *name, ts_site site)
{
    body->site = site;
    body->name = name;
    body->task = NULL;
    body->loans = NULL;
    body->guards = NULL;
    body->step = NULL;
    body->scratch = NULL;
    body->blocking = 0;
    body->failure = NULL;
    body->kind = kind;
    TSI_WATCH_HOOK(body->relaxed = 0);
    TSI_NET_HOOK(body->spin.began = 0);
    TSI_HOOK(body->audit = (tsi_audit_mark){0});
    TSI_HOOK(body->trail.serial = 0);
    tsi_body_loses_rights(body);
}

/* Everything else is zero. Field by field, so that the compiler drops what the caller overwrites. */
static inline void tsi_body_init(tsi_body *body, tsi_body_kind kind, const char *name, ts_site site,
                                 ts_priority priority)
{
    body->outer = NULL;
    body->lender = NULL;
    body->grants = NULL;
    body->token = NULL;
    body->activity = NULL;
    body->priority = priority;
    body->under_guard = false;
    body->mobility = TSI_STAYS;
    body->queued_in_order = false;
    tsi_body_init_own(body, kind, name, site);
}

tsi_body *tsi_body_of_thread(void);

/* Never NULL in code that a user called. */
static inline tsi_body *tsi_body_current(tsi_thread *thread)
{
    tsi_locals *locals = tsi_locals_of(thread);
    TSI_HOOK(tsi_on_body_used(locals));
    return locals->body ? locals->body : tsi_body_of_thread();
}

/* profile.c. These need a profiler. The last two are for every body on the fiber. */
void tsi_profile_begin(const tsi_body *body);
void tsi_profile_end(const tsi_body *body);
void tsi_profile_suspend(const tsi_body *body);
void tsi_profile_resume(const tsi_body *body);

/* For a filled-in body that will run on the fiber. It can move no more freely than those under it. */
static inline void tsi_body_place(const tsi_locals *locals, tsi_body *body)
{
    tsi_body *outer = locals->body;
    body->outer = outer;
    if (outer) {
        body->mobility |= outer->mobility;
    }
}

/* Makes a body that has been placed the running one. */
static inline void tsi_body_start(tsi_locals *locals, tsi_body *body)
{
    tsi_body_push(locals, body);
    if (TSI_UNLIKELY(tsi_scheduler_settings.config.profiler)) {
        tsi_profile_begin(body);
    }
}

static inline void tsi_body_enter(tsi_locals *locals, tsi_body *body)
{
    tsi_body_place(locals, body);
    tsi_body_start(locals, body);
}

/* Not zero if the body has anything to settle other than its scratch memory. */
static inline uintptr_t tsi_body_rare_debts(const tsi_body *body)
{
    return (uintptr_t)body->guards | (uintptr_t)body->loans | (uintptr_t)body->step | body->blocking;
}

/* It must have some. */
void tsi_body_settle_debts(tsi_body *body);

/* After the user's function returns: checks its guards, waits for its borrowers, gives back its scratch memory, and
 * leaves its step. */
static inline void tsi_body_finish(tsi_body *body)
{
    TSI_HOOK(tsi_on_body_returned(body));
    if (TSI_UNLIKELY(tsi_body_rare_debts(body) | (uintptr_t)body->scratch)) {
        tsi_body_settle_debts(body);
    }
}

static inline void tsi_body_leave(tsi_locals *locals, const tsi_body *body)
{
    if (body->kind != TSI_BODY_ACCESS && TSI_UNLIKELY(tsi_scheduler_settings.config.profiler)) {
        tsi_profile_end(body);
    }
    tsi_body_pop(locals, body);
}

/* Calls a user's destructor, giving it a body if the fiber has none. `ending` is audit's key for the end of the work
 * that used the value. */
void tsi_call_destructor(ts_destroy_fn destroy, void *value, ts_site site, const void *ending);

const char *tsi_body_kind_name(tsi_body_kind kind);
TSI_COLD tsi_label tsi_body_label(const tsi_body *body);
TSI_COLD tsi_label tsi_guard_label(const tsi_open_guard *guard);

/* ---- Waiting ---- */

/* A body's wait for work that is running, which its thread helps with. Set `join.progress`, `activity`, or both. */
typedef struct tsi_body_join {
    tsi_join join;
    const tsi_activity *activity;
    const tsi_body *body;
    bool has_lapsed;
} tsi_body_join;

/* What a body waits for. */
typedef struct tsi_wait {
    const char *call;
    ts_site site;
    ts_task *const *tasks;
    size_t task_count;
    tsi_activity *group;
    struct tsi_turn *turn;
    tsi_body_join *join;  /* optional */
    bool is_for_own_work; /* a loop or a run that the body called */
    bool is_sleep;
    ts_priority resume_priority;        /* default: the body's */
    TSI_WATCH_FIELD(bool may_end_early) /* before all of its tasks have settled */
} tsi_wait;

TSI_NORETURN TSI_COLD void tsi_wait_under_guard(const tsi_body *body, const char *call, ts_site site);

static inline bool tsi_body_is_guarded(const tsi_body *body) { return body->guards || body->under_guard; }

/* Every call that may wait starts with this, whether or not it will have to. */
static inline void tsi_body_may_wait(const tsi_body *body, const char *call, ts_site site)
{
#if TS_ENABLED_RULES & TS_RULE_AWAIT_UNDER_GUARD
    if (TSI_UNLIKELY(tsi_body_is_guarded(body))) {
        tsi_wait_under_guard(body, call, site);
    }
#else
    (void)body, (void)call, (void)site;
#endif
}

/* Every wait goes through here. */
void tsi_body_wait(tsi_body *body, tsi_waiter *waiter, const tsi_wait *wait);

/* Tells the loops that the body is in that it has entered (1) or left (-1) a blocking scope. */
void tsi_body_note_blocked(const tsi_body *body, int change);

/* ---- Points: see scheduler/fairness.c ---- */

/* tsi_body_point, for one that needs care. Unless it `may_suspend`, no other body runs on the thread. */
void tsi_body_give_way(const tsi_body *body, ts_priority at_least, const tsi_job *own, bool may_suspend);

/* A point in a body that cannot return, after work of priority `at_least`. `own` is a job, if there is one, that only
 * offers others a part in that work. The thread may change. */
static inline void tsi_body_point(const tsi_body *body, tsi_thread *thread, ts_priority at_least, const tsi_job *own)
{
    if (tsi_point_needs_care(thread, at_least)) {
        tsi_body_give_way(body, at_least, own, true);
    }
}

/* For a point that needs care, between two calls by a runner that cannot return. With no body under it, it suspends. */
void tsi_runner_give_way(const tsi_body *body, const tsi_job *own);

/* Suspends the body, which is on a fiber, and makes it ready again at once. `mail` is as for tsi_requeue. */
void tsi_body_requeue(const tsi_body *body, tsi_thread *thread, tsi_job *mail);

/* ---- inherit.c ---- */

/* The body's own priority, or a more urgent one that it has inherited. */
ts_priority tsi_body_priority(const tsi_body *body);

/* A wait of a body that may yet be raised. */
typedef struct tsi_heir {
    tsi_node in_shard;
    struct tsi_shard *shard; /* NULL if it is in none */
    const tsi_body *body;
    const tsi_wait *wait; /* NULL for a yield */
    tsi_fiber *fiber;
    ts_priority passed_on;
} tsi_heir;

/* Around every wait. The first passes the body's priority on to what it waits for, and returns it. */
ts_priority tsi_heir_begin(tsi_heir *heir, const tsi_body *body, const tsi_wait *wait, tsi_fiber *fiber);
void tsi_heir_end(tsi_heir *heir);

/* ---- Options that many calls share ---- */

static inline ts_priority tsi_priority_or(ts_priority priority, ts_priority fallback)
{
    return priority ? priority : fallback;
}

/* Where a body must run, and on how much stack. All zero for most. */
typedef struct tsi_placement {
    tsi_place place;
    uint16_t stack_units;
} tsi_placement;

enum { TSI_STACK_UNIT = 32 * 1024, TSI_MAX_STACK_SIZE = 1 << 30 };

static inline bool tsi_placement_matters(tsi_placement placement) { return placement.place | placement.stack_units; }

static inline size_t tsi_placement_stack(tsi_placement placement)
{
    return (size_t)placement.stack_units * TSI_STACK_UNIT;
}

/* Fills in *placement, or says what is wrong. It does not ask whether the scheduler has that place. */
const char *tsi_placement_parse(ts_affinity affinity, unsigned worker, size_t stack_size, tsi_placement *placement);

/* For the start of a job: true if that has now run, on a larger stack. */
static inline bool tsi_placement_reruns(tsi_placement placement, tsi_job *job, tsi_thread *thread)
{
    return TSI_UNLIKELY(placement.stack_units) && tsi_rerun_with_stack(thread, job, tsi_placement_stack(placement));
}

static inline bool tsi_placement_lacks_stack(tsi_placement placement)
{
    return TSI_UNLIKELY(placement.stack_units) &&
           !tsi_has_stack(tsi_thread_self()->fiber, tsi_placement_stack(placement));
}

static inline void tsi_placement_submit(tsi_placement placement, tsi_job *job, ts_priority priority, tsi_thread *thread)
{
    if (TSI_UNLIKELY(placement.place)) {
        tsi_submit_to(thread, job, priority, placement.place);
    } else {
        tsi_submit(thread, job, priority);
    }
}

static inline bool tsi_priority_is_valid(ts_priority priority) { return (unsigned)priority <= TS_PRIORITY_LOW; }

#endif
