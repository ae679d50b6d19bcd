/* Pinned strands on their way back to their threads.
 *
 * A worker has a mailbox of its own. Outside threads share one, because they may exit at any time
 * and leave nothing to post to. Posting and a seat's going to sleep are both under the pool's lock,
 * so either the sleeper sees the mail or the poster sees the sleeper. A spinning worker polls its
 * mailbox, and a guest gives back a seat whose mailbox has something. */
#include "scheduler/internal.h"

void tsi_mail_post(tsi_strand *strand, ts_priority priority)
{
    tsi_seat *seat = strand->pinned_seat;
    tsi_mailbox *mailbox = seat ? &seat->mailbox : &tsi_the_pool.guest_mail;
    tsi_seat *roused = NULL;

    tsi_lock_acquire(&tsi_the_pool.lock);
    tsi_job_list_append(&mailbox->lists[tsi_priority_index(priority)], &strand->resume);
    tsi_store(&mailbox->occupied, tsi_load(&mailbox->occupied) | tsi_priority_bit(priority));
    if (!seat) {
        tsi_guests_poke(strand->pinned_to);
    } else if (tsi_load32(&seat->state) == TSI_SEAT_ASLEEP) {
        roused = tsi_seat_rouse(seat);
    }
    tsi_pool_unlock(roused);
}

/* The thread's first job in the list, with its predecessor. */
static tsi_job *find(const tsi_job_list *list, const tsi_thread *thread, tsi_job **previous)
{
    *previous = NULL;
    for (tsi_job *job = list->first; job; *previous = job, job = job->next) {
        if (TSI_CONTAINER(job, tsi_strand, resume)->pinned_to == thread) {
            return job;
        }
    }
    return NULL;
}

static tsi_job *look(const tsi_thread *thread, size_t priorities, bool take)
{
    tsi_mailbox *mailbox = tsi_mailbox_of(thread);
    if (!(tsi_load(&mailbox->occupied) & priorities)) {
        return NULL;
    }
    tsi_job *job = NULL;
    tsi_lock_acquire(&tsi_the_pool.lock);
    for (size_t index = 0; index < TSI_PRIORITIES && !job; index++) {
        const size_t bit = (size_t)1 << index;
        tsi_job_list *list = &mailbox->lists[index];
        tsi_job *previous = NULL;
        job = priorities & bit ? find(list, thread, &previous) : NULL;
        if (job && take) {
            tsi_job_list_remove_after(list, previous);
            tsi_store(&mailbox->occupied, tsi_load(&mailbox->occupied) & ~(list->first ? 0 : bit));
        }
    }
    tsi_lock_release(&tsi_the_pool.lock);
    return job;
}

tsi_job *tsi_mail_take(tsi_thread *thread, size_t priorities) { return look(thread, priorities, true); }

bool tsi_mail_waiting(const tsi_thread *thread, size_t priorities) { return look(thread, priorities, false) != NULL; }
