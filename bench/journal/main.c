/* What staging and publishing cost. The sides of each ratio take turns in one run, and medians are compared. */
#include "support/require.h"

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <ts/deferred.h>
#include <ts/versioned.h>

enum { WORKERS = 2, COMMANDS_EACH = 50000, STAGING_ROUNDS = 31, CHANGES = 100, PUBLISHES = 100, PUBLISH_ROUNDS = 41 };

static void report(const char *what, double ns, const char *unit, double ratio, double most)
{
    printf("  %-28s %9.1f ns %s", what, ns, unit);
    if (most > 0) {
        printf("   ratio %.3f  %s (at most %g)", ratio, ratio <= most ? "met" : "MISSED", most);
    }
    putchar('\n');
}

/* ---- Staging ---- */

typedef struct command {
    uint64_t words[4];
} command;

static void add_first_word(void *value, void *payload) { *(uint64_t *)value += ((const command *)payload)->words[0]; }

/* The usual alternative. It has all its room from the start, so it never grows. */
typedef struct locked_array {
    BENCH_OWN_LINE pthread_mutex_t mutex;
    size_t count;
    struct pushed {
        ts_command_fn fn;
        command payload;
    } *items;
} locked_array;

typedef struct producers {
    locked_array *array; /* if NULL, they stage */
    ts_recorder *recorders[WORKERS];
    unsigned arrived;
    struct stint {
        double start, end, running; /* the last is the time spent on a CPU */
    } stints[WORKERS];
} producers;

static void push(locked_array *array, const command *payload)
{
    pthread_mutex_lock(&array->mutex);
    array->items[array->count++] = (struct pushed){add_first_word, *payload};
    pthread_mutex_unlock(&array->mutex);
}

static double thread_cpu_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

/* The clock starts once both workers are here. */
static void produce(size_t index, void *arg)
{
    producers *all = arg;
    __atomic_add_fetch(&all->arrived, 1, __ATOMIC_RELAXED);
    while (__atomic_load_n(&all->arrived, __ATOMIC_RELAXED) < WORKERS) {
    }
    const double cpu_start = thread_cpu_ns();
    const double start = bench_now_ns();
    for (uint64_t i = 0; i < COMMANDS_EACH; i++) {
        const command payload = {{i, index, i, index}};
        if (all->array) {
            push(all->array, &payload);
        } else {
            REQUIRE_OK(ts_stage(all->recorders[index], add_first_word, &payload, sizeof payload, NULL));
        }
    }
    const double end = bench_now_ns();
    all->stints[index] = (struct stint){start, end, thread_cpu_ns() - cpu_start};
}

/* Whether they started together and both kept a CPU, but for sleeps in the mutex. On a busy machine the
 * workers may take turns instead, and the mutex then looks uncontended. */
static bool ran_side_by_side(const struct stint *a, const struct stint *b)
{
    const double wall = fmax(a->end, b->end) - fmin(a->start, b->start);
    return fabs(a->start - b->start) < wall / 20 && a->running + b->running > 1.5 * wall;
}

/* Returns the slower worker's time for one command, or 0 if the round does not count. */
static double time_producers(producers all, ts_deferred *deferred, ts_guarded *sum)
{
    ts_group *group = REQUIRE(ts_group_create(NULL));
    REQUIRE_OK(ts_group_launch_bulk(group, WORKERS, produce, &all, NULL));
    REQUIRE_OK(ts_group_wait(group));
    ts_group_destroy(group);

    uint64_t *total = REQUIRE(ts_guard_write(sum));
    *total = 0;
    REQUIRE_OK(ts_deferred_commit(deferred, NULL));
    while (all.array && all.array->count > 0) {
        struct pushed *item = &all.array->items[--all.array->count];
        item->fn(total, &item->payload);
    }
    bench_check(*total == (uint64_t)WORKERS * COMMANDS_EACH * (COMMANDS_EACH - 1) / 2, "the sum of the commands");
    ts_guard_end();
    const struct stint *a = &all.stints[0], *b = &all.stints[1];
    return ran_side_by_side(a, b) ? fmax(a->end - a->start, b->end - b->start) / COMMANDS_EACH : 0;
}

static double time_a_fair_round(producers all, ts_deferred *deferred, ts_guarded *sum)
{
    for (const double deadline = bench_now_ns() + 10e9; bench_now_ns() < deadline;) {
        const double ns = time_producers(all, deferred, sum);
        if (ns > 0) {
            return ns;
        }
    }
    bench_fail("two workers never ran side by side: this needs two idle CPUs");
}

static void measure_staging(void)
{
    ts_guarded *sum = REQUIRE(ts_guarded_create(sizeof(uint64_t), NULL));
    ts_deferred *deferred = REQUIRE(ts_deferred_create(sum, NULL));
    ts_recorder *first = REQUIRE(ts_deferred_create_recorder(deferred, NULL));
    ts_recorder *second = REQUIRE(ts_deferred_create_recorder(deferred, NULL));
    ts_recorder *shared = REQUIRE(ts_deferred_create_recorder(deferred, &(ts_recorder_options){.parallel = true}));
    locked_array array = {PTHREAD_MUTEX_INITIALIZER, 0, bench_allocate(WORKERS * COMMANDS_EACH, sizeof *array.items)};

    static const char *const names[] = {"a mutex-guarded array", "a recorder each", "one parallel recorder"};
    const producers ways[] = {{.array = &array}, {.recorders = {first, second}}, {.recorders = {shared, shared}}};
    double ns[BENCH_COUNT(ways)][STAGING_ROUNDS];
    for (size_t round = 0; round < STAGING_ROUNDS; round++) {
        for (size_t way = 0; way < BENCH_COUNT(ways); way++) {
            ns[way][round] = time_a_fair_round(ways[way], deferred, sum);
        }
    }
    puts("Staging a 32-byte command from two workers at once");
    const double baseline = bench_median(ns[0], STAGING_ROUNDS);
    for (size_t way = 0; way < BENCH_COUNT(ways); way++) {
        const double median = bench_median(ns[way], STAGING_ROUNDS);
        report(names[way], median, "a command", median / baseline, way == 0 ? 0 : 0.2);
    }

    free(array.items);
    ts_recorder_destroy(first);
    ts_recorder_destroy(second);
    ts_recorder_destroy(shared);
    ts_deferred_destroy(deferred);
    ts_guarded_destroy(sum);
}

/* ---- Growth ---- */

/* The time for each of `count` commands that are open at once on a new parallel recorder, with their commit. */
static double time_open_commands(size_t count)
{
    ts_guarded *sum = REQUIRE(ts_guarded_create(sizeof(uint64_t), NULL));
    ts_deferred *deferred = REQUIRE(ts_deferred_create(sum, NULL));
    ts_recorder *recorder = REQUIRE(ts_deferred_create_recorder(deferred, &(ts_recorder_options){.parallel = true}));
    command **open = bench_allocate(count, sizeof(command *));
    const double start = thread_cpu_ns();
    for (size_t i = 0; i < count; i++) {
        open[i] = REQUIRE(ts_stage_begin(recorder, add_first_word, sizeof(command), NULL));
    }
    for (size_t i = 0; i < count; i++) {
        *open[i] = (command){{1}};
        ts_stage_end(open[i]);
    }
    REQUIRE_OK(ts_deferred_commit(deferred, NULL));
    const double ns = (thread_cpu_ns() - start) / (double)count;
    bench_check(*(const uint64_t *)REQUIRE(ts_guard_read(sum)) == count, "the sum of the open commands");
    ts_guard_end();
    free((void *)open);
    ts_recorder_destroy(recorder);
    ts_deferred_destroy(deferred);
    ts_guarded_destroy(sum);
    return ns;
}

static void measure_growth(void)
{
    enum { USUAL = 3000, ROUNDS = 11 };
    double usual[ROUNDS], tenfold[ROUNDS];
    for (size_t round = 0; round < ROUNDS; round++) {
        usual[round] = time_open_commands(USUAL);
        tenfold[round] = time_open_commands((size_t)10 * USUAL);
    }
    puts("Beginning many commands on a parallel recorder, then ending and committing them");
    const double small = bench_median(usual, ROUNDS);
    const double large = bench_median(tenfold, ROUNDS);
    report("3,000 open at once", small, "a command", 1, 0);
    report("30,000 open at once", large, "a command", large / small, 3);
}

/* ---- Publishing ---- */

static void increment_word(void *value, void *payload) { ((uint64_t *)value)[*(const size_t *)payload]++; }

typedef struct subject {
    const char *name;
    size_t words;
    bool scattered; /* other words each time, so that a large value misses the cache */
    ts_versioned *versioned;
    ts_recorder *recorder;
    uint64_t dice;
    double ns[PUBLISH_ROUNDS];
} subject;

/* Staging and all three phases count. */
static void time_publishes(void *arg)
{
    subject *self = arg;
    const double start = bench_now_ns();
    for (size_t i = 0; i < PUBLISHES; i++) {
        self->dice = self->scattered ? self->dice : 0;
        for (size_t change = 0; change < CHANGES; change++) {
            const size_t word = bench_random(&self->dice) % self->words;
            REQUIRE_OK(ts_stage(self->recorder, increment_word, &word, sizeof word, NULL));
        }
        REQUIRE_OK(ts_versioned_publish(self->versioned, NULL));
    }
    *(double *)ts_result(sizeof(double)) = (bench_now_ns() - start) / PUBLISHES;
}

static void check_and_destroy(const subject *self)
{
    const uint64_t *words = REQUIRE(ts_guard_read(ts_versioned_front(self->versioned)));
    uint64_t total = 0;
    for (size_t i = 0; i < self->words; i++) {
        total += words[i];
    }
    ts_guard_end();
    bench_check(total == (uint64_t)PUBLISH_ROUNDS * PUBLISHES * CHANGES, "the sum of the changes");
    ts_recorder_destroy(self->recorder);
    ts_versioned_destroy(self->versioned);
}

static void measure_publishing(bool scattered)
{
    subject subjects[] = {
        {.name = "a 64 KiB value", .words = (64 << 10) / sizeof(uint64_t), .scattered = scattered},
        {.name = "a 64 MiB value", .words = (64 << 20) / sizeof(uint64_t), .scattered = scattered},
    };
    for (subject *self = subjects; self < subjects + BENCH_COUNT(subjects); self++) {
        self->versioned = REQUIRE(ts_versioned_create(self->words * sizeof(uint64_t), NULL));
        self->recorder = REQUIRE(ts_versioned_create_recorder(self->versioned, NULL));
    }
    for (size_t round = 0; round < PUBLISH_ROUNDS; round++) {
        for (subject *self = subjects; self < subjects + BENCH_COUNT(subjects); self++) {
            ts_task *task = ts_launch(time_publishes, self, &(ts_task_options){.result_size = sizeof(double)});
            REQUIRE_OK(ts_join_result(task, &self->ns[round], sizeof(double)));
        }
    }
    printf("Staging and publishing %d changes, %s\n", CHANGES,
           scattered ? "to new random places each time" : "to the same random places each time");
    const double small = bench_median(subjects[0].ns, PUBLISH_ROUNDS);
    const double large = bench_median(subjects[1].ns, PUBLISH_ROUNDS);
    report(subjects[0].name, small, "a publish", 1, 0);
    report(subjects[1].name, large, "a publish", large / small, 2);
    check_and_destroy(&subjects[0]);
    check_and_destroy(&subjects[1]);
}

int main(int argc, char **argv)
{
    if (argc > 1) {
        bench_fail("%s takes no arguments", argv[0]);
    }
    REQUIRE_OK(ts_scheduler_create(&(ts_scheduler_config){.workers = WORKERS}));
    measure_growth();
    measure_staging();
    measure_publishing(false);
    measure_publishing(true);
    ts_scheduler_destroy();
}
