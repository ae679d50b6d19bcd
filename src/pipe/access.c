/* ts_access: the caller takes a turn and runs the body itself. */
#include "base/options.h"
#include "pipe/grants.h"
#include "pipe/hooks.h"
#include "pipe/marker.h"

bool tsi_turn_borrow(tsi_turn *turn, const tsi_body *body, const char *call, ts_site site)
{
    bool remains = false;
    for (size_t i = 0; i < turn->link_count; i++) {
        tsi_link *link = &turn->links[i];
        link->lent = tsi_can_lend(body, link->object, link->mode, call, site);
        remains |= !link->lent;
    }
    return remains;
}

static void wake(tsi_turn *turn) { tsi_waiter_wake(turn->waiter, tsi_turn_priority(turn)); }

void tsi_turn_queue_for(tsi_turn *turn, tsi_waiter *waiter, size_t level, const tsi_body *body, ts_token *token)
{
    tsi_waiter_init(waiter, tsi_thread_self());
    turn->waiter = waiter;
    tsi_store32(&turn->priority, tsi_priority_or(tsi_body_priority(body), TS_PRIORITY_NORMAL));
    tsi_turn_queue(turn, level, token, wake);
}

bool tsi_turn_await(tsi_turn *turn, tsi_body *body, const char *call, ts_site site)
{
    tsi_body_wait(body, turn->waiter, &(tsi_wait){.call = call, .site = site, .turn = turn});
    turn->waiter = NULL;
    return tsi_turn_was_admitted(turn);
}

bool tsi_turn_wait(tsi_turn *turn, size_t level, tsi_body *body, ts_token *token, const char *call, ts_site site)
{
    tsi_waiter waiter;
    tsi_turn_queue_for(turn, &waiter, level, body, token);
    return tsi_turn_await(turn, body, call, site);
}

static const char access_call[] = "ts_access";

static TSI_COLD ts_status explain(ts_status status, const char *cause, const char *name, ts_site site)
{
    return TSI_ERROR(status, "%s: %s (%s)", tsi_label_of(access_call, name, site).text, cause, ts_status_name(status));
}

/* Uses up the reference. */
static TSI_COLD ts_status explain_failure(tsi_failure *failure, const char *name, ts_site site)
{
    const ts_status status = tsi_failure_explain(failure, tsi_label_of(access_call, name, site).text, site);
    tsi_failure_release(failure);
    return status;
}

/* Calls the function in a body that holds the links, and returns how that ended. */
static TSI_ALWAYS_INLINE tsi_failure *call_holding(tsi_locals *locals, tsi_body *caller, const tsi_grants *grants,
                                                   void *const *values, ts_body_fn fn, void *arg, const char *name,
                                                   ts_token *token, ts_site site)
{
    tsi_body body;
    tsi_body_init_access(&body, caller, grants, name, site);
    if (token) {
        body.token = token;
    }
    tsi_body_push(locals, &body);
    TSI_SHUFFLE(at_call());
    fn(values, arg);
    tsi_body_finish(&body);
    tsi_body_pop(locals, &body);
    return body.failure;
}

static ts_status access_with(tsi_turn *turn, const ts_use *uses, size_t count, void **values, ts_body_fn fn, void *arg,
                             const ts_access_options *options, ts_site site)
{
    TSI_SHUFFLE(at_access(turn, true));
    tsi_thread *thread = tsi_thread_self();
    tsi_locals *locals = tsi_locals_of(thread);
    tsi_body *caller = tsi_body_current(thread);
    ts_token *token = options->token;
    if (tsi_token_cancelled(token) || !tsi_turn_take(turn, caller, token, access_call, site)) {
        return explain(TS_CANCELLED, "it was cancelled", options->name, site);
    }
    if (tsi_token_cancelled(token)) {
        tsi_turn_release(turn);
        return explain(TS_CANCELLED, "it was cancelled", options->name, site);
    }

    tsi_grants grants = tsi_grants_of(turn, caller->grants);
    tsi_values_of(uses, count, values);
    tsi_failure *failure = call_holding(locals, caller, &grants, values, fn, arg, options->name, token, site);
    tsi_turn_release(turn);
    TSI_SHUFFLE(at_call());
    return failure ? explain_failure(failure, options->name, site) : TS_OK;
}

static TSI_NOINLINE ts_status access_in_full(ts_site site, const ts_use *uses, size_t count, ts_body_fn fn, void *arg,
                                             const ts_access_options *options)
{
    enum { ON_STACK = 16 };
    static const ts_access_options defaults;
    if (!TSI_OPTIONS_ARE_KNOWN(options, access_call, site)) {
        return TS_INVALID;
    }
    options = options ? options : &defaults;
    const bool is_plain = tsi_uses_are_valid(uses, count);
    if (TSI_UNLIKELY(!is_plain) && !tsi_uses_are_valid_with_journals(uses, count)) {
        return tsi_uses_explain_with_journals(uses, count, access_call, options->name, site);
    }
    if (TSI_UNLIKELY(!fn)) {
        return explain(TS_INVALID, "fn is NULL", options->name, site);
    }
    if (TSI_UNLIKELY(options->between_runs)) {
        return tsi_access_between_runs(site, uses, count, fn, arg, options);
    }
    tsi_link few_links[ON_STACK];
    void *few_values[ON_STACK];
    tsi_link *links = few_links;
    void **values = few_values;
    if (TSI_UNLIKELY(count > ON_STACK)) {
        links = tsi_block_allocate(tsi_thread_self()->cache, tsi_turn_room(count));
        if (!links) {
            return explain(TS_NO_MEMORY, "no memory for its uses", options->name, site);
        }
        values = tsi_values_after(links, count);
    }
    tsi_turn turn;
    if (TSI_LIKELY(is_plain)) {
        tsi_turn_init(&turn, uses, count, links);
    } else {
        turn.links = links;
        turn.link_count = tsi_links_of_kind(TSI_TURN_LINK, uses, count, links);
    }
    const ts_status status = access_with(&turn, uses, count, values, fn, arg, options, site);
    if (TSI_UNLIKELY(count > ON_STACK)) {
        tsi_free(tsi_thread_self()->cache, links);
    }
    return status;
}

/* The commonest case has a path of its own: one idle object, no options, and nothing held. */
TSI_NOINLINE ts_status ts_access_at(ts_site site, const ts_use *uses, size_t count, ts_body_fn fn, void *arg,
                                    const ts_access_options *options)
{
    TSI_HOOK(tsi_on_body_used_from(tsi_locals_here(), TSI_STACK_POINTER()));
    if (TSI_UNLIKELY((count - 1) | (uintptr_t)options) || TSI_UNLIKELY(!tsi_uses_are_valid(uses, 1)) ||
        TSI_UNLIKELY(!fn) || !tsi_takes_shortcuts()) {
        return access_in_full(site, uses, count, fn, arg, options);
    }
    tsi_link link;
    tsi_link_init(&link, *uses);
    tsi_locals *locals = tsi_locals_here();
    tsi_body *caller = locals->body;
    if (TSI_UNLIKELY(!caller) || TSI_UNLIKELY(caller->grants) || TSI_UNLIKELY(!tsi_link_try_once(&link))) {
        return access_in_full(site, uses, 1, fn, arg, NULL);
    }
    void *const value = link.object->value;
    tsi_grants grants = {.links = &link, .count = 1};
    tsi_failure *failure = call_holding(locals, caller, &grants, &value, fn, arg, NULL, NULL, site);
    tsi_link_release(&link);
    return TSI_UNLIKELY(failure) ? explain_failure(failure, NULL, site) : TS_OK;
}
