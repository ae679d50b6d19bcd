/* What the C++ runtime keeps for each thread about exceptions. ts uses the runtime that the program has, and needs
 * none.
 *
 * This is the Itanium ABI's __cxa_eh_globals. Microsoft's runtime keeps the like for each fiber by itself. */
#ifndef TSI_EXCEPTIONS_H
#define TSI_EXCEPTIONS_H

#include <stddef.h>

/* All zero is none. */
typedef struct tsi_exceptions {
    struct tsi_caught_exception *caught; /* those whose handlers have not ended, the latest first */
    size_t uncaught;                     /* how many are unwinding: an unsigned, and its padding */
} tsi_exceptions;

/* The calling thread's. NULL if the program has no such runtime. */
tsi_exceptions *tsi_os_exceptions(void);

#endif
