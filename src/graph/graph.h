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

/* A job that counts down the rest of a long list of nodes. */
typedef struct tsi_fan {
    tsi_job job;
    ts_graph_node *const *nodes;
    size_t count;
} tsi_fan;

/* Followed in its block by its argument, its links, values and uses, and its name.
 *
 * A plain run writes one cache line of it and reads two more. Processors fetch lines in pairs, so
 * those on either side of the written one are lines that such a run leaves alone. */
struct ts_graph_node {
    /* The builder's and the compiler's. */
    tsi_node in_graph;
    tsi_list incoming;
    uintptr_t further_back; /* where one that was added a little earlier lay, for a walk to fetch ahead */
    size_t scratch;

    /* Written in every run. */
    tsi_job job;           /* runs this node; or, as a ticket, the most urgent in `lane` */
    tsi_atomic unfinished; /* predecessors in this run; back at predecessor_count between runs */
    size_t predecessor_count;
    tsi_atomic *lane;
    tsi_tenant tenant; /* all but its last field */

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
    ts_priority priority;
    tsi_placement placement;
    bool queued; /* its turn is, or has just been resolved */
    bool disabled;
    bool pinned;
    bool run_inline;
    bool moves_turn;  /* its body releases its turn and takes it again, which would revoke any lease */
    bool values_move; /* one of its objects swaps */
    bool unusual;     /* it has that, a placement, a predicate or a result */
    bool has_result;
    const void *written; /* the value of an object that it writes, or else its own `job` */
    ts_body_fn fn;
    void *arg;
    void **values;
    const char *name;
    ts_site site;
    tsi_turn turn; /* its first two fields */

    union {
        tsi_job admitted; /* runs it after its turn has queued */
        tsi_fan fan;      /* once it has run */
    };
    tsi_storage result;
    ts_guarded *result_object;
    size_t declared; /* while it is being ordered: its place among the graph's nodes, or shuffle's random number */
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
    ts_graph_node **order; /* starts the one allocation */
    ts_graph_node **roots;
    size_t root_count;
    size_t sink_count;
    tsi_edge *edges; /* by `to` */
    size_t edge_count;
    bool has_predicates;
    bool has_background;
    tsi_place highest_place;
    bool is_uniform; /* its nodes have one priority, may run anywhere, and none runs inline */
    bool first_come;
    tsi_lease lease;
    unsigned runs_before_leasing;
    unsigned lease_back_off;     /* grows while outsiders keep coming */
    struct tsi_urgency *urgency; /* made by a run */
} tsi_plan;

enum { TSI_FETCHED_BACK = 16 };

struct ts_graph {
    /* Fixed during a run, but for a failure. */
    struct tsi_run *run;
    ts_token *token;
    const tsi_grants *starter_grants;
    tsi_owner owner;
    void *run_arg;
    const struct tsi_urgency *steering; /* NULL: nodes go in the compiled order */
    uint64_t *weights;                  /* by position, if this run is timed */
    const tsi_probed_run *probed;
    tsi_atomic failure; /* a ts_status */
    tsi_atomic skipped;
    tsi_atomic running;
    bool has_lent_links;
    bool is_large;

    _Alignas(TSI_CACHE_LINE) tsi_atomic unfinished_sinks;
    tsi_fan fan; /* of the roots */

    _Alignas(TSI_CACHE_LINE) tsi_plan plan;
    bool compiled;
    TSI_HARNESS_FIELD(tsi_node among_compiled)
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

/* The same, for a graph that must be compiled as it stands; it may be running. */
ts_status tsi_graph_check_compiled(const ts_graph *graph, const char *call);

/* Drops the plan, before an edit. */
void tsi_graph_outdate(ts_graph *graph);

/* Keeps the error that was just recorded for ts_graph_compile, and returns its status. */
TSI_COLD ts_status tsi_graph_remember_error(ts_graph *graph);

/* nodes.c. The graph is idle, and no other node reads this one's result. */
void tsi_node_remove(ts_graph_node *node);

/* order.c: fills `order`; `heap` is scratch of the same size. TS_CYCLE if there is no order. */
ts_status tsi_graph_order(ts_graph *graph, bool may_shuffle, ts_graph_node **order, ts_graph_node **heap);

/* implicit.c: reports or refuses the derived edges that no explicit path backs, as the options ask. */
ts_status tsi_graph_check_implicit(const ts_graph *graph, const tsi_plan *plan, const ts_compile_options *options);

#endif
