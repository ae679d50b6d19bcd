/* The prefix sum. One pass adds up each block, which finds an overflow before anything is written. A second writes each
 * block's offsets, starting from the sum of the blocks before it. */
#include "parallel/array_passes.h"

enum { USUAL_GRAIN = 32768, BLOCKS_PER_WORKER = 4 };

typedef struct summation {
    const uint32_t *counts;
    uint32_t *offsets;
    uint64_t sums[TSI_MAX_BLOCKS]; /* of each block, and then of all the blocks before it */
} summation;

static void add_up_block(void *arg, size_t block, size_t begin, size_t end)
{
    summation *self = arg;
    uint64_t sum = 0;
    for (size_t i = begin; i < end; i++) {
        sum += self->counts[i];
    }
    self->sums[block] = sum;
}

static void write_block(void *arg, size_t block, size_t begin, size_t end)
{
    const summation *self = arg;
    const uint32_t *counts = self->counts;
    uint32_t *offsets = self->offsets;
    uint32_t sum = (uint32_t)self->sums[block];
    for (size_t i = begin; i < end; i++) {
        const uint32_t count = counts[i];
        offsets[i] = sum;
        sum += count;
    }
}

static ts_status sum_up(const tsi_array_passes *passes, const uint32_t *counts, uint32_t *offsets, uint32_t *total)
{
    summation self;
    self.counts = counts;
    self.offsets = offsets;
    const ts_status status = tsi_array_passes_try(passes, add_up_block, &self);
    if (status != TS_OK) {
        return status;
    }
    uint64_t sum = 0;
    for (size_t i = 0; i < passes->blocks.count; i++) {
        const uint64_t own = self.sums[i];
        self.sums[i] = sum;
        sum += own;
    }
    if (sum > UINT32_MAX) {
        return tsi_pattern_refuse(&passes->pattern, TS_LIMIT, "the counts add up to %zu, which is above UINT32_MAX",
                                  (size_t)sum);
    }
    tsi_array_passes_run(passes, write_block, &self);
    if (total) {
        *total = (uint32_t)sum;
    }
    return TS_OK;
}

ts_status ts_parallel_prefix_sum_at(ts_site site, const uint32_t *counts, uint32_t *offsets, size_t count,
                                    uint32_t *total, const ts_pattern_options *options)
{
    tsi_array_passes passes;
    ts_status status = tsi_array_passes_begin(&passes, "ts_parallel_prefix_sum", site, options, count, UINT32_MAX);
    if (status != TS_OK) {
        return status;
    }
    if (count > 0 && (!counts || !offsets)) {
        return tsi_pattern_refuse(&passes.pattern, TS_INVALID, "%s is NULL", counts ? "offsets" : "counts");
    }
    if (counts != offsets && tsi_bytes_overlap(counts, count * sizeof *counts, offsets, count * sizeof *offsets)) {
        return tsi_pattern_refuse(&passes.pattern, TS_INVALID, "offsets overlaps counts, and is not the same array");
    }
    tsi_array_passes_cut(&passes, count, USUAL_GRAIN, (size_t)tsi_pattern_width(&passes.pattern) * BLOCKS_PER_WORKER);
    status = sum_up(&passes, counts, offsets, total);
    TSI_AUDIT_ARRAY(status, counts, count, sizeof *counts, TS_MODE_READ);
    TSI_AUDIT_ARRAY(status, offsets, count, sizeof *offsets, TS_MODE_WRITE);
    return status;
}
