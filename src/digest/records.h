/* What a digest holds: a record of each run, and the shapes of their graphs. docs/digest-format.md has their bytes. */
#ifndef TSI_RECORDS_H
#define TSI_RECORDS_H

#include "base/heap.h"
#include "base/list.h"
#include "digest/bytes.h"

#include <ts/digest.h>

/* The environment's digest outlives every scheduler, so it keeps nothing in memory from a scheduler's allocator. */
typedef enum tsi_memory { TSI_TS_HEAP, TSI_C_HEAP } tsi_memory;

/* Zeroed. NULL if there is none. */
void *tsi_memory_allocate(tsi_memory memory, size_t size);
void tsi_memory_free(tsi_memory memory, void *block);

static inline uint64_t tsi_hash_word(uint64_t hash, uint64_t word)
{
    uint8_t bytes[TSI_WORD];
    tsi_word_put(bytes, word);
    return ts_hash_bytes(hash, bytes, sizeof bytes);
}

static inline uint64_t tsi_hash_name(uint64_t hash, const char *name)
{
    return ts_hash_bytes(hash, name, strlen(name));
}

/* ---- shape.c ---- */

/* Either may be empty. */
typedef struct tsi_title {
    const char *name;
    const char *site;
} tsi_title;

typedef struct tsi_shape_node {
    tsi_title title;
    size_t first_write;
    size_t write_count;
} tsi_shape_node;

#define TSI_OWN_HASH UINT64_MAX

/* An object that a node writes. */
typedef struct tsi_shape_write {
    tsi_title title;
    uint64_t size; /* or TSI_OWN_HASH */
} tsi_shape_write;

/* A compiled graph's nodes, in order, and what each writes. It is counted, and never changes. */
typedef struct tsi_shape {
    tsi_atomic references;
    tsi_memory memory;
    size_t footprint;
    uint64_t identity; /* a hash of its names and counts */
    uint64_t key;      /* a hash of all its bytes */
    tsi_title title;
    size_t node_count;
    size_t write_count;
    tsi_shape_node *nodes;
    tsi_shape_write *writes;
    const uint8_t *bytes;
    size_t size;
} tsi_shape;

/* Copies the bytes. TS_INVALID if they are no shape, or TS_NO_MEMORY; neither is recorded. */
ts_status tsi_shape_decode(const uint8_t *bytes, size_t size, tsi_memory memory, tsi_shape **shape);

/* Accepts NULL. */
void tsi_shape_release(tsi_shape *shape);

/* ---- record.c ---- */

/* These numbers are in files. */
typedef enum tsi_run_outcome { TSI_RUN_COMPLETED, TSI_RUN_FAILED, TSI_RUN_CANCELLED } tsi_run_outcome;
typedef enum tsi_node_outcome { TSI_NODE_UNFINISHED, TSI_NODE_HASHED, TSI_NODE_DISABLED } tsi_node_outcome;

enum { TSI_MOST_STEPS = 8, TSI_RUN_WORDS = 9, TSI_LONGEST_RUN_HEAD = (TSI_RUN_WORDS + TSI_MOST_STEPS) * TSI_WORD };

/* A moment in a run's serial order. Within one node, 0 is its start, n its nth nested run, and the last its end. */
#define TSI_END_OF_NODE UINT32_MAX

static inline uint64_t tsi_step_at(uint64_t position, uint64_t moment) { return position << 32 | moment; }

/* A run's place in the serial order of all. */
typedef struct tsi_run_order {
    uint64_t ticket;                /* of its outermost run, in the order of starting */
    uint64_t depth;                 /* how many runs it is nested in */
    uint64_t steps[TSI_MOST_STEPS]; /* where in each of those it started, from the outermost */
} tsi_run_order;

static inline size_t tsi_count_steps(const tsi_run_order *order)
{
    return order->depth < TSI_MOST_STEPS ? (size_t)order->depth : TSI_MOST_STEPS;
}

/* Followed in its block by a tsi_node_outcome for each node, and then a word for each write. */
typedef struct tsi_record {
    tsi_node in_digest;
    tsi_shape *shape; /* counted */
    tsi_memory memory;
    size_t footprint;

    /* These two find the same run in another digest. */
    uint64_t series;
    uint64_t number;

    tsi_run_order order;
    uint64_t outermost_number;
    uint64_t namesakes;    /* earlier graphs with the name of the outermost run's */
    uint64_t outcome;      /* a tsi_run_outcome */
    uint64_t culprit;      /* the position of the node that failed, or else the number of nodes */
    uint64_t follows_stop; /* 1 if a run had failed or been cancelled before this one ended */
    uint8_t *nodes;
    uint8_t *hashes;
} tsi_record;

static inline tsi_record *tsi_record_at(tsi_node *entry) { return TSI_CONTAINER(entry, tsi_record, in_digest); }

/* The bytes from `nodes` to the end of `hashes`. */
static inline size_t tsi_body_size_of(const tsi_shape *shape)
{
    return shape->node_count + shape->write_count * TSI_WORD;
}

/* All of its nodes are unfinished. NULL if there is no memory. */
tsi_record *tsi_record_create(tsi_shape *shape, tsi_memory memory);
void tsi_record_destroy(tsi_record *record);
void tsi_records_destroy(tsi_list *records);

/* Writes what precedes `nodes` in a file, and returns its size. */
size_t tsi_record_encode_head(const tsi_record *record, uint8_t head[TSI_LONGEST_RUN_HEAD]);

/* Fails as tsi_shape_decode does. */
ts_status tsi_record_decode(const uint8_t *bytes, size_t size, tsi_shape *shape, tsi_record **record);

#endif
