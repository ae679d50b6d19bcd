#include "graph/graphs.h"

typedef struct Score {
    int points;
} Score;
TS_DECLARE_GUARDED(Score);

static void produce(void *const objects[], void *arg)
{
    (void)objects, (void)arg;
    Score *score = TS_RESULT(Score);
    EXPECT_EQ(score->points, 0);
    score->points = *(const int *)ts_run_arg();
}

TS_BODY(double_it, TS_IN(Score, input)) { TS_RESULT(Score)->points = 2 * input->points; }

static const ts_graph_node_options scores = {.name = "scorer", .result_size = sizeof(Score)};

TEST(a_result_reaches_its_readers_afresh_in_each_run)
{
    ts_graph *graph = ts_graph_create(NULL);
    ts_graph_node *first = ts_graph_add(graph, TS_NO_USES, produce, NULL, &scores);
    ts_graph_node *second = ts_graph_add(graph, TS_CALL(double_it, TS_NODE_RESULT(Score, first)), NULL, &scores);
    ASSERT_OK(ts_graph_compile(graph, &(ts_compile_options){.refuse_implicit_order = true}));
    for (int points = 1; points < 20; points++) {
        ASSERT_OK(ts_graph_run(graph, &(ts_run_options){.arg = &points}));
        ck_assert_int_eq(int_read(TS_NODE_RESULT(Score, second).object), 2 * points);
    }
    ASSERT_OK(ts_graph_node_before(second, first));
    ASSERT_STATUS(ts_graph_compile(graph, NULL), TS_CYCLE);
    ts_graph_destroy(graph);
}

TEST_IN(NO_SCHEDULER, a_result_has_one_size_one_writer_and_one_graph)
{
    ts_graph *graph = ts_graph_create(NULL);
    ts_graph *other = ts_graph_create(NULL);
    ts_graph_node *producer = ts_graph_add(graph, TS_NO_USES, produce, NULL, &scores);
    EXPECT(!ts_graph_node_result(producer, sizeof(Score) + 1));
    EXPECT_ERROR(TS_INVALID, "scorer");

    ts_guarded *result = ts_graph_node_result(producer, sizeof(Score));
    EXPECT(!ts_graph_add(other, TS_USES(TS_READ(result)), idle_body, NULL, NULL));
    EXPECT_ERROR(TS_INVALID, "another graph");
    EXPECT(!ts_graph_add(graph, TS_USES(TS_WRITE(result)), idle_body, NULL, NULL));
    EXPECT_ERROR(TS_INVALID, "writes");

    ts_graph_node *reader = add_note(graph, TS_USES(TS_READ(result)), "reader");
    EXPECT_STATUS(ts_graph_node_remove(producer), TS_INVALID);
    EXPECT_ERROR(TS_INVALID, "reader");
    EXPECT_OK(ts_graph_node_remove(reader));
    EXPECT_OK(ts_graph_node_remove(producer));
    ts_graph_destroy(other);
    ts_graph_destroy(graph);
}

static void produce_counter(void *const objects[], void *arg)
{
    (void)objects;
    *(counter **)ts_result(sizeof(counter *)) = arg;
}

static void count_destruction(void *result) { counter_add(*(counter **)result, 1); }

TEST(each_result_that_was_made_is_destroyed_once)
{
    counter destroyed = {0};
    const ts_graph_node_options options = {.result_size = sizeof(counter *), .result_destroy = count_destruction};
    ts_graph *graph = ts_graph_create(NULL);
    ts_graph_add(graph, TS_NO_USES, produce_counter, &destroyed, &options);
    ASSERT_OK(ts_graph_compile(graph, NULL));
    for (unsigned run = 0; run < 3; run++) {
        ASSERT_OK(ts_graph_run(graph, NULL));
        ck_assert_uint_eq(counter_get(&destroyed), run);
    }
    ts_graph_add(graph, TS_NO_USES, forbidden_body, NULL, &options);
    ts_graph_destroy(graph);
    ck_assert_uint_eq(counter_get(&destroyed), 3);
}

DEATH_TEST_IN(NO_SCHEDULER, destroying_a_result_is_fatal, "is a node's result", "scorer")
{
    ts_graph_node *node = ts_graph_add(ts_graph_create(NULL), TS_NO_USES, produce, NULL, &scores);
    ts_guarded_destroy(ts_graph_node_result(node, sizeof(Score)));
}

/* The run's arg is the letters of the nodes that run. */
static bool is_listed(void *run_arg, void *arg) { return strchr(run_arg, *(const char *)arg) != NULL; }

static void note_letter(void *const objects[], void *arg)
{
    (void)objects;
    note(*(const char *)arg);
}

TEST(a_disabled_node_takes_no_turn_and_keeps_the_order_around_it)
{
    ts_guarded *busy = int_create("busy", 0);
    ts_graph *graph = ts_graph_create(NULL);
    char letters[] = "abc";
    ts_graph_node *nodes[3];
    for (size_t i = 0; i < 3; i++) {
        const ts_graph_node_options options = {.enabled = is_listed,
                                               .affinity = i == 1 ? TS_AFFINITY_MAIN : TS_AFFINITY_ANY};
        nodes[i] = ts_graph_add(graph, &TS_WRITE(busy), i == 1, note_letter, &letters[i], &options);
        EXPECT(i == 0 || ts_graph_node_after(nodes[i], nodes[i - 1]) == TS_OK);
    }
    ASSERT_OK(ts_graph_compile(graph, NULL));

    holder outsider;
    holder_start(&outsider, TS_WRITE(busy));
    ASSERT_OK(ts_graph_run(graph, &(ts_run_options){.arg = (char[]){"ca"}}));
    ASSERT_OK(ts_graph_run(graph, &(ts_run_options){.arg = (char[]){""}}));
    holder_finish(&outsider);
    ASSERT_OK(ts_graph_run(graph, &(ts_run_options){.arg = letters}));
    ck_assert_str_eq(notes(), "acabc");
    ts_graph_destroy(graph);
    ts_guarded_destroy(busy);
}

static void expect_run_arg_in_chunk(size_t begin, size_t end, unsigned slot, void *arg)
{
    EXPECT(ts_run_arg() == arg);
    count_range(begin, end, slot, arg);
}

static void expect_no_run_arg(void *arg)
{
    (void)arg;
    EXPECT(!ts_run_arg());
}

static void spread_run_arg(void *const objects[], void *arg)
{
    (void)objects;
    EXPECT_OK(ts_parallel_for(100, expect_run_arg_in_chunk, arg, NULL));
    EXPECT_OK(ts_join(ts_launch(expect_no_run_arg, NULL, NULL)));
}

TEST(the_run_arg_reaches_a_nodes_loops_but_not_what_it_launches)
{
    counter items = {0};
    ts_graph *graph = graph_of_one(TS_NO_USES, spread_run_arg, &items);
    ASSERT_OK(ts_graph_run(graph, &(ts_run_options){.arg = &items}));
    ck_assert_uint_eq(counter_get(&items), 100);
    ck_assert_ptr_null(ts_run_arg());
    ts_graph_destroy(graph);
}
