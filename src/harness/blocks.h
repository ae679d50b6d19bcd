/* The heap blocks that an object has registered as its own. */
#ifndef TSI_OWNED_BLOCKS_H
#define TSI_OWNED_BLOCKS_H

#include <stdint.h>
#include <ts/guarded.h>

/* The range is not empty. On failure the error is recorded. */
ts_status tsi_owned_blocks_add(ts_guarded *object, uintptr_t begin, uintptr_t end);

void tsi_owned_blocks_remove(const ts_guarded *object, uintptr_t begin);
void tsi_owned_blocks_clear(ts_guarded *object);

/* Blocks follow the value that points to them. */
void tsi_owned_blocks_swap(ts_guarded *first, ts_guarded *second);

#endif
