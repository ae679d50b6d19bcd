/* A waiter joins the wait list unless the verdict lets it through. A release sets the verdict and detaches the list
 * in one section under the lock, and does not touch the latch after that. See wait_list.h.
 *
 * A waiter that sees the verdict may destroy the latch while the releaser still holds the lock. That
 * is safe because destroying takes the lock first. */
#include "sync/latch.h"

#include "base/site.h"

tsi_latch *tsi_latch_create(size_t size, const tsi_task_type *type, const char *name, ts_site site)
{
    tsi_latch *latch = tsi_block_allocate(tsi_thread_self()->cache, size + tsi_name_size(name));
    if (!latch) {
        tsi_error_record(TS_NO_MEMORY, "no memory for %s", tsi_label_of(type->kind, name, site).text);
        return NULL;
    }
    *latch = (tsi_latch){
        .verdict = {TS_PENDING},
        .type = type,
        .name = tsi_name_store((char *)latch + size, name),
        .site = tsi_site_keep(site),
    };
    return latch;
}

void tsi_latch_destroy(tsi_latch *latch)
{
    tsi_latch_release(latch, TS_CANCELLED, false);
    tsi_free(tsi_thread_self()->cache, latch);
}

#if TSI_WATCHING

void tsi_latch_note_subject(const tsi_latch *latch, const tsi_waiter *waiter)
{
    tsi_on_wait_subject(waiter, &(tsi_subject){.kind = latch->type->kind,
                                               .name = latch->name,
                                               .site = latch->site,
                                               .is_gate = latch->type->paces_waiters,
                                               .is_relayed = latch->type->is_relayed});
}

#endif

ts_status tsi_latch_outcome(ts_status status, const char *call, ts_site site)
{
    return status == TS_OK ? TS_OK : TSI_ERROR(status, "%s was cancelled", tsi_label_of(call, NULL, site).text);
}

ts_status tsi_latch_wait(tsi_latch *latch, const char *call, ts_site site)
{
    TSI_SHUFFLE(at_call());
    tsi_thread *thread = tsi_thread_self();
    tsi_body *body = tsi_body_current(thread);
    tsi_body_may_wait(body, call, site);

    const void *opened_by = latch; /* A latch may be gone once it has woken its waiter. */
    tsi_wait_entry self = {.status = tsi_latch_verdict(latch)};
    if (self.status == TS_PENDING) {
        const tsi_wait wait = {.call = call, .site = site};
        tsi_wait_entry_init(&self, thread);
        tsi_lock_acquire(&latch->lock);
        self.status = tsi_latch_verdict(latch);
        const bool shut = self.status == TS_PENDING;
        if (shut) {
            tsi_wait_list_join(&latch->waiters, &self);
            TSI_WATCH_HOOK(tsi_latch_note_subject(latch, &self.waiter));
        }
        tsi_lock_release(&latch->lock);
        if (shut) {
            tsi_body_wait(body, &self.waiter, &wait);
            opened_by = &self;
        }
    }
    TSI_AUDIT(acquire(opened_by));
    (void)opened_by;
    return tsi_latch_outcome(self.status, call, site);
}

ts_task *tsi_latch_task(tsi_latch *latch, const char *call)
{
    tsi_thread *thread = tsi_thread_self();
    const ts_task_options options = {.name = latch->name, .priority = latch->priority};
    tsi_task_request request = {.type = latch->type, .call = call, .site = latch->site, .options = &options};

    tsi_lock_acquire(&latch->lock);
    const ts_status verdict = tsi_latch_verdict(latch);
    ts_task *task = latch->task ? ts_task_retain(latch->task) : tsi_task_create(thread, &request);
    if (verdict == TS_PENDING) {
        latch->task = task;
    }
    tsi_lock_release(&latch->lock);
    if (task && verdict != TS_PENDING) {
        TSI_AUDIT(pass(latch, tsi_task_ending(task)));
        tsi_task_settle(task, thread, tsi_failure_of(verdict));
    }
    return task ? task : TSI_NO_HANDLE(TSI_TASK_TAG);
}

tsi_wait_list tsi_latch_detach(tsi_latch *latch, ts_status status, bool lasting)
{
    const tsi_wait_list waiters = tsi_wait_list_detach(&latch->waiters);
    ts_task *task = latch->task;
    latch->task = NULL;
    if (task) {
        TSI_AUDIT(release(tsi_task_ending(task)));
        /* Under the lock, so that a handle has settled before anyone can see the verdict. */
        tsi_task_settle(task, tsi_thread_self(), tsi_failure_of(status));
    }
    if (lasting) {
        tsi_store_release(&latch->verdict, status);
    }
    return waiters;
}

void tsi_latch_release(tsi_latch *latch, ts_status status, bool lasting)
{
    TSI_HOOK(if (latch->type->is_relayed) { TSI_AUDIT(acquire(latch)); }); /* The caller may be the relay. */
    tsi_lock_acquire(&latch->lock);
    const tsi_wait_list waiters = tsi_latch_detach(latch, status, lasting);
    tsi_lock_release(&latch->lock);
    tsi_wait_list_wake(waiters, status);
}

/* A release either comes after this and lasts, or comes before, and the caller then sees what the releaser wrote. A
 * plain store of the verdict could wipe a release out and show nothing of it. */
void tsi_latch_reset(tsi_latch *latch)
{
    const ts_status verdict = tsi_latch_verdict(latch);
    if (verdict != TS_PENDING && tsi_cas(&latch->verdict, verdict, TS_PENDING)) {
        return;
    }
    /* With no verdict yet, a release may be under way whose task the caller has seen settle. */
    tsi_lock_acquire(&latch->lock);
    tsi_store_release(&latch->verdict, TS_PENDING);
    tsi_lock_release(&latch->lock);
}
