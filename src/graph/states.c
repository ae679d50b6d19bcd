/* The states that a plan's runs use in rotation. They and all of their arrays are one allocation. */
#include "graph/fusion.h"

static void init_nodes(tsi_run_state *self, const ts_graph *graph)
{
    enum { FETCHED_AHEAD = 16 };
    const bool may_lease = graph->plan.may_lease && graph->plan.runs_in_flight == 1;
    for (size_t i = 0; i < graph->node_count; i++) {
        if (i + FETCHED_AHEAD < graph->node_count) {
            TSI_PREFETCH_TO_READ(&graph->plan.order[i + FETCHED_AHEAD]->turn);
        }
        ts_graph_node *node = graph->plan.order[i];
        tsi_node_state *state = &self->nodes[i];
        state->node = node;
        state->run_state = self;
        state->awaited = node->predecessor_count;
        tsi_store32(&state->unfinished, state->awaited);
        state->disabled = state->queued = false;
        const tsi_row *row = graph->has_item_wise ? tsi_row_of(node) : NULL;
        state->part = row && row->count > 1 ? TSI_MEMBER : TSI_NO_ROW;
        state->lease_entry = (tsi_lease_entry){.turn = &node->turn, .next = self->lease.entries};
        if (may_lease && node->turn.link_count > 0) {
            self->lease.entries = &state->lease_entry;
        }
    }
}

/* Returns how many have a sink. */
static size_t init_sink_counts(tsi_sink_count *counts, const ts_graph *graph)
{
    size_t used = 0;
    for (size_t i = 0; i < graph->node_count; i++) {
        tsi_sink_count *count = &counts[i / TSI_NODES_A_SINK_COUNT];
        count->sinks = i % TSI_NODES_A_SINK_COUNT == 0 ? 0 : count->sinks;
        if (graph->plan.order[i]->successor_count == 0) {
            used += count->sinks++ == 0;
        }
        tsi_store32(&count->unfinished, count->sinks);
    }
    return used;
}

bool tsi_states_create(ts_graph *graph)
{
    const size_t count = graph->plan.runs_in_flight;
    const size_t rows_size = count * graph->plan.row_count * sizeof(tsi_row_state);
    enum { MANY_SINKS = 64 };
    const size_t sink_counts =
        graph->plan.sink_count < MANY_SINKS ? 0 : (graph->node_count - 1) / TSI_NODES_A_SINK_COUNT + 1;
    const size_t size = count * (sizeof(tsi_run_state) + sink_counts * sizeof(tsi_sink_count)) + rows_size +
                        (count * graph->node_count + 1) * sizeof(tsi_node_state);
    tsi_run_state *states = tsi_block_allocate(tsi_thread_self()->cache, size);
    if (!states) {
        return false;
    }
    tsi_row_state *rows = memset(states + count, 0, rows_size);
    tsi_node_state *nodes = (tsi_node_state *)(void *)tsi_align_pointer((char *)rows + rows_size, sizeof *nodes);
    tsi_sink_count *sinks = (tsi_sink_count *)(void *)(nodes + count * graph->node_count);
    for (size_t i = 0; i < count; i++) {
        states[i] = (tsi_run_state){.nodes = nodes + i * graph->node_count, .next = &states[(i + 1) % count]};
        states[i].rows = rows_size > 0 ? rows + i * graph->plan.row_count : NULL;
        states[i].sink_counts = sink_counts > 0 ? sinks + i * sink_counts : NULL;
        graph->plan.end_count =
            sink_counts > 0 ? init_sink_counts(states[i].sink_counts, graph) : graph->plan.sink_count;
        init_nodes(&states[i], graph);
    }
    graph->states = graph->sequence.next_state = states;
    if (count > 1) {
        tsi_overlap_prepare(graph);
    }
    return true;
}

void tsi_states_destroy(ts_graph *graph)
{
    for (unsigned i = 0; graph->states && i < graph->plan.runs_in_flight; i++) {
        tsi_lease_end(&graph->states[i].lease);
        tsi_free(tsi_thread_self()->cache, graph->states[i].urgency);
    }
    tsi_free(tsi_thread_self()->cache, graph->states);
    graph->states = NULL;
}
