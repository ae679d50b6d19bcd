/* A step in the shape of a rigid-body engine's. The engine has no threads, and hands its tasks to two callbacks.
 * One run calls wl_physics_step once. */
#ifndef BENCH_WORKLOADS_PHYSICS_H
#define BENCH_WORKLOADS_PHYSICS_H

#include "workloads/sampling.h"

BENCH_BEGIN_DECLS

enum {
    WL_PHYSICS_MOST_WORKERS = 64,
    WL_PHYSICS_MOST_TASKS = WL_PHYSICS_MOST_WORKERS + 4 /* enqueued in one step */
};

typedef void wl_physics_task(int begin, int end, uint32_t worker, void *context);

typedef struct wl_physics_callbacks {
    /* Starts to cover [0, count) with calls to `task`, of about min_range items or more. Returns a handle. */
    void *(*enqueue)(wl_physics_task *task, int count, int min_range, void *context, void *user);
    /* Waits for those calls. The stepping thread passes it each handle once. */
    void (*finish)(void *handle, void *user);
    void *user;
} wl_physics_callbacks;

/* The number of the solver's tasks: wl.threads, up to the engine's limit. */
int wl_physics_workers(void);

void wl_physics_step(const wl_physics_callbacks *callbacks);

void wl_prepare_physics(void);

/* Microseconds per step, back to back. */
wl_result wl_measure_physics(wl_fn run);

BENCH_END_DECLS

#endif
