/* Creating and destroying a graph. */
#include "base/options.h"
#include "base/site.h"
#include "graph/compiled.h"
#include "graph/run.h"

tsi_label tsi_graph_label(const ts_graph *graph) { return tsi_label_of("graph", graph->name, graph->site); }

tsi_label tsi_node_label(const ts_graph_node *node) { return tsi_label_of("node", node->name, node->site); }

ts_status tsi_graph_check_idle(const ts_graph *graph, const char *call)
{
    TSI_HOOK(tsi_tag_check(graph, TSI_GRAPH_TAG, call, NULL));
    if (!graph) {
        return tsi_error_of_null(TSI_GRAPH_TAG, call);
    }
    if (tsi_load_acquire(&graph->sequence.running) && tsi_graph_count_runs((ts_graph *)(uintptr_t)graph) > 0) {
        return TSI_ERROR(TS_INVALID, "%s: %s is running", call, tsi_graph_label(graph).text);
    }
    if (tsi_load(&graph->compiling)) {
        return TSI_ERROR(TS_INVALID,
                         "%s: %s is being compiled; note the pairs in on_implicit_order, and edit afterwards", call,
                         tsi_graph_label(graph).text);
    }
    return TS_OK;
}

ts_status tsi_graph_check_compiled(const ts_graph *graph, const char *call)
{
    TSI_HOOK(tsi_tag_check(graph, TSI_GRAPH_TAG, call, NULL));
    if (!graph) {
        return tsi_error_of_null(TSI_GRAPH_TAG, call);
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
        if (graph->source.layout) {
            tsi_digest_graph_outdated(graph);
        }
        if (graph->plan.learns) {
            TSI_AUDIT(learning_ends(graph));
        }
        tsi_compiled_remove(graph);
        tsi_states_destroy(graph);
        tsi_free(tsi_thread_self()->cache, graph->plan.rows);
        tsi_free(tsi_thread_self()->cache, (void *)graph->plan.order);
        graph->plan = (tsi_plan){0};
        graph->compiled = false;
    }
}

ts_status tsi_graph_remember_error(ts_graph *graph)
{
    if (graph && graph->build_status == TS_OK) {
        graph->build_status = ts_error_status();
        tsi_text_copy(graph->build_message, sizeof graph->build_message, ts_error_message());
    }
    return ts_error_status();
}

/* The second is among the grants of an access between runs, so it has the lowest rank. */
static tsi_marker *create_markers(const char *name, ts_site site)
{
    tsi_marker *first = tsi_marker_create("the runs of", name, site);
    tsi_marker *second = first ? tsi_marker_create("the nested runs of", name, site) : NULL;
    if (!second) {
        tsi_marker_release(first);
        return NULL;
    }
    second->object.rank = 1;
    first->implied = TS_READ(&second->object);
    return first;
}

ts_graph *ts_graph_create_at(ts_site site, const ts_graph_options *options)
{
    static const ts_graph_options defaults;
    if (!TSI_OPTIONS_ARE_KNOWN(options, "ts_graph_create", site)) {
        return TSI_NO_HANDLE(TSI_GRAPH_TAG);
    }
    options = options ? options : &defaults;
    if (!tsi_priority_is_valid(options->priority)) {
        tsi_error_record(TS_INVALID, "%s: the priority is not a ts_priority",
                         tsi_label_of("graph", options->name, site).text);
        return TSI_NO_HANDLE(TSI_GRAPH_TAG);
    }
    ts_graph *graph = tsi_allocate(sizeof *graph + tsi_name_size(options->name), _Alignof(ts_graph));
    tsi_marker *marker = graph ? create_markers(options->name, site) : NULL;
    if (!marker) {
        tsi_free(NULL, graph);
        tsi_error_record(TS_NO_MEMORY, "no memory for %s", tsi_label_of("graph", options->name, site).text);
        return TSI_NO_HANDLE(TSI_GRAPH_TAG);
    }
    *graph = (ts_graph){
        .marker = marker,
        .priority = tsi_priority_or(options->priority, TS_PRIORITY_NORMAL),
        .name = tsi_name_store(graph + 1, options->name),
        .site = tsi_site_keep(site),
    };
    TSI_HOOK(tsi_tag_set(graph, TSI_GRAPH_TAG, &graph->site, graph->name));
    tsi_digest_graph_created(graph);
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
        tsi_node_remove(tsi_node_at(graph->nodes.last));
    }
    graph->build_status = TS_OK;
    return TS_OK;
}

void ts_graph_destroy(ts_graph *graph)
{
    if (!graph) {
        return;
    }
    if (ts_graph_clear(graph) != TS_OK || tsi_graph_count_runs(graph) > 0) {
        tsi_fatal("ts_graph_destroy: %s is in the middle of a run\n  fix: await the run first",
                  tsi_graph_label(graph).text);
    }
    if (graph->trace) {
        tsi_probe_graph_destroyed(graph);
    }
    if (graph->source.digest) {
        tsi_digest_graph_destroyed(graph);
    }
    TSI_HOOK(tsi_on_graph_destroyed(graph));
    tsi_marker_release(graph->marker);
    tsi_free(NULL, graph);
}
