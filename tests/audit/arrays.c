/* The prefix sum, the compaction and the sort move items between blocks, which audit must not take for an overlap. */
#include "audited.h"

#include <ts/patterns.h>

enum { ROWS = 2, COUNT = 200 };

typedef struct row {
    uint32_t keys[COUNT], values[COUNT];
    uint8_t keep[COUNT];
} row;

static void rearrange_rows(size_t begin, size_t end, unsigned slot, void *rows)
{
    (void)slot;
    const ts_pattern_options options = {.grain = 1};
    for (row *self = (row *)rows + begin; self < (row *)rows + end; self++) {
        for (uint32_t i = 0; i < COUNT; i++) {
            self->keys[i] = COUNT - i;
            self->values[i] = 1;
            self->keep[i] = i % 2;
        }
        const ts_column column = {self->values, sizeof *self->values, NULL};
        EXPECT_OK(ts_parallel_prefix_sum(self->values, self->values, COUNT, NULL, &options));
        EXPECT_OK(ts_parallel_sort_u32(self->keys, self->values, COUNT, &options));
        EXPECT_OK(ts_parallel_compact(&column, 1, self->keep, COUNT, NULL, &options));
        EXPECT(self->values[0] == COUNT - 2 && self->values[COUNT / 2 - 1] == 0);
    }
}

TEST(summing_sorting_and_compacting_an_object_pass_also_in_a_chunk)
{
    ts_guarded *object = named_object("rows", ROWS * sizeof(row));
    row *rows = ts_guard_write(object);
    rearrange_rows(0, ROWS, 0, rows);
    EXPECT_OK(ts_parallel_for(ROWS, rearrange_rows, rows, NULL));
    ts_guard_end();
    ts_guarded_destroy(object);
}

DEATH_TEST_IN(ONE_WORKER, a_sort_writes_its_arrays, "write under a read grant", "object \"rows\"")
{
    row *rows = (row *)ts_guard_read(named_object("rows", sizeof(row)));
    HERE(ts_parallel_sort_u32(rows->keys, rows->values, COUNT, NULL));
}
