/* Guards. Each is a pooled block whose frame is the newest of its body's grants until it ends. */
#include "base/site.h"
#include "pipe/grants.h"
#include "task/loans.h"
#include "task/task.h"

typedef struct guard {
    tsi_indexed_grants grants; /* A body's first guard uses only the frame. */
    tsi_turn turn;
    tsi_open_guard open;
    tsi_link links[]; /* In any later guard, a tsi_indexed_link for each follows them. */
} guard;

static void add_to_index(guard *self)
{
    tsi_indexed_grants *grants = &self->grants;
    const tsi_grants *outer = grants->frame.outer;
    const tsi_indexed_grants earlier =
        tsi_grants_as_indexed(outer) ? *tsi_grants_as_indexed(outer) : (tsi_indexed_grants){.beyond = outer};
    const unsigned top_rank = tsi_grants_top_rank(&grants->frame);
    grants->frame.kind = TSI_GRANTS_INDEXED;
    grants->index = earlier.index;
    grants->beyond = earlier.beyond;
    grants->count = earlier.count + grants->frame.count;
    grants->top_rank = top_rank > earlier.top_rank ? top_rank : earlier.top_rank;

    tsi_indexed_link *entries = (tsi_indexed_link *)(void *)(self->links + self->turn.link_count);
    for (size_t i = 0; i < self->turn.link_count; i++) {
        const tsi_link *link = &self->links[i];
        if (!link->lent) {
            entries[i] = (tsi_indexed_link){.in_index.address = link->object, .link = link};
            *tsi_address_slot(&grants->index, link->object) = &entries[i].in_index;
        }
    }
}

static void remove_from_index(guard *self)
{
    for (size_t i = self->turn.link_count; i-- > 0;) {
        if (!self->links[i].lent) {
            *tsi_address_slot(&self->grants.index, self->links[i].object) = NULL;
        }
    }
}

static bool is_first_of_thread(const guard *self, const tsi_body *body)
{
    return body->kind == TSI_BODY_THREAD && !self->open.earlier;
}

static ts_status begin(const char *call, ts_site site, const ts_use *uses, size_t count, void *objects[], bool may_wait)
{
    if (!tsi_uses_are_valid(uses, count)) {
        return tsi_uses_explain(uses, count, call, NULL, site);
    }
    tsi_thread *thread = tsi_thread_self();
    tsi_body *body = tsi_body_current(thread);
    const size_t room_per_use = sizeof(tsi_link) + (body->guards ? sizeof(tsi_indexed_link) : 0);
    guard *self = tsi_block_allocate(thread->cache, sizeof *self + count * room_per_use);
    if (!self) {
        return TSI_ERROR(TS_NO_MEMORY, "%s: no memory for the guard", tsi_label_of(call, NULL, site).text);
    }
    tsi_turn_init(&self->turn, uses, count, self->links);
    TSI_SHUFFLE(at_access(&self->turn, may_wait));
    if (may_wait) {
        tsi_turn_take(&self->turn, body, NULL, call, site);
    } else if (tsi_turn_borrow(&self->turn, body, call, site) && !tsi_turn_try(&self->turn)) {
        tsi_free(tsi_thread_self()->cache, self);
        TSI_SHUFFLE(at_poll(uses->object));
        return TS_PENDING;
    }
    self->open = (tsi_open_guard){body->guards, tsi_site_keep(site), count > 0 ? uses->object->name : NULL,
                                  count > 0 ? uses->object->site : NULL};
    self->grants.frame = tsi_grants_of(&self->turn, body->grants);
    if (TSI_UNLIKELY(body->guards)) {
        add_to_index(self);
    }
    TSI_NET_HOOK(if (is_first_of_thread(self, body)) { tsi_on_thread_guards(&self->open); });
    body->grants = &self->grants.frame;
    body->guards = &self->open;
    TSI_AUDIT(turn_begins(&self->turn));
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

/* The body's own loops that have a guard's object were started under that guard. */
static void check_not_shared(const guard *self, const tsi_body *body, const ts_guarded *object)
{
    for (const tsi_loan *loan = tsi_latest_loop_of(body); loan; loan = loan->earlier_loop) {
        if (tsi_grants_include(loan->snapshot->grants, object) && tsi_task_status(loan->borrower) == TS_PENDING) {
            tsi_fatal("ts_guard_end: the guard (%s) on %s is lent to an unfinished %s\n  fix: join the loop first",
                      self->open.site, tsi_object_label(object).text, tsi_task_label(loan->borrower).text);
        }
    }
}

static TSI_NOINLINE void check_not_lent(const guard *self, tsi_body *body)
{
    for (size_t i = 0; i < self->turn.link_count; i++) {
        const tsi_link *link = &self->links[i];
        if (link->lent) {
            continue;
        }
        check_not_shared(self, body, link->object);
        const tsi_loan *loan = tsi_loan_of(body, link->object, TS_MODE_WRITE);
        if (loan) {
            tsi_fatal("ts_guard_end: the guard (%s) on %s is lent to an unfinished run, %s\n"
                      "  fix: start the run from a ts_access body, which waits for it, or with `detach`",
                      self->open.site, tsi_object_label(link->object).text, tsi_task_label(loan->borrower).text);
        }
    }
    /* A thread's own body never ends, and has nothing to lend once its last guard has. */
    if (is_first_of_thread(self, body)) {
        tsi_loans_prune(body);
    }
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
    if (TSI_UNLIKELY(self->open.earlier)) {
        remove_from_index(self);
    }
    TSI_NET_HOOK(if (is_first_of_thread(self, body)) { tsi_on_thread_guards(NULL); });
    body->grants = self->grants.frame.outer;
    body->guards = self->open.earlier;
    tsi_body_loses_rights(body);
    TSI_AUDIT(rights_changed(body));
    TSI_AUDIT(turn_ends(&self->turn));
    TSI_NET_HOOK(body->spin.was_unguarded = true);
    tsi_turn_release(&self->turn);
    tsi_free(thread->cache, self);
    TSI_SHUFFLE(at_call());
}
