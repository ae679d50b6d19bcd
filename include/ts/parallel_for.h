/* Loops and fork-join calls that spread over the workers. They nest, and their chunks may wait. */
#ifndef TS_PARALLEL_FOR_H
#define TS_PARALLEL_FOR_H

#include <ts/task.h>

TS_BEGIN_DECLS

/* `slot` is below the call's width and exclusive while the chunk runs. For temporary memory, use ts_scratch. */
typedef void (*ts_range_fn)(size_t begin, size_t end, unsigned slot, void *arg);

typedef enum ts_balance {
    TS_BALANCE_GUIDED = 0, /* chunks of up to about 100 microseconds, which shrink towards the end */
    TS_BALANCE_EVEN,       /* one chunk per slot */
    TS_BALANCE_SINGLE      /* one grain per chunk */
} ts_balance;

typedef struct ts_parallel_options {
    const char *name;     /* must last for the call; an async loop copies it as a task does */
    ts_priority priority; /* default: the caller's */
    ts_balance balance;
    size_t grain;         /* smallest chunk, but for the last; 0: 1 */
    unsigned max_workers; /* the width, if that is below ts_worker_count(); 0: no limit */
    ts_token *token;      /* stops the claiming of chunks; TS_CANCELLED only if some were skipped */
    size_t arg_size;      /* non-zero: the chunks share one copy of *arg */
    ts_destroy_fn arg_destroy;
    ts_construct_fn arg_construct; /* as for a task */
    bool borrow;                   /* see ts_parallel_for_async; a blocking loop always does */
    void *reserved[6];
} ts_parallel_options;

/* Calls fn on chunks that cover [0, count), and waits for them. The chunks share the caller's grants
 * and floating-point mode. Other work may start between them, but on another thread: the caller's
 * runs only this loop, so a lock may be held across it unless a chunk waits for something other than a
 * loop. A chunk that fails skips those not yet claimed. A
 * count of 0 calls nothing; one above PTRDIFF_MAX, as a negative int becomes, is TS_INVALID. */
#define ts_parallel_for(...) ts_parallel_for_at(TS_SITE, __VA_ARGS__)
TS_API ts_status ts_parallel_for_at(ts_site site, size_t count, ts_range_fn fn, void *arg,
                                    const ts_parallel_options *options);

/* The same loop as a task. It never waits, and its chunks hold no grant.
 *
 * With `borrow`, they share the grants and token that the caller has now, as a blocking loop's do. The caller may go on
 * touching those objects but, like a chunk, may start no write access on them until the loop has ended. Its body does
 * not end before the loop does, and ending a guard that the loop has borrowed is fatal. If a guard was open at the
 * start, the chunks may not wait, and ts_join and ts_await of the loop are allowed under a guard. */
#define ts_parallel_for_async(...) ts_parallel_for_async_at(TS_SITE, __VA_ARGS__)
TS_API TS_MUST_USE ts_task *ts_parallel_for_async_at(ts_site site, size_t count, ts_range_fn fn, void *arg,
                                                     const ts_parallel_options *options);

typedef struct ts_branch {
    ts_task_fn fn;
    void *arg;
} ts_branch;

typedef struct ts_invoke_options {
    const char *name;     /* must last for the call */
    ts_priority priority; /* default: the caller's */
    ts_token *token;
    void *reserved[8];
} ts_invoke_options;

/* Calls each branch once and waits for all, as a loop with one branch to a chunk does: under the
 * caller's grants, in parallel where workers are free, and otherwise one after another. */
#define ts_parallel_invoke(...) ts_parallel_invoke_at(TS_SITE, __VA_ARGS__)
TS_API ts_status ts_parallel_invoke_at(ts_site site, const ts_branch *branches, size_t count,
                                       const ts_invoke_options *options);

TS_END_DECLS

#endif
