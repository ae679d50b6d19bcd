/* How a body waits and yields.
 *
 * Those who join some work keep their threads for it only while it runs, so a body that waits says so. A loop
 * stalls as soon as a chunk of it, or of a loop nested in it, waits for anything but a loop. A task, a group or
 * a run stalls only with a body that is really suspended, and not with one whose own join still holds.
 *
 * These marks order nothing. A joiner that reads a stale one looks again, or merely suspends. */
#include "base/probes.h"
#include "scheduler/hooks.h"
#include "scheduler/roles/shuffle.h"
#include "task/throttle.h"

static void mark_loops(const tsi_body *body, int change)
{
    for (; body; body = tsi_body_enclosing(body)) {
        if (body->kind == TSI_BODY_CHUNK) {
            tsi_add32(&body->activity->waiting, (unsigned)change);
        }
    }
}

void tsi_body_note_blocked(const tsi_body *body, int change)
{
    for (; body; body = tsi_body_enclosing(body)) {
        if (body->kind == TSI_BODY_CHUNK) {
            tsi_add32(&body->activity->blocked, (unsigned)change);
        }
    }
}

static void mark_fiber(const tsi_body *body, int change)
{
    for (; body; body = body->outer) {
        if (body->kind == TSI_BODY_NODE || (body->kind == TSI_BODY_TASK && body->activity)) {
            tsi_add32(&body->activity->waiting, (unsigned)change);
        } else if (body->kind == TSI_BODY_TASK && body->task) {
            tsi_add(&body->task->state, (size_t)(ptrdiff_t)change * TSI_TASK_SUSPENDED);
        }
    }
}

static tsi_progress progress_of_activity(const tsi_join *join)
{
    const tsi_activity *activity = ((const tsi_body_join *)join)->activity;
    if (tsi_load32(&activity->waiting)) {
        return TSI_STALLED;
    }
    return tsi_load32(&activity->has_polled) ? TSI_POLLING : tsi_load32(&activity->blocked) ? TSI_BLOCKED : TSI_RUNNING;
}

static void on_lapse(tsi_join *join)
{
    tsi_body_join *self = (tsi_body_join *)join;
    self->has_lapsed = true;
    mark_fiber(self->body, 1);
    if (join->exclusive) {
        mark_loops(self->body, 1);
    }
}

static inline void before_suspending(tsi_fiber *fiber)
{
    tsi_locals *locals = tsi_fiber_locals(fiber);
    fiber->notes_ready_time = locals->span != NULL;
    if (TSI_UNLIKELY(locals->span)) {
        tsi_probe_suspend(locals);
    }
    if (TSI_UNLIKELY(tsi_scheduler_settings.config.profiler)) {
        tsi_profile_suspend(locals->body);
    }
}

static inline void after_resuming(tsi_fiber *fiber, const tsi_wait *wait)
{
    tsi_locals *locals = tsi_fiber_locals(fiber);
    if (TSI_UNLIKELY(tsi_scheduler_settings.config.profiler)) {
        tsi_profile_resume(locals->body);
    }
    if (TSI_UNLIKELY(locals->span)) {
        tsi_probe_resume(locals, wait);
    }
}

void tsi_body_wait(tsi_body *body, tsi_waiter *waiter, const tsi_wait *wait)
{
    tsi_body_join *join = wait->join;
    tsi_fiber *fiber = waiter->fiber;
    const bool is_for_loop = join && join->join.exclusive;
    if (join) {
        join->body = body;
        join->join.lapsed = on_lapse;
        join->join.progress = join->join.progress ? join->join.progress : progress_of_activity;
    } else {
        mark_fiber(body, 1);
    }
    mark_loops(is_for_loop ? NULL : body, 1);
    if (fiber) {
        before_suspending(fiber);
    }
    TSI_WATCH_HOOK(tsi_on_wait_begun(body, waiter, wait));
    TSI_NET_HOOK(if (body->spin.began && !wait->is_sleep) { tsi_on_spinner_waits(body); });
    tsi_heir heir;
    const ts_priority priority = tsi_heir_begin(&heir, body, wait, fiber);
    const tsi_wait_note note = tsi_throttle_wait_begins(body, wait, fiber != NULL);
    const tsi_wait_terms terms = {tsi_priority_or(wait->resume_priority, priority), (tsi_mobility)body->mobility,
                                  join ? &join->join : NULL};
    if (tsi_takes_shortcuts()) {
        tsi_waiter_wait(waiter, &terms);
    } else {
        TSI_HOOK(tsi_shuffle_wait(body, waiter, &terms, wait->turn != NULL));
    }
    tsi_throttle_wait_ends(note);
    tsi_heir_end(&heir);
    TSI_WATCH_HOOK(tsi_on_wait_ended(waiter));
    const bool was_suspended = !join || join->has_lapsed;
    mark_fiber(was_suspended ? body : NULL, -1);
    mark_loops(was_suspended || !is_for_loop ? body : NULL, -1);
    if (fiber) {
        after_resuming(fiber, wait);
    }
}

/* A body that has yielded is ready, so its task counts as running. But a chunk may be spinning for another body. */
void tsi_body_requeue(const tsi_body *body, tsi_thread *thread, tsi_job *mail)
{
    tsi_fiber *fiber = thread->fiber;
    mark_loops(body, 1);
    before_suspending(fiber);
    tsi_waiter waiter = {.state = {TSI_WOKEN}, .fiber = fiber};
    TSI_WATCH_HOOK(tsi_on_yield_begun(body, &waiter));
    tsi_heir heir;
    const ts_priority priority = tsi_heir_begin(&heir, body, NULL, fiber);
    tsi_requeue(thread, &waiter, (tsi_wait_terms){.priority = priority, .mobility = (tsi_mobility)body->mobility},
                mail);
    tsi_heir_end(&heir);
    TSI_WATCH_HOOK(tsi_on_wait_ended(&waiter));
    after_resuming(fiber, NULL);
    mark_loops(body, -1);
}

/* The caller of a blocking loop may hold a lock that other bodies of its thread want. */
static bool may_suspend_unasked(const tsi_body *body)
{
    const bool is_guarded = tsi_body_is_guarded(body);
    while (body && !(body->kind == TSI_BODY_CHUNK && body->lender)) {
        body = body->outer;
    }
    return !body && !is_guarded;
}

static bool is_recursing(const tsi_body *body)
{
    unsigned joins = 0;
    for (; body->outer && joins < 2; body = body->outer) {
        joins += body->kind == TSI_BODY_TASK || body->kind == TSI_BODY_CHUNK;
    }
    return joins == 2;
}

void tsi_body_give_way(const tsi_body *body, ts_priority at_least, const tsi_job *own, bool may_suspend)
{
    tsi_thread *thread = tsi_thread_self();
    if (!tsi_can_give_way(thread)) {
        return;
    }
    const ts_priority priority = tsi_more_urgent(tsi_body_priority(body), at_least);
    if (!thread->seat && is_recursing(body)) {
        tsi_wait_out_turn(thread, priority);
    }
    if (thread->seat) {
        tsi_note_recursion(thread->seat, thread->fiber->owner, is_recursing(body));
    }
    tsi_taken other;
    may_suspend = may_suspend && tsi_has_mail(thread) && may_suspend_unasked(body);
    if (!tsi_must_give_way(thread, priority, own, may_suspend, &other)) {
        return;
    }
    if (other.is_mail) {
        tsi_body_requeue(body, thread, other.job);
        return;
    }
    tsi_fiber *fiber = thread->fiber;
    before_suspending(fiber); /* to a trace or a profiler, the time without a seat is a yield */
    fiber->ready_time = tsi_os_now();
    tsi_lend_seat(thread, priority, other);
    after_resuming(fiber, NULL);
}

void tsi_runner_give_way(const tsi_body *body, const tsi_job *own)
{
    tsi_thread *thread = tsi_thread_self();
    if (body->lender || tsi_body_is_guarded(body) || (body->outer && thread->role->can_be_replaced)) {
        tsi_body_give_way(body, body->priority, own, true);
        return;
    }
    const ts_priority priority = tsi_body_priority(body);
    const tsi_mailbox *duty = thread->role->mailbox;
    if (duty ? (tsi_load(&duty->occupied) | tsi_load(&thread->remote->mailbox.occupied)) &
                   (tsi_priority_bit(priority) - 1)
             : tsi_should_return(thread, priority)) {
        tsi_body_requeue(body, thread, NULL);
    }
}

static void yield(void)
{
    tsi_thread *thread = tsi_thread_self();
    const tsi_body *body = tsi_body_current(thread);
    if (tsi_body_is_guarded(body)) {
        TSI_SHUFFLE(at_poll(body));
        return;
    }
    for (const tsi_body *around = body; around; around = tsi_body_enclosing(around)) {
        if (around->kind == TSI_BODY_CHUNK && !tsi_load32(&around->activity->has_polled)) {
            tsi_store32(&around->activity->has_polled, true);
        }
    }
    tsi_throttle_note_yield(body);
    TSI_SHUFFLE(note_yield());
    if (!thread->fiber) {
        tsi_release_index(thread);
        tsi_pump_briefly(thread, 0);
        return;
    }
    tsi_seat_reclaim(thread);
    tsi_poll_timers();
    tsi_count_yield(thread);
    TSI_HOOK(if (!tsi_takes_shortcuts() && tsi_shuffle_role_skips_yield(thread)) { return; });
    if (tsi_others_are_ready(thread)) {
        tsi_look_soon(thread->seat);
        tsi_body_requeue(body, thread, NULL);
    }
}

void ts_yield(void)
{
    TSI_NET_HOOK(tsi_on_poll_begun(TSI_POLL_YIELD));
    yield();
    TSI_NET_HOOK(tsi_on_poll_ended());
}
