/* One run of a graph: a task that settles when its last node is done, and all else that it changes. */
#ifndef TSI_RUN_H
#define TSI_RUN_H

#include "base/probes.h"
#include "graph/graph.h"
#include "pipe/lease.h"
#include "task/loans.h"

typedef struct tsi_run tsi_run;

/* A job that counts down the rest of a long list of nodes, and starts those that become ready. */
typedef struct tsi_release_job {
    tsi_job job;
    tsi_run *run;
    const tsi_position *nodes;
    size_t count;
} tsi_release_job;

/* What a node is to its row: see fusion.c. */
typedef enum tsi_row_part { TSI_NO_ROW, TSI_MEMBER, TSI_CARRIER, TSI_TAKEN } tsi_row_part;

/* One node's part in a run. A plain run writes only the first cache line. Processors fetch lines in pairs, so the
 * second also keeps it apart from its neighbours. */
typedef struct tsi_node_state {
    _Alignas(2 * TSI_CACHE_LINE) tsi_job job; /* Runs the node or, as a pick job, the most urgent in `ready_set`. */
    ts_graph_node *node;
    struct tsi_run_state *run_state;
    tsi_atomic32 unfinished; /* What it still waits for. It is `awaited` again as soon as the node is ready. */
    uint32_t awaited;
    tsi_atomic32 open_paths; /* Its explicit edges beyond which some node is unfinished: see overlap.c. */
    uint8_t ready_set;
    bool disabled;
    bool queued;                 /* Its turn had to queue. Cleared when the node is next visited. */
    uint8_t part;                /* a tsi_row_part; a row of one counts as none */
    tsi_lease_entry lease_entry; /* A run writes only its first field. */
    union {
        tsi_job admitted;            /* Runs the node after `job` has: once its queued turn is resolved, say. */
        tsi_release_job release_job; /* Releases some of its successors after it has run. */
    };
} tsi_node_state;

_Static_assert(sizeof(tsi_node_state) == (size_t)2 * TSI_CACHE_LINE &&
                   offsetof(tsi_node_state, lease_entry) < TSI_CACHE_LINE,
               "a node's state is one pair of cache lines");

/* Counts down the sinks among some neighbours in the compiled order, so that few threads write the run's own count. */
typedef struct tsi_sink_count {
    _Alignas(TSI_CACHE_LINE) tsi_atomic32 unfinished; /* It is `sinks` again as soon as it has reached zero. */
    uint32_t sinks;
} tsi_sink_count;

enum { TSI_NODES_A_SINK_COUNT = 16 };

/* What a run needs that grows with its graph. There is one for each run in flight, and they are used in rotation. */
typedef struct tsi_run_state {
    tsi_run *run;                /* that has it now, or had it last */
    tsi_node_state *nodes;       /* by position */
    tsi_sink_count *sink_counts; /* NULL if the sinks are few */
    struct tsi_run_state *next;
    struct tsi_row_state *rows;
    struct tsi_urgency *urgency; /* NULL until a run creates it. */
    tsi_lease lease;             /* It has no entries if runs overlap. */
    unsigned runs_before_leasing;
    unsigned lease_back_off; /* Runs to go without a lease after losing one. It grows with each attempt. */
} tsi_run_state;

/* Followed in its block by its argument, the links of `held`, the objects of `loan`, and `disabled`. */
struct tsi_run {
    ts_task task;

    /* These do not change once it has begun, unless a node fails, waits or is skipped. */
    ts_graph *graph; /* Valid only until the run settles, like the next two. */
    tsi_run_state *state;
    tsi_node_state *nodes;
    ts_token *token;
    const tsi_grants *starter_grants;
    tsi_ownership ownership;                  /* of its jobs */
    const struct tsi_urgency *active_urgency; /* NULL if it takes ready nodes in the compiled order. */
    uint64_t *weights;                        /* Indexed by position. NULL unless it is timed. */
    const tsi_probed_run *probed;
    struct tsi_recording *recording; /* for a digest, or NULL */
    tsi_first_failure failure;
    tsi_atomic skipped;
    tsi_activity activity;     /* It counts as waiting while it has not begun, and so does a node in a queue. */
    tsi_float_mode float_mode; /* the starter's */
    bool borrows;
    bool is_large;
    bool overlaps;
    bool is_digested;
    bool measures; /* It is traced, timed or recorded. */

    char culprit[256]; /* Names what failed or was cancelled. Written before the run settles. */

    tsi_atomic unfinished;       /* Its plan's `end_count`, and the run before it. */
    tsi_release_job release_job; /* Releases some of the roots. */
    tsi_scratch_page *scratch;   /* See scratch.c. */
    tsi_lock scratch_lock;

    /* Set by its starter. */
    const tsi_body *starter;      /* The outermost, and only to compare. */
    const tsi_body *outer;        /* That of the innermost node which cannot end before this run does, or NULL. */
    const tsi_body *lending_node; /* `starter`, if that is a node's */
    const tsi_span *parent_span;
    const uint8_t *disabled; /* A bit for each position, if the graph has predicates. */
    size_t level;            /* of its nodes' turns, by what the starter holds */
    tsi_atomic number;       /* Among its graph's, in the order of beginning. SIZE_MAX until then. */
    tsi_grants held; /* A sealed copy of what its starter's own guards hold. The starter's other frames lie beyond. */
    tsi_loan loan;   /* The held objects that its nodes use, each in the strongest mode used. */
    tsi_probed_run probed_run;
    tsi_digested_run digested;

    /* See sequence.c. */
    tsi_node in_sequence;
    bool is_admitted;
    bool passes;
    tsi_job admitted;
    tsi_link link;
    tsi_turn turn; /* On one of its graph's markers. It has no link if the starter holds that. */
};

static inline tsi_run *tsi_run_of_task(ts_task *task) { return TSI_CONTAINER(task, tsi_run, task); }

/* For a body of the kind TSI_BODY_NODE. */
static inline const tsi_run *tsi_run_of_node_body(const tsi_body *body)
{
    return TSI_CONTAINER(body->activity, tsi_run, activity);
}

static inline ts_graph_node *tsi_node_of_body(const tsi_body *body)
{
    return TSI_CONTAINER((uintptr_t)body->node_result, ts_graph_node, result);
}

/* The body of the innermost node that cannot end before this one does, or NULL. */
static inline const tsi_body *tsi_node_around(const tsi_body *body)
{
    while (body && body->kind != TSI_BODY_NODE) {
        body = body->lender ? body->lender : body->outer;
    }
    return body;
}

/* fusion.c: for a node of a row that has become ready. True if it is to be dispatched. */
bool tsi_member_arrives(tsi_node_state *state);

/* True for the caller that leaves the node nothing to wait for, and must dispatch it. */
static inline bool tsi_count_down(tsi_node_state *state)
{
    if (state->awaited > 1) {
        /* Acquire, with the others' updates. If only this one is left, nobody else writes. */
        if (tsi_load32_acquire(&state->unfinished) != 1 && tsi_add32(&state->unfinished, 0U - 1) != 1) {
            return false;
        }
        tsi_store32(&state->unfinished, state->awaited);
    }
    return TSI_LIKELY(state->part == TSI_NO_ROW) || tsi_member_arrives(state);
}

/* ---- borrow.c ---- */

/* What borrowing needs after a run in its block. */
typedef struct tsi_borrower_room {
    size_t copied; /* links */
    size_t lent;   /* objects, at most; 0 only if the starter holds nothing */
} tsi_borrower_room;

tsi_borrower_room tsi_room_to_borrow(const ts_graph *graph, const tsi_body *starter);

/* Fills in what the run has of its starter's grants. Fatal if one of those cannot be lent. */
void tsi_run_borrow(tsi_run *run, const tsi_body *starter, tsi_link *tail, tsi_borrower_room room, const char *call);

/* Marks those links of a node's turn that the run has borrowed; or, for NULL, none. */
void tsi_turn_mark_borrowed(const tsi_turn *turn, const tsi_run *run);

/* ---- sequence.c ---- */

/* Counts one more run, which keeps the graph from being edited. Fatal if that is one too many. */
void tsi_sequence_reserve(ts_graph *graph, const char *call, ts_site site);

/* Puts a new run last. True if it has begun, and the caller must start it; otherwise that is done later. */
bool tsi_sequence_enter(tsi_run *run, const char *call);

/* Counts one of the run's ends. The run and its graph may be gone afterwards. */
void tsi_sequence_count_end(tsi_run *run, tsi_thread *thread);

/* The same, for a sink that has finished. */
void tsi_sequence_count_sink(tsi_run *run, const ts_graph_node *node, tsi_thread *thread);

/* A run's `raise`. */
void tsi_sequence_raise(ts_task *task, ts_priority priority);

/* Makes all of the graph's unfinished runs at least that urgent. */
void tsi_graph_raise_runs(ts_graph *graph, ts_priority priority);

/* ---- run.c ---- */

/* Gives the run its state, just before it starts. */
void tsi_run_begin(tsi_run *run, tsi_run_state *state);

/* After its last node: returns how it settles. */
tsi_failure *tsi_run_conclude(tsi_run *run);

/* ---- states.c ---- */

/* Gives a graph with a new plan its states. False if there is no memory. */
bool tsi_states_create(ts_graph *graph);
void tsi_states_destroy(ts_graph *graph);

/* ---- overlap.c ---- */

/* Sets the counts of a plan whose runs overlap. Its states have all else. */
void tsi_overlap_prepare(const ts_graph *graph);

/* Counts down what waits for the node in the next run. Offers those that become ready but one, which it returns. */
tsi_node_state *tsi_overlap_release(const tsi_run *run, const ts_graph_node *node, tsi_thread *thread);

/* ---- lists.c ---- */

enum { TSI_SHORTEST_SPLIT = 8 };

/* Offers jobs for all but the first nodes of a long list, and returns how many those are. `rest` is optional room for
 * one. */
size_t tsi_split_list(tsi_run *run, tsi_release_job *rest, const tsi_position *nodes, size_t count, tsi_thread *thread);

/* ---- dispatch.c ---- */

/* What a release job does: counts the nodes down, and runs on from one that becomes ready. */
void tsi_release_and_run(tsi_run *run, tsi_release_job *rest, const tsi_position *nodes, size_t count,
                         tsi_thread *thread);

/* The run's job, which starts the roots. */
void tsi_run_start(tsi_job *job, tsi_thread *thread);

/* Starts a run that has begun, without running any of it here. */
void tsi_run_submit(tsi_run *run, tsi_thread *thread);

/* Submits a node that has become ready, for any thread to take. */
void tsi_node_offer(tsi_node_state *state, tsi_thread *thread);

/* The same for a node whose `job` may still be queued, as a pick job. */
void tsi_node_offer_again(tsi_node_state *state, tsi_thread *thread);

/* Makes that the run's failure, unless it has one. It uses up the reference. */
TSI_COLD void tsi_run_fail(tsi_run *run, const ts_graph_node *node, tsi_failure *failure);

/* For the harness: the node that queued this turn, or NULL if no node did. */
const ts_graph_node *tsi_node_of_turn(const tsi_turn *turn);

/* ---- between.c ---- */

/* Makes the runs of a new plan follow the unfinished accesses to its objects. False if there is no memory. */
bool tsi_follow_accesses_between_runs(const ts_graph *graph);

/* Whether such an access may exist. One that is being started meanwhile may be missed. */
bool tsi_any_access_between_runs(void);

/* For the harness: fatal if the task is an access between runs that might not start before the body has ended. */
void tsi_check_await_between_runs(const tsi_body *body, const ts_task *task, const char *call, ts_site site);

#endif
