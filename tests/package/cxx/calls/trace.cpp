// Traces and their reports.
#include "check.hpp"

#include <cstdio>
#include <ts/trace.h>
#include <ts/ts.h>

int main()
{
    CHECK_OK(ts_scheduler_create(nullptr));
    ts_graph *graph = ts_graph_create(nullptr);
    CHECK(ts_graph_add(graph, nullptr, 0, [](void *const[], void *) {}, nullptr, nullptr));
    CHECK_OK(ts_graph_compile(graph, nullptr));

    ts_trace_options options{};
    options.frames = TS_MAX_TRACE_FRAMES / 1024;
    ts_trace *trace = ts_trace_create(&options);
    CHECK_OK(ts_graph_set_trace(graph, trace));
    CHECK_OK(ts_trace_clear(trace));
    CHECK_OK(ts_graph_run(graph, nullptr));

    ts_trace_report *report = ts_trace_report_create(trace, nullptr);
    double makespan = 0;
    CHECK_OK(ts_trace_report_predict(report, TS_TRACE_PLOTTED_WORKERS, &makespan, nullptr));
    CHECK(makespan == report->predicted[TS_TRACE_PLOTTED_WORKERS]);
    CHECK(report->median_frame->path[0].node != TS_TRACE_NO_NODE);
    CHECK_OK(ts_trace_report_write(report, TS_FORMAT_TEXT, stdout));
    CHECK(ts_trace_report_save(report, TS_FORMAT_HTML, "no/such/folder.html") == TS_SYSTEM_ERROR);

    ts_trace_report_destroy(report);
    ts_trace_destroy(trace);
    ts_graph_destroy(graph);
    ts_scheduler_destroy();
}
