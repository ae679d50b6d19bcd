/* The search for a tile size, on scripted times. */
#include "support/test.h"

#include "graph/tuner.h"

#ifndef TS_SHARED /* which hides the library's own functions */

enum { ITEMS = 100000, SETTLING_RUNS = 20 };

typedef uint64_t time_fn(size_t tile);

static uint64_t best_in_the_middle(size_t tile) { return tile == 256 ? 500 : tile == TSI_UNFUSED ? 1000 : 560; }
static uint64_t best_when_small(size_t tile) { return tile == 32 ? 500 : 520 + (tile > 4096 ? 4096 : tile) / 8; }
static uint64_t with_a_cost_for_each_call(size_t tile) { return 500 + 1000000 / tile; }

/* Returns the longest of the times. */
static uint64_t play(tsi_tuner *tuner, time_fn *time_of, unsigned runs, size_t items)
{
    uint64_t longest = 0;
    while (runs-- > 0) {
        const uint64_t time = time_of(tsi_tuner_tile(tuner));
        longest = time > longest ? time : longest;
        tsi_tuner_record(tuner, time * items, items);
    }
    return longest;
}

TEST_IN(NO_SCHEDULER, it_finds_the_best_size_and_never_tries_unfused_where_tiles_pay)
{
    tsi_tuner tuner = {0};
    EXPECT_EQ(play(&tuner, best_in_the_middle, SETTLING_RUNS, ITEMS), 560);
    EXPECT_EQ(tsi_tuner_tile(&tuner), 256);
}

TEST_IN(NO_SCHEDULER, it_runs_unfused_where_calls_are_costly_and_never_tries_the_smallest_tiles)
{
    tsi_tuner tuner = {0};
    EXPECT(play(&tuner, with_a_cost_for_each_call, SETTLING_RUNS, ITEMS) <= with_a_cost_for_each_call(256));
    EXPECT(tsi_tuner_tile(&tuner) == TSI_UNFUSED);
}

TEST_IN(NO_SCHEDULER, one_slow_run_changes_nothing)
{
    for (unsigned slow = 0; slow < SETTLING_RUNS; slow++) {
        tsi_tuner tuner = {0};
        play(&tuner, best_in_the_middle, slow, ITEMS);
        tsi_tuner_record(&tuner, UINT64_C(5000) * ITEMS, ITEMS);
        play(&tuner, best_in_the_middle, SETTLING_RUNS, ITEMS);
        EXPECT_EQ(tsi_tuner_tile(&tuner), 256);
    }
}

TEST_IN(NO_SCHEDULER, it_follows_a_change_and_then_tries_others_ever_more_seldom)
{
    tsi_tuner tuner = {0};
    play(&tuner, with_a_cost_for_each_call, SETTLING_RUNS, ITEMS);
    play(&tuner, best_when_small, 1000, ITEMS);
    unsigned trials = 0;
    for (unsigned run = 0; run < 10000; run++) {
        trials += play(&tuner, best_when_small, 1, ITEMS) != 500;
    }
    EXPECT(trials > 0 && trials < 30);
}

TEST_IN(NO_SCHEDULER, a_very_different_count_starts_a_contest_at_once)
{
    tsi_tuner tuner = {0};
    play(&tuner, best_in_the_middle, SETTLING_RUNS, ITEMS);
    EXPECT_EQ(play(&tuner, best_in_the_middle, 5, ITEMS / 2), 500);
    EXPECT_EQ(play(&tuner, best_in_the_middle, 5, ITEMS / 10), 560);
}

#endif
