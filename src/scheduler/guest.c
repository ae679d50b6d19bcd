/* How an outside thread waits.
 *
 * Waking a thread costs tens of microseconds, so a guest that waits for a run or a loop borrows an
 * idle seat and works on that job alone, on a pooled fiber. It gives the seat back when it is woken,
 * when its job has had nothing ready for a brief spin, and when other work needs the seat. Giving it
 * back is tsi_seat_rest, which looks at the queues again. Then the guest parks.
 *
 * A guest that is parked may be needed again: a strand that is pinned to it becomes ready, or with
 * single_threaded any job or timer does. Such a guest is in `pool->guests`, and is poked: a count in
 * its waiter's state changes. It reads that state before it looks for work and parks only on the
 * value that it read, so no poke is lost. Pokes are made under the pool's lock, which keeps the
 * guest from leaving meanwhile.
 *
 * A guest that needs a seat and finds none idle is granted one. With workers it submits a job, and
 * the worker that runs it hands its own seat over. With single_threaded the holder hands the seat
 * over when it is done, or when the valve opens. */
#include "scheduler/internal.h"

static tsi_pool *const pool = &tsi_the_pool;

static tsi_guest *guest_at(tsi_node *node) { return TSI_CONTAINER(node, tsi_guest, among_guests); }

/* ---- Parking ---- */

static void poke(tsi_guest *guest)
{
    if (tsi_add32(&guest->waiter->state, TSI_POKE) & TSI_PARKED) {
        tsi_os_unpark_one(&guest->waiter->state);
    }
}

void tsi_guests_poke(const tsi_thread *thread)
{
    TSI_LIST_EACH(node, &pool->guests) {
        if (!thread || guest_at(node)->thread == thread) {
            poke(guest_at(node));
        }
    }
}

void tsi_timers_changed(void)
{
    tsi_lock_acquire(&pool->lock);
    tsi_guests_poke(NULL);
    tsi_lock_release(&pool->lock);
}

/* Sleeps unless the waiter's state has changed since it was `seen`. */
static void park(tsi_waiter *waiter, unsigned seen, uint64_t deadline)
{
    enum { SPINS = 64 };
    for (int spin = 0; spin < SPINS && tsi_load32(&waiter->state) == seen; spin++) {
        tsi_cpu_relax();
    }
    if (tsi_cas32(&waiter->state, seen, seen | TSI_PARKED)) {
        tsi_os_park(&waiter->state, seen | TSI_PARKED, deadline);
        tsi_add32(&waiter->state, 0U - TSI_PARKED);
    }
}

/* ---- Choosing a job ---- */

static bool nobody_idle(void) { return tsi_load(&pool->idle) == 0; }

static tsi_guest *guest_wanting_seat(void)
{
    TSI_LIST_EACH(node, &pool->guests) {
        if (guest_at(node)->wants_seat) {
            return guest_at(node);
        }
    }
    return NULL;
}

static tsi_job *find_any_job(tsi_thread *thread)
{
    tsi_scheduler_settings.poll_timers();
    if (thread->seat->streak + 1 >= TSI_VALVE_PERIOD) {
        tsi_lock_acquire(&pool->lock);
        thread->guest->leaving = guest_wanting_seat() != NULL;
        tsi_lock_release(&pool->lock);
    }
    return tsi_find_job(thread, true);
}

static tsi_job *take_shared(ts_priority priority, tsi_filter filter)
{
    tsi_queue *queue = tsi_queue_for(priority);
    return tsi_queue_has_work(queue) ? tsi_queue_pop(queue, filter) : NULL;
}

/* Jobs that are not the guest's would hide those under them, so they move to the shared queue. */
static tsi_job *take_local(tsi_thread *thread)
{
    for (;;) {
        tsi_job *job = tsi_deque_pop(&thread->seat->deque, TSI_ANY_JOB);
        if (!job || job->owner == thread->guest->helps) {
            return job;
        }
        if (!tsi_discard_if_spent(job, thread)) {
            tsi_queue_push(tsi_queue_for(TS_PRIORITY_NORMAL), job);
            tsi_fence();
            tsi_notify();
        }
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
    job = job ? job : take_shared(TS_PRIORITY_HIGH, own);
    /* With a job in hand the guest runs that one, and leaves afterwards. */
    guest->leaving = seat_is_needed(thread, yielded && !job);
    if (job || guest->leaving) {
        return job;
    }
    job = take_local(thread);
    job = job ? job : take_shared(TS_PRIORITY_NORMAL, own);
    job = job ? job : tsi_steal(thread->seat, own, greedy);
    return job ? job : take_shared(TS_PRIORITY_LOW, own);
}

static bool is_done(const tsi_guest *guest) { return guest->leaving || tsi_waiter_woken(guest->waiter); }

tsi_job *tsi_guest_find(tsi_thread *thread)
{
    if (is_done(thread->guest)) {
        return NULL;
    }
    return thread->guest->helps ? find_own_job(thread, false) : find_any_job(thread);
}

tsi_job *tsi_guest_next(tsi_thread *thread)
{
    enum { MISSES_BEFORE_LEAVING = 32, MISSES_WHILE_OTHERS_WAKE = 4096 };
    tsi_guest *guest = thread->guest;
    tsi_job *job = tsi_guest_find(thread);
    tsi_spin spin = tsi_spin_begin();
    for (unsigned misses = 0; !job && guest->helps && !is_done(guest);) {
        const tsi_sighting sighting = tsi_spin_step(&spin);
        if (sighting == TSI_SAW_NOTHING && thread->pinned == 0 && !tsi_load(&thread->seat->mailbox.occupied)) {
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

/* ---- Holding a seat ---- */

static void grant(tsi_guest *guest, tsi_seat *seat)
{
    guest->wants_seat = false;
    guest->granted = seat;
    poke(guest);
}

static void give_back(tsi_seat *seat)
{
    tsi_lock_acquire(&pool->lock);
    tsi_guest *heir = pool->guests_serve ? guest_wanting_seat() : NULL;
    if (heir) {
        grant(heir, seat);
    }
    tsi_pool_unlock(heir ? NULL : tsi_seat_rest(seat, TSI_SEAT_LENT));
}

/* Runs jobs on a seat, starting with `first` if there is one, and gives the seat back. False, with
 * nothing run, if there is no stack to run them on. */
static bool work(tsi_guest *guest, tsi_seat *seat, tsi_job *first)
{
    tsi_thread *thread = guest->thread;
    tsi_strand *fiber = tsi_strand_take(seat);
    if (fiber) {
        guest->leaving = false;
        thread->guest = guest;
        thread->handed = first;
        tsi_thread_sit(thread, seat);
        tsi_strand_serve(thread, fiber);
        tsi_thread_sit(thread, NULL);
        thread->guest = NULL;
    }
    give_back(seat);
    return fiber != NULL;
}

static void work_or_die(tsi_guest *guest, tsi_seat *seat)
{
    if (!work(guest, seat, NULL)) {
        tsi_strand_missing();
    }
}

static void hand_seat_over(tsi_job *job, tsi_thread *worker)
{
    tsi_seat *seat = worker->seat;
    tsi_thread_sit(worker, NULL);
    tsi_lock_acquire(&pool->lock);
    tsi_store(&seat->has_pinned, worker->pinned > 0);
    tsi_store32_release(&seat->state, TSI_SEAT_LENT);
    grant(TSI_CONTAINER(job, tsi_guest, seat_request), seat);
    tsi_lock_release(&pool->lock);
}

/* A seat for a guest in `pool->guests`. NULL if it must park until it is granted one. */
static tsi_seat *obtain_seat(tsi_guest *guest)
{
    static const tsi_job_type request_type = {.run = hand_seat_over};
    tsi_lock_acquire(&pool->lock);
    tsi_seat *seat = guest->granted;
    guest->granted = NULL;
    bool request = false;
    if (!seat && !guest->wants_seat && (guest->helps || pool->guests_serve)) {
        seat = tsi_seat_borrow();
        guest->wants_seat = !seat;
        request = !seat && guest->helps;
    }
    tsi_lock_release(&pool->lock);
    if (request) {
        guest->seat_request = (tsi_job){.type = &request_type};
        tsi_submit(guest->thread, &guest->seat_request, TS_PRIORITY_HIGH);
    }
    return seat;
}

/* ---- Waiting ---- */

/* Parks until woken, and works whenever there is something that only a guest can do. With workers
 * that is a pinned strand of the job that it waits for, so it is never woken with a request open. */
static void stay_on_call(tsi_guest *guest)
{
    tsi_lock_acquire(&pool->lock);
    tsi_list_append(&pool->guests, &guest->among_guests);
    tsi_lock_release(&pool->lock);

    for (;;) {
        const unsigned seen = tsi_load32_acquire(&guest->waiter->state);
        if (seen & TSI_WOKEN) {
            break;
        }
        const bool needed = !guest->helps || tsi_mail_waiting(guest->thread, TSI_ALL_PRIORITIES);
        tsi_seat *seat = needed ? obtain_seat(guest) : NULL;
        if (!seat) {
            park(guest->waiter, seen, TSI_FOREVER);
            continue;
        }
        uint64_t (*poll_timers)(void) = tsi_scheduler_settings.poll_timers;
        work_or_die(guest, seat);
        if (!guest->helps && !guest->leaving) {
            park(guest->waiter, seen, poll_timers());
        }
    }

    tsi_lock_acquire(&pool->lock);
    tsi_list_remove(&pool->guests, &guest->among_guests);
    tsi_lock_release(&pool->lock);
    if (guest->granted) {
        give_back(guest->granted);
    }
}

void tsi_guest_wait(tsi_thread *thread, tsi_waiter *waiter, const tsi_wait_plan *plan)
{
    tsi_lock_acquire(&pool->lock);
    const bool serves = pool->guests_serve;
    tsi_seat *seat = plan->helps && !serves ? tsi_seat_borrow() : NULL;
    tsi_lock_release(&pool->lock);

    tsi_guest guest = {.thread = thread, .waiter = waiter, .helps = serves ? TSI_NO_OWNER : plan->helps};
    if (!(seat && work(&guest, seat, plan->first)) && plan->first) {
        tsi_submit(thread, plan->first, plan->first_priority);
    }
    if (serves || (guest.helps && thread->pinned > 0)) {
        stay_on_call(&guest);
        return;
    }
    for (unsigned seen = tsi_load32_acquire(&waiter->state); !(seen & TSI_WOKEN);
         seen = tsi_load32_acquire(&waiter->state)) {
        park(waiter, seen, TSI_FOREVER);
    }
}

void tsi_guest_pump(tsi_thread *thread)
{
    tsi_lock_acquire(&pool->lock);
    tsi_seat *seat = pool->guests_serve ? tsi_seat_borrow() : NULL;
    tsi_lock_release(&pool->lock);
    if (seat) {
        tsi_waiter never_woken = {0};
        work_or_die(&(tsi_guest){.thread = thread, .waiter = &never_woken}, seat);
    }
}
