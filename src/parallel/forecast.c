/* Help costs a loop about a microsecond, and a wake-up costs ten. Whether that pays must be decided before the first
 * item, which may be long. So each thread remembers the time for an item in the loops that it has called lately.
 *
 * A wrong forecast loses little. It rises at once and falls slowly. A loop that outlasts it gets all its help after the
 * chunk that shows this, and is then taken for long for many calls, since it may be one that is only sometimes heavy.
 * A loop with no more items than workers would lose most by that, so it counts as long unless they are many and tiny.
 *
 * What help costs depends on how far apart the cores are, and on the loop's data. So a short loop that keeps taking
 * longer with help than it does alone goes without for a while.
 *
 * A short loop wakes nobody. But once such loops have come close together for as long as a long one takes, the next
 * counts as long. The threads that it wakes then stay awake for those that follow. */
#include "parallel/forecast.h"

#include "base/hash.h"
#include "scheduler/scheduler.h"

enum {
    ENTRIES = 32,
    DISTRUSTED_CALLS = 1000,
    MOST_LOSSES = 12,
    UNHELPED_CALLS = 2000,
    SURPRISE_NS = 4 * TSI_WORTH_A_WAKE_NS,
    MANY_ITEMS = 16,
    TINY_ITEM_NS = 50,
    CLOSE_NS = 100000,  /* as long as an idle thread spins */
    BLURRED_NS = 10000, /* Below this, the cost of the help is much of a shared loop's time. */
    TRIAL_PERIOD = 64,  /* So one such call in this many runs alone. */
};

typedef struct entry {
    uintptr_t key;
    float item_ns;
    uint16_t distrust; /* calls left that count as long */
    uint16_t unhelped; /* calls left that run alone */
    uint8_t calls;
    uint8_t losses; /* how many more of its shared calls have lately lost than won */
} entry;

static TSI_THREAD_LOCAL struct memory {
    entry entries[ENTRIES];
    uint64_t last_unhelped; /* when a short loop last found a worker asleep, */
    uint64_t unhelped_ns;   /* and the work of the run of such loops that it was in */
} memory;

static entry *entry_for(uintptr_t key) { return &memory.entries[tsi_hash(key) % ENTRIES]; }

static bool has_earned_a_wake(uint64_t time)
{
    const uint64_t now = tsi_rough_now();
    memory.unhelped_ns = time + (now - memory.last_unhelped < CLOSE_NS + time ? memory.unhelped_ns : 0);
    memory.last_unhelped = now;
    const bool has = memory.unhelped_ns > 2 * (uint64_t)TSI_WORTH_A_WAKE_NS;
    memory.unhelped_ns = has ? 0 : memory.unhelped_ns;
    return has;
}

/* Only the end of a chunk can show that the loop has turned heavy. So there are as many as keep it within a tenth of
 * its serial time; and the most if it is so tiny that no number would, since they cost under 200 ns in all. */
static tsi_forecast alone(unsigned time)
{
    enum { TINY_NS = 350, FOR_TWO_NS = 600, FOR_EACH_MORE_NS = 400 };
    const unsigned affordable = time > FOR_TWO_NS ? 2 + (time - FOR_TWO_NS) / FOR_EACH_MORE_NS : 2;
    const bool has_most = time < TINY_NS || affordable > TSI_MOST_LONE_CHUNKS;
    return (tsi_forecast){TSI_LOOP_IS_ALONE, 1, has_most ? TSI_MOST_LONE_CHUNKS : affordable};
}

TSI_NOINLINE tsi_forecast tsi_forecast_loop(uintptr_t key, size_t count)
{
    entry *known = entry_for(key);
    const float time = known->item_ns * (float)(ptrdiff_t)count;
    const bool has_an_item_a_thread =
        count <= tsi_concurrency() && (count < MANY_ITEMS || known->item_ns > TINY_ITEM_NS);
    if (known->key != key || known->distrust > 0 || time >= TSI_WORTH_A_WAKE_NS || has_an_item_a_thread) {
        return (tsi_forecast){.outlook = TSI_LOOP_IS_LONG};
    }
    const unsigned runners = (unsigned)time / TSI_WORTH_A_RUNNER_NS;
    known->unhelped = (uint16_t)(known->unhelped - (known->unhelped > 0));
    if (runners < 2 || (time < BLURRED_NS && (known->unhelped > 0 || ++known->calls % TRIAL_PERIOD == 0))) {
        return alone((unsigned)time);
    }
    const size_t asleep = tsi_sleeping_seats() - (!tsi_this_thread.seat && tsi_any_seat_sleeps()); /* one is its own */
    const size_t awake = tsi_concurrency() - asleep;
    if (asleep > 0 && awake < runners && has_earned_a_wake((uint64_t)time)) {
        return (tsi_forecast){.outlook = TSI_LOOP_IS_LONG};
    }
    return awake > 1 ? (tsi_forecast){TSI_LOOP_IS_SHORT, runners < awake ? runners : (unsigned)awake, 0}
                     : alone((unsigned)time);
}

TSI_NOINLINE void tsi_forecast_learn(uintptr_t key, size_t count, const tsi_sample *sample)
{
    entry *known = entry_for(key);
    if (sample->items == 0 || sample->time > INT64_MAX) { /* the clock may jump */
        return;
    }
    const float item_ns = (float)(int64_t)sample->time / (float)(ptrdiff_t)sample->items;
    const float time = item_ns * (float)(ptrdiff_t)count;
    if (known->key != key) {
        *known = (entry){.key = key, .item_ns = item_ns};
        return;
    }
    if (time > SURPRISE_NS && known->item_ns * (float)(ptrdiff_t)count < TSI_WORTH_A_WAKE_NS) {
        known->distrust = DISTRUSTED_CALLS;
    } else if (known->distrust > 0) {
        known->distrust--;
    }
    if (sample->whole_time > 0) {
        const bool lost = (float)(int64_t)sample->whole_time > known->item_ns * (float)(ptrdiff_t)count;
        known->losses = (uint8_t)(lost ? known->losses + 1 : known->losses - (known->losses > 0));
        known->unhelped = known->losses == MOST_LOSSES ? UNHELPED_CALLS : 0;
        known->losses %= MOST_LOSSES;
    }
    const bool is_blurred = !sample->was_alone && time < BLURRED_NS && item_ns < 2 * known->item_ns;
    if (item_ns < known->item_ns) {
        known->item_ns -= (known->item_ns - item_ns) / (sample->was_alone ? 2.0F : 4.0F);
    } else if (!is_blurred) {
        known->item_ns = item_ns;
    }
}
