/* Waking many threads. A system call for each would keep one waker busy for long, and the pool's lock would keep
 * several to the pace of one. So the waker only signals the parkers, and the calls that are then owed are shared by all
 * who wake.
 *
 * They are the entries [paid, owed) of a ring. A holder of the pool's lock fills an entry and releases `owed`. A payer
 * acquires that, reads the oldest entry, and wins it by advancing `paid`. That only grows, so a payer that has read a
 * reused entry loses. Whoever adds entries then pays until there are none, so none depends on another thread.
 *
 * Unparking uses only a parker's address. So the ring is never reset, and a payer may outlast the scheduler. */
#include "scheduler/seats/seats.h"

static struct {
    _Alignas(TSI_CACHE_LINE) tsi_atomic paid;
    tsi_atomic owed;
    _Alignas(TSI_CACHE_LINE) tsi_atomic parkers[TS_MAX_WORKERS];
} ring;

void tsi_owe_wake(tsi_remote *remote)
{
    const size_t owed = tsi_load(&ring.owed);
    /* Acquire, with the payer's compare-and-swap: it has read the entry before this reuses it. */
    if (owed - tsi_load_acquire(&ring.paid) >= TS_MAX_WORKERS) {
        tsi_pool_wake(remote);
    } else if (tsi_parker_signal(&remote->parker, TSI_PARKER_WAKE)) {
        tsi_store(&ring.parkers[owed % TS_MAX_WORKERS], (uintptr_t)&remote->parker);
        tsi_store_release(&ring.owed, owed + 1);
    }
}

void tsi_wake_those_owed(void)
{
    for (size_t paid; (paid = tsi_load_acquire(&ring.paid)) < tsi_load_acquire(&ring.owed);) {
        tsi_parker *parker = (tsi_parker *)tsi_load(&ring.parkers[paid % TS_MAX_WORKERS]);
        if (tsi_cas(&ring.paid, paid, paid + 1)) {
            tsi_unpark(parker);
        }
    }
}
