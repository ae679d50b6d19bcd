/* Workloads of mutual exclusion over one object. Each comment says what one run must do. */
#ifndef BENCH_WORKLOADS_EXCLUSION_H
#define BENCH_WORKLOADS_EXCLUSION_H

#include "workloads/graphs.h"

BENCH_BEGIN_DECLS

enum { WL_ACCESSES = 100000, WL_HOT_BODIES_PER_FEEDER = 5000 };

extern wl_object wl_shared;

/* On one thread, WL_ACCESSES times: take wl_shared, add 1 to its value, let go. Nanoseconds each. */
wl_result wl_measure_access(wl_fn run);

/* wl.threads feeders each submit WL_HOT_BODIES_PER_FEEDER calls of wl_hot_body, which must not
 * overlap. Percent of the speed of calling them in a plain loop. */
wl_result wl_measure_hot(wl_fn run);
void wl_hot_body(void);

BENCH_END_DECLS

#endif
