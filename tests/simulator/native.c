/* The real machine. */
#include "host.h"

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

void host_run(void (*main)(void *arg), void *arg)
{
    enum { TRIALS = 50, STEPS = 200000 };
    for (int trial = 0; trial < TRIALS; trial++) {
        const uint64_t began = host_now();
        take_steps(STEPS);
        const double pace = STEPS / (double)(host_now() - began);
        steps_per_ns = pace > steps_per_ns ? pace : steps_per_ns;
    }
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
