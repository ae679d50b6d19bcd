/* What the simulator replays: one run of a model with its changes, as vertices and arcs. */
#ifndef TSI_NETWORK_H
#define TSI_NETWORK_H

#include "trace/analysis.h"

/* Which run an arc leads into. Each vertex also follows itself in the run before, without an arc. */
typedef enum tsi_lap { TSI_SAME_RUN, TSI_NEXT_RUN, TSI_LAPS } tsi_lap;

/* The first vertex. Those with no predecessor in their own run follow it, without an arc. */
enum { TSI_START_VERTEX = 0 };

typedef struct tsi_vertex {
    const tsi_cost *cost; /* NULL if it only passes an order on */
    size_t node;          /* the rest is for a vertex with a cost */
    ts_priority priority;
    unsigned place;
    size_t first_arc[TSI_LAPS]; /* or TSI_NONE */
    uint32_t predecessors[TSI_LAPS];
} tsi_vertex;

typedef struct tsi_arc {
    size_t to;
    size_t next;
} tsi_arc;

struct tsi_network {
    const tsi_model *model;
    tsi_vertex *vertices; /* A path within a run goes through those with a cost in ascending order. */
    tsi_arc *arcs;
    size_t vertex_count, vertex_room, arc_count;

    /* Private to network.c. */
    struct tsi_network_node *nodes;
    struct tsi_network_use *uses;
    struct tsi_network_object *objects;
    unsigned connected_laps; /* 0 after a change */
};

/* Brings the vertices and arcs up to date. There are arcs into the next run only if runs overlap. */
void tsi_network_connect(tsi_network *self, bool overlaps);

#endif
