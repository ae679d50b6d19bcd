/* Guards. Each is a pooled block whose frame is the newest of its body's grants until it ends. */
#include "base/site.h"
#include "pipe/grants.h"
#include "task/task.h"

typedef struct guard {
    tsi_grants grants;
    tsi_turn turn;
    tsi_open_guard open;
    tsi_link links[];
} guard;

static ts_status begin(const char *call, ts_site site, const ts_use *uses, size_t count, void *objects[], bool may_wait)
{
    if (!tsi_uses_are_valid(uses, count)) {
        return tsi_uses_explain(uses, count, call, NULL, site);
    }
    TSI_SHUFFLE_POINT();
    tsi_thread *thread = tsi_thread_self();
    tsi_body *body = tsi_body_current(thread);
    guard *self = tsi_block_allocate(thread->cache, sizeof *self + count * sizeof *self->links);
    if (!self) {
        return TSI_ERROR(TS_NO_MEMORY, "%s: no memory for the guard", tsi_label_of(call, NULL, site).text);
    }
    tsi_turn_init(&self->turn, uses, count, self->links);
    if (may_wait) {
        tsi_turn_take(&self->turn, body, NULL, call, site);
    } else if (tsi_turn_borrow(&self->turn, body, call, site) && !tsi_turn_try(&self->turn)) {
        tsi_free(thread->cache, self);
        return TS_PENDING;
    }
    self->open = (tsi_open_guard){body->guards, tsi_site_keep(site), count > 0 ? uses->object->name : NULL,
                                  count > 0 ? uses->object->site : NULL};
    self->grants = tsi_grants_of(&self->turn, body->grants);
    body->grants = &self->grants;
    body->guards = &self->open;
    if (objects) {
        tsi_values_of(uses, count, objects);
    }
    return TS_OK;
}

ts_status ts_guard_begin_at(ts_site site, const ts_use *uses, size_t count, void *objects[])
{
    return begin("ts_guard_begin", site, uses, count, objects, true);
}

ts_status ts_guard_try_at(ts_site site, const ts_use *uses, size_t count, void *objects[])
{
    return begin("ts_guard_try", site, uses, count, objects, false);
}

static void *begin_one(const char *call, ts_site site, ts_use use)
{
    if (use.object && use.object->size == 0) {
        tsi_error_record(TS_INVALID, "%s: %s has no value to return; use ts_guard_begin",
                         tsi_label_of(call, NULL, site).text, tsi_object_label(use.object).text);
        return NULL;
    }
    void *value = NULL;
    begin(call, site, &use, 1, &value, true);
    return value;
}

const void *ts_guard_read_at(ts_site site, ts_guarded *object)
{
    return begin_one("ts_guard_read", site, TS_READ(object));
}

void *ts_guard_write_at(ts_site site, ts_guarded *object)
{
    return begin_one("ts_guard_write", site, TS_WRITE(object));
}

static void check_not_lent(const guard *self, tsi_body *body)
{
    for (size_t i = 0; i < self->turn.link_count; i++) {
        const tsi_link *link = &self->links[i];
        const tsi_loan *loan = link->lent ? NULL : tsi_loan_of(body, link->object, TS_MODE_WRITE);
        if (loan) {
            tsi_fatal("ts_guard_end: the guard (%s) on %s is lent to an unfinished run, %s\n"
                      "  fix: start the run from a ts_access body, which waits for it, or with `detach`",
                      self->open.site, tsi_object_label(link->object).text, tsi_task_label(loan->borrower).text);
        }
    }
    tsi_body_prune_loans(body);
}

void ts_guard_end(void)
{
    tsi_thread *thread = tsi_thread_self();
    tsi_body *body = tsi_body_current(thread);
    if (!body->guards) {
        tsi_fatal("ts_guard_end: no guard is open in %s\n  fix: end a guard once, in the body that began it, and only "
                  "if beginning it succeeded",
                  tsi_body_label(body).text);
    }
    guard *self = TSI_CONTAINER((uintptr_t)body->grants, guard, grants);
    if (body->loans) {
        check_not_lent(self, body);
    }
    body->grants = self->grants.outer;
    body->guards = self->open.earlier;
    tsi_body_loses_rights(body);
    TSI_AUDIT(guard_ended(body));
    TSI_NET_HOOK(body->spin.was_unguarded = true);
    tsi_turn_release(&self->turn);
    tsi_free(thread->cache, self);
    TSI_SHUFFLE_POINT();
}
