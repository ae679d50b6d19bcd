// Correct uses of C++'s containers and locks, from nodes that nothing orders. Audit must report none.
#include <atomic>
#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <latch>
#include <map>
#include <memory>
#include <mutex>
#include <pthread.h>
#include <shared_mutex>
#include <string>
#include <thread>
#include <ts/ts.h>
#include <unordered_map>
#include <vector>

namespace
{

constexpr size_t NODES = 4;

using Numbers = std::vector<int>;
using Body = std::function<void(size_t node)>;

void require(bool holds, int line = __builtin_LINE())
{
    if (!holds) {
        std::fprintf(stderr, "%s:%d does not hold\n", __FILE__, line);
        std::_Exit(EXIT_FAILURE);
    }
}

// Each node reads the object, if there is one.
void run_nodes(const Body &body, ts_guarded *object = nullptr)
{
    struct Call {
        const Body *body;
        size_t node;
    } calls[NODES];
    const auto call = [](void *const[], void *arg) {
        (*static_cast<Call *>(arg)->body)(static_cast<Call *>(arg)->node);
    };
    const ts_use use{object, TS_MODE_READ};
    ts_graph *graph = ts_graph_create(nullptr);
    for (size_t node = 0; node < NODES; node++) {
        calls[node] = {&body, node};
        ts_graph_add(graph, &use, object ? 1 : 0, call, &calls[node], nullptr);
    }
    require(ts_graph_compile(graph, nullptr) == TS_OK && ts_graph_run(graph, nullptr) == TS_OK);
    ts_graph_destroy(graph);
}

void containers_of_a_node_a_thread_or_a_function_need_no_lock()
{
    run_nodes([](size_t) {
        static const std::map<int, std::string> names{{1, std::string(40, 'x')}};
        thread_local Numbers scratch;
        std::unordered_map<int, std::string> copies;
        for (int i = 0; i < 100; i++) {
            copies[i] = names.at(1);
            scratch.push_back(i);
        }
        require(copies.at(scratch.back()) == names.at(1));
    });
}

void the_last_owner_frees_what_the_others_have_read()
{
    std::vector<std::shared_ptr<Numbers>> owners(NODES, std::make_shared<Numbers>(8, 1));
    const std::weak_ptr<Numbers> watcher = owners[0];
    run_nodes([&](size_t node) {
        require(watcher.lock()->at(node) == 1);
        owners[node].reset();
    });
    require(watcher.expired());
}

void an_atomic_shared_pointer_may_be_replaced_after_a_load()
{
#ifdef __cpp_lib_atomic_shared_ptr
    std::atomic<std::shared_ptr<Numbers>> latest(std::make_shared<Numbers>(8, 1));
    run_nodes([&](size_t node) {
        latest.store(std::make_shared<Numbers>(8, 1));
        require(latest.load()->at(node) == 1);
    });
#endif
}

void readers_may_write_what_the_members_of_an_object_guard()
{
    struct {
        std::once_flag once;
        std::shared_mutex lock;
        Numbers table, log;
        std::atomic<size_t> calls{0};
    } cache;
    ts_guarded *object = ts_guarded_adopt(&cache, sizeof cache, nullptr);
    run_nodes(
        [&](size_t node) {
            cache.calls.fetch_add(1, std::memory_order_relaxed);
            std::call_once(cache.once, [&] { cache.table.resize(NODES); });
            if (const std::shared_lock reading(cache.lock); cache.log.size() >= 2) {
                return;
            }
            const std::lock_guard writing(cache.lock);
            cache.log.push_back(cache.table.at(node));
        },
        object);
    ts_guarded_destroy(object);
    require(cache.calls == NODES && cache.log.size() >= 2);
}

void a_call_once_follows_the_one_that_threw()
{
#ifdef __GLIBC__ // musl's never lets another caller in
    // std::call_once calls this. Its own thread-locals would order the nodes of one worker anyway.
    pthread_once_t once = PTHREAD_ONCE_INIT;
    static size_t attempts;
    attempts = 0;
    run_nodes([&](size_t) {
        try {
            pthread_once(&once, [] { throw ++attempts; });
        } catch (const size_t attempt) {
            require(attempt <= NODES);
        }
    });
    require(attempts == NODES);
#endif
}

void a_thread_takes_what_nodes_hand_it()
{
    std::mutex lock;
    std::condition_variable changed;
    Numbers queue, taken;
    std::thread consumer([&] {
        std::unique_lock held(lock);
        changed.wait(held, [&] { return queue.size() == NODES; });
        taken = queue;
    });
    run_nodes([&](size_t) {
        const std::lock_guard held(lock);
        queue.push_back(1);
        changed.notify_one();
    });
    consumer.join();
    require(taken.size() == NODES);
}

void a_thread_that_waits_for_a_latch_follows_all_who_count_it_down()
{
    std::latch done(NODES);
    Numbers results(NODES);
    std::thread waiter([&] {
        done.wait();
        require(results == Numbers(NODES, 1));
    });
    run_nodes([&](size_t node) {
        results[node] = 1;
        done.count_down();
    });
    waiter.join();
}

} // namespace

int main()
{
    for (const unsigned workers : {0U, 1U, 2U, 8U}) {
        ts_scheduler_config config{};
        config.workers = workers;
        config.single_threaded = workers == 0;
        require(ts_scheduler_create(&config) == TS_OK);
        containers_of_a_node_a_thread_or_a_function_need_no_lock();
        the_last_owner_frees_what_the_others_have_read();
        an_atomic_shared_pointer_may_be_replaced_after_a_load();
        readers_may_write_what_the_members_of_an_object_guard();
        a_call_once_follows_the_one_that_threw();
        a_thread_takes_what_nodes_hand_it();
        a_thread_that_waits_for_a_latch_follows_all_who_count_it_down();
        ts_scheduler_destroy();
    }
}
