/* Shows what bounds a graph's frame, and what to change.
 *
 * A trace records the latest runs of one graph, in every build. A report is a snapshot of a trace,
 * with the figures worked out; programs read its fields, and people read what the writers make of it.
 * Times are in nanoseconds. Nothing here waits or needs a scheduler.
 *
 * A frame is one run. Its makespan is its latency, and its interval is the time per frame. The two differ only where
 * runs overlap: see `runs_in_flight` in ts_compile_options.
 *
 * A trace is used as its graph is edited: by one caller at a time, between runs. During a run these
 * calls are TS_INVALID. Another thread may try to make a report or to clear the trace at any time, and a run
 * that starts meanwhile goes unrecorded. A report never changes, so any thread may read or write it out at any time. */
#ifndef TS_TRACE_H
#define TS_TRACE_H

#include <stdint.h>
#include <ts/graph.h>

TS_BEGIN_DECLS

#define TS_MAX_TRACE_FRAMES 65536
#define TS_TRACE_PLOTTED_WORKERS 64
#define TS_TRACE_NO_NODE SIZE_MAX

/* ---- Recording ---- */

typedef struct ts_trace ts_trace;

typedef struct ts_trace_options {
    size_t frames; /* how many of the latest it keeps; 0: 256, or as few as 8 to stay near 32 MiB */
    void *reserved[8];
} ts_trace_options;

/* NULL with TS_LIMIT above TS_MAX_TRACE_FRAMES, or with TS_NO_MEMORY. */
TS_API TS_MUST_USE ts_trace *ts_trace_create(const ts_trace_options *options);

/* Before or after its graph. Fatal during a run that it records. */
TS_API void ts_trace_destroy(ts_trace *trace);

/* Records the graph's runs from now on; NULL stops, and the trace keeps what it has. TS_INVALID if the
 * trace is set on another graph. Any number of graphs may each have a trace.
 *
 * The trace starts afresh at the first run after this call, after an edit, or with another number of
 * workers or of runs in flight. Only that run allocates; if it is refused, the run goes ahead unrecorded. */
TS_API ts_status ts_graph_set_trace(ts_graph *graph, ts_trace *trace);

/* Forgets the frames so far, such as those of a warm-up. */
TS_API ts_status ts_trace_clear(ts_trace *trace);

/* ---- Figures ---- */

/* Over the frames that were kept. */
typedef struct ts_trace_statistic {
    double median, p95, mean, variance;
} ts_trace_statistic;

/* Item-wise nodes that a run may fuse into one loop: see ts_graph_add_each. Each run chooses which of them it does.
 * They then share that loop's times as a sample of its tiles does, and count as having run one after another. */
typedef struct ts_trace_row {
    const char *items;   /* that object's name */
    const size_t *nodes; /* indices into the report's, in order */
    size_t node_count;
    ts_trace_statistic duration, busy; /* the sums of its nodes', over all frames */
    void *reserved[8];
} ts_trace_row;

typedef struct ts_trace_node {
    const char *name;               /* or else its site */
    size_t frames;                  /* in which it ran */
    ts_trace_statistic duration;    /* from the start of its body to the end */
    ts_trace_statistic busy;        /* on threads, with its loops and nested runs; never while suspended */
    ts_trace_statistic ready_wait;  /* from the end of its last predecessor, in any run, to its start */
    ts_trace_statistic object_wait; /* for objects that others held, before its start or after */
    ts_trace_statistic slack;       /* how much longer it could take before it lengthens the longest chain */
    double critical;                /* the share of frames with it on the critical path, 0 to 1 */
    double width;                   /* how many workers its loops and nested runs could use; 1 without any */
    double slowdown;                /* its median busy time over that in `one_worker`; 0 without one */
    bool slower_in_parallel;        /* by half and by 2 microseconds, at least */
    ts_trace_statistic thread_wait; /* after its waits and yields: ready to resume, but only on its own thread */
    const ts_trace_row *row;        /* or NULL */
    double fused;                   /* the share of its `frames` in which it was in one loop with others */
    void *reserved[2];
} ts_trace_node;

/* One reason why a node follows another. Here and below, a node is an index into the report's. */
typedef struct ts_trace_edge {
    size_t from, to;
    const char *object;         /* NULL: explicit, and without modes */
    ts_mode from_mode, to_mode; /* as declared, so an item-wise node's may be TS_MODE_READ_EACH or _WRITE_EACH */
    double critical;            /* the share of frames whose critical path went from one to the other */
    void *reserved[8];
} ts_trace_edge;

/* An unbroken stretch of a node's busy time on one thread, timed from the start of its frame. */
typedef struct ts_trace_slice {
    size_t node;
    double begin, end;
    unsigned worker; /* the report's `workers` for a thread that has no seat, such as the main thread */
    bool spread;     /* in a loop or a nested run, and not in the body itself */
    bool critical;   /* the node is on this frame's critical path */
} ts_trace_slice;

/* An unbroken stretch of a fused loop on one thread. Its nodes took turns, tile by tile, but each has one slice of it.
 */
typedef struct ts_trace_stretch {
    size_t row;                   /* an index into the report's */
    const ts_trace_slice *slices; /* among the frame's; end to end, and each as long as its node's share */
    size_t slice_count;
    void *reserved[2];
} ts_trace_stretch;

/* A node on a frame's critical path, and when its body began and ended. */
typedef struct ts_trace_step {
    size_t node;
    double begin, end;
} ts_trace_step;

/* What sets the time per frame. */
typedef enum ts_trace_verdict {
    TS_BOUND_BY_CORES,
    TS_BOUND_BY_DEPENDENCIES,
    TS_BOUND_BY_DISPATCH,
    TS_BOUND_BY_MAIN_THREAD
} ts_trace_verdict;

typedef struct ts_trace_frame {
    uint64_t number;      /* among the trace's runs, from 0 */
    double start;         /* after that of the report's first frame */
    double makespan;      /* from the start of the run to its end */
    double work;          /* the nodes' busy time */
    double critical_path; /* the time for which the nodes of `path` were working */
    double dead_time;     /* the makespan less that */
    double overhead;      /* workers' time between bodies: dispatch, turns and completion */
    double utilisation;   /* the workers' part of the work, over workers times interval; 0 to 1 */
    ts_trace_verdict verdict;
    const ts_trace_step *path; /* ends with the last node to finish; each follows its latest predecessor */
    size_t path_length;
    const ts_trace_slice *slices; /* the main thread's first, and otherwise in no order */
    size_t slice_count;
    size_t slices_dropped;   /* for lack of room; the figures still count them */
    size_t main_slice_count; /* how many of `slices` are the main thread's */
    double main_thread_work; /* their part of `work`. Where it helps in a worker's place, it counts as that worker. */
    double interval; /* from the previous run's end, or its own start if later; a mean over `runs_in_flight` runs */
    const ts_trace_stretch *stretches;
    size_t stretch_count;
    void *reserved[3];
} ts_trace_frame;

typedef enum ts_trace_remedy {
    TS_REMEDY_VERSION = 1, /* a reader takes the last frame's value of an object */
    TS_REMEDY_STAGE,       /* a writer stages its write, which is applied in its place in the order */
    TS_REMEDY_SPLIT,       /* a node's body becomes a parallel loop */
    TS_REMEDY_MERGE,       /* a node joins another, and so needs no dispatch */
    TS_REMEDY_MIGRATE,     /* a node gets may_migrate, and so resumes on a worker that is idle */
    TS_REMEDY_ANY_THREAD,  /* a node gives up its affinity */
    TS_REMEDY_OVERLAP,     /* the graph gets more runs_in_flight; in a ts_trace_change, one more */
    TS_REMEDY_FUSE         /* two rows become one. It cannot be simulated: its gain is 0, and as a change TS_INVALID. */
} ts_trace_remedy;

/* A change that ts allows for those nodes and objects. Whether the program would still be right is for its author to
 * say. */
typedef struct ts_trace_advice {
    ts_trace_remedy remedy;
    double gain;        /* in time per frame; simulated, at `advice_workers`, for this change alone */
    size_t node;        /* the one to change; TS_TRACE_NO_NODE for several, or none */
    size_t predecessor; /* which it would no longer wait for, or TS_TRACE_NO_NODE */
    const char *object; /* or NULL */
    const char *text;
    unsigned runs_in_flight; /* to compile with, for TS_REMEDY_OVERLAP; otherwise 0 */
    double rows_time;        /* the two rows' median durations together, for TS_REMEDY_FUSE; otherwise 0 */
    void *reserved[6];
} ts_trace_advice;

typedef enum ts_trace_obstacle {
    TS_OBSTACLE_RUNS_IN_FLIGHT = 1, /* one more would shorten the interval */
    TS_OBSTACLE_CORES,
    TS_OBSTACLE_MAIN_THREAD,   /* it is busy with its nodes, or away while they wait */
    TS_OBSTACLE_AFFINITY,      /* `node` waits for `predecessor` to leave a worker or the background pool */
    TS_OBSTACLE_OBJECT,        /* `node` waits for `predecessor` of the run before, over `object` */
    TS_OBSTACLE_EXPLICIT_EDGE, /* the same, because explicit edges lead from `node` to `predecessor` */
    TS_OBSTACLE_NODE,          /* `node` waits for itself in the run before */
    TS_OBSTACLE_LATE_START     /* the measured runs began later than there was room for them */
} ts_trace_obstacle;

/* What stops frames from overlapping further; simulated, at `advice_workers`. */
typedef struct ts_trace_overlap {
    ts_trace_obstacle obstacle;
    size_t node, predecessor; /* TS_TRACE_NO_NODE where the obstacle names none */
    const char *object;       /* or NULL */
    const char *text;
    void *reserved[8];
} ts_trace_overlap;

/* It owns all that it points to, and may outlive the trace and the graph. */
typedef struct ts_trace_report {
    const char *name; /* the graph's */
    unsigned workers;
    uint64_t runs;     /* that completed; the latest are in `frames` */
    uint64_t left_out; /* runs that were cancelled or failed */
    ts_trace_statistic makespan;
    ts_trace_verdict verdict;     /* that of most frames near the median */
    const ts_trace_frame *frames; /* at least one; the oldest first */
    size_t frame_count;
    const ts_trace_frame *median_frame, *slowest_frame;
    const ts_trace_node *nodes; /* in the compiled order */
    size_t node_count;
    const ts_trace_edge *edges;
    size_t edge_count;
    const ts_trace_advice *advice; /* the greatest gain first */
    size_t advice_count;
    unsigned advice_workers;
    double advice_makespan;                         /* the interval, simulated on that many with no change */
    double predicted[TS_TRACE_PLOTTED_WORKERS + 1]; /* the simulated interval, by number of workers */
    double predicted_from_one_worker;               /* for `workers`, from `one_worker`; 0 without one */
    ts_trace_statistic interval;
    const ts_trace_overlap *overlap; /* never NULL */
    unsigned runs_in_flight;         /* as the graph was compiled; at least 1 */
    const ts_trace_row *rows;        /* in the order in which they end, up to one whose `nodes` is NULL */
    void *reserved[1];
} ts_trace_report;

typedef struct ts_trace_report_options {
    const ts_trace_report *one_worker; /* of the same nodes on one worker, to compare with; not kept */
    unsigned advice_workers;           /* 0: as many as were traced, or 8 if that was one */
    void *reserved[8];
} ts_trace_report_options;

/* NULL with TS_INVALID if no run has completed or `one_worker` does not match, with TS_LIMIT above
 * TS_MAX_WORKERS, or with TS_NO_MEMORY. */
TS_API TS_MUST_USE ts_trace_report *ts_trace_report_create(const ts_trace *trace,
                                                           const ts_trace_report_options *options);
TS_API void ts_trace_report_destroy(ts_trace_report *report);

/* ---- What if ---- */

typedef struct ts_trace_change {
    ts_trace_remedy remedy;
    const char *node;   /* a name; NULL: every node */
    const char *object; /* a name, to version or stage; otherwise ignored */
    void *reserved[8];
} ts_trace_change;

typedef struct ts_trace_predict_options {
    const ts_trace_change *changes;
    size_t change_count;
    double *latency;         /* if not NULL, gets the makespan of one run */
    unsigned runs_in_flight; /* 0: as traced */
    void *reserved[6];
} ts_trace_predict_options;

/* Simulates the time per frame on 1 to TS_MAX_WORKERS workers, with all of the changes made, for a caller that starts
 * each run as soon as it may. With one run in flight that is the makespan. If the main thread was away for much of each
 * traced frame, the result is at least that time plus its work. TS_INVALID if a change matches nothing; TS_LIMIT, also
 * above TS_MAX_RUNS_IN_FLIGHT; TS_NO_MEMORY. */
TS_API ts_status ts_trace_report_predict(const ts_trace_report *report, unsigned workers, double *interval,
                                         const ts_trace_predict_options *options);

/* ---- Writing ---- */

typedef enum ts_trace_format {
    TS_FORMAT_TEXT = 1,   /* a summary */
    TS_FORMAT_SVG,        /* the median frame's timeline */
    TS_FORMAT_HTML,       /* everything, on one page that needs no other file */
    TS_FORMAT_CHROME_JSON /* every kept frame, for Perfetto */
} ts_trace_format;

/* Writes UTF-8, and flushes. A failed write is TS_SYSTEM_ERROR. */
TS_API ts_status ts_trace_report_write(const ts_trace_report *report, ts_trace_format format, FILE *stream);

/* The same, to a file that it creates or replaces. */
TS_API ts_status ts_trace_report_save(const ts_trace_report *report, ts_trace_format format, const char *path);

TS_END_DECLS

#endif
