/* Runs a physics engine's tasks on ts. adapter_enqueue and adapter_finish have the types of enqueueTask
 * and finishTask in Box2D 3.0 and 3.1. Give each world an Adapter of its own as the user context.
 *
 * Such an engine enqueues its solver as tasks of one item each. The first can do all the work, and the
 * others spin until it has. ts starts tasks in any order, so spinners could take every worker while the
 * first is still queued. Therefore a task of one item waits, which frees its worker, until the one
 * before it has started. */
#ifndef ADAPTER_H
#define ADAPTER_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <ts/ts.h>

typedef void EngineTask(int begin, int end, uint32_t worker, void *context);

typedef struct Adapter {
    unsigned workers;  /* as told to the engine, which sizes its own arrays by it */
    ts_signal *latest; /* the start of the latest task of one item; release it with the world */
} Adapter;

typedef struct AdapterJob {
    EngineTask *task;
    void *context;
    ts_signal *turn, *started;
} AdapterJob;

static inline void adapter_run(size_t begin, size_t end, unsigned slot, void *arg)
{
    const AdapterJob *job = arg;
    if (job->turn) {
        ts_signal_wait(job->turn);
        ts_signal_release(job->turn);
    }
    if (job->started) {
        ts_signal_trigger(job->started);
        ts_signal_release(job->started);
    }
    job->task((int)begin, (int)end, slot, job->context);
}

/* The engine has no way to hear of a failure, and the only one possible is a lack of memory. */
static inline void adapter_require(bool succeeded)
{
    if (!succeeded) {
        fprintf(stderr, "physics adapter: %s\n", ts_error_message());
        abort();
    }
}

static inline void *adapter_enqueue(EngineTask *task, int count, int min_range, void *context, void *user)
{
    Adapter *adapter = user;
    AdapterJob job = {.task = task, .context = context};
    if (count == 1) {
        job.turn = adapter->latest;
        adapter->latest = ts_signal_create(NULL);
        adapter_require(adapter->latest != NULL);
        job.started = ts_signal_retain(adapter->latest);
    }
    const ts_parallel_options options = {
        .grain = (size_t)min_range, .max_workers = adapter->workers, .arg_size = sizeof job};
    ts_task *handle = ts_parallel_for_async((size_t)count, adapter_run, &job, &options);
    adapter_require(handle != NULL);
    return handle;
}

static inline void adapter_finish(void *handle, void *user)
{
    (void)user;
    adapter_require(ts_join(handle) == TS_OK);
}

#endif
