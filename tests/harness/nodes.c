#include "support/test.h"

static ts_graph_node *add_writer(ts_graph *graph, ts_guarded *object, const char *name)
{
    return ts_graph_add(graph, TS_USES(TS_WRITE(object)), increment_body, NULL, &(ts_graph_node_options){.name = name});
}

TEST(an_object_may_go_just_before_the_last_node_that_uses_it)
{
    ts_guarded *kept = int_create("kept", 0);
    ts_guarded *doomed = int_create("doomed", 0);
    ts_graph *graph = ts_graph_create(NULL);
    ts_graph_node *first = add_writer(graph, doomed, "first");
    ts_graph_node *second = add_writer(graph, doomed, "second");
    add_writer(graph, kept, "third");
    ASSERT_OK(ts_graph_compile(graph, NULL));
    ASSERT_OK(ts_graph_node_remove(first));
    ts_guarded_destroy(doomed);
    ASSERT_OK(ts_graph_node_remove(second));
    ASSERT_OK(ts_graph_compile(graph, NULL));
    ASSERT_OK(ts_graph_run(graph, NULL));
    EXPECT_EQ(int_read(kept), 1);
    ts_graph_destroy(graph);
    ts_guarded_destroy(kept);
}

static void rebuild(void *graph)
{
    EXPECT_OK(ts_graph_clear(graph));
    for (int i = 0; i < 100; i++) {
        EXPECT(ts_graph_add(graph, TS_NO_USES, idle_body, NULL, NULL));
    }
}

TEST_IN(ONE_WORKER, a_graph_that_is_rebuilt_for_ever_does_not_grow)
{
    ts_graph *graph = ts_graph_create(NULL);
    EXPECT(allocator_goes_quiet(rebuild, graph));
    ts_graph_destroy(graph);
}

#if TS_SAFETY_CHECKS

DEATH_TEST_IN(ONE_WORKER, compiling_reports_an_object_that_was_destroyed_during_an_edit, "object \"doomed\"",
              "has been destroyed", "node \"second\"")
{
    ts_guarded *doomed = int_create("doomed", 0);
    ts_graph *graph = ts_graph_create(NULL);
    ts_graph_node *first = add_writer(graph, doomed, "first");
    add_writer(graph, doomed, "second");
    ASSERT_OK(ts_graph_compile(graph, NULL));
    ASSERT_OK(ts_graph_node_remove(first));
    ts_guarded_destroy(doomed);
    ts_graph_compile(graph, NULL);
}

DEATH_TEST_IN(ONE_WORKER, compiling_reports_a_versioned_that_was_destroyed_before_it, "\"poses\"", "has been destroyed")
{
    ts_versioned *poses = ts_versioned_create(4, &(ts_versioned_options){.name = "poses"});
    ts_graph *graph = ts_graph_create(NULL);
    ts_graph_add_publish(graph, poses, NULL);
    ts_versioned_destroy(poses);
    ts_graph_compile(graph, NULL);
}

DEATH_TEST_IN(ONE_WORKER, a_node_that_is_removed_twice_is_reported, "released handle", "ts_graph_node_remove",
              "node \"twice\"", "forget a node")
{
    ts_graph_node *node = add_writer(ts_graph_create(NULL), int_create("object", 0), "twice");
    ASSERT_OK(ts_graph_node_remove(node));
    ts_graph_node_remove(node);
}

DEATH_TEST_IN(ONE_WORKER, a_node_from_before_a_clear_is_not_taken_for_a_new_one, "released handle",
              "ts_graph_node_after", "node \"old\"")
{
    ts_guarded *object = int_create("object", 0);
    ts_graph *graph = ts_graph_create(NULL);
    ts_graph_node *old = add_writer(graph, object, "old");
    ASSERT_OK(ts_graph_clear(graph));
    add_writer(graph, object, "new");
    ts_graph_node_after(add_writer(graph, object, "end"), old);
}

DEATH_TEST_IN(ONE_WORKER, a_node_of_a_destroyed_graph_is_reported, "released handle", "ts_graph_node_result")
{
    ts_graph *graph = ts_graph_create(NULL);
    ts_graph_node *node = ts_graph_add(graph, TS_NO_USES, idle_body, NULL, &(ts_graph_node_options){.result_size = 4});
    ts_graph_destroy(graph);
    ts_graph_node_result(node, 4);
}

#endif
