/* What building, compiling and running a graph share. */
#ifndef TSI_GRAPH_H
#define TSI_GRAPH_H

#include "base/probes.h"
#include "pipe/grants.h"
#include "pipe/lease.h"
#include "task/task.h"

#include <ts/graph.h>

typedef struct tsi_explicit_edge {
    tsi_node among_outgoing;
    tsi_node among_incoming;
    ts_graph_node *from;
    ts_graph_node *to;
    bool carries_result;
} tsi_explicit_edge;

/* A job that counts down the rest of a long list of nodes, and starts those that become ready. */
typedef struct tsi_release_job {
    tsi_job job;
    ts_graph_node *const *nodes;
    size_t count;
} tsi_release_job;

/* Followed in its block by its argument, its links, values and uses, and its name.
 *
 * A plain run writes one cache line of it and reads two more. Processors fetch lines in pairs, so
 * those on either side of the written one are lines that such a run leaves alone. */
struct ts_graph_node {
    /* Used only while building and compiling. */
    tsi_node in_graph;
    tsi_list incoming;
    uintptr_t further_back; /* The address of a node added a little earlier, for prefetching. It may be stale. */
    size_t scratch;

    /* Written in every run. */
    tsi_job job;           /* Runs this node or, as a pick job, the most urgent node in `ready_set`. */
    tsi_atomic unfinished; /* Predecessors still to finish. It equals predecessor_count between runs. */
    size_t predecessor_count;
    tsi_atomic *ready_set;
    tsi_lease_entry lease_entry; /* Its last field falls on the next line, and a run does not write it. */

    tsi_list outgoing;
    ts_destroy_fn arg_destroy;
    const ts_use *uses; /* as declared */
    size_t use_count;
    ts_enabled_fn enabled;
    ts_destroy_fn result_destroy;

    /* Read in every run. */
    ts_graph_node **successors;
    ts_graph_node *follower; /* its only successor, if that has no other predecessor and may run anywhere */
    size_t successor_count;
    size_t position; /* its place in the compiled order */
    ts_graph *graph;
    ts_priority priority; /* Set by compiling: the most urgent that it or any node after it declares. */
    tsi_placement placement;
    bool queued; /* Its turn had to queue. Cleared when the node is next visited. */
    bool disabled;
    uint8_t mobility; /* a tsi_mobility */
    bool run_inline;
    bool moves_turn;      /* its body releases its turn and takes the objects again, which would revoke any lease */
    bool values_move;     /* One of its objects can swap its value, so each run looks up `values` again. */
    bool needs_slow_path; /* It has a placement, a predicate, a result or an object that swaps its value. */
    bool has_result;
    const void *written; /* What to prefetch: the value of an object that it writes, or else its own `job`. */
    ts_body_fn fn;
    void *arg;
    void **values;
    const char *name;
    ts_site site;
    tsi_turn turn; /* Only its first two fields are read in every run. */

    union {
        tsi_job admitted;            /* Runs the node once its queued turn is resolved. */
        tsi_release_job release_job; /* Releases some of its successors after it has run. */
    };
    tsi_storage result;
    ts_guarded *result_object;
    size_t declared;   /* while it is being ordered: its place among the graph's nodes, or shuffle's random number */
    size_t link_count; /* at `turn.links`: the turn's, and then those that only give it edges */
    int phase;
    ts_priority declared_priority;
    bool has_released_turn; /* Set by the body of one that `moves_turn`, and cleared when that has returned. */
    TSI_HARNESS_FIELD(size_t audited_runs)
};

_Static_assert((TSI_BLOCK_HEADER + offsetof(ts_graph_node, job)) % TSI_CACHE_LINE == 0 &&
                   offsetof(ts_graph_node, successors) - offsetof(ts_graph_node, job) == (size_t)2 * TSI_CACHE_LINE &&
                   offsetof(ts_graph_node, turn.missing) - offsetof(ts_graph_node, job) <= (size_t)4 * TSI_CACHE_LINE,
               "a node's fields are grouped by cache line");

/* A place in the compiled order. Narrow, so that more of a large graph's tables fit the caches. */
typedef uint32_t tsi_position;

/* Why one node runs before another. A pair of nodes may have several reasons. */
typedef struct tsi_edge {
    tsi_position from;
    tsi_position to;
    const ts_guarded *object; /* NULL: explicit */
    ts_mode from_mode;
    ts_mode to_mode;
} tsi_edge;

/* What compiling makes. */
typedef struct tsi_plan {
    ts_graph_node **order; /* The plan's arrays are one allocation, which starts here. */
    ts_graph_node **roots;
    size_t root_count;
    size_t sink_count;
    tsi_edge *edges; /* Sorted by `to`. */
    size_t edge_count;
    tsi_edge *carried; /* The derived edges from one run to the next, if runs overlap. Sorted by `to`. */
    size_t carried_count;
    unsigned runs_in_flight; /* at least 1 */
    size_t main_node_count;
    bool has_predicates;
    bool has_background;
    tsi_place highest_place;
    ts_priority priority; /* The most urgent of the graph's and its nodes'. A run starts at it. */
    bool is_uniform;      /* its nodes have one priority, may run anywhere, and none runs inline */
    bool first_come;
    tsi_lease lease;
    unsigned runs_before_leasing;
    unsigned lease_back_off;     /* Runs to go without a lease after losing one. It grows with each attempt. */
    struct tsi_urgency *urgency; /* NULL until a run creates it. */
} tsi_plan;

enum { TSI_FETCHED_BACK = 16 };

struct ts_graph {
    /* These do not change during a run, unless a node fails or is skipped. */
    struct tsi_run *run;
    ts_token *token;
    const tsi_grants *starter_grants;
    tsi_ownership ownership; /* of the run's jobs */
    void *run_arg;
    const struct tsi_urgency *active_urgency; /* NULL if this run takes ready nodes in the compiled order. */
    uint64_t *weights;                        /* Indexed by position. NULL unless this run is timed. */
    const tsi_probed_run *probed;
    tsi_first_failure failure;
    tsi_atomic skipped;
    tsi_atomic running;
    tsi_float_mode float_mode; /* the starter's */
    bool has_lent_links;
    bool is_large;

    _Alignas(TSI_CACHE_LINE) tsi_atomic unfinished_sinks;
    tsi_release_job release_job; /* Releases some of the roots. */

    _Alignas(TSI_CACHE_LINE) tsi_plan plan;
    bool compiled;
    TSI_HARNESS_FIELD(tsi_node among_compiled)
    TSI_HARNESS_FIELD(tsi_removed_nodes removed)
    tsi_list nodes;
    uintptr_t latest_added[TSI_FETCHED_BACK]; /* a ring, for `further_back` */
    size_t node_count;
    size_t link_count;
    size_t explicit_edge_count;
    ts_priority priority;
    const char *name;
    ts_site site;
    struct ts_trace *trace;
    tsi_probed_run probed_run;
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

/* edges.c. The first records its error, but does not keep it for ts_graph_compile. */
ts_status tsi_edge_add(ts_graph_node *from, ts_graph_node *to, const char *call);
void tsi_node_remove_edges(ts_graph_node *node);

/* nodes.c. The graph is idle, and no other node reads this one's result. */
void tsi_node_remove(ts_graph_node *node);

/* For the harness: the node that a job will run first. NULL if it is another kind of job, or has yet to pick one. */
const ts_graph_node *tsi_node_of_job(tsi_job *job);

/* order.c: fills `order`; `heap` is scratch of the same size. TS_CYCLE if there is no order. */
ts_status tsi_graph_order(ts_graph *graph, bool may_shuffle, ts_graph_node **order, ts_graph_node **heap);

/* implicit.c: reports or refuses the derived edges that no explicit path backs, as the options ask. */
ts_status tsi_graph_check_implicit(const ts_graph *graph, const tsi_plan *plan, const ts_compile_options *options);

#endif
