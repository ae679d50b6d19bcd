/* How a runner claims a loop's chunks, and calls them.
 *
 * A guided loop's items are divided into shares (see base/range.h). A runner starts with the share that its seat stands
 * for, so loops with one count give a worker the same items each time, but for those that balance moves. Other loops
 * hand out their chunks in order, from one cursor. */
#include "parallel/loop.h"
#include "parallel/pace.h"
#include "parallel/runners.h"

typedef struct chunk {
    tsi_range items;
    size_t grains; /* if it is guided */
    unsigned slot;
} chunk;

static const tsi_chunks *chunks_with(struct tsi_activity *activity)
{
    return TSI_CONTAINER(activity, tsi_chunks, activity);
}

bool tsi_loop_has_work(struct tsi_activity *activity)
{
    const tsi_chunks *chunks = chunks_with(activity);
    return chunks->loop ? tsi_loop_needs_runners(chunks->loop, 0) : chunks->caller_has_more;
}

/* Nobody but its caller can claim a blocking loop, so that is never READY. */
bool tsi_loop_is_async(struct tsi_activity *activity)
{
    const tsi_loop *loop = chunks_with(activity)->loop;
    return loop && tsi_load(&loop->task.state) & TSI_TASK_READY;
}

/* ---- Claiming ---- */

/* What a runner's guided claims depend on. Sizes are in grains. */
typedef struct claimant {
    tsi_pace pace;
    size_t largest; /* half of a runner's fair part of the loop */
    size_t parts;   /* twice the runners that start on one share */
    size_t home, exhausted;
} claimant;

static TSI_ALWAYS_INLINE claimant begin_claiming(const tsi_loop *self, unsigned runner, const tsi_thread *thread)
{
    const size_t grains = self->grain == 1 ? self->count : self->count / self->grain;
    claimant me = {.pace = tsi_pace_begin(grains, tsi_task_priority(&self->task)),
                   .largest = tsi_larger(grains / 2 / self->first_width, 1),
                   .parts = 2 * (((size_t)self->first_width + TSI_MOST_SHARES - 1) / TSI_MOST_SHARES),
                   .home = tsi_home_share(&self->shares, runner, thread)};
    if (self->is_short && self->first_width == 1 && self->width > 1) { /* it may yet need the others */
        me.largest = tsi_larger(grains / TSI_MOST_LONE_CHUNKS, 1);
    }
    me.pace.most = self->is_short ? me.largest : me.pace.most;
    return me;
}

/* Half a fair part of what is left of the share, but no crumb. */
static size_t guided_size(tsi_range unclaimed, const void *arg)
{
    const claimant *me = arg;
    const size_t left = unclaimed.end - unclaimed.begin;
    const size_t part = me->parts == 2 ? left / 2 : left / me->parts;
    const size_t wanted = left / 2 > me->pace.crumb ? tsi_larger(part, me->pace.crumb) : left;
    return tsi_larger(tsi_smaller(tsi_smaller(wanted, me->largest), me->pace.most), 1);
}

static TSI_ALWAYS_INLINE bool claim_guided(const tsi_loop *self, claimant *me, chunk *next)
{
    for (; me->exhausted < self->shares.count; me->exhausted++) {
        tsi_share *share = &self->shares.each[tsi_shares_walk(&self->shares, me->home, me->exhausted)];
        tsi_range claimed;
        if (tsi_cursor_claim(&share->cursor, (tsi_range){0, share->end}, guided_size, me, &claimed)) {
            next->grains = claimed.end - claimed.begin;
            next->items = (tsi_range){claimed.begin * self->grain, tsi_smaller(claimed.end * self->grain, self->count)};
            return true;
        }
        tsi_shares_prefetch(&self->shares, me->home, me->exhausted);
    }
    return false;
}

static TSI_ALWAYS_INLINE bool claim_in_order(const tsi_loop *self, chunk *next)
{
    tsi_share *all = self->shares.each;
    size_t index;
    if (!tsi_cursor_claim_next(&all->cursor, all->end, &index)) {
        return false;
    }
    if (self->balance == TS_BALANCE_SINGLE) {
        next->items.begin = index * self->grain;
        next->items.end = tsi_smaller(next->items.begin + self->grain, self->count);
    } else {
        const size_t longer = self->count % all->end;
        next->items.begin = index * (self->count / all->end) + tsi_smaller(index, longer);
        next->items.end = next->items.begin + self->count / all->end + (index < longer);
        next->slot = (unsigned)index;
    }
    return true;
}

/* ---- Running ---- */

/* Between two chunks. True if the runner should leave. */
static TSI_ALWAYS_INLINE bool give_way(const tsi_loop *self, unsigned runner, const tsi_body *body, claimant *me)
{
    tsi_thread *thread = tsi_thread_self();
    const bool needs_care = tsi_point_needs_care(thread, body->priority);
    if (runner > 0) {
        return (tsi_duty_has_work(thread) || (needs_care && tsi_should_return(thread, tsi_body_priority(body)))) &&
               !TSI_AUDIT_IS_ON;
    }
    if (needs_care && tsi_loop_needs_runners(self, me->home)) {
        tsi_runner_give_way(body, NULL);
        tsi_pace_resume(&me->pace);
    }
    return false;
}

static TSI_ALWAYS_INLINE void call_chunk(const tsi_loop *self, const chunk *next, tsi_body *body)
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

static TSI_ALWAYS_INLINE bool claim_and_call(tsi_loop *self, tsi_shift *shift, tsi_body *body, bool is_guided)
{
    const unsigned runner = shift->number;
    claimant me = is_guided ? begin_claiming(self, runner, tsi_thread_self()) : (claimant){0};
    const uint64_t began = me.pace.began;
    bool may_widen = is_guided && runner == 0 && self->is_short;
    size_t items = 0;
    bool leaves = false;
    const size_t last = self->shares.count > 1 ? SIZE_MAX : self->count; /* no chunk follows one that ends here */
    for (chunk next = {.slot = runner}; !leaves && next.items.end < last && !tsi_loop_is_stopped(self) &&
                                        (is_guided ? claim_guided(self, &me, &next) : claim_in_order(self, &next));) {
        TSI_SHUFFLE(at_start());
        TSI_AUDIT(chunk_begins(body, &self->audit, &next.slot, self->balance != TS_BALANCE_EVEN));
        call_chunk(self, &next, body);
        items += next.items.end - next.items.begin;
        if (TSI_UNLIKELY(body->failure)) {
            tsi_failure_offer(&self->failure, tsi_failure_retain(body->failure));
        } else if (next.items.end < last) {
            if (may_widen && tsi_has_outlasted_forecast(items, self->count, tsi_rough_now() - began)) {
                may_widen = false;
                tsi_loop_widen(self, shift);
            }
            if (is_guided) {
                tsi_pace_after(&me.pace, next.grains);
            }
            leaves = give_way(self, runner, body, &me);
        }
    }
    if (is_guided && runner == 0 && self->sample) {
        *self->sample = (tsi_sample){.items = items, .time = tsi_rough_now() - began};
    }
    return leaves && tsi_loop_needs_runners(self, me.home);
}

bool tsi_run_chunks(tsi_loop *self, tsi_shift *shift, tsi_thread *thread)
{
    const ts_task *task = &self->task;
    tsi_locals *locals = tsi_fiber_locals(thread->fiber);
    tsi_body body;
    tsi_body_init(&body, TSI_BODY_CHUNK, self->name, task->site, tsi_task_priority(task));
    tsi_chunks_enter(&self->chunks, locals, &body);
    tsi_span span;
    if (TSI_UNLIKELY(self->span)) {
        tsi_probe_runner_begin(&span, locals, self->span, self->most_runners);
    }
    tsi_float_mode_restore(&self->float_mode);
    const bool leaves = self->balance == TS_BALANCE_GUIDED ? claim_and_call(self, shift, &body, true)
                                                           : claim_and_call(self, shift, &body, false);
    if (TSI_UNLIKELY(self->span)) {
        tsi_probe_end(&span, locals);
    }
    tsi_body_leave(locals, &body);
    if (TSI_UNLIKELY(body.failure)) {
        tsi_failure_release(body.failure);
    }
    return leaves;
}
