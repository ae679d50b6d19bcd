/* The formats. Each writer reads only the public report, and leaves a failed write to the stream's
 * error flag. Names, and the advice that quotes them, go out through tsi_write_escaped alone. */
#ifndef TSI_WRITERS_H
#define TSI_WRITERS_H

#include "base/output.h"
#include "platform/compiler.h"
#include "trace/words.h"

void tsi_print(FILE *stream, const char *format, ...) TSI_PRINTF(2, 3);

void tsi_write_text(const ts_trace_report *report, FILE *stream);
void tsi_write_svg(const ts_trace_report *report, FILE *stream);
void tsi_write_html(const ts_trace_report *report, FILE *stream);
void tsi_write_chrome_json(const ts_trace_report *report, FILE *stream);

/* svg.c: the page's pictures. */
void tsi_draw_timeline(const ts_trace_report *report, const ts_trace_frame *frame, FILE *stream);
void tsi_draw_scaling(const ts_trace_report *report, FILE *stream);
void tsi_draw_history(const ts_trace_report *report, FILE *stream);

#endif
