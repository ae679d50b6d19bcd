/* The check of one access, which is a look in a cache of the thread's.
 *
 * A permit says that a range of addresses may be touched in one mode. It is filed under the place in
 * the code that asked, since one instruction tends to stay inside one object. Its key is the sum of
 * two numbers, and it is void once either changes:
 *
 *   the body's stamp   Unique in the process. Dropped when the body loses a right, and 0 in a new
 *                      body, so a wait, a migration or a call of another body needs no hook.
 *   the epoch          Moves on when a region comes or goes. Whoever may use a new region has
 *                      synchronised with its creator, and so sees the new epoch.
 *
 * Stamps step by 1, and epochs by 2^64 over the golden ratio. So two keys are equal by accident only
 * if the distances of their stamps and of their epochs have a product above 2^62. */
#ifndef TSI_PERMITS_H
#define TSI_PERMITS_H

#include "audit/audit.h"

typedef struct tsi_permit {
    uintptr_t begin;
    uintptr_t end;
    size_t key;
    const ts_guarded *shared; /* the object, if a loop's ledger must hear of each access */
} tsi_permit;

enum { TSI_PERMITS = 256 };

typedef struct tsi_permits {
    tsi_permit of[2][TSI_PERMITS]; /* for reading, and for writing */
    tsi_thread *thread;            /* set before the first permit is */
    const tsi_locals *own_locals;  /* likewise */
} tsi_permits;

/* The running body, or NULL if the thread has had none yet. */
static inline tsi_body *tsi_permits_body(const tsi_permits *permits)
{
    tsi_fiber *fiber = permits->thread->fiber;
    return (fiber ? tsi_fiber_locals(fiber) : permits->own_locals)->body;
}

extern TSI_THREAD_LOCAL tsi_permits tsi_own_permits;
extern tsi_atomic tsi_epoch;

/* A plain access may conflict with another slot's. An atomic one only needs its grant. */
typedef enum tsi_manner { TSI_PLAIN, TSI_ATOMIC } tsi_manner;

void tsi_audit_thoroughly(uintptr_t address, size_t size, ts_mode mode, tsi_manner manner, tsi_code code);

static inline tsi_permit *tsi_permit_for(tsi_permits *permits, ts_mode mode, tsi_code code)
{
    return &permits->of[mode == TS_MODE_WRITE][code / 8 % TSI_PERMITS];
}

/* Fatal unless the running body may make the access. */
__attribute__((always_inline)) static inline void tsi_audit_access(const volatile void *pointer, size_t size,
                                                                   ts_mode mode, tsi_manner manner, tsi_code code)
{
    const uintptr_t address = (uintptr_t)pointer;
    tsi_permits *permits = &tsi_own_permits;
    const tsi_permit *permit = tsi_permit_for(permits, mode, code);
    if (!TSI_UNLIKELY(address < permit->begin || address + size > permit->end)) {
        const tsi_body *body = tsi_permits_body(permits);
        if (!TSI_UNLIKELY(!body || permit->key != body->audit.stamp + tsi_load(&tsi_epoch))) {
            if (manner == TSI_PLAIN && TSI_UNLIKELY(permit->shared)) {
                tsi_loop_record(body, permit->shared, address, size, mode, code);
            }
            return;
        }
    }
    tsi_audit_thoroughly(address, size, mode, manner, code);
}

/* Connects the library to ts, the first time. */
void tsi_audit_start(void);

#endif
