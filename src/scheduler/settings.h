/* What is fixed while a scheduler runs; and the state of a thread that goes with a body. */
#ifndef TSI_SETTINGS_H
#define TSI_SETTINGS_H

#include "base/audit_hooks.h"
#include "platform/cpu.h"
#include "scheduler/thread.h"

#include <ts/profiler.h>

typedef struct tsi_settings {
    _Alignas(TSI_CACHE_LINE) tsi_atomic running;
    TSI_HARNESS_FIELD(tsi_atomic simulated_workers) /* how many one seat plays in turn; 0 if it does not */
    ts_scheduler_config config;                     /* with the defaults filled in */
    size_t generation;                              /* how many schedulers have started */
    size_t locals_size;                             /* see tsi_fiber */
    tsi_float_mode float_mode;                      /* every task starts in it */
    tsi_atomic32 sets_mode_unread; /* see tsi_float_mode_is_slow_to_read; a wait may read it at any time */
    bool nothing_is_overdue;       /* set only by tests that pin an order, while no scheduler runs */
    unsigned assumed_cpus;         /* likewise, by tests that idle as on a larger machine */
} tsi_settings;

extern tsi_settings tsi_scheduler_settings;

/* Audit and shuffle need several slots to find chunks that overlap. */
enum { TSI_SLOTS_FOR_ONE_WORKER = 4 };

static inline unsigned tsi_simulated_workers(void)
{
    unsigned workers = 0;
    TSI_HOOK(workers = (unsigned)tsi_load(&tsi_scheduler_settings.simulated_workers));
    return workers;
}

/* Whether work may skip the queues. Where workers are simulated, each choice has to be the scheduler's. */
static inline bool tsi_takes_shortcuts(void) { return TSI_LIKELY(tsi_simulated_workers() == 0); }

/* Calls one of shuffle's hooks, if workers are simulated. */
#define TSI_SHUFFLE(call) TSI_HOOK(tsi_takes_shortcuts() ? (void)0 : tsi_shuffle_##call)

/* How many bodies can be under way at once. */
static inline unsigned tsi_concurrency(void)
{
    return tsi_takes_shortcuts() ? tsi_scheduler_settings.config.workers : tsi_simulated_workers();
}

/* What ts_worker_count says, and so what users size their scratch by. */
static inline unsigned tsi_slot_count(void)
{
    return tsi_concurrency() == 1 && TSI_AUDIT_IS_ON ? TSI_SLOTS_FOR_ONE_WORKER : tsi_concurrency();
}

static inline void tsi_float_mode_restore(const tsi_float_mode *mode)
{
    if (!tsi_load32(&tsi_scheduler_settings.sets_mode_unread)) {
        tsi_float_mode present;
        tsi_float_mode_get(&present);
        if (TSI_LIKELY(!tsi_float_modes_differ(&present, mode))) {
            return;
        }
    }
    tsi_float_mode_set(mode);
}

/* What belongs to the running code although the thread keeps it. */
typedef struct tsi_ambient {
    int error_number;
    tsi_float_mode float_mode;
    tsi_exceptions exceptions; /* only for the functions that end in _on */
} tsi_ambient;

/* Copy errno and the floating-point mode, on any stack. */
void tsi_ambient_save(tsi_ambient *saved);
void tsi_ambient_restore(const tsi_ambient *saved);

int *tsi_errno_address(void);

/* For a caller on a fiber of that thread. */
static inline int *tsi_errno_on(const tsi_thread *thread)
{
    return TSI_ERRNO_IS_THE_THREADS ? thread->errno_address : tsi_errno_address();
}

/* For a caller on a fiber of that thread, once there is a C++ runtime. A plug-in may have brought that since the thread
 * began to run fibers. */
static inline tsi_exceptions *tsi_exceptions_on(tsi_thread *thread)
{
    if (TSI_UNLIKELY(!thread->exceptions)) {
        thread->exceptions = tsi_os_exceptions();
    }
    return thread->exceptions;
}

static inline tsi_exceptions tsi_exceptions_take(tsi_exceptions *from)
{
    const tsi_exceptions taken = *from;
    *from = (tsi_exceptions){0};
    return taken;
}

/* For a caller on a fiber of that thread, around a stretch in which other bodies run there or on top of it. The
 * caller takes its C++ exceptions away, so each of those starts with none. The thread may differ between the two. */
static inline void tsi_ambient_save_on(tsi_thread *thread, tsi_ambient *saved)
{
    saved->error_number = *tsi_errno_on(thread);
    tsi_float_mode_get(&saved->float_mode);
    saved->exceptions = tsi_has_cxx_runtime() ? tsi_exceptions_take(tsi_exceptions_on(thread)) : (tsi_exceptions){0};
}

static inline void tsi_ambient_restore_on(tsi_thread *thread, const tsi_ambient *saved)
{
    tsi_float_mode_restore(&saved->float_mode);
    if (tsi_has_cxx_runtime()) {
        *tsi_exceptions_on(thread) = saved->exceptions;
    }
    *tsi_errno_on(thread) = saved->error_number;
}

#endif
