/* The process's one pool of workers.
 *
 * Throughout these headers a call that "waits" suspends the calling task, which later resumes on the same
 * thread, and frees its worker; on any other thread it blocks. An options pointer may be NULL, and zero in any field is
 * the default. Scheduling work while no scheduler runs is fatal. */
#ifndef TS_SCHEDULER_H
#define TS_SCHEDULER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <ts/status.h>

TS_BEGIN_DECLS

#define TS_MAX_WORKERS 1024

/* Ready work starts in this order, but none waits long. Work inherits the priority of whatever waits for it. */
typedef enum ts_priority {
    TS_PRIORITY_DEFAULT = 0, /* normal, unless the options struct says otherwise */
    TS_PRIORITY_HIGH,
    TS_PRIORITY_NORMAL,
    TS_PRIORITY_LOW
} ts_priority;

/* Where a task or node runs, from its start to its end. */
typedef enum ts_affinity {
    TS_AFFINITY_ANY = 0,
    TS_AFFINITY_MAIN,       /* the thread that created the scheduler, while it waits in ts or pumps */
    TS_AFFINITY_BACKGROUND, /* the background pool, which the config must ask for */
    TS_AFFINITY_WORKER      /* the thread of the worker that the options name */
} ts_affinity;

typedef enum ts_idle_policy {
    TS_IDLE_SPIN_THEN_BLOCK = 0, /* idle workers look for work briefly, then sleep */
    TS_IDLE_SPIN,                /* idle workers keep looking: lowest latency, and busy cores */
    TS_IDLE_HANDOFF              /* one looks; on finding work it wakes the next to look */
} ts_idle_policy;

/* Called from any thread, one call at a time. Neither function may call ts. Stacks come from the system, and the C
 * library uses its own heap as it starts threads or reads files for ts. */
typedef struct ts_allocator {
    void *(*allocate)(size_t size, size_t alignment, void *user); /* NULL refuses */
    void (*deallocate)(void *memory, size_t size, void *user);
    void *user;
    void *reserved[8];
} ts_allocator;

/* What a conservative garbage collector gives ts, so that it can see the stacks of tasks: see also ts_scan_stacks.
 * All four functions are required, and none may call ts. A stack's base is the address just above its oldest frame.
 *
 * ts calls `lock` before a thread changes stacks. On the new stack it calls `set_base`, and then `unlock`. It also
 * takes the lock at other times, even on threads that run no bodies, but never twice on one thread. */
typedef struct ts_collector {
    void (*lock)(void *user); /* waits out a collection, and lets none begin; several threads may hold it at once */
    void (*unlock)(void *user);
    void *(*get_base)(void *user);            /* the calling thread's, on a stack that is not ts's; before `lock` */
    void (*set_base)(void *base, void *user); /* the calling thread's stack now runs from its stack pointer to here */
    void *user;
    void *reserved[8];
} ts_collector;

/* Called on a thread that ts made, before its first body or after its last. `worker` is -1 on a
 * background or standby thread. A hook must not schedule work or wait in ts. */
typedef void (*ts_thread_fn)(int worker, void *arg);

/* With single_threaded, any calling thread may start any task. A pinned one resumes only when that
 * same thread next waits or pumps, so a thread must not exit while such tasks are suspended. */
typedef struct ts_scheduler_config {
    unsigned workers;     /* threads running tasks at once; 0: the CPUs this process may use */
    bool single_threaded; /* no threads: work runs on callers that wait, poll or pump */
    bool no_migration;    /* every body is pinned */
    ts_idle_policy idle_policy;
    size_t stack_size;             /* every body starts with at least this much; 0: 256 KiB; 16 KiB to 1 GiB */
    const ts_allocator *allocator; /* copied; must keep working until the last handle is gone */
    size_t max_stacks;             /* each suspended task keeps one; 0: 131,072 */
    unsigned background_workers;   /* threads at the lowest OS priority, for TS_AFFINITY_BACKGROUND */
    bool bind_workers;             /* each worker stays on one CPU: fast cores first, siblings last; Linux, Windows */
    const char *thread_name;       /* threads are "NAME worker 0" and so on; copied, up to 31 bytes; NULL: "ts" */
    ts_thread_fn on_thread_start;
    ts_thread_fn on_thread_stop;
    void *thread_user;
    const struct ts_profiler *profiler; /* copied; see ts/profiler.h */
    uint64_t shuffle_seed;              /* checked builds: single_threaded, in a random order; 0: $TS_SHUFFLE, or off */
    bool may_migrate;                   /* every body has may_migrate; no_migration overrides this */
    const ts_collector *collector;      /* copied; used until ts_scheduler_destroy returns */
    void *reserved[6];
} ts_scheduler_config;

/* Starts the workers. Every task begins in the floating-point mode that the caller has now.
 * TS_INVALID if a scheduler is running or the config is bad (single_threaded allows 0 or 1
 * workers), TS_LIMIT above TS_MAX_WORKERS, TS_NO_MEMORY, or TS_SYSTEM_ERROR. A collector with an
 * allocator is also TS_INVALID while anything is left that ts made on the C heap.
 *
 * A child that is forked while a scheduler runs has none. It may create its own, but must not use or
 * free any handle from before the fork. Forked from inside a body, it may only exec or _exit. */
TS_API ts_status ts_scheduler_create(const ts_scheduler_config *config);

/* Cancels timers and gates, waits for all other work, and stops the workers. Handles and objects
 * may outlive it. Does nothing if no scheduler runs; fatal from inside a task. */
TS_API void ts_scheduler_destroy(void);

/* True until ts_scheduler_destroy has waited for all work, so a task cannot use it to know when to stop. */
TS_API bool ts_scheduler_running(void);

/* The running scheduler's config with its defaults filled in; all zero if none runs. */
TS_API ts_scheduler_config ts_scheduler_current_config(void);

/* Never 0 while a scheduler runs. */
TS_API unsigned ts_worker_count(void);

/* Below ts_worker_count() and exclusive until the caller next waits. -1 off the pool: outside any
 * task, in main-thread and background work, and in a blocking scope or call. It blocks
 * if more bodies than that are running and every index is in use. It is for a library that
 * demands an index; for temporary memory, use ts_scratch. */
TS_API int ts_worker_index(void);

/* Runs, until none is ready, the work that needs the caller: TS_AFFINITY_MAIN work on the thread that
 * created the scheduler, and with single_threaded all other work and due timers too, unless another
 * thread is running them. Never waits, and does nothing inside a task. */
TS_API void ts_pump(void);

/* The memory from `low` up to, but not including, `high`. */
typedef void (*ts_scan_fn)(void *low, void *high, void *arg);

/* For a collector's search for roots: calls fn with the part in use of each stack that a thread has left and will need
 * again, which includes the registers that it had. Those are the stacks of suspended bodies, and the own stacks of
 * threads that are running bodies. No thread may hold the `lock` of the config's collector on ts's behalf meanwhile.
 * Takes no lock and allocates nothing, so the world may be stopped. Finds nothing without a collector or a scheduler.
 */
TS_API void ts_scan_stacks(ts_scan_fn fn, void *arg);

TS_END_DECLS

#endif
