/* How a loop spreads over threads, and how it ends. No word is written by all of its runners.
 *
 * Runners form a tree. Runner 0 is the loop's own job. A runner has a span of numbers, and recruits a child for the
 * last quarter of what is left of that, again and again, so all start within a few steps. Runner n is meant for the nth
 * seat after runner 0's, and is handed straight to that one's keeper if it is idle. Otherwise its job is queued. After
 * a few such refusals in a busy pool, one job takes all that is left, and so spreads only if somebody comes. Any one
 * runner can finish the loop alone.
 *
 * A runner's `counts` has two numbers, which its parent has one of while they are not zero:
 *
 *   ACTIVE  Itself while it works, and its active children. A helper becomes active by adding to the nearest count that
 *           is not zero on its way to the root, and to each below that. It gives up if there is none. Whoever takes the
 *           root's to zero settles the task, and those updates carry every chunk's writes to it.
 *   HOLD    Its job, its held children, and one for each child that it may yet recruit. The root's keep a hold on the
 *           task. So a helper that comes late finds the block, but never touches the caller's grants or argument.
 *
 * The task has a second hold, which settling uses up, so the block also lasts while any runner is active. If a blocking
 * loop's caller is runner 0, and finds itself alone in the root's counts, nobody else refers to the loop any more.
 *
 * A chunk's caller may hold a lock that more urgent work wants, so no runner of a blocking loop suspends to let
 * that work in. Runner 0 lends its seat for a moment. A helper leaves, and queues its job again. */
#include "parallel/runners.h"

#include "scheduler/lineage.h"

enum { ACTIVE = 1, HOLD = 1 << 16 };

_Static_assert(TS_MAX_WORKERS < HOLD && sizeof(tsi_runner) == TSI_CACHE_LINE, "a runner is one cache line");

static bool is_active(size_t counts) { return counts % HOLD > 0; }

/* ---- Leaving and joining ---- */

static tsi_failure *conclude(tsi_loop *self)
{
    ts_task *task = &self->task;
    tsi_failure *failure = tsi_failure_inherit(&self->failure);
    if (!failure && task->token && tsi_loop_has_more(self, 0)) {
        failure = tsi_failure_of(TS_CANCELLED);
    }
    TSI_AUDIT(pass(task, &self->chunks.activity)); /* it may have had no chunk */
    if (task->arg_destroy) {
        tsi_call_destructor(task->arg_destroy, task->arg, task->site, &self->chunks.activity);
    }
    return failure;
}

/* `amount` is some holds, and perhaps ACTIVE. It runs user code only with the latter. */
static void count_out(tsi_runner *runner, size_t amount, tsi_thread *thread)
{
    tsi_loop *self = runner->loop;
    while (runner && amount > 0) {
        tsi_runner *parent = runner->parent;
        const size_t left = tsi_subtract(&runner->counts, amount) - amount;
        amount =
            (size_t)(is_active(amount) && !is_active(left)) * ACTIVE + (size_t)(amount >= HOLD && left < HOLD) * HOLD;
        runner = parent;
    }
    if (amount >= HOLD) {
        tsi_task_drop_hold(&self->task, thread);
    }
    if (is_active(amount)) {
        tsi_failure *failure = conclude(self);
        tsi_task_settle(&self->task, tsi_thread_self(), failure);
    }
}

/* False if the loop is over. The recursion is as deep as the tree. */
static bool count_in(tsi_runner *runner)
{
    bool is_in_parent = false;
    for (;;) {
        const size_t counts = tsi_load(&runner->counts);
        if (!is_active(counts) && !is_in_parent) {
            if (!runner->parent || !count_in(runner->parent)) {
                return false;
            }
            is_in_parent = true;
        } else if (tsi_cas(&runner->counts, counts, counts + ACTIVE)) {
            if (is_in_parent && is_active(counts)) { /* another has counted it there, so this is not the last */
                tsi_subtract(&runner->parent->counts, ACTIVE);
            }
            return true;
        }
    }
}

static size_t holds_of_job(const tsi_runner *runner) { return (size_t)(runner->has_started ? 1 : runner->span) * HOLD; }

/* ---- Recruiting ---- */

static void run_helper(tsi_job *job, tsi_thread *thread);

static bool discard_helper(tsi_job *job, tsi_thread *thread)
{
    tsi_runner *runner = TSI_CONTAINER(job, tsi_runner, job);
    const bool spent = !tsi_loop_needs_runners(runner->loop, 0);
    if (spent) {
        count_out(runner, holds_of_job(runner), thread);
    }
    return spent;
}

static ts_priority priority_of_helper(tsi_job *job)
{
    return tsi_task_priority(&TSI_CONTAINER(job, tsi_runner, job)->loop->task);
}

static tsi_runner *prepare(tsi_loop *self, const tsi_shift *shift, unsigned number, unsigned end)
{
    static const tsi_job_type type = {
        .run = run_helper, .discard_if_spent = discard_helper, .priority = priority_of_helper, .is_optional = true};
    tsi_runner *child = &self->runners[number];
    *child = (tsi_runner){.job = {.type = &type, .ownership = self->helper_ownership},
                          .loop = self,
                          .counts = {(size_t)(end - number) * HOLD},
                          .parent = shift->runner,
                          .queued_before = shift->queued,
                          .span = (uint16_t)(end - number)};
    return child;
}

/* For the numbers [first, end). A wake-up is slow, so after one the others may have done all the work. */
static void recruit(tsi_loop *self, tsi_shift *shift, unsigned first, unsigned end, bool may_wake)
{
    enum { MOST_REFUSALS = 3 };
    tsi_thread *thread = tsi_thread_self();
    const ts_priority priority = tsi_task_priority(&self->task);
    for (unsigned number, refusals = 0; end > first; end = number) {
        number = self->is_eager ? end - (end - first + 3) / 4 : first;
        shift->spare_holds--;
        tsi_runner *child = prepare(self, shift, number, end);
        if (self->is_eager && tsi_invite(&child->job, priority, self->first_seat + number)) {
            refusals = 0;
            continue;
        }
        if (number > first && ++refusals >= MOST_REFUSALS && (!may_wake || tsi_nobody_idle())) {
            child = prepare(self, shift, number = first, end);
        }
        shift->queued = child;
        if (!self->is_eager) {
            tsi_submit(thread, &child->job, priority);
        } else if (tsi_offer_optional(thread, &child->job, priority, may_wake) && !tsi_loop_needs_runners(self, 0)) {
            return;
        }
    }
}

void tsi_loop_widen(tsi_loop *self, tsi_shift *shift)
{
    tsi_wake_many(self->width - 1);
    recruit(self, shift, self->first_width, self->width, true);
}

/* Takes back the jobs that nobody has come for. */
static void dismiss(const tsi_loop *self, tsi_shift *shift, tsi_thread *thread)
{
    const ts_priority priority = tsi_task_priority(&self->task);
    for (tsi_runner *child = shift->queued, *next; child; child = next) {
        next = child->queued_before;
        if (!tsi_retract(thread, &child->job, priority)) {
            tsi_note_spent(thread, priority);
        } else if (child->has_started) {
            count_out(child, HOLD, thread);
        } else {
            shift->spare_holds++;
        }
    }
}

/* ---- Running ---- */

static void prefetch_loop(const tsi_loop *self, const tsi_runner *runner)
{
    TSI_PREFETCH(runner->parent);
    for (const char *line = (const char *)&self->task.fn; line < (const char *)(&self->chunks + 1);
         line += TSI_CACHE_LINE) {
        TSI_PREFETCH_TO_READ(line);
    }
    TSI_PREFETCH_TO_READ(&self->chunks.under_guard);
}

/* True if it has left some chunks. The first helper of a fork tells its joiners where the work has gone. */
static bool help(tsi_loop *self, tsi_shift *shift, tsi_thread *thread)
{
    const tsi_ownership origin = self->helper_ownership;
    const tsi_owner owner = thread->fiber->owner = tsi_owner_in(self->task.job.ownership);
    const bool is_first = self->is_fork && thread->seat && tsi_owner_in(origin) != owner &&
                          tsi_cas32(&self->chunks.activity.seat, 0, tsi_seat_hint(thread));
    tsi_descent *descent = is_first ? tsi_descent_begin(owner, origin) : NULL;
    const bool may_wake = !self->is_short || shift->number >= self->first_width;
    recruit(self, shift, shift->number + 1, shift->number + 1 + shift->spare_holds, may_wake);
    const bool leaves = tsi_run_chunks(self, shift, thread);
    tsi_descent_end(descent);
    return leaves;
}

/* It counts itself in before it recruits, or its children would all climb to the root. */
static void run_helper(tsi_job *job, tsi_thread *thread)
{
    tsi_runner *runner = TSI_CONTAINER(job, tsi_runner, job);
    tsi_loop *self = runner->loop;
    prefetch_loop(self, runner);
    tsi_shift shift = {runner, (unsigned)(runner - self->runners), runner->has_started ? 0 : runner->span - 1U, NULL};
    const size_t home = tsi_home_share(&self->shares, shift.number, thread);
    TSI_PREFETCH(&self->shares.each[home]);
    runner->has_started = true;
    const bool is_in = count_in(runner);
    const bool leaves = is_in && tsi_loop_needs_runners(self, home) && help(self, &shift, thread);
    thread = tsi_thread_self();
    if (leaves) {
        tsi_offer(thread, job, tsi_task_priority(&self->task));
    } else {
        dismiss(self, &shift, thread);
    }
    count_out(runner, (size_t)is_in * ACTIVE + (size_t)(shift.spare_holds + !leaves) * HOLD, thread);
}

/* The last chunks are short, and a join takes longer to begin and end than they do. */
static size_t await_helpers_briefly(const tsi_runner *root)
{
    enum { STEPS = 200, STEPS_A_HELPER = 4 };
    size_t counts = tsi_load_acquire(&root->counts); /* with the helpers' count_out */
    for (size_t steps = 0; steps < STEPS && counts % HOLD > ACTIVE && tsi_takes_shortcuts();) {
        /* Each look takes the line from those that have yet to count themselves out. */
        for (const size_t next = steps + 1 + (counts % HOLD - 2) * STEPS_A_HELPER; steps < next; steps++) {
            tsi_cpu_relax();
        }
        counts = tsi_load_acquire(&root->counts);
    }
    return counts;
}

void tsi_loop_execute(ts_task *task, tsi_thread *thread)
{
    tsi_loop *self = TSI_CONTAINER(task, tsi_loop, task);
    if (TSI_UNLIKELY(tsi_fiber_locals(thread->fiber)->span)) {
        self->span = tsi_fiber_locals(thread->fiber)->span; /* only a waiter runs a loop on top of a body */
    }
    self->first_seat = thread->seat ? thread->seat->index : 0;
    tsi_runner *root = self->runners;
    *root = (tsi_runner){.loop = self, .counts = {ACTIVE + (size_t)self->width * HOLD}};
    tsi_shift shift = {.runner = root, .spare_holds = self->width - 1};
    if (self->sample && !self->is_short && self->width > 2) {
        tsi_wake_many(self->width - 1);
    }
    recruit(self, &shift, 1, self->first_width, !self->is_short);
    tsi_run_chunks(self, &shift, thread);
    thread = tsi_thread_self();
    dismiss(self, &shift, thread);
    const size_t own = ACTIVE + (size_t)(shift.spare_holds + 1) * HOLD;
    /* READY: it is an async loop. WATCHED: its caller is waiting, and so is not the one who runs this. */
    if (await_helpers_briefly(root) == own && !(tsi_load(&task->state) & (TSI_TASK_READY | TSI_TASK_WATCHED))) {
        tsi_task_settle_unshared(task, conclude(self));
    } else {
        count_out(root, own, thread);
    }
}
