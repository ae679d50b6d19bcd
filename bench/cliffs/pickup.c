/* A maker first computes alone, until the rest of the pool is asleep. Then it makes a successor ready
 * and computes on for 200 ms, calling nothing in ts. It stops early once the successor has started,
 * since nothing after that can change the result. */
#include "cliffs/cliffs.h"

#include "support/require.h"
#include "workloads/settings.h"

#include <stdatomic.h>

enum { TRIALS = 51 };

static const double lead_in_ns = 3e6;
static const double busy_ns = 200e6;

typedef struct trial {
    double ready_at;     /* the maker writes it; read once all is joined */
    double started_at;   /* the successor writes it; likewise */
    atomic_int arrivals; /* 2 when both the maker and the successor are running */
    ts_signal *signal;
    ts_guarded *object;
} trial;

static void lead_in(trial *self)
{
    double end = bench_now_ns() + lead_in_ns;
    do {
        self->ready_at = bench_now_ns();
    } while (self->ready_at < end);
}

/* Whoever comes first is the one that computes on, and the other is the successor. */
static void arrive(void *arg)
{
    trial *self = arg;
    double now = bench_now_ns();
    if (self->arrivals++ > 0) {
        self->started_at = now;
    }
    while (self->arrivals < 2 && bench_now_ns() < now + busy_ns) {
    }
}

static void arrive_in_body(void *const objects[], void *arg)
{
    (void)objects;
    arrive(arg);
}

static void lead_in_body(void *const objects[], void *arg)
{
    (void)objects;
    lead_in(arg);
}

static void by_launch(void *arg)
{
    lead_in(arg);
    ts_task *successor = REQUIRE(ts_launch(arrive, arg, NULL));
    arrive(arg);
    REQUIRE_OK(ts_join(successor));
}

static void wait_then_arrive(void *arg)
{
    REQUIRE_OK(ts_signal_wait(((trial *)arg)->signal));
    arrive(arg);
}

static void by_signal(void *arg)
{
    trial *self = arg;
    ts_task *successor = REQUIRE(ts_launch(wait_then_arrive, self, NULL));
    lead_in(self);
    ts_signal_trigger(self->signal);
    arrive(self);
    REQUIRE_OK(ts_join(successor));
}

static void by_release(void *arg)
{
    trial *self = arg;
    REQUIRE_OK(ts_guard_begin(TS_USES(TS_WRITE(self->object)), NULL));
    ts_task *successor = REQUIRE(ts_access_async(TS_USES(TS_WRITE(self->object)), arrive_in_body, self, NULL));
    lead_in(self);
    ts_guard_end();
    arrive(self);
    REQUIRE_OK(ts_join(successor));
}

/* A node with two successors: its worker goes on with one, and must not sit on the other. */
static void by_graph(void *arg)
{
    trial *self = arg;
    ts_graph *graph = REQUIRE(ts_graph_create(NULL));
    ts_graph_add(graph, TS_USES(TS_WRITE(self->object)), lead_in_body, self, NULL);
    ts_graph_add(graph, TS_USES(TS_READ(self->object)), arrive_in_body, self, NULL);
    ts_graph_add(graph, TS_USES(TS_READ(self->object)), arrive_in_body, self, NULL);
    REQUIRE_OK(ts_graph_compile(graph, NULL));
    REQUIRE_OK(ts_graph_run(graph, NULL));
    ts_graph_destroy(graph);
}

static void measure(const char *what, ts_task_fn maker)
{
    double delays_us[TRIALS];
    for (int i = 0; i < TRIALS; i++) {
        trial self = {.signal = REQUIRE(ts_signal_create(NULL)), .object = REQUIRE(ts_guarded_create(0, NULL))};
        REQUIRE_OK(ts_join(ts_launch(maker, &self, NULL)));
        bench_check(self.arrivals == 2, "the successor did not run exactly once");
        delays_us[i] = (self.started_at - self.ready_at) / 1e3;
        ts_signal_release(self.signal);
        ts_guarded_destroy(self.object);
    }
    cliffs_report(what, ts_worker_count(), bench_median(delays_us, TRIALS), (cliffs_target){CLIFFS_UNDER, 200, "us"});
}

void cliffs_pickup(void)
{
    if (wl.threads < 2) {
        bench_fail("pickup needs at least 2 threads");
    }
    REQUIRE_OK(ts_scheduler_create(&(ts_scheduler_config){.workers = (unsigned)wl.threads}));
    measure("a launched task", by_launch);
    measure("a signal's waiter", by_signal);
    measure("an object's next turn", by_release);
    measure("a node's successor", by_graph);
    ts_scheduler_destroy();
}
