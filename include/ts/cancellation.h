/* Tokens ask work to stop. Work whose token is cancelled before it starts is skipped and settles
 * TS_CANCELLED. A body that has started runs on: it may poll ts_cancelled() and return early, and
 * has then completed unless it calls ts_fail(TS_CANCELLED).
 *
 * Any thread may make these calls, with or without a scheduler. */
#ifndef TS_CANCELLATION_H
#define TS_CANCELLATION_H

#include <stdbool.h>
#include <ts/status.h>

TS_BEGIN_DECLS

typedef struct ts_token ts_token;

TS_API TS_MUST_USE ts_token *ts_token_create(void);

/* Cancelled with its parent, or by itself. With a NULL parent it is ts_token_create. */
TS_API TS_MUST_USE ts_token *ts_token_create_child(ts_token *parent);

/* Cancels the token and its descendants for good, and runs their callbacks on the caller. Where
 * another thread is already cancelling one of them, it leaves that one's descendants to it. */
TS_API void ts_token_cancel(ts_token *token);

/* False for NULL. */
TS_API bool ts_token_cancelled(const ts_token *token);

TS_API ts_token *ts_token_retain(ts_token *token);

/* Work that was given the token keeps it alive. */
TS_API void ts_token_release(ts_token *token);

/* The running body's token, borrowed, or NULL. A ts_access body or a chunk of a blocking or borrowing loop that
 * has none of its own sees its caller's. A launch does not inherit it. */
TS_API ts_token *ts_current_token(void);

/* Whether ts_current_token() is cancelled. */
TS_API bool ts_cancelled(void);

typedef struct ts_token_callback ts_token_callback;
typedef void (*ts_cancel_fn)(void *arg);

/* Calls fn once, on the cancelling thread; or before returning, if the token is already cancelled.
 * Unregister every callback, whether or not it has run. */
TS_API TS_MUST_USE ts_token_callback *ts_token_register(ts_token *token, ts_cancel_fn fn, void *arg);

/* Frees the callback, which will not start afterwards. Waits if it is running elsewhere; safe from
 * inside the callback itself. */
TS_API void ts_token_unregister(ts_token_callback *callback);

TS_END_DECLS

#endif
