/* How a keeper goes from work to spinning to sleep. The states are those of seats.c.
 *
 * A keeper that runs out of work makes its seat SPINNING with no lock. So it may just have been replaced as
 * the keeper, or have missed a request. That is safe because whoever spins on a seat stays until it is no
 * longer SPINNING: if in doubt it takes the seat, and then deals with it as any holder does.
 *
 * With more workers than CPUs, one more awake would only take a core from another. A spinner that finds the
 * pool so crowded pauses instead, and still counts as a spinner, so that nobody is woken. It stops for any job
 * that has lain still through a whole pause. One paused spinner is enough; the others sleep. */
#include "scheduler/dispatch.h"

static tsi_pool *const pool = &tsi_the_pool;

static bool start_spinning(tsi_thread *thread)
{
    tsi_seat *seat = thread->seat;
    if (seat != tsi_seat_kept_by(thread->remote) || thread->is_counted || tsi_load(&seat->wanted)) {
        return false;
    }
    const size_t cap = pool->spinner_cap + (tsi_load(&pool->paused) != 0);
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

static bool spin_for_seat(tsi_seat *seat, tsi_remote *remote)
{
    const bool for_ever = tsi_scheduler_settings.config.idle_policy == TS_IDLE_SPIN;
    if (pool->cpu_limit > 0 && is_crowded(seat, remote)) {
        pause_while_crowded(seat, remote);
    }
    for (tsi_spin spin = tsi_spin_begin(); tsi_load32(&seat->state) == TSI_SEAT_SPINNING;) {
        const unsigned seen = tsi_parker_read(&remote->parker);
        const tsi_sighting sighting =
            is_needed(seat, remote) ? TSI_SAW_WORK : tsi_spin_step(&spin, &remote->parker, seen);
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

bool tsi_keeper_spin(tsi_thread *thread)
{
    tsi_seat *seat = thread->seat;
    if (!seat || !start_spinning(thread)) {
        tsi_stand_down(thread);
        seat = tsi_seat_kept_by(thread->remote);
    }
    if (seat && spin_for_seat(seat, thread->remote)) {
        tsi_thread_sit(thread, seat);
    }
    return thread->seat != NULL;
}
