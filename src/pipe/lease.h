/* Holding idle objects on behalf of many turns at once. The protocol is at the top of lease.c. */
#ifndef TSI_LEASE_H
#define TSI_LEASE_H

#include "pipe/pipe.h"

enum { TSI_LEASE_OUT, TSI_LEASE_IDLE, TSI_LEASE_INSIDE, TSI_LEASE_CONVERTED };

/* A turn that a lease may cover. */
typedef struct tsi_lease_entry {
    tsi_atomic32 state;
    const tsi_turn *turn;
    struct tsi_lease_entry *next;
} tsi_lease_entry;

/* Its owner keeps entries that conflict apart, and changes their list only while it is not active. */
typedef struct tsi_lease {
    tsi_lease_entry *entries;
    tsi_atomic active;
} tsi_lease;

/* Leases every object of every entry, or none if one is busy. No entry may hold or await its turn. */
bool tsi_lease_take(tsi_lease *lease);

/* Afterwards nobody else refers to the lease. */
void tsi_lease_end(tsi_lease *lease);

/* True if the entry holds its objects until tsi_lease_leave. Otherwise it must take its turn. */
static inline bool tsi_lease_enter(tsi_lease_entry *entry)
{
    return tsi_load32(&entry->state) == TSI_LEASE_IDLE && tsi_cas32(&entry->state, TSI_LEASE_IDLE, TSI_LEASE_INSIDE);
}

void tsi_lease_leave_converted(tsi_lease_entry *entry);

static inline void tsi_lease_leave(tsi_lease_entry *entry)
{
    if (TSI_UNLIKELY(!tsi_cas32(&entry->state, TSI_LEASE_INSIDE, TSI_LEASE_IDLE))) {
        tsi_lease_leave_converted(entry);
    }
}

#endif
