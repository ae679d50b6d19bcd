#include "journal/journals.h"

#include <stdlib.h>

static const ts_recorder_options parallel = {.parallel = true};

DUAL_TEST(recorders_apply_in_creation_order_and_keep_their_own)
{
    const page p = page_create(NULL, NULL);
    ts_recorder *second = ts_deferred_create_recorder(p.deferred, &parallel);
    ts_recorder *third = ts_deferred_create_recorder(p.deferred, NULL);
    stage_letters(third, "x");
    stage_letters(p.recorder, "ab");
    stage_letters(second, "m");
    stage_letters(third, "yz");
    stage_letters(p.recorder, "c");
    EXPECT_LETTERS(p.object, "");
    EXPECT_OK(ts_deferred_commit(p.deferred, NULL));
    EXPECT_LETTERS(p.object, "abcmxyz");
    ts_recorder_destroy(second);
    ts_recorder_destroy(third);
    page_destroy(p);
}

TEST(a_released_recorder_keeps_its_commands_and_its_place)
{
    page p = page_create(NULL, NULL);
    ts_recorder *second = ts_deferred_create_recorder(p.deferred, NULL);
    stage_letters(second, "b");
    stage_letters(p.recorder, "a");
    ts_recorder_destroy(p.recorder);
    p.recorder = ts_deferred_create_recorder(p.deferred, NULL);
    stage_letters(p.recorder, "c");
    ts_recorder_destroy(second);
    ASSERT_OK(ts_deferred_commit(p.deferred, NULL));
    EXPECT_LETTERS(p.object, "abc");
    page_destroy(p);
}

TEST(a_recorder_may_be_released_after_its_journal)
{
    const page p = page_create(NULL, &(ts_recorder_options){.name = "late"});
    stage_letters(p.recorder, "a");
    ASSERT_OK(ts_deferred_commit(p.deferred, NULL));
    ts_deferred_destroy(p.deferred);
    ASSERT_STATUS(ts_stage(p.recorder, idle_command, "", 1, NULL), TS_INVALID);
    EXPECT_ERROR(TS_INVALID, "recorder \"late\"");
    EXPECT_ERROR(TS_INVALID, "has been destroyed");
    page_destroy((page){.object = p.object, .recorder = p.recorder});
}

enum { DOOMED = 50 };

static void destroy_recorder_at(size_t index, void *recorders)
{
    ts_recorder_destroy(((ts_recorder **)recorders)[index]);
}

TEST(recorders_may_be_released_while_their_journal_is_destroyed)
{
    ts_group *group = ts_group_create(NULL);
    for (int round = 0; round < 200; round++) {
        const page p = page_create(NULL, NULL);
        ts_recorder *recorders[DOOMED];
        for (size_t i = 0; i < DOOMED; i++) {
            recorders[i] = ts_deferred_create_recorder(p.deferred, NULL);
            stage_letters(recorders[i], "x");
        }
        ASSERT_OK(ts_deferred_commit(p.deferred, NULL));
        ck_assert_uint_eq(strlen(text_of(p.object).letters), DOOMED);
        ASSERT_OK(ts_group_launch_bulk(group, DOOMED, destroy_recorder_at, (void *)recorders, NULL));
        page_destroy(p);
        ASSERT_OK(ts_group_wait(group));
    }
    ts_group_destroy(group);
}

TEST_IN(NO_SCHEDULER, staging_and_committing_need_no_scheduler)
{
    const page p = page_create(NULL, &parallel);
    stage_letters(p.recorder, "a");
    ASSERT_OK(ts_deferred_commit(p.deferred, NULL));
    EXPECT_LETTERS(p.object, "a");
    page_destroy(p);
}

/* ---- Payloads ---- */

typedef struct sized {
    size_t size;
    size_t alignment;
    counter *checked;
    unsigned char bytes[];
} sized;

static void check_sized(void *value, void *payload)
{
    (void)value;
    const sized *self = payload;
    size_t wrong = 0;
    for (size_t i = 0; i < self->size; i++) {
        wrong += self->bytes[i] != (unsigned char)(i + self->size);
    }
    EXPECT_EQ(wrong, 0);
    EXPECT_EQ((uintptr_t)payload % self->alignment, 0);
    counter_add(self->checked, 1);
}

static void fill_sized(sized *self, size_t size, size_t alignment, counter *checked)
{
    self->size = size;
    self->alignment = alignment ? alignment : 16;
    self->checked = checked;
    for (size_t i = 0; i < size; i++) {
        self->bytes[i] = (unsigned char)(i + size);
    }
}

TEST_IN(SERIAL, payloads_of_any_size_and_alignment_arrive_whole)
{
    static const size_t sizes[] = {0, 1, 8, 9, 1000, 2023, 2024, 2025, 4056, 4057, 8192, 100000};
    static const size_t alignments[] = {0, 1, 16, 32, 64, 2048, 4096, 65536};
    const page p = page_create(NULL, NULL);
    sized *copy = malloc(sizeof *copy + 100000);
    counter checked = {0};
    for (size_t i = 0; i < COUNT_OF(sizes) * COUNT_OF(alignments); i++) {
        const size_t size = sizes[i % COUNT_OF(sizes)];
        const ts_stage_options options = {.alignment = alignments[i / COUNT_OF(sizes)]};
        fill_sized(copy, size, options.alignment, &checked);
        EXPECT_OK(ts_stage(p.recorder, check_sized, copy, sizeof *copy + size, options.alignment ? &options : NULL));
        sized *in_place = ts_stage_begin(p.recorder, check_sized, sizeof *in_place + size, &options);
        fill_sized(in_place, size, options.alignment, &checked);
        ts_stage_end(in_place);
    }
    free(copy);
    ASSERT_OK(ts_deferred_commit(p.deferred, NULL));
    ck_assert_uint_eq(counter_get(&checked), 2 * COUNT_OF(sizes) * COUNT_OF(alignments));
    page_destroy(p);
}

TEST(a_destructor_runs_once_whether_committed_or_discarded)
{
    const page p = page_create(NULL, NULL);
    tally counts = {0};
    ASSERT_OK(stage_tally(p.recorder, &counts));
    ASSERT_OK(ts_deferred_commit(p.deferred, NULL));
    ASSERT_OK(stage_tally(p.recorder, &counts));
    ASSERT_OK(ts_deferred_discard(p.deferred));
    ASSERT_OK(ts_deferred_commit(p.deferred, NULL));
    page_destroy(p);
    ck_assert_uint_eq(counter_get(&counts.applied), 1);
    ck_assert_uint_eq(counter_get(&counts.destroyed), 2);
}

TEST(a_command_that_is_being_built_lands_whole_in_a_later_batch)
{
    const page p = page_create(NULL, NULL);
    stage_letters(p.recorder, "a");
    char *letter = TS_STAGE_BEGIN(append, (TS_RECORDER(Text)){p.recorder}, NULL);
    *letter = '?';
    ASSERT_OK(ts_deferred_commit(p.deferred, NULL));
    EXPECT_LETTERS(p.object, "a");
    *letter = 'b';
    ts_stage_end(letter);
    ASSERT_OK(ts_deferred_commit(p.deferred, NULL));
    EXPECT_LETTERS(p.object, "ab");
    page_destroy(p);
}

TEST(an_abandoned_command_leaves_nothing_behind)
{
    const page p = page_create(&(ts_deferred_options){.max_bytes = 4 * TS_JOURNAL_BLOCK_SIZE}, NULL);
    const ts_stage_options options = {.destroy = forbidden_task};
    for (size_t i = 0; i < 100; i++) {
        void *payload = ts_stage_begin(p.recorder, tally_apply, 1 + i % 2 * 10000, &options);
        ck_assert_ptr_nonnull(payload);
        ts_stage_abandon(payload);
    }
    stage_letters(p.recorder, "a");
    ASSERT_OK(ts_deferred_commit(p.deferred, NULL));
    EXPECT_LETTERS(p.object, "a");
    page_destroy(p);
}

static void build_across_a_wait(size_t index, void *recorder)
{
    (void)index;
    char *letter = TS_STAGE_BEGIN(append, (TS_RECORDER(Text)){recorder}, NULL);
    EXPECT_OK(ts_sleep(1, NULL));
    stage_letters(recorder, "x");
    *letter = 'x';
    ts_stage_end(letter);
}

TEST(a_parallel_recorder_lets_its_producers_wait_and_stage_while_they_build)
{
    const page p = page_create(NULL, &parallel);
    ts_group *group = ts_group_create(NULL);
    ASSERT_OK(ts_group_launch_bulk(group, 30, build_across_a_wait, p.recorder, NULL));
    ts_group_destroy(group);
    ASSERT_OK(ts_deferred_commit(p.deferred, NULL));
    ck_assert_uint_eq(strspn(text_of(p.object).letters, "x"), 60);
    page_destroy(p);
}

static void stage_tallies(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)slot;
    void *const *both = arg;
    for (; begin < end; begin++) {
        EXPECT_OK(stage_tally(both[0], both[1]));
    }
}

TEST_IN(ONE_WORKER, a_parallel_recorder_outlives_a_change_of_workers)
{
    const page p = page_create(NULL, &parallel);
    ts_scheduler_config config = test_config();
    config.workers = 8;
    test_restart(&config);
    tally counts = {0};
    ASSERT_OK(ts_parallel_for(5000, stage_tallies, (void *[]){p.recorder, &counts}, NULL));
    ASSERT_OK(ts_deferred_commit(p.deferred, NULL));
    ck_assert_uint_eq(counter_get(&counts.applied), 5000);
    page_destroy(p);
}

/* ---- Keys ---- */

enum { KEYS = 3001 }; /* a prime, so that any stride visits them all */

static void expect_next_key(void *value, void *payload) { EXPECT_EQ(*(size_t *)payload, (*(int *)value)++ % KEYS); }

typedef struct shuffle {
    ts_recorder *recorder;
    size_t stride;
} shuffle;

static void stage_keys(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)slot;
    const shuffle *order = arg;
    for (; begin < end; begin++) {
        const size_t place = begin * order->stride % KEYS;
        const ts_stage_options options = {.key = (uint64_t)place << 52};
        EXPECT_OK(ts_stage(order->recorder, expect_next_key, &place, sizeof place, place ? &options : NULL));
    }
}

TEST(keys_give_the_same_order_on_any_number_of_workers)
{
    static const size_t strides[] = {1, KEYS - 1, 1237};
    ts_guarded *next = int_create("next", 0);
    ts_deferred *deferred = ts_deferred_create(next, NULL);
    ts_recorder *recorder =
        ts_deferred_create_recorder(deferred, &(ts_recorder_options){.parallel = true, .sorted = true});
    for (size_t i = 0; i < COUNT_OF(strides); i++) {
        ASSERT_OK(ts_parallel_for(KEYS, stage_keys, &(shuffle){recorder, strides[i]},
                                  &(ts_parallel_options){.balance = TS_BALANCE_SINGLE, .grain = 7}));
        ASSERT_OK(ts_deferred_commit(deferred, NULL));
    }
    ck_assert_int_eq(int_read(next), KEYS * COUNT_OF(strides));
    page_destroy((page){next, deferred, recorder});
}

#if TS_SAFETY_CHECKS
DEATH_TEST_IN(ONE_WORKER, a_repeated_key_is_fatal, "recorder \"hits\"", "have the key 7")
{
    const page p = page_create(NULL, &(ts_recorder_options){.name = "hits", .sorted = true});
    for (uint64_t i = 0; i < 3; i++) {
        ts_stage(p.recorder, idle_command, NULL, 0, &(ts_stage_options){.key = 7 - i % 2});
    }
    ts_deferred_commit(p.deferred, NULL);
}
#endif

/* ---- Memory ---- */

/* From before the refusal, whose message may start a pool of its own. */
static size_t live_bytes_when_full;

static size_t stage_until_refused(ts_recorder *recorder)
{
    static const char payload[48];
    size_t count = 0;
    while (ts_stage(recorder, idle_command, payload, sizeof payload, NULL) == TS_OK) {
        count++;
        live_bytes_when_full = allocator_live_bytes();
    }
    return count;
}

TEST(a_journal_that_nobody_commits_reaches_its_limit)
{
    const size_t limit = 8 * TS_JOURNAL_BLOCK_SIZE;
    const page p = page_create(&(ts_deferred_options){.max_bytes = limit}, NULL);
    ts_recorder *other = ts_deferred_create_recorder(p.deferred, NULL);
    const size_t before = allocator_live_bytes();
    const size_t count = stage_until_refused(p.recorder);
    EXPECT_ERROR(TS_LIMIT, "Deferred \"page\"");
    EXPECT_ERROR(TS_LIMIT, "max_bytes of 65536");
    ck_assert_uint_gt(count * 48, limit / 2);
    ck_assert_uint_lt(live_bytes_when_full - before, limit + limit / 8);

    tally counts = {0};
    ASSERT_STATUS(stage_tally(other, &counts), TS_LIMIT);
    ASSERT_STATUS(ts_deferred_commit(p.deferred, NULL), TS_LIMIT);
    ck_assert_uint_eq(stage_until_refused(other), count);
    ASSERT_OK(ts_deferred_discard(p.deferred));
    ts_recorder_destroy(other);
    page_destroy(p);
    ck_assert_uint_eq(counter_get(&counts.applied) + counter_get(&counts.destroyed), 0);
}

static void add_one(void *value, void *payload)
{
    (void)payload;
    ++*(int *)value;
}

/* It has several frames, since the blocks of a recorder that stages little must stay small. */
TEST_IN(ONE_WORKER, many_recorders_with_one_small_command_each_fit_the_default_limit)
{
    enum { RECORDERS = 40000, FRAMES = 10 };
    static ts_recorder *recorders[RECORDERS];
    static const char payload[200];
    ts_guarded *total = int_create("total", 0);
    ts_deferred *deferred = ts_deferred_create(total, NULL);
    for (size_t i = 0; i < RECORDERS; i++) {
        recorders[i] = ts_deferred_create_recorder(deferred, NULL);
    }
    const size_t before = allocator_live_bytes();
    for (int frame = 0; frame < FRAMES; frame++) {
        for (size_t i = 0; i < RECORDERS; i++) {
            (void)ts_stage(recorders[i], add_one, payload, sizeof payload, NULL);
        }
        ASSERT_OK(ts_deferred_commit(deferred, NULL));
    }
    ck_assert_int_eq(int_read(total), RECORDERS * FRAMES);
    ck_assert_uint_lt(allocator_live_bytes() - before, (size_t)RECORDERS * 1024);
    for (size_t i = 0; i < RECORDERS; i++) {
        ts_recorder_destroy(recorders[i]);
    }
    page_destroy((page){.object = total, .deferred = deferred});
}

/* Those of the second round take over the lanes of the first. */
TEST_IN(ONE_WORKER, many_open_commands_fit_the_default_limit_and_reuse_their_lanes)
{
    enum { OPEN = 40000 };
    static void *open[OPEN];
    ts_guarded *total = int_create("total", 0);
    ts_deferred *deferred = ts_deferred_create(total, NULL);
    ts_recorder *recorder = ts_deferred_create_recorder(deferred, &parallel);
    size_t live_bytes[2];
    for (size_t round = 0; round < COUNT_OF(live_bytes); round++) {
        for (size_t i = 0; i < OPEN; i++) {
            open[i] = ts_stage_begin(recorder, add_one, 1, NULL);
            (void)ts_stage(recorder, add_one, "", 1, NULL);
        }
        live_bytes[round] = allocator_live_bytes();
        for (size_t i = 0; i < OPEN; i++) {
            (i % 2 ? ts_stage_end : ts_stage_abandon)(open[i]);
        }
        ASSERT_OK(ts_deferred_commit(deferred, NULL));
    }
    ck_assert_int_eq(int_read(total), 3 * OPEN);
    ck_assert_uint_le(live_bytes[1], live_bytes[0] + live_bytes[0] / 10);
    page_destroy((page){total, deferred, recorder});
}

TEST_IN(ONE_WORKER, a_huge_payload_is_refused_at_once)
{
    const page p = page_create(NULL, NULL);
    static const size_t sizes[] = {TS_JOURNAL_DEFAULT_MAX_BYTES, SIZE_MAX / 2, SIZE_MAX - 8, SIZE_MAX};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        ck_assert_ptr_null(ts_stage_begin(p.recorder, idle_command, sizes[i], NULL));
        EXPECT_ERROR(TS_LIMIT, "max_bytes");
    }
    ASSERT_STATUS(ts_stage(p.recorder, idle_command, "", 1, &(ts_stage_options){.alignment = SIZE_MAX / 2 + 1}),
                  TS_LIMIT);
    page_destroy(p);
}

TEST_IN(ONE_WORKER, spare_blocks_of_many_sizes_do_not_pile_up)
{
    const size_t limit = (size_t)1 << 20;
    const page p = page_create(&(ts_deferred_options){.max_bytes = limit}, NULL);
    ck_assert_ptr_null(ts_stage_begin(p.recorder, idle_command, 2 * limit, NULL)); /* fills the pool for refusals */
    ASSERT_STATUS(ts_deferred_commit(p.deferred, NULL), TS_LIMIT);
    const size_t before = allocator_live_bytes();
    for (size_t size = 3000; size < limit / 2; size *= 2) {
        for (void *payload; (payload = ts_stage_begin(p.recorder, idle_command, size, NULL)) != NULL;) {
            ts_stage_end(payload);
        }
        ASSERT_STATUS(ts_deferred_commit(p.deferred, NULL), TS_LIMIT);
        ck_assert_uint_lt(allocator_live_bytes() - before, 2 * limit + limit / 8);
    }
    page_destroy(p);
}

TEST_IN(SERIAL, running_out_of_memory_loses_nothing)
{
    const page p = page_create(NULL, NULL);
    stage_letters(p.recorder, "a");
    allocator_refuse_after(0);
    ck_assert_ptr_null(ts_stage_begin(p.recorder, idle_command, 10000, NULL));
    EXPECT_ERROR(TS_NO_MEMORY, "no memory for the command");
    stage_until_refused(p.recorder);
    EXPECT_ERROR(TS_NO_MEMORY, "no memory for the command");
    ASSERT_STATUS(ts_deferred_commit(p.deferred, NULL), TS_NO_MEMORY);
    allocator_refuse_after(ALLOCATOR_NEVER);
    stage_letters(p.recorder, "b");
    ASSERT_OK(ts_deferred_commit(p.deferred, NULL));
    EXPECT_LETTERS(p.object, "ab");
    page_destroy(p);
}

static void stage_a_frame(void *arg)
{
    static const char large[20000];
    const page *p = arg;
    tally counts = {0};
    ts_recorder *brief = ts_deferred_create_recorder(p->deferred, NULL);
    EXPECT_OK(ts_stage(brief, idle_command, large, sizeof large, NULL));
    ts_recorder_destroy(brief);
    EXPECT_OK(ts_parallel_for(150, stage_tallies, (void *[]){p->recorder, &counts}, NULL));
    EXPECT_OK(ts_deferred_commit(p->deferred, NULL));
}

TEST(the_steady_state_allocates_nothing)
{
    page p = page_create(NULL, &parallel);
    ck_assert(allocator_goes_quiet(stage_a_frame, &p));
    page_destroy(p);
}

/* ---- Mistakes ---- */

TEST_IN(ONE_WORKER, bad_arguments_are_named)
{
    const page p = page_create(NULL, NULL);
    ASSERT_STATUS(ts_stage(p.recorder, NULL, "", 1, NULL), TS_INVALID);
    EXPECT_ERROR(TS_INVALID, "fn is NULL");
    ASSERT_STATUS(ts_stage(p.recorder, idle_command, NULL, 1, NULL), TS_INVALID);
    EXPECT_ERROR(TS_INVALID, "payload is NULL");
    ASSERT_STATUS(ts_stage(p.recorder, idle_command, "", 1, &(ts_stage_options){.alignment = 24}), TS_INVALID);
    EXPECT_ERROR(TS_INVALID, "power of two");
    ASSERT_STATUS(ts_stage(p.recorder, idle_command, "", 1, &(ts_stage_options){.key = 1}), TS_INVALID);
    EXPECT_ERROR(TS_INVALID, "not sorted");

    ts_deferred *missing = ts_deferred_create(p.object, &(ts_deferred_options){.max_bytes = 100});
    ASSERT_STATUS(ts_stage(ts_deferred_create_recorder(missing, NULL), idle_command, "", 1, NULL), TS_INVALID);
    ASSERT_STATUS(ts_deferred_commit(missing, NULL), TS_INVALID);
    ASSERT_STATUS(ts_join(ts_deferred_commit_async(missing, NULL)), TS_INVALID);
    EXPECT_ERROR(TS_INVALID, "less than one block");
    ts_stage_end(NULL);
    ts_stage_abandon(NULL);
    page_destroy((page){0});
    page_destroy(p);
}

DEATH_TEST_IN(ONE_WORKER, a_second_producer_is_fatal, "recorder \"solo\"", "make this one parallel")
{
    const page p = page_create(NULL, &(ts_recorder_options){.name = "solo"});
    EXPECT(ts_stage_begin(p.recorder, idle_command, 1, NULL) != NULL);
    stage_letters(p.recorder, "a");
}

DEATH_TEST_IN(ONE_WORKER, ending_a_command_twice_is_fatal, "ts_stage_end", "ended already")
{
    void *payload = ts_stage_begin(page_create(NULL, NULL).recorder, idle_command, 1, NULL);
    ts_stage_end(payload);
    ts_stage_end(payload);
}

DEATH_TEST_IN(ONE_WORKER, releasing_in_the_middle_of_a_command_is_fatal, "ts_recorder_destroy", "is being staged")
{
    const page p = page_create(NULL, NULL);
    EXPECT(ts_stage_begin(p.recorder, idle_command, 1, NULL) != NULL);
    ts_recorder_destroy(p.recorder);
}

#if TS_SAFETY_CHECKS
DEATH_TEST_IN(ONE_WORKER, staging_on_a_released_recorder_is_fatal, "released handle", "ts_stage", "recorder \"gone\"")
{
    const page p = page_create(NULL, &(ts_recorder_options){.name = "gone"});
    stage_letters(p.recorder, "a");
    ts_recorder_destroy(p.recorder);
    stage_letters(p.recorder, "b");
}
#endif

static void forbidden_command(void *value, void *payload) { (void)value, forbidden_task(payload); }

/* In a large batch a recorder's blocks are small, so the draft gets one that the next command does not fit. */
TEST_IN(ONE_WORKER, a_block_that_an_abandoned_command_left_empty_is_passed_over)
{
    static const char filler[1000];
    const page p = page_create(NULL, NULL);
    ts_recorder *quiet = ts_deferred_create_recorder(p.deferred, NULL);
    for (int i = 0; i < 600; i++) {
        ASSERT_OK(ts_stage(p.recorder, idle_command, filler, sizeof filler, NULL));
    }
    ASSERT_OK(ts_stage(quiet, idle_command, filler, 200, NULL));
    ts_stage_abandon(ts_stage_begin(quiet, forbidden_command, 64, NULL));
    ASSERT_OK(ts_stage(quiet, idle_command, filler, 400, NULL));
    stage_letters(quiet, "z");
    ASSERT_OK(ts_deferred_commit(p.deferred, NULL));
    EXPECT_LETTERS(p.object, "z");
    ts_recorder_destroy(quiet);
    page_destroy(p);
}
