/* How the engine tells a trace what happens. Probes are in every build, so each call stands behind
 * one pointer test: of the graph's `trace`, or of a span. */
#ifndef TSI_PROBES_H
#define TSI_PROBES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <ts/status.h>

struct ts_graph;
struct ts_graph_node;
struct ts_trace;
struct tsi_frame;
struct tsi_locals;
struct tsi_wait;

/* The time that a node's body, one runner of a loop, or a script in one step spends on a thread. It lives on that
 * body's stack, or in the step, and only the trace looks inside. */
typedef struct tsi_span {
    const struct tsi_span *parent; /* waits for this one, and is credited with its time */
    struct tsi_span *under;        /* paused beneath it on the same fiber */
    struct ts_trace *trace;        /* NULL unless it is a node of a traced graph */
    struct tsi_frame *frame;       /* that trace's record of the node's run */
    size_t node;
    double width; /* how many like it could run at once for the parent */
    uint64_t since;
    unsigned lane;
    unsigned pauses;
    unsigned scopes; /* the blocking scopes that its fiber had open at the last probe */
    bool is_script;
    bool is_stepping; /* its next wait is for scripts */
} tsi_span;

/* What a run keeps if it has a trace, or is nested in a span. Only the trace looks inside. */
typedef struct tsi_probed_run {
    struct ts_trace *trace;
    struct tsi_frame *frame;
    const tsi_span *parent;
    double width;
} tsi_probed_run;

/* One graph's runs begin in order and end in order, and no two of these calls for it are made at once. At most the
 * plan's `runs_in_flight` are between the two. The first is for a run whose graph has a trace, or that has a parent. If
 * it returns false, the run calls none of the others. */
bool tsi_probe_run_begin(tsi_probed_run *run, struct ts_graph *graph, const tsi_span *parent);
void tsi_probe_run_end(const tsi_probed_run *run, ts_status status);

/* `node` is a place in the compiled order. */
void tsi_probe_node_queued(const tsi_probed_run *run, size_t node);   /* before its turn queues */
void tsi_probe_node_admitted(const tsi_probed_run *run, size_t node); /* before it is submitted again */
void tsi_probe_node_begin(tsi_span *span, struct tsi_locals *locals, const tsi_probed_run *run, size_t node);

/* A runner of a loop that `parent` waits for, and that could use `width` workers. */
void tsi_probe_runner_begin(tsi_span *span, struct tsi_locals *locals, const tsi_span *parent, size_t width);

/* After the body's debts are settled, and before anybody can learn that it is done. */
void tsi_probe_end(tsi_span *span, struct tsi_locals *locals);

/* After that, if the node was the first of a company and its span covered them all. */
void tsi_probe_fused(const tsi_probed_run *run, const struct ts_graph_node *first);

/* Just before the span's body waits for the scripts of a step, which are its own work. */
void tsi_probe_step(tsi_span *span);

/* A script's part in a step that `parent` waits for, on a fiber with no span. Blocking scopes may be open at either
 * end, and need not be the same ones. */
void tsi_probe_script_begin(tsi_span *span, struct tsi_locals *locals, const tsi_span *parent);
void tsi_probe_script_end(tsi_span *span, struct tsi_locals *locals);

/* Around anything that takes a fiber with a span off its worker. Pairs nest. `wait` is NULL for a yield. */
void tsi_probe_suspend(struct tsi_locals *locals);
void tsi_probe_resume(struct tsi_locals *locals, const struct tsi_wait *wait);

/* These need the graph's `trace`. */
void tsi_probe_graph_outdated(struct ts_graph *graph);
void tsi_probe_graph_destroyed(struct ts_graph *graph);

#endif
