/* Runs a physics engine's tasks on ts, with the grants of whoever steps the world. The callbacks have Box2D's types:
 *
 *                      enqueueTask             finishTask             userTaskContext
 *     3.0 and 3.1      adapter_enqueue         adapter_finish         an Adapter for each world
 *     plain tasks      adapter_enqueue_plain   adapter_finish_plain   the same
 *
 * The engine's solver is one task for each worker. The first can do all the work, and the others spin until it has.
 * ts starts tasks in any order, so spinners must not take every worker while the first is still queued. */
#ifndef ADAPTER_H
#define ADAPTER_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <ts/ts.h>

/* The engine has no way to hear of a failure, such as a lack of memory. */
static inline void adapter_require(bool succeeded)
{
    if (!succeeded) {
        fprintf(stderr, "middleware: %s\n", ts_error_message());
        abort();
    }
}

static inline void *adapter_start(size_t count, ts_range_fn fn, void *arg, ts_parallel_options options)
{
    options.borrow = true;
    ts_task *loop = ts_parallel_for_async(count, fn, arg, &options);
    adapter_require(loop != NULL);
    return loop;
}

/* Without workers, a task that spins would never let another run. */
static inline bool adapter_is_serial(void) { return ts_scheduler_current_config().single_threaded; }

/* ---- Ranges. The solver's tasks have one item each. Such tasks are held back until the engine next enqueues a range
 * or waits for one of them, and then become the items of one loop, which starts them in order. ---- */

typedef void EngineTask(int begin, int end, uint32_t worker, void *context);

typedef struct AdapterJob {
    EngineTask *task;
    void *context;
} AdapterJob;

enum { ADAPTER_MAX_HELD = 72 };

typedef struct Adapter {
    unsigned workers; /* as told to the engine, which sizes its own arrays by it; the rest starts as zero */
    size_t held_count;
    AdapterJob held[ADAPTER_MAX_HELD];
    ts_task *beside_range; /* those that a range has set off */
    size_t open_count;
    ts_task *open[ADAPTER_MAX_HELD]; /* plain tasks that are not finished, the oldest first */
} Adapter;

static inline void adapter_run_range(size_t begin, size_t end, unsigned slot, void *arg)
{
    const AdapterJob *job = arg;
    job->task((int)begin, (int)end, slot, job->context);
}

static inline void adapter_run_held(size_t begin, size_t end, unsigned slot, void *jobs)
{
    for (size_t i = begin; i < end; i++) {
        adapter_run_range(0, 1, slot, (AdapterJob *)jobs + i);
    }
}

static inline ts_task *adapter_start_held(Adapter *adapter)
{
    const size_t count = adapter->held_count;
    adapter->held_count = 0;
    return adapter_start(count, adapter_run_held, adapter->held,
                         (ts_parallel_options){.balance = TS_BALANCE_SINGLE,
                                               .max_workers = adapter_is_serial() ? 1 : adapter->workers,
                                               .arg_size = count * sizeof(AdapterJob)});
}

/* The handle of every task of one item is the adapter, so finishing one finishes them all. */
static inline void adapter_finish(void *handle, void *user)
{
    if (!handle) {
        return;
    }
    if (handle != user) {
        adapter_require(ts_join(handle) == TS_OK);
        return;
    }
    Adapter *adapter = user;
    adapter_require(!adapter->beside_range || ts_join(adapter->beside_range) == TS_OK); /* they came first */
    adapter->beside_range = NULL;
    adapter_require(adapter->held_count == 0 || ts_join(adapter_start_held(adapter)) == TS_OK);
}

static inline void *adapter_enqueue(EngineTask *task, int count, int min_range, void *context, void *user)
{
    Adapter *adapter = user;
    AdapterJob job = {task, context};
    if (count == 1) {
        if (adapter->held_count == ADAPTER_MAX_HELD) {
            adapter_finish(adapter, adapter);
        }
        adapter->held[adapter->held_count++] = job;
        return adapter;
    }
    if (adapter->held_count > 0 && !adapter->beside_range) {
        adapter->beside_range = adapter_start_held(adapter);
    }
    return adapter_start(
        (size_t)count, adapter_run_range, &job,
        (ts_parallel_options){.grain = (size_t)min_range, .max_workers = adapter->workers, .arg_size = sizeof job});
}

/* ---- Plain tasks. The stepping thread does the solver's first task itself if no worker has begun it. ---- */

typedef struct AdapterCall {
    void (*task)(void *context);
    void *context;
} AdapterCall;

static inline void adapter_run_plain(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)begin, (void)end, (void)slot;
    const AdapterCall *call = arg;
    call->task(call->context);
}

static inline void *adapter_enqueue_plain(void (*task)(void *context), void *context, void *user)
{
    Adapter *adapter = user;
    if (adapter_is_serial()) {
        task(context);
        return NULL; /* which tells the engine that it is done */
    }
    AdapterCall call = {task, context};
    ts_task *handle = adapter_start(1, adapter_run_plain, &call, (ts_parallel_options){.arg_size = sizeof call});
    if (adapter->open_count < ADAPTER_MAX_HELD) {
        adapter->open[adapter->open_count++] = handle;
    }
    return handle;
}

/* The engine finishes its tasks oldest first, which is also how workers take them. A join helps only with its own task,
 * so this awaits the later ones first: those that no worker has begun then run here. So no later task
 * may wait for what the engine does after this call, and none of Box2D's does. */
static inline void adapter_finish_plain(void *handle, void *user)
{
    Adapter *adapter = user;
    size_t place = 0;
    while (place < adapter->open_count && adapter->open[place] != handle) {
        place++;
    }
    while (adapter->open_count > place) {
        adapter_require(ts_await(adapter->open[--adapter->open_count]) == TS_OK);
    }
    adapter_require(!handle || ts_join(handle) == TS_OK);
}

#endif
