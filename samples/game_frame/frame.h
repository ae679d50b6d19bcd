/* A frame is a list of systems, and a driver that runs them. The list is written once, so every
 * driver runs the same bodies under the same declarations. */
#ifndef FRAME_H
#define FRAME_H

#include <ts/ts.h>
#include <ts/versioned.h>

enum { MAX_SYSTEMS = 48, MAX_USES = 16 };

typedef enum Driver {
    DRIVER_SERIAL,    /* one body after another on the calling thread, with plain loops */
    DRIVER_GRAPH,     /* a graph, compiled once */
    DRIVER_TASKS,     /* no graph: a task for each system, launched anew every frame */
    DRIVER_OVERLAPPED /* a graph with two frames in flight */
} Driver;

typedef struct System {
    const char *name;
    ts_use uses[MAX_USES];
    size_t use_count;
    ts_body_fn body;
    void *arg;               /* for `body` */
    ts_each_fn each;         /* in place of a body */
    ts_guarded *items;       /* for `each` */
    ts_versioned *publishes; /* in place of a body */
    ts_affinity affinity;    /* in a graph */
} System;

/* Each TS_BODY gets its Frame as `arg`, so a Frame stays where it is once it has a system. */
typedef struct Frame {
    Driver driver;
    ts_priority priority; /* of the graph */
    System systems[MAX_SYSTEMS];
    size_t count;
    ts_graph *graph;
    ts_task *in_flight; /* an overlapped frame that has been started and not joined */
} Frame;

/* ADD_SYSTEM(frame, body, handles...) appends a TS_BODY, named after itself. */
#define ADD_SYSTEM(frame, body, ...) frame_add(frame, #body, TS_CALL(body, __VA_ARGS__))
void frame_add(Frame *frame, const char *name, const ts_use *uses, size_t count, ts_body_fn body);

/* ADD_EACH(frame, items, body, handles...) appends a TS_BODY_EACH, for as many items as the Count `items` says. */
#define ADD_EACH(frame, items, body, ...) frame_add_each(frame, #body, (items).object, TS_CALL(body, __VA_ARGS__))
void frame_add_each(Frame *frame, const char *name, ts_guarded *items, const ts_use *uses, size_t count,
                    ts_each_fn each);

/* Appends a system that publishes, for a serial frame or a graph. */
void frame_add_publish(Frame *frame, const char *name, ts_versioned *versioned);

void frame_prepare(Frame *frame);
void frame_destroy(Frame *frame);

/* Plays a frame. The overlapped driver starts it, with `run_arg` for ts_run_arg, and waits only for the one before. */
void frame_run(Frame *frame, void *run_arg);

/* Waits for the frame in flight, if there is one. */
void frame_finish(Frame *frame);

#endif
