/* Adding and removing explicit edges. */
#include "graph/edges.h"

#include "base/editing.h"

void tsi_edge_attach(tsi_explicit_edge *edge, ts_graph_node *from, ts_graph_node *to)
{
    edge->from = from;
    edge->to = to;
    edge->is_attached = true;
    tsi_list_append(&from->outgoing, &edge->among_outgoing);
    tsi_list_append(&to->incoming, &edge->among_incoming);
    from->graph->explicit_edge_count++;
}

void tsi_edge_detach(tsi_explicit_edge *edge)
{
    tsi_list_remove(&edge->from->outgoing, &edge->among_outgoing);
    tsi_list_remove(&edge->to->incoming, &edge->among_incoming);
    edge->from->graph->explicit_edge_count--;
    edge->is_attached = false;
}

ts_status tsi_edge_add(ts_graph_node *from, ts_graph_node *to, const char *call)
{
    if (!from || !to) {
        return TSI_ERROR(TS_INVALID, "%s: a node is NULL", call);
    }
    if (from->graph != to->graph) {
        return TSI_ERROR(TS_INVALID, "%s: %s is in %s, but %s is in %s", call, tsi_node_label(from).text,
                         tsi_graph_label(from->graph).text, tsi_node_label(to).text, tsi_graph_label(to->graph).text);
    }
    const ts_status status = tsi_graph_check_idle(from->graph, call);
    if (status != TS_OK) {
        return status;
    }
    tsi_explicit_edge *edge = tsi_block_allocate(tsi_thread_self()->cache, sizeof *edge);
    if (!edge) {
        return TSI_ERROR(TS_NO_MEMORY, "%s: no memory for an edge to %s", call, tsi_node_label(to).text);
    }
    TSI_HOOK(tsi_edit_begin(&from->graph->editing, "graph", from->graph->name, from->graph->site));
    tsi_graph_outdate(from->graph);
    *edge = (tsi_explicit_edge){0};
    tsi_edge_attach(edge, from, to);
    TSI_HOOK(tsi_edit_end(&from->graph->editing));
    return TS_OK;
}

static ts_status add_edge(ts_graph_node *from, ts_graph_node *to, const char *call)
{
    TSI_HOOK(tsi_tag_check(from, TSI_NODE_TAG, call, NULL));
    TSI_HOOK(tsi_tag_check(to, TSI_NODE_TAG, call, NULL));
    if (tsi_edge_add(from, to, call) == TS_OK) {
        return TS_OK;
    }
    tsi_graph_remember_error(from ? from->graph : NULL);
    return tsi_graph_remember_error(to ? to->graph : NULL);
}

ts_status ts_graph_node_after(ts_graph_node *node, ts_graph_node *predecessor)
{
    return add_edge(predecessor, node, "ts_graph_node_after");
}

ts_status ts_graph_node_before(ts_graph_node *node, ts_graph_node *successor)
{
    return add_edge(node, successor, "ts_graph_node_before");
}

static void remove_edge(tsi_explicit_edge *edge)
{
    tsi_edge_detach(edge);
    if (!edge->is_named) {
        tsi_free(tsi_thread_self()->cache, edge);
    }
}

void tsi_node_remove_edges(ts_graph_node *node)
{
    while (node->outgoing.first) {
        remove_edge(TSI_CONTAINER(node->outgoing.first, tsi_explicit_edge, among_outgoing));
    }
    while (node->incoming.first) {
        remove_edge(TSI_CONTAINER(node->incoming.first, tsi_explicit_edge, among_incoming));
    }
    tsi_node_free_named_edges(node);
}
