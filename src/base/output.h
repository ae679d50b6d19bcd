/* Writing users' text to a stream, so that it stays text in the language around it. */
#ifndef TSI_OUTPUT_H
#define TSI_OUTPUT_H

#include <stdint.h>
#include <stdio.h>
#include <ts/status.h>

typedef enum tsi_language {
    TSI_PLAIN,  /* on one line of a terminal */
    TSI_MARKUP, /* in an element or a quoted attribute of XML or HTML */
    TSI_JSON,   /* in a string */
    TSI_DOT     /* in a quoted label */
} tsi_language;

/* Writes at most `limit` characters, the last an ellipsis if there were more, and returns how many.
 * What is not UTF-8 becomes U+FFFD, and a control character that the language cannot show a space. */
size_t tsi_write_shortened(FILE *stream, tsi_language language, const char *text, size_t limit);

static inline void tsi_write_escaped(FILE *stream, tsi_language language, const char *text)
{
    tsi_write_shortened(stream, language, text, SIZE_MAX);
}

/* Flushes. If any write has failed, records and returns TS_SYSTEM_ERROR. */
ts_status tsi_write_finish(FILE *stream, const char *call, const char *what);

#endif
