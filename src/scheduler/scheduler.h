/* What the layers above see of the scheduler: submit a job, wait, wake. It knows nothing of tasks.
 *
 *   seat    The right to run jobs, with a deque, caches and an index. There are `workers` of them.
 *   worker  A thread of the pool. It has a seat of its own, which others may borrow while it is idle.
 *   guest   An outside thread that waits in ts. It may borrow a seat to help with what it waits for.
 *   post    A mailbox whose jobs run with no seat: the main thread's, and the background pool's.
 *   strand  A stack that code runs on: a pooled fiber, or a thread's own. */
#ifndef TSI_SCHEDULER_H
#define TSI_SCHEDULER_H

#include "base/audit_hooks.h"
#include "base/heap.h"
#include "fiber/fiber.h"
#include "platform/cpu.h"
#include "scheduler/job.h"
#include "scheduler/shuffle.h"

#include <ts/profiler.h>

typedef struct tsi_mailbox tsi_mailbox;
typedef struct tsi_seat tsi_seat;
typedef struct tsi_waiter tsi_waiter;

typedef struct tsi_strand {
    tsi_fiber fiber;
    struct tsi_body *body; /* the layer above's: the innermost body that runs here */
    unsigned blocking;     /* the layer above's too: open blocking scopes */
    struct tsi_span *span; /* a trace's: what the time here is credited to */

    /* While it is suspended. */
    tsi_job resume;
    ts_priority priority;
    tsi_mailbox *home;           /* where it goes when woken; NULL: to any seat */
    const tsi_thread *pinned_to; /* NULL if it may migrate; only compared, as the thread may be gone */

    TSI_WATCH_FIELD(tsi_wait_record record)
} tsi_strand;

/* Private to its thread. All zero on a thread that has never been in ts. */
struct tsi_thread {
    tsi_strand *fiber;  /* the running one; NULL on the thread's own stack */
    tsi_seat *seat;     /* the one it holds now; code on the thread's own stack never has one */
    int *errno_address; /* known once it has run a fiber */
    tsi_cache *cache;   /* that seat's */
    tsi_seat *own_seat; /* a worker's */
    struct tsi_guest *guest;
    tsi_mailbox *post; /* the one that it is serving */
    size_t pinned;     /* suspended strands that only this thread may resume, and that need a seat */
    bool returning;    /* its job is ending, and may put another in `handed` */
    bool vacated;      /* it has given up its seat for a blocking scope */
    bool keeps_fiber;  /* between bouts of work, in `spare`, so that it can never lack one */
    tsi_strand *spare;

    /* Left for the strand that a switch arrives on. */
    tsi_strand *retired;
    tsi_waiter *suspended;
    tsi_job *handed;

    tsi_strand own_stack;
};

/* The calling thread. A wait may move the caller, so ask again afterwards. */
tsi_thread *tsi_thread_self(void);

/* What that returns. Only a TSI_NOINLINE function may use it directly, and only before it first waits. */
extern TSI_THREAD_LOCAL tsi_thread tsi_this_thread;

unsigned tsi_seat_index(const tsi_seat *seat);

/* The caller's strand, which stays the same across waits. */
static inline tsi_strand *tsi_strand_of(tsi_thread *thread)
{
    return thread->fiber ? thread->fiber : &thread->own_stack;
}

/* ---- Settings: fixed while a scheduler runs ---- */

typedef struct tsi_settings {
    _Alignas(TSI_CACHE_LINE) tsi_atomic running;
    TSI_HARNESS_FIELD(tsi_atomic shuffled_slots) /* 0 unless shuffling */
    ts_scheduler_config config;                  /* with the defaults filled in */
    tsi_float_mode float_mode;                   /* every task starts in it */
    tsi_atomic32 sets_mode_unread; /* see tsi_float_mode_is_slow_to_read; a wait may read it at any time */
    /* With single_threaded: fires the timers that are due, and returns when the next one is. */
    uint64_t (*poll_timers)(void);
} tsi_settings;

extern tsi_settings tsi_scheduler_settings;

/* Audit and shuffle need several slots to find chunks that overlap. */
enum { TSI_SLOTS_FOR_ONE_WORKER = 4 };

static inline unsigned tsi_shuffled_slots(void)
{
    unsigned slots = 0;
    TSI_HOOK(slots = (unsigned)tsi_load(&tsi_scheduler_settings.shuffled_slots));
    return slots;
}

static inline bool tsi_shuffling(void) { return TSI_UNLIKELY(tsi_shuffled_slots() > 0); }

/* What ts_worker_count says, and so what users size their scratch by. */
static inline unsigned tsi_slot_count(void)
{
    const unsigned workers = tsi_shuffling() ? tsi_shuffled_slots() : tsi_scheduler_settings.config.workers;
    return workers == 1 && TSI_AUDIT_IS_ON ? TSI_SLOTS_FOR_ONE_WORKER : workers;
}

/* The heap must be open and the settings filled in. */
ts_status tsi_scheduler_start(void);

/* Waits until no work is ready, running or pending, then stops the workers. */
void tsi_scheduler_stop(void);

TSI_NORETURN TSI_COLD void tsi_scheduler_missing(const char *call, ts_site site);

static inline void tsi_scheduler_require(const char *call, ts_site site)
{
    if (TSI_UNLIKELY(!tsi_load_acquire(&tsi_scheduler_settings.running))) {
        tsi_scheduler_missing(call, site);
    }
}

/* For ts's own frames between a check of the stack and the body, and for a fatal report. */
enum { TSI_STACK_SLACK = 32 * 1024 };

/* Whether a body could start right here, with the stack that it was promised. */
static inline bool tsi_can_run_inline(const tsi_thread *thread)
{
    return thread->fiber && !tsi_shuffling() &&
           tsi_fiber_stack_left(&thread->fiber->fiber) >= tsi_scheduler_settings.config.stack_size + TSI_STACK_SLACK;
}

/* ---- The thread's errno and floating-point mode ---- */

static inline void tsi_float_mode_restore(const tsi_float_mode *mode)
{
    if (!tsi_load32(&tsi_scheduler_settings.sets_mode_unread)) {
        tsi_float_mode present;
        tsi_float_mode_get(&present);
        if (TSI_LIKELY(!tsi_float_modes_differ(&present, mode))) {
            return;
        }
    }
    tsi_float_mode_set(mode);
}

/* What belongs to the running code although the thread keeps it. */
typedef struct tsi_ambient {
    int error_number;
    tsi_float_mode float_mode;
} tsi_ambient;

void tsi_ambient_save(tsi_ambient *saved);
void tsi_ambient_restore(const tsi_ambient *saved);

/* The same, for a caller on a fiber of that thread. */
static inline void tsi_ambient_save_on(const tsi_thread *thread, tsi_ambient *saved)
{
    saved->error_number = *thread->errno_address;
    tsi_float_mode_get(&saved->float_mode);
}

static inline void tsi_ambient_restore_on(const tsi_thread *thread, const tsi_ambient *saved)
{
    tsi_float_mode_restore(&saved->float_mode);
    *thread->errno_address = saved->error_number;
}

/* ---- Jobs. A priority here is never TS_PRIORITY_DEFAULT ---- */

/* Makes a job ready, from any thread. Never runs user code and never allocates. While it is the only
 * job on its seat, thieves leave it a moment, in case the submitter is about to run it. */
void tsi_submit(tsi_thread *thread, tsi_job *job, ts_priority priority);

/* The same, from a submitter that has other work to do: thieves take the job at once. */
void tsi_offer(tsi_thread *thread, tsi_job *job, ts_priority priority);

/* A ts_affinity, plus the worker's index for TS_AFFINITY_WORKER. */
typedef uint16_t tsi_place;

/* tsi_submit for a job that must run in that place, which the running scheduler has. */
void tsi_submit_to(tsi_thread *thread, tsi_job *job, ts_priority priority, tsi_place place);

/* NULL if the running scheduler has that place, and otherwise why not. */
const char *tsi_place_complaint(tsi_place place);

bool tsi_in_background(const tsi_thread *thread);

/* For a job that has just been started. If this stack is too small, runs the job again on a larger
 * one and returns true. False also if there is none, which tsi_has_stack then tells. */
bool tsi_rerun_with_stack(tsi_thread *thread, tsi_job *job, size_t stack_size);

static inline bool tsi_has_stack(const tsi_strand *strand, size_t stack_size)
{
    return tsi_fiber_stack_left(&strand->fiber) >= stack_size + TSI_STACK_SLACK / 2;
}

/* Hands the caller's seat to a standby thread, and sets thread->vacated. Does nothing without a
 * seat or with single_threaded. On failure it records the error, and the caller keeps its seat. */
ts_status tsi_seat_vacate(tsi_thread *thread);

/* Undoes that. It blocks the thread until it has a seat. */
void tsi_seat_reclaim(tsi_thread *thread);

/* Takes a submitted job back, if it is at the end of a queue. The caller holds a seat. */
bool tsi_retract(tsi_thread *thread, tsi_job *job, ts_priority priority);

/* Says that the caller did a job's work but could not retract it, so that such jobs do not pile up. */
void tsi_note_spent(tsi_thread *thread, ts_priority priority);

/* Takes back the newest job of that owner, if it is the next that this seat would run. */
tsi_job *tsi_retract_any(tsi_thread *thread, tsi_owner owner);

/* Whether a job may go straight on to more work of that priority, without starving any other. */
bool tsi_may_continue(tsi_thread *thread, ts_priority priority);

/* Whether work of a higher priority is ready for the caller's seat. */
bool tsi_outranked(const tsi_thread *thread, ts_priority priority);

/* Counts work that is not in a queue yet but must run before the scheduler stops. */
void tsi_pending_add(tsi_thread *thread, ptrdiff_t change);

/* With single_threaded: ts_pump. */
void tsi_pump_if_single_threaded(void);

/* With single_threaded: makes waiting callers ask poll_timers again. */
void tsi_timers_changed(void);

/* ---- Waiting ---- */

/* One wait, on the waiter's stack. Initialise it, publish it, wait; someone wakes it exactly once. */
struct tsi_waiter {
    tsi_atomic32 state;
    tsi_strand *strand;
};

typedef struct tsi_wait_plan {
    ts_priority priority; /* at which to resume */
    bool pinned;
    tsi_owner owner; /* of the waiting code */
    tsi_owner helps; /* a guest may borrow a seat for this owner's jobs */
    tsi_job *first;  /* optional: a job not yet submitted, which the waiter's thread starts on */
    ts_priority first_priority;
} tsi_wait_plan;

static inline void tsi_waiter_init(tsi_waiter *waiter, tsi_thread *thread)
{
    *waiter = (tsi_waiter){.strand = thread->fiber};
}

/* Returns once woken, with what the waker wrote visible, and with errno and the floating-point mode
 * as they were. Needs no scheduler on a thread's own stack. */
void tsi_waiter_wait(tsi_waiter *waiter, const tsi_wait_plan *plan);

/* From any thread; the waiter may be gone as soon as this begins. A priority other than
 * TS_PRIORITY_DEFAULT replaces the plan's. Never runs user code and never allocates. */
void tsi_waiter_wake(tsi_waiter *waiter, ts_priority priority);

/* Suspends the calling fiber and queues it again at once. */
void tsi_requeue(tsi_thread *thread, const tsi_wait_plan *plan);

#endif
