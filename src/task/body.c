#include "task/body.h"

#include "task/hooks.h"
#include "task/loans.h"
#include "task/scratch.h"
#include "task/task.h"

#include <ts/cxx/bridge.h>

TSI_THREAD_LOCAL tsi_locals tsi_this_threads_locals;

TSI_NOINLINE tsi_locals *tsi_own_locals(void)
{
    tsi_locals *address = &tsi_this_threads_locals;
    TSI_LAUNDER(address);
    return address;
}

TSI_NOINLINE tsi_body *tsi_body_of_thread(void)
{
    static TSI_THREAD_LOCAL tsi_body outside;
    outside.priority = TS_PRIORITY_NORMAL;
    if (!tsi_own_locals()->body) { /* audit also asks between two bodies of a fiber */
        tsi_own_locals()->body = &outside;
    }
    return &outside;
}

const char *tsi_body_kind_name(tsi_body_kind kind)
{
    static const char *const kinds[] = {
        [TSI_BODY_THREAD] = "a thread outside any task",
        [TSI_BODY_TASK] = "task",
        [TSI_BODY_ACCESS] = "access",
        [TSI_BODY_NODE] = "node",
        [TSI_BODY_CHUNK] = "a chunk of loop",
        [TSI_BODY_CALL] = "blocking call",
    };
    return kinds[kind];
}

tsi_label tsi_body_label(const tsi_body *body)
{
    if (body->kind == TSI_BODY_CHUNK && tsi_chunk_caller(body) != body->lender) {
        body = body->lender; /* To its author, the call is the item-wise node's. */
    }
    tsi_label label = tsi_label_of(tsi_body_kind_name(body->kind), body->name, body->site);
    const tsi_body *caller = tsi_body_outermost(body);
    if (caller != body && caller->kind != TSI_BODY_THREAD) {
        tsi_text_append(label.text, sizeof label.text, " in %s",
                        tsi_label_of(tsi_body_kind_name(caller->kind), caller->name, caller->site).text);
    }
    return label;
}

tsi_label tsi_guard_label(const tsi_open_guard *guard)
{
    tsi_label label = {""};
    tsi_text_append(label.text, sizeof label.text, "the one at %s, on %s", guard->site,
                    tsi_label_of("object", guard->object_name, guard->object_site).text);
    return label;
}

/* ---- Ending ---- */

static TSI_NOINLINE void settle_every_debt(tsi_body *body)
{
    if (body->guards) {
        tsi_fatal("a guard is still open at the end of %s: %s\n"
                  "  fix: call ts_guard_end on every path out of the body",
                  tsi_body_label(body).text, tsi_guard_label(body->guards).text);
    }
    if (body->blocking > 0) {
        tsi_fatal("a blocking scope is still open at the end of %s\n"
                  "  fix: call ts_blocking_end on every path out of the body",
                  tsi_body_label(body).text);
    }
    tsi_loans_await(body);
    if (body->scratch) { /* after the borrowers, which may be using it */
        tsi_scratch_release(&body->scratch);
    }
    if (body->step) {
        tsi_step_end_script(body);
    }
}

void tsi_body_settle_debts(tsi_body *body)
{
    if (TSI_UNLIKELY(tsi_body_rare_debts(body))) {
        settle_every_debt(body);
    } else {
        tsi_scratch_release(&body->scratch);
    }
}

static void destroy_after(ts_destroy_fn destroy, void *value, const void *ending)
{
    TSI_AUDIT(acquire(ending));
    destroy(value);
    TSI_AUDIT(release(ending));
    (void)ending;
}

void tsi_call_destructor(ts_destroy_fn destroy, void *value, ts_site site, const void *ending)
{
    const tsi_thread *thread = tsi_thread_self();
    tsi_locals *locals = tsi_locals_of(thread);
    if (!thread->fiber || locals->body) {
        destroy_after(destroy, value, ending);
        return;
    }
    tsi_body body;
    tsi_body_init(&body, TSI_BODY_TASK, NULL, site, TS_PRIORITY_NORMAL);
    tsi_body_enter(locals, &body);
    destroy_after(destroy, value, ending);
    tsi_body_finish(&body);
    tsi_body_leave(locals, &body);
    tsi_failure_release(body.failure);
}

bool ts_is_guarded_(void) { return tsi_body_is_guarded(tsi_body_current(tsi_thread_self())); }

ts_token *ts_current_token(void) { return tsi_body_current(tsi_thread_self())->token; }

bool ts_cancelled(void) { return ts_token_cancelled(ts_current_token()); }

#if TS_ENABLED_RULES & TS_RULE_AWAIT_UNDER_GUARD
void tsi_wait_under_guard(const tsi_body *body, const char *call, ts_site site)
{
    const tsi_body *opener = body;
    while (!opener->guards) {
        opener = opener->lender;
    }
    tsi_fatal("await_under_guard: %s may wait, and %s has a guard open: %s\n"
              "  fix: call ts_guard_end first, take all the objects in one ts_guard_begin, or use ts_access",
              tsi_label_of(call, NULL, site).text, tsi_body_label(body).text, tsi_guard_label(opener->guards).text);
}
#endif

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
