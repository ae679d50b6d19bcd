// A run's argument, passed on as a node's result; and audit's header in a program that is not audited.
#include "check.hpp"

#include <ts/audit.h>
#include <ts/typed.h>

TS_DECLARE_GUARDED(int);
TS_BODY(report, TS_IN(int, doubled)) { *static_cast<int *>(arg) = *doubled; }

TS_NO_AUDIT static void double_it(void *const *, void *) { *TS_RESULT(int) = 2 * *static_cast<int *>(ts_run_arg()); }

int main()
{
    CHECK_OK(ts_scheduler_create(nullptr));
    ts_graph *graph = ts_graph_create(nullptr);
    ts_graph_node_options options{};
    options.result_size = sizeof(int);
    ts_graph_node *source = ts_graph_add(graph, TS_NO_USES, double_it, nullptr, &options);
    const TS_GUARDED(int) doubled = TS_NODE_RESULT(int, source);
    CHECK(doubled.object == ts_graph_node_result(source, sizeof(int)));
    int seen = 0;
    ts_graph_add(graph, TS_CALL(report, doubled), &seen, nullptr);
    CHECK_OK(ts_graph_compile(graph, nullptr));

    int input = 21;
    ts_run_options run{};
    run.arg = &input;
    CHECK_OK(ts_graph_run(graph, &run));
    CHECK(seen == 42);
    CHECK(ts_audit_write_unused(graph, stdout, nullptr) == TS_INVALID);
    ts_graph_destroy(graph);
    ts_scheduler_destroy();
}
