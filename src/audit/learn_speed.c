/* The speed-up that the learned uses would allow, if each node took the time that it took while learning. */
#include "audit/learn.h"

#include <stdlib.h>

typedef struct step {
    uint64_t time;
    uint64_t path; /* the longest from its start to the end of the run */
    uint64_t ready_at;
    size_t waits_for; /* SIZE_MAX once it has started */
} step;

typedef struct model {
    size_t count;
    step *steps;
    uint8_t *edges; /* a bit for each pair of positions */
} model;

static void add_edge(const model *self, size_t from, size_t to)
{
    const size_t bit = from * self->count + to;
    self->edges[bit / 8] |= (uint8_t)(1U << bit % 8);
}

static bool has_edge(const model *self, size_t from, size_t to)
{
    const size_t bit = from * self->count + to;
    return self->edges[bit / 8] >> bit % 8 & 1;
}

/* The plan's edges with no object include the chain, so the explicit ones come from the nodes. */
static void add_declared_edges(const model *self, const tsi_plan *plan)
{
    for (const tsi_edge *edge = plan->edges; edge < plan->edges + plan->edge_count; edge++) {
        if (edge->object) {
            add_edge(self, edge->from, edge->to);
        }
    }
    size_t latest_on_main = SIZE_MAX;
    for (size_t to = 0; to < self->count; to++) {
        TSI_LIST_EACH(edge, &plan->order[to]->incoming) {
            add_edge(self, TSI_CONTAINER(edge, tsi_explicit_edge, among_incoming)->from->position, to);
        }
        if (plan->order[to]->placement.place == TS_AFFINITY_MAIN) {
            if (latest_on_main != SIZE_MAX) {
                add_edge(self, latest_on_main, to);
            }
            latest_on_main = to;
        }
    }
}

static void add_conflicts(const model *self, const uint8_t *ways)
{
    for (size_t to = 0; to < self->count; to++) {
        for (size_t from = 0; ways[to] && from < to; from++) {
            if (ways[from] && (ways[from] | ways[to]) & TSI_WAY_WRITE) {
                add_edge(self, from, to);
            }
        }
    }
}

/* Also counts what each waits for. */
static uint64_t find_critical_path(const model *self)
{
    uint64_t longest = 0;
    for (size_t from = self->count; from-- > 0;) {
        step *own = &self->steps[from];
        for (size_t to = from + 1; to < self->count; to++) {
            if (has_edge(self, from, to)) {
                own->path = self->steps[to].path > own->path ? self->steps[to].path : own->path;
                self->steps[to].waits_for++;
            }
        }
        own->path += own->time;
        longest = own->path > longest ? own->path : longest;
    }
    return longest;
}

static uint64_t later(uint64_t one, uint64_t other) { return one > other ? one : other; }

/* Of those that can start soonest, the one with the longest path, as a run would choose. */
static size_t choose_step(const model *self, uint64_t now)
{
    size_t best = 0;
    uint64_t soonest = UINT64_MAX;
    for (size_t i = 0; i < self->count; i++) {
        const uint64_t start = later(now, self->steps[i].ready_at);
        if (self->steps[i].waits_for == 0 &&
            (start < soonest || (start == soonest && self->steps[i].path > self->steps[best].path))) {
            best = i;
            soonest = start;
        }
    }
    return best;
}

static uint64_t simulate(const model *self, size_t workers)
{
    uint64_t *free_at = tsi_audit_allocate(workers * sizeof *free_at);
    uint64_t end = 0;
    for (size_t started = 0; started < self->count; started++) {
        uint64_t *worker = free_at;
        for (size_t i = 1; i < workers; i++) {
            worker = free_at[i] < *worker ? &free_at[i] : worker;
        }
        const size_t from = choose_step(self, *worker);
        *worker = later(*worker, self->steps[from].ready_at) + self->steps[from].time;
        end = later(end, *worker);
        self->steps[from].waits_for = SIZE_MAX;
        for (size_t to = from + 1; to < self->count; to++) {
            if (has_edge(self, from, to)) {
                self->steps[to].waits_for--;
                self->steps[to].ready_at = later(self->steps[to].ready_at, *worker);
            }
        }
    }
    free(free_at);
    return end;
}

static double ratio(uint64_t serial, uint64_t parallel) { return parallel ? (double)serial / (double)parallel : 1; }

void tsi_learner_write_speed(const tsi_learner *self, uint8_t *const *objects, size_t count, unsigned workers,
                             FILE *stream)
{
    const model frame = {.count = self->node_count,
                         .steps = tsi_audit_allocate((self->node_count + 1) * sizeof(step)),
                         .edges = tsi_audit_allocate(self->node_count * self->node_count / 8 + 1)};
    uint64_t serial = 0, runs = 0;
    for (size_t i = 0; i < frame.count; i++) {
        serial += frame.steps[i].time = self->nodes[i].time;
        runs = later(runs, self->nodes[i].runs);
    }
    add_declared_edges(&frame, &self->graph->plan);
    for (size_t i = 0; i < count; i++) {
        add_conflicts(&frame, objects[i]);
    }
    const double at_best = ratio(serial, find_critical_path(&frame));
    (void)fprintf(
        stream,
        "\n/* Predicted speed-up, from %zu run%s: %.1fx on %u worker%s, and %.1fx by the critical path.\n"
        " * It is rough: the nodes were timed under audit, which slows loads and stores far more than the rest. */\n",
        (size_t)runs, runs == 1 ? "" : "s", ratio(serial, simulate(&frame, workers)), workers, workers == 1 ? "" : "s",
        at_best);
    free(frame.steps);
    free(frame.edges);
}
