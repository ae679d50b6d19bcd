/* Whose work a stolen piece of work is part of, so that a helper can tell what is related to its join. See lineage.c.
 */
#ifndef TSI_LINEAGE_H
#define TSI_LINEAGE_H

#include "scheduler/queues/job.h"

typedef struct tsi_descent tsi_descent;

/* Once at most for an owner, around its work, which came from a job with that ownership. The first may return NULL,
 * which the second takes. */
tsi_descent *tsi_descent_begin(tsi_owner owner, tsi_ownership origin);
void tsi_descent_end(tsi_descent *descent);

/* TSI_NO_OWNER if it is not known. */
tsi_ownership tsi_origin_of(tsi_owner owner);

/* Whether the ownership leads up to that ancestor, by no relation further than `furthest`. It may miss. */
bool tsi_descends_from(tsi_ownership ownership, tsi_owner ancestor, tsi_relation furthest);

#endif
