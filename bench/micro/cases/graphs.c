/* Building, compiling and running graphs of empty nodes. */
#include "micro/micro.h"
#include "workloads/declared.h"

#include <stdlib.h>

typedef void (*graph_loop)(micro_state *state, const declared_graph *declared);

/* A random frame, with two objects for every five nodes whatever its size. */
static wl_shape frame(const micro_state *state)
{
    int nodes = (int)state->size;
    return wl_shape_frame(1, nodes, nodes * 2 / 5, 1);
}

static wl_shape one_object(const micro_state *state) { return wl_shape_chain((int)state->size); }

/* Long stretches of readers between the writers of one object: the case that tempts a compiler to
 * compare every pair. Each reader writes an object of its own. */
static wl_shape one_object_mostly_read(const micro_state *state)
{
    int nodes = (int)state->size;
    wl_shape shape = {
        .nodes = bench_allocate(state->size, sizeof(wl_node)), .node_count = nodes, .object_count = nodes};
    for (int i = 0; i < nodes; i++) {
        if (i % (nodes / 4) != 0) {
            shape.nodes[i] = (wl_node){.write = i, .reads = {0}, .read_count = 1};
        }
    }
    return shape;
}

static void add_nodes(const declared_graph *declared)
{
    REQUIRE_OK(ts_graph_clear(declared->graph));
    declared_add_nodes(declared, micro_empty_body, NULL);
}

/* Adds the nodes again each time, so that a compile has nothing to reuse. */
static void compile(micro_state *state, const declared_graph *declared)
{
    while (micro_next(state)) {
        micro_pause(state);
        add_nodes(declared);
        micro_resume(state);
        REQUIRE_OK(ts_graph_compile(declared->graph, NULL));
    }
}

static void rebuild(micro_state *state, const declared_graph *declared)
{
    while (micro_next(state)) {
        add_nodes(declared);
        REQUIRE_OK(ts_graph_compile(declared->graph, NULL));
    }
}

static void run(micro_state *state, const declared_graph *declared)
{
    add_nodes(declared);
    REQUIRE_OK(ts_graph_compile(declared->graph, NULL));
    for (int warm_up = 0; warm_up < 5; warm_up++) { /* a graph's first runs are timed, and take turns */
        REQUIRE_OK(ts_graph_run(declared->graph, NULL));
    }
    while (micro_next(state)) {
        REQUIRE_OK(ts_graph_run(declared->graph, NULL));
    }
}

static void measure(micro_state *state, graph_loop loop, wl_shape shape)
{
    wl_object *values = bench_allocate((size_t)shape.object_count, sizeof *values);
    declared_graph declared = declared_create(&shape, values);
    loop(state, &declared);
    declared_destroy(&declared);
    free(values);
    wl_shape_free(&shape);
}

MICRO(graph, compile, .sizes = {100}, .counted = true) { measure(state, compile, frame(state)); }

MICRO(graph, rebuild, .sizes = {100}, .counted = true) { measure(state, rebuild, frame(state)); }

MICRO(graph, run_frame, .sizes = {100}, .counted = true) { measure(state, run, frame(state)); }

MICRO(graph, run_chain, .sizes = {1000}, .counted = true) { measure(state, run, one_object(state)); }

MICRO(graph, run_one_node, .counted = true) { measure(state, run, one_object(state)); }

#define GROWTH .sizes = {10000, 100000}

MICRO(growth, compile_frame, GROWTH) { measure(state, compile, frame(state)); }

MICRO(growth, compile_one_object, GROWTH) { measure(state, compile, one_object(state)); }

MICRO(growth, compile_readers, GROWTH) { measure(state, compile, one_object_mostly_read(state)); }

MICRO(growth, run_frame, GROWTH) { measure(state, run, frame(state)); }

MICRO(growth, run_one_object, GROWTH) { measure(state, run, one_object(state)); }

MICRO(growth, run_readers, GROWTH) { measure(state, run, one_object_mostly_read(state)); }
