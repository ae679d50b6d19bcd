/* What the library does only for ts/ts.hpp. Nothing here is for programs. */
#ifndef TS_CXX_BRIDGE_H
#define TS_CXX_BRIDGE_H

#include <ts/deferred.h>
#include <ts/versioned.h>

TS_BEGIN_DECLS

/* The site "file:line", good for as long as ts is loaded. Whoever makes a call with it must follow a failure of that
 * call with ts_collect_cause_. */
TS_API ts_site ts_site_of_(const char *file, unsigned line);

/* ts_fail_with, and the failure owns `cause`, which may be NULL. */
TS_API void ts_fail_because_(ts_status status, const char *message, void *cause, ts_destroy_fn destroy);

/* Calls copy(to, cause) if the call that has just failed did so for a cause. The caller's body then no longer fails
 * for it, as it would after an access. */
TS_API void ts_collect_cause_(ts_construct_fn copy, void *to);

/* Whether the running body has failed. */
TS_API bool ts_has_failed_(void);

/* Whether the caller is under an open guard, and so must not wait. */
TS_API bool ts_is_guarded_(void);

/* After these, destroying it discards what is still staged, in checked builds too. */
TS_API void ts_deferred_give_up_(ts_deferred *deferred);
TS_API void ts_versioned_give_up_(ts_versioned *versioned);

/* Reports a failure that the caller has no way to return, and aborts. */
TS_API void ts_fail_fatally_(ts_site site, const char *message);

TS_END_DECLS

#endif
