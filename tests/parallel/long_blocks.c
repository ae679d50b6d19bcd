/* Other work starts while every seat is in a call that ts cannot cut up. Here such calls last until it has. */
#include "support/patience.h"
#include "support/test.h"

#include <ts/patterns.h>

enum { BLOCKS = 8 };

typedef struct trial {
    ts_priority priority;
    ts_task_fn on_entry;    /* optional: called in each block before it waits, */
    ts_task_fn when_filled; /* and after */
    counter entered;
    counter probes_run;
    counter blocks_run;
} trial;

static void stay_until_probed(trial *self)
{
    if (self->on_entry) {
        self->on_entry(self);
    }
    counter_add(&self->entered, 1);
    EXPECT(counter_reaches(&self->probes_run, 1));
    if (self->when_filled) {
        self->when_filled(self);
    }
    counter_add(&self->blocks_run, 1);
}

static void fold(size_t begin, size_t end, void *partial, void *self)
{
    (void)begin, (void)end, (void)partial;
    stay_until_probed(self);
}

static void combine(void *into, const void *from, void *arg) { (void)into, (void)from, (void)arg; }
static void merge(void *into, const void *from, size_t count, void *arg) { (void)count, combine(into, from, arg); }

static void reduce(void *arg)
{
    const ts_pattern_options options = {.priority = ((trial *)arg)->priority};
    EXPECT_OK(ts_parallel_reduce(BLOCKS, fold, combine, &(char){0}, 1, arg, &options));
}

static void accumulate(void *arg)
{
    const ts_pattern_options options = {.priority = ((trial *)arg)->priority};
    ts_accumulator *accumulator = ts_accumulator_create(1, merge, &(ts_accumulator_options){.slots = BLOCKS});
    EXPECT_OK(ts_parallel_accumulate(accumulator, BLOCKS, fold, &(char){0}, 1, arg, &options));
    ts_accumulator_destroy(accumulator);
}

static void band(ts_indices items, unsigned round, unsigned slot, void *self)
{
    (void)items, (void)round, (void)slot;
    stay_until_probed(self);
}

static void colour(void *arg)
{
    ts_colouring *colouring = ts_colouring_create(BLOCKS, BLOCKS, NULL);
    for (uint32_t i = 0; i < BLOCKS; i++) {
        EXPECT_OK(ts_colouring_add(colouring, i, &i, 1));
    }
    const ts_pattern_options options = {.priority = ((trial *)arg)->priority};
    EXPECT_OK(ts_parallel_for_coloured(colouring, 1, band, arg, &options));
    ts_colouring_destroy(colouring);
}

static void each_item(size_t begin, size_t end, unsigned slot, void *self)
{
    (void)slot;
    for (; begin < end; begin++) {
        stay_until_probed(self);
    }
}

static void split_evenly(void *arg)
{
    const ts_parallel_options options = {.priority = ((trial *)arg)->priority, .balance = TS_BALANCE_EVEN};
    EXPECT_OK(ts_parallel_for(BLOCKS, each_item, arg, &options));
}

/* The caller waits outside ts, so that it does not run the probe. */
static void expect_probe_starts(ts_task_fn busy, trial self, ts_priority probe)
{
    ts_task *task = ts_launch(busy, &self, NULL);
    ck_assert(counter_reaches(&self.entered, ts_worker_count()));
    ASSERT_OK(ts_detach(ts_launch(count_task, &self.probes_run, &(ts_task_options){.priority = probe})));
    ck_assert(counter_reaches(&self.probes_run, 1));
    ASSERT_OK(ts_join(task));
    ck_assert_uint_eq(counter_get(&self.blocks_run), BLOCKS);
}

static void expect_each_priority_starts(ts_task_fn busy, ts_priority priority)
{
    for (ts_priority probe = TS_PRIORITY_HIGH; probe <= TS_PRIORITY_LOW; probe++) {
        expect_probe_starts(busy, (trial){.priority = priority}, probe);
    }
}

#define BLOCK_TEST(name) TEST_IN(ONE_WORKER | TWO_WORKERS, name)

BLOCK_TEST(work_starts_during_the_blocks_of_a_reduction) { expect_each_priority_starts(reduce, TS_PRIORITY_NORMAL); }
BLOCK_TEST(work_starts_during_the_blocks_of_an_accumulation)
{
    expect_each_priority_starts(accumulate, TS_PRIORITY_LOW);
}
BLOCK_TEST(work_starts_during_the_blocks_of_a_coloured_loop) { expect_each_priority_starts(colour, TS_PRIORITY_HIGH); }
BLOCK_TEST(work_starts_during_the_chunks_of_an_even_low_loop)
{
    expect_each_priority_starts(split_evenly, TS_PRIORITY_LOW);
}

static void ask_for_index(void *unused)
{
    (void)unused;
    EXPECT(ts_worker_index() >= 0);
}

BLOCK_TEST(work_starts_during_blocks_that_use_their_worker_index)
{
    expect_probe_starts(reduce, (trial){.on_entry = ask_for_index}, TS_PRIORITY_HIGH);
}

static void launch_probe(void *arg)
{
    trial *self = arg;
    EXPECT_OK(ts_detach(ts_launch(count_task, &self->probes_run, NULL)));
}

DUAL_TEST_IN(ONE_WORKER | TWO_WORKERS, work_that_a_block_launches_starts_during_it)
{
    trial self = {.on_entry = launch_probe};
    reduce(&self);
    while (counter_get(&self.probes_run) < BLOCKS) {
        ts_yield();
    }
}

static void wait_in_every_way(void *unused)
{
    (void)unused;
    counter items = {0};
    EXPECT_OK(ts_join(ts_launch(idle_task, NULL, NULL)));
    EXPECT_OK(ts_parallel_for(100, count_range, &items, NULL));
    EXPECT_EQ(counter_get(&items), 100);
    EXPECT(ts_blocking_begin());
    ts_blocking_end();
    EXPECT_OK(ts_sleep(1, NULL));
    ts_yield();
}

BLOCK_TEST(a_block_whose_seat_has_been_given_away_can_wait)
{
    expect_probe_starts(reduce, (trial){.when_filled = wait_in_every_way}, TS_PRIORITY_HIGH);
}
