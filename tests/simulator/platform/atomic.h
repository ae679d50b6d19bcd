/* Stands in for src/platform/atomic.h. One virtual thread runs at a time, so memory is sequentially consistent, and an
 * operation only has to be charged for. */
#ifndef TSI_ATOMIC_H
#define TSI_ATOMIC_H

#include "machine/machine.h"

typedef struct tsi_atomic {
    size_t value;
} tsi_atomic;

typedef struct tsi_atomic32 {
    unsigned value;
} tsi_atomic32;

#define MACHINE_WORD(word) &(word)->value, sizeof((word)->value)

#define tsi_load(word) machine_load(MACHINE_WORD(word))
#define tsi_store(word, value) machine_store(MACHINE_WORD(word), (value))
#define tsi_add(word, amount) machine_add(MACHINE_WORD(word), (amount))
#define tsi_cas(word, expected, desired) machine_cas(MACHINE_WORD(word), (expected), (desired))
#define tsi_fence machine_fence
#define tsi_fence_after_update() ((void)0)

#define tsi_subtract(word, amount) tsi_add(word, 0 - (size_t)(amount))
#define tsi_load32(word) ((unsigned)tsi_load(word))
#define tsi_add32(word, amount) ((unsigned)tsi_add(word, amount))
#define tsi_load_acquire tsi_load
#define tsi_load32_acquire tsi_load32
#define tsi_store_release tsi_store
#define tsi_store32 tsi_store
#define tsi_store32_release tsi_store
#define tsi_cas32 tsi_cas

#endif
