/* Every atomic operation in ts, over libatomic_ops.
 *
 * A read-modify-write is acquire-release, not sequentially consistent. Where a store must be seen
 * before a later load, the code says so with tsi_fence or tsi_fence_after_update. */
#ifndef TSI_ATOMIC_H
#define TSI_ATOMIC_H

/* This target claims to be x86-64, so libatomic_ops would leave out the barriers that Arm needs. */
#if defined(_M_ARM64EC) || defined(__arm64ec__)
#error "ts does not support ARM64EC, for which libatomic_ops orders no memory. Build for x64 or ARM64."
#endif

/* libatomic_ops asserts with __alignof__, which cl.exe lacks. Each of its words is aligned to its size. */
#if defined(_MSC_VER) && !defined(__clang__)
#define __alignof__ sizeof
#endif

#include <atomic_ops.h>
#include <stdbool.h>
#include <stddef.h>

/* A pointer-sized word. */
typedef struct tsi_atomic {
    volatile AO_t value;
} tsi_atomic;

/* A 32-bit word, on which a thread can park. */
typedef struct tsi_atomic32 {
    volatile unsigned value;
} tsi_atomic32;

static inline size_t tsi_load(const tsi_atomic *word) { return AO_load(&word->value); }
static inline size_t tsi_load_acquire(const tsi_atomic *word) { return AO_load_acquire(&word->value); }
static inline void tsi_store(tsi_atomic *word, size_t value) { AO_store(&word->value, value); }
static inline void tsi_store_release(tsi_atomic *word, size_t value) { AO_store_release(&word->value, value); }

/* These return the value from before. */
static inline size_t tsi_add(tsi_atomic *word, size_t amount) { return AO_fetch_and_add_full(&word->value, amount); }
static inline size_t tsi_subtract(tsi_atomic *word, size_t amount) { return tsi_add(word, 0 - amount); }

/* Never fails spuriously. Orders nothing when it fails. */
static inline bool tsi_cas(tsi_atomic *word, size_t expected, size_t desired)
{
    return AO_compare_and_swap_full(&word->value, expected, desired) != 0;
}

static inline unsigned tsi_load32(const tsi_atomic32 *word) { return AO_int_load(&word->value); }
static inline unsigned tsi_load32_acquire(const tsi_atomic32 *word) { return AO_int_load_acquire(&word->value); }
static inline void tsi_store32(tsi_atomic32 *word, unsigned value) { AO_int_store(&word->value, value); }
static inline void tsi_store32_release(tsi_atomic32 *word, unsigned value)
{
    AO_int_store_release(&word->value, value);
}
static inline unsigned tsi_add32(tsi_atomic32 *word, unsigned amount)
{
    return AO_int_fetch_and_add_full(&word->value, amount);
}

static inline bool tsi_cas32(tsi_atomic32 *word, unsigned expected, unsigned desired)
{
    return AO_int_compare_and_swap_full(&word->value, expected, desired) != 0;
}

/* Sequentially consistent. */
static inline void tsi_fence(void) { AO_nop_full(); }

/* tsi_fence for straight after a read-modify-write, which on x86 is one already. */
static inline void tsi_fence_after_update(void)
{
#if defined(__x86_64__) || defined(_M_X64)
    AO_compiler_barrier();
#else
    AO_nop_full();
#endif
}

#endif
