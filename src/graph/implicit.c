/* Finding the pairs of nodes that only their declaration orders: derived edges with no explicit path
 * beside them. If there are none, every order that the explicit edges allow gives the same values.
 *
 * Most derived edges that are backed have an explicit twin, which the plan lists just before them.
 * The rest are left to paths.c. */
#include "graph/paths.h"

#include <string.h>

static const char *verb_for(ts_mode mode) { return mode == TS_MODE_WRITE ? "writes" : "reads"; }

static void describe(const tsi_plan *plan, const tsi_edge *edge, char *text, size_t capacity)
{
    text[0] = '\0';
    tsi_text_append(text, capacity, "%s %s %s before %s %s it, only because it was declared first",
                    tsi_node_label(plan->order[edge->from]).text, verb_for(edge->from_mode),
                    tsi_object_label(edge->object).text, tsi_node_label(plan->order[edge->to]).text,
                    verb_for(edge->to_mode));
}

/* Marks the explicit edges and their twins. `latest_successor` is all zero. */
static void mark_twins(const tsi_plan *plan, tsi_position *latest_successor, bool *backed)
{
    for (size_t i = 0; i < plan->edge_count; i++) {
        const size_t from = plan->edges[i].from;
        if (!plan->edges[i].object) {
            latest_successor[from] = plan->edges[i].to;
        }
        backed[i] = latest_successor[from] == plan->edges[i].to;
    }
}

static ts_status report(const tsi_plan *plan, const bool *backed, const ts_compile_options *options)
{
    char message[TSI_MESSAGE_SIZE];
    const tsi_edge *first = NULL;
    size_t count = 0;
    for (const tsi_edge *edge = plan->edges; edge < plan->edges + plan->edge_count; edge++) {
        if (backed[edge - plan->edges]) {
            continue;
        }
        first = count++ == 0 ? edge : first;
        if (options->on_implicit_order) {
            describe(plan, edge, message, sizeof message);
            const ts_implicit_order pair = {plan->order[edge->from],
                                            plan->order[edge->to],
                                            edge->object,
                                            edge->from_mode,
                                            edge->to_mode,
                                            message,
                                            {0}};
            options->on_implicit_order(&pair, options->implicit_order_arg);
        }
    }
    if (!first || !options->refuse_implicit_order) {
        return TS_OK;
    }
    describe(plan, first, message, sizeof message);
    return TSI_ERROR(TS_INVALID, "ts_graph_compile: %s; add an explicit edge (conflicts without one: %zu)", message,
                     count);
}

static TSI_COLD ts_status out_of_memory(const ts_graph *graph)
{
    return TSI_ERROR(TS_NO_MEMORY, "no memory to check the order of %s", tsi_graph_label(graph).text);
}

ts_status tsi_graph_check_implicit(const ts_graph *graph, const tsi_plan *plan, const ts_compile_options *options)
{
    if (!options->on_implicit_order && !options->refuse_implicit_order) {
        return TS_OK;
    }
    const size_t size = graph->node_count * sizeof(tsi_position) + plan->edge_count;
    tsi_position *memory = tsi_block_allocate(tsi_thread_self()->cache, size);
    if (!memory) {
        return out_of_memory(graph);
    }
    bool *backed = (bool *)(memory + graph->node_count);
    mark_twins(plan, memset(memory, 0, size), backed);
    const ts_status status =
        tsi_paths_mark_backed(plan, graph->node_count, backed) ? report(plan, backed, options) : out_of_memory(graph);
    tsi_free(tsi_thread_self()->cache, memory);
    return status;
}
