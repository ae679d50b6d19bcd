/* The prefix sum, the compaction and the sort. A grain of 1 shares out arrays that would be too short for that. */
#include "parallel/patterns.h"

#include <stdlib.h>

enum { MOST = 9000, SOME = 300, MILLION = 1000000 };

static const ts_pattern_options finely = {.grain = 1};

static uint32_t noise(size_t index) { return (uint32_t)((index * index + 1) * UINT64_C(0x9e3779b97f4a7c15) >> 32); }

static void *zeroed(size_t count, size_t size)
{
    void *memory = calloc(count + 1, size);
    if (!memory) {
        abort();
    }
    return memory;
}

/* ---- Each against a serial loop ---- */

static void check_prefix_sum(size_t count, bool in_place, const ts_pattern_options *options)
{
    uint32_t *counts = zeroed(count, sizeof *counts), *apart = zeroed(count, sizeof *apart);
    uint32_t *offsets = in_place ? counts : apart;
    for (size_t i = 0; i < count; i++) {
        counts[i] = noise(i) % 1000;
    }
    uint32_t total = 1, sum = 0;
    EXPECT_OK(ts_parallel_prefix_sum(counts, offsets, count, &total, options));
    size_t right = 0;
    for (size_t i = 0; i < count; i++) {
        right += offsets[i] == sum && (in_place || counts[i] == noise(i) % 1000);
        sum += noise(i) % 1000;
    }
    EXPECT_EQ(right, count);
    EXPECT_EQ(total, sum);
    EXPECT_EQ(offsets[count], 0);
    free(counts);
    free(apart);
}

typedef enum flags { NONE, ALL, HALF, FEW, MOST_OF_THEM, LATER_HALF, EARLIER_HALF, FLAG_KINDS } flags;

static uint8_t flag_of(flags kind, size_t i, size_t count)
{
    const bool keeps[FLAG_KINDS] = {
        false, true, noise(i) % 2 == 0, noise(i) % 16 == 0, noise(i) % 16 != 0, i >= count / 2, i < count / 2};
    return keeps[kind] ? (uint8_t)(1 << i % 8) : 0;
}

/* Bytes in which no item of a test repeats its neighbours. */
static char *patterned(size_t size)
{
    enum { PERIOD = 1021 };
    char *bytes = zeroed(size, 1);
    for (size_t i = 0; i < size && i < PERIOD; i++) {
        bytes[i] = (char)noise(i);
    }
    for (size_t filled = PERIOD; filled < size; filled *= 2) {
        memcpy(bytes + filled, bytes, filled < size - filled ? filled : size - filled);
    }
    return bytes;
}

/* Of each three columns, one has no `from`, one has its own items there, and one has another array. */
static void check_compaction(const size_t *sizes, size_t column_count, size_t count, flags kind,
                             const ts_pattern_options *options)
{
    ts_column columns[16];
    char *originals[16];
    uint8_t *keep = zeroed(count, 1);
    size_t expected_kept = 0, kept = SIZE_MAX;
    for (size_t i = 0; i < count; i++) {
        keep[i] = flag_of(kind, i, count);
        expected_kept += keep[i] != 0;
    }
    for (size_t c = 0; c < column_count; c++) {
        originals[c] = patterned(count * sizes[c]);
        void *items = c % 3 == 2 ? zeroed(count, sizes[c]) : patterned(count * sizes[c]);
        columns[c] = (ts_column){items, sizes[c], c % 3 == 0 ? NULL : c % 3 == 1 ? items : originals[c]};
    }
    EXPECT_OK(ts_parallel_compact(columns, column_count, keep, count, &kept, options));
    EXPECT_EQ(kept, expected_kept);
    for (size_t c = 0; c < column_count; c++) {
        const size_t size = sizes[c];
        char *expected = c % 3 == 2 ? zeroed(count, size) : patterned(count * size);
        for (size_t i = 0, at = 0; i < count; i++) {
            if (keep[i]) {
                memcpy(expected + at++ * size, originals[c] + i * size, size);
            }
        }
        EXPECT(same_bytes(columns[c].items, expected, count * size + 1));
        free(expected);
        free(originals[c]);
        free(columns[c].items);
    }
    free(keep);
}

typedef struct pair {
    uint64_t key;
    uint32_t value;
} pair;

static int by_key_then_value(const void *first, const void *second)
{
    const pair *a = first, *b = second;
    return a->key != b->key ? (a->key > b->key) - (a->key < b->key) : (a->value > b->value) - (a->value < b->value);
}

/* Sorts a copy, with each key's index as its value. */
static void check_sort(const uint64_t *input, size_t count, bool is_wide, bool has_values,
                       const ts_pattern_options *options)
{
    uint64_t *wide = zeroed(count, sizeof *wide);
    uint32_t *narrow = zeroed(count, sizeof *narrow), *values = zeroed(count, sizeof *values);
    pair *expected = zeroed(count, sizeof *expected);
    for (uint32_t i = 0; i < count; i++) {
        wide[i] = input[i];
        narrow[i] = (uint32_t)input[i];
        values[i] = i;
        expected[i] = (pair){is_wide ? wide[i] : narrow[i], i};
    }
    qsort(expected, count, sizeof *expected, by_key_then_value);
    EXPECT_OK(is_wide ? ts_parallel_sort_u64(wide, has_values ? values : NULL, count, options)
                      : ts_parallel_sort_u32(narrow, has_values ? values : NULL, count, options));
    size_t right = 0;
    for (size_t i = 0; i <= count; i++) {
        right += (is_wide ? wide[i] : narrow[i]) == expected[i].key && (!has_values || values[i] == expected[i].value);
    }
    EXPECT_EQ(right, count + 1);
    free(wide);
    free(narrow);
    free(values);
    free(expected);
}

/* Most keys come more than once. */
static void check_sort_of_bits(uint64_t mask, size_t count, bool is_wide, bool has_values,
                               const ts_pattern_options *options)
{
    uint64_t *keys = zeroed(count, sizeof *keys);
    for (size_t i = 0; i < count; i++) {
        const size_t which = noise(i) % (count / 2 + 1);
        keys[i] = ((uint64_t)noise(which) << 32 | noise(which + 1)) | ~mask;
    }
    check_sort(keys, count, is_wide, has_values, options);
    free(keys);
}

static void check_all_three(size_t count, const ts_pattern_options *options)
{
    check_prefix_sum(count, true, options);
    check_compaction((const size_t[]){4, 7, 16}, 3, count, HALF, options);
    check_sort_of_bits(0xffffff, count, false, true, options);
}

TEST(any_count_gives_what_a_serial_loop_gives)
{
    static const size_t counts[] = {0, 1, 2, 3, 50, 64, 65, 257};
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        check_all_three(counts[i], NULL);
        check_all_three(counts[i], &finely);
    }
    check_all_three(SOME, &(ts_pattern_options){.grain = 7, .max_workers = 3, .priority = TS_PRIORITY_LOW});
    check_all_three(SOME, &(ts_pattern_options){.grain = SIZE_MAX});
}

TEST_IN(TWO_WORKERS, long_arrays_need_no_options)
{
    check_prefix_sum(70000, false, NULL);
    check_compaction((const size_t[]){16}, 1, 20000, HALF, NULL);
    check_sort_of_bits(UINT32_MAX, 17000, false, true, NULL);
}

TEST_IN(SERIAL, empty_arrays_and_results_may_be_null)
{
    uint32_t total = 1, one = 5;
    size_t kept = 1;
    EXPECT_OK(ts_parallel_prefix_sum(NULL, NULL, 0, &total, NULL));
    EXPECT_OK(ts_parallel_compact(&(ts_column){.item_size = 4}, 1, NULL, 0, &kept, NULL));
    EXPECT_OK(ts_parallel_sort_u32(NULL, NULL, 0, NULL));
    EXPECT(total == 0 && kept == 0);
    EXPECT_OK(ts_parallel_prefix_sum(&one, &one, 1, NULL, NULL));
    EXPECT_OK(ts_parallel_compact(&(ts_column){.items = &one, .item_size = 4}, 1, &(uint8_t){1}, 1, NULL, NULL));
    EXPECT_OK(ts_parallel_compact(NULL, 0, (const uint8_t[]){1, 0, 255}, 3, &kept, NULL));
    EXPECT(one == 0 && kept == 2);
}

TEST(a_sum_above_32_bits_is_refused_and_writes_nothing)
{
    uint32_t counts[] = {UINT32_MAX - 3, 1, 2, 1}, total = 7;
    EXPECT_STATUS(ts_parallel_prefix_sum(counts, counts, 4, &total, &finely), TS_LIMIT);
    EXPECT_ERROR(TS_LIMIT, "the counts add up to 4294967296, which is above UINT32_MAX");
    EXPECT(counts[0] == UINT32_MAX - 3 && counts[3] == 1 && total == 7);
    EXPECT_OK(ts_parallel_prefix_sum(counts, counts, 3, &counts[3], &finely));
    EXPECT(counts[2] == UINT32_MAX - 2 && counts[3] == UINT32_MAX);
}

TEST(compaction_keeps_the_order_for_any_flags_and_any_size_of_item)
{
    static const size_t sizes[] = {1, 2, 3, 4, 8, 4, 12, 16, 40, 24, 32, 32, 5, 100};
    for (flags kind = NONE; kind < FLAG_KINDS; kind++) {
        check_compaction(sizes, COUNT_OF(sizes), SOME, kind, &finely);
    }
}

/* A page holds 32,744 bytes. */
TEST_IN(PARALLEL, compaction_takes_items_that_fill_many_pages_or_fit_none)
{
    check_compaction((const size_t[]){32, 1000, 8, 12}, 4, 1000, LATER_HALF, &finely);
    check_compaction((const size_t[]){32, 24}, 2, MOST, HALF, &finely);
    check_compaction((const size_t[]){4, 32744, 32745}, 3, 12, HALF, &finely);
    check_compaction((const size_t[]){4, 32745}, 2, 12, HALF, &finely);
}

TEST_IN(TWO_WORKERS, keys_of_both_widths_sort_across_pages_with_or_without_values)
{
    for (unsigned i = 0; i < 4; i++) {
        check_sort_of_bits(UINT64_C(0xff000000ff0000ff), MOST, i & 1, i & 2, &finely);
        check_sort_of_bits(UINT64_MAX, 40, i & 1, i & 2, NULL);
    }
}

TEST(equal_keys_keep_their_order_whichever_bits_differ)
{
    static const uint64_t masks[] = {0, 1, 0x1ff, 0x80000001, UINT64_C(1) << 63, UINT64_C(0xff) << 28, UINT64_MAX};
    for (size_t i = 0; i < COUNT_OF(masks) * 2; i++) {
        check_sort_of_bits(masks[i / 2], SOME, i % 2, true, &finely);
    }
}

TEST_IN(SERIAL, one_key_out_of_order_is_found_wherever_it_is)
{
    enum { COUNT = 66 };
    for (size_t dip = 0; dip < COUNT; dip++) {
        uint64_t keys[COUNT];
        for (size_t i = 0; i < COUNT; i++) {
            keys[i] = (i + COUNT - dip) % COUNT;
        }
        check_sort(keys, COUNT, false, true, &finely);
    }
}

/* ---- Callers ---- */

static void check_in_chunk(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)end, (void)slot, (void)arg;
    check_all_three(SOME + begin, &finely);
}

static void check_in_node(void *const objects[], void *arg)
{
    (void)arg;
    uint32_t *keys = objects[0];
    for (uint32_t i = 0; i < SOME; i++) {
        keys[i] = SOME - i;
    }
    EXPECT_OK(ts_parallel_sort_u32(keys, NULL, SOME, &finely));
    EXPECT(keys[0] == 1 && keys[SOME - 1] == SOME);
    check_all_three(SOME, &finely);
    EXPECT_OK(ts_parallel_for(3, check_in_chunk, NULL, &(ts_parallel_options){.balance = TS_BALANCE_SINGLE}));
}

static void check_in_graph(void)
{
    ts_guarded *keys = ts_guarded_create(SOME * sizeof(uint32_t), NULL);
    ts_graph *graph = graph_of_one((const ts_use[]){TS_WRITE(keys)}, 1, check_in_node, NULL);
    EXPECT_OK(ts_graph_run(graph, NULL));
    ts_graph_destroy(graph);
    ts_guarded_destroy(keys);
}

TEST(they_work_in_a_node_and_in_its_chunks) { check_in_graph(); }

static void check_in_task(void *arg) { check_all_three(SOME, arg); }

TEST(they_work_in_main_thread_work)
{
    ts_pattern_options options = finely;
    EXPECT_OK(ts_join(ts_launch(check_in_task, &options, &(ts_task_options){.affinity = TS_AFFINITY_MAIN})));
}

#if TS_SAFETY_CHECKS
TEST_IN(SINGLE_THREADED, shuffle_changes_no_result)
{
    ts_scheduler_config config = test_config();
    for (config.shuffle_seed = 1; config.shuffle_seed <= 4; config.shuffle_seed++) {
        test_restart(&config);
        check_in_graph();
    }
}
#endif

/* ---- Refusals ---- */

#define EXPECT_INVALID(call, phrase) (EXPECT_STATUS(call, TS_INVALID), EXPECT_ERROR(TS_INVALID, phrase))

TEST_IN(SERIAL, a_bad_prefix_sum_or_sort_is_refused_with_its_cause)
{
    uint32_t a[4] = {0};
    uint64_t wide[2] = {0};
    EXPECT_INVALID(ts_parallel_prefix_sum(NULL, a, 1, NULL, NULL), "counts is NULL");
    EXPECT_INVALID(ts_parallel_prefix_sum(a, NULL, 1, NULL, NULL), "offsets is NULL");
    EXPECT_INVALID(ts_parallel_prefix_sum(a, a + 1, 2, NULL, NULL), "offsets overlaps counts");
    EXPECT_INVALID(ts_parallel_prefix_sum(a, a, (size_t)-1, NULL, NULL), "negative");
    EXPECT_OK(ts_parallel_prefix_sum(a, a + 2, 2, NULL, NULL));

    EXPECT_INVALID(ts_parallel_sort_u32(NULL, a, 1, &(ts_pattern_options){.name = "draws"}), "keys is NULL");
    EXPECT_ERROR(TS_INVALID, "ts_parallel_sort_u32 \"draws\"");
    EXPECT_INVALID(ts_parallel_sort_u32(a + 1, a, 2, NULL), "values overlaps keys");
    EXPECT_INVALID(ts_parallel_sort_u64(wide, (uint32_t *)&wide[1], 2, NULL), "values overlaps keys");
    EXPECT_INVALID(ts_parallel_sort_u64(wide, NULL, (size_t)-1, NULL), "negative");
    EXPECT_INVALID(ts_parallel_sort_u32(a, NULL, 1, &(ts_pattern_options){.priority = (ts_priority)99}), "priority");
    EXPECT_OK(ts_parallel_sort_u32(a + 2, a, 2, NULL));
}

static ts_status compact_two(ts_column first, ts_column second, const uint8_t *keep)
{
    return ts_parallel_compact((const ts_column[]){first, second}, 2, keep, 2, NULL, NULL);
}

TEST_IN(SERIAL, a_bad_compaction_is_refused_with_its_cause)
{
    uint8_t keep[2] = {0, 1}, a[4] = {1, 2, 3, 4}, b[4] = {0};
    const ts_column good = {a, 1, NULL};
    EXPECT_INVALID(ts_parallel_compact(NULL, 1, keep, 2, NULL, NULL), "columns is NULL");
    EXPECT_INVALID(ts_parallel_compact(&good, 1, NULL, 2, NULL, NULL), "keep is NULL");
    EXPECT_INVALID(ts_parallel_compact(&good, 1, keep, (size_t)-1, NULL, NULL), "negative");
    EXPECT_INVALID(ts_parallel_compact(&good, (size_t)-1, keep, 2, NULL, NULL), "column_count");
    EXPECT_INVALID(compact_two(good, (ts_column){NULL, 1, b}, keep), "column 1: items is NULL");
    EXPECT_INVALID(compact_two(good, (ts_column){b, 0, NULL}, keep), "item_size is 0");
    EXPECT_INVALID(compact_two(good, (ts_column){b, (size_t)-4, NULL}, keep), "was item_size negative?");
    EXPECT_INVALID(compact_two(good, (ts_column){b, 1, b + 1}, keep), "overlaps `from`");
    EXPECT_INVALID(compact_two(good, (ts_column){keep, 1, NULL}, keep), "overlaps `keep`");
    EXPECT_INVALID(compact_two(good, good, keep), "columns 0 and 1 overlap");
    EXPECT_INVALID(compact_two(good, (ts_column){b, 1, a + 1}, keep), "columns 0 and 1 overlap");
    EXPECT_INVALID(compact_two((ts_column){b, 1, a + 1}, good, keep), "columns 0 and 1 overlap");
    EXPECT_EQ(a[0], 1);
    EXPECT_OK(compact_two((ts_column){b, 1, a}, (ts_column){b + 2, 1, a}, keep));
    EXPECT(b[0] == 2 && b[2] == 2);
}

/* ---- Cancellation and memory ---- */

typedef enum operation { SUM, COMPACT, SORT, OPERATIONS } operation;

typedef struct table {
    size_t count;
    uint32_t *keys, *values;
    uint8_t *keep;
} table;

/* The keys go 1, 0, 1, 0, each value is its index, and the items with a key of 0 are kept. */
static table table_create(size_t count)
{
    const table self = {count, zeroed(count, sizeof(uint32_t)), zeroed(count, sizeof(uint32_t)), zeroed(count, 1)};
    for (uint32_t i = 0; i < count; i++) {
        self.keys[i] = 1 - i % 2;
        self.values[i] = i;
        self.keep[i] = (uint8_t)(i % 2);
    }
    return self;
}

static void table_destroy(const table *self)
{
    free(self->keys);
    free(self->values);
    free(self->keep);
}

static ts_status operate(const table *self, operation what, const ts_pattern_options *options)
{
    const ts_column columns[] = {{self->keys, sizeof(uint32_t), NULL}, {self->values, sizeof(uint32_t), NULL}};
    return what == SUM       ? ts_parallel_prefix_sum(self->keys, self->keys, self->count, NULL, options)
           : what == COMPACT ? ts_parallel_compact(columns, 2, self->keep, self->count, NULL, options)
                             : ts_parallel_sort_u32(self->keys, self->values, self->count, options);
}

/* Expects the whole result, or else no change. */
static ts_status do_all_or_nothing(operation what, size_t count, const ts_pattern_options *options)
{
    const table self = table_create(count);
    const ts_status status = operate(&self, what, options);
    size_t right = 0;
    for (size_t i = 0, half = count / 2; i < count; i++) {
        pair expected = {1 - i % 2, (uint32_t)i};
        if (status == TS_OK && what == SUM) {
            expected.key = (i + 1) / 2;
        } else if (status == TS_OK && i < half) {
            expected = (pair){0, (uint32_t)(2 * i + 1)};
        } else if (status == TS_OK && what == SORT) {
            expected = (pair){1, (uint32_t)(2 * (i - half))};
        }
        right += self.keys[i] == expected.key && self.values[i] == expected.value;
    }
    EXPECT_EQ(right, count);
    table_destroy(&self);
    return status;
}

TEST(a_cancelled_call_writes_nothing)
{
    ts_token *token = cancelled_token();
    for (operation what = SUM; what < OPERATIONS; what++) {
        EXPECT_STATUS(do_all_or_nothing(what, 10, &(ts_pattern_options){.token = token}), TS_CANCELLED);
        EXPECT_STATUS(do_all_or_nothing(what, SOME, &(ts_pattern_options){.grain = 1, .token = token}), TS_CANCELLED);
    }
    ts_token_release(token);
}

TEST_IN(THREADED, a_call_that_is_cancelled_at_any_moment_does_all_or_nothing)
{
    for (unsigned i = 0; i < 4 * OPERATIONS; i++) {
        const ts_pattern_options options = {.grain = 1, .token = ts_token_create()};
        ts_task *canceller = ts_launch(cancel_task, options.token, NULL);
        const ts_status status = do_all_or_nothing((operation)(i % OPERATIONS), SOME << i / OPERATIONS, &options);
        EXPECT(status == TS_OK || status == TS_CANCELLED);
        EXPECT_OK(ts_join(canceller));
        ts_token_release(options.token);
    }
}

static ts_status compact_from_scratch(void) { return do_all_or_nothing(COMPACT, MOST, &finely); }

static ts_status sort_from_scratch(void) { return do_all_or_nothing(SORT, MOST, &finely); }

TEST_IN(TWO_WORKERS, a_call_that_gets_no_memory_writes_nothing)
{
    refuse_at_every_step(compact_from_scratch);
    refuse_at_every_step(sort_from_scratch);
}

/* A new scheduler's pools are empty, so a loop would have to allocate. */
TEST_IN(SINGLE_THREADED, fifty_items_start_no_loop_and_take_no_memory)
{
    const size_t before = allocator_requests();
    check_all_three(50, NULL);
    EXPECT_EQ(allocator_requests(), before);
}

static void use_all_three(void *arg)
{
    const table *self = arg;
    for (operation what = SUM; what < OPERATIONS; what++) {
        self->keys[0] = 1;
        self->keys[1] = 0;
        EXPECT_OK(operate(self, what, &finely));
        memset(self->keys, 0, self->count * sizeof(uint32_t));
    }
}

TEST_IN(TWO_WORKERS, they_stop_allocating)
{
    table self = table_create(80);
    EXPECT(allocator_goes_quiet(use_all_three, &self));
    table_destroy(&self);
}

TEST_IN(SINGLE_THREADED, a_million_items_allocate_nothing_the_second_time)
{
    table self = table_create(MILLION);
    use_all_three(&self);
    const size_t warm = allocator_requests();
    use_all_three(&self);
    EXPECT_EQ(allocator_requests(), warm);
    table_destroy(&self);
}

/* Only several workers need pages to compact. Each may first have to fill a pool of its own. */
TEST_IN(TWO_WORKERS, compacting_a_million_items_stops_allocating)
{
    const table self = table_create(MILLION);
    bool is_quiet = false;
    for (int i = 0; i < 50 && !is_quiet; i++) {
        const size_t before = allocator_requests();
        EXPECT_OK(operate(&self, COMPACT, NULL));
        is_quiet = allocator_requests() == before;
    }
    EXPECT(is_quiet);
    table_destroy(&self);
}
