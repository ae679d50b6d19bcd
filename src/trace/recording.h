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
    size_t first_use;    /* Its uses end where the next node's begin. */
    size_t first_edge;   /* Its incoming edges end where the next node's begin. */
    size_t declared_nth; /* in entry n: which node was declared nth, whatever a shuffle did */
    ts_priority priority;
} tsi_shape_node;

typedef struct tsi_shape_use {
    size_t object; /* The offset of the object's name, which also identifies the object. */
    ts_mode mode;
} tsi_shape_use;

typedef struct tsi_shape_edge {
    size_t from, to;
    size_t from_use, to_use; /* TSI_NONE: explicit */
} tsi_shape_edge;

typedef struct tsi_shape {
    tsi_shape_node *nodes; /* and one more, to end the last one's ranges */
    tsi_shape_use *uses;
    tsi_shape_edge *edges;
    char *text; /* starts with the graph's name */
    size_t node_count, use_count, edge_count, text_size;
    bool first_come;
} tsi_shape;

/* On failure, these leave the arena `failed`. */
void tsi_shape_capture(tsi_shape *shape, const ts_graph *graph, tsi_arena *arena);
void tsi_shape_copy(tsi_shape *copy, const tsi_shape *shape, tsi_arena *arena);

/* ---- record.c ---- */

/* A worker that takes longer than this to start on something was not merely asleep. */
enum { TSI_LONGEST_WAKE_NS = 100000 };

/* One node in one frame, on one cache line. Times are nanoseconds. */
typedef struct tsi_stamps {
    uint64_t begin; /* before the frame's begin if the node did not run */
    uint64_t end;
    uint64_t serial;        /* on a worker, in the body itself */
    uint64_t blocked;       /* suspended, for anything but its own loops and nested runs */
    tsi_atomic spread;      /* on workers, in those loops and runs */
    tsi_atomic spread_path; /* what `spread` would take with workers to spare */
    tsi_atomic object_wait;
    uint32_t gap; /* since its worker last left a body of this trace; saturates */
    uint16_t worker;
    bool whole;           /* it was one slice, which is therefore not in the frame's list */
    bool has_thread_wait; /* otherwise its tsi_thread_wait is left over from another frame */
} tsi_stamps;

/* How long a node was ready to resume, and waited for its own thread. Few do, so this is not among the stamps. */
typedef struct tsi_thread_wait {
    uint64_t total;
    uint64_t avoidable; /* what may_migrate would have saved; always part of `blocked` */
} tsi_thread_wait;

/* An unbroken stretch of work for a node on one worker. */
typedef struct tsi_slice {
    uint64_t begin, end;
    uint32_t node;
    uint16_t worker;
    bool spread;
} tsi_slice;

typedef struct tsi_frame {
    _Alignas(TSI_CACHE_LINE) uint64_t begin;
    uint64_t end;
    uint64_t number; /* among the trace's runs, from 0 */
    tsi_stamps *stamps;
    tsi_thread_wait *thread_waits;
    tsi_slice *slices;
    _Alignas(TSI_CACHE_LINE) tsi_atomic slice_count; /* may pass the room for them */
} tsi_frame;

static inline tsi_thread_wait tsi_thread_wait_in(const tsi_frame *frame, size_t node)
{
    return frame->stamps[node].has_thread_wait ? frame->thread_waits[node] : (tsi_thread_wait){0};
}

typedef struct tsi_worker_end {
    _Alignas(TSI_CACHE_LINE) tsi_atomic last_end;
} tsi_worker_end;

struct ts_trace {
    ts_graph *graph;
    size_t frames_wanted; /* 0: the default */
    bool outdated;        /* the next run starts afresh */
    bool short_of_memory;
    tsi_atomic users; /* see trace.c */

    tsi_arena arena;
    tsi_shape shape;
    unsigned workers;
    tsi_worker_end *worker_ends; /* one for each worker, and one for all threads that have no seat */
    uint64_t *turn_waits;        /* By node. Zero except between its queueing and its start. */
    tsi_frame *frames;           /* one more than are kept, so that a run that is left out overwrites none */
    size_t frame_room;
    size_t slice_room;
    tsi_frame *current;
    uint64_t completed, left_out;
};

/* Empties the trace and makes room for frames of that graph. False if there is no memory. */
bool tsi_trace_prepare(struct ts_trace *trace, const ts_graph *graph, unsigned workers);

/* ---- trace.c ---- */

typedef enum tsi_trace_use { TSI_TRACE_WRITER = 1, TSI_TRACE_READER = 2 } tsi_trace_use;

/* False if that use conflicts with one that is under way. It never waits. */
bool tsi_trace_try(struct ts_trace *trace, tsi_trace_use use);
void tsi_trace_release(struct ts_trace *trace, tsi_trace_use use);

/* The same, if the trace exists and its graph is not running. Otherwise records and returns the error. */
ts_status tsi_trace_take(struct ts_trace *trace, tsi_trace_use use, const char *call);

#endif
