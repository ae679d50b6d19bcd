/* The seats, and the pool that they belong to. The protocol is at the top of seats.c. */
#ifndef TSI_SEATS_H
#define TSI_SEATS_H

#include "scheduler/queues/deque.h"
#include "scheduler/queues/queue.h"
#include "scheduler/scheduler.h"

typedef enum tsi_seat_state { TSI_SEAT_HELD, TSI_SEAT_SPINNING, TSI_SEAT_ASLEEP } tsi_seat_state;

/* These five types are for fairness.c. Ticks are microseconds. They wrap, and 0 stands for none. */
typedef uint32_t tsi_ticks;

/* Somewhere that jobs wait. */
typedef struct tsi_source {
    enum { TSI_NO_SOURCE, TSI_QUEUE, TSI_DEQUE, TSI_MAIL } kind;
    ts_priority priority;
    bool is_backlog;
    struct tsi_pool_queue *queue; /* a queue's */
    tsi_seat *seat;               /* a deque's */
} tsi_source;

/* What the last survey saw of a queue or a deque. */
typedef struct tsi_age {
    tsi_atomic32 since;          /* the ticks at which its oldest job was noticed */
    tsi_atomic32 is_backlog;     /* that job waited behind another */
    tsi_atomic32 is_passed_over; /* a queue's: that job has been sent to the back, and `since` is still its */
    tsi_atomic32 recursed;       /* a deque's: when its holder last said that it was in a recursion */
    bool was_occupied;
    size_t head;
    size_t tail;
} tsi_age;

typedef struct tsi_time_slice {
    tsi_source source; /* none: there is no slice */
    tsi_ticks began;
    size_t bottom; /* of the seat's deque then */
} tsi_time_slice;

typedef struct tsi_lookout {
    int countdown; /* points until the next look */
    int stride;
    tsi_ticks last_look;
    uint64_t rough_time; /* of the same */
    bool has_rested;     /* since then */
    tsi_source overdue;  /* what made the running work return to the loop */
    tsi_time_slice slice;
} tsi_lookout;

struct tsi_seat {
    tsi_deque deque;

    /* The holder's, except where a field says otherwise. */
    _Alignas(TSI_CACHE_LINE) unsigned index;
    tsi_lookout lookout;
    unsigned victim;       /* where stealing starts */
    const tsi_job *stolen; /* its latest, and only to compare */
    unsigned tiny_steals;
    unsigned spent; /* see tsi_note_spent */
    uint64_t last_steal;
    size_t last_bottom;        /* of the deque that it stole from then */
    tsi_ticks contested_since; /* when its holder first kept it from a request */
    bool is_fresh;             /* it has been assigned, and has started no job since */
    tsi_atomic priority;       /* of the job that it runs; read by threads that want a seat */
    tsi_atomic index_taken;    /* by any thread: see index.c */
    tsi_atomic pending;        /* its share of the pool's count; read by whoever finds the pool at rest */
    TSI_WATCH_FIELD(tsi_atomic jobs_started)
    tsi_stack_cache stacks;
    tsi_cache cache;

    /* Read by the holder between jobs, and seldom written: the highest ts_priority at which another
     * thread may have asked for this seat, or 0. Written under the pool's lock. */
    _Alignas(TSI_CACHE_LINE) tsi_atomic wanted;

    _Alignas(TSI_CACHE_LINE) tsi_atomic32 state;
    tsi_remote *keeper; /* this and the next two are under the pool's lock */
    tsi_node among_sleepers;
    bool was_taken_from_eager_spinner; /* see take_any_idle */

    _Alignas(TSI_CACHE_LINE) tsi_atomic invitation; /* see idle.c */

    _Alignas(TSI_CACHE_LINE) tsi_age deque_age;
    size_t top_before_pause; /* the paused spinner's */

    /* See vacancy.c. */
    _Alignas(TSI_CACHE_LINE) tsi_atomic vacated_by;
    tsi_atomic32 unserved_since; /* ticks */
};

/* A queue that any seat may take from. */
typedef struct tsi_pool_queue {
    tsi_queue jobs;
    _Alignas(TSI_CACHE_LINE) tsi_age age;
    size_t head_before_pause; /* the paused spinner's */
} tsi_pool_queue;

/* In a larger pool than this, each seat has queues of its own for high and low priority: see pool_queues.c. */
#ifndef TSI_MOST_SEATS_ON_ONE_QUEUE
#define TSI_MOST_SEATS_ON_ONE_QUEUE 4
#endif

/* Static, because a thread that has submitted a job may still be waking a worker for it after the
 * job has run and the scheduler has been destroyed. */
typedef struct tsi_pool {
    /* Fixed while the scheduler runs. */
    tsi_seat *seats;
    unsigned seat_count;
    tsi_pool_queue *own_queues; /* the seats' high ones and then their low ones, or NULL */
    unsigned spinner_cap;
    bool has_lingerers;      /* see idle.c */
    unsigned cpu_limit;      /* the CPUs, if there are more workers than that and they may pause; otherwise 0 */
    tsi_atomic visitor_role; /* the tsi_role of outside threads; 0: a helper's. Written under the lock. */
    tsi_atomic draining;
    tsi_atomic stopping;
    tsi_atomic has_raised;                          /* some priority has been, since the scheduler started */
    tsi_atomic has_vacancies;                       /* seldom written: see vacancy.c */
    tsi_atomic32 own_queues_in_use[TSI_PRIORITIES]; /* seldom written: see pool_queues.c */
    TSI_HARNESS_FIELD(tsi_atomic set_aside)         /* ready jobs that a role keeps outside the queues */

    _Alignas(TSI_CACHE_LINE) tsi_atomic idle; /* the SPINNING seats, and TSI_SLEEPER times the ASLEEP ones */
    tsi_atomic paused;                        /* see idle.c: the tsi_remote of a spinner, or 0 */

    _Alignas(TSI_CACHE_LINE) tsi_lock lock;
    tsi_parker *to_unpark; /* once the lock is released */
    tsi_list sleepers;     /* seats, in the order in which to wake them */
    tsi_list requests;     /* threads that want a seat, in the order in which they asked */
    unsigned unseated;     /* threads that may be running a job without a seat */
    tsi_atomic lenders;    /* those of them that gave way to other work; needs no lock, and orders nothing */
    tsi_waiter *drainer;
    tsi_atomic unseated_pending;
    TSI_WATCH_FIELD(tsi_atomic unseated_jobs_started)

    tsi_pool_queue queues[TSI_PRIORITIES];
} tsi_pool;

extern tsi_pool tsi_the_pool;

enum { TSI_SPINNER = 1, TSI_SLEEPER = 1 << 16 };

static inline bool tsi_nobody_idle(void) { return tsi_load(&tsi_the_pool.idle) == 0; }

static inline tsi_seat *tsi_seat_kept_by(const tsi_remote *remote) { return (tsi_seat *)tsi_load(&remote->kept); }

static inline void tsi_thread_sit(tsi_thread *thread, tsi_seat *seat)
{
    thread->seat = seat;
    thread->cache = seat ? &seat->cache : NULL;
}

#if TS_ENABLED_RULES & TS_RULE_DEADLOCK_NET
/* How the deadlock net tells a pool that has stayed idle from one that is idle again. */
static inline void tsi_count_job(tsi_seat *seat, const tsi_job *job)
{
    if (seat && job) {
        tsi_store(&seat->jobs_started, tsi_load(&seat->jobs_started) + 1);
    } else if (job) {
        tsi_add(&tsi_the_pool.unseated_jobs_started, 1);
    }
}
#endif

/* ---- seats.c ---- */

static inline void tsi_pool_lock(void) { tsi_lock_acquire(&tsi_the_pool.lock); }
void tsi_pool_unlock(void);

/* Wakes a sleeper if there are fewer spinners than that. False if it did not. */
bool tsi_wake_one(size_t if_fewer_than);

static inline bool tsi_submitter_would_wake(void)
{
    const size_t idle = tsi_load(&tsi_the_pool.idle);
    return idle % TSI_SLEEPER == 0 && idle != 0;
}

/* After publishing a job and a fence: makes sure that somebody will look. */
static inline void tsi_wake_if_needed(void)
{
    if (TSI_UNLIKELY(tsi_submitter_would_wake())) {
        tsi_wake_one(1);
    }
}

/* Makes a SPINNING seat HELD, unless somebody else does. The caller then owes a look at the queues. */
bool tsi_seat_take_spinning(tsi_seat *seat);

/* Takes a seat that is idle, if there is one. It keeps no request. */
bool tsi_seat_borrow(tsi_thread *thread);

/* Takes an idle seat, or else asks for one and returns false. The thread may go on without. */
bool tsi_seat_request(tsi_thread *thread, ts_priority priority);

/* The same, and blocks the thread until it has the seat or the deadline has passed. */
bool tsi_seat_await(tsi_thread *thread, ts_priority priority, uint64_t deadline);

/* tsi_seat_pick_up for a thread that will run the job which may have come with the seat. */
tsi_taken tsi_seat_accept(tsi_thread *thread);

/* Gives the thread's seat to the first that has asked for it. False if, after all, none has. */
bool tsi_seat_hand_over(tsi_thread *thread);

/* Keeps the scheduler from stopping while the thread works without a seat. */
void tsi_count_unseated(tsi_thread *thread);

/* A thread is lending from when it gives way, or ends a scope without a seat, until it sits, stands down or blocks. */
static inline void tsi_set_lending(tsi_thread *thread, bool is_lending)
{
    if (thread->is_lending != is_lending) {
        thread->is_lending = is_lending;
        tsi_add(&tsi_the_pool.lenders, is_lending ? 1 : SIZE_MAX);
    }
}

/* For a thread that has nothing to run, on its own stack: gives up its seat, request and count. */
void tsi_stand_down(tsi_thread *thread);

/* The rest need the pool's lock. */
void tsi_pool_wake(tsi_remote *remote);
bool tsi_pool_drained(void);
bool tsi_seat_take_idle(tsi_seat *seat);
void tsi_seat_put_down(tsi_seat *seat);
void tsi_seat_set_keeper(tsi_seat *seat, tsi_remote *keeper);
void tsi_seat_assign(tsi_seat *seat, tsi_remote *to, tsi_taken job);
void tsi_seat_ask(tsi_thread *thread, ts_priority priority);

/* Takes the thread's request away, and its seat, which is returned. It then counts as unseated. */
tsi_seat *tsi_seat_detach(tsi_thread *thread);

/* ---- cpus.c ---- */

void tsi_note_idle_cpu(tsi_thread *keeper, const tsi_seat *seat);

/* NULL if there is none. */
tsi_seat *tsi_seat_of_this_cpu(void);

/* ---- owed.c ---- */

/* tsi_pool_wake, but the caller must follow it with tsi_wake_those_owed once it has unlocked. */
void tsi_owe_wake(tsi_remote *remote);

/* Also for any thread that has just been woken, as its part of tsi_wake_many. */
void tsi_wake_those_owed(void);

/* ---- idle.c ---- */

/* A seat's `invitation` is one of these, or a job's address plus its ts_priority. */
enum { TSI_NOT_INVITABLE, TSI_INVITABLE };

static inline bool tsi_seat_is_invited(const tsi_seat *seat) { return tsi_load(&seat->invitation) > TSI_INVITABLE; }

/* One spell of a keeper's watching for work. It starts as zero. */
typedef struct tsi_idling {
    uint64_t began;
    tsi_seat *spinning; /* the seat, if lingering has made it SPINNING */
    tsi_taken invited;
} tsi_idling;

/* For a keeper that has found no job. Watches for work without letting go of its seat, and returns true if there may be
 * some. False once it should go on to tsi_keeper_spin. */
bool tsi_keeper_linger(tsi_thread *thread, unsigned seen, tsi_idling *idling);

/* Spins while its seat is SPINNING, and returns true if it then holds it. Returns false when the keeper should park. */
bool tsi_keeper_spin(tsi_thread *thread, tsi_idling *idling);

/* ---- vacancy.c ---- */

void tsi_seat_reclaim_after_all(tsi_thread *thread);

/* Comes before any other dealing with seats, in code that a body may call. */
static inline void tsi_seat_reclaim(tsi_thread *thread)
{
    if (TSI_UNLIKELY(thread->vacated)) {
        tsi_seat_reclaim_after_all(thread);
    }
}

void tsi_watch_vacancies(ts_priority waiting);

/* For a thread with no seat, after it has queued a job or a request, and a fence. */
static inline void tsi_watch_if_vacant(ts_priority waiting)
{
    if (TSI_UNLIKELY(tsi_load(&tsi_the_pool.has_vacancies))) {
        tsi_watch_vacancies(waiting);
    }
}

/* Once the scheduler is not running: waits until the timers' thread has done with the seats. */
void tsi_vacancies_stop(void);

/* ---- index.c ---- */

static inline void tsi_release_index(tsi_thread *thread)
{
    if (TSI_UNLIKELY(thread->indexed)) {
        tsi_store_release(&thread->indexed->index_taken, false); /* with the next taker's compare-and-swap */
        thread->indexed = NULL;
    }
}

/* ---- spin.c ---- */

/* One stretch of looking for work. */
typedef struct tsi_spin {
    tsi_atomic *invitation; /* optional: it pauses only while this is TSI_INVITABLE */
    uint64_t since;         /* when it last saw a sign of life */
    uint64_t patience;
    unsigned lost_races;     /* it first pauses for these */
    unsigned seat;           /* where it last saw a job; the next look starts after that */
    const tsi_seat *suspect; /* one that had a lone job at the last look, */
    size_t suspect_top;      /* in this place */
    size_t tops;             /* their sum at the last look */
    bool saw_activity;       /* at the last look */
    bool expects_work;       /* at the next, since it has been woken for some */
} tsi_spin;

typedef enum tsi_sighting { TSI_SAW_NOTHING, TSI_SAW_WORK, TSI_SAW_ENOUGH } tsi_sighting;

/* It ends early if the parker is no longer as it was `seen`. */
void tsi_pause_for(uint64_t time, const tsi_parker *parker, unsigned seen);

/* Before a steal. It may pause for a few microseconds. */
void tsi_pace_thief(tsi_seat *thief, const tsi_deque *deque);

/* For the paused spinner: whether some queue or deque has the same oldest job as at its last call. */
bool tsi_any_job_lay_still(void);

tsi_spin tsi_spin_begin(const tsi_seat *seat);

/* Looks once, without needing a seat. If there is nothing to take it pauses, but only while the parker
 * is as it was `seen`. */
tsi_sighting tsi_spin_step(tsi_spin *spin, const tsi_parker *parker, unsigned seen);

#endif
