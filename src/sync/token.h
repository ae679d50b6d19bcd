/* What the engine needs of tokens beyond ts/cancellation.h. Every call accepts a NULL token. */
#ifndef TSI_TOKEN_H
#define TSI_TOKEN_H

#include "base/list.h"

#include <ts/cancellation.h>

static inline bool tsi_token_cancelled(const ts_token *token)
{
    return TSI_UNLIKELY(token) && ts_token_cancelled(token);
}

/* A token that is cancelled with either of two; `second` may be NULL, or both. NULL if there is no memory. */
ts_token *tsi_token_create_joint(ts_token *first, ts_token *second);

/* The engine's own callback. It is called under the token's lock, so it may only wake or submit. */
typedef struct tsi_cancel_hook {
    tsi_node in_token;
    void (*cancelled)(struct tsi_cancel_hook *hook); /* NULL while it is not in the token */
} tsi_cancel_hook;

/* False, with no call to come, if the token is already cancelled. */
bool tsi_token_hook(ts_token *token, tsi_cancel_hook *hook, void (*cancelled)(tsi_cancel_hook *hook));

/* Follows tsi_token_hook, whatever that returned. Afterwards the call has been made or never will be. */
void tsi_token_unhook(ts_token *token, tsi_cancel_hook *hook);

#endif
