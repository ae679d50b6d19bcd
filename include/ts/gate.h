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

/* Cancels whoever still waits. No call on the gate may begin afterwards. During a step it takes effect as that ends,
 * so the step's scripts may still come back to the gate. Never waits. */
TS_API void ts_gate_destroy(ts_gate *gate);

/* Releases those who wait now; the gate stays shut for later ones. Never waits. */
TS_API void ts_gate_open(ts_gate *gate);

/* Opens the gate in lock-step. Those who wait now go on one at a time, and the call returns once each has ended or
 * waits in ts_gate_next again, at any gate. They go in the order in which they first came to the gate, which for
 * ts_gate_launch is that of the calls. A task among them has the caller's priority meanwhile, if that is more urgent,
 * and borrows the objects that the caller holds. Outside threads and ts_gate_next_async are only released.
 *
 * A script's failure is its own, and not the step's. TS_CANCELLED if the gate or the scheduler is being destroyed.
 * Fatal while another step of the gate is under way. */
#define ts_gate_step(...) ts_gate_step_at(TS_SITE, __VA_ARGS__)
TS_API ts_status ts_gate_step_at(ts_site site, ts_gate *gate);

/* ts_launch for a task that waits at the gate from this call on, and so starts at the next opening or step. It settles
 * TS_CANCELLED, and is not called, if the gate or the scheduler is destroyed first. */
#define ts_gate_launch(...) ts_gate_launch_at(TS_SITE, __VA_ARGS__)
TS_API TS_MUST_USE ts_task *ts_gate_launch_at(ts_site site, ts_gate *gate, ts_task_fn fn, void *arg,
                                              const ts_task_options *options);

/* Waits for the next opening or step. TS_CANCELLED if the gate or the scheduler is destroyed first. */
#define ts_gate_next(...) ts_gate_next_at(TS_SITE, __VA_ARGS__)
TS_API ts_status ts_gate_next_at(ts_site site, ts_gate *gate);

/* A task that settles at the first opening or step after this call, however late it is awaited. */
TS_API TS_MUST_USE ts_task *ts_gate_next_async(ts_gate *gate);

TS_END_DECLS

#endif
