#include "workloads/steady_loops.h"

#include <math.h>
#include <stdlib.h>

/* A short item takes 10 ns at 4 GHz and not at 3, so that 50 of them are still about 0.5 µs on a fast CPU. */
enum { SHORT_ITEM_STEPS = 7, SAMPLE_US = 2000 };

static struct BENCH_OWN_LINE {
    uint64_t *elements;
    size_t stride; /* elements from one item to the next */
    uint32_t steps;
} items;

static uint64_t expected_hash;

/* Each item seems to the CPU to need the one before; otherwise it overlaps them, and they cost less. */
BENCH_KERNEL static void steady_range(int begin, int end)
{
    volatile uint64_t hidden_zero = 0;
    uint64_t zero = hidden_zero;
    uint64_t previous = 0;
    for (int i = begin; i < end; i++) {
        uint64_t *element = &items.elements[(size_t)i * items.stride];
        previous = bench_work(*element + (previous & zero), items.steps);
        *element = previous;
    }
}

static void prepare(int count, uint32_t steps, size_t stride)
{
    free(items.elements);
    items.elements = bench_allocate((size_t)count * stride, sizeof *items.elements);
    items.stride = stride;
    items.steps = steps;
    wl_loop = (wl_loop_work){count, steady_range};
    expected_hash = 0;
}

void wl_prepare_pfor_50(void) { prepare(50, SHORT_ITEM_STEPS, 1); }

void wl_prepare_pfor_200(void) { prepare(200, SHORT_ITEM_STEPS, 1); }

void wl_prepare_pfor_1000(void) { prepare(1000, SHORT_ITEM_STEPS, 1); }

void wl_prepare_pfor_5000(void) { prepare(5000, SHORT_ITEM_STEPS, 1); }

void wl_prepare_pfor_20us(void) { prepare(200 * wl.threads, BENCH_STEPS_PER_US / 10, 1); }

void wl_prepare_bulk_1us(void) { prepare(wl.bulk_members, BENCH_STEPS_PER_US, BENCH_LINE_SIZE / sizeof(uint64_t)); }

static void verify_items(void)
{
    uint64_t hash = 1;
    for (int i = 0; i < wl_loop.count; i++) {
        uint64_t *element = &items.elements[(size_t)i * items.stride];
        hash = hash * 31 + *element;
        *element = 0;
    }
    wl_check_hash(&expected_hash, hash);
}

/* A sample has SAMPLE_US of work for each of `threads`, so that a pool that dozed off during the check weighs little.
 */
static wl_sampling back_to_back(int threads)
{
    double steps = (double)wl_loop.count * items.steps;
    int runs = (int)ceil((double)threads * SAMPLE_US * BENCH_STEPS_PER_US / steps);
    return (wl_sampling){.runs = runs, .verify = verify_items};
}

wl_result wl_measure_steady_loop(wl_fn run)
{
    wl_sampling sampling = back_to_back(1);
    for (int i = 0; i < sampling.runs; i++) {
        wl_run_loop_serially();
    }
    verify_items();
    double ns = wl_sample_ns(run, sampling);
    return (wl_result){.run_ns = ns, .value = ns};
}

wl_result wl_measure_steady_loop_efficiency(wl_fn run)
{
    return wl_sample_efficiency(run, wl_run_loop_serially, back_to_back(wl.threads));
}
