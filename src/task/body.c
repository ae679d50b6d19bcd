#include "task/body.h"

#include "base/probes.h"
#include "task/task.h"

TSI_NOINLINE tsi_body *tsi_body_of_thread(tsi_thread *thread)
{
    static TSI_THREAD_LOCAL tsi_body outside;
    outside.priority = TS_PRIORITY_NORMAL;
    thread->own_stack.body = &outside;
    TSI_LAUNDER(thread);
    return thread->own_stack.body;
}

tsi_label tsi_body_label(const tsi_body *body)
{
    static const char *const kinds[] = {
        [TSI_BODY_THREAD] = "a thread outside any task",
        [TSI_BODY_TASK] = "task",
        [TSI_BODY_ACCESS] = "access",
        [TSI_BODY_NODE] = "node",
        [TSI_BODY_CHUNK] = "a chunk of loop",
    };
    tsi_label label = tsi_label_of(kinds[body->kind], body->name, body->site);
    const tsi_body *caller = body;
    while (caller->lender) {
        caller = caller->lender;
    }
    if (caller != body && caller->kind != TSI_BODY_THREAD) {
        tsi_text_append(label.text, sizeof label.text, " in %s",
                        tsi_label_of(kinds[caller->kind], caller->name, caller->site).text);
    }
    return label;
}

static TSI_COLD tsi_label guard_label(const tsi_open_guard *guard)
{
    tsi_label label = {""};
    tsi_text_append(label.text, sizeof label.text, "the one at %s, on %s", guard->site,
                    tsi_label_of("object", guard->object_name, guard->object_site).text);
    return label;
}

/* ---- Ending ---- */

void tsi_body_prune_loans(tsi_body *body)
{
    for (tsi_loan **link = &body->loans; *link;) {
        const tsi_loan *loan = *link;
        if (tsi_task_status(loan->borrower) == TS_PENDING) {
            link = &(*link)->next;
        } else {
            *link = loan->next;
            ts_task_release(loan->borrower);
        }
    }
}

void tsi_body_settle_debts(tsi_body *body)
{
    if (body->guards) {
        tsi_fatal("a guard is still open at the end of %s: %s\n"
                  "  fix: call ts_guard_end on every path out of the body",
                  tsi_body_label(body).text, guard_label(body->guards).text);
    }
    if (body->blocking > 0) {
        tsi_fatal("a blocking scope is still open at the end of %s\n"
                  "  fix: call ts_blocking_end on every path out of the body",
                  tsi_body_label(body).text);
    }
    while (body->loans) {
        ts_task *borrower = body->loans->borrower;
        tsi_task_wait(borrower, body, "the end of a body", body->site);
        body->loans = body->loans->next;
        ts_task_release(borrower);
    }
}

void tsi_call_destructor(ts_destroy_fn destroy, void *value, ts_site site)
{
    tsi_strand *strand = tsi_thread_self()->fiber;
    if (!strand || strand->body) {
        destroy(value);
        return;
    }
    tsi_body body = {.kind = TSI_BODY_TASK, .site = site, .priority = TS_PRIORITY_NORMAL};
    tsi_body_enter(strand, &body);
    destroy(value);
    tsi_body_finish(&body);
    tsi_body_leave(strand, &body);
}

void ts_fail(ts_status status)
{
    if (status == TS_OK) {
        return;
    }
    tsi_body *body = tsi_body_current(tsi_thread_self());
    if (body->kind == TSI_BODY_THREAD) {
        tsi_fatal("ts_fail(%s) was called outside any task, node, loop or access\n"
                  "  fix: call it from a body; elsewhere, return the status yourself",
                  ts_status_name(status));
    }
    const bool settles = status != TS_PENDING && (unsigned)status <= TS_SYSTEM_ERROR;
    for (; body->kind != TSI_BODY_THREAD; body = body->outer) {
        if (body->failure == TS_OK) {
            body->failure = settles ? status : TS_FAILED;
        }
        if (body->kind != TSI_BODY_ACCESS) {
            break;
        }
    }
}

ts_token *ts_current_token(void) { return tsi_body_current(tsi_thread_self())->token; }

bool ts_cancelled(void) { return ts_token_cancelled(ts_current_token()); }

/* ---- Waiting ---- */

#if TS_ENABLED_RULES & TS_RULE_AWAIT_UNDER_GUARD
void tsi_wait_under_guard(const tsi_body *body, const char *call, ts_site site)
{
    const tsi_body *opener = body;
    while (!opener->guards) {
        opener = opener->lender;
    }
    tsi_fatal("await_under_guard: %s may wait, and %s has a guard open: %s\n"
              "  fix: call ts_guard_end first, take all the objects in one ts_guard_begin, or use ts_access",
              tsi_label_of(call, NULL, site).text, tsi_body_label(body).text, guard_label(opener->guards).text);
}
#endif

static inline void before_suspending(tsi_strand *strand)
{
    if (TSI_UNLIKELY(strand->span)) {
        tsi_probe_suspend(strand);
    }
    if (TSI_UNLIKELY(tsi_scheduler_settings.config.profiler)) {
        tsi_profile_suspend(strand->body);
    }
}

static inline void after_resuming(tsi_strand *strand, const tsi_wait *wait)
{
    if (TSI_UNLIKELY(tsi_scheduler_settings.config.profiler)) {
        tsi_profile_resume(strand->body);
    }
    if (TSI_UNLIKELY(strand->span)) {
        tsi_probe_resume(strand, wait);
    }
}

void tsi_body_wait(tsi_body *body, tsi_waiter *waiter, const tsi_wait *wait)
{
    const tsi_wait_plan plan = {
        .priority = tsi_priority_or(wait->resume_priority, body->priority),
        .pinned = body->pinned,
        .owner = body->owner,
        .helps = wait->helps,
        .first = wait->first,
        .first_priority = wait->first_priority,
    };
    tsi_strand *strand = waiter->strand;
    if (strand) {
        before_suspending(strand);
    }
    TSI_WATCH_HOOK(tsi_on_wait_begun(body, waiter, wait));
    tsi_waiter_wait(waiter, &plan);
    TSI_WATCH_HOOK(tsi_on_wait_ended(waiter));
    if (strand) {
        after_resuming(strand, wait);
    }
}

void tsi_body_requeue(const tsi_body *body, tsi_thread *thread)
{
    tsi_strand *strand = thread->fiber;
    before_suspending(strand);
    tsi_requeue(thread, &(tsi_wait_plan){.priority = body->priority, .pinned = body->pinned, .owner = body->owner});
    after_resuming(strand, NULL);
}

void tsi_body_yield(const tsi_body *body, tsi_thread *thread)
{
    if (thread->fiber && tsi_outranked(thread, body->priority) && !tsi_body_is_guarded(body)) {
        tsi_body_requeue(body, thread);
    }
}

void ts_yield(void)
{
    TSI_SHUFFLE_POINT();
    tsi_thread *thread = tsi_thread_self();
    if (thread->fiber && tsi_scheduler_settings.config.single_threaded) {
        tsi_scheduler_settings.poll_timers();
    }
    tsi_body_yield(tsi_body_current(thread), thread);
}

/* ---- Options that many calls share ---- */

const char *tsi_placement_parse(ts_affinity affinity, unsigned worker, size_t stack_size, tsi_placement *placement)
{
    if ((unsigned)affinity > TS_AFFINITY_WORKER) {
        return "the affinity is not a ts_affinity";
    }
    if (worker > 0 && affinity != TS_AFFINITY_WORKER) {
        return "a worker is named, but the affinity is not TS_AFFINITY_WORKER";
    }
    if (worker >= TS_MAX_WORKERS) {
        return "the worker is not below ts_worker_count()";
    }
    if (stack_size > TSI_MAX_STACK_SIZE) {
        return "the stack_size is above 1 GiB";
    }
    placement->place = (tsi_place)(affinity + worker);
    placement->stack_units = (uint16_t)((stack_size + TSI_STACK_UNIT - 1) / TSI_STACK_UNIT);
    return NULL;
}
