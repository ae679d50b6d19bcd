/* The compiled graphs, in one list. None changes while it is there. The list's lock comes before a graph's. */
#include "graph/compiled.h"

static struct {
    tsi_lock lock;
    tsi_list graphs;
} compiled;
TSI_FORGET_AT_FORK(compiled);

const tsi_list *tsi_compiled_lock(void)
{
    tsi_lock_acquire(&compiled.lock);
    return &compiled.graphs;
}

void tsi_compiled_unlock(void) { tsi_lock_release(&compiled.lock); }

void tsi_compiled_add(ts_graph *graph)
{
    tsi_lock_acquire(&compiled.lock);
    tsi_list_append(&compiled.graphs, &graph->among_compiled);
    tsi_lock_release(&compiled.lock);
}

void tsi_compiled_remove(ts_graph *graph)
{
    tsi_lock_acquire(&compiled.lock);
    tsi_list_remove(&compiled.graphs, &graph->among_compiled);
    tsi_lock_release(&compiled.lock);
}

const ts_graph_node *tsi_graph_first_user(const ts_graph *graph, const tsi_grants *objects)
{
    TSI_LIST_EACH(in_graph, &graph->nodes) {
        const ts_graph_node *node = tsi_node_at(in_graph);
        for (size_t i = 0; i < node->link_count; i++) {
            if (tsi_grants_find(objects, node->turn.links[i].object)) {
                return node;
            }
        }
    }
    return NULL;
}
