// The pool's threads.
#include "check.hpp"

#include <atomic>
#include <ts/threads.h>

// With one thread, and so with nothing to lock.
static void scan_own_stack_from_a_task(void *base)
{
    ts_collector collector{};
    collector.lock = collector.unlock = [](void *) {};
    collector.get_base = [](void *own) { return own; };
    collector.set_base = [](void *, void *) {};
    collector.user = base;
    ts_scheduler_config config{};
    config.single_threaded = true;
    config.collector = &collector;
    CHECK_OK(ts_scheduler_create(&config));
    const ts_task_fn scan = [](void *out) {
        ts_scan_stacks([](void *, void *high, void *found) { *static_cast<void **>(found) = high; }, out);
    };
    void *found = nullptr;
    CHECK_OK(ts_join(ts_launch(scan, &found, nullptr)));
    CHECK(found == base);
    ts_scheduler_destroy();
}

int main()
{
    static_assert(TS_MAX_STANDBY_THREADS > 0);
    ts_scheduler_config config{};
    config.may_migrate = true;
    CHECK_OK(ts_scheduler_create(&config));
    CHECK(ts_scheduler_current_config().may_migrate);
    std::atomic<unsigned> visits{0};
    const ts_worker_fn visit = [](unsigned, void *counter) {
        CHECK(ts_blocking_begin());
        ++*static_cast<std::atomic<unsigned> *>(counter);
        ts_blocking_end();
    };
    CHECK_OK(ts_on_every_worker(visit, &visits, nullptr));
    CHECK(visits == ts_worker_count());

    const ts_task_fn call_elsewhere = [](void *answer) {
        CHECK_OK(ts_blocking_call([](void *out) { *static_cast<int *>(out) = 42; }, answer));
    };
    int answer = 0;
    ts_task_options options{};
    options.may_migrate = true;
    CHECK_OK(ts_join(ts_launch(call_elsewhere, &answer, &options)));
    CHECK(answer == 42);
    ts_scheduler_destroy();

    scan_own_stack_from_a_task(&answer);
}
