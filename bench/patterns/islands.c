/* Islands of bodies that touch, listed with their members. The light case is given little more than
 * the contacts, and the heavy one tests many pairs for each. The serial loop and the locks share a plain
 * union-find. OpenMP has none, so its loop calls ts's. */
#include "patterns/scene.h"

#include <string.h>

typedef struct node {
    uint32_t parent;
    int locked;
} node;

static node nodes[BODIES];
static uint32_t island_of[BODIES], members[BODIES], starts[BODIES + 1];
static ts_union_find *sets;
static ts_islands found;

static inline bool touch(pair between)
{
    return vec_square(vec_between(positions[between.a], positions[between.b])) < 1;
}

/* ---- A plain union-find ---- */

static inline uint32_t parent_of(uint32_t index, bool locking)
{
    locking ? lock(&nodes[index].locked) : (void)0;
    const uint32_t parent = nodes[index].parent;
    locking ? unlock(&nodes[index].locked) : (void)0;
    return parent;
}

static inline bool replace_parent(uint32_t index, uint32_t expected, uint32_t parent, bool locking)
{
    locking ? lock(&nodes[index].locked) : (void)0;
    const bool unchanged = nodes[index].parent == expected;
    nodes[index].parent = unchanged ? parent : nodes[index].parent;
    locking ? unlock(&nodes[index].locked) : (void)0;
    return unchanged;
}

static inline uint32_t root_of(uint32_t index, bool locking)
{
    for (uint32_t parent; (parent = parent_of(index, locking)) != index;) {
        const uint32_t grandparent = parent_of(parent, locking);
        if (grandparent == parent) {
            return parent;
        }
        replace_parent(index, parent, grandparent, locking);
        index = grandparent;
    }
    return index;
}

static inline void unite_plainly(size_t begin, size_t end, bool locking)
{
    for (size_t i = begin; i < end; i++) {
        for (bool apart = touch(pairs[i]); apart;) {
            const uint32_t a = root_of(pairs[i].a, locking), b = root_of(pairs[i].b, locking);
            apart = a < b ? !replace_parent(b, b, a, locking) : a > b && !replace_parent(a, a, b, locking);
        }
    }
}

static void start_plainly(void)
{
    for (uint32_t i = 0; i < BODIES; i++) {
        nodes[i].parent = i;
    }
}

static void list_plainly(void)
{
    uint32_t count = 0;
    memset(starts, 0, sizeof starts);
    for (uint32_t i = 0; i < BODIES; i++) {
        island_of[i] = nodes[i].parent == i ? count++ : island_of[nodes[i].parent];
        starts[island_of[i]]++;
    }
    for (uint32_t island = 0; island < count; island++) {
        starts[island + 1] += starts[island];
    }
    for (uint32_t left = BODIES; left > 0; left--) {
        members[--starts[island_of[left - 1]]] = left - 1;
    }
    found = (ts_islands){.count = count, .island_of = island_of, .members = members, .starts = starts};
}

static void serially(void)
{
    start_plainly();
    unite_plainly(0, pair_count, false);
    list_plainly();
}

static void unite_under_locks(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)slot, (void)arg;
    unite_plainly(begin, end, true);
}

static void with_locks(void)
{
    start_plainly();
    REQUIRE_OK(ts_parallel_for(pair_count, unite_under_locks, NULL, NULL));
    list_plainly();
}

/* ---- ts's ---- */

static inline void unite_if_touching(size_t i)
{
    if (touch(pairs[i])) {
        REQUIRE_OK(ts_union_find_unite(sets, pairs[i].a, pairs[i].b));
    }
}

static void unite(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)slot, (void)arg;
    for (size_t i = begin; i < end; i++) {
        unite_if_touching(i);
    }
}

static void with_pattern(void)
{
    REQUIRE_OK(ts_union_find_reset(sets, BODIES));
    REQUIRE_OK(ts_parallel_for(pair_count, unite, NULL, NULL));
    found = ts_union_find_islands(sets);
}

static void with_openmp(void)
{
    REQUIRE_OK(ts_union_find_reset(sets, BODIES));
#pragma omp parallel for num_threads(ts_worker_count())
    for (size_t i = 0; i < pair_count; i++) {
        unite_if_touching(i);
    }
    found = ts_union_find_islands(sets);
}

static void set_up(void) { sets = REQUIRE(ts_union_find_create(BODIES, NULL)); }
static void tear_down(void) { ts_union_find_destroy(sets); }
static void reset(void) { found = (ts_islands){0}; }

static double checksum(void)
{
    double sum = 0;
    for (size_t i = 0; i < BODIES; i++) {
        sum += (double)found.members[i] * found.island_of[i];
    }
    return sum;
}

#define ISLANDS_CASE(case_name, case_reach) \
    { \
        .name = (case_name), .reach = (case_reach), .set_up = set_up, .tear_down = tear_down, .reset = reset, \
        .checksum = checksum, .run = { \
            serially, \
            with_pattern, \
            with_locks, \
            with_openmp \
        } \
    }

const pattern_case islands_cases[] = {ISLANDS_CASE("islands, heavy", 8), ISLANDS_CASE("islands, light", 1)};
