/* How long one ready job, the probe, waits while the pool is busy.
 *
 * A cell of the table takes its samples in one or more stretches. Each stretch has a fresh scheduler. The main thread
 * starts the busy work, and an outside thread, the watcher, sends one probe at a time and sleeps on a semaphore until
 * it has started. Neither waits in ts meanwhile, so neither can run the probe. The watcher stops the busy work when
 * it has enough samples, when half of the items are spent, or when a probe reaches the cap. That probe then runs as
 * the pool drains, so it is never ahead of the next one. */
#include "cliffs/busy.h"
#include "cliffs/cliffs.h"
#include "workloads/settings.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <time.h>

enum { CAP_MS = 50, CAPS_TO_GIVE_UP = 3, ITEMS_PER_CPU = 100000, LEAST_GAP_US = 100, FILL_POLLS = 200 };

typedef enum probe_kind { FROM_OUTSIDE, FROM_A_BODY, RESUMED, PROBE_KINDS } probe_kind;

static const char *const probe_names[PROBE_KINDS] = {"outside", "deque", "resumed"};

typedef struct probe_level {
    const char *name;
    ts_priority priority;
    double limit_ms;
    unsigned sample_divisor;
    unsigned gap_range_us; /* gaps are random, so that the probes do not fall into step with the scheduler */
} probe_level;

static const probe_level levels[] = {
    {"higher", TS_PRIORITY_HIGH, 0.3, 1, 1000},
    {"same", TS_PRIORITY_NORMAL, 2, 1, 2000},
    {"lower", TS_PRIORITY_LOW, 20, 4, 8000},
};

typedef struct cell {
    busy_work *work;
    probe_kind probe;
    const probe_level *level;
    uint64_t random;

    double *waits_ms;
    size_t wanted, taken, capped;
    bool unfilled; /* in some stretch, fewer threads than workers had run an item when the probing began */

    atomic_bool requested; /* the watcher wants a busy body to launch the probe */
    double ready_at;       /* written before the launch or the trigger */
    double started_at;     /* written before `started` is posted */
    sem_t started;
    ts_signal *signal;
} cell;

typedef struct tally {
    unsigned judged, missed;
} tally;

static void note_start(void *arg)
{
    cell *self = arg;
    self->started_at = bench_now_ns();
    sem_post(&self->started);
}

static void launch_probe(cell *self)
{
    const ts_task_options options = {.priority = self->level->priority};
    self->ready_at = bench_now_ns();
    REQUIRE_OK(ts_detach(ts_launch(note_start, self, &options)));
}

/* The main thread has no deque, so it launches the probe only if its loop is too narrow for a worker to help. */
static void launch_if_requested(void *arg)
{
    cell *self = arg;
    if (self->requested && (self->work->workers == 1 || ts_worker_index() >= 0) &&
        atomic_exchange(&self->requested, false)) {
        launch_probe(self);
    }
}

/* The last trigger follows busy_stop, so if the reset swallows it the loop still ends. */
static void keep_resuming(void *arg)
{
    cell *self = arg;
    while (!self->work->stopped) {
        sem_post(&self->started);
        REQUIRE_OK(ts_signal_wait(self->signal));
        self->started_at = bench_now_ns();
        ts_signal_reset(self->signal);
    }
}

static bool starts_within(cell *self, long milliseconds)
{
    struct timespec deadline;
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    const long long ns = deadline.tv_nsec + milliseconds * 1000000LL;
    deadline.tv_sec += ns / 1000000000;
    deadline.tv_nsec = ns % 1000000000;
    while (sem_clockwait(&self->started, CLOCK_MONOTONIC, &deadline) != 0) {
        if (errno != EINTR) {
            return false;
        }
    }
    return true;
}

static double probe_ms(cell *self)
{
    if (self->probe == FROM_OUTSIDE) {
        launch_probe(self);
    } else if (self->probe == FROM_A_BODY) {
        self->requested = true;
    } else {
        self->ready_at = bench_now_ns();
        ts_signal_trigger(self->signal);
    }
    return starts_within(self, CAP_MS) ? (self->started_at - self->ready_at) / 1e6 : CAP_MS;
}

/* Not before the 99th percentile is sure to be at the cap. */
static bool gave_up(const cell *self) { return self->capped >= CAPS_TO_GIVE_UP && self->capped > self->wanted / 100; }

static bool finished(const cell *self) { return self->taken == self->wanted || gave_up(self); }

static void *watch(void *arg)
{
    cell *self = arg;
    busy_work *work = self->work;
    for (int i = 0; i < FILL_POLLS && work->threads < work->workers; i++) {
        bench_sleep_us(500);
    }
    self->unfilled |= work->threads < work->workers;
    do {
        bench_sleep_us(LEAST_GAP_US + (long)(bench_random(&self->random) % self->level->gap_range_us));
        const double wait_ms = probe_ms(self);
        self->waits_ms[self->taken++] = wait_ms < CAP_MS ? wait_ms : CAP_MS;
        if (wait_ms >= CAP_MS) {
            self->capped++;
            break;
        }
    } while (!finished(self) && work->items_begun < work->items / 2);
    busy_stop(work);
    ts_signal_trigger(self->signal);
    return NULL;
}

/* On the idle pool, since under load the task might never get as far as its first wait. */
static void start_resumed_probe(cell *self)
{
    const ts_task_options options = {.priority = self->level->priority, .may_migrate = self->work->kind->blocking_loop};
    REQUIRE_OK(ts_detach(ts_launch(keep_resuming, self, &options)));
    bench_check(starts_within(self, 10000), "an idle pool did not start a task");
}

static void run_stretch(cell *self)
{
    REQUIRE_OK(ts_scheduler_create(&(ts_scheduler_config){.workers = self->work->workers}));
    busy_open(self->work);
    self->requested = false;
    self->signal = REQUIRE(ts_signal_create(NULL));
    sem_init(&self->started, 0, 0);
    if (self->probe == RESUMED) {
        start_resumed_probe(self);
    }
    pthread_t watcher;
    if (pthread_create(&watcher, NULL, watch, self) != 0) {
        bench_fail("cannot start a thread");
    }
    self->work->kind->start(self->work);
    pthread_join(watcher, NULL);
    ts_scheduler_destroy();
    sem_destroy(&self->started);
    ts_signal_release(self->signal);
    busy_close(self->work);
}

static void print_ms(double ms)
{
    if (ms < CAP_MS) {
        printf(" %7.3f", ms);
    } else {
        printf("     >%d", CAP_MS);
    }
}

/* Returns whether the pool was full throughout. `total` is NULL where the limits do not apply. */
static bool measure_cell(busy_work *work, probe_kind probe, const probe_level *level, tally *total)
{
    cell self = {.work = work, .probe = probe, .level = level, .random = (uint64_t)wl.seed};
    self.wanted = (cliffs.samples + level->sample_divisor - 1) / level->sample_divisor;
    self.waits_ms = bench_allocate(self.wanted, sizeof *self.waits_ms);
    work->user = &self;
    while (!finished(&self)) {
        run_stretch(&self);
    }
    work->user = NULL;
    const double p99 = bench_percentile(self.waits_ms, self.taken, 99);
    const bool missed = total && p99 > level->limit_ms;
    print_ms(bench_median(self.waits_ms, self.taken));
    print_ms(p99);
    printf(" %-4s", missed ? "MISS" : "");
    if (total) {
        total->judged++;
        total->missed += missed;
    }
    free(self.waits_ms);
    return !self.unfilled;
}

static void measure_rows(const busy_kind *kind, unsigned workers, unsigned cpus, tally *total)
{
    busy_work work = {.kind = kind,
                      .workers = workers,
                      .items = (size_t)ITEMS_PER_CPU * (workers < cpus ? workers : cpus),
                      .on_item = launch_if_requested};
    busy_create(&work);
    for (probe_kind probe = 0; probe < PROBE_KINDS; probe++) {
        printf("  %-12s %-8s", kind->name, probe_names[probe]);
        bool full = true;
        for (size_t i = 0; i < BENCH_COUNT(levels); i++) {
            full &= measure_cell(&work, probe, &levels[i], workers <= cpus ? total : NULL);
        }
        puts(full ? "" : " (pool not full)");
        fflush(stdout);
    }
    busy_destroy(&work);
}

static void print_heading(unsigned workers, unsigned cpus)
{
    printf("\n  workers: %u, CPUs: %u%s\n  %21s", workers, cpus, workers <= cpus ? "" : ", so no limit applies", "");
    for (size_t i = 0; i < BENCH_COUNT(levels); i++) {
        char title[32];
        snprintf(title, sizeof title, "%s (%g)", levels[i].name, levels[i].limit_ms);
        printf(" %15s     ", title);
    }
    printf("\n  %-12s %-8s", "busy with", "probe");
    for (size_t i = 0; i < BENCH_COUNT(levels); i++) {
        printf(" %7s %7s     ", "median", "p99");
    }
    putchar('\n');
}

void cliffs_fairness(void)
{
    const unsigned cpus = cliffs_count_cpus();
    tally total = {0};
    for (size_t i = 0; i < cliffs.workers.count; i++) {
        print_heading(cliffs.workers.at[i], cpus);
        for (unsigned kind = 0; busy_kinds[kind].name; kind++) {
            if (cliffs.busy & (1U << kind)) {
                measure_rows(&busy_kinds[kind], cliffs.workers.at[i], cpus, &total);
            }
        }
    }
    printf("\n  %u of %u limits missed\n", total.missed, total.judged);
}
