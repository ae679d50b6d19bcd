/* A graph, its nodes and its plan. What a run changes is in run.h. */
#ifndef TSI_GRAPH_H
#define TSI_GRAPH_H

#include "graph/hooks.h"
#include "pipe/grants.h"
#include "pipe/marker.h"
#include "task/task.h"

#include <ts/graph.h>

typedef struct tsi_explicit_edge {
    tsi_node among_outgoing;
    tsi_node among_incoming;
    ts_graph_node *from;
    ts_graph_node *to;
    bool carries_result;
    bool is_attached;
    bool is_named; /* It is part of an edge by name, and is freed with that. */
} tsi_explicit_edge;

/* A place in the compiled order. Narrow, so that more of a large graph's tables fit the caches. */
typedef uint32_t tsi_position;

/* Of the nodes that a thread has made ready, which it would rather run itself. */
typedef enum tsi_preference {
    TSI_KEPT_LAST, /* An item-wise one, which any number of threads can join later; unless the run goes by urgency. */
    TSI_KEPT_USUALLY,
    TSI_KEPT_FIRST /* run_inline */
} tsi_preference;

/* Followed in its block by its argument, its links, values and uses, and its name.
 *
 * A node never overlaps itself, so it has one turn, one set of values and one result for all runs. Nothing else in it
 * changes once it is compiled. A plain run reads two cache lines of it. */
struct ts_graph_node {
    tsi_node in_graph;
    tsi_list incoming;
    uintptr_t further_back; /* The address of a node added a little earlier, for prefetching. It may be stale. */
    size_t scratch;

    /* Read in every run. */
    const tsi_position *successors;
    ts_graph_node *follower; /* its only successor, if that waits for nothing else and may run anywhere */
    uint32_t successor_count;
    uint32_t predecessor_count;
    size_t position;      /* its place in the compiled order */
    ts_priority priority; /* Set by compiling: the most urgent that it or any node after it declares. */
    tsi_placement placement;
    uint8_t mobility;     /* a tsi_mobility */
    uint8_t preference;   /* a tsi_preference */
    bool values_move;     /* One of its objects can swap its value, so each run looks up `values` again. */
    bool needs_slow_path; /* It is item-wise, or has a placement, a result or an object that swaps its value. */
    bool has_result;
    const void *written; /* What to prefetch: the value of an object that it writes, or else something harmless. */
    ts_body_fn fn;
    void *arg;
    void **values;
    const char *name;
    ts_site site;
    tsi_turn turn;                        /* Only its first two fields are read in every run. */
    struct tsi_node_state *queued_state;  /* while that is queued: for which run */
    TSI_WATCH_FIELD(tsi_atomic queued_in) /* that run's number */

    /* Read only if runs overlap. */
    const tsi_position *in_next_run; /* the others that conflict with it, and wait for it there */
    uint32_t next_run_count;
    uint32_t outgoing_count;
    tsi_list outgoing;

    ts_graph *graph;
    ts_destroy_fn arg_destroy;
    const ts_use *uses; /* as declared */
    size_t use_count;
    ts_enabled_fn enabled;
    struct tsi_each *each; /* NULL unless it is item-wise */
    ts_destroy_fn result_destroy;
    tsi_storage result;
    ts_guarded *result_object;
    TSI_HARNESS_FIELD(tsi_batch_notes batch_notes)
    size_t declared;   /* while it is being ordered: its place before the explicit edges move it */
    size_t link_count; /* at `turn.links`: the turn's, and then those that only give it edges */
    int phase;
    ts_priority declared_priority;
    TSI_HARNESS_FIELD(size_t audited_runs)
    struct tsi_named_edge *named_edges; /* those that it asked for */
};

_Static_assert((TSI_BLOCK_HEADER + offsetof(ts_graph_node, successors)) % TSI_CACHE_LINE == 0 &&
                   offsetof(ts_graph_node, turn.missing) - offsetof(ts_graph_node, successors) <=
                       (size_t)2 * TSI_CACHE_LINE,
               "a node's fields are grouped by cache line");

/* Why one node runs before another. A pair of nodes may have several reasons. */
typedef struct tsi_edge {
    tsi_position from;
    tsi_position to;
    const ts_guarded *object; /* NULL: explicit */
    ts_mode from_mode;
    ts_mode to_mode;
} tsi_edge;

/* What compiling makes. No run changes it. */
typedef struct tsi_plan {
    ts_graph_node **order; /* The plan's arrays are one allocation, which starts here. */
    tsi_position *roots;
    size_t root_count;
    size_t sink_count;
    size_t end_count; /* what a run counts down: its sinks, or the tsi_sink_counts that have any */
    tsi_edge *edges;  /* Sorted by `to`. */
    size_t edge_count;
    tsi_edge *carried; /* The derived edges from one run to another node of the next, if runs overlap. */
    size_t carried_count;
    struct tsi_row *rows; /* An allocation of their own. */
    size_t row_count;
    unsigned runs_in_flight; /* at least 1 */
    bool runs_may_queue;
    size_t main_node_count;
    bool has_predicates;
    bool has_background;
    tsi_place highest_place;
    ts_priority priority; /* The most urgent of the graph's and its nodes'. A run starts at it. */
    bool is_uniform;      /* its nodes have one priority, may run anywhere, and none runs inline or is fused */
    bool first_come;
    bool learns;    /* Each node has an edge from the one before it, and audit has a learner for the graph. */
    bool may_lease; /* No node is fused or swaps an object, which would revoke the lease in every run. */
} tsi_plan;

/* A graph's unfinished runs. See sequence.c. */
typedef struct tsi_sequence {
    tsi_lock lock;
    unsigned in_flight;
    tsi_atomic running; /* counts them, also those about to join `runs` */
    tsi_list runs;
    size_t begun;
    tsi_node *next_to_begin;
    struct tsi_run_state *next_state;
} tsi_sequence;

enum { TSI_FETCHED_BACK = 16 };

struct ts_graph {
    tsi_sequence sequence;

    _Alignas(TSI_CACHE_LINE) tsi_plan plan;
    struct tsi_run_state *states; /* one for each run in flight */
    tsi_marker *marker;           /* It implies a second one. For both, see between.c. */
    bool is_large;
    bool compiled;
    tsi_node among_compiled;
    TSI_HARNESS_FIELD(tsi_removed_nodes removed)
    tsi_list nodes;
    uintptr_t latest_added[TSI_FETCHED_BACK]; /* a ring, for `further_back` */
    size_t node_count;
    size_t link_count;
    size_t explicit_edge_count;
    size_t named_edge_count;
    bool has_phases;    /* It has had a node whose phase is not 0. */
    bool has_item_wise; /* It has had an item-wise node. */
    ts_priority priority;
    const char *name;
    ts_site site;
    struct ts_trace *trace;
    tsi_digest_source source;
    tsi_atomic compiling; /* and so perhaps in on_implicit_order */
    TSI_HARNESS_FIELD(tsi_atomic editing)
    ts_status build_status; /* of the first add or edge that failed */
    char build_message[TSI_MESSAGE_SIZE / 2];
};

static inline ts_graph_node *tsi_node_at(tsi_node *in_graph)
{
    return TSI_CONTAINER(in_graph, ts_graph_node, in_graph);
}

TSI_COLD tsi_label tsi_graph_label(const ts_graph *graph);
TSI_COLD tsi_label tsi_node_label(const ts_graph_node *node);

/* TS_OK if the graph exists and is not running. Otherwise records and returns the error. */
ts_status tsi_graph_check_idle(const ts_graph *graph, const char *call);

/* TS_OK if the graph has been compiled since its last edit, even if it is running. Otherwise records the error. */
ts_status tsi_graph_check_compiled(const ts_graph *graph, const char *call);

/* Drops the plan, before an edit. */
void tsi_graph_outdate(ts_graph *graph);

/* Keeps the error that was just recorded for ts_graph_compile, and returns its status. */
TSI_COLD ts_status tsi_graph_remember_error(ts_graph *graph);

/* sequence.c: how many runs are unfinished. If none is, no thread of ts's still touches the graph. */
size_t tsi_graph_count_runs(ts_graph *graph);

/* edges.c. The first records its error, but does not keep it for ts_graph_compile. */
ts_status tsi_edge_add(ts_graph_node *from, ts_graph_node *to, const char *call);
void tsi_node_remove_edges(ts_graph_node *node);

/* nodes.c. An add is the first of these, and then the second with its result, which may be NULL, to give the node
 * its argument. The graph is idle. */
ts_graph_node *tsi_node_add(const char *call, ts_site site, ts_graph *graph, const ts_use *uses, size_t count,
                            ts_body_fn fn, void *arg, const ts_graph_node_options *options);
ts_graph_node *tsi_node_hand_over(ts_graph *graph, ts_graph_node *node, const void *arg,
                                  const ts_graph_node_options *options);

/* The graph is idle, and no other node reads this one's result. */
void tsi_node_remove(ts_graph_node *node);

/* For the harness: the node that a job will run first. NULL if it is another kind of job, or has yet to pick one. */
const ts_graph_node *tsi_node_of_job(tsi_job *job);

/* names.c: makes explicit edges of the edges by name. TS_INVALID if a name is unknown or ambiguous. */
ts_status tsi_graph_resolve_names(ts_graph *graph);

/* order.c: fills `order`; `heap` is scratch of the same size. TS_CYCLE if there is no order. */
ts_status tsi_graph_order(ts_graph *graph, bool may_shuffle, ts_graph_node **order, ts_graph_node **heap);

/* implicit.c: reports or refuses the derived edges that no explicit path backs, as the options ask. */
ts_status tsi_graph_check_implicit(const ts_graph *graph, const tsi_plan *plan, const ts_compile_options *options);

#endif
