/* The layout of the heap's blocks, and the paths through a cache that are short enough to inline.
 * Include base/heap.h. */
#ifndef TSI_BLOCKS_H
#define TSI_BLOCKS_H

#include "base/tags.h"
#include "platform/compiler.h"

#if TSI_ASAN
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(address, size) ((void)(address), (void)(size))
#define ASAN_UNPOISON_MEMORY_REGION(address, size) ((void)(address), (void)(size))
#endif

/* Every number of cache lines up to TSI_FINE_CLASSES, and then powers of two. */
enum { TSI_FINE_CLASSES = 16, TSI_BLOCK_CLASSES = 21, TSI_UNPOOLED = TSI_BLOCK_CLASSES, TSI_BLOCK_HEADER = 16 };

typedef struct tsi_heap tsi_heap;

/* Precedes all memory that is handed out. */
typedef struct tsi_header {
    tsi_heap *heap; /* NULL: the C heap */
    uint16_t size_class;
    TSI_HARNESS_FIELD(tsi_tag tag)
} tsi_header;

typedef struct tsi_free_block {
    struct tsi_free_block *next;
    size_t count;                      /* of the chain from here on */
    struct tsi_free_block *next_chain; /* in a depot */
} tsi_free_block;

typedef struct tsi_cache {
    tsi_heap *heap;
    struct tsi_bin {
        tsi_free_block *current; /* up to one batch */
        tsi_free_block *spare;   /* a whole batch, or NULL */
    } bins[TSI_BLOCK_CLASSES];
} tsi_cache;

static inline size_t tsi_class_size(size_t size_class)
{
    return size_class < TSI_FINE_CLASSES
               ? (size_class + 1) * TSI_CACHE_LINE
               : (size_t)(2 * TSI_FINE_CLASSES * TSI_CACHE_LINE) << (size_class - TSI_FINE_CLASSES);
}

static inline size_t tsi_class_of(size_t size)
{
    if (size <= TSI_FINE_CLASSES * TSI_CACHE_LINE - sizeof(tsi_header)) {
        return (size + sizeof(tsi_header) - 1) / TSI_CACHE_LINE;
    }
    size_t size_class = TSI_FINE_CLASSES;
    while (size_class < TSI_UNPOOLED && tsi_class_size(size_class) - sizeof(tsi_header) < size) {
        size_class++;
    }
    return size_class;
}

static inline size_t tsi_batch_of(size_t size_class)
{
    static const unsigned char batches[TSI_BLOCK_CLASSES] = {64, 64, 64, 32, 32, 32, 16, 16, 16, 16, 8,
                                                             8,  8,  8,  8,  8,  4,  2,  1,  1,  1};
    return batches[size_class];
}

static inline tsi_header *tsi_header_of(void *memory) { return (tsi_header *)memory - 1; }

static inline tsi_free_block *tsi_chain_onto(tsi_free_block *chain, void *memory, size_t size_class)
{
    tsi_free_block *block = memory;
    ASAN_UNPOISON_MEMORY_REGION(block, sizeof *block);
    block->next = chain;
    block->count = chain ? chain->count + 1 : 1;
    ASAN_POISON_MEMORY_REGION(block + 1, tsi_class_size(size_class) - sizeof(tsi_header) - sizeof *block);
    return block;
}

void *tsi_block_allocate_uncached(size_t size, size_t size_class);
void tsi_free_uncached(void *memory);

/* For a bin whose current chain is empty: a chain, or NULL if there is no memory. */
tsi_free_block *tsi_cache_refill(tsi_cache *cache, size_t size_class);

/* For a bin whose current chain is full: empties it. */
void tsi_cache_set_aside(tsi_cache *cache, size_t size_class);

#endif
