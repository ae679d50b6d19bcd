/* Finding a row's best tile size by trying some. */
#ifndef TSI_TUNER_H
#define TSI_TUNER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { TSI_RUNGS = 6 };

/* The "size" at which each node has a loop of its own. */
#define TSI_UNFUSED SIZE_MAX

/* All zero is a new one. */
typedef struct tsi_tuner {
    double costs[TSI_RUNGS]; /* the least time for an item in this contest, or 0 */
    unsigned contenders;     /* a bit for each rung; 0 between contests */
    unsigned rung, best, round;
    unsigned winner; /* of the contest before */
    unsigned rest, runs_to_rest;
    size_t items; /* when the latest contest began; 0 before the first */
} tsi_tuner;

/* The size for the next run. */
size_t tsi_tuner_tile(const tsi_tuner *self);

/* Says how long a run took with that size. `items` is not 0. */
void tsi_tuner_record(tsi_tuner *self, uint64_t time, size_t items);

#endif
