/* How a keeper goes from work to spinning to sleep. The states are those of seats.c.
 *
 * A keeper that runs out of work makes its seat SPINNING with no lock. So it may just have been replaced as
 * the keeper, or have missed a request. That is safe because whoever spins on a seat stays until it is no
 * longer SPINNING: if in doubt it takes the seat, and then deals with it as any holder does.
 *
 * Only a few seats may be SPINNING at once, and each change to that is a write to one word. So in a large pool the
 * other keepers first *linger*: they watch for work and keep their seats HELD. The rules of seats.c take them for busy.
 * So if seats sleep and none is SPINNING, one of them starts to spin, which spares the next submitter a wake-up.
 *
 * A keeper that watches in either way can be *invited*. It moves its seat's `invitation` from TSI_NOT_INVITABLE
 * to TSI_INVITABLE, and anyone may replace that with a job. Only the same keeper moves it back, and it then
 * has any job that was there. All but that last store are compare-and-swaps. It also moves it back for as long as it
 * yields its core, since nobody else could take the job. If its seat has gone meanwhile, it passes the job on. The pool
 * is never at rest meanwhile: an invitation counts as work, and a keeper with no seat counts itself as unseated before
 * it takes that away.
 *
 * With more workers than CPUs, one more awake would only take a core from another. A spinner that finds the
 * pool so crowded pauses instead, and still counts as a spinner, so that nobody is woken. It stops for any job
 * that has lain still through a whole pause. One paused spinner is enough; the others sleep. */
#include "scheduler/dispatch.h"

static tsi_pool *const pool = &tsi_the_pool;

/* False if that many spin already. */
static bool start_spinning(tsi_thread *thread, size_t cap)
{
    tsi_seat *seat = thread->seat;
    if (seat != tsi_seat_kept_by(thread->remote) || thread->is_counted || tsi_load(&seat->wanted)) {
        return false;
    }
    for (size_t idle = tsi_load(&pool->idle); idle % TSI_SLEEPER < cap; idle = tsi_load(&pool->idle)) {
        if (tsi_cas(&pool->idle, idle, idle + TSI_SPINNER)) {
            tsi_thread_sit(thread, NULL);
            tsi_store32_release(&seat->state, TSI_SEAT_SPINNING);
            return true;
        }
    }
    return false;
}

static void stop_spinning(tsi_seat *seat)
{
    tsi_pool_lock();
    if (tsi_seat_take_spinning(seat)) {
        tsi_seat_put_down(seat);
    }
    tsi_pool_unlock();
}

static bool is_needed(const tsi_seat *seat, const tsi_remote *remote)
{
    return tsi_mailbox_has_work(&remote->mailbox) || tsi_load(&seat->wanted) || tsi_seat_kept_by(remote) != seat;
}

static bool is_crowded(const tsi_seat *seat, const tsi_remote *remote)
{
    const size_t resting = tsi_load(&pool->idle) / TSI_SLEEPER + (tsi_load(&pool->paused) != 0);
    const size_t others_awake = pool->seat_count - resting - (tsi_load(&pool->paused) != (uintptr_t)remote);
    return (ptrdiff_t)others_awake >= (ptrdiff_t)pool->cpu_limit && !is_needed(seat, remote) &&
           !tsi_load(&pool->draining) && tsi_load32(&seat->state) == TSI_SEAT_SPINNING;
}

static void pause_while_crowded(tsi_seat *seat, tsi_remote *remote)
{
    enum { PAUSE_NS = 250000 };
    if (!tsi_cas(&pool->paused, 0, (uintptr_t)remote)) {
        stop_spinning(seat);
        return;
    }
    tsi_any_job_lay_still();
    for (unsigned seen = tsi_parker_read(&remote->parker); is_crowded(seat, remote);
         seen = tsi_parker_read(&remote->parker)) {
        tsi_park(&remote->parker, seen, tsi_os_now() + PAUSE_NS);
        if (tsi_any_job_lay_still()) {
            break;
        }
    }
    tsi_store_release(&pool->paused, 0);
}

/* ---- Invitations ---- */

/* A thread with suspended bodies might have to delegate the job. */
static tsi_spin begin_watching(const tsi_thread *thread, tsi_seat *seat)
{
    tsi_spin spin = tsi_spin_begin(seat);
    spin.lost_races = thread->lost_races;
    if (thread->resident_bodies == 0 && tsi_cas(&seat->invitation, TSI_NOT_INVITABLE, TSI_INVITABLE)) {
        spin.invitation = &seat->invitation;
    }
    return spin;
}

/* The job's line then arrives while the keeper takes its seat. */
static bool is_invited(const tsi_spin *spin)
{
    const size_t invitation = spin->invitation ? tsi_load(spin->invitation) : TSI_INVITABLE;
    if (invitation != TSI_INVITABLE) {
        TSI_PREFETCH((const void *)invitation);
    }
    return invitation != TSI_INVITABLE;
}

static tsi_taken stop_watching(tsi_thread *thread, const tsi_spin *spin, tsi_seat *seat)
{
    if (!spin->invitation || (!is_invited(spin) && tsi_cas(&seat->invitation, TSI_INVITABLE, TSI_NOT_INVITABLE))) {
        return (tsi_taken){0};
    }
    const size_t invitation = tsi_load_acquire(&seat->invitation);
    const size_t priority = invitation % _Alignof(tsi_job);
    tsi_job *job = (tsi_job *)(invitation - priority);
    if (!thread->seat) {
        tsi_count_unseated(thread);
    }
    tsi_store(&seat->invitation, TSI_NOT_INVITABLE);
    return (tsi_taken){job, (ts_priority)priority, false};
}

/* ---- Watching ---- */

/* One spinner is enough to have a seat at hand for a visitor. Seats that are being woken count as spinners. */
static bool should_linger(const tsi_seat *seat)
{
    return pool->has_lingerers && (seat->index > 0 || tsi_load(&pool->idle) % TSI_SLEEPER > 0);
}

bool tsi_keeper_linger(tsi_thread *thread, unsigned seen, tsi_idling *idling)
{
    enum { LINGER_NS = 100000 };
    tsi_seat *seat = thread->seat;
    const tsi_remote *remote = thread->remote;
    if (!seat || !should_linger(seat) || thread->is_counted || is_needed(seat, remote)) {
        return false;
    }
    idling->began = idling->began ? idling->began : tsi_os_now();
    tsi_spin spin = begin_watching(thread, seat);
    tsi_sighting sighting = TSI_SAW_NOTHING;
    for (bool is_first = true;
         sighting == TSI_SAW_NOTHING && !is_invited(&spin) && (is_first || !tsi_submitter_would_wake());
         is_first = false) {
        if (tsi_parker_read(&remote->parker) != seen || is_needed(seat, remote)) {
            sighting = TSI_SAW_WORK;
        } else if (tsi_os_now() - idling->began > LINGER_NS || tsi_load(&pool->draining)) {
            sighting = TSI_SAW_ENOUGH;
        } else {
            sighting = tsi_spin_step(&spin, &remote->parker, seen);
        }
    }
    idling->invited = stop_watching(thread, &spin, seat);
    seat->victim = spin.seat;
    if (!idling->invited.job && sighting == TSI_SAW_NOTHING) {
        idling->spinning = start_spinning(thread, 1) ? seat : NULL;
        return !idling->spinning;
    }
    return idling->invited.job || sighting == TSI_SAW_WORK;
}

static bool spin_for_seat(tsi_seat *seat, const tsi_remote *remote, tsi_spin *spin)
{
    const bool for_ever = tsi_scheduler_settings.config.idle_policy == TS_IDLE_SPIN;
    while (tsi_load32(&seat->state) == TSI_SEAT_SPINNING) {
        const unsigned seen = tsi_parker_read(&remote->parker);
        const tsi_sighting sighting =
            is_invited(spin) || is_needed(seat, remote) ? TSI_SAW_WORK : tsi_spin_step(spin, &remote->parker, seen);
        if (sighting == TSI_SAW_WORK && tsi_seat_take_spinning(seat)) {
            return true;
        }
        if ((sighting == TSI_SAW_ENOUGH && !for_ever) || tsi_load(&pool->draining)) {
            stop_spinning(seat);
            tsi_remote *paused = (tsi_remote *)tsi_load_acquire(&pool->paused); /* there is room for it now */
            tsi_unpark(paused ? tsi_parker_signal(&paused->parker, TSI_PARKER_WAKE) : NULL);
        }
    }
    return false;
}

bool tsi_keeper_spin(tsi_thread *thread, tsi_idling *idling)
{
    tsi_seat *seat = idling->spinning ? idling->spinning : thread->seat;
    const bool was_woken = !seat;
    if (!idling->spinning && (!seat || !start_spinning(thread, pool->spinner_cap + (tsi_load(&pool->paused) != 0)))) {
        tsi_stand_down(thread);
        seat = tsi_seat_kept_by(thread->remote);
    }
    if (seat && pool->cpu_limit > 0 && is_crowded(seat, thread->remote)) {
        pause_while_crowded(seat, thread->remote);
    }
    if (!seat || tsi_load32(&seat->state) != TSI_SEAT_SPINNING) {
        return false;
    }
    tsi_spin spin = begin_watching(thread, seat);
    spin.expects_work = was_woken;
    const bool holds = spin_for_seat(seat, thread->remote, &spin);
    if (holds) {
        tsi_thread_sit(thread, seat);
        seat->victim = spin.seat;
    }
    idling->invited = stop_watching(thread, &spin, seat);
    if (!holds && idling->invited.job) {
        tsi_pass_on(thread, idling->invited);
        tsi_stand_down(thread);
    }
    return holds;
}
