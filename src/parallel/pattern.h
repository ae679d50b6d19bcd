/* What the patterns share: a cut of the items that no worker count affects, and a loop over it. */
#ifndef TSI_PATTERN_H
#define TSI_PATTERN_H

#include "task/body.h"

#include <ts/parallel_for.h>
#include <ts/patterns.h>

/* Enough to balance 64 workers, and few enough that a table of them fits on a stack. */
enum { TSI_MAX_BLOCKS = 128 };

/* Consecutive runs of items, whose lengths differ by one at most. */
typedef struct tsi_blocks {
    size_t count;
    size_t length; /* of the shorter ones */
    size_t longer; /* how many, at the front, have one item more */
} tsi_blocks;

tsi_blocks tsi_blocks_of(size_t items, size_t grain, size_t most);

/* A block ends where the next begins, the last one included. */
static inline size_t tsi_block_begin(const tsi_blocks *blocks, size_t index)
{
    return index * blocks->length + (index < blocks->longer ? index : blocks->longer);
}

/* One call of a pattern. */
typedef struct tsi_pattern {
    const char *call;
    ts_site site;
    ts_pattern_options options;
} tsi_pattern;

/* Fatal without a scheduler. */
tsi_pattern tsi_pattern_begin(const char *call, ts_site site, const ts_pattern_options *options);

/* Records an error that names the call, and returns the status. */
ts_status tsi_pattern_refuse(const tsi_pattern *pattern, ts_status status, const char *format, ...) TSI_COLD
    TSI_PRINTF(3, 4);

/* Refuses a count of items, or a size of a value, that no pattern takes. */
ts_status tsi_pattern_check(const tsi_pattern *pattern, size_t count, size_t value_size);

/* How many chunks can run at once. */
unsigned tsi_pattern_width(const tsi_pattern *pattern);

ts_parallel_options tsi_pattern_loop_options(const tsi_pattern *pattern, ts_balance balance);

/* A loop whose items are blocks. */
ts_status tsi_pattern_loop(const tsi_pattern *pattern, size_t count, ts_balance balance, ts_range_fn fn, void *arg,
                           tsi_chunk_kind kind);

/* Between a chunk's calls of the user's function: ends the last as a chunk would. False if that has called ts_fail. */
static inline bool tsi_chunk_goes_on(void)
{
    tsi_body *body = tsi_body_current(tsi_thread_self());
    tsi_body_finish(body);
    return !body->failure;
}

/* A struct of `size` bytes, zeroed, with a copy of the name after it. NULL, with the error recorded, if
 * there is no memory. */
void *tsi_pattern_object_create(size_t size, const char *kind, const char **name, ts_site site);

#endif
