/* What working out a report takes: measuring frames, simulating them, and advising. */
#ifndef TSI_ANALYSIS_H
#define TSI_ANALYSIS_H

#include "trace/recording.h"

#include <ts/trace.h>

static inline double tsi_least(double a, double b) { return a < b ? a : b; }
static inline double tsi_most(double a, double b) { return a > b ? a : b; }

/* ---- frames.c: one frame's figures ---- */

/* What a node's stamps mean, given the rest of its frame. */
typedef struct tsi_timing {
    bool ran;
    bool critical;
    bool picked_up;  /* by a worker that was idle when it became ready */
    bool dispatched; /* by a worker that came straight from another body */
    size_t latest;   /* its last predecessor to finish, or TSI_NONE */
    size_t successors;
    double ready, begin, end; /* from the start of the frame; all the same if it did not run */
    double before, after;     /* the longest chains of durations that lead to it and from it */
    double slack;
} tsi_timing;

/* Fills a timing for each node, and all of `figures` but its start. */
void tsi_measure_frame(const ts_trace *trace, const tsi_frame *frame, tsi_timing *timings, ts_trace_frame *figures,
                       tsi_arena *arena);

static inline double tsi_busy_time(const tsi_stamps *stamps)
{
    return (double)(stamps->serial + tsi_load(&stamps->spread));
}

/* ---- simulate.c ---- */

/* A node runs alone, then as a loop, and then waits without a worker. */
typedef struct tsi_cost {
    double dispatch, serial, spread, width, blocked;
    double avoidable; /* the part of `blocked` that may_migrate would save */
} tsi_cost;

typedef struct tsi_model {
    tsi_shape shape;
    tsi_cost *costs;
    double fixed;   /* before the first node and after the last */
    double pick_up; /* for an idle worker to start on something */
} tsi_model;

/* A model with changes, and the room to simulate it. */
typedef struct tsi_simulator tsi_simulator;

/* NULL, with the arena failed, if there is no memory. Nothing allocates after this. */
tsi_simulator *tsi_simulator_create(const tsi_model *model, tsi_arena *arena);

void tsi_simulator_undo_changes(tsi_simulator *self);

/* Applies the remedy wherever it fits: to one node, or all for TSI_NONE. Returns in how many places. */
size_t tsi_simulator_change(tsi_simulator *self, ts_trace_remedy remedy, size_t node, size_t object);

/* Returns the makespan. */
double tsi_simulate(tsi_simulator *self, unsigned workers);

/* After a simulation with no changes: a node's last predecessor to finish, or TSI_NONE. For TSI_NONE,
 * the last node to finish. */
size_t tsi_simulated_latest(const tsi_simulator *self, size_t node);

static inline double tsi_duration_on(const tsi_cost *cost, unsigned workers)
{
    return cost->dispatch + cost->serial + cost->spread / tsi_least(cost->width, workers) + cost->blocked;
}

/* ---- report.c ---- */

typedef struct tsi_report {
    ts_trace_report shown;
    tsi_model model;
    tsi_arena arena;
} tsi_report;

/* ---- advice.c ---- */

/* Fills the report's advice, or leaves its arena failed. */
void tsi_advise(tsi_report *report, tsi_simulator *simulator);

#endif
