/* A journal's memory: blocks whose sizes are powers of two, and its byte limit. Any thread. */
#ifndef TSI_JOURNAL_BLOCKS_H
#define TSI_JOURNAL_BLOCKS_H

#include "platform/atomic.h"
#include "platform/compiler.h"

#include <ts/status.h>

enum { TSI_SMALLEST_BLOCK_CLASS = 8 };

typedef struct tsi_journal_block {
    struct tsi_journal_block *next_spare;
    size_t size_class; /* `data` has 1 << size_class bytes */

    /* The taker's. */
    struct tsi_journal_block *next;
    char *end;

    _Alignas(TSI_CACHE_LINE) char data[];
} tsi_journal_block;

static inline size_t tsi_journal_block_size(const tsi_journal_block *block) { return (size_t)1 << block->size_class; }

/* Starts all zero but for its limit, which is at most TSI_MAX_JOURNAL_LIMIT. */
typedef struct tsi_block_store {
    _Alignas(TSI_CACHE_LINE) size_t limit;
    tsi_atomic charged;
    tsi_atomic owned; /* bytes, spare or not */
    tsi_atomic takers;
    tsi_atomic spares[64]; /* a stack for each size */
} tsi_block_store;

#define TSI_MAX_JOURNAL_LIMIT ((size_t)1 << 60)

/* Charges for a block of at least `size` bytes. TS_LIMIT or TS_NO_MEMORY, with no error recorded. */
ts_status tsi_blocks_take(tsi_block_store *store, size_t size, tsi_journal_block **taken);

static inline void tsi_blocks_refund(tsi_block_store *store, size_t bytes) { tsi_subtract(&store->charged, bytes); }

/* Keeps a block for reuse. Refunding is separate. */
void tsi_blocks_put(tsi_block_store *store, tsi_journal_block *block);

void tsi_blocks_free_spares(tsi_block_store *store);

#endif
