/* A frame gate is a latch whose releases do not last. All gates are in one list, under its own lock,
 * which is taken before a latch's.
 *
 * The latch's wait list is in the order of the next step: first the scripts that have come back to the gate during a
 * step of it, and then all others, each as they arrived. A step takes the whole list, so scripts keep their order and
 * new ones go last. A launch arrives before it returns, which is why launch order does not depend on timing.
 *
 * Whoever detaches the list owns it. An opening or a cancellation lets all of it go at once, and a step one at a time
 * (see step.h), so neither reaches the waiters that a step has yet to serve. While `step` is set, destroying the gate
 * is left to the stepper, since the scripts cannot know of it and will come back.
 *
 * The scheduler's end cancels a gate at once even then, since the current script may be waiting for one of its waiters.
 * But the scripts that have come back in this step stay in the list, and the stepper releases them at the end. */
#include "sync/gate.h"

#include "base/options.h"
#include "sync/latch.h"
#include "sync/script.h"

#include <ts/gate.h>

struct ts_gate {
    tsi_latch latch;
    tsi_node among_gates;
    TSI_HARNESS_FIELD(tsi_batches batches)

    /* Under the latch's lock. */
    tsi_node *last_returned; /* the last waiter that has come back during a step, or NULL */
    const tsi_step *step;    /* the one under way, or NULL */
    bool is_destroyed;
};

static struct {
    tsi_lock lock;
    tsi_list all;
    bool cancelled;
} gates;
TSI_FORGET_AT_FORK(gates);

/* Needs the latch's lock. */
static tsi_list detach_waiters(ts_gate *gate, ts_status status)
{
    gate->last_returned = NULL;
    return tsi_latch_detach(&gate->latch, status, status == TS_CANCELLED).entries;
}

/* Needs the latch's lock. */
static void add_returned(ts_gate *gate, tsi_gate_waiter *waiter)
{
    tsi_list_insert_after(&gate->latch.waiters.entries, gate->last_returned, &waiter->entry.in_list);
    gate->last_returned = &waiter->entry.in_list;
}

static void release_each(tsi_list *waiters, ts_status status, ts_priority priority)
{
    for (tsi_gate_waiter *waiter; (waiter = tsi_gate_waiter_pop(waiters));) {
        tsi_gate_waiter_release(waiter, status, priority);
    }
}

/* A cancellation lasts, and an opening does not. */
static void release_all(ts_gate *gate, ts_status status)
{
    const ts_priority priority = gate->latch.priority;
    tsi_lock_acquire(&gate->latch.lock);
    const tsi_node *last_kept = status == TS_CANCELLED && gate->step ? gate->last_returned : NULL;
    tsi_list waiters = detach_waiters(gate, status);
    while (gate->last_returned != last_kept) {
        add_returned(gate, tsi_gate_waiter_pop(&waiters));
    }
    tsi_lock_release(&gate->latch.lock);
    release_each(&waiters, status, priority);
}

static void apply_cancellation(ts_gate *gate)
{
    if (gates.cancelled) {
        release_all(gate, TS_CANCELLED);
    } else {
        tsi_latch_reset(&gate->latch);
    }
}

void tsi_gates_set_cancelled(bool cancelled)
{
    tsi_lock_acquire(&gates.lock);
    gates.cancelled = cancelled;
    TSI_LIST_EACH(node, &gates.all) {
        apply_cancellation(TSI_CONTAINER(node, ts_gate, among_gates));
    }
    tsi_lock_release(&gates.lock);
}

ts_gate *ts_gate_create_at(ts_site site, const ts_gate_options *options)
{
    static const tsi_task_type type = {
        .kind = "gate", .size = sizeof(ts_task), .paces_waiters = true, .is_event = true};
    static const ts_gate_options defaults;
    if (!TSI_OPTIONS_ARE_KNOWN(options, "ts_gate_create", site)) {
        return TSI_NO_HANDLE(TSI_GATE_TAG);
    }
    options = options ? options : &defaults;
    if (!tsi_priority_is_valid(options->priority)) {
        tsi_error_record(TS_INVALID, "%s: the priority is not a ts_priority",
                         tsi_label_of("gate", options->name, site).text);
        return TSI_NO_HANDLE(TSI_GATE_TAG);
    }
    ts_gate *gate = (ts_gate *)tsi_latch_create(sizeof *gate, &type, options->name, site);
    if (gate) {
        TSI_HOOK(tsi_tag_set(gate, TSI_GATE_TAG, &gate->latch.site, gate->latch.name));
        gate->latch.priority = tsi_priority_or(options->priority, TS_PRIORITY_LOW);
        TSI_HOOK(gate->batches =
                     ((tsi_batches){.kind = TSI_GATE_STEPS, .name = gate->latch.name, .site = gate->latch.site}));
        gate->last_returned = NULL;
        gate->step = NULL;
        gate->is_destroyed = false;
        tsi_lock_acquire(&gates.lock);
        tsi_list_append(&gates.all, &gate->among_gates);
        apply_cancellation(gate);
        tsi_lock_release(&gates.lock);
    }
    return gate ? gate : TSI_NO_HANDLE(TSI_GATE_TAG);
}

static void dispose(ts_gate *gate)
{
    tsi_lock_acquire(&gates.lock);
    tsi_list_remove(&gates.all, &gate->among_gates);
    tsi_lock_release(&gates.lock);
    release_all(gate, TS_CANCELLED);
    TSI_HOOK(tsi_on_batches_destroyed(&gate->batches));
    tsi_latch_destroy(&gate->latch);
}

void ts_gate_destroy(ts_gate *gate)
{
    TSI_HOOK(tsi_tag_check(gate, TSI_GATE_TAG, "ts_gate_destroy", NULL));
    if (!gate) {
        return;
    }
    tsi_lock_acquire(&gate->latch.lock);
    const bool is_in_step = gate->step != NULL;
    gate->is_destroyed = true;
    tsi_lock_release(&gate->latch.lock);
    if (!is_in_step) {
        dispose(gate);
    }
}

void ts_gate_open(ts_gate *gate)
{
    TSI_HOOK(tsi_tag_check(gate, TSI_GATE_TAG, "ts_gate_open", NULL));
    if (gate) {
        release_all(gate, TS_OK);
    }
}

/* ---- Arriving ---- */

/* Returns TS_PENDING if the waiter has joined the list, and otherwise the verdict. `from` is the step, of any gate,
 * that it has just left, if there is one. */
static ts_status arrive(ts_gate *gate, tsi_gate_waiter *waiter, const tsi_step *from)
{
    tsi_latch *latch = &gate->latch;
    TSI_AUDIT(release(gate));
    tsi_lock_acquire(&latch->lock);
    const ts_status verdict = tsi_latch_verdict(latch);
    if (verdict == TS_PENDING) {
        if (from && from == gate->step) {
            add_returned(gate, waiter);
        } else {
            tsi_wait_list_join(&latch->waiters, &waiter->entry);
        }
        TSI_WATCH_HOOK(if (!waiter->unstarted) { tsi_latch_note_subject(latch, &waiter->entry.waiter); });
    }
    tsi_lock_release(&latch->lock);
    return verdict;
}

static ts_status wait_at(ts_gate *gate, const char *call, ts_site site)
{
    TSI_SHUFFLE(at_call());
    tsi_body *body = tsi_body_current(tsi_thread_self());
    tsi_body_may_wait(body, call, site);
    const tsi_wait wait = {.call = call, .site = site, .resume_priority = gate->latch.priority};
    tsi_step *step = tsi_step_leave(body, call, site);

    tsi_gate_waiter self = {.is_thread = tsi_script_of(body)->kind == TSI_BODY_THREAD};
    tsi_wait_entry_init(&self.entry, tsi_thread_self());
    const ts_status verdict = arrive(gate, &self, step);
    if (step) {
        if (verdict != TS_PENDING) {
            tsi_list_append(&step->cancelled, &self.entry.in_list);
        }
        tsi_step_pass_on(step);
    } else if (verdict != TS_PENDING) {
        return verdict;
    }
    tsi_body_wait(body, &self.entry.waiter, &wait);
    TSI_AUDIT(acquire(&self));
    if (self.step) {
        tsi_step_enter(self.step, body);
    }
    return self.entry.status;
}

ts_status ts_gate_next_at(ts_site site, ts_gate *gate)
{
    static const char call[] = "ts_gate_next";
    TSI_HOOK(tsi_tag_check(gate, TSI_GATE_TAG, call, site));
    TSI_NET_HOOK(tsi_on_poll_begun(TSI_POLL_FOR_END));
    return gate ? tsi_latch_outcome(wait_at(gate, call, site), call, site) : tsi_error_of_null(TSI_GATE_TAG, call);
}

ts_task *ts_gate_next_async(ts_gate *gate)
{
    TSI_HOOK(tsi_tag_check(gate, TSI_GATE_TAG, "ts_gate_next_async", NULL));
    if (!gate) {
        tsi_error_of_null(TSI_GATE_TAG, "ts_gate_next_async");
        return TSI_NO_HANDLE(TSI_TASK_TAG);
    }
    return tsi_latch_task(&gate->latch, "ts_gate_next_async");
}

ts_task *ts_gate_launch_at(ts_site site, ts_gate *gate, ts_task_fn fn, void *arg, const ts_task_options *options)
{
    static const char call[] = "ts_gate_launch";
    TSI_HOOK(tsi_tag_check(gate, TSI_GATE_TAG, call, site));
    tsi_scheduler_require(call, site);
    if (!gate) {
        tsi_error_of_null(TSI_GATE_TAG, call);
        return TSI_NO_HANDLE(TSI_TASK_TAG);
    }
    tsi_gate_waiter *waiter = tsi_script_create(call, site, fn, arg, options);
    if (!waiter) {
        return TSI_NO_HANDLE(TSI_TASK_TAG);
    }
    TSI_HOOK(tsi_on_staging(&gate->batches));
    ts_task *task = waiter->unstarted;
    const ts_status verdict = arrive(gate, waiter, NULL);
    if (verdict != TS_PENDING) {
        tsi_gate_waiter_release(waiter, verdict, tsi_task_priority(task));
    }
    TSI_SHUFFLE(at_call());
    return task;
}

/* ---- Stepping ---- */

/* Needs the latch's lock, which keeps the first stepper in its call. */
static TSI_NORETURN TSI_COLD void refuse_second_step(const ts_gate *gate, const tsi_step *second)
{
    const tsi_body *script = second->stepper;
    while (script && script->step != gate->step) {
        script = script->lender;
    }
    tsi_fatal("%s calls %s on %s, and %s has not returned\n  fix: %s", tsi_body_label(second->stepper).text,
              tsi_label_of("ts_gate_step", NULL, second->site).text,
              tsi_label_of("gate", gate->latch.name, gate->latch.site).text,
              tsi_label_of("an earlier one", NULL, gate->step->site).text,
              script ? "a script cannot step its own gate, since that step would wait for it; use a second gate"
                     : "step a gate from one place, or let one call return before the next begins");
}

static void begin_step(ts_gate *gate, tsi_step *step)
{
    tsi_lock_acquire(&gate->latch.lock);
    if (gate->step) {
        refuse_second_step(gate, step);
    }
    gate->step = step;
    step->due = detach_waiters(gate, TS_OK);
    tsi_lock_release(&gate->latch.lock);
}

/* Once it has let go of the lock, another thread may destroy the gate. */
static ts_status end_step(ts_gate *gate, tsi_step *step)
{
    const ts_priority priority = gate->latch.priority;
    tsi_list returned = {0};
    tsi_lock_acquire(&gate->latch.lock);
    gate->step = NULL;
    const bool is_destroyed = gate->is_destroyed;
    const bool is_cancelled = tsi_latch_verdict(&gate->latch) == TS_CANCELLED;
    if (is_cancelled) {
        gate->last_returned = NULL;
        returned = tsi_wait_list_detach(&gate->latch.waiters).entries;
    }
    tsi_lock_release(&gate->latch.lock);
    release_each(&returned, TS_CANCELLED, priority);
    release_each(&step->cancelled, TS_CANCELLED, priority);
    if (is_destroyed) {
        dispose(gate);
    }
    return is_destroyed || is_cancelled ? TS_CANCELLED : TS_OK;
}

ts_status ts_gate_step_at(ts_site site, ts_gate *gate)
{
    static const char call[] = "ts_gate_step";
    TSI_HOOK(tsi_tag_check(gate, TSI_GATE_TAG, call, site));
    if (!gate) {
        return tsi_error_of_null(TSI_GATE_TAG, call);
    }
    TSI_SHUFFLE(at_call());
    tsi_thread *thread = tsi_thread_self();
    tsi_body *body = tsi_body_current(thread);
    tsi_body_may_wait(body, call, site);
    TSI_HOOK(tsi_on_consuming(&gate->batches));

    tsi_span *span = tsi_locals_of(thread)->span;
    tsi_step step = {.stepper = body,
                     .stepper_span = span,
                     .site = site,
                     .priority = tsi_more_urgent(tsi_body_priority(body), gate->latch.priority)};
    tsi_waiter_init(&step.done, thread);
    begin_step(gate, &step);
    TSI_AUDIT(acquire(gate));
    TSI_AUDIT(release(&step));
    if (tsi_step_start_next(&step)) {
        TSI_WATCH_HOOK(tsi_latch_note_subject(&gate->latch, &step.done));
        if (TSI_UNLIKELY(span)) {
            tsi_probe_step(span);
        }
        tsi_body_wait(body, &step.done, &(tsi_wait){.call = call, .site = site});
    }
    TSI_AUDIT(acquire(&step));
    return tsi_latch_outcome(end_step(gate, &step), call, site);
}
