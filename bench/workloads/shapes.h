/* Graphs as data: nodes with the objects that they use, and the edges that follow from those uses. */
#ifndef BENCH_WORKLOADS_SHAPES_H
#define BENCH_WORKLOADS_SHAPES_H

#include "support/support.h"

BENCH_BEGIN_DECLS

enum { WL_MOST_READS = 3 };

typedef struct wl_node {
    int write;
    int reads[WL_MOST_READS]; /* distinct, and never the object written */
    int read_count;
    int predecessor_count;
    uint32_t steps; /* of bench_work */
} wl_node;

typedef struct wl_edge {
    int from, to;
} wl_edge;

typedef struct wl_shape {
    wl_node *nodes;
    wl_edge *edges; /* for the libraries that cannot derive them */
    int node_count, edge_count, object_count;
    double work, critical_path; /* in steps */
} wl_shape;

/* Every node writes the same object. */
wl_shape wl_shape_chain(int nodes);

/* A square, in which each node writes its own object and reads those above it and to its left. */
wl_shape wl_shape_wave(int side);

/* Each node writes its own object, reads nothing, and costs the same. */
wl_shape wl_shape_wide(int nodes, int node_us);

/* Each node writes a random object and reads up to three more. Costs are log-normal, with sigma 1. */
wl_shape wl_shape_frame(uint64_t seed, int nodes, int objects, int mean_us);

void wl_shape_free(wl_shape *shape);

BENCH_END_DECLS

#endif
