/* Stacks, and switching between them. One back end is built: hybrid, ucontext, asm or Windows fibers.
 *
 * A switch keeps the registers that a call keeps. errno, the floating-point mode, C++'s exceptions and the
 * sanitizers' bookkeeping are left to the caller. A context that has been left may be entered from
 * any thread, once the switch that left it has finished. */
#ifndef TSI_CONTEXT_H
#define TSI_CONTEXT_H

#include <stdbool.h>
#include <stddef.h>

/* The sizes of guard. A frame of 8 MiB cannot step over a wide one, even if it is not probed. */
enum { TSI_NARROW_GUARD_SIZE = 64 * 1024, TSI_WIDE_GUARD_SIZE = 8 * 1024 * 1024 + TSI_NARROW_GUARD_SIZE };

/* Whether errno has one address for all the contexts of a thread. Microsoft's C library has one for each fiber. */
#ifdef _WIN32
enum { TSI_ERRNO_IS_THE_THREADS = false };
#else
enum { TSI_ERRNO_IS_THE_THREADS = true };
#endif

typedef struct tsi_context tsi_context;

/* Runs at the first switch to a context, and never returns. */
typedef void (*tsi_context_fn)(tsi_context *context);

/* Stays in place from create to destroy. */
struct tsi_context {
    struct tsi_machine_state *saved; /* the back end's: where the context was left */
    tsi_context_fn entry;
    char *stack_low;   /* the lowest usable byte, just above the guard; known once `entry` runs */
    size_t stack_size; /* usable bytes from there */
    unsigned guard_size;
    unsigned tag; /* the back end's */
    bool has_guard_markers;
};

/* Reserves a stack with at least `stack_size` usable bytes and a guard below it. The guard is wide, unless the
 * process cannot afford that or every frame on this system is probed. Returns 0, or an errno value. */
int tsi_context_create(tsi_context *context, size_t stack_size, tsi_context_fn entry);

/* Frees the stack of a context that is not running. Its frames are not unwound. */
void tsi_context_destroy(tsi_context *context);

/* Makes the calling thread's own stack a context, so that it can switch away and be switched back
 * to. Cheap enough to call once a frame. False if the system refuses. */
bool tsi_context_adopt_thread(tsi_context *context);

/* Undoes that, on the thread's own stack. */
void tsi_context_release_thread(tsi_context *context);

/* Leaves `from`, which is running, for `to`. Returns when something switches back to `from`. */
void tsi_context_switch(tsi_context *from, tsi_context *to);

/* Calls fn(arg) below a frame that holds, as plain words, every register that a call keeps. A switch may save them
 * elsewhere, or scrambled. */
void tsi_call_with_registers_on_stack(void (*fn)(void *arg), void *arg);

#endif
