/* What the layers above see of the scheduler: submit a job, wait, wake. It knows nothing of tasks. */
#ifndef TSI_SCHEDULER_H
#define TSI_SCHEDULER_H

#include "scheduler/settings.h"

/* The heap must be open and the settings filled in. */
ts_status tsi_scheduler_start(void);

/* Waits until no work is ready, running or pending, then stops the workers. */
void tsi_scheduler_stop(void);

TSI_NORETURN TSI_COLD void tsi_scheduler_missing(const char *call, ts_site site);

/* Fatal if the only scheduler that runs is that of another copy of ts. */
TSI_COLD void tsi_scheduler_refuse_other_copy(const char *call, ts_site site);

/* ts_scheduler_running for ts's own use, which the deadlock net does not take for a poll. */
static inline bool tsi_scheduler_is_running(void) { return tsi_load_acquire(&tsi_scheduler_settings.running); }

static inline void tsi_scheduler_require(const char *call, ts_site site)
{
    if (TSI_UNLIKELY(!tsi_scheduler_is_running())) {
        tsi_scheduler_missing(call, site);
    }
}

unsigned tsi_seat_index(const tsi_seat *seat);

/* ---- Stacks ---- */

/* For ts's own frames between a check of the stack and the body, and for a fatal report. */
enum { TSI_STACK_SLACK = 32 * 1024 };

/* Whether a body could start right here, with the stack that it was promised. */
static inline bool tsi_can_run_inline(const tsi_thread *thread)
{
    return thread->fiber && tsi_takes_shortcuts() &&
           tsi_stack_left(&thread->fiber->stack) >= tsi_scheduler_settings.config.stack_size + TSI_STACK_SLACK;
}

/* For an outside thread: whether a body could start on its own stack, with as much of it. If so, the body counts as
 * one of the pool's until tsi_own_stack_end, although it has no seat. */
bool tsi_own_stack_begin(tsi_thread *thread);
void tsi_own_stack_end(tsi_thread *thread);

/* For a job that has just been started. If this stack is too small, runs the job again on a larger
 * one and returns true. False also if there is none, which tsi_has_stack then tells. */
bool tsi_rerun_with_stack(tsi_thread *thread, tsi_job *job, size_t stack_size);

static inline bool tsi_has_stack(const tsi_fiber *fiber, size_t stack_size)
{
    return tsi_stack_left(&fiber->stack) >= stack_size + TSI_STACK_SLACK / 2;
}

/* ---- Jobs. A priority here is never TS_PRIORITY_DEFAULT ---- */

/* Makes a job ready, from any thread. Never runs user code and never allocates. While it is the only
 * job on its seat, thieves leave it a moment, in case the submitter is about to run it. */
void tsi_submit(tsi_thread *thread, tsi_job *job, ts_priority priority);

/* The same, from a submitter that has other work to do: thieves take the job at once. */
void tsi_offer(tsi_thread *thread, tsi_job *job, ts_priority priority);

/* From a job: gives another to the keeper of the seat with that index, which wraps round, if that is watching
 * for work. It starts sooner than a stolen one, and cannot be retracted. False if nothing was done. */
bool tsi_invite(tsi_job *job, ts_priority priority, unsigned index);

/* tsi_offer for an optional job. It wakes a thread for this job, however many spin, or else none. True if it did. */
bool tsi_offer_optional(tsi_thread *thread, tsi_job *job, ts_priority priority, bool may_wake);

/* A snapshot. */
size_t tsi_sleeping_seats(void);
static inline bool tsi_any_seat_sleeps(void) { return tsi_sleeping_seats() > 0; }

/* For work that could use that many more threads: wakes one, unless as many spin or are waking. False if it did not. */
bool tsi_wake_for(size_t takers);

enum {
    TSI_WORTH_A_WAKE_NS = 80000, /* of work: ten times what that costs the waker */
    TSI_FEW_SEATS = 4,           /* What goes through the seats one by one is cheap enough for so many. */
};

/* For work that is about to be submitted, and is known to be worth that many more threads: wakes them now. */
void tsi_wake_many(size_t takers);

/* A ts_affinity, plus the worker's index for TS_AFFINITY_WORKER. */
typedef uint16_t tsi_place;

/* tsi_submit for a job that must run in that place, which the running scheduler has. */
void tsi_submit_to(tsi_thread *thread, tsi_job *job, ts_priority priority, tsi_place place);

/* NULL if the running scheduler has that place, and otherwise why not. */
const char *tsi_place_complaint(tsi_place place);

/* Counts jobs that are certain to come for the main thread, which keeps itself free while there are any. */
void tsi_expect_main_jobs(ptrdiff_t change);

/* Takes a submitted job back, if it is at the end of a queue. */
bool tsi_retract(tsi_thread *thread, tsi_job *job, ts_priority priority);

/* Says that the caller, which has just submitted the job, will not come to join it. */
void tsi_note_detached(tsi_thread *thread, tsi_job *job);

/* Says that the caller did a job's work but could not retract it, so that such jobs do not pile up. */
void tsi_note_spent(tsi_thread *thread, ts_priority priority);

/* Takes back the newest job of the caller's seat, if it has one and that has this ownership. */
tsi_job *tsi_retract_owned(tsi_thread *thread, tsi_ownership ownership);

/* For a job that has one more body to run, such as a node's successor. The first says whether the thread is allowed
 * to start it at all, and the second also whether that would be fair to other work. */
bool tsi_may_start(const tsi_thread *thread, ts_priority priority);
bool tsi_may_continue(tsi_thread *thread, ts_priority priority);

/* For a job that is about to return: makes another, of any owner, the thread's next, if that starves none. */
bool tsi_hand_on(tsi_thread *thread, tsi_job *job, ts_priority priority);

/* For ts_yield: whether any other code could use the caller's thread or seat. */
bool tsi_others_are_ready(const tsi_thread *thread);

/* A ts_pump that ends once bodies have yielded so many times, since they may poll for the caller. With 0, it runs one
 * job of the pool's and one of the main thread's. */
void tsi_pump_briefly(tsi_thread *thread, unsigned most_yields);

/* Says that queued jobs may now have that priority. They are moved soon, if the pool is busy. It takes no lock. */
void tsi_priorities_raised(ts_priority to);

/* Counts work that is not in a queue yet but must run before the scheduler stops. */
void tsi_pending_add(tsi_thread *thread, ptrdiff_t change);

/* For a body that has lost its seat: takes one that has been assigned since. False if it has none. */
bool tsi_seat_pick_up(tsi_thread *thread);

/* ts_worker_index. With `only_own`, a worker's thread gets no other index than that worker's. */
int tsi_worker_index(tsi_thread *thread, bool only_own);

/* Without workers: tsi_pump_briefly, for ts_poll. */
void tsi_pump_without_workers(void);

/* Without workers: makes the waiting callers look at the timers and the queues again. */
void tsi_wake_visitors(void);

/* ---- Blocking ---- */

/* For a body that is about to block its thread: leaves its seat to others. On failure it records the
 * error and keeps the seat, but the scope is open all the same. Calling it again only tries again. */
ts_status tsi_scope_begin(tsi_thread *thread);

/* Never waits. Asks for a seat at that priority, unless it is TS_PRIORITY_DEFAULT, as after a blocking call. */
void tsi_scope_end(tsi_thread *thread, ts_priority priority);

/* Has a standby thread start the job, with no seat. False if there is none to be had. */
bool tsi_submit_blocking(tsi_thread *thread, tsi_job *job);

/* For the timers' thread: frees the bodies that have waited too long for a blocked thread. Returns when
 * to call it again. */
uint64_t tsi_move_stuck_bodies(void);

/* Around a call of the user's that may be long, although its work is made of many items. Meanwhile the seat may be
 * given to a standby. Neither waits. */
void tsi_seat_vacate(tsi_thread *thread, ts_priority priority);
void tsi_seat_return(tsi_thread *thread, ts_priority priority);

/* For the timers' thread. Returns when to call it again. */
uint64_t tsi_fill_vacant_seats(void);

/* ---- Waiting ---- */

/* One wait, on the waiter's stack. Initialise it, publish it, wait; someone wakes it exactly once. */
struct tsi_waiter {
    tsi_atomic32 state;
    tsi_fiber *fiber;   /* NULL on a thread's own stack, */
    tsi_parker *parker; /* which uses this in place of `state` */
};

enum { TSI_WOKEN = 1, TSI_SUSPENDED = 2 };

static inline void tsi_waiter_init(tsi_waiter *waiter, tsi_thread *thread)
{
    *waiter = (tsi_waiter){.fiber = thread->fiber, .parker = &thread->own_remote.parker};
}

static inline bool tsi_waiter_woken(const tsi_waiter *waiter)
{
    return waiter->fiber ? tsi_load32_acquire(&waiter->state) & TSI_WOKEN
                         : tsi_parker_read(waiter->parker) & TSI_PARKER_FINISHED;
}

typedef enum tsi_progress {
    TSI_RUNNING,
    TSI_BLOCKED, /* running, but in a blocking scope */
    TSI_POLLING, /* running, but it has yielded, and so may be spinning for a body of the joiner's thread */
    TSI_STALLED  /* waiting in ts, perhaps for the joiner's thread */
} tsi_progress;

/* A wait for work that the waiter's thread helps with, and starts nothing else meanwhile: see roles/helper.c. */
struct tsi_join {
    tsi_owner owner; /* of the jobs to help with; may be none */
    unsigned seat;   /* optional: one more than the index of the seat that the work has started on */
    bool exclusive;  /* a blocking loop's: the thread does not even serve its mailbox */
    tsi_job *first;  /* optional: a job not yet submitted, to start on */
    ts_priority first_priority;
    bool first_only_submits; /* Run without a seat, `first` calls no body, but only submits jobs. */
    tsi_progress (*progress)(const tsi_join *join);
    /* A body's join has become an ordinary suspension, perhaps at once. Called on the body's thread. */
    void (*lapsed)(tsi_join *join);

    /* The scheduler's. */
    tsi_node in_thread;
    tsi_waiter *waiter; /* NULL for ts_pump */
    ts_priority priority;
    bool may_borrow; /* A visitor tries for a seat once, and again after each stretch of its duty. */
    uint64_t poll_interval;
};

typedef struct tsi_wait_terms {
    ts_priority priority; /* at which to resume */
    tsi_mobility mobility;
    tsi_join *join; /* optional */
} tsi_wait_terms;

/* Returns once woken, with what the waker wrote visible, and with errno, the floating-point mode and
 * C++'s exceptions as they were. Needs no scheduler on a thread's own stack. */
void tsi_waiter_wait(tsi_waiter *waiter, const tsi_wait_terms *terms);

/* From any thread; the waiter may be gone as soon as this begins. A priority other than
 * TS_PRIORITY_DEFAULT replaces that of its terms. Never runs user code and never allocates. */
void tsi_waiter_wake(tsi_waiter *waiter, ts_priority priority);

/* Suspends the calling fiber and queues it again at once. The waiter starts as TSI_WOKEN. Given `mail` that it has
 * taken, the thread runs that meanwhile, and starts nothing else. */
void tsi_requeue(tsi_thread *thread, tsi_waiter *woken, tsi_wait_terms terms, tsi_job *mail);

#endif
