#include "workloads/shapes.h"

#include <math.h>
#include <stdlib.h>

enum { NONE = -1 };

/* An object's users so far. A read is numbered node * WL_MOST_READS + its position in the node. */
typedef struct history {
    int writer;
    int latest_read; /* since that write; earlier ones are linked through `earlier_read` */
} history;

static wl_shape allocate_shape(int nodes, int objects)
{
    /* A read makes at most one edge in and one out, and a write one more. */
    size_t most_edges = (size_t)nodes * (2 * WL_MOST_READS + 1);
    return (wl_shape){.nodes = bench_allocate((size_t)nodes, sizeof(wl_node)),
                      .edges = bench_allocate(most_edges, sizeof(wl_edge)),
                      .node_count = nodes,
                      .object_count = objects};
}

/* Edges are added in the order of `to`, so those that could be the same one are the last few. */
static void add_edge(wl_shape *shape, int from, int to)
{
    if (from == NONE) {
        return;
    }
    for (int i = shape->edge_count - shape->nodes[to].predecessor_count; i < shape->edge_count; i++) {
        if (shape->edges[i].from == from) {
            return;
        }
    }
    shape->edges[shape->edge_count++] = (wl_edge){from, to};
    shape->nodes[to].predecessor_count++;
}

/* A read follows the last write. A write follows the reads since then or, with none, that write. */
static void derive_edges(wl_shape *shape)
{
    history *histories = bench_allocate((size_t)shape->object_count, sizeof *histories);
    int *earlier_read = bench_allocate((size_t)shape->node_count * WL_MOST_READS, sizeof *earlier_read);
    for (int i = 0; i < shape->object_count; i++) {
        histories[i] = (history){NONE, NONE};
    }
    for (int i = 0; i < shape->node_count; i++) {
        const wl_node *node = &shape->nodes[i];
        for (int position = 0; position < node->read_count; position++) {
            history *read = &histories[node->reads[position]];
            add_edge(shape, read->writer, i);
            earlier_read[i * WL_MOST_READS + position] = read->latest_read;
            read->latest_read = i * WL_MOST_READS + position;
        }
        history *written = &histories[node->write];
        if (written->latest_read == NONE) {
            add_edge(shape, written->writer, i);
        }
        for (int read = written->latest_read; read != NONE; read = earlier_read[read]) {
            add_edge(shape, read / WL_MOST_READS, i);
        }
        *written = (history){i, NONE};
    }
    free(earlier_read);
    free(histories);
}

static void add_up_costs(wl_shape *shape)
{
    double *finish = bench_allocate((size_t)shape->node_count, sizeof *finish);
    int edge = 0;
    for (int i = 0; i < shape->node_count; i++) {
        for (; edge < shape->edge_count && shape->edges[edge].to == i; edge++) {
            finish[i] = fmax(finish[i], finish[shape->edges[edge].from]);
        }
        finish[i] += shape->nodes[i].steps;
        shape->work += shape->nodes[i].steps;
        shape->critical_path = fmax(shape->critical_path, finish[i]);
    }
    free(finish);
}

wl_shape wl_shape_chain(int nodes)
{
    wl_shape shape = allocate_shape(nodes, 1);
    derive_edges(&shape);
    return shape;
}

wl_shape wl_shape_wave(int side)
{
    wl_shape shape = allocate_shape(side * side, side * side);
    for (int i = 0; i < shape.node_count; i++) {
        wl_node *node = &shape.nodes[i];
        node->write = i;
        if (i >= side) {
            node->reads[node->read_count++] = i - side;
        }
        if (i % side > 0) {
            node->reads[node->read_count++] = i - 1;
        }
    }
    derive_edges(&shape);
    return shape;
}

wl_shape wl_shape_wide(int nodes, int node_us)
{
    wl_shape shape = allocate_shape(nodes, nodes);
    for (int i = 0; i < nodes; i++) {
        shape.nodes[i] = (wl_node){.write = i, .steps = (uint32_t)node_us * BENCH_STEPS_PER_US};
    }
    add_up_costs(&shape);
    return shape;
}

static int random_below(uint64_t *random, int limit) { return (int)(bench_random(random) % (uint64_t)limit); }

/* The sum of twelve uniform numbers is close to normal, with variance 1. */
static double random_normal(uint64_t *random)
{
    double sum = -6;
    for (int i = 0; i < 12; i++) {
        sum += (double)(bench_random(random) >> 11) * 0x1p-53;
    }
    return sum;
}

static bool uses_object(const wl_node *node, int object)
{
    for (int i = 0; i < node->read_count; i++) {
        if (node->reads[i] == object) {
            return true;
        }
    }
    return node->write == object;
}

static void choose_uses(wl_node *node, uint64_t *random, int objects)
{
    node->write = random_below(random, objects);
    int reads = random_below(random, WL_MOST_READS + 1);
    while (node->read_count < reads) {
        int object = random_below(random, objects);
        if (!uses_object(node, object)) {
            node->reads[node->read_count++] = object;
        }
    }
}

wl_shape wl_shape_frame(uint64_t seed, int nodes, int objects, int mean_us)
{
    wl_shape shape = allocate_shape(nodes, objects);
    double *weights = bench_allocate((size_t)nodes, sizeof *weights);
    double total = 0;
    for (int i = 0; i < nodes; i++) {
        choose_uses(&shape.nodes[i], &seed, objects);
        weights[i] = exp(random_normal(&seed));
        total += weights[i];
    }
    for (int i = 0; i < nodes; i++) {
        shape.nodes[i].steps = (uint32_t)ceil(weights[i] / total * nodes * mean_us * BENCH_STEPS_PER_US);
    }
    free(weights);
    derive_edges(&shape);
    add_up_costs(&shape);
    return shape;
}

void wl_shape_free(wl_shape *shape)
{
    free(shape->nodes);
    free(shape->edges);
    *shape = (wl_shape){0};
}
