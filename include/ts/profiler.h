/* Hooks for an outside profiler, given in ts_scheduler_config.profiler. In every build.
 *
 * On any one thread the calls nest: begin and resume open a stretch of a body's time, and end and
 * suspend close the latest. So a profiler with per-thread zones needs to know nothing of fibers. A
 * body that may migrate can resume on another thread, and one that runs on top of its waiter nests inside it. */
#ifndef TS_PROFILER_H
#define TS_PROFILER_H

#include <stdint.h>
#include <ts/scheduler.h>

TS_BEGIN_DECLS

typedef enum ts_profiler_kind {
    TS_PROFILER_TASK,
    TS_PROFILER_NODE,
    TS_PROFILER_LOOP /* one worker's run of chunks */
} ts_profiler_kind;

/* Good for the length of one call. */
typedef struct ts_profiler_body {
    ts_profiler_kind kind;
    const char *name; /* NULL if it has none; Shipping keeps those of nodes and blocking loops only */
    ts_site site;
    uintptr_t id; /* the same from begin to end, and no other body's meanwhile */
    void *reserved[8];
} ts_profiler_body;

typedef void (*ts_profiler_body_fn)(const ts_profiler_body *body, void *user);
typedef void (*ts_profiler_worker_fn)(unsigned worker, void *user);

/* Each hook is optional, is called on the thread concerned, and must not schedule work or wait in ts. */
typedef struct ts_profiler {
    ts_profiler_body_fn body_begin;
    ts_profiler_body_fn body_end;
    ts_profiler_body_fn body_suspend;
    ts_profiler_body_fn body_resume;
    ts_profiler_worker_fn worker_sleep;
    ts_profiler_worker_fn worker_wake;
    void *user;
    void *reserved[8];
} ts_profiler;

TS_END_DECLS

#endif
