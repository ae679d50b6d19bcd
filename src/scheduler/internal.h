/* What the scheduler's files share. */
#ifndef TSI_SCHEDULER_INTERNAL_H
#define TSI_SCHEDULER_INTERNAL_H

#include "scheduler/deque.h"
#include "scheduler/queue.h"
#include "scheduler/scheduler.h"

enum { TSI_PRIORITIES = 3 };

static inline size_t tsi_priority_index(ts_priority priority) { return (size_t)priority - TS_PRIORITY_HIGH; }

enum { TSI_ALL_PRIORITIES = (1 << TSI_PRIORITIES) - 1, TSI_RECALL = 1 << TSI_PRIORITIES };

/* Jobs that only certain threads may run. Under the pool's lock, but for reading `occupied`. */
struct tsi_mailbox {
    tsi_atomic occupied; /* a bit for each list that has jobs, and TSI_RECALL: see standby.c */
    tsi_job_list lists[TSI_PRIORITIES];
    unsigned streak; /* jobs taken while one of a lower priority waited */
};

/* A thread that ts makes. */
typedef struct tsi_crew {
    tsi_os_thread os;
    void (*main)(struct tsi_crew *crew, tsi_thread *thread);
    int worker; /* -1 if it is not one */
    tsi_strand *first_fiber;
} tsi_crew;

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
    unsigned tiny_steals;
    uint64_t last_steal;
    size_t last_bottom; /* of the deque that it stole from then */
    unsigned spent;     /* see tsi_note_spent */
    tsi_atomic pending; /* its share of the pool's count; read by whoever finds the pool at rest */
    TSI_WATCH_FIELD(tsi_atomic jobs_started)
    tsi_fiber_cache fibers;
    tsi_cache cache;

    /* Read by the holder between jobs, and seldom written. */
    _Alignas(TSI_CACHE_LINE) tsi_mailbox mailbox;

    /* How the seat changes hands: see idle.c. */
    _Alignas(TSI_CACHE_LINE) tsi_atomic32 state;
    tsi_atomic has_pinned; /* written by its worker before going idle */
    tsi_atomic standby;    /* the tsi_guest that works for its blocked worker; written under the pool's lock */
    tsi_node among_sleepers;
    tsi_crew worker;

    /* Idle workers': how they last saw the deque. */
    _Alignas(TSI_CACHE_LINE) tsi_atomic last_seen;
    size_t top_before_nap;
};

typedef enum tsi_guest_role {
    TSI_GUEST_HELPS,    /* runs the jobs of one owner, if it has one */
    TSI_GUEST_SERVES,   /* runs any job, which is how single_threaded works */
    TSI_GUEST_STANDS_BY /* runs any job, on the seat that it covers */
} tsi_guest_role;

/* A thread with no seat of its own: an outside one for the length of one wait, on whose stack this
 * lives, or a background or standby thread, which waits for the scheduler's end. */
typedef struct tsi_guest {
    tsi_thread *thread;
    tsi_waiter *waiter;
    tsi_guest_role role;
    tsi_owner helps;
    tsi_mailbox *post; /* that it serves, if any */
    unsigned budget;   /* jobs left in this bout at the post */
    bool leaving;      /* has decided to give its seat back */
    bool yielded;

    /* Under the pool's lock. */
    tsi_node among_guests;
    bool wants_seat;
    bool called;  /* to its post, and it has not found that empty since */
    bool at_post; /* running a job there, so that a seat would lie idle in its hands */
    bool engaged; /* a standby: it may have a seat, or strands that need one */
    tsi_seat *covers;
    tsi_seat *granted;
    tsi_job seat_request;
} tsi_guest;

static inline tsi_guest *tsi_guest_at(tsi_node *node) { return TSI_CONTAINER(node, tsi_guest, among_guests); }

static inline bool tsi_guest_is_called(const tsi_guest *guest)
{
    return guest->post && tsi_load(&guest->post->occupied);
}

static inline tsi_guest *tsi_standby_of(const tsi_seat *seat) { return (tsi_guest *)tsi_load(&seat->standby); }

/* A background or standby thread. */
typedef struct tsi_resident {
    tsi_crew crew;
    tsi_waiter until_stopped;
    tsi_guest guest;
    tsi_node among_residents;
    bool reserved; /* a standby that is about to cover a seat; under the pool's lock */
} tsi_resident;

/* Static, because a thread that has submitted a job may still be waking a worker for it after the
 * job has run and the scheduler has been destroyed. */
typedef struct tsi_pool {
    /* Fixed while the scheduler runs. */
    tsi_seat *seats;
    unsigned seat_count;
    unsigned spinner_cap;
    unsigned crowd; /* the CPUs, if there are more workers than that and they may nap; otherwise 0 */
    tsi_atomic draining;
    TSI_HARNESS_FIELD(tsi_atomic shuffled) /* ready jobs that shuffle keeps */

    _Alignas(TSI_CACHE_LINE) tsi_atomic idle; /* spinners and sleepers: see idle.c */
    tsi_atomic napper;                        /* a seat, or 0 */
    size_t heads_before_nap[TSI_PRIORITIES];

    _Alignas(TSI_CACHE_LINE) tsi_lock lock;
    tsi_list sleepers; /* the latest first */
    tsi_list guests;   /* those that may have to be called back to work */
    tsi_list residents;
    const tsi_thread *main_thread; /* only compared */
    unsigned standby_count;
    unsigned seatless; /* threads at a post or in a blocking scope */
    tsi_waiter *drainer;
    bool guests_serve; /* single_threaded, for those who may race with its start or stop */
    tsi_atomic outside_pending;
    TSI_WATCH_FIELD(tsi_atomic seatless_jobs_started)

    _Alignas(TSI_CACHE_LINE) tsi_mailbox guest_mail; /* pinned strands of all outside threads */
    tsi_mailbox main_mail;
    _Alignas(TSI_CACHE_LINE) tsi_mailbox background_mail;

    tsi_queue queues[TSI_PRIORITIES];
} tsi_pool;

extern tsi_pool tsi_the_pool;

static inline tsi_queue *tsi_queue_for(ts_priority priority)
{
    return &tsi_the_pool.queues[tsi_priority_index(priority)];
}

static inline tsi_job *tsi_take_shared(ts_priority priority, tsi_filter filter)
{
    tsi_queue *queue = tsi_queue_for(priority);
    return tsi_queue_has_work(queue) ? tsi_queue_pop(queue, filter) : NULL;
}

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
        tsi_add(&tsi_the_pool.seatless_jobs_started, 1);
    }
}
#endif

/* ---- strand.c ---- */

enum { TSI_WOKEN = 1, TSI_SUSPENDED = 2, TSI_PARKED = 4, TSI_POKE = 8 };

static inline bool tsi_waiter_woken(const tsi_waiter *waiter) { return tsi_load32_acquire(&waiter->state) & TSI_WOKEN; }

void tsi_strand_main(tsi_fiber *fiber);

/* Runs the thread's loop until it ends. Call it on the thread's own stack. False, with nothing run and
 * the error recorded, if there is no stack to run it on. */
bool tsi_strand_serve(tsi_thread *thread);

/* The strand that a job resumes; NULL for any other job. */
tsi_strand *tsi_strand_resumed_by(tsi_job *job);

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

/* For a job that the caller has taken and will not run: queues it for anyone. False if it was spent,
 * and is gone instead. */
bool tsi_pass_on(tsi_thread *thread, tsi_job *job, ts_priority priority);

bool tsi_shared_work_visible(void);

/* Whether any queue or deque has a job. Mailboxes do not count. */
bool tsi_work_visible(void);

/* ---- mailbox.c ---- */

void tsi_mail_post(tsi_mailbox *mailbox, tsi_job *job, ts_priority priority);

static inline tsi_mailbox *tsi_mailbox_of(const tsi_thread *thread)
{
    return thread->post ? thread->post : thread->own_seat ? &thread->own_seat->mailbox : &tsi_the_pool.guest_mail;
}

/* The thread's oldest mail of the highest of those priorities, which are bits. */
tsi_job *tsi_mail_take(tsi_thread *thread, size_t priorities);
bool tsi_mail_waiting(const tsi_thread *thread, size_t priorities);

/* For the net: the same for an outside thread that is ending, so it only compares the address. */
bool tsi_guest_has_mail(const tsi_thread *thread);

/* Serves the guest's post for one bout. False if it has no post, or nothing is ready there. */
bool tsi_post_serve(tsi_guest *guest);
tsi_job *tsi_post_next(tsi_thread *thread);

/* ---- crew.c ---- */

/* Records the error if it fails. */
ts_status tsi_crew_start(tsi_crew *crew, const char *kind, unsigned number);

/* NULL, with the error recorded, on failure. A standby starts `reserved`. */
tsi_resident *tsi_resident_start(tsi_guest_role role, unsigned number);

/* Ends them all. None has work. */
void tsi_residents_stop(void);

/* ---- spin.c ---- */

/* One bout of looking for work. */
typedef struct tsi_spin {
    uint64_t since; /* when it last saw a sign of life */
    uint64_t patience;
    bool saw_activity; /* at the last look */
} tsi_spin;

typedef enum tsi_sighting { TSI_SAW_NOTHING, TSI_SAW_WORK, TSI_SAW_ENOUGH } tsi_sighting;

/* Before a steal. It may pause for a few microseconds. */
void tsi_pace_thief(tsi_seat *thief, const tsi_deque *deque);

/* For the napper: whether some queue or deque has the same oldest job as at its last call. */
bool tsi_any_job_lay_still(void);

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

/* Blocks until the worker holds its own seat. False when the scheduler stops. */
bool tsi_seat_regain(tsi_thread *thread);

/* These need the pool's lock. One that returns a seat has roused it: unpark its worker afterwards. */
tsi_seat *tsi_seat_rouse(tsi_seat *seat);
tsi_seat *tsi_seat_rest(tsi_seat *seat, tsi_seat_state from);

/* So do these. A borrowed seat is LENT; NULL if none is idle. */
tsi_seat *tsi_seat_borrow(void);
bool tsi_pool_drained(void);
void tsi_pool_wake_drainer(void); /* if it is drained */

/* Releases the pool's lock, and unparks the worker of a seat that was roused, if one was. */
void tsi_pool_unlock(tsi_seat *roused);

/* ---- guest.c ---- */

void tsi_guest_wait(tsi_thread *thread, tsi_waiter *waiter, const tsi_wait_plan *plan);
void tsi_guest_pump(tsi_thread *thread);

/* Parks until the guest's waiter is woken, and works whenever there is something that needs it. */
void tsi_guest_stay_on_call(tsi_guest *guest);

/* Blocks until the guest has a seat, and returns that. */
tsi_seat *tsi_guest_await_seat(tsi_guest *guest);

/* These need the pool's lock. */
void tsi_guest_poke(tsi_guest *guest);
void tsi_guest_grant(tsi_guest *guest, tsi_seat *seat);

/* Makes one thread look again, if it is a guest, or all guests for NULL. */
void tsi_guests_poke(const tsi_thread *thread);

/* ---- guest_jobs.c ---- */

/* A seated guest's next job; NULL if none is ready, or if it should leave. */
tsi_job *tsi_guest_find(tsi_thread *thread);

/* The same after a brief spin; NULL ends its loop. */
tsi_job *tsi_guest_next(tsi_thread *thread);

/* With single_threaded. Needs the pool's lock. */
tsi_guest *tsi_guest_wanting_seat(void);

#endif
