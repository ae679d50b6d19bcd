#include "support/test.h"

#include <ts/audit.h>

TEST_IN(NO_SCHEDULER, listing_unused_uses_needs_audit)
{
    ts_graph *graph = ts_graph_create(NULL);
    EXPECT_STATUS(ts_audit_write_unused(graph, stderr, NULL), TS_INVALID);
    EXPECT_ERROR(TS_INVALID, "link it with ts::audit");
    ts_graph_destroy(graph);
}

TEST_IN(SINGLE_THREADED, learning_needs_audit_and_its_refusal_leaves_nothing_to_run)
{
    ts_graph *graph = ts_graph_create(NULL);
    ASSERT_OK(ts_graph_compile(graph, NULL));
    EXPECT_STATUS(ts_audit_write_learned(graph, stderr), TS_INVALID);
    EXPECT_ERROR(TS_INVALID, "not compiled with learn_uses");
    EXPECT_STATUS(ts_graph_compile(graph, &(ts_compile_options){.learn_uses = true}), TS_INVALID);
    EXPECT_ERROR(TS_INVALID, "link it with ts::audit");
    EXPECT_STATUS(ts_graph_run(graph, NULL), TS_INVALID);
    ts_graph_destroy(graph);
}
