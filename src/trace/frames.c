/* From one frame's stamps to its figures. */
#include "trace/analysis.h"

/* ---- Nodes ---- */

static void follow(tsi_timing *timing, size_t predecessor, double end, bool is_carried)
{
    if (end >= timing->ready) {
        timing->ready = end;
        timing->latest = predecessor;
        timing->is_carried = is_carried;
    }
}

static void follow_previous_run(const tsi_shape *shape, const tsi_measured *run, size_t node, tsi_timing *timing)
{
    const tsi_timing *earlier = run->previous->timings;
    const double shift = tsi_time_in(run->frame, run->previous->frame->begin);
    follow(timing, earlier[node].reach, shift + earlier[earlier[node].reach].end, true);
    for (size_t i = shape->nodes[node].first_carried; i < shape->nodes[node + 1].first_carried; i++) {
        follow(timing, shape->carried[i].from, shift + earlier[shape->carried[i].from].end, true);
    }
}

/* A node that did not run takes no time, so paths lead through it. */
static void place_nodes(const tsi_shape *shape, const tsi_measured *run)
{
    const tsi_frame *frame = run->frame;
    const bool overlaps = run->previous && run->previous->frame->end > frame->begin;
    for (size_t i = 0; i < shape->node_count; i++) {
        const tsi_stamps *stamps = &frame->stamps[i];
        tsi_timing timing = {.ran = stamps->begin >= frame->begin, .latest = TSI_NONE, .reach = i};
        if (overlaps) {
            follow_previous_run(shape, run, i, &timing);
        }
        for (size_t edge = shape->nodes[i].first_edge; edge < shape->nodes[i + 1].first_edge; edge++) {
            tsi_timing *from = &run->timings[shape->edges[edge].from];
            from->successors++;
            timing.before = tsi_most(timing.before, from->before + (from->end - from->begin));
            follow(&timing, shape->edges[edge].from, from->end, false);
        }
        timing.begin = timing.ran ? tsi_time_in(frame, stamps->begin) : timing.ready;
        timing.end = timing.ran ? tsi_time_in(frame, stamps->end) : timing.ready;
        run->timings[i] = timing;
    }
}

static void find_reach(const tsi_shape *shape, tsi_timing *timings)
{
    for (size_t i = shape->edge_count; i-- > 0;) {
        const tsi_shape_edge *edge = &shape->edges[i];
        const size_t onward = timings[edge->to].reach;
        if (edge->to_use == TSI_NONE && timings[onward].end > timings[timings[edge->from].reach].end) {
            timings[edge->from].reach = onward;
        }
    }
}

static void find_slack(const tsi_shape *shape, tsi_timing *timings)
{
    double longest = 0;
    for (size_t i = shape->node_count; i-- > 0;) {
        const double onward = timings[i].end - timings[i].begin + timings[i].after;
        longest = tsi_most(longest, onward);
        for (size_t edge = shape->nodes[i].first_edge; edge < shape->nodes[i + 1].first_edge; edge++) {
            tsi_timing *from = &timings[shape->edges[edge].from];
            from->after = tsi_most(from->after, onward);
        }
    }
    for (tsi_timing *timing = timings; timing < timings + shape->node_count; timing++) {
        timing->slack = longest - (timing->before + timing->end - timing->begin + timing->after);
    }
}

/* The time between two bodies on one worker is overhead if the second was ready all along. But a
 * worker that stays away longer than waking another and counting down the successors can take has
 * been running something else, and so has one that takes longer to pick a node up than to wake. */
static double find_overhead(const ts_trace *trace, const tsi_measured *run)
{
    static const double PER_SUCCESSOR = 200;
    double overhead = 0;
    for (size_t i = 0; i < trace->shape.node_count; i++) {
        tsi_timing *timing = &run->timings[i];
        const tsi_stamps *stamps = &run->frame->stamps[i];
        if (!timing->ran || stamps->lane == trace->workers + TSI_LANE_BACKGROUND) {
            continue;
        }
        const double gap = stamps->gap;
        const size_t released = timing->latest == TSI_NONE ? 0 : run->timings[timing->latest].successors;
        const bool was_ready = timing->begin - gap >= timing->ready;
        timing->picked_up =
            !was_ready && timing->latest != TSI_NONE && timing->begin - timing->ready <= (double)TSI_LONGEST_WAKE_NS;
        timing->dispatched = was_ready && gap <= (double)TSI_LONGEST_DISPATCH_NS + PER_SUCCESSOR * (double)released;
        overhead += timing->dispatched && stamps->lane != trace->workers + TSI_LANE_MAIN ? gap : 0;
    }
    return overhead;
}

/* ---- The frame ---- */

static size_t last_to_finish(const tsi_timing *timings, size_t node_count)
{
    size_t last = TSI_NONE;
    for (size_t i = 0; i < node_count; i++) {
        last = last == TSI_NONE || timings[i].end >= timings[last].end ? i : last;
    }
    return last;
}

/* The path begins with a node that waited only for the start of the run, or last for the run before. */
static size_t step_before(const tsi_timing *timing) { return timing->is_carried ? TSI_NONE : timing->latest; }

static void follow_path(const tsi_measured *run, tsi_arena *arena)
{
    ts_trace_frame *figures = run->figures;
    for (size_t node = run->last; node != TSI_NONE; node = step_before(&run->timings[node])) {
        figures->path_length++;
    }
    ts_trace_step *path = TSI_TAKE(arena, ts_trace_step, figures->path_length);
    figures->path = path;
    for (size_t node = run->last, at = figures->path_length; path && at > 0; node = step_before(&run->timings[node])) {
        tsi_timing *timing = &run->timings[node];
        path[--at] = (ts_trace_step){node, timing->begin, timing->end};
        timing->critical = true;
        if (timing->ran) {
            figures->critical_path += timing->end - timing->begin - (double)run->frame->stamps[node].blocked;
        }
    }
}

/* Keeps the main thread's slices at the front. */
static void add_slice(const ts_trace *trace, const tsi_measured *run, ts_trace_slice *slices, tsi_slice slice)
{
    ts_trace_frame *figures = run->figures;
    size_t at = figures->slice_count++;
    if (slice.lane == trace->workers + TSI_LANE_MAIN) {
        slices[at] = slices[figures->main_slice_count];
        at = figures->main_slice_count++;
    }
    slices[at] = (ts_trace_slice){
        .node = slice.node,
        .begin = tsi_time_in(run->frame, slice.begin),
        .end = tsi_time_in(run->frame, slice.end),
        .worker = slice.lane < trace->workers ? slice.lane : trace->workers,
        .spread = slice.spread,
        .critical = run->timings[slice.node].critical,
    };
}

static void collect_slices(const ts_trace *trace, const tsi_measured *run, tsi_arena *arena)
{
    const tsi_frame *frame = run->frame;
    const size_t made = tsi_load(&frame->slice_count);
    const size_t listed = made < trace->slice_room ? made : trace->slice_room;
    ts_trace_slice *slices = TSI_TAKE(arena, ts_trace_slice, trace->shape.node_count + listed);
    if (!slices) {
        return;
    }
    for (size_t i = 0; i < trace->shape.node_count; i++) {
        const tsi_stamps *stamps = &frame->stamps[i];
        if (run->timings[i].ran && stamps->whole) {
            add_slice(trace, run, slices, (tsi_slice){stamps->begin, stamps->end, (uint32_t)i, stamps->lane, false});
        }
    }
    for (size_t i = 0; i < listed; i++) {
        add_slice(trace, run, slices, frame->slices[i]);
    }
    run->figures->slices = slices;
    run->figures->slices_dropped = made - listed;
}

void tsi_measure_frame(const ts_trace *trace, tsi_measured *run, tsi_arena *arena)
{
    const tsi_frame *frame = run->frame;
    ts_trace_frame *figures = run->figures;
    place_nodes(&trace->shape, run);
    find_reach(&trace->shape, run->timings);
    find_slack(&trace->shape, run->timings);
    run->last = last_to_finish(run->timings, trace->shape.node_count);
    *figures = (ts_trace_frame){
        .number = frame->number,
        .makespan = tsi_time_in(frame, frame->end),
        .overhead = find_overhead(trace, run),
        .main_thread_work = (double)tsi_load(&frame->extra_work[TSI_LANE_MAIN]),
    };
    for (size_t i = 0; i < trace->shape.node_count; i++) {
        figures->work += run->timings[i].ran ? tsi_busy_time(&frame->stamps[i]) : 0;
    }
    follow_path(run, arena);
    figures->dead_time = figures->makespan - figures->critical_path;
    collect_slices(trace, run, arena);
    tsi_judge_frame(trace, run);
}
