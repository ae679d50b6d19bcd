/* Dispatch by critical path. The protocol is at the top of urgency.c. */
#ifndef TSI_URGENCY_H
#define TSI_URGENCY_H

#include "graph/graph.h"

/* One allocation. Only the lanes and, in a timed run, the weights change during a run. */
typedef struct tsi_urgency {
    uint64_t *weights;     /* by position: nanoseconds, smoothed */
    uint64_t *paths;       /* by position: the longest still to run, its own weight included */
    unsigned runs_to_skip; /* before the next is timed */
    unsigned timed_runs;
    bool stale; /* the weights have changed */
    bool worth_leasing;
    bool worth_steering;

    /* A graph that is too large has no lanes. */
    tsi_atomic *lanes;
    size_t lane_count;
    size_t lane_stride;                     /* in words */
    size_t first_word[TS_PRIORITY_LOW + 2]; /* by priority */
    uint16_t *rank_of;                      /* by position */
    uint16_t *ranked;                       /* positions, by rank */
    uint64_t *keys;                         /* scratch */
} tsi_urgency;

/* Sets the graph's `steering` and `weights` for a run that is about to start. */
void tsi_urgency_prepare(ts_graph *graph);

/* Takes a node's time in a run that has `weights`. */
void tsi_urgency_record(uint64_t *weight, uint64_t elapsed);

static inline tsi_atomic *tsi_lane_of(const tsi_urgency *self, size_t seat)
{
    return self->lanes + (seat < self->lane_count ? seat : seat % self->lane_count) * self->lane_stride;
}

/* Puts a ready node in a lane. The caller then submits one ticket for that lane and priority. */
void tsi_lane_put(const tsi_urgency *self, tsi_atomic *lane, const ts_graph_node *node);

/* For the holder of such a ticket: the most urgent node. */
ts_graph_node *tsi_lane_take(const ts_graph *graph, tsi_atomic *lane, ts_priority priority);

/* Exchanges a ready node for a more urgent one, if the seat can see one. */
ts_graph_node *tsi_lanes_exchange(const ts_graph *graph, size_t seat, ts_graph_node *node);

#endif
