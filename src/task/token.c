/* Tokens and their callbacks.
 *
 * Whoever sets a token's `cancelled` flag cancels it: takes its lock, calls its hooks, and sets the
 * flags of its children. Anything added to a token is added under the lock and only while the flag is
 * clear, so it is either refused or found. When the whole tree is marked, the canceller runs the
 * users' callbacks, one at a time and with no lock held.
 *
 * A child keeps its parents alive. A parent does not keep its children, but a child unlinks itself
 * under the parent's lock before it is freed, so the canceller can safely try to retain it. Neither
 * cancelling nor freeing recurses, however deep the tree. */
#include "task/token.h"

#include "base/lock.h"
#include "task/body.h"

enum { MAX_PARENTS = 2 };

typedef struct kinship {
    tsi_node in_parent;
    ts_token *parent;
    ts_token *child;
} kinship;

struct ts_token {
    tsi_atomic cancelled;
    ts_token *next_cancelled; /* its canceller's */
    ts_token *next_unreferenced;
    kinship parents[MAX_PARENTS];

    /* Written by every task that takes the token, and so not on the line of `cancelled`. */
    tsi_atomic references;
    tsi_lock lock; /* guards these lists, and the callbacks' state */
    tsi_list children;
    tsi_list hooks;
    tsi_list callbacks;
};

struct ts_token_callback {
    tsi_node in_token;
    ts_token *token;
    ts_cancel_fn fn;
    void *arg;
    enum { REGISTERED, RUNNING, ABANDONED, FINISHED } state; /* ABANDONED: it unregistered itself */
    const tsi_strand *runner;
    tsi_waiter *unregistering;
};

/* ---- Creating and releasing ---- */

static bool mark(ts_token *token) { return tsi_cas(&token->cancelled, false, true); }

bool ts_token_cancelled(const ts_token *token) { return token && tsi_load_acquire(&token->cancelled); }

ts_token *tsi_token_create_joint(ts_token *first, ts_token *second)
{
    ts_token *token = tsi_block_allocate(tsi_thread_self()->cache, sizeof *token);
    if (!token) {
        tsi_error_record(TS_NO_MEMORY, "no memory for a token");
        return NULL;
    }
    *token = (ts_token){.references = {1}, .parents = {{.parent = first}, {.parent = second}}};
    TSI_HOOK(tsi_tag_set(token, TSI_TOKEN_TAG, NULL, NULL));
    for (kinship *link = token->parents; link < token->parents + MAX_PARENTS && link->parent; link++) {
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
        for (kinship *link = dying->parents; link < dying->parents + MAX_PARENTS && link->parent; link++) {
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
        }
        tsi_lock_release(&token->lock);
    }
}

/* ---- Callbacks ---- */

static void free_callback(ts_token_callback *callback)
{
    ts_token_release(callback->token);
    tsi_free(tsi_thread_self()->cache, callback);
}

ts_token_callback *ts_token_register(ts_token *token, ts_cancel_fn fn, void *arg)
{
    if (!token || !fn) {
        tsi_error_record(TS_INVALID, "ts_token_register: %s is NULL", token ? "fn" : "the token");
        return NULL;
    }
    ts_token_callback *callback = tsi_block_allocate(tsi_thread_self()->cache, sizeof *callback);
    if (!callback) {
        tsi_error_record(TS_NO_MEMORY, "ts_token_register: no memory for the callback");
        return NULL;
    }
    *callback = (ts_token_callback){.token = ts_token_retain(token), .fn = fn, .arg = arg};
    tsi_lock_acquire(&token->lock);
    const bool late = ts_token_cancelled(token);
    callback->state = late ? FINISHED : REGISTERED;
    if (!late) {
        tsi_list_append(&token->callbacks, &callback->in_token);
    }
    tsi_lock_release(&token->lock);
    if (late) {
        fn(arg);
    }
    return callback;
}

void ts_token_unregister(ts_token_callback *callback)
{
    if (!callback) {
        return;
    }
    ts_token *token = callback->token;
    tsi_thread *thread = tsi_thread_self();
    tsi_waiter waiter;
    tsi_waiter_init(&waiter, thread);

    tsi_lock_acquire(&token->lock);
    const bool from_inside = callback->state == RUNNING && callback->runner == tsi_strand_of(thread);
    const bool must_wait = callback->state == RUNNING && !from_inside;
    if (callback->state == REGISTERED) {
        tsi_list_remove(&token->callbacks, &callback->in_token);
    } else if (from_inside) {
        callback->state = ABANDONED;
    } else if (must_wait) {
        callback->unregistering = &waiter;
    }
    tsi_lock_release(&token->lock);

    if (must_wait) {
        TSI_NET_HOOK(tsi_on_external_wait_begun()); /* the callback may be on an outside thread */
        tsi_body_wait(tsi_body_current(thread), &waiter, &(tsi_wait){.call = "ts_token_unregister"});
        TSI_NET_HOOK(tsi_on_external_wait_ended());
    }
    if (!from_inside) {
        free_callback(callback);
    }
}

/* False if there was none left. */
static bool run_next_callback(ts_token *token)
{
    tsi_lock_acquire(&token->lock);
    tsi_node *node = tsi_list_pop(&token->callbacks);
    ts_token_callback *callback = node ? TSI_CONTAINER(node, ts_token_callback, in_token) : NULL;
    if (callback) {
        callback->state = RUNNING;
        callback->runner = tsi_strand_of(tsi_thread_self());
    }
    tsi_lock_release(&token->lock);
    if (!callback) {
        return false;
    }

    callback->fn(callback->arg);

    tsi_lock_acquire(&token->lock);
    const bool abandoned = callback->state == ABANDONED;
    tsi_waiter *unregistering = callback->unregistering;
    callback->state = FINISHED;
    tsi_lock_release(&token->lock);
    if (unregistering) {
        tsi_waiter_wake(unregistering, TS_PRIORITY_DEFAULT);
    }
    if (abandoned) {
        free_callback(callback);
    }
    return true;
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
        ts_token *child = TSI_CONTAINER(node, kinship, in_parent)->child;
        if (mark(child) && retain_unless_dying(child)) {
            last->next_cancelled = child;
            last = child;
        }
    }
    tsi_lock_release(&token->lock);
    return last;
}

void ts_token_cancel(ts_token *token)
{
    TSI_HOOK(tsi_tag_check(token, TSI_TOKEN_TAG, "ts_token_cancel", NULL));
    /* Retained first: whoever sees the flag may drop what the caller thinks is still a reference. */
    if (!ts_token_retain(token) || !mark(token)) {
        ts_token_release(token);
        return;
    }
    ts_token *last = token;
    for (ts_token *marked = token; marked; marked = marked->next_cancelled) {
        last = spread(marked, last);
    }
    while (token) {
        while (run_next_callback(token)) {
        }
        ts_token *next = token->next_cancelled;
        ts_token_release(token);
        token = next;
    }
}
