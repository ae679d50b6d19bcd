#include "parallel/array_passes.h"

#include "base/options.h"
#include "sync/token.h"

typedef struct pass {
    const tsi_blocks *blocks;
    tsi_pass_fn fn;
    void *arg;
} pass;

ts_status tsi_array_passes_begin(tsi_array_passes *self, const char *call, ts_site site,
                                 const ts_pattern_options *options, size_t count, size_t most)
{
    if (!TSI_OPTIONS_ARE_KNOWN(options, call, site)) {
        return TS_INVALID;
    }
    *self = (tsi_array_passes){.pattern = tsi_pattern_begin(call, site, options)};
    if (!tsi_priority_is_valid(self->pattern.options.priority)) {
        return tsi_pattern_refuse(&self->pattern, TS_INVALID, "the priority is not a ts_priority");
    }
    const ts_status status = tsi_pattern_check(&self->pattern, count, 0);
    if (status == TS_OK && count > most) {
        return tsi_pattern_refuse(&self->pattern, TS_LIMIT, "%zu items are more than UINT32_MAX", count);
    }
    return status;
}

void tsi_array_passes_cut(tsi_array_passes *self, size_t count, size_t usual_grain, size_t most)
{
    const size_t grain = self->pattern.options.grain ? self->pattern.options.grain : usual_grain;
    self->blocks = tsi_blocks_of(count, grain, most < TSI_MAX_BLOCKS ? most : TSI_MAX_BLOCKS);
    /* One long block still gets a loop, which lets other work have the seat meanwhile. */
    self->is_short = self->blocks.count <= 1 && count / 2 < usual_grain;
}

static void do_blocks(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)slot;
    const pass *self = arg;
    for (size_t i = begin; i < end; i++) {
        self->fn(self->arg, i, tsi_block_begin(self->blocks, i), tsi_block_begin(self->blocks, i + 1));
    }
}

static ts_status loop_over(const tsi_pattern *pattern, pass *work)
{
    return tsi_pattern_loop(pattern, work->blocks->count, TS_BALANCE_SINGLE, do_blocks, work, TSI_CHUNK_FOLD);
}

ts_status tsi_array_passes_try(const tsi_array_passes *self, tsi_pass_fn fn, void *arg)
{
    pass work = {&self->blocks, fn, arg};
    if (self->blocks.count > 0 && tsi_token_cancelled(self->pattern.options.token)) {
        return tsi_pattern_refuse(&self->pattern, TS_CANCELLED, "its token was cancelled");
    }
    if (!self->is_short) {
        return loop_over(&self->pattern, &work);
    }
    do_blocks(0, self->blocks.count, 0, &work);
    return TS_OK;
}

void tsi_array_passes_run(const tsi_array_passes *self, tsi_pass_fn fn, void *arg)
{
    pass work = {&self->blocks, fn, arg};
    if (!self->is_short) {
        /* With no token and no chunk that fails, a loop fails only if it cannot start, and has then done nothing. */
        tsi_pattern pattern = self->pattern;
        pattern.options.token = NULL;
        if (loop_over(&pattern, &work) == TS_OK) {
            return;
        }
    }
    do_blocks(0, self->blocks.count, 0, &work);
}
