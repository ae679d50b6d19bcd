/* Stands in for src/platform/atomic.h, and hands each operation to the checker. It promises what that
 * header promises and no more, as on AArch64: an update is acquire-release and is not a fence. */
#ifndef TSI_ATOMIC_H
#define TSI_ATOMIC_H

#include "checker/checker.h"

typedef struct tsi_atomic {
    size_t value;
} tsi_atomic;

typedef struct tsi_atomic32 {
    unsigned value;
} tsi_atomic32;

#define MODEL_SITE(ordering) ((model_site){__FILE__, __LINE__, MODEL_##ordering})
#define MODEL_WORD(word) &(word)->value, sizeof((word)->value)

#define tsi_load(word) model_load(MODEL_WORD(word), MODEL_SITE(RELAXED))
#define tsi_load_acquire(word) model_load(MODEL_WORD(word), MODEL_SITE(ACQUIRE))
#define tsi_store(word, value) model_store(MODEL_WORD(word), (value), MODEL_SITE(RELAXED))
#define tsi_store_release(word, value) model_store(MODEL_WORD(word), (value), MODEL_SITE(RELEASE))
#define tsi_add(word, amount) model_add(MODEL_WORD(word), (amount), MODEL_SITE(UPDATE))
#define tsi_subtract(word, amount) tsi_add(word, 0 - (size_t)(amount))
#define tsi_cas(word, expected, desired) model_cas(MODEL_WORD(word), (expected), (desired), MODEL_SITE(UPDATE))

#define tsi_load32(word) ((unsigned)tsi_load(word))
#define tsi_load32_acquire(word) ((unsigned)tsi_load_acquire(word))
#define tsi_store32 tsi_store
#define tsi_store32_release tsi_store_release
#define tsi_add32(word, amount) ((unsigned)tsi_add(word, amount))
#define tsi_cas32 tsi_cas

#define tsi_fence() model_fence(MODEL_SITE(FENCE))
#define tsi_fence_after_update tsi_fence

#endif
