#include "check.hpp"

#include <ts/patterns.h>
#include <ts/ts.h>

static void count_items(size_t begin, size_t end, void *partial, void *)
{
    *static_cast<size_t *>(partial) += end - begin;
}

static void add(void *into, const void *from, void *)
{
    *static_cast<size_t *>(into) += *static_cast<const size_t *>(from);
}

static void add_up()
{
    static_assert(sizeof(size_t) <= TS_MAX_PATTERN_VALUE_SIZE);
    size_t total = 0;
    CHECK_OK(ts_parallel_reduce(10, count_items, add, &total, sizeof total, nullptr, nullptr));

    const auto merge = [](void *into, const void *from, size_t, void *arg) { add(into, from, arg); };
    ts_accumulator *accumulator = ts_accumulator_create(sizeof total, merge, nullptr);
    CHECK_OK(ts_parallel_accumulate(accumulator, 10, count_items, &total, 1, nullptr, nullptr));
    ts_accumulator_destroy(accumulator);

    const auto gather = [](size_t begin, size_t end, ts_outbox *outbox, void *) {
        *static_cast<size_t *>(ts_outbox_post(outbox, 0)) = end - begin;
    };
    const auto apply = [](ts_indices targets, const void *messages, void *arg) {
        for (size_t i = 0; i < targets.count; i++) {
            add(arg, static_cast<const size_t *>(messages) + i, nullptr);
        }
    };
    CHECK_OK(ts_parallel_gather_apply(10, gather, 1, apply, sizeof total, &total, nullptr));
    CHECK(total == 30);
}

static void rearrange()
{
    uint32_t keys[] = {3, 1, 2}, values[] = {0, 1, 2}, total = 0;
    uint64_t wide_keys[] = {2, 1, 0};
    CHECK_OK(ts_parallel_sort_u32(keys, values, 3, nullptr));
    CHECK_OK(ts_parallel_sort_u64(wide_keys, values, 3, nullptr));
    CHECK_OK(ts_parallel_prefix_sum(keys, keys, 3, &total, nullptr));
    const uint8_t keep[] = {0, 1, 1};
    const ts_column column = {values, sizeof *values, nullptr};
    size_t kept = 0;
    CHECK_OK(ts_parallel_compact(&column, 1, keep, 3, &kept, nullptr));
    CHECK(total == 6 && kept == 2 && values[0] == 2);
}

static void colour()
{
    ts_colouring *colouring = ts_colouring_create(1, 2, nullptr);
    const uint32_t entities[] = {0, 1};
    CHECK_OK(ts_colouring_add(colouring, 0, entities, 2));
    CHECK(ts_colouring_band_count(colouring) <= TS_MAX_COLOURS + 1 && ts_colouring_band(colouring, 0).count == 1);
    size_t visits = 0;
    const auto visit = [](ts_indices items, unsigned, unsigned, void *arg) { add(arg, &items.count, nullptr); };
    CHECK_OK(ts_parallel_for_coloured(colouring, 3, visit, &visits, nullptr));
    CHECK(visits == 3);
    CHECK_OK(ts_colouring_remove(colouring, 0));
    CHECK_OK(ts_colouring_clear(colouring));
    ts_colouring_destroy(colouring);
}

int main()
{
    CHECK_OK(ts_scheduler_create(nullptr));
    add_up();
    rearrange();
    colour();
    ts_scheduler_destroy();

    ts_union_find *sets = ts_union_find_create(0, nullptr);
    CHECK_OK(ts_union_find_reset(sets, 3));
    CHECK_OK(ts_union_find_unite(sets, 0, 2));
    CHECK(ts_union_find_islands(sets).count == 2);
    ts_union_find_destroy(sets);
}
