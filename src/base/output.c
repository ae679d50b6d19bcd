#include "base/output.h"

#include "base/error.h"

#include <errno.h>
#include <stdbool.h>
#include <string.h>

enum { REPLACEMENT = 0xfffd };

/* Reads one character and returns its length. A bad byte reads as REPLACEMENT, and so do the two
 * characters that XML forbids. */
static size_t decode(const char *text, uint32_t *character)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    const size_t length = bytes[0] < 0xc0 ? 1 : bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
    uint32_t code = length == 1 ? bytes[0] : bytes[0] & (0xffU >> length);
    size_t read = 1;
    for (; read < length && (bytes[read] & 0xc0) == 0x80; read++) {
        code = code << 6 | (bytes[read] & 0x3fU);
    }
    const bool whole = length == 1 ? code < 0x80 : read == length && code >= least[length];
    const bool allowed = code <= 0x10ffff && (code < 0xd800 || code > 0xdfff) && (code | 1) != 0xffff;
    *character = whole && allowed ? code : REPLACEMENT;
    return read;
}

static const char *escape_of(uint32_t character, tsi_language language)
{
    static const char *const escapes[][128] = {
        [TSI_MARKUP] = {['&'] = "&amp;", ['<'] = "&lt;", ['>'] = "&gt;", ['"'] = "&quot;", ['\''] = "&#39;"},
        [TSI_JSON] = {['"'] = "\\\"", ['\\'] = "\\\\", ['\n'] = "\\n", ['\t'] = "\\t"},
        [TSI_DOT] = {['"'] = "\\\"", ['\\'] = "\\\\", ['\n'] = "\\n", ['&'] = "&amp;"},
    };
    if (character < 128 && escapes[language][character]) {
        return escapes[language][character];
    }
    if (character < ' ' || (character >= 0x7f && character < 0xa0)) {
        return " ";
    }
    return character == REPLACEMENT ? "\xEF\xBF\xBD" : NULL;
}

size_t tsi_write_shortened(FILE *stream, tsi_language language, const char *text, size_t limit)
{
    size_t written = 0;
    for (; *text && written < limit; written++) {
        uint32_t character = 0;
        const size_t length = decode(text, &character);
        const char *escape = written + 1 == limit && text[length] ? "\xE2\x80\xA6" : escape_of(character, language);
        (void)fwrite(escape ? escape : text, 1, escape ? strlen(escape) : length, stream);
        text += length;
    }
    return written;
}

ts_status tsi_write_finish(FILE *stream, const char *call, const char *what)
{
    if (fflush(stream) != 0 || ferror(stream)) {
        return TSI_ERROR(TS_SYSTEM_ERROR, "%s: could not write %s: %s", call, what, strerror(errno));
    }
    return TS_OK;
}
