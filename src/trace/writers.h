/* The formats. Each writer reads only the public report, and leaves a failed write to the stream's
 * error flag. Names, and the advice that quotes them, go out through tsi_write_escaped alone. */
#ifndef TSI_WRITERS_H
#define TSI_WRITERS_H

#include "base/output.h"
#include "platform/compiler.h"
#include "trace/words.h"

void tsi_print(FILE *stream, const char *format, ...) TSI_PRINTF(2, 3);

/* Each lists nodes with their shares: of the row's busy time over all frames, or of the stretch. */
void tsi_write_row_shares(FILE *stream, tsi_language language, const ts_trace_report *report, const ts_trace_row *row);
void tsi_write_stretch_shares(FILE *stream, tsi_language language, const ts_trace_report *report,
                              const ts_trace_stretch *stretch);

static inline double tsi_end_of_stretch(const ts_trace_stretch *stretch)
{
    return stretch->slices[stretch->slice_count - 1].end;
}

void tsi_write_text(const ts_trace_report *report, FILE *stream);
void tsi_write_svg(const ts_trace_report *report, FILE *stream);
void tsi_write_html(const ts_trace_report *report, FILE *stream);
void tsi_write_chrome_json(const ts_trace_report *report, FILE *stream);

/* svg.c: the page's pictures. */
void tsi_draw_timeline(const ts_trace_report *report, const ts_trace_frame *frame, FILE *stream);
void tsi_draw_scaling(const ts_trace_report *report, FILE *stream);
void tsi_draw_history(const ts_trace_report *report, FILE *stream);

#endif
