/* What the prefix sum, the compaction and the sort share: several passes over the same blocks of an array.
 *
 * Their results do not depend on where the blocks are cut, so the cut may follow the number of workers. The passes
 * that can fail come first, and write none of the user's memory. The end of each pass orders it before the next. */
#ifndef TSI_ARRAY_PASSES_H
#define TSI_ARRAY_PASSES_H

#include "parallel/pattern.h"

/* The heap's largest pooled size. Temporary memory is made of such pages, and not of scratch memory, whose
 * sizes each have a pool of their own. So one long array warms the pool for all shorter ones. */
enum { TSI_ARRAY_PAGE = 32768 - TSI_BLOCK_HEADER };

typedef struct tsi_array_passes {
    tsi_pattern pattern;
    tsi_blocks blocks;
    bool is_short; /* The caller does the one block itself, since a loop would cost more than the work. */
} tsi_array_passes;

/* Does one block, which is the items [begin, end). */
typedef void (*tsi_pass_fn)(void *arg, size_t block, size_t begin, size_t end);

/* Refuses unknown options, a negative count, and a count above `most`, which is UINT32_MAX or SIZE_MAX. */
ts_status tsi_array_passes_begin(tsi_array_passes *self, const char *call, ts_site site,
                                 const ts_pattern_options *options, size_t count, size_t most);

/* Makes at most `most` blocks, of at least `usual_grain` items unless the options give a grain. */
void tsi_array_passes_cut(tsi_array_passes *self, size_t count, size_t usual_grain, size_t most);

/* A pass that may be cancelled or refused, and may then have done only some of the blocks. */
ts_status tsi_array_passes_try(const tsi_array_passes *self, tsi_pass_fn fn, void *arg);

/* A pass that always does every block. `fn` must not fail. */
void tsi_array_passes_run(const tsi_array_passes *self, tsi_pass_fn fn, void *arg);

static inline bool tsi_bytes_overlap(const void *first, size_t first_size, const void *second, size_t second_size)
{
    return (uintptr_t)first - (uintptr_t)second < second_size || (uintptr_t)second - (uintptr_t)first < first_size;
}

#endif
