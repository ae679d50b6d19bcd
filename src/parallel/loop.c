/* Parallel loops.
 *
 * A loop is a task with a cursor. Its own job is runner 0, and runner n queues runners 2n + 1 and
 * 2n + 2 as it starts, so the help spreads as a tree and only while there is work. Runners claim
 * chunks from the cursor (see base/range.h), and any one of them can finish the loop alone.
 *
 * `runners` counts those that have started and not left. It begins at 1, for runner 0, and a helper
 * joins only while it is not zero. The runner that takes it to zero settles the task; those updates
 * also carry every chunk's writes to it. So a helper that comes late finds the block, which its hold
 * keeps alive, but never touches the caller's grants or argument.
 *
 * A loop over tiles has a share for each runner in place of the cursor. A runner starts with the share that its seat
 * stands for, so loops with one count give a worker the same items each time, but for those that balance moves.
 *
 * A chunk's caller may hold a lock that more urgent work wants, so no runner of a blocking loop suspends to let
 * that work in. Runner 0 lends its seat for a moment. A helper leaves, and queues its job again.
 *
 * An async loop that borrows has a snapshot of its starter as its caller: see borrow.c.
 *
 * A loop is created with the holds of runner 0's helpers. If the caller of a blocking loop runs it
 * and takes all of those back unstarted, nobody else has seen the loop, and it ends with no atomic step. */
#include "parallel/loop.h"

#include "base/options.h"
#include "base/probes.h"
#include "base/range.h"
#include "parallel/borrow.h"
#include "parallel/pace.h"
#include "pipe/grants.h"
#include "task/task.h"

typedef struct loop loop;

typedef struct helper {
    tsi_job job;
    loop *loop;
    bool has_started; /* belongs to whoever has the job */
} helper;

struct loop {
    ts_task task;
    ts_range_fn fn;
    size_t count;
    size_t grain;
    size_t steps; /* where the cursor ends: items when guided, and otherwise chunks */
    ts_balance balance;
    bool vacates; /* its chunks may be long: see scheduler/seats/vacancy.c */
    unsigned slots;
    unsigned width;    /* runners at most */
    helper *helpers;   /* runner n is helpers[n - 1] */
    tsi_shares shares; /* there are none unless it is over tiles */
    tsi_float_mode float_mode;
    const char *name;
    const tsi_span *span; /* The span of the traced code that waits for the loop, or NULL. */
    size_t most_runners;  /* its width if there were workers to spare */

    /* Only a loop that blocks or borrows has a caller. */
    const tsi_body *caller;
    tsi_grants shared;

    tsi_ownership helper_ownership;
    tsi_activity activity;
    tsi_first_failure failure;
    TSI_HARNESS_FIELD(tsi_audit_loop audit)

    /* Every claim writes this line, so nothing that a runner reads between claims is on it. */
    char padding[TSI_CACHE_LINE - sizeof(tsi_atomic)];
    tsi_cursor cursor;
    tsi_atomic runners;
};

typedef struct chunk {
    tsi_range items;
    unsigned slot;
} chunk;

static size_t smaller(size_t a, size_t b) { return a < b ? a : b; }
static size_t larger(size_t a, size_t b) { return a > b ? a : b; }

/* ---- Claiming ---- */

/* What a runner's guided claims depend on. */
typedef struct claimant {
    const loop *loop;
    tsi_pace pace;
    size_t home, exhausted; /* of the shares */
} claimant;

/* Half a fair share of what is left. If no helper has joined yet, either the loop is short or the pool
 * is busy, and fewer, larger chunks serve both cases. */
static size_t guided_size(tsi_range unclaimed, const void *arg)
{
    enum { SMALLEST_SHARE_ALONE = 32 };
    const claimant *runner = arg;
    const loop *self = runner->loop;
    const size_t left = unclaimed.end - unclaimed.begin;
    const bool alone = unclaimed.begin > 0 && tsi_load(&self->runners) == 1;
    const size_t shares = 2 * (size_t)self->width;
    const size_t size = alone && self->width <= 2
                            ? smaller(self->count / shares, larger(left / 2, self->count / SMALLEST_SHARE_ALONE))
                            : left / shares;
    return smaller(larger(smaller(size, runner->pace.most), self->grain), left);
}

static bool is_stopped(const loop *self)
{
    return tsi_has_failed(&self->failure) || tsi_token_cancelled(self->task.token);
}

static bool has_more(const loop *self)
{
    return TSI_UNLIKELY(self->shares.count) ? tsi_shares_have_more(&self->shares)
                                            : tsi_cursor_has_more(&self->cursor, self->steps);
}

static bool has_work(const loop *self) { return has_more(self) && !is_stopped(self); }

bool tsi_loop_has_work(struct tsi_activity *activity) { return has_work(TSI_CONTAINER(activity, loop, activity)); }

/* Nobody but its caller can claim a blocking loop, so that is never READY. */
bool tsi_loop_is_async(struct tsi_activity *activity)
{
    return tsi_load(&TSI_CONTAINER(activity, loop, activity)->task.state) & TSI_TASK_READY;
}

/* Half of what is left of a share, but no crumb that would take less time than moving it to another core. */
static size_t size_in_share(tsi_range unclaimed, const void *arg)
{
    enum { CRUMB_NS = 1000 };
    const tsi_pace *pace = &((const claimant *)arg)->pace;
    const size_t left = unclaimed.end - unclaimed.begin;
    const size_t crumb = pace->last_time ? pace->last_size * CRUMB_NS / pace->last_time : 0;
    return larger(smaller(left / 2 > crumb ? left / 2 : left, pace->most), 1);
}

static bool claim_from_shares(const loop *self, claimant *runner, chunk *next)
{
    for (; runner->exhausted < self->shares.count; runner->exhausted++) {
        tsi_share *share = &self->shares.each[tsi_shares_walk(&self->shares, runner->home, runner->exhausted)];
        if (tsi_cursor_claim(&share->cursor, (tsi_range){0, share->end}, size_in_share, runner, &next->items)) {
            return true;
        }
    }
    return false;
}

static size_t home_of(const loop *self, unsigned runner)
{
    const tsi_seat *seat = tsi_thread_self()->seat;
    return (seat && tsi_takes_shortcuts() ? tsi_seat_index(seat) : runner) % self->shares.count;
}

static TSI_ALWAYS_INLINE bool claim(loop *self, const claimant *runner, chunk *next)
{
    if (self->balance == TS_BALANCE_GUIDED) {
        return tsi_cursor_claim(&self->cursor, (tsi_range){0, self->count}, guided_size, runner, &next->items);
    }
    size_t index;
    if (!tsi_cursor_claim_next(&self->cursor, self->steps, &index)) {
        return false;
    }
    if (self->balance == TS_BALANCE_SINGLE) {
        next->items.begin = index * self->grain;
        next->items.end = smaller(next->items.begin + self->grain, self->count);
    } else {
        const size_t longer = self->count % self->steps;
        next->items.begin = index * (self->count / self->steps) + smaller(index, longer);
        next->items.end = next->items.begin + self->count / self->steps + (index < longer);
        next->slot = (unsigned)index;
    }
    return true;
}

/* ---- Running ---- */

/* Between two chunks. True if the runner should leave. */
static TSI_ALWAYS_INLINE bool give_way(const loop *self, unsigned runner, const tsi_body *body, tsi_pace *pace)
{
    tsi_thread *thread = tsi_thread_self();
    const bool needs_care = tsi_point_needs_care(thread, body->priority);
    if (runner > 0) {
        return (tsi_duty_has_work(thread) || (needs_care && tsi_should_return(thread, tsi_body_priority(body)))) &&
               !TSI_AUDIT_IS_ON;
    }
    if (needs_care && has_work(self)) {
        tsi_runner_give_way(body, NULL);
        tsi_pace_resume(pace);
    }
    return false;
}

static TSI_ALWAYS_INLINE void call_chunk(const loop *self, const chunk *next, tsi_body *body)
{
    if (TSI_UNLIKELY(self->vacates)) {
        tsi_seat_vacate(tsi_thread_self(), tsi_body_priority(body));
    }
    TSI_NET_HOOK(body->spin.began = 0; body->has_several_items = next->items.end - next->items.begin > 1);
    self->fn(next->items.begin, next->items.end, next->slot, self->task.arg);
    tsi_body_finish(body);
    if (TSI_UNLIKELY(self->vacates)) {
        tsi_seat_return(tsi_thread_self(), body->priority);
    }
}

/* True if it has left chunks for others. */
static TSI_ALWAYS_INLINE bool run_chunks(loop *self, unsigned runner, tsi_locals *locals, bool has_shares)
{
    const ts_task *task = &self->task;
    const tsi_body *caller = self->caller;
    tsi_body body;
    tsi_body_init(&body, TSI_BODY_CHUNK, self->name, task->site, tsi_task_priority(task));
    body.lender = caller;
    body.grants = self->shared.outer ? &self->shared : NULL;
    body.token = task->token || !caller ? task->token : caller->token;
    body.activity = &self->activity;
    body.under_guard = caller && tsi_body_is_guarded(caller);
    tsi_body_enter(locals, &body);
    tsi_span span;
    if (TSI_UNLIKELY(self->span)) {
        tsi_probe_runner_begin(&span, locals, self->span, self->most_runners);
    }
    tsi_float_mode_restore(&self->float_mode);
    bool leaves = false;
    claimant me = {.loop = self,
                   .pace =
                       self->balance == TS_BALANCE_GUIDED ? tsi_pace_begin(self->grain, body.priority) : TSI_NO_PACE,
                   .home = has_shares ? home_of(self, runner) : 0};
    const size_t last = has_shares ? SIZE_MAX : self->count; /* no chunk follows one that ends here */
    for (chunk next = {.slot = runner}; !leaves && next.items.end < last && !is_stopped(self) &&
                                        (has_shares ? claim_from_shares(self, &me, &next) : claim(self, &me, &next));) {
        TSI_SHUFFLE(at_start());
        TSI_AUDIT(chunk_begins(&body, &self->audit, &next.slot, self->balance != TS_BALANCE_EVEN));
        call_chunk(self, &next, &body);
        if (TSI_UNLIKELY(body.failure)) {
            tsi_failure_offer(&self->failure, tsi_failure_retain(body.failure));
        } else if (next.items.end < last) {
            tsi_pace_after(&me.pace, next.items.end - next.items.begin);
            leaves = give_way(self, runner, &body, &me.pace);
        }
    }
    if (TSI_UNLIKELY(self->span)) {
        tsi_probe_end(&span, locals);
    }
    tsi_body_leave(locals, &body);
    if (TSI_UNLIKELY(body.failure)) {
        tsi_failure_release(body.failure);
    }
    return leaves && has_work(self);
}

static TSI_NOINLINE bool run_shares(loop *self, unsigned runner, tsi_locals *locals)
{
    return run_chunks(self, runner, locals, true);
}

static tsi_failure *conclude(loop *self)
{
    ts_task *task = &self->task;
    tsi_failure *failure = tsi_failure_inherit(&self->failure);
    if (!failure && has_more(self)) {
        failure = tsi_failure_of(TS_CANCELLED);
    }
    TSI_AUDIT(pass(task, &self->activity)); /* it may have had no chunk */
    if (task->arg_destroy) {
        tsi_call_destructor(task->arg_destroy, task->arg, task->site, &self->activity);
    }
    return failure;
}

static void run_helper(tsi_job *job, tsi_thread *thread);

static bool discard_helper(tsi_job *job, tsi_thread *thread)
{
    loop *self = TSI_CONTAINER(job, helper, job)->loop;
    const bool spent = !has_work(self);
    if (spent) {
        tsi_task_drop_hold(&self->task, thread);
    }
    return spent;
}

static ts_priority priority_of_helper(tsi_job *job)
{
    return tsi_task_priority(&TSI_CONTAINER(job, helper, job)->loop->task);
}

/* The caller is counted in `runners`, and has a hold, which this uses up. */
static void run(loop *self, unsigned runner, tsi_thread *thread)
{
    static const tsi_job_type helper_type = {
        .run = run_helper, .discard_if_spent = discard_helper, .priority = priority_of_helper, .is_optional = true};
    ts_task *task = &self->task;
    const unsigned first = 2 * runner + 1;
    const unsigned end = (unsigned)smaller(first + 2, self->width);
    const bool is_back = runner > 0 && self->helpers[runner - 1].has_started;
    for (unsigned n = first; n < end && !is_back; n++) {
        self->helpers[n - 1] = (helper){{.type = &helper_type, .ownership = self->helper_ownership}, self, false};
        if (runner > 0) {
            tsi_task_hold(task);
        }
        tsi_submit(thread, &self->helpers[n - 1].job, tsi_task_priority(task));
    }

    tsi_locals *locals = tsi_fiber_locals(thread->fiber);
    const bool leaves =
        TSI_UNLIKELY(self->shares.count) ? run_shares(self, runner, locals) : run_chunks(self, runner, locals, false);

    thread = tsi_thread_self();
    if (leaves) {
        self->helpers[runner - 1].has_started = true;
        tsi_task_hold(task);
        tsi_offer(thread, &self->helpers[runner - 1].job, tsi_task_priority(task));
    }
    unsigned retracted = 0;
    unsigned unstarted = 0;
    for (unsigned n = end; n > first && !leaves; n--) {
        if (tsi_retract(thread, &self->helpers[n - 2].job, tsi_task_priority(task))) {
            retracted++;
            unstarted += !self->helpers[n - 2].has_started;
        } else {
            tsi_note_spent(thread, tsi_task_priority(task));
        }
    }
    /* READY: it is an async loop. WATCHED: its caller is waiting, and so is not the one who runs this. */
    if (runner == 0 && first + unstarted == end && !(tsi_load(&task->state) & (TSI_TASK_READY | TSI_TASK_WATCHED))) {
        tsi_task_settle_unshared(task, conclude(self));
        return;
    }
    for (; retracted > 0; retracted--) {
        tsi_task_drop_hold(task, thread);
    }
    if (tsi_subtract(&self->runners, 1) == 1) {
        tsi_failure *failure = conclude(self);
        tsi_task_settle(task, tsi_thread_self(), failure);
    } else {
        tsi_task_drop_hold(task, thread);
    }
}

static void run_helper(tsi_job *job, tsi_thread *thread)
{
    const helper *me = TSI_CONTAINER(job, helper, job);
    loop *self = me->loop;
    for (size_t runners = tsi_load(&self->runners); runners > 0 && has_work(self); runners = tsi_load(&self->runners)) {
        if (tsi_cas(&self->runners, runners, runners + 1)) {
            thread->fiber->owner = tsi_owner_in(self->task.job.ownership);
            run(self, (unsigned)(me - self->helpers) + 1, thread);
            return;
        }
    }
    tsi_task_drop_hold(&self->task, thread);
}

static void execute(ts_task *task, tsi_thread *thread)
{
    loop *self = TSI_CONTAINER(task, loop, task);
    if (TSI_UNLIKELY(tsi_fiber_locals(thread->fiber)->span)) {
        self->span = tsi_fiber_locals(thread->fiber)->span; /* only a waiter runs a loop on top of a body */
    }
    run(self, 0, thread);
}

/* ---- Starting ---- */

static size_t count_steps(ts_balance balance, size_t count, size_t grain, unsigned width)
{
    if (balance == TS_BALANCE_GUIDED || count == 0) {
        return count;
    }
    return balance == TS_BALANCE_EVEN ? smaller(width, count / grain) : (count - 1) / grain + 1;
}

static const char *complaint_about(size_t count, ts_range_fn fn, const ts_parallel_options *options)
{
    if (!fn) {
        return "fn is NULL";
    }
    if (count > PTRDIFF_MAX) {
        return "the count is above PTRDIFF_MAX; was it negative?";
    }
    return (unsigned)options->balance > TS_BALANCE_SINGLE ? "the balance is not a ts_balance" : NULL;
}

static bool is_guarded(const ts_task *task)
{
    const tsi_body *caller = ((const loop *)(const void *)task)->caller;
    return caller && tsi_body_is_guarded(caller);
}

/* `room` is how many bytes the caller needs after the helpers, if there are no shares. */
static TSI_ALWAYS_INLINE loop *create(const char *call, ts_site site, size_t count, ts_range_fn fn, void *arg,
                                      const ts_parallel_options *options, bool has_shares, size_t room)
{
    static const tsi_task_type type = {.job = TSI_CLAIMABLE_JOB,
                                       .kind = "loop",
                                       .size = sizeof(loop),
                                       .execute = execute,
                                       .is_guarded = is_guarded,
                                       .activity_at = offsetof(loop, activity),
                                       .keeps_caller = true};
    static const ts_parallel_options defaults;
    if (!TSI_OPTIONS_ARE_KNOWN(options, call, site)) {
        return NULL;
    }
    options = options ? options : &defaults;
    tsi_scheduler_require(call, site);
    const char *complaint = complaint_about(count, fn, options);
    if (complaint) {
        tsi_error_record(TS_INVALID, "%s: %s", tsi_label_of(call, options->name, site).text, complaint);
        return NULL;
    }

    tsi_thread *thread = tsi_thread_self();
    const unsigned workers = thread->fiber && thread->role->runs_loops_alone ? 1 : tsi_concurrency();
    const unsigned most = tsi_slot_count();
    const unsigned slots = options->max_workers && options->max_workers < most ? options->max_workers : most;
    const size_t grain = larger(smaller(options->grain, count), 1);
    const size_t steps = count_steps(options->balance, count, grain, slots);
    const size_t chunks = (count + grain - 1) / grain;
    const unsigned width = (unsigned)larger(smaller(smaller(slots, workers), smaller(steps, chunks)), 1);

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
    tsi_task_request request = {.type = &type,
                                .call = call,
                                .site = site,
                                .arg = arg,
                                .options = is_plain ? NULL : &as_task,
                                .tail_size = (width - 1) * sizeof(helper) +
                                             (has_shares ? (width + 1) * sizeof(tsi_share) : room)};
    ts_task *task = tsi_task_create(thread, &request);
    if (!task) {
        return NULL;
    }
    loop *self = TSI_CONTAINER(task, loop, task);
    task->job.ownership = tsi_owner_new(thread) + TSI_PART;
    self->helper_ownership = task->job.ownership;
    self->activity = (tsi_activity){0};
    tsi_task_set_priority(task, as_task.priority);
    tsi_store(&task->state, TSI_TASK_HANDLE + smaller(width, 3) * TSI_TASK_HOLD); /* runners 0, 1 and 2 */
    self->fn = fn;
    self->count = count;
    self->grain = grain;
    self->steps = steps;
    self->balance = options->balance;
    self->vacates = as_task.priority == TS_PRIORITY_LOW && (options->balance == TS_BALANCE_EVEN || grain > 1);
    self->slots = slots;
    self->width = width;
    self->helpers = request.tail;
    self->shares.count = 0;
    if (has_shares) { /* The first one's room keeps the rest off the helpers' cache lines. */
        tsi_shares_init(&self->shares, (tsi_share *)(void *)(self->helpers + width - 1) + 1, width, count);
    }
    tsi_float_mode_get(&self->float_mode);
    self->name = tsi_task_name(task);
    self->span = NULL;
    self->most_runners = options->max_workers ? smaller(options->max_workers, chunks) : chunks;
    self->caller = NULL;
    self->shared = (tsi_grants){.kind = TSI_GRANTS_SHARED};
    tsi_cursor_init(&self->cursor, 0);
    tsi_store(&self->runners, 1);
    self->failure = (tsi_first_failure){0};
    TSI_HOOK(if (TSI_AUDIT_IS_ON) { self->audit = ((tsi_audit_loop){.start = task, .slots = slots}); });
    return self;
}

static const char async_call[] = "ts_parallel_for_async";

/* The options have yet to be checked, and rubbish may not be read as a bool. */
static bool asks_to_borrow(const ts_parallel_options *options)
{
    return options && *(const unsigned char *)&options->borrow;
}

/* Nobody else has seen the loop yet, so it becomes READY with no atomic step. */
static TSI_ALWAYS_INLINE ts_task *submit(loop *self)
{
    ts_task *task = &self->task;
    tsi_store(&task->state, tsi_load(&task->state) + TSI_TASK_READY);
    tsi_submit(tsi_thread_self(), &task->job, tsi_task_priority(task));
    TSI_SHUFFLE(at_launch());
    return task;
}

static TSI_NOINLINE ts_task *start_borrower(ts_site site, size_t count, ts_range_fn fn, void *arg,
                                            const ts_parallel_options *options)
{
    tsi_body *starter = tsi_body_current(tsi_thread_self());
    const size_t room = tsi_room_for_snapshot(starter);
    loop *self = create(async_call, site, count, fn, arg, options, false, room);
    if (!self) {
        return TSI_NO_HANDLE(TSI_TASK_TAG);
    }
    if (options->arg_construct && tsi_room_for_snapshot(starter) > room) {
        tsi_fatal("%s: its arg_construct has left a guard open or a run unfinished, and so changed what it borrows\n"
                  "  fix: do that before or after the call",
                  tsi_label_of(async_call, options->name, site).text);
    }
    self->caller = tsi_lend_to_loop(starter, &self->task, self->helpers + self->width - 1);
    self->shared.outer = self->caller->grants;
    return submit(self);
}

ts_task *ts_parallel_for_async_at(ts_site site, size_t count, ts_range_fn fn, void *arg,
                                  const ts_parallel_options *options)
{
    if (TSI_UNLIKELY(asks_to_borrow(options))) {
        return start_borrower(site, count, fn, arg, options);
    }
    loop *self = create(async_call, site, count, fn, arg, options, false, 0);
    return self ? submit(self) : TSI_NO_HANDLE(TSI_TASK_TAG);
}

static TSI_ALWAYS_INLINE ts_status run_and_wait(ts_site site, size_t count, ts_range_fn fn, void *arg,
                                                const ts_parallel_options *options, tsi_chunk_kind kind)
{
    static const char call[] = "ts_parallel_for";
    loop *self = create(call, site, count, fn, arg, options, kind == TSI_CHUNK_TILES, 0);
    if (!self) {
        return ts_error_status();
    }
    tsi_thread *thread = tsi_thread_self();
    tsi_body *caller = tsi_body_current(thread);
    self->span = tsi_locals_of(thread)->span;
    self->name = options ? options->name : NULL;
    self->vacates |= kind != TSI_CHUNK_RANGE && kind != TSI_CHUNK_BRANCH && kind != TSI_CHUNK_TILES;
    self->caller = caller;
    self->shared.outer = caller->grants;
    self->task.job.ownership = tsi_owner_in(self->task.job.ownership) + TSI_NESTED_LOOP;
    self->helper_ownership =
        thread->fiber && tsi_takes_shortcuts() ? tsi_ownership_here(thread, TSI_NESTED_LOOP) : self->task.job.ownership;
    TSI_HOOK(self->audit.kind = kind);
    return tsi_task_start_and_join(&self->task, caller, call);
}

ts_status ts_parallel_for_at(ts_site site, size_t count, ts_range_fn fn, void *arg, const ts_parallel_options *options)
{
    return run_and_wait(site, count, fn, arg, options, TSI_CHUNK_RANGE);
}

ts_status tsi_parallel_for_kind(ts_site site, size_t count, ts_range_fn fn, void *arg,
                                const ts_parallel_options *options, tsi_chunk_kind kind)
{
    return run_and_wait(site, count, fn, arg, options, kind);
}
