// Pins what docs/install.md says about exceptions. Each experiment prints what it saw.
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <string_view>
#include <thread>
#include <ts/ts.h>

namespace
{

[[noreturn]] void finish(const char *outcome)
{
    std::puts(outcome);
    std::fflush(stdout);
    std::_Exit(EXIT_SUCCESS);
}

void suspend() { ts_sleep(TS_MILLISECONDS(1), nullptr); }

// A timed wait never runs the task on the waiter's stack.
void run_on_worker(ts_task_fn body)
{
    ts_wait_options patiently{};
    patiently.timeout_ns = TS_SECONDS(60);
    ts_await_for(ts_launch(body, nullptr, nullptr), &patiently);
}

void wait_inside_try(void *)
{
    try {
        suspend();
        throw 1;
    } catch (int) {
        finish("caught");
    }
}

void leave_task(void *) { throw 1; }

void leave_access(void *)
{
    ts_guarded *object = ts_guarded_create(0, nullptr);
    try {
        ts_access(TS_USES(TS_WRITE(object)), [](void *const[], void *) { throw 1; }, nullptr, nullptr);
    } catch (int) {
        std::puts("unwound through ts");
    }
}

// The other task runs on the same thread while this one waits in its handler.
void wait_inside_catch(void *)
{
    try {
        throw 1;
    } catch (int) {
        run_on_worker([](void *) { finish(std::current_exception() ? "seen by another task" : "private"); });
    }
}

void wait_while_unwinding(void *)
{
    struct Waiter {
        ~Waiter()
        {
            run_on_worker([](void *) { finish(std::uncaught_exceptions() != 0 ? "seen by another task" : "private"); });
        }
    };
    try {
        const Waiter waiter;
        throw 1;
    } catch (int) {
        finish("the other task never ran");
    }
}

void require(bool holds, const char *otherwise)
{
    if (!holds) {
        finish(otherwise);
    }
}

void expect_no_exception(void *)
{
    require(!std::current_exception() && std::uncaught_exceptions() == 0, "seen by another task");
}

// Calls `meanwhile` in a handler, whose exception must then still be the current one.
template <typename Fn> void inside_catch(int value, Fn meanwhile)
{
    try {
        throw value;
    } catch (const int &own) {
        meanwhile();
        require(static_cast<bool>(std::current_exception()), "lost");
        try {
            throw;
        } catch (const int &again) {
            require(&again == &own && again == value, "mixed up");
        }
    }
    expect_no_exception(nullptr);
}

// The handler that began first ends first, which is not the order of a stack.
void handlers_overlap(void *)
{
    static ts_signal *const second_caught = ts_signal_create(nullptr);
    static ts_signal *const first_ended = ts_signal_create(nullptr);
    ts_task *second = nullptr;
    inside_catch(1, [&] {
        const ts_task_fn body = [](void *) {
            inside_catch(2, [] {
                ts_signal_trigger(second_caught);
                ts_signal_wait(first_ended);
            });
        };
        second = ts_launch(body, nullptr, nullptr);
        ts_signal_wait(second_caught);
    });
    ts_signal_trigger(first_ended);
    ts_join(second);
    finish("private");
}

// Each of these runs its body on the calling thread, and if that is a worker, on the caller's stack.
void join_inside_catch(void *)
{
    inside_catch(1, [] {
        ts_join(ts_launch(expect_no_exception, nullptr, nullptr));
        ts_await(ts_launch(expect_no_exception, nullptr, nullptr));
        ts_parallel_for(1, [](size_t, size_t, unsigned, void *) { expect_no_exception(nullptr); }, nullptr, nullptr);
        ts_group *group = ts_group_create(nullptr);
        ts_group_launch(group, expect_no_exception, nullptr, nullptr);
        ts_group_wait(group);
    });
    finish("private");
}

void restart(const ts_scheduler_config &config)
{
    ts_scheduler_destroy();
    require(ts_scheduler_create(&config) == TS_OK, "no scheduler");
}

void join_outside_any_task()
{
    ts_scheduler_config config{};
    config.single_threaded = true;
    restart(config);
    join_inside_catch(nullptr);
}

// Without workers, the task starts on one thread and resumes on the other, which is in a handler of its own.
void migrate_inside_catch()
{
    static std::atomic<int> stage;
    static ts_signal *const moved = ts_signal_create(nullptr);
    ts_scheduler_config config{};
    config.single_threaded = true;
    config.may_migrate = true;
    restart(config);
    const ts_task_fn body = [](void *) {
        inside_catch(1, [] {
            stage = 1;
            ts_signal_wait(moved);
        });
    };
    ts_task *task = ts_launch(body, nullptr, nullptr);
    std::thread([] {
        ts_pump();
        expect_no_exception(nullptr);
    }).join();
    require(stage == 1, "the task never started");
    ts_signal_trigger(moved);
    inside_catch(2, [&] { ts_join(task); });
    finish("private");
}

void carry_across_wait(void *)
{
    std::exception_ptr saved;
    try {
        throw 1;
    } catch (int) {
        saved = std::current_exception();
    }
    suspend();
    try {
        std::rethrow_exception(saved);
    } catch (int) {
        finish("caught");
    }
}

constexpr struct {
    std::string_view name;
    ts_task_fn body;
} experiments[] = {{"wait_inside_try", wait_inside_try},
                   {"leave_task", leave_task},
                   {"leave_access", leave_access},
                   {"wait_inside_catch", wait_inside_catch},
                   {"wait_while_unwinding", wait_while_unwinding},
                   {"handlers_overlap", handlers_overlap},
                   {"join_inside_catch", join_inside_catch},
                   {"carry_across_wait", carry_across_wait}};

constexpr struct {
    std::string_view name;
    void (*run)();
} experiments_of_the_main_thread[] = {{"join_outside_any_task", join_outside_any_task},
                                      {"migrate_inside_catch", migrate_inside_catch}};

} // namespace

int main(int argc, char **argv)
{
    std::set_terminate([] { finish("terminated"); });
    ts_scheduler_config config{};
    config.workers = 1;
    for (const auto &experiment : experiments) {
        if (argc == 2 && experiment.name == argv[1] && ts_scheduler_create(&config) == TS_OK) {
            run_on_worker(experiment.body);
        }
    }
    for (const auto &experiment : experiments_of_the_main_thread) {
        if (argc == 2 && experiment.name == argv[1]) {
            experiment.run();
        }
    }
    return EXIT_FAILURE;
}
