/* How calls report failure.
 *
 * A call that creates returns NULL on failure and the others return a ts_status. Either way the
 * call has changed nothing, its `arg` is still the caller's, and ts_error_message() names the
 * entity and the cause. A call that is given a NULL handle returns the failure of the last call on
 * this thread that made none of that kind, or else TS_INVALID. A broken concurrency rule is not an error: it prints a
 * report and aborts. */
#ifndef TS_STATUS_H
#define TS_STATUS_H

#include <ts/export.h>

TS_BEGIN_DECLS

typedef enum ts_status {
    TS_OK = 0,
    TS_PENDING,     /* not settled yet, or busy */
    TS_CANCELLED,   /* skipped, or stopped by a token */
    TS_FAILED,      /* a body said so with ts_fail */
    TS_TIMED_OUT,   /* a wait reached its time-out */
    TS_INVALID,     /* a bad argument, or a call at the wrong moment */
    TS_NO_MEMORY,   /* the allocator refused */
    TS_LIMIT,       /* past a documented limit */
    TS_CYCLE,       /* a graph's explicit edges form a cycle */
    TS_SYSTEM_ERROR /* the operating system refused */
} ts_status;

/* The enumerator's spelling, such as "TS_OK". Never NULL. */
TS_API const char *ts_status_name(ts_status status);

/* The calling thread's latest failure; good until it next fails or waits. */
TS_API ts_status ts_error_status(void);
TS_API const char *ts_error_message(void);

/* The text "file:line". A call that takes one is a macro over an exported NAME_at
 * function, so that reports can show an unnamed entity by the line that made it. The text need
 * last only for the call, so a plug-in may be unloaded while what it made lives on. */
typedef const char *ts_site;
#define TS_STRING_(x) #x
#define TS_STRING(x) TS_STRING_(x)
#define TS_SITE __FILE__ ":" TS_STRING(__LINE__)

TS_END_DECLS

#endif
