/* Waiting for one task. If the task has not started, the waiter claims it: a body calls it, given stack enough,
 * and any other waiter has its thread start on it. If it is running, the wait is a join. Otherwise the waiter
 * suspends. */
#include "task/task.h"

#include <string.h>

static bool is_claimable(size_t state) { return (state & (TSI_TASK_READY | TSI_TASK_CLAIMED)) == TSI_TASK_READY; }

static inline bool may_call(const ts_task *task, const tsi_thread *thread)
{
    return tsi_can_run_inline(thread) && tsi_runs_pool_work(thread) && !tsi_placement_matters(task->placement);
}

/* On success the caller has a hold to run the task with: its job's, or else a new one. */
static bool claim(ts_task *task, tsi_thread *thread)
{
    const bool retracted = tsi_retract(thread, &task->job, tsi_task_priority(task));
    for (size_t state = tsi_load(&task->state); is_claimable(state); state = tsi_load(&task->state)) {
        if (tsi_cas(&task->state, state, state + TSI_TASK_CLAIMED + (retracted ? 0 : TSI_TASK_HOLD))) {
            if (!retracted) {
                tsi_note_spent(thread, tsi_task_priority(task));
            }
            return true;
        }
    }
    if (retracted) {
        tsi_task_drop_hold(task, thread);
    }
    return false;
}

typedef struct single_wait {
    tsi_body_join join;
    tsi_watcher watcher;
    tsi_waiter waiter;
    ts_task *task;
    tsi_job start;
} single_wait;

static void wake(tsi_watcher *watcher, ts_priority priority)
{
    tsi_waiter_wake(&TSI_CONTAINER(watcher, single_wait, watcher)->waiter, priority);
}

static void claim_and_execute(tsi_job *job, tsi_thread *thread)
{
    const single_wait *self = TSI_CONTAINER(job, single_wait, start);
    ts_task *task = self->task;
    thread->fiber->owner = self->join.join.owner;
    if (claim(task, thread)) {
        TSI_WATCH_HOOK(if (tsi_thread_has_dependants(thread)) { tsi_on_job_taken(thread, &task->job); });
        tsi_task_type_of(task)->execute(task, thread);
    }
}

/* The task's own job is queued, so this one is only for the waiter's thread. */
static bool always_discard(tsi_job *job, tsi_thread *thread)
{
    (void)job, (void)thread;
    return true;
}

static tsi_progress progress_of_task(const tsi_join *join)
{
    const size_t state = tsi_load(&((const single_wait *)join)->task->state);
    return (state & (TSI_TASK_CLAIMED | TSI_TASK_SUSPENDED)) == TSI_TASK_CLAIMED ? TSI_RUNNING : TSI_STALLED;
}

/* False if the task is neither running nor about to. */
static bool prepare_join(single_wait *self, tsi_thread *thread)
{
    static const tsi_job_type start_type = {.run = claim_and_execute, .discard_if_spent = always_discard};
    const ts_task *task = self->task;
    tsi_join *join = &self->join.join;
    const size_t activity_at = tsi_task_type_of(task)->activity_at;
    const size_t state = tsi_load_acquire(&task->state); /* with the job's claim, for its ownership */
    if (is_claimable(state) && !tsi_placement_matters(task->placement) && tsi_takes_shortcuts() &&
        (!thread->fiber || tsi_runs_pool_work(thread))) {
        self->start.type = &start_type;
        join->first = &self->start;
    }
    if (activity_at) {
        self->join.activity = (const tsi_activity *)(const void *)((const char *)task + activity_at);
        /* An outside thread may start nothing of the later run, so its seat is of more use to a worker. */
        const bool helps = thread->fiber || !tsi_load32(&self->join.activity->is_overlapped);
        join->seat = tsi_load32(&self->join.activity->seat);
        join->owner = helps ? tsi_owner_in(task->job.ownership) : TSI_NO_OWNER;
        return true;
    }
    join->progress = progress_of_task;
    join->owner = join->first                                   ? tsi_owner_new(thread)
                  : thread->fiber && state & TSI_TASK_HAS_OWNER ? task->job.ownership
                                                                : TSI_NO_OWNER;
    join->seat = join->owner && !join->first ? task->seat : 0;
    return join->first || progress_of_task(join) == TSI_RUNNING;
}

/* `first` is the task's job if that has yet to be submitted. */
static TSI_NOINLINE void block(ts_task *task, tsi_body *body, tsi_wait wait, tsi_job *first)
{
    const tsi_task_type *type = tsi_task_type_of(task);
    tsi_thread *thread = tsi_thread_self();
    single_wait self = {
        .join.join = {.exclusive = wait.is_for_own_work && type->keeps_caller,
                      .first = first,
                      .first_priority = tsi_task_priority(task),
                      .first_only_submits = first && !type->execute},
        .watcher.settled = wake,
        .task = task,
    };
    tsi_waiter_init(&self.waiter, thread);
    if (tsi_task_watch(task, &self.watcher)) {
        wait.tasks = &self.task;
        wait.task_count = 1;
        wait.join = prepare_join(&self, thread) ? &self.join : NULL;
        wait.resume_priority = type->paces_waiters ? tsi_task_priority(task) : TS_PRIORITY_DEFAULT;
        tsi_body_wait(body, &self.waiter, &wait);
    }
}

static void execute_here(ts_task *task, tsi_thread *thread)
{
    tsi_ambient ambient;
    tsi_ambient_save_on(thread, &ambient);
    tsi_task_type_of(task)->execute(task, thread);
    tsi_ambient_restore_on(tsi_thread_self(), &ambient);
}

static inline ts_status wait_on(tsi_thread *thread, ts_task *task, tsi_body *body, const char *call, ts_site site)
{
    if (is_claimable(tsi_load_acquire(&task->state)) && may_call(task, thread) && claim(task, thread)) {
        execute_here(task, thread);
        tsi_body_point(body, tsi_thread_self(), tsi_task_priority(task), NULL);
    }
    if (tsi_task_status(task) == TS_PENDING) {
        block(task, body, (tsi_wait){.call = call, .site = site}, NULL);
    }
    return tsi_task_status(task);
}

ts_status tsi_task_wait(ts_task *task, tsi_body *body, const char *call, ts_site site)
{
    return wait_on(tsi_thread_self(), task, body, call, site);
}

static ts_status reported(const ts_task *task, ts_status status, ts_site site)
{
    return TSI_UNLIKELY(status != TS_OK && status != TS_PENDING) ? tsi_task_explain(task, site) : status;
}

ts_status tsi_task_start_and_join(ts_task *task, tsi_body *body, const char *call)
{
    tsi_thread *thread = tsi_thread_self();
    tsi_job *first = &task->job;
    if (tsi_task_type_of(task)->execute && tsi_can_run_inline(thread)) {
        execute_here(task, thread);
        if (tsi_point_needs_care(tsi_thread_self(), tsi_task_priority(task))) {
            tsi_body_give_way(body, tsi_task_priority(task), NULL, !tsi_task_type_of(task)->keeps_caller);
        }
        first = NULL;
    }
    if (tsi_task_status(task) == TS_PENDING) {
        block(task, body, (tsi_wait){.call = call, .site = task->site, .is_for_own_work = true}, first);
    }
    const ts_status status = reported(task, tsi_task_status(task), task->site);
    ts_task_release(task);
    return status;
}

#if TS_ENABLED_RULES & TS_RULE_AWAIT_UNDER_GUARD
static TSI_NOINLINE void check_await_under_guard(const ts_task *task, const tsi_body *body, const char *call,
                                                 ts_site site)
{
    const tsi_task_type *type = tsi_task_type_of(task);
    if (!type->is_guarded || !type->is_guarded(task)) {
        tsi_wait_under_guard(body, call, site);
    }
}
#endif

static inline tsi_body *begin_await(tsi_thread *thread, ts_task *task, const char *call, ts_site site)
{
    tsi_body *body = tsi_body_current(thread);
    TSI_HOOK(tsi_task_check(task, call, site));
#if TS_ENABLED_RULES & TS_RULE_AWAIT_UNDER_GUARD
    if (TSI_UNLIKELY(tsi_body_is_guarded(body))) {
        check_await_under_guard(task, body, call, site);
    }
#endif
    TSI_RANK_HOOK(if (body->grants) { tsi_on_holder_awaits(body, &task, 1, call, site); });
    (void)task, (void)call, (void)site;
    return body;
}

ts_status tsi_task_await(ts_task *task, const char *call, ts_site site)
{
    if (!task) {
        return tsi_error_of_null(TSI_TASK_TAG, call);
    }
    TSI_SHUFFLE(at_call());
    tsi_thread *thread = tsi_thread_self();
    return reported(task, wait_on(thread, task, begin_await(thread, task, call, site), call, site), site);
}

ts_status ts_await_at(ts_site site, ts_task *task) { return tsi_task_await(task, "ts_await", site); }

ts_status ts_sync_at(ts_site site, ts_task *task)
{
    TSI_HOOK(tsi_task_check(task, "ts_sync", site));
    TSI_SYNC_HOOK(tsi_on_sync(task, site));
    return tsi_task_await(task, "ts_sync", site);
}

/* A joiner that has the only handle, and has taken the job back, has the task to itself. So it needs
 * no atomic step to claim it, nor, if all goes well and nobody is to be told, to settle it. */
static TSI_ALWAYS_INLINE bool take_for_itself(ts_task *task, tsi_thread *thread)
{
    const size_t untouched = TSI_TASK_HANDLE + TSI_TASK_HOLD + TSI_TASK_READY;
    if (tsi_load_acquire(&task->state) != untouched || tsi_task_type_of(task) != &tsi_plain_task ||
        task->result_destroy || !may_call(task, thread) ||
        !tsi_retract_newest(thread, &task->job, tsi_task_priority(task))) {
        return false;
    }
    tsi_store(&task->state, untouched + TSI_TASK_CLAIMED);
    return true;
}

static TSI_NOINLINE ts_status join_in_full(ts_task *task, tsi_body *body, const char *call, ts_site site)
{
    const ts_status status = reported(task, tsi_task_wait(task, body, call, site), site);
    ts_task_release(task);
    return status;
}

/* True if that was the whole join. `result` is optional. */
static TSI_ALWAYS_INLINE bool join_alone(ts_task *task, tsi_thread *thread, tsi_body *body, void *result)
{
    if (TSI_UNLIKELY(!take_for_itself(task, thread))) {
        return false;
    }
    tsi_ambient ambient;
    tsi_ambient_save_on(thread, &ambient);
    tsi_failure *failure = tsi_task_call(task, thread, false, NULL, &ambient);
    thread = tsi_thread_self();
    tsi_ambient_restore_on(thread, &ambient);
    if (!failure &&
        tsi_load_acquire(&task->state) == TSI_TASK_HANDLE + TSI_TASK_HOLD + TSI_TASK_READY + TSI_TASK_CLAIMED) {
        const ts_priority priority = tsi_task_priority(task);
        TSI_AUDIT(acquire(tsi_task_ending(task)));
        if (result) {
            memcpy(result, tsi_task_result(task), task->result_size);
        }
        tsi_task_free(task, thread);
        tsi_body_point(body, thread, priority, NULL);
        return true;
    }
    tsi_task_settle(task, thread, failure);
    tsi_body_point(body, tsi_thread_self(), tsi_task_priority(task), NULL);
    return false;
}

TSI_NOINLINE ts_status ts_join_at(ts_site site, ts_task *task)
{
    static const char call[] = "ts_join";
    if (!task) {
        return tsi_error_of_null(TSI_TASK_TAG, call);
    }
    TSI_SHUFFLE(at_call());
    tsi_thread *thread = TS_SAFETY_CHECKS ? tsi_thread_self() : &tsi_this_thread; /* shuffle may have moved it */
    TSI_HOOK(tsi_on_body_used_from(tsi_locals_of(thread), TSI_STACK_POINTER()));
    tsi_body *body = begin_await(thread, task, call, site);
    return join_alone(task, thread, body, NULL) ? TS_OK : join_in_full(task, body, call, site);
}

bool tsi_task_join_alone(ts_task *task, void *result, const char *call, ts_site site)
{
    tsi_thread *thread = tsi_thread_self();
    return tsi_takes_shortcuts() && join_alone(task, thread, begin_await(thread, task, call, site), result);
}

ts_status ts_poll(const ts_task *task)
{
    if (!task) {
        return tsi_error_of_null(TSI_TASK_TAG, "ts_poll");
    }
    TSI_HOOK(tsi_task_check(task, "ts_poll", NULL));
    if (tsi_task_status(task) == TS_PENDING) {
        TSI_NET_HOOK(tsi_on_poll_begun(TSI_POLL_LOOK));
        tsi_pump_without_workers();
        TSI_HOOK(if (tsi_thread_self()->fiber) { TSI_SHUFFLE(at_poll(task)); });
    }
    return reported(task, tsi_task_status(task), NULL);
}
