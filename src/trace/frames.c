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
    const size_t reach = earlier[earlier[node].reach].last_fused;
    follow(timing, reach, shift + earlier[reach].end, true);
    for (size_t i = shape->nodes[node].first_carried; i < shape->nodes[node + 1].first_carried; i++) {
        const size_t from = earlier[shape->carried[i].from].last_fused;
        follow(timing, from, shift + earlier[from].end, true);
    }
}

static void read_stamps(const tsi_shape *shape, const tsi_measured *run)
{
    for (size_t i = 0; i < shape->node_count; i++) {
        const tsi_stamps *stamps = &run->frame->stamps[i];
        run->timings[i] = (tsi_timing){.ran = stamps->begin >= run->frame->begin,
                                       .latest = TSI_NONE,
                                       .next_fused = TSI_NONE,
                                       .last_fused = i,
                                       .reach = i,
                                       .begin = tsi_time_in(run->frame, stamps->begin),
                                       .end = tsi_time_in(run->frame, stamps->end)};
    }
}

/* Going backwards, each fused node is put behind the first of its company, and so ahead of those that are there. */
static void link_companies(const tsi_shape *shape, const tsi_measured *run)
{
    for (size_t i = shape->row_starts[shape->row_count]; i-- > 0;) {
        const size_t node = shape->members[i], company = run->frame->stamps[node].company;
        tsi_timing *timing = &run->timings[node];
        if (!timing->ran || company == 0) {
            continue;
        }
        tsi_timing *first = &run->timings[shape->members[shape->row_starts[shape->nodes[node].row] + company - 1]];
        if (first != timing) {
            first->last_fused = timing->last_fused = first->next_fused == TSI_NONE ? node : first->last_fused;
            timing->next_fused = first->next_fused;
            first->next_fused = node;
            timing->is_joined = true;
        }
    }
}

/* A node that did not run takes no time, so paths lead through it. */
static void place_nodes(const tsi_shape *shape, const tsi_measured *run)
{
    const bool overlaps = run->previous && run->previous->frame->end > run->frame->begin;
    for (size_t i = 0; i < shape->node_count; i++) {
        tsi_timing *timing = &run->timings[i];
        if (overlaps) {
            follow_previous_run(shape, run, i, timing);
        }
        for (size_t edge = shape->nodes[i].first_edge; edge < shape->nodes[i + 1].first_edge; edge++) {
            const tsi_timing *from = &run->timings[shape->edges[edge].from];
            tsi_timing *releaser = &run->timings[from->last_fused];
            releaser->successors++;
            timing->before = tsi_most(timing->before, from->before + (from->end - from->begin));
            if (!timing->is_joined || releaser->end < run->timings[timing->last_fused].end) { /* not its own loop */
                follow(timing, from->last_fused, releaser->end, false);
            }
        }
        if (!timing->ran) {
            timing->begin = timing->end = timing->ready;
        }
    }
}

/* A loop was ready once all of its nodes were, and each has waited as long as it did. A path goes through them all. */
static void chain_company(tsi_timing *timings, size_t first)
{
    tsi_timing *loop = &timings[first];
    for (size_t node = loop->next_fused; node != TSI_NONE; node = timings[node].next_fused) {
        if (timings[node].ready > loop->ready) {
            follow(loop, timings[node].latest, timings[node].ready, timings[node].is_carried);
        }
    }
    for (size_t node = first; node != loop->last_fused; node = timings[node].next_fused) {
        tsi_timing *next = &timings[timings[node].next_fused];
        next->ready = next->begin - (loop->begin - loop->ready);
        next->latest = node;
        next->is_carried = false;
    }
}

static void chain_companies(const tsi_shape *shape, tsi_timing *timings)
{
    for (size_t i = 0; i < shape->row_starts[shape->row_count]; i++) {
        if (!timings[shape->members[i]].is_joined) {
            chain_company(timings, shape->members[i]);
        }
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
        if (!timing->ran || timing->is_joined || stamps->lane == trace->workers + TSI_LANE_BACKGROUND) {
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

void tsi_measure_frame(const ts_trace *trace, tsi_measured *run, tsi_arena *arena)
{
    const tsi_frame *frame = run->frame;
    ts_trace_frame *figures = run->figures;
    read_stamps(&trace->shape, run);
    link_companies(&trace->shape, run);
    place_nodes(&trace->shape, run);
    chain_companies(&trace->shape, run->timings);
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
    tsi_collect_slices(trace, run, arena);
    tsi_judge_frame(trace, run);
}
