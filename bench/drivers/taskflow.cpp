// Taskflow 4. Its main thread cannot run tasks and sleeps while it waits, so graphs and loops have a
// second spelling, corun, in which a worker starts each run and takes part in it.
#include "workloads/driver.h"

#include <taskflow/taskflow.hpp>

#include <taskflow/algorithm/for_each.hpp>

#include <memory>
#include <vector>

namespace
{
std::unique_ptr<tf::Executor> executor;
tf::Taskflow *built;

template <wl_fn body> void in_task()
{
    executor->async([] { body(); }).get();
}

void launch_and_corun(int rounds, int tasks)
{
    tf::TaskGroup group = executor->task_group();
    for (int round = 0; round < rounds; round++) {
        for (int i = 0; i < tasks; i++) {
            group.silent_async([] { wl_tick(); });
        }
        group.corun();
    }
}

void spawn() { launch_and_corun(WL_SPAWN_ROUNDS, wl.spawn_tasks); }

void chain() { launch_and_corun(WL_CHAIN_STAGES, 1); }

long fib(int n)
{
    if (n < 2) {
        return n;
    }
    long first = 0;
    tf::TaskGroup group = executor->task_group();
    group.silent_async([n, &first] { first = fib(n - 1); });
    long second = fib(n - 2);
    group.corun();
    return first + second;
}

void answer_fib() { wl_fib_answer(fib(wl.fib)); }

void solve_subtree(wl_subtree &tree)
{
    wl_subtree children[WL_MOST_CHILDREN];
    int count = wl_expand(&tree, children);
    if (count == 0) {
        return;
    }
    tf::TaskGroup group = executor->task_group();
    for (int i = 0; i < count; i++) {
        group.silent_async([&child = children[i]] { solve_subtree(child); });
    }
    group.corun();
    for (int i = 0; i < count; i++) {
        tree.total += children[i].total;
    }
}

void answer_tree()
{
    wl_subtree root = {};
    solve_subtree(root);
    wl_tree_answer(root.total);
}

void build_graph()
{
    std::vector<tf::Task> tasks;
    tasks.reserve(wl_graph.node_count);
    for (int i = 0; i < wl_graph.node_count; i++) {
        tasks.push_back(built->emplace([i] { wl_run_node(i); }));
    }
    for (int i = 0; i < wl_graph.edge_count; i++) {
        tasks[wl_graph.edges[i].from].precede(tasks[wl_graph.edges[i].to]);
    }
}

template <class Partitioner> void build_loop()
{
    using Range = tf::IndexRange<int>;
    auto body = [](const Range &range) { wl_loop.range(range.begin(), range.end()); };
    built->for_each_by_index(Range(0, wl_loop.count, 1), body, Partitioner());
}

void run_and_wait() { executor->run(*built).wait(); }

void corun() { executor->corun(*built); }

template <wl_fn build> void host(wl_fn run)
{
    tf::Taskflow taskflow;
    built = &taskflow;
    build();
    if (run == corun) {
        executor->async([run] { wl_measure(run); }).get();
    } else {
        wl_measure(run);
    }
    built = nullptr;
}

const wl_spelling spellings[] = {
    {WL_SPAWN | WL_SPAWN_BULK, "task_group", in_task<spawn>, nullptr},
    {WL_FIB, "task_group", in_task<answer_fib>, nullptr},
    {WL_TREE, "task_group", in_task<answer_tree>, nullptr},
    {WL_CHAIN, "task_group", in_task<chain>, nullptr},
    {WL_GRAPH, "run", run_and_wait, host<build_graph>},
    {WL_GRAPH, "corun", corun, host<build_graph>},
    {WL_LOOP | WL_DEFAULT_LOOP, "guided", run_and_wait, host<build_loop<tf::GuidedPartitioner<>>>},
    {WL_LOOP | WL_DEFAULT_LOOP | WL_BULK_LOOP, "guided_corun", corun, host<build_loop<tf::GuidedPartitioner<>>>},
    {WL_LOOP | WL_DEFAULT_LOOP | WL_BULK_LOOP, "static_corun", corun, host<build_loop<tf::StaticPartitioner<>>>},
};
} // namespace

int main(int argc, char **argv)
{
    const wl_driver driver = {spellings, BENCH_COUNT(spellings),
                              [] { executor = std::make_unique<tf::Executor>(wl.threads); }, [] { executor.reset(); }};
    return wl_main(&driver, argc, argv);
}
