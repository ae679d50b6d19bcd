/* Finding the pairs of nodes that only their declaration orders: derived edges with no explicit path
 * beside them. If there are none, every order that the explicit edges allow gives the same values.
 *
 * Most derived edges that are backed have an explicit twin, which the plan lists just before them.
 * For the rest, one sweep along the compiled order follows the paths from 64 nodes at once. */
#include "graph/graph.h"

#include <string.h>

enum { BATCH = 64 };

static const char *verb_for(ts_mode mode) { return mode == TS_MODE_WRITE ? "writes" : "reads"; }

static void describe(const tsi_plan *plan, const tsi_edge *edge, char *text, size_t capacity)
{
    text[0] = '\0';
    tsi_text_append(text, capacity, "%s %s %s before %s %s it, only because it was declared first",
                    tsi_node_label(plan->order[edge->from]).text, verb_for(edge->from_mode),
                    tsi_object_label(edge->object).text, tsi_node_label(plan->order[edge->to]).text,
                    verb_for(edge->to_mode));
}

/* Marks the derived edges from positions [first, first + BATCH) that an explicit path backs.
 * `reached` has a word for each position, of which it uses those from `first` on. */
static void sweep(const tsi_plan *plan, size_t node_count, size_t first, uint64_t *reached, bool *backed)
{
    for (size_t position = first; position < node_count; position++) {
        reached[position] = position - first < BATCH ? UINT64_C(1) << (position - first) : 0;
    }
    for (size_t i = 0; i < plan->edge_count; i++) {
        const size_t from = plan->edges[i].from;
        const size_t to = plan->edges[i].to;
        if (from >= first && !plan->edges[i].object) {
            reached[to] |= reached[from];
        } else if (from - first < BATCH) {
            backed[i] = reached[to] >> (from - first) & 1;
        }
    }
}

/* Marks the explicit edges and their twins, and the batches that have other edges. */
static void mark_twins(const tsi_plan *plan, uint64_t *latest_successor, bool *backed, bool *doubtful)
{
    for (size_t i = 0; i < plan->edge_count; i++) {
        const size_t from = plan->edges[i].from;
        if (!plan->edges[i].object) {
            latest_successor[from] = plan->edges[i].to;
        }
        backed[i] = latest_successor[from] == plan->edges[i].to;
        doubtful[from / BATCH] |= !backed[i];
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

ts_status tsi_graph_check_implicit(const ts_graph *graph, const tsi_plan *plan, const ts_compile_options *options)
{
    if (!options->on_implicit_order && !options->refuse_implicit_order) {
        return TS_OK;
    }
    const size_t size = graph->node_count * sizeof(uint64_t) + plan->edge_count + graph->node_count / BATCH + 1;
    uint64_t *words = tsi_block_allocate(tsi_thread_self()->cache, size);
    if (!words) {
        return TSI_ERROR(TS_NO_MEMORY, "no memory to check the order of %s", tsi_graph_label(graph).text);
    }
    memset(words, 0, size);
    bool *backed = (bool *)(words + graph->node_count);
    bool *doubtful = backed + plan->edge_count;
    mark_twins(plan, words, backed, doubtful);
    for (size_t first = 0; first < graph->node_count; first += BATCH) {
        if (doubtful[first / BATCH] && graph->explicit_edge_count > 0) {
            sweep(plan, graph->node_count, first, words, backed);
        }
    }
    const ts_status status = report(plan, backed, options);
    tsi_free(tsi_thread_self()->cache, words);
    return status;
}
