/* OpenMP, with the main thread as one of the team. It has no graph to keep, so every run of a graph
 * creates its tasks anew, with depend clauses. */
#include "workloads/driver.h"

#include <omp.h>

enum { DYNAMIC_CHUNKS = 1024 };

static void in_team(wl_fn body)
{
#pragma omp parallel
#pragma omp single nowait
    body();
}

static void spawn_each(void)
{
    for (int round = 0; round < WL_SPAWN_ROUNDS; round++) {
        for (int i = 0; i < wl.spawn_tasks; i++) {
#pragma omp task
            wl_tick();
        }
#pragma omp taskwait
    }
}

static void spawn_bulk(void)
{
    for (int round = 0; round < WL_SPAWN_ROUNDS; round++) {
#pragma omp taskloop grainsize(1)
        for (int i = 0; i < wl.spawn_tasks; i++) {
            wl_tick();
        }
    }
}

static void chain(void)
{
    for (int i = 0; i < WL_CHAIN_STAGES; i++) {
#pragma omp task
        wl_tick();
#pragma omp taskwait
    }
}

static long fib(int n)
{
    if (n < 2) {
        return n;
    }
    long first = 0;
#pragma omp task shared(first)
    first = fib(n - 1);
    long second = fib(n - 2);
#pragma omp taskwait
    return first + second;
}

static void answer_fib(void) { wl_fib_answer(fib(wl.fib)); }

static void solve_subtree(wl_subtree *tree)
{
    wl_subtree children[WL_MOST_CHILDREN];
    int count = wl_expand(tree, children);
    if (count == 0) {
        return;
    }
    for (int i = 0; i < count; i++) {
#pragma omp task shared(children)
        solve_subtree(&children[i]);
    }
#pragma omp taskwait
    for (int i = 0; i < count; i++) {
        tree->total += children[i].total;
    }
}

static void answer_tree(void)
{
    wl_subtree root = {0};
    solve_subtree(&root);
    wl_tree_answer(root.total);
}

static void graph(void)
{
    for (int i = 0; i < wl_graph.node_count; i++) {
        // clang-format off
#pragma omp task depend(iterator(r = 0 : wl_graph.nodes[i].read_count), in : wl_objects[wl_graph.nodes[i].reads[r]]) \
                 depend(inout : wl_objects[wl_graph.nodes[i].write])
        // clang-format on
        wl_run_node(i);
    }
}

/* `depend` orders only the children of one task, so one thread has to submit them all. */
static void hot(void)
{
    for (int i = 0; i < wl.threads * WL_HOT_BODIES_PER_FEEDER; i++) {
#pragma omp task depend(inout : wl_shared)
        wl_hot_body();
    }
}

static void run_chunk(int64_t chunk, int64_t chunks)
{
    wl_loop.range((int)(wl_loop.count * chunk / chunks), (int)(wl_loop.count * (chunk + 1) / chunks));
}

static void run_static_loop(void)
{
#pragma omp parallel for schedule(static)
    for (int chunk = 0; chunk < wl.threads; chunk++) {
        run_chunk(chunk, wl.threads);
    }
}

static void run_dynamic_loop(void)
{
#pragma omp parallel for schedule(dynamic)
    for (int chunk = 0; chunk < DYNAMIC_CHUNKS; chunk++) {
        run_chunk(chunk, DYNAMIC_CHUNKS);
    }
}

static void run_spawn(void) { in_team(spawn_each); }

static void run_spawn_bulk(void) { in_team(spawn_bulk); }

static void run_fib(void) { in_team(answer_fib); }

static void run_tree(void) { in_team(answer_tree); }

static void run_chain(void) { in_team(chain); }

static void run_graph(void) { in_team(graph); }

static void run_hot(void) { in_team(hot); }

static void start(void) { omp_set_num_threads(wl.threads); }

int main(int argc, char **argv)
{
    static const wl_spelling spellings[] = {
        {WL_SPAWN | WL_SPAWN_BULK, "task", run_spawn, NULL},
        {WL_SPAWN_BULK, "taskloop", run_spawn_bulk, NULL},
        {WL_FIB, "task", run_fib, NULL},
        {WL_TREE, "task", run_tree, NULL},
        {WL_CHAIN, "task", run_chain, NULL},
        {WL_GRAPH, "depend", run_graph, NULL},
        {WL_LOOP | WL_DEFAULT_LOOP | WL_BULK_LOOP, "static", run_static_loop, NULL},
        {WL_LOOP | WL_BULK_LOOP, "dynamic", run_dynamic_loop, NULL},
        {WL_HOT, "depend", run_hot, NULL},
    };
    return wl_main(&(wl_driver){spellings, BENCH_COUNT(spellings), start, NULL}, argc, argv);
}
