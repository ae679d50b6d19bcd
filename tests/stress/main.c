/* Runs one random program after another, each on a scheduler of its own, and compares it with its model.
 *
 *     stress [--seconds=N] [--seed=N] [--repeat] [--patience=SECONDS]
 *
 * Each round takes the next seed, or with --repeat the same one. A seed fixes the program and the config,
 * but not the timing. A round that outlasts the patience counts as a hang. */
#include "stress.h"

#include "scheduler/settings.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_CALLERS = 3, STEPS_PER_CALLER = 3, MAX_BUDGET = 200 };

static struct {
    uint64_t seconds;
    uint64_t seed;
    uint64_t patience;
    bool repeat;
} options = {.seconds = 10, .seed = 1, .patience = 60};

/* ---- The scheduler ---- */

static size_t live_bytes; /* ts makes one call at a time */

static void *allocate(size_t size, size_t alignment, void *user)
{
    (void)user;
    live_bytes += size;
    return tsi_os_allocate(size, alignment);
}

static void deallocate(void *memory, size_t size, void *user)
{
    (void)user;
    live_bytes -= size;
    tsi_os_deallocate(memory);
}

static void thread_started(int worker, void *arg)
{
    (void)arg;
    *this_thread() = (thread_facts){.made_by_ts = true, .worker = worker};
}

static void thread_stopped(int worker, void *arg)
{
    (void)arg;
    CHECK(this_thread()->worker == worker && this_thread()->open_zones == 0);
}

static void open_zone(const ts_profiler_body *body, void *user)
{
    (void)body;
    (void)user;
    this_thread()->open_zones++;
}

static void close_zone(const ts_profiler_body *body, void *user)
{
    (void)body;
    (void)user;
    CHECK(this_thread()->open_zones-- > 0);
}

static ts_scheduler_config draw_config(step *round)
{
    static const unsigned worker_counts[] = {0, 1, 1, 2, 2, 2, 3, 4, MAX_WORKERS};
    static const ts_allocator allocator = {.allocate = allocate, .deallocate = deallocate};
    static const ts_profiler profiler = {
        .body_begin = open_zone, .body_resume = open_zone, .body_end = close_zone, .body_suspend = close_zone};
    const unsigned workers = worker_counts[draw(round, COUNT_OF(worker_counts))];
    ts_scheduler_config config = {.workers = workers ? workers : 1,
                                  .single_threaded = workers == 0,
                                  .allocator = &allocator,
                                  .on_thread_start = thread_started,
                                  .on_thread_stop = thread_stopped};
    config.no_migration = draw(round, 5) == 0;
    config.may_migrate = draw(round, 5) == 0;
    config.idle_policy = draw(round, 3) == 0 ? TS_IDLE_HANDOFF : TS_IDLE_SPIN_THEN_BLOCK;
    config.idle_policy = draw(round, 16) == 0 && workers <= 2 ? TS_IDLE_SPIN : config.idle_policy;
    config.background_workers = draw(round, 3);
    config.profiler = draw(round, 4) == 0 ? &profiler : NULL;
    return config;
}

/* ---- A round ---- */

typedef struct caller {
    tsi_os_thread thread;
    uint64_t seed;
    unsigned budget;
    ts_signal *finished;
    uint64_t hash;
} caller;

static void call(tsi_os_thread *thread)
{
    caller *self = TSI_CONTAINER(thread, caller, thread);
    for (unsigned i = 0; i < STEPS_PER_CALLER; i++) {
        self->hash = mix(self->hash, perform(first_step(mix(self->seed, i), self->budget)));
    }
    if (self->finished) {
        ts_signal_trigger(self->finished);
    }
}

/* The first caller is the main thread, which then waits in ts, since the others may need it. */
static void call_from_threads(caller *callers, unsigned count)
{
    for (unsigned i = 1; i < count; i++) {
        callers[i].finished = ts_signal_create(NULL);
        ts_external_wait_begin();
        CHECK(tsi_os_thread_start(&callers[i].thread, call, "caller") == 0);
    }
    call(&callers[0].thread);
    for (unsigned i = 1; i < count; i++) {
        CHECK_OK(ts_signal_wait(callers[i].finished));
        ts_external_wait_end();
        tsi_os_thread_join(&callers[i].thread);
        ts_signal_release(callers[i].finished);
    }
}

static void run_on_scheduler(caller *callers, unsigned count)
{
#ifndef TS_SHARED /* Half of the pools idle as they would with a CPU for each worker. */
    tsi_scheduler_settings.assumed_cpus = callers[0].seed % 2 ? MAX_WORKERS : 0;
#endif
    CHECK_OK(ts_scheduler_create(&world.config));
    adopt_cells(world.cells, world.objects, SHARED_CELLS, 1, 1);
    shared_journals_create();
    call_from_threads(callers, count);
    tsi_store(&world.closing, true);
    ts_scheduler_destroy();

    /* Detached work may have staged until the very end. */
    CHECK_OK(ts_scheduler_create(&(ts_scheduler_config){.single_threaded = true}));
    shared_journals_destroy();
    ts_scheduler_destroy();
    destroy_objects(world.objects, SHARED_CELLS);
    CHECK(live_bytes == 0);
}

typedef struct outcome {
    uint64_t returned;
    uint64_t detached;
    uint64_t shared;
    uint64_t published;
} outcome;

static outcome run_program(uint64_t seed, bool serial)
{
    step round = first_step(seed, 0);
    world = (world_state){.serial = serial, .config = draw_config(&round), .main_thread = this_thread()};
    caller callers[MAX_CALLERS];
    const unsigned count = 1 + draw(&round, MAX_CALLERS);
    world.may_pin = !world.config.single_threaded || count == 1;
    world.may_migrate = draw(&round, 2);
    world.may_block = draw(&round, 3) > 0;
    world.config.no_migration &= world.may_pin;
    for (unsigned i = 0; i < count; i++) {
        callers[i] = (caller){.seed = mix(seed, i), .budget = 1 + draw(&round, MAX_BUDGET)};
        if (serial) {
            call(&callers[i].thread);
        }
    }
    if (!serial) {
        run_on_scheduler(callers, count);
    }
    outcome result = {.detached = tsi_load(&world.detached_sum), .published = world.published};
    for (unsigned i = 0; i < count; i++) {
        result.returned = mix(result.returned, callers[i].hash);
    }
    for (unsigned i = 0; i < SHARED_CELLS; i++) {
        result.shared = mix(result.shared, world.cells[i].value);
    }
    return result;
}

static void run_round(uint64_t seed)
{
    const outcome model = run_program(seed, true);
    const outcome actual = run_program(seed, false);
    CHECK(actual.returned == model.returned);
    CHECK(actual.detached == model.detached);
    CHECK(actual.shared == model.shared);
    CHECK(actual.published == model.published);
}

/* ---- Watching over the rounds ---- */

static char advice[64];
static tsi_atomic rounds;
static tsi_atomic32 finished;

/* It runs inside abort(), when nothing else can say which round it was. */
static void name_the_seed(int number)
{
    (void)number;
    /* NOLINTNEXTLINE(bugprone-signal-handler,cert-sig30-c,cert-msc54-cpp): the process is ending */
    fputs(advice, stderr);
}

static void watch(tsi_os_thread *thread)
{
    (void)thread;
    while (!tsi_load32(&finished)) {
        const size_t before = tsi_load(&rounds);
        const uint64_t deadline = tsi_os_now() + options.patience * TSI_SECOND;
        while (!tsi_load32(&finished) && tsi_os_now() < deadline) {
            tsi_os_park(&finished, false, deadline);
        }
        if (!tsi_load32(&finished) && tsi_load(&rounds) == before) {
            fprintf(stderr, "stress: a round hangs\n");
            tsi_os_abort();
        }
    }
}

static bool parse_number(const char *word, const char *prefix, uint64_t *number)
{
    const size_t length = strlen(prefix);
    if (strncmp(word, prefix, length) != 0 || word[length] < '0' || word[length] > '9') {
        return false;
    }
    char *end = NULL;
    *number = strtoull(word + length, &end, 10);
    return *end == '\0';
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "--repeat") == 0) {
            options.repeat = true;
        } else if (!parse_number(argv[i], "--seconds=", &options.seconds) &&
                   !parse_number(argv[i], "--seed=", &options.seed) &&
                   !parse_number(argv[i], "--patience=", &options.patience)) {
            fprintf(stderr, "usage: %s [--seconds=N] [--seed=N] [--repeat] [--patience=SECONDS]\n", argv[0]);
            return EXIT_FAILURE;
        }
    }
    signal(SIGABRT, name_the_seed);
    tsi_os_thread watchdog;
    CHECK(tsi_os_thread_start(&watchdog, watch, "watchdog") == 0);
    const uint64_t end = tsi_os_now() + options.seconds * TSI_SECOND;
    do {
        const uint64_t seed = options.seed + (options.repeat ? 0 : tsi_load(&rounds));
        snprintf(advice, sizeof advice, "stress: failed; try --seed=%" PRIu64 " --repeat\n", seed);
        run_round(seed);
        tsi_add(&rounds, 1);
    } while (tsi_os_now() < end);
    tsi_store32(&finished, true);
    tsi_os_unpark_one(&finished);
    tsi_os_thread_join(&watchdog);
    printf("%" PRIu64 " rounds from seed %" PRIu64 " agree with the model\n", (uint64_t)tsi_load(&rounds),
           options.seed);
    return EXIT_SUCCESS;
}
