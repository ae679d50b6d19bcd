/* A million single submissions, from a thread that never helps, each aimed at the moment when the worker
 * goes to sleep. One that is lost hangs the test.
 *
 * The aim moves earlier after a submission that found the worker asleep, and later otherwise. The linker
 * gives the library a fast clock (--wrap), or the worker's spins would add up to minutes. */
#include "platform/cpu.h"
#include "platform/os.h"
#include "require.h"

#include <ts/ts.h>

enum { SUBMISSIONS = 1000000, CLOCK_RATE = 32, LONGEST_DELAY_NS = 20000, AIM_STEP_NS = 20, SPINS = 2000 };

static uint64_t origin;
static tsi_atomic runs;
static tsi_atomic sleeps;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker chooses these names */
uint64_t __real_tsi_os_now(void);
uint64_t __wrap_tsi_os_now(void) { return origin + (__real_tsi_os_now() - origin) * CLOCK_RATE; }
static uint64_t real_now(void) { return __real_tsi_os_now(); }
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static void count_run(void *arg)
{
    (void)arg;
    tsi_add(&runs, 1);
}

static void count_sleep(unsigned worker, void *user)
{
    (void)worker;
    (void)user;
    tsi_add(&sleeps, 1);
}

static void submit_and_watch(ts_priority priority)
{
    const size_t before = tsi_load(&runs);
    REQUIRE(ts_detach(ts_launch(count_run, NULL, &(ts_task_options){.priority = priority})) == TS_OK);
    for (unsigned spins = 0; tsi_load(&runs) == before; spins++) {
        if (spins < SPINS) {
            tsi_cpu_relax();
        } else {
            tsi_os_yield();
        }
    }
}

static size_t race(unsigned workers, size_t count)
{
    const ts_profiler profiler = {.worker_sleep = count_sleep};
    REQUIRE(ts_scheduler_create(&(ts_scheduler_config){.workers = workers, .profiler = &profiler}) == TS_OK);
    uint64_t delay = 0;
    size_t late = 0;
    for (size_t i = 0; i < count; i++) {
        const size_t before = tsi_load(&sleeps);
        for (const uint64_t start = real_now(); real_now() - start < delay;) {
            tsi_cpu_relax();
        }
        submit_and_watch((ts_priority)(i % 4));
        const bool slept = tsi_load(&sleeps) != before;
        late += slept;
        delay = slept ? delay - (delay > 0 ? AIM_STEP_NS : 0) : delay + (delay < LONGEST_DELAY_NS ? AIM_STEP_NS : 0);
    }
    ts_scheduler_destroy();
    return late;
}

int main(void)
{
    origin = real_now();
    const size_t late = race(1, SUBMISSIONS / 2) + race(2, SUBMISSIONS / 2);
    printf("%zu of %d submissions met a worker that had gone to sleep\n", late, SUBMISSIONS);
    REQUIRE(tsi_load(&runs) == SUBMISSIONS && late > 0);
    return EXIT_SUCCESS;
}
