/* How every output spells a figure. No number goes through printf's %f, which follows the locale. */
#ifndef TSI_WORDS_H
#define TSI_WORDS_H

#include "base/text.h"

#include <ts/trace.h>

typedef struct tsi_figure {
    char text[32];
} tsi_figure;

/* With that many decimals, 0 to 3. */
tsi_figure tsi_decimal(double value, int decimals);

/* To three digits or so, with its unit. */
tsi_figure tsi_time_text(double nanoseconds);

tsi_figure tsi_percent(double share);

tsi_figure tsi_gain_text(const ts_trace_advice *advice);

/* How much of the interval the main thread worked for. */
tsi_figure tsi_main_thread_share(const ts_trace_frame *frame);

/* The prediction from one worker against the measured median, with its sign. */
tsi_figure tsi_prediction_error(const ts_trace_report *report);

typedef struct tsi_quoted {
    char text[100];
} tsi_quoted;

/* A name in quotation marks, shortened if need be but not escaped. */
tsi_quoted tsi_quote(const char *name);

/* Where an affinity puts a node. `place` is a ts_affinity other than TS_AFFINITY_ANY, plus the worker that it names. */
tsi_figure tsi_place_text(unsigned place);

static inline const char *tsi_plural(uint64_t count) { return count == 1 ? "" : "s"; }
const char *tsi_mode_word(ts_mode mode);

/* A sentence on how many nodes, workers and runs the report covers. */
tsi_label tsi_scope_text(const ts_trace_report *report);

const char *tsi_verdict_word(ts_trace_verdict verdict);
const char *tsi_verdict_meaning(ts_trace_verdict verdict);

double tsi_deviation(const ts_trace_statistic *statistic);

#endif
