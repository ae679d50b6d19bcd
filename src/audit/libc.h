/* What the stand-ins for the C library's functions share. prelude.h sends audited files' calls to them.
 *
 * Each reports the bytes that the call depends on or changes, and returns what the real function returns. Where only
 * the result tells how many bytes those are, the report comes after the call. */
#ifndef TSI_LIBC_H
#define TSI_LIBC_H

/* The stand-ins must call the very functions that the program asked for. */
#undef _FORTIFY_SOURCE

#include "audit/entry.h"
#include "audit/permits.h"

#include <string.h>

/* Weak, because an audited file's own definition of the function gets the same name. */
#define TSI_LIBC(type, name, ...) __attribute__((weak)) TSI_ENTRY(type, ts_audit_##name##_, __VA_ARGS__)

/* Declares real_NAME as exactly that symbol, of which glibc's headers might choose another version. */
#define TSI_REAL(type, name, ...) type real_##name(__VA_ARGS__) __asm__(#name)

/* For the versions that not every C library has. Where one is missing, no header leads to it. */
#ifdef __GLIBC__
#define TSI_ISOC99
#else
#define TSI_ISOC99 __attribute__((weak))
#endif
#if defined(__GLIBC__) && __GLIBC_MINOR__ >= 38
#define TSI_ISOC23
#else
#define TSI_ISOC23 __attribute__((weak))
#endif

/* Reports an access, unless it is empty. Keeps errno. */
void tsi_libc_access(const void *address, size_t size, ts_mode mode, tsi_code code);

/* For use in a stand-in itself, since they name its caller. */
#define TSI_READS(address, size) tsi_libc_access(address, size, TS_MODE_READ, TSI_CALLER)
#define TSI_WRITES(address, size) tsi_libc_access(address, size, TS_MODE_WRITE, TSI_CALLER)
#define TSI_READS_STRING(text) TSI_READS(text, strlen(text) + 1)

static inline size_t tsi_at_most(size_t size, size_t limit) { return size < limit ? size : limit; }

/* How much is read of a string by a function that stops at its terminator or after `limit` bytes. */
static inline size_t tsi_string_size(const char *text, size_t limit)
{
    return tsi_at_most(strnlen(text, limit) + 1, limit);
}

#endif
