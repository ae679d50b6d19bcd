/* Every object that exists. */
#ifndef TSI_CENSUS_H
#define TSI_CENSUS_H

#include "pipe/pipe.h"

/* The label of an object that may have been destroyed. Slow. */
tsi_label tsi_census_label(const ts_guarded *object);

/* How many grants are held, over all objects. Only a rough count unless nothing is moving. */
size_t tsi_census_count_grants(void);

#endif
