#include "frame.h"

#include "require.h"

#include <assert.h>
#include <string.h>

/* ---- Item-wise systems without a graph ---- */

typedef struct Loop {
    const System *system;
    void *const *objects;
} Loop;

static void call_for_range(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)slot;
    const Loop *loop = arg;
    loop->system->each(loop->objects, begin, end, NULL);
}

static size_t item_count(const System *system, void *const objects[])
{
    return *(const size_t *)objects[system->use_count - 1];
}

static void loop_serially(void *const objects[], void *arg)
{
    const System *system = arg;
    system->each(objects, 0, item_count(system, objects), NULL);
}

static void loop_in_parallel(void *const objects[], void *arg)
{
    ts_fail(ts_parallel_for(item_count(arg, objects), call_for_range, &(Loop){arg, objects},
                            &(ts_parallel_options){.grain = 32}));
}

/* Only a graph has item-wise nodes. For the other drivers the system becomes a body that holds its objects whole,
 * with its items as the last, and loops over them. */
static void wrap_in_loop(System *system, Driver driver)
{
    for (ts_use *use = system->uses; use < system->uses + system->use_count; use++) {
        if (use->mode == TS_MODE_READ_EACH) {
            use->mode = TS_MODE_READ;
        } else if (use->mode == TS_MODE_WRITE_EACH) {
            use->mode = TS_MODE_WRITE;
        }
    }
    system->uses[system->use_count++] = TS_READ(system->items);
    system->body = driver == DRIVER_SERIAL ? loop_serially : loop_in_parallel;
    system->arg = system;
}

/* ---- Listing the systems ---- */

static System *append(Frame *frame, const char *name, const ts_use *uses, size_t count)
{
    assert(frame->count < MAX_SYSTEMS && count < MAX_USES);
    System *system = &frame->systems[frame->count++];
    *system = (System){.name = name, .use_count = count};
    memcpy(system->uses, uses, count * sizeof *uses);
    return system;
}

void frame_add(Frame *frame, const char *name, const ts_use *uses, size_t count, ts_body_fn body)
{
    System *system = append(frame, name, uses, count);
    system->body = body;
    system->arg = frame;
}

static bool has_graph(const Frame *frame)
{
    return frame->driver == DRIVER_GRAPH || frame->driver == DRIVER_OVERLAPPED;
}

void frame_add_each(Frame *frame, const char *name, ts_guarded *items, const ts_use *uses, size_t count,
                    ts_each_fn each)
{
    System *system = append(frame, name, uses, count);
    system->each = each;
    system->items = items;
    if (!has_graph(frame)) {
        wrap_in_loop(system, frame->driver);
    }
}

void frame_add_publish(Frame *frame, const char *name, ts_versioned *versioned)
{
    assert(frame->count < MAX_SYSTEMS && frame->driver != DRIVER_TASKS);
    frame->systems[frame->count++] = (System){.name = name, .publishes = versioned};
}

/* ---- The drivers ---- */

void frame_prepare(Frame *frame)
{
    if (!has_graph(frame)) {
        return;
    }
    frame->graph = ts_graph_create(&(ts_graph_options){.name = "frame", .priority = frame->priority});
    require(frame->graph != NULL);

    for (size_t i = 0; i < frame->count; i++) {
        const System *system = &frame->systems[i];
        const ts_graph_node_options options = {.name = system->name, .affinity = system->affinity};
        if (system->publishes) {
            ts_graph_add_publish(frame->graph, system->publishes, &options);
        } else if (system->each) {
            ts_graph_add_each(frame->graph, system->items, system->uses, system->use_count, system->each, NULL,
                              &options);
        } else {
            ts_graph_add(frame->graph, system->uses, system->use_count, system->body, system->arg, &options);
        }
    }
    /* The list's order is the serial game's, which the graph must match. This also reports a failed add. */
    const ts_compile_options options = {.declared_order_is_intent = true,
                                        .runs_in_flight = frame->driver == DRIVER_OVERLAPPED ? 2 : 0};
    require(ts_graph_compile(frame->graph, &options) == TS_OK);
}

/* Nothing else holds the objects, so each ts_access only hands the body its pointers and calls it. */
static void run_serially(Frame *frame)
{
    for (size_t i = 0; i < frame->count; i++) {
        const System *system = &frame->systems[i];
        const ts_status status = system->publishes
                                     ? ts_versioned_publish(system->publishes, NULL)
                                     : ts_access(system->uses, system->use_count, system->body, system->arg, NULL);
        require(status == TS_OK);
    }
}

/* Conflicting accesses run in the order submitted, which stands in for the graph's edges. */
static void run_as_tasks(Frame *frame)
{
    ts_task *tasks[MAX_SYSTEMS] = {NULL};
    for (size_t i = 0; i < frame->count; i++) {
        const System *system = &frame->systems[i];
        tasks[i] = ts_access_async(system->uses, system->use_count, system->body, system->arg,
                                   &(ts_task_options){.name = system->name});
        require(tasks[i] != NULL);
    }
    require(ts_await_all(tasks, frame->count, NULL) == TS_OK);
    for (size_t i = 0; i < frame->count; i++) {
        ts_task_release(tasks[i]);
    }
}

void frame_finish(Frame *frame)
{
    require(!frame->in_flight || ts_join(frame->in_flight) == TS_OK);
    frame->in_flight = NULL;
}

/* The main thread runs its own systems while it waits. So it renders one frame while the workers simulate the next. */
static void run_overlapped(Frame *frame, void *run_arg)
{
    ts_task *next = ts_graph_run_async(frame->graph, &(ts_run_options){.arg = run_arg});
    require(next != NULL);
    frame_finish(frame);
    frame->in_flight = next;
}

void frame_run(Frame *frame, void *run_arg)
{
    switch (frame->driver) {
    case DRIVER_SERIAL:
        run_serially(frame);
        break;
    case DRIVER_GRAPH:
        require(ts_graph_run(frame->graph, NULL) == TS_OK);
        break;
    case DRIVER_TASKS:
        run_as_tasks(frame);
        break;
    case DRIVER_OVERLAPPED:
        run_overlapped(frame, run_arg);
        break;
    }
}

void frame_destroy(Frame *frame) { ts_graph_destroy(frame->graph); }
