/* A thread adds its counter to a list on its first tick, and is its only writer during a run. The
 * measuring thread reads and clears the counters between runs, ordered by the join that ended the run. */
#include "workloads/ticks.h"

#include <pthread.h>

typedef struct counter {
    uint64_t ticks;
    struct counter *next;
} counter;

typedef struct tally {
    uint64_t total, most;
    int threads;
} tally;

static pthread_mutex_t counters_lock = PTHREAD_MUTEX_INITIALIZER;
static counter *counters;
static uint64_t ticks_per_sample, ticks_due;

static counter *add_counter(void)
{
    counter *added = bench_allocate(1, sizeof *added);
    pthread_mutex_lock(&counters_lock);
    added->next = counters;
    counters = added;
    pthread_mutex_unlock(&counters_lock);
    return added;
}

BENCH_KERNEL void wl_tick(void)
{
    static _Thread_local counter *mine;
    if (!mine) {
        mine = add_counter();
    }
    mine->ticks++;
}

static tally take_tally(void)
{
    tally sum = {0};
    for (const counter *each = counters; each; each = each->next) {
        sum.total += each->ticks;
        sum.most = each->ticks > sum.most ? each->ticks : sum.most;
        sum.threads += each->ticks > 0;
    }
    return sum;
}

static void verify_ticks(void)
{
    ticks_due += ticks_per_sample;
    bench_check(take_tally().total == ticks_due, "a task was lost, or ran twice");
}

wl_result wl_measure_ticks(wl_fn run, int runs, int ticks)
{
    for (counter *each = counters; each; each = each->next) {
        each->ticks = 0;
    }
    ticks_due = 0;
    ticks_per_sample = (uint64_t)runs * (uint64_t)ticks;
    double ns = wl_sample_ns(run, (wl_sampling){.runs = runs, .verify = verify_ticks});

    /* The one extra is a caller that works in place of a worker. */
    tally sum = take_tally();
    bench_check(sum.threads <= wl.threads + 1, "too many threads ran tasks");
    return (wl_result){.run_ns = ns, .value = ns / ticks, .top_share = 100 * (double)sum.most / (double)sum.total};
}
