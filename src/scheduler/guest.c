/* How an outside thread waits.
 *
 * Waking a thread costs tens of microseconds, so a guest that waits for a run or a loop borrows an
 * idle seat and works on that job alone, on a pooled fiber. It gives the seat back when it is woken,
 * when its job has had nothing ready for a brief spin, and when other work needs the seat. Giving it
 * back is tsi_seat_rest, which looks at the queues again. Then the guest parks.
 *
 * A guest that is parked may be needed again: for its post, for a strand that is pinned to it, for
 * the seat that it covers, or with single_threaded for any job or timer. Such a guest is in
 * `pool->guests`, and is poked: a count in its waiter's state changes. It reads that state before it
 * looks for work and parks only on the value that it read, so no poke is lost. Pokes are made under
 * the pool's lock, which keeps the guest from leaving meanwhile.
 *
 * A guest that needs a seat and finds none idle is granted one. With workers it submits a job, and
 * the worker that runs it hands its own seat over. With single_threaded the holder hands the seat
 * over when it is done, or when the valve opens. */
#include "scheduler/internal.h"

static tsi_pool *const pool = &tsi_the_pool;

/* ---- Parking ---- */

void tsi_guest_poke(tsi_guest *guest)
{
    if (tsi_add32(&guest->waiter->state, TSI_POKE) & TSI_PARKED) {
        tsi_os_unpark_one(&guest->waiter->state);
    }
}

void tsi_guests_poke(const tsi_thread *thread)
{
    TSI_LIST_EACH(node, &pool->guests) {
        if (!thread || tsi_guest_at(node)->thread == thread) {
            tsi_guest_poke(tsi_guest_at(node));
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
        tsi_park_under_net(&waiter->state, seen | TSI_PARKED, deadline);
        tsi_add32(&waiter->state, 0U - TSI_PARKED);
    }
}

/* ---- Holding a seat ---- */

void tsi_guest_grant(tsi_guest *guest, tsi_seat *seat)
{
    guest->wants_seat = false;
    guest->engaged = true;
    guest->granted = seat;
    tsi_guest_poke(guest);
}

static void give_back(tsi_seat *seat)
{
    tsi_lock_acquire(&pool->lock);
    tsi_guest *heir = pool->guests_serve ? tsi_guest_wanting_seat() : NULL;
    if (heir) {
        tsi_guest_grant(heir, seat);
    }
    tsi_pool_unlock(heir ? NULL : tsi_seat_rest(seat, TSI_SEAT_LENT));
}

/* Runs jobs on a seat, starting with `first` if there is one, and gives the seat back. False, with
 * nothing run, if there is no stack to run them on. */
static bool work(tsi_guest *guest, tsi_seat *seat, tsi_job *first)
{
    tsi_thread *thread = guest->thread;
    guest->leaving = false;
    thread->guest = guest;
    thread->handed = first;
    tsi_thread_sit(thread, seat);
    const bool served = tsi_strand_serve(thread);
    seat = thread->seat; /* after a blocking scope it may be another */
    tsi_thread_sit(thread, NULL);
    thread->handed = NULL;
    thread->guest = NULL;
    if (seat) {
        give_back(seat);
    }
    TSI_NET_HOOK(if (thread->pinned > 0) { tsi_on_guest_leaves_strands(); });
    return served;
}

static void work_or_die(tsi_guest *guest, tsi_seat *seat)
{
    if (!work(guest, seat, NULL)) {
        tsi_strand_missing();
    }
}

static void hand_seat_over(tsi_job *job, tsi_thread *holder)
{
    tsi_seat *seat = holder->seat;
    tsi_guest *guest = TSI_CONTAINER(job, tsi_guest, seat_request);
    tsi_lock_acquire(&pool->lock);
    if (guest->at_post) {
        guest->wants_seat = false; /* it asks again when it has done there */
        tsi_lock_release(&pool->lock);
        return;
    }
    tsi_thread_sit(holder, NULL);
    if (holder->own_seat) {
        tsi_store(&seat->has_pinned, holder->pinned > 0);
    }
    tsi_store32_release(&seat->state, TSI_SEAT_LENT);
    tsi_guest_grant(guest, seat);
    tsi_lock_release(&pool->lock);
}

/* The pool's lock is held. True if the guest must submit its request. */
static bool ask_for_seat(tsi_guest *guest)
{
    if (guest->covers) {
        guest->wants_seat = true;
        if (tsi_load32(&guest->covers->state) == TSI_SEAT_ASLEEP) {
            tsi_seat_rouse(guest->covers);
        }
        return false;
    }
    if (guest->role == TSI_GUEST_SERVES && !pool->guests_serve) {
        return false; /* the scheduler has stopped */
    }
    guest->granted = tsi_seat_borrow();
    guest->wants_seat = !guest->granted;
    return guest->wants_seat && guest->role != TSI_GUEST_SERVES;
}

/* A seat that the guest has been granted, or else, if it `needs` one, any that is idle. After NULL it
 * is poked when it is granted one. */
static tsi_seat *obtain_seat(tsi_guest *guest, bool needs)
{
    static const tsi_job_type request_type = {.run = hand_seat_over};
    tsi_lock_acquire(&pool->lock);
    const bool request = needs && !guest->granted && !guest->wants_seat && ask_for_seat(guest);
    tsi_seat *seat = guest->granted;
    guest->granted = NULL;
    guest->engaged = seat || guest->thread->fiber || guest->thread->pinned > 0;
    tsi_lock_release(&pool->lock);
    if (request) {
        guest->seat_request = (tsi_job){.type = &request_type};
        tsi_submit(guest->thread, &guest->seat_request, TS_PRIORITY_HIGH);
    }
    return seat;
}

tsi_seat *tsi_guest_await_seat(tsi_guest *guest)
{
    for (;;) {
        const unsigned seen = tsi_load32_acquire(&guest->waiter->state);
        tsi_seat *seat = obtain_seat(guest, true);
        if (seat) {
            return seat;
        }
        park(guest->waiter, seen, TSI_FOREVER);
    }
}

/* ---- Waiting ---- */

/* After work at its post, a helper returns to what it waits for if a seat is idle. */
static tsi_seat *borrow_again(const tsi_guest *guest)
{
    tsi_lock_acquire(&pool->lock);
    tsi_seat *seat = guest->helps && !guest->wants_seat && !guest->granted ? tsi_seat_borrow() : NULL;
    tsi_lock_release(&pool->lock);
    return seat;
}

/* A guest with workers asks for a seat only for a pinned strand, which is part of what it waits for.
 * So it is never woken with a request open. */
void tsi_guest_stay_on_call(tsi_guest *guest)
{
    const bool serves = guest->role == TSI_GUEST_SERVES;
    tsi_lock_acquire(&pool->lock);
    tsi_list_append(&pool->guests, &guest->among_guests);
    tsi_lock_release(&pool->lock);

    for (unsigned seen; !((seen = tsi_load32_acquire(&guest->waiter->state)) & TSI_WOKEN);) {
        const bool served_post = tsi_post_serve(guest);
        if (served_post && tsi_waiter_woken(guest->waiter)) {
            break;
        }
        tsi_seat *seat = obtain_seat(guest, serves || tsi_mail_waiting(guest->thread, TSI_ALL_PRIORITIES));
        seat = !seat && served_post ? borrow_again(guest) : seat;
        uint64_t deadline = TSI_FOREVER;
        if (seat) {
            uint64_t (*poll_timers)(void) = tsi_scheduler_settings.poll_timers;
            work_or_die(guest, seat);
            deadline = serves ? poll_timers() : deadline;
        }
        if (!served_post && (!seat || (serves && !guest->leaving))) {
            park(guest->waiter, seen, deadline);
        }
    }

    tsi_lock_acquire(&pool->lock);
    tsi_list_remove(&pool->guests, &guest->among_guests);
    tsi_lock_release(&pool->lock);
    if (guest->granted) {
        give_back(guest->granted);
    }
}

/* The pool's lock is held. */
static tsi_guest outside_guest(tsi_thread *thread, tsi_waiter *waiter, tsi_owner helps)
{
    return (tsi_guest){
        .thread = thread,
        .waiter = waiter,
        .role = pool->guests_serve ? TSI_GUEST_SERVES : TSI_GUEST_HELPS,
        .helps = pool->guests_serve ? TSI_NO_OWNER : helps,
        .post = thread == pool->main_thread ? &pool->main_mail : NULL,
    };
}

void tsi_guest_wait(tsi_thread *thread, tsi_waiter *waiter, const tsi_wait_plan *plan)
{
    tsi_lock_acquire(&pool->lock);
    tsi_guest guest = outside_guest(thread, waiter, plan->helps);
    tsi_seat *seat = guest.helps ? tsi_seat_borrow() : NULL;
    tsi_lock_release(&pool->lock);

    if (!(seat && work(&guest, seat, plan->first)) && plan->first) {
        tsi_submit(thread, plan->first, plan->first_priority);
    }
    if (!tsi_waiter_woken(waiter) &&
        (guest.role == TSI_GUEST_SERVES || guest.post || (guest.helps && thread->pinned > 0))) {
        tsi_guest_stay_on_call(&guest);
    }
    for (unsigned seen; !((seen = tsi_load32_acquire(&waiter->state)) & TSI_WOKEN);) {
        park(waiter, seen, TSI_FOREVER);
    }
}

void tsi_guest_pump(tsi_thread *thread)
{
    tsi_waiter never_woken = {0};
    for (bool again = true; again;) {
        tsi_lock_acquire(&pool->lock);
        tsi_guest guest = outside_guest(thread, &never_woken, TSI_NO_OWNER);
        tsi_seat *seat = pool->guests_serve ? tsi_seat_borrow() : NULL;
        tsi_lock_release(&pool->lock);
        if (seat) {
            work_or_die(&guest, seat);
        }
        again = tsi_post_serve(&guest);
    }
}
