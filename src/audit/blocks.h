/* The program's heap blocks. All of these but the first two need the thread to be inside. */
#ifndef TSI_AUDIT_BLOCKS_H
#define TSI_AUDIT_BLOCKS_H

#include "audit/audit.h"

enum { TSI_KEPT_CALLERS = 14 };

typedef struct tsi_block {
    uintptr_t begin;
    size_t size;
    unsigned place;                     /* of the call that allocated it */
    tsi_code callers[TSI_KEPT_CALLERS]; /* If that is in operator new: those above it, innermost first. Otherwise 0. */
} tsi_block;

/* False if the program's calls of malloc and free do not come to audit. */
bool tsi_blocks_start(void);

/* Marks it as freed, at no place in the code. */
void tsi_scratch_ends(const void *memory, size_t size);

void tsi_block_add(void *memory, size_t size, tsi_code code);

/* Treats the block as written and then as freed. Calls `release` for it, or some time later. */
void tsi_block_free(void *memory, size_t size, tsi_code code, void (*release)(void *memory));

/* For a block that stays where it is. It has at least 4 KiB, which count as written. */
void tsi_block_resize(void *memory, size_t room, size_t size, tsi_code code);

/* The block that has the address, even if it has been freed a moment ago. */
bool tsi_block_find(uintptr_t address, tsi_block *found);

/* Where it was allocated: the innermost call that is not in the system's headers, if there is one. */
tsi_label tsi_block_origin(const tsi_block *block);

#endif
