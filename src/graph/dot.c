/* A compiled graph in Graphviz's language. */
#include "graph/each.h"

#include "base/output.h"

static void write_name(FILE *stream, const char *name, ts_site site)
{
    enum { LONGEST_NAME = 1000 }; /* Graphviz rejects a string of 16 KiB */
    tsi_write_shortened(stream, TSI_DOT, *name || !site ? name : site, LONGEST_NAME);
}

static const char *use_name(const ts_graph_node *node, const ts_guarded *object, ts_mode mode)
{
    if (tsi_uses_item_wise(node, object)) {
        return mode == TS_MODE_WRITE ? "write each" : "read each";
    }
    return mode == TS_MODE_WRITE ? "write" : "read";
}

static void write_row(FILE *stream, const tsi_row *row, size_t number)
{
    const ts_guarded *items = row->nodes[0]->each->items;
    (void)fprintf(stream, "    subgraph cluster_row%zu {\n        style=rounded;\n        label=\"each of ", number);
    write_name(stream, items->name, items->site);
    (void)fputs("\";\n       ", stream);
    for (size_t i = 0; i < row->count; i++) {
        (void)fprintf(stream, " n%zu;", row->nodes[i]->position);
    }
    (void)fputs("\n    }\n", stream);
}

static void write_edge(FILE *stream, const tsi_plan *plan, const tsi_edge *edge)
{
    (void)fprintf(stream, "    n%zu -> n%zu [style=", (size_t)edge->from, (size_t)edge->to);
    if (!edge->object) {
        (void)fputs("solid];\n", stream);
        return;
    }
    (void)fputs("dashed, label=\"", stream);
    write_name(stream, edge->object->name, edge->object->site);
    (void)fprintf(stream, ": %s, then %s\"];\n", use_name(plan->order[edge->from], edge->object, edge->from_mode),
                  use_name(plan->order[edge->to], edge->object, edge->to_mode));
}

ts_status ts_graph_write_dot(const ts_graph *graph, FILE *stream)
{
    static const char call[] = "ts_graph_write_dot";
    const ts_status status = tsi_graph_check_compiled(graph, call);
    if (!graph || status != TS_OK) {
        return status;
    }
    if (!stream) {
        return TSI_ERROR(TS_INVALID, "%s: the stream is NULL", call);
    }
    (void)fputs("digraph {\n    label=\"", stream);
    write_name(stream, graph->name, graph->site);
    (void)fputs("\";\n    node [shape=box];\n", stream);
    for (size_t i = 0; i < graph->node_count; i++) {
        (void)fprintf(stream, "    n%zu [label=\"", i);
        write_name(stream, graph->plan.order[i]->name, graph->plan.order[i]->site);
        (void)fputs("\"];\n", stream);
    }
    for (size_t i = 0; i < graph->plan.row_count; i++) {
        write_row(stream, &graph->plan.rows[i], i);
    }
    for (size_t i = 0; i < graph->plan.edge_count; i++) {
        write_edge(stream, &graph->plan, &graph->plan.edges[i]);
    }
    (void)fputs("}\n", stream);
    return tsi_write_finish(stream, call, tsi_graph_label(graph).text);
}
