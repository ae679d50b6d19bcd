/* A model is a small concurrent program. Each execution starts with every static variable fresh, and
 * every plain access is checked for races, so plain variables are how a model tests an ordering. */
#ifndef MODELS_H
#define MODELS_H

#include "checker/checker.h"

#include <ts/ts.h>

enum { MAX_WEAKENINGS = 12 };

typedef struct model {
    const char *name;
    void (*execute)(void);
    unsigned long executions; /* see model_search_plan for these two */
    unsigned preemptions;
    /* Each takes one ordering out of the files whose names contain `file`, and must be caught. */
    model_site weakenings[MAX_WEAKENINGS + 1];
} model;

#define WITHOUT(ordering, file) {"src/" file, 0, MODEL_##ordering}

extern const model deque_model, queue_model, sleep_model, settle_model, signals_model, pipe_model, runs_model,
    rows_model, threads_model, joins_model, loops_model, misuse_model;

#define CHECK(condition) ((condition) ? (void)0 : model_fail(__FILE__ ": " #condition))

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Calls one of an array of functions. */
#define RUN_ONE_OF(scenes) (scenes)[model_choose(COUNT_OF(scenes))]()

static inline ts_priority any_priority(void) { return (ts_priority)model_choose(TS_PRIORITY_LOW + 1); }

static inline ts_idle_policy any_idle_policy(void)
{
    return model_choose(3) == 0 ? (ts_idle_policy)model_choose(TS_IDLE_HANDOFF + 1) : TS_IDLE_SPIN_THEN_BLOCK;
}

/* With no workers it is single_threaded. */
static inline void start_scheduler(unsigned workers)
{
    const ts_scheduler_config config = {
        .workers = workers,
        .single_threaded = workers == 0,
        .idle_policy = any_idle_policy(),
        .stack_size = 16 << 10,
    };
    CHECK(ts_scheduler_create(&config) == TS_OK);
}

/* A task that adds one to an int. */
static inline void increment(void *counter) { ++*(int *)counter; }

/* A chunk that does so for each of its elements in an array. */
static inline void increment_range(size_t begin, size_t end, unsigned slot, void *counters)
{
    (void)slot;
    for (size_t i = begin; i < end; i++) {
        increment((int *)counters + i);
    }
}

#endif
