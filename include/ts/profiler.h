/* Hooks for an outside profiler, given in ts_scheduler_config.profiler. In every build.
 *
 * On any one thread the calls nest: begin and resume open a stretch of a body's time, and end and
 * suspend close the latest. So a profiler with per-thread zones needs to know nothing of fibers. A
 * body may resume on another thread, and one that runs on top of its waiter nests inside it. */
#ifndef TS_PROFILER_H
#define TS_PROFILER_H

#include <stdint.h>
#include <ts/scheduler.h>

TS_BEGIN_DECLS

typedef enum ts_profiled_kind {
    TS_PROFILED_TASK,
    TS_PROFILED_NODE,
    TS_PROFILED_LOOP /* one worker's run of chunks */
} ts_profiled_kind;

/* Good for the length of one call. */
typedef struct ts_profiled_body {
    ts_profiled_kind kind;
    const char *name; /* NULL if it has none; Shipping keeps those of nodes and blocking loops only */
    ts_site site;
    uintptr_t id; /* the same from begin to end, and no other body's meanwhile */
    void *reserved[8];
} ts_profiled_body;

typedef void (*ts_profile_body_fn)(const ts_profiled_body *body, void *user);
typedef void (*ts_profile_worker_fn)(unsigned worker, void *user);

/* Each hook is optional, is called on the thread concerned, and must not schedule work or wait in ts. */
typedef struct ts_profiler {
    ts_profile_body_fn body_begin;
    ts_profile_body_fn body_end;
    ts_profile_body_fn body_suspend;
    ts_profile_body_fn body_resume;
    ts_profile_worker_fn worker_sleep;
    ts_profile_worker_fn worker_wake;
    void *user;
    void *reserved[8];
} ts_profiler;

TS_END_DECLS

#endif
