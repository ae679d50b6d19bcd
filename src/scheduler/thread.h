/* Threads, their roles, and the fibers that they run. The words are in the glossary of docs/architecture.md. */
#ifndef TSI_THREAD_H
#define TSI_THREAD_H

#include "base/heap.h"
#include "base/pages.h"
#include "fiber/stack.h"
#include "platform/exceptions.h"
#include "scheduler/queues/mailbox.h"

typedef struct tsi_seat tsi_seat;
typedef struct tsi_join tsi_join;
typedef struct tsi_waiter tsi_waiter;

/* What a thread does in ts. tsi_serve asks the three functions; the rest says what its bodies may do. */
typedef struct tsi_role {
    /* NULL if none is ready. Never waits. */
    tsi_job *(*next_job)(tsi_thread *thread);
    /* After that, and on the thread's own stack: spins, and parks once at most. `seen` is what the parker held
     * before the look for a job, so parking returns at once if the thread has been woken since. */
    tsi_job *(*idle)(tsi_thread *thread, unsigned seen);
    bool (*should_leave)(tsi_thread *thread);
    /* Only for a role of outside threads: takes the role, serves until the join is over, and drops it. */
    void (*visit)(tsi_thread *thread, tsi_join *join);

    tsi_mailbox *mailbox;    /* where its jobs come from; NULL: the pool's queues, for which it needs a seat */
    bool resumes_own_bodies; /* those that suspend come back through the thread's own mailbox */
    bool can_be_replaced;    /* other threads do its work while it waits or blocks */
    bool is_visitor;         /* the thread will leave ts, and would take any unfinished body away with it */
    bool runs_loops_alone;   /* its loops get no help */
} tsi_role;

/* Whether a suspended body may resume on another thread. Bodies on one fiber combine theirs with `|`, which gives
 * the strictest. */
typedef enum tsi_mobility {
    TSI_MIGRATES = 0,
    TSI_STAYS = 1, /* The default. It moves only if its thread is blocked in a scope, or has left ts. */
    TSI_PINNED = 3
} tsi_mobility;

/* Followed in memory by the `locals_size` bytes that the layers above keep for each fiber. */
typedef struct tsi_fiber {
    tsi_stack stack;
    tsi_owner owner; /* of the work at the bottom of its stack */
    bool in_scope;   /* a blocking scope is open */

    /* While it is suspended. */
    tsi_job resume;
    ts_priority priority;
    tsi_mobility mobility;
    tsi_mailbox *destination; /* where it goes when woken; NULL: the pool's queues */
    const tsi_role *role;     /* that it ran under */
    tsi_thread *home;         /* the thread that it ran on, which may be gone unless `is_resident` */
    bool is_resident;         /* it is among that thread's `resident_bodies` */
    bool is_joining;          /* its wait began as a join */
    tsi_join *join;           /* until that lapses */
    bool notes_ready_time;
    uint64_t ready_time;
    TSI_WATCH_FIELD(tsi_atomic pinned_to) /* `home`, if it is TSI_PINNED; 0 while it runs */
} tsi_fiber;

/* The part of a thread that others reach. That of a thread which ts makes exists before the thread does. */
typedef struct tsi_remote {
    tsi_parker parker;
    tsi_mailbox mailbox;
    tsi_reader reader;
    tsi_atomic
        floor; /* While it idles: the least urgent ts_priority that it may start, or 0 if it has no suspended body. */

    /* Written under the pool's lock: see seats/seats.c. */
    tsi_seat *own_seat;  /* a worker's, which uses no other */
    tsi_atomic kept;     /* the tsi_seat that it is the keeper of */
    tsi_atomic assigned; /* a tsi_seat that it has yet to pick up */
    tsi_taken delegated; /* a job that came with that seat */
    ts_priority wants;   /* the priority of its request for a seat, or 0 */
    tsi_node among_requests;
} tsi_remote;

/* Private to its thread, except while that is blocked: see blocking.c. All zero on a thread that has never been in ts.
 */
struct tsi_thread {
    tsi_fiber *fiber;           /* the running one; NULL on the thread's own stack */
    tsi_seat *seat;             /* the one that it holds */
    tsi_cache *cache;           /* that seat's */
    int *errno_address;         /* see tsi_errno_on */
    tsi_exceptions *exceptions; /* see tsi_exceptions_on */
    const tsi_role *role;       /* NULL outside ts */
    tsi_remote *remote;
    tsi_owner last_owner; /* that it has made */

    tsi_list joins;       /* that it works for, the latest first */
    tsi_list saved_joins; /* those of its other role, while it serves the main thread's duty */
    tsi_owner works_for;  /* the owner of the latest */
    unsigned join_count;  /* of those that are bodies', and not exclusive */

    size_t resident_bodies;           /* suspended, and due back through its mailbox */
    size_t suspended[TSI_PRIORITIES]; /* those of them that are not joining */

    struct tsi_duty *duty; /* the work that it is dedicated to, if any */
    unsigned duty_jobs;    /* that it has taken lately */
    tsi_reader duty_reader;

    TSI_WATCH_FIELD(bool is_pumping) /* It is in ts_pump itself. */
    bool is_yielding;                /* It is in tsi_pump_briefly, which should now end. */
    unsigned yields_left;            /* Until `is_yielding` is set; 0 if yields are not being counted. */

    bool is_counted;                /* among the pool's `unseated` */
    bool is_lending;                /* among its `lenders` */
    tsi_seat *vacated;              /* see seats/vacancy.c */
    tsi_seat *indexed;              /* whose index its present job uses: see seats/index.c */
    ts_priority delegated_priority; /* of the job that its seat came with, or 0 */
    unsigned sorts;                 /* how many of the pool's it has applied to its mailbox: see fairness.c */
    uint64_t goes_unseated_until;   /* likewise */
    tsi_fiber *spare;               /* for its next job */
    uint64_t shares_core_until;     /* see seats/spin.c */
    unsigned lost_races;            /* likewise */
    unsigned idle_cpu;              /* see seats/cpus.c */
    bool has_body_on_own_stack;     /* see tsi_own_stack_begin */

    /* See blocking.c. */
    bool is_watched;
    tsi_node among_blocked;
    uint64_t stuck_since;

    /* Left for the code that a switch arrives in. */
    tsi_fiber *retired;   /* Has no body on it, and can be reused. */
    tsi_waiter *leaving;  /* That of the fiber which has just been left. */
    tsi_waiter *deferred; /* Like `leaving`, but acted on only after the job that its fiber waits for. */
    tsi_job *handed;      /* To run next, without asking the role. */

    tsi_spare_pages spare_pages; /* Empty while it is on its own stack. */

    tsi_stack own_stack;
    tsi_remote own_remote; /* an outside thread's */
};

/* The calling thread. A wait may move the caller, so ask again afterwards. */
tsi_thread *tsi_thread_self(void);

/* What that returns. Only a TSI_NOINLINE function may use it directly, and only before it first waits. */
extern TSI_THREAD_LOCAL tsi_thread tsi_this_thread;

static inline tsi_page_source tsi_page_source_of(tsi_thread *thread)
{
    return (tsi_page_source){thread->fiber ? &thread->spare_pages : NULL, thread->cache};
}

/* Threads take owners from the pool's counter in batches of this much. */
enum { TSI_OWNER_BATCH = 1 << 16 };
tsi_owner tsi_owner_batch(void);

static inline tsi_owner tsi_owner_new(tsi_thread *thread)
{
    if (TSI_UNLIKELY(thread->last_owner % TSI_OWNER_BATCH == 0)) {
        thread->last_owner = tsi_owner_batch();
    }
    return thread->last_owner += TSI_RELATIONS;
}

/* The ownership of a job that the calling code makes. */
static inline tsi_ownership tsi_ownership_here(const tsi_thread *thread, tsi_relation relation)
{
    return (thread->fiber ? thread->fiber->owner : TSI_NO_OWNER) + relation;
}

/* For a fiber that is or has just been suspended: whether only the thread that it ran on was to resume it. */
static inline bool tsi_fiber_needs_home(const tsi_fiber *fiber)
{
    return fiber->destination ? fiber->destination != fiber->role->mailbox || fiber->role->is_visitor
                              : fiber->mobility != TSI_MIGRATES;
}

/* Whether work that no other thread may run could become ready while this one is busy. */
static inline bool tsi_thread_has_dependants(const tsi_thread *thread)
{
    return thread->resident_bodies | (uintptr_t)thread->duty;
}

static inline void tsi_count_yield(tsi_thread *thread)
{
    if (TSI_UNLIKELY(thread->yields_left)) {
        thread->is_yielding = --thread->yields_left == 0;
    }
}

/* Whether the running body is the pool's, as opposed to main-thread or background work. */
static inline bool tsi_runs_pool_work(const tsi_thread *thread)
{
    return thread->fiber && !thread->role->mailbox && !thread->fiber->in_scope;
}

#endif
