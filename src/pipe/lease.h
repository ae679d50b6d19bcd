/* Holding idle objects on behalf of many turns at once. The protocol is at the top of lease.c. */
#ifndef TSI_LEASE_H
#define TSI_LEASE_H

#include "pipe/pipe.h"

enum { TSI_TENANT_OUT, TSI_TENANT_IDLE, TSI_TENANT_INSIDE, TSI_TENANT_CONVERTED };

/* A turn that a lease may cover. */
typedef struct tsi_tenant {
    tsi_atomic32 state;
    const tsi_turn *turn;
    struct tsi_tenant *next;
} tsi_tenant;

/* Its owner keeps tenants that conflict apart, and changes their list only while it is not active. */
typedef struct tsi_lease {
    tsi_tenant *tenants;
    tsi_atomic active;
} tsi_lease;

/* Leases every object of every tenant, or none if one is busy. No tenant may hold or await its turn. */
bool tsi_lease_take(tsi_lease *lease);

/* Afterwards nobody else refers to the lease. */
void tsi_lease_end(tsi_lease *lease);

/* True if the tenant holds its objects until tsi_tenant_leave. Otherwise it must take its turn. */
static inline bool tsi_tenant_enter(tsi_tenant *tenant)
{
    return tsi_load32(&tenant->state) == TSI_TENANT_IDLE &&
           tsi_cas32(&tenant->state, TSI_TENANT_IDLE, TSI_TENANT_INSIDE);
}

void tsi_tenant_leave_converted(tsi_tenant *tenant);

static inline void tsi_tenant_leave(tsi_tenant *tenant)
{
    if (TSI_UNLIKELY(!tsi_cas32(&tenant->state, TSI_TENANT_INSIDE, TSI_TENANT_IDLE))) {
        tsi_tenant_leave_converted(tenant);
    }
}

#endif
