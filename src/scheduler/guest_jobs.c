/* Which job a seated guest takes next, and when it should give the seat back. With a job in hand it
 * runs that one and leaves afterwards, so each bout makes progress. */
#include "scheduler/internal.h"

static tsi_pool *const pool = &tsi_the_pool;

static bool nobody_idle(void) { return tsi_load(&pool->idle) == 0; }

tsi_guest *tsi_guest_wanting_seat(void)
{
    TSI_LIST_EACH(node, &pool->guests) {
        if (tsi_guest_at(node)->wants_seat) {
            return tsi_guest_at(node);
        }
    }
    return NULL;
}

static tsi_job *find_any_job(tsi_thread *thread)
{
    tsi_scheduler_settings.poll_timers();
    if (thread->seat->streak + 1 >= TSI_VALVE_PERIOD || tsi_shuffling()) {
        tsi_lock_acquire(&pool->lock);
        thread->guest->leaving = tsi_guest_wanting_seat() != NULL;
        tsi_lock_release(&pool->lock);
    }
    thread->guest->leaving |= tsi_guest_is_called(thread->guest);
    TSI_HOOK(if (tsi_shuffling()) { return tsi_shuffle_pick(thread); });
    return tsi_find_job(thread, true);
}

static tsi_job *find_job_for_standby(tsi_thread *thread)
{
    if (tsi_standby_of(thread->seat) != thread->guest) {
        thread->guest->leaving = true;
        return tsi_mail_take(thread, TSI_ALL_PRIORITIES);
    }
    tsi_job *job = tsi_find_job(thread, true);
    if (job && !nobody_idle() && tsi_work_visible()) {
        tsi_notify(); /* as a worker does that was roused */
    }
    return job;
}

/* Jobs that are not the guest's would hide those under them, so they move to the shared queue. */
static tsi_job *take_local(tsi_thread *thread)
{
    for (;;) {
        tsi_job *job = tsi_deque_pop(&thread->seat->deque, TSI_ANY_JOB);
        if (!job || job->owner == thread->guest->helps) {
            return job;
        }
        tsi_pass_on(thread, job, TS_PRIORITY_NORMAL);
    }
}

/* The guest's own jobs can wake each other for ever, and starve one that lies under them. */
static void surface_oldest(tsi_thread *thread)
{
    tsi_job *job = tsi_deque_take_oldest(&thread->seat->deque, TSI_ANY_JOB);
    if (job) {
        tsi_submit(thread, job, TS_PRIORITY_NORMAL);
    }
}

static bool seat_is_needed(tsi_thread *thread, bool yielded)
{
    tsi_seat *seat = thread->seat;
    if (yielded || tsi_load(&seat->mailbox.occupied)) {
        return true;
    }
    if (++seat->streak >= TSI_VALVE_PERIOD) {
        seat->streak = 0;
        if (nobody_idle()) {
            surface_oldest(thread);
        }
        return nobody_idle() && tsi_shared_work_visible();
    }
    return tsi_queue_has_work(tsi_queue_for(TS_PRIORITY_HIGH)) && nobody_idle();
}

static tsi_job *find_own_job(tsi_thread *thread, bool greedy)
{
    tsi_guest *guest = thread->guest;
    const tsi_filter own = {.owner = guest->helps};
    const bool yielded = guest->yielded;
    guest->yielded = false;

    tsi_job *job = thread->pinned > 0 && !yielded ? tsi_mail_take(thread, TSI_ALL_PRIORITIES) : NULL;
    job = job ? job : tsi_take_shared(TS_PRIORITY_HIGH, own);
    guest->leaving = seat_is_needed(thread, yielded && !job);
    if (job || guest->leaving) {
        return job;
    }
    guest->leaving = tsi_guest_is_called(guest);
    job = take_local(thread);
    job = job ? job : tsi_take_shared(TS_PRIORITY_NORMAL, own);
    job = job ? job : tsi_steal(thread->seat, own, greedy);
    return job ? job : tsi_take_shared(TS_PRIORITY_LOW, own);
}

/* A standby's last job may have handed its seat to another guest. */
static bool is_done(const tsi_guest *guest)
{
    return guest->leaving || tsi_waiter_woken(guest->waiter) || !guest->thread->seat;
}

tsi_job *tsi_guest_find(tsi_thread *thread)
{
    if (is_done(thread->guest)) {
        return NULL;
    }
    if (thread->guest->role == TSI_GUEST_HELPS) {
        return find_own_job(thread, false);
    }
    return thread->guest->role == TSI_GUEST_SERVES ? find_any_job(thread) : find_job_for_standby(thread);
}

tsi_job *tsi_guest_next(tsi_thread *thread)
{
    enum { MISSES_BEFORE_LEAVING = 32, MISSES_WHILE_OTHERS_WAKE = 4096 };
    tsi_guest *guest = thread->guest;
    tsi_job *job = tsi_guest_find(thread);
    tsi_spin spin = tsi_spin_begin();
    for (unsigned misses = 0; !job && guest->helps && !is_done(guest);) {
        const tsi_sighting sighting = tsi_spin_step(&spin);
        if (sighting == TSI_SAW_NOTHING && thread->pinned == 0 && !tsi_load(&thread->seat->mailbox.occupied) &&
            !tsi_guest_is_called(guest)) {
            misses = 0;
            continue;
        }
        job = find_own_job(thread, sighting == TSI_SAW_WORK);
        misses += sighting == TSI_SAW_WORK;
        /* Work that stays in sight and cannot be taken is someone else's, and could use this seat. */
        if (sighting == TSI_SAW_ENOUGH || misses > (nobody_idle() ? MISSES_BEFORE_LEAVING : MISSES_WHILE_OTHERS_WAKE)) {
            break;
        }
    }
    return job;
}
