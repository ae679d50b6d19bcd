// Tasks, waits, objects, loops and graphs.
#include "check.hpp"

#include <atomic>
#include <cstdio>
#include <cstring>
#include <ts/ts.h>

struct Score {
    int points;
};
struct Rules {
    int step;
};
TS_DECLARE_GUARDED(Score);
TS_DECLARE_GUARDED(Rules);

TS_BODY(add_step, TS_IN(Rules, rules), TS_OUT(Score, score))
{
    TS_CHECK_ACCESS(rules);
    TS_CHECK_ACCESS(score);
    score->points += rules->step;
}

namespace
{

using Counter = std::atomic<size_t>;

void count(void *counter) { ++*static_cast<Counter *>(counter); }

void count_range(size_t begin, size_t end, unsigned, void *counter) { *static_cast<Counter *>(counter) += end - begin; }

void give_answer(void *) { *static_cast<int *>(ts_result(sizeof(int))) = 42; }

void start_scheduler()
{
    static_assert(TS_VERSION_MAJOR + TS_VERSION_MINOR + TS_VERSION_PATCH > 0);
    ts_scheduler_config config{};
    config.workers = TS_MAX_WORKERS + 1;
    CHECK(ts_scheduler_create(&config) == TS_LIMIT);
    CHECK(std::strcmp(ts_status_name(ts_error_status()), TS_STRING(TS_LIMIT)) == 0);
    config.workers = 2;
    CHECK_OK(ts_scheduler_create(&config));
    CHECK(ts_scheduler_running() && ts_scheduler_current_config().workers == ts_worker_count());
    CHECK(ts_worker_index() == -1);
    ts_pump();
    ts_yield();
}

void tasks()
{
    ts_task_options options{};
    options.result_size = sizeof(int);
    ts_task *task = ts_launch(give_answer, nullptr, &options);
    CHECK_OK(ts_await(task));
    CHECK_OK(ts_sync(task));
    CHECK_OK(ts_poll(task));
    CHECK(*static_cast<const int *>(ts_task_result(task)) == 42);
    int answer = 0;
    CHECK(ts_try_take(task, &answer, sizeof answer) == TS_OK && answer == 42);
    CHECK_OK(ts_detach(ts_task_retain(task)));
    ts_task_release(task);

    answer = 0;
    CHECK(ts_join_result(ts_launch(give_answer, nullptr, &options), &answer, sizeof answer) == TS_OK && answer == 42);
    CHECK(ts_join(ts_launch([](void *) { ts_fail(TS_FAILED); }, nullptr, nullptr)) == TS_FAILED);
    CHECK(ts_join(ts_launch([](void *) { ts_fail_with(TS_LIMIT, "%d", 1); }, nullptr, nullptr)) == TS_LIMIT);
    options.result_size = TS_MAX_VALUE_SIZE + 1;
    CHECK(ts_join(ts_launch(give_answer, nullptr, &options)) == TS_LIMIT);
}

void signals_gates_and_waits()
{
    ts_signal *signal = ts_signal_create(nullptr);
    ts_gate *gate = ts_gate_create(nullptr);
    ts_task *const waits[] = {ts_signal_task(signal), ts_gate_next_async(gate)};
    ts_wait_options briefly{};
    briefly.timeout_ns = TS_MICROSECONDS(1);
    CHECK(ts_await_for(waits[0], &briefly) == TS_TIMED_OUT);
    ts_gate_open(gate);
    size_t first = 0;
    CHECK(ts_await_any(waits, 2, &first, nullptr) == TS_OK && first == 1);
    ts_signal_trigger(signal);
    CHECK_OK(ts_signal_wait(signal));
    CHECK_OK(ts_await_all(waits, 2, nullptr));
    for (ts_task *wait : waits) {
        ts_task_release(wait);
    }
    ts_signal_reset(signal);
    ts_signal_release(ts_signal_retain(signal));
    ts_signal_release(signal);

    ts_task *waiter = ts_launch([](void *arg) { CHECK_OK(ts_gate_next(static_cast<ts_gate *>(arg))); }, gate, nullptr);
    while (ts_await_for(waiter, &briefly) == TS_TIMED_OUT) {
        ts_gate_open(gate);
    }
    CHECK_OK(ts_join(waiter));
    ts_task *script = ts_gate_launch(gate, [](void *) {}, nullptr, nullptr);
    CHECK_OK(ts_gate_step(gate));
    CHECK_OK(ts_join(script));
    ts_gate_destroy(gate);
}

void tokens()
{
    ts_token *parent = ts_token_create();
    ts_task_options options{};
    options.token = ts_token_create_child(parent);
    const auto body = [](void *token) { CHECK(ts_current_token() == token && !ts_cancelled()); };
    CHECK_OK(ts_join(ts_launch(body, options.token, &options)));
    Counter calls{0};
    ts_token_callback *callback = ts_token_register(options.token, count, &calls);
    ts_token_cancel(parent);
    CHECK(ts_token_cancelled(options.token) && calls == 1);
    ts_token_unregister(callback);
    ts_token_release(ts_token_retain(parent));
    ts_token_release(options.token);
    ts_token_release(parent);
}

void timers()
{
    static_assert(TS_SECONDS(1) == TS_MILLISECONDS(1000));
    const uint64_t start = ts_now();
    Counter calls{0};
    CHECK_OK(ts_sleep(TS_MILLISECONDS(1), nullptr));
    CHECK_OK(ts_join(ts_sleep_async(TS_MILLISECONDS(1), nullptr)));
    CHECK_OK(ts_join(ts_launch_after(TS_MILLISECONDS(1), count, &calls, nullptr)));
    CHECK(calls == 1 && ts_now() - start >= TS_MILLISECONDS(3));
    ts_clock *clock = ts_clock_create(TS_MILLISECONDS(1), nullptr);
    CHECK(ts_clock_wait(clock) >= 1);
    ts_clock_destroy(clock);
}

void groups_and_loops()
{
    Counter calls{0};
    ts_group *group = ts_group_create(nullptr);
    CHECK_OK(ts_group_launch(group, count, &calls, nullptr));
    CHECK_OK(ts_group_launch_bulk(group, 10, [](size_t, void *counter) { count(counter); }, &calls, nullptr));
    CHECK_OK(ts_group_wait(group));
    ts_group_destroy(group);
    CHECK_OK(ts_parallel_for(100, count_range, &calls, nullptr));
    CHECK_OK(ts_join(ts_parallel_for_async(1000, count_range, &calls, nullptr)));
    const ts_branch branches[] = {{count, &calls}, {count, &calls}};
    CHECK_OK(ts_parallel_invoke(branches, 2, nullptr));
    CHECK(calls == 1113);
}

void objects()
{
    int value = 7;
    ts_guarded *from = ts_guarded_adopt(&value, sizeof value, nullptr);
    ts_guarded *to = ts_guarded_create(sizeof(int), nullptr);
    const auto add = [](void *const held[], void *) {
        TS_CHECK_READ(held[0]);
        TS_CHECK_WRITE(held[1]);
        *static_cast<int *>(held[1]) += *static_cast<const int *>(held[0]);
    };
    CHECK_OK(ts_access(TS_USES(TS_READ(from), TS_WRITE(to)), add, nullptr, nullptr));
    CHECK_OK(ts_join(ts_access_async(TS_USES(TS_READ(from), TS_WRITE(to)), add, nullptr, nullptr)));
    CHECK_OK(ts_access(TS_NO_USES, [](void *const[], void *) {}, nullptr, nullptr));

    void *values[1];
    CHECK_OK(ts_guard_begin(TS_USES(TS_READ(to)), values));
    CHECK(ts_holds(to, TS_MODE_READ) && *static_cast<const int *>(values[0]) == 14);
    ts_guard_end();
    CHECK_OK(ts_guard_try(TS_USES(TS_WRITE(to)), values));
    ts_guard_end();
    *static_cast<int *>(ts_guard_write(from)) = 8;
    ts_guard_end();
    CHECK(*static_cast<const int *>(ts_guard_read(from)) == 8);
    ts_guard_end();
    ts_guarded_destroy(from);
    ts_guarded_destroy(to);
}

void typed_graph()
{
    Rules memory{};
    const TS_GUARDED(Rules) rules = TS_ADOPT(Rules, &memory, nullptr);
    const TS_GUARDED(Score) score = TS_CREATE(Score, nullptr);
    TS_GUARD_WRITE(Rules, rules)->step = 5;
    ts_guard_end();

    ts_graph *graph = ts_graph_create(nullptr);
    ts_graph_node *nodes[3];
    for (ts_graph_node *&node : nodes) {
        node = ts_graph_add(graph, TS_CALL(add_step, rules, TS_TYPED(Score, score.object)), nullptr, nullptr);
    }
    CHECK_OK(ts_graph_node_after(nodes[0], nodes[1]));
    CHECK_OK(ts_graph_node_before(nodes[0], nodes[2]));
    ts_graph_edge_options optional = {};
    optional.optional = true;
    CHECK_OK(ts_graph_node_after_named(nodes[0], "absent", &optional));
    CHECK_OK(ts_graph_node_before_named(nodes[2], "absent", nullptr));
    CHECK_OK(ts_graph_node_remove(nodes[2]));
    CHECK_OK(ts_graph_compile(graph, nullptr));
    CHECK_OK(ts_graph_run(graph, nullptr));
    CHECK_OK(ts_join(ts_graph_run_async(graph, nullptr)));
    CHECK(TS_GUARD_READ(Score, score)->points == 20);
    ts_guard_end();

    std::FILE *dot = std::tmpfile();
    CHECK(dot && ts_graph_write_dot(graph, dot) == TS_OK && std::ftell(dot) > 0);
    std::fclose(dot);
    CHECK_OK(ts_graph_clear(graph));
    ts_graph_destroy(graph);
    ts_guarded_destroy(rules.object);
    ts_guarded_destroy(score.object);
}

} // namespace

int main()
{
    start_scheduler();
    tasks();
    signals_gates_and_waits();
    tokens();
    timers();
    groups_and_loops();
    objects();
    typed_graph();
    ts_scheduler_destroy();
}
