/* Catching the fault of a stack overflow. Only checked builds have this. */
#ifndef TSI_OVERFLOW_H
#define TSI_OVERFLOW_H

#include <stdbool.h>

struct tsi_thread;

typedef struct tsi_overflow_handler {
    /* On the faulting thread, with little stack. It must not use a thread-local, which in a plug-in may call malloc.
     * NULL passes the fault on to the program. */
    const void *(*find_culprit)(const struct tsi_thread *thread, const char *address);
    /* With stack enough, perhaps on another thread. Never returns. */
    void (*report)(const void *culprit);
    /* The library that holds this copy of ts is being unloaded, perhaps under its scheduler or under a later handler.
     * Not every system can tell. */
    void (*report_unloading)(bool has_scheduler, bool is_under_handler);
} tsi_overflow_handler;

/* One caller at a time. A handler that the program installs later comes first. */
void tsi_os_catch_overflows(const tsi_overflow_handler *handler);

/* False if such a handler is in the way, so that from now on the library which holds this copy is kept loaded. A later
 * call lets it go, if it can. True within dlclose, which may unload the library all the same. */
bool tsi_os_stop_catching_overflows(void);

/* Call it on a thread before it runs on any context. Cheap after the first time. */
void tsi_os_prepare_thread_for_overflow(const struct tsi_thread *thread);

/* For the handler: what the calling thread gave to that, or NULL. */
const struct tsi_thread *tsi_os_prepared_thread(void);

#endif
