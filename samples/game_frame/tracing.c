#include "tracing.h"

#include "require.h"

enum { ADVICE_WORKERS = 8 };

ts_trace_report *trace_frames(Frame *frame, uint32_t count, const ts_trace_report *one_worker)
{
    ts_trace *trace = ts_trace_create(NULL);
    require(trace && ts_graph_set_trace(frame->graph, trace) == TS_OK);
    for (uint32_t i = 0; i < count; i++) {
        frame_run(frame, NULL);
    }
    frame_finish(frame);
    ts_trace_report *report = ts_trace_report_create(
        trace, &(ts_trace_report_options){.one_worker = one_worker, .advice_workers = ADVICE_WORKERS});
    require(report != NULL);
    ts_trace_destroy(trace);
    return report;
}

static double predict_ms(const ts_trace_report *report, unsigned workers, const ts_trace_change *changes, size_t count)
{
    double nanoseconds = 0;
    const ts_trace_predict_options options = {.changes = changes, .change_count = count};
    require(ts_trace_report_predict(report, workers, &nanoseconds, &options) == TS_OK);
    return nanoseconds / 1e6;
}

static void print_row(const char *label, const ts_trace_report *report, const ts_trace_change *changes, size_t count)
{
    printf("%-34s", label);
    const unsigned workers[] = {report->workers, ADVICE_WORKERS, 64};
    for (size_t i = 0; i < sizeof workers / sizeof *workers; i++) {
        printf(" %10.3f", predict_ms(report, workers[i], changes, count));
    }
    if (count == 0) {
        printf(" %10.3f", report->interval.median / 1e6);
    }
    putchar('\n');
}

void print_findings(const ts_trace_report *plain, const ts_trace_report *staged, const ts_trace_report *overlapped)
{
    /* What the staged game does, in the terms of the plain one. */
    static const ts_trace_change changes[] = {
        {.remedy = TS_REMEDY_VERSION, .object = "transforms"},
        {.remedy = TS_REMEDY_STAGE, .object = "draws"},
    };
    putchar('\n');
    require(ts_trace_report_write(plain, TS_FORMAT_TEXT, stdout) == TS_OK);
    printf("\n%-34s %32s %10s\n", "", "simulated ms, by workers", "measured");
    printf("%-34s %10u %10d %10d %10u\n", "", plain->workers, ADVICE_WORKERS, 64, plain->workers);
    print_row("graph", plain, NULL, 0);
    print_row("  with \"transforms\" versioned", plain, changes, 1);
    print_row("  and \"draws\" staged", plain, changes, 2);
    print_row("staged graph", staged, NULL, 0);
    print_row("overlapped", overlapped, NULL, 0);
    printf("\nOverlapped: a frame every %.3f ms, with a latency of %.3f ms. What stops more overlap:\n    %s\n\n",
           overlapped->interval.median / 1e6, overlapped->makespan.median / 1e6, overlapped->overlap->text);
}

bool save_report(const ts_trace_report *report, ts_trace_format format, const char *path)
{
    if (path && ts_trace_report_save(report, format, path) != TS_OK) {
        fprintf(stderr, "game_frame: %s\n", ts_error_message());
        return false;
    }
    if (path) {
        printf("The %s is in %s\n", format == TS_FORMAT_HTML ? "report" : "trace for Perfetto", path);
    }
    return true;
}
