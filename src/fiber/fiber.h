/* Fibers: contexts that the sanitizers know about, and the pool that recycles their stacks. */
#ifndef TSI_FIBER_H
#define TSI_FIBER_H

#include "base/hooks.h"
#include "base/list.h"
#include "platform/context.h"

#include <ts/status.h>

typedef struct tsi_fiber {
    tsi_context context;
    void (*main)(struct tsi_fiber *fiber);
    tsi_node in_pool; /* among all fibers, in use or not */
    struct tsi_fiber *next_idle;
    TSI_WATCH_FIELD(struct tsi_visit *visit) /* set while the harness enters it for a stack trace */
    size_t large_size;                       /* what was asked of tsi_fiber_take_large, or 0 */
#if TSI_ASAN
    void *fake_stack;
    struct tsi_fiber *came_from;
    const void *stack_bottom;
    size_t stack_size;
#endif
#if TSI_TSAN
    void *sanitizer_fiber;
#endif
} tsi_fiber;

/* `main` runs at the first switch to the fiber, and never returns. Returns 0, or an errno value. */
int tsi_fiber_create(tsi_fiber *fiber, size_t stack_size, void (*main)(tsi_fiber *fiber));
void tsi_fiber_destroy(tsi_fiber *fiber);

/* Lets the calling thread's own stack switch to fibers and be switched back to. */
bool tsi_fiber_adopt_thread(tsi_fiber *fiber);
void tsi_fiber_release_thread(tsi_fiber *fiber);

void tsi_fiber_switch(tsi_fiber *from, tsi_fiber *to);

/* The unused stack of a pooled fiber, which must be the running one. */
static inline size_t tsi_fiber_stack_left(const tsi_fiber *fiber)
{
    return (size_t)(TSI_STACK_POINTER() - fiber->context.stack_low);
}

/* ---- The pool ---- */

typedef struct tsi_fiber_pool_config {
    size_t record_size; /* of the caller's struct that starts with a tsi_fiber; zeroed when new */
    size_t stack_size;
    size_t limit;
    unsigned cache_count;
    void (*main)(tsi_fiber *fiber);
} tsi_fiber_pool_config;

/* A few idle fibers that belong to one seat. All zero is empty. */
typedef struct tsi_fiber_cache {
    tsi_fiber *first;
    unsigned count;
} tsi_fiber_cache;

void tsi_fiber_pool_open(const tsi_fiber_pool_config *config);

/* Destroys every fiber, cached ones included. None may be running. */
void tsi_fiber_pool_close(void);

/* A recycled fiber carries on from where it was left, and a new one starts at `main`. NULL, with the
 * error recorded, if there is no stack. The cache may be NULL. */
tsi_fiber *tsi_fiber_take(tsi_fiber_cache *cache);

/* The same, with at least that much stack. */
tsi_fiber *tsi_fiber_take_large(size_t stack_size);

/* The fiber must have been left. */
void tsi_fiber_give(tsi_fiber_cache *cache, tsi_fiber *fiber);

/* For the harness: the list of all fibers, by `in_pool`, which stays as it is until the unlock. */
const tsi_list *tsi_fiber_pool_lock(void);
void tsi_fiber_pool_unlock(void);

#endif
