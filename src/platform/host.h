/* What the tests need to play the program around ts: loading it, forking it, and looking at its
 * memory. No part of the library. */
#ifndef TSI_HOST_H
#define TSI_HOST_H

#include <stdbool.h>
#include <stddef.h>

typedef struct tsi_library tsi_library;
typedef bool (*tsi_library_fn)(void);

/* NULL if it cannot be loaded, or has no such function. */
tsi_library *tsi_library_open(const char *path);
tsi_library_fn tsi_library_find(tsi_library *library, const char *name);
void tsi_library_close(tsi_library *library);

/* How many more keys for thread-local storage the process could create; 0 on Windows. */
size_t tsi_host_spare_thread_keys(void);

typedef enum tsi_fork_result { TSI_FORK_UNSUPPORTED, TSI_FORK_PASSED, TSI_FORK_FAILED } tsi_fork_result;

/* Calls `check` in a forked child, and waits for that. With NULL the child returns, as passed. */
tsi_fork_result tsi_host_fork(bool (*check)(void));

/* The memory that the process has in use, or 0 if the system will not say. */
size_t tsi_host_resident_bytes(void);

/* Whether a read of the address would fault. It may be called on any stack. */
bool tsi_host_is_guarded(const void *address);

/* How many guarded stacks the system allows, about; SIZE_MAX if only memory limits them. */
size_t tsi_host_stack_limit(void);

#endif
