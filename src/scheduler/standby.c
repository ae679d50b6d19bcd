/* Blocking scopes: a thread that is about to block gives up its seat, and takes one again afterwards.
 *
 * A seat needs somebody to wake for it. That is its worker; or, while the worker is blocked, the
 * standby that covers it, a guest to whom rousing the seat grants it. So a scope wakes nobody unless
 * there is work. A standby that blocks in its turn names another. Any other guest just gives back
 * what it borrowed. The blocked worker's mail waits for it.
 *
 * A worker comes back to its own seat: it dismisses the standby, and sets TSI_RECALL in its mailbox.
 * Like any mail, that makes the holder give the seat back after its present body, and rouses it. A
 * guest comes back as it would for a pinned strand. A dismissed standby covers no other seat until
 * it has stopped working and none of its strands is pinned to it.
 *
 * All of this is under the pool's lock. `seatless` keeps the scheduler from stopping meanwhile. */
#include "scheduler/internal.h"

#include "base/error.h"

#include <ts/threads.h>

static tsi_pool *const pool = &tsi_the_pool;

static tsi_resident *reserve_idle_standby(void)
{
    TSI_LIST_EACH(node, &pool->residents) {
        tsi_resident *resident = TSI_CONTAINER(node, tsi_resident, among_residents);
        const tsi_guest *guest = &resident->guest;
        if (guest->role == TSI_GUEST_STANDS_BY && !resident->reserved && !guest->covers && !guest->engaged) {
            resident->reserved = true;
            return resident;
        }
    }
    return NULL;
}

/* NULL, with the error recorded, if there is none to be had. */
static tsi_resident *reserve_standby(void)
{
    tsi_lock_acquire(&pool->lock);
    tsi_resident *standby = reserve_idle_standby();
    const unsigned number = pool->standby_count;
    const bool grow = !standby && number < TS_MAX_STANDBY_THREADS;
    pool->standby_count += grow;
    tsi_lock_release(&pool->lock);

    if (grow && !(standby = tsi_resident_start(TSI_GUEST_STANDS_BY, number))) {
        tsi_lock_acquire(&pool->lock);
        pool->standby_count--;
        tsi_lock_release(&pool->lock);
    } else if (!standby) {
        tsi_error_record(TS_LIMIT, "all %d standby threads are in use (TS_MAX_STANDBY_THREADS)",
                         TS_MAX_STANDBY_THREADS);
    }
    return standby;
}

static void set_standby(tsi_seat *seat, tsi_guest *standby)
{
    tsi_guest *dismissed = tsi_standby_of(seat);
    if (dismissed) {
        dismissed->covers = NULL;
        if (dismissed->wants_seat) {
            dismissed->wants_seat = false; /* it was waiting for this one, and must now ask for any */
            tsi_guest_poke(dismissed);
        }
    }
    if (standby) {
        standby->covers = seat;
    }
    tsi_store(&seat->standby, (uintptr_t)standby);
}

static bool answers_for_seat(const tsi_thread *thread)
{
    return thread->own_seat || tsi_standby_of(thread->seat) == thread->guest;
}

ts_status tsi_seat_vacate(tsi_thread *thread)
{
    tsi_seat *seat = thread->seat;
    if (!seat || tsi_scheduler_settings.config.single_threaded) {
        return TS_OK;
    }
    tsi_resident *heir = NULL;
    if (answers_for_seat(thread) && !(heir = reserve_standby())) {
        return ts_error_status();
    }
    tsi_lock_acquire(&pool->lock);
    if (heir) {
        heir->reserved = false;
        if (answers_for_seat(thread)) { /* a standby may have been dismissed since */
            set_standby(seat, &heir->guest);
            tsi_store(&seat->has_pinned, false);
        }
    }
    pool->seatless++;
    thread->vacated = true;
    tsi_thread_sit(thread, NULL);
    tsi_pool_unlock(tsi_seat_rest(seat, thread->own_seat ? TSI_SEAT_BUSY : TSI_SEAT_LENT));
    return TS_OK;
}

static void recall(tsi_thread *worker)
{
    tsi_seat *seat = worker->own_seat;
    tsi_lock_acquire(&pool->lock);
    set_standby(seat, NULL);
    tsi_store(&seat->has_pinned, true); /* so that nobody borrows it again */
    tsi_store(&seat->mailbox.occupied, tsi_load(&seat->mailbox.occupied) | TSI_RECALL);
    if (tsi_load32(&seat->state) == TSI_SEAT_ASLEEP) {
        (void)tsi_seat_rouse(seat); /* its worker is the caller, who is not parked */
    }
    tsi_lock_release(&pool->lock);
    tsi_seat_regain(worker);
}

void tsi_seat_reclaim(tsi_thread *thread)
{
    if (thread->own_seat) {
        recall(thread);
    } else {
        tsi_thread_sit(thread, tsi_guest_await_seat(thread->guest));
    }
    thread->vacated = false;

    tsi_lock_acquire(&pool->lock);
    if (thread->own_seat) {
        tsi_atomic *occupied = &thread->own_seat->mailbox.occupied;
        tsi_store(occupied, tsi_load(occupied) - TSI_RECALL);
    }
    pool->seatless--;
    tsi_lock_release(&pool->lock);
    if (tsi_work_visible()) {
        tsi_notify(); /* a submitter may have counted on this seat */
    }
}
