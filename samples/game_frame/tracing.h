/* What ts's trace says about the game: what bounds its frame, and how well that can be predicted. */
#ifndef TRACING_H
#define TRACING_H

#include "frame.h"

#include <ts/trace.h>

/* Runs a graph's frames under a trace. `one_worker` may be NULL. */
ts_trace_report *trace_frames(Frame *frame, uint32_t count, const ts_trace_report *one_worker);

/* Prints the plain game's summary, what the staged game was predicted to gain, and what limits the overlap. */
void print_findings(const ts_trace_report *plain, const ts_trace_report *staged, const ts_trace_report *overlapped);

/* Says where it wrote, or why it could not. Does nothing without a path. */
bool save_report(const ts_trace_report *report, ts_trace_format format, const char *path);

#endif
