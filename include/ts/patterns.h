/* Loops in which items affect one another, under one grant and with no lock. Each gives the same bits
 * with any number of workers, and allocates nothing once it has warmed up.
 *
 * The ts_parallel_ calls wait, and may be made wherever ts_parallel_for may. Their callbacks are chunks:
 * they share the caller's grants and floating-point mode, may wait, and may call ts_fail. */
#ifndef TS_PATTERNS_H
#define TS_PATTERNS_H

#include <stdint.h>
#include <ts/task.h>

TS_BEGIN_DECLS

/* A loop cuts its items or sources into blocks, one to a callback, at places that no worker count affects. */
typedef struct ts_pattern_options {
    const char *name;     /* must last for the call */
    ts_priority priority; /* default: the caller's */
    size_t grain;         /* smallest block, unless there is only one; 0: 1, or ts's choice if there is no callback */
    unsigned max_workers; /* the width, if that is below ts_worker_count(); 0: no limit */
    ts_token *token;      /* stops the claiming of blocks; TS_CANCELLED only if some were skipped */
    void *reserved[8];
} ts_pattern_options;

typedef struct ts_indices {
    const uint32_t *at;
    size_t count;
} ts_indices;

/* ---- Reduce: many items, one value ---- */

/* Adds the items [begin, end) to `partial`, which no other block has. It is aligned to 64 bytes. */
typedef void (*ts_fold_fn)(size_t begin, size_t end, void *partial, void *arg);

/* Adds `from`, which stands for later items, to `into`. */
typedef void (*ts_combine_fn)(void *into, const void *from, void *arg);

/* The most that a reduced value or a message may take, in bytes; more is TS_LIMIT. */
#define TS_MAX_PATTERN_VALUE_SIZE 1024

/* `value` comes in as the identity, such as 0 for a sum, and goes out as the result. Each block folds
 * into a copy of the identity, and the caller combines the copies from first to last. The result
 * depends on count, size and grain. A checked build may first call `combine` on copies of `value`, and fails
 * a TS_ENSURE if that is no identity. After a failure `value` is as it was. `combine` is no chunk but part
 * of the caller, so it must not call ts_fail. */
#define ts_parallel_reduce(...) ts_parallel_reduce_at(TS_SITE, __VA_ARGS__)
TS_API ts_status ts_parallel_reduce_at(ts_site site, size_t count, ts_fold_fn fold, ts_combine_fn combine, void *value,
                                       size_t size, void *arg, const ts_pattern_options *options);

/* ---- Accumulate: many items, an array of totals ---- */

typedef struct ts_accumulator ts_accumulator;

/* Adds from[i] to into[i], for each i below `count`. */
typedef void (*ts_merge_fn)(void *into, const void *from, size_t count, void *arg);

#pragma push_macro("slots")
#undef slots
typedef struct ts_accumulator_options {
    const char *name; /* copied */
    union {
        unsigned slots;      /* private arrays, so also the most workers that can help; 0: 8; to TS_MAX_WORKERS */
        unsigned slot_count; /* the same field, for code in which `slots` is Qt's macro */
    };
    const void *identity; /* one element, copied; NULL: zeroed */
    void *reserved[8];
} ts_accumulator_options;
#pragma pop_macro("slots")

/* Keeps an array of elements of that size for each slot. Needs no scheduler. */
#define ts_accumulator_create(...) ts_accumulator_create_at(TS_SITE, __VA_ARGS__)
TS_API TS_MUST_USE ts_accumulator *ts_accumulator_create_at(ts_site site, size_t element_size, ts_merge_fn merge,
                                                            const ts_accumulator_options *options);

/* Fatal during a loop. */
TS_API void ts_accumulator_destroy(ts_accumulator *accumulator);

/* Cuts [0, count) into one block for each slot. A block's `partial` is an array of total_count
 * identities, and it may add to any of them. The arrays are then merged into `totals`, on top of what
 * is there, from first to last. The result depends on count, slots and grain. Unless it is `merge` that
 * fails, a failure leaves `totals` as it was. Overlapping loops on one accumulator are fatal. */
#define ts_parallel_accumulate(...) ts_parallel_accumulate_at(TS_SITE, __VA_ARGS__)
TS_API ts_status ts_parallel_accumulate_at(ts_site site, ts_accumulator *accumulator, size_t count, ts_fold_fn fold,
                                           void *totals, size_t total_count, void *arg,
                                           const ts_pattern_options *options);

/* ---- Gather and apply: any item affects any target ---- */

typedef struct ts_outbox ts_outbox; /* good until the callback that got it returns, and for it alone */

/* Looks at the sources [begin, end), and posts what should happen. */
typedef void (*ts_gather_fn)(size_t begin, size_t end, ts_outbox *outbox, void *arg);

/* Applies messages[i] to targets.at[i], from first to last. It may write those targets, and no other. */
typedef void (*ts_apply_fn)(ts_indices targets, const void *messages, void *arg);

/* Gathers from every source, and then applies every message. A target gets its messages one after
 * another, in the order in which a serial loop over the sources would have posted them. If gathering
 * fails or is cancelled nothing is applied; after that the token is ignored. More than UINT32_MAX
 * targets is TS_LIMIT. */
#define ts_parallel_gather_apply(...) ts_parallel_gather_apply_at(TS_SITE, __VA_ARGS__)
TS_API ts_status ts_parallel_gather_apply_at(ts_site site, size_t source_count, ts_gather_fn gather,
                                             size_t target_count, ts_apply_fn apply, size_t message_size, void *arg,
                                             const ts_pattern_options *options);

/* Room for one message, for the caller to fill, aligned for a type of that size up to malloc's
 * alignment. Never waits, and is never NULL: a target out of range, or no memory, fails the loop. */
TS_API void *ts_outbox_post(ts_outbox *outbox, size_t target);

/* As with putc, a macro does the usual case in line. Names that end in _ are not for programs. */
#define ts_outbox_post(...) ts_outbox_post_(__VA_ARGS__)

typedef struct ts_outbox_room_ {
    uint32_t *target;
    const uint32_t *targets_end;
    char *message;
} ts_outbox_room_;

typedef struct ts_outbox_start_ {
    size_t target_count;
    size_t message_size;
    size_t bin_shift;
    ts_outbox_room_ *rooms;
} ts_outbox_start_;

TS_API void *ts_outbox_post_slowly_(ts_outbox_start_ *start, size_t target);

static inline void *ts_outbox_post_(ts_outbox *outbox, size_t target)
{
    ts_outbox_start_ *start = TS_CAST_(ts_outbox_start_ *, TS_CAST_(void *, outbox));
    if (target < start->target_count) {
        ts_outbox_room_ *room = &start->rooms[target >> start->bin_shift];
        if (room->target != room->targets_end) {
            char *message = room->message;
            room->message += start->message_size;
            *room->target++ = TS_CAST_(uint32_t, target);
            return message;
        }
    }
    return ts_outbox_post_slowly_(start, target);
}

/* ---- Prefix sum, compaction and sort: whole arrays, with no callback ---- */

/* Each gives the result of a serial loop, whatever the options, and does a short array on the spot. A call that fails
 * has written nothing, so the token is ignored once writing has begun. An array of no items may be NULL. */

/* Sets offsets[i] to the sum of the counts before i, and *total, unless it is NULL, to the sum of all. `offsets` may
 * be `counts`, but must not otherwise overlap it. A sum or a `count` above UINT32_MAX is TS_LIMIT. */
#define ts_parallel_prefix_sum(...) ts_parallel_prefix_sum_at(TS_SITE, __VA_ARGS__)
TS_API ts_status ts_parallel_prefix_sum_at(ts_site site, const uint32_t *counts, uint32_t *offsets, size_t count,
                                           uint32_t *total, const ts_pattern_options *options);

/* One array of a compaction. `items` and `from` each have room for all the items, kept or not. */
typedef struct ts_column {
    void *items;
    size_t item_size;
    const void *from; /* where the items are read; NULL: in `items` itself */
} ts_column;

/* In each column, moves the items whose byte in `keep` is not 0 to the front of `items`, in order, and leaves what
 * lies after them. Sets *kept, unless it is NULL, to their number. A column's `items` must not overlap `keep` or
 * another column, nor its own `from` unless the two are equal. More than 256 columns is TS_LIMIT. */
#define ts_parallel_compact(...) ts_parallel_compact_at(TS_SITE, __VA_ARGS__)
TS_API ts_status ts_parallel_compact_at(ts_site site, const ts_column *columns, size_t column_count,
                                        const uint8_t *keep, size_t count, size_t *kept,
                                        const ts_pattern_options *options);

/* Sorts the keys into ascending order, in linear time, and moves each value with its key. Equal keys keep their
 * order. `values` may be NULL, and must not overlap `keys`. A count above UINT32_MAX is TS_LIMIT. */
#define ts_parallel_sort_u32(...) ts_parallel_sort_u32_at(TS_SITE, __VA_ARGS__)
TS_API ts_status ts_parallel_sort_u32_at(ts_site site, uint32_t *keys, uint32_t *values, size_t count,
                                         const ts_pattern_options *options);

/* The same for 64-bit keys. Bits in which all keys agree take no time. */
#define ts_parallel_sort_u64(...) ts_parallel_sort_u64_at(TS_SITE, __VA_ARGS__)
TS_API ts_status ts_parallel_sort_u64_at(ts_site site, uint64_t *keys, uint32_t *values, size_t count,
                                         const ts_pattern_options *options);

/* ---- Colouring: lasting items, such as constraints, that each write a few entities ---- */

/* Sorts items into bands, in each of which no two share an entity. An item that fits no colour goes to
 * the overflow band. The bands depend only on the order of the edits. One caller at a time edits a
 * colouring, between loops; editing during a loop is TS_INVALID. No edit waits or needs a scheduler. */
typedef struct ts_colouring ts_colouring;

#define TS_MAX_COLOURS 64

typedef struct ts_colouring_options {
    const char *name;           /* copied */
    unsigned colours;           /* 0: 32; to TS_MAX_COLOURS */
    unsigned entities_per_item; /* at most; 0: 4; to 256 */
    void *reserved[8];
} ts_colouring_options;

/* For items below item_count and entities below entity_count. Above UINT32_MAX either is TS_LIMIT. */
#define ts_colouring_create(...) ts_colouring_create_at(TS_SITE, __VA_ARGS__)
TS_API TS_MUST_USE ts_colouring *ts_colouring_create_at(ts_site site, size_t item_count, size_t entity_count,
                                                        const ts_colouring_options *options);

/* Fatal during a loop. */
TS_API void ts_colouring_destroy(ts_colouring *colouring);

/* Gives an item the first colour that none of its entities has. Leave out entities that no item writes,
 * such as the ground. `entities` is copied. An item that is there already is TS_INVALID. Any other
 * refusal is also returned, once, by the next loop, which runs all the items that are there. */
TS_API ts_status ts_colouring_add(ts_colouring *colouring, size_t item, const uint32_t *entities, size_t count);

/* Frees the item's colour. Other items keep theirs. An item that is not there is TS_INVALID. */
TS_API ts_status ts_colouring_remove(ts_colouring *colouring, size_t item);

/* Removes every item and forgets any refusal, and keeps the memory. */
TS_API ts_status ts_colouring_clear(ts_colouring *colouring);

/* The number of colours, and one more for the overflow band, which is the last. 0 for NULL. */
TS_API unsigned ts_colouring_band_count(const ts_colouring *colouring);

/* A band's items in the order of a loop, good until the next edit. Empty if there is no such band. */
TS_API ts_indices ts_colouring_band(const ts_colouring *colouring, unsigned band);

/* Some items of one band. `slot` is as for ts_range_fn. */
typedef void (*ts_band_fn)(ts_indices items, unsigned round, unsigned slot, void *arg);

/* In each round, goes through the bands in order: a colour's blocks in parallel, and the overflow band
 * as one block. A band sees all that earlier ones wrote. Helpers start once for the whole loop, and it
 * finishes without them. A failure skips the blocks not yet claimed. */
#define ts_parallel_for_coloured(...) ts_parallel_for_coloured_at(TS_SITE, __VA_ARGS__)
TS_API ts_status ts_parallel_for_coloured_at(ts_site site, ts_colouring *colouring, unsigned rounds, ts_band_fn fn,
                                             void *arg, const ts_pattern_options *options);

/* ---- Union-find: which entities form an island ---- */

/* None of these calls waits or needs a scheduler. Any number of chunks or threads may unite at once;
 * every other call needs the object to itself. */
typedef struct ts_union_find ts_union_find;

typedef struct ts_union_find_options {
    const char *name; /* copied */
    void *reserved[8];
} ts_union_find_options;

/* The entities below `count`, each an island by itself. Above UINT32_MAX is TS_LIMIT. */
#define ts_union_find_create(...) ts_union_find_create_at(TS_SITE, __VA_ARGS__)
TS_API TS_MUST_USE ts_union_find *ts_union_find_create_at(ts_site site, size_t count,
                                                          const ts_union_find_options *options);
TS_API void ts_union_find_destroy(ts_union_find *sets);

/* Starts again with that many entities. Allocates only for more than it has room for. */
TS_API ts_status ts_union_find_reset(ts_union_find *sets, size_t count);

/* Joins the islands of two entities. One out of range is TS_INVALID. */
TS_API ts_status ts_union_find_unite(ts_union_find *sets, size_t first, size_t second);

/* Islands are numbered in the order of their lowest entities, whatever the order of the unions. */
typedef struct ts_islands {
    size_t count;
    const uint32_t *island_of; /* for each entity */
    const uint32_t *members;   /* island i is members[starts[i]] up to members[starts[i + 1]], ascending */
    const uint32_t *starts;
    void *reserved[8];
} ts_islands;

/* Lists the islands, in time linear in the entities. The arrays are the object's, and good until the
 * next call of this, a reset or the destroy. All zero for NULL. */
TS_API ts_islands ts_union_find_islands(ts_union_find *sets);

TS_END_DECLS

#endif
