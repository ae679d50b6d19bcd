/* Spare blocks lie on lock-free stacks, so that a producer never waits for one.
 *
 * A taker reads the top block's link and then swaps the top. That would go wrong if, in between, the
 * block were taken and put back, or freed. So takers count themselves in `takers`, and whoever puts or
 * frees a block that has left its stack first sees that count at zero: any taker that could have seen
 * the block there has then finished, and later ones acquire the news that it left. That wait ends,
 * since a taker has been charged, and so the limit bounds how many can follow one another. */
#include "journal/blocks.h"

#include "base/heap.h"
#include "base/lock.h"

static void outlast_takers(tsi_block_store *store)
{
    for (unsigned steps = 0; !tsi_cas(&store->takers, 0, 0);) {
        tsi_back_off(&steps);
    }
}

static bool charge(tsi_block_store *store, size_t bytes)
{
    for (size_t seen = tsi_load(&store->charged); seen + bytes <= store->limit; seen = tsi_load(&store->charged)) {
        if (tsi_cas(&store->charged, seen, seen + bytes)) {
            return true;
        }
    }
    return false;
}

static tsi_journal_block *pop(tsi_block_store *store, tsi_atomic *stack)
{
    tsi_journal_block *top = NULL;
    tsi_add(&store->takers, 1);
    do {
        top = (tsi_journal_block *)tsi_load_acquire(stack); /* with the swap in tsi_blocks_put */
    } while (top && !tsi_cas(stack, (size_t)top, (size_t)top->next_spare));
    tsi_subtract(&store->takers, 1);
    return top;
}

static tsi_journal_block *allocate(tsi_block_store *store, size_t size_class)
{
    const size_t size = (size_t)1 << size_class;
    /* Spares of other sizes must not pile up as the payloads change. */
    if (tsi_load(&store->owned) + size > 2 * store->limit) {
        tsi_blocks_free_spares(store);
    }
    tsi_journal_block *block = tsi_allocate(sizeof *block + size, TSI_CACHE_LINE);
    if (block) {
        block->size_class = size_class;
        tsi_add(&store->owned, size);
    }
    return block;
}

ts_status tsi_blocks_take(tsi_block_store *store, size_t size, tsi_journal_block **taken)
{
    if (size > store->limit) {
        return TS_LIMIT;
    }
    size_t size_class = TSI_SMALLEST_BLOCK_CLASS;
    while ((size_t)1 << size_class < size) {
        size_class++;
    }
    if (!charge(store, (size_t)1 << size_class)) {
        return TS_LIMIT;
    }
    tsi_journal_block *block = pop(store, &store->spares[size_class]);
    block = block ? block : allocate(store, size_class);
    if (!block) {
        tsi_blocks_refund(store, (size_t)1 << size_class);
        return TS_NO_MEMORY;
    }
    block->next = NULL;
    *taken = block;
    return TS_OK;
}

void tsi_blocks_put(tsi_block_store *store, tsi_journal_block *block)
{
    tsi_atomic *stack = &store->spares[block->size_class];
    outlast_takers(store);
    do {
        block->next_spare = (tsi_journal_block *)tsi_load(stack);
    } while (!tsi_cas(stack, (size_t)block->next_spare, (size_t)block));
}

static tsi_journal_block *pop_all(tsi_atomic *stack)
{
    size_t top = tsi_load(stack);
    while (top && !tsi_cas(stack, top, 0)) {
        top = tsi_load(stack);
    }
    return (tsi_journal_block *)top;
}

void tsi_blocks_free_spares(tsi_block_store *store)
{
    for (size_t i = 0; i < sizeof store->spares / sizeof *store->spares; i++) {
        for (tsi_journal_block *next = pop_all(&store->spares[i]); next;) {
            tsi_journal_block *block = next;
            outlast_takers(store);
            next = block->next_spare;
            tsi_subtract(&store->owned, tsi_journal_block_size(block));
            tsi_free(NULL, block);
        }
    }
}
