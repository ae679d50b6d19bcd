/* A summary for a terminal or a log. */
#include "trace/writers.h"

#include "trace/analysis.h"

#include <string.h>

enum { NAME_WIDTH = 28, CELL_WIDTH = 10, MOST_ROWS = 12, MOST_STEPS = 24 };

/* printf pads by bytes, and the micro sign has two. */
static void write_cell(FILE *stream, tsi_figure figure)
{
    tsi_print(stream, "%*s", CELL_WIDTH + (strchr(figure.text, '\xC2') != NULL), figure.text);
}

static void write_frame(const ts_trace_report *report, FILE *stream)
{
    const ts_trace_frame *frame = report->median_frame;
    tsi_print(stream, "Median frame: %s (p95 %s). Work %s, utilisation %s, overhead %s.\n",
              tsi_time_text(frame->makespan).text, tsi_time_text(report->makespan.p95).text,
              tsi_time_text(frame->work).text, tsi_percent(frame->utilisation).text,
              tsi_time_text(frame->overhead).text);
    if (report->runs_in_flight > 1) {
        tsi_print(stream, "That is its latency. Time per frame: %s (p95 %s).\n",
                  tsi_time_text(report->interval.median).text, tsi_time_text(report->interval.p95).text);
    }
    if (frame->main_thread_work > 0) {
        tsi_print(stream, "Main thread: %s of that work, %s of its time.\n",
                  tsi_time_text(frame->main_thread_work).text, tsi_main_thread_share(frame).text);
    }
    tsi_print(stream, "Critical path: %s, dead time %s", tsi_time_text(frame->critical_path).text,
              tsi_time_text(frame->dead_time).text);
    for (size_t i = 0; i < frame->path_length && i < MOST_STEPS; i++) {
        tsi_print(stream, "%s%s", i % 6 == 0 ? "\n   " : "", i == 0 ? " " : " > ");
        tsi_write_shortened(stream, TSI_PLAIN, report->nodes[frame->path[i].node].name, NAME_WIDTH);
    }
    if (frame->path_length > MOST_STEPS) {
        tsi_print(stream, " > %zu more", frame->path_length - MOST_STEPS);
    }
    tsi_print(stream, "\n");
}

static bool is_busier(const ts_trace_node *a, const ts_trace_node *b)
{
    return a->busy.median > b->busy.median || (a->busy.median == b->busy.median && a < b);
}

/* The busiest node after `previous`, or of all. */
static const ts_trace_node *next_busiest(const ts_trace_report *report, const ts_trace_node *previous)
{
    const ts_trace_node *next = NULL;
    for (const ts_trace_node *node = report->nodes; node < report->nodes + report->node_count; node++) {
        if ((!previous || is_busier(previous, node)) && (!next || is_busier(node, next))) {
            next = node;
        }
    }
    return next;
}

static void write_nodes(const ts_trace_report *report, FILE *stream)
{
    tsi_print(stream, "\n%-*s      busy  duration       p95     slack  critical\n", NAME_WIDTH, "Busiest nodes");
    const ts_trace_node *node = NULL;
    for (size_t row = 0; row < MOST_ROWS && (node = next_busiest(report, node)) != NULL; row++) {
        const size_t written = tsi_write_shortened(stream, TSI_PLAIN, node->name, NAME_WIDTH);
        tsi_print(stream, "%*s", (int)(NAME_WIDTH - written), "");
        write_cell(stream, tsi_time_text(node->busy.median));
        write_cell(stream, tsi_time_text(node->duration.median));
        write_cell(stream, tsi_time_text(node->duration.p95));
        write_cell(stream, tsi_time_text(node->slack.median));
        write_cell(stream, tsi_percent(node->critical));
        tsi_print(stream, "\n");
    }
    for (node = report->nodes; node < report->nodes + report->node_count; node++) {
        if (node->slower_in_parallel) {
            tsi_print(stream, "Slower in parallel, %s times: ", tsi_decimal(node->slowdown, 1).text);
            tsi_write_escaped(stream, TSI_PLAIN, node->name);
            tsi_print(stream, "\n");
        }
    }
}

static void write_rows(const ts_trace_report *report, FILE *stream)
{
    size_t count = 0;
    for (const ts_trace_row *row = report->rows; row->nodes; row++) {
        if (count++ < MOST_ROWS) {
            tsi_print(stream, "%sRow %zu, each of \"", count == 1 ? "\n" : "", count - 1);
            tsi_write_escaped(stream, TSI_PLAIN, row->items);
            tsi_print(stream, "\": lasts %s, busy %s\n    ", tsi_time_text(row->duration.median).text,
                      tsi_time_text(row->busy.median).text);
            tsi_write_row_shares(stream, TSI_PLAIN, report, row);
            tsi_print(stream, "\n");
        }
    }
    if (count > MOST_ROWS) {
        tsi_print(stream, "%zu more row%s.\n", count - MOST_ROWS, tsi_plural(count - MOST_ROWS));
    }
}

/* Only those of a hundredth of the frame or more, since every resume takes a moment. */
static void write_thread_waits(const ts_trace_report *report, FILE *stream)
{
    size_t count = 0;
    for (const ts_trace_node *node = report->nodes; node < report->nodes + report->node_count; node++) {
        if (100 * node->thread_wait.mean > report->interval.median && count++ < MOST_ROWS) {
            tsi_print(stream, "Waits for its own thread, %s a frame: ", tsi_time_text(node->thread_wait.mean).text);
            tsi_write_escaped(stream, TSI_PLAIN, node->name);
            tsi_print(stream, "\n");
        }
    }
    if (count > MOST_ROWS) {
        tsi_print(stream, "%zu more wait for their own threads.\n", count - MOST_ROWS);
    }
}

static void write_what_if(const ts_trace_report *report, FILE *stream)
{
    tsi_print(stream, "\nSimulated, by workers:");
    for (unsigned workers = 1; workers <= TS_TRACE_PLOTTED_WORKERS; workers *= 2) {
        tsi_print(stream, "%s %u: %s", workers > 1 ? "," : "", workers, tsi_time_text(report->predicted[workers]).text);
    }
    if (report->runs_in_flight > 1) {
        tsi_print(stream, "\nThose are times per frame. Simulated latency at %u worker%s: %s", report->advice_workers,
                  tsi_plural(report->advice_workers),
                  tsi_time_text(tsi_latency(report->advice_makespan, report->runs_in_flight)).text);
    }
    if (report->predicted_from_one_worker > 0) {
        tsi_print(stream, "\nPredicted from one worker: %s; measured: %s; error: %s",
                  tsi_time_text(report->predicted_from_one_worker).text, tsi_time_text(report->interval.median).text,
                  tsi_prediction_error(report).text);
    }
    tsi_print(stream, "\n\nWhat stops more overlap at %u worker%s:\n    ", report->advice_workers,
              tsi_plural(report->advice_workers));
    tsi_write_escaped(stream, TSI_PLAIN, report->overlap->text);
    tsi_print(stream, "\n\nAdvice, with the simulated gain at %u worker%s:%s\n", report->advice_workers,
              tsi_plural(report->advice_workers), report->advice_count > 0 ? "" : " none");
    for (const ts_trace_advice *advice = report->advice; advice < report->advice + report->advice_count; advice++) {
        write_cell(stream, tsi_gain_text(advice));
        tsi_print(stream, "  ");
        tsi_write_escaped(stream, TSI_PLAIN, advice->text);
        tsi_print(stream, "\n");
    }
}

void tsi_write_text(const ts_trace_report *report, FILE *stream)
{
    tsi_print(stream, "Graph \"");
    tsi_write_escaped(stream, TSI_PLAIN, report->name);
    tsi_print(stream, "\": %s\nBound by %s. %s\n", tsi_scope_text(report).text, tsi_verdict_word(report->verdict),
              tsi_verdict_meaning(report->verdict));
    write_frame(report, stream);
    write_nodes(report, stream);
    write_thread_waits(report, stream);
    write_rows(report, stream);
    write_what_if(report, stream);
}
