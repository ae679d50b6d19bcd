/* Creating a trace, and setting it on a graph.
 *
 * The frames have one writer, which is ts_trace_clear or the runs in flight together, or any number of readers, which
 * make reports. `users` is the sum of their uses. Nobody waits: a run that finds another user goes unrecorded, and a
 * call is refused. Both changes of the word are full barriers, which order each use after those that it conflicts
 * with. */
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

bool tsi_trace_try(ts_trace *trace, tsi_trace_use use)
{
    for (size_t users = tsi_load(&trace->users); use == TSI_TRACE_WRITER ? users == 0 : !(users & TSI_TRACE_WRITER);
         users = tsi_load(&trace->users)) {
        if (tsi_cas(&trace->users, users, users + use)) {
            return true;
        }
    }
    return false;
}

void tsi_trace_release(ts_trace *trace, tsi_trace_use use) { tsi_subtract(&trace->users, use); }

ts_status tsi_trace_take(ts_trace *trace, tsi_trace_use use, const char *call)
{
    if (!trace) {
        return tsi_error_of_null(TSI_TRACE_TAG, call);
    }
    const ts_status status = trace->graph ? tsi_graph_check_idle(trace->graph, call) : TS_OK;
    return status != TS_OK || tsi_trace_try(trace, use)
               ? status
               : TSI_ERROR(TS_INVALID, "%s: a run or another call is using the trace", call);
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
    const ts_status status = tsi_trace_take(trace, TSI_TRACE_WRITER, "ts_trace_clear");
    if (trace && status == TS_OK) {
        trace->completed = trace->left_out = 0;
        tsi_trace_release(trace, TSI_TRACE_WRITER);
    }
    return status;
}
