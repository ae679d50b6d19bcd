/* A longjmp or an exception that leaves a body, and lands in code below it.
 *
 * Nothing runs as that happens. The body stays the current one, though its frame is gone, so these are the signs:
 * - another body's function returns while it is current;
 * - code runs above it on its stack, or on the thread's own stack while it is on a fiber. Its `clearance` keeps it far
 *   enough down that the frames of a call from where the jump landed do not reach it;
 * - its frame has been written over, or a new body lies where it did.
 * Code on a stack that ts does not know, such as a user's coroutine, is judged by the first and the last alone. */
#include "platform/thread_stack.h"
#include "task/body.h"

static TSI_NORETURN TSI_COLD void report(tsi_locals *locals)
{
    const tsi_identity left = locals->identity;
    locals->body = NULL; /* for whatever a handler of the report calls */
    tsi_fatal("a longjmp or an exception has left %s, which therefore never ended, and holds its objects for ever\n"
              "  fix: catch it inside the body, with lua_pcall or a try block, and raise it again once ts has returned;"
              " or if the body has only resumed a coroutine of yours, keep that one's stack off the caller's",
              tsi_label_of(tsi_body_kind_name(left.kind), left.name, left.site).text);
}

static bool is_on(const tsi_fiber *fiber, const void *address)
{
    return (uintptr_t)address - (uintptr_t)fiber->stack.context.stack_low < fiber->stack.context.stack_size;
}

static bool is_outside(const tsi_body *body, const void *here)
{
    const tsi_fiber *fiber = tsi_thread_self()->fiber;
    const bool is_above = (uintptr_t)here > (uintptr_t)body;
    if (!fiber) {
        return is_above && tsi_os_is_on_thread_stack(here) && tsi_os_is_on_thread_stack(body);
    }
    return is_on(fiber, here) ? is_above && is_on(fiber, body) : tsi_os_is_on_thread_stack(here);
}

void tsi_on_body_pushed(tsi_locals *locals, tsi_body *body)
{
    const uintptr_t outer = (uintptr_t)locals->body;
    if (outer < (uintptr_t)(body + 1) && (uintptr_t)body < outer + sizeof *body) {
        report(locals);
    }
    body->seal = ~(uintptr_t)body;
    body->outer_identity = locals->identity;
    /* An access does not copy its name, which may go with its caller's frame. */
    locals->identity = (tsi_identity){body->kind, body->kind == TSI_BODY_ACCESS ? NULL : body->name, body->site};
}

void tsi_on_body_used_from(tsi_locals *locals, const void *here)
{
    const tsi_body *body = locals->body;
    if (body && locals->identity.kind != TSI_BODY_THREAD &&
        (is_outside(body, here) || body->seal != ~(uintptr_t)body)) {
        report(locals);
    }
}

/* Not inlined, so that its frame lies below that of any live body. */
TSI_NOINLINE void tsi_on_body_used(tsi_locals *locals) { tsi_on_body_used_from(locals, TSI_STACK_POINTER()); }

void tsi_on_body_returned(const tsi_body *body)
{
    tsi_locals *locals = tsi_locals_of(tsi_thread_self());
    if (locals->body != body) {
        report(locals);
    }
}
