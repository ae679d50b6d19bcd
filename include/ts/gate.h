/* A frame gate spreads work over frames: the main loop opens it once a frame, and long-running
 * tasks wait for the next opening. Any thread may make these calls. */
#ifndef TS_GATE_H
#define TS_GATE_H

#include <ts/task.h>

TS_BEGIN_DECLS

typedef struct ts_gate ts_gate;

typedef struct ts_gate_options {
    const char *name;     /* copied */
    ts_priority priority; /* at which waiters resume; default: low, so the frame goes first */
    void *reserved[8];
} ts_gate_options;

#define ts_gate_create(...) ts_gate_create_at(TS_SITE, __VA_ARGS__)
TS_API TS_MUST_USE ts_gate *ts_gate_create_at(ts_site site, const ts_gate_options *options);

/* Cancels whoever still waits. No call on the gate may begin afterwards. */
TS_API void ts_gate_destroy(ts_gate *gate);

/* Releases those who wait now; the gate stays shut for later ones. Never waits. */
TS_API void ts_gate_open(ts_gate *gate);

/* Waits for the next opening. TS_CANCELLED if the gate or the scheduler is destroyed first. */
#define ts_gate_next(...) ts_gate_next_at(TS_SITE, __VA_ARGS__)
TS_API ts_status ts_gate_next_at(ts_site site, ts_gate *gate);

/* A task that settles at the first opening after this call, however late it is awaited. */
TS_API TS_MUST_USE ts_task *ts_gate_next_async(ts_gate *gate);

TS_END_DECLS

#endif
