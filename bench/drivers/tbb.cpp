// oneTBB, with the main thread as one of the threads.
#include "workloads/driver.h"

#include <atomic>
#include <deque>
#include <oneapi/tbb/flow_graph.h>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/mutex.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/parallel_invoke.h>
#include <oneapi/tbb/spin_mutex.h>
#include <oneapi/tbb/task.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

namespace
{
namespace flow = tbb::flow;

template <wl_fn body> void in_task()
{
    tbb::task_group root;
    root.run_and_wait([] { body(); });
}

void launch_and_wait(int rounds, int tasks)
{
    tbb::task_group group;
    for (int round = 0; round < rounds; round++) {
        for (int i = 0; i < tasks; i++) {
            group.run([] { wl_tick(); });
        }
        group.wait();
    }
}

void spawn() { launch_and_wait(WL_SPAWN_ROUNDS, wl.spawn_tasks); }

void chain() { launch_and_wait(WL_CHAIN_STAGES, 1); }

long fib_by_group(int n)
{
    if (n < 2) {
        return n;
    }
    long first = 0;
    tbb::task_group group;
    group.run([&] { first = fib_by_group(n - 1); });
    long second = fib_by_group(n - 2);
    group.wait();
    return first + second;
}

long fib_by_invoke(int n)
{
    if (n < 2) {
        return n;
    }
    long first = 0;
    long second = 0;
    tbb::parallel_invoke([&] { first = fib_by_invoke(n - 1); }, [&] { second = fib_by_invoke(n - 2); });
    return first + second;
}

void solve_subtree(wl_subtree &tree)
{
    wl_subtree children[WL_MOST_CHILDREN];
    int count = wl_expand(&tree, children);
    if (count == 0) {
        return;
    }
    tbb::task_group group;
    for (int i = 0; i < count; i++) {
        group.run([&child = children[i]] { solve_subtree(child); });
    }
    group.wait();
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

// Each player parks itself and resumes the one that was parked. The first to park is side 0.
void run_suspend()
{
    std::atomic<tbb::task::suspend_point> parked{nullptr};
    std::atomic<int> sides{0};
    auto play = [&] {
        int side = 0;
        for (int i = 0; i < WL_SUSPEND_TURNS; i++) {
            tbb::task::suspend([&](tbb::task::suspend_point self) {
                if (tbb::task::suspend_point other = parked.exchange(self)) {
                    tbb::task::resume(other);
                }
            });
            side = i == 0 ? sides++ : side;
            wl_take_turn(side);
        }
        if (side == 0) {
            tbb::task::resume(parked.exchange(nullptr));
        }
    };
    tbb::task_group group;
    group.run(play);
    group.run(play);
    group.wait();
}

struct Graph {
    flow::graph graph;
    flow::broadcast_node<flow::continue_msg> source{graph};
};

Graph *built;

// With flow::lightweight, which needs a noexcept body, a node runs inside its predecessor's task.
template <class... Policy> void host_graph(wl_fn run)
{
    Graph graph;
    std::deque<flow::continue_node<flow::continue_msg, Policy...>> nodes;
    for (int i = 0; i < wl_graph.node_count; i++) {
        nodes.emplace_back(graph.graph, [i](const flow::continue_msg &message) noexcept {
            wl_run_node(i);
            return message;
        });
        if (wl_graph.nodes[i].predecessor_count == 0) {
            flow::make_edge(graph.source, nodes.back());
        }
    }
    for (int i = 0; i < wl_graph.edge_count; i++) {
        flow::make_edge(nodes[wl_graph.edges[i].from], nodes[wl_graph.edges[i].to]);
    }
    built = &graph;
    wl_measure(run);
    built = nullptr;
}

void run_graph()
{
    built->source.try_put(flow::continue_msg());
    built->graph.wait_for_all();
}

template <class Partitioner> void run_loop()
{
    using Range = tbb::blocked_range<int>;
    auto body = [](const Range &range) { wl_loop.range(range.begin(), range.end()); };
    tbb::parallel_for(Range(0, wl_loop.count), body, Partitioner());
}

// Each task of a step has a group, which is its handle.
struct PhysicsTasks {
    tbb::task_group groups[WL_PHYSICS_MOST_TASKS];
    int used = 0;
};

PhysicsTasks *physics_tasks;

void *enqueue_physics(wl_physics_task *task, int count, int min_range, void *context, void *)
{
    using Range = tbb::blocked_range<int>;
    auto body = [=](const Range &range) {
        task(range.begin(), range.end(), tbb::this_task_arena::current_thread_index(), context);
    };
    tbb::task_group &group = physics_tasks->groups[physics_tasks->used++];
    if (count == 1) {
        group.run([=] { body(Range(0, 1)); });
    } else {
        // A range is halved while it is above its grain, so the pieces are at least half of that.
        group.run([=] { tbb::parallel_for(Range(0, count, 2 * static_cast<size_t>(min_range) - 1), body); });
    }
    return &group;
}

void finish_physics(void *group, void *) { static_cast<tbb::task_group *>(group)->wait(); }

void step_physics()
{
    const wl_physics_callbacks callbacks = {enqueue_physics, finish_physics, nullptr};
    physics_tasks->used = 0;
    wl_physics_step(&callbacks);
}

void host_physics(wl_fn run)
{
    PhysicsTasks tasks;
    physics_tasks = &tasks;
    wl_measure(run);
    physics_tasks = nullptr;
}

template <class Mutex> void run_accesses()
{
    static Mutex mutex;
    for (int i = 0; i < WL_ACCESSES; i++) {
        typename Mutex::scoped_lock lock(mutex);
        wl_shared.value++;
    }
}

void run_hot()
{
    flow::graph graph;
    flow::function_node<int> node(graph, flow::serial, [](int) {
        wl_hot_body();
        return flow::continue_msg();
    });
    tbb::parallel_for(0, wl.threads, [&](int) {
        for (int i = 0; i < WL_HOT_BODIES_PER_FEEDER; i++) {
            node.try_put(i);
        }
    });
    graph.wait_for_all();
}

void start()
{
    static tbb::global_control limit(tbb::global_control::max_allowed_parallelism, wl.threads);
    tbb::parallel_for(0, 1000, [](int) {}); // Workers start on first use.
}

const wl_spelling spellings[] = {
    {WL_SPAWN | WL_SPAWN_BULK, "task_group", in_task<spawn>, nullptr},
    {WL_FIB, "task_group", [] { wl_fib_answer(fib_by_group(wl.fib)); }, nullptr},
    {WL_FIB, "invoke", [] { wl_fib_answer(fib_by_invoke(wl.fib)); }, nullptr},
    {WL_TREE, "task_group", in_task<answer_tree>, nullptr},
    {WL_CHAIN, "task_group", in_task<chain>, nullptr},
    {WL_SUSPEND, "suspend", run_suspend, nullptr},
    {WL_GRAPH, "flow", run_graph, host_graph<>},
    {WL_GRAPH, "lightweight", run_graph, host_graph<flow::lightweight>},
    {WL_LOOP | WL_DEFAULT_LOOP | WL_BULK_LOOP, "auto", run_loop<tbb::auto_partitioner>, nullptr},
    {WL_LOOP | WL_DEFAULT_LOOP | WL_BULK_LOOP, "static", run_loop<tbb::static_partitioner>, nullptr},
    {WL_PHYSICS, "task_group", step_physics, host_physics},
    {WL_ACCESS, "mutex", run_accesses<tbb::mutex>, nullptr},
    {WL_ACCESS, "spin_mutex", run_accesses<tbb::spin_mutex>, nullptr},
    {WL_HOT, "serial_node", run_hot, nullptr},
};
} // namespace

int main(int argc, char **argv)
{
    const wl_driver driver = {spellings, BENCH_COUNT(spellings), start, nullptr};
    return wl_main(&driver, argc, argv);
}
