/* What working out a report takes: measuring frames, simulating them, and advising. */
#ifndef TSI_ANALYSIS_H
#define TSI_ANALYSIS_H

#include "trace/recording.h"

#include <ts/trace.h>

static inline double tsi_least(double a, double b) { return a < b ? a : b; }
static inline double tsi_most(double a, double b) { return a > b ? a : b; }

/* ---- frames.c: one frame's figures ---- */

/* What a node's stamps mean, given the rest of its frame and the frame before. */
typedef struct tsi_timing {
    bool ran;
    bool critical;
    bool picked_up;    /* by a thread that was idle when it became ready */
    bool dispatched;   /* by a thread that came straight from another body */
    bool is_carried;   /* `latest` is of the run before */
    bool is_joined;    /* to the end of another node's share of one loop, which is its `latest` */
    size_t latest;     /* its last predecessor to finish, or TSI_NONE; fused nodes count as one at either end */
    size_t next_fused; /* with it in one loop, or TSI_NONE */
    size_t last_fused; /* or itself. Its successors were released at that one's end. */
    size_t reach;      /* the last to finish, of it and the nodes that it reaches by explicit edges */
    size_t successors;
    double ready, begin, end; /* from the start of the frame; all the same if it did not run */
    double before, after;     /* the longest chains of durations that lead to it and from it */
    double slack;
} tsi_timing;

/* A worker that takes longer than this between two bodies, and releases no successors, had other work. */
enum { TSI_LONGEST_DISPATCH_NS = 20000 };

typedef enum tsi_caller_figure {
    TSI_LATE_START,   /* from when there was room for the run to its start */
    TSI_PAUSE,        /* the part of that with no run in flight, which is in no interval */
    TSI_LATENCY,      /* the makespan */
    TSI_MAIN_WAIT,    /* for how long nodes waited for a main thread that was away, beyond the time to wake it */
    TSI_MAIN_ABSENCE, /* the whole of those absences */
    TSI_CALLER_FIGURES
} tsi_caller_figure;

typedef struct tsi_measured {
    const tsi_frame *frame;
    const struct tsi_measured *previous; /* the run just before; NULL if that is not kept */
    tsi_timing *timings;                 /* by node */
    ts_trace_frame *figures;
    size_t last; /* the last node to finish, or TSI_NONE */
    double caller[TSI_CALLER_FIGURES];
} tsi_measured;

/* Fills the timings, `last`, and all of the figures but the start. The previous frame has been measured. */
void tsi_measure_frame(const ts_trace *trace, tsi_measured *run, tsi_arena *arena);

/* slices.c: the step of that which fills the slices and the stretches. */
void tsi_collect_slices(const ts_trace *trace, const tsi_measured *run, tsi_arena *arena);

/* verdict.c: the last step of that, which fills the interval, the utilisation and the verdict. */
void tsi_judge_frame(const ts_trace *trace, const tsi_measured *run);

/* A reading of the clock as a time in the frame, which is negative if it came before. */
static inline double tsi_time_in(const tsi_frame *frame, uint64_t time)
{
    return time >= frame->begin ? (double)(time - frame->begin) : -(double)(frame->begin - time);
}

static inline double tsi_busy_time(const tsi_stamps *stamps)
{
    return (double)(stamps->serial + tsi_load(&stamps->spread));
}

/* ---- caller.c: the program around the graph ---- */

/* Fills `caller`, which is zero, in each of the kept runs. They are in order, and have been measured. */
void tsi_measure_caller(const tsi_shape *shape, tsi_measured *runs, size_t count);

/* Over the run and those just before it, `runs_in_flight` at most. */
double tsi_mean_over_window(const tsi_measured *run, unsigned runs_in_flight, tsi_caller_figure figure);

/* ---- The model ---- */

/* A node runs alone, then as a loop, and then waits without a thread. */
typedef struct tsi_cost {
    double dispatch, serial, spread, width, blocked;
    double avoidable; /* the part of `blocked` that may_migrate would save */
    double joined;    /* how often it went on in another node's loop, whose threads were at work already; 0 to 1 */
} tsi_cost;

typedef struct tsi_model {
    tsi_shape shape;
    tsi_cost *costs;
    double fixed;   /* before the first node and after the last */
    double pick_up; /* for an idle thread to start on something */
    double absence; /* of the main thread in each frame; 0 unless its nodes waited for much of the frame */
    unsigned background_workers;
} tsi_model;

static inline double tsi_duration_on(const tsi_cost *cost, unsigned workers)
{
    return cost->dispatch + cost->serial + cost->spread / tsi_least(cost->width, workers) + cost->blocked;
}

/* ---- network.c: a model with changes ---- */

typedef struct tsi_network tsi_network;

/* NULL, with the arena failed, if there is no memory. Nothing allocates after this. */
tsi_network *tsi_network_create(const tsi_model *model, tsi_arena *arena);

void tsi_network_undo_changes(tsi_network *self);

/* For a remedy that needs no object. */
void tsi_network_change_node(tsi_network *self, ts_trace_remedy remedy, size_t node);

/* Versions a read, or stages a write. */
void tsi_network_change_use(tsi_network *self, size_t use);

/* Makes one node of those from `first` to `last` in the compiled order. They have one place and one priority. */
void tsi_network_merge(tsi_network *self, size_t first, size_t last);

static inline ts_trace_remedy tsi_remedy_for(const tsi_shape_use *use)
{
    return use->mode == TS_MODE_READ ? TS_REMEDY_VERSION : TS_REMEDY_STAGE;
}

/* ---- simulate.c ---- */

typedef struct tsi_simulator tsi_simulator;

/* As tsi_network_create. It simulates the network as that stands at the time. */
tsi_simulator *tsi_simulator_create(tsi_network *network, tsi_arena *arena);

/* Returns the time per frame. `runs_in_flight` may be one above what a graph can have. */
double tsi_simulate(tsi_simulator *self, unsigned workers, unsigned runs_in_flight);

/* In a simulation each run starts as the one `runs_in_flight` before it ends, so it lasts for that many intervals. */
static inline double tsi_latency(double interval, unsigned runs_in_flight) { return interval * runs_in_flight; }

/* What a node waited for last. */
typedef enum tsi_cause {
    TSI_CAUSE_START,  /* the start of its run */
    TSI_CAUSE_EDGE,   /* a predecessor in its run */
    TSI_CAUSE_THREAD, /* a node that had the thread which it needs */

    /* In the run before: */
    TSI_CAUSE_CONFLICT, /* a node that it conflicts with */
    TSI_CAUSE_REACH,    /* a node that it reaches by explicit edges */
    TSI_CAUSE_ITSELF
} tsi_cause;

typedef struct tsi_path_step {
    size_t node;
    size_t predecessor; /* TSI_NONE after TSI_CAUSE_START */
    tsi_cause cause;
} tsi_path_step;

/* After a simulation with no changes: the chain of waits that set its pace, last step first. With one run in flight
 * that is the critical path, and otherwise a cycle. `steps` has room for each node. Returns how many there are. */
size_t tsi_simulated_path(tsi_simulator *self, tsi_path_step *steps);

/* ---- report.c ---- */

typedef struct tsi_report {
    ts_trace_report shown;
    tsi_model model;
    double late_start, pause; /* of a typical run */
    double in_flight;         /* how many runs typically were, while any was */
    tsi_arena arena;
} tsi_report;

/* What a report's what-ifs work with. The network has no changes before or after each. */
typedef struct tsi_what_if {
    tsi_network *network;
    tsi_simulator *simulator;
    tsi_path_step *steps; /* room for a path */
} tsi_what_if;

/* ---- allowed.c: the changes that ts allows ---- */

/* Whether a read could be versioned, or a write staged. */
bool tsi_may_change_use(const tsi_shape *shape, size_t use);

bool tsi_may_split(const tsi_shape_node *node);
bool tsi_may_merge(const tsi_shape_node *first, const tsi_shape_node *second);

/* ---- advice.c, apart.c and obstacle.c ---- */

enum { TSI_SENTENCES_SIZE = 1024, TSI_MOST_ROW_ADVICE = 3 };

/* These fill the report's advice and its overlap, or leave its arena failed. The second needs the first. */
void tsi_advise(tsi_report *report, const tsi_what_if *tools);
void tsi_find_obstacle(tsi_report *report, const tsi_what_if *tools);

/* The part of the first that is about rows. Returns how many it has filled, TSI_MOST_ROW_ADVICE at most. */
size_t tsi_advise_on_rows(tsi_report *report, ts_trace_advice *advice, char (*texts)[TSI_SENTENCES_SIZE]);

/* Another run in flight costs latency, so it has to shorten the frame by a twentieth. */
static inline bool tsi_overlap_pays(double interval, double with_one_more) { return with_one_more < 0.95 * interval; }

#endif
