/* Which queued turns cannot be admitted until a frozen fiber lets go. The argument is at the top of blockage.c. */
#ifndef TSI_BLOCKAGE_H
#define TSI_BLOCKAGE_H

#include "harness/waits.h"

/* A link that cannot be granted, and one reason why. */
typedef struct tsi_blocked {
    const tsi_link *grant;  /* the frozen fiber's that is at the root of it */
    const tsi_link *behind; /* NULL if that is on the link's own object; otherwise a blocked link of a turn ahead */
} tsi_blocked;

/* All zero is empty. It is good until the thaw. */
typedef struct tsi_blockage {
    struct tsi_sighted_link *slots;
    size_t capacity;
    size_t count;
    const tsi_link *to_spread;
} tsi_blockage;

/* Without memory it finds fewer links, but none in error. */
void tsi_blockage_find(tsi_blockage *self, const tsi_wait_record *frozen);
void tsi_blockage_free(tsi_blockage *self);

/* For a turn that somebody waits for: NULL unless the link is blocked. It does not look at the link or its object,
 * which may be gone. */
const tsi_blocked *tsi_blockage_of(const tsi_blockage *self, const tsi_link *link);

#endif
