/* What the scheduler's files share. */
#ifndef TSI_SCHEDULER_INTERNAL_H
#define TSI_SCHEDULER_INTERNAL_H

#include "scheduler/deque.h"
#include "scheduler/queue.h"
#include "scheduler/scheduler.h"

enum { TSI_PRIORITIES = 3 };

static inline size_t tsi_priority_index(ts_priority priority) { return (size_t)priority - TS_PRIORITY_HIGH; }

/* Jobs that only one thread may run. Under the pool's lock, but for reading `occupied`. */
typedef struct tsi_mailbox {
    tsi_atomic occupied; /* a bit for each list that has jobs */
    tsi_job_list lists[TSI_PRIORITIES];
} tsi_mailbox;

static inline size_t tsi_priority_bit(ts_priority priority) { return (size_t)1 << tsi_priority_index(priority); }

typedef enum tsi_seat_state {
    TSI_SEAT_BUSY,
    TSI_SEAT_SPINNING,
    TSI_SEAT_ASLEEP,
    TSI_SEAT_LENT,
    TSI_SEAT_STOPPED
} tsi_seat_state;

struct tsi_seat {
    tsi_deque deque;

    /* The holder's. */
    _Alignas(TSI_CACHE_LINE) unsigned index;
    unsigned streak;     /* jobs since the valve last opened */
    unsigned valve_turn; /* which source it serves next */
    unsigned victim;     /* where stealing starts */
    unsigned spent;      /* see tsi_note_spent */
    tsi_atomic pending;  /* its share of the pool's count; read by whoever finds the pool at rest */
    tsi_fiber_cache fibers;
    tsi_cache cache;

    /* Read by the holder between jobs, and seldom written. */
    _Alignas(TSI_CACHE_LINE) tsi_mailbox mailbox;

    /* How the seat changes hands: see idle.c. */
    _Alignas(TSI_CACHE_LINE) tsi_atomic32 state;
    tsi_atomic has_pinned; /* written by its worker before going idle */
    tsi_node among_sleepers;
    tsi_os_thread worker;
    tsi_strand *first_fiber;

    /* Idle workers': how they last saw the deque. */
    _Alignas(TSI_CACHE_LINE) tsi_atomic last_seen;
};

/* An outside thread for the length of one wait. It lives on that thread's stack. */
typedef struct tsi_guest {
    tsi_thread *thread;
    tsi_waiter *waiter;
    tsi_owner helps; /* TSI_NO_OWNER: any job, which is how single_threaded works */
    bool leaving;    /* has decided to give its seat back */
    bool yielded;

    /* Under the pool's lock. */
    tsi_node among_guests;
    bool wants_seat;
    tsi_seat *granted;
    tsi_job seat_request;
} tsi_guest;

/* Static, because a thread that has submitted a job may still be waking a worker for it after the
 * job has run and the scheduler has been destroyed. */
typedef struct tsi_pool {
    /* Fixed while the scheduler runs. */
    tsi_seat *seats;
    unsigned seat_count;
    unsigned spinner_cap;
    tsi_atomic draining;

    _Alignas(TSI_CACHE_LINE) tsi_atomic idle; /* spinners and sleepers: see idle.c */

    _Alignas(TSI_CACHE_LINE) tsi_lock lock;
    tsi_list sleepers; /* the latest first */
    tsi_list guests;   /* those that may have to be called back to work */
    tsi_waiter *drainer;
    bool guests_serve; /* single_threaded, for those who may race with its start or stop */
    tsi_atomic outside_pending;

    _Alignas(TSI_CACHE_LINE) tsi_mailbox guest_mail; /* pinned strands of all outside threads */

    tsi_queue queues[TSI_PRIORITIES];
} tsi_pool;

extern tsi_pool tsi_the_pool;

static inline tsi_queue *tsi_queue_for(ts_priority priority)
{
    return &tsi_the_pool.queues[tsi_priority_index(priority)];
}

static inline void tsi_thread_sit(tsi_thread *thread, tsi_seat *seat)
{
    thread->seat = seat;
    thread->cache = seat ? &seat->cache : NULL;
}

/* ---- strand.c ---- */

enum { TSI_WOKEN = 1, TSI_SUSPENDED = 2, TSI_PARKED = 4, TSI_POKE = 8 };

static inline bool tsi_waiter_woken(const tsi_waiter *waiter) { return tsi_load32_acquire(&waiter->state) & TSI_WOKEN; }

void tsi_strand_main(tsi_fiber *fiber);

/* Runs the thread's loop, starting on that fiber, until it ends. Call it on the thread's own stack. */
void tsi_strand_serve(tsi_thread *thread, tsi_strand *fiber);

static inline tsi_strand *tsi_strand_take(tsi_seat *seat)
{
    tsi_fiber *fiber = tsi_fiber_take(seat ? &seat->fibers : NULL);
    return fiber ? TSI_CONTAINER(fiber, tsi_strand, fiber) : NULL;
}

/* Reports the failure that tsi_strand_take recorded. */
TSI_NORETURN TSI_COLD void tsi_strand_missing(void);

/* ---- dispatch.c ---- */

enum { TSI_VALVE_PERIOD = 64 };

/* The next job for a thread that takes any. Only `greedy` steals a job that is alone and not offered. */
tsi_job *tsi_find_job(tsi_thread *thread, bool greedy);
tsi_job *tsi_steal(tsi_seat *thief, tsi_filter filter, bool greedy);
bool tsi_discard_if_spent(tsi_job *job, tsi_thread *thread);
bool tsi_shared_work_visible(void);

/* Whether any queue or deque has a job. Mailboxes do not count. */
bool tsi_work_visible(void);

/* ---- mailbox.c ---- */

/* Queues a pinned strand for its thread. */
void tsi_mail_post(tsi_strand *strand, ts_priority priority);

static inline tsi_mailbox *tsi_mailbox_of(const tsi_thread *thread)
{
    return thread->own_seat ? &thread->own_seat->mailbox : &tsi_the_pool.guest_mail;
}

/* The thread's oldest mail of the highest of those priorities, which are bits. */
tsi_job *tsi_mail_take(tsi_thread *thread, size_t priorities);
bool tsi_mail_waiting(const tsi_thread *thread, size_t priorities);

enum { TSI_ALL_PRIORITIES = (1 << TSI_PRIORITIES) - 1 };

/* ---- spin.c ---- */

/* One bout of looking for work. */
typedef struct tsi_spin {
    uint64_t since; /* when it last saw a sign of life */
    uint64_t patience;
} tsi_spin;

typedef enum tsi_sighting { TSI_SAW_NOTHING, TSI_SAW_WORK, TSI_SAW_ENOUGH } tsi_sighting;

tsi_spin tsi_spin_begin(void);

/* Looks once, without needing a seat, and pauses if there is nothing to take. */
tsi_sighting tsi_spin_step(tsi_spin *spin);

/* ---- idle.c ---- */

enum { TSI_SPINNER = 1, TSI_SLEEPER = 1 << 16 };

void tsi_wake_one(void);

/* After publishing a job and a fence: makes sure that somebody will look. */
static inline void tsi_notify(void)
{
    const size_t idle = tsi_load(&tsi_the_pool.idle);
    if (TSI_UNLIKELY(idle % TSI_SLEEPER == 0 && idle != 0)) {
        tsi_wake_one();
    }
}

/* A worker's next job, however long that takes; NULL when the scheduler stops. */
tsi_job *tsi_worker_next(tsi_thread *thread);

/* These need the pool's lock. One that returns a seat has roused it: unpark its worker afterwards. */
tsi_seat *tsi_seat_rouse(tsi_seat *seat);
tsi_seat *tsi_seat_rest(tsi_seat *seat, tsi_seat_state from);

/* So do these. A borrowed seat is LENT; NULL if none is idle. */
tsi_seat *tsi_seat_borrow(void);
bool tsi_pool_drained(void);

/* Releases the pool's lock, and unparks the worker of a seat that was roused, if one was. */
void tsi_pool_unlock(tsi_seat *roused);

/* ---- guest.c ---- */

void tsi_guest_wait(tsi_thread *thread, tsi_waiter *waiter, const tsi_wait_plan *plan);
void tsi_guest_pump(tsi_thread *thread);

/* A seated guest's next job; NULL if none is ready, or if it should leave. */
tsi_job *tsi_guest_find(tsi_thread *thread);

/* The same after a brief spin; NULL ends its loop. */
tsi_job *tsi_guest_next(tsi_thread *thread);

/* Makes one thread look again, if it is a guest, or all guests for NULL. Needs the pool's lock. */
void tsi_guests_poke(const tsi_thread *thread);

#endif
