/* All of ts's memory but its stacks.
 *
 * A heap is the scheduler's allocator plus pools of blocks in a few sizes. It lives until its last
 * block is freed, which may be long after the scheduler has gone. While no heap is open, memory
 * comes from the C heap. Each seat has a cache of blocks; other threads pass NULL and take a lock. */
#ifndef TSI_HEAP_H
#define TSI_HEAP_H

#include "base/audit_hooks.h"
#include "base/blocks.h"

#include <ts/scheduler.h>

/* Makes a heap the source of all new memory. False if the allocator, which may be NULL, refuses. */
bool tsi_heap_open(const ts_allocator *allocator, unsigned cache_count);

/* Every cache must have been flushed. */
void tsi_heap_close(void);

/* Whether anything is left that was made while no heap was open, or in a heap that had no allocator. */
bool tsi_c_heap_is_in_use(void);

void tsi_cache_init(tsi_cache *cache);
void tsi_cache_flush(tsi_cache *cache);

/* Pooled memory, for what comes and goes every frame. Aligned as by malloc; NULL if there is none. */
static inline void *tsi_block_allocate(tsi_cache *cache, size_t size)
{
    const size_t size_class = tsi_class_of(size);
    if (TSI_UNLIKELY(!cache || size_class == TSI_UNPOOLED)) {
        return tsi_block_allocate_uncached(size, size_class);
    }
    tsi_free_block *block = cache->bins[size_class].current;
    if (TSI_UNLIKELY(!block) && !(block = tsi_cache_refill(cache, size_class))) {
        return NULL;
    }
    cache->bins[size_class].current = block->next;
    TSI_HOOK(tsi_header_of(block)->tag.kind = 0);
    ASAN_UNPOISON_MEMORY_REGION(block, size);
    TSI_AUDIT(forget(block, size));
    return block;
}

/* The block that tsi_block_allocate would return with no call; NULL if there is none. */
static inline const void *tsi_block_at_hand(const tsi_cache *cache, size_t size)
{
    const size_t size_class = tsi_class_of(size);
    return cache && size_class != TSI_UNPOOLED ? cache->bins[size_class].current : NULL;
}

/* For a caller that will soon want another block of that size, which another core may have freed. */
static inline void tsi_block_prefetch(const tsi_cache *cache, size_t size)
{
    const char *next = tsi_block_at_hand(cache, size);
    for (size_t offset = 0; next && offset < size + TSI_BLOCK_HEADER; offset += TSI_CACHE_LINE) {
        TSI_PREFETCH(next - TSI_BLOCK_HEADER + offset);
    }
}

/* Memory straight from the allocator, for what is large or lasts. */
void *tsi_allocate(size_t size, size_t alignment);

/* Frees either kind, or NULL, on any thread. */
static inline void tsi_free(tsi_cache *cache, void *memory)
{
    if (!memory) {
        return;
    }
    const size_t size_class = tsi_header_of(memory)->size_class;
    TSI_HOOK(tsi_header_of(memory)->tag.kind |= TSI_TAG_FREED);
    if (TSI_UNLIKELY(!cache || size_class == TSI_UNPOOLED || tsi_header_of(memory)->heap != cache->heap)) {
        tsi_free_uncached(memory);
        return;
    }
    struct tsi_bin *bin = &cache->bins[size_class];
    if (TSI_UNLIKELY(bin->current && bin->current->count == tsi_batch_of(size_class))) {
        tsi_cache_set_aside(cache, size_class);
    }
    bin->current = tsi_chain_onto(bin->current, memory, size_class);
}

static inline size_t tsi_align_up(size_t size, size_t alignment) { return (size + alignment - 1) & ~(alignment - 1); }

static inline char *tsi_align_pointer(char *pointer, size_t alignment)
{
    return pointer + (tsi_align_up((size_t)pointer, alignment) - (size_t)pointer);
}

#endif
