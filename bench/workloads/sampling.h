/* How a workload is timed. */
#ifndef BENCH_WORKLOADS_SAMPLING_H
#define BENCH_WORKLOADS_SAMPLING_H

#include "workloads/settings.h"

BENCH_BEGIN_DECLS

typedef void (*wl_fn)(void);

/* A field that does not apply to the workload is 0. */
typedef struct wl_result {
    double run_ns;       /* the median time of one run */
    double value;        /* the same, in the workload's own unit */
    double efficiency;   /* percent: the least time that the work allows, over run_ns */
    double top_share;    /* percent of the empty tasks that the busiest thread ran */
    double outside_rate; /* accesses a second by the outside thread */
} wl_result;

typedef struct wl_sampling {
    int runs;     /* timed together as one sample */
    wl_fn verify; /* after each sample, untimed */
    long gap_us;  /* idle time before each sample */
} wl_sampling;

/* Warms up, samples for the budget, and returns the median time of one run. */
double wl_sample_ns(wl_fn run, wl_sampling sampling);

/* The same for the serial version of a workload: it is steadier, so it gets less time, and no gap. */
double wl_sample_serial_ns(wl_fn run, wl_sampling sampling);

/* Samples `serial` and then `run`. The value is the percentage of a perfect split among wl.threads. */
wl_result wl_sample_efficiency(wl_fn run, wl_fn serial, wl_sampling sampling);

/* Checks that the state that a sample left is what the first, serial, sample left. `expected` starts at 0. */
void wl_check_hash(uint64_t *expected, uint64_t hash);

BENCH_END_DECLS

#endif
