/* Many short tasks that each wait for an object. A task that has begun and not finished holds a stack, so a pool that
 * starts a new task whenever one suspends runs out of them. At PILE_UP such tasks a row stops: no more are launched,
 * and those that have yet to begin do nothing. */
#include "cliffs/cliffs.h"

#include "support/require.h"
#include "workloads/settings.h"

#include <stdatomic.h>

/* PILE_UP is well below the 32,000 stacks that older kernels allow. */
enum { OBJECTS = 4, PEAK_LIMIT = 1000, PILE_UP = 10000 };

typedef struct crowd {
    size_t uses; /* objects that each task takes: 1 or 2 */
    ts_guarded *objects[OBJECTS];
    atomic_size_t peak;
    BENCH_OWN_LINE atomic_size_t unfinished;
} crowd;

typedef struct member {
    crowd *crowd;
    size_t index;
} member;

static bool piled_up(const crowd *self) { return self->peak >= PILE_UP; }

static void add_one(void *const objects[], void *arg)
{
    const crowd *self = arg;
    volatile uint64_t value = 0;
    value = bench_work(value, (uint32_t)wl.hot_body_ns * BENCH_STEPS_PER_US / 1000);
    for (size_t i = 0; i < self->uses; i++) {
        ++*(size_t *)objects[i];
    }
}

static void contend(size_t index, void *arg)
{
    crowd *self = arg;
    if (piled_up(self)) {
        return;
    }
    const size_t now = ++self->unfinished;
    size_t peak = self->peak;
    while (now > peak && !atomic_compare_exchange_weak(&self->peak, &peak, now)) {
    }
    uint64_t random = index;
    const size_t first = self->uses == 1 ? 0 : bench_random(&random) % OBJECTS;
    const size_t second = (first + 1 + bench_random(&random) % (OBJECTS - 1)) % OBJECTS;
    const ts_use uses[] = {TS_WRITE(self->objects[first]), TS_WRITE(self->objects[second])};
    REQUIRE_OK(ts_access(uses, self->uses, add_one, self, NULL));
    self->unfinished--;
}

static void contend_as_member(void *arg)
{
    const member *self = arg;
    contend(self->index, self->crowd);
}

static void run_tasks(crowd *self, size_t tasks, bool bulk)
{
    ts_group *group = REQUIRE(ts_group_create(NULL));
    if (bulk) {
        REQUIRE_OK(ts_group_launch_bulk(group, tasks, contend, self, NULL));
    } else {
        const ts_task_options options = {.arg_size = sizeof(member)};
        for (size_t i = 0; i < tasks && !piled_up(self); i++) {
            REQUIRE_OK(ts_group_launch(group, contend_as_member, &(member){self, i}, &options));
        }
    }
    REQUIRE_OK(ts_group_wait(group));
    ts_group_destroy(group);
}

/* Each row has a fresh scheduler, so that it inherits no stacks. */
static void measure(size_t uses, bool bulk, size_t tasks)
{
    REQUIRE_OK(ts_scheduler_create(&(ts_scheduler_config){.workers = (unsigned)wl.threads}));
    crowd self = {.uses = uses};
    for (int i = 0; i < OBJECTS; i++) {
        self.objects[i] = REQUIRE(ts_guarded_create(sizeof(size_t), NULL));
    }
    const double start = bench_now_ns();
    run_tasks(&self, tasks, bulk);
    const double elapsed_ns = bench_now_ns() - start;
    size_t sum = 0;
    for (int i = 0; i < OBJECTS; i++) {
        sum += *(const size_t *)REQUIRE(ts_guard_read(self.objects[i]));
        ts_guard_end();
        ts_guarded_destroy(self.objects[i]);
    }
    ts_scheduler_destroy();

    printf("  %-11s %-11s %9zu %8zu ", uses == 1 ? "one object" : "pairs", bulk ? "bulk" : "one by one", tasks,
           (size_t)self.peak);
    if (piled_up(&self)) {
        printf("%10s  MISSED: piled up, and stopped after %zu tasks\n", "-", sum / uses);
    } else {
        bench_check(sum == tasks * uses, "an access was lost");
        printf("%10.0f  %-6s (peak under %d)\n", elapsed_ns / (double)tasks, self.peak < PEAK_LIMIT ? "met" : "MISSED",
               PEAK_LIMIT);
    }
    fflush(stdout);
}

void cliffs_contention(void)
{
    printf("  %-11s %-11s %9s %8s %10s  workers: %d\n", "taking", "launched", "tasks", "peak", "ns a task", wl.threads);
    for (size_t uses = 1; uses <= 2; uses++) {
        for (int bulk = 1; bulk >= 0; bulk--) {
            for (size_t i = 0; i < cliffs.tasks.count; i++) {
                measure(uses, bulk, cliffs.tasks.at[i]);
            }
        }
    }
}
