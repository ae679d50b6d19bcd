/* A wl_shape as a ts graph. Its nodes declare their uses and nothing else, so ts derives every edge. */
#ifndef BENCH_DECLARED_H
#define BENCH_DECLARED_H

#include "workloads/graphs.h"

#include <ts/ts.h>

typedef struct declared_graph {
    const wl_shape *shape;
    ts_guarded **objects;
    ts_graph *graph;
} declared_graph;

/* A guarded object over each of `values`, and a graph with no nodes yet. */
declared_graph declared_create(const wl_shape *shape, wl_object values[]);

/* Each node's arg is its wl_node. */
void declared_add_nodes(const declared_graph *declared, ts_body_fn body, const ts_graph_node_options *options);

void declared_destroy(const declared_graph *declared);

#endif
