/* A run's scratch memory. */
#include "graphs.h"
#include "platform/asan.h"

#define MIB ((size_t)1 << 20)

enum { ROWS = 64, WIDTH = 40 };

/* A run's argument. One node fills the rows, and a later one checks them. */
typedef struct table {
    size_t number;
    size_t *rows[ROWS];
} table;

static void fill_row(void *const objects[], void *index)
{
    (void)objects;
    table *self = ts_run_arg();
    const size_t row = *(size_t *)index;
    size_t *cells = self->rows[row] = TS_RUN_SCRATCH(size_t, WIDTH);
    EXPECT(cells && (uintptr_t)cells % 64 == 0);
    for (size_t i = 0; i < WIDTH; i++) {
        cells[i] = self->number * ROWS + row;
    }
}

static void fill_rows(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)slot, (void)arg;
    for (size_t row = begin; row < end; row++) {
        EXPECT_OK(ts_access(TS_NO_USES, fill_row, &row, NULL));
    }
}

static void fill_table(void *const objects[], void *arg)
{
    (void)objects, (void)arg;
    EXPECT_OK(ts_parallel_for(ROWS, fill_rows, NULL, &(ts_parallel_options){.balance = TS_BALANCE_SINGLE}));
}

static void check_table(void *const objects[], void *arg)
{
    (void)objects, (void)arg;
    const table *self = ts_run_arg();
    for (size_t row = 0; row < ROWS; row++) {
        EXPECT(self->rows[row][0] == self->number * ROWS + row && self->rows[row][WIDTH - 1] == self->rows[row][0]);
    }
}

static ts_graph *fill_then_check(ts_body_fn between, void *arg, unsigned runs_in_flight)
{
    ts_graph *graph = ts_graph_create(NULL);
    ts_graph_node *fill = ts_graph_add(graph, TS_NO_USES, fill_table, NULL, NULL);
    ts_graph_node *middle = ts_graph_add(graph, TS_NO_USES, between, arg, NULL);
    ts_graph_node *check = ts_graph_add(graph, TS_NO_USES, check_table, NULL, NULL);
    EXPECT_OK(ts_graph_node_after(middle, fill));
    EXPECT_OK(ts_graph_node_after(check, middle));
    EXPECT_OK(ts_graph_compile(graph, &(ts_compile_options){.runs_in_flight = runs_in_flight}));
    return graph;
}

static ts_task *start_table(ts_graph *graph, size_t number)
{
    return ts_graph_run_async(graph, &(ts_run_options){.arg = &(table){.number = number}, .arg_size = sizeof(table)});
}

TEST(what_chunks_and_accesses_take_at_once_reaches_a_later_node)
{
    ts_graph *graph = fill_then_check(idle_body, NULL, 0);
    for (size_t i = 0; i < 3; i++) {
        ASSERT_OK(ts_join(start_table(graph, i)));
    }
    ts_graph_destroy(graph);
}

static void run_inner(void *const objects[], void *graph)
{
    (void)objects;
    EXPECT_OK(ts_join(start_table(graph, 2)));
    EXPECT_OK(ts_join(start_table(graph, 3)));
}

TEST(a_nested_run_has_scratch_of_its_own)
{
    ts_graph *inner = fill_then_check(idle_body, NULL, 0);
    ts_graph *outer = fill_then_check(run_inner, inner, 0);
    ASSERT_OK(ts_join(start_table(outer, 1)));
    ts_graph_destroy(outer);
    ts_graph_destroy(inner);
}

TEST(each_overlapping_run_has_scratch_of_its_own)
{
    ts_graph *graph = fill_then_check(idle_body, NULL, 3);
    ts_task *runs[12];
    for (size_t i = 0; i < COUNT_OF(runs); i++) {
        runs[i] = start_table(graph, i);
    }
    for (size_t i = 0; i < COUNT_OF(runs); i++) {
        ASSERT_OK(ts_join(runs[i]));
    }
    ts_graph_destroy(graph);
}

static void lend_scratch(void *graph)
{
    char *letter = ts_scratch(1);
    *letter = 'a';
    ts_task_release(ts_graph_run_async(graph, &(ts_run_options){.arg = letter}));
}

static void overwrite_scratch(void *arg)
{
    (void)arg;
    *TS_SCRATCH(char, 1) = 'x';
}

static void wait_then_note(void *const objects[], void *arg)
{
    (void)objects, (void)arg;
    EXPECT_OK(ts_join(ts_launch(overwrite_scratch, NULL, NULL)));
    note(*(char *)ts_run_arg());
}

TEST_IN(SERIAL, a_bodys_scratch_lasts_for_the_runs_that_its_end_waits_for)
{
    ts_graph *graph = graph_of_one(TS_NO_USES, wait_then_note, NULL);
    ASSERT_OK(ts_join(ts_launch(lend_scratch, graph, NULL)));
    EXPECT_TEXT(notes(), "a");
    ts_graph_destroy(graph);
}

/* ---- Refusals ---- */

static void ask_outside_a_run(void *arg)
{
    (void)arg;
    EXPECT(!ts_run_scratch(1));
}

TEST_IN(SERIAL, run_scratch_outside_a_run_is_refused)
{
    ask_outside_a_run(NULL);
    EXPECT_ERROR(TS_INVALID, "ts_run_scratch was called outside any task");
    ASSERT_STATUS(ts_join(ts_launch(ask_outside_a_run, NULL, NULL)), TS_INVALID);
    EXPECT_ERROR(TS_INVALID, "is no part of a run");
}

static void ask_in_vain(void *const objects[], void *size)
{
    (void)objects;
    allocator_refuse_after(*(size_t *)size == MIB ? 0 : ALLOCATOR_NEVER);
    EXPECT(!ts_run_scratch(*(size_t *)size));
    allocator_refuse_after(ALLOCATOR_NEVER);
}

TEST_IN(SERIAL, a_refusal_fails_the_run)
{
    size_t size = MIB;
    ts_graph *graph = fill_then_check(ask_in_vain, &size, 0);
    ASSERT_STATUS(ts_join(start_table(graph, 1)), TS_NO_MEMORY);
    size = SIZE_MAX;
    ASSERT_STATUS(ts_join(start_table(graph, 2)), TS_LIMIT);
    EXPECT_ERROR(TS_LIMIT, "ts_run_scratch");
    ts_graph_destroy(graph);
}

/* ---- What it costs ---- */

static void take_much(void *const objects[], void *arg)
{
    (void)objects, (void)arg;
    for (size_t size = 1; size < 4 * MIB; size *= 5) {
        EXPECT(ts_run_scratch(size));
    }
}

static void run_once(void *graph) { EXPECT_OK(ts_graph_run(graph, NULL)); }

TEST_IN(TWO_WORKERS | SINGLE_THREADED, warm_runs_allocate_nothing)
{
    ts_graph *graph = ts_graph_create(NULL);
    ts_graph_add(graph, TS_NO_USES, take_much, NULL, NULL);
    ts_graph_add(graph, TS_NO_USES, take_much, NULL, &(ts_graph_node_options){.affinity = TS_AFFINITY_MAIN});
    ASSERT_OK(ts_graph_compile(graph, NULL));
    ck_assert(allocator_goes_quiet(run_once, graph));
    ts_graph_destroy(graph);
}

#if TSI_ASAN
TEST_IN(SERIAL, run_scratch_is_poisoned_once_the_run_has_settled)
{
    ts_graph *graph = fill_then_check(idle_body, NULL, 0);
    table self = {0};
    ASSERT_OK(ts_graph_run(graph, &(ts_run_options){.arg = &self}));
    ck_assert(__asan_address_is_poisoned(self.rows[0]) && __asan_address_is_poisoned(self.rows[ROWS - 1]));
    ts_graph_destroy(graph);
}
#endif
