/* For a value that was computed from a user's bytes, some of which may be padding. */
#ifndef TSI_MEMCHECK_H
#define TSI_MEMCHECK_H

#include <stdint.h>

/* The same value, which Valgrind's Memcheck no longer takes for uninitialised. */
uint64_t tsi_as_defined(uint64_t value);

#endif
