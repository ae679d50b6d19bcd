/* ts_access_async: a task that becomes ready when its turn is admitted.
 *
 * When one that had to queue ends, the first that it admits runs next on the same thread, where the
 * object's cache lines are. The scheduler's fairness bounds how long that can go on. */
#include "pipe/grants.h"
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
    const tsi_grants grants = tsi_grants_of(&self->turn, NULL);
    tsi_body body;
    tsi_task_enter(task, locals, &body, NULL);
    body.grants = admitted ? &grants : NULL;
    body.failure = admitted ? tsi_task_obstacle(task) : TS_CANCELLED;
    if (body.failure == TS_OK) {
        for (size_t i = 0; i < self->value_count; i++) {
            self->values[i] = ((const ts_guarded *)self->values[i])->value;
        }
        self->fn(self->values, task->arg);
    }
    const ts_status status = tsi_task_leave(task, locals, &body);
    thread = tsi_thread_self();
    if (admitted && self->queued) {
        /* The thread may keep the next turn for itself only if no user code runs before it is back in its loop. */
        locals->is_returning = !locals->body && !task->result_destroy && !task->placement.stack_units;
        tsi_turn_release_queued(&self->turn);
        locals->is_returning = false;
    } else if (admitted) {
        tsi_turn_release(&self->turn);
    }
    tsi_task_settle(task, thread, status);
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

static void take_turn(async_access *self, tsi_thread *thread)
{
    TSI_RANK_HOOK(self->turn.level = tsi_turn_level(&self->turn, tsi_body_current(thread)->grants, false));
    self->queued = !tsi_turn_try(&self->turn);
    if (!self->queued) {
        tsi_task_make_ready(&self->task);
        return;
    }
    tsi_body *submitter = tsi_body_current(thread);
    const size_t level = tsi_turn_level(&self->turn, submitter->grants, false);
    submitter->queued_in_order |= level == 0;
    tsi_block_prefetch(thread->cache, (size_t)((char *)(self->values + self->value_count) - (char *)self));
    tsi_pending_add(thread, 1);
    tsi_turn_queue(&self->turn, level, self->task.token, make_ready);
}

ts_task *ts_access_async_at(ts_site site, const ts_use *uses, size_t count, ts_body_fn fn, void *arg,
                            const ts_task_options *options)
{
    static const char call[] = "ts_access_async";
    static const tsi_task_type type = {
        .job = TSI_CLAIMABLE_JOB, .kind = "task", .size = sizeof(async_access), .execute = execute};
    tsi_scheduler_require(call, site);
    if (!tsi_uses_are_valid(uses, count)) {
        tsi_uses_explain(uses, count, call, options ? options->name : NULL, site);
        return NULL;
    }
    if (!fn) {
        return tsi_task_without_fn(call, site);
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
        take_turn(self, thread);
        TSI_SHUFFLE_POINT();
    }
    return task;
}
