/* All of ts's memory but its stacks.
 *
 * A heap is the scheduler's allocator plus pools of blocks in a few sizes. It lives until its last
 * block is freed, which may be long after the scheduler has gone. While no heap is open, memory
 * comes from the C heap. Each seat has a cache of blocks; other threads pass NULL and take a lock. */
#ifndef TSI_HEAP_H
#define TSI_HEAP_H

#include "base/tags.h"
#include "platform/compiler.h"

#include <ts/scheduler.h>

enum { TSI_BLOCK_CLASSES = 11, TSI_BLOCK_HEADER = 16 };

typedef struct tsi_heap tsi_heap;

typedef struct tsi_cache {
    tsi_heap *heap;
    struct tsi_bin {
        struct tsi_free_block *current; /* up to one batch */
        struct tsi_free_block *spare;   /* a whole batch, or NULL */
    } bins[TSI_BLOCK_CLASSES];
} tsi_cache;

/* Makes a heap the source of all new memory. False if the allocator, which may be NULL, refuses. */
bool tsi_heap_open(const ts_allocator *allocator, unsigned cache_count);

/* Every cache must have been flushed. */
void tsi_heap_close(void);

void tsi_cache_init(tsi_cache *cache);
void tsi_cache_flush(tsi_cache *cache);

/* Pooled memory, for what comes and goes every frame. Aligned as by malloc; NULL if there is none. */
void *tsi_block_allocate(tsi_cache *cache, size_t size);

/* Memory straight from the allocator, for what is large or lasts. */
void *tsi_allocate(size_t size, size_t alignment);

/* Frees either kind, or NULL, on any thread. */
void tsi_free(tsi_cache *cache, void *memory);

static inline size_t tsi_align_up(size_t size, size_t alignment) { return (size + alignment - 1) & ~(alignment - 1); }

#endif
