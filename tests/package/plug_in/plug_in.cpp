// Two bodies wait in handlers on one thread, and the handler that began first ends first.
#include <cstdio>
#include <cstdlib>
#include <cxxabi.h> // It declares the function that ts/export.h refers to.
#include <ts/ts.h>

namespace
{

ts_signal *second_caught;
ts_signal *first_ended;

template <typename Fn> void inside_catch(int value, Fn meanwhile)
{
    try {
        throw value;
    } catch (int) {
        meanwhile();
        try {
            throw;
        } catch (int again) {
            if (again != value) {
                std::fputs("mixed up\n", stderr);
                std::_Exit(EXIT_FAILURE);
            }
        }
    }
}

void second(void *) noexcept
{
    inside_catch(2, [] {
        ts_signal_trigger(second_caught);
        ts_signal_wait(first_ended);
    });
}

void first(void *) noexcept
{
    second_caught = ts_signal_create(nullptr);
    first_ended = ts_signal_create(nullptr);
    ts_task *other = ts_launch(second, nullptr, nullptr);
#ifdef HAS_OWN_RUNTIME // ts does not follow it, so this body waits outside its handler.
    inside_catch(1, [] {});
    ts_signal_wait(second_caught);
#else
    inside_catch(1, [] { ts_signal_wait(second_caught); });
#endif
    ts_signal_trigger(first_ended);
    ts_join(other);
    ts_signal_release(second_caught);
    ts_signal_release(first_ended);
}

} // namespace

extern "C" const ts_task_fn plug_in_entry = first;
