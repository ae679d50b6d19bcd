#include "workloads/hammer.h"

#include "workloads/graphs.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

enum { HOLD_STEPS = BENCH_STEPS_PER_US / 10 };

static pthread_t thread;
static atomic_bool running;
static double accesses_per_second; /* written by the thread, and read after joining it */

static void hold(const volatile uint64_t *value)
{
    uint64_t before = *value;
    volatile uint64_t worked = bench_work(before, HOLD_STEPS);
    (void)worked;
    bench_check(*value == before, "a node wrote an object that the outside thread held");
}

static void read_object(wl_object *object) { hold(&object->value); }

/* A node that reads the object meanwhile sees the wrong value, and so spoils the frame's hash. */
static void write_object(wl_object *object)
{
    volatile uint64_t *value = &object->value;
    *value = ~*value;
    hold(value);
    *value = ~*value;
}

static void *hammer(void *unused)
{
    uint64_t random = (uint64_t)wl.seed;
    uint64_t accesses = 0;
    double start = bench_now_ns();
    do {
        int index = (int)(bench_random(&random) % (uint64_t)wl_graph.object_count);
        bool write = bench_random(&random) & 1;
        wl_access_object(index, write, write ? write_object : read_object);
        accesses++;
        if (wl.hammer_gap_us > 0) {
            bench_sleep_us(wl.hammer_gap_us);
        }
    } while (running);
    accesses_per_second = (double)accesses * 1e9 / (bench_now_ns() - start);
    return unused;
}

void wl_hammer_start(void)
{
    running = true;
    int error = pthread_create(&thread, NULL, hammer, NULL);
    if (error != 0) {
        bench_fail("cannot start the outside thread: %s", strerror(error));
    }
}

bool wl_hammer_running(void) { return running; }

double wl_hammer_stop(void)
{
    running = false;
    pthread_join(thread, NULL);
    return accesses_per_second;
}
