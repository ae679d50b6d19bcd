/* Reduce. Rounding makes the result depend on how the items are grouped, so each block has a partial
 * of its own, whichever worker runs it, and the partials are combined in order. */
#include "base/options.h"
#include "parallel/pattern.h"

#include <string.h>

/* The partials share one block, which must be small enough to come from a pool. */
enum { PARTIALS_BYTES = 31 * 1024 };

typedef struct reduction {
    tsi_blocks blocks;
    ts_fold_fn fold;
    const void *identity;
    size_t size;
    size_t stride; /* whole cache lines */
    char *partials;
    void *arg;
} reduction;

static void fold_blocks(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)slot;
    const reduction *self = arg;
    for (size_t i = begin; i < end && tsi_chunk_goes_on(); i++) {
        void *partial = memcpy(self->partials + i * self->stride, self->identity, self->size);
        self->fold(tsi_block_begin(&self->blocks, i), tsi_block_begin(&self->blocks, i + 1), partial, self->arg);
    }
}

#if TS_SAFETY_CHECKS
/* A starting total in place of the identity would be counted once for each block. The value is combined twice, and only
 * the two results are compared, since `combine` may rewrite padding. Zero is taken on trust: it is nearly always right,
 * and is where a mean of no items would divide by zero. */
static bool is_identity(const reduction *self, ts_combine_fn combine)
{
    const char *bytes = self->identity;
    if (self->blocks.count < 2 || (bytes[0] == 0 && memcmp(bytes, bytes + 1, self->size - 1) == 0)) {
        return true;
    }
    char *into = memcpy(self->partials, bytes, self->size);
    char *from = self->partials + self->stride;
    char once[TS_MAX_PATTERN_VALUE_SIZE];
    combine(into, memcpy(from, bytes, self->size), self->arg);
    memcpy(once, into, self->size);
    combine(into, memcpy(from, bytes, self->size), self->arg);
    return memcmp(once, into, self->size) == 0;
}
#endif

ts_status ts_parallel_reduce_at(ts_site site, size_t count, ts_fold_fn fold, ts_combine_fn combine, void *value,
                                size_t size, void *arg, const ts_pattern_options *options)
{
    static const char call[] = "ts_parallel_reduce";
    if (!TSI_OPTIONS_ARE_KNOWN(options, call, site)) {
        return TS_INVALID;
    }
    const tsi_pattern pattern = tsi_pattern_begin(call, site, options);
    if (!fold || !combine || !value) {
        return tsi_pattern_refuse(&pattern, TS_INVALID, "%s is NULL", !fold ? "fold" : !combine ? "combine" : "value");
    }
    if (size == 0) {
        return tsi_pattern_refuse(&pattern, TS_INVALID, "the size is 0");
    }
    ts_status status = tsi_pattern_check(&pattern, count, size);
    if (status != TS_OK) {
        return status;
    }

    const size_t stride = tsi_align_up(size, TSI_CACHE_LINE);
    const size_t room = PARTIALS_BYTES / stride;
    const tsi_blocks blocks =
        tsi_blocks_of(count, pattern.options.grain, room < TSI_MAX_BLOCKS ? room : TSI_MAX_BLOCKS);
    char *memory = tsi_block_allocate(tsi_thread_self()->cache, blocks.count * stride + TSI_CACHE_LINE);
    if (!memory) {
        return tsi_pattern_refuse(&pattern, TS_NO_MEMORY, "no memory for the partial results");
    }
    char *partials = memory + (tsi_align_up((uintptr_t)memory, TSI_CACHE_LINE) - (uintptr_t)memory);

    reduction self = {blocks, fold, value, size, stride, partials, arg};
    TSI_HOOK(if (!is_identity(&self, combine)) { tsi_on_false_identity(site); });
    status = tsi_pattern_loop(&pattern, blocks.count, TS_BALANCE_GUIDED, fold_blocks, &self, TSI_CHUNK_FOLD);
    if (status == TS_OK && blocks.count > 0) {
        for (size_t i = 1; i < blocks.count; i++) {
            combine(partials, partials + i * stride, arg);
        }
        memcpy(value, partials, size);
    }
    tsi_free(tsi_thread_self()->cache, memory);
    return status;
}
