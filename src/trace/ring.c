/* The frames of a trace: making room for them, and lending one to each run.
 *
 * A run fills a spare frame. If it completes, that frame takes the place of the oldest kept one, which becomes spare.
 * So a run that is left out overwrites nothing, whatever else is in flight.
 *
 * The engine makes these calls one at a time, and they need no lock. The run that opens the only open frame takes the
 * trace as its writer, for all that overlap it, and the run that closes the last one releases it. */
#include "trace/recording.h"

#include "graph/graph.h"

#include <string.h>

static const ts_scheduler_config *const config = &tsi_scheduler_settings.config;

static size_t frames_to_keep(const struct ts_trace *trace)
{
    enum { MOST = 256, FEWEST = 8, BUDGET = 32 << 20 };
    const size_t per_node = sizeof(tsi_stamps) + sizeof(tsi_thread_wait);
    const size_t fit = BUDGET / (trace->shape.node_count * per_node + trace->slice_room * sizeof(tsi_slice));
    return trace->frames_wanted ? trace->frames_wanted : fit > MOST ? MOST : fit < FEWEST ? FEWEST : fit;
}

static void take_frames(struct ts_trace *trace)
{
    tsi_arena *arena = &trace->arena;
    const size_t count = trace->kept_room + trace->shape.runs_in_flight, node_count = trace->shape.node_count;
    trace->kept = TSI_TAKE(arena, tsi_frame *, count);
    tsi_frame *frames = TSI_TAKE(arena, tsi_frame, count);
    tsi_stamps *stamps = TSI_TAKE(arena, tsi_stamps, count * node_count);
    tsi_thread_wait *thread_waits = TSI_TAKE(arena, tsi_thread_wait, count * node_count);
    tsi_slice *slices = TSI_TAKE(arena, tsi_slice, count * trace->slice_room);
    if (arena->failed) {
        return;
    }
    for (size_t i = 0; i < count; i++) {
        frames[i].stamps = stamps + i * node_count;
        frames[i].thread_waits = thread_waits + i * node_count;
        frames[i].slices = slices + i * trace->slice_room;
        trace->kept[i] = &frames[i];
    }
    trace->spare = trace->kept + trace->kept_room;
}

/* Empties the trace and makes room for frames of that graph. False if there is no memory. */
static bool start_afresh(struct ts_trace *trace, const ts_graph *graph)
{
    enum { SLICES_PER_NODE = 4, SLICES_PER_WORKER = 64 };
    tsi_arena *arena = &trace->arena;
    tsi_arena_free(arena);
    tsi_shape_capture(&trace->shape, graph, arena);
    trace->workers = config->workers;
    trace->background_workers = config->background_workers;
    trace->completed = trace->left_out = 0;
    trace->slice_room = SLICES_PER_NODE * graph->node_count + SLICES_PER_WORKER * ((size_t)trace->workers + 1);
    trace->kept_room = frames_to_keep(trace);
    trace->lane_ends = TSI_TAKE(arena, tsi_lane_end, trace->workers + TSI_EXTRA_LANES);
    trace->turn_waits = TSI_TAKE(arena, uint64_t, trace->shape.runs_in_flight * graph->node_count);
    take_frames(trace);
    trace->outdated = trace->short_of_memory = arena->failed;
    if (arena->failed) {
        tsi_arena_free(arena);
    }
    return !trace->short_of_memory;
}

static bool is_up_to_date(const struct ts_trace *trace, const tsi_plan *plan)
{
    return !trace->outdated && trace->workers == config->workers &&
           trace->background_workers == config->background_workers && trace->shape.first_come == plan->first_come &&
           trace->shape.runs_in_flight == plan->runs_in_flight;
}

static bool begin_writing(struct ts_trace *trace, const ts_graph *graph)
{
    if (!tsi_trace_try(trace, TSI_TRACE_WRITER)) {
        return false;
    }
    if (!is_up_to_date(trace, &graph->plan) && !start_afresh(trace, graph)) {
        tsi_trace_release(trace, TSI_TRACE_WRITER);
        return false;
    }
    return true;
}

tsi_frame *tsi_frame_open(struct ts_trace *trace, const ts_graph *graph)
{
    if (trace->open == 0 && !begin_writing(trace, graph)) {
        return NULL;
    }
    tsi_frame *frame = trace->spare[trace->open];
    frame->number = trace->completed + trace->left_out + trace->open++;
    frame->turn_waits = trace->turn_waits + frame->number % trace->shape.runs_in_flight * trace->shape.node_count;
    tsi_store(&frame->slice_count, 0);
    for (size_t i = 0; i < TSI_EXTRA_LANES; i++) {
        tsi_store(&frame->extra_work[i], 0);
    }
    frame->begin = tsi_os_now();
    return frame;
}

void tsi_frame_close(struct ts_trace *trace, tsi_frame *frame, bool is_complete)
{
    frame->previous_end = trace->last_end;
    frame->end = trace->last_end = tsi_os_now();
    tsi_frame *unused = frame;
    if (is_complete) {
        tsi_frame **oldest = &trace->kept[trace->completed++ % trace->kept_room];
        unused = *oldest;
        *oldest = frame;
    } else {
        memset(frame->turn_waits, 0, trace->shape.node_count * sizeof *frame->turn_waits);
        trace->left_out++;
    }
    trace->spare[--trace->open] = unused;
    if (trace->open == 0) {
        tsi_trace_release(trace, TSI_TRACE_WRITER);
    }
}
