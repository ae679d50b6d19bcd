/* The coloured loop.
 *
 * A stage is one non-empty band in one round. One ts_parallel_for starts the runners, and each stays
 * until the end. `stage` is the one that is open. Its blocks are split into shares. Each runner
 * works through its own share first and then takes from the others. So a runner keeps to the
 * same part of every band, whose entities are in its cache, and any one runner can finish alone.
 *
 * The shares' cursors (see base/range.h) are never reset. Each stage numbers its blocks above those of the
 * stage before. A stage closes only after all its blocks are claimed, so a runner that is still on a closed
 * stage finds every cursor at or past the end of its range, and claims nothing.
 *
 * A runner that finds no more to claim adds the blocks that it ran to `finished`. The one that completes
 * the count opens the next stage. Those updates, and the release of `stage`, carry every write of a
 * stage to all who work on the next. Nobody waits for a runner that has claimed nothing.
 *
 * The others spin briefly and then wait as a loop's caller does, since the block that they wait for may need
 * their seats. `stage` changes and sleepers join under one lock, so no wake-up is lost.
 * A failure sets `stage` to OVER for good. */
#include "base/audit_hooks.h"
#include "base/lock.h"
#include "base/options.h"
#include "base/range.h"
#include "parallel/colouring.h"
#include "sync/wait_list.h"

#define OVER SIZE_MAX

enum { INDICES_PER_STAGE = 256, SPIN_NS = 50000, SPINS_PER_CLOCK = 64 };

_Static_assert((int)TSI_MAX_BLOCKS < INDICES_PER_STAGE, "the ranges of two stages must not overlap");

typedef struct band {
    const uint32_t *items;
    tsi_blocks blocks;
} band;

typedef struct sweep {
    tsi_pattern pattern;
    ts_band_fn fn;
    void *arg;
    size_t band_count;
    size_t stage_count;
    size_t runner_count;
    tsi_shares shares;
    band bands[TS_MAX_COLOURS + 1];

    _Alignas(TSI_CACHE_LINE) tsi_atomic stage; /* written under `lock` */
    tsi_atomic finished;
    tsi_lock lock;
    tsi_wait_list sleepers;
    bool completed; /* written by the runner that ends the last stage */
} sweep;

typedef struct runner {
    sweep *sweep;
    tsi_body *body;
    size_t home;
    unsigned slot;
} runner;

/* A stage's number, taken apart. */
typedef struct stage {
    size_t number;
    const band *band;
    unsigned round;
} stage;

static stage stage_at(const sweep *self, size_t number)
{
    return (stage){number, &self->bands[number % self->band_count], (unsigned)(number / self->band_count)};
}

static void call_block(const sweep *self, const stage *now, size_t block, unsigned slot)
{
    const size_t begin = tsi_block_begin(&now->band->blocks, block);
    const size_t end = tsi_block_begin(&now->band->blocks, block + 1);
    self->fn((ts_indices){now->band->items + begin, end - begin}, now->round, slot, self->arg);
}

/* ---- From one stage to the next ---- */

static void open_stage(sweep *self, size_t number)
{
    tsi_lock_acquire(&self->lock);
    if (tsi_load(&self->stage) != OVER) {
        tsi_store_release(&self->stage, number); /* with the acquire in run_stages */
    }
    const tsi_wait_list sleepers = tsi_wait_list_detach(&self->sleepers);
    tsi_lock_release(&self->lock);
    tsi_wait_list_wake(sleepers, TS_OK);
}

static bool closes_soon(const sweep *self, size_t number)
{
    const uint64_t start = tsi_os_now();
    do {
        for (int spin = 0; spin < SPINS_PER_CLOCK; spin++) {
            if (tsi_load(&self->stage) != number) {
                return true;
            }
            tsi_cpu_relax();
        }
    } while (tsi_os_now() - start < SPIN_NS);
    return false;
}

/* Like the wait for a loop, this is allowed under a guard: it is only for the loop's own blocks. */
static void sleep_through(const runner *me, size_t number)
{
    sweep *self = me->sweep;
    tsi_wait_entry entry;
    tsi_wait_entry_init(&entry, tsi_thread_self());
    tsi_lock_acquire(&self->lock);
    const bool still_open = tsi_load(&self->stage) == number;
    if (still_open) {
        tsi_wait_list_join(&self->sleepers, &entry);
    }
    tsi_lock_release(&self->lock);
    if (still_open) {
        tsi_body_join join = {.join.exclusive = true, .activity = me->body->activity};
        const tsi_wait wait = {.call = self->pattern.call, .site = self->pattern.site, .join = &join};
        tsi_body_wait(me->body, &entry.waiter, &wait);
    }
}

/* ---- A runner ---- */

/* Does around a block what a loop does around a chunk. False, with the loop ended, if it failed. */
static bool run_block(const runner *me, const stage *now, size_t block)
{
    if (ts_token_cancelled(me->sweep->pattern.options.token)) {
        ts_fail(TS_CANCELLED);
    } else {
        tsi_seat_vacate(tsi_thread_self(), me->body->priority);
        TSI_NET_HOOK(me->body->spin.began = 0; me->body->has_several_items = true);
        call_block(me->sweep, now, block, me->slot);
        tsi_body_finish(me->body);
        tsi_seat_return(tsi_thread_self(), me->body->priority);
    }
    if (TSI_UNLIKELY(me->body->failure)) {
        open_stage(me->sweep, OVER);
        return false;
    }
    tsi_body_point(me->body, tsi_thread_self(), me->body->priority, NULL);
    return true;
}

static size_t one_block(tsi_range left, const void *arg)
{
    (void)left;
    (void)arg;
    return 1;
}

/* Returns how many of the share's blocks this runner ran. */
static size_t drain_share(const runner *me, const stage *now, size_t index)
{
    sweep *self = me->sweep;
    const size_t first = now->number * INDICES_PER_STAGE;
    const size_t blocks = now->band->blocks.count;
    const tsi_range range = {first + blocks * index / self->shares.count,
                             first + blocks * (index + 1) / self->shares.count};
    tsi_cursor *cursor = &self->shares.each[index].cursor;
    size_t ran = 0;
    tsi_range claimed;
    while (tsi_load(&self->stage) == now->number && tsi_cursor_claim(cursor, range, one_block, NULL, &claimed)) {
        ran += run_block(me, now, claimed.begin - first);
    }
    return ran;
}

/* True for the runner that completes the stage. */
static bool work_on(const runner *me, const stage *now)
{
    sweep *self = me->sweep;
    size_t ran = 0;
    for (size_t step = 0; step < self->shares.count; step++) {
        ran += drain_share(me, now, tsi_shares_walk(&self->shares, me->home, step));
        tsi_shares_prefetch(&self->shares, me->home, step);
    }
    return ran > 0 && tsi_add(&self->finished, ran) + ran == now->band->blocks.count;
}

/* Stages of one block are not worth handing over, so they run here and are never opened. */
static void advance(const runner *me, size_t number)
{
    sweep *self = me->sweep;
    for (; number < self->stage_count; number++) {
        const stage next = stage_at(self, number);
        if (next.band->blocks.count > 1) {
            tsi_store(&self->finished, 0);
            open_stage(self, number);
            return;
        }
        if (!run_block(me, &next, 0)) {
            return;
        }
    }
    self->completed = true;
    open_stage(self, OVER);
}

static void run_stages(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)end;
    sweep *self = arg;
    const runner me = {self, tsi_body_current(tsi_thread_self()), begin % self->shares.count, slot};
    for (size_t number; (number = tsi_load_acquire(&self->stage)) != OVER;) {
        const stage now = stage_at(self, number);
        if (work_on(&me, &now)) {
            advance(&me, number + 1);
        } else if (!closes_soon(self, number)) {
            sleep_through(&me, number);
        }
    }
}

static ts_status run_with_one_loop(sweep *self)
{
    const size_t count = self->runner_count < TSI_MOST_SHARES ? self->runner_count : TSI_MOST_SHARES;
    tsi_share *shares = tsi_block_allocate(tsi_thread_self()->cache, count * sizeof *shares);
    if (!shares) {
        return tsi_pattern_refuse(&self->pattern, TS_NO_MEMORY, "no memory for the loop");
    }
    tsi_shares_init(&self->shares, shares, count, (tsi_range){0, 0});
    const ts_parallel_options options = tsi_pattern_loop_options(&self->pattern, TS_BALANCE_SINGLE);
    const ts_status status = ts_parallel_for_at(self->pattern.site, self->runner_count, run_stages, self, &options);
    tsi_free(tsi_thread_self()->cache, shares);
    /* A late cancellation can skip a runner after every block has run, which still counts as success. */
    return self->completed ? TS_OK : status;
}

/* ---- A loop for each band ---- */

/* A runner is one chunk that covers every band. The tools that compare or reorder a loop's chunks need
 * each block to be a chunk, and each band a loop. This is done only for those tools, since memory
 * could run out between two bands. */
static bool one_loop_per_band(void) { return !tsi_takes_shortcuts() || TSI_AUDIT_IS_ON; }

typedef struct band_loop {
    const sweep *sweep;
    stage stage;
} band_loop;

static void run_as_chunk(size_t block, size_t end, unsigned slot, void *arg)
{
    (void)end;
    const band_loop *loop = arg;
    call_block(loop->sweep, &loop->stage, block, slot);
}

static ts_status run_band_by_band(const sweep *self)
{
    ts_status status = TS_OK;
    for (size_t number = 0; number < self->stage_count && status == TS_OK; number++) {
        band_loop loop = {self, stage_at(self, number)};
        status = tsi_pattern_loop(&self->pattern, loop.stage.band->blocks.count, TS_BALANCE_SINGLE, run_as_chunk, &loop,
                                  TSI_CHUNK_BAND);
    }
    return status;
}

/* ---- Starting ---- */

static void cut_bands(sweep *self, const ts_colouring *colouring, unsigned rounds)
{
    size_t widest = 0;
    for (unsigned i = 0; i <= colouring->colours; i++) {
        const tsi_band *source = &colouring->bands[i];
        const size_t most = i < colouring->colours ? TSI_MAX_BLOCKS : 1;
        const tsi_blocks blocks = tsi_blocks_of(source->count, self->pattern.options.grain, most);
        if (blocks.count > 0) {
            self->bands[self->band_count++] = (band){source->items, blocks};
            widest = blocks.count > widest ? blocks.count : widest;
        }
    }
    const unsigned width = tsi_pattern_width(&self->pattern);
    self->runner_count = widest < width ? widest : width;
    self->stage_count = self->band_count * rounds;
}

ts_status ts_parallel_for_coloured_at(ts_site site, ts_colouring *colouring, unsigned rounds, ts_band_fn fn, void *arg,
                                      const ts_pattern_options *options)
{
    static const char call[] = "ts_parallel_for_coloured";
    if (!TSI_OPTIONS_ARE_KNOWN(options, call, site)) {
        return TS_INVALID;
    }
    sweep self = {.pattern = tsi_pattern_begin(call, site, options), .fn = fn, .arg = arg};
    if (!colouring) {
        return tsi_error_of_null(TSI_COLOURING_TAG, self.pattern.call);
    }
    if (!fn || rounds > INT32_MAX) {
        return tsi_pattern_refuse(&self.pattern, TS_INVALID, "%s",
                                  fn ? "the number of rounds is above INT32_MAX; was it negative?" : "fn is NULL");
    }
    cut_bands(&self, colouring, rounds);
    if (self.stage_count == 0) {
        return tsi_colouring_take_refusal(colouring);
    }
    tsi_add(&colouring->loops, 1);
    const ts_status status = one_loop_per_band() ? run_band_by_band(&self) : run_with_one_loop(&self);
    tsi_subtract(&colouring->loops, 1);
    return status == TS_OK ? tsi_colouring_take_refusal(colouring) : status;
}
