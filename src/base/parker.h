/* What one thread sleeps on, whatever it is waiting for: an eventcount. All zero is ready for use.
 *
 * The thread reads the word, looks for a reason to go on, and parks only on the value that it read. A
 * waker first publishes its reason and then changes the word, so no wake-up is lost. That change is the
 * waker's last touch of the word, and unparking uses only its address. */
#ifndef TSI_PARKER_H
#define TSI_PARKER_H

#include "platform/os.h"

typedef struct tsi_parker {
    tsi_atomic32 word;
} tsi_parker;

/* A waker that may not touch the thread's memory twice adds FINISHED, which is its own reason. */
enum { TSI_PARKER_PARKED = 1, TSI_PARKER_FINISHED = 2, TSI_PARKER_WAKE = 4 };

/* Acquire, with tsi_parker_signal. */
static inline unsigned tsi_parker_read(const tsi_parker *parker) { return tsi_load32_acquire(&parker->word); }

/* Sleeps until the deadline, unless the word has changed since it was `seen`. May return early. */
void tsi_park(tsi_parker *parker, unsigned seen, uint64_t deadline);

/* Adds TSI_PARKER_WAKE or TSI_PARKER_FINISHED. Returns the parker if it needs tsi_unpark, or else NULL. */
tsi_parker *tsi_parker_signal(tsi_parker *parker, unsigned event);

/* Accepts NULL. */
static inline void tsi_unpark(tsi_parker *parker)
{
    if (parker) {
        tsi_os_unpark_one(&parker->word);
    }
}

/* For a waker that holds a lock: leaves the latest unpark in *deferred, to be made after the unlock. */
static inline void tsi_parker_wake_deferred(tsi_parker *parker, tsi_parker **deferred)
{
    if (tsi_parker_signal(parker, TSI_PARKER_WAKE)) {
        tsi_unpark(*deferred);
        *deferred = parker;
    }
}

#endif
