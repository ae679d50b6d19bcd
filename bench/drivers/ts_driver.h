/* The workloads in ts, for its own driver program and for the search for cliffs. */
#ifndef BENCH_TS_DRIVER_H
#define BENCH_TS_DRIVER_H

#include "workloads/driver.h"

extern const wl_driver driver_for_ts;

#endif
