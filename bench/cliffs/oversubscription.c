#include "cliffs/cliffs.h"

#include "drivers/ts_driver.h"
#include "support/require.h"

enum { ROUNDS = 5, CROWDS = 2 };

static const char *const workloads[] = {"spawn", "fib", "graph_wave", "frame1", "frame10", "pfor_big"};
static const unsigned workers_per_cpu[CROWDS] = {2, 8};

static unsigned crowd_size(unsigned cpus, int crowd)
{
    unsigned workers = cpus * workers_per_cpu[crowd];
    return workers < TS_MAX_WORKERS ? workers : TS_MAX_WORKERS;
}

static double run_ns(const char *workload, unsigned workers)
{
    wl_settings given = wl;
    wl.threads = (int)workers;
    double ns = wl_execute(&driver_for_ts, workload, NULL).run_ns;
    wl = given;
    return ns;
}

/* Each round has its own baseline, so that a machine that drifts moves both sides of the ratio. */
static void compare(const char *workload, unsigned cpus)
{
    double percent[CROWDS][ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        double baseline_ns = run_ns(workload, cpus);
        for (int crowd = 0; crowd < CROWDS; crowd++) {
            percent[crowd][round] = 100 * baseline_ns / run_ns(workload, crowd_size(cpus, crowd));
        }
    }
    for (int crowd = 0; crowd < CROWDS; crowd++) {
        cliffs_report(workload, crowd_size(cpus, crowd), bench_median(percent[crowd], ROUNDS),
                      (cliffs_target){CLIFFS_AT_LEAST, 80, "%"});
    }
}

void cliffs_oversubscription(void)
{
    unsigned cpus = cliffs_count_cpus();
    for (size_t i = 0; i < BENCH_COUNT(workloads); i++) {
        compare(workloads[i], cpus);
    }
}
