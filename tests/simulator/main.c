/* Runs one workload, and prints its medians. */
#include "host.h"
#include "settings.h"
#include "workloads.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ts/ts.h>

#define INITIAL(name, initial, ...) initial,
setting_values settings = {SETTINGS(INITIAL)};

#define ENTRY(name, ...) {#name, &settings.name, __VA_ARGS__},
static const struct setting {
    const char *name;
    unsigned *value;
    unsigned initial, least, most;
    const char *meaning;
} known[] = {SETTINGS(ENTRY){0}};

void fail(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    vfprintf(stderr, format, values);
    va_end(values);
    fputc('\n', stderr);
    _Exit(EXIT_FAILURE);
}

static void print_usage(void)
{
    fputs("Usage: simulate WORKLOAD [NAME=VALUE]...\n\n", stderr);
    for (const workload *work = workloads; work->name; work++) {
        fprintf(stderr, "  %-14s %s\n", work->name, work->summary);
    }
    fputc('\n', stderr);
    for (const struct setting *setting = known; setting->name; setting++) {
        fprintf(stderr, "  %-12s %6u  %s\n", setting->name, setting->initial, setting->meaning);
    }
}

static _Noreturn void fail_with_usage(const char *unknown)
{
    print_usage();
    fail("\n'%s' is none of these", unknown);
}

static void set(const char *assignment)
{
    const size_t length = strcspn(assignment, "=");
    const struct setting *setting = known;
    while (setting->name && !(strlen(setting->name) == length && strncmp(setting->name, assignment, length) == 0)) {
        setting++;
    }
    if (!setting->name || !assignment[length]) {
        fail_with_usage(assignment);
    }
    const char *text = assignment + length + 1;
    char *end = NULL;
    const long long value = strtoll(text, &end, 10);
    if (end == text || *end || value < setting->least || value > setting->most) {
        fail("%s must be a whole number from %u to %u, not '%s'", setting->name, setting->least, setting->most, text);
    }
    *setting->value = (unsigned)value;
}

static int compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double *values)
{
    qsort(values, settings.rounds, sizeof *values, compare);
    return values[settings.rounds / 2];
}

static void measure(void *chosen)
{
    enum { WARM_UP_ROUNDS = 4, SLEEP_NS = 2000000 };
    static double times[MOST_ROUNDS], starts[MOST_ROUNDS];
    const workload *work = chosen;
    if (ts_scheduler_create(&(ts_scheduler_config){.workers = settings.cores}) != TS_OK) {
        fail("%s", ts_error_message());
    }
    work->prepare();
    tally done = {0};
    for (int round = -WARM_UP_ROUNDS; round < (int)settings.rounds; round++) {
        if (settings.asleep) {
            host_sleep(SLEEP_NS);
        }
        const uint64_t began = host_now();
        round >= 0 ? host_measure(true) : (void)0;
        work->run();
        round >= 0 ? host_measure(false) : (void)0;
        const uint64_t ended = host_now();
        done = take_tally();
        times[round < 0 ? 0 : round] = (double)(ended - began);
        starts[round < 0 ? 0 : round] = done.all_busy_at ? (double)(done.all_busy_at - began) : HUGE_VAL;
    }
    if (work->finish) {
        work->finish();
    }
    ts_scheduler_destroy();

    const double time = median(times);
    printf("%s %s with cores=%u transfer_ns=%u: %.1f µs, %.1f%% efficient",
           host_is_simulated ? "simulated" : "measured", work->name, settings.cores, settings.transfer_ns, time / 1000,
           100 * (double)done.work_ns / settings.cores / time);
    if (settings.asleep && isinf(median(starts))) {
        printf(", and it ended before all were busy");
    } else if (settings.asleep) {
        printf(", all busy after %.2f wake-up latencies", median(starts) / settings.wake_ns);
    }
    putchar('\n');
}

int main(int argc, char **argv)
{
    if (argc < 2 || strcmp(argv[1], "--help") == 0) {
        print_usage();
        return EXIT_SUCCESS;
    }
    const workload *work = workloads;
    while (work->name && strcmp(work->name, argv[1]) != 0) {
        work++;
    }
    if (!work->name) {
        fail_with_usage(argv[1]);
    }
    for (int i = 2; i < argc; i++) {
        set(argv[i]);
    }
    if (settings.hot && !host_is_simulated) {
        fail("hot=1 needs the virtual machine: use simulate");
    }
    host_run(measure, (void *)work);
    return EXIT_SUCCESS;
}
