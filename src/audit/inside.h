/* What all of audit's own code needs. It runs inside malloc and inside the locks of the C library, perhaps before main,
 * so it uses neither ts nor those locks. */
#ifndef TSI_INSIDE_H
#define TSI_INSIDE_H

#include "platform/atomic.h"
#include "platform/compiler.h"

#include <errno.h>
#include <sched.h>
#include <stdint.h>

/* Whether the thread is in audit's own code. A signal handler, a replaced malloc and the handler of a fatal report may
 * all be audited code, and are passed over meanwhile. So is audit's own use of the C library. */
extern TSI_THREAD_LOCAL struct tsi_inside {
    volatile bool is;
    int error_number;
} tsi_inside;

/* False if the thread is inside already. Otherwise tsi_leave must follow, which puts errno back. */
static inline bool tsi_enter(void)
{
    if (tsi_inside.is) {
        return false;
    }
    tsi_inside.is = true;
    tsi_inside.error_number = errno;
    return true;
}

static inline void tsi_leave(void)
{
    errno = tsi_inside.error_number;
    tsi_inside.is = false;
}

/* Makes the call, unless the thread is inside. */
#define TSI_INSIDE(call) (tsi_enter() ? ((call), tsi_leave()) : (void)0)

/* Makes the call inside, even if the thread is there already. */
#define TSI_UNAUDITED(call) (tsi_enter() ? ((call), tsi_leave()) : (call))

/* Taken only inside. All zero is free. */
typedef struct tsi_spin_lock {
    tsi_atomic32 is_held;
} tsi_spin_lock;

static inline void tsi_spin_acquire(tsi_spin_lock *lock)
{
    while (tsi_load32(&lock->is_held) || !tsi_cas32(&lock->is_held, false, true)) {
        sched_yield();
    }
}

static inline void tsi_spin_release(tsi_spin_lock *lock) { tsi_store32_release(&lock->is_held, false); }

/* Has fork take the locks, so that the child finds them free and their tables whole. Call it once for each array. */
void tsi_hold_across_forks(tsi_spin_lock *locks, size_t count);

/* Inside only. Zeroed memory; having none is fatal, since a hook cannot fail. */
void *tsi_audit_allocate(size_t size);

/* The definition of a function that audit's own one hides. Fatal if there is none, as in a static program. */
void *tsi_hidden(const char *name);
#define TSI_FIND_HIDDEN(pointer, name) ((pointer) = (__typeof__(pointer))(uintptr_t)tsi_hidden(name))

/* Calls the real function of that name. */
#define TSI_HIDDEN(name, ...) \
    __extension__({ \
        static tsi_atomic address; \
        if (tsi_load(&address) == 0) { \
            tsi_store(&address, (uintptr_t)tsi_hidden(#name)); \
        } \
        ((__typeof__(name) *)tsi_load(&address))(__VA_ARGS__); \
    })

#endif
