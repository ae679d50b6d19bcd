/* A task that waits at a gate before it has started, and so with no stack. It is never READY, so that no waiter can
 * claim it and run it out of order. Until it starts it counts as pending. */
#include "sync/script.h"

typedef struct script {
    ts_task task;
    tsi_gate_waiter waiter;
} script;

/* It passes its step on only once it has settled, so its destructors run in order too, and whether a later script
 * finds it settled does not depend on timing. */
static void execute(ts_task *task, tsi_thread *thread)
{
    const tsi_gate_waiter *waiter = &TSI_CONTAINER(task, script, task)->waiter;
    tsi_pending_add(thread, -1);
    tsi_locals *locals = tsi_fiber_locals(thread->fiber);
    tsi_body body;
    tsi_task_enter(task, locals, &body, NULL);
    TSI_AUDIT(acquire(waiter));
    if (waiter->step) {
        tsi_step_enter(waiter->step, &body);
    }
    body.failure = waiter->entry.status == TS_OK ? tsi_task_obstacle(task) : tsi_failure_of(waiter->entry.status);
    if (!body.failure) {
        task->fn(task->arg);
    }
    tsi_step *step = body.step;
    body.step = NULL;
    tsi_failure *failure = tsi_task_leave(task, locals, &body);
    TSI_HOOK(if (step) { TSI_AUDIT(pass(tsi_task_ending(task), step)); });
    tsi_task_settle(task, tsi_thread_self(), failure);
    if (step) {
        tsi_step_pass_on(step);
    }
}

tsi_gate_waiter *tsi_script_create(const char *call, ts_site site, ts_task_fn fn, void *arg,
                                   const ts_task_options *options)
{
    static const tsi_task_type type = {
        .job = TSI_CLAIMABLE_JOB, .kind = "task", .size = sizeof(script), .execute = execute};
    if (!fn) {
        tsi_task_without_fn(call, site);
        return NULL;
    }
    tsi_thread *thread = tsi_thread_self();
    tsi_task_request request = {.type = &type, .call = call, .site = site, .arg = arg, .options = options};
    ts_task *task = tsi_task_create(thread, &request);
    if (!task) {
        return NULL;
    }
    task->fn = fn;
    tsi_gate_waiter *waiter = &TSI_CONTAINER(task, script, task)->waiter;
    *waiter = (tsi_gate_waiter){.unstarted = task};
    tsi_pending_add(thread, 1);
    return waiter;
}
