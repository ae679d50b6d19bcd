/* How every format lists the nodes of a row. */
#include "trace/writers.h"

static void write_share(FILE *stream, tsi_language language, const char *name, double time, double total)
{
    tsi_write_escaped(stream, language, name);
    tsi_print(stream, " %s", tsi_percent(total > 0 ? time / total : 0).text);
}

static double typical_busy_time(const ts_trace_node *node) { return node->busy.median * (double)node->frames; }

void tsi_write_row_shares(FILE *stream, tsi_language language, const ts_trace_report *report, const ts_trace_row *row)
{
    double total = 0;
    for (size_t i = 0; i < row->node_count; i++) {
        total += typical_busy_time(&report->nodes[row->nodes[i]]);
    }
    for (size_t i = 0; i < row->node_count; i++) {
        const ts_trace_node *node = &report->nodes[row->nodes[i]];
        tsi_print(stream, "%s", i > 0 ? ", " : "");
        write_share(stream, language, node->name, typical_busy_time(node), total);
        if (row->node_count > 1 && node->frames > 0 && node->fused < 0.9) {
            tsi_print(stream, " (alone in %s of its frames)", tsi_percent(1 - node->fused).text);
        }
    }
}

void tsi_write_stretch_shares(FILE *stream, tsi_language language, const ts_trace_report *report,
                              const ts_trace_stretch *stretch)
{
    const double total = tsi_end_of_stretch(stretch) - stretch->slices->begin;
    for (const ts_trace_slice *slice = stretch->slices; slice < stretch->slices + stretch->slice_count; slice++) {
        tsi_print(stream, "%s", slice > stretch->slices ? ", " : "");
        write_share(stream, language, report->nodes[slice->node].name, slice->end - slice->begin, total);
    }
}
