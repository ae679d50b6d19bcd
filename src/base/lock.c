#include "base/lock.h"

#include "platform/cpu.h"

enum { SPINS = 100, LONGEST_PAUSE = 256, FEWEST_TRIES = 5 };

static tsi_atomic32 rivals;

void tsi_locks_expect(unsigned running_threads) { tsi_store32(&rivals, running_threads > 2 ? running_threads - 2 : 0); }

void tsi_lock_acquire_contended(tsi_lock *lock)
{
    /* Ever longer pauses let the holder take the lock several times while its line is at hand. */
    const unsigned tries = FEWEST_TRIES + tsi_load32(&rivals);
    for (unsigned tried = 0, pauses = 16; tried < tries; tried++, pauses *= pauses < LONGEST_PAUSE ? 2 : 1) {
        for (unsigned pause = 0; pause < pauses; pause++) {
            tsi_cpu_relax();
        }
        if (tsi_load32(&lock->word) == TSI_LOCK_FREE && tsi_cas32(&lock->word, TSI_LOCK_FREE, TSI_LOCK_HELD)) {
            return;
        }
    }
    for (;;) {
        const unsigned seen = tsi_load32(&lock->word);
        if (seen != TSI_LOCK_CONTENDED && !tsi_cas32(&lock->word, seen, TSI_LOCK_CONTENDED)) {
            continue;
        }
        if (seen == TSI_LOCK_FREE) {
            return;
        }
        tsi_os_park(&lock->word, TSI_LOCK_CONTENDED, TSI_FOREVER);
    }
}

void tsi_back_off(unsigned *steps)
{
    if (*steps < SPINS) {
        ++*steps;
        tsi_cpu_relax();
    } else {
        tsi_os_yield();
    }
}

/* Each retry takes the line from the thread that would win next, so without this a crowd takes quadratic time. */
void tsi_lose_race(unsigned *losses)
{
    enum { FIRST_PAUSE = 4 };
    const unsigned pauses = tsi_load32(&rivals) ? (unsigned)FIRST_PAUSE << *losses : 0;
    *losses += pauses < LONGEST_PAUSE && pauses < 8 * tsi_load32(&rivals);
    for (unsigned pause = 0; pause < pauses; pause++) {
        tsi_cpu_relax();
    }
}
