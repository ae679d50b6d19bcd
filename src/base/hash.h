/* Spreading addresses over a table. */
#ifndef TSI_HASH_H
#define TSI_HASH_H

#include <stddef.h>
#include <stdint.h>

/* 32 bits, of which any may be masked off. */
static inline size_t tsi_hash(uintptr_t value) { return (size_t)(value * UINT64_C(0x9e3779b97f4a7c15) >> 32); }

#endif
