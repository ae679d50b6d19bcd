/* Which object an address belongs to. */
#ifndef TSI_REGIONS_H
#define TSI_REGIONS_H

#include "base/hooks.h"

/* The region's `begin`, `end` and `object` are set, and it is not empty. */
void tsi_region_add(tsi_region *region);
void tsi_region_remove(tsi_region *region);

/* The object of the smallest region around the address, or NULL. Unless the caller holds that
 * object, it may be gone by the time this returns. */
struct ts_guarded *tsi_region_owner(uintptr_t address);

/* A registered block, other than `except`, that overlaps the range; or NULL. */
tsi_region *tsi_region_find_block(uintptr_t begin, uintptr_t end, const tsi_region *except);

#endif
