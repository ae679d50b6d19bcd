#include "support/test.h"

enum { MAX_COUNT = 1000 };

typedef struct coverage {
    size_t count;
    ts_parallel_options options;
    size_t sizes[MAX_COUNT]; /* of the chunk that begins there */
    counter chunks;
    counter busy[8];
    unsigned calls[8]; /* plain, so that TSan sees a shared slot */
} coverage;

static unsigned width_of(const ts_parallel_options *options)
{
    unsigned workers = ts_worker_count();
    return options->max_workers && options->max_workers < workers ? options->max_workers : workers;
}

static void record_chunk(size_t begin, size_t end, unsigned slot, void *arg)
{
    coverage *self = arg;
    EXPECT(begin < end && end <= self->count);
    EXPECT(slot < width_of(&self->options));
    self->calls[slot]++;
    self->sizes[begin] += end - begin;
    counter_add(&self->chunks, 1);
}

static void expect_covered(const coverage *self)
{
    size_t grain = self->options.grain ? self->options.grain : 1;
    size_t begin = 0;
    size_t previous = SIZE_MAX;
    unsigned chunks = 0;
    for (; begin < self->count && self->sizes[begin]; begin += previous, chunks++) {
        size_t size = self->sizes[begin];
        EXPECT(size >= grain || begin + size == self->count);
        EXPECT(self->options.balance != TS_BALANCE_SINGLE || size <= grain);
        const size_t half_a_share = self->count / 2 / width_of(&self->options);
        EXPECT(self->options.balance != TS_BALANCE_GUIDED || size <= grain || size <= half_a_share ||
               self->count / grain < width_of(&self->options));
        previous = size;
    }
    EXPECT_EQ(begin, self->count);
    EXPECT_EQ(chunks, counter_get(&self->chunks));
    if (self->options.balance == TS_BALANCE_EVEN) {
        unsigned width = width_of(&self->options);
        EXPECT(chunks <= width);
        EXPECT(chunks == width || self->count / grain < width);
    }
}

static void expect_every_shape_covered(ts_balance balance)
{
    static const size_t counts[] = {1, 2, 9, 64, MAX_COUNT};
    static const ts_parallel_options shapes[] = {{.grain = 0},       {.grain = 7},       {.grain = SIZE_MAX},
                                                 {.max_workers = 1}, {.max_workers = 3}, {.max_workers = 999}};
    static const char sites[2 * COUNT_OF(counts) * COUNT_OF(shapes)] = {0}; /* so that none has a forecast */
    for (size_t i = 0; i < 2 * COUNT_OF(counts) * COUNT_OF(shapes); i++) {
        coverage self = {.count = counts[i / 2 % COUNT_OF(counts)], .options = shapes[i / 2 / COUNT_OF(counts)]};
        self.options.balance = balance;
        EXPECT_OK(i % 2 ? ts_parallel_for_at(sites + i, self.count, record_chunk, &self, &self.options)
                        : ts_join(ts_parallel_for_async(self.count, record_chunk, &self, &self.options)));
        expect_covered(&self);
    }
}

DUAL_TEST(guided_chunks_are_bounded_and_cover_the_range_once) { expect_every_shape_covered(TS_BALANCE_GUIDED); }
DUAL_TEST(even_chunks_are_one_a_slot_and_cover_the_range_once) { expect_every_shape_covered(TS_BALANCE_EVEN); }
DUAL_TEST(single_chunks_are_one_grain_and_cover_the_range_once) { expect_every_shape_covered(TS_BALANCE_SINGLE); }

static void add_length(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)slot;
    EXPECT(begin < end && end <= PTRDIFF_MAX);
    tsi_add(arg, end - begin);
}

TEST(the_largest_count_is_covered_without_overflow)
{
    for (ts_balance balance = TS_BALANCE_GUIDED; balance <= TS_BALANCE_SINGLE; balance++) {
        tsi_atomic total = {0};
        ts_parallel_options options = {.balance = balance, .grain = PTRDIFF_MAX / 3 * 2};
        EXPECT_OK(ts_parallel_for(PTRDIFF_MAX, add_length, &total, &options));
        EXPECT_EQ(tsi_load(&total), PTRDIFF_MAX);
    }
}

DUAL_TEST(an_empty_loop_calls_nothing_but_destroys_its_arg)
{
    ts_parallel_options options = {.arg_destroy = note_task};
    EXPECT_OK(ts_parallel_for(0, forbidden_range, LETTER('d'), &options));
    EXPECT_OK(ts_join(ts_parallel_for_async(0, forbidden_range, LETTER('d'), &options)));
    EXPECT_TEXT(notes(), "dd");
}

DUAL_TEST(a_negative_count_or_an_unknown_balance_is_invalid)
{
    ts_parallel_options options = {.arg_destroy = forbidden_task};
    EXPECT_STATUS(ts_parallel_for((size_t)-1, forbidden_range, NULL, &options), TS_INVALID);
    EXPECT_ERROR(TS_INVALID, "count");
    EXPECT_STATUS(ts_join(ts_parallel_for_async((size_t)PTRDIFF_MAX + 1, forbidden_range, NULL, &options)), TS_INVALID);
    options.balance = (ts_balance)3;
    EXPECT_STATUS(ts_parallel_for(1, forbidden_range, NULL, &options), TS_INVALID);
    EXPECT_ERROR(TS_INVALID, "balance");
}

static void meet_in_chunk(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)begin, (void)end, (void)slot;
    counter_meet(arg, ts_worker_count());
}

DUAL_TEST(a_loop_spreads_over_every_worker)
{
    for (ts_balance balance = TS_BALANCE_GUIDED; balance <= TS_BALANCE_SINGLE; balance++) {
        ts_parallel_options options = {.balance = balance};
        EXPECT_OK(ts_parallel_for(ts_worker_count(), meet_in_chunk, &(counter){0}, &options));
        EXPECT_OK(ts_join(ts_parallel_for_async(ts_worker_count(), meet_in_chunk, &(counter){0}, &options)));
    }
}

static void keep_slot_across_a_wait(size_t begin, size_t end, unsigned slot, void *arg)
{
    coverage *self = arg;
    EXPECT_EQ(counter_add(&self->busy[slot], 1), 1);
    EXPECT_OK(ts_sleep(1, NULL));
    record_chunk(begin, end, slot, arg);
    counter_add(&self->busy[slot], 0U - 1);
}

DUAL_TEST(a_chunk_may_wait_and_keeps_its_slot_meanwhile)
{
    coverage self = {.count = 24, .options = {.balance = TS_BALANCE_SINGLE, .max_workers = 3}};
    EXPECT_OK(ts_parallel_for(self.count, keep_slot_across_a_wait, &self, &self.options));
    expect_covered(&self);
}

static void count_inner(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)slot;
    for (size_t i = begin; i < end; i++) {
        EXPECT_OK(i % 2 ? ts_parallel_for(10, count_range, arg, NULL)
                        : ts_join(ts_parallel_for_async(10, count_range, arg, NULL)));
    }
}

static void count_middle(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)slot;
    for (size_t i = begin; i < end; i++) {
        EXPECT_OK(ts_parallel_for(10, count_inner, arg, NULL));
    }
}

DUAL_TEST(loops_nest)
{
    counter calls = {0};
    EXPECT_OK(ts_parallel_for(10, count_middle, &calls, NULL));
    EXPECT_EQ(counter_get(&calls), 1000);
}

static void expect_hundred(void *arg) { note(counter_get(arg) == 100 ? 'd' : 'x'); }

DUAL_TEST(chunks_share_one_copy_of_the_arg_which_is_destroyed_after_the_last)
{
    counter original = {0};
    ts_parallel_options options = {.arg_size = sizeof original, .arg_destroy = expect_hundred};
    EXPECT_OK(ts_parallel_for(100, count_range, &original, &options));
    EXPECT_OK(ts_join(ts_parallel_for_async(100, count_range, &original, &options)));
    EXPECT_EQ(counter_get(&original), 0);
    EXPECT_TEXT(notes(), "dd");
}

TEST(an_async_loop_runs_nothing_on_its_caller_and_needs_no_waiter)
{
    counter calls = {0};
    workers_hold();
    EXPECT_OK(ts_detach(ts_parallel_for_async(100, count_range, &calls, NULL)));
    EXPECT_EQ(counter_get(&calls), 0);
    workers_release();
    counter_wait(&calls, 100);
}

static void fail_chunk(size_t begin, size_t end, unsigned slot, void *arg)
{
    count_range(begin, end, slot, arg);
    ts_fail(TS_LIMIT);
}

/* As a task, this also shows that the loop's failure is not its caller's. */
DUAL_TEST(a_chunk_that_fails_skips_those_not_yet_claimed)
{
    ts_parallel_options options = {.balance = TS_BALANCE_SINGLE};
    counter calls = {0};
    EXPECT_STATUS(ts_parallel_for(PTRDIFF_MAX, fail_chunk, &calls, &options), TS_LIMIT);
    EXPECT_STATUS(ts_join(ts_parallel_for_async(PTRDIFF_MAX, fail_chunk, &calls, &options)), TS_LIMIT);
    EXPECT(counter_get(&calls) <= 2 * ts_worker_count());
}

static void cancel_in_chunk(size_t begin, size_t end, unsigned slot, void *arg)
{
    count_range(begin, end, slot, arg);
    ts_token_cancel(ts_current_token());
}

DUAL_TEST(a_cancelled_loop_stops_claiming_chunks)
{
    for (int async = 0; async < 2; async++) {
        counter calls = {0};
        ts_parallel_options options = {.balance = TS_BALANCE_SINGLE, .token = ts_token_create()};
        EXPECT_STATUS(async ? ts_join(ts_parallel_for_async(PTRDIFF_MAX, cancel_in_chunk, &calls, &options))
                            : ts_parallel_for(PTRDIFF_MAX, cancel_in_chunk, &calls, &options),
                      TS_CANCELLED);
        EXPECT(counter_get(&calls) >= 1 && counter_get(&calls) <= ts_worker_count());
        EXPECT_STATUS(ts_parallel_for(1, forbidden_range, NULL, &options), TS_CANCELLED);
        EXPECT_STATUS(ts_join(ts_parallel_for_async(1, forbidden_range, NULL, &options)), TS_CANCELLED);
        EXPECT_OK(ts_parallel_for(0, forbidden_range, NULL, &options));
        ts_token_release(options.token);
    }
}

static void cancel_once_all_are_claimed(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)slot;
    if (counter_add(arg, (unsigned)(end - begin)) == 100) {
        ts_token_cancel(ts_current_token());
    }
}

DUAL_TEST(a_loop_cancelled_too_late_to_skip_anything_completes)
{
    for (int async = 0; async < 2; async++) {
        ts_parallel_options options = {.token = ts_token_create()};
        EXPECT_OK(async ? ts_join(ts_parallel_for_async(100, cancel_once_all_are_claimed, &(counter){0}, &options))
                        : ts_parallel_for(100, cancel_once_all_are_claimed, &(counter){0}, &options));
        EXPECT(ts_token_cancelled(options.token));
        ts_token_release(options.token);
    }
}

static void launch_from_first_chunk(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)end, (void)slot, (void)arg;
    note('c');
    if (begin == 0) {
        EXPECT_OK(ts_detach(ts_launch(note_task, LETTER('n'), NULL)));
        EXPECT_OK(ts_detach(ts_launch(note_task, LETTER('h'), &(ts_task_options){.priority = TS_PRIORITY_HIGH})));
    }
}

static void run_two_chunks(void *priority)
{
    ts_parallel_options options = {.balance = TS_BALANCE_SINGLE, .priority = *(const ts_priority *)priority};
    EXPECT_OK(ts_detach(ts_parallel_for_async(2, launch_from_first_chunk, NULL, &options)));
}

static void expect_order(ts_priority caller, ts_priority loop, const char *order)
{
    ts_scheduler_config config = test_config();
    notes_clear();
    EXPECT_OK(ts_detach(ts_launch(run_two_chunks, &loop, &(ts_task_options){.priority = caller})));
    test_restart(&config);
    EXPECT_TEXT(notes(), order);
}

TEST_IN(ORDERED, an_async_loop_yields_between_chunks_to_work_above_its_callers_priority)
{
    expect_order(TS_PRIORITY_HIGH, TS_PRIORITY_DEFAULT, "cchn");
    expect_order(TS_PRIORITY_NORMAL, TS_PRIORITY_DEFAULT, "chcn");
    expect_order(TS_PRIORITY_LOW, TS_PRIORITY_DEFAULT, "chnc");
}

TEST_IN(ORDERED, a_loops_own_priority_overrides_its_callers)
{
    expect_order(TS_PRIORITY_LOW, TS_PRIORITY_HIGH, "cchn");
    expect_order(TS_PRIORITY_HIGH, TS_PRIORITY_LOW, "chnc");
}
