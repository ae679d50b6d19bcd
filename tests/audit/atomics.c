/* Audit does the program's atomics for it, so they must still be right. */
#include "audited.h"

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define EXPECT_ATOMICS(type) \
    do { \
        static type word, expected; \
        const type top = (type)((type)1 << (8 * sizeof word - 1)); \
        __atomic_store_n(&word, top | 12, __ATOMIC_RELEASE); \
        EXPECT(__atomic_fetch_add(&word, 3, __ATOMIC_RELAXED) == (top | 12)); \
        EXPECT(__atomic_fetch_sub(&word, 1, __ATOMIC_RELAXED) == (top | 15)); \
        EXPECT(__atomic_fetch_and(&word, 7, __ATOMIC_RELAXED) == (top | 14)); \
        EXPECT(__atomic_fetch_or(&word, 3, __ATOMIC_RELAXED) == 6); \
        EXPECT(__atomic_fetch_xor(&word, 2, __ATOMIC_RELAXED) == 7); \
        EXPECT(__atomic_fetch_nand(&word, 6, __ATOMIC_RELAXED) == 5); \
        EXPECT(__atomic_exchange_n(&word, 9, __ATOMIC_ACQ_REL) == (type) ~(type)4); \
        EXPECT(!__atomic_compare_exchange_n(&word, &expected, 1, false, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED)); \
        EXPECT(expected == 9); \
        EXPECT(__atomic_compare_exchange_n(&word, &expected, top, true, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED)); \
        EXPECT(__atomic_load_n(&word, __ATOMIC_ACQUIRE) == top); \
    } while (0)
/* NOLINTEND(bugprone-macro-parentheses) */

TEST_IN(NO_SCHEDULER, every_atomic_of_every_width_gives_the_right_value)
{
    EXPECT_ATOMICS(uint8_t);
    EXPECT_ATOMICS(uint16_t);
    EXPECT_ATOMICS(uint32_t);
    EXPECT_ATOMICS(uint64_t);
#ifndef __clang__ /* which leaves this width to libatomic */
    EXPECT_ATOMICS(unsigned __int128);
#endif
}

static void count_atomically(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)slot;
    for (size_t i = begin; i < end; i++) {
        tsi_add(arg, 1);
    }
}

TEST(chunks_may_share_a_borrowed_atomic)
{
    enum { COUNT = 100000 };
    ts_guarded *object = named_object("hits", sizeof(tsi_atomic));
    tsi_atomic *hits = ts_guard_write(object);
    EXPECT_OK(ts_parallel_for(COUNT, count_atomically, hits, NULL));
    EXPECT_EQ(tsi_load(hits), COUNT);
    ts_guard_end();
    ts_guarded_destroy(object);
}

TEST_IN(NO_SCHEDULER, a_reader_may_update_an_atomic_member)
{
    ts_guarded *hits = named_object("hits", sizeof(tsi_atomic));
    EXPECT_EQ(tsi_add((tsi_atomic *)ts_guard_read(hits), 1), 0);
    ts_guard_end();
    ts_guarded_destroy(hits);
}

DEATH_TEST_IN(NO_SCHEDULER, an_atomic_still_needs_a_grant, "undeclared write", "\"hits\"")
{
    tsi_add(escaped(named_object("hits", sizeof(tsi_atomic))), 1);
}
