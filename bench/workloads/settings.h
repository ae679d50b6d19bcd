/* The seed and the sizes of the workloads. A command line sets any of them as NAME=VALUE. */
#ifndef BENCH_WORKLOADS_SETTINGS_H
#define BENCH_WORKLOADS_SETTINGS_H

#include "support/support.h"

#include <stdio.h>

/* Name, default, least, most, meaning. */
#define WL_SETTINGS(X) \
    X(threads, 2, 1, 1024, "threads that run tasks") \
    X(budget_ms, 120, 1, 60000, "time spent sampling, after a third as much of warm-up") \
    X(seed, 1, 0, INT32_MAX, "shape and costs of a frame; choices of the outside thread") \
    X(spawn_tasks, 1000, 1, 10000000, "tasks launched before each join") \
    X(fib, 30, 2, 40, "the Fibonacci number to compute") \
    X(fib_1us, 23, 2, 40, "the Fibonacci number whose calls make the tree of fib_1us") \
    X(queens, 12, 4, 16, "rows and columns of the board in nqueens") \
    X(skynet_depth, 6, 1, 9, "levels of skynet below its root") \
    X(chain_nodes, 1000, 1, 1000000, "nodes of graph_chain") \
    X(wave_side, 32, 1, 1000, "rows and columns of graph_wave") \
    X(frame_nodes, 100, 1, 100000, "nodes of a frame") \
    X(frame_objects, 40, 4, 100000, "objects of a frame") \
    X(frame_gap_us, 2000, 1, 1000000, "idle time before each run of frame10_gap") \
    X(wide_nodes, 1000, 1, 100000, "nodes of wide_frame") \
    X(hammer_gap_us, 20, 0, 1000000, "sleep between the outside thread's accesses; 0: none") \
    X(small_items, 1024, 1, 10000000, "items of pfor_small") \
    X(big_items, 4194304, 1, 100000000, "items of pfor_big") \
    X(bulk_members, 10000, 1, 10000000, "members of bulk_1us") \
    X(bodies, 1024, 2, 1000000, "bodies of physics") \
    X(hot_body_ns, 1000, 10, 100000, "length of a body in hot")

BENCH_BEGIN_DECLS

typedef struct wl_settings {
#define WL_FIELD(name, ...) int name;
    WL_SETTINGS(WL_FIELD)
#undef WL_FIELD
} wl_settings;

extern wl_settings wl;

/* Applies one NAME=VALUE, or fails with the reason. */
void wl_set(const char *assignment);

void wl_describe_settings(FILE *stream);

BENCH_END_DECLS

#endif
