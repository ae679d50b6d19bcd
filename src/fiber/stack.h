/* The stacks of fibers: contexts that the sanitizers know about, and the pool that recycles them. */
#ifndef TSI_STACK_H
#define TSI_STACK_H

#include "base/hooks.h"
#include "base/list.h"
#include "platform/context.h"

#include <ts/status.h>

typedef struct tsi_stack {
    tsi_context context;
    void (*main)(struct tsi_stack *stack);
    tsi_node in_pool; /* among all stacks, in use or not */
    struct tsi_stack *next_idle;
    TSI_WATCH_FIELD(struct tsi_visit *visit) /* set while the harness enters it for a stack trace */
    size_t large_size;                       /* what was asked of tsi_stack_take_large, or 0 */
    /* For AddressSanitizer, which the program may have even if ts does not. */
    void *fake_stack;
    struct tsi_stack *came_from;
    const void *stack_bottom;
    size_t stack_size;
#if TSI_TSAN
    void *sanitizer_fiber;
#endif
} tsi_stack;

/* `main` runs at the first switch to the stack, and never returns. Returns 0, or an errno value. */
int tsi_stack_create(tsi_stack *stack, size_t stack_size, void (*main)(tsi_stack *stack));
void tsi_stack_destroy(tsi_stack *stack);

/* Lets the calling thread's own stack switch to pooled ones and be switched back to. */
bool tsi_stack_adopt_thread(tsi_stack *stack);
void tsi_stack_release_thread(tsi_stack *stack);

void tsi_stack_switch(tsi_stack *from, tsi_stack *to);

/* The same, from a pooled stack that has nothing of the user's on it. */
void tsi_stack_retire(tsi_stack *from, tsi_stack *to);

/* The same, for collector.c. */
void tsi_stack_switch_unannounced(tsi_stack *from, tsi_stack *to);

/* The unused part of a pooled stack, which must be the running one. */
static inline size_t tsi_stack_left(const tsi_stack *stack)
{
    return (size_t)(TSI_STACK_POINTER() - stack->context.stack_low);
}

/* ---- The pool ---- */

typedef struct tsi_stack_pool_config {
    size_t record_size; /* of the caller's struct that starts with a tsi_stack; zeroed when new */
    size_t stack_size;
    size_t limit;
    unsigned cache_count;
    void (*main)(tsi_stack *stack);
} tsi_stack_pool_config;

/* A few idle stacks that belong to one seat. All zero is empty. */
typedef struct tsi_stack_cache {
    tsi_stack *first;
    unsigned count;
} tsi_stack_cache;

void tsi_stack_pool_open(const tsi_stack_pool_config *config);

/* Destroys every stack, cached ones included. None may be running. */
void tsi_stack_pool_close(void);

/* A recycled stack carries on from where it was left, and a new one starts at `main`. NULL, with the
 * error recorded, if there is no stack. The cache may be NULL. */
tsi_stack *tsi_stack_take(tsi_stack_cache *cache);

/* The same, of at least that size. */
tsi_stack *tsi_stack_take_large(size_t stack_size);

/* The stack must have been left. */
void tsi_stack_give(tsi_stack_cache *cache, tsi_stack *stack);

/* For the harness: the list of all stacks, by `in_pool`, which stays as it is until the unlock. */
const tsi_list *tsi_stack_pool_lock(void);
void tsi_stack_pool_unlock(void);

#endif
