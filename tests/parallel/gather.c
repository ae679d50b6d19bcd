/* Gather and apply. */
#include "parallel/patterns.h"

enum { SOURCES = 3000, TARGETS = 1001, HOT_TARGET = 500 };

/* A third of the messages go to one target, which makes its lists several pages long. */
static size_t target_of(size_t source, unsigned nth)
{
    return nth == 1 ? HOT_TARGET : scrambled(source * 3 + nth, TARGETS);
}

static void post_floats(size_t begin, size_t end, ts_outbox *outbox, void *arg)
{
    (void)arg;
    for (size_t i = begin; i < end; i++) {
        for (unsigned nth = 0; nth < 3; nth++) {
            *(float *)ts_outbox_post(outbox, target_of(i, nth)) = awkward_float(i + nth);
        }
    }
}

static void add_to_target(ts_indices targets, const void *messages, void *totals)
{
    for (size_t i = 0; i < targets.count; i++) {
        ((float *)totals)[targets.at[i]] += ((const float *)messages)[i];
    }
}

static void exchange_floats(void *totals)
{
    EXPECT_OK(ts_parallel_gather_apply(SOURCES, post_floats, TARGETS, add_to_target, sizeof(float), totals, NULL));
}

TEST_IN(ONE_WORKER, applied_floats_have_the_bits_of_a_serial_loop_with_any_number_of_workers)
{
    static float totals[TARGETS], serial[TARGETS];
    expect_same_bits_everywhere(exchange_floats, totals, sizeof totals);
    for (size_t i = 0; i < SOURCES; i++) {
        for (unsigned nth = 0; nth < 3; nth++) {
            serial[target_of(i, nth)] += awkward_float(i + nth);
        }
    }
    EXPECT(same_bytes(totals, serial, sizeof totals));
}

/* Source i posts `size` bytes, each i, to one of the last two targets. */
typedef struct parcels {
    size_t source_count, target_count, size;
    size_t received[2];
    counter gathered;
} parcels;

static void post_parcels(size_t begin, size_t end, ts_outbox *outbox, void *arg)
{
    parcels *self = arg;
    EXPECT_OK(ts_join(ts_launch(idle_task, NULL, NULL)));
    for (size_t i = begin; i < end; i++) {
        const size_t target = self->target_count - 1 - i % 2;
        memset(i % 3 ? ts_outbox_post(outbox, target) : (ts_outbox_post)(outbox, target), (int)i, self->size);
    }
    counter_add(&self->gathered, (unsigned)(end - begin));
}

static void open_parcels(ts_indices targets, const void *messages, void *arg)
{
    parcels *self = arg;
    for (size_t i = 0; i < targets.count; i++) {
        const size_t parity = self->target_count - 1 - targets.at[i];
        unsigned char expected[TS_MAX_PATTERN_VALUE_SIZE];
        memset(expected, (int)(2 * self->received[parity]++ + parity), self->size);
        EXPECT(same_bytes((const char *)messages + i * self->size, expected, self->size));
    }
    EXPECT_EQ((uintptr_t)messages % 16, 0);
    EXPECT_EQ(counter_get(&self->gathered), self->source_count);
}

static ts_status send_parcels(parcels *self, const ts_pattern_options *options)
{
    return ts_parallel_gather_apply(self->source_count, post_parcels, self->target_count, open_parcels, self->size,
                                    self, options);
}

DUAL_TEST(messages_of_any_size_arrive_whole_and_in_order_after_all_are_gathered)
{
    static const size_t sizes[] = {0, 1, 3, 16, 100, TS_MAX_PATTERN_VALUE_SIZE};
    static const size_t target_counts[] = {2, 17, UINT32_MAX};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        parcels self = {.source_count = 2500, .target_count = target_counts[i % 3], .size = sizes[i]};
        EXPECT_OK(send_parcels(&self, &(ts_pattern_options){.grain = i % 2 ? 1 : 2500}));
        EXPECT_EQ(self.received[0], 1250);
        EXPECT_EQ(self.received[1], 1250);
    }
    EXPECT_OK(send_parcels(&(parcels){0}, NULL));
}

DUAL_TEST(a_post_out_of_range_is_named_and_nothing_is_applied)
{
    static const float zeros[TARGETS];
    float totals[TARGETS] = {0};
    EXPECT_STATUS(ts_parallel_gather_apply(SOURCES, post_floats, TARGETS - 1, add_to_target, 4, totals, NULL),
                  TS_INVALID);
    EXPECT_ERROR(TS_INVALID, "posted to target 1000, and there are 1000");
    EXPECT_STATUS(ts_parallel_gather_apply(SOURCES, post_floats, 0, add_to_target, 4, totals, NULL), TS_INVALID);
    EXPECT(same_bytes(totals, zeros, sizeof totals));
}

TEST(bad_arguments_to_gather_and_apply_are_refused)
{
    EXPECT_STATUS(ts_parallel_gather_apply(1, post_floats, 1, NULL, 4, NULL, NULL), TS_INVALID);
    EXPECT_ERROR(TS_INVALID, "apply is NULL");
    EXPECT_STATUS(send_parcels(&(parcels){.source_count = (size_t)-1}, NULL), TS_INVALID);
    EXPECT_STATUS(send_parcels(&(parcels){.target_count = (size_t)UINT32_MAX + 1}, NULL), TS_LIMIT);
    EXPECT_STATUS(send_parcels(&(parcels){.size = TS_MAX_PATTERN_VALUE_SIZE + 1}, NULL), TS_LIMIT);
}

typedef struct interrupted {
    ts_token *token;
    counter applied;
} interrupted;

static void count_and_cancel(ts_indices targets, const void *messages, void *arg)
{
    (void)messages;
    interrupted *self = arg;
    counter_add(&self->applied, (unsigned)targets.count);
    ts_token_cancel(self->token);
}

DUAL_TEST(a_token_stops_all_the_messages_or_none)
{
    interrupted self = {.token = ts_token_create()};
    const ts_pattern_options options = {.token = self.token};
    for (int i = 0; i < 2; i++) {
        EXPECT_STATUS(ts_parallel_gather_apply(SOURCES, post_floats, TARGETS, count_and_cancel, 4, &self, &options),
                      i == 0 ? TS_OK : TS_CANCELLED);
        EXPECT_EQ(counter_get(&self.applied), 3 * SOURCES);
    }
    ts_token_release(self.token);
}

static void fail_to_apply(ts_indices targets, const void *messages, void *arg)
{
    (void)targets, (void)messages, (void)arg;
    ts_fail(TS_FAILED);
}

DUAL_TEST(a_failed_apply_frees_the_messages_that_remain)
{
    EXPECT_STATUS(ts_parallel_gather_apply(SOURCES, post_floats, TARGETS, fail_to_apply, 4, NULL, NULL), TS_FAILED);
}

static void exchange_a_few(void *totals)
{
    EXPECT_OK(ts_parallel_gather_apply(8, post_floats, TARGETS, add_to_target, sizeof(float), totals, NULL));
}

TEST(gathering_stops_allocating)
{
    float totals[TARGETS] = {0};
    EXPECT(allocator_goes_quiet(exchange_a_few, totals));
}

static ts_status exchange_large_messages(void)
{
    interrupted self = {0};
    const ts_status status = ts_parallel_gather_apply(100, post_floats, TARGETS, count_and_cancel, 1000, &self, NULL);
    EXPECT_EQ(counter_get(&self.applied), status == TS_OK ? 300 : 0);
    return status;
}

TEST_IN(SERIAL, with_no_memory_nothing_is_applied) { refuse_at_every_step(exchange_large_messages); }

#if TS_SAFETY_CHECKS
static void post_range(size_t begin, size_t end, unsigned slot, void *outbox)
{
    (void)slot;
    post_floats(begin, end, outbox, NULL);
}

static void post_from_a_loop(size_t begin, size_t end, ts_outbox *outbox, void *arg)
{
    (void)arg;
    EXPECT_OK(ts_parallel_for(end - begin, post_range, outbox, &(ts_parallel_options){.name = "inner"}));
}

static void post_body(void *const objects[], void *outbox)
{
    (void)objects;
    post_floats(0, 1, outbox, NULL);
}

static void post_from_an_access(size_t begin, size_t end, ts_outbox *outbox, void *arg)
{
    (void)begin, (void)end, (void)arg;
    EXPECT_OK(ts_access(TS_NO_USES, post_body, outbox, NULL));
}

static void count_messages(ts_indices targets, const void *messages, void *total)
{
    (void)messages;
    counter_add(total, (unsigned)targets.count);
}

DEATH_TEST_IN(SERIAL, a_nested_loop_may_not_post, "a chunk of loop \"inner\"", "that another callback was given")
{
    ts_parallel_gather_apply(1, post_from_a_loop, TARGETS, count_messages, sizeof(float), &(counter){0}, NULL);
}

TEST(an_access_in_a_gather_may_post)
{
    counter applied = {0};
    EXPECT_OK(ts_parallel_gather_apply(1, post_from_an_access, TARGETS, count_messages, sizeof(float), &applied, NULL));
    EXPECT_EQ(counter_get(&applied), 3);
}
#endif
