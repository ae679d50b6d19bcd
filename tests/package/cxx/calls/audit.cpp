// The audit header, in a program that is not audited.
#include "check.hpp"

#include <ts/audit.h>

static TS_NO_AUDIT ts_status list_unused(const ts_graph *graph)
{
    return ts_audit_write_unused(graph, stdout, nullptr);
}

int main()
{
    ts_graph *graph = ts_graph_create(nullptr);
    CHECK(list_unused(graph) == TS_INVALID);
    CHECK(ts_audit_write_learned(graph, stdout) == TS_INVALID);
    ts_audit_exempt_begin();
    ts_audit_exempt_end();
    ts_graph_destroy(graph);
}
