#include "workloads/graphs.h"

#include "workloads/hammer.h"
#include "workloads/ticks.h"

#include <math.h>
#include <stdlib.h>

enum { EMPTY_RUNS_PER_SAMPLE = 10, FRAME_SAMPLE_US = 4000 };

wl_shape wl_graph;
wl_object *wl_objects;
void (*wl_access_object)(int index, bool write, wl_object_fn body);

static bool nodes_are_empty;
static uint64_t objects_hash, expected_hash;

BENCH_KERNEL void wl_run_node(int index)
{
    if (nodes_are_empty) {
        wl_tick();
        return;
    }
    const wl_node *node = &wl_graph.nodes[index];
    uint64_t value = wl_objects[node->write].value * 31 + (uint64_t)index;
    for (int i = 0; i < node->read_count; i++) {
        value = value * 31 + wl_objects[node->reads[i]].value;
    }
    wl_objects[node->write].value = bench_work(value, node->steps);
}

static void prepare(wl_shape shape)
{
    wl_shape_free(&wl_graph);
    free(wl_objects);
    wl_graph = shape;
    wl_objects = bench_allocate((size_t)shape.object_count, sizeof *wl_objects);
    nodes_are_empty = false;
    expected_hash = 0;
}

void wl_prepare_graph_chain(void) { prepare(wl_shape_chain(wl.chain_nodes)); }

void wl_prepare_graph_wave(void) { prepare(wl_shape_wave(wl.wave_side)); }

void wl_prepare_frame1(void) { prepare(wl_shape_frame((uint64_t)wl.seed, wl.frame_nodes, wl.frame_objects, 1)); }

void wl_prepare_frame10(void) { prepare(wl_shape_frame((uint64_t)wl.seed, wl.frame_nodes, wl.frame_objects, 10)); }

void wl_prepare_wide_frame(void) { prepare(wl_shape_wide(wl.wide_nodes, 10)); }

static void run_serially(void)
{
    for (int i = 0; i < wl_graph.node_count; i++) {
        wl_run_node(i);
    }
}

static void hash_and_clear(wl_object *object)
{
    objects_hash = objects_hash * 31 + object->value;
    object->value = 0;
}

static void verify_objects(void)
{
    objects_hash = 1;
    for (int i = 0; i < wl_graph.object_count; i++) {
        if (wl_hammer_running()) {
            wl_access_object(i, true, hash_and_clear);
        } else {
            hash_and_clear(&wl_objects[i]);
        }
    }
    wl_check_hash(&expected_hash, objects_hash);
}

wl_result wl_measure_empty_graph(wl_fn run)
{
    /* Empty nodes leave no trace of their order, so one untimed run does arithmetic that depends on it. */
    run_serially();
    verify_objects();
    run();
    verify_objects();

    nodes_are_empty = true;
    return wl_measure_ticks(run, EMPTY_RUNS_PER_SAMPLE, wl_graph.node_count);
}

static wl_sampling back_to_back(void)
{
    int frames = (int)ceil(FRAME_SAMPLE_US * BENCH_STEPS_PER_US / wl_graph.work);
    return (wl_sampling){.runs = frames, .verify = verify_objects};
}

/* No schedule beats an even split of the work, or the critical path. */
static double least_frame_ns(wl_sampling sampling)
{
    return wl_sample_serial_ns(run_serially, sampling) * fmax(1.0 / wl.threads, wl_graph.critical_path / wl_graph.work);
}

static wl_result sample_frames(wl_fn run, wl_sampling sampling, double least_ns)
{
    double ns = wl_sample_ns(run, sampling);
    return (wl_result){.run_ns = ns, .value = ns / 1e3, .efficiency = 100 * least_ns / ns};
}

wl_result wl_measure_frame(wl_fn run) { return sample_frames(run, back_to_back(), least_frame_ns(back_to_back())); }

/* A sample has a frame for every four threads, so that it stays long beside the waking of a large pool. */
wl_result wl_measure_frame_efficiency(wl_fn run)
{
    wl_sampling sampling = {.runs = (wl.threads + 3) / 4, .verify = verify_objects};
    wl_result frame = sample_frames(run, sampling, least_frame_ns(sampling));
    return (wl_result){.run_ns = frame.run_ns, .value = frame.efficiency};
}

wl_result wl_measure_frame_after_gap(wl_fn run)
{
    wl_sampling sampling = {.runs = 1, .verify = verify_objects, .gap_us = wl.frame_gap_us};
    return sample_frames(run, sampling, least_frame_ns(sampling));
}

wl_result wl_measure_hammered_frame(wl_fn run)
{
    double least_ns = least_frame_ns(back_to_back());
    wl_hammer_start();
    wl_result result = sample_frames(run, back_to_back(), least_ns);
    result.outside_rate = wl_hammer_stop();
    return result;
}
