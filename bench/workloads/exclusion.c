#include "workloads/exclusion.h"

wl_object wl_shared;

static uint64_t expected_hash;

static void verify_accesses(void)
{
    bench_check(wl_shared.value == WL_ACCESSES, "an access was lost, or ran twice");
    wl_shared.value = 0;
}

wl_result wl_measure_access(wl_fn run)
{
    double ns = wl_sample_ns(run, (wl_sampling){.runs = 1, .verify = verify_accesses});
    return (wl_result){.run_ns = ns, .value = ns / WL_ACCESSES};
}

BENCH_KERNEL void wl_hot_body(void)
{
    wl_shared.value = bench_work(wl_shared.value, (uint32_t)wl.hot_body_ns * BENCH_STEPS_PER_US / 1000);
}

static void run_hot_serially(void)
{
    for (int i = 0; i < wl.threads * WL_HOT_BODIES_PER_FEEDER; i++) {
        wl_hot_body();
    }
}

static void verify_hot(void)
{
    wl_check_hash(&expected_hash, wl_shared.value);
    wl_shared.value = 0;
}

wl_result wl_measure_hot(wl_fn run)
{
    expected_hash = 0;
    wl_sampling sampling = {.runs = 1, .verify = verify_hot};
    double serial_ns = wl_sample_serial_ns(run_hot_serially, sampling);
    double ns = wl_sample_ns(run, sampling);
    return (wl_result){.run_ns = ns, .value = 100 * serial_ns / ns};
}
