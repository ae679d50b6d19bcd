/* Tokens. Tasks are built on this file, so it knows nothing of tasks or bodies.
 *
 * Whoever sets a token's `cancelled` flag cancels it: takes its lock, calls its hooks, and sets the
 * flags of its children. Anything added to a token is added under the lock and only while the flag is
 * clear, so it is either refused or found. When the whole tree is marked, the canceller runs the
 * users' callbacks: see token_callback.c.
 *
 * A child keeps its parents alive. A parent does not keep its children, but a child unlinks itself
 * under the parent's lock before it is freed, so the canceller can safely try to retain it. Neither
 * cancelling nor freeing recurses, however deep the tree. */
#include "base/audit_hooks.h"
#include "base/error.h"
#include "scheduler/scheduler.h"
#include "sync/token_internal.h"

/* ---- Creating and releasing ---- */

static bool mark(ts_token *token)
{
    TSI_AUDIT(release(token));
    return tsi_cas(&token->cancelled, false, true);
}

bool ts_token_cancelled(const ts_token *token)
{
    const bool is_cancelled = token && tsi_load_acquire(&token->cancelled);
    TSI_HOOK(if (is_cancelled) { TSI_AUDIT(acquire(token)); });
    return is_cancelled;
}

ts_token *tsi_token_create_joint(ts_token *first, ts_token *second)
{
    ts_token *token = tsi_block_allocate(tsi_thread_self()->cache, sizeof *token);
    if (!token) {
        tsi_error_record(TS_NO_MEMORY, "no memory for a token");
        return NULL;
    }
    *token = (ts_token){.references = {1}, .parents = {{.parent = first}, {.parent = second}}};
    TSI_HOOK(tsi_tag_set(token, TSI_TOKEN_TAG, NULL, NULL));
    for (tsi_parent_link *link = token->parents; link < token->parents + TSI_MAX_TOKEN_PARENTS && link->parent;
         link++) {
        link->child = token;
        tsi_lock_acquire(&ts_token_retain(link->parent)->lock);
        tsi_list_append(&link->parent->children, &link->in_parent);
        if (ts_token_cancelled(link->parent)) {
            mark(token);
        }
        tsi_lock_release(&link->parent->lock);
    }
    return token;
}

ts_token *ts_token_create(void) { return tsi_token_create_joint(NULL, NULL); }

ts_token *ts_token_create_child(ts_token *parent) { return tsi_token_create_joint(parent, NULL); }

ts_token *ts_token_retain(ts_token *token)
{
    TSI_HOOK(tsi_tag_check(token, TSI_TOKEN_TAG, "ts_token_retain", NULL));
    if (token) {
        tsi_add(&token->references, 1);
    }
    return token;
}

static bool retain_unless_dying(ts_token *token)
{
    for (size_t count = tsi_load(&token->references); count > 0; count = tsi_load(&token->references)) {
        if (tsi_cas(&token->references, count, count + 1)) {
            return true;
        }
    }
    return false;
}

/* Drops a reference, and returns the list of tokens to free. */
static ts_token *unreference(ts_token *token, ts_token *unreferenced)
{
    if (tsi_subtract(&token->references, 1) != 1) {
        return unreferenced;
    }
    token->next_unreferenced = unreferenced;
    return token;
}

void ts_token_release(ts_token *token)
{
    TSI_HOOK(tsi_tag_check(token, TSI_TOKEN_TAG, "ts_token_release", NULL));
    for (ts_token *unreferenced = token ? unreference(token, NULL) : NULL; unreferenced;) {
        ts_token *dying = unreferenced;
        unreferenced = dying->next_unreferenced;
        for (tsi_parent_link *link = dying->parents; link < dying->parents + TSI_MAX_TOKEN_PARENTS && link->parent;
             link++) {
            tsi_lock_acquire(&link->parent->lock);
            tsi_list_remove(&link->parent->children, &link->in_parent);
            tsi_lock_release(&link->parent->lock);
            unreferenced = unreference(link->parent, unreferenced);
        }
        tsi_free(tsi_thread_self()->cache, dying);
    }
}

/* ---- Hooks ---- */

bool tsi_token_hook(ts_token *token, tsi_cancel_hook *hook, void (*cancelled)(tsi_cancel_hook *hook))
{
    hook->cancelled = NULL;
    if (!token) {
        return true;
    }
    tsi_lock_acquire(&token->lock);
    const bool live = !ts_token_cancelled(token);
    if (live) {
        hook->cancelled = cancelled;
        tsi_list_append(&token->hooks, &hook->in_token);
    }
    tsi_lock_release(&token->lock);
    return live;
}

void tsi_token_unhook(ts_token *token, tsi_cancel_hook *hook)
{
    if (token) {
        tsi_lock_acquire(&token->lock);
        if (hook->cancelled) {
            tsi_list_remove(&token->hooks, &hook->in_token);
        } else {
            TSI_AUDIT(acquire(token));
        }
        tsi_lock_release(&token->lock);
    }
}

/* ---- Cancelling ---- */

/* Calls a marked token's hooks and appends its children, retained, after `last`. Returns the new last. */
static ts_token *spread(ts_token *token, ts_token *last)
{
    tsi_lock_acquire(&token->lock);
    while (token->hooks.first) {
        tsi_cancel_hook *hook = TSI_CONTAINER(tsi_list_pop(&token->hooks), tsi_cancel_hook, in_token);
        void (*cancelled)(tsi_cancel_hook *) = hook->cancelled;
        hook->cancelled = NULL;
        cancelled(hook);
    }
    TSI_LIST_EACH(node, &token->children) {
        ts_token *child = TSI_CONTAINER(node, tsi_parent_link, in_parent)->child;
        if (mark(child) && retain_unless_dying(child)) {
            last->next_cancelled = child;
            last = child;
        }
    }
    tsi_lock_release(&token->lock);
    return last;
}

bool tsi_token_cancel_tree(ts_token *token)
{
    /* Retained first: whoever sees the flag may drop what the caller thinks is still a reference. */
    if (!ts_token_retain(token) || !mark(token)) {
        ts_token_release(token);
        return false;
    }
    ts_token *last = token;
    for (ts_token *marked = token; marked; marked = marked->next_cancelled) {
        last = spread(marked, last);
    }
    return true;
}
