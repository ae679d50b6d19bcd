/* Shorthand for the trace tests. No test depends on how fast the machine is: those that need exact
 * figures run a graph and then replace the times that were stamped. */
#ifndef TESTS_TRACES_H
#define TESTS_TRACES_H

#include "support/test.h"
#include "trace/recording.h"

#include <math.h>
#include <stdio.h>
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

static inline ts_graph_node *add_placed(const traced *self, const char *name, ts_affinity affinity, const ts_use *uses,
                                        size_t count)
{
    return ts_graph_add(self->graph, uses, count, idle_body, NULL,
                        &(ts_graph_node_options){.name = name, .affinity = affinity});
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

static inline const ts_trace_advice *advice_on(const ts_trace_report *report, ts_trace_remedy remedy, size_t node)
{
    for (const ts_trace_advice *advice = report->advice; advice < report->advice + report->advice_count; advice++) {
        EXPECT(advice == report->advice || advice[-1].gain >= advice->gain);
        if (advice->remedy == remedy && advice->node == node) {
            return advice;
        }
    }
    return NULL;
}

static inline bool output_has(const ts_trace_report *report, ts_trace_format format, const char *phrase)
{
    static char text[1 << 17];
    FILE *stream = scratch_file();
    ck_assert_ptr_nonnull(stream);
    EXPECT_OK(ts_trace_report_write(report, format, stream));
    EXPECT_EQ(fseek(stream, 0, SEEK_SET), 0);
    text[fread(text, 1, sizeof text - 1, stream)] = '\0';
    fclose(stream);
    return strstr(text, phrase) != NULL;
}

static inline double predict(const ts_trace_report *report, unsigned workers, const ts_trace_change *changes,
                             size_t count)
{
    double interval = 0;
    EXPECT_OK(ts_trace_report_predict(report, workers, &interval,
                                      &(ts_trace_predict_options){.changes = changes, .change_count = count}));
    return interval;
}

/* The time per frame, with no changes. */
static inline double interval_with(const ts_trace_report *report, unsigned workers, unsigned runs_in_flight)
{
    double interval = 0;
    EXPECT_OK(ts_trace_report_predict(report, workers, &interval,
                                      &(ts_trace_predict_options){.runs_in_flight = runs_in_flight}));
    return interval;
}

/* ---- Made-up frames ---- */

/* One node of a made-up frame, in microseconds. What is not spread or blocked is serial. */
typedef struct scripted {
    double begin, end;
    unsigned worker; /* ignored for a node of the main thread or the background pool */
    double gap;
    double spread, width;
    double blocked;
} scripted;

#define SCRIPT(...) (const scripted[]){__VA_ARGS__}, sizeof((const scripted[]){__VA_ARGS__}) / sizeof(scripted)

static inline tsi_frame *latest_frame(const traced *self)
{
    return tsi_kept_frame(self->trace, self->trace->completed - 1);
}

static inline unsigned scripted_lane(const ts_trace *trace, size_t node, unsigned worker)
{
    const unsigned place = trace->shape.nodes[node].place;
    if (place == TS_AFFINITY_MAIN || place == TS_AFFINITY_BACKGROUND) {
        return trace->workers + (place == TS_AFFINITY_MAIN ? TSI_LANE_MAIN : TSI_LANE_BACKGROUND);
    }
    return worker;
}

/* Runs a frame, and replaces its times. All are from `origin`, which is in nanoseconds. */
static inline void run_script_at(const traced *self, uint64_t origin, double begin, double end, const scripted *nodes,
                                 size_t count)
{
    const ts_trace *trace = self->trace;
    run_frames(self, 1);
    ck_assert_uint_eq(count, trace->shape.node_count);
    tsi_frame *frame = latest_frame(self);
    frame->previous_end =
        trace->completed > 1 && trace->kept_room > 1 ? tsi_kept_frame(trace, trace->completed - 2)->end : 0;
    frame->begin = origin + (uint64_t)(begin * US);
    frame->end = origin + (uint64_t)(end * US);
    memset(frame->extra_work, 0, sizeof frame->extra_work);
    tsi_store(&frame->slice_count, 0);
    for (size_t i = 0; i < count; i++) {
        const scripted *node = &nodes[i];
        const unsigned lane = scripted_lane(trace, i, node->worker);
        frame->stamps[i] = (tsi_stamps){
            .begin = origin + (uint64_t)(node->begin * US),
            .end = origin + (uint64_t)(node->end * US),
            .serial = (uint64_t)((node->end - node->begin - node->spread - node->blocked) * US),
            .blocked = (uint64_t)(node->blocked * US),
            .spread = {(size_t)(node->spread * US)},
            .spread_path = {node->spread > 0 ? (size_t)(node->spread * US / node->width) : 0},
            .gap = (uint32_t)(node->gap * US),
            .lane = (uint16_t)lane,
            .whole = true,
        };
        if (lane >= trace->workers) {
            tsi_add(&frame->extra_work[lane - trace->workers], (size_t)frame->stamps[i].serial);
        }
    }
}

/* A frame that starts a second after the one before. */
static inline void run_script(const traced *self, double makespan, const scripted *nodes, size_t count)
{
    run_script_at(self, (self->trace->completed + 1) * TSI_SECOND, 0, makespan, nodes, count);
}

/* An idle worker takes a microsecond to start, which this rounds away. */
#define EXPECT_MS(nanoseconds, milliseconds) EXPECT_US((nanoseconds) / 1000, milliseconds)

typedef struct cost {
    double serial, spread, width, blocked; /* in milliseconds */
} cost;

/* One frame, in which the nodes run one after another. */
static inline const ts_trace_report *report_on_costs(traced *self, const cost *costs, size_t count)
{
    scripted nodes[64];
    double now = 0;
    for (size_t i = 0; i < count; i++) {
        const double end = now + 1000 * (costs[i].serial + costs[i].spread + costs[i].blocked);
        nodes[i] = (scripted){now, end, 0, 0, 1000 * costs[i].spread, costs[i].width, 1000 * costs[i].blocked};
        now = end;
    }
    run_script(self, now, nodes, count);
    return report_on(self, NULL);
}

/* The same for nodes that are only serial work, of so many milliseconds each. */
static inline const ts_trace_report *report_on_times(traced *self, const double *times, size_t count)
{
    cost costs[64];
    for (size_t i = 0; i < count; i++) {
        costs[i] = (cost){.serial = times[i]};
    }
    return report_on_costs(self, costs, count);
}

#define TIMES(...) (const double[]){__VA_ARGS__}, sizeof((const double[]){__VA_ARGS__}) / sizeof(double)

#endif
