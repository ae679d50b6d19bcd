/* What edges between two handles share with edges by name. */
#ifndef TSI_EDGES_H
#define TSI_EDGES_H

#include "graph/graph.h"

/* edges.c. While an edge is attached, it is in the lists of both its ends and in the graph's count. */
void tsi_edge_attach(tsi_explicit_edge *edge, ts_graph_node *from, ts_graph_node *to);
void tsi_edge_detach(tsi_explicit_edge *edge);

/* names.c. Frees the edges that this node asked for by name. None is attached. */
void tsi_node_free_named_edges(ts_graph_node *node);

#endif
