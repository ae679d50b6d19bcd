/* The audited program's atomics, which the compiler replaces with calls of these.
 *
 * Each checks the grant and then does the work, sequentially consistent whatever order was asked for.
 * They come in every width, so they use the compiler's built-ins and not platform/atomic.h. */
#include "audit/entry.h"
#include "audit/permits.h"

/* NOLINTBEGIN(bugprone-macro-parentheses, readability-non-const-parameter): these arguments are types,
 * and the built-ins write through the pointers. */

#define CHECK(word, mode) tsi_audit_access(word, sizeof *(word), mode, TSI_ATOMIC, TSI_CALLER)

#define UPDATE(bits, type, name, result) \
    TSI_ENTRY(type, __tsan_atomic##bits##_##name, volatile type *word, type operand, int order) \
    { \
        (void)order; \
        CHECK(word, TS_MODE_WRITE); \
        type old = load##bits(word); \
        for (type seen; (seen = __sync_val_compare_and_swap(word, old, (type)(result))) != old;) { \
            old = seen; \
        } \
        return old; \
    }

#define COMPARE_EXCHANGE(bits, type, strength) \
    TSI_ENTRY(int, __tsan_atomic##bits##_compare_exchange_##strength, volatile type *word, type *expected, \
              type desired, int order, int failure_order) \
    { \
        (void)order, (void)failure_order; \
        CHECK(word, TS_MODE_WRITE); \
        const type seen = __sync_val_compare_and_swap(word, *expected, desired); \
        if (seen == *expected) { \
            return true; \
        } \
        *expected = seen; \
        return false; \
    }

#define ATOMICS(bits, type, loaded) \
    static type load##bits(volatile type *word) { return loaded; } \
    TSI_ENTRY(type, __tsan_atomic##bits##_load, volatile type *word, int order) \
    { \
        (void)order; \
        CHECK(word, TS_MODE_READ); \
        return load##bits(word); \
    } \
    TSI_ENTRY(void, __tsan_atomic##bits##_store, volatile type *word, type value, int order) \
    { \
        (void)order; \
        CHECK(word, TS_MODE_WRITE); \
        while (!__sync_bool_compare_and_swap(word, load##bits(word), value)) { \
        } \
    } \
    TSI_ENTRY(type, __tsan_atomic##bits##_compare_exchange_val, volatile type *word, type expected, type desired, \
              int order, int failure_order) \
    { \
        (void)order, (void)failure_order; \
        CHECK(word, TS_MODE_WRITE); \
        return __sync_val_compare_and_swap(word, expected, desired); \
    } \
    COMPARE_EXCHANGE(bits, type, strong) \
    COMPARE_EXCHANGE(bits, type, weak) \
    UPDATE(bits, type, exchange, operand) \
    UPDATE(bits, type, fetch_add, old + operand) \
    UPDATE(bits, type, fetch_sub, old - operand) \
    UPDATE(bits, type, fetch_and, (old & operand)) \
    UPDATE(bits, type, fetch_or, old | operand) \
    UPDATE(bits, type, fetch_xor, old ^ operand) \
    UPDATE(bits, type, fetch_nand, ~(old & operand))

ATOMICS(8, uint8_t, __atomic_load_n(word, __ATOMIC_SEQ_CST))
ATOMICS(16, uint16_t, __atomic_load_n(word, __ATOMIC_SEQ_CST))
ATOMICS(32, uint32_t, __atomic_load_n(word, __ATOMIC_SEQ_CST))
ATOMICS(64, uint64_t, __atomic_load_n(word, __ATOMIC_SEQ_CST))

#ifdef __GCC_HAVE_SYNC_COMPARE_AND_SWAP_16
/* A plain load of this width would need libatomic. */
__extension__ typedef unsigned __int128 uint128;
ATOMICS(128, uint128, __sync_val_compare_and_swap(word, 0, 0))
#endif

/* NOLINTEND(bugprone-macro-parentheses, readability-non-const-parameter) */

TSI_ENTRY(void, __tsan_atomic_thread_fence, int order)
{
    (void)order;
    tsi_fence();
}

TSI_ENTRY(void, __tsan_atomic_signal_fence, int order) { (void)order; }
