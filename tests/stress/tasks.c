/* Steps that launch, wait, cancel and block. */
#include "stress.h"

/* A step, as the arg of a task. */
typedef struct errand {
    step step;
    placement place;
    bool fails;
    unsigned runs;
    unsigned destructions;
    uint64_t hash;
} errand;

static void run_errand(void *arg)
{
    errand *self = arg;
    self->runs++;
    self->hash = perform_placed(self->step, self->place, FE_TONEAREST);
    if (self->fails) {
        ts_fail(TS_FAILED);
    }
}

static void destroy_errand(void *arg) { ((errand *)arg)->destructions++; }

static ts_task_options prepare(step *self, errand *job)
{
    job->place = any_placement(self);
    ts_task_options options = any_task_options(self, job->place);
    options.arg_destroy = destroy_errand;
    return options;
}

static ts_task *launch_errand(step *self, errand *job)
{
    const ts_task_options options = prepare(self, job);
    ts_task *task = ts_launch(run_errand, job, &options);
    CHECK(task);
    return task;
}

static unsigned draw_errands(step *self, errand jobs[MAX_FAN])
{
    const unsigned count = 1 + draw(self, MAX_FAN);
    for (unsigned i = 0; i < count; i++) {
        jobs[i] = (errand){.step = apart(self, i, count)};
    }
    return count;
}

/* The model runs them here. */
static uint64_t hash_errands(errand *jobs, unsigned count)
{
    uint64_t hash = 0;
    for (unsigned i = 0; i < count; i++) {
        CHECK(world.serial || jobs[i].runs == 1);
        hash = mix(hash, world.serial ? perform(jobs[i].step) : jobs[i].hash);
    }
    return hash;
}

static bool cut_short(ts_status status, ts_status by_closing)
{
    return status == by_closing && tsi_load(&world.closing);
}

/* ---- Launching and waiting ---- */

static void await_as_they_come(ts_task *const *tasks, unsigned count)
{
    ts_task *left[MAX_FAN];
    for (unsigned i = 0; i < count; i++) {
        left[i] = tasks[i];
    }
    for (unsigned i = 0; i < count; i++) {
        size_t index = count;
        const ts_status status = ts_await_any(left, count, &index, NULL);
        CHECK(index < count && left[index] && status == ts_poll(left[index]));
        left[index] = NULL;
    }
}

static void await_somehow(step *self, ts_task *const *tasks, unsigned count)
{
    const ts_wait_options briefly = {.timeout_ns = 1 + whim(self, 200000)};
    const unsigned way = whim(self, 6);
    if (way == 0) {
        CHECK(ts_await_all(tasks, count, NULL) != TS_PENDING);
    } else if (way == 1) {
        await_as_they_come(tasks, count);
    } else if (way == 2) {
        const uint64_t start = ts_now();
        CHECK(ts_await_all(tasks, count, &briefly) != TS_TIMED_OUT || ts_now() - start >= briefly.timeout_ns);
    } else if (way == 3) {
        const ts_status status = ts_await_for(tasks[0], &briefly);
        CHECK(status == TS_TIMED_OUT || cut_short(status, TS_PENDING) || status == ts_poll(tasks[0]));
    }
}

uint64_t fan_out(step self)
{
    errand jobs[MAX_FAN];
    const unsigned count = draw_errands(&self, jobs);
    if (!world.serial) {
        ts_task *tasks[MAX_FAN] = {NULL};
        for (unsigned i = 0; i < count; i++) {
            jobs[i].fails = whim(&self, 8) == 0;
            tasks[i] = launch_errand(&self, &jobs[i]);
        }
        await_somehow(&self, tasks, count);
        const bool backwards = whim(&self, 2);
        for (unsigned turn = 0; turn < count; turn++) {
            const unsigned i = backwards ? count - 1 - turn : turn;
            CHECK(ts_join(tasks[i]) == (jobs[i].fails ? TS_FAILED : TS_OK));
            CHECK(jobs[i].destructions == 1);
        }
    }
    return hash_errands(jobs, count);
}

static void run_nth_errand(size_t index, void *arg) { run_errand((errand *)arg + index); }

uint64_t use_group(step self)
{
    errand jobs[MAX_FAN];
    const unsigned count = draw_errands(&self, jobs);
    if (!world.serial) {
        ts_group *group = ts_group_create(NULL);
        const unsigned in_bulk = whim(&self, count + 1);
        const placement place = any_placement(&self);
        for (unsigned i = 0; i < in_bulk; i++) {
            jobs[i].place = place;
        }
        const ts_task_options bulk = any_task_options(&self, place);
        CHECK_OK(ts_group_launch_bulk(group, in_bulk, run_nth_errand, jobs, &bulk));
        for (unsigned i = in_bulk; i < count; i++) {
            const ts_task_options options = prepare(&self, &jobs[i]);
            CHECK_OK(ts_group_launch(group, run_errand, &jobs[i], &options));
        }
        CHECK(whim(&self, 4) == 0 || ts_group_wait(group) == TS_OK);
        ts_group_destroy(group);
    }
    return hash_errands(jobs, count);
}

static void run_detached(void *arg)
{
    run_errand(arg);
    tsi_add(&world.detached_sum, ((errand *)arg)->hash);
}

uint64_t detach_task(step self)
{
    self.holding = false;
    errand job = {.step = apart(&self, 0, 1)};
    if (world.serial) {
        run_detached(&job);
    } else {
        ts_task_options options = prepare(&self, &job);
        options.arg_size = sizeof job;
        CHECK_OK(ts_detach(ts_launch(run_detached, &job, &options)));
    }
    return 0;
}

/* ---- Cancelling ---- */

static void count_call(void *calls) { ++*(unsigned *)calls; }
static void cancel_token(void *token) { ts_token_cancel(token); }

static void compute_result(void *calls)
{
    count_call(calls);
    *(uint64_t *)ts_result(sizeof(uint64_t)) = compute(1);
}

/* Whichever side wins, the status must say so. */
static void race_one_cancellation(step *self)
{
    ts_token *parent = ts_token_create();
    ts_task_options options = any_task_options(self, any_placement(self));
    options.token = ts_token_create_child(parent);
    options.result_size = sizeof(uint64_t);
    unsigned callbacks = 0;
    unsigned runs = 0;
    ts_token_callback *callback = ts_token_register(options.token, count_call, &callbacks);
    ts_task *sleep = ts_sleep_async(TS_SECONDS(3600), &(ts_sleep_options){.token = options.token});
    ts_task *victim = whim(self, 2) ? ts_launch(compute_result, &runs, &options)
                                    : ts_launch_after(whim(self, 50000), compute_result, &runs, &options);
    const ts_task_options elsewhere = any_task_options(self, any_placement(self));
    ts_task *canceller = ts_launch(cancel_token, parent, &elsewhere);

    uint64_t result = 0;
    const ts_status status = ts_join_result(victim, &result, sizeof result);
    CHECK(status == TS_OK ? runs == 1 && result == compute(1) : status == TS_CANCELLED && runs == 0);
    ts_token_unregister(callback);
    CHECK(callbacks <= 1);
    ts_token_release(options.token);
    CHECK(ts_join(sleep) == TS_CANCELLED);
    CHECK_OK(ts_join(canceller));
    ts_token_release(parent);
}

uint64_t race_cancellation(step self)
{
    if (!world.serial) {
        race_one_cancellation(&self);
    }
    return perform(part(&self, 0, 1));
}

/* ---- Signals, gates and timers ---- */

typedef struct announcement {
    errand job;
    ts_signal *signal;
    ts_gate *gate;
} announcement;

static void run_and_announce(void *arg)
{
    announcement *self = arg;
    run_errand(&self->job);
    ts_gate_open(self->gate);
    ts_signal_trigger(self->signal);
}

uint64_t wait_for_signal(step self)
{
    announcement news = {.job.step = apart(&self, 0, 1)};
    if (world.serial) {
        return perform(news.job.step);
    }
    news.signal = ts_signal_create(NULL);
    news.gate = ts_gate_create(&(ts_gate_options){.priority = any_priority(&self)});
    ts_task *opening = ts_gate_next_async(news.gate);
    const ts_task_options options = prepare(&self, &news.job);
    ts_task *task = ts_launch(run_and_announce, &news, &options);
    const ts_status opened = whim(&self, 2) ? ts_await(opening) : TS_OK;
    CHECK(opened == TS_OK || cut_short(opened, TS_CANCELLED));
    CHECK_OK(whim(&self, 2) ? ts_signal_wait(news.signal) : ts_join(ts_signal_task(news.signal)));
    const uint64_t hash = news.job.hash;
    CHECK_OK(ts_join(task));
    ts_task_release(opening);
    ts_gate_destroy(news.gate);
    ts_signal_release(news.signal);
    return hash;
}

uint64_t pause_briefly(step self)
{
    if (world.serial) {
        return 0;
    }
    const uint64_t delay = 1 + whim(&self, 60000);
    const uint64_t start = ts_now();
    const unsigned way = whim(&self, 8);
    if (way == 0) {
        const ts_status status = ts_sleep(delay, NULL);
        CHECK(status == TS_OK ? ts_now() - start >= delay : cut_short(status, TS_CANCELLED));
    } else if (way == 1) {
        ts_clock *clock = ts_clock_create(delay, NULL);
        CHECK(ts_clock_wait(clock) > 0 ? ts_now() - start >= delay : tsi_load(&world.closing));
        ts_clock_destroy(clock);
    } else if (way == 2) {
        ts_pump();
    } else {
        ts_yield();
    }
    return 0;
}

/* ---- Threads ---- */

static void raise_flag(void *flag)
{
    tsi_store32_release(flag, 1);
    tsi_os_unpark_one(flag);
}

/* With one worker, only its standby can end this. */
static void block_until_another_task_runs(step *self)
{
    tsi_atomic32 flag = {0};
    ts_task *task = ts_launch(raise_flag, &flag, &(ts_task_options){.priority = any_priority(self)});
    while (!tsi_load32_acquire(&flag)) {
        tsi_os_park(&flag, 0, TSI_FOREVER);
    }
    CHECK_OK(ts_detach(task));
}

uint64_t block_thread(step self)
{
    if (world.serial || !world.may_block) {
        return perform(part(&self, 0, 1));
    }
    const bool inside = world.may_pin && whim(&self, 3) == 0;
    const thread_facts *thread = this_thread();
    CHECK(ts_blocking_begin());
    CHECK(world.config.single_threaded || ts_worker_index() == -1);
    if (!world.config.single_threaded && whim(&self, 2)) {
        block_until_another_task_runs(&self);
    }
    const uint64_t hash = inside ? perform(part(&self, 0, 1)) : 0;
    CHECK(this_thread() == thread);
    ts_blocking_end();
    CHECK(this_thread() == thread);
    return inside ? hash : perform(part(&self, 0, 1));
}

static void make_blocking_call(void *arg)
{
    errand *self = arg;
    CHECK(world.config.single_threaded || ts_worker_index() == -1);
    if (!world.config.single_threaded && whim(&self->step, 2)) {
        block_until_another_task_runs(&self->step);
    }
    self->runs++;
    self->hash = perform(self->step);
}

uint64_t call_blocking(step self)
{
    errand job = {.step = part(&self, 0, 1)};
    if (world.serial || !world.may_block || !world.may_pin) {
        return perform(job.step);
    }
    CHECK_OK(ts_blocking_call(make_blocking_call, &job));
    CHECK(job.runs == 1);
    return job.hash;
}

static void run_on_worker(unsigned worker, void *jobs) { run_nth_errand(worker, jobs); }

uint64_t visit_every_worker(step self)
{
    if (!world.may_pin) {
        return fan_out(self);
    }
    errand jobs[MAX_WORKERS];
    const unsigned count = world.config.workers;
    for (unsigned i = 0; i < count; i++) {
        jobs[i] = (errand){.step = apart(&self, i, count), .place = {.affinity = TS_AFFINITY_WORKER, .worker = i}};
    }
    if (!world.serial) {
        CHECK_OK(ts_on_every_worker(run_on_worker, jobs, &(ts_every_worker_options){.priority = any_priority(&self)}));
    }
    return hash_errands(jobs, count);
}
