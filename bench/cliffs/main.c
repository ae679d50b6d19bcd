#include "cliffs/cliffs.h"

#include "support/require.h"
#include "workloads/settings.h"

#include <string.h>

static const struct {
    const char *name;
    void (*measure)(void);
    const char *heading;
} parts[] = {
    {"oversubscription", cliffs_oversubscription, "Throughput, against that with one worker for each CPU"},
    {"idle", cliffs_idle, "CPU use of the whole process, as a share of one core"},
    {"pickup", cliffs_pickup, "Median time until ready work starts elsewhere, while its maker computes on"},
    {"fairness", cliffs_fairness, "Milliseconds until a ready job starts in a busy pool, by its priority (and limit)"},
    {"contention", cliffs_contention,
     "The most tasks begun and unfinished at once, when all wait for the same objects"},
    {"growth", cliffs_growth, "Milliseconds of CPU time for a job, and for one of ten times the size"},
};

unsigned cliffs_count_cpus(void)
{
    REQUIRE_OK(ts_scheduler_create(NULL));
    unsigned cpus = ts_worker_count();
    ts_scheduler_destroy();
    return cpus;
}

void cliffs_report(const char *what, unsigned workers, double value, cliffs_target target)
{
    bool at_least = target.bound == CLIFFS_AT_LEAST;
    bool met = at_least ? value >= target.limit : value < target.limit;
    printf("  %-24s %4u workers %10.2f %-2s  %-6s (%s %g %s)\n", what, workers, value, target.unit,
           met ? "met" : "MISSED", at_least ? "at least" : "under", target.limit, target.unit);
    fflush(stdout);
}

int main(int argc, char **argv)
{
    const char *only = argc > 1 && !strchr(argv[1], '=') ? argv[1] : NULL;
    for (int i = only ? 2 : 1; i < argc; i++) {
        cliffs_set(argv[i]);
    }
    bool found = false;
    for (size_t i = 0; i < BENCH_COUNT(parts); i++) {
        if (!only || strcmp(only, parts[i].name) == 0) {
            puts(parts[i].heading);
            parts[i].measure();
            found = true;
        }
    }
    if (!found) {
        printf("Usage: %s [oversubscription | idle | pickup | fairness | contention | growth] [NAME=VALUE]...\n\n",
               argv[0]);
        wl_describe_settings(stdout);
        cliffs_describe_options(stdout);
    }
    return found || strcmp(only, "--help") == 0 ? 0 : 1;
}
