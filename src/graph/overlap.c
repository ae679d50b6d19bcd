/* What a node waits for in the run before its own, when runs overlap: itself, the nodes that conflict with it, and
 * those that it reaches by explicit edges.
 *
 * These are more counts of the kind in dispatch.c, on the next run's state. A run counts them down whether or not there
 * is a next run yet, and whether it runs its nodes or skips them. Each root also waits for its own run to start, so no
 * node can be ready before that. The state may still belong to an older run, but not the count: if u of one run counts
 * v of the next down, then v of the same run is u or leads to it. So v has been ready in all runs so far, and its
 * count has been put back.
 *
 * To give each node an edge from all that it reaches could take quadratic room. Instead a node counts its *open
 * paths*: the explicit edges beyond which something is unfinished. A node with no outgoing ones closes its incoming
 * ones when it ends, and any other does so when its count reaches zero. One with no incoming ones then counts itself
 * down in the next run. The rest need not, since there they follow such a node.
 *
 * All of this happens before the node counts down its own run's successors, which keeps the graph alive. */
#include "graph/run.h"

static bool starts_explicit_paths(const ts_graph_node *node) { return node->outgoing.first && !node->incoming.first; }

static void add_to_count(const ts_graph *graph, size_t position, uint32_t count)
{
    for (unsigned i = 0; i < graph->plan.runs_in_flight; i++) {
        tsi_node_state *state = &graph->states[i].nodes[position];
        state->awaited += count;
        if (i > 0) { /* the very first run follows none */
            tsi_store32(&state->unfinished, state->awaited);
        }
    }
}

static uint32_t count_outgoing(const ts_graph_node *node)
{
    uint32_t count = 0;
    TSI_LIST_EACH(edge, &node->outgoing) {
        count++;
    }
    return count;
}

void tsi_overlap_prepare(const ts_graph *graph)
{
    for (size_t position = 0; position < graph->node_count; position++) {
        ts_graph_node *node = graph->plan.order[position];
        node->outgoing_count = count_outgoing(node);
        for (unsigned i = 0; i < graph->plan.runs_in_flight; i++) {
            tsi_node_state *state = &graph->states[i].nodes[position];
            state->awaited = node->predecessor_count > 0 ? node->predecessor_count : 1;
            tsi_store32(&state->unfinished, state->awaited);
            tsi_store32(&state->open_paths, node->outgoing_count);
        }
    }
    for (size_t position = 0; position < graph->node_count; position++) {
        const ts_graph_node *node = graph->plan.order[position];
        add_to_count(graph, position, 1U + starts_explicit_paths(node));
        for (uint32_t i = 0; i < node->next_run_count; i++) {
            add_to_count(graph, node->in_next_run[i], 1);
        }
    }
}

typedef struct releaser {
    const tsi_run *run;
    tsi_thread *thread;
    tsi_node_state *kept;
} releaser;

static void release(releaser *self, size_t position)
{
    tsi_node_state *state = &self->run->state->next->nodes[position];
    if (!tsi_count_down(state)) {
        return;
    }
    if (self->kept) {
        tsi_node_offer(state, self->thread);
    } else {
        self->kept = state;
    }
}

/* A count that has reached zero is the caller's alone. Until it is put back, it links the nodes that are still to be
 * closed, as a position plus one. */
static void close_paths_to(releaser *self, const ts_graph_node *node)
{
    const tsi_run *run = self->run;
    for (uint32_t to_close = 0;;) {
        TSI_LIST_EACH(edge, &node->incoming) {
            const size_t from = TSI_CONTAINER(edge, tsi_explicit_edge, among_incoming)->from->position;
            if (tsi_add32(&run->nodes[from].open_paths, 0U - 1) == 1) {
                tsi_store32(&run->nodes[from].open_paths, to_close);
                to_close = (uint32_t)from + 1;
            }
        }
        if (starts_explicit_paths(node)) {
            release(self, node->position);
        }
        if (to_close == 0) {
            return;
        }
        tsi_node_state *closed = &run->nodes[to_close - 1];
        node = closed->node;
        to_close = tsi_load32(&closed->open_paths);
        tsi_store32(&closed->open_paths, node->outgoing_count);
    }
}

tsi_node_state *tsi_overlap_release(const tsi_run *run, const ts_graph_node *node, tsi_thread *thread)
{
    releaser self = {.run = run, .thread = thread};
    if (!node->outgoing.first) {
        close_paths_to(&self, node);
    }
    for (uint32_t i = 0; i < node->next_run_count; i++) {
        release(&self, node->in_next_run[i]);
    }
    release(&self, node->position);
    return self.kept;
}
