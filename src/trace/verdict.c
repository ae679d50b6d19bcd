/* What a frame's time is bound by.
 *
 * Runs that overlap may end in bursts, so a frame is judged over a window: it and the runs just before it, as many as
 * may be in flight. The window's length is the time that those runs added, each from the end of the one before. With
 * one run in flight, the window is the frame.
 *
 * If dispatch were free, then at every moment either all workers would be busy, or the main thread would be needed, or
 * the chain of nodes that leads to the window's end would be under way. The verdict names the largest of those shares,
 * unless dispatch takes a quarter of the time or the three leave a tenth of the window unexplained. */
#include "trace/analysis.h"

typedef struct window {
    const tsi_measured *oldest;
    uint64_t begin;
    double length;
    unsigned runs;
} window;

static window window_of(const tsi_measured *run, unsigned most_runs)
{
    window self = {0};
    do {
        const tsi_frame *frame = run->frame;
        self.oldest = run;
        self.begin = frame->previous_end > frame->begin ? frame->previous_end : frame->begin;
        self.length += (double)(frame->end - self.begin);
        run = run->previous;
    } while (++self.runs < most_runs && run);
    return self;
}

/* ---- The chain ---- */

/* The time in the window for which the chain was held up. */
typedef struct delays {
    double by_path; /* its nodes ran, waited for objects, or waited for a particular worker or the background pool */
    double by_main; /* they ran on the main thread, or waited for it */
} delays;

static void add_delays(delays *sum, unsigned place, const tsi_timing *timing, const tsi_stamps *stamps, double since)
{
    const double waited = tsi_most(timing->begin - tsi_most(timing->ready, since), 0);
    const double lasted = tsi_most(timing->end - tsi_most(timing->begin, since), 0);
    const double for_objects = tsi_least((double)tsi_load(&stamps->object_wait), waited);
    sum->by_path += lasted + (place > TS_AFFINITY_MAIN ? waited : for_objects);
    if (place == TS_AFFINITY_MAIN) {
        sum->by_main += waited - for_objects + tsi_least((double)stamps->serial, lasted);
    }
}

/* The latest run of the window that had ended when this one began, and so presumably let it begin; or NULL. */
static const tsi_measured *ended_before(const window *range, const tsi_measured *run)
{
    for (const tsi_measured *earlier = run; earlier != range->oldest;) {
        earlier = earlier->previous;
        if (earlier->frame->end <= run->frame->begin) {
            return earlier;
        }
    }
    return NULL;
}

static delays follow_chain(const tsi_shape *shape, const window *range, const tsi_measured *run)
{
    delays sum = {0};
    for (size_t node = run->last; run && node != TSI_NONE;) {
        const tsi_timing *timing = &run->timings[node];
        if (timing->ran) {
            add_delays(&sum, shape->nodes[node].place, timing, &run->frame->stamps[node],
                       tsi_time_in(run->frame, range->begin));
        }
        node = timing->latest;
        if (timing->is_carried) {
            run = run == range->oldest ? NULL : run->previous;
        } else if (node == TSI_NONE) {
            run = ended_before(range, run);
            node = run ? run->last : TSI_NONE;
        }
    }
    return sum;
}

/* ---- The verdict ---- */

/* The main thread's time that more workers would not shorten: all but its part in its own nodes' loops. */
static double main_thread_load(const tsi_shape *shape, const tsi_measured *run)
{
    double serial = 0, in_loops = 0, dispatch = 0;
    for (size_t i = 0; i < shape->node_count; i++) {
        const tsi_timing *timing = &run->timings[i];
        const tsi_stamps *stamps = &run->frame->stamps[i];
        if (timing->ran && shape->nodes[i].place == TS_AFFINITY_MAIN) {
            serial += (double)stamps->serial;
            in_loops += timing->end - timing->begin - (double)(stamps->serial + stamps->blocked);
            dispatch += timing->dispatched ? stamps->gap : 0;
        }
    }
    return dispatch + tsi_most(serial, run->figures->main_thread_work - in_loops);
}

static ts_trace_verdict judge(const ts_trace_frame *figures, double by_dispatch, double by_main, double by_path)
{
    const double by_cores = figures->utilisation, enough = tsi_least(by_path, 0.8);
    if (by_cores + by_main + by_path < 0.9) {
        return TS_BOUND_BY_DISPATCH;
    }
    if (by_main >= enough && by_main > by_cores + by_dispatch) {
        return TS_BOUND_BY_MAIN_THREAD;
    }
    if (3 * figures->overhead > figures->work) {
        return TS_BOUND_BY_DISPATCH;
    }
    return by_cores >= enough ? TS_BOUND_BY_CORES : TS_BOUND_BY_DEPENDENCIES;
}

void tsi_judge_frame(const ts_trace *trace, const tsi_measured *run)
{
    ts_trace_frame *figures = run->figures;
    const window range = window_of(run, trace->shape.runs_in_flight);
    const delays chain = follow_chain(&trace->shape, &range, run);
    figures->interval = range.length / range.runs;

    const double interval = tsi_most(figures->interval, 1), length = tsi_most(range.length, 1);
    const double background_work = (double)tsi_load(&run->frame->extra_work[TSI_LANE_BACKGROUND]);
    const double capacity = interval * trace->workers;
    const double by_main = tsi_most(main_thread_load(&trace->shape, run) / interval, chain.by_main / length);
    figures->utilisation = tsi_least((figures->work - figures->main_thread_work - background_work) / capacity, 1);
    figures->verdict = judge(figures, figures->overhead / capacity, by_main, chain.by_path / length);
}
