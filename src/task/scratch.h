/* What a body's scratch memory and a run's have in common. */
#ifndef TSI_SCRATCH_H
#define TSI_SCRATCH_H

#include "task/body.h"

/* Records why a request cannot be met, fails the calling body if there is one, and returns NULL. */
TSI_COLD void *tsi_scratch_refuse(const char *call, size_t size, ts_status status);

/* Gives back a list of pages that is not empty, and empties it. */
void tsi_scratch_release(tsi_scratch_page **list);

#endif
