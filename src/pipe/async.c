/* ts_access_async: a task that becomes ready when its turn is admitted.
 *
 * When one that had to queue ends, the first that it admits runs next on the same thread, where the
 * object's cache lines are. The scheduler's fairness bounds how long that can go on. */
#include "base/options.h"
#include "pipe/grants.h"
#include "pipe/hooks.h"
#include "task/hooks.h"
#include "task/task.h"

typedef struct async_access {
    ts_task task;
    ts_body_fn fn;
    void **values; /* Holds the objects until the turn is admitted, and then their values. */
    size_t value_count;
    bool queued;
    tsi_turn turn;
} async_access;

static void execute(ts_task *task, tsi_thread *thread)
{
    async_access *self = TSI_CONTAINER(task, async_access, task);
    bool admitted = true;
    if (self->queued) {
        tsi_pending_add(thread, -1);
        admitted = tsi_turn_was_admitted(&self->turn);
    }
    tsi_locals *locals = tsi_fiber_locals(thread->fiber);
    tsi_grants grants = tsi_grants_of(&self->turn, NULL);
    tsi_body body;
    tsi_task_enter(task, locals, &body, NULL);
    body.grants = admitted ? &grants : NULL;
    TSI_HOOK(if (admitted) { TSI_AUDIT(turn_begins(&self->turn)); });
    body.failure = admitted ? tsi_task_obstacle(task) : tsi_failure_of(TS_CANCELLED);
    if (!body.failure) {
        for (size_t i = 0; i < self->value_count; i++) {
            self->values[i] = ((const ts_guarded *)self->values[i])->value;
        }
        self->fn(self->values, task->arg);
    }
    tsi_failure *failure = tsi_task_leave(task, locals, &body);
    thread = tsi_thread_self();
    if (admitted && self->queued) {
        /* The thread may keep the next turn for itself only if no user code runs before it is back in its loop. */
        locals->is_returning = !locals->body && !task->result_destroy && !failure && !task->placement.stack_units;
        tsi_turn_release_queued(&self->turn);
        locals->is_returning = false;
    } else if (admitted) {
        tsi_turn_release(&self->turn);
    }
    tsi_task_settle(task, thread, failure);
}

#if TSI_WATCHING
const tsi_turn *tsi_turn_of_async(const ts_task *task)
{
    return tsi_task_type_of(task)->execute == execute ? &((const async_access *)task)->turn : NULL;
}
#endif

static void make_ready(tsi_turn *turn)
{
    ts_task *task = &TSI_CONTAINER(turn, async_access, turn)->task;
    tsi_priority_word_raise(&task->priority, tsi_turn_priority(turn));
    tsi_thread *thread = tsi_thread_self();
    if (thread->fiber && tsi_fiber_locals(thread->fiber)->is_returning) {
        tsi_fiber_locals(thread->fiber)->is_returning = false;
        tsi_task_hand_on(task, thread);
    } else {
        tsi_task_make_ready(task);
    }
}

#if TS_ENABLED_RULES & TS_RULE_CIRCULAR_WAIT
const ts_task *tsi_async_of_turn(const tsi_turn *turn)
{
    return turn->resolved == make_ready ? &TSI_CONTAINER((uintptr_t)turn, async_access, turn)->task : NULL;
}
#endif

static void raise_turn(ts_task *task, ts_priority priority)
{
    async_access *self = TSI_CONTAINER(task, async_access, task);
    if (self->queued) {
        tsi_raise_turn(&self->turn, priority);
    }
}

/* A waiter that claimed the task could end it and destroy its objects. So it is not READY while they are looked at; a
 * waiter that comes just then leaves it to the job, as it would have before the turn was admitted. */
static ts_priority priority_of_job(tsi_job *job)
{
    ts_task *task = tsi_task_of_job(job);
    const async_access *self = TSI_CONTAINER(task, async_access, task);
    size_t state = tsi_load(&task->state);
    for (; !(state & (TSI_TASK_CLAIMED | TSI_TASK_SETTLED)); state = tsi_load(&task->state)) {
        if (tsi_cas(&task->state, state, state & ~(size_t)TSI_TASK_READY)) {
            tsi_grants grants = tsi_grants_of(&self->turn, NULL);
            const ts_priority inherited =
                self->queued ? tsi_resolved_turn_priority(&self->turn) : tsi_grants_priority(&grants);
            tsi_priority_word_raise(&task->priority, tsi_priority_or(inherited, TS_PRIORITY_LOW));
            tsi_add(&task->state, state & TSI_TASK_READY);
            break;
        }
    }
    return tsi_task_priority(task);
}

/* For a turn that took its objects without queueing. */
static void start_at_once(async_access *self)
{
    const ts_priority own = tsi_task_priority(&self->task);
    for (size_t i = 0; i < self->turn.link_count; i++) {
        const ts_priority inherited = tsi_object_note_idle_holder(self->turn.links[i].object, own);
        if (TSI_UNLIKELY(inherited)) {
            tsi_priority_word_raise(&self->task.priority, inherited);
        }
    }
    tsi_task_make_ready(&self->task);
}

static void take_turn(async_access *self, tsi_thread *thread)
{
    TSI_RANK_HOOK(self->turn.level = tsi_turn_level(&self->turn, tsi_body_current(thread)->grants, false));
    self->queued = !tsi_turn_try(&self->turn);
    if (!self->queued) {
        start_at_once(self);
        return;
    }
    tsi_body *submitter = tsi_body_current(thread);
    const size_t level = tsi_turn_level(&self->turn, submitter->grants, false);
    submitter->queued_in_order |= level == 0;
    tsi_block_prefetch(thread->cache, (size_t)((char *)(self->values + self->value_count) - (char *)self));
    tsi_pending_add(thread, 1);
    tsi_store32(&self->turn.priority, tsi_task_priority(&self->task));
    tsi_turn_queue(&self->turn, level, self->task.token, make_ready);
}

ts_task *ts_access_async_at(ts_site site, const ts_use *uses, size_t count, ts_body_fn fn, void *arg,
                            const ts_task_options *options)
{
    static const char call[] = "ts_access_async";
    static const tsi_task_type type = {.job = {.run = tsi_task_run_job,
                                               .discard_if_spent = tsi_task_discard_if_spent,
                                               .is_detached = tsi_task_is_detached,
                                               .priority = priority_of_job},
                                       .kind = "task",
                                       .size = sizeof(async_access),
                                       .execute = execute,
                                       .raise = raise_turn};
    tsi_scheduler_require(call, site);
    if (!TSI_OPTIONS_ARE_KNOWN(options, call, site)) {
        return TSI_NO_HANDLE(TSI_TASK_TAG);
    }
    if (!tsi_uses_are_valid(uses, count)) {
        tsi_uses_explain(uses, count, call, options ? options->name : NULL, site);
        return TSI_NO_HANDLE(TSI_TASK_TAG);
    }
    if (!fn) {
        tsi_task_without_fn(call, site);
        return TSI_NO_HANDLE(TSI_TASK_TAG);
    }
    if (TSI_UNLIKELY(options && options->between_runs)) {
        return tsi_access_between_runs_async(site, uses, count, fn, arg, options);
    }
    tsi_thread *thread = tsi_thread_self();
    tsi_task_request request = {
        .type = &type, .call = call, .site = site, .arg = arg, .options = options, .tail_size = tsi_turn_room(count)};
    ts_task *task = tsi_task_create(thread, &request);
    if (task) {
        async_access *self = TSI_CONTAINER(task, async_access, task);
        self->fn = fn;
        self->values = tsi_values_after(request.tail, count);
        self->value_count = count;
        for (size_t i = 0; i < count; i++) {
            self->values[i] = uses[i].object;
        }
        tsi_turn_init(&self->turn, uses, count, request.tail);
        TSI_SHUFFLE(note_turn(&self->turn));
        take_turn(self, thread);
        TSI_SHUFFLE(at_launch());
    }
    return task ? task : TSI_NO_HANDLE(TSI_TASK_TAG);
}
