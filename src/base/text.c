#include "base/text.h"

#include <stdio.h>
#include <string.h>

/* The greatest length up to `limit` at which `text` can be cut. */
static size_t whole_characters(const char *text, size_t limit)
{
    while (limit > 0 && ((unsigned char)text[limit] & 0xc0) == 0x80) {
        limit--;
    }
    return limit;
}

void tsi_text_copy(char *buffer, size_t capacity, const char *source)
{
    size_t length = 0;
    if (source) {
        while (length + 1 < capacity && source[length]) {
            length++;
        }
        length = whole_characters(source, length);
        memcpy(buffer, source, length);
    }
    buffer[length] = '\0';
}

void tsi_text_append_list(char *buffer, size_t capacity, const char *format, va_list arguments)
{
    static const char ellipsis[] = "...";
    const size_t used = strlen(buffer);
    const int added = vsnprintf(buffer + used, capacity - used, format, arguments);
    if (added >= 0 && (size_t)added >= capacity - used) {
        memcpy(buffer + whole_characters(buffer, capacity - sizeof ellipsis), ellipsis, sizeof ellipsis);
    }
}

void tsi_text_append(char *buffer, size_t capacity, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    tsi_text_append_list(buffer, capacity, format, arguments);
    va_end(arguments);
}

void tsi_text_make_plain(char *text)
{
    for (unsigned char *at = (unsigned char *)text; *at; at++) {
        if (at[0] == 0xc2 && (at[1] & 0xe0) == 0x80) { /* U+0080 to U+009F */
            at[0] = at[1] = ' ';
        } else if (*at < ' ' || *at == 0x7f) {
            *at = ' ';
        }
    }
}

size_t tsi_name_size(const char *name) { return (name ? strlen(name) : 0) + 1; }

const char *tsi_name_store(void *storage, const char *name)
{
    return memcpy(storage, name ? name : "", tsi_name_size(name));
}

tsi_label tsi_label_of(const char *kind, const char *name, ts_site site)
{
    tsi_label label = {""};
    tsi_text_append(label.text, sizeof label.text, "%s", kind);
    if (name && *name) {
        char shortened[96] = "";
        tsi_text_append(shortened, sizeof shortened, "%s", name);
        tsi_text_append(label.text, sizeof label.text, " \"%s\"", shortened);
    }
    if (site) {
        tsi_text_append(label.text, sizeof label.text, " (%s)", site);
    }
    tsi_text_make_plain(label.text);
    return label;
}
