/* What the C++ runtime keeps for each thread about exceptions. ts uses the runtime that the program has, and needs
 * none.
 *
 * This is the Itanium ABI's __cxa_eh_globals. Microsoft's runtime keeps the like for each fiber by itself. */
#ifndef TSI_EXCEPTIONS_H
#define TSI_EXCEPTIONS_H

#include "platform/atomic.h"
#include "platform/compiler.h"

#include <stddef.h>

/* All zero is none. */
typedef struct tsi_exceptions {
    struct tsi_caught_exception *caught; /* those whose handlers have not ended, the latest first */
    size_t uncaught;                     /* how many are unwinding: an unsigned, and its padding */
} tsi_exceptions;

/* The calling thread's. NULL if the program has no such runtime yet. */
tsi_exceptions *tsi_os_exceptions(void);

/* See ts_announce_cxx_. */
void tsi_os_announce_cxx(void (*runtime)(void), void (*caller)(void));

typedef struct tsi_runtime_word {
    _Alignas(TSI_CACHE_LINE) tsi_atomic word; /* see exceptions.c */
} tsi_runtime_word;

extern tsi_runtime_word tsi_cxx_runtime;

/* For a thread that has called tsi_os_exceptions. Once true it stays so, and that call no longer gives NULL. */
static inline bool tsi_has_cxx_runtime(void) { return tsi_load(&tsi_cxx_runtime.word) != 0; }

#endif
