/* Benchmarks in C. A file in cases/ needs only this:
 *
 *     MICRO(task, launch_join, .in_task = true)
 *     {
 *         ...set up...
 *         while (micro_next(state)) {
 *             ...what is measured...
 *         }
 *         ...check, and clean up...
 *     }
 *
 * Two runners link the same cases: timed.cpp gives them to Google Benchmark, and counted.c to callgrind. */
#ifndef BENCH_MICRO_H
#define BENCH_MICRO_H

#include "support/require.h"

BENCH_BEGIN_DECLS

enum { MICRO_MOST_SIZES = 3 };

typedef struct micro_runner micro_runner;

typedef struct micro_state {
    size_t size;         /* one of the case's sizes, or 1 */
    uint64_t iterations; /* how many times micro_next says yes */
    uint64_t left;
    bool started;
    micro_runner *runner;
} micro_state;

typedef struct micro_case {
    const char *name;
    void (*run)(micro_state *state);
    size_t sizes[MICRO_MOST_SIZES]; /* items in an iteration; the case runs once for each, and reports per item */
    bool in_task;                   /* run it inside a task, not on the main thread */
    bool counted;                   /* a main path: its instructions, at the first size, have a baseline */
    unsigned workers;               /* when timed; 0: the default */
    struct micro_case *next;
} micro_case;

#define MICRO(group, title, ...) \
    static void group##_##title(micro_state *state); \
    __attribute__((constructor)) static void register_##group##_##title(void) \
    { \
        static micro_case entry = {.name = #group "/" #title, .run = group##_##title, __VA_ARGS__}; \
        micro_register(&entry); \
    } \
    static void group##_##title(micro_state *state)

/* Leave something out of the measurement. Slow: only for iterations of many microseconds. */
void micro_pause(micro_state *state);
void micro_resume(micro_state *state);

/* Starts the measurement and returns true the first time; ends it and returns false the second. */
bool micro_start_or_stop(micro_state *state);

static inline bool micro_next(micro_state *state)
{
    if (state->left == 0 && !micro_start_or_stop(state)) {
        return false;
    }
    state->left--;
    return true;
}

/* Bodies that do nothing, and one that adds 1 to the uint64_t in its first object. */
void micro_empty_task(void *arg);
void micro_empty_body(void *const objects[], void *arg);
void micro_increment(void *const objects[], void *arg);

/* For the runners, which in turn define micro_start, micro_stop, micro_pause and micro_resume. */
void micro_register(micro_case *entry);
const micro_case *micro_cases(void); /* by name */
void micro_run(const micro_case *entry, micro_state *state, const ts_scheduler_config *config);
void micro_start(micro_state *state);
void micro_stop(micro_state *state);

BENCH_END_DECLS

#endif
