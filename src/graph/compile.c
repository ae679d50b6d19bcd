/* Compiling: order the nodes, then derive the conflict edges in one pass along that order. A read
 * follows the object's last write; a write follows the reads since, or that write if there are none.
 * A use thus takes part in at most two edges, and time and memory are linear.
 *
 * If runs overlap, the pass goes on through a second copy of the order, which stands for the next run. The edges that
 * come into that from the first are *carried*.
 *
 * A graph that learns its uses also has an edge from each node to the next, since its conflicts are not declared.
 *
 * If the nodes differ in priority, a pass backwards gives each the most urgent of those that follow it.
 *
 * A large graph's nodes do not fit the caches, so each is visited as seldom as can be. What an edge
 * needs to know of its other end is in small tables, by position. */
#include "base/options.h"
#include "graph/compiled.h"
#include "graph/each.h"
#include "graph/run.h"

#include "base/hash.h"

#include <string.h>

/* A position plus one, so that zeroed memory names no node. The next run's follow on from the last. */
typedef tsi_position ordinal;

typedef struct reader {
    ordinal node;
    uint32_t earlier; /* the object's read before this one, like `latest_read` */
} reader;

typedef struct history {
    const ts_guarded *object;
    ordinal writer;
    uint32_t latest_read; /* an index in `readers`; 0 if there has been none since the write */
} history;

typedef struct tally {
    ordinal latest_successor;
    uint32_t successors; /* First their count, and later the index in the plan at which the next is stored. */
} tally;

/* One node before another, however many edges join them. */
typedef struct pair {
    ordinal from;
    ordinal to;
} pair;

typedef struct deriver {
    tsi_plan *plan;
    history *table; /* A hash table with open addressing. All the arrays are allocated with it. */
    size_t mask;
    tally *tallies;
    pair *pairs;
    size_t pair_count;
    reader *readers;
    uint32_t reader_count;
    ordinal last_node;
    bool priorities_differ;
    bool *may_follow; /* by ordinal, like `tallies` */
} deriver;

static size_t most_edges(const ts_graph *graph, bool learns)
{
    return graph->explicit_edge_count + 2 * graph->link_count + (learns ? graph->node_count : 0);
}

static bool deriver_init(deriver *self, const ts_graph *graph, tsi_plan *plan)
{
    size_t buckets = 1;
    while (buckets < graph->link_count + graph->link_count / 4 + 1) {
        buckets *= 2;
    }
    const size_t cleared = buckets * sizeof(history) + (graph->node_count + 1) * sizeof(tally);
    const size_t readers_at = cleared + most_edges(graph, plan->learns) * sizeof(pair);
    const size_t flags_at = readers_at + (2 * graph->link_count + 1) * sizeof(reader);
    char *memory = tsi_block_allocate(tsi_thread_self()->cache, flags_at + graph->node_count + 1);
    if (memory) {
        *self = (deriver){
            .plan = plan,
            .last_node = (ordinal)graph->node_count,
            .table = memset(memory, 0, cleared),
            .mask = buckets - 1,
            .tallies = (tally *)(void *)(memory + buckets * sizeof(history)),
            .pairs = (pair *)(void *)(memory + cleared),
            .readers = (reader *)(void *)(memory + readers_at),
            .may_follow = (bool *)(memory + flags_at),
        };
    }
    return memory != NULL;
}

/* ---- Edges ---- */

static size_t first_bucket_of(const deriver *self, const ts_guarded *object)
{
    return tsi_hash((uintptr_t)object) & self->mask;
}

static history *history_of(const deriver *self, const ts_guarded *object)
{
    size_t at = first_bucket_of(self, object);
    while (self->table[at].object && self->table[at].object != object) {
        at = (at + 1) & self->mask;
    }
    self->table[at].object = object;
    return &self->table[at];
}

/* All the edges into one node are added consecutively. A repeated explicit edge is dropped. */
static inline void add_edge(deriver *self, pair ends, const ts_guarded *object, ts_mode from_mode, ts_mode to_mode)
{
    tsi_plan *plan = self->plan;
    tally *from = &self->tallies[ends.from];
    const bool fresh = from->latest_successor != ends.to;
    if (fresh) {
        from->latest_successor = ends.to;
        from->successors++;
        self->pairs[self->pair_count++] = ends;
    }
    if (fresh || object) {
        plan->edges[plan->edge_count++] = (tsi_edge){ends.from - 1, ends.to - 1, object, from_mode, to_mode};
    }
}

/* A node waits for itself in any case. */
static void carry_edge(deriver *self, pair ends, const ts_guarded *object, ts_mode from_mode, ts_mode to_mode)
{
    const ordinal to = ends.to - self->last_node;
    if (ends.from <= self->last_node && ends.from != to) {
        self->plan->carried[self->plan->carried_count++] =
            (tsi_edge){ends.from - 1, to - 1, object, from_mode, to_mode};
    }
}

typedef void edge_fn(deriver *self, pair ends, const ts_guarded *object, ts_mode from_mode, ts_mode to_mode);

static TSI_ALWAYS_INLINE void derive_use(deriver *self, ordinal node, const tsi_link *link, edge_fn *add)
{
    history *past = history_of(self, link->object);
    const bool writes = link->mode == TS_MODE_WRITE;
    if (past->writer && !(writes && past->latest_read)) {
        add(self, (pair){past->writer, node}, link->object, TS_MODE_WRITE, link->mode);
    }
    if (!writes) {
        self->readers[++self->reader_count] = (reader){node, past->latest_read};
        past->latest_read = self->reader_count;
        return;
    }
    for (uint32_t read = past->latest_read; read; read = self->readers[read].earlier) {
        add(self, (pair){self->readers[read].node, node}, link->object, TS_MODE_READ, TS_MODE_WRITE);
    }
    past->writer = node;
    past->latest_read = 0;
}

/* ---- Nodes ---- */

static void add_predecessors(deriver *self, ts_graph_node *node)
{
    const ordinal to = (ordinal)node->position + 1;
    const size_t pairs_before = self->pair_count;
    TSI_LIST_EACH(edge, &node->incoming) {
        const ts_graph_node *from = TSI_CONTAINER(edge, tsi_explicit_edge, among_incoming)->from;
        add_edge(self, (pair){(ordinal)from->position + 1, to}, NULL, (ts_mode)0, (ts_mode)0);
    }
    if (self->plan->learns && to > 1) {
        add_edge(self, (pair){to - 1, to}, NULL, (ts_mode)0, (ts_mode)0);
    }
    for (size_t use = 0; use < node->link_count; use++) {
        derive_use(self, to, &node->turn.links[use], add_edge);
    }
    node->predecessor_count = (uint32_t)(self->pair_count - pairs_before);
    self->may_follow[to] = node->predecessor_count == 1 && self->plan->runs_in_flight == 1 &&
                           !tsi_placement_matters(node->placement) && !node->each;
}

static void add_to_plan(tsi_plan *plan, const ts_graph_node *node)
{
    if (node->predecessor_count == 0) {
        plan->roots[plan->root_count++] = (tsi_position)node->position;
    }
    for (size_t i = node->turn.link_count; i < node->link_count; i++) {
        plan->may_lease &= tsi_is_marker(node->turn.links[i].object);
    }
    const tsi_place place = node->placement.place;
    plan->highest_place = place > plan->highest_place ? place : plan->highest_place;
    plan->main_node_count += place == TS_AFFINITY_MAIN;
    plan->has_background |= place == TS_AFFINITY_BACKGROUND;
    plan->is_uniform &= node->preference != TSI_KEPT_FIRST && !tsi_placement_matters(node->placement);
    plan->has_predicates |= node->enabled != NULL;
}

enum { STAGE = 8, FETCHED_AHEAD = 4 * STAGE };

/* Prefetches for the nodes ahead in stages. Each stage follows pointers that the one before has fetched. */
static void fetch_ahead(const deriver *self, ts_graph_node *const *nodes)
{
    const ts_graph_node *node = nodes[FETCHED_AHEAD];
    TSI_PREFETCH_TO_READ(&node->incoming);
    TSI_PREFETCH_TO_READ(&node->enabled);
    TSI_PREFETCH(&node->position);
    TSI_PREFETCH_TO_READ(&node->declared_priority);
    TSI_PREFETCH_TO_READ(&node->turn);
    TSI_PREFETCH_TO_READ(node + 1); /* its links, if it has no argument */
    const tsi_turn *turn = &nodes[FETCHED_AHEAD - STAGE]->turn;
    for (size_t i = 1; i < turn->link_count; i++) {
        TSI_PREFETCH_TO_READ(&turn->links[i]);
    }
    turn = &nodes[FETCHED_AHEAD - 2 * STAGE]->turn;
    for (size_t i = 0; i < turn->link_count; i++) {
        TSI_PREFETCH(&self->table[first_bucket_of(self, turn->links[i].object)]);
    }
    turn = &nodes[FETCHED_AHEAD - 3 * STAGE]->turn;
    for (size_t i = 0; i < turn->link_count; i++) {
        const history *past = &self->table[first_bucket_of(self, turn->links[i].object)];
        TSI_PREFETCH(&self->tallies[past->writer]);
        TSI_PREFETCH(&self->readers[past->latest_read]);
    }
}

static void derive_edges(deriver *self, const ts_graph *graph)
{
    tsi_plan *plan = self->plan;
    plan->may_lease = plan->is_uniform = true;
    for (size_t i = 0; i < graph->node_count; i++) {
        if (graph->is_large && i + FETCHED_AHEAD < graph->node_count) {
            fetch_ahead(self, plan->order + i);
        }
        plan->order[i]->position = i;
        plan->order[i]->priority = plan->order[i]->declared_priority;
        self->priorities_differ |= plan->order[i]->priority != plan->order[0]->priority;
        add_predecessors(self, plan->order[i]);
        add_to_plan(plan, plan->order[i]);
    }
}

/* Gives each node its successors, each once and in the compiled order, from `storage`. */
static void add_successors(const deriver *self, size_t node_count, tsi_position *storage)
{
    tsi_plan *plan = self->plan;
    uint32_t stored = 0;
    for (size_t i = 0; i < node_count; i++) {
        if (i + FETCHED_AHEAD < node_count) {
            TSI_PREFETCH(&plan->order[i + FETCHED_AHEAD]->successors);
        }
        ts_graph_node *node = plan->order[i];
        tally *own = &self->tallies[i + 1];
        const uint32_t count = own->successors;
        const bool is_followed = count == 1 && self->may_follow[own->latest_successor];
        node->follower = is_followed ? plan->order[own->latest_successor - 1] : NULL;
        node->successor_count = count;
        node->successors = storage + stored;
        own->successors = stored;
        stored += count;
        plan->sink_count += count == 0;
    }
    for (const pair *ends = self->pairs; ends < self->pairs + self->pair_count; ends++) {
        storage[self->tallies[ends->from].successors++] = ends->to - 1;
    }
}

/* Derives the carried edges, and gives each node the ends of its own, from `storage`. */
static void carry_edges(deriver *self, size_t node_count, tsi_position *storage)
{
    tsi_plan *plan = self->plan;
    for (size_t i = 0; i < node_count; i++) {
        const ts_graph_node *node = plan->order[i];
        for (size_t use = 0; use < node->link_count; use++) {
            derive_use(self, self->last_node + (ordinal)i + 1, &node->turn.links[use], carry_edge);
        }
        plan->order[i]->next_run_count = 0;
    }
    for (const tsi_edge *edge = plan->carried; edge < plan->carried + plan->carried_count; edge++) {
        plan->order[edge->from]->next_run_count++;
    }
    for (size_t i = 0, stored = 0; i < node_count; stored += plan->order[i++]->next_run_count) {
        plan->order[i]->in_next_run = storage + stored;
        self->tallies[i + 1].successors = (uint32_t)stored;
    }
    for (const tsi_edge *edge = plan->carried; edge < plan->carried + plan->carried_count; edge++) {
        storage[self->tallies[edge->from + 1].successors++] = edge->to;
    }
}

/* The pairs are sorted by `to`, so going backwards a node has its final priority before it passes that on. */
static void inherit_priorities(const deriver *self, size_t node_count)
{
    tsi_plan *plan = self->plan;
    for (size_t i = self->pair_count; i-- > 0;) {
        ts_graph_node *from = plan->order[self->pairs[i].from - 1];
        const ts_graph_node *to = plan->order[self->pairs[i].to - 1];
        from->priority = to->priority < from->priority ? to->priority : from->priority;
    }
    for (size_t i = 0; i < node_count; i++) {
        const ts_priority priority = plan->order[i]->priority;
        plan->is_uniform &= priority == plan->order[0]->priority;
        plan->priority = priority < plan->priority ? priority : plan->priority;
    }
}

static bool connect_nodes(const ts_graph *graph, tsi_plan *plan, tsi_position *successors)
{
    deriver self;
    if (!deriver_init(&self, graph, plan)) {
        return false;
    }
    derive_edges(&self, graph);
    add_successors(&self, graph->node_count, successors);
    if (plan->runs_in_flight > 1) {
        carry_edges(&self, graph->node_count, successors + self.pair_count);
    }
    const bool first_is_urgent = graph->node_count > 0 && plan->order[0]->priority < graph->priority;
    plan->priority = first_is_urgent ? plan->order[0]->priority : graph->priority;
    if (self.priorities_differ) {
        inherit_priorities(&self, graph->node_count);
    }
    tsi_free(tsi_thread_self()->cache, self.table);
    return true;
}

/* ---- Compiling ---- */

static TSI_COLD ts_status out_of_memory(const ts_graph *graph)
{
    return TSI_ERROR(TS_NO_MEMORY, "no memory to compile %s", tsi_graph_label(graph).text);
}

static unsigned runs_in_flight_for(const ts_compile_options *options)
{
    return options->runs_in_flight && !options->learn_uses ? options->runs_in_flight : 1;
}

static ts_status make_plan(ts_graph *graph, const ts_compile_options *options)
{
    if (tsi_graph_resolve_names(graph) != TS_OK) {
        return ts_error_status();
    }
    const unsigned runs_in_flight = runs_in_flight_for(options);
    const bool learns = options->learn_uses;
    const size_t all_edges = most_edges(graph, learns) + (runs_in_flight > 1 ? 2 * graph->link_count : 0);
    if (graph->node_count * (runs_in_flight > 1 ? 2 : 1) + all_edges >= UINT32_MAX) {
        return TSI_ERROR(TS_LIMIT,
                         "ts_graph_compile: %s has too many nodes, explicit edges and uses to count in 32 bits",
                         tsi_graph_label(graph).text);
    }
    graph->is_large = graph->node_count > 4096;
    const size_t edges_at = 2 * graph->node_count * sizeof(ts_graph_node *); /* the second half is for ordering */
    const size_t successors_at = edges_at + all_edges * sizeof(tsi_edge);
    char *memory = tsi_block_allocate(tsi_thread_self()->cache, successors_at + all_edges * sizeof(tsi_position));
    if (!memory) {
        return out_of_memory(graph);
    }
    tsi_plan plan = {.order = (ts_graph_node **)(void *)memory,
                     .roots = (tsi_position *)(void *)(memory + edges_at / 2),
                     .edges = (tsi_edge *)(void *)(memory + edges_at),
                     .runs_in_flight = runs_in_flight,
                     .learns = learns};
    plan.carried = plan.edges + most_edges(graph, learns);
    const bool may_shuffle = !options->declared_order_is_intent && !learns;
    ts_status status = tsi_graph_order(graph, may_shuffle, plan.order, plan.order + graph->node_count);
    if (status == TS_OK && !connect_nodes(graph, &plan, (tsi_position *)(void *)(memory + successors_at))) {
        status = out_of_memory(graph);
    }
    if (status == TS_OK) {
        status = tsi_graph_check_implicit(graph, &plan, options);
    }
    if (status != TS_OK) {
        tsi_free(tsi_thread_self()->cache, memory);
        return status;
    }
    graph->plan = plan;
    graph->compiled = true;
    if (learns) {
        TSI_AUDIT(learning_begins(graph));
    }
    TSI_HOOK(tsi_on_graph_compiled(graph));
    tsi_compiled_add(graph);
    if (!tsi_rows_create(graph, &graph->plan) || !tsi_states_create(graph) ||
        !tsi_follow_accesses_between_runs(graph)) {
        tsi_graph_outdate(graph);
        return out_of_memory(graph);
    }
    return TS_OK;
}

static ts_status explain_incomplete(const ts_graph *graph)
{
    return TSI_ERROR(graph->build_status, "%s is incomplete, because of an earlier failure: %s",
                     tsi_graph_label(graph).text, graph->build_message);
}

/* Drops the plan too, so that a caller who overlooks the error cannot run undeclared nodes side by side. */
static TSI_COLD ts_status refuse_to_learn(ts_graph *graph)
{
    tsi_graph_outdate(graph);
    return TSI_ERROR(TS_INVALID, "ts_graph_compile: %s cannot learn its uses, because %s", tsi_graph_label(graph).text,
                     TSI_AUDIT_IS_ON ? "audit does not see the program's malloc and free"
                                     : "the program is not audited; link it with ts::audit");
}

ts_status ts_graph_compile(ts_graph *graph, const ts_compile_options *options)
{
    static const ts_compile_options defaults;
    if (!TSI_OPTIONS_ARE_KNOWN(options, "ts_graph_compile", NULL)) {
        return TS_INVALID;
    }
    options = options ? options : &defaults;
    const ts_status status = tsi_graph_check_idle(graph, "ts_graph_compile");
    if (!graph || status != TS_OK) {
        return status;
    }
    if (graph->build_status != TS_OK) {
        return explain_incomplete(graph);
    }
    if (options->runs_in_flight > TS_MAX_RUNS_IN_FLIGHT) {
        return TSI_ERROR(TS_LIMIT, "ts_graph_compile: runs_in_flight is %u for %s, but the limit is %d",
                         options->runs_in_flight, tsi_graph_label(graph).text, TS_MAX_RUNS_IN_FLIGHT);
    }
    bool can_learn = false;
    TSI_AUDIT(can_learn(&can_learn));
    if (options->learn_uses && !can_learn) {
        return refuse_to_learn(graph);
    }
    if (graph->plan.runs_in_flight != runs_in_flight_for(options) || graph->plan.learns != options->learn_uses) {
        tsi_graph_outdate(graph);
    }
    TSI_HOOK(tsi_on_graph_compiling(graph));
    tsi_store(&graph->compiling, true);
    const ts_status outcome =
        graph->compiled ? tsi_graph_check_implicit(graph, &graph->plan, options) : make_plan(graph, options);
    tsi_store(&graph->compiling, false);
    if (graph->build_status != TS_OK) { /* an edit from on_implicit_order */
        tsi_graph_outdate(graph);
        return explain_incomplete(graph);
    }
    if (outcome == TS_OK) {
        graph->plan.first_come = options->first_come;
        graph->plan.runs_may_queue = options->runs_in_flight > 0;
    }
    return outcome;
}
