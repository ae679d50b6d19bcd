#include "base/lock.h"

#include "platform/cpu.h"

enum { SPINS = 100, LONGEST_PAUSE = 256 };

void tsi_lock_acquire_contended(tsi_lock *lock)
{
    /* Ever longer pauses let the holder take the lock several times while its line is at hand. */
    for (int pauses = 16; pauses <= LONGEST_PAUSE; pauses *= 2) {
        for (int pause = 0; pause < pauses; pause++) {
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
