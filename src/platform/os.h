/* What ts needs from the operating system. Each system implements this in files of its own. */
#ifndef TSI_OS_H
#define TSI_OS_H

#include "platform/atomic.h"
#include "platform/compiler.h"

#include <stdint.h>
#include <stdio.h>

/* ---- Time ---- */

#define TSI_SECOND UINT64_C(1000000000)

/* A deadline that never comes. */
#define TSI_FOREVER UINT64_MAX

/* Monotonic nanoseconds. */
uint64_t tsi_os_now(void);

/* For timing short stretches cheaply: nanoseconds to within a factor of two or so. It may jump. */
uint64_t tsi_rough_now(void);

/* ---- Parking ---- */

/* Sleeps while *word is `expected`, until unparked or until tsi_os_now() reaches the deadline. May
 * return early for no reason, and orders no memory. */
void tsi_os_park(tsi_atomic32 *word, unsigned expected, uint64_t deadline);

/* These use only the word's address, so its memory may already have been freed. */
void tsi_os_unpark_one(tsi_atomic32 *word);
void tsi_os_unpark_all(tsi_atomic32 *word);

/* ---- Threads ---- */

/* Stays in place from start to join. Embed it to give `main` its data. */
typedef struct tsi_os_thread {
    void (*main)(struct tsi_os_thread *thread);
    uintptr_t handle;
    char name[64];
} tsi_os_thread;

/* Returns 0, or an errno value. The name, which debuggers show, is copied and may be cut short.
 * The thread is allowed on all of the process's CPUs, even if the caller is bound to one. It takes no POSIX signal
 * but its own faults, and SIGPROF if the caller does. */
int tsi_os_thread_start(tsi_os_thread *thread, void (*main)(tsi_os_thread *thread), const char *name);
void tsi_os_thread_join(tsi_os_thread *thread);

/* What one thread can copy from another: its POSIX signal mask, and on macOS its QoS class. */
typedef struct tsi_os_traits {
    unsigned char blocked[128];
    unsigned service_class;
} tsi_os_traits;

tsi_os_traits tsi_os_own_traits(void);

/* Gives them to the caller, but leaves the signals of faults unblocked. */
void tsi_os_adopt_traits(const tsi_os_traits *traits);

/* Adds the signals that the caller has blocked. */
void tsi_os_add_blocked_signals(tsi_os_traits *traits);

/* The threads in this process, or 0 if the system will not say. A sanitizer's are left out, but not an emulator's. */
unsigned tsi_os_thread_count(void);

/* Offers the rest of the caller's time slice to another thread. */
void tsi_os_yield(void);

/* The one that the caller is on, or was a moment ago. Negative where the system cannot say cheaply. */
int tsi_os_current_cpu(void);

/* The CPUs that this process may use, given its affinity mask and its CPU quota; at least 1. It
 * does not matter whether the caller is bound. */
unsigned tsi_os_cpu_count(void);

/* The CPUs that this process may use, in the order in which to give them to workers; see topology.h. */
typedef struct tsi_cpu_order tsi_cpu_order;

/* Reads the topology, which is slow. The result is one block from `allocate`, for the caller to free; NULL if that
 * refuses. It does not matter whether the caller is bound. */
tsi_cpu_order *tsi_os_cpu_order(void *(*allocate)(size_t size, size_t alignment));

/* Keeps the caller on the nth CPU of the order, wrapping round. This and the next are hints, which a system may
 * ignore. */
void tsi_os_bind_thread(const tsi_cpu_order *order, unsigned nth);

/* From now on the caller runs only when no ordinary thread wants its core. */
void tsi_os_lower_thread_priority(void);

/* ---- Memory ---- */

/* The C heap. The alignment is a power of two. NULL if there is no memory. */
void *tsi_os_allocate(size_t size, size_t alignment);
void tsi_os_deallocate(void *memory);

/* ---- Reports ---- */

enum { TSI_MOST_FRAMES = 62 };

/* The calls that led somewhere, the innermost first. */
typedef struct tsi_os_stack {
    size_t count;
    uintptr_t calls[TSI_MOST_FRAMES];
} tsi_os_stack;

/* Starts at the caller, and needs little stack. Empty where there is no unwinder. */
void tsi_os_capture_stack(tsi_os_stack *stack);

/* Embed it to give `read` its data. */
typedef struct tsi_os_frame_reader {
    void (*read)(struct tsi_os_frame_reader *reader, const char *frame);
} tsi_os_frame_reader;

/* One line of text a frame, with function, file and line where they can be found. Slow. */
void tsi_os_describe_stack(const tsi_os_stack *stack, tsi_os_frame_reader *reader);

/* Stops in the debugger, if one is attached. */
void tsi_os_break_into_debugger(void);

/* For audit, and so not on Windows: writes the "file:line" of an address in the code, if it is known. */
bool tsi_os_locate(uintptr_t address, char *text, size_t capacity);

typedef struct tsi_os_symbol {
    const char *name; /* as the linker has it; it lasts */
    uintptr_t begin;
    size_t size;
} tsi_os_symbol;

/* Likewise: the variable or function that has an address, if that is known. */
bool tsi_os_find_symbol(uintptr_t address, tsi_os_symbol *symbol);

/* abort(), with no dialog box. */
TSI_NORETURN void tsi_os_abort(void);

#endif
