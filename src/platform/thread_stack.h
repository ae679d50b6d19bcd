/* The stack that the system gave the calling thread. Only checked builds have this. */
#ifndef TSI_THREAD_STACK_H
#define TSI_THREAD_STACK_H

#include <stdbool.h>

/* False if it is not, and also if the system cannot say. A thread's first call may be slow. */
bool tsi_os_is_on_thread_stack(const void *address);

#endif
