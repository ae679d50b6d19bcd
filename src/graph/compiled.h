/* The graphs that have a plan. */
#ifndef TSI_COMPILED_H
#define TSI_COMPILED_H

#include "graph/graph.h"

void tsi_compiled_add(ts_graph *graph);
void tsi_compiled_remove(ts_graph *graph);

/* Between these two, no graph joins the list, leaves it or changes. */
const tsi_list *tsi_compiled_lock(void);
void tsi_compiled_unlock(void);

static inline ts_graph *tsi_compiled_at(tsi_node *entry) { return TSI_CONTAINER(entry, ts_graph, among_compiled); }

/* The first node that uses an object of that one frame, or NULL. */
const ts_graph_node *tsi_graph_first_user(const ts_graph *graph, const tsi_grants *objects);

#endif
