/* The context switch for any system with makecontext.
 *
 * getcontext and setcontext each make a system call, so they only start a context, and later switches
 * use _setjmp and _longjmp. After a _longjmp the processor mispredicts every return, so the hybrid back
 * end swaps the registers itself instead. Sanitizers and hardware shadow stacks can follow neither;
 * under them every switch goes the slow way.
 *
 * The saved state lives in the frame of the switch that left the context. */

/* The fortified _longjmp aborts on a jump to a lower address. */
#undef _FORTIFY_SOURCE

#include "platform/asan.h"
#include "platform/registers.h"

#include <setjmp.h>
#include <stdint.h>
#include <stdlib.h>
#include <ucontext.h>

/* A process uses one of these throughout. */
struct tsi_machine_state {
    tsi_registers *pushed;
    jmp_buf *jump;
    ucontext_t *full;
};

TSI_UNSANITIZED static bool can_jump_between_stacks(void)
{
#ifndef TSI_HYBRID_SWITCH
    if (TSI_ASAN_IS_RUNNING) {
        return false; /* it intercepts _longjmp */
    }
#endif
#if TSI_ASAN || TSI_TSAN
    return false;
#elif defined(__x86_64__) && defined(__CET__) && (__CET__ & 2)
    uint64_t shadow_stack = 0;
    __asm__ volatile("rdsspq %0" : "+r"(shadow_stack)); /* does nothing unless there is one */
    return shadow_stack == 0;
#elif defined(__aarch64__) && defined(__ARM_FEATURE_GCS_DEFAULT)
    register uint64_t disabled __asm__("x16") = 1;
    __asm__ volatile("hint #40" : "+r"(disabled)); /* CHKFEAT clears the bit of a feature that is on */
    return disabled != 0;
#else
    return true;
#endif
}

/* makecontext passes only ints. */
TSI_UNSANITIZED static void first_frame(unsigned high, unsigned low)
{
    /* Tells debuggers and unwinders that nothing called this. */
#if defined(__GCC_HAVE_DWARF2_CFI_ASM) && defined(__x86_64__)
    __asm__ volatile(".cfi_undefined rip");
#elif defined(__GCC_HAVE_DWARF2_CFI_ASM) && defined(__aarch64__)
    __asm__ volatile(".cfi_undefined x30");
#endif
    tsi_context *context = (tsi_context *)(uintptr_t)((uint64_t)high << 32 | low);
    context->entry(context);
    abort();
}

/* Out of line, so that a ucontext_t does not swell the frame of every switch. */
TSI_UNSANITIZED TSI_NOINLINE static void start(tsi_context *context)
{
    ucontext_t initial;
    if (getcontext(&initial) == 0) {
        const uint64_t address = (uintptr_t)context;
        initial.uc_stack.ss_sp = context->stack_low;
        initial.uc_stack.ss_size = context->stack_size;
        initial.uc_link = NULL;
        makecontext(&initial, (void (*)(void))first_frame, 2, (unsigned)(address >> 32), (unsigned)address);
        setcontext(&initial);
    }
    abort();
}

/* Not swapcontext: that would carry one thread's signal mask to another, and ASan answers it by
 * forgetting the red zones of the whole stack. */
TSI_UNSANITIZED TSI_NOINLINE static void switch_slowly(tsi_context *from, tsi_context *to)
{
    ucontext_t here;
    struct tsi_machine_state state = {.full = &here};
    volatile bool left = false;
    from->saved = &state;
    getcontext(&here);
    if (left) {
        return;
    }
    left = true;
    if (!to->saved) {
        start(to);
    }
    to->saved->full->uc_sigmask = here.uc_sigmask;
    setcontext(to->saved->full);
    abort();
}

TSI_UNSANITIZED void tsi_context_switch(tsi_context *from, tsi_context *to)
{
    if (!can_jump_between_stacks()) {
        switch_slowly(from, to);
        return;
    }
#ifdef TSI_HYBRID_SWITCH
    struct tsi_machine_state state = {0};
    from->saved = &state;
    tsi_swap_stacks(&state.pushed, TSI_UNLIKELY(!to->saved) ? tsi_first_registers(to) : to->saved->pushed);
#else
    jmp_buf here;
    struct tsi_machine_state state = {.jump = &here};
    from->saved = &state;
    if (_setjmp(here) == 0) {
        if (!to->saved) {
            start(to);
        }
        _longjmp(*to->saved->jump, 1);
    }
#endif
}
