/* Who made an access, and where. All of these but the first need the thread to be inside. */
#ifndef TSI_PLACES_H
#define TSI_PLACES_H

#include "audit/shadow.h"

typedef struct tsi_work {
    tsi_label label;
    uint64_t outermost; /* the same for a body and all the loops and accesses in it */
    bool is_chunk;
    unsigned slot; /* plus one, if it is a chunk whose function is told that */
} tsi_work;

/* The place at which scratch memory is said to be freed. */
enum { TSI_END_OF_SCRATCH = (1 << TSI_PLACE_BITS) - 1 };

void tsi_places_start(void);

unsigned tsi_place_of(tsi_body *body, tsi_code code);

tsi_code tsi_code_at(unsigned place); /* 0 if it is not known */
const tsi_work *tsi_work_at(unsigned place);

#endif
