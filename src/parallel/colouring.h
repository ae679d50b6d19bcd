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
    unsigned colours; /* also the index of the overflow band */
    tsi_atomic loops; /* running now */

    /* One allocation. */
    uint64_t *taken;               /* for each entity, a bit for each colour that one of its items has */
    struct tsi_band_place *places; /* for each item */
    uint32_t *entities;            /* entities_per_item for each item */

    tsi_band bands[TS_MAX_COLOURS + 1];
};

#endif
