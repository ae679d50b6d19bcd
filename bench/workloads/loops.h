/* Loop workloads. One run covers [0, wl_loop.count) with calls to wl_loop.range. */
#ifndef BENCH_WORKLOADS_LOOPS_H
#define BENCH_WORKLOADS_LOOPS_H

#include "workloads/sampling.h"

BENCH_BEGIN_DECLS

typedef struct wl_loop_work {
    int count;
    void (*range)(int begin, int end);
} wl_loop_work;

extern wl_loop_work wl_loop;

void wl_run_loop_serially(void);

/* One addition an item, so that the loop is hardly worth sharing. Nanoseconds per loop. */
void wl_prepare_small_loop(void);
wl_result wl_measure_small_loop(wl_fn run);

/* Items that cost more towards the end, so that an even split is unbalanced. Percent of a perfect split. */
void wl_prepare_big_loop(void);
wl_result wl_measure_big_loop(wl_fn run);

BENCH_END_DECLS

#endif
