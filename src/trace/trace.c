/* Creating a trace, and setting it on a graph. */
#include "base/options.h"
#include "trace/recording.h"

#include "graph/graph.h"

#include <ts/trace.h>

ts_trace *ts_trace_create(const ts_trace_options *options)
{
    if (!TSI_OPTIONS_ARE_KNOWN(options, "ts_trace_create", NULL)) {
        return TSI_NO_HANDLE(TSI_TRACE_TAG);
    }
    const size_t frames = options ? options->frames : 0;
    if (frames > TS_MAX_TRACE_FRAMES) {
        tsi_error_record(TS_LIMIT, "ts_trace_create: %zu frames is above TS_MAX_TRACE_FRAMES", frames);
        return TSI_NO_HANDLE(TSI_TRACE_TAG);
    }
    ts_trace *trace = tsi_allocate(sizeof *trace, _Alignof(ts_trace));
    if (!trace) {
        tsi_error_record(TS_NO_MEMORY, "no memory for a trace");
        return TSI_NO_HANDLE(TSI_TRACE_TAG);
    }
    *trace = (ts_trace){.frames_wanted = frames};
    return trace;
}

ts_status tsi_trace_check_idle(const ts_trace *trace, const char *call)
{
    if (!trace) {
        return tsi_error_of_null(TSI_TRACE_TAG, call);
    }
    return trace->graph ? tsi_graph_check_idle(trace->graph, call) : TS_OK;
}

void ts_trace_destroy(ts_trace *trace)
{
    if (!trace) {
        return;
    }
    if (trace->graph && ts_graph_set_trace(trace->graph, NULL) != TS_OK) {
        tsi_fatal("ts_trace_destroy: the trace is recording a run of %s\n  fix: await the run first",
                  tsi_graph_label(trace->graph).text);
    }
    tsi_arena_free(&trace->arena);
    tsi_free(NULL, trace);
}

ts_status ts_graph_set_trace(ts_graph *graph, ts_trace *trace)
{
    static const char call[] = "ts_graph_set_trace";
    const ts_status status = tsi_graph_check_idle(graph, call);
    if (!graph || status != TS_OK || graph->trace == trace) {
        return status;
    }
    if (trace && trace->graph) {
        return TSI_ERROR(TS_INVALID, "%s: the trace is set on %s; give %s one of its own", call,
                         tsi_graph_label(trace->graph).text, tsi_graph_label(graph).text);
    }
    if (graph->trace) {
        graph->trace->graph = NULL;
    }
    graph->trace = trace;
    if (trace) {
        trace->graph = graph;
        trace->outdated = true;
    }
    return TS_OK;
}

ts_status ts_trace_clear(ts_trace *trace)
{
    const ts_status status = tsi_trace_check_idle(trace, "ts_trace_clear");
    if (trace && status == TS_OK) {
        trace->completed = trace->left_out = 0;
    }
    return status;
}
