/* Blocking scopes and blocking calls. */
#include "base/probes.h"
#include "task/task.h"

#include <ts/threads.h>

/* ---- Scopes ---- */

bool ts_blocking_begin(void)
{
    tsi_thread *thread = tsi_thread_self();
    tsi_body *body = tsi_body_current(thread);
    tsi_locals *locals = tsi_locals_of(thread);
    locals->blocking++;
    if (body->blocking++ == 0) {
        tsi_body_note_blocked(body, 1);
    }
    if (locals->span) {
        tsi_probe_suspend(locals);
    }
    tsi_ambient ambient;
    tsi_ambient_save(&ambient);
    TSI_WATCH_HOOK(if (locals->blocking == 1) { tsi_on_body_goes_on(thread); });
    tsi_release_index(thread);
    const ts_status status = thread->fiber ? tsi_scope_begin(thread) : TS_OK;
    tsi_ambient_restore(&ambient);
    return status == TS_OK;
}

void ts_blocking_end(void)
{
    tsi_thread *thread = tsi_thread_self();
    tsi_body *body = tsi_body_current(thread);
    tsi_locals *locals = tsi_locals_of(thread);
    if (body->blocking == 0) {
        tsi_fatal("ts_blocking_end: no blocking scope is open in %s\n"
                  "  fix: call it once for each ts_blocking_begin, in the same body",
                  tsi_body_label(body).text);
    }
    if (--body->blocking == 0) {
        tsi_body_note_blocked(body, -1);
    }
    if (--locals->blocking == 0 && thread->fiber) {
        tsi_ambient ambient; /* has the errno of the call that blocked */
        tsi_ambient_save(&ambient);
        tsi_scope_end(thread, body->priority);
        TSI_WATCH_HOOK(tsi_on_body_goes_on(thread));
        tsi_ambient_restore(&ambient);
    }
    if (locals->span) {
        tsi_probe_resume(locals, &(tsi_wait){0});
    }
}

/* ---- Calls ---- */

/* On the caller's stack. */
typedef struct blocking_call {
    tsi_job job;
    tsi_waiter waiter;
    ts_task_fn fn;
    void *arg;
    ts_site site;
    const tsi_body *caller;
    tsi_ambient ambient; /* the caller's; afterwards, with the errno that fn left */
    tsi_failure *failure;
} blocking_call;

static void make_call(blocking_call *self, tsi_locals *locals)
{
    tsi_body body;
    tsi_body_init(&body, TSI_BODY_CALL, NULL, self->site, self->caller->priority);
    body.lender = self->caller;
    body.grants = self->caller->grants;
    body.token = self->caller->token;
    tsi_body_enter(locals, &body);
    TSI_AUDIT(acquire(self->caller));
    tsi_ambient_restore(&self->ambient);
    self->fn(self->arg);
    tsi_ambient left;
    tsi_ambient_save(&left);
    self->ambient.error_number = left.error_number;
    tsi_body_finish(&body);
    TSI_AUDIT(release(self->caller));
    tsi_body_leave(locals, &body);
    self->failure = body.failure;
}

/* The standby has no seat, and needs none afterwards. */
static void run_on_standby(tsi_job *job, tsi_thread *thread)
{
    blocking_call *self = TSI_CONTAINER(job, blocking_call, job);
    tsi_locals *locals = tsi_fiber_locals(thread->fiber);
    locals->blocking++;
    (void)tsi_scope_begin(thread);
    make_call(self, locals);
    tsi_scope_end(thread, TS_PRIORITY_DEFAULT);
    locals->blocking--;
    tsi_waiter_wake(&self->waiter, TS_PRIORITY_DEFAULT);
}

ts_status ts_blocking_call_at(ts_site site, ts_task_fn fn, void *arg)
{
    static const char call[] = "ts_blocking_call";
    static const tsi_job_type job_type = {.run = run_on_standby};
    if (!fn) {
        tsi_task_without_fn(call, site);
        return TS_INVALID;
    }
    tsi_thread *thread = tsi_thread_self();
    tsi_body *caller = tsi_body_current(thread);
    tsi_body_may_wait(caller, call, site);
    blocking_call self = {.job.type = &job_type, .fn = fn, .arg = arg, .site = site, .caller = caller};
    tsi_ambient_save(&self.ambient);
    tsi_waiter_init(&self.waiter, thread);
    TSI_AUDIT(release(caller));
    if (tsi_submit_blocking(thread, &self.job)) {
        tsi_body_wait(caller, &self.waiter, &(tsi_wait){.call = call, .site = site});
    } else {
        ts_blocking_begin();
        make_call(&self, tsi_locals_of(thread));
        ts_blocking_end();
    }
    TSI_AUDIT(acquire(caller));
    const ts_status status =
        self.failure ? tsi_failure_explain(self.failure, tsi_label_of(call, NULL, site).text, site) : TS_OK;
    tsi_failure_release(self.failure);
    tsi_ambient_restore(&self.ambient);
    return status;
}
