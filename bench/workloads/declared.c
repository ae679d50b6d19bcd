#include "workloads/declared.h"

#include "support/require.h"

#include <stdlib.h>

declared_graph declared_create(const wl_shape *shape, wl_object values[])
{
    ts_guarded **objects = (ts_guarded **)bench_allocate((size_t)shape->object_count, sizeof(ts_guarded *));
    for (int i = 0; i < shape->object_count; i++) {
        objects[i] = REQUIRE(ts_guarded_adopt(&values[i], sizeof values[i], NULL));
    }
    return (declared_graph){shape, objects, REQUIRE(ts_graph_create(NULL))};
}

void declared_add_nodes(const declared_graph *declared, ts_body_fn body, const ts_graph_node_options *options)
{
    for (int i = 0; i < declared->shape->node_count; i++) {
        wl_node *node = &declared->shape->nodes[i];
        ts_use uses[1 + WL_MOST_READS] = {TS_WRITE(declared->objects[node->write])};
        for (int read = 0; read < node->read_count; read++) {
            uses[1 + read] = TS_READ(declared->objects[node->reads[read]]);
        }
        REQUIRE(ts_graph_add(declared->graph, uses, 1 + (size_t)node->read_count, body, node, options));
    }
}

void declared_destroy(const declared_graph *declared)
{
    ts_graph_destroy(declared->graph);
    for (int i = 0; i < declared->shape->object_count; i++) {
        ts_guarded_destroy(declared->objects[i]);
    }
    free((void *)declared->objects);
}
