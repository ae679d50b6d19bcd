#include "workloads/loops.h"

#include <stdlib.h>

enum { SMALL_RUNS_PER_SAMPLE = 200 };

wl_loop_work wl_loop;

static float *small_items;
static uint32_t *big_items;
static uint64_t expected_hash;

void wl_run_loop_serially(void) { wl_loop.range(0, wl_loop.count); }

BENCH_KERNEL static void small_range(int begin, int end)
{
    float *items = small_items;
    for (int i = begin; i < end; i++) {
        items[i] += 1;
        __asm__ volatile(""); /* Keeps the loop scalar, whatever the compiler and its flags. */
    }
}

static void verify_small(void)
{
    for (int i = 0; i < wl_loop.count; i++) {
        bench_check(small_items[i] == SMALL_RUNS_PER_SAMPLE, "an item was skipped, or visited twice");
        small_items[i] = 0;
    }
}

void wl_prepare_small_loop(void)
{
    free(small_items);
    small_items = bench_allocate((size_t)wl.small_items, sizeof *small_items);
    wl_loop = (wl_loop_work){wl.small_items, small_range};
}

wl_result wl_measure_small_loop(wl_fn run)
{
    double ns = wl_sample_ns(run, (wl_sampling){.runs = SMALL_RUNS_PER_SAMPLE, .verify = verify_small});
    return (wl_result){.run_ns = ns, .value = ns};
}

/* An item's cost grows with the square of its position, from 1 step to 16. Each item seems to the
 * CPU to need the one before; otherwise it overlaps them, by an amount that depends on what else
 * shares the core. */
BENCH_KERNEL static void big_range(int begin, int end)
{
    volatile uint64_t hidden_zero = 0;
    uint64_t zero = hidden_zero;
    uint64_t scale = ((uint64_t)256 << 32) / (uint64_t)wl_loop.count;
    uint64_t previous = 0;
    for (int i = begin; i < end; i++) {
        uint32_t position = (uint32_t)((uint64_t)i * scale >> 32);
        previous = bench_work((uint64_t)i + (previous & zero), 1 + position * position / 4096);
        big_items[i] += (uint32_t)previous;
    }
}

static void verify_big(void)
{
    uint64_t hash = 1;
    for (int i = 0; i < wl_loop.count; i++) {
        hash = hash * 31 + big_items[i];
        big_items[i] = 0;
    }
    wl_check_hash(&expected_hash, hash);
}

void wl_prepare_big_loop(void)
{
    free(big_items);
    big_items = bench_allocate((size_t)wl.big_items, sizeof *big_items);
    wl_loop = (wl_loop_work){wl.big_items, big_range};
    expected_hash = 0;
}

wl_result wl_measure_big_loop(wl_fn run)
{
    return wl_sample_efficiency(run, wl_run_loop_serially, (wl_sampling){.runs = 1, .verify = verify_big});
}
