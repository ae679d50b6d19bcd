/* Stand-ins for the C library, but for those with a format. bsearch needs none: only its comparator touches memory. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "audit/libc.h"

#include "audit/learn.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

void tsi_libc_access(const void *address, size_t size, ts_mode mode, tsi_code code)
{
    if (size > 0) {
        const int error = errno;
        tsi_audit_access(address, size, mode, TSI_PLAIN, code);
        errno = error;
    }
}

static size_t distance(const void *from, const void *to) { return (size_t)((const char *)to - (const char *)from); }

/* How much a search has read: up to its find, or else all. */
#define SEARCHED(start, found, all) ((found) ? distance(start, found) + 1 : (all))

#define COPIES(to, from, size) (TSI_READS(from, size), TSI_WRITES(to, size))

/* ---- Memory ---- */

/* Clang calls the second name by itself. memmove is a correct memcpy, and compilers use memcpy for `*a = *a`. */
#define MEMORY(name, type, report, real) \
    TSI_LIBC(void *, name, void *to, type from, size_t size) { return (report), real(to, from, size); } \
    TSI_ENTRY(void *, __tsan_##name, void *to, type from, size_t size) { return (report), real(to, from, size); }

MEMORY(memcpy, const void *, COPIES(to, from, size), memmove)
MEMORY(memmove, const void *, COPIES(to, from, size), memmove)
MEMORY(memset, int, TSI_WRITES(to, size), memset)

TSI_LIBC(void *, mempcpy, void *to, const void *from, size_t size)
{
    COPIES(to, from, size);
    return mempcpy(to, from, size);
}

TSI_LIBC(void *, memccpy, void *to, const void *from, int byte, size_t size)
{
    const void *last = memchr(from, byte, size);
    COPIES(to, from, SEARCHED(from, last, size));
    return memccpy(to, from, byte, size);
}

TSI_LIBC(void, bzero, void *to, size_t size)
{
    TSI_WRITES(to, size);
    memset(to, 0, size);
}

/* Unlike a comparison of strings, this may read past the first difference. */
#define COMPARES_MEMORY(name) \
    TSI_LIBC(int, name, const void *a, const void *b, size_t size) \
    { \
        TSI_READS(a, size); \
        TSI_READS(b, size); \
        return memcmp(a, b, size); \
    }

COMPARES_MEMORY(memcmp)
COMPARES_MEMORY(bcmp)

TSI_LIBC(void *, memchr, const void *bytes, int byte, size_t size)
{
    const void *found = memchr(bytes, byte, size);
    TSI_READS(bytes, SEARCHED(bytes, found, size));
    return (void *)found;
}

/* Even an array that is in order may be written. */
TSI_LIBC(void, qsort, void *items, size_t count, size_t size, int (*compare)(const void *, const void *))
{
    TSI_WRITES(items, count > 1 ? count * size : 0);
    qsort(items, count, size, compare);
}

/* ---- Copying strings ---- */

/* Reports that `length` bytes and a terminator are written, of a source that is read up to `limit`. */
static char *copied(char *to, const char *from, size_t length, size_t limit, tsi_code code)
{
    tsi_libc_access(from, tsi_at_most(length + 1, limit), TS_MODE_READ, code);
    tsi_libc_access(to, to ? length + 1 : 0, TS_MODE_WRITE, code);
    return to;
}

TSI_LIBC(char *, stpcpy, char *to, const char *from)
{
    return stpcpy(copied(to, from, strlen(from), SIZE_MAX, TSI_CALLER), from);
}

TSI_LIBC(char *, strcpy, char *to, const char *from)
{
    const size_t length = strlen(from);
    return memmove(copied(to, from, length, SIZE_MAX, TSI_CALLER), from, length + 1);
}

TSI_LIBC(char *, strncpy, char *to, const char *from, size_t size)
{
    TSI_READS(from, tsi_string_size(from, size));
    TSI_WRITES(to, size);
    return strncpy(to, from, size);
}

static char *append(char *to, const char *from, size_t limit, tsi_code code)
{
    const size_t length = strlen(to);
    tsi_libc_access(to, length, TS_MODE_READ, code);
    copied(to + length, from, strnlen(from, limit), limit, code);
    return strncat(to, from, limit);
}

TSI_LIBC(char *, strcat, char *to, const char *from) { return append(to, from, strlen(from) + 1, TSI_CALLER); }
TSI_LIBC(char *, strncat, char *to, const char *from, size_t limit) { return append(to, from, limit, TSI_CALLER); }
TSI_LIBC(char *, strdup, const char *from) { return copied(strdup(from), from, strlen(from), SIZE_MAX, TSI_CALLER); }

TSI_LIBC(char *, strndup, const char *from, size_t limit)
{
    return copied(strndup(from, limit), from, strnlen(from, limit), limit, TSI_CALLER);
}

/* ---- Comparing and searching strings ---- */

static void compared(const char *a, const char *b, size_t limit, bool ignore_case, tsi_code code)
{
    size_t same = 0;
    while (
        same < limit && a[same] &&
        (a[same] == b[same] || (ignore_case && tolower((unsigned char)a[same]) == tolower((unsigned char)b[same])))) {
        same++;
    }
    tsi_libc_access(a, tsi_at_most(same + 1, limit), TS_MODE_READ, code);
    tsi_libc_access(b, tsi_at_most(same + 1, limit), TS_MODE_READ, code);
}

#define COMPARES(whole, limited, ignore_case) \
    TSI_LIBC(int, whole, const char *a, const char *b) \
    { \
        compared(a, b, SIZE_MAX, ignore_case, TSI_CALLER); \
        return whole(a, b); \
    } \
    TSI_LIBC(int, limited, const char *a, const char *b, size_t limit) \
    { \
        compared(a, b, limit, ignore_case, TSI_CALLER); \
        return limited(a, b, limit); \
    }

COMPARES(strcmp, strncmp, false)
COMPARES(strcasecmp, strncasecmp, true)

/* Reads the first `size` bytes of `text`, and all of `other`. */
#define SCANS(type, name, size) \
    TSI_LIBC(type, name, const char *text, const char *other) \
    { \
        type result = (type)name(text, other); \
        TSI_READS(text, size); \
        TSI_READS_STRING(other); \
        return result; \
    }

SCANS(int, strcoll, strlen(text) + 1)
SCANS(size_t, strspn, result + 1)
SCANS(size_t, strcspn, result + 1)
SCANS(char *, strpbrk, SEARCHED(text, result, strlen(text) + 1))
SCANS(char *, strstr, result ? distance(text, result) + strlen(other) : strlen(text) + 1)

TSI_LIBC(size_t, strlen, const char *text) { return TSI_READS_STRING(text), strlen(text); }

TSI_LIBC(size_t, strnlen, const char *text, size_t limit)
{
    TSI_READS(text, tsi_string_size(text, limit));
    return strnlen(text, limit);
}

TSI_LIBC(char *, strchr, const char *text, int byte)
{
    const char *found = strchr(text, byte);
    TSI_READS(text, SEARCHED(text, found, strlen(text) + 1));
    return (char *)found;
}

TSI_LIBC(char *, strrchr, const char *text, int byte) { return TSI_READS_STRING(text), (char *)strrchr(text, byte); }

/* ---- Tokens ---- */

/* Reports the cut that is about to be made at the first delimiter after `skipped` bytes. */
static void cuts(const char *text, size_t skipped, const char *delimiters, tsi_code code)
{
    const size_t end = skipped + strcspn(text + skipped, delimiters);
    tsi_libc_access(delimiters, strlen(delimiters) + 1, TS_MODE_READ, code);
    tsi_libc_access(text, end + 1, TS_MODE_READ, code);
    tsi_libc_access(text + end, text[end] ? 1 : 0, TS_MODE_WRITE, code);
}

TSI_LIBC(char *, strsep, char **rest, const char *delimiters)
{
    TSI_READS(rest, sizeof *rest);
    if (*rest) {
        cuts(*rest, 0, delimiters, TSI_CALLER);
        TSI_WRITES(rest, sizeof *rest);
    }
    return strsep(rest, delimiters);
}

TSI_LIBC(char *, strtok_r, char *text, const char *delimiters, char **rest)
{
    const char *start = text ? text : *rest;
    if (start) {
        cuts(start, strspn(start, delimiters), delimiters, TSI_CALLER);
    }
    TSI_WRITES(rest, sizeof *rest);
    return strtok_r(text, delimiters, rest);
}

/* The C library keeps its place to itself, and unaudited code may move it. So `rest` is only a guess, which counts if
 * the token turns out to lie in it. */
TSI_LIBC(char *, strtok, char *text, const char *delimiters)
{
    static char hidden_state;
    static TSI_THREAD_LOCAL uintptr_t rest, end;
    TSI_WRITES(&hidden_state, 1);
    TSI_READS_STRING(delimiters);
    if (text) {
        rest = (uintptr_t)text;
        end = rest + strlen(text);
    }
    char *token = strtok(text, delimiters);
    if (token) {
        const uintptr_t cut = (uintptr_t)token + strlen(token);
        const bool guessed = (uintptr_t)token >= rest && cut <= end;
        const uintptr_t start = guessed ? rest : (uintptr_t)token;
        TSI_READS((const char *)start, cut + 1 - start);
        TSI_WRITES((const char *)cut, guessed && cut < end ? 1 : 0);
        rest = cut + 1;
    } else if (text) {
        TSI_READS_STRING(text);
    }
    return token;
}

/* ---- Numbers ---- */

/* The byte that ends a number is read too. `stop` is NULL if the base was refused. */
static void parsed(const char *text, char *stop, char **end, tsi_code code)
{
    if (!stop) {
        return;
    }
    size_t length = distance(text, stop);
    if (length == 0) {
        length = strspn(text, " \t\n\v\f\r");
        length += text[length] == '+' || text[length] == '-';
    }
    tsi_libc_access(text, length + 1, TS_MODE_READ, code);
    if (end) {
        tsi_libc_access(end, sizeof *end, TS_MODE_WRITE, code);
        *end = stop;
    }
}

#define PARSES(type, name, call, ...) \
    TSI_LIBC(type, name, __VA_ARGS__) \
    { \
        char *stop = NULL; \
        const type number = call; \
        parsed(text, stop, end, TSI_CALLER); \
        return number; \
    }

#define PARSES_REAL(type, name) PARSES(type, name, name(text, &stop), const char *text, char **end)
#define PARSES_IN_BASE(type, name) \
    TSI_REAL(type, name, const char *, char **, int); \
    PARSES(type, name, real_##name(text, &stop, base), const char *text, char **end, int base)
#define PARSES_INTEGER(type, name) PARSES_IN_BASE(type, name) TSI_ISOC23 PARSES_IN_BASE(type, __isoc23_##name)

PARSES_REAL(float, strtof)
PARSES_REAL(double, strtod)
PARSES_REAL(long double, strtold)
PARSES_INTEGER(long, strtol)
PARSES_INTEGER(unsigned long, strtoul)
PARSES_INTEGER(long long, strtoll)
PARSES_INTEGER(unsigned long long, strtoull)
PARSES_INTEGER(intmax_t, strtoimax)
PARSES_INTEGER(uintmax_t, strtoumax)

/* These do not say where they stopped, so `measure` finds out. */
#define CONVERTS(type, name, measure) \
    TSI_REAL(type, name, const char *); \
    TSI_LIBC(type, name, const char *text) \
    { \
        const int error = errno; \
        char *stop = NULL; \
        (void)(measure); \
        errno = error; \
        parsed(text, stop, NULL, TSI_CALLER); \
        return real_##name(text); \
    }

CONVERTS(int, atoi, strtol(text, &stop, 10))
CONVERTS(long, atol, strtol(text, &stop, 10))
CONVERTS(long long, atoll, strtol(text, &stop, 10))
CONVERTS(double, atof, strtod(text, &stop))

/* ---- Input and output ---- */

/* With MSG_TRUNC, the result may be more than the buffer holds. */
#define TRANSFERS(name, report, arguments, ...) \
    TSI_LIBC(ssize_t, name, int file, __VA_ARGS__) \
    { \
        const ssize_t done = name arguments; \
        report(bytes, done > 0 ? tsi_at_most((size_t)done, size) : 0); \
        return done; \
    }

TRANSFERS(read, TSI_WRITES, (file, bytes, size), void *bytes, size_t size)
TRANSFERS(pread, TSI_WRITES, (file, bytes, size, at), void *bytes, size_t size, off_t at)
TRANSFERS(recv, TSI_WRITES, (file, bytes, size, flags), void *bytes, size_t size, int flags)
TRANSFERS(write, TSI_READS, (file, bytes, size), const void *bytes, size_t size)
TRANSFERS(pwrite, TSI_READS, (file, bytes, size, at), const void *bytes, size_t size, off_t at)
TRANSFERS(send, TSI_READS, (file, bytes, size, flags), const void *bytes, size_t size, int flags)

/* glibc passes the address as a transparent union, which is not ISO C. */
TSI_REAL(ssize_t, recvfrom, int, void *, size_t, int, struct sockaddr *, socklen_t *);
TSI_REAL(ssize_t, sendto, int, const void *, size_t, int, const struct sockaddr *, socklen_t);

TSI_LIBC(ssize_t, recvfrom, int file, void *bytes, size_t size, int flags, struct sockaddr *peer, socklen_t *peer_size)
{
    const size_t room = peer && peer_size ? *peer_size : 0;
    const ssize_t done = real_recvfrom(file, bytes, size, flags, peer, peer_size);
    TSI_WRITES(bytes, done > 0 ? tsi_at_most((size_t)done, size) : 0);
    if (done >= 0 && peer && peer_size) {
        TSI_WRITES(peer, tsi_at_most(*peer_size, room));
        TSI_WRITES(peer_size, sizeof *peer_size);
    }
    return done;
}

TSI_LIBC(ssize_t, sendto, int file, const void *bytes, size_t size, int flags, const struct sockaddr *peer,
         socklen_t peer_size)
{
    const ssize_t done = real_sendto(file, bytes, size, flags, peer, peer_size);
    TSI_READS(bytes, done > 0 ? (size_t)done : 0);
    TSI_READS(peer, done >= 0 && peer ? peer_size : 0);
    return done;
}

#define STREAMS(name, type, report) \
    TSI_LIBC(size_t, name, type items, size_t size, size_t count, FILE *stream) \
    { \
        tsi_learn_stdio(); \
        const size_t done = name(items, size, count, stream); \
        report(items, done *size); \
        return done; \
    }

STREAMS(fread, void *, TSI_WRITES)
STREAMS(fwrite, const void *, TSI_READS)

TSI_LIBC(char *, fgets, char *line, int size, FILE *stream)
{
    tsi_learn_stdio();
    char *result = fgets(line, size, stream);
    TSI_WRITES(line, result ? strlen(line) + 1 : 0);
    return result;
}

TSI_LIBC(int, fputs, const char *text, FILE *stream)
{
    return tsi_learn_stdio(), TSI_READS_STRING(text), fputs(text, stream);
}
TSI_LIBC(int, puts, const char *text) { return tsi_learn_stdio(), TSI_READS_STRING(text), puts(text); }

/* ---- Dates ---- */

/* Stands for the one result that localtime and gmtime share. */
static char hidden_date;

#define SPLITS_TIME(name) \
    TSI_LIBC(struct tm *, name, const time_t *when) \
    { \
        TSI_READS(when, sizeof *when); \
        TSI_WRITES(&hidden_date, 1); \
        return name(when); \
    } \
    TSI_LIBC(struct tm *, name##_r, const time_t *when, struct tm *date) \
    { \
        TSI_READS(when, sizeof *when); \
        TSI_WRITES(date, sizeof *date); \
        return name##_r(when, date); \
    }

SPLITS_TIME(localtime)
SPLITS_TIME(gmtime)

TSI_REAL(size_t, strftime, char *, size_t, const char *, const struct tm *);

TSI_LIBC(size_t, strftime, char *text, size_t size, const char *format, const struct tm *date)
{
    TSI_READS_STRING(format);
    TSI_READS(date, sizeof *date);
    const size_t length = real_strftime(text, size, format, date);
    TSI_WRITES(text, length > 0 ? length + 1 : 0);
    return length;
}
