/* Idle stacks wait in their seat's cache, then in a shared list; the rest go back to
 * the system. Everything shared is under `pool.lock`. Stacks are mapped and unmapped outside it. */
#include "fiber/stack.h"

#include "base/error.h"
#include "base/heap.h"
#include "base/lock.h"

#include <string.h>

enum { CACHED_PER_SEAT = 8, KEPT_IDLE = 1024, KEPT_LARGE = 8, CACHED_SHARE = 16 };

static struct {
    tsi_stack_pool_config config;
    unsigned cache_size; /* small enough that idle caches cannot use up the limit */
    tsi_lock lock;
    tsi_list all;
    size_t count; /* includes stacks being made */
    tsi_stack_cache idle;
    tsi_stack_cache idle_large;
} pool;
TSI_FORGET_AT_FORK(pool);

static void push(tsi_stack_cache *cache, tsi_stack *stack)
{
    stack->next_idle = cache->first;
    cache->first = stack;
    cache->count++;
}

static tsi_stack *pop(tsi_stack_cache *cache)
{
    tsi_stack *stack = cache->first;
    if (stack) {
        cache->first = stack->next_idle;
        cache->count--;
    }
    return stack;
}

static tsi_stack *make(size_t large_size)
{
    const size_t stack_size = large_size ? large_size : pool.config.stack_size;
    tsi_stack *stack = tsi_block_allocate(NULL, pool.config.record_size);
    if (!stack) {
        tsi_error_record(TS_NO_MEMORY, "no memory for a stack's record");
        return NULL;
    }
    memset(stack, 0, pool.config.record_size);
    const int error = tsi_stack_create(stack, stack_size, pool.config.main);
    if (error) {
        tsi_error_record(TS_SYSTEM_ERROR, "the system refused a stack of %zu bytes: %s", stack_size, strerror(error));
        tsi_free(NULL, stack);
        return NULL;
    }
    stack->large_size = large_size;
    return stack;
}

static void unmake(tsi_stack *stack)
{
    tsi_stack_destroy(stack);
    tsi_free(NULL, stack);
}

void tsi_stack_pool_open(const tsi_stack_pool_config *config)
{
    const size_t share = config->limit / CACHED_SHARE / config->cache_count;
    pool.config = *config;
    pool.cache_size = share < CACHED_PER_SEAT ? (unsigned)share : CACHED_PER_SEAT;
}

void tsi_stack_pool_close(void)
{
    tsi_lock_acquire(&pool.lock);
    tsi_list all = pool.all;
    pool.all = (tsi_list){0};
    pool.idle = (tsi_stack_cache){0};
    pool.idle_large = (tsi_stack_cache){0};
    pool.count = 0;
    tsi_lock_release(&pool.lock);
    while (all.first) {
        unmake(TSI_CONTAINER(tsi_list_pop(&all), tsi_stack, in_pool));
    }
}

static tsi_stack *pop_large(size_t size)
{
    tsi_stack **link = &pool.idle_large.first;
    while (*link && (*link)->large_size < size) {
        link = &(*link)->next_idle;
    }
    tsi_stack *stack = *link;
    if (stack) {
        *link = stack->next_idle;
        pool.idle_large.count--;
    }
    return stack;
}

static TSI_NOINLINE tsi_stack *take_shared(size_t large_size)
{
    tsi_lock_acquire(&pool.lock);
    tsi_stack *stack = large_size ? pop_large(large_size) : pop(&pool.idle);
    const bool grow = !stack && pool.count < pool.config.limit;
    pool.count += grow;
    tsi_lock_release(&pool.lock);

    if (grow) {
        stack = make(large_size);
        tsi_lock_acquire(&pool.lock);
        if (stack) {
            tsi_list_append(&pool.all, &stack->in_pool);
        } else {
            pool.count--;
        }
        tsi_lock_release(&pool.lock);
    } else if (!stack) {
        tsi_error_record(TS_LIMIT, "all %zu stacks that max_stacks allows are in use", pool.config.limit);
    }
    return stack;
}

tsi_stack *tsi_stack_take(tsi_stack_cache *cache) { return cache && cache->first ? pop(cache) : take_shared(0); }

tsi_stack *tsi_stack_take_large(size_t stack_size) { return take_shared(stack_size); }

static TSI_NOINLINE void give_shared(tsi_stack *stack)
{
    tsi_lock_acquire(&pool.lock);
    tsi_stack_cache *idle = stack->large_size ? &pool.idle_large : &pool.idle;
    const bool keep = idle->count < (stack->large_size ? KEPT_LARGE : KEPT_IDLE);
    if (keep) {
        push(idle, stack);
    } else {
        tsi_list_remove(&pool.all, &stack->in_pool);
        pool.count--;
    }
    tsi_lock_release(&pool.lock);
    if (!keep) {
        unmake(stack);
    }
}

void tsi_stack_give(tsi_stack_cache *cache, tsi_stack *stack)
{
    if (cache && cache->count < pool.cache_size && !stack->large_size) {
        push(cache, stack);
    } else {
        give_shared(stack);
    }
}

#if TSI_WATCHING

const tsi_list *tsi_stack_pool_lock(void)
{
    tsi_lock_acquire(&pool.lock);
    return &pool.all;
}

void tsi_stack_pool_unlock(void) { tsi_lock_release(&pool.lock); }

#endif
