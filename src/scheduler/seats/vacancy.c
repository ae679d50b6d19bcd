/* A call that ts can neither cut short nor cut up, such as a pattern's block, may be long. Its thread vacates its seat
 * meanwhile, and the timers' thread fills that with a standby if other work would otherwise wait too long. So such a
 * call is a blocking scope that costs next to nothing unless it is needed.
 *
 * A vacant seat is still HELD, and its `vacated_by` is the holder's remote. A compare-and-swap of that to 0 decides who
 * has the seat next: the holder, at the end of the call or when it needs a seat during it, or else the timers' thread.
 * That one does under the pool's lock what tsi_step_away would have done, so a holder that loses takes the lock before
 * it goes on. Vacating releases, and the winner acquires, the seat's deque and caches.
 *
 * A seat that is not vacant looks for work by itself. So the timers' thread must learn only of work that waits while
 * all are vacant. Three parties each write, fence, and read what the others write, so the last of them sees that:
 *
 *   - a holder vacates its seat and sets `has_vacancies`, then looks for work;
 *   - a thread with no seat queues a job or asks for a seat, then reads `has_vacancies`;
 *   - the timers' thread clears that and `watched`, then looks at the seats and for work.
 *
 * The second may outlast the scheduler, and so reads no seat. The third holds `lock`, which stopping waits for. */
#include "scheduler/fairness.h"
#include "scheduler/hooks.h"
#include "scheduler/roles/roles.h"

static tsi_pool *const pool = &tsi_the_pool;

static struct {
    tsi_lock lock;
    tsi_atomic32 watched; /* the most urgent ts_priority that the timers' thread knows to be waiting, or 0 */
} watch;
TSI_FORGET_AT_FORK(watch);

static unsigned count_vacant(void)
{
    unsigned vacant = 0;
    for (unsigned i = 0; i < pool->seat_count; i++) {
        vacant += tsi_load(&pool->seats[i].vacated_by) != 0;
    }
    return vacant;
}

/* TS_PRIORITY_DEFAULT if nothing waits for the seat. */
static ts_priority most_urgent_for(const tsi_seat *seat)
{
    const ts_priority wanted = (ts_priority)tsi_load(&seat->wanted);
    if (!tsi_nobody_idle() || !tsi_work_visible()) {
        return wanted;
    }
    if (tsi_pool_has_more_urgent(TS_PRIORITY_NORMAL)) {
        return TS_PRIORITY_HIGH;
    }
    return tsi_more_urgent(tsi_pool_has_more_urgent(TS_PRIORITY_LOW) ? TS_PRIORITY_NORMAL : TS_PRIORITY_LOW, wanted);
}

static void note_vacancy(void)
{
    if (!tsi_load(&pool->has_vacancies)) {
        tsi_store(&pool->has_vacancies, true);
        tsi_fence();
    }
}

void tsi_watch_vacancies(ts_priority waiting)
{
    if (tsi_priority_word_raise(&watch.watched, waiting)) {
        tsi_wake_timer_thread();
    }
}

/* ---- The holder ---- */

void tsi_seat_vacate(tsi_thread *thread, ts_priority priority)
{
    if (!tsi_can_give_way(thread)) {
        return;
    }
    if (!tsi_seat_pick_up(thread)) {
        (void)tsi_step_away(thread); /* or a seat that it has asked for would be assigned to it, and lie unused */
        return;
    }
    tsi_seat *seat = thread->seat;
    tsi_store(&seat->priority, priority);
    tsi_store32(&seat->unserved_since, tsi_last_look(seat));
    thread->vacated = seat;
    tsi_thread_sit(thread, NULL);
    tsi_store_release(&seat->vacated_by, (uintptr_t)thread->remote); /* with either compare-and-swap */
    tsi_fence();
    note_vacancy();
    const ts_priority waiting = most_urgent_for(seat);
    if (waiting && count_vacant() == pool->seat_count) {
        tsi_watch_vacancies(waiting);
    }
}

void tsi_seat_reclaim_after_all(tsi_thread *thread)
{
    tsi_seat *seat = thread->vacated;
    thread->vacated = NULL;
    if (tsi_cas(&seat->vacated_by, (uintptr_t)thread->remote, 0)) {
        tsi_thread_sit(thread, seat);
        return;
    }
    tsi_pool_lock();
    pool->unseated -= thread->is_counted; /* the winner has counted it */
    thread->is_counted = true;
    thread->is_lending = true; /* likewise */
    tsi_pool_unlock();
}

void tsi_seat_return(tsi_thread *thread, ts_priority priority)
{
    tsi_seat_reclaim(thread);
    if (!thread->seat && tsi_can_give_way(thread)) {
        tsi_seat_request(thread, priority);
    }
}

/* ---- The timers' thread ---- */

/* More urgent work gets every seat that has kept it waiting. Other work gets one, if no seat would look for it. Either
 * needs a thread to spare. Returns how long to wait before the next call. */
static uint64_t fill_overdue(void)
{
    const unsigned vacant = count_vacant();
    if (vacant == 0) {
        return TSI_FOREVER;
    }
    note_vacancy();
    uint64_t next = TSI_FOREVER;
    bool needs_one = vacant == pool->seat_count;
    for (tsi_seat *seat = pool->seats; seat < pool->seats + pool->seat_count; seat++) {
        const ts_priority waiting = most_urgent_for(seat);
        if (!waiting || !tsi_load_acquire(&seat->vacated_by)) {
            continue;
        }
        const ts_priority running = (ts_priority)tsi_load(&seat->priority);
        uint64_t wait = tsi_time_until_due(tsi_load32(&seat->unserved_since), waiting, running);
        if (wait == 0) {
            if ((waiting < running || needs_one) && tsi_can_spare_a_thread(waiting < running)) {
                needs_one = !tsi_seat_fill(seat) && needs_one;
            }
            wait = TSI_LOOP_PATIENCE_NS;
        }
        tsi_priority_word_raise(&watch.watched, waiting);
        next = wait < next ? wait : next;
    }
    return next;
}

uint64_t tsi_fill_vacant_seats(void)
{
    /* A stale 0 is harmless: the thread that it misses has yet to wake the caller. */
    if (!tsi_load32(&watch.watched)) {
        return TSI_FOREVER;
    }
    tsi_store32(&watch.watched, 0);
    tsi_store(&pool->has_vacancies, false);
    tsi_fence();
    tsi_lock_acquire(&watch.lock);
    const uint64_t wait = tsi_load_acquire(&tsi_scheduler_settings.running) ? fill_overdue() : TSI_FOREVER;
    tsi_lock_release(&watch.lock);
    return wait == TSI_FOREVER ? wait : tsi_os_now() + wait;
}

void tsi_vacancies_stop(void)
{
    tsi_lock_acquire(&watch.lock);
    tsi_lock_release(&watch.lock);
}
