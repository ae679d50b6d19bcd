/* A longjmp or an exception that leaves a body, and lands in code below it.
 *
 * Nothing runs as that happens. The body stays the current one, though its frame is gone, so these are the signs:
 * - another body's function returns while it is current;
 * - code runs above it on its stack, or on the thread's own stack while it is on a fiber. Its `clearance` keeps it far
 *   enough down that the frames of a call from where the jump landed do not reach it;
 * - its frame has been written over.
 * Code on a stack that ts does not know, such as a user's coroutine, is judged by the first and the last alone. */
#include "platform/thread_stack.h"
#include "task/body.h"

static TSI_NORETURN TSI_COLD void report(tsi_locals *locals)
{
    locals->body = NULL; /* for whatever a handler of the report calls */
    tsi_fatal("a longjmp or an exception has left %s, which therefore never ended, and holds its objects for ever\n"
              "  fix: catch it inside the body, with lua_pcall or a try block, and raise it again once ts has returned;"
              " or if the body has only resumed a coroutine of yours, keep that one's stack off the caller's",
              tsi_label_of(tsi_body_kind_name(locals->body_kind), NULL, locals->body_site).text);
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

/* Not inlined, so that its frame lies below that of any live body. */
TSI_NOINLINE void tsi_on_body_used(tsi_locals *locals)
{
    const tsi_body *body = locals->body;
    if (body && locals->body_kind != TSI_BODY_THREAD &&
        (is_outside(body, TSI_STACK_POINTER()) || body->seal != tsi_body_seal(body))) {
        report(locals);
    }
}

void tsi_on_body_returned(const tsi_body *body)
{
    tsi_locals *locals = tsi_locals_of(tsi_thread_self());
    if (locals->body != body) {
        report(locals);
    }
}
