/* A graph's edges keep its nodes apart, so their turns serve only to keep outsiders out. While none
 * comes, one lease can do that for all of them, and a node touches only a word of its own.
 *
 * A leased object's `holders` is LEASED, which fails every fast path and which no queue will join.
 * Whoever meets it revokes the whole lease, and waits for nobody to do so:
 *
 *   1. It moves each tenant from IDLE to OUT, or from INSIDE to CONVERTED. The tenant's own moves are
 *      IDLE <-> INSIDE, and each is a compare-and-swap, so one of the two sees the other's. They also
 *      carry the tenants' writes to the revoker.
 *   2. It counts each CONVERTED tenant among the holders of its objects, as if it had taken its turn.
 *   3. It clears LEASED, with release.
 *
 * All of that, and taking a lease, is under one lock, which may be taken with objects' locks held and
 * under which no other is. While LEASED is set only its holder changes the word. A CONVERTED tenant
 * passes through the lock before it releases, so it cannot release before it has been counted, and no
 * tenant that conflicts with it can start during the revocation. */
#include "pipe/lease.h"

static tsi_lock lock;
TSI_FORGET_AT_FORK(lock);

static void free_objects(const tsi_lease *lease)
{
    for (const tsi_tenant *tenant = lease->tenants; tenant; tenant = tenant->next) {
        for (size_t i = 0; i < tenant->turn->link_count; i++) {
            ts_guarded *object = tenant->turn->links[i].object;
            if (object->lease == lease) {
                object->lease = NULL;
                tsi_subtract(&object->holders, TSI_PIPE_LEASED);
            }
        }
    }
}

static bool lease_objects(tsi_lease *lease)
{
    for (const tsi_tenant *tenant = lease->tenants; tenant; tenant = tenant->next) {
        for (size_t i = 0; i < tenant->turn->link_count; i++) {
            ts_guarded *object = tenant->turn->links[i].object;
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
        for (tsi_tenant *tenant = lease->tenants; tenant; tenant = tenant->next) {
            tsi_store32(&tenant->state, TSI_TENANT_IDLE);
        }
        tsi_store(&lease->active, true);
    } else {
        free_objects(lease);
    }
    tsi_lock_release(&lock);
    return taken;
}

static void evict(tsi_tenant *tenant)
{
    while (!tsi_cas32(&tenant->state, TSI_TENANT_IDLE, TSI_TENANT_OUT)) {
        if (tsi_cas32(&tenant->state, TSI_TENANT_INSIDE, TSI_TENANT_CONVERTED)) {
            for (size_t i = 0; i < tenant->turn->link_count; i++) {
                const tsi_link *link = &tenant->turn->links[i];
                tsi_add(&link->object->holders, tsi_pipe_share(link->mode));
            }
            return;
        }
    }
}

static void revoke(tsi_lease *lease)
{
    for (tsi_tenant *tenant = lease->tenants; tenant; tenant = tenant->next) {
        evict(tenant);
    }
    free_objects(lease);
    tsi_store_release(&lease->active, false); /* with the owner, who may then free it all */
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

void tsi_tenant_leave_converted(tsi_tenant *tenant)
{
    tsi_lock_acquire(&lock);
    tsi_store32(&tenant->state, TSI_TENANT_OUT);
    tsi_lock_release(&lock);
    tsi_turn_release(tenant->turn);
}
