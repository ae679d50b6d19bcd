#include "workloads.h"

#include "host.h"
#include "settings.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <ts/ts.h>

#define REQUIRE(condition) ((condition) ? (void)0 : fail("%s: %s", #condition, ts_error_message()))

/* The bookkeeping is no part of the workload, so the machine does not see it. */
#ifdef __clang__
#define UNCHARGED __attribute__((noinline, no_sanitize("coverage")))
#else
#define UNCHARGED
#endif

/* ---- Work ---- */

enum { MOST_THREADS = 4 * MOST_CORES };

static struct account {
    _Alignas(128) uint64_t units;
    uint64_t began;
} accounts[MOST_THREADS];

static atomic_uint account_count;

/* A unit is a nanosecond of the usual work. */
UNCHARGED static void work(uint64_t units)
{
    static _Thread_local struct account *own;
    if (!own) {
        const unsigned index = atomic_fetch_add(&account_count, 1);
        REQUIRE(index < MOST_THREADS);
        own = &accounts[index];
    }
    own->began = own->units ? own->began : host_now();
    own->units += units;
    host_spend(units * settings.work / 100);
}

static uint64_t expected_units;

static int compare(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) - (*(const uint64_t *)a < *(const uint64_t *)b);
}

UNCHARGED tally take_tally(void)
{
    uint64_t starts[MOST_THREADS];
    uint64_t units = 0, threads = 0;
    for (struct account *account = accounts; account < accounts + account_count; account++) {
        if (account->units) {
            starts[threads++] = account->began;
        }
        units += account->units;
        account->units = 0;
    }
    if (units != expected_units) {
        fail("a round did %llu units of work in place of %llu", (unsigned long long)units,
             (unsigned long long)expected_units);
    }
    qsort(starts, threads, sizeof *starts, compare);
    return (tally){units * settings.work / 100, threads, threads >= settings.cores ? starts[settings.cores - 1] : 0};
}

/* ---- Tasks ---- */

enum { LEAF_NS = 1000, INDICES_A_CORE = 1000, MEMBER_NS = 10000, MEMBERS_A_CORE = 100 };

static int fib_depth;
static ts_group *group;
static ts_token *token;

static void prepare_fib(void)
{
    uint64_t leaves = 1;
    fib_depth = 1;
    for (uint64_t before = 1; leaves < (uint64_t)settings.leaves * settings.cores; fib_depth++) {
        leaves += before;
        before = leaves - before;
    }
    expected_units = leaves * LEAF_NS;
}

static void fib(void *arg)
{
    const int n = *(const int *)arg;
    if (n < 2) {
        work(LEAF_NS);
        return;
    }
    ts_task *task = ts_launch(fib, &(int){n - 1}, NULL);
    fib(&(int){n - 2});
    REQUIRE(ts_join(task) == TS_OK);
}

static void fib_by_invoke(void *arg)
{
    const int n = *(const int *)arg;
    if (n < 2) {
        work(LEAF_NS);
        return;
    }
    const ts_branch branches[] = {{fib_by_invoke, &(int){n - 2}}, {fib_by_invoke, &(int){n - 1}}};
    REQUIRE(ts_parallel_invoke(branches, 2, NULL) == TS_OK);
}

static void run_fib(void) { REQUIRE(ts_join(ts_launch(fib, &fib_depth, NULL)) == TS_OK); }

static void run_invoke(void) { fib_by_invoke(&fib_depth); }

static void prepare_group(void)
{
    token = ts_token_create();
    group = ts_group_create(&(ts_group_options){.token = token});
    REQUIRE(token && group);
    expected_units = (uint64_t)INDICES_A_CORE * LEAF_NS * settings.cores;
}

static void finish_group(void)
{
    ts_group_destroy(group);
    ts_token_release(token);
}

static void leaf_at(size_t index, void *arg)
{
    (void)index, (void)arg;
    work(LEAF_NS);
}

static void run_bulk(void)
{
    REQUIRE(ts_group_launch_bulk(group, (size_t)INDICES_A_CORE * settings.cores, leaf_at, NULL, NULL) == TS_OK);
    REQUIRE(ts_group_wait(group) == TS_OK);
}

static void member(void *arg)
{
    (void)arg;
    work(MEMBER_NS);
}

static void launch_members(void *arg)
{
    for (unsigned i = 0; i < MEMBERS_A_CORE * settings.cores; i++) {
        REQUIRE(ts_group_launch(group, member, arg, NULL) == TS_OK);
    }
    REQUIRE(ts_group_wait(group) == TS_OK);
}

static void run_group(void) { launch_members(NULL); }

static void run_group_in_task(void) { REQUIRE(ts_join(ts_launch(launch_members, NULL, NULL)) == TS_OK); }

/* ---- Frames ---- */

enum { NODES = 1000, NODE_NS = 10000 };

static ts_graph *graph;
static ts_guarded *objects[NODES + 1]; /* every node reads the last */

static void node(void *const values[], void *arg)
{
    (void)values, (void)arg;
    work(NODE_NS);
}

static void prepare_frame_at(ts_priority priority)
{
    graph = ts_graph_create(&(ts_graph_options){.priority = priority});
    for (size_t i = 0; i <= NODES; i++) {
        objects[i] = ts_guarded_create(sizeof(int), NULL);
    }
    for (size_t i = 0; i < NODES; i++) {
        ts_graph_add(graph, TS_USES(TS_READ(objects[NODES]), TS_WRITE(objects[i])), node, NULL, NULL);
    }
    REQUIRE(ts_graph_compile(graph, NULL) == TS_OK);
    expected_units = (uint64_t)NODES * NODE_NS;
}

static void prepare_frame(void) { prepare_frame_at(TS_PRIORITY_DEFAULT); }
static void prepare_high_frame(void) { prepare_frame_at(TS_PRIORITY_HIGH); }
static void prepare_low_frame(void) { prepare_frame_at(TS_PRIORITY_LOW); }

static void run_frame(void) { REQUIRE(ts_graph_run(graph, NULL) == TS_OK); }

static void finish_frame(void)
{
    ts_graph_destroy(graph);
    for (size_t i = 0; i <= NODES; i++) {
        ts_guarded_destroy(objects[i]);
    }
}

/* ---- Loops ---- */

enum { LOOPS = 20, ITEM_NS = 100, ITEMS_A_CORE = 200 };

static void prepare_loops(void) { expected_units = (uint64_t)LOOPS * ITEMS_A_CORE * ITEM_NS * settings.cores; }

static void items(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)slot, (void)arg;
    work((end - begin) * ITEM_NS);
}

static void run_loops(void)
{
    for (int i = 0; i < LOOPS; i++) {
        REQUIRE(ts_parallel_for((size_t)ITEMS_A_CORE * settings.cores, items, NULL, NULL) == TS_OK);
    }
}

const workload workloads[] = {
    {"fib", "fib by launch and join, with leaves of 1 µs", prepare_fib, run_fib, NULL},
    {"invoke", "the same by ts_parallel_invoke", prepare_fib, run_invoke, NULL},
    {"bulk", "a bulk launch, with 1,000 members of 1 µs for each core", prepare_group, run_bulk, finish_group},
    {"group", "100 members of 10 µs for each core, launched one by one", prepare_group, run_group, finish_group},
    {"group_in_task", "the same from a task", prepare_group, run_group_in_task, finish_group},
    {"frame", "1,000 nodes of 10 µs, which read one object and write one each", prepare_frame, run_frame, finish_frame},
    {"high_frame", "the same at high priority", prepare_high_frame, run_frame, finish_frame},
    {"low_frame", "the same at low priority", prepare_low_frame, run_frame, finish_frame},
    {"loops", "20 loops back to back, each with 20 µs of work for each core", prepare_loops, run_loops, NULL},
    {0},
};
