/* Finding the pairs of nodes that only their adds order: derived edges that neither an explicit path nor the phases of
 * their ends back. A backed edge holds under every order of the adds. So if all are backed, the values are the same.
 *
 * Most derived edges with an explicit path have an explicit twin, which the plan lists just before them.
 * The rest are left to paths.c. */
#include "graph/order.h"
#include "graph/paths.h"

#include <string.h>

static const char *verb_for(ts_mode mode) { return mode == TS_MODE_WRITE ? "writes" : "reads"; }

static void describe(const tsi_plan *plan, const tsi_edge *edge, char *text, size_t capacity)
{
    const ts_graph_node *first = plan->order[edge->from];
    const ts_graph_node *second = plan->order[edge->to];
    const char *reason = first->phase == second->phase
                             ? "only because it was declared first"
                             : "and an explicit edge that leads to a lower phase keeps their phases from deciding that";
    text[0] = '\0';
    tsi_text_append(text, capacity, "%s %s %s before %s %s it, %s", tsi_node_label(first).text,
                    verb_for(edge->from_mode), tsi_object_label(edge->object).text, tsi_node_label(second).text,
                    verb_for(edge->to_mode), reason);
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

/* Sets each node's `scratch` to a number that it shares with all that could be in its strongly connected part. */
static bool find_widest_parts(const ts_graph *graph, const tsi_plan *plan)
{
    const size_t size = graph->node_count * sizeof(ts_graph_node *);
    ts_graph_node **nodes = tsi_block_allocate(tsi_thread_self()->cache, size);
    if (!nodes) {
        return false;
    }
    memcpy((void *)nodes, (const void *)plan->order, size);
    const bool found =
        tsi_nodes_sort_by_phase(nodes, graph->node_count) && tsi_graph_find_parts(graph, nodes, TSI_TIES_BOTH_WAYS);
    tsi_free(tsi_thread_self()->cache, (void *)nodes);
    return found;
}

/* Marks the edges that phases back. Within a strongly connected part the explicit edges can overrule phases, so those
 * count only if no order of the adds puts both ends in one part. False if there is no memory. */
static bool mark_phased(const ts_graph *graph, const tsi_plan *plan, bool *backed)
{
    if (!graph->has_phases) {
        return true;
    }
    if (!find_widest_parts(graph, plan)) {
        return false;
    }
    for (size_t i = 0; i < plan->edge_count; i++) {
        const ts_graph_node *from = plan->order[plan->edges[i].from];
        const ts_graph_node *to = plan->order[plan->edges[i].to];
        backed[i] |= from->phase < to->phase && from->scratch != to->scratch;
    }
    return true;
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
    const bool marked = mark_phased(graph, plan, backed) && tsi_paths_mark_backed(plan, graph->node_count, backed);
    const ts_status status = marked ? report(plan, backed, options) : out_of_memory(graph);
    tsi_free(tsi_thread_self()->cache, memory);
    return status;
}
