/* The audited program's atomics, which the compiler replaces with calls of these.
 *
 * Each checks the grant, and does the work sequentially consistent whatever order was asked for. That order says
 * whether it releases to the word, before, and whether it acquires from it, after. They come in every width, so they
 * use the compiler's built-ins and not platform/atomic.h. */
#include "audit/entry.h"
#include "audit/permits.h"

enum { ORDER_BITS = 7 }; /* GCC adds flags above them */

static bool releases(int order) { return (order & ORDER_BITS) >= __ATOMIC_RELEASE; }

static bool acquires(int order)
{
    return (order & ORDER_BITS) != __ATOMIC_RELAXED && (order & ORDER_BITS) != __ATOMIC_RELEASE;
}

static tsi_strand *running_strand(void) { return tsi_inside.is ? NULL : tsi_running_strand(); }

static void before_store(const volatile void *word, size_t size, int order, tsi_code code)
{
    tsi_audit_access(word, size, TS_MODE_WRITE, TSI_ATOMIC, code);
    const tsi_strand *strand = running_strand();
    if (strand && (releases(order) || strand->has_fenced)) {
        tsi_release((const void *)(uintptr_t)word);
    }
}

static void after_load(const volatile void *word, int order)
{
    enum { RING = sizeof((tsi_strand *)NULL)->peeked / sizeof(void *) };
    const void *key = (const void *)(uintptr_t)word;
    tsi_strand *strand = running_strand();
    if (strand && acquires(order)) {
        tsi_acquire(key);
    } else if (strand && strand->peeked[strand->peeks % RING] != key) {
        const void **oldest = &strand->peeked[++strand->peeks % RING];
        if (*oldest) {
            tsi_acquire(*oldest); /* since a fence may yet come */
        }
        *oldest = key;
    }
}

/* An update that acquires may be how an object's readers take a lock of its own. */
static void after_update(const volatile void *word, int order, tsi_code code)
{
    tsi_strand *strand = running_strand();
    const ts_guarded *object = tsi_permit_for(&tsi_own_permits, TS_MODE_WRITE, code)->object;
    if (strand && object) {
        *(acquires(order) ? &strand->entered : &strand->entered_at_fence) = object;
    }
    after_load(word, order);
}

/* The word of the thread's latest compare-exchange, if that succeeded and acquired. */
static TSI_THREAD_LOCAL const volatile void *taken;

/* libstdc++'s atomic<shared_ptr> locks with such a compare-exchange, and after a load unlocks with a relaxed
 * subtraction. That has to count as a release. */
static int order_of_subtraction(const volatile void *word, int order)
{
    const bool unlocks = taken == word && (order & ORDER_BITS) == __ATOMIC_RELAXED;
    taken = NULL;
    return unlocks ? __ATOMIC_RELEASE : order;
}

/* NOLINTBEGIN(bugprone-macro-parentheses, readability-non-const-parameter): these arguments are types,
 * and the built-ins write through the pointers. */

#define UPDATE(bits, type, name, result) UPDATE_AS(order, bits, type, name, result)
#define UPDATE_AS(store_order, bits, type, name, result) \
    TSI_ENTRY(type, __tsan_atomic##bits##_##name, volatile type *word, type operand, int order) \
    { \
        before_store(word, sizeof *word, store_order, TSI_CALLER); \
        type old = load##bits(word); \
        for (type seen; (seen = __sync_val_compare_and_swap(word, old, (type)(result))) != old;) { \
            old = seen; \
        } \
        after_update(word, order, TSI_CALLER); \
        return old; \
    }

#define COMPARE_EXCHANGE(bits, type, strength) \
    TSI_ENTRY(int, __tsan_atomic##bits##_compare_exchange_##strength, volatile type *word, type *expected, \
              type desired, int order, int failure_order) \
    { \
        const type seen = swap##bits(word, *expected, desired, order, failure_order, TSI_CALLER); \
        if (seen == *expected) { \
            return true; \
        } \
        *expected = seen; \
        return false; \
    }

#define ATOMICS(bits, type, loaded) \
    static type load##bits(volatile type *word) { return loaded; } \
    static type swap##bits(volatile type *word, type expected, type desired, int order, int failure_order, \
                           tsi_code code) \
    { \
        before_store(word, sizeof *word, order, code); \
        const type seen = __sync_val_compare_and_swap(word, expected, desired); \
        taken = seen == expected && acquires(order) ? word : NULL; \
        after_update(word, seen == expected ? order : failure_order, code); \
        return seen; \
    } \
    TSI_ENTRY(type, __tsan_atomic##bits##_load, volatile type *word, int order) \
    { \
        tsi_audit_access(word, sizeof *word, TS_MODE_READ, TSI_ATOMIC, TSI_CALLER); \
        const type value = load##bits(word); \
        after_load(word, order); \
        return value; \
    } \
    TSI_ENTRY(void, __tsan_atomic##bits##_store, volatile type *word, type value, int order) \
    { \
        before_store(word, sizeof *word, order, TSI_CALLER); \
        while (!__sync_bool_compare_and_swap(word, load##bits(word), value)) { \
        } \
    } \
    TSI_ENTRY(type, __tsan_atomic##bits##_compare_exchange_val, volatile type *word, type expected, type desired, \
              int order, int failure_order) \
    { \
        return swap##bits(word, expected, desired, order, failure_order, TSI_CALLER); \
    } \
    COMPARE_EXCHANGE(bits, type, strong) \
    COMPARE_EXCHANGE(bits, type, weak) \
    UPDATE(bits, type, exchange, operand) \
    UPDATE(bits, type, fetch_add, old + operand) \
    UPDATE_AS(order_of_subtraction(word, order), bits, type, fetch_sub, old - operand) \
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
    tsi_fence();
    tsi_strand *strand = running_strand();
    for (size_t i = 0; strand && acquires(order) && i < sizeof strand->peeked / sizeof *strand->peeked; i++) {
        if (strand->peeked[i]) {
            tsi_acquire(strand->peeked[i]);
        }
    }
    if (strand && acquires(order) && strand->entered_at_fence) {
        strand->entered = strand->entered_at_fence;
    }
    if (strand && releases(order)) {
        strand->has_fenced = true;
    }
}

TSI_ENTRY(void, __tsan_atomic_signal_fence, int order) { (void)order; }
