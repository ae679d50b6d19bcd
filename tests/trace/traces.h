/* Shorthand for the trace tests. No test depends on how fast the machine is: those that need exact
 * figures run a graph and then replace the times that were stamped. */
#ifndef TESTS_TRACES_H
#define TESTS_TRACES_H

#include "support/test.h"
#include "trace/recording.h"

#include <math.h>
#include <ts/trace.h>

#define US 1000.0
#define EXPECT_US(nanoseconds, microseconds) EXPECT_EQ(llround((nanoseconds) / US), microseconds)

typedef struct traced {
    ts_graph *graph;
    ts_trace *trace;
    ts_trace_report *report;
    ts_compile_options compiling;
} traced;

static inline traced traced_create(const char *name, size_t frames)
{
    const traced self = {
        .graph = ts_graph_create(&(ts_graph_options){.name = name}),
        .trace = ts_trace_create(&(ts_trace_options){.frames = frames}),
        .compiling.declared_order_is_intent = true,
    };
    EXPECT_OK(ts_graph_set_trace(self.graph, self.trace));
    return self;
}

static inline void traced_destroy(const traced *self)
{
    ts_trace_report_destroy(self->report);
    ts_trace_destroy(self->trace);
    ts_graph_destroy(self->graph);
}

static inline ts_graph_node *add_body(const traced *self, const char *name, ts_body_fn fn, void *arg)
{
    return ts_graph_add(self->graph, TS_NO_USES, fn, arg, &(ts_graph_node_options){.name = name});
}

static inline ts_graph_node *add_idle(const traced *self, const char *name, const ts_use *uses, size_t count)
{
    return ts_graph_add(self->graph, uses, count, idle_body, NULL, &(ts_graph_node_options){.name = name});
}

static inline void run_frames(const traced *self, size_t count)
{
    ASSERT_OK(ts_graph_compile(self->graph, &self->compiling));
    for (size_t i = 0; i < count; i++) {
        ASSERT_OK(ts_graph_run(self->graph, NULL));
    }
}

static inline const ts_trace_report *report_on(traced *self, const ts_trace_report_options *options)
{
    ts_trace_report_destroy(self->report);
    self->report = ts_trace_report_create(self->trace, options);
    ck_assert_msg(self->report != NULL, "%s", ts_error_message());
    return self->report;
}

/* One node of a made-up frame, in microseconds. What is not spread or blocked is serial. */
typedef struct scripted {
    double begin, end;
    unsigned worker;
    double gap;
    double spread, width;
    double blocked;
} scripted;

#define SCRIPT(...) (const scripted[]){__VA_ARGS__}, sizeof((const scripted[]){__VA_ARGS__}) / sizeof(scripted)

static inline void run_script(const traced *self, double makespan, const scripted *nodes, size_t count)
{
    run_frames(self, 1);
    ck_assert_uint_eq(count, self->trace->shape.node_count);
    tsi_frame *frame = self->trace->current;
    frame->begin = (frame->number + 1) * TSI_SECOND;
    frame->end = frame->begin + (uint64_t)(makespan * US);
    for (size_t i = 0; i < count; i++) {
        const scripted *node = &nodes[i];
        frame->stamps[i] = (tsi_stamps){
            .begin = frame->begin + (uint64_t)(node->begin * US),
            .end = frame->begin + (uint64_t)(node->end * US),
            .serial = (uint64_t)((node->end - node->begin - node->spread - node->blocked) * US),
            .blocked = (uint64_t)(node->blocked * US),
            .spread = {(size_t)(node->spread * US)},
            .spread_path = {node->spread > 0 ? (size_t)(node->spread * US / node->width) : 0},
            .gap = (uint32_t)(node->gap * US),
            .worker = (uint16_t)node->worker,
            .whole = true,
        };
    }
}

#endif
