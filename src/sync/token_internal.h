/* What token.c and token_callback.c share. */
#ifndef TSI_TOKEN_INTERNAL_H
#define TSI_TOKEN_INTERNAL_H

#include "base/lock.h"
#include "sync/token.h"

enum { TSI_MAX_TOKEN_PARENTS = 2 };

typedef struct tsi_parent_link {
    tsi_node in_parent;
    ts_token *parent;
    ts_token *child;
} tsi_parent_link;

struct ts_token {
    tsi_atomic cancelled;
    ts_token *next_cancelled; /* its canceller's */
    ts_token *next_unreferenced;
    tsi_parent_link parents[TSI_MAX_TOKEN_PARENTS];

    /* Written by every task that takes the token, and so not on the line of `cancelled`. */
    tsi_atomic references;
    tsi_lock lock; /* guards these lists, and the callbacks' state */
    tsi_list children;
    tsi_list hooks;
    tsi_list callbacks;
};

/* Sets the flags of the token and its descendants, and calls their hooks. False if the token is NULL or was already
 * cancelled. Otherwise the tokens that this call cancelled are chained from `token` by `next_cancelled`, and the
 * caller must release each. */
bool tsi_token_cancel_tree(ts_token *token);

#endif
