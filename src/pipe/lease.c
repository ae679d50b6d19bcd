/* A graph's edges keep its nodes apart, so their turns serve only to keep other work out. While none
 * comes, one lease can do that for all of them, and a node touches only its own entry in the lease.
 *
 * An entry is OUT while no lease covers its turn, IDLE while one does, INSIDE while it uses its objects
 * under the lease, and CONVERTED if the lease was revoked during that use.
 *
 * A leased object's `holders` is LEASED, which fails every fast path and which no queue will join.
 * Whoever meets it revokes the whole lease, and waits for nobody to do so:
 *
 *   1. It moves each entry from IDLE to OUT, or from INSIDE to CONVERTED. The node's own moves are
 *      IDLE <-> INSIDE, and each is a compare-and-swap, so one of the two sees the other's. They also
 *      carry the nodes' writes to the revoker.
 *   2. It counts each CONVERTED entry among the holders of its objects, as if it had taken its turn.
 *   3. It clears LEASED, with release.
 *
 * All of that, and taking a lease, is under one lock. That lock may be taken with objects' locks held, and
 * no other is taken under it. While LEASED is set, only the lock's holder changes the word. A node whose
 * entry is CONVERTED passes through the lock before it releases, so it cannot release before it has been
 * counted, and no node that conflicts with it can start during the revocation. */
#include "pipe/lease.h"

static tsi_lock lock;
TSI_FORGET_AT_FORK(lock);

static void free_objects(const tsi_lease *lease)
{
    for (const tsi_lease_entry *entry = lease->entries; entry; entry = entry->next) {
        for (size_t i = 0; i < entry->turn->link_count; i++) {
            ts_guarded *object = entry->turn->links[i].object;
            if (object->lease == lease) {
                object->lease = NULL;
                tsi_subtract(&object->holders, TSI_PIPE_LEASED);
            }
        }
    }
}

static bool lease_objects(tsi_lease *lease)
{
    for (const tsi_lease_entry *entry = lease->entries; entry; entry = entry->next) {
        for (size_t i = 0; i < entry->turn->link_count; i++) {
            ts_guarded *object = entry->turn->links[i].object;
            if (object->lease != lease && !tsi_cas(&object->holders, 0, TSI_PIPE_LEASED)) {
                return false;
            }
            object->lease = lease;
        }
    }
    return true;
}

bool tsi_lease_take(tsi_lease *lease)
{
    tsi_lock_acquire(&lock);
    const bool taken = lease_objects(lease);
    if (taken) {
        for (tsi_lease_entry *entry = lease->entries; entry; entry = entry->next) {
            tsi_store32(&entry->state, TSI_LEASE_IDLE);
        }
        tsi_store(&lease->active, true);
    } else {
        free_objects(lease);
    }
    tsi_lock_release(&lock);
    return taken;
}

static void revoke_entry(tsi_lease_entry *entry)
{
    while (!tsi_cas32(&entry->state, TSI_LEASE_IDLE, TSI_LEASE_OUT)) {
        if (tsi_cas32(&entry->state, TSI_LEASE_INSIDE, TSI_LEASE_CONVERTED)) {
            for (size_t i = 0; i < entry->turn->link_count; i++) {
                const tsi_link *link = &entry->turn->links[i];
                tsi_add(&link->object->holders, tsi_pipe_share(link->mode));
            }
            return;
        }
    }
}

static void revoke(tsi_lease *lease)
{
    for (tsi_lease_entry *entry = lease->entries; entry; entry = entry->next) {
        revoke_entry(entry);
    }
    free_objects(lease);
    tsi_store_release(&lease->active, false); /* With the acquire in tsi_lease_end, whose caller may free the lease. */
}

void tsi_lease_revoke_on(ts_guarded *object)
{
    tsi_lock_acquire(&lock);
    if (object->lease) {
        revoke(object->lease);
    }
    tsi_lock_release(&lock);
}

void tsi_lease_end(tsi_lease *lease)
{
    if (tsi_load_acquire(&lease->active)) {
        tsi_lock_acquire(&lock);
        if (tsi_load(&lease->active)) {
            revoke(lease);
        }
        tsi_lock_release(&lock);
    }
}

void tsi_lease_leave_converted(tsi_lease_entry *entry)
{
    tsi_lock_acquire(&lock);
    tsi_store32(&entry->state, TSI_LEASE_OUT);
    tsi_lock_release(&lock);
    tsi_turn_release(entry->turn);
}
