/* The stack that the system gave the calling thread. */
#ifndef TSI_THREAD_STACK_H
#define TSI_THREAD_STACK_H

#include <stdbool.h>
#include <stddef.h>

/* Whether the address is on it, with that many bytes below. False also if the system cannot say. A thread's first call
 * may be slow, and may use the C heap. */
bool tsi_os_thread_stack_has(const void *address, size_t below);

static inline bool tsi_os_is_on_thread_stack(const void *address) { return tsi_os_thread_stack_has(address, 0); }

#endif
