#include "support/test.h"

#include <ts/audit.h>

TEST_IN(NO_SCHEDULER, listing_unused_uses_needs_audit)
{
    ts_graph *graph = ts_graph_create(NULL);
    EXPECT_STATUS(ts_audit_write_unused(graph, stderr, NULL), TS_INVALID);
    EXPECT_ERROR(TS_INVALID, "link it with ts::audit");
    ts_graph_destroy(graph);
}
