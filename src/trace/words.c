#include "trace/words.h"

tsi_figure tsi_decimal(double value, int decimals)
{
    static const unsigned long long scales[] = {1, 10, 100, 1000};
    const unsigned long long scale = scales[decimals];
    const unsigned long long units = (unsigned long long)((value < 0 ? -value : value) * (double)scale + 0.5);
    tsi_figure figure = {""};
    tsi_text_append(figure.text, sizeof figure.text, "%s%llu", value < 0 && units > 0 ? "-" : "", units / scale);
    if (decimals > 0) {
        tsi_text_append(figure.text, sizeof figure.text, ".%0*llu", decimals, units % scale);
    }
    return figure;
}

tsi_figure tsi_time_text(double nanoseconds)
{
    static const char *const units[] = {"ns", "\xC2\xB5s", "ms", "s"};
    double value = nanoseconds;
    size_t unit = 0;
    for (; value >= 999.5 && unit < 3; unit++) {
        value /= 1000;
    }
    tsi_figure figure = tsi_decimal(value, unit == 0 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2);
    tsi_text_append(figure.text, sizeof figure.text, " %s", units[unit]);
    return figure;
}

tsi_figure tsi_percent(double share)
{
    tsi_figure figure = tsi_decimal(100 * share, 0);
    tsi_text_append(figure.text, sizeof figure.text, "%%");
    return figure;
}

tsi_figure tsi_gain_text(const ts_trace_advice *advice)
{
    return advice->remedy == TS_REMEDY_FUSE ? (tsi_figure){"unknown"} : tsi_time_text(advice->gain);
}

tsi_figure tsi_main_thread_share(const ts_trace_frame *frame)
{
    return tsi_percent(frame->main_thread_work < frame->interval ? frame->main_thread_work / frame->interval : 1);
}

tsi_figure tsi_prediction_error(const ts_trace_report *report)
{
    const double measured = report->interval.median;
    const double error = measured > 0 ? report->predicted_from_one_worker / measured - 1 : 0;
    tsi_figure figure = {""};
    tsi_text_append(figure.text, sizeof figure.text, "%s%s%%", error > 0 ? "+" : "", tsi_decimal(100 * error, 1).text);
    return figure;
}

tsi_quoted tsi_quote(const char *name)
{
    tsi_quoted quoted = {"\""};
    tsi_text_append(quoted.text, sizeof quoted.text - 1, "%s", name);
    tsi_text_append(quoted.text, sizeof quoted.text, "\"");
    return quoted;
}

tsi_figure tsi_place_text(unsigned place)
{
    if (place < TS_AFFINITY_WORKER) {
        return place == TS_AFFINITY_MAIN ? (tsi_figure){"the main thread"} : (tsi_figure){"the background pool"};
    }
    tsi_figure figure = {""};
    tsi_text_append(figure.text, sizeof figure.text, "worker %u", place - TS_AFFINITY_WORKER);
    return figure;
}

const char *tsi_mode_word(ts_mode mode)
{
    static const char *const words[] = {[TS_MODE_READ] = "read",
                                        [TS_MODE_WRITE] = "write",
                                        [TS_MODE_READ_EACH] = "read each",
                                        [TS_MODE_WRITE_EACH] = "write each"};
    return words[mode];
}

tsi_label tsi_scope_text(const ts_trace_report *report)
{
    tsi_label scope = {""};
    tsi_text_append(scope.text, sizeof scope.text, "%zu node%s on %u worker%s, over the latest %zu of %llu run%s",
                    report->node_count, tsi_plural(report->node_count), report->workers, tsi_plural(report->workers),
                    report->frame_count, (unsigned long long)report->runs, tsi_plural(report->runs));
    if (report->runs_in_flight > 1) {
        tsi_text_append(scope.text, sizeof scope.text, ", up to %u in flight", report->runs_in_flight);
    }
    if (report->left_out > 0) {
        tsi_text_append(scope.text, sizeof scope.text, "; %llu cancelled or failed, and left out",
                        (unsigned long long)report->left_out);
    }
    tsi_text_append(scope.text, sizeof scope.text, ".");
    return scope;
}

const char *tsi_verdict_word(ts_trace_verdict verdict)
{
    static const char *const words[] = {[TS_BOUND_BY_CORES] = "cores",
                                        [TS_BOUND_BY_DEPENDENCIES] = "dependencies",
                                        [TS_BOUND_BY_DISPATCH] = "dispatch",
                                        [TS_BOUND_BY_MAIN_THREAD] = "the main thread"};
    return words[verdict];
}

const char *tsi_verdict_meaning(ts_trace_verdict verdict)
{
    static const char *const meanings[] = {
        [TS_BOUND_BY_CORES] = "The workers are busy, so only less work or more cores will shorten the frame.",
        [TS_BOUND_BY_DEPENDENCIES] = "Workers stand idle while the critical path runs, so shorten that path.",
        [TS_BOUND_BY_DISPATCH] = ("The time goes between the bodies: nodes are too small, or wait for workers that "
                                  "are asleep or have other work."),
        [TS_BOUND_BY_MAIN_THREAD] = ("The frame waits for nodes that only that thread may run, so more cores will not "
                                     "help. Give it less to do, and have it wait in ts during the run."),
    };
    return meanings[verdict];
}

/* Newton's method, since sqrt would make every program that uses ts link the maths library. */
double tsi_deviation(const ts_trace_statistic *statistic)
{
    double root = statistic->variance + 1;
    while (root * root - statistic->variance > root / 1000) {
        const double better = (root + statistic->variance / root) / 2;
        if (better >= root) {
            break;
        }
        root = better;
    }
    return root;
}
