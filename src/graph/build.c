/* Creating, editing and destroying a graph. */
#include "graph/graph.h"

#include <string.h>

tsi_label tsi_graph_label(const ts_graph *graph) { return tsi_label_of("graph", graph->name, graph->site); }

tsi_label tsi_node_label(const ts_graph_node *node) { return tsi_label_of("node", node->name, node->site); }

ts_status tsi_graph_check_idle(const ts_graph *graph, const char *call)
{
    if (!graph) {
        return tsi_error_of_null(call);
    }
    if (tsi_load_acquire(&graph->running)) {
        return TSI_ERROR(TS_INVALID, "%s: %s is running", call, tsi_graph_label(graph).text);
    }
    return TS_OK;
}

ts_status tsi_graph_check_compiled(const ts_graph *graph, const char *call)
{
    if (!graph) {
        return tsi_error_of_null(call);
    }
    if (!graph->compiled) {
        return TSI_ERROR(TS_INVALID, "%s: %s is not compiled as it stands; call ts_graph_compile", call,
                         tsi_graph_label(graph).text);
    }
    return TS_OK;
}

void tsi_graph_outdate(ts_graph *graph)
{
    if (graph->compiled) {
        TSI_HOOK(tsi_on_graph_outdated(graph));
        if (graph->trace) {
            tsi_probe_graph_outdated(graph);
        }
        tsi_free(tsi_thread_self()->cache, (void *)graph->plan.order);
        graph->plan = (tsi_plan){0};
        graph->compiled = false;
    }
}

/* Keeps the error that was just recorded for ts_graph_compile, and returns its status. */
static TSI_COLD ts_status remember_error(ts_graph *graph)
{
    if (graph && graph->build_status == TS_OK) {
        graph->build_status = ts_error_status();
        tsi_text_copy(graph->build_message, sizeof graph->build_message, ts_error_message());
    }
    return ts_error_status();
}

/* ---- Nodes ---- */

static ts_status check_node(const ts_use *uses, size_t count, ts_body_fn fn, const void *arg,
                            const ts_graph_node_options *options, ts_site site)
{
    static const char call[] = "ts_graph_add";
    if (!tsi_uses_are_valid(uses, count)) {
        return tsi_uses_explain(uses, count, call, options->name, site);
    }
    if (options->arg_size > TS_MAX_VALUE_SIZE) {
        return TSI_ERROR(TS_LIMIT, "%s: arg_size is above TS_MAX_VALUE_SIZE",
                         tsi_label_of(call, options->name, site).text);
    }
    const char *complaint = NULL;
    if (!fn) {
        complaint = "fn is NULL";
    } else if (!tsi_priority_is_valid(options->priority)) {
        complaint = "the priority is not a ts_priority";
    } else if (options->arg_size > 0 && !arg) {
        complaint = "arg_size is set but arg is NULL";
    }
    return complaint ? TSI_ERROR(TS_INVALID, "%s: %s", tsi_label_of(call, options->name, site).text, complaint) : TS_OK;
}

ts_graph_node *ts_graph_add_at(ts_site site, ts_graph *graph, const ts_use *uses, size_t count, ts_body_fn fn,
                               void *arg, const ts_graph_node_options *options)
{
    static const ts_graph_node_options defaults;
    options = options ? options : &defaults;
    if (tsi_graph_check_idle(graph, "ts_graph_add") != TS_OK ||
        check_node(uses, count, fn, arg, options, site) != TS_OK) {
        remember_error(graph);
        return NULL;
    }
    const size_t arg_at = tsi_align_up(sizeof(ts_graph_node), TSI_MAX_ALIGN);
    const size_t links_at = tsi_align_up(arg_at + options->arg_size, TSI_MAX_ALIGN);
    const size_t uses_at = links_at + tsi_turn_room(count);
    const size_t name_at = uses_at + count * sizeof *uses;
    ts_graph_node *node = tsi_block_allocate(tsi_thread_self()->cache, name_at + tsi_name_size(options->name));
    if (!node) {
        tsi_error_record(TS_NO_MEMORY, "no memory for %s", tsi_label_of("node", options->name, site).text);
        remember_error(graph);
        return NULL;
    }
    tsi_graph_outdate(graph);
    char *block = (char *)node;
    tsi_link *links = (tsi_link *)(void *)(block + links_at);
    *node = (ts_graph_node){
        .job.type = &tsi_node_job,
        .graph = graph,
        .fn = fn,
        .arg = options->arg_size > 0 ? memcpy(block + arg_at, arg, options->arg_size) : arg,
        .values = tsi_values_after(links, count),
        .uses = count > 0 ? memcpy(block + uses_at, uses, count * sizeof *uses) : NULL,
        .use_count = count,
        .name = tsi_name_store(block + name_at, options->name),
        .site = site,
        .priority = tsi_priority_or(options->priority, graph->priority),
        .pinned = options->pinned,
        .run_inline = options->run_inline,
        .arg_destroy = options->arg_destroy,
    };
    tsi_turn_init(&node->turn, uses, count, links);
    for (size_t i = 0; i < count; i++) {
        node->values_move |= uses[i].object->write_mode == TSI_MODE_SWAP;
    }
    if (!node->values_move) {
        tsi_values_of(uses, count, node->values);
    }
    tsi_list_append(&graph->nodes, &node->in_graph);
    graph->node_count++;
    graph->link_count += node->turn.link_count;
    return node;
}

static void remove_edge(tsi_explicit_edge *edge)
{
    tsi_list_remove(&edge->from->outgoing, &edge->among_outgoing);
    tsi_list_remove(&edge->to->incoming, &edge->among_incoming);
    edge->from->graph->explicit_edge_count--;
    tsi_free(tsi_thread_self()->cache, edge);
}

static void remove_node(ts_graph_node *node)
{
    ts_graph *graph = node->graph;
    tsi_graph_outdate(graph);
    while (node->outgoing.first) {
        remove_edge(TSI_CONTAINER(node->outgoing.first, tsi_explicit_edge, among_outgoing));
    }
    while (node->incoming.first) {
        remove_edge(TSI_CONTAINER(node->incoming.first, tsi_explicit_edge, among_incoming));
    }
    tsi_list_remove(&graph->nodes, &node->in_graph);
    graph->node_count--;
    graph->link_count -= node->turn.link_count;
    if (node->arg_destroy) {
        node->arg_destroy(node->arg);
    }
    tsi_free(tsi_thread_self()->cache, node);
}

ts_status ts_graph_node_remove(ts_graph_node *node)
{
    const ts_status status = tsi_graph_check_idle(node ? node->graph : NULL, "ts_graph_node_remove");
    if (node && status == TS_OK) {
        remove_node(node);
    }
    return status;
}

/* ---- Explicit edges ---- */

static ts_status try_add_edge(ts_graph_node *from, ts_graph_node *to, const char *call)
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
    tsi_graph_outdate(from->graph);
    *edge = (tsi_explicit_edge){.from = from, .to = to};
    tsi_list_append(&from->outgoing, &edge->among_outgoing);
    tsi_list_append(&to->incoming, &edge->among_incoming);
    from->graph->explicit_edge_count++;
    return TS_OK;
}

static ts_status add_edge(ts_graph_node *from, ts_graph_node *to, const char *call)
{
    if (try_add_edge(from, to, call) == TS_OK) {
        return TS_OK;
    }
    remember_error(from ? from->graph : NULL);
    return remember_error(to ? to->graph : NULL);
}

ts_status ts_graph_node_after(ts_graph_node *node, ts_graph_node *predecessor)
{
    return add_edge(predecessor, node, "ts_graph_node_after");
}

ts_status ts_graph_node_before(ts_graph_node *node, ts_graph_node *successor)
{
    return add_edge(node, successor, "ts_graph_node_before");
}

/* ---- Graphs ---- */

ts_graph *ts_graph_create_at(ts_site site, const ts_graph_options *options)
{
    static const ts_graph_options defaults;
    options = options ? options : &defaults;
    if (!tsi_priority_is_valid(options->priority)) {
        tsi_error_record(TS_INVALID, "%s: the priority is not a ts_priority",
                         tsi_label_of("graph", options->name, site).text);
        return NULL;
    }
    ts_graph *graph = tsi_allocate(sizeof *graph + tsi_name_size(options->name), _Alignof(ts_graph));
    if (!graph) {
        tsi_error_record(TS_NO_MEMORY, "no memory for %s", tsi_label_of("graph", options->name, site).text);
        return NULL;
    }
    *graph = (ts_graph){
        .priority = tsi_priority_or(options->priority, TS_PRIORITY_NORMAL),
        .name = tsi_name_store(graph + 1, options->name),
        .site = site,
    };
    return graph;
}

ts_status ts_graph_clear(ts_graph *graph)
{
    const ts_status status = tsi_graph_check_idle(graph, "ts_graph_clear");
    if (!graph || status != TS_OK) {
        return status;
    }
    tsi_graph_outdate(graph);
    while (graph->nodes.last) {
        remove_node(tsi_node_at(graph->nodes.last));
    }
    graph->build_status = TS_OK;
    return TS_OK;
}

void ts_graph_destroy(ts_graph *graph)
{
    if (graph && ts_graph_clear(graph) != TS_OK) {
        tsi_fatal("ts_graph_destroy: %s is in the middle of a run\n  fix: await the run first",
                  tsi_graph_label(graph).text);
    }
    if (graph && graph->trace) {
        tsi_probe_graph_destroyed(graph);
    }
    tsi_free(NULL, graph);
}
