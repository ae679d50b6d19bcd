/* What a trace costs: one graph, run in short blocks with the trace on and off in turn. A second pair
 * of blocks, both off, shows how large a difference the machine makes by itself. */
#include "support/require.h"
#include "workloads/declared.h"

#include <stdio.h>
#include <ts/trace.h>

enum { ROUNDS = 100, BLOCK = 41, WARM_UP = 10, SEED = 1, NODES = 100, OBJECTS = 40 };

static void work(void *const objects[], void *arg)
{
    wl_object *written = objects[0];
    written->value = bench_work(written->value, ((const wl_node *)arg)->steps);
}

/* The median frame. The warm-up also takes the one run that allocates. */
static double time_block(ts_graph *graph, ts_trace *trace)
{
    double times[WARM_UP + BLOCK];
    REQUIRE_OK(ts_graph_set_trace(graph, trace));
    for (int i = 0; i < WARM_UP + BLOCK; i++) {
        const double start = bench_now_ns();
        REQUIRE_OK(ts_graph_run(graph, NULL));
        times[i] = bench_now_ns() - start;
    }
    return bench_median(times + WARM_UP, BLOCK);
}

static void measure(int mean_us)
{
    static wl_object values[OBJECTS];
    wl_shape shape = wl_shape_frame(SEED, NODES, OBJECTS, mean_us);
    const declared_graph declared = declared_create(&shape, values);
    declared_add_nodes(&declared, work, NULL);
    REQUIRE_OK(ts_graph_compile(declared.graph, NULL));
    ts_trace *trace = REQUIRE(ts_trace_create(NULL));

    double off[ROUNDS], cost[ROUNDS], noise[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        const double before = time_block(declared.graph, NULL);
        const double on = time_block(declared.graph, trace);
        const double after = time_block(declared.graph, NULL);
        off[round] = (before + after) / 2;
        cost[round] = on / off[round] - 1;
        noise[round] = after / before - 1;
    }
    ts_trace_report *report = REQUIRE(ts_trace_report_create(trace, NULL));
    bench_check(report->runs == WARM_UP + BLOCK && report->node_count == NODES, "the trace's runs and nodes");
    printf("frame%-3d %7u %10.1f %+9.2f%% %+13.2f%%\n", mean_us, ts_worker_count(), bench_median(off, ROUNDS) / 1000,
           100 * bench_median(cost, ROUNDS), 100 * bench_median(noise, ROUNDS));

    ts_trace_report_destroy(report);
    ts_trace_destroy(trace);
    declared_destroy(&declared);
    wl_shape_free(&shape);
}

int main(void)
{
    REQUIRE_OK(ts_scheduler_create(NULL));
    printf("workload workers    off, us  traced by  off against off\n");
    measure(10);
    measure(1);
    ts_scheduler_destroy();
    return 0;
}
