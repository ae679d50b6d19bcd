// Boost.Fiber, with the main thread as one of the threads. Its default scheduler, round_robin, keeps
// every fiber on the thread that made it; work_stealing is the one that makes a pool.
#include "workloads/driver.h"

#include <boost/fiber/all.hpp>
#include <cstdlib>
#include <mutex>
#include <thread>
#include <vector>

namespace
{
namespace fibers = boost::fibers;

// A wait consumes the trigger.
class Event
{
  public:
    void trigger()
    {
        std::unique_lock<fibers::mutex> lock(mutex);
        triggered = true;
        lock.unlock();
        changed.notify_one();
    }

    void wait()
    {
        std::unique_lock<fibers::mutex> lock(mutex);
        changed.wait(lock, [this] { return triggered; });
        triggered = false;
    }

  private:
    fibers::mutex mutex;
    fibers::condition_variable changed;
    bool triggered = false;
};

// Boost's pool of stacks is for one thread only, so these come from malloc, and are small.
template <class Body> fibers::fiber launch(Body body)
{
    return fibers::fiber(std::allocator_arg, fibers::fixedsize_stack(16 << 10), body);
}

void launch_and_join(int rounds, int count)
{
    launch([=] {
        std::vector<fibers::fiber> tasks(count);
        for (int round = 0; round < rounds; round++) {
            for (fibers::fiber &task : tasks) {
                task = launch([] { wl_tick(); });
            }
            for (fibers::fiber &task : tasks) {
                task.join();
            }
        }
    }).join();
}

void run_suspend()
{
    Event turns[2];
    auto play = [&](int side) {
        for (int i = 0; i < WL_SUSPEND_TURNS; i++) {
            turns[side].wait();
            wl_take_turn(side);
            turns[1 - side].trigger();
        }
    };
    fibers::fiber first = launch([&] { play(0); });
    fibers::fiber second = launch([&] { play(1); });
    turns[0].trigger();
    first.join();
    second.join();
}

void join_pool() { fibers::use_scheduling_algorithm<fibers::algo::work_stealing>(wl.threads); }

void host_pool(wl_fn run)
{
    if (wl.threads < 2) {
        wl_measure(run); // work_stealing looks for ever for another thread to rob.
        return;
    }
    for (int i = 1; i < wl.threads; i++) {
        std::thread([] {
            join_pool();
            Event().wait();
        }).detach();
    }
    join_pool();
    wl_measure(run);
}

const wl_spelling spellings[] = {
    {WL_SPAWN | WL_SPAWN_BULK, "work_stealing", [] { launch_and_join(WL_SPAWN_ROUNDS, wl.spawn_tasks); }, host_pool},
    {WL_CHAIN, "work_stealing", [] { launch_and_join(WL_CHAIN_STAGES, 1); }, host_pool},
    {WL_SUSPEND, "work_stealing", run_suspend, host_pool},
    {WL_SUSPEND, "round_robin", run_suspend, nullptr},
};
} // namespace

int main(int argc, char **argv)
{
    const wl_driver driver = {spellings, BENCH_COUNT(spellings), nullptr, nullptr};
    // The other threads are still stealing, so the schedulers must not be destroyed.
    std::_Exit(wl_main(&driver, argc, argv));
}
