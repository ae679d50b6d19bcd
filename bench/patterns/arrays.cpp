// The sort against tbb::parallel_sort, and the prefix sum and the compaction against serial loops. The two sides take
// short turns, so that a change in the machine's speed falls on both. Every turn's result is checked.
#include "support/require.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <numeric>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_sort.h>
#include <string>
#include <ts/patterns.h>
#include <utility>
#include <vector>

namespace
{
constexpr int rounds = 21;
constexpr long settle_us = 5000;

struct side {
    std::function<void()> reset; // before each run, untimed
    std::function<void()> run;
    std::function<bool()> is_right;
};

// Short runs are repeated more often, and the first third of the runs are warm-ups.
double time_turn(const std::string &name, const side &who, size_t count)
{
    bench_sleep_us(settle_us); // The other pool's threads must have stopped spinning.
    std::vector<double> times(std::clamp<size_t>(3000000 / count, 3, 30));
    for (double &time : times) {
        who.reset();
        const double start = bench_now_ns();
        who.run();
        time = bench_now_ns() - start;
    }
    bench_check(who.is_right(), name.c_str());
    const size_t warm_ups = times.size() / 3;
    return bench_median(times.data() + warm_ups, times.size() - warm_ups);
}

void compare(const std::string &name, size_t count, const side &ours, const char *rival_name, const side &rival)
{
    double our_times[rounds], rival_times[rounds], ratios[rounds];
    for (int round = 0; round < rounds; round++) {
        our_times[round] = time_turn(name, ours, count);
        rival_times[round] = time_turn(name, rival, count);
        ratios[round] = our_times[round] / rival_times[round];
    }
    std::printf("%-36s %8zu %10.2f %10.2f %-7s %6.2f\n", name.c_str(), count, bench_median(our_times, rounds) / 1000,
                bench_median(rival_times, rounds) / 1000, rival_name, bench_median(ratios, rounds));
    std::fflush(stdout);
}

template <class T, class Make> std::vector<T> make_array(size_t count, Make make)
{
    std::vector<T> items(count);
    uint64_t state = 1;
    for (size_t i = 0; i < count; i++) {
        items[i] = static_cast<T>(make(i, bench_random(&state)));
    }
    return items;
}

// ---- Sorting ----

ts_status sort_with_ts(uint32_t *keys, uint32_t *values, size_t count)
{
    return ts_parallel_sort_u32(keys, values, count, nullptr);
}

ts_status sort_with_ts(uint64_t *keys, uint32_t *values, size_t count)
{
    return ts_parallel_sort_u64(keys, values, count, nullptr);
}

// oneTBB compares only the keys, and need not keep equal ones in order.
template <class Key, class Make> void compare_sorts(const char *name, size_t count, Make make)
{
    using pair = std::pair<Key, uint32_t>;
    const auto by_key = [](const pair &a, const pair &b) { return a.first < b.first; };
    const std::vector<Key> input = make_array<Key>(count, make);
    std::vector<Key> keys(count);
    std::vector<uint32_t> values(count);
    std::vector<pair> pairs(count);

    const auto fill_pairs = [&] {
        for (size_t i = 0; i < count; i++) {
            pairs[i] = {input[i], static_cast<uint32_t>(i)};
        }
    };
    fill_pairs();
    std::vector<pair> expected = pairs;
    std::sort(expected.begin(), expected.end()); // by key, and then by the old place

    const auto fill_arrays = [&] {
        keys = input;
        std::iota(values.begin(), values.end(), 0);
    };
    const auto arrays_are_right = [&] {
        size_t i = 0;
        while (i < count && expected[i] == pair{keys[i], values[i]}) {
            i++;
        }
        return i == count;
    };
    const auto pairs_are_right = [&] {
        return std::equal(pairs.begin(), pairs.end(), expected.begin(), [&](const pair &a, const pair &b) {
            return a.first == b.first && input[a.second] == a.first;
        });
    };
    compare(name, count,
            {fill_arrays, [&] { REQUIRE_OK(sort_with_ts(keys.data(), values.data(), count)); }, arrays_are_right},
            "oneTBB", {fill_pairs, [&] { tbb::parallel_sort(pairs.begin(), pairs.end(), by_key); }, pairs_are_right});
}

void sorts(size_t count)
{
    const auto at_random = [](size_t, uint64_t random) { return random; };
    compare_sorts<uint32_t>("sort, 32 bits, random", count, at_random);
    compare_sorts<uint32_t>("sort, 32 bits, 16 different keys", count,
                            [](size_t, uint64_t random) { return random % 16 * 0x9e3779b9; });
    compare_sorts<uint32_t>("sort, 32 bits, 1% out of place", count,
                            [=](size_t i, uint64_t random) { return random % 100 ? i : random / 100 % count; });
    compare_sorts<uint32_t>("sort, 32 bits, descending", count, [=](size_t i, uint64_t) { return count - i; });
    compare_sorts<uint64_t>("sort, 64 bits, random", count, at_random);
}

// ---- The prefix sum ----

BENCH_KERNEL uint32_t sum_serially(uint32_t *counts, size_t count)
{
    uint32_t sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += std::exchange(counts[i], sum);
    }
    return sum;
}

void prefix_sums(size_t count)
{
    const auto input = make_array<uint32_t>(count, [](size_t, uint64_t random) { return random % 16; });
    std::vector<uint32_t> counts, expected = input;
    const uint32_t expected_total = sum_serially(expected.data(), count);
    uint32_t total = 0;
    const auto reset = [&] { counts = input, total = 0; };
    const auto is_right = [&] { return counts == expected && total == expected_total; };
    const auto with_ts = [&] {
        REQUIRE_OK(ts_parallel_prefix_sum(counts.data(), counts.data(), count, &total, nullptr));
    };
    compare("prefix sum, in place", count, {reset, with_ts, is_right}, "serial",
            {reset, [&] { total = sum_serially(counts.data(), count); }, is_right});
}

// ---- Compaction ----

// It has no branch on the flags, which makes it the faster serial loop unless they are easy to predict.
template <class Item> BENCH_KERNEL size_t compact_serially(Item *items, const uint8_t *keep, size_t count)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        items[kept] = items[i];
        kept += keep[i] != 0;
    }
    return kept;
}

template <size_t words> void compare_compactions(size_t count, unsigned percent_dropped)
{
    using item = std::array<uint32_t, words>;
    const auto keep =
        make_array<uint8_t>(count, [=](size_t, uint64_t random) { return random % 100 >= percent_dropped; });
    const auto input = make_array<item>(count, [](size_t i, uint64_t) { return item{static_cast<uint32_t>(i)}; });
    std::vector<item> items = input, expected = input;
    expected.resize(compact_serially(expected.data(), keep.data(), count));
    size_t kept = 0;
    const auto reset = [&] { items = input, kept = 0; };
    const auto is_right = [&] {
        return kept == expected.size() && std::equal(expected.begin(), expected.end(), items.begin());
    };
    const auto with_ts = [&] {
        const ts_column column = {items.data(), sizeof(item), nullptr};
        REQUIRE_OK(ts_parallel_compact(&column, 1, keep.data(), count, &kept, nullptr));
    };
    compare("compact, " + std::to_string(sizeof(item)) + " bytes, " + std::to_string(percent_dropped) + "% dropped",
            count, {reset, with_ts, is_right}, "serial",
            {reset, [&] { kept = compact_serially(items.data(), keep.data(), count); }, is_right});
}

void compactions(size_t count)
{
    for (const unsigned percent_dropped : {5, 50}) {
        compare_compactions<1>(count, percent_dropped);
        compare_compactions<4>(count, percent_dropped);
        compare_compactions<16>(count, percent_dropped);
    }
}
} // namespace

int main(int argc, char **argv)
{
    const std::string chosen = argc > 1 ? argv[1] : "all";
    char *rest = nullptr;
    const size_t count = argc > 2 ? std::strtoull(argv[2], &rest, 10) : 1000000;
    const bool known = chosen == "all" || chosen == "sort" || chosen == "prefix" || chosen == "compact";
    if (!known || argc > 3 || (rest && *rest) || count == 0 || count > 100000000) {
        std::printf("Usage: %s [all | sort | prefix | compact] [items, up to 100000000]\n", argv[0]);
        return chosen == "--help" ? 0 : 1;
    }

    REQUIRE_OK(ts_scheduler_create(nullptr));
    const tbb::global_control threads(tbb::global_control::max_allowed_parallelism, ts_worker_count());
    std::printf("Medians of %d rounds, with %u threads\n", rounds, ts_worker_count());
    std::printf("%-36s %8s %10s %10s %-7s %6s\n", "", "items", "ts us", "rival us", "", "ratio");
    const std::pair<const char *, void (*)(size_t)> groups[] = {
        {"sort", sorts}, {"prefix", prefix_sums}, {"compact", compactions}};
    for (const auto &[name, run] : groups) {
        if (chosen == "all" || chosen == name) {
            run(count);
        }
    }
    ts_scheduler_destroy();
    return 0;
}
