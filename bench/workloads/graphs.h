/* Graph workloads. One run calls wl_run_node once for each node of wl_graph, in an order that
 * respects its uses. A library may build its own graph beforehand. */
#ifndef BENCH_WORKLOADS_GRAPHS_H
#define BENCH_WORKLOADS_GRAPHS_H

#include "workloads/sampling.h"
#include "workloads/shapes.h"

BENCH_BEGIN_DECLS

typedef struct BENCH_OWN_LINE wl_object {
    uint64_t value;
} wl_object;

extern wl_shape wl_graph;
extern wl_object *wl_objects;

void wl_run_node(int index);

/* Each fills wl_graph and wl_objects. */
void wl_prepare_graph_chain(void);
void wl_prepare_graph_wave(void);
void wl_prepare_frame1(void);
void wl_prepare_frame10(void);
void wl_prepare_wide_frame(void);

/* Nanoseconds per node. */
wl_result wl_measure_empty_graph(wl_fn run);

/* Microseconds per frame: back to back; after an idle gap; and while another thread uses the objects. */
wl_result wl_measure_frame(wl_fn run);
wl_result wl_measure_frame_after_gap(wl_fn run);
wl_result wl_measure_hammered_frame(wl_fn run);

/* Percent of the best speed that the frame allows, back to back. */
wl_result wl_measure_frame_efficiency(wl_fn run);

/* How code outside the graph gets at an object: calls body on wl_objects[index] when no node
 * conflicts. A driver sets this before it measures a hammered frame. */
typedef void (*wl_object_fn)(wl_object *object);
extern void (*wl_access_object)(int index, bool write, wl_object_fn body);

BENCH_END_DECLS

#endif
