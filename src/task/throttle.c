/* A task that starts only to wait for a busy object takes a stack, and gains nothing.
 *
 * So each priority has a lane, which counts its contenders: the bodies that are suspended for a turn. While they are at
 * the lane's limit, a task that would start is held back in the lane, if one with its function and site has been
 * among them. Each contender that resumes makes room, and queues the lane's `release` job. That starts the oldest held
 * task, after queueing itself again if room is left.
 *
 * The contenders may be waiting, through some holder, for a task that is held. One that a holder has launched, at any
 * remove, therefore has an allowance above the limit. That lapses while such tasks are held too, or each raise would
 * grant it anew. The latest of those are then held apart, and get every other release. And a lane that has released
 * nothing for an interval raises its limit. It doubles the limit if no contender has resumed and some holder is waiting
 * in ts, or polling with sleeps or yields. Otherwise the holder is probably just slow, and the steps are small and grow
 * rarer. A limit falls again as tasks flow.
 *
 * A lane is under the lock, but for `contenders`. Whoever changes that takes the lock only while `tsi_is_congested`,
 * which is set before anything is held. While it is set the timers' thread ticks, so a missed release is only late.
 * Held tasks count as pending. Without workers the callers' polls tick, and nothing is held while a holder waits in ts,
 * since a caller may pump just once. Nor is anything held under shuffle. */
#include "task/throttle.h"

#include "base/lock.h"
#include "scheduler/hooks.h"

enum {
    SUSPECTS = 251,
    MOST_APART = 64,
    FIRST_INTERVAL_NS = 1000000,
    HOLDER_WAITS_INTERVAL_NS = 4000000,
    LONGEST_INTERVAL_NS = 128000000,
    STALL_BEFORE_LAST_STACKS_NS = 1000000000,
};

typedef struct lane {
    _Alignas(TSI_CACHE_LINE) tsi_atomic contenders;
    size_t extra; /* the limit, above the usual */
    tsi_job_list held;
    tsi_job_list apart; /* the latest held tasks that are for holders; an older one moves to `held` */
    size_t apart_count;
    bool apart_goes_next;
    tsi_job release;
    bool release_is_queued;
    bool allowance_is_spent; /* until nothing is held */

    bool has_released; /* these two: since `since` */
    bool has_resumed;
    size_t pauses; /* the throttle's, at that time */
    uint64_t since;
    uint64_t interval;
    uint64_t stalled_for;
} lane;

static struct {
    tsi_lock lock;
    tsi_atomic waiting_holders;
    tsi_atomic pauses;               /* the holders' sleeps and yields that have ended */
    tsi_atomic32 suspects[SUSPECTS]; /* by a hash: tasks like this have become contenders */
    lane lanes[TSI_PRIORITIES];
} throttle;
TSI_FORGET_AT_FORK(throttle);

tsi_atomic tsi_is_congested;
TSI_FORGET_AT_FORK(tsi_is_congested);

static size_t usual_limit(void) { return 64 + 8 * (size_t)tsi_scheduler_settings.config.workers; }
static size_t limit_of(const lane *self) { return usual_limit() + self->extra; }
static bool counts_polls(void) { return tsi_scheduler_settings.config.single_threaded; }
static bool may_hold(void) { return !counts_polls() || tsi_load(&throttle.waiting_holders) == 0; }
static bool has_room(const lane *self) { return tsi_load(&self->contenders) < limit_of(self) || !may_hold(); }
static bool is_holding(const lane *self) { return self->held.first || self->apart.first; }
static ts_priority priority_of(const lane *self) { return tsi_priority_at((size_t)(self - throttle.lanes)); }

static tsi_atomic32 *suspicion_of(const ts_task *task)
{
    return &throttle.suspects[((uintptr_t)task->fn + (uintptr_t)task->site) % SUSPECTS];
}

void tsi_throttle_reset(void)
{
    tsi_lock_acquire(&throttle.lock);                 /* a caller may still be polling */
    memset(throttle.lanes, 0, sizeof throttle.lanes); /* but a holder outside the pool may be waiting */
    tsi_store(&tsi_is_congested, false);
    tsi_lock_release(&throttle.lock);
}

/* ---- Holding and releasing ---- */

static tsi_job *take_apart(lane *self)
{
    self->apart_count--;
    return tsi_job_list_remove_after(&self->apart, NULL);
}

static void hold(lane *self, ts_task *task)
{
    tsi_job_list_append(task->is_for_holder ? &self->apart : &self->held, &task->job);
    self->apart_count += task->is_for_holder;
    if (self->apart_count > MOST_APART) {
        tsi_job_list_append(&self->held, take_apart(self));
    }
}

static tsi_job *take_next(lane *self)
{
    const bool is_apart = self->apart.first && (self->apart_goes_next || !self->held.first);
    self->apart_goes_next = !is_apart;
    return is_apart ? take_apart(self) : tsi_job_list_remove_after(&self->held, NULL);
}

static void run_release(tsi_job *job, tsi_thread *thread);

static void release_if_room(lane *self)
{
    static const tsi_job_type release_type = {.run = run_release};
    if (is_holding(self) && !self->release_is_queued && has_room(self)) {
        self->release_is_queued = true;
        self->release = (tsi_job){.type = &release_type};
        tsi_offer(tsi_thread_self(), &self->release, priority_of(self));
    }
}

static void run_release(tsi_job *job, tsi_thread *thread)
{
    lane *self = TSI_CONTAINER(job, lane, release);
    tsi_lock_acquire(&throttle.lock);
    tsi_job *next = is_holding(self) && has_room(self) ? take_next(self) : NULL;
    self->has_released |= next != NULL;
    self->release_is_queued = false;
    release_if_room(self);
    tsi_lock_release(&throttle.lock);
    if (next) {
        tsi_pending_add(thread, -1);
        tsi_fiber_locals(thread->fiber)->released = next;
        next->type->run(next, thread);
    }
}

bool tsi_throttle_after_all(ts_task *task, ts_priority priority, tsi_thread *thread)
{
    tsi_locals *locals = tsi_fiber_locals(thread->fiber);
    const bool was_released = locals->released == &task->job;
    locals->released = NULL;
    if (was_released || locals->body || !tsi_load32(suspicion_of(task)) || tsi_placement_matters(task->placement)) {
        return false;
    }
    lane *self = &throttle.lanes[tsi_priority_index(priority)];
    tsi_lock_acquire(&throttle.lock);
    self->allowance_is_spent &= is_holding(self);
    const size_t limit = limit_of(self) + (task->is_for_holder && !self->allowance_is_spent ? usual_limit() : 0);
    const bool holds = may_hold() && tsi_load(&tsi_is_congested) && tsi_load(&self->contenders) >= limit;
    if (holds) {
        self->allowance_is_spent |= task->is_for_holder;
        tsi_pending_add(thread, 1);
        hold(self, task);
        self->since += counts_polls() && self->since ? TSI_POLL_NS : 0; /* holding a task back takes no time */
    }
    tsi_lock_release(&throttle.lock);
    return holds;
}

/* Returns how many have left the list. */
static size_t submit_raised(tsi_job_list *list, ts_priority priority)
{
    tsi_thread *thread = tsi_thread_self();
    size_t count = 0;
    for (tsi_job_list raised = tsi_job_list_take_raised(list, priority); raised.first; count++) {
        tsi_job *job = tsi_job_list_remove_after(&raised, NULL);
        tsi_offer(thread, job, tsi_job_priority(job, priority));
        tsi_pending_add(thread, -1);
    }
    return count;
}

void tsi_throttle_sort(void)
{
    if (!tsi_load(&tsi_is_congested)) {
        return;
    }
    tsi_lock_acquire(&throttle.lock);
    for (lane *self = throttle.lanes + 1; self < throttle.lanes + TSI_PRIORITIES; self++) {
        submit_raised(&self->held, priority_of(self));
        self->apart_count -= submit_raised(&self->apart, priority_of(self));
    }
    tsi_lock_release(&throttle.lock);
}

/* ---- Counting ---- */

void tsi_throttle_suspect(const tsi_body *contender)
{
    for (const tsi_body *body = contender; body; body = tsi_body_enclosing(body)) {
        if (body->kind == TSI_BODY_TASK && body->task && !tsi_load32(suspicion_of(body->task))) {
            tsi_store32(suspicion_of(body->task), true);
        }
    }
}

static void add_contender(lane *self)
{
    if (tsi_add(&self->contenders, 1) >= usual_limit() / 2 && !tsi_load(&tsi_is_congested) &&
        tsi_cas(&tsi_is_congested, false, true)) {
        (counts_polls() ? tsi_wake_visitors : tsi_wake_timer_thread)();
    }
}

static void remove_contender(lane *self)
{
    tsi_subtract(&self->contenders, 1);
    if (tsi_load(&tsi_is_congested)) {
        tsi_lock_acquire(&throttle.lock);
        self->has_resumed = true;
        release_if_room(self);
        tsi_lock_release(&throttle.lock);
    }
}

void tsi_throttle_count(tsi_wait_note note, int change)
{
    if (note.kind == TSI_HOLDER_WAITS) {
        tsi_add(&throttle.waiting_holders, (size_t)(ptrdiff_t)change);
    } else if (note.kind == TSI_CONTENDER && tsi_takes_shortcuts()) {
        (change > 0 ? add_contender : remove_contender)(&throttle.lanes[tsi_priority_index(note.lane)]);
    } else if (note.kind == TSI_HOLDER_PAUSES && change < 0 && tsi_load(&tsi_is_congested)) {
        tsi_add(&throttle.pauses, 1);
    }
}

/* ---- Limits ---- */

static bool may_be_needed(const lane *self)
{
    return !self->has_resumed &&
           (tsi_load(&throttle.waiting_holders) > 0 || tsi_load(&throttle.pauses) != self->pauses);
}

static void raise_limit(lane *self)
{
    const size_t contenders = tsi_load(&self->contenders);
    size_t step = self->has_resumed ? 0 : may_be_needed(self) ? contenders : contenders / 8;
    const size_t stacks = tsi_scheduler_settings.config.max_stacks;
    if (contenders + step > stacks / 2) {
        const bool is_stuck = self->stalled_for >= STALL_BEFORE_LAST_STACKS_NS && may_be_needed(self);
        step = is_stuck && contenders < stacks - stacks / 16 ? contenders / 64 : 0;
    }
    const size_t limit = contenders + step + 1;
    self->extra = limit > usual_limit() ? limit - usual_limit() : 0;
    self->interval *= self->interval < LONGEST_INTERVAL_NS ? 2 : 1;
}

static void lower_limit(lane *self) { self->extra -= (self->extra + 3) / 4; }

static void review(lane *self, uint64_t now)
{
    const bool flows = self->has_resumed && self->has_released;
    if (!is_holding(self)) {
        const bool has_drained = tsi_load(&self->contenders) < usual_limit();
        self->interval = has_drained || self->has_resumed ? FIRST_INTERVAL_NS : self->interval;
        self->stalled_for = 0;
        self->extra = has_drained ? 0 : self->extra;
        if (flows) {
            lower_limit(self); /* A bulk launch is one job, which is held only now and then. */
        }
    } else if (!self->since) {
        release_if_room(self); /* this is the first tick */
    } else if (now < self->since + (may_be_needed(self) ? HOLDER_WAITS_INTERVAL_NS : self->interval)) {
        release_if_room(self);
        return;
    } else {
        self->stalled_for = self->has_resumed ? 0 : self->stalled_for + (now - self->since);
        if (flows) {
            lower_limit(self);
        } else if (!has_room(self) && (!self->has_released || may_be_needed(self))) {
            raise_limit(self);
        }
        release_if_room(self);
    }
    self->has_released = false;
    self->has_resumed = false;
    self->pauses = tsi_load(&throttle.pauses);
    self->since = now;
}

uint64_t tsi_throttle_tick(uint64_t now)
{
    /* A stale "no" is harmless: the contender that it misses has yet to wake the caller. */
    if (!tsi_load(&tsi_is_congested)) {
        return TSI_FOREVER;
    }
    bool is_congested = false;
    tsi_lock_acquire(&throttle.lock);
    for (lane *self = throttle.lanes; self < throttle.lanes + TSI_PRIORITIES && tsi_load(&tsi_is_congested); self++) {
        self->interval = self->interval ? self->interval : FIRST_INTERVAL_NS;
        review(self, now);
        is_congested |= is_holding(self) || tsi_load(&self->contenders) >= usual_limit() / 2;
    }
    tsi_store(&tsi_is_congested, is_congested);
    for (size_t i = 0; i < TSI_PRIORITIES && !is_congested; i++) {
        throttle.lanes[i].since = 0;
    }
    for (size_t i = 0; i < SUSPECTS && !is_congested; i++) {
        tsi_store32(&throttle.suspects[i], false);
    }
    tsi_lock_release(&throttle.lock);
    return is_congested ? now + FIRST_INTERVAL_NS : TSI_FOREVER;
}
