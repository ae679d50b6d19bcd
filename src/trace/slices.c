/* One frame's slices, as a report shows them. Each of a fused loop's becomes a stretch, with a slice for each node. */
#include "trace/analysis.h"

typedef struct collector {
    const ts_trace *trace;
    const tsi_measured *run;
    ts_trace_slice *slices;
    ts_trace_stretch *stretches;
} collector;

static size_t count_pieces(const tsi_measured *run, size_t node)
{
    size_t count = 0;
    for (; node != TSI_NONE; node = run->timings[node].next_fused) {
        count++;
    }
    return count;
}

static void add_slice(const collector *self, tsi_slice slice)
{
    const tsi_measured *run = self->run;
    self->slices[run->figures->slice_count++] = (ts_trace_slice){
        .node = slice.node,
        .begin = tsi_time_in(run->frame, slice.begin),
        .end = tsi_time_in(run->frame, slice.end),
        .worker = slice.lane < self->trace->workers ? slice.lane : self->trace->workers,
        .spread = slice.spread,
        .critical = run->timings[slice.node].critical,
    };
}

/* The nodes' shares are those of their durations. */
static void add_stretch(const collector *self, tsi_slice whole)
{
    const tsi_timing *timings = self->run->timings, *first = &timings[whole.node];
    ts_trace_frame *figures = self->run->figures;
    self->stretches[figures->stretch_count++] = (ts_trace_stretch){.row = self->trace->shape.nodes[whole.node].row,
                                                                   .slices = self->slices + figures->slice_count,
                                                                   .slice_count = count_pieces(self->run, whole.node)};
    const double length = timings[first->last_fused].end - first->begin;
    uint64_t begin = whole.begin;
    for (size_t node = whole.node; node != TSI_NONE; node = timings[node].next_fused) {
        const double so_far = length > 0 ? (timings[node].end - first->begin) / length : 1;
        const uint64_t end = whole.begin + tsi_share_of(whole.end - whole.begin, so_far);
        add_slice(self, (tsi_slice){begin, end, (uint32_t)node, whole.lane, whole.spread});
        begin = end;
    }
}

/* Adds those of the main thread, or all the others. */
static void add_lanes(const collector *self, size_t listed, bool of_main)
{
    const tsi_frame *frame = self->run->frame;
    const unsigned main_lane = self->trace->workers + TSI_LANE_MAIN;
    for (size_t i = 0; i < self->trace->shape.node_count; i++) {
        const tsi_stamps *stamps = &frame->stamps[i];
        if (self->run->timings[i].ran && stamps->whole && (stamps->lane == main_lane) == of_main) {
            add_slice(self, (tsi_slice){stamps->begin, stamps->end, (uint32_t)i, stamps->lane, false});
        }
    }
    for (const tsi_slice *slice = frame->slices; slice < frame->slices + listed; slice++) {
        if ((slice->lane == main_lane) == of_main) {
            (self->run->timings[slice->node].next_fused == TSI_NONE ? add_slice : add_stretch)(self, *slice);
        }
    }
}

void tsi_collect_slices(const ts_trace *trace, const tsi_measured *run, tsi_arena *arena)
{
    enum { MOST_GROWTH = 8 }; /* or long rows could make a report many times the size of its trace */
    const size_t made = tsi_load(&run->frame->slice_count);
    size_t listed = 0, pieces = 0, stretches = 0;
    for (; listed < made && listed < trace->slice_room && pieces < MOST_GROWTH * trace->slice_room; listed++) {
        const size_t count = count_pieces(run, run->frame->slices[listed].node);
        pieces += count;
        stretches += count > 1;
    }
    const collector self = {trace, run, TSI_TAKE(arena, ts_trace_slice, trace->shape.node_count + pieces),
                            stretches > 0 ? TSI_TAKE(arena, ts_trace_stretch, stretches) : NULL};
    if (arena->failed) {
        return;
    }
    add_lanes(&self, listed, true);
    run->figures->main_slice_count = run->figures->slice_count;
    add_lanes(&self, listed, false);
    run->figures->slices = self.slices;
    run->figures->stretches = self.stretches;
    run->figures->slices_dropped = made - listed;
}
