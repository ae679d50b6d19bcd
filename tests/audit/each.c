/* Item-wise nodes that keep their promise, and ones that break it. */
#include "audited.h"

#include <stdlib.h>

enum { COUNT = 1000, ODD_ONE = 500 };

typedef struct column {
    int *of; /* on the heap */
    int scale;
} column;

static void fill(void *const objects[], size_t begin, size_t end, void *arg)
{
    (void)arg;
    const column *x = objects[0];
    for (size_t i = begin; i < end; i++) {
        x->of[i] = (int)i * x->scale;
    }
}

/* The arg says how far away the odd item looks. */
static void copy(void *const objects[], size_t begin, size_t end, void *arg)
{
    const column *x = objects[0], *y = objects[1];
    for (size_t i = begin; i < end; i++) {
        y->of[i] = x->of[i == ODD_ONE ? i + *(const size_t *)arg : i];
    }
}

static void count_up(void *const objects[], size_t begin, size_t end, void *arg)
{
    (void)arg;
    HERE(((column *)objects[1])->scale += (int)(end - begin));
}

/* Fills x, calls `second` with x and y, and returns the odd item of y. */
static int run_row(ts_mode mode_of_x, ts_each_fn second, size_t distance)
{
    ts_guarded *items = ts_guarded_create(sizeof(size_t), &(ts_guarded_options){.initial = &(size_t){COUNT}});
    ts_guarded *objects[] = {named_object("x", sizeof(column)), named_object("y", sizeof(column))};
    int *arrays[] = {calloc(COUNT, sizeof(int)), calloc(COUNT, sizeof(int))};
    for (size_t i = 0; i < 2; i++) {
        *(column *)ts_guard_write(objects[i]) = (column){arrays[i], 2};
        EXPECT_OK(ts_guarded_register_block(objects[i], arrays[i], COUNT * sizeof(int)));
        ts_guard_end();
    }
    ts_graph *graph = ts_graph_create(NULL);
    ts_graph_add_each(graph, items, TS_USES(TS_WRITE_EACH(objects[0])), fill, NULL,
                      &(ts_graph_node_options){.name = "fill"});
    ts_graph_add_each(graph, items, TS_USES((ts_use){objects[0], mode_of_x}, TS_WRITE_EACH(objects[1])), second,
                      &distance, &(ts_graph_node_options){.name = "second"});
    EXPECT_OK(ts_graph_compile(graph, NULL));
    EXPECT_OK(ts_graph_run(graph, NULL));
    size_t unused = 0;
    EXPECT_OK(ts_audit_write_unused(graph, stdout, &unused));
    EXPECT_EQ(unused, 0);
    ts_graph_destroy(graph);
    ts_guarded_destroy(items);
    ts_guarded_destroy(objects[0]);
    ts_guarded_destroy(objects[1]);
    const int odd_one = arrays[1][ODD_ONE];
    free(arrays[0]);
    free(arrays[1]);
    return odd_one;
}

TEST(own_items_and_what_no_range_writes_pass) { EXPECT_EQ(run_row(TS_MODE_READ_EACH, copy, 0), 2 * ODD_ONE); }

TEST(a_whole_read_may_look_anywhere) { EXPECT_EQ(run_row(TS_MODE_READ, copy, 1), 2 * ODD_ONE + 2); }

DEATH_TEST_IN(SERIAL, reading_a_later_item_is_fatal, "broken item-wise promise", "object \"x\"",
              "offset 2004 of a block", "node \"second\" (", "node \"fill\" (",
              "declare TS_READ in place of TS_READ_EACH")
{
    run_row(TS_MODE_READ_EACH, copy, 1);
}

DEATH_TEST_IN(SERIAL, reading_an_earlier_item_is_fatal, "broken item-wise promise", "node \"fill\" (",
              "node \"second\" (")
{
    run_row(TS_MODE_READ_EACH, copy, (size_t)-400);
}

DEATH_TEST_IN(SERIAL, writing_what_is_no_item_is_fatal, "broken item-wise promise", "object \"y\"", "node \"second\" (")
{
    run_row(TS_MODE_READ_EACH, count_up, 0);
}

DEATH_TEST_IN(ONE_WORKER, the_advice_is_a_use_that_such_a_node_may_have, "write under a read grant",
              "with TS_WRITE_EACH in place of its read", "in an ordinary node")
{
    run_row(TS_MODE_READ_EACH, fill, 0);
}
