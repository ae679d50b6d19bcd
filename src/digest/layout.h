/* Which objects a compiled graph's nodes write, and how to hash each. */
#ifndef TSI_LAYOUT_H
#define TSI_LAYOUT_H

#include "digest/records.h"
#include "graph/graph.h"

/* The bytes of one value. */
typedef struct tsi_extent {
    const uint8_t *begin;
    size_t size;
} tsi_extent;

/* It lasts as long as the plan, and never changes. */
typedef struct tsi_layout {
    tsi_shape *shape;
    ts_guarded **written; /* for each of the shape's writes */
    tsi_extent *extents;  /* of the graph's objects, by address; one that holds another comes before it */
    size_t extent_count;
} tsi_layout;

/* NULL if there is no memory. */
tsi_layout *tsi_layout_create(const ts_graph *graph);
void tsi_layout_destroy(tsi_layout *layout);

/* In the body of the node that made that write. */
uint64_t tsi_layout_hash(const tsi_layout *layout, size_t write, tsi_body *body);

#endif
