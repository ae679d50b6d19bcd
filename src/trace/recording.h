/* What a trace holds: a copy of its graph's shape, and a ring of the latest frames as they were
 * stamped. Nothing is added up until somebody asks for a report. */
#ifndef TSI_RECORDING_H
#define TSI_RECORDING_H

#include "base/heap.h"
#include "platform/atomic.h"

#include <stdint.h>
#include <ts/graph.h>

/* ---- arena.c: many arrays that go together ---- */

/* All zero is empty. After one refusal every request is refused, so checking `failed` once is enough. */
typedef struct tsi_arena {
    struct tsi_arena_block *blocks;
    bool failed;
} tsi_arena;

/* Zeroed, and on a cache line's edge. */
void *tsi_arena_take(tsi_arena *arena, size_t count, size_t size);
#define TSI_TAKE(arena, type, count) ((type *)tsi_arena_take((arena), (count), sizeof(type)))

void tsi_arena_free(tsi_arena *arena);

/* ---- shape.c: a compiled graph as plain indices, which outlives it ---- */

#define TSI_NONE SIZE_MAX

/* Nodes are in the compiled order. A name is an offset into the shape's text. */
typedef struct tsi_shape_node {
    size_t name;
    size_t first_use;     /* Its uses end where the next node's begin. */
    size_t first_edge;    /* So do its incoming edges, */
    size_t first_carried; /* and those from the run before. */
    size_t declared_nth;  /* in entry n: which node was declared nth, whatever a shuffle did */
    size_t items;         /* an object; TSI_NONE unless it is item-wise */
    size_t row;           /* or TSI_NONE */
    ts_priority priority;
    unsigned place; /* its ts_affinity, plus the worker that it names */
    bool has_predicate, has_result, has_stack_size;
    bool publishes;
    bool commits;      /* a batch: a publish does too */
    bool stages_alone; /* on a recorder that is not parallel */
} tsi_shape_node;

typedef enum tsi_object_kind {
    TSI_OBJECT_PLAIN,
    TSI_OBJECT_EMPTY,   /* the user's, but without a value */
    TSI_OBJECT_RESULT,  /* of a node */
    TSI_OBJECT_VERSION, /* a Versioned's front or previous version */
    TSI_OBJECT_JOURNAL, /* the marker of a Deferred or a Versioned, which declared staging uses */
    TSI_OBJECT_RECORDER /* the same, of a recorder */
} tsi_object_kind;

typedef struct tsi_shape_object {
    size_t name;
    tsi_object_kind kind;
} tsi_shape_object;

typedef struct tsi_shape_use {
    size_t node, object;
    ts_mode mode;  /* TS_MODE_READ or TS_MODE_WRITE */
    unsigned rank; /* UINT_MAX if the object has none, and 0 if the node's turn does not take it */
    bool is_item_wise;
} tsi_shape_use;

static inline ts_mode tsi_declared_mode(const tsi_shape_use *use)
{
    return !use->is_item_wise ? use->mode : use->mode == TS_MODE_READ ? TS_MODE_READ_EACH : TS_MODE_WRITE_EACH;
}

typedef struct tsi_shape_edge {
    size_t from, to;
    size_t from_use, to_use; /* TSI_NONE: explicit */
} tsi_shape_edge;

typedef struct tsi_shape {
    tsi_shape_node *nodes; /* and one more, to end the last one's ranges */
    tsi_shape_object *objects;
    tsi_shape_use *uses;
    tsi_shape_edge *edges;
    tsi_shape_edge *carried; /* the conflicts from one run to the next, whether or not runs overlap */
    size_t *members;         /* the nodes of each row in turn */
    size_t *row_starts;      /* in `members`; and one more, to end the last row */
    char *text;              /* starts with the graph's name */
    size_t node_count, object_count, use_count, edge_count, carried_count, row_count, text_size;
    unsigned runs_in_flight;
    bool first_come;
} tsi_shape;

static inline const char *tsi_shape_node_name(const tsi_shape *shape, size_t node)
{
    return shape->text + shape->nodes[node].name;
}

static inline const char *tsi_shape_object_name(const tsi_shape *shape, size_t object)
{
    return shape->text + shape->objects[object].name;
}

typedef struct tsi_shape_edges {
    const tsi_shape_edge *begin, *end;
} tsi_shape_edges;

static inline tsi_shape_edges tsi_edges_into(const tsi_shape *shape, size_t node, bool are_carried)
{
    const tsi_shape_node *at = &shape->nodes[node];
    return are_carried ? (tsi_shape_edges){shape->carried + at[0].first_carried, shape->carried + at[1].first_carried}
                       : (tsi_shape_edges){shape->edges + at[0].first_edge, shape->edges + at[1].first_edge};
}

/* Whether the edge is for an object that both nodes use item-wise. */
static inline bool tsi_is_item_wise_edge(const tsi_shape *shape, const tsi_shape_edge *edge)
{
    return edge->to_use != TSI_NONE && shape->uses[edge->from_use].is_item_wise &&
           shape->uses[edge->to_use].is_item_wise;
}

/* On failure, these leave the arena `failed`. */
void tsi_shape_capture(tsi_shape *shape, const ts_graph *graph, tsi_arena *arena);
void tsi_shape_copy(tsi_shape *copy, const tsi_shape *shape, tsi_arena *arena);

/* ---- carried.c ---- */

/* Derives `carried` from the uses. On failure, leaves the arena `failed`. */
void tsi_shape_carry(tsi_shape *shape, tsi_arena *arena);

/* ---- record.c ---- */

/* A lane is where work runs: a seat's index, or the number of workers plus one of these. */
typedef enum tsi_extra_lane {
    TSI_LANE_UNSEATED, /* the pool's work, on any thread that has no seat */
    TSI_LANE_MAIN,
    TSI_LANE_BACKGROUND,
    TSI_EXTRA_LANES
} tsi_extra_lane;

/* A worker that takes longer than this to start on something was not merely asleep. */
enum { TSI_LONGEST_WAKE_NS = 100000 };

/* One node in one frame, on one cache line. Times are nanoseconds. */
typedef struct tsi_stamps {
    uint64_t begin; /* before the frame's begin if the node did not run */
    uint64_t end;
    uint64_t serial;        /* on a thread, in the body itself */
    uint64_t blocked;       /* suspended, for anything but its own loops and nested runs */
    tsi_atomic spread;      /* on threads, in those loops and runs */
    tsi_atomic spread_path; /* what `spread` would take with workers to spare */
    tsi_atomic object_wait;
    uint32_t gap; /* since its lane last left a body of this trace; saturates */
    uint16_t lane;
    uint8_t company; /* If it was fused: the place in its row of the first in that loop, plus one. Otherwise 0. */
    bool whole : 1;  /* it was one slice, which is therefore not in the frame's list */
    bool has_thread_wait : 1; /* otherwise its tsi_thread_wait is left over from another frame */
} tsi_stamps;

_Static_assert(sizeof(tsi_stamps) <= TSI_CACHE_LINE, "a node's stamps fit one cache line");

/* That share of a time, from 0 to 1. */
static inline uint64_t tsi_share_of(uint64_t time, double share) { return (uint64_t)((double)time * share); }

/* How long a node was ready to resume, and waited for its own thread. Few do, so this is not among the stamps. */
typedef struct tsi_thread_wait {
    uint64_t total;
    uint64_t avoidable; /* what may_migrate would have saved; always part of `blocked` */
} tsi_thread_wait;

/* An unbroken stretch of work in one lane: for a node, or for all of the company that it is the first of. */
typedef struct tsi_slice {
    uint64_t begin, end;
    uint32_t node;
    uint16_t lane;
    bool spread;
} tsi_slice;

typedef struct tsi_frame {
    _Alignas(TSI_CACHE_LINE) uint64_t begin;
    uint64_t end;
    uint64_t previous_end; /* of the run before, even one that was left out; or 0 */
    uint64_t number;       /* among the trace's runs, from 0 */
    uint64_t *turn_waits;  /* While it runs: by node, and zero except between the node's queueing and its start. */
    tsi_stamps *stamps;
    tsi_thread_wait *thread_waits;
    tsi_slice *slices;
    _Alignas(TSI_CACHE_LINE) tsi_atomic slice_count; /* may pass the room for them */
    tsi_atomic extra_work[TSI_EXTRA_LANES];
} tsi_frame;

static inline tsi_thread_wait tsi_thread_wait_in(const tsi_frame *frame, size_t node)
{
    return frame->stamps[node].has_thread_wait ? frame->thread_waits[node] : (tsi_thread_wait){0};
}

typedef struct tsi_lane_end {
    _Alignas(TSI_CACHE_LINE) tsi_atomic last_end;
} tsi_lane_end;

struct ts_trace {
    ts_graph *graph;
    size_t frames_wanted; /* 0: the default */
    bool outdated;        /* the next run starts afresh */
    bool short_of_memory;
    tsi_atomic users; /* see trace.c */

    tsi_arena arena;
    tsi_shape shape;
    unsigned workers, background_workers;
    tsi_lane_end *lane_ends;
    size_t slice_room;

    /* Only the beginnings and ends of runs use these. */
    tsi_frame **kept; /* a ring of the latest that completed */
    size_t kept_room;
    tsi_frame **spare;    /* one for each run in flight; only those from index `open` on are there to take */
    unsigned open;        /* runs that have begun and not ended */
    uint64_t *turn_waits; /* a row for each run in flight */
    uint64_t last_end;
    uint64_t completed, left_out;
};

/* The frame of the nth run to complete, which must be among the kept ones. */
static inline tsi_frame *tsi_kept_frame(const struct ts_trace *trace, uint64_t nth)
{
    return trace->kept[nth % trace->kept_room];
}

/* ---- ring.c ---- */

/* A frame for the graph's next run to fill. NULL if the trace is in use, or there is no memory. */
tsi_frame *tsi_frame_open(struct ts_trace *trace, const ts_graph *graph);

/* Frames close in the order in which they opened. One that is not complete is left out. */
void tsi_frame_close(struct ts_trace *trace, tsi_frame *frame, bool is_complete);

/* ---- trace.c ---- */

typedef enum tsi_trace_use { TSI_TRACE_WRITER = 1, TSI_TRACE_READER = 2 } tsi_trace_use;

/* False if that use conflicts with one that is under way. It never waits. */
bool tsi_trace_try(struct ts_trace *trace, tsi_trace_use use);
void tsi_trace_release(struct ts_trace *trace, tsi_trace_use use);

/* The same, if the trace exists and its graph is not running. Otherwise records and returns the error. */
ts_status tsi_trace_take(struct ts_trace *trace, tsi_trace_use use, const char *call);

#endif
