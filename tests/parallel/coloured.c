/* Colourings, and the loop over one. */
#include "parallel/patterns.h"

enum { ITEMS = 600, ENTITIES = 200, ROUNDS = 5 };

/* Entity 0 is in so many items that some must overflow. */
static uint32_t end_of(size_t item, unsigned which)
{
    return which == 0 && item % 10 == 0 ? 0 : scrambled(2 * item + which, ENTITIES);
}

static ts_status add_item(ts_colouring *colouring, size_t item)
{
    return ts_colouring_add(colouring, item, (const uint32_t[]){end_of(item, 0), end_of(item, 1)}, 2);
}

static ts_colouring *tangle(unsigned colours)
{
    ts_colouring *colouring = ts_colouring_create(ITEMS, ENTITIES, &(ts_colouring_options){"tangle", colours, 2, {0}});
    for (size_t item = 0; item < ITEMS; item++) {
        EXPECT_OK(add_item(colouring, item));
    }
    return colouring;
}

/* `width` items in each of `bands` bands, where item i is in band i / width. */
static ts_colouring *stack_of(unsigned bands, unsigned width)
{
    ts_colouring *colouring = ts_colouring_create((size_t)bands * width, width, NULL);
    for (uint32_t item = 0; item < bands * width; item++) {
        EXPECT_OK(ts_colouring_add(colouring, item, &(uint32_t){item % width}, 1));
    }
    return colouring;
}

/* ---- Edits ---- */

enum { ABSENT = -1 };

static void expect_bands(const ts_colouring *colouring, const int band_of[ITEMS])
{
    size_t missing = 0;
    for (size_t item = 0; item < ITEMS; item++) {
        missing += band_of[item] != ABSENT;
    }
    for (unsigned band = 0; band < ts_colouring_band_count(colouring); band++) {
        const ts_indices items = ts_colouring_band(colouring, band);
        bool seen[ITEMS] = {false};
        for (size_t i = 0; i < items.count; i++, missing--) {
            EXPECT(band_of[items.at[i]] == (int)band && !seen[items.at[i]]);
            seen[items.at[i]] = true;
        }
    }
    EXPECT_EQ(missing, 0);
}

static int first_band_without_a_neighbour(const int band_of[ITEMS], uint32_t ends[ITEMS][2], size_t item, int colours)
{
    bool blocked[TS_MAX_COLOURS + 1] = {false};
    for (size_t other = 0; other < ITEMS; other++) {
        for (unsigned pair = 0; pair < 4 && band_of[other] != ABSENT; pair++) {
            blocked[band_of[other]] |= ends[item][pair / 2] == ends[other][pair % 2];
        }
    }
    int band = 0;
    while (band < colours && blocked[band]) {
        band++;
    }
    return band;
}

TEST_IN(NO_SCHEDULER, an_item_takes_the_first_free_colour_and_keeps_it_through_other_edits)
{
    static const unsigned colour_counts[] = {1, 6, TS_MAX_COLOURS};
    uint32_t ends[ITEMS][2];
    for (size_t item = 0; item < ITEMS; item++) {
        ends[item][0] = item % 3 ? end_of(item, 0) : 0;
        ends[item][1] = end_of(item, 1);
    }
    for (size_t i = 0; i < COUNT_OF(colour_counts); i++) {
        const unsigned colours = colour_counts[i];
        ts_colouring *colouring = ts_colouring_create(ITEMS, ENTITIES, &(ts_colouring_options){.colours = colours});
        int band_of[ITEMS];
        for (unsigned edit = 0; edit < 4000; edit++) {
            if (edit % 2000 == 0) {
                ASSERT_OK(ts_colouring_clear(colouring));
                memset(band_of, ABSENT, sizeof band_of);
            }
            const size_t item = scrambled(edit, ITEMS);
            const bool adding = band_of[item] == ABSENT;
            band_of[item] = adding ? first_band_without_a_neighbour(band_of, ends, item, (int)colours) : ABSENT;
            EXPECT_OK(adding ? ts_colouring_add(colouring, item, ends[item], 2) : ts_colouring_remove(colouring, item));
            if (edit % 100 == 99) {
                expect_bands(colouring, band_of);
            }
        }
        EXPECT(ts_colouring_band(colouring, colours).count > 0);
        EXPECT_EQ(ts_colouring_band(colouring, colours + 1).count, 0);
        ts_colouring_destroy(colouring);
    }
}

TEST_IN(NO_SCHEDULER, a_bad_edit_is_named_and_changes_nothing)
{
    ts_colouring *colouring = ts_colouring_create(2, 3, &(ts_colouring_options){.name = "joints"});
    ASSERT_OK(ts_colouring_add(colouring, 0, NULL, 0));
    ASSERT_STATUS(ts_colouring_add(colouring, 0, NULL, 0), TS_INVALID);
    EXPECT_ERROR(TS_INVALID, "colouring \"joints\"");
    EXPECT_ERROR(TS_INVALID, "item 0 is there already");
    ASSERT_STATUS(ts_colouring_add(colouring, 2, NULL, 0), TS_INVALID);
    ASSERT_STATUS(ts_colouring_add(colouring, 1, NULL, 1), TS_INVALID);
    ASSERT_STATUS(ts_colouring_add(colouring, 1, (uint32_t[5]){0}, 5), TS_LIMIT);
    ASSERT_STATUS(ts_colouring_add(colouring, 1, (uint32_t[]){0, 3}, 2), TS_INVALID);
    EXPECT_ERROR(TS_INVALID, "entity 3 of item 1");
    ASSERT_STATUS(ts_colouring_remove(colouring, 1), TS_INVALID);
    ASSERT_OK(ts_colouring_add(colouring, 1, (uint32_t[]){0, 0}, 2));
    EXPECT_EQ(ts_colouring_band(colouring, 0).count, 2);
    ts_colouring_destroy(colouring);

    ASSERT_STATUS(ts_colouring_clear(ts_colouring_create((size_t)-1, 1, NULL)), TS_LIMIT);
    EXPECT(!ts_colouring_create(1, 1, &(ts_colouring_options){.colours = TS_MAX_COLOURS + 1}));
    EXPECT_ERROR(TS_LIMIT, "TS_MAX_COLOURS");
    ts_colouring_destroy(NULL);
}

/* ---- The loop ---- */

/* Any other order of two items that share an entity gives other bits. */
static void mix(ts_indices items, unsigned round, unsigned slot, void *arg)
{
    float *values = arg;
    EXPECT(slot < ts_worker_count());
    for (size_t i = 0; i < items.count; i++) {
        float *first = &values[end_of(items.at[i], 0)], *second = &values[end_of(items.at[i], 1)];
        const float flow = (*first - *second) / 4 + awkward_float(items.at[i] + round);
        *first -= flow;
        *second += flow;
    }
}

static void mix_by_hand(const ts_colouring *colouring, float *values)
{
    for (unsigned round = 0; round < ROUNDS; round++) {
        for (unsigned band = 0; band < ts_colouring_band_count(colouring); band++) {
            mix(ts_colouring_band(colouring, band), round, 0, values);
        }
    }
}

static void expect_as_by_hand(ts_band_fn fn, const ts_pattern_options *options, float *values)
{
    ts_colouring *colouring = tangle(12);
    float serial[ENTITIES] = {0};
    mix_by_hand(colouring, serial);
    EXPECT(ts_colouring_band(colouring, 12).count > 1);
    EXPECT_OK(ts_parallel_for_coloured(colouring, ROUNDS, fn, values, options));
    EXPECT(same_bytes(values, serial, sizeof serial));
    ts_colouring_destroy(colouring);
}

static void mix_everything(void *values) { expect_as_by_hand(mix, NULL, values); }

TEST_IN(ONE_WORKER, a_coloured_loop_has_the_bits_of_a_serial_one_with_any_number_of_workers)
{
    float values[ENTITIES];
    expect_same_bits_everywhere(mix_everything, values, sizeof values);
}

DUAL_TEST(any_grain_and_width_give_those_bits)
{
    for (unsigned i = 0; i < 12; i++) {
        const ts_pattern_options options = {.grain = (size_t)i * i, .max_workers = i % 4};
        expect_as_by_hand(mix, &options, (float[ENTITIES]){0});
    }
}

static void wait_then_mix(ts_indices items, unsigned round, unsigned slot, void *arg)
{
    if (items.at[0] % 16 == 0) {
        EXPECT_OK(ts_join(ts_launch_after(100000, idle_task, NULL, NULL)));
    }
    mix(items, round, slot, arg);
}

static void mix_with_waits(size_t index, void *arg)
{
    (void)index, (void)arg;
    expect_as_by_hand(wait_then_mix, &(ts_pattern_options){.grain = 4}, (float[ENTITIES]){0});
}

/* If runners only spun, those of one loop would hold every worker that another's blocks need. */
TEST(blocks_may_wait_while_more_loops_run_than_there_are_workers)
{
    for (int pinned = 0; pinned < 2; pinned++) {
        ts_scheduler_config config = test_config();
        config.no_migration = pinned;
        test_restart(&config);
        ts_group *group = ts_group_create(NULL);
        ASSERT_OK(ts_group_launch_bulk(group, 9, mix_with_waits, NULL, NULL));
        mix_with_waits(0, NULL);
        ASSERT_OK(ts_group_wait(group));
        ts_group_destroy(group);
    }
}

static void meet_in_band(ts_indices items, unsigned round, unsigned slot, void *arg)
{
    (void)slot;
    counter_meet(arg, (3 * round + items.at[0] / ts_worker_count() + 1) * ts_worker_count());
}

static void meet_under_a_guard(void *colouring)
{
    ts_guarded *object = int_create("object", 0);
    counter met = {0};
    EXPECT(ts_guard_write(object));
    EXPECT_OK(ts_parallel_for_coloured(colouring, ROUNDS, meet_in_band, &met, NULL));
    ts_guard_end();
    EXPECT_EQ(counter_get(&met), 3 * ROUNDS * ts_worker_count());
    ts_guarded_destroy(object);
}

DUAL_TEST_IN(PARALLEL, every_worker_helps_in_every_band_even_under_a_guard)
{
    ts_colouring *colouring = stack_of(3, ts_worker_count());
    meet_under_a_guard(colouring);
    ts_colouring_destroy(colouring);
}

typedef struct crowd {
    counter started;
    counter finished;
} crowd;

static void mix_or_hog(size_t index, void *arg)
{
    crowd *self = arg;
    counter_meet(&self->started, ts_worker_count());
    if (index == 0) {
        mix_everything((float[ENTITIES]){0});
        counter_add(&self->finished, 1);
    }
    counter_wait(&self->finished, 1);
}

TEST_IN(PARALLEL, the_caller_finishes_alone_while_every_other_worker_is_busy)
{
    crowd self = {0};
    ts_group *group = ts_group_create(NULL);
    ASSERT_OK(ts_group_launch_bulk(group, ts_worker_count(), mix_or_hog, &self, NULL));
    ASSERT_OK(ts_group_wait(group));
    ts_group_destroy(group);
}

typedef struct stop {
    uint32_t item;
    ts_token *token; /* NULL: fail instead */
    counter ran;
} stop;

enum { WIDTH = 8 };

static void stop_in_round_one(ts_indices items, unsigned round, unsigned slot, void *arg)
{
    (void)slot;
    stop *self = arg;
    counter_add(&self->ran, 1);
    if (round == 1 && items.at[0] == self->item) {
        self->token ? ts_token_cancel(self->token) : ts_fail(TS_FAILED);
    }
}

DUAL_TEST(a_failure_or_a_token_stops_the_loop_within_its_band)
{
    ts_colouring *colouring = stack_of(3, WIDTH);
    for (int cancel = 0; cancel < 2; cancel++) {
        stop self = {.item = WIDTH + 2, .token = cancel ? ts_token_create() : NULL};
        const ts_pattern_options options = {.name = "solver", .token = self.token};
        const ts_status expected = cancel ? TS_CANCELLED : TS_FAILED;
        EXPECT_STATUS(ts_parallel_for_coloured(colouring, ROUNDS, stop_in_round_one, &self, &options), expected);
        EXPECT_ERROR(expected, "coloured.c");
        EXPECT(counter_get(&self.ran) > 4 * WIDTH && counter_get(&self.ran) <= 5 * WIDTH);
        ts_token_release(self.token);
    }
    ts_colouring_destroy(colouring);
}

DUAL_TEST(a_token_that_skips_no_block_is_not_a_failure)
{
    ts_colouring *colouring = stack_of(2, WIDTH);
    for (size_t item = WIDTH + 1; item < 2 * WIDTH; item++) {
        EXPECT_OK(ts_colouring_remove(colouring, item));
    }
    stop last = {.item = WIDTH, .token = ts_token_create()};
    EXPECT_OK(
        ts_parallel_for_coloured(colouring, 2, stop_in_round_one, &last, &(ts_pattern_options){.token = last.token}));
    EXPECT(ts_token_cancelled(last.token));
    ts_token_release(last.token);
    ts_colouring_destroy(colouring);
}

static void try_to_edit(ts_indices items, unsigned round, unsigned slot, void *colouring)
{
    (void)round, (void)slot;
    EXPECT_STATUS(ts_colouring_remove(colouring, items.at[0]), TS_INVALID);
    EXPECT_STATUS(ts_colouring_clear(colouring), TS_INVALID);
    EXPECT_ERROR(TS_INVALID, "during a loop");
}

TEST(editing_during_a_loop_and_bad_arguments_are_refused)
{
    ts_colouring *colouring = stack_of(2, 2);
    ASSERT_OK(ts_parallel_for_coloured(colouring, 1, try_to_edit, colouring, NULL));
    ASSERT_STATUS(ts_parallel_for_coloured(colouring, 1, NULL, NULL, NULL), TS_INVALID);
    ASSERT_STATUS(ts_parallel_for_coloured(colouring, (unsigned)-1, mix, NULL, NULL), TS_INVALID);
    ASSERT_OK(ts_parallel_for_coloured(colouring, 0, mix, NULL, NULL));
    ASSERT_OK(ts_colouring_clear(colouring));
    ASSERT_OK(ts_parallel_for_coloured(colouring, ROUNDS, mix, NULL, NULL));
    ts_colouring_destroy(colouring);
}

typedef struct editors {
    ts_colouring *colouring;
    counter arrived;
} editors;

static void edit_beside_another(ts_indices items, unsigned round, unsigned slot, void *arg)
{
    (void)round, (void)slot;
    editors *self = arg;
    counter_meet(&self->arrived, 2);
    for (unsigned i = 0; i < 5000; i++) {
        EXPECT_STATUS(ts_colouring_remove(self->colouring, items.at[0]), TS_INVALID);
        EXPECT_STATUS(add_item(self->colouring, items.at[0]), TS_INVALID);
    }
}

TEST_IN(TWO_WORKERS, chunks_that_edit_at_the_same_time_are_all_refused)
{
    editors self = {.colouring = stack_of(1, 2)};
    ASSERT_OK(
        ts_parallel_for_coloured(self.colouring, 1, edit_beside_another, &self, &(ts_pattern_options){.grain = 1}));
    ts_colouring_destroy(self.colouring);
}

static void destroy_it(ts_indices items, unsigned round, unsigned slot, void *colouring)
{
    (void)items, (void)round, (void)slot;
    ts_colouring_destroy(colouring);
}

DEATH_TEST_IN(ONE_WORKER, destroying_a_colouring_during_a_loop_is_fatal, "ts_colouring_destroy", "fix:")
{
    ts_colouring *colouring = stack_of(1, 1);
    ts_parallel_for_coloured(colouring, 1, destroy_it, colouring, NULL);
}

static ts_status recolour_and_count(ts_colouring *colouring)
{
    ts_status status = ts_colouring_clear(colouring);
    for (size_t item = 0; item < 20 && status == TS_OK; item++) {
        status = add_item(colouring, item);
    }
    stop never = {0};
    return status == TS_OK ? ts_parallel_for_coloured(colouring, 1, stop_in_round_one, &never, NULL) : status;
}

static void step(void *colouring) { EXPECT_OK(recolour_and_count(colouring)); }

TEST(colouring_and_looping_stop_allocating)
{
    ts_colouring *colouring = ts_colouring_create(ITEMS, ENTITIES, NULL);
    EXPECT(allocator_goes_quiet(step, colouring));
    ts_colouring_destroy(colouring);
}

static ts_status from_scratch(void)
{
    ts_colouring *colouring = ts_colouring_create(ITEMS, ENTITIES, NULL);
    const ts_status status = recolour_and_count(colouring);
    ts_colouring_destroy(colouring);
    return status;
}

TEST_IN(SERIAL, colouring_survives_a_refusal_at_every_step) { refuse_at_every_step(from_scratch); }

static void count_items(ts_indices items, unsigned round, unsigned slot, void *total)
{
    (void)round, (void)slot;
    counter_add(total, (unsigned)items.count);
}

TEST(the_next_loop_tells_once_of_an_item_that_was_left_out)
{
    counter ran = {0};
    ts_colouring *colouring = ts_colouring_create(2, 9, NULL);
    EXPECT_OK(ts_colouring_add(colouring, 0, NULL, 0));
    EXPECT_STATUS(ts_colouring_add(colouring, 0, NULL, 0), TS_INVALID); /* which loses nothing */
    EXPECT_STATUS(ts_colouring_add(colouring, 1, ((uint32_t[]){0, 1, 2, 3, 4}), 5), TS_LIMIT);
    EXPECT_STATUS(ts_parallel_for_coloured(colouring, 1, count_items, &ran, NULL), TS_LIMIT);
    EXPECT_ERROR(TS_LIMIT, "the loop ran without it");
    EXPECT_OK(ts_parallel_for_coloured(colouring, 1, count_items, &ran, NULL));
    EXPECT_EQ(counter_get(&ran), 2);

    EXPECT_STATUS(ts_colouring_add(colouring, 2, NULL, 0), TS_INVALID);
    EXPECT_OK(ts_colouring_clear(colouring));
    EXPECT_OK(ts_parallel_for_coloured(colouring, 1, count_items, &ran, NULL));
    EXPECT_STATUS(ts_colouring_add(colouring, 2, NULL, 0), TS_INVALID);
    EXPECT_STATUS(ts_parallel_for_coloured(colouring, 1, count_items, &ran, NULL), TS_INVALID);
    ts_colouring_destroy(colouring);
}

#if TS_SAFETY_CHECKS
static void add_and_remove(size_t item, void *colouring)
{
    for (const uint64_t end = ts_now() + TS_SECONDS(30); ts_now() < end;) {
        EXPECT(add_item(colouring, item) == TS_OK && ts_colouring_remove(colouring, item) == TS_OK);
    }
}

DEATH_TEST_IN(NO_SCHEDULER, two_edits_of_a_colouring_at_once_are_fatal, "two callers edit colouring \"contacts\"")
{
    threads_run(2, add_and_remove, ts_colouring_create(ITEMS, ENTITIES, &(ts_colouring_options){.name = "contacts"}));
}
#endif
