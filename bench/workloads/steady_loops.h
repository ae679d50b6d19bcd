/* Loops whose items all cost the same: a chain of arithmetic on the item's own array element. Each fills wl_loop. */
#ifndef BENCH_WORKLOADS_STEADY_LOOPS_H
#define BENCH_WORKLOADS_STEADY_LOOPS_H

#include "workloads/loops.h"

BENCH_BEGIN_DECLS

/* That many items of 10 ns. */
void wl_prepare_pfor_50(void);
void wl_prepare_pfor_200(void);
void wl_prepare_pfor_1000(void);
void wl_prepare_pfor_5000(void);

/* 200 items of 100 ns for each thread. */
void wl_prepare_pfor_20us(void);

/* wl.bulk_members items of 1 µs, each on a cache line of its own. */
void wl_prepare_bulk_1us(void);

/* Nanoseconds per loop, back to back. */
wl_result wl_measure_steady_loop(wl_fn run);

/* The same, as a percentage of a perfect split. */
wl_result wl_measure_steady_loop_efficiency(wl_fn run);

BENCH_END_DECLS

#endif
