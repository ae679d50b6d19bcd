/* From a trace's frames to a report: the statistics, and the model that the simulator replays. */
#include "base/options.h"
#include "base/sort.h"
#include "trace/analysis.h"

#include "base/error.h"

#include <stdlib.h>
#include <string.h>

static const char call[] = "ts_trace_report_create";

typedef struct builder {
    const ts_trace *trace;
    tsi_report *report;
    size_t node_count, frame_count;
    ts_trace_frame *frames;
    ts_trace_node *nodes;
    ts_trace_edge *edges;
    ts_trace_row *rows;

    tsi_arena scratch;
    tsi_measured *runs;
    tsi_timing *timings;            /* by frame, then by node */
    const ts_trace_frame **by_time; /* the shortest first */
    const ts_trace_frame **typical; /* some of those */
    size_t typical_count;
    double *samples; /* room for one of each frame and node */
} builder;

static const tsi_frame *recorded(const builder *self, size_t frame)
{
    return tsi_kept_frame(self->trace, self->trace->completed - self->frame_count + frame);
}

static tsi_timing *timings_of(const builder *self, size_t frame) { return self->timings + frame * self->node_count; }

/* ---- Statistics ---- */

static bool is_less(const double *a, const double *b) { return *a < *b; }

TSI_DEFINE_SORT(sort_samples, double, is_less)

/* Percentiles are by nearest rank, so each is a value that occurred. */
static ts_trace_statistic summarise(double *samples, size_t count)
{
    if (count == 0) {
        return (ts_trace_statistic){0};
    }
    sort_samples(samples, count);
    ts_trace_statistic statistic = {.median = samples[(count - 1) / 2], .p95 = samples[(count * 95 - 1) / 100]};
    for (size_t i = 0; i < count; i++) {
        statistic.mean += samples[i];
    }
    statistic.mean /= (double)count;
    for (size_t i = 0; i < count; i++) {
        statistic.variance += (samples[i] - statistic.mean) * (samples[i] - statistic.mean);
    }
    statistic.variance /= (double)count;
    return statistic;
}

/* Of equal frames, the earlier comes first. */
static bool is_quicker(const ts_trace_frame *const *a, const ts_trace_frame *const *b)
{
    return (*a)->makespan < (*b)->makespan || (!((*b)->makespan < (*a)->makespan) && *a < *b);
}

TSI_DEFINE_SORT(sort_frames, const ts_trace_frame *, is_quicker)

/* The typical frames are the half nearest to the median, so up to half may be disturbed without effect. */
static void find_typical(builder *self)
{
    ts_trace_report *shown = &self->report->shown;
    const double median = shown->makespan.median;
    size_t first = 0;
    self->typical_count = (self->frame_count + 1) / 2;
    while (first + self->typical_count < self->frame_count &&
           median - self->by_time[first]->makespan > self->by_time[first + self->typical_count]->makespan - median) {
        first++;
    }
    self->typical = self->by_time + first;
    size_t votes[TS_BOUND_BY_MAIN_THREAD + 1] = {0};
    for (size_t i = 0; i < self->typical_count; i++) {
        if (++votes[self->typical[i]->verdict] >= votes[shown->verdict]) {
            shown->verdict = self->typical[i]->verdict;
        }
    }
}

static void summarise_frames(builder *self)
{
    ts_trace_report *shown = &self->report->shown;
    for (size_t i = 0; i < self->frame_count; i++) {
        ts_trace_frame *frame = &self->frames[i];
        const bool follows = i > 0 && recorded(self, i - 1)->number + 1 == recorded(self, i)->number;
        self->runs[i] = (tsi_measured){.frame = recorded(self, i),
                                       .previous = follows ? &self->runs[i - 1] : NULL,
                                       .timings = timings_of(self, i),
                                       .figures = frame};
        tsi_measure_frame(self->trace, &self->runs[i], &self->report->arena);
        frame->start = (double)(recorded(self, i)->begin - recorded(self, 0)->begin);
        self->by_time[i] = frame;
        self->samples[i] = frame->makespan;
    }
    shown->makespan = summarise(self->samples, self->frame_count);
    for (size_t i = 0; i < self->frame_count; i++) {
        self->samples[i] = self->frames[i].interval;
    }
    shown->interval = summarise(self->samples, self->frame_count);
    sort_frames(self->by_time, self->frame_count);
    shown->median_frame = self->by_time[(self->frame_count - 1) / 2];
    shown->slowest_frame = self->by_time[self->frame_count - 1];
    find_typical(self);
}

enum { DURATION, BUSY, READY_WAIT, OBJECT_WAIT, SLACK, THREAD_WAIT, NODE_FIGURES };

static void summarise_node(const builder *self, size_t index)
{
    ts_trace_node *node = &self->nodes[index];
    ts_trace_statistic *const statistics[NODE_FIGURES] = {&node->duration,    &node->busy,  &node->ready_wait,
                                                          &node->object_wait, &node->slack, &node->thread_wait};
    for (size_t frame = 0; frame < self->frame_count; frame++) {
        const tsi_timing *timing = &timings_of(self, frame)[index];
        const tsi_stamps *stamps = &recorded(self, frame)->stamps[index];
        const double values[NODE_FIGURES] = {timing->end - timing->begin,
                                             tsi_busy_time(stamps),
                                             timing->begin - timing->ready,
                                             (double)tsi_load(&stamps->object_wait),
                                             timing->slack,
                                             (double)tsi_thread_wait_in(recorded(self, frame), index).total};
        for (size_t figure = 0; figure < NODE_FIGURES; figure++) {
            self->samples[figure * self->frame_count + node->frames] = values[figure];
        }
        node->frames += timing->ran;
        node->fused += timing->ran && stamps->company;
    }
    for (size_t figure = 0; figure < NODE_FIGURES; figure++) {
        *statistics[figure] = summarise(self->samples + figure * self->frame_count, node->frames);
    }
    const tsi_model *model = &self->report->model;
    node->name = tsi_shape_node_name(&model->shape, index);
    node->width = model->costs[index].width;
    node->critical /= (double)self->frame_count;
    node->fused /= tsi_most((double)node->frames, 1);
}

static void summarise_row(const builder *self, size_t index)
{
    const tsi_shape *shape = &self->report->model.shape;
    ts_trace_row *row = &self->rows[index];
    row->nodes = shape->members + shape->row_starts[index];
    row->node_count = shape->row_starts[index + 1] - shape->row_starts[index];
    row->items = tsi_shape_object_name(shape, shape->nodes[row->nodes[0]].items);
    double *durations = self->samples, *busy = self->samples + self->frame_count;
    memset(self->samples, 0, 2 * self->frame_count * sizeof *self->samples);
    for (const size_t *node = row->nodes; node < row->nodes + row->node_count; node++) {
        self->nodes[*node].row = row;
        for (size_t frame = 0; frame < self->frame_count; frame++) {
            const tsi_timing *timing = &timings_of(self, frame)[*node];
            durations[frame] += timing->end - timing->begin;
            busy[frame] += timing->ran ? tsi_busy_time(&recorded(self, frame)->stamps[*node]) : 0;
        }
    }
    row->duration = summarise(durations, self->frame_count);
    row->busy = summarise(busy, self->frame_count);
}

/* Fused nodes count as one here, which goes by the last of them. */
static void count_critical(const builder *self)
{
    const tsi_shape *shape = &self->trace->shape;
    for (const ts_trace_frame *frame = self->frames; frame < self->frames + self->frame_count; frame++) {
        const tsi_timing *timings = timings_of(self, (size_t)(frame - self->frames));
        size_t before = TSI_NONE, current = TSI_NONE;
        for (size_t step = 0; step < frame->path_length; step++) {
            const size_t node = frame->path[step].node;
            before = timings[node].is_joined ? before : current;
            current = timings[node].last_fused;
            self->nodes[node].critical += timings[node].ran;
            for (size_t i = shape->nodes[node].first_edge; i < shape->nodes[node + 1].first_edge; i++) {
                const size_t from = timings[shape->edges[i].from].last_fused;
                self->edges[i].critical += from == before || from == current;
            }
        }
    }
}

static void describe_edges(const builder *self)
{
    const tsi_shape *shape = &self->report->model.shape;
    for (size_t i = 0; i < shape->edge_count; i++) {
        const tsi_shape_edge *source = &shape->edges[i];
        ts_trace_edge *edge = &self->edges[i];
        edge->from = source->from;
        edge->to = source->to;
        edge->critical /= (double)self->frame_count;
        if (source->to_use != TSI_NONE) {
            edge->object = tsi_shape_object_name(shape, shape->uses[source->to_use].object);
            edge->from_mode = tsi_declared_mode(&shape->uses[source->from_use]);
            edge->to_mode = tsi_declared_mode(&shape->uses[source->to_use]);
        }
    }
}

/* ---- The model ---- */

/* Until the caller divides, `width` sums what the spread work would take with workers to spare. */
static void add_costs(const builder *self, size_t frame, double weight)
{
    tsi_model *model = &self->report->model;
    double first = self->frames[frame].makespan, last = 0;
    for (size_t i = 0; i < self->node_count; i++) {
        const tsi_timing *timing = &timings_of(self, frame)[i];
        const tsi_stamps *stamps = &recorded(self, frame)->stamps[i];
        if (timing->ran) {
            model->costs[i].serial += weight * (double)stamps->serial;
            model->costs[i].spread += weight * (double)tsi_load(&stamps->spread);
            model->costs[i].width += weight * (double)tsi_load(&stamps->spread_path);
            model->costs[i].blocked += weight * (double)stamps->blocked;
            model->costs[i].avoidable += weight * (double)tsi_thread_wait_in(recorded(self, frame), i).avoidable;
            model->costs[i].joined += weight * timing->is_joined;
            first = tsi_least(first, timing->begin);
            last = tsi_most(last, timing->end);
        }
    }
    if (recorded(self, frame)->previous_end > recorded(self, frame)->begin) {
        first = 0; /* its first node may have waited for the run before, or for that run's workers */
    }
    model->fixed += weight * (self->frames[frame].makespan - tsi_most(last - first, 0));
}

/* The median time that a worker took to start a node: when it was idle, or else when it was not. */
static double typical_delay(const builder *self, bool idle, double unmeasured)
{
    size_t count = 0;
    for (size_t frame = 0; frame < self->frame_count; frame++) {
        for (size_t i = 0; i < self->node_count; i++) {
            const tsi_timing *timing = &timings_of(self, frame)[i];
            if (idle ? timing->picked_up : timing->dispatched) {
                self->samples[count++] = idle ? timing->begin - timing->ready : recorded(self, frame)->stamps[i].gap;
            }
        }
    }
    return count > 0 ? summarise(self->samples, count).median : unmeasured;
}

/* Costs are means over the typical frames. Unlike each node's own median, those add up to a frame
 * even when the nodes take turns at being slow. */
static void build_model(const builder *self)
{
    static const double POLLING_PERIOD = 1000;
    tsi_model *model = &self->report->model;
    for (size_t i = 0; i < self->typical_count; i++) {
        add_costs(self, (size_t)(self->typical[i] - self->frames), 1 / (double)self->typical_count);
    }
    const double dispatch = typical_delay(self, false, 0);
    for (tsi_cost *cost = model->costs; cost < model->costs + self->node_count; cost++) {
        cost->joined = tsi_least(cost->joined, 1);
        cost->dispatch = dispatch * (1 - cost->joined);
        cost->width = tsi_most(cost->spread / tsi_most(cost->width, 1), 1);
    }
    model->pick_up = self->trace->workers > 1 ? typical_delay(self, true, POLLING_PERIOD) : POLLING_PERIOD;
    model->background_workers = self->trace->background_workers > 0 ? self->trace->background_workers : 1;
}

static double typical_of_caller(const builder *self, tsi_caller_figure figure)
{
    for (size_t i = 0; i < self->frame_count; i++) {
        self->samples[i] = tsi_mean_over_window(&self->runs[i], self->trace->shape.runs_in_flight, figure);
    }
    return summarise(self->samples, self->frame_count).median;
}

/* A shorter wait for the main thread may be no more than a slow wake-up, and must not bound the predictions. */
static void summarise_caller(const builder *self)
{
    tsi_report *report = self->report;
    const double interval = report->shown.interval.median;
    tsi_measure_caller(&self->trace->shape, self->runs, self->frame_count);
    report->late_start = typical_of_caller(self, TSI_LATE_START);
    report->pause = typical_of_caller(self, TSI_PAUSE);
    report->in_flight = tsi_most(typical_of_caller(self, TSI_LATENCY) / tsi_most(interval, 1), 1);
    if (4 * typical_of_caller(self, TSI_MAIN_WAIT) > interval) {
        report->model.absence = typical_of_caller(self, TSI_MAIN_ABSENCE);
    }
}

static void simulate(builder *self)
{
    tsi_report *report = self->report;
    tsi_what_if tools = {.steps = TSI_TAKE(&self->scratch, tsi_path_step, self->node_count)};
    tools.network = tsi_network_create(&report->model, &self->scratch);
    tools.simulator = tools.network ? tsi_simulator_create(tools.network, &self->scratch) : NULL;
    if (tools.simulator) {
        for (unsigned workers = 1; workers <= TS_TRACE_PLOTTED_WORKERS; workers++) {
            report->shown.predicted[workers] = tsi_simulate(tools.simulator, workers, report->shown.runs_in_flight);
        }
        tsi_advise(report, &tools);
        tsi_find_obstacle(report, &tools);
    }
}

/* ---- Beside one worker ---- */

static const ts_trace_node *declared_nth(const ts_trace_report *report, size_t n)
{
    return &report->nodes[((const tsi_report *)report)->model.shape.nodes[n].declared_nth];
}

static ts_status check_one_worker(const ts_trace_report *alone, const tsi_shape *shape)
{
    if (alone->workers != 1) {
        return TSI_ERROR(TS_INVALID, "%s: one_worker was traced on %u workers", call, alone->workers);
    }
    if (alone->node_count != shape->node_count) {
        return TSI_ERROR(TS_INVALID, "%s: one_worker has %zu nodes, but the trace has %zu", call, alone->node_count,
                         shape->node_count);
    }
    for (size_t i = 0; i < shape->node_count; i++) {
        const char *name = tsi_shape_node_name(shape, shape->nodes[i].declared_nth);
        if (strcmp(declared_nth(alone, i)->name, name) != 0) {
            return TSI_ERROR(TS_INVALID, "%s: one_worker has %s where the trace has %s", call,
                             tsi_label_of("node", declared_nth(alone, i)->name, NULL).text,
                             tsi_label_of("node", name, NULL).text);
        }
    }
    return TS_OK;
}

static void compare(const builder *self, const ts_trace_report *alone)
{
    for (size_t i = 0; i < self->node_count; i++) {
        ts_trace_node *node = &self->nodes[self->trace->shape.nodes[i].declared_nth];
        const double before = declared_nth(alone, i)->busy.median;
        node->slowdown = before > 0 ? node->busy.median / before : 0;
        node->slower_in_parallel = node->slowdown >= 1.5 && node->busy.median - before >= 2000;
    }
    ts_trace_report *shown = &self->report->shown;
    const ts_trace_predict_options as_here = {.runs_in_flight = shown->runs_in_flight};
    self->report->arena.failed |=
        ts_trace_report_predict(alone, shown->workers, &shown->predicted_from_one_worker, &as_here) != TS_OK;
}

/* ---- Creating ---- */

static ts_status check(const ts_trace *trace, const ts_trace_report_options *options)
{
    if (trace->short_of_memory) {
        return TSI_ERROR(TS_NO_MEMORY, "%s: there was no memory to record the latest run", call);
    }
    if (trace->completed == 0) {
        return TSI_ERROR(TS_INVALID, "%s: the trace has no completed run; %s", call,
                         trace->left_out ? "all were cancelled or failed" : "call ts_graph_set_trace, then run");
    }
    if (options->advice_workers > TS_MAX_WORKERS) {
        return TSI_ERROR(TS_LIMIT, "%s: advice_workers is above TS_MAX_WORKERS", call);
    }
    return options->one_worker ? check_one_worker(options->one_worker, &trace->shape) : TS_OK;
}

static bool take_memory(builder *self)
{
    tsi_report *report = self->report;
    const size_t cells = self->frame_count * (self->node_count + NODE_FIGURES);
    tsi_shape_copy(&report->model.shape, &self->trace->shape, &report->arena);
    report->model.costs = TSI_TAKE(&report->arena, tsi_cost, self->node_count);
    self->frames = TSI_TAKE(&report->arena, ts_trace_frame, self->frame_count);
    self->nodes = TSI_TAKE(&report->arena, ts_trace_node, self->node_count);
    self->edges = TSI_TAKE(&report->arena, ts_trace_edge, self->trace->shape.edge_count);
    self->rows = TSI_TAKE(&report->arena, ts_trace_row, self->trace->shape.row_count + 1);
    self->runs = TSI_TAKE(&self->scratch, tsi_measured, self->frame_count);
    self->timings = TSI_TAKE(&self->scratch, tsi_timing, cells);
    self->by_time = TSI_TAKE(&self->scratch, const ts_trace_frame *, self->frame_count);
    self->samples = TSI_TAKE(&self->scratch, double, cells);
    return !report->arena.failed && !self->scratch.failed;
}

static void build(builder *self, const ts_trace_report_options *options)
{
    const ts_trace *trace = self->trace;
    const unsigned usual_workers = trace->workers > 1 ? trace->workers : 8;
    self->report->shown = (ts_trace_report){
        .name = self->report->model.shape.text,
        .workers = trace->workers,
        .runs = trace->completed,
        .left_out = trace->left_out,
        .frames = self->frames,
        .frame_count = self->frame_count,
        .nodes = self->nodes,
        .node_count = self->node_count,
        .edges = self->edges,
        .edge_count = trace->shape.edge_count,
        .advice_workers = options->advice_workers ? options->advice_workers : usual_workers,
        .runs_in_flight = trace->shape.runs_in_flight,
        .rows = self->rows,
    };
    summarise_frames(self);
    if (self->report->arena.failed) {
        return;
    }
    build_model(self);
    summarise_caller(self);
    count_critical(self);
    describe_edges(self);
    for (size_t i = 0; i < self->node_count; i++) {
        summarise_node(self, i);
    }
    for (size_t i = 0; i < trace->shape.row_count; i++) {
        summarise_row(self, i);
    }
    simulate(self);
    if (options->one_worker) {
        compare(self, options->one_worker);
    }
}

static ts_trace_report *create(const ts_trace *trace, const ts_trace_report_options *options)
{
    tsi_arena arena = {0};
    builder self = {
        .trace = trace,
        .report = TSI_TAKE(&arena, tsi_report, 1),
        .node_count = trace->shape.node_count,
        .frame_count = trace->completed < trace->kept_room ? (size_t)trace->completed : trace->kept_room,
    };
    if (self.report) {
        self.report->arena = arena;
        if (take_memory(&self)) {
            build(&self, options);
        }
        arena = self.report->arena;
    }
    const bool failed = !self.report || arena.failed || self.scratch.failed;
    tsi_arena_free(&self.scratch);
    if (failed) {
        tsi_arena_free(&arena);
        tsi_error_record(TS_NO_MEMORY, "no memory for a report on %s",
                         tsi_label_of("graph", trace->shape.text, NULL).text);
        return TSI_NO_HANDLE(TSI_TRACE_REPORT_TAG);
    }
    return &self.report->shown;
}

ts_trace_report *ts_trace_report_create(const ts_trace *trace, const ts_trace_report_options *options)
{
    static const ts_trace_report_options defaults;
    if (!TSI_OPTIONS_ARE_KNOWN(options, call, NULL)) {
        return TSI_NO_HANDLE(TSI_TRACE_REPORT_TAG);
    }
    options = options ? options : &defaults;
    ts_trace *used = (ts_trace *)trace; /* only its count of users changes */
    if (tsi_trace_take(used, TSI_TRACE_READER, call) != TS_OK || !trace) {
        return TSI_NO_HANDLE(TSI_TRACE_REPORT_TAG);
    }
    ts_trace_report *report =
        check(trace, options) == TS_OK ? create(trace, options) : TSI_NO_HANDLE(TSI_TRACE_REPORT_TAG);
    tsi_trace_release(used, TSI_TRACE_READER);
    return report;
}

void ts_trace_report_destroy(ts_trace_report *report)
{
    if (report) {
        tsi_arena arena = TSI_CONTAINER(report, tsi_report, shown)->arena;
        tsi_arena_free(&arena);
    }
}
