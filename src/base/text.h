/* Names and bounded text for messages. Nothing here cuts a UTF-8 character in two. */
#ifndef TSI_TEXT_H
#define TSI_TEXT_H

#include "platform/compiler.h"

#include <stdarg.h>
#include <ts/status.h>

/* Copies as much of `source`, which may be NULL, as fits. */
void tsi_text_copy(char *buffer, size_t capacity, const char *source);

/* Appends to the string in `buffer`, ending it with "..." if it overflows. */
void tsi_text_append(char *buffer, size_t capacity, const char *format, ...) TSI_PRINTF(3, 4);
void tsi_text_append_list(char *buffer, size_t capacity, const char *format, va_list arguments) TSI_PRINTF(3, 0);

/* Turns control characters into spaces, so that users' text cannot forge a line of a report or steer a terminal. */
void tsi_text_make_plain(char *text);

/* The bytes that tsi_name_store needs for a name, which may be NULL. */
size_t tsi_name_size(const char *name);

/* Copies a name to `storage` and returns the copy. */
const char *tsi_name_store(void *storage, const char *name);

/* How a message shows an entity: `task "load" (main.c:12)`, or `task (main.c:12)` without a name. */
typedef struct tsi_label {
    char text[320];
} tsi_label;

TSI_COLD tsi_label tsi_label_of(const char *kind, const char *name, ts_site site);

#endif
