/* Dispatch by critical path against first-come dispatch, on seeded frames. The two take turns run by
 * run with a serial run of the same bodies, which gives the lower bound. */
#include "support/require.h"
#include "workloads/declared.h"
#include "workloads/settings.h"

#include <math.h>
#include <stdlib.h>

enum { GRAPHS = 20, MEAN_NODE_US = 50, WARM_UP_RUNS = 4, RUNS = 21 };
enum { BY_URGENCY, FIRST_COME, POLICIES };

static void run_node(void *const objects[], void *arg)
{
    wl_object *written = objects[0];
    written->value = bench_work(written->value + 1, ((const wl_node *)arg)->steps);
}

static void run_serially(const wl_shape *shape, wl_object values[])
{
    for (wl_node *node = shape->nodes; node < shape->nodes + shape->node_count; node++) {
        run_node((void *const[]){&values[node->write]}, node);
    }
}

/* Each timed run follows an untimed one, so that it does not include waking the workers. */
static double time_serially(const wl_shape *shape, wl_object values[])
{
    run_serially(shape, values);
    const double start = bench_now_ns();
    run_serially(shape, values);
    return bench_now_ns() - start;
}

static double time_run(ts_graph *graph)
{
    REQUIRE_OK(ts_graph_run(graph, NULL));
    const double start = bench_now_ns();
    REQUIRE_OK(ts_graph_run(graph, NULL));
    return bench_now_ns() - start;
}

/* Each policy's median time, as a percentage above the bound. */
static void measure(const wl_shape *shape, double excess[POLICIES])
{
    wl_object *expected = bench_allocate((size_t)shape->object_count, sizeof *expected);
    wl_object *values[POLICIES];
    declared_graph graphs[POLICIES];
    for (int policy = 0; policy < POLICIES; policy++) {
        values[policy] = bench_allocate((size_t)shape->object_count, sizeof *expected);
        graphs[policy] = declared_create(shape, values[policy]);
        declared_add_nodes(&graphs[policy], run_node, NULL);
        REQUIRE_OK(ts_graph_compile(graphs[policy].graph, &(ts_compile_options){.first_come = policy == FIRST_COME}));
    }
    double ratios[POLICIES][RUNS];
    for (int run = -WARM_UP_RUNS; run < RUNS; run++) {
        const double bound =
            time_serially(shape, expected) * fmax(1.0 / wl.threads, shape->critical_path / shape->work);
        for (int turn = 0; turn < POLICIES; turn++) {
            const int policy = (turn + run + WARM_UP_RUNS) % POLICIES;
            ratios[policy][run < 0 ? 0 : run] = time_run(graphs[policy].graph) / bound;
        }
    }
    for (int policy = 0; policy < POLICIES; policy++) {
        excess[policy] = 100 * (bench_median(ratios[policy], RUNS) - 1);
        declared_destroy(&graphs[policy]);
        for (int i = 0; i < shape->object_count; i++) {
            bench_check(values[policy][i].value == expected[i].value, "the data differs from the serial run's");
        }
        free(values[policy]);
    }
    free(expected);
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        wl_set(argv[i]);
    }
    REQUIRE_OK(ts_scheduler_create(&(ts_scheduler_config){.workers = (unsigned)wl.threads}));
    printf("Time above the lower bound\n%6s %14s %12s\n", "seed", "critical path", "first come");
    double columns[POLICIES][GRAPHS];
    double worst_loss = -INFINITY;
    for (int i = 0; i < GRAPHS; i++) {
        wl_shape shape =
            wl_shape_frame((uint64_t)wl.seed + (uint64_t)i, wl.frame_nodes, wl.frame_objects, MEAN_NODE_US);
        double excess[POLICIES];
        measure(&shape, excess);
        printf("%6d %13.1f%% %11.1f%%\n", wl.seed + i, excess[BY_URGENCY], excess[FIRST_COME]);
        columns[BY_URGENCY][i] = excess[BY_URGENCY];
        columns[FIRST_COME][i] = excess[FIRST_COME];
        worst_loss = fmax(worst_loss, excess[BY_URGENCY] - excess[FIRST_COME]);
        wl_shape_free(&shape);
    }
    printf("%6s %13.1f%% %11.1f%%  (target: under 3%%)\n", "median", bench_median(columns[BY_URGENCY], GRAPHS),
           bench_median(columns[FIRST_COME], GRAPHS));
    printf("At its worst, critical path is %+.1f points against first come.\n", worst_loss);
    ts_scheduler_destroy();
    return 0;
}
