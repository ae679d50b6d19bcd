// Pins what docs/install.md says about exceptions. Each experiment prints what it saw.
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <string_view>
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
        finish("unwound through ts");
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
                   {"carry_across_wait", carry_across_wait}};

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
    return EXIT_FAILURE;
}
