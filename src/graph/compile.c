/* Compiling: order the nodes, then derive the conflict edges in one pass along that order. A read
 * follows the object's last write; a write follows the reads since, or that write if there are none.
 * A use thus takes part in at most two edges, and time and memory are linear.
 *
 * A large graph's nodes do not fit the caches, so each is visited as seldom as can be. What an edge
 * needs to know of its other end is in a small table, by position. */
#include "graph/graph.h"

#include <string.h>

/* Positions here count from 1, so that zeroed memory names no node. */
typedef struct reader {
    size_t node;
    struct reader *earlier;
} reader;

typedef struct history {
    const ts_guarded *object;
    size_t writer;
    reader *readers; /* since that write */
} history;

typedef struct tally {
    size_t latest_successor;
    size_t successor_count;
    ts_graph_node **successors; /* the end of those filled in so far */
    bool may_follow;
} tally;

/* One node before another, however many edges join them. */
typedef struct pair {
    size_t from;
    size_t to;
} pair;

typedef struct deriver {
    tsi_plan *plan;
    history *table; /* open addressing; it starts the one allocation */
    size_t mask;
    tally *tallies;
    pair *pairs;
    size_t pair_count;
    reader *unused_readers;
} deriver;

static size_t most_edges(const ts_graph *graph) { return graph->explicit_edge_count + 2 * graph->link_count; }

static bool deriver_init(deriver *self, const ts_graph *graph, tsi_plan *plan)
{
    size_t slots = 1;
    while (slots < graph->link_count + graph->link_count / 2 + 1) {
        slots *= 2;
    }
    const size_t cleared = slots * sizeof(history) + (graph->node_count + 1) * sizeof(tally);
    const size_t readers_at = cleared + most_edges(graph) * sizeof(pair);
    char *memory = tsi_block_allocate(tsi_thread_self()->cache, readers_at + graph->link_count * sizeof(reader));
    if (memory) {
        *self = (deriver){
            .plan = plan,
            .table = memset(memory, 0, cleared),
            .mask = slots - 1,
            .tallies = (tally *)(void *)(memory + slots * sizeof(history)),
            .pairs = (pair *)(void *)(memory + cleared),
            .unused_readers = (reader *)(void *)(memory + readers_at),
        };
    }
    return memory != NULL;
}

/* ---- Edges ---- */

static history *history_of(const deriver *self, const ts_guarded *object)
{
    size_t at = (size_t)((uintptr_t)object * UINT64_C(0x9e3779b97f4a7c15) >> 32) & self->mask;
    while (self->table[at].object && self->table[at].object != object) {
        at = (at + 1) & self->mask;
    }
    self->table[at].object = object;
    return &self->table[at];
}

/* The edges into one node come together. An explicit one that repeats is dropped. */
static inline void add_edge(deriver *self, pair ends, const ts_guarded *object, ts_mode from_mode, ts_mode to_mode)
{
    tsi_plan *plan = self->plan;
    tally *from = &self->tallies[ends.from];
    const bool fresh = from->latest_successor != ends.to;
    if (fresh) {
        from->latest_successor = ends.to;
        from->successor_count++;
        self->pairs[self->pair_count++] = ends;
    }
    if (fresh || object) {
        plan->edges[plan->edge_count++] =
            (tsi_edge){plan->order[ends.from - 1], plan->order[ends.to - 1], object, from_mode, to_mode};
    }
}

static void derive_use(deriver *self, size_t node, const tsi_link *link)
{
    history *past = history_of(self, link->object);
    const bool writes = link->mode == TS_MODE_WRITE;
    if (past->writer && !(writes && past->readers)) {
        add_edge(self, (pair){past->writer, node}, link->object, TS_MODE_WRITE, link->mode);
    }
    if (!writes) {
        *self->unused_readers = (reader){node, past->readers};
        past->readers = self->unused_readers++;
        return;
    }
    for (const reader *read = past->readers; read; read = read->earlier) {
        add_edge(self, (pair){read->node, node}, link->object, TS_MODE_READ, TS_MODE_WRITE);
    }
    past->writer = node;
    past->readers = NULL;
}

/* ---- Nodes ---- */

static void add_predecessors(deriver *self, ts_graph_node *node)
{
    const size_t to = node->position + 1;
    const size_t pairs_before = self->pair_count;
    TSI_LIST_EACH(edge, &node->incoming) {
        const ts_graph_node *from = TSI_CONTAINER(edge, tsi_explicit_edge, among_incoming)->from;
        add_edge(self, (pair){from->position + 1, to}, NULL, (ts_mode)0, (ts_mode)0);
    }
    for (size_t use = 0; use < node->turn.link_count; use++) {
        derive_use(self, to, &node->turn.links[use]);
    }
    node->predecessor_count = self->pair_count - pairs_before;
    tsi_store(&node->unfinished, node->predecessor_count);
    self->tallies[to].may_follow = node->predecessor_count == 1 && !tsi_placement_matters(node->placement);
}

static void add_to_plan(tsi_plan *plan, ts_graph_node *node)
{
    if (node->predecessor_count == 0) {
        plan->roots[plan->root_count++] = node;
    }
    if (node->turn.link_count > 0) {
        node->tenant = (tsi_tenant){.turn = &node->turn, .next = plan->lease.tenants};
        plan->lease.tenants = &node->tenant;
    }
    const tsi_place place = node->placement.place;
    plan->highest_place = place > plan->highest_place ? place : plan->highest_place;
    plan->has_background |= place == TS_AFFINITY_BACKGROUND;
    plan->is_uniform &=
        node->priority == plan->order[0]->priority && !node->run_inline && !tsi_placement_matters(node->placement);
    plan->has_predicates |= node->enabled != NULL;
}

enum { FETCHED_AHEAD = 8 };

static void derive_edges(deriver *self, size_t node_count)
{
    tsi_plan *plan = self->plan;
    bool may_lease = true;
    plan->is_uniform = true;
    for (size_t i = 0; i < node_count; i++) {
        if (i + FETCHED_AHEAD < node_count) {
            const ts_graph_node *coming = plan->order[i + FETCHED_AHEAD];
            TSI_PREFETCH(&coming->unfinished);
            TSI_PREFETCH(&coming->enabled);
            TSI_PREFETCH_TO_READ(&coming->turn);
            TSI_PREFETCH_TO_READ(coming + 1); /* its links, if it has no argument */
        }
        add_predecessors(self, plan->order[i]);
        add_to_plan(plan, plan->order[i]);
        may_lease &= !plan->order[i]->moves_turn;
    }
    if (!may_lease) {
        plan->lease.tenants = NULL;
    }
}

/* Gives each node its successors, each once and in the compiled order, from `storage`. */
static void add_successors(const deriver *self, size_t node_count, ts_graph_node **storage)
{
    tsi_plan *plan = self->plan;
    for (size_t i = 0; i < node_count; i++) {
        if (i + FETCHED_AHEAD < node_count) {
            TSI_PREFETCH(&plan->order[i + FETCHED_AHEAD]->successors);
        }
        ts_graph_node *node = plan->order[i];
        tally *own = &self->tallies[i + 1];
        const bool is_followed = own->successor_count == 1 && self->tallies[own->latest_successor].may_follow;
        node->follower = is_followed ? plan->order[own->latest_successor - 1] : NULL;
        node->successor_count = own->successor_count;
        node->successors = own->successors = storage;
        storage += own->successor_count;
        plan->sink_count += own->successor_count == 0;
    }
    for (const pair *ends = self->pairs; ends < self->pairs + self->pair_count; ends++) {
        *self->tallies[ends->from].successors++ = plan->order[ends->to - 1];
    }
}

static bool connect_nodes(const ts_graph *graph, tsi_plan *plan, ts_graph_node **successors)
{
    deriver self;
    if (!deriver_init(&self, graph, plan)) {
        return false;
    }
    derive_edges(&self, graph->node_count);
    add_successors(&self, graph->node_count, successors);
    tsi_free(tsi_thread_self()->cache, self.table);
    return true;
}

/* ---- Compiling ---- */

static TSI_COLD ts_status out_of_memory(const ts_graph *graph)
{
    return TSI_ERROR(TS_NO_MEMORY, "no memory to compile %s", tsi_graph_label(graph).text);
}

static ts_status make_plan(ts_graph *graph, const ts_compile_options *options)
{
    const size_t pointers = 2 * graph->node_count + most_edges(graph);
    tsi_cache *cache = tsi_thread_self()->cache;
    ts_graph_node **memory =
        tsi_block_allocate(cache, pointers * sizeof(ts_graph_node *) + most_edges(graph) * sizeof(tsi_edge));
    if (!memory) {
        return out_of_memory(graph);
    }
    tsi_plan plan = {
        .order = memory, .roots = memory + graph->node_count, .edges = (tsi_edge *)(void *)(memory + pointers)};
    ts_status status = tsi_graph_order(graph, !options->declared_order_is_intent, plan.order, plan.roots);
    if (status == TS_OK && !connect_nodes(graph, &plan, memory + 2 * graph->node_count)) {
        status = out_of_memory(graph);
    }
    if (status == TS_OK) {
        status = tsi_graph_check_implicit(graph, &plan, options);
    }
    if (status != TS_OK) {
        tsi_free(tsi_thread_self()->cache, (void *)memory);
        return status;
    }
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
