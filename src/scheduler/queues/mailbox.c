#include "scheduler/queues/mailbox.h"

void tsi_mailbox_add_reader(tsi_mailbox *mailbox, tsi_reader *reader, tsi_parker *parker)
{
    tsi_lock_acquire(&mailbox->lock);
    reader->parker = parker;
    tsi_list_append(&mailbox->readers, &reader->in_mailbox);
    tsi_lock_release(&mailbox->lock);
}

void tsi_mailbox_remove_reader(tsi_mailbox *mailbox, tsi_reader *reader)
{
    tsi_lock_acquire(&mailbox->lock);
    tsi_list_remove(&mailbox->readers, &reader->in_mailbox);
    reader->parker = NULL;
    tsi_lock_release(&mailbox->lock);
}

bool tsi_mailbox_put(tsi_mailbox *mailbox, tsi_job *job, ts_priority priority, bool in_front, const tsi_parker *awake)
{
    tsi_parker *to_unpark = NULL;
    tsi_lock_acquire(&mailbox->lock);
    (in_front ? tsi_job_list_prepend : tsi_job_list_append)(&mailbox->lists[tsi_priority_index(priority)], job);
    tsi_store(&mailbox->occupied, tsi_load(&mailbox->occupied) | tsi_priority_bit(priority));
    TSI_LIST_EACH(node, &mailbox->readers) {
        tsi_parker *parker = TSI_CONTAINER(node, tsi_reader, in_mailbox)->parker;
        if (parker != awake) {
            tsi_parker_wake_deferred(parker, &to_unpark);
        }
    }
    tsi_lock_release(&mailbox->lock);
    tsi_unpark(to_unpark);
    return to_unpark != NULL;
}

static tsi_job *remove_after(tsi_mailbox *mailbox, size_t index, tsi_job *previous)
{
    tsi_job *job = tsi_job_list_remove_after(&mailbox->lists[index], previous);
    tsi_store32(&mailbox->since[index], 0);
    if (!mailbox->lists[index].first) {
        tsi_store(&mailbox->occupied, tsi_load(&mailbox->occupied) & ~((size_t)1 << index));
    }
    TSI_WATCH_HOOK(mailbox->neglect = tsi_mailbox_has_work(mailbox) ? mailbox->neglect : 0);
    return job;
}

tsi_taken tsi_mailbox_take(tsi_mailbox *mailbox, size_t priorities)
{
    tsi_taken taken = {0};
    if (!(tsi_load(&mailbox->occupied) & priorities)) {
        return taken;
    }
    tsi_lock_acquire(&mailbox->lock);
    for (size_t index = 0; index < TSI_PRIORITIES && !taken.job; index++) {
        if (priorities & (size_t)1 << index && mailbox->lists[index].first) {
            taken = (tsi_taken){remove_after(mailbox, index, NULL), tsi_priority_at(index), true};
            TSI_WATCH_HOOK(mailbox->neglect = 0);
        }
    }
    tsi_lock_release(&mailbox->lock);
    return taken;
}

void tsi_mailbox_sort(tsi_mailbox *mailbox)
{
    size_t occupied = 0;
    tsi_lock_acquire(&mailbox->lock);
    for (size_t index = 1; index < TSI_PRIORITIES; index++) {
        const ts_priority queued = tsi_priority_at(index);
        for (tsi_job_list raised = tsi_job_list_take_raised(&mailbox->lists[index], queued); raised.first;) {
            tsi_job *job = tsi_job_list_remove_after(&raised, NULL);
            tsi_job_list_append(&mailbox->lists[tsi_priority_index(tsi_job_priority(job, queued))], job);
        }
    }
    for (size_t index = 0; index < TSI_PRIORITIES; index++) {
        if (mailbox->lists[index].first) {
            occupied |= (size_t)1 << index;
        } else {
            tsi_store32(&mailbox->since[index], 0);
        }
    }
    tsi_store(&mailbox->occupied, occupied);
    tsi_lock_release(&mailbox->lock);
}

bool tsi_mailbox_remove(tsi_mailbox *mailbox, const tsi_job *job)
{
    bool found = false;
    tsi_lock_acquire(&mailbox->lock);
    for (size_t index = 0; index < TSI_PRIORITIES && !found; index++) {
        tsi_job *previous = NULL;
        tsi_job *at = mailbox->lists[index].first;
        for (; at && at != job; at = at->next) {
            previous = at;
        }
        found = at != NULL;
        if (found) {
            remove_after(mailbox, index, previous);
        }
    }
    tsi_lock_release(&mailbox->lock);
    return found;
}

void tsi_mailbox_extract(tsi_mailbox *mailbox, bool (*selects)(tsi_job *job), void (*send)(tsi_taken taken))
{
    tsi_job_list lists[TSI_PRIORITIES] = {0};
    tsi_lock_acquire(&mailbox->lock);
    for (size_t index = 0; index < TSI_PRIORITIES; index++) {
        tsi_job *previous = NULL;
        for (tsi_job *job; (job = previous ? previous->next : mailbox->lists[index].first);) {
            if (selects(job)) {
                tsi_job_list_append(&lists[index], remove_after(mailbox, index, previous));
            } else {
                previous = job;
            }
        }
    }
    tsi_lock_release(&mailbox->lock);
    for (size_t index = 0; index < TSI_PRIORITIES; index++) {
        while (lists[index].first) {
            send((tsi_taken){tsi_job_list_remove_after(&lists[index], NULL), tsi_priority_at(index), false});
        }
    }
}
