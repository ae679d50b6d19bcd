/* Jobs for particular threads: those with an affinity, and pinned strands on their way back.
 *
 * A worker has a mailbox of its own. Posting and a seat's going to sleep are both under the pool's
 * lock, so either the sleeper sees the mail or the poster sees the sleeper. A spinning worker polls
 * its mailbox, and a guest gives back a seat whose mailbox has something. Outside threads share one
 * for their pinned strands, because they may exit at any time and leave nothing to post to.
 *
 * The main thread's mailbox and the background pool's are posts: guests serve them with no seat, so
 * they never wait for a busy worker. A poster calls one guest that is not `called` already. A guest
 * stops being so only in the locked look that finds nothing for it, so no job is overlooked. */
#include "scheduler/internal.h"

static tsi_pool *const pool = &tsi_the_pool;
static const ts_scheduler_config *const config = &tsi_scheduler_settings.config;

static const tsi_thread *addressee_of(tsi_job *job)
{
    const tsi_strand *strand = tsi_strand_resumed_by(job);
    return strand ? strand->pinned_to : NULL;
}

/* ---- Posting ---- */

static void call_one_guest(const tsi_mailbox *post)
{
    TSI_LIST_EACH(node, &pool->guests) {
        tsi_guest *guest = tsi_guest_at(node);
        if (guest->post == post && !guest->called) {
            guest->called = true;
            tsi_guest_poke(guest);
            return;
        }
    }
}

void tsi_mail_post(tsi_mailbox *mailbox, tsi_job *job, ts_priority priority)
{
    tsi_seat *roused = NULL;
    tsi_lock_acquire(&pool->lock);
    tsi_job_list_append(&mailbox->lists[tsi_priority_index(priority)], job);
    tsi_store(&mailbox->occupied, tsi_load(&mailbox->occupied) | tsi_priority_bit(priority));
    if (mailbox != &pool->guest_mail && mailbox != &pool->main_mail && mailbox != &pool->background_mail) {
        tsi_seat *seat = TSI_CONTAINER(mailbox, tsi_seat, mailbox);
        roused = tsi_load32(&seat->state) == TSI_SEAT_ASLEEP && !tsi_standby_of(seat) ? tsi_seat_rouse(seat) : NULL;
    } else if (addressee_of(job)) {
        tsi_guests_poke(addressee_of(job));
    } else {
        call_one_guest(mailbox);
    }
    tsi_pool_unlock(roused);
}

const char *tsi_place_complaint(tsi_place place)
{
    if (place == TS_AFFINITY_BACKGROUND && config->background_workers == 0) {
        return "TS_AFFINITY_BACKGROUND needs background_workers in the scheduler's config";
    }
    return place >= TS_AFFINITY_WORKER + tsi_slot_count() ? "the worker is not below ts_worker_count()" : NULL;
}

void tsi_submit_to(tsi_thread *thread, tsi_job *job, ts_priority priority, tsi_place place)
{
    if (place == TS_AFFINITY_MAIN) {
        tsi_mail_post(&pool->main_mail, job, priority);
    } else if (place == TS_AFFINITY_ANY || config->single_threaded) {
        tsi_submit(thread, job, priority);
    } else if (place == TS_AFFINITY_BACKGROUND) {
        tsi_mail_post(&pool->background_mail, job, priority);
    } else {
        tsi_mail_post(&pool->seats[(unsigned)(place - TS_AFFINITY_WORKER) % pool->seat_count].mailbox, job, priority);
    }
}

bool tsi_in_background(const tsi_thread *thread) { return thread->post == &pool->background_mail; }

/* ---- Taking ---- */

/* The first job in the list that the thread may run, with its predecessor. */
static tsi_job *find(const tsi_job_list *list, const tsi_thread *thread, tsi_job **previous)
{
    *previous = NULL;
    for (tsi_job *job = list->first; job; *previous = job, job = job->next) {
        if (!addressee_of(job) || addressee_of(job) == thread) {
            return job;
        }
    }
    return NULL;
}

/* The pool's lock is held. */
static tsi_job *look_locked(tsi_mailbox *mailbox, const tsi_thread *thread, size_t priorities, bool take)
{
    /* Now and then the search starts lower down, so that no priority starves. */
    const unsigned streak = take ? ++mailbox->streak : 1;
    const size_t start = streak % TSI_VALVE_PERIOD == 0 ? streak / TSI_VALVE_PERIOD : 0;
    tsi_job *job = NULL;
    for (size_t step = 0; step < TSI_PRIORITIES && !job; step++) {
        const size_t index = (start + step) % TSI_PRIORITIES;
        const size_t bit = (size_t)1 << index;
        tsi_job_list *list = &mailbox->lists[index];
        tsi_job *previous = NULL;
        job = priorities & bit ? find(list, thread, &previous) : NULL;
        if (job && take) {
            tsi_job_list_remove_after(list, previous);
            tsi_store(&mailbox->occupied, tsi_load(&mailbox->occupied) & ~(list->first ? 0 : bit));
        }
    }
    return job;
}

static tsi_job *look(const tsi_thread *thread, size_t priorities, bool take)
{
    tsi_mailbox *mailbox = tsi_mailbox_of(thread);
    if (!(tsi_load(&mailbox->occupied) & priorities)) {
        return NULL;
    }
    tsi_lock_acquire(&pool->lock);
    tsi_job *job = look_locked(mailbox, thread, priorities, take);
    tsi_lock_release(&pool->lock);
    return job;
}

tsi_job *tsi_mail_take(tsi_thread *thread, size_t priorities) { return look(thread, priorities, true); }

bool tsi_mail_waiting(const tsi_thread *thread, size_t priorities) { return look(thread, priorities, false) != NULL; }

#if TS_ENABLED_RULES & TS_RULE_DEADLOCK_NET
bool tsi_guest_has_mail(const tsi_thread *thread)
{
    tsi_lock_acquire(&pool->lock);
    const bool found = look_locked(&pool->guest_mail, thread, TSI_ALL_PRIORITIES, false) != NULL;
    tsi_lock_release(&pool->lock);
    return found;
}
#endif

/* ---- Serving a post ---- */

tsi_job *tsi_post_next(tsi_thread *thread)
{
    tsi_guest *guest = thread->guest;
    if (guest->budget == 0 || tsi_waiter_woken(guest->waiter)) {
        return NULL;
    }
    guest->budget--;
    return tsi_mail_take(thread, TSI_ALL_PRIORITIES);
}

bool tsi_post_serve(tsi_guest *guest)
{
    if (!guest->post) {
        return false;
    }
    tsi_thread *thread = guest->thread;
    tsi_lock_acquire(&pool->lock);
    const bool has_work = look_locked(guest->post, thread, TSI_ALL_PRIORITIES, false) != NULL;
    guest->called = has_work;
    const bool serves = has_work && !guest->granted; /* a seat comes first: others may be waiting for it */
    guest->at_post = serves;
    pool->seatless += serves;
    tsi_lock_release(&pool->lock);
    if (!serves) {
        return false;
    }

    guest->budget = TSI_VALVE_PERIOD;
    thread->guest = guest;
    thread->post = guest->post;
    if (!tsi_strand_serve(thread)) {
        tsi_strand_missing();
    }
    thread->post = NULL;
    thread->guest = NULL;

    tsi_lock_acquire(&pool->lock);
    guest->at_post = false;
    pool->seatless--;
    tsi_pool_wake_drainer();
    tsi_lock_release(&pool->lock);
    return true;
}
