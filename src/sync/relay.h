/* Lets a POSIX signal handler release a latch. The protocol is at the top of relay.c. */
#ifndef TSI_RELAY_H
#define TSI_RELAY_H

#include "platform/semaphore.h"
#include "sync/latch.h"

typedef struct tsi_relay {
    tsi_latch *latch;
    tsi_atomic requests; /* since the last delivery */
    tsi_atomic callers;  /* that are inside tsi_relay_request */
    tsi_atomic stopping;
    tsi_lock lock; /* held for a delivery, and taken before the latch's */
    tsi_os_semaphore semaphore;
    tsi_os_thread thread;
} tsi_relay;

/* Returns 0, or an errno value. */
int tsi_relay_start(tsi_relay *relay, tsi_latch *latch);

/* Delivers what has been requested, and ends the thread. */
void tsi_relay_stop(tsi_relay *relay);

/* Has the latch released soon, with TS_OK and until a reset. Async-signal-safe. */
void tsi_relay_request(tsi_relay *relay);

/* On return, every request from before the call has been carried out. Not for an inherited relay. */
void tsi_relay_deliver(tsi_relay *relay);

/* Whether its thread has stayed behind in the parent of this process. A request or a stop then does nothing. */
static inline bool tsi_relay_is_inherited(const tsi_relay *relay)
{
    return tsi_os_semaphore_is_inherited(&relay->semaphore);
}

#endif
