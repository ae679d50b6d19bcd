/* A thread outside the pool that reads and writes the graph's objects, at random, through
 * wl_access_object. It changes no result unless one of its accesses overlaps a conflicting node. */
#ifndef BENCH_WORKLOADS_HAMMER_H
#define BENCH_WORKLOADS_HAMMER_H

#include <stdbool.h>

void wl_hammer_start(void);

bool wl_hammer_running(void);

/* Returns the accesses that it made per second. */
double wl_hammer_stop(void);

#endif
