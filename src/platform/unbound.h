/* Starting a POSIX thread that does not inherit its maker's binding to a CPU. */
#ifndef TSI_UNBOUND_H
#define TSI_UNBOUND_H

#include <pthread.h>

/* pthread_create, for a thread that is allowed on all of the process's CPUs from its start. */
int tsi_pthread_create_unbound(pthread_t *handle, void *(*main)(void *argument), void *argument);

#endif
