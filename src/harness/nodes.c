/* Nodes that outlive an object, and handles that outlive their node.
 *
 * An object may be destroyed while a graph that is being edited still names it, as long as those nodes go before the
 * next compile. So each node keeps the memory of its objects, and compiling can tell which are gone.
 *
 * A removed node is set aside for a while, or the next one added would take its address and answer to its handle. */
#include "graph/graph.h"

bool tsi_on_object_freeing(ts_guarded *object)
{
    tsi_tag_of(object)->kind |= TSI_TAG_FREED;
    return tsi_subtract(&object->record.node_uses, 1) == 0;
}

void tsi_on_node_added(ts_graph_node *node)
{
    tsi_tag_set(node, TSI_NODE_TAG, &node->site, node->name);
    for (size_t i = 0; i < node->link_count; i++) {
        tsi_add(&node->turn.links[i].object->record.node_uses, 1);
    }
}

static ts_graph_node *take_oldest_removed(ts_graph *graph)
{
    ts_graph_node *oldest = tsi_node_at(graph->removed.nodes.first);
    tsi_list_remove(&graph->removed.nodes, &oldest->in_graph);
    graph->removed.count--;
    return oldest;
}

ts_graph_node *tsi_on_node_removed(ts_graph_node *node)
{
    enum { SPARE = 64 };
    for (size_t i = 0; i < node->link_count; i++) {
        ts_guarded *object = node->turn.links[i].object;
        if (tsi_subtract(&object->record.node_uses, 1) == 0) {
            tsi_free(NULL, object);
        }
    }
    ts_graph *graph = node->graph;
    tsi_tag_of(node)->kind |= TSI_TAG_FREED;
    tsi_list_append(&graph->removed.nodes, &node->in_graph);
    if (graph->removed.most_nodes <= graph->node_count) {
        graph->removed.most_nodes = graph->node_count + 1;
    }
    return ++graph->removed.count > graph->removed.most_nodes + SPARE ? take_oldest_removed(graph) : NULL;
}

void tsi_on_graph_destroyed(ts_graph *graph)
{
    while (graph->removed.count > 0) {
        tsi_free(tsi_thread_self()->cache, take_oldest_removed(graph));
    }
}

void tsi_on_graph_compiling(const ts_graph *graph)
{
    TSI_LIST_EACH(in_graph, &graph->nodes) {
        const ts_graph_node *node = tsi_node_at(in_graph);
        for (size_t i = 0; i < node->link_count; i++) {
            const ts_guarded *object = node->turn.links[i].object;
            if (!tsi_is_marker(object) && tsi_tag_of(object)->kind != TSI_OBJECT_TAG) {
                tsi_fatal("ts_graph_compile: %s has been destroyed, but is still used by %s of %s\n"
                          "  fix: remove every node that uses an object, along with the object",
                          tsi_object_label(object).text, tsi_node_label(node).text, tsi_graph_label(graph).text);
            }
        }
    }
}
