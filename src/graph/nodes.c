/* Adding and removing nodes. */
#include "base/editing.h"
#include "base/options.h"
#include "base/site.h"
#include "graph/graph.h"

#include <limits.h>
#include <string.h>

/* ---- Results ---- */

static const char *complaint_about_results(const ts_graph *graph, const ts_use *uses, size_t count)
{
    for (const ts_use *use = uses; use < uses + count; use++) {
        if (use->object->producer && use->object->producer->graph != graph) {
            return "it uses the result of a node in another graph";
        }
        const ts_guarded *target = tsi_is_journal_use(*use) ? tsi_marker_of(use->object)->implied.object : NULL;
        if ((use->object->producer && use->mode != TS_MODE_READ) || (target && target->producer)) {
            return "it writes another node's result";
        }
    }
    return NULL;
}

static bool create_result(ts_graph_node *node, const ts_graph_node_options *options)
{
    /* The highest rank, so that a holder of ranked objects may run the graph. */
    const ts_guarded_options object = {
        .name = node->name, .rank = UINT_MAX, .hash = options->result_hash, .hash_user = node->arg};
    node->result_object = ts_guarded_create_at(node->site, options->result_size, &object);
    if (node->result_object) {
        node->result_object->producer = node;
        node->result = (tsi_storage){node->result_object->value, options->result_size};
        node->result_destroy = options->result_destroy;
    }
    return node->result_object != NULL;
}

static void destroy_result(ts_graph_node *node)
{
    node->result_object->producer = NULL;
    node->result_object->destroy = node->has_result ? node->result_destroy : NULL;
    ts_guarded_destroy(node->result_object);
}

static bool follow_producers(ts_graph_node *node)
{
    for (const ts_use *use = node->uses; use < node->uses + node->use_count; use++) {
        if (use->object->producer) {
            if (tsi_edge_add(use->object->producer, node, "ts_graph_add") != TS_OK) {
                return false;
            }
            TSI_CONTAINER(node->incoming.last, tsi_explicit_edge, among_incoming)->carries_result = true;
        }
    }
    return true;
}

ts_guarded *ts_graph_node_result(ts_graph_node *node, size_t size)
{
    static const char call[] = "ts_graph_node_result";
    TSI_HOOK(tsi_tag_check(node, TSI_NODE_TAG, call, NULL));
    if (!node) {
        tsi_error_of_null(TSI_NODE_TAG, call);
        return TSI_NO_HANDLE(TSI_OBJECT_TAG);
    }
    if (size == 0 || size != node->result.size) {
        tsi_error_record(TS_INVALID, "%s: the size is %zu, but the result_size of %s is %zu", call, size,
                         tsi_node_label(node).text, node->result.size);
        return TSI_NO_HANDLE(TSI_OBJECT_TAG);
    }
    return node->result_object;
}

/* ---- Nodes ---- */

static ts_status check_node(const char *call, const ts_graph *graph, const ts_use *uses, size_t count, ts_body_fn fn,
                            const void *arg, const ts_graph_node_options *options, ts_site site)
{
    if (!TSI_OPTIONS_ARE_KNOWN(options, call, site)) {
        return TS_INVALID;
    }
    if (!tsi_uses_are_valid(uses, count) && !tsi_uses_are_valid_with_journals(uses, count)) {
        return tsi_uses_explain_with_journals(uses, count, call, options->name, site);
    }
    if (options->arg_size > TS_MAX_VALUE_SIZE || options->result_size > TS_MAX_VALUE_SIZE) {
        return TSI_ERROR(TS_LIMIT, "%s: arg_size or result_size is above TS_MAX_VALUE_SIZE",
                         tsi_label_of(call, options->name, site).text);
    }
    tsi_placement placement;
    const char *complaint = tsi_placement_parse(options->affinity, options->worker, options->stack_size, &placement);
    if (!fn) {
        complaint = "fn is NULL";
    } else if (!tsi_priority_is_valid(options->priority)) {
        complaint = "the priority is not a ts_priority";
    } else if (options->arg_size > 0 && !arg) {
        complaint = "arg_size is set but arg is NULL";
    } else if (!complaint && count > 0) {
        complaint = complaint_about_results(graph, uses, count);
    }
    return complaint ? TSI_ERROR(TS_INVALID, "%s: %s", tsi_label_of(call, options->name, site).text, complaint) : TS_OK;
}

static void make_links(ts_graph_node *node, size_t use_count, tsi_link *links, bool has_edge_links)
{
    if (!has_edge_links) {
        tsi_turn_init(&node->turn, node->uses, use_count, links);
        node->link_count = node->turn.link_count;
        return;
    }
    const size_t count = tsi_links_of_kind(TSI_TURN_LINK, node->uses, use_count, links);
    node->turn.links = links;
    node->turn.link_count = count;
    node->link_count = count + tsi_links_of_kind(TSI_EDGE_LINK, node->uses, use_count, links + count);
}

/* A recorder's marker keeps its journal's. */
static void count_markers(const ts_graph_node *node, void (*count)(tsi_marker *marker))
{
    for (size_t i = 0; node->link_count > node->turn.link_count && i < node->use_count; i++) {
        if (tsi_is_journal_use(node->uses[i])) {
            count(tsi_marker_of(node->uses[i].object));
        }
    }
}

/* Each of these has a link that only gives edges, and so may need one link more. */
static size_t count_edge_uses(const ts_use *uses, size_t count)
{
    size_t found = 0;
    for (size_t i = 0; i < count; i++) {
        found += uses[i].mode > TS_MODE_WRITE;
    }
    return found;
}

/* A node that is in no graph yet, and has only room for its argument. Its result is one more use. */
static ts_graph_node *create_node(ts_site site, const ts_use *uses, size_t count, void *arg,
                                  const ts_graph_node_options *options)
{
    const size_t all_uses = count + (options->result_size > 0);
    const size_t most_links = all_uses + count_edge_uses(uses, count);
    const size_t arg_at = tsi_align_up(sizeof(ts_graph_node), TSI_MAX_ALIGN);
    const size_t links_at = tsi_align_up(arg_at + options->arg_size, TSI_MAX_ALIGN);
    const size_t uses_at = links_at + tsi_turn_room(most_links);
    const size_t name_at = uses_at + all_uses * sizeof *uses;
    ts_graph_node *node = tsi_block_allocate(tsi_thread_self()->cache, name_at + tsi_name_size(options->name));
    if (!node) {
        tsi_error_record(TS_NO_MEMORY, "no memory for %s", tsi_label_of("node", options->name, site).text);
        return NULL;
    }
    char *block = (char *)node;
    tsi_link *links = (tsi_link *)(void *)(block + links_at);
    ts_use *own_uses = (ts_use *)(void *)(block + uses_at);
    *node = (ts_graph_node){
        .arg = options->arg_size > 0 ? block + arg_at : arg,
        .values = tsi_values_after(links, most_links),
        .uses = own_uses,
        .use_count = count,
        .name = tsi_name_store(block + name_at, options->name),
        .site = tsi_site_keep(site),
        .mobility =
            (uint8_t)tsi_mobility_of(options->pinned || options->affinity == TS_AFFINITY_WORKER, options->may_migrate),
        .preference = options->run_inline ? TSI_KEPT_FIRST : TSI_KEPT_USUALLY,
        .enabled = options->enabled,
        .phase = options->phase,
    };
    tsi_placement_parse(options->affinity, options->worker, options->stack_size, &node->placement);
    for (size_t i = 0; i < count; i++) {
        own_uses[i] = uses[i];
        node->values_move |= uses[i].mode == TS_MODE_READ && uses[i].object->write_mode == TSI_MODE_SWAP;
    }
    if (options->result_size > 0) {
        if (!create_result(node, options)) {
            tsi_free(tsi_thread_self()->cache, node);
            return NULL;
        }
        own_uses[count] = TS_WRITE(node->result_object);
    }
    make_links(node, all_uses, links, most_links > all_uses);
    count_markers(node, tsi_marker_retain);
    node->written = &node->queued_state;
    if (!node->values_move) {
        for (size_t i = count; i-- > 0;) {
            node->values[i] = uses[i].mode == TSI_MODE_SWAP ? NULL : uses[i].object->value;
            node->written = uses[i].mode == TS_MODE_WRITE && node->values[i] ? node->values[i] : node->written;
        }
    }
    node->needs_slow_path = node->values_move || node->result_object || tsi_placement_matters(node->placement);
    return node;
}

ts_graph_node *tsi_node_add(const char *call, ts_site site, ts_graph *graph, const ts_use *uses, size_t count,
                            ts_body_fn fn, void *arg, const ts_graph_node_options *options)
{
    ts_graph_node *node = check_node(call, graph, uses, count, fn, arg, options, site) == TS_OK
                              ? create_node(site, uses, count, arg, options)
                              : NULL;
    if (!node) {
        return NULL;
    }
    TSI_HOOK(tsi_edit_begin(&graph->editing, "graph", graph->name, graph->site));
    tsi_graph_outdate(graph);
    node->graph = graph;
    node->fn = fn;
    node->declared_priority = tsi_priority_or(options->priority, graph->priority);
    tsi_list_append(&graph->nodes, &node->in_graph);
    uintptr_t *oldest = &graph->latest_added[graph->node_count++ % TSI_FETCHED_BACK];
    node->further_back = *oldest;
    *oldest = (uintptr_t)node;
    graph->link_count += node->link_count;
    graph->has_phases |= node->phase != 0;
    TSI_HOOK(tsi_on_node_added(node));
    TSI_HOOK(tsi_edit_end(&graph->editing));
    if (!follow_producers(node)) {
        tsi_node_remove(node);
        return NULL;
    }
    return node;
}

ts_graph_node *tsi_node_hand_over(ts_graph *graph, ts_graph_node *node, const void *arg,
                                  const ts_graph_node_options *options)
{
    const ts_status status = node ? tsi_construct(options->arg_construct, node->arg, arg, options->arg_size) : TS_OK;
    if (status != TS_OK) {
        tsi_error_record(status, "%s: its arg_construct has failed", tsi_node_label(node).text);
        tsi_node_remove(node);
        node = NULL;
    }
    if (!node) {
        tsi_graph_remember_error(graph);
        return TSI_NO_HANDLE(TSI_NODE_TAG);
    }
    node->arg_destroy = options->arg_destroy;
    return node;
}

ts_graph_node *ts_graph_add_at(ts_site site, ts_graph *graph, const ts_use *uses, size_t count, ts_body_fn fn,
                               void *arg, const ts_graph_node_options *options)
{
    static const char call[] = "ts_graph_add";
    static const ts_graph_node_options defaults;
    options = options ? options : &defaults;
    const bool is_idle = tsi_graph_check_idle(graph, call) == TS_OK;
    return tsi_node_hand_over(graph, is_idle ? tsi_node_add(call, site, graph, uses, count, fn, arg, options) : NULL,
                              arg, options);
}

void tsi_node_remove(ts_graph_node *node)
{
    ts_graph *graph = node->graph;
    TSI_HOOK(tsi_edit_begin(&graph->editing, "graph", graph->name, graph->site));
    tsi_graph_outdate(graph);
    tsi_node_remove_edges(node);
    tsi_list_remove(&graph->nodes, &node->in_graph);
    graph->node_count--;
    graph->link_count -= node->link_count;
    TSI_HOOK(tsi_edit_end(&graph->editing));
    if (node->result_object) {
        destroy_result(node);
    }
    if (node->arg_destroy) {
        node->arg_destroy(node->arg);
    }
    tsi_free(tsi_thread_self()->cache, node->each);
    ts_graph_node *to_free = node;
    TSI_HOOK(tsi_edit_begin(&graph->editing, "graph", graph->name, graph->site));
    TSI_HOOK(to_free = tsi_on_node_removed(node));
    count_markers(node, tsi_marker_release);
    TSI_HOOK(tsi_edit_end(&graph->editing));
    tsi_free(tsi_thread_self()->cache, to_free);
}

static const tsi_explicit_edge *edge_to_a_reader(const ts_graph_node *node)
{
    TSI_LIST_EACH(link, &node->outgoing) {
        const tsi_explicit_edge *edge = TSI_CONTAINER(link, tsi_explicit_edge, among_outgoing);
        if (edge->carries_result) {
            return edge;
        }
    }
    return NULL;
}

ts_status ts_graph_node_remove(ts_graph_node *node)
{
    static const char call[] = "ts_graph_node_remove";
    TSI_HOOK(tsi_tag_check(node, TSI_NODE_TAG, call, NULL));
    if (!node) {
        return tsi_error_of_null(TSI_NODE_TAG, call);
    }
    const ts_status status = tsi_graph_check_idle(node->graph, call);
    if (status != TS_OK) {
        return status;
    }
    const tsi_explicit_edge *edge = edge_to_a_reader(node);
    if (edge) {
        return TSI_ERROR(TS_INVALID, "%s: %s reads the result of %s", call, tsi_node_label(edge->to).text,
                         tsi_node_label(node).text);
    }
    tsi_node_remove(node);
    return TS_OK;
}
