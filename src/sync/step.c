/* The protocol is at the top of step.h. */
#include "sync/step.h"

#include "task/hooks.h"
#include "task/loans.h"

void tsi_gate_waiter_release(tsi_gate_waiter *waiter, ts_status status, ts_priority priority)
{
    waiter->entry.status = status;
    TSI_AUDIT(release(waiter));
    ts_task *task = waiter->unstarted;
    if (task) {
        tsi_placement_submit(task->placement, &task->job, priority, tsi_thread_self());
    } else {
        tsi_waiter_wake(&waiter->entry.waiter, priority);
    }
}

bool tsi_step_start_next(tsi_step *step)
{
    tsi_gate_waiter *next = tsi_gate_waiter_pop(&step->due);
    for (; next && next->is_thread; next = tsi_gate_waiter_pop(&step->due)) {
        TSI_AUDIT(pass(step, next));
        tsi_gate_waiter_release(next, TS_OK, step->priority);
    }
    if (next) {
        next->step = step;
        TSI_AUDIT(pass(step, next));
        tsi_gate_waiter_release(next, TS_OK, step->priority);
    }
    return next != NULL;
}

void tsi_step_pass_on(tsi_step *step)
{
    TSI_AUDIT(release(step));
    if (TSI_UNLIKELY(step->stepper_span)) {
        tsi_locals *locals = tsi_locals_of(tsi_thread_self());
        if (locals->span == &step->span) {
            tsi_probe_script_end(&step->span, locals);
        }
    }
    if (!tsi_step_start_next(step)) {
        tsi_waiter_wake(&step->done, TS_PRIORITY_DEFAULT);
    }
}

/* ---- The current script ---- */

/* The innermost comes last, since a wait for any of them may run an arg_destroy that makes loans in it. */
static void for_each_body_of_script(tsi_body *body, void (*visit)(tsi_body *))
{
    if (body->kind == TSI_BODY_ACCESS) {
        for_each_body_of_script(body->outer, visit);
    }
    visit(body);
}

void tsi_step_enter(tsi_step *step, tsi_body *body)
{
    tsi_body *script = tsi_script_of(body);
    script->step = step;
    if (script->kind != TSI_BODY_TASK) {
        return;
    }
    for_each_body_of_script(body, tsi_loans_mark);
    step->own_priority = script->priority;
    step->has_borrowed = !body->grants && !tsi_grants_are_empty(step->stepper->grants);
    script->priority = tsi_more_urgent(step->priority, script->priority);
    script->lender = step->stepper;
    if (step->has_borrowed) {
        script->grants = step->stepper->grants;
    }
    if (TSI_UNLIKELY(step->stepper_span)) {
        tsi_locals *locals = tsi_locals_of(tsi_thread_self());
        if (!locals->span) {
            tsi_probe_script_begin(&step->span, locals, step->stepper_span);
        }
    }
}

static void give_back(const tsi_step *step, tsi_body *script)
{
    script->lender = NULL;
    script->priority = step->own_priority;
    if (step->has_borrowed) {
        script->grants = NULL;
        tsi_body_loses_rights(script);
        TSI_AUDIT(rights_changed(script));
    }
}

tsi_step *tsi_step_leave(tsi_body *body, const char *call, ts_site site)
{
    tsi_body *script = tsi_script_of(body);
    tsi_step *step = script->step;
    if (step && script->kind == TSI_BODY_TASK) {
        if (step->has_borrowed && body->grants != step->stepper->grants) {
            tsi_fatal("%s waits in %s inside an access or a guard, and so cannot give back the objects that it has "
                      "borrowed from ts_gate_step\n  fix: wait at the gate after the access or the guard has ended",
                      tsi_body_label(body).text, tsi_label_of(call, NULL, site).text);
        }
        /* They use their starter's grants, and refer to the node around that, which may be the stepper. */
        for_each_body_of_script(body, tsi_loans_await_since_mark);
        give_back(step, script);
    }
    script->step = NULL;
    return step;
}

void tsi_step_end_script(tsi_body *script) { tsi_step_pass_on(tsi_step_leave(script, NULL, NULL)); }
