/* Seats that change hands: random tasks with affinities, blocking scopes and blocking calls, beside a main thread that
 * waits or helps. Each runs once, stays where it must, and is alone with its worker index. */
#include "models/models.h"

enum { TASKS = 2, MOST_WORKERS = 2 };

typedef struct errand {
    bool stays;
    bool may_launch;
    int runs;
} errand;

static unsigned workers;
static bool has_background;
static int uses_of_index[MOST_WORKERS];

static void use_worker_index(void)
{
    const int index = ts_worker_index();
    if (index >= 0) {
        uses_of_index[index]++;
    }
}

static ts_task_options any_place(void)
{
    ts_task_options options = {.priority = any_priority(), .affinity = model_choose(TS_AFFINITY_WORKER + 1)};
    if (options.affinity == TS_AFFINITY_BACKGROUND && !has_background) {
        options.affinity = TS_AFFINITY_ANY;
    }
    options.worker = options.affinity == TS_AFFINITY_WORKER ? model_choose(workers) : 0;
    options.pinned = model_choose(2);
    options.may_migrate = model_choose(3) == 0;
    return options;
}

static void run_errand(void *arg);

static ts_task *launch_errand(errand *self)
{
    const ts_task_options options = any_place();
    self->stays = options.pinned || options.affinity == TS_AFFINITY_MAIN || options.affinity == TS_AFFINITY_WORKER;
    return ts_launch(run_errand, self, &options);
}

static void count_chunk(size_t begin, size_t end, unsigned slot, void *counts)
{
    use_worker_index();
    increment_range(begin, end, slot, counts);
}

static void wait_for_something(const errand *self)
{
    if (self->may_launch && model_choose(2)) {
        errand child = {0};
        CHECK(ts_join(launch_errand(&child)) == TS_OK && child.runs == 1);
    } else if (model_choose(2)) {
        int counts[2] = {0};
        CHECK(ts_parallel_for(2, count_chunk, counts, NULL) == TS_OK && counts[0] == 1 && counts[1] == 1);
    } else {
        ts_yield();
    }
}

static void block_elsewhere(void *calls)
{
    CHECK(ts_worker_index() == -1 || ts_scheduler_current_config().single_threaded);
    model_yield();
    increment(calls);
}

static void block(const errand *self)
{
    const unsigned thread = model_thread_index();
    CHECK(ts_blocking_begin());
    model_yield();
    if (model_choose(4) == 0) {
        wait_for_something(self);
    }
    CHECK(model_thread_index() == thread);
    ts_blocking_end();
}

static void run_errand(void *arg)
{
    errand *self = arg;
    const unsigned thread = model_thread_index();
    use_worker_index();
    if (model_choose(2)) {
        block(self);
    } else if (model_choose(4) == 0) {
        int calls = 0;
        CHECK(ts_blocking_call(block_elsewhere, &calls) == TS_OK && calls == 1);
    }
    wait_for_something(self);
    use_worker_index();
    CHECK(!self->stays || model_thread_index() == thread);
    self->runs++;
}

static void errand_in_chunk(size_t begin, size_t end, unsigned slot, void *errands)
{
    (void)slot;
    for (size_t i = begin; i < end; i++) {
        run_errand((errand *)errands + i);
    }
}

static void execute(void)
{
    workers = 1 + model_choose(MOST_WORKERS);
    has_background = model_choose(3) == 0;
    const ts_scheduler_config config = {
        .workers = workers,
        .single_threaded = workers == 1 && model_choose(8) == 0,
        .idle_policy = any_idle_policy(),
        .background_workers = has_background,
        .no_migration = model_choose(4) == 0,
        .stack_size = 16 << 10,
    };
    CHECK(ts_scheduler_create(&config) == TS_OK);
    errand errands[TASKS] = {{.may_launch = true}, {.may_launch = true}};
    ts_task *first = launch_errand(&errands[0]);
    if (model_choose(2)) {
        CHECK(ts_join(launch_errand(&errands[1])) == TS_OK);
    } else {
        CHECK(ts_parallel_for(1, errand_in_chunk, &errands[1], NULL) == TS_OK);
    }
    CHECK((model_choose(2) ? ts_join(first) : ts_detach(first)) == TS_OK);
    ts_scheduler_destroy();
    CHECK(errands[0].runs == 1 && errands[1].runs == 1);
}

const model threads_model = {
    .name = "threads",
    .execute = execute,
    .executions = 30000,
    .weakenings = {WITHOUT(FENCE, "scheduler/"), WITHOUT(UPDATE, "scheduler/")},
};
