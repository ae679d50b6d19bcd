/* A graph is a frame's work, compiled once and run many times.
 *
 * Compiling derives an edge wherever two nodes conflict over an object. They keep their declared order,
 * which is by phase and then by the order of the adds, unless explicit edges contradict it. A run gives
 * the same values as calling the bodies one by one in that order. Each node holds its objects only while
 * it runs, so outside accesses and other graphs fit in the gaps.
 *
 * Of the ready nodes of one priority, a worker prefers the one with the longest path still to run, by
 * times sampled in earlier runs. That changes no value.
 *
 * One caller at a time edits a graph, between runs; editing during a run is TS_INVALID. */
#ifndef TS_GRAPH_H
#define TS_GRAPH_H

#include <stdio.h>
#include <ts/guarded.h>

TS_BEGIN_DECLS

#define TS_MAX_RUNS_IN_FLIGHT 8

typedef struct ts_graph ts_graph;
typedef struct ts_graph_node ts_graph_node; /* owned by its graph */

/* Asked once a run, on the thread that starts it and before any node does, with the run's `arg` and
 * the node's. Earlier runs may still be in flight then. A disabled node takes no turn, keeps its last result, and
 * releases its successors. */
typedef bool (*ts_enabled_fn)(void *run_arg, void *arg);

typedef struct ts_graph_options {
    const char *name;     /* copied */
    ts_priority priority; /* for nodes that state none */
    void *reserved[8];
} ts_graph_options;

typedef struct ts_graph_node_options {
    const char *name; /* copied */
    ts_priority priority;
    bool pinned;               /* as for a task */
    bool run_inline;           /* prefer the thread that made the node ready */
    size_t arg_size;           /* non-zero: the node keeps its own copy of *arg */
    ts_destroy_fn arg_destroy; /* on the body's arg, when the node is removed or its graph destroyed */
    ts_affinity affinity;      /* checked against the scheduler when a run starts */
    unsigned worker;           /* with TS_AFFINITY_WORKER */
    size_t stack_size;         /* as for a task */
    ts_enabled_fn enabled;     /* NULL: always */
    size_t result_size;        /* the body writes ts_result(result_size), zeroed each time: see ts_graph_node_result */
    ts_destroy_fn result_destroy;  /* on what the body left, before it runs again and when the node goes */
    bool may_migrate;              /* as for a task */
    int phase;                     /* a node of a lower phase counts as declared earlier; may be negative */
    ts_hash_fn result_hash;        /* for digests, with the body's arg as `user`; NULL: the result's bytes */
    ts_construct_fn arg_construct; /* as for a task */
    void *reserved[5];
} ts_graph_node_options;

typedef struct ts_graph_edge_options {
    bool optional; /* if no node has the name, there is no edge and no error */
    void *reserved[8];
} ts_graph_edge_options;

/* Two nodes that conflict, with neither their phases nor a path of explicit edges to say which goes first. */
typedef struct ts_implicit_order {
    ts_graph_node *first;
    ts_graph_node *second;
    const ts_guarded *object;
    ts_mode first_mode;
    ts_mode second_mode;
    const char *message; /* all of that in words; good for the length of the call */
    void *reserved[8];
} ts_implicit_order;

typedef void (*ts_implicit_order_fn)(const ts_implicit_order *pair, void *arg);

typedef struct ts_compile_options {
    ts_implicit_order_fn on_implicit_order; /* once for each such pair and object; an edit from it is TS_INVALID */
    void *implicit_order_arg;
    bool refuse_implicit_order;    /* any such pair is TS_INVALID, and the message names the first */
    bool declared_order_is_intent; /* shuffle keeps the order even with TS_SHUFFLE_ORDER=1 */
    bool first_come;               /* measure nothing, and give no preference to the critical path */

    /* How many runs may overlap, with the values of running them one after another; further ones queue. With 0, it is
     * fatal to start a run before the last has ended. Above TS_MAX_RUNS_IN_FLIGHT it is TS_LIMIT. */
    unsigned runs_in_flight;

    /* Run one node at a time, in order, while audit learns what they share: see ts_audit_write_learned. Runs do not
     * overlap then. TS_INVALID in a program that is not audited. */
    bool learn_uses;
    void *reserved[7];
} ts_compile_options;

typedef struct ts_run_options {
    ts_token *token; /* skips the nodes not yet started; TS_CANCELLED only if there were some */
    bool detach;     /* started inside a body: borrow none of its grants, and outlive it */
    void *arg;       /* see ts_run_arg */
    size_t arg_size; /* non-zero: the run keeps its own copy of *arg, aligned as by malloc */
    void *reserved[7];
} ts_run_options;

/* Building and compiling need no scheduler. */
#define ts_graph_create(...) ts_graph_create_at(TS_SITE, __VA_ARGS__)
TS_API TS_MUST_USE ts_graph *ts_graph_create_at(ts_site site, const ts_graph_options *options);

/* Fatal during a run. Destroy a graph before the objects that it uses. */
TS_API void ts_graph_destroy(ts_graph *graph);

/* `uses` is copied. A failed add or edge also fails every ts_graph_compile until ts_graph_clear, so
 * checking that one call is enough. */
#define ts_graph_add(...) ts_graph_add_at(TS_SITE, __VA_ARGS__)
TS_API ts_graph_node *ts_graph_add_at(ts_site site, ts_graph *graph, const ts_use *uses, size_t count, ts_body_fn fn,
                                      void *arg, const ts_graph_node_options *options);

/* Does a node's work for the items [begin, end), of which there is at least one. Calls for other ranges run at once,
 * as a loop's chunks do. It must not wait for another node, nor for work that needs an object of its row. */
typedef void (*ts_each_fn)(void *const objects[], size_t begin, size_t end, void *arg);

/* An item-wise node. The value of `items` begins with a size_t, the number of items, which the node reads as it starts.
 * It fails with TS_INVALID if that is 2^32 or more, or if a range changes it.
 *
 * Its uses are TS_READ_EACH, TS_WRITE_EACH, TS_READ for a whole object, and TS_STAGES of a parallel recorder. Any
 * other, or a `result_size`, is TS_INVALID. With an affinity or a `stack_size` it is one call, for all the items.
 *
 * Nodes with the same items that conflict only item-wise form a row, and each tile of items goes through all of them
 * while it is in the cache. No value depends on that. A failure or a cancellation stops a row between two calls. */
#define ts_graph_add_each(...) ts_graph_add_each_at(TS_SITE, __VA_ARGS__)
TS_API ts_graph_node *ts_graph_add_each_at(ts_site site, ts_graph *graph, ts_guarded *items, const ts_use *uses,
                                           size_t count, ts_each_fn fn, void *arg,
                                           const ts_graph_node_options *options);

/* Explicit edges, for order that is intent. Nodes of different graphs are TS_INVALID. */
TS_API ts_status ts_graph_node_after(ts_graph_node *node, ts_graph_node *predecessor);
TS_API ts_status ts_graph_node_before(ts_graph_node *node, ts_graph_node *successor);

/* An explicit edge to the node of that name, which may be added later. `name` is copied, and each compile
 * looks it up: TS_INVALID there if several nodes have it, or if none does and the edge is not optional.
 * The edge lasts as long as `node`. A name that is NULL, empty or the node's own is TS_INVALID at once. */
TS_API ts_status ts_graph_node_after_named(ts_graph_node *node, const char *name, const ts_graph_edge_options *options);
TS_API ts_status ts_graph_node_before_named(ts_graph_node *node, const char *name,
                                            const ts_graph_edge_options *options);

/* The object that holds a node's result, owned by the node. A node that reads it gains an explicit
 * edge from this one, and must be in the same graph; no other node may write it. Between runs it can
 * be read like any object; its rank is the highest, so a node that holds one waits for no other object.
 * NULL and TS_INVALID unless size is the node's result_size. */
TS_API ts_guarded *ts_graph_node_result(ts_graph_node *node, size_t size);

/* Frees the node and its explicit edges. TS_INVALID while another node reads its result. */
TS_API ts_status ts_graph_node_remove(ts_graph_node *node);

/* Frees every node, and forgets a failed add or edge. */
TS_API ts_status ts_graph_clear(ts_graph *graph);

/* Needed after any edit. TS_CYCLE, with the path in the message, if the explicit edges form one. */
TS_API ts_status ts_graph_compile(ts_graph *graph, const ts_compile_options *options);

/* Runs every node once; waits, and helps. A node that fails skips the nodes not yet started, and
 * the run returns its status and names it in ts_error_message(). TS_INVALID if the graph is not
 * compiled as it stands. One graph's runs settle in the order of these calls, and may overlap only with
 * `runs_in_flight`. Each node begins in the caller's floating-point mode.
 *
 * Started inside a body, and not detached, a run follows that body's token, and each node borrows
 * those of the body's grants that it declared. Lending a read grant to a writer is fatal. */
#define ts_graph_run(...) ts_graph_run_at(TS_SITE, __VA_ARGS__)
TS_API ts_status ts_graph_run_at(ts_site site, ts_graph *graph, const ts_run_options *options);

/* The same run as a task. Unless it is detached, the body that started it does not end before it
 * does, and must not touch what it lent until then. */
#define ts_graph_run_async(...) ts_graph_run_async_at(TS_SITE, __VA_ARGS__)
TS_API TS_MUST_USE ts_task *ts_graph_run_async_at(ts_site site, ts_graph *graph, const ts_run_options *options);

/* The `arg` of the run whose node is running, also in that node's accesses and blocking loops. NULL
 * elsewhere. */
TS_API void *ts_run_arg(void);

/* Writes a compiled graph for Graphviz: explicit edges solid, derived ones dashed and labelled with
 * their objects and modes, and a box around each row. A failed write is TS_SYSTEM_ERROR. */
TS_API ts_status ts_graph_write_dot(const ts_graph *graph, FILE *stream);

TS_END_DECLS

#endif
