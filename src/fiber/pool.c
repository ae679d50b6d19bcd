/* Idle fibers wait in their seat's cache, then in a shared list; the rest give their stacks back to
 * the system. Everything shared is under `pool.lock`. Stacks are mapped and unmapped outside it. */
#include "fiber/fiber.h"

#include "base/error.h"
#include "base/heap.h"
#include "base/lock.h"

#include <string.h>

enum { CACHED_PER_SEAT = 8, KEPT_IDLE = 1024, KEPT_LARGE = 8, CACHED_SHARE = 16 };

static struct {
    tsi_fiber_pool_config config;
    unsigned cache_size; /* small enough that idle caches cannot use up the limit */
    tsi_lock lock;
    tsi_list all;
    size_t count; /* includes fibers being made */
    tsi_fiber_cache idle;
    tsi_fiber_cache idle_large;
} pool;
TSI_FORGET_AT_FORK(pool);

static void push(tsi_fiber_cache *cache, tsi_fiber *fiber)
{
    fiber->next_idle = cache->first;
    cache->first = fiber;
    cache->count++;
}

static tsi_fiber *pop(tsi_fiber_cache *cache)
{
    tsi_fiber *fiber = cache->first;
    if (fiber) {
        cache->first = fiber->next_idle;
        cache->count--;
    }
    return fiber;
}

static tsi_fiber *make(size_t large_size)
{
    const size_t stack_size = large_size ? large_size : pool.config.stack_size;
    tsi_fiber *fiber = tsi_block_allocate(NULL, pool.config.record_size);
    if (!fiber) {
        tsi_error_record(TS_NO_MEMORY, "no memory for a stack's record");
        return NULL;
    }
    memset(fiber, 0, pool.config.record_size);
    const int error = tsi_fiber_create(fiber, stack_size, pool.config.main);
    if (error) {
        tsi_error_record(TS_SYSTEM_ERROR, "the system refused a stack of %zu bytes: %s", stack_size, strerror(error));
        tsi_free(NULL, fiber);
        return NULL;
    }
    fiber->large_size = large_size;
    return fiber;
}

static void unmake(tsi_fiber *fiber)
{
    tsi_fiber_destroy(fiber);
    tsi_free(NULL, fiber);
}

void tsi_fiber_pool_open(const tsi_fiber_pool_config *config)
{
    const size_t share = config->limit / CACHED_SHARE / config->cache_count;
    pool.config = *config;
    pool.cache_size = share < CACHED_PER_SEAT ? (unsigned)share : CACHED_PER_SEAT;
}

void tsi_fiber_pool_close(void)
{
    tsi_lock_acquire(&pool.lock);
    tsi_list all = pool.all;
    pool.all = (tsi_list){0};
    pool.idle = (tsi_fiber_cache){0};
    pool.idle_large = (tsi_fiber_cache){0};
    pool.count = 0;
    tsi_lock_release(&pool.lock);
    while (all.first) {
        unmake(TSI_CONTAINER(tsi_list_pop(&all), tsi_fiber, in_pool));
    }
}

static tsi_fiber *pop_large(size_t size)
{
    tsi_fiber **link = &pool.idle_large.first;
    while (*link && (*link)->large_size < size) {
        link = &(*link)->next_idle;
    }
    tsi_fiber *fiber = *link;
    if (fiber) {
        *link = fiber->next_idle;
        pool.idle_large.count--;
    }
    return fiber;
}

static TSI_NOINLINE tsi_fiber *take_shared(size_t large_size)
{
    tsi_lock_acquire(&pool.lock);
    tsi_fiber *fiber = large_size ? pop_large(large_size) : pop(&pool.idle);
    const bool grow = !fiber && pool.count < pool.config.limit;
    pool.count += grow;
    tsi_lock_release(&pool.lock);

    if (grow) {
        fiber = make(large_size);
        tsi_lock_acquire(&pool.lock);
        if (fiber) {
            tsi_list_append(&pool.all, &fiber->in_pool);
        } else {
            pool.count--;
        }
        tsi_lock_release(&pool.lock);
    } else if (!fiber) {
        tsi_error_record(TS_LIMIT, "all %zu stacks that max_stacks allows are in use", pool.config.limit);
    }
    return fiber;
}

tsi_fiber *tsi_fiber_take(tsi_fiber_cache *cache) { return cache && cache->first ? pop(cache) : take_shared(0); }

tsi_fiber *tsi_fiber_take_large(size_t stack_size) { return take_shared(stack_size); }

static TSI_NOINLINE void give_shared(tsi_fiber *fiber)
{
    tsi_lock_acquire(&pool.lock);
    tsi_fiber_cache *idle = fiber->large_size ? &pool.idle_large : &pool.idle;
    const bool keep = idle->count < (fiber->large_size ? KEPT_LARGE : KEPT_IDLE);
    if (keep) {
        push(idle, fiber);
    } else {
        tsi_list_remove(&pool.all, &fiber->in_pool);
        pool.count--;
    }
    tsi_lock_release(&pool.lock);
    if (!keep) {
        unmake(fiber);
    }
}

void tsi_fiber_give(tsi_fiber_cache *cache, tsi_fiber *fiber)
{
    if (cache && cache->count < pool.cache_size && !fiber->large_size) {
        push(cache, fiber);
    } else {
        give_shared(fiber);
    }
}

#if TSI_WATCHING

const tsi_list *tsi_fiber_pool_lock(void)
{
    tsi_lock_acquire(&pool.lock);
    return &pool.all;
}

void tsi_fiber_pool_unlock(void) { tsi_lock_release(&pool.lock); }

#endif
