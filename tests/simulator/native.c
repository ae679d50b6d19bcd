/* The real machine. */
#include "host.h"
#include "settings.h"

#include <stdatomic.h>
#include <threads.h>
#include <time.h>

enum { SECOND = 1000000000 };

const bool host_is_simulated = false;

static double steps_per_ns;

/* Each step needs the one before, and the first needs the thread's last call, so none overlap. */
static void take_steps(uint64_t count)
{
    static _Thread_local volatile uint64_t kept;
    uint64_t value = kept;
    for (uint64_t step = 0; step < count; step++) {
        value = value * value + step;
    }
    kept = value;
}

uint64_t host_now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec;
}

/* ---- Two threads take turns with one word. A turn is two transfers: to write the line, and to read it ---- */

enum { BATCHES = 50, TURNS = 1000 };

static _Alignas(128) atomic_uint turn;

static void take_turns(unsigned first, unsigned end)
{
    for (unsigned own = first; own < end; own += 2) {
        for (unsigned looks = 1; turn != own; looks++) {
            if (looks % 100000 == 0) {
                thrd_yield(); /* in case both are on one core */
            }
        }
        atomic_store_explicit(&turn, own + 1, memory_order_release);
    }
}

static int take_odd_turns(void *unused)
{
    (void)unused;
    take_turns(1, BATCHES * TURNS);
    return 0;
}

static unsigned measure_transfer(void)
{
    thrd_t other;
    if (thrd_create(&other, take_odd_turns, NULL) != thrd_success) {
        fail("no second thread");
    }
    uint64_t quickest = UINT64_MAX;
    for (unsigned batch = 0; batch < BATCHES; batch++) {
        const uint64_t began = host_now();
        take_turns(batch * TURNS, (batch + 1) * TURNS);
        const uint64_t time = host_now() - began;
        quickest = time < quickest ? time : quickest;
    }
    thrd_join(other, NULL);
    return (unsigned)(quickest / TURNS / 2) + 1;
}

void host_run(void (*main)(void *arg), void *arg)
{
    enum { TRIALS = 50, STEPS = 200000 };
    for (int trial = 0; trial < TRIALS; trial++) {
        const uint64_t began = host_now();
        take_steps(STEPS);
        const double pace = STEPS / (double)(host_now() - began);
        steps_per_ns = pace > steps_per_ns ? pace : steps_per_ns;
    }
    settings.transfer_ns = settings.cores > 1 ? measure_transfer() : settings.transfer_ns;
    main(arg);
}

void host_spend(uint64_t ns)
{
    if (ns > 0) {
        take_steps((uint64_t)((double)ns * steps_per_ns));
    }
}

void host_sleep(uint64_t ns) { thrd_sleep(&(struct timespec){(time_t)(ns / SECOND), (long)(ns % SECOND)}, NULL); }

void host_measure(bool begins) { (void)begins; }
