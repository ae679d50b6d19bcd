/* Stand-ins for the printf family and sscanf. A walk of a format ends at a conversion that it does not know, such as
 * one with a numbered argument, since the types of the arguments are unknown from there on. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "audit/learn.h"
#include "audit/libc.h"

#include <stdarg.h>

static bool is_one_of(char letter, const char *letters) { return letter && strchr(letters, letter); }

static size_t take_number(const char **at)
{
    size_t number = 0;
    for (; **at >= '0' && **at <= '9'; ++*at) {
        number = number * 10 + (size_t)(**at - '0');
    }
    return number;
}

/* What a length modifier, such as "ll", makes of a conversion. */
typedef struct modifier {
    const char *text;
    size_t integer_size;
    size_t real_size; /* for sscanf; printf takes a float as a double */
} modifier;

static const modifier *take_modifier(const char **at)
{
    static const modifier modifiers[] = {
        {"hh", sizeof(char), 0},
        {"h", sizeof(short), 0},
        {"ll", sizeof(long long), sizeof(long double)},
        {"L", sizeof(long long), sizeof(long double)},
        {"l", sizeof(long), sizeof(double)},
        {"j", sizeof(intmax_t), 0},
        {"z", sizeof(size_t), 0},
        {"t", sizeof(ptrdiff_t), 0},
        {"", sizeof(int), sizeof(float)},
    };
    const modifier *found = modifiers;
    while (strncmp(*at, found->text, strlen(found->text)) != 0) {
        found++;
    }
    *at += strlen(found->text);
    return found;
}

#define INTEGERS "diouxXbB"
#define REALS "aAeEfFgG"

/* ---- Printing ---- */

/* A width or a precision. Returns SIZE_MAX for a negative one. */
static size_t take_amount(const char **at, va_list *arguments)
{
    if (**at != '*' || is_one_of((*at)[1], "0123456789")) {
        return take_number(at);
    }
    ++*at;
    const int amount = va_arg(*arguments, int);
    return amount < 0 ? SIZE_MAX : (size_t)amount;
}

/* Steps over the flags, the width and the precision. Returns that, or SIZE_MAX if there is none. */
static size_t take_precision(const char **at, va_list *arguments)
{
    *at += strspn(*at, "-+ #0'I");
    take_amount(at, arguments);
    if (**at != '.') {
        return SIZE_MAX;
    }
    ++*at;
    return take_amount(at, arguments);
}

static bool print_one(const char **at, va_list *arguments, tsi_code code)
{
    const size_t precision = take_precision(at, arguments);
    const modifier *length = take_modifier(at);
    const char letter = *(*at)++;
    union {
        int narrow;
        long long wide;
        double real;
        long double wide_real;
    } skipped;
    if (is_one_of(letter, INTEGERS) && length->integer_size > sizeof(int)) {
        skipped.wide = va_arg(*arguments, long long);
    } else if (is_one_of(letter, INTEGERS "cC")) {
        skipped.narrow = va_arg(*arguments, int);
    } else if (is_one_of(letter, REALS) && length->real_size > sizeof(double)) {
        skipped.wide_real = va_arg(*arguments, long double);
    } else if (is_one_of(letter, REALS)) {
        skipped.real = va_arg(*arguments, double);
    } else if (is_one_of(letter, "sSpn")) {
        const char *pointer = va_arg(*arguments, const char *);
        if (letter == 's' && pointer && !*length->text) {
            tsi_libc_access(pointer, tsi_string_size(pointer, precision), TS_MODE_READ, code);
        } else if (letter == 'n') {
            tsi_libc_access(pointer, length->integer_size, TS_MODE_WRITE, code);
        }
    } else {
        return is_one_of(letter, "%m");
    }
    (void)skipped;
    return true;
}

/* Reports the format, and what its %s and %n point to. */
static void prints(const char *format, va_list arguments, tsi_code code)
{
    if (!format) {
        return; /* glibc refuses that with EINVAL */
    }
    tsi_libc_access(format, strlen(format) + 1, TS_MODE_READ, code);
    va_list rest;
    va_copy(rest, arguments);
    for (const char *at = strchr(format, '%'); at; at = strchr(at, '%')) {
        at++;
        if (!print_one(&at, &rest, code)) {
            break;
        }
    }
    va_end(rest);
}

/* Defines NAME and vNAME. `then` reports the output, given its `length`. The parameters end with `format`. */
#define PRINTS(name, passed, then, ...) \
    TSI_REAL(int, v##name, __VA_ARGS__, va_list); \
    static int print_by_##name(__VA_ARGS__, va_list arguments, tsi_code code) \
    { \
        prints(format, arguments, code); \
        const int length = real_v##name(SPREAD passed, arguments); \
        if (length >= 0) { \
            then; \
        } \
        return length; \
    } \
    WITH_AND_WITHOUT_LIST(name, v##name, print_by_##name, passed, __VA_ARGS__)

#define SPREAD(...) __VA_ARGS__

#define WITH_AND_WITHOUT_LIST(name, list_name, function, passed, ...) \
    TSI_LIBC(int, list_name, __VA_ARGS__, va_list arguments) \
    { \
        return function(SPREAD passed, arguments, TSI_CALLER); \
    } \
    TSI_LIBC(int, name, __VA_ARGS__, ...) \
    { \
        va_list arguments; \
        va_start(arguments, format); \
        const int result = function(SPREAD passed, arguments, TSI_CALLER); \
        va_end(arguments); \
        return result; \
    }

#define FILLS(text, limit) tsi_libc_access(text, tsi_at_most((size_t)length + 1, limit), TS_MODE_WRITE, code)

PRINTS(printf, (format), tsi_learn_stdio(), const char *format)
PRINTS(fprintf, (stream, format), tsi_learn_stdio(), FILE *stream, const char *format)
PRINTS(dprintf, (file, format), (void)0, int file, const char *format)
PRINTS(sprintf, (text, format), FILLS(text, SIZE_MAX), char *text, const char *format)
PRINTS(snprintf, (text, size, format), FILLS(text, size), char *text, size_t size, const char *format)
PRINTS(asprintf, (text, format), (tsi_libc_access(text, sizeof *text, TS_MODE_WRITE, code), FILLS(*text, SIZE_MAX)),
       char **text, const char *format)

/* ---- Scanning ---- */

/* Steps from the "[" of a set to its "]". That is a member if it comes first. */
static const char *end_of_set(const char *at)
{
    at += at[1] == '^' ? 2 : 1;
    return *at ? strchr(at + 1, ']') : NULL;
}

/* The bytes that a conversion has stored, or 0 if that is not known. */
static size_t stored_size(char letter, const modifier *length, size_t width, const char *target)
{
    if (is_one_of(letter, INTEGERS "n")) {
        return length->integer_size;
    }
    if (is_one_of(letter, REALS)) {
        return length->real_size;
    }
    if (letter == 'p') {
        return sizeof(void *);
    }
    if (*length->text) {
        return 0;
    }
    /* The input may end before a %c has its width. */
    return letter == 'c' ? width <= 1 : strlen(target) + 1;
}

/* Reports the targets of the first `assigned` conversions, and of each %n that is sure to have been reached. */
static void scanned(const char *format, int assigned, va_list *targets, tsi_code code)
{
    for (const char *at = strchr(format, '%'), *previous = format; at; at = strchr(previous = at + 1, '%')) {
        if (assigned <= 0 && at != previous + strspn(previous, " \t\n")) {
            return;
        }
        const bool suppressed = *++at == '*';
        at += suppressed;
        const size_t width = take_number(&at);
        const modifier *length = take_modifier(&at);
        const char letter = *at;
        if (!is_one_of(letter, INTEGERS REALS "pncs[%") || (letter == '[' && !(at = end_of_set(at))) ||
            (assigned <= 0 && letter != 'n')) {
            return;
        }
        if (!suppressed && letter != '%') {
            const char *target = va_arg(*targets, char *);
            tsi_libc_access(target, stored_size(letter, length, width, target), TS_MODE_WRITE, code);
            assigned -= letter != 'n';
        }
    }
}

typedef int scan_fn(const char *text, const char *format, va_list arguments);

/* All of the input counts, since glibc starts by measuring it. */
static int scan(scan_fn *real, const char *text, const char *format, va_list arguments, tsi_code code)
{
    tsi_libc_access(text, strlen(text) + 1, TS_MODE_READ, code);
    tsi_libc_access(format, strlen(format) + 1, TS_MODE_READ, code);
    va_list targets;
    va_copy(targets, arguments);
    const int assigned = real(text, format, arguments);
    scanned(format, assigned, &targets, code);
    va_end(targets);
    return assigned;
}

#define SCANS(name, list_name) \
    TSI_REAL(int, list_name, const char *, const char *, va_list); \
    WITH_AND_WITHOUT_LIST(name, list_name, scan, (real_##list_name, text, format), const char *text, const char *format)

SCANS(sscanf, vsscanf)
TSI_ISOC99 SCANS(__isoc99_sscanf, __isoc99_vsscanf)
TSI_ISOC23 SCANS(__isoc23_sscanf, __isoc23_vsscanf)
