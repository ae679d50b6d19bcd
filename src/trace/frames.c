/* From one frame's stamps to its figures. */
#include "trace/analysis.h"

/* ---- Nodes ---- */

/* A node that did not run takes no time, so paths lead through it. */
static void place_nodes(const tsi_shape *shape, const tsi_frame *frame, tsi_timing *timings)
{
    for (size_t i = 0; i < shape->node_count; i++) {
        const tsi_stamps *stamps = &frame->stamps[i];
        tsi_timing timing = {.ran = stamps->begin >= frame->begin, .latest = TSI_NONE};
        for (size_t edge = shape->nodes[i].first_edge; edge < shape->nodes[i + 1].first_edge; edge++) {
            tsi_timing *from = &timings[shape->edges[edge].from];
            from->successors++;
            timing.before = tsi_most(timing.before, from->before + (from->end - from->begin));
            if (from->end >= timing.ready) {
                timing.ready = from->end;
                timing.latest = shape->edges[edge].from;
            }
        }
        timing.begin = timing.ran ? (double)(stamps->begin - frame->begin) : timing.ready;
        timing.end = timing.ran ? (double)(stamps->end - frame->begin) : timing.ready;
        timings[i] = timing;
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
static double find_overhead(const tsi_frame *frame, tsi_timing *timings, size_t node_count)
{
    static const double LONGEST_DISPATCH = 20000, PER_SUCCESSOR = 200;
    double overhead = 0;
    for (size_t i = 0; i < node_count; i++) {
        tsi_timing *timing = &timings[i];
        const double gap = frame->stamps[i].gap;
        const size_t released = timing->latest == TSI_NONE ? 0 : timings[timing->latest].successors;
        const bool was_ready = timing->begin - gap >= timing->ready;
        timing->picked_up = timing->ran && !was_ready && timing->latest != TSI_NONE &&
                            timing->begin - timing->ready <= TSI_LONGEST_WAKE_NS;
        timing->dispatched = timing->ran && was_ready && gap <= LONGEST_DISPATCH + PER_SUCCESSOR * (double)released;
        overhead += timing->dispatched ? gap : 0;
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

/* Returns how long the path's nodes took, with their own waits. */
static double follow_path(const tsi_frame *frame, tsi_timing *timings, size_t last, ts_trace_frame *figures,
                          tsi_arena *arena)
{
    for (size_t node = last; node != TSI_NONE; node = timings[node].latest) {
        figures->path_length++;
    }
    ts_trace_step *path = TSI_TAKE(arena, ts_trace_step, figures->path_length);
    figures->path = path;
    double held_up = 0;
    for (size_t node = last, at = figures->path_length; path && node != TSI_NONE; node = timings[node].latest) {
        tsi_timing *timing = &timings[node];
        const tsi_stamps *stamps = &frame->stamps[node];
        path[--at] = (ts_trace_step){node, timing->begin, timing->end};
        timing->critical = true;
        if (timing->ran) {
            const double duration = timing->end - timing->begin;
            figures->critical_path += duration - (double)stamps->blocked;
            held_up += duration + tsi_least((double)tsi_load(&stamps->object_wait), timing->begin - timing->ready);
        }
    }
    return held_up;
}

/* If dispatch were free, then at every moment either all workers would be busy or the critical path
 * would be under way. The verdict names the larger of those shares, unless dispatch takes a quarter
 * of the workers' time or the two together leave a tenth of the frame unexplained. */
static ts_trace_verdict judge(const ts_trace_frame *figures, double held_up)
{
    const double by_path = held_up / tsi_most(figures->makespan, 1);
    if (3 * figures->overhead > figures->work || figures->utilisation + by_path < 0.9) {
        return TS_BOUND_BY_DISPATCH;
    }
    return figures->utilisation >= tsi_least(by_path, 0.8) ? TS_BOUND_BY_CORES : TS_BOUND_BY_DEPENDENCIES;
}

static void collect_slices(const ts_trace *trace, const tsi_frame *frame, const tsi_timing *timings,
                           ts_trace_frame *figures, tsi_arena *arena)
{
    const size_t made = tsi_load(&frame->slice_count);
    const size_t listed = made < trace->slice_room ? made : trace->slice_room;
    ts_trace_slice *slices = TSI_TAKE(arena, ts_trace_slice, trace->shape.node_count + listed);
    if (!slices) {
        return;
    }
    size_t count = 0;
    for (size_t i = 0; i < trace->shape.node_count; i++) {
        if (timings[i].ran && frame->stamps[i].whole) {
            slices[count++] = (ts_trace_slice){i,     timings[i].begin,   timings[i].end, frame->stamps[i].worker,
                                               false, timings[i].critical};
        }
    }
    for (const tsi_slice *slice = frame->slices; slice < frame->slices + listed; slice++) {
        slices[count++] = (ts_trace_slice){
            slice->node,   (double)(slice->begin - frame->begin), (double)(slice->end - frame->begin), slice->worker,
            slice->spread, timings[slice->node].critical};
    }
    figures->slices = slices;
    figures->slice_count = count;
    figures->slices_dropped = made - listed;
}

void tsi_measure_frame(const ts_trace *trace, const tsi_frame *frame, tsi_timing *timings, ts_trace_frame *figures,
                       tsi_arena *arena)
{
    const size_t node_count = trace->shape.node_count;
    place_nodes(&trace->shape, frame, timings);
    find_slack(&trace->shape, timings);
    *figures = (ts_trace_frame){
        .number = frame->number,
        .makespan = (double)(frame->end - frame->begin),
        .overhead = find_overhead(frame, timings, node_count),
    };
    for (size_t i = 0; i < node_count; i++) {
        figures->work += timings[i].ran ? tsi_busy_time(&frame->stamps[i]) : 0;
    }
    const double held_up = follow_path(frame, timings, last_to_finish(timings, node_count), figures, arena);
    figures->dead_time = figures->makespan - figures->critical_path;
    figures->utilisation = tsi_least(figures->work / tsi_most(figures->makespan * trace->workers, 1), 1);
    figures->verdict = judge(figures, held_up);
    collect_slices(trace, frame, timings, figures, arena);
}
