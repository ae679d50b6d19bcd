/* tsi_swap_stacks pushes the registers that a call keeps, stores the stack pointer, and pops the same
 * layout from another stack. A new context is given such a frame by hand, which "returns" into
 * tsi_first_frame with the entry function and its argument in kept registers. */
#include "platform/registers.h"

#include "platform/compiler.h"

#include <stdint.h>

#ifdef __APPLE__
#define BEGIN_FUNCTION(name) \
    ".text\n.p2align 4\n.globl _" name "\n.private_extern _" name "\n_" name ":\n.cfi_startproc\n"
#define END_FUNCTION(name) ".cfi_endproc\n"
#else
#define BEGIN_FUNCTION(name) \
    ".pushsection .text\n.p2align 4\n.globl " name "\n.hidden " name "\n.type " name ", %function\n" name \
    ":\n.cfi_startproc\n"
#define END_FUNCTION(name) ".cfi_endproc\n.size " name ", . - " name "\n.popsection\n"
#endif

/* clang-format off */
#ifdef __x86_64__

struct tsi_registers {
    tsi_context *argument;        /* r15 */
    tsi_context_fn entry;         /* r14 */
    uintptr_t others[4];          /* r13, r12, rbx, rbp */
    void (*return_address)(void);
};

#define PUSH(reg) "pushq %" reg "\n.cfi_adjust_cfa_offset 8\n.cfi_rel_offset " reg ", 0\n"
#define POP(reg) "popq %" reg "\n.cfi_adjust_cfa_offset -8\n.cfi_restore " reg "\n"

__asm__(BEGIN_FUNCTION("tsi_swap_stacks")
        PUSH("rbp") PUSH("rbx") PUSH("r12") PUSH("r13") PUSH("r14") PUSH("r15")
        "movq %rsp, (%rdi)\n"
        "movq %rsi, %rsp\n"
        POP("r15") POP("r14") POP("r13") POP("r12") POP("rbx") POP("rbp")
        "ret\n"
        END_FUNCTION("tsi_swap_stacks")

        BEGIN_FUNCTION("tsi_first_frame")
        ".cfi_undefined rip\n"
        "movq %r15, %rdi\n"
        "callq *%r14\n"
        "ud2\n"
        END_FUNCTION("tsi_first_frame"));

#else

struct tsi_registers {
    tsi_context *argument;        /* x19 */
    tsi_context_fn entry;         /* x20 */
    uintptr_t others[9];          /* x21 to x29 */
    void (*return_address)(void); /* x30 */
    uint64_t floats[8];           /* d8 to d15 */
};

#define STORE(a, b, at) "stp " a ", " b ", [sp, " at "]\n.cfi_rel_offset " a ", " at "\n.cfi_rel_offset " b ", " at " + 8\n"
#define LOAD(a, b, at) "ldp " a ", " b ", [sp, " at "]\n.cfi_restore " a "\n.cfi_restore " b "\n"
#define EACH_PAIR(move) \
    move("x19", "x20", "0") move("x21", "x22", "16") move("x23", "x24", "32") move("x25", "x26", "48") \
    move("x27", "x28", "64") move("x29", "x30", "80") \
    move("d8", "d9", "96") move("d10", "d11", "112") move("d12", "d13", "128") move("d14", "d15", "144")

__asm__(BEGIN_FUNCTION("tsi_swap_stacks")
        "hint 34\n" /* BTI C, in case the linker reaches this through a veneer */
        "sub sp, sp, 160\n.cfi_adjust_cfa_offset 160\n"
        EACH_PAIR(STORE)
        "mov x2, sp\n"
        "str x2, [x0]\n"
        "mov sp, x1\n"
        EACH_PAIR(LOAD)
        "add sp, sp, 160\n.cfi_adjust_cfa_offset -160\n"
        "ret\n"
        END_FUNCTION("tsi_swap_stacks")

        BEGIN_FUNCTION("tsi_first_frame")
        ".cfi_undefined x30\n"
        "mov x0, x19\n"
        "blr x20\n"
        "brk 0\n"
        END_FUNCTION("tsi_first_frame"));

#endif
/* clang-format on */

void tsi_first_frame(void);

/* Popping these leaves the stack pointer at the top, aligned for a call. The rest are zero already. */
TSI_UNSANITIZED tsi_registers *tsi_first_registers(tsi_context *context)
{
    tsi_registers *first = (tsi_registers *)(void *)(context->stack_low + context->stack_size) - 1;
    first->argument = context;
    first->entry = context->entry;
    first->return_address = tsi_first_frame;
    return first;
}
