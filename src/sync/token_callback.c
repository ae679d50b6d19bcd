/* The users' callbacks on a token, and ts_token_cancel, which runs them.
 *
 * A callback's state changes only under its token's lock. It starts REGISTERED, or FINISHED if the token was already
 * cancelled. Once the whole tree is marked (see token.c), the canceller moves each callback to RUNNING, calls it with
 * no lock held, and moves it to FINISHED.
 *
 * Unregistering frees the callback. If it is RUNNING on another fiber, the caller first waits for the canceller to
 * wake it. A callback that unregisters itself cannot wait, so it becomes ABANDONED and the canceller frees it. */
#include "sync/token_internal.h"
#include "task/body.h"

struct ts_token_callback {
    tsi_node in_token;
    ts_token *token;
    ts_cancel_fn fn;
    void *arg;
    enum { REGISTERED, RUNNING, ABANDONED, FINISHED } state; /* ABANDONED: it unregistered itself */
    const tsi_locals *runner;
    tsi_waiter *unregistering;
};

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
    TSI_AUDIT(release(callback));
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
    const bool from_inside = callback->state == RUNNING && callback->runner == tsi_locals_of(thread);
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
        TSI_WATCH_HOOK(tsi_on_wait_subject(&waiter, &(tsi_subject){.kind = "a running callback", .is_callback = true}));
        tsi_body_wait(tsi_body_current(thread), &waiter, &(tsi_wait){.call = "ts_token_unregister"});
    }
    if (!from_inside) {
        TSI_AUDIT(acquire(callback));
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
        callback->runner = tsi_locals_of(tsi_thread_self());
    }
    tsi_lock_release(&token->lock);
    if (!callback) {
        return false;
    }

    TSI_AUDIT(acquire(callback));
    callback->fn(callback->arg);
    TSI_AUDIT(release(callback));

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

void ts_token_cancel(ts_token *token)
{
    TSI_HOOK(tsi_tag_check(token, TSI_TOKEN_TAG, "ts_token_cancel", NULL));
    if (!tsi_token_cancel_tree(token)) {
        return;
    }
    while (token) {
        while (run_next_callback(token)) {
        }
        ts_token *next = token->next_cancelled;
        ts_token_release(token);
        token = next;
    }
}
