/* Starting parallel loops. A loop is a task whose runners (see runners.c) claim its chunks (see chunks.c).
 * An async loop that borrows has a snapshot of its starter as its caller: see borrow.c. */
#include "parallel/loop.h"

#include "base/options.h"
#include "parallel/borrow.h"
#include "parallel/runners.h"

static const ts_parallel_options defaults;

/* ---- Making one ---- */

static TSI_ALWAYS_INLINE bool is_valid(const char *name, tsi_loop_call *call)
{
    if (!TSI_OPTIONS_ARE_KNOWN(call->options, name, call->site)) {
        return false;
    }
    call->options = call->options ? call->options : &defaults;
    tsi_scheduler_require(name, call->site);
    const char *complaint = !call->fn                   ? "fn is NULL"
                            : call->count > PTRDIFF_MAX ? "the count is above PTRDIFF_MAX; was it negative?"
                            : (unsigned)call->options->balance > TS_BALANCE_SINGLE ? "the balance is not a ts_balance"
                                                                                   : NULL;
    if (complaint) {
        tsi_error_record(TS_INVALID, "%s: %s", tsi_label_of(name, call->options->name, call->site).text, complaint);
    }
    return !complaint;
}

/* How a loop is cut up. */
typedef struct layout {
    size_t grain;
    size_t grains;   /* in what is left of it, counting a part of one */
    tsi_range steps; /* what its shares divide: grains, or the chunks of an even loop */
    unsigned slots, width, first_width, shares;
} layout;

static TSI_ALWAYS_INLINE layout lay_out(const tsi_loop_call *call, const tsi_thread *thread, unsigned worth)
{
    const ts_parallel_options *options = call->options;
    const size_t left = call->count - call->done;
    const unsigned workers = thread->fiber && thread->role->runs_loops_alone ? 1 : tsi_concurrency();
    const unsigned most = tsi_slot_count();
    layout self = {.grain = tsi_larger(tsi_smaller(options->grain, call->count), 1), .shares = 1};
    self.slots = options->max_workers && options->max_workers < most ? options->max_workers : most;
    const size_t whole = self.grain == 1 ? left : left / self.grain;
    self.grains = whole + (whole * self.grain < left);
    const size_t chunks = options->balance == TS_BALANCE_EVEN ? whole : self.grains;
    self.width = (unsigned)tsi_larger(tsi_smaller(tsi_smaller(self.slots, workers), chunks), 1);
    self.first_width = worth && worth < self.width ? worth : self.width;
    self.steps.begin = self.grain == 1 ? call->done : call->done / self.grain;
    self.steps.end =
        self.steps.begin + (options->balance == TS_BALANCE_EVEN ? tsi_smaller(self.slots, whole) : self.grains);
    self.shares = options->balance == TS_BALANCE_GUIDED ? (unsigned)tsi_smaller(self.first_width, TSI_MOST_SHARES) : 1;
    return self;
}

static bool is_guarded(const ts_task *task) { return ((const tsi_loop *)(const void *)task)->chunks.under_guard; }

static TSI_ALWAYS_INLINE ts_task *create_task(const char *name, const tsi_loop_call *call, tsi_thread *thread,
                                              size_t tail_size, void **tail)
{
    static const tsi_task_type type = {.job = TSI_CLAIMABLE_JOB,
                                       .kind = "loop",
                                       .size = sizeof(tsi_loop),
                                       .execute = tsi_loop_execute,
                                       .is_guarded = is_guarded,
                                       .activity_at = offsetof(tsi_loop, chunks.activity),
                                       .keeps_caller = true};
    const ts_parallel_options *options = call->options;
    const ts_task_options as_task = {
        .name = options->name,
        .priority = tsi_priority_or(options->priority, tsi_body_current(thread)->priority),
        .token = options->token,
        .arg_size = options->arg_size,
        .arg_destroy = options->arg_destroy,
        .arg_construct = options->arg_construct,
    };
    const bool is_plain =
        !options->name && !options->priority && !options->token && !options->arg_size && !options->arg_destroy;
    tsi_task_request request = {&type, name, call->site, call->arg, is_plain ? NULL : &as_task, tail_size, NULL};
    ts_task *task = tsi_task_create(thread, &request);
    if (task) {
        task->job.ownership = tsi_owner_new(thread) + TSI_PART;
        tsi_task_set_priority(task, as_task.priority);
        tsi_store(&task->state, TSI_TASK_HANDLE + TSI_LOOP_HOLDS * TSI_TASK_HOLD);
        *tail = request.tail;
    }
    return task;
}

/* `worth` is the runners that a short loop starts with, or 0. The caller gets `room` bytes at end_of. */
static TSI_ALWAYS_INLINE tsi_loop *create(const char *name, const tsi_loop_call *call, unsigned worth, size_t room)
{
    const ts_parallel_options *options = call->options;
    tsi_thread *thread = tsi_thread_self();
    const layout cut = lay_out(call, thread, worth);
    const size_t lines = (size_t)cut.width + cut.shares;
    void *tail = NULL;
    ts_task *task = create_task(name, call, thread, (lines + 1) * TSI_CACHE_LINE - TSI_MAX_ALIGN + room, &tail);
    if (!task) {
        return NULL;
    }
    tsi_loop *self = TSI_CONTAINER(task, tsi_loop, task);
    self->fn = call->fn;
    self->count = call->count;
    self->grain = cut.grain;
    self->runners = (tsi_runner *)(void *)tsi_align_pointer(tail, TSI_CACHE_LINE);
    tsi_shares_init(&self->shares, (tsi_share *)(void *)(self->runners + cut.width), cut.shares, cut.steps);
    self->balance = options->balance;
    self->width = cut.width;
    self->first_width = cut.first_width;
    self->is_short = worth > 0;
    self->is_eager = cut.width > 2 || options->balance == TS_BALANCE_GUIDED;
    self->vacates =
        tsi_task_priority(task) == TS_PRIORITY_LOW && (options->balance == TS_BALANCE_EVEN || cut.grain > 1);
    self->is_fork = call->kind == TSI_CHUNK_BRANCH;
    tsi_float_mode_get(&self->float_mode);
    self->name = tsi_task_name(task);
    self->span = NULL;
    self->most_runners = options->max_workers ? tsi_smaller(options->max_workers, cut.grains) : cut.grains;
    self->sample = NULL;
    self->helper_ownership = task->job.ownership;
    self->failure = (tsi_first_failure){0};
    tsi_chunks_init(&self->chunks, self, task->token);
    TSI_HOOK(if (TSI_AUDIT_IS_ON) { self->audit = ((tsi_audit_loop){.start = task, .slots = cut.slots}); });
    return self;
}

static void *end_of(const tsi_loop *self) { return self->shares.each + self->shares.count; }

/* ---- Asynchronous loops ---- */

static const char async_call[] = "ts_parallel_for_async";

ts_task *ts_parallel_for_async_at(ts_site site, size_t count, ts_range_fn fn, void *arg,
                                  const ts_parallel_options *options)
{
    tsi_loop_call call = {site, count, fn, arg, options, TSI_CHUNK_RANGE, 0};
    if (!is_valid(async_call, &call)) {
        return TSI_NO_HANDLE(TSI_TASK_TAG);
    }
    tsi_body *starter = call.options->borrow ? tsi_body_current(tsi_thread_self()) : NULL;
    const size_t room = starter ? tsi_room_for_snapshot(starter) : 0;
    tsi_loop *self = create(async_call, &call, 0, room);
    if (!self) {
        return TSI_NO_HANDLE(TSI_TASK_TAG);
    }
    ts_task *task = &self->task;
    if (starter && options->arg_construct && tsi_room_for_snapshot(starter) > room) {
        tsi_fatal("%s: its arg_construct has left a guard open or a run unfinished, and so changed what it borrows\n"
                  "  fix: do that before or after the call",
                  tsi_label_of(async_call, options->name, site).text);
    }
    if (starter) {
        tsi_chunks_set_caller(&self->chunks, tsi_lend_to_loop(starter, task, end_of(self)));
    }
    tsi_store(&task->state, tsi_load(&task->state) + TSI_TASK_READY); /* nobody else has seen it yet */
    tsi_submit(tsi_thread_self(), &task->job, tsi_task_priority(task));
    TSI_SHUFFLE(at_launch());
    return task;
}

/* ---- Blocking loops ---- */

static const char blocking_call[] = "ts_parallel_for";

static TSI_NOINLINE ts_status run_as_task(const tsi_loop_call *call, unsigned worth, tsi_sample *sample)
{
    tsi_loop *self = create(blocking_call, call, worth, 0);
    if (!self) {
        return ts_error_status();
    }
    const tsi_chunk_kind kind = call->kind;
    tsi_thread *thread = tsi_thread_self();
    tsi_body *caller = tsi_body_current(thread);
    tsi_chunks_set_caller(&self->chunks, caller);
    self->span = tsi_locals_of(thread)->span;
    self->name = call->options->name;
    self->sample = sample;
    self->vacates |= kind != TSI_CHUNK_RANGE && kind != TSI_CHUNK_BRANCH && kind != TSI_CHUNK_TILES;
    self->task.job.ownership = tsi_owner_in(self->task.job.ownership) + TSI_NESTED_LOOP;
    self->helper_ownership =
        thread->fiber && tsi_takes_shortcuts() ? tsi_ownership_here(thread, TSI_NESTED_LOOP) : self->task.job.ownership;
    TSI_HOOK(self->audit.kind = kind);
    return tsi_task_start_and_join(&self->task, caller, blocking_call);
}

/* Where a schedule must repeat, or every chunk be seen, time decides nothing. */
static TSI_ALWAYS_INLINE ts_status run_guided(tsi_loop_call *call)
{
    if (tsi_scheduler_settings.config.single_threaded || TSI_AUDIT_IS_ON || call->count == 0) {
        return run_as_task(call, 0, NULL);
    }
    const uintptr_t key = tsi_forecast_key(call->fn, call->site);
    const tsi_forecast forecast = tsi_forecast_loop(key, call->count);
    tsi_sample sample = {0};
    ts_status status = TS_OK;
    if (forecast.outlook == TSI_LOOP_IS_ALONE && call->kind == TSI_CHUNK_RANGE) {
        status = tsi_run_short_loop(call, forecast.chunks, &sample);
    }
    if (status == TS_OK && call->done < call->count) {
        const uint64_t began = forecast.outlook == TSI_LOOP_IS_SHORT ? tsi_rough_now() : 0;
        status = call->done > 0 ? run_as_task(call, 0, &(tsi_sample){0}) : run_as_task(call, forecast.runners, &sample);
        sample.whole_time = began ? tsi_rough_now() - began : 0;
    }
    tsi_forecast_learn(key, call->count, &sample);
    return status;
}

static TSI_ALWAYS_INLINE ts_status run_and_wait(tsi_loop_call *call)
{
    if (!is_valid(blocking_call, call)) {
        return TS_INVALID;
    }
    return call->options->balance == TS_BALANCE_GUIDED ? run_guided(call) : run_as_task(call, 0, NULL);
}

ts_status ts_parallel_for_at(ts_site site, size_t count, ts_range_fn fn, void *arg, const ts_parallel_options *options)
{
    return run_and_wait(&(tsi_loop_call){site, count, fn, arg, options, TSI_CHUNK_RANGE, 0});
}

ts_status tsi_parallel_for_kind(ts_site site, size_t count, ts_range_fn fn, void *arg,
                                const ts_parallel_options *options, tsi_chunk_kind kind)
{
    return run_and_wait(&(tsi_loop_call){site, count, fn, arg, options, kind, 0});
}

ts_status tsi_run_branches(tsi_loop_call *call)
{
    const ts_status status = call->count <= PTRDIFF_MAX ? tsi_run_tiny_branches(call) : TS_OK;
    if (status != TS_OK || (call->done > 0 && call->done == call->count)) {
        return status;
    }
    return is_valid(blocking_call, call) ? run_as_task(call, 0, NULL) : TS_INVALID;
}
