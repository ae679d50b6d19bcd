/* A driver is one library's ways of spelling the workloads. This is all that it includes. */
#ifndef BENCH_WORKLOADS_DRIVER_H
#define BENCH_WORKLOADS_DRIVER_H

#include "workloads/exclusion.h"
#include "workloads/graphs.h"
#include "workloads/loops.h"
#include "workloads/physics.h"
#include "workloads/steady_loops.h"
#include "workloads/tasks.h"
#include "workloads/trees.h"

BENCH_BEGIN_DECLS

/* Workloads of one kind differ only in their data, so one spelling serves them all. */
typedef enum wl_kind {
    WL_SPAWN = 1 << 0,
    WL_SPAWN_BULK = 1 << 1,
    WL_FIB = 1 << 2,
    WL_CHAIN = 1 << 3,
    WL_SUSPEND = 1 << 4,
    WL_GRAPH = 1 << 5,
    WL_HAMMERED_GRAPH = 1 << 6,
    WL_LOOP = 1 << 7,
    WL_ACCESS = 1 << 8,
    WL_HOT = 1 << 9,
    WL_DEFAULT_LOOP = 1 << 10, /* a loop that ts must run from the main thread, with no options */
    WL_SHORT_LOOP = 1 << 11,   /* a loop on which ts is also held against the serial form */
    WL_BULK_LOOP = 1 << 12,    /* a loop that ts must run as a bulk launch, with a member for each item */
    WL_TREE = 1 << 13,
    WL_PHYSICS = 1 << 14
} wl_kind;

typedef struct wl_spelling {
    unsigned kinds; /* a set of wl_kind */
    const char *name;
    wl_fn run;               /* does the workload once */
    void (*host)(wl_fn run); /* builds what `run` needs, calls wl_measure(run), and cleans up; may be NULL */
} wl_spelling;

typedef struct wl_driver {
    const wl_spelling *spellings;
    size_t spelling_count;
    wl_fn start, stop; /* a pool of wl.threads threads; either may be NULL */
} wl_driver;

/* Times and checks the workload that wl_execute has chosen. */
void wl_measure(wl_fn run);

/* Starts the pool, measures one workload and stops the pool. A NULL spelling is the driver's first. */
wl_result wl_execute(const wl_driver *driver, const char *workload_name, const char *spelling_name);

/* A driver's whole command line. Prints the result as one JSON object. */
int wl_main(const wl_driver *driver, int argc, char **argv);

BENCH_END_DECLS

#endif
