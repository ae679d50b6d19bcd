#include "task/failure.h"

#include "base/site.h"
#include "scheduler/scheduler.h"
#include "task/body.h"

#include <ts/cxx/bridge.h>

struct tsi_failure {
    ts_status status;
    bool is_counted; /* it is a block, in which the message follows; otherwise both are static */
    tsi_atomic references;
    const char *message; /* optional */
    void *cause;         /* optional */
    ts_destroy_fn destroy_cause;
};

tsi_failure *tsi_failure_without_message(ts_status status)
{
#define PLAIN(enumerator) [enumerator] = {.status = (enumerator)}
    static tsi_failure plain[] = {PLAIN(TS_CANCELLED), PLAIN(TS_FAILED), PLAIN(TS_TIMED_OUT), PLAIN(TS_INVALID),
                                  PLAIN(TS_NO_MEMORY), PLAIN(TS_LIMIT),  PLAIN(TS_CYCLE),     PLAIN(TS_SYSTEM_ERROR)};
#undef PLAIN
    const bool settles = status != TS_PENDING && (size_t)status < sizeof plain / sizeof *plain;
    return &plain[settles ? status : TS_FAILED];
}

tsi_failure *tsi_failure_of_no_stack(void)
{
    static tsi_failure no_stack = {.status = TS_LIMIT, .message = "no stack of its stack_size could be had"};
    return &no_stack;
}

tsi_failure *tsi_failure_create_list(ts_status status, const char *format, va_list arguments)
{
    tsi_failure *plain = tsi_failure_without_message(status);
    char message[TSI_MESSAGE_SIZE];
    message[0] = '\0';
    tsi_text_append_list(message, sizeof message, format, arguments);
    tsi_failure *failure =
        *message ? tsi_block_allocate(tsi_thread_self()->cache, sizeof *failure + tsi_name_size(message)) : NULL;
    if (!failure) {
        return plain;
    }
    *failure = (tsi_failure){plain->status, true, {1}, tsi_name_store(failure + 1, message), NULL, NULL};
    return failure;
}

tsi_failure *tsi_failure_create(ts_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    tsi_failure *failure = tsi_failure_create_list(status, format, arguments);
    va_end(arguments);
    return failure;
}

tsi_failure *tsi_failure_retain(tsi_failure *failure)
{
    if (failure && failure->is_counted) {
        tsi_add(&failure->references, 1);
    }
    return failure;
}

/* Pinned, since whoever releases a failure may go on to use its thread. */
static void destroy_cause(void *arg)
{
    const tsi_failure *failure = arg;
    tsi_body *body = tsi_body_current(tsi_thread_self());
    const uint8_t mobility = tsi_body_pin(body);
    failure->destroy_cause(failure->cause);
    body->mobility = mobility;
}

void tsi_failure_release(tsi_failure *failure)
{
    if (failure && failure->is_counted && tsi_subtract(&failure->references, 1) == 1) {
        if (failure->cause) {
            tsi_call_destructor(destroy_cause, failure, NULL, failure);
        }
        tsi_free(tsi_thread_self()->cache, failure);
    }
}

bool tsi_failure_has_cause(const tsi_failure *failure) { return failure && failure->cause; }

ts_status tsi_failure_status(const tsi_failure *failure) { return failure ? failure->status : TS_OK; }

static TSI_NOINLINE tsi_failure *exchange_told(tsi_failure *failure)
{
    static TSI_THREAD_LOCAL tsi_failure *told;
    tsi_failure *before = told;
    told = failure;
    return before;
}

void tsi_failure_forget_told(void) { tsi_failure_release(exchange_told(NULL)); }

ts_status tsi_failure_explain(tsi_failure *failure, const char *what, ts_site caller)
{
    if (failure->cause && tsi_site_is_from_cxx(caller)) {
        tsi_failure_release(exchange_told(tsi_failure_retain(failure)));
    }
    const char *message = failure->message ? failure->message : "";
    const char *colon = *message ? ": " : "";
    if (failure->status == TS_CANCELLED) {
        return TSI_ERROR(TS_CANCELLED, "%s was cancelled%s%s", what, colon, message);
    }
    return TSI_ERROR(failure->status, "%s failed with %s%s%s", what, ts_status_name(failure->status), colon, message);
}

bool tsi_failure_offer(tsi_first_failure *first, tsi_failure *failure)
{
    const bool is_first = tsi_cas(&first->word, 0, (uintptr_t)failure);
    if (!is_first) {
        tsi_failure_release(failure);
    }
    return is_first;
}

/* ---- A body that says so ---- */

static tsi_body *body_to_fail(const char *call, ts_status status)
{
    tsi_body *body = tsi_body_current(tsi_thread_self());
    if (body->kind == TSI_BODY_THREAD) {
        tsi_scheduler_refuse_other_copy(call, NULL);
        tsi_fatal("%s(%s) was called outside any task, node, loop or access\n"
                  "  fix: call it from a body; elsewhere, return the status yourself",
                  call, ts_status_name(status));
    }
    return body;
}

/* An access is a part of its caller, so that fails too. */
static void fail(tsi_body *body, tsi_failure *failure)
{
    for (; body->kind != TSI_BODY_THREAD; body = body->outer) {
        if (!body->failure) {
            body->failure = tsi_failure_retain(failure);
        }
        if (body->kind != TSI_BODY_ACCESS) {
            break;
        }
    }
    tsi_failure_release(failure);
}

void ts_fail(ts_status status)
{
    if (status != TS_OK) {
        fail(body_to_fail("ts_fail", status), tsi_failure_without_message(status));
    }
}

void ts_fail_with(ts_status status, const char *format, ...)
{
    if (status == TS_OK) {
        return;
    }
    tsi_body *body = body_to_fail("ts_fail_with", status);
    va_list arguments;
    va_start(arguments, format);
    fail(body, format ? tsi_failure_create_list(status, format, arguments) : tsi_failure_without_message(status));
    va_end(arguments);
}

/* ---- For C++ ---- */

void ts_fail_because_(ts_status status, const char *message, void *cause, ts_destroy_fn destroy)
{
    status = status == TS_OK ? TS_FAILED : status;
    tsi_failure *failure = tsi_failure_create(status, "%s", *message ? message : "an exception");
    if (failure->is_counted) {
        failure->cause = cause;
        failure->destroy_cause = destroy;
        TSI_AUDIT(release(failure));
    } else if (cause) {
        destroy(cause);
    }
    fail(body_to_fail("ts_fail", status), failure);
}

tsi_failure *tsi_failure_collect(void)
{
    tsi_failure *told = exchange_told(NULL);
    for (tsi_body *body = tsi_body_current(tsi_thread_self()); told && body->failure == told; body = body->outer) {
        body->failure = NULL;
        tsi_failure_release(told);
        if (body->kind != TSI_BODY_ACCESS) {
            break;
        }
    }
    return told;
}

void ts_collect_cause_(ts_construct_fn copy, void *to)
{
    tsi_failure *told = tsi_failure_collect();
    if (told) {
        copy(to, told->cause);
        tsi_failure_release(told);
    }
}

bool ts_has_failed_(void) { return tsi_body_current(tsi_thread_self())->failure != NULL; }

void ts_fail_fatally_(ts_site site, const char *message)
{
    tsi_fatal("the call at %s has failed, and can neither return a value nor throw: %s\n"
              "  fix: without exceptions, check a task's wait() first, and have other bodies return nothing",
              site, message);
}
