/* These set the weights by hand where the order matters, so that no test depends on a timing. */
#include "graph/urgency.h"
#include "graph/graphs.h"

static void set_weights(ts_graph *graph, const uint64_t *microseconds)
{
    EXPECT_OK(ts_graph_run(graph, NULL));
    for (size_t i = 0; i < graph->node_count; i++) {
        graph->states->urgency->weights[i] = TS_MICROSECONDS(microseconds[i]);
    }
    graph->states->urgency->stale = true;
}

/* a and b stand alone, c leads to d, and e has a low priority. */
static ts_graph *five_nodes(const ts_compile_options *options)
{
    ts_graph *graph = ts_graph_create(NULL);
    add_note(graph, TS_NO_USES, "a");
    add_note(graph, TS_NO_USES, "b");
    ts_graph_node *c = add_note(graph, TS_NO_USES, "c");
    ts_graph_node_after(add_note(graph, TS_NO_USES, "d"), c);
    ts_graph_add(graph, TS_NO_USES, note_body, LETTER('e'), &(ts_graph_node_options){.priority = TS_PRIORITY_LOW});
    EXPECT_OK(ts_graph_compile(graph, options));
    return graph;
}

static void expect_order(ts_graph *graph, const char *expected)
{
    notes_clear();
    EXPECT_OK(ts_graph_run(graph, NULL));
    EXPECT_TEXT(notes(), expected);
}

TASK_TEST_IN(ONE_WORKER | NOTHING_OVERDUE, the_longest_remaining_path_of_the_highest_priority_goes_first)
{
    ts_graph *graph = five_nodes(NULL);
    set_weights(graph, (const uint64_t[]){10, 50, 40, 20, 900});
    expect_order(graph, "cbdae");
    set_weights(graph, (const uint64_t[]){70, 10, 20, 40, 900});
    expect_order(graph, "acdbe");
    ts_graph_destroy(graph);
}

TASK_TEST_IN(ORDERED, first_come_and_single_threaded_runs_measure_nothing)
{
    ts_graph *graph = five_nodes(&(ts_compile_options){.first_come = !test_config().single_threaded});
    for (int run = 0; run < 5; run++) {
        expect_order(graph, "abcde");
    }
    EXPECT(!graph->states->urgency);
    ts_graph_destroy(graph);
}

static void work_for(void *const objects[], void *arg)
{
    (void)objects;
    const uint64_t until = ts_now() + *(const uint64_t *)arg;
    while (ts_now() < until) {
    }
}

TEST_IN(THREADED, a_weight_follows_a_node_that_grows)
{
    uint64_t cost = 0;
    ts_graph *graph = graph_of_one(TS_NO_USES, work_for, &cost);
    ts_graph_add(graph, TS_NO_USES, idle_body, NULL, NULL);
    ASSERT_OK(ts_graph_compile(graph, NULL));
    for (int run = 0; run < 10; run++) {
        ASSERT_OK(ts_graph_run(graph, NULL));
    }
    cost = TS_MICROSECONDS(50);
    int runs = 0;
    for (; runs < 2000 && graph->states->urgency->weights[0] < cost / 2; runs++) {
        ASSERT_OK(ts_graph_run(graph, NULL));
    }
    ck_assert_int_lt(runs, 2000);
    ts_graph_destroy(graph);
}
