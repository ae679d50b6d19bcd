/* Compiling: order the nodes, then derive the conflict edges in one pass along that order. A read
 * follows the object's last write; a write follows the reads since, or that write if there are none.
 * A use thus takes part in at most two edges, and time and memory are linear. */
#include "graph/graph.h"

#include <string.h>

typedef struct reader {
    ts_graph_node *node;
    struct reader *earlier;
} reader;

typedef struct history {
    const ts_guarded *object;
    ts_graph_node *writer;
    reader *readers; /* since that write */
} history;

typedef struct deriver {
    tsi_plan *plan;
    history *table; /* open addressing */
    size_t mask;
    reader *unused_readers;
} deriver;

static history *history_of(const deriver *self, const ts_guarded *object)
{
    size_t at = (size_t)((uintptr_t)object * UINT64_C(0x9e3779b97f4a7c15) >> 32) & self->mask;
    while (self->table[at].object && self->table[at].object != object) {
        at = (at + 1) & self->mask;
    }
    self->table[at].object = object;
    return &self->table[at];
}

static void add_edge(tsi_plan *plan, tsi_edge edge) { plan->edges[plan->edge_count++] = edge; }

static void derive_use(deriver *self, ts_graph_node *node, const tsi_link *link)
{
    history *past = history_of(self, link->object);
    const bool writes = link->mode == TS_MODE_WRITE;
    if (past->writer && !(writes && past->readers)) {
        add_edge(self->plan, (tsi_edge){past->writer, node, link->object, TS_MODE_WRITE, link->mode});
    }
    if (!writes) {
        *self->unused_readers = (reader){node, past->readers};
        past->readers = self->unused_readers++;
        return;
    }
    for (const reader *read = past->readers; read; read = read->earlier) {
        add_edge(self->plan, (tsi_edge){read->node, node, link->object, TS_MODE_READ, TS_MODE_WRITE});
    }
    past->writer = node;
    past->readers = NULL;
}

/* Whether this is the first edge from `from` to `to` in a pass that takes the edges of one `to` together. */
static bool is_new_pair(ts_graph_node *from, const ts_graph_node *to)
{
    const bool fresh = from->scratch != to->position;
    from->scratch = to->position;
    return fresh;
}

static void forget_pairs(const tsi_plan *plan, size_t node_count)
{
    for (size_t i = 0; i < node_count; i++) {
        plan->order[i]->scratch = SIZE_MAX;
    }
}

static bool collect_edges(const ts_graph *graph, tsi_plan *plan)
{
    size_t slots = 1;
    while (slots < graph->link_count + graph->link_count / 2 + 1) {
        slots *= 2;
    }
    tsi_cache *cache = tsi_thread_self()->cache;
    history *table = tsi_block_allocate(cache, slots * sizeof *table + graph->link_count * sizeof(reader));
    if (!table) {
        return false;
    }
    memset(table, 0, slots * sizeof *table);
    deriver self = {plan, table, slots - 1, (reader *)(void *)(table + slots)};

    forget_pairs(plan, graph->node_count);
    for (size_t i = 0; i < graph->node_count; i++) {
        ts_graph_node *node = plan->order[i];
        TSI_LIST_EACH(edge, &node->incoming) {
            ts_graph_node *from = TSI_CONTAINER(edge, tsi_explicit_edge, among_incoming)->from;
            if (is_new_pair(from, node)) {
                add_edge(plan, (tsi_edge){.from = from, .to = node});
            }
        }
        for (size_t use = 0; use < node->turn.link_count; use++) {
            derive_use(&self, node, &node->turn.links[use]);
        }
    }
    tsi_free(cache, table);
    return true;
}

/* Gives each node its successors, each once and in the compiled order, from `storage`. */
static void connect_nodes(tsi_plan *plan, size_t node_count, ts_graph_node **storage)
{
    bool may_lease = true;
    plan->is_uniform = true;
    for (size_t i = 0; i < node_count; i++) {
        may_lease &= !plan->order[i]->moves_turn;
        plan->order[i]->successor_count = 0;
        plan->order[i]->predecessor_count = 0;
    }
    for (size_t i = 0; i < plan->edge_count; i++) {
        plan->edges[i].from->successor_count++; /* for now, an upper bound */
    }
    for (size_t i = 0; i < node_count; i++) {
        ts_graph_node *node = plan->order[i];
        plan->sink_count += node->successor_count == 0;
        node->successors = storage;
        storage += node->successor_count;
        node->successor_count = 0;
    }
    forget_pairs(plan, node_count);
    for (const tsi_edge *edge = plan->edges; edge < plan->edges + plan->edge_count; edge++) {
        if (is_new_pair(edge->from, edge->to)) {
            edge->from->successors[edge->from->successor_count++] = edge->to;
            edge->to->predecessor_count++;
        }
    }
    for (size_t i = 0; i < node_count; i++) {
        ts_graph_node *node = plan->order[i];
        tsi_store(&node->unfinished, node->predecessor_count);
        if (node->predecessor_count == 0) {
            plan->roots[plan->root_count++] = node;
        }
        if (node->turn.link_count > 0 && may_lease) {
            node->tenant = (tsi_tenant){.turn = &node->turn, .next = plan->lease.tenants};
            plan->lease.tenants = &node->tenant;
        }
        ts_graph_node *only = node->successor_count == 1 ? node->successors[0] : NULL;
        node->follower = only && only->predecessor_count == 1 && !tsi_placement_matters(only->placement) ? only : NULL;
        const tsi_place place = node->placement.place;
        plan->highest_place = place > plan->highest_place ? place : plan->highest_place;
        plan->has_background |= place == TS_AFFINITY_BACKGROUND;
        plan->is_uniform &= node->priority == plan->order[0]->priority && !tsi_placement_matters(node->placement);
        plan->has_predicates |= node->enabled != NULL;
    }
}

static TSI_COLD ts_status out_of_memory(const ts_graph *graph)
{
    return TSI_ERROR(TS_NO_MEMORY, "no memory to compile %s", tsi_graph_label(graph).text);
}

static ts_status make_plan(ts_graph *graph, const ts_compile_options *options)
{
    const size_t most_edges = graph->explicit_edge_count + 2 * graph->link_count;
    const size_t pointers = 2 * graph->node_count + most_edges;
    tsi_cache *cache = tsi_thread_self()->cache;
    ts_graph_node **memory =
        tsi_block_allocate(cache, pointers * sizeof(ts_graph_node *) + most_edges * sizeof(tsi_edge));
    if (!memory) {
        return out_of_memory(graph);
    }
    tsi_plan plan = {
        .order = memory, .roots = memory + graph->node_count, .edges = (tsi_edge *)(void *)(memory + pointers)};
    ts_status status = tsi_graph_order(graph, !options->declared_order_is_intent, plan.order, plan.roots);
    if (status == TS_OK && !collect_edges(graph, &plan)) {
        status = out_of_memory(graph);
    }
    if (status == TS_OK) {
        status = tsi_graph_check_implicit(graph, &plan, options);
    }
    if (status != TS_OK) {
        tsi_free(tsi_thread_self()->cache, (void *)memory);
        return status;
    }
    connect_nodes(&plan, graph->node_count, memory + 2 * graph->node_count);
    graph->plan = plan;
    graph->compiled = true;
    graph->is_large = graph->node_count > 4096;
    TSI_HOOK(tsi_on_graph_compiled(graph));
    return TS_OK;
}

ts_status ts_graph_compile(ts_graph *graph, const ts_compile_options *options)
{
    static const ts_compile_options defaults;
    options = options ? options : &defaults;
    const ts_status status = tsi_graph_check_idle(graph, "ts_graph_compile");
    if (!graph || status != TS_OK) {
        return status;
    }
    if (graph->build_status != TS_OK) {
        return TSI_ERROR(graph->build_status, "%s is incomplete, because of an earlier failure: %s",
                         tsi_graph_label(graph).text, graph->build_message);
    }
    const ts_status outcome =
        graph->compiled ? tsi_graph_check_implicit(graph, &graph->plan, options) : make_plan(graph, options);
    if (outcome == TS_OK) {
        graph->plan.first_come = options->first_come;
    }
    return outcome;
}
