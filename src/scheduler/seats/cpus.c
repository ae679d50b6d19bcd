/* Which seat's keeper last ran out of work on each CPU.
 *
 * A visitor that wakes while every core has a keeper displaces one. If it borrowed another's seat, that keeper would
 * sleep, and the OS may leave its core idle for milliseconds while the first waits behind the visitor. Likewise the OS
 * tends to wake a thread where it last ran. So a visitor borrows the seat of the keeper that is on its own CPU.
 *
 * These are hints, and order nothing. Each is an index plus one, which may be stale or of an earlier scheduler. */
#include "scheduler/seats/seats.h"

enum { CPUS = 256 };

static _Alignas(TSI_CACHE_LINE) tsi_atomic32 last_idle[CPUS];

void tsi_note_idle_cpu(tsi_thread *keeper, const tsi_seat *seat)
{
    const int cpu = tsi_os_current_cpu();
    if (cpu < 0 || tsi_load32(&last_idle[cpu % CPUS]) == seat->index + 1) {
        return;
    }
    (void)tsi_cas32(&last_idle[keeper->idle_cpu], seat->index + 1, 0);
    keeper->idle_cpu = (unsigned)cpu % CPUS;
    tsi_store32(&last_idle[keeper->idle_cpu], seat->index + 1);
}

tsi_seat *tsi_seat_of_this_cpu(void)
{
    const int cpu = tsi_os_current_cpu();
    const unsigned noted = cpu < 0 ? 0 : tsi_load32(&last_idle[cpu % CPUS]);
    return noted > 0 && noted <= tsi_the_pool.seat_count ? &tsi_the_pool.seats[noted - 1] : NULL;
}
