#include "workloads/sampling.h"

enum { MOST_SAMPLES = 4096, LEAST_SAMPLES = 3 };

static double take_sample_ns(wl_fn run, const wl_sampling *sampling)
{
    if (sampling->gap_us > 0) {
        bench_sleep_us(sampling->gap_us);
    }
    double start = bench_now_ns();
    for (int i = 0; i < sampling->runs; i++) {
        run();
    }
    double elapsed = bench_now_ns() - start;
    sampling->verify();
    return elapsed / sampling->runs;
}

static double sample_within_ns(double budget_ns, wl_fn run, const wl_sampling *sampling)
{
    double end = bench_now_ns() + budget_ns / 3;
    do {
        take_sample_ns(run, sampling);
    } while (bench_now_ns() < end);

    static double samples[MOST_SAMPLES];
    size_t count = 0;
    end = bench_now_ns() + budget_ns;
    while (count < LEAST_SAMPLES || (count < MOST_SAMPLES && bench_now_ns() < end)) {
        samples[count++] = take_sample_ns(run, sampling);
    }
    return bench_median(samples, count);
}

double wl_sample_ns(wl_fn run, wl_sampling sampling) { return sample_within_ns(wl.budget_ms * 1e6, run, &sampling); }

double wl_sample_serial_ns(wl_fn run, wl_sampling sampling)
{
    sampling.gap_us = 0;
    return sample_within_ns(wl.budget_ms * 1e6 / 5, run, &sampling);
}

wl_result wl_sample_efficiency(wl_fn run, wl_fn serial, wl_sampling sampling)
{
    double least_ns = wl_sample_serial_ns(serial, sampling) / wl.threads;
    double ns = wl_sample_ns(run, sampling);
    return (wl_result){.run_ns = ns, .value = 100 * least_ns / ns};
}

void wl_check_hash(uint64_t *expected, uint64_t hash)
{
    if (*expected == 0) {
        *expected = hash;
    }
    bench_check(hash == *expected, "the data differs from the serial run's");
}
