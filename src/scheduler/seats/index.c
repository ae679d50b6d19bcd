/* The worker's index, by which users pick their scratch memory.
 *
 * It is nearly always that of the caller's seat. But a body that has no seat must not wait for one, whose holder may
 * be blocked on one of its locks. So an index is taken only when a body asks, by setting `index_taken` in any seat,
 * and is released when the job ends, waits or blocks. A body waits only if every index is really in use. */
#include "scheduler/seats/seats.h"

static bool take(tsi_thread *thread, tsi_seat *seat)
{
    const bool taken = seat && !tsi_load(&seat->index_taken) && tsi_cas(&seat->index_taken, false, true);
    thread->indexed = taken ? seat : NULL;
    return taken;
}

static bool take_any(tsi_thread *thread, bool only_own)
{
    tsi_seat *own = thread->remote->own_seat;
    bool taken = take(thread, thread->vacated ? thread->vacated : tsi_seat_pick_up(thread) ? thread->seat : own);
    for (unsigned i = 0; !taken && !(only_own && own) && i < tsi_the_pool.seat_count; i++) {
        taken = take(thread, &tsi_the_pool.seats[i]);
    }
    return taken;
}

int tsi_worker_index(tsi_thread *thread, bool only_own)
{
    enum { LOOK_AGAIN_NS = 100000 };
    if (thread->fiber ? !thread->seat && !tsi_runs_pool_work(thread) : !thread->has_body_on_own_stack) {
        return -1;
    }
    TSI_NET_HOOK(tsi_polling spin = {0});
    while (!thread->indexed && !take_any(thread, only_own)) {
        TSI_NET_HOOK(tsi_on_index_awaited(&spin));
        tsi_parker *parker = &thread->remote->parker;
        tsi_park(parker, tsi_parker_read(parker), tsi_os_now() + LOOK_AGAIN_NS);
    }
    return (int)thread->indexed->index;
}
