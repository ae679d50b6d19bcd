/* The empty task. All it does is count itself, on a cache line that belongs to its thread. */
#ifndef BENCH_WORKLOADS_TICKS_H
#define BENCH_WORKLOADS_TICKS_H

#include "workloads/sampling.h"

BENCH_BEGIN_DECLS

void wl_tick(void);

/* Nanoseconds per tick, in samples of `runs` runs, each of which must tick exactly `ticks` times. */
wl_result wl_measure_ticks(wl_fn run, int runs, int ticks);

BENCH_END_DECLS

#endif
