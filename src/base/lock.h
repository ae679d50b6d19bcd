/* A one-word lock for short sections that never suspend. All zero is unlocked.
 *
 * FREE -> HELD is one compare-and-swap. A thread that gives up spinning marks the word CONTENDED and
 * parks; it also takes the lock as CONTENDED, since others may still be parked. Unlocking from
 * CONTENDED wakes one. After the store that frees it the unlocker uses only the lock's address, so
 * the next holder may free the lock's memory. */
#ifndef TSI_LOCK_H
#define TSI_LOCK_H

#include "platform/fork.h"
#include "platform/os.h"

typedef struct tsi_lock {
    tsi_atomic32 word;
} tsi_lock;

enum { TSI_LOCK_FREE, TSI_LOCK_HELD, TSI_LOCK_CONTENDED };

/* With many threads running, a long wait seldom means that the holder has lost its core. So waiters spin for longer:
 * once they park, each hand-over takes a wake-up. */
void tsi_locks_expect(unsigned running_threads);

void tsi_lock_acquire_contended(tsi_lock *lock);

static inline bool tsi_lock_try(tsi_lock *lock) { return tsi_cas32(&lock->word, TSI_LOCK_FREE, TSI_LOCK_HELD); }

static inline void tsi_lock_acquire(tsi_lock *lock)
{
    if (TSI_UNLIKELY(!tsi_lock_try(lock))) {
        tsi_lock_acquire_contended(lock);
    }
}

static inline void tsi_lock_release(tsi_lock *lock)
{
    if (TSI_UNLIKELY(!tsi_cas32(&lock->word, TSI_LOCK_HELD, TSI_LOCK_FREE))) {
        tsi_store32_release(&lock->word, TSI_LOCK_FREE);
        tsi_os_unpark_one(&lock->word);
    }
}

/* After losing a compare-and-swap that many threads may be retrying. `losses` starts at 0. */
void tsi_lose_race(unsigned *losses);

/* One step of waiting for another thread's few instructions. `steps` starts at 0. */
void tsi_back_off(unsigned *steps);

#endif
