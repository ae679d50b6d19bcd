/* What the frames show of the program around the graph: how soon it started runs, and when its main thread was away.
 *
 * Runs may begin and end in bursts, so each figure is a mean over a window, as the interval is: a run and those just
 * before it, as many as may be in flight. The report takes the median of the windows. */
#include "trace/analysis.h"

/* ---- The main thread ---- */

/* Whether one slice in a worker's row lasted through the wait and ended with it. The main thread was then most likely
 * running that slice, since it is recorded as the worker whose place it takes. */
static bool was_helping(const tsi_measured *run, uint64_t ready, uint64_t begin)
{
    for (; run && run->frame->end > ready; run = run->previous) {
        const ts_trace_frame *figures = run->figures;
        const double from = tsi_time_in(run->frame, ready), to = tsi_time_in(run->frame, begin);
        for (size_t i = figures->main_slice_count; i < figures->slice_count; i++) {
            const ts_trace_slice *slice = &figures->slices[i];
            if (slice->begin <= from && slice->end <= to && to - slice->end <= (double)TSI_LONGEST_DISPATCH_NS) {
                return true;
            }
        }
    }
    return false;
}

/* When the latest run began, as of a time during this one. */
static uint64_t latest_start(const tsi_measured *run, const tsi_measured *end, uint64_t time)
{
    while (run + 1 < end && run[1].frame->begin <= time) {
        run++;
    }
    return run->frame->begin;
}

/* A node that waits for an idle main thread for longer than waking takes shows that the thread was away. It does not
 * show since when, so that is taken to be the last sign of the thread: the end of a body, or the start of a run. */
static void find_absence(const tsi_shape *shape, tsi_measured *run, const tsi_measured *end)
{
    for (size_t i = 0; i < shape->node_count; i++) {
        const tsi_timing *timing = &run->timings[i];
        const tsi_stamps *stamps = &run->frame->stamps[i];
        if (!timing->ran || shape->nodes[i].place != TS_AFFINITY_MAIN) {
            continue;
        }
        const double waited =
            tsi_least(timing->begin - timing->ready - (double)tsi_load(&stamps->object_wait), stamps->gap);
        if (waited <= (double)TSI_LONGEST_WAKE_NS) {
            continue;
        }
        const uint64_t ready = stamps->begin - (uint64_t)waited;
        if (!was_helping(run, ready, stamps->begin)) {
            const double since_start = (double)(stamps->begin - latest_start(run, end, ready));
            run->caller[TSI_MAIN_WAIT] += waited - (double)TSI_LONGEST_WAKE_NS;
            run->caller[TSI_MAIN_ABSENCE] += tsi_least(since_start, stamps->gap);
        }
    }
}

/* ---- Starts ---- */

/* There is room for a run once the one `runs_in_flight` before it has ended. Zero if that is not kept. */
static double late_start(const tsi_measured *run, unsigned runs_in_flight)
{
    const tsi_measured *earlier = run;
    for (unsigned i = 0; earlier && i < runs_in_flight; i++) {
        earlier = earlier->previous;
    }
    return earlier ? tsi_most(tsi_time_in(earlier->frame, run->frame->begin) - earlier->figures->makespan, 0) : 0;
}

/* ---- Both ---- */

void tsi_measure_caller(const tsi_shape *shape, tsi_measured *runs, size_t count)
{
    for (tsi_measured *run = runs; run < runs + count; run++) {
        run->caller[TSI_LATE_START] = late_start(run, shape->runs_in_flight);
        run->caller[TSI_PAUSE] = late_start(run, 1);
        run->caller[TSI_LATENCY] = run->figures->makespan;
        find_absence(shape, run, runs + count);
    }
}

double tsi_mean_over_window(const tsi_measured *run, unsigned runs_in_flight, tsi_caller_figure figure)
{
    double sum = 0;
    unsigned runs = 0;
    do {
        sum += run->caller[figure];
        run = run->previous;
    } while (++runs < runs_in_flight && run);
    return sum / runs;
}
