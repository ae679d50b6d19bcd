/* Loops that are forecast to be short. Each test sets the forecast, so that no timing decides which path it takes. */
#include "support/test.h"

#ifndef TS_SHARED /* which hides the library's own functions */

#include "parallel/forecast.h"

#include <errno.h>
#include <fenv.h>

enum { ITEMS = 96, TINY_NS = 100, SHORT_NS = 40000 };

static const char site[] = "short_loops.c";

static uintptr_t key_of(ts_range_fn fn) { return tsi_forecast_key(fn, site); }

static void teach(ts_range_fn fn, uint64_t time, int calls)
{
    for (int call = 0; call < calls; call++) {
        tsi_forecast_learn(key_of(fn), ITEMS, &(tsi_sample){.items = ITEMS, .time = time, .was_alone = true});
    }
}

static tsi_outlook outlook_of(ts_range_fn fn, size_t count) { return tsi_forecast_loop(key_of(fn), count).outlook; }

/* The first loop is one that the thread runs on a fiber, as it must once before it runs any on its own stack. */
static ts_status run_forecast(uint64_t time, ts_range_fn fn, void *arg, const ts_parallel_options *options)
{
    EXPECT_OK(ts_parallel_for(1, count_range, &(counter){0}, NULL));
    teach(fn, time, 2000);
    return ts_parallel_for_at(site, ITEMS, fn, arg, options);
}

/* ---- The forecast ---- */

TEST_IN(TWO_WORKERS, a_forecast_follows_the_count_and_rises_at_once)
{
    EXPECT_EQ(outlook_of(count_range, ITEMS), TSI_LOOP_IS_LONG);
    teach(count_range, TINY_NS, 1);
    EXPECT_EQ(outlook_of(count_range, ITEMS), TSI_LOOP_IS_ALONE);
    EXPECT_EQ(outlook_of(count_range, (size_t)ITEMS * 1000), TSI_LOOP_IS_LONG);
    EXPECT_EQ(outlook_of(count_range, ts_worker_count()), TSI_LOOP_IS_LONG);
    EXPECT_EQ(outlook_of(forbidden_range, ITEMS), TSI_LOOP_IS_LONG);
    teach(count_range, 2 * TSI_WORTH_A_WAKE_NS, 1);
    teach(count_range, TINY_NS, 1);
    EXPECT_EQ(outlook_of(count_range, ITEMS), TSI_LOOP_IS_LONG);
}

TEST_IN(TWO_WORKERS, a_loop_that_was_once_heavy_counts_as_long_for_many_calls)
{
    teach(count_range, TINY_NS, 1);
    teach(count_range, 5000000, 1);
    teach(count_range, TINY_NS, 500);
    EXPECT_EQ(outlook_of(count_range, ITEMS), TSI_LOOP_IS_LONG);
    teach(count_range, TINY_NS, 1000);
    EXPECT_EQ(outlook_of(count_range, ITEMS), TSI_LOOP_IS_ALONE);
}

TASK_TEST_IN(TWO_WORKERS, a_short_loop_that_help_slows_goes_without)
{
    enum { TIME_NS = 3000 };
    teach(count_range, TIME_NS, 1);
    for (int call = 0; call < 12; call++) {
        const tsi_sample shared = {.items = ITEMS / 2, .time = TIME_NS / 2, .whole_time = (uint64_t)2 * TIME_NS};
        tsi_forecast_learn(key_of(count_range), ITEMS, &shared);
    }
    for (int call = 0; call < 1000; call++) {
        EXPECT_EQ(outlook_of(count_range, ITEMS), TSI_LOOP_IS_ALONE);
    }
}

/* ---- Running one ---- */

typedef struct record {
    size_t grain;
    counter visits[ITEMS];
    counter chunks;
} record;

static void visit_items(size_t begin, size_t end, unsigned slot, void *arg)
{
    record *self = arg;
    EXPECT(begin < end && end <= ITEMS && slot < ts_worker_count());
    EXPECT(end - begin >= self->grain || end == ITEMS);
    for (size_t i = begin; i < end; i++) {
        counter_add(&self->visits[i], 1);
    }
}

DUAL_TEST_IN(THREADED, a_short_loop_covers_its_range_once_in_whole_grains)
{
    static const size_t grains[] = {0, 5, 50, ITEMS, SIZE_MAX};
    for (size_t i = 0; i < 2 * COUNT_OF(grains); i++) {
        record self = {.grain = grains[i / 2]};
        EXPECT_OK(
            run_forecast(i % 2 ? TINY_NS : SHORT_NS, visit_items, &self, &(ts_parallel_options){.grain = self.grain}));
        for (size_t item = 0; item < ITEMS; item++) {
            EXPECT_EQ(counter_get(&self.visits[item]), 1);
        }
    }
}

static void note_first_chunk(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)slot;
    if (begin == 0) {
        *(size_t *)arg = end;
    }
}

/* A loop that is a task starts with one item. */
DUAL_TEST_IN(THREADED, a_tiny_loop_is_not_made_a_task)
{
    size_t first = 0;
    EXPECT_OK(run_forecast(TINY_NS, note_first_chunk, &first, NULL));
    EXPECT(first > 1);
}

static void expect_an_eighth(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)slot, (void)arg;
    EXPECT(end - begin <= ITEMS / 8);
}

static void run_tiny_loop_in_eighths(void *arg) { EXPECT_OK(run_forecast(TINY_NS, expect_an_eighth, arg, NULL)); }

TEST_IN(EIGHT_WORKERS, no_chunk_of_a_tiny_loop_could_hide_much_of_it_on_any_thread)
{
    run_tiny_loop_in_eighths(NULL);
    outside_thread other;
    thread_start(&other, run_tiny_loop_in_eighths, NULL);
    thread_join(&other);
}

typedef struct surprise {
    const void *caller;
    counter on_caller, elsewhere;
    record record;
} surprise;

/* The caller's first chunk lasts far too long for the forecast. Its next cannot end until help has come. */
static void turn_heavy(size_t begin, size_t end, unsigned slot, void *arg)
{
    surprise *self = arg;
    visit_items(begin, end, slot, &self->record);
    if (thread_id() != self->caller) {
        counter_add(&self->elsewhere, 1);
    } else if (counter_get(&self->record.chunks) == 0) {
        counter_add(&self->record.chunks, 1);
        for (const uint64_t end_at = tsi_os_now() + 2000000; tsi_os_now() < end_at;) {
        }
    } else {
        counter_block(&self->elsewhere, 1);
    }
}

DUAL_TEST_IN(PARALLEL, a_loop_that_outlasts_its_forecast_gets_help)
{
    for (int is_tiny = 0; is_tiny < 2; is_tiny++) {
        surprise self = {.caller = thread_id()};
        EXPECT_OK(run_forecast(is_tiny ? TINY_NS : SHORT_NS, turn_heavy, &self, NULL));
        EXPECT(counter_get(&self.elsewhere) > 0);
        for (size_t item = 0; item < ITEMS; item++) {
            EXPECT_EQ(counter_get(&self.record.visits[item]), 1);
        }
    }
}

static void fail_at_once(size_t begin, size_t end, unsigned slot, void *calls)
{
    (void)begin, (void)end, (void)slot;
    counter_add(calls, 1);
    ts_fail(TS_NO_MEMORY);
}

static void cancel_own_loop(size_t begin, size_t end, unsigned slot, void *token)
{
    (void)end, (void)slot;
    EXPECT(begin == 0 && ts_current_token() == token);
    ts_token_cancel(token);
}

DUAL_TEST_IN(THREADED, a_tiny_loop_fails_and_is_cancelled_like_any_other)
{
    counter calls = {0};
    EXPECT_STATUS(run_forecast(TINY_NS, fail_at_once, &calls, NULL), TS_NO_MEMORY);
    EXPECT_ERROR(TS_NO_MEMORY, site);
    EXPECT_EQ(counter_get(&calls), 1);
    ts_token *token = ts_token_create();
    EXPECT_STATUS(run_forecast(TINY_NS, cancel_own_loop, token, &(ts_parallel_options){.token = token}), TS_CANCELLED);
    ts_token_release(token);
}

static void ask_for_index(void *asked) { counter_add(asked, ts_worker_index() >= 0); }

static void use_all_that_a_chunk_may(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)end, (void)slot;
    const int index = ts_worker_index();
    EXPECT(index >= 0 && index < (int)ts_worker_count());
    if (begin > 0) {
        return;
    }
    EXPECT(ts_scratch(64) != NULL);
    EXPECT_OK(ts_parallel_for(3, count_range, arg, NULL));
    EXPECT_OK(ts_join(ts_launch(count_task, arg, NULL)));
    EXPECT_OK(ts_sleep(1, NULL));
    counter asked = {0};
    EXPECT(ts_worker_index() >= 0);
    ts_task *rival = ts_launch(ask_for_index, &asked, NULL);
    while (counter_get(&asked) == 0) {
        ts_yield();
    }
    EXPECT_OK(ts_join(rival));
    EXPECT(ts_blocking_begin());
    EXPECT_EQ(ts_worker_index(), -1);
    ts_blocking_end();
    thread_set_errno(ERANGE);
    fesetround(FE_UPWARD);
}

DUAL_TEST_IN(THREADED, a_tiny_loops_chunk_may_do_what_any_may_and_leaves_its_caller_as_it_was)
{
    counter calls = {0};
    thread_set_errno(EDOM);
    EXPECT_OK(run_forecast(TINY_NS, use_all_that_a_chunk_may, &calls, NULL));
    EXPECT_EQ(counter_get(&calls), 4);
    EXPECT_EQ(thread_errno(), EDOM);
    EXPECT_EQ(fegetround(), FE_TONEAREST);
}

static void pump(size_t begin, size_t end, unsigned slot, void *calls)
{
    (void)begin, (void)end, (void)slot;
    ts_pump();
    EXPECT_EQ(counter_get(calls), 0);
}

TEST_IN(THREADED, a_tiny_loop_on_the_main_thread_lets_no_main_thread_work_in)
{
    counter calls = {0};
    ts_task *task = ts_launch(count_task, &calls, &(ts_task_options){.affinity = TS_AFFINITY_MAIN});
    EXPECT_OK(run_forecast(TINY_NS, pump, &calls, NULL));
    EXPECT_OK(ts_join(task));
}

static void destroy_scheduler(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)begin, (void)end, (void)slot, (void)arg;
    ts_scheduler_destroy();
}

DEATH_TEST_IN(TWO_WORKERS, a_tiny_loop_cannot_destroy_the_scheduler, "ts_scheduler_destroy was called from a chunk")
{
    run_forecast(TINY_NS, destroy_scheduler, NULL, NULL);
}

enum { LARGE_STACK = 64 << 20 };

static void use_much_stack(size_t begin, size_t end, unsigned slot, void *calls)
{
    volatile char frame[LARGE_STACK / 4];
    for (size_t at = sizeof frame; begin == 0 && at > 0; at -= 4096) {
        frame[at - 1] = 1;
    }
    count_range(begin, end, slot, calls);
}

TEST_IN(ONE_WORKER, a_tiny_loop_gets_its_stack_size_though_the_main_thread_has_less)
{
    ts_scheduler_config config = test_config();
    config.stack_size = LARGE_STACK;
    test_restart(&config);
    counter calls = {0};
    EXPECT_OK(run_forecast(TINY_NS, use_much_stack, &calls, NULL));
    EXPECT_EQ(counter_get(&calls), ITEMS);
}

#endif
