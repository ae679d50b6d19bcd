/* Contexts as Windows fibers. `saved` is the fiber. On an adopted thread, `tag` says whether it was ts
 * that made the thread a fiber: an engine may have done so already. */
#include "platform/context.h"

#include "platform/compiler.h"

#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <windows.h>

enum {
    FIRST_COMMIT = 8 * 1024,           /* The system commits the rest as it is touched, so all code probes. */
    GUARD_SIZE = TSI_NARROW_GUARD_SIZE /* covers the pages that it keeps back for raising a stack overflow */
};

static void WINAPI first_frame(void *argument)
{
    tsi_context *context = argument;
    ULONG_PTR low = 0;
    ULONG_PTR high = 0;
    GetCurrentThreadStackLimits(&low, &high);
    context->stack_low = (char *)low + GUARD_SIZE;
    context->stack_size = high - low - GUARD_SIZE;
    context->entry(context);
    abort(); /* returning would end the thread */
}

int tsi_context_create(tsi_context *context, size_t stack_size, tsi_context_fn entry)
{
    if (stack_size > SIZE_MAX / 2) {
        return ENOMEM;
    }
    *context = (tsi_context){.entry = entry, .stack_size = stack_size, .guard_size = GUARD_SIZE};
    context->saved =
        CreateFiberEx(FIRST_COMMIT, stack_size + GUARD_SIZE, FIBER_FLAG_FLOAT_SWITCH, first_frame, context);
    return context->saved ? 0 : ENOMEM;
}

void tsi_context_destroy(tsi_context *context) { DeleteFiber(context->saved); }

/* GCC takes the small offset from the segment register for an address near NULL. */
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic ignored "-Warray-bounds"
#endif

bool tsi_context_adopt_thread(tsi_context *context)
{
    *context = (tsi_context){.tag = !IsThreadAFiber()};
    context->saved = context->tag ? ConvertThreadToFiberEx(NULL, FIBER_FLAG_FLOAT_SWITCH) : GetCurrentFiber();
    return context->saved != NULL;
}

void tsi_context_release_thread(tsi_context *context)
{
    if (context->tag) {
        ConvertFiberToThread();
    }
}

void tsi_context_switch(tsi_context *from, tsi_context *to)
{
    from->saved = GetCurrentFiber(); /* which is the user's, if a body waits in a fiber of its own */
    SwitchToFiber(to->saved);
}

TSI_NOINLINE void tsi_call_with_registers_on_stack(void (*fn)(void *arg), void *arg)
{
    CONTEXT registers = {0};
    RtlCaptureContext(&registers);
    fn(arg);
    (void)*(volatile DWORD *)&registers.ContextFlags; /* A tail call would give up the frame. */
}
