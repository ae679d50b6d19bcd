/* Reduce, and the accumulator. */
#include "parallel/patterns.h"

enum { ITEMS = 5000, TOTALS = 3001, SMALL = 16 };

static void sum_floats(size_t begin, size_t end, void *partial, void *arg)
{
    (void)arg;
    for (size_t i = begin; i < end; i++) {
        *(float *)partial += awkward_float(i);
    }
}

static void merge_floats(void *into, const void *from, size_t count, void *arg)
{
    (void)arg;
    for (size_t i = 0; i < count; i++) {
        ((float *)into)[i] += ((const float *)from)[i];
    }
}

static void add_float(void *into, const void *from, void *arg) { merge_floats(into, from, 1, arg); }

static void reduce_floats(void *sum)
{
    EXPECT_OK(ts_parallel_reduce(ITEMS, sum_floats, add_float, sum, sizeof(float), NULL, NULL));
}

static bool is_near(float actual, float expected) { return actual > expected - 0.1f && actual < expected + 0.1f; }

TEST_IN(ONE_WORKER, a_reduced_float_has_the_same_bits_with_any_number_of_workers)
{
    float sum, ungrouped = 0;
    expect_same_bits_everywhere(reduce_floats, &sum, sizeof sum);
    sum_floats(0, ITEMS, &ungrouped, NULL);
    EXPECT(is_near(sum, ungrouped));
    EXPECT(sum != ungrouped); /* so the grouping matters to these numbers */
}

/* Joining spans is associative, but not commutative. */
typedef struct span {
    size_t begin, end, shortest;
    char filler[TS_MAX_PATTERN_VALUE_SIZE - 3 * sizeof(size_t)];
} span;

static void note_span(size_t begin, size_t end, void *partial, void *arg)
{
    (void)arg;
    span *self = partial;
    EXPECT_EQ((uintptr_t)partial % 64, 0);
    EXPECT_EQ(self->shortest, 12345);
    self->begin = begin;
    self->end = end;
    self->shortest = end - begin;
}

static void join_spans(void *into, const void *from, void *arg)
{
    (void)arg;
    span *left = into;
    const span *right = from;
    EXPECT_EQ(left->end, right->begin);
    left->end = right->end;
    left->shortest = right->shortest < left->shortest ? right->shortest : left->shortest;
}

DUAL_TEST(blocks_start_from_the_identity_respect_the_grain_and_combine_in_order)
{
    static const size_t counts[] = {0, 1, 2, 127, 128, 129, 1000}, grains[] = {0, 7, 500, SIZE_MAX};
    for (size_t i = 0; i < COUNT_OF(counts) * COUNT_OF(grains); i++) {
        const size_t count = counts[i / COUNT_OF(grains)], grain = grains[i % COUNT_OF(grains)];
        span whole = {.shortest = 12345};
        const size_t size = i % 3 ? offsetof(span, filler) : sizeof whole;
        EXPECT_OK(ts_parallel_reduce(count, note_span, join_spans, &whole, size, NULL,
                                     &(ts_pattern_options){.grain = grain}));
        EXPECT_EQ(whole.begin, 0);
        EXPECT_EQ(whole.end, count);
        EXPECT(count == 0 ? whole.shortest == 12345 : whole.shortest >= grain || whole.shortest == count);
    }
}

static void sum_then_fail(size_t begin, size_t end, void *partial, void *arg)
{
    sum_floats(begin, end, partial, arg);
    ts_fail(end == ITEMS ? TS_FAILED : TS_OK);
}

DUAL_TEST(a_reduction_that_fails_or_is_refused_leaves_the_value)
{
    float sum = 0;
    ts_pattern_options options = {.name = "energy"};
    EXPECT_STATUS(ts_parallel_reduce(ITEMS, sum_then_fail, add_float, &sum, sizeof sum, NULL, &options), TS_FAILED);
    EXPECT_STATUS(ts_parallel_reduce(ITEMS, sum_floats, NULL, &sum, sizeof sum, NULL, &options), TS_INVALID);
    EXPECT_ERROR(TS_INVALID, "ts_parallel_reduce \"energy\"");
    EXPECT_ERROR(TS_INVALID, "combine is NULL");
    EXPECT_STATUS(ts_parallel_reduce((size_t)-1, sum_floats, add_float, &sum, sizeof sum, NULL, NULL), TS_INVALID);
    EXPECT_STATUS(ts_parallel_reduce(1, sum_floats, add_float, &sum, 0, NULL, NULL), TS_INVALID);
    EXPECT_STATUS(ts_parallel_reduce(1, sum_floats, add_float, &sum, sizeof(span) + 1, NULL, NULL), TS_LIMIT);
    options.token = cancelled_token();
    EXPECT_STATUS(ts_parallel_reduce(ITEMS, sum_floats, add_float, &sum, sizeof sum, NULL, &options), TS_CANCELLED);
    ts_token_release(options.token);
    EXPECT(sum == 0);
}

/* ---- The accumulator ---- */

/* Most go to a few totals, so that those have many terms. */
static void scatter_floats(size_t begin, size_t end, void *partial, void *arg)
{
    (void)arg;
    for (size_t i = begin; i < end; i++) {
        ((float *)partial)[scrambled(i + 7, i % 4 ? SMALL : TOTALS)] += awkward_float(i);
    }
}

static void accumulate_twice(void *totals)
{
    ts_accumulator *forces = ts_accumulator_create(sizeof(float), merge_floats, NULL);
    for (int i = 0; i < 2; i++) {
        EXPECT_OK(ts_parallel_accumulate(forces, ITEMS, scatter_floats, totals, TOTALS, NULL, NULL));
    }
    ts_accumulator_destroy(forces);
}

TEST_IN(ONE_WORKER, accumulated_floats_have_the_same_bits_with_any_number_of_workers)
{
    static float totals[TOTALS], ungrouped[TOTALS];
    expect_same_bits_everywhere(accumulate_twice, totals, sizeof totals);
    scatter_floats(0, ITEMS, ungrouped, NULL);
    scatter_floats(0, ITEMS, ungrouped, NULL);
    for (size_t i = 0; i < TOTALS; i++) {
        EXPECT(is_near(totals[i], ungrouped[i]));
    }
    EXPECT(!same_bytes(totals, ungrouped, sizeof totals));
}

static void merge_least(void *into, const void *from, size_t count, void *arg)
{
    (void)arg;
    size_t *least = into;
    const size_t *other = from;
    for (size_t i = 0; i < count; i++) {
        least[i] = other[i] < least[i] ? other[i] : least[i];
    }
}

static void offer_own_index(size_t begin, size_t end, void *partial, void *total_count)
{
    for (size_t i = begin; i < end; i++) {
        merge_least((size_t *)partial + i % *(size_t *)total_count, &(size_t){i + 1}, 1, NULL);
    }
}

DUAL_TEST(every_slot_starts_from_the_identity_as_the_totals_grow_and_shrink)
{
    static const size_t total_counts[] = {1, 7, TOTALS, 100}, identity = SIZE_MAX;
    static size_t totals[TOTALS];
    const ts_accumulator_options options = {.slots = 3, .identity = &identity};
    ts_accumulator *least = ts_accumulator_create(sizeof(size_t), merge_least, &options);
    for (size_t i = 0; i < COUNT_OF(total_counts); i++) {
        size_t count = total_counts[i];
        memset(totals, 0xff, sizeof totals);
        EXPECT_OK(ts_parallel_accumulate(least, ITEMS, offer_own_index, totals, count, &count, NULL));
        for (size_t total = 0; total < TOTALS; total++) {
            EXPECT(totals[total] == (total < count ? total + 1 : SIZE_MAX));
        }
    }
    EXPECT_OK(ts_parallel_accumulate(least, 0, offer_own_index, NULL, 0, NULL, NULL));
    ts_accumulator_destroy(least);
}

DUAL_TEST(an_accumulation_that_fails_or_is_refused_leaves_the_totals)
{
    float total = 0;
    ts_accumulator *sums = ts_accumulator_create(sizeof total, merge_floats, NULL);
    EXPECT_STATUS(ts_parallel_accumulate(sums, ITEMS, sum_then_fail, &total, 1, NULL, NULL), TS_FAILED);
    EXPECT_STATUS(ts_parallel_accumulate(sums, ITEMS, sum_floats, NULL, 1, NULL, NULL), TS_INVALID);
    EXPECT_STATUS(ts_parallel_accumulate(sums, ITEMS, sum_floats, &total, (size_t)-1, NULL, NULL), TS_INVALID);
    EXPECT_STATUS(ts_parallel_accumulate(sums, ITEMS, sum_floats, &total, (size_t)1 << 62, NULL, NULL), TS_NO_MEMORY);
    EXPECT(total == 0);
    ts_accumulator_destroy(sums);

    EXPECT(!ts_accumulator_create(0, merge_floats, NULL));
    EXPECT_ERROR(TS_INVALID, "the element size is 0");
    sums = ts_accumulator_create(1, merge_floats, &(ts_accumulator_options){.slots = TS_MAX_WORKERS + 1});
    EXPECT_STATUS(ts_parallel_accumulate(sums, ITEMS, sum_floats, &total, 1, NULL, NULL), TS_LIMIT);
    ts_accumulator_destroy(sums);
}

static void accumulate_again(size_t begin, size_t end, void *partial, void *accumulator)
{
    ts_parallel_accumulate(accumulator, end - begin, sum_floats, partial, 1, NULL, NULL);
}

DEATH_TEST_IN(ONE_WORKER, overlapping_loops_on_one_accumulator_are_fatal, "accumulator \"forces\"", "fix:")
{
    ts_accumulator *sums = ts_accumulator_create(4, merge_floats, &(ts_accumulator_options){.name = "forces"});
    ts_parallel_accumulate(sums, 1, accumulate_again, &(float){0}, 1, sums, NULL);
}

static ts_status reduce_and_accumulate(ts_accumulator *sums)
{
    float reduced = 0, accumulated = 0;
    ts_status status = ts_parallel_reduce(SMALL, sum_floats, add_float, &reduced, sizeof reduced, NULL, NULL);
    if (status == TS_OK) {
        status = ts_parallel_accumulate(sums, SMALL, sum_floats, &accumulated, 1, NULL, NULL);
    }
    EXPECT(status == TS_OK ? is_near(reduced, accumulated) : accumulated == 0);
    return status;
}

static void step(void *sums) { EXPECT_OK(reduce_and_accumulate(sums)); }

TEST(reducing_and_accumulating_stop_allocating)
{
    ts_accumulator *sums = ts_accumulator_create(sizeof(float), merge_floats, NULL);
    EXPECT(allocator_goes_quiet(step, sums));
    ts_accumulator_destroy(sums);
}

static ts_status from_scratch(void)
{
    ts_accumulator *sums = ts_accumulator_create(sizeof(float), merge_floats, NULL);
    const ts_status status = reduce_and_accumulate(sums);
    ts_accumulator_destroy(sums);
    return status;
}

TEST_IN(SERIAL, reducing_and_accumulating_survive_a_refusal_at_every_step) { refuse_at_every_step(from_scratch); }

#if TS_SAFETY_CHECKS
static void fold_least(size_t begin, size_t end, void *partial, void *arg)
{
    (void)end, (void)arg;
    *(size_t *)partial = begin + 3 < *(size_t *)partial ? begin + 3 : *(size_t *)partial;
}

static void keep_least(void *into, const void *from, void *arg)
{
    (void)arg;
    *(size_t *)into = *(const size_t *)from < *(size_t *)into ? *(const size_t *)from : *(size_t *)into;
}

TEST_IN(SERIAL, a_starting_total_in_place_of_the_identity_is_reported)
{
    const size_t before = ts_ensure_failure_count();
    size_t least = SIZE_MAX;
    EXPECT_OK(ts_parallel_reduce(ITEMS, fold_least, keep_least, &least, sizeof least, NULL, NULL));
    EXPECT_EQ(least, 3);
    EXPECT_EQ(ts_ensure_failure_count(), before);

    test_expect_ensures(1);
    reduce_floats(&(float){100});
    EXPECT_EQ(ts_ensure_failure_count(), before + 1);
}
#endif
