#include "cliffs/cliffs.h"

#include "support/require.h"

enum { PERIOD_US = 16000, PERIODS = 60, JOB_US = 10 };

static void compute(void *arg)
{
    uint64_t *value = arg;
    *value = bench_work(*value, JOB_US * BENCH_STEPS_PER_US);
}

static void stay_idle(void) { bench_sleep_us((long)PERIOD_US * PERIODS); }

/* The job runs during the sleep: joining it at once might run it here, and wake nobody. */
static void trickle_jobs(void)
{
    uint64_t value = 0;
    for (int i = 0; i < PERIODS; i++) {
        ts_task *job = ts_launch(compute, &value, NULL);
        bench_sleep_us(PERIOD_US);
        REQUIRE_OK(ts_join(job));
    }
    bench_check(value != 0, "no job ran");
}

static double cpu_percent(void (*activity)(void))
{
    double start = bench_now_ns();
    double cpu_start = bench_cpu_ns();
    activity();
    return 100 * (bench_cpu_ns() - cpu_start) / (bench_now_ns() - start);
}

void cliffs_idle(void)
{
    static const unsigned pools[] = {2, 32};
    for (size_t i = 0; i < BENCH_COUNT(pools); i++) {
        REQUIRE_OK(ts_scheduler_create(&(ts_scheduler_config){.workers = pools[i]}));
        bench_sleep_us(PERIOD_US); /* Starting threads is not idling. */
        cliffs_report("a small job every 16 ms", pools[i], cpu_percent(trickle_jobs),
                      (cliffs_target){CLIFFS_UNDER, 2, "%"});
        cliffs_report("no work", pools[i], cpu_percent(stay_idle), (cliffs_target){CLIFFS_UNDER, 0.5, "%"});
        ts_scheduler_destroy();
    }
}
