/* Priority flows backwards along a graph's edges. */
#include "graph/graph.h"
#include "graph/graphs.h"

static ts_graph_node *add_at(ts_graph *graph, const ts_use *uses, size_t count, char letter, ts_priority priority)
{
    return ts_graph_add(graph, uses, count, note_body, LETTER(letter), &(ts_graph_node_options){.priority = priority});
}

TASK_TEST_IN(ORDERED, a_node_inherits_along_explicit_and_derived_edges)
{
    ts_guarded *object = int_create("object", 0);
    ts_graph *graph = ts_graph_create(NULL);
    add_at(graph, TS_NO_USES, 'n', TS_PRIORITY_NORMAL);
    ts_graph_node *first = add_at(graph, TS_NO_USES, 'a', TS_PRIORITY_LOW);
    ts_graph_node_after(add_at(graph, TS_USES(TS_WRITE(object)), 'b', TS_PRIORITY_LOW), first);
    add_at(graph, TS_USES(TS_READ(object)), 'h', TS_PRIORITY_HIGH);
    add_at(graph, TS_USES(TS_READ(object)), 'l', TS_PRIORITY_LOW);
    expect_run_notes(graph, "abhnl");
    ts_graph_destroy(graph);
    ts_guarded_destroy(object);
}

TASK_TEST_IN(ORDERED, a_node_has_its_own_priority_again_once_the_urgent_one_is_removed)
{
    ts_graph *graph = ts_graph_create(NULL);
    ts_graph_node *low = add_at(graph, TS_NO_USES, 'l', TS_PRIORITY_LOW);
    add_at(graph, TS_NO_USES, 'n', TS_PRIORITY_NORMAL);
    ts_graph_node *high = add_at(graph, TS_NO_USES, 'h', TS_PRIORITY_HIGH);
    ts_graph_node_after(high, low);
    expect_run_notes(graph, "lhn");
    EXPECT_OK(ts_graph_node_remove(high));
    expect_run_notes(graph, "nl");
    ts_graph_destroy(graph);
}

#ifndef TS_SHARED /* which hides the library's own functions */
static void expect_high(void *const objects[], void *arg)
{
    (void)objects, (void)arg;
    EXPECT_EQ(tsi_body_current(tsi_thread_self())->priority, TS_PRIORITY_HIGH);
}

TEST(a_nodes_body_has_the_inherited_priority)
{
    ts_graph *graph = ts_graph_create(&(ts_graph_options){.priority = TS_PRIORITY_LOW});
    ts_graph_node *first = ts_graph_add(graph, TS_NO_USES, expect_high, NULL, NULL);
    ts_graph_node_after(add_at(graph, TS_NO_USES, 'h', TS_PRIORITY_HIGH), first);
    expect_run_notes(graph, "h");
    ts_graph_destroy(graph);
}
#endif

TEST_IN(ORDERED, a_run_starts_at_the_priority_of_its_most_urgent_node)
{
    ts_graph *graph = ts_graph_create(&(ts_graph_options){.priority = TS_PRIORITY_LOW});
    add_at(graph, TS_NO_USES, 'h', TS_PRIORITY_HIGH);
    ASSERT_OK(ts_graph_compile(graph, NULL));
    counter done = {0};
    workers_hold();
    ts_detach(ts_launch(note_task, LETTER('n'), NULL));
    ts_task *run = ts_graph_run_async(graph, NULL);
    ts_detach(ts_launch(count_task, &done, &(ts_task_options){.priority = TS_PRIORITY_LOW}));
    workers_release();
    counter_wait(&done, 1);
    ASSERT_OK(ts_join(run));
    EXPECT_TEXT(notes(), "hn");
    ts_graph_destroy(graph);
}
