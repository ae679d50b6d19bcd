#include "graph/graphs.h"

static void count_pair(const ts_implicit_order *pair, void *arg)
{
    EXPECT(strstr(pair->message, "declared first") != NULL);
    counter_add(arg, 1);
}

static void keep_pair(const ts_implicit_order *pair, void *arg) { *(ts_implicit_order *)arg = *pair; }

TEST_IN(NO_SCHEDULER, a_conflict_with_no_explicit_path_is_reported_or_refused)
{
    ts_guarded *object = int_create("bodies", 0);
    ts_graph *graph = ts_graph_create(NULL);
    ts_graph_node *move = add_note(graph, TS_USES(TS_WRITE(object)), "move");
    ts_graph_node *between = add_note(graph, TS_NO_USES, "between");
    ts_graph_node *draw = add_note(graph, TS_USES(TS_READ(object)), "draw");
    const ts_compile_options strict = {.refuse_implicit_order = true};

    EXPECT_STATUS(ts_graph_compile(graph, &strict), TS_INVALID);
    EXPECT_ERROR(TS_INVALID, "writes object \"bodies\"");
    EXPECT_ERROR(TS_INVALID, "before node \"draw\"");

    ts_implicit_order pair = {0};
    EXPECT_OK(
        ts_graph_compile(graph, &(ts_compile_options){.on_implicit_order = keep_pair, .implicit_order_arg = &pair}));
    EXPECT(pair.first == move && pair.second == draw && pair.object == object);
    EXPECT(pair.first_mode == TS_MODE_WRITE && pair.second_mode == TS_MODE_READ);
    EXPECT_STATUS(ts_graph_compile(graph, &strict), TS_INVALID);

    EXPECT_OK(ts_graph_node_before(move, between));
    EXPECT_STATUS(ts_graph_compile(graph, &strict), TS_INVALID);
    EXPECT_OK(ts_graph_node_before(between, draw));
    EXPECT_OK(ts_graph_compile(graph, &strict));
    ts_graph_destroy(graph);
    ts_guarded_destroy(object);
}

/* Every node writes one of a few objects, so its derived edge comes from that object's last writer. */
TEST_IN(NO_SCHEDULER, the_pairs_are_those_that_a_plain_search_finds)
{
    enum { NODES = 200, OBJECTS = 7 };
    static bool reaches[NODES][NODES];
    ts_guarded *objects[OBJECTS];
    unsigned last_writer[OBJECTS];
    for (size_t i = 0; i < OBJECTS; i++) {
        objects[i] = int_create(NULL, 0);
        last_writer[i] = NODES;
    }
    ts_graph *graph = ts_graph_create(NULL);
    ts_graph_node *nodes[NODES];
    uint64_t random = 5;
    unsigned expected = 0;
    for (unsigned to = 0; to < NODES; to++) {
        const unsigned object = random_below(&random, OBJECTS);
        nodes[to] = ts_graph_add(graph, TS_USES(TS_WRITE(objects[object])), idle_body, NULL, NULL);
        for (int edge = 0; edge < 2 && to > 0; edge++) {
            const unsigned from = to - 1 - random_below(&random, to < 6 ? to : 6);
            EXPECT_OK(ts_graph_node_after(nodes[to], nodes[from]));
            for (unsigned earlier = 0; earlier <= from; earlier++) {
                reaches[earlier][to] |= earlier == from || reaches[earlier][from];
            }
        }
        expected += last_writer[object] < NODES && !reaches[last_writer[object]][to];
        last_writer[object] = to;
    }
    counter reported = {0};
    EXPECT_OK(ts_graph_compile(
        graph, &(ts_compile_options){.on_implicit_order = count_pair, .implicit_order_arg = &reported}));
    EXPECT(expected > 20 && expected < NODES - 20);
    EXPECT_EQ(counter_get(&reported), expected);
    ts_graph_destroy(graph);
    for (size_t i = 0; i < OBJECTS; i++) {
        ts_guarded_destroy(objects[i]);
    }
}

static void reverse_pair(const ts_implicit_order *pair, void *arg)
{
    (void)arg;
    EXPECT_STATUS(ts_graph_node_remove(pair->second), TS_INVALID);
    EXPECT_STATUS(ts_graph_node_after(pair->first, pair->second), TS_INVALID);
}

TEST_IN(NO_SCHEDULER, an_edge_from_on_implicit_order_fails_the_compile)
{
    ts_guarded *object = int_create(NULL, 0);
    ts_graph *graph = ts_graph_create(NULL);
    for (int was_compiled = 0; was_compiled < 2; was_compiled++) {
        add_note(graph, TS_USES(TS_WRITE(object)), "move");
        add_note(graph, TS_USES(TS_READ(object)), "draw");
        EXPECT(!was_compiled || ts_graph_compile(graph, NULL) == TS_OK);
        EXPECT_STATUS(ts_graph_compile(graph, &(ts_compile_options){.on_implicit_order = reverse_pair}), TS_INVALID);
        EXPECT_ERROR(TS_INVALID, "is being compiled");
        EXPECT_OK(ts_graph_clear(graph));
    }
    ts_graph_destroy(graph);
    ts_guarded_destroy(object);
}
