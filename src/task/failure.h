/* Why work did not complete: a status, and perhaps a message. NULL stands for success.
 *
 * A failure never changes, and is counted, so it passes from a body to its task, group, loop or run as one pointer.
 * Those that must need no memory are static, and counting them does nothing.
 *
 * A failure from C++ also owns a *cause*, the exception, which the last release destroys, as user code. A call returns
 * only a status, so one whose site is from C++ leaves a reference with its thread, as *told*, and ts/ts.hpp collects
 * that before anything else can run there. A C caller is told nothing, so no exception outlives its handles. */
#ifndef TSI_FAILURE_H
#define TSI_FAILURE_H

#include "platform/atomic.h"
#include "platform/compiler.h"

#include <stdarg.h>
#include <stdint.h>
#include <ts/status.h>

typedef struct tsi_failure tsi_failure;

/* TS_PENDING, and any value that is no status, count as TS_FAILED. */
TSI_COLD tsi_failure *tsi_failure_without_message(ts_status status);

static inline tsi_failure *tsi_failure_of(ts_status status)
{
    return TSI_UNLIKELY(status != TS_OK) ? tsi_failure_without_message(status) : NULL;
}

/* That of a body that could not have its stack_size. */
TSI_COLD tsi_failure *tsi_failure_of_no_stack(void);

/* The status is not TS_OK. With no memory for the message, the failure has none. */
TSI_COLD tsi_failure *tsi_failure_create(ts_status status, const char *format, ...) TSI_PRINTF(2, 3);
TSI_COLD tsi_failure *tsi_failure_create_list(ts_status status, const char *format, va_list arguments) TSI_PRINTF(2, 0);

/* These take NULL. */
TSI_COLD tsi_failure *tsi_failure_retain(tsi_failure *failure);
TSI_COLD void tsi_failure_release(tsi_failure *failure);
TSI_COLD ts_status tsi_failure_status(const tsi_failure *failure);
TSI_COLD bool tsi_failure_has_cause(const tsi_failure *failure);

/* Records the error "`what` failed with STATUS: message", or "`what` was cancelled", and returns the status. `caller`
 * is the site of the call that will return it. */
TSI_COLD ts_status tsi_failure_explain(tsi_failure *failure, const char *what, ts_site caller);

/* For ts's own calls with a user's site, once one has failed. The first drops what was told. The second does what
 * ts/ts.hpp would, and gives the caller the reference, or NULL. */
TSI_COLD void tsi_failure_forget_told(void);
TSI_COLD tsi_failure *tsi_failure_collect(void);

/* The first of the failures that any threads offer. All zero is none. */
typedef struct tsi_first_failure {
    tsi_atomic word;
} tsi_first_failure;

static inline bool tsi_has_failed(const tsi_first_failure *first) { return tsi_load(&first->word) != 0; }

/* Uses up the caller's reference. True if it was the first. */
TSI_COLD bool tsi_failure_offer(tsi_first_failure *first, tsi_failure *failure);

/* Gives the caller the reference, once nobody will offer any more. tsi_has_failed stays as it is. */
static inline tsi_failure *tsi_failure_inherit(const tsi_first_failure *first)
{
    return (tsi_failure *)(uintptr_t)tsi_load(&first->word);
}

/* Leaves none, and gives the caller the reference. Of several callers, one gets it. */
static inline tsi_failure *tsi_failure_take(tsi_first_failure *first)
{
    size_t word = tsi_load(&first->word);
    while (TSI_UNLIKELY(word) && !tsi_cas(&first->word, word, 0)) {
        word = tsi_load(&first->word);
    }
    return (tsi_failure *)(uintptr_t)word;
}

#endif
