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
 * A grant is enough for an object's memory, unless a loop's chunks share it. Every other access is also compared with
 * the history of its words, and the permit has all that this needs.
 *
 * Stamps step by 1, and epochs by 2^64 over the golden ratio. So two keys are equal by accident only
 * if the distances of their stamps and of their epochs have a product above 2^62. */
#ifndef TSI_PERMITS_H
#define TSI_PERMITS_H

#include "audit/shadow.h"
#include "base/hash.h"

typedef enum tsi_watch { TSI_UNWATCHED, TSI_COMPARED, TSI_ON_OWN_STACK, TSI_THREADS_OWN, TSI_LEARNED } tsi_watch;

typedef struct tsi_permit {
    uintptr_t begin;
    uintptr_t end;
    size_t key;
    tsi_history *span; /* for TSI_COMPARED, TSI_ON_OWN_STACK and TSI_LEARNED */
    tsi_strand *strand;
    tsi_code code; /* Others may share the permit, but not its place. */
    unsigned place;
    tsi_watch watch;
    const ts_guarded *object; /* or NULL */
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

/* An atomic access needs only a read grant, and races only with a plain write. */
typedef enum tsi_manner { TSI_PLAIN, TSI_ATOMIC } tsi_manner;

void tsi_audit_thoroughly(uintptr_t address, size_t size, ts_mode mode, tsi_manner manner, tsi_code code);

static inline tsi_permit *tsi_permit_for(tsi_permits *permits, ts_mode mode, tsi_code code)
{
    return &permits->of[mode == TS_MODE_WRITE][code / 8 % TSI_PERMITS];
}

/* For an access that lies within the permit. */
void tsi_watch_thoroughly(const tsi_permit *permit, uintptr_t address, size_t size, ts_mode mode, tsi_manner manner,
                          tsi_code code);

/* Enters an access in a history with which it has no race. Of two reads that it does not follow, either may go. */
static inline void tsi_history_add(tsi_history *history, const tsi_strand *strand, tsi_cell access, ts_mode mode)
{
    tsi_atomic *cell = &history->cells[mode == TS_MODE_WRITE ? TSI_WRITE_CELL : TSI_FIRST_READ];
    tsi_cell old = tsi_load(cell);
    if (mode == TS_MODE_READ && TSI_UNLIKELY(!tsi_strand_follows(strand, tsi_stretch_in(old)))) {
        const tsi_cell second = tsi_load(cell + 1);
        if (tsi_strand_follows(strand, tsi_stretch_in(second)) || old == TSI_KEY_MARK ||
            tsi_hash(strand->stretch) & 1) {
            cell++;
            old = second;
        }
    }
    const tsi_cell bytes = tsi_stretch_in(old) == tsi_stretch_in(access) ? old & TSI_ALL_BYTES : 0;
    if (access & TSI_ALL_BYTES & ~bytes) {
        tsi_store(cell, access | bytes);
    }
}

/* The common case: a few whole words, and no race. False if it is another, and then this may be repeated. */
__attribute__((always_inline)) static inline bool tsi_watch_plainly(const tsi_permit *permit, uintptr_t address,
                                                                    size_t size, ts_mode mode, tsi_code code)
{
    const tsi_strand *strand = permit->strand;
    if (permit->watch != TSI_COMPARED || (address | size) % TSI_WORD_BYTES || !strand->stretch ||
        permit->code != code) {
        return false;
    }
    const tsi_cell access = strand->stretch << TSI_STRETCH_SHIFT | TSI_ALL_BYTES | permit->place;
    tsi_history *history = tsi_history_in(permit->span, address);
    for (const tsi_history *end = history + size / TSI_WORD_BYTES; history < end; history++) {
        if (TSI_UNLIKELY(tsi_find_rival(history, strand, access, mode).cell)) {
            return false;
        }
        tsi_history_add(history, strand, access, mode);
    }
    return true;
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
            if (permit->watch != TSI_UNWATCHED &&
                (manner != TSI_PLAIN || !tsi_watch_plainly(permit, address, size, mode, code))) {
                tsi_watch_thoroughly(permit, address, size, mode, manner, code);
            }
            return;
        }
    }
    tsi_audit_thoroughly(address, size, mode, manner, code);
}

/* Connects the library to ts, the first time. */
void tsi_audit_start(void);

#endif
