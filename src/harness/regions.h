/* Which object an address belongs to. */
#ifndef TSI_REGIONS_H
#define TSI_REGIONS_H

#include "base/hooks.h"

/* The region's `begin`, `end` and `object` are set, and it is not empty. */
void tsi_region_add(tsi_region *region);
void tsi_region_remove(tsi_region *region);

/* Changes with each of those, and is never 0. Every check reads it, so it has a line to itself. */
extern struct tsi_regions_version {
    _Alignas(TSI_CACHE_LINE) tsi_atomic number;
} tsi_regions_version;

/* A registered block, other than `except`, that overlaps the range; or NULL. */
tsi_region *tsi_region_find_block(uintptr_t begin, uintptr_t end, const tsi_region *except);

/* Another object whose value begins in that region; or NULL. */
const struct ts_guarded *tsi_region_find_inner(const tsi_region *outer);

/* Addresses that all have the same owner, which is NULL outside every object. */
typedef struct tsi_extent {
    uintptr_t begin;
    uintptr_t end;
    uintptr_t origin; /* where the owner's region begins */
    struct ts_guarded *object;
} tsi_extent;

/* Those of a registered block that overlaps the range. All zero if there is none. */
tsi_extent tsi_region_find_block_extent(uintptr_t begin, uintptr_t end);

/* The widest span around the address in which no region begins or ends. Its owner is the object of the
 * smallest region around it, and unless the caller holds that, may be gone by the time this returns. */
tsi_extent tsi_region_span(uintptr_t address);

#endif
