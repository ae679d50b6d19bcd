/* A colouring, as its edits and its loop see it. */
#ifndef TSI_COLOURING_H
#define TSI_COLOURING_H

#include "parallel/pattern.h"

typedef struct tsi_band {
    uint32_t *items;
    size_t count;
    size_t capacity;
} tsi_band;

struct ts_colouring {
    const char *name;
    ts_site site;
    size_t item_count;
    size_t entity_count;
    unsigned entities_per_item;
    unsigned colours;   /* also the index of the overflow band */
    tsi_atomic loops;   /* running now */
    tsi_atomic refusal; /* The ts_status of the first add that has left its item out since the last loop ended. */
    TSI_HARNESS_FIELD(tsi_atomic editing)

    /* One allocation. */
    uint64_t *taken;               /* for each entity, a bit for each colour that one of its items has */
    struct tsi_band_place *places; /* for each item */
    uint32_t *entities;            /* entities_per_item for each item */

    tsi_band bands[TS_MAX_COLOURS + 1];
};

/* Records and returns that refusal, once. */
ts_status tsi_colouring_take_refusal(ts_colouring *colouring);

#endif
