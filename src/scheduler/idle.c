/* How seats go idle, wake and change hands: an eventcount with a parking word for each seat.
 *
 *   BUSY      Its worker holds it.
 *   SPINNING  Nobody holds it. Its worker is watching for work, or has been told to.
 *   ASLEEP    Nobody holds it. Its worker is parked on `state`.
 *   LENT      A guest holds it. Its worker is parked, and wake-ups pass it over.
 *   STOPPED   The scheduler has stopped, and its worker exits.
 *
 * The worker alone moves BUSY <-> SPINNING, with no lock. Every move to or from ASLEEP or LENT is
 * under the pool's lock. Leaving SPINNING is a compare-and-swap, since a guest competes for it. Each
 * move releases, and each new holder acquires, the seat's deque and caches.
 *
 * `idle` counts the SPINNING and the ASLEEP seats. No job is stranded, because of two rules:
 *
 *   1. A submitter publishes, fences, and reads `idle`. If nobody spins it rouses a sleeper, which
 *      counts as a spinner from then on, so that a burst of submissions pays for one wake-up.
 *   2. Whoever removes a spinner or adds a sleeper fences, looks for jobs, and on seeing one that
 *      it does not take, acts as its submitter.
 *
 * By the two fences, either the submitter sees the change to `idle` or the changer sees the job. If
 * there is neither spinner nor sleeper, every seat is held, and each holder looks when it is done.
 *
 * With more workers than CPUs, one more awake would only take a core from another. A spinner that
 * finds the pool so crowded naps instead, and still counts as a spinner, so that nobody is woken. It
 * stops for any job that has lain still through a whole nap. One napper is enough; others sleep.
 *
 * With single_threaded the one seat has no worker. It is ASLEEP or LENT, and to rouse it is to poke
 * the guests. To rouse a seat whose worker is in a blocking scope is to lend it to its standby. */
#include "scheduler/internal.h"

static tsi_pool *const pool = &tsi_the_pool;

static size_t spinners(void) { return tsi_load(&pool->idle) % TSI_SLEEPER; }

static void change_idle(ptrdiff_t change)
{
    tsi_add(&pool->idle, (size_t)change);
    tsi_fence_after_update(); /* with the submitter's fence */
}

/* ---- Under the pool's lock ---- */

void tsi_pool_unlock(tsi_seat *roused)
{
    tsi_lock_release(&pool->lock);
    if (roused) {
        tsi_os_unpark_one(&roused->state);
    }
}

tsi_seat *tsi_seat_rouse(tsi_seat *seat)
{
    if (tsi_scheduler_settings.config.single_threaded) {
        tsi_guests_poke(NULL);
        return NULL;
    }
    tsi_list_remove(&pool->sleepers, &seat->among_sleepers);
    if (tsi_standby_of(seat)) {
        change_idle(-TSI_SLEEPER);
        tsi_store32_release(&seat->state, TSI_SEAT_LENT);
        tsi_guest_grant(tsi_standby_of(seat), seat);
        return NULL;
    }
    change_idle(TSI_SPINNER - TSI_SLEEPER);
    tsi_store32_release(&seat->state, TSI_SEAT_SPINNING);
    return seat;
}

static tsi_seat *rouse_unless_spinning(void)
{
    tsi_node *latest = pool->sleepers.first;
    return latest && spinners() == 0 ? tsi_seat_rouse(TSI_CONTAINER(latest, tsi_seat, among_sleepers)) : NULL;
}

bool tsi_pool_drained(void)
{
    if (tsi_load(&pool->idle) != (size_t)pool->seat_count * TSI_SLEEPER || pool->seatless > 0 ||
        tsi_load(&pool->main_mail.occupied) || tsi_load(&pool->background_mail.occupied)) {
        return false;
    }
    size_t pending = tsi_load(&pool->outside_pending);
    for (unsigned i = 0; i < pool->seat_count; i++) {
        pending += tsi_load(&pool->seats[i].pending);
    }
    return pending == 0 && !tsi_work_visible();
}

void tsi_pool_wake_drainer(void)
{
    if (pool->drainer && tsi_pool_drained()) {
        tsi_waiter_wake(pool->drainer, TS_PRIORITY_DEFAULT);
        pool->drainer = NULL;
    }
}

static bool must_stay_awake(const tsi_seat *seat)
{
    const ts_scheduler_config *config = &tsi_scheduler_settings.config;
    if (tsi_standby_of(seat)) {
        return tsi_standby_of(seat)->wants_seat;
    }
    return tsi_load(&seat->mailbox.occupied) ||
           (config->idle_policy == TS_IDLE_SPIN && !config->single_threaded && !tsi_load(&pool->draining));
}

tsi_seat *tsi_seat_rest(tsi_seat *seat, tsi_seat_state from)
{
    if (!tsi_cas32(&seat->state, from, TSI_SEAT_ASLEEP)) {
        return NULL; /* a guest took it from its spinner */
    }
    tsi_list_insert_after(&pool->sleepers, NULL, &seat->among_sleepers);
    change_idle(TSI_SLEEPER - (from == TSI_SEAT_SPINNING ? TSI_SPINNER : 0));
    if (must_stay_awake(seat) || (spinners() == 0 && tsi_work_visible())) {
        return tsi_seat_rouse(seat);
    }
    tsi_pool_wake_drainer();
    return NULL;
}

/* A worker keeps its seat for its pinned strands, which no guest could run. */
static bool may_lend(const tsi_seat *seat) { return !tsi_load(&seat->has_pinned); }

tsi_seat *tsi_seat_borrow(void)
{
    /* A sleeper's seat first: a spinner is more use as a helper. */
    TSI_LIST_EACH(node, &pool->sleepers) {
        tsi_seat *seat = TSI_CONTAINER(node, tsi_seat, among_sleepers);
        if (may_lend(seat)) {
            tsi_list_remove(&pool->sleepers, node);
            change_idle(-TSI_SLEEPER);
            tsi_store32_release(&seat->state, TSI_SEAT_LENT);
            return seat;
        }
    }
    /* A spinner that has work in sight keeps its seat, or a guest that came back often enough could
     * keep it from ever starting. */
    if (spinners() == 0 || tsi_work_visible()) {
        return NULL;
    }
    for (unsigned i = 0; i < pool->seat_count; i++) {
        tsi_seat *seat = &pool->seats[i];
        if (tsi_load32(&seat->state) == TSI_SEAT_SPINNING && may_lend(seat) &&
            tsi_cas32(&seat->state, TSI_SEAT_SPINNING, TSI_SEAT_LENT)) {
            change_idle(-TSI_SPINNER);
            tsi_seat *roused = tsi_work_visible() ? rouse_unless_spinning() : NULL;
            if (roused) {
                tsi_os_unpark_one(&roused->state);
            }
            return seat;
        }
    }
    return NULL;
}

/* ---- Submitters ---- */

void tsi_wake_one(void)
{
    tsi_lock_acquire(&pool->lock);
    tsi_pool_unlock(rouse_unless_spinning());
}

/* ---- Workers ---- */

static void rest(tsi_seat *seat, tsi_seat_state from)
{
    tsi_lock_acquire(&pool->lock);
    (void)tsi_seat_rest(seat, from); /* it can rouse only the caller, who is not parked */
    tsi_lock_release(&pool->lock);
}

static void leave_seat(tsi_thread *thread)
{
    tsi_seat *seat = thread->seat;
    tsi_thread_sit(thread, NULL);
    tsi_store(&seat->has_pinned, thread->pinned > 0);
    const size_t cap = pool->spinner_cap + (tsi_load(&pool->napper) != 0);
    for (size_t idle = tsi_load(&pool->idle); idle % TSI_SLEEPER < cap; idle = tsi_load(&pool->idle)) {
        if (tsi_cas(&pool->idle, idle, idle + TSI_SPINNER)) {
            tsi_store32_release(&seat->state, TSI_SEAT_SPINNING);
            return;
        }
    }
    rest(seat, TSI_SEAT_BUSY);
}

static bool is_crowded(const tsi_seat *seat)
{
    const size_t resting = tsi_load(&pool->idle) / TSI_SLEEPER + (tsi_load(&pool->napper) != 0);
    const size_t others_awake = pool->seat_count - resting - (tsi_load(&pool->napper) != (uintptr_t)seat);
    return (ptrdiff_t)others_awake >= (ptrdiff_t)pool->crowd && !tsi_load(&seat->mailbox.occupied) &&
           !tsi_load(&pool->draining) && tsi_load32(&seat->state) == TSI_SEAT_SPINNING;
}

static void stay_out_of_crowd(tsi_seat *seat)
{
    enum { NAP_NS = 250000 };
    if (!tsi_cas(&pool->napper, 0, (uintptr_t)seat)) {
        rest(seat, TSI_SEAT_SPINNING);
        return;
    }
    for (tsi_any_job_lay_still(); is_crowded(seat);) {
        tsi_os_park(&seat->state, TSI_SEAT_SPINNING, tsi_os_now() + NAP_NS);
        if (tsi_any_job_lay_still()) {
            break;
        }
    }
    tsi_store_release(&pool->napper, 0);
}

static void give_up_spinning(tsi_seat *seat)
{
    rest(seat, TSI_SEAT_SPINNING);
    tsi_seat *napper = (tsi_seat *)tsi_load(&pool->napper);
    if (napper) {
        tsi_os_unpark_one(&napper->state); /* there is room for it now */
    }
}

/* Spins while the seat is SPINNING. True if there is work and the worker holds the seat again. */
static bool spin_for_seat(tsi_seat *seat)
{
    const bool for_ever = tsi_scheduler_settings.config.idle_policy == TS_IDLE_SPIN;
    if (pool->crowd > 0 && is_crowded(seat)) {
        stay_out_of_crowd(seat);
    }
    tsi_spin spin = tsi_spin_begin();
    while (tsi_load32(&seat->state) == TSI_SEAT_SPINNING) {
        const tsi_sighting sighting = tsi_load(&seat->mailbox.occupied) ? TSI_SAW_WORK : tsi_spin_step(&spin);
        if (sighting == TSI_SAW_WORK) {
            if (tsi_cas32(&seat->state, TSI_SEAT_SPINNING, TSI_SEAT_BUSY)) {
                change_idle(-TSI_SPINNER);
                return true;
            }
        } else if ((sighting == TSI_SAW_ENOUGH && !for_ever) || tsi_load(&pool->draining)) {
            give_up_spinning(seat);
        }
    }
    return false;
}

static void sleep_while(tsi_seat *seat, tsi_seat_state state)
{
    const ts_profiler *profiler = tsi_scheduler_settings.config.profiler;
    if (profiler && profiler->worker_sleep) {
        profiler->worker_sleep(seat->index, profiler->user);
    }
    tsi_os_park(&seat->state, state, TSI_FOREVER);
    if (profiler && profiler->worker_wake) {
        profiler->worker_wake(seat->index, profiler->user);
    }
}

bool tsi_seat_regain(tsi_thread *thread)
{
    tsi_seat *seat = thread->own_seat;
    for (;;) {
        const unsigned state = tsi_load32_acquire(&seat->state);
        if (state == TSI_SEAT_STOPPED) {
            return false;
        }
        if (state != TSI_SEAT_SPINNING) {
            sleep_while(seat, (tsi_seat_state)state);
        } else if (spin_for_seat(seat)) {
            tsi_thread_sit(thread, seat);
            return true;
        }
    }
}

static TSI_NOINLINE tsi_job *wait_for_job(tsi_thread *thread)
{
    for (unsigned misses = 0;; tsi_back_off(&misses)) {
        if (thread->seat) {
            leave_seat(thread);
        }
        if (!tsi_seat_regain(thread)) {
            return NULL;
        }
        tsi_job *job = tsi_find_job(thread, true);
        if (job) {
            const bool hand_off = tsi_scheduler_settings.config.idle_policy == TS_IDLE_HANDOFF;
            if (tsi_load(&pool->idle) != 0 && (hand_off || tsi_work_visible())) {
                tsi_notify();
            }
            return job;
        }
    }
}

tsi_job *tsi_worker_next(tsi_thread *thread)
{
    /* The last job may have handed the seat to a guest. */
    tsi_job *job = thread->seat ? tsi_find_job(thread, false) : NULL;
    return job ? job : wait_for_job(thread);
}
