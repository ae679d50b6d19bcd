/* Priority flows from whoever waits to what it waits for.
 *
 * A raise only writes a word: a task's `priority`, an activity's `inherited`, or a turn's. Whoever needs a priority
 * reads those words, so a body that runs notices at its next wait or chunk. Two kinds of thing cannot notice by
 * themselves, and tsi_priorities_raised has a busy seat see to them (see scheduler/survey.c): a queued job is moved
 * to the queue of its new priority, and a suspended body is visited by the sweep, which passes its raise on.
 *
 * For the sweep, a body that is suspended for other work, and is not of high priority, is in a shard. It joins before
 * it reads its priority, and a raise is written before the sweep that it asks for takes the shard's lock, so one of the
 * two sees the raise. It leaves before it goes on, so under that lock the body and what it waits for are alive. A
 * shard's lock is taken before any pipe's.
 *
 * Code outside the pool has no priority of its own to pass to a task or a group. A loop or a run that a body calls
 * keeps the priority that it was given, unless that body is raised. */
#include "base/lock.h"
#include "scheduler/hooks.h"
#include "task/hooks.h"
#include "task/throttle.h"

enum { SHARDS = 32 };

typedef struct tsi_shard {
    _Alignas(TSI_CACHE_LINE) tsi_lock lock;
    tsi_list heirs;
} tsi_shard;

static tsi_shard shards[SHARDS];
TSI_FORGET_AT_FORK(shards);

/* ---- Reading ---- */

/* What the body has been given beyond its own priority, and likewise each body that cannot go on until it ends. */
static ts_priority inherited_by(const tsi_body *body)
{
    ts_priority priority = TS_PRIORITY_DEFAULT;
    const tsi_body *lender = NULL; /* Its grants have been read, as part of its borrower's. */
    for (; body && priority != TS_PRIORITY_HIGH; lender = body->lender, body = tsi_body_enclosing(body)) {
        ts_priority raised = body->outer && !body->lender ? body->outer->priority : TS_PRIORITY_DEFAULT;
        if (body->kind == TSI_BODY_TASK && body->task && tsi_task_priority(body->task) < body->task->own_priority) {
            priority = tsi_more_urgent(priority, tsi_task_priority(body->task)); /* perhaps before the body began */
        }
        if (body->activity) {
            raised = tsi_activity_priority(body->activity, raised);
        }
        if (raised < body->priority) {
            priority = tsi_more_urgent(priority, raised);
        }
        if (body->grants && body != lender) {
            priority = tsi_more_urgent(priority, tsi_grants_priority(body->grants));
        }
    }
    return priority;
}

ts_priority tsi_body_priority(const tsi_body *body) { return tsi_more_urgent(inherited_by(body), body->priority); }

/* ---- Raising ---- */

bool tsi_task_raise_alone(ts_task *task, ts_priority priority)
{
    const tsi_task_type *type = tsi_task_type_of(task);
    if (type->paces_waiters || !tsi_priority_word_raise(&task->priority, priority)) {
        return false;
    }
    if (type->activity_at) {
        tsi_priority_word_raise(&((tsi_activity *)(void *)((char *)task + type->activity_at))->inherited, priority);
    }
    tsi_priorities_raised(priority);
    return true;
}

void tsi_task_raise(ts_task *task, ts_priority priority)
{
    if (tsi_task_raise_alone(task, priority) && tsi_task_type_of(task)->raise) {
        tsi_task_type_of(task)->raise(task, priority);
    }
}

/* ---- Waiting ---- */

static void pass_to_work(const tsi_wait *wait, ts_priority priority)
{
    for (size_t i = 0; i < wait->task_count; i++) {
        if (wait->tasks[i]) {
            tsi_task_raise(wait->tasks[i], priority);
        }
    }
    if (wait->group && priority != TS_PRIORITY_LOW && tsi_priority_word_raise(&wait->group->inherited, priority) &&
        (priority == TS_PRIORITY_HIGH || tsi_load32(&wait->group->has_low))) {
        tsi_priorities_raised(priority);
    }
}

static ts_priority inherited_in(const tsi_heir *heir)
{
    const ts_priority inherited = inherited_by(heir->body);
    return heir->wait && heir->wait->turn ? tsi_more_urgent(inherited, tsi_priority_of_turn(heir->wait->turn))
                                          : inherited;
}

ts_priority tsi_priority_inherited_on(tsi_fiber *fiber)
{
    const tsi_heir *heir = tsi_fiber_locals(fiber)->heir;
    const ts_priority inherited = heir ? inherited_in(heir) : TS_PRIORITY_DEFAULT;
    return inherited && inherited <= heir->body->priority ? inherited : TS_PRIORITY_DEFAULT;
}

/* Needs the lock of the heir's shard, if it is in one. */
static ts_priority pass_on(tsi_heir *heir)
{
    const tsi_wait *wait = heir->wait;
    const ts_priority inherited = inherited_in(heir);
    const ts_priority priority = tsi_more_urgent(inherited, heir->body->priority);
    if (wait->is_for_own_work) {
        if (inherited) {
            pass_to_work(wait, inherited);
        }
    } else if (priority != heir->passed_on) {
        if (heir->fiber || tsi_thread_self()->has_body_on_own_stack) {
            pass_to_work(wait, priority);
        }
        if (wait->turn && priority < heir->body->priority) {
            tsi_raise_turn(wait->turn, priority);
        }
    }
    heir->passed_on = priority;
    return priority;
}

ts_priority tsi_heir_begin(tsi_heir *heir, const tsi_body *body, const tsi_wait *wait, tsi_fiber *fiber)
{
    *heir = (tsi_heir){.body = body, .wait = wait, .fiber = fiber};
    ts_priority priority;
    if (fiber) {
        tsi_fiber_locals(fiber)->heir = heir;
    }
    if (!wait || !(wait->task_count || wait->group || wait->turn)) {
        priority = tsi_body_priority(body);
    } else if (fiber && body->priority != TS_PRIORITY_HIGH) {
        const tsi_seat *seat = tsi_thread_self()->seat;
        heir->shard = &shards[seat ? tsi_seat_index(seat) % SHARDS : 0];
        tsi_lock_acquire(&heir->shard->lock);
        tsi_list_append(&heir->shard->heirs, &heir->in_shard);
        priority = pass_on(heir);
        tsi_lock_release(&heir->shard->lock);
    } else {
        priority = pass_on(heir);
    }
    if (body->grants) {
        tsi_note_holder_waits(body->grants, priority);
        const tsi_body *outermost = tsi_body_outermost(body);
        if (TSI_UNLIKELY(tsi_is_stand_in(outermost))) {
            tsi_note_holder_waits(outermost->outer->grants, priority);
        }
    }
    return priority;
}

void tsi_heir_end(tsi_heir *heir)
{
    if (heir->shard) {
        tsi_lock_acquire(&heir->shard->lock);
        tsi_list_remove(&heir->shard->heirs, &heir->in_shard);
        tsi_lock_release(&heir->shard->lock);
    }
    if (heir->fiber) {
        tsi_fiber_locals(heir->fiber)->heir = NULL;
    }
}

void tsi_sweep_heirs(void)
{
    for (tsi_shard *shard = shards; shard < shards + SHARDS; shard++) {
        tsi_lock_acquire(&shard->lock);
        TSI_LIST_EACH(node, &shard->heirs) {
            pass_on(TSI_CONTAINER(node, tsi_heir, in_shard));
        }
        tsi_lock_release(&shard->lock);
    }
    tsi_throttle_sort();
}
