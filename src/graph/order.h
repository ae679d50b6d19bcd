/* The steps of ordering that the check for implicit order also takes. Each is false if there is no memory. */
#ifndef TSI_ORDER_H
#define TSI_ORDER_H

#include "graph/graph.h"

/* order.c. Nodes of one phase keep their order. */
bool tsi_nodes_sort_by_phase(ts_graph_node **nodes, size_t count);

/* Which way a conflict between two nodes of one phase leads. */
typedef enum tsi_ties {
    TSI_TIES_AS_DECLARED,
    TSI_TIES_BOTH_WAYS /* A part then contains every part that some order of the adds could give its nodes. */
} tsi_ties;

/* parts.c. `nodes` has all of the graph's, in the declared order. Sets the `scratch` of each to the number of its
 * strongly connected part. No explicit edge or conflict leads to a lower number. */
bool tsi_graph_find_parts(const ts_graph *graph, ts_graph_node *const *nodes, tsi_ties ties);

#endif
