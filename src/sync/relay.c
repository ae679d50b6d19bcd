/* A handler may have interrupted its thread inside any of ts's locks, or the allocator, or a switch of stacks. So it
 * only counts a request and posts a semaphore, and a thread of the relay's own releases the latch. That needs no
 * scheduler, and is the same however threads park.
 *
 * Whoever raises `requests` from zero posts. A delivery sets it back to zero and then releases the latch, so each
 * request is followed by a release. Both are read-modify-writes, which carries the handler's writes to the waiters.
 *
 * Any thread may deliver, under `lock`. A reset does so first, and thus no earlier request can land after it.
 *
 * So a waiter may be released, and stop the relay, before the handler has posted. `callers` is raised before the
 * request and lowered as the handler's last touch, and the stop waits for that. */
#include "sync/relay.h"

void tsi_relay_request(tsi_relay *relay)
{
    if (tsi_relay_is_inherited(relay)) {
        return;
    }
    tsi_add(&relay->callers, 1);
    if (tsi_add(&relay->requests, 1) == 0) {
        tsi_os_semaphore_post(&relay->semaphore);
    }
    tsi_subtract(&relay->callers, 1);
}

void tsi_relay_deliver(tsi_relay *relay)
{
    tsi_lock_acquire(&relay->lock);
    size_t requests = tsi_load(&relay->requests);
    while (requests != 0 && !tsi_cas(&relay->requests, requests, 0)) {
        requests = tsi_load(&relay->requests);
    }
    if (requests != 0) {
        tsi_latch_release(relay->latch, TS_OK, true);
    }
    tsi_lock_release(&relay->lock);
}

static void relay_main(tsi_os_thread *thread)
{
    tsi_relay *relay = TSI_CONTAINER(thread, tsi_relay, thread);
    while (!tsi_load(&relay->stopping)) {
        tsi_os_semaphore_wait(&relay->semaphore);
        tsi_relay_deliver(relay);
    }
}

int tsi_relay_start(tsi_relay *relay, tsi_latch *latch)
{
    *relay = (tsi_relay){.latch = latch};
    int error = tsi_os_semaphore_open(&relay->semaphore);
    if (error == 0) {
        error = tsi_os_thread_start(&relay->thread, relay_main, "ts signal relay");
        if (error != 0) {
            tsi_os_semaphore_close(&relay->semaphore);
        }
    }
    return error;
}

void tsi_relay_stop(tsi_relay *relay)
{
    if (tsi_relay_is_inherited(relay)) {
        return;
    }
    tsi_store(&relay->stopping, true);
    tsi_os_semaphore_post(&relay->semaphore);
    tsi_os_thread_join(&relay->thread);
    for (unsigned steps = 0; tsi_load_acquire(&relay->callers) != 0;) {
        tsi_back_off(&steps);
    }
    tsi_relay_deliver(relay);
    tsi_os_semaphore_close(&relay->semaphore);
}
