/* For a library that needs all its tasks to run at once, because they wait for each other on locks or condition
 * variables of its own. Each task gets a thread, however few workers there are, and the caller's grants. */
#ifndef TOGETHER_H
#define TOGETHER_H

#include <stdio.h>
#include <stdlib.h>
#include <ts/ts.h>

/* The other standby threads are left for the callers' joins, and for other work that blocks. */
enum { TOGETHER_MAX_TASKS = TS_MAX_STANDBY_THREADS / 2 };

typedef struct TogetherCall {
    ts_index_fn task;
    size_t index;
    void *context;
} TogetherCall;

/* By now other tasks may be blocked until this one runs, so the alternative is a hang. */
static inline void together_require(bool succeeded)
{
    if (!succeeded) {
        fprintf(stderr, "run_together: %s\n", ts_error_message());
        abort();
    }
}

static inline void together_run_one(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)begin, (void)end, (void)slot;
    const TogetherCall *call = arg;
    together_require(ts_blocking_begin()); /* a standby thread takes this one's place, and starts the next task */
    call->task(call->index, call->context);
    ts_blocking_end();
}

/* Calls task(0, context) to task(count - 1, context), and returns the first failure. It calls none, and returns
 * TS_LIMIT, if it cannot count on so many threads. */
static inline ts_status run_together(size_t count, ts_index_fn task, void *context)
{
    if (count > TOGETHER_MAX_TASKS || (count > 1 && ts_scheduler_current_config().single_threaded)) {
        return TS_LIMIT;
    }
    ts_task *loops[TOGETHER_MAX_TASKS];
    for (size_t i = 0; i < count; i++) {
        TogetherCall call = {task, i, context};
        const ts_parallel_options options = {.arg_size = sizeof call, .borrow = true};
        loops[i] = ts_parallel_for_async(1, together_run_one, &call, &options);
        together_require(loops[i] != NULL);
    }
    ts_status first = TS_OK;
    for (size_t i = 0; i < count; i++) {
        const ts_status status = ts_join(loops[i]);
        first = first == TS_OK ? status : first;
    }
    return first;
}

#endif
