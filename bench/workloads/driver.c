#include "workloads/driver.h"

#include <string.h>

typedef struct workload {
    const char *name;
    unsigned kinds; /* a set of wl_kind; a spelling of any of them will do */
    wl_fn prepare;
    wl_result (*measure)(wl_fn run);
} workload;

static const workload workloads[] = {
    {"spawn", WL_SPAWN, NULL, wl_measure_spawn},
    {"spawn_bulk", WL_SPAWN_BULK, NULL, wl_measure_spawn},
    {"fib", WL_FIB, NULL, wl_measure_fib},
    {"fib_1us", WL_TREE, wl_prepare_fib_1us, wl_measure_tree_efficiency},
    {"nqueens", WL_TREE, wl_prepare_nqueens, wl_measure_tree},
    {"skynet", WL_TREE, wl_prepare_skynet, wl_measure_tree},
    {"bulk_1us", WL_BULK_LOOP, wl_prepare_bulk_1us, wl_measure_steady_loop_efficiency},
    {"chain", WL_CHAIN, NULL, wl_measure_chain},
    {"suspend", WL_SUSPEND, NULL, wl_measure_suspend},
    {"graph_chain", WL_GRAPH, wl_prepare_graph_chain, wl_measure_empty_graph},
    {"graph_wave", WL_GRAPH, wl_prepare_graph_wave, wl_measure_empty_graph},
    {"frame1", WL_GRAPH, wl_prepare_frame1, wl_measure_frame},
    {"frame10", WL_GRAPH, wl_prepare_frame10, wl_measure_frame},
    {"frame10_gap", WL_GRAPH, wl_prepare_frame10, wl_measure_frame_after_gap},
    {"frame1_hammered", WL_HAMMERED_GRAPH, wl_prepare_frame1, wl_measure_hammered_frame},
    {"frame10_hammered", WL_HAMMERED_GRAPH, wl_prepare_frame10, wl_measure_hammered_frame},
    {"wide_frame", WL_GRAPH, wl_prepare_wide_frame, wl_measure_frame_efficiency},
    {"pfor_small", WL_LOOP | WL_SHORT_LOOP, wl_prepare_small_loop, wl_measure_small_loop},
    {"pfor_50", WL_SHORT_LOOP, wl_prepare_pfor_50, wl_measure_steady_loop},
    {"pfor_200", WL_DEFAULT_LOOP | WL_SHORT_LOOP, wl_prepare_pfor_200, wl_measure_steady_loop},
    {"pfor_1000", WL_DEFAULT_LOOP | WL_SHORT_LOOP, wl_prepare_pfor_1000, wl_measure_steady_loop},
    {"pfor_5000", WL_DEFAULT_LOOP | WL_SHORT_LOOP, wl_prepare_pfor_5000, wl_measure_steady_loop},
    {"pfor_20us", WL_DEFAULT_LOOP, wl_prepare_pfor_20us, wl_measure_steady_loop_efficiency},
    {"pfor_big", WL_LOOP, wl_prepare_big_loop, wl_measure_big_loop},
    {"physics", WL_PHYSICS, wl_prepare_physics, wl_measure_physics},
    {"access", WL_ACCESS, NULL, wl_measure_access},
    {"hot", WL_HOT, NULL, wl_measure_hot},
};

static const workload *chosen;
static wl_result measured;

void wl_measure(wl_fn run) { measured = chosen->measure(run); }

static const workload *find_workload(const char *name)
{
    for (size_t i = 0; i < BENCH_COUNT(workloads); i++) {
        if (strcmp(workloads[i].name, name) == 0) {
            return &workloads[i];
        }
    }
    bench_fail("no workload is called '%s'; see --list", name);
}

static const wl_spelling *find_spelling(const wl_driver *driver, const workload *work, const char *name)
{
    for (size_t i = 0; i < driver->spelling_count; i++) {
        const wl_spelling *spelling = &driver->spellings[i];
        if ((spelling->kinds & work->kinds) && (!name || strcmp(spelling->name, name) == 0)) {
            return spelling;
        }
    }
    bench_fail("this driver has no %s spelling of %s; see --list", name ? name : "known", work->name);
}

wl_result wl_execute(const wl_driver *driver, const char *workload_name, const char *spelling_name)
{
    chosen = find_workload(workload_name);
    const wl_spelling *spelling = find_spelling(driver, chosen, spelling_name);
    if (chosen->prepare) {
        chosen->prepare();
    }
    if (driver->start) {
        driver->start();
    }
    if (spelling->host) {
        spelling->host(spelling->run);
    } else {
        wl_measure(spelling->run);
    }
    if (driver->stop) {
        driver->stop();
    }
    return measured;
}

static void list_spellings(const wl_driver *driver)
{
    for (size_t i = 0; i < BENCH_COUNT(workloads); i++) {
        for (size_t j = 0; j < driver->spelling_count; j++) {
            if (driver->spellings[j].kinds & workloads[i].kinds) {
                printf("%s %s\n", workloads[i].name, driver->spellings[j].name);
            }
        }
    }
}

static void print_detail(const char *name, double value)
{
    if (value > 0) {
        printf(", \"%s\": %.1f", name, value);
    }
}

static void print_result(wl_result result)
{
    printf("{\"value\": %.6g", result.value);
    print_detail("efficiency", result.efficiency);
    print_detail("top_share", result.top_share);
    print_detail("outside_rate", result.outside_rate);
    puts("}");
}

int wl_main(const wl_driver *driver, int argc, char **argv)
{
    if (argc < 2 || strcmp(argv[1], "--help") == 0) {
        printf("Usage: %s WORKLOAD [SPELLING] [NAME=VALUE]...\n       %s --list\n\n", argv[0], argv[0]);
        wl_describe_settings(stdout);
    } else if (strcmp(argv[1], "--list") == 0) {
        list_spellings(driver);
    } else {
        int next = 2;
        const char *spelling = next < argc && !strchr(argv[next], '=') ? argv[next++] : NULL;
        for (; next < argc; next++) {
            wl_set(argv[next]);
        }
        print_result(wl_execute(driver, argv[1], spelling));
    }
    return fflush(stdout) == 0 && argc >= 2 ? 0 : 1;
}
