/* Islands. */
#include "parallel/patterns.h"

enum { ENTITIES = 2000 };

static size_t end_of(size_t pair, unsigned which) { return scrambled(2 * pair + which, ENTITIES); }

static void unite_pairs(size_t begin, size_t end, unsigned slot, void *sets)
{
    (void)slot;
    for (size_t pair = begin; pair < end; pair++) {
        EXPECT_OK(ts_union_find_unite(sets, end_of(pair, 0), end_of(pair, 1)));
    }
}

/* Labels each entity with the lowest that it can reach. */
static void flood(size_t pair_count, uint32_t lowest[ENTITIES])
{
    for (uint32_t i = 0; i < ENTITIES; i++) {
        lowest[i] = i;
    }
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t pair = 0; pair < pair_count; pair++) {
            uint32_t *first = &lowest[end_of(pair, 0)], *second = &lowest[end_of(pair, 1)];
            changed |= *first != *second;
            *first = *second = *first < *second ? *first : *second;
        }
    }
}

static void expect_islands(ts_islands islands, const uint32_t lowest[ENTITIES])
{
    uint32_t listed[ENTITIES] = {0}, seen = 0;
    for (uint32_t i = 0; i < ENTITIES; i++) {
        const uint32_t island = lowest[i] == i ? seen++ : islands.island_of[lowest[i]];
        EXPECT_EQ(islands.island_of[i], island);
        EXPECT_EQ(islands.members[islands.starts[island] + listed[island]++], i);
    }
    EXPECT_EQ(islands.count, seen);
    EXPECT_EQ(islands.starts[seen], ENTITIES);
}

DUAL_TEST(islands_are_those_of_a_flood_fill_in_the_order_of_their_lowest_entities)
{
    static const size_t pair_counts[] = {3000, 0, 500, 1100};
    ts_union_find *sets = ts_union_find_create(1, NULL);
    for (size_t i = 0; i < COUNT_OF(pair_counts); i++) {
        uint32_t lowest[ENTITIES];
        flood(pair_counts[i], lowest);
        EXPECT_OK(ts_union_find_reset(sets, ENTITIES));
        EXPECT_OK(ts_parallel_for(pair_counts[i] / 2, unite_pairs, sets, NULL));
        EXPECT(ts_union_find_islands(sets).count <= ENTITIES); /* a look in between disturbs nothing */
        EXPECT_OK(ts_parallel_for(pair_counts[i], unite_pairs, sets, NULL));
        expect_islands(ts_union_find_islands(sets), lowest);
    }
    ts_union_find_destroy(sets);
}

enum { RIVALS = 4, STAR = 200000 };

/* Going downwards makes nearly every union replace the one root, and each union is needed. */
static void join_the_star(size_t rival, void *sets)
{
    for (size_t i = rival + 1; i < STAR; i += RIVALS) {
        if (ts_union_find_unite(sets, STAR - 1, STAR - 1 - i) != TS_OK) {
            EXPECT(false);
        }
    }
}

TEST_IN(NO_SCHEDULER, threads_that_race_for_one_root_lose_no_union)
{
    ts_union_find *sets = ts_union_find_create(STAR, NULL);
    threads_run(RIVALS, join_the_star, sets);
    EXPECT_EQ(ts_union_find_islands(sets).count, 1);
    ts_union_find_destroy(sets);
}

TEST_IN(ONE_WORKER, a_refused_union_or_reset_changes_nothing_and_a_smaller_reset_needs_no_memory)
{
    ts_union_find *sets = ts_union_find_create(3, &(ts_union_find_options){.name = "bodies"});
    allocator_refuse_after(0);
    ASSERT_OK(ts_union_find_unite(sets, 2, 1));
    ASSERT_STATUS(ts_union_find_unite(sets, 0, 3), TS_INVALID);
    EXPECT_ERROR(TS_INVALID, "union-find \"bodies\"");
    EXPECT_ERROR(TS_INVALID, "entity 3 is not below its count, 3");
    ASSERT_STATUS(ts_union_find_reset(sets, (size_t)-1), TS_LIMIT);
    ASSERT_STATUS(ts_union_find_reset(sets, 4), TS_NO_MEMORY);
    EXPECT_EQ(ts_union_find_islands(sets).count, 2);
    ASSERT_OK(ts_union_find_reset(sets, 0));
    EXPECT_EQ(ts_union_find_islands(sets).count, 0);
    allocator_refuse_after(1);
    ASSERT_STATUS(ts_union_find_unite(ts_union_find_create(1, NULL), 0, 0), TS_NO_MEMORY);
    allocator_refuse_after(ALLOCATOR_NEVER);
    ts_union_find_destroy(sets);
}
