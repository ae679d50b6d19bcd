/* Sends an audited file's calls of the C library to libc.c and formats.c, and leaves every other file alone.
 *
 * ts::audit puts this before each C file. Nothing may precede `module;`, so C++ gets it from shims/features.h. */
#ifndef TS_AUDIT_PRELUDE_H
#define TS_AUDIT_PRELUDE_H
#pragma GCC system_header

/* It would turn the calls below into others. */
#undef _FORTIFY_SOURCE

/* Clang would warn of each local or static thing that has one of these names, and that it rightly leaves alone. */
#ifdef __clang__
#pragma clang diagnostic ignored "-Wpragmas"
#endif

/* Renames what the file declares with external C linkage. A static function keeps its name. An external definition
 * takes the place of audit's, which is weak. */
#define TS_AUDIT_PRAGMA_(text) _Pragma(#text)
#define TS_AUDIT_DECLARED_(name) TS_AUDIT_PRAGMA_(redefine_extname name ts_audit_##name##_)

/* Renames in the assembler, for symbols that come from a builtin or from an asm label in the C library's headers. These
 * names are reserved. If the file defines one even so, .equiv refuses, where .set would send calls astray. */
#define TS_AUDIT_ALIAS_(symbol, name) \
    __asm__(".ifndef .Lts_audit_" #symbol "\n.set .Lts_audit_" #symbol ", 1\n" \
            ".equiv " #symbol ", ts_audit_" #name "_\n.endif");
#define TS_AUDIT_EMITTED_(name) TS_AUDIT_ALIAS_(name, name)

/* audit.cmake reads these lines too, and gives the compiler -fno-builtin for each name. */
/* clang-format off */
TS_AUDIT_DECLARED_(memcpy) TS_AUDIT_DECLARED_(memmove) TS_AUDIT_DECLARED_(memset) TS_AUDIT_DECLARED_(memcmp)
TS_AUDIT_DECLARED_(memchr) TS_AUDIT_DECLARED_(strlen) TS_AUDIT_DECLARED_(strcpy) TS_AUDIT_DECLARED_(strcmp)
TS_AUDIT_DECLARED_(strncmp) TS_AUDIT_DECLARED_(strchr) TS_AUDIT_DECLARED_(strrchr) TS_AUDIT_DECLARED_(strstr)
TS_AUDIT_DECLARED_(strpbrk)
TS_AUDIT_DECLARED_(memccpy) TS_AUDIT_DECLARED_(mempcpy) TS_AUDIT_DECLARED_(bzero) TS_AUDIT_DECLARED_(bcmp)
TS_AUDIT_DECLARED_(strnlen) TS_AUDIT_DECLARED_(stpcpy) TS_AUDIT_DECLARED_(strncpy) TS_AUDIT_DECLARED_(strcat)
TS_AUDIT_DECLARED_(strncat) TS_AUDIT_DECLARED_(strdup) TS_AUDIT_DECLARED_(strndup) TS_AUDIT_DECLARED_(strcasecmp)
TS_AUDIT_DECLARED_(strncasecmp) TS_AUDIT_DECLARED_(strcoll) TS_AUDIT_DECLARED_(strspn) TS_AUDIT_DECLARED_(strcspn)
TS_AUDIT_DECLARED_(strtok) TS_AUDIT_DECLARED_(strtok_r) TS_AUDIT_DECLARED_(strsep)
TS_AUDIT_DECLARED_(strtof) TS_AUDIT_DECLARED_(strtod) TS_AUDIT_DECLARED_(strtold) TS_AUDIT_DECLARED_(atoi)
TS_AUDIT_DECLARED_(atol) TS_AUDIT_DECLARED_(atoll) TS_AUDIT_DECLARED_(atof) TS_AUDIT_DECLARED_(qsort)
TS_AUDIT_DECLARED_(printf) TS_AUDIT_DECLARED_(fprintf) TS_AUDIT_DECLARED_(dprintf) TS_AUDIT_DECLARED_(sprintf)
TS_AUDIT_DECLARED_(snprintf) TS_AUDIT_DECLARED_(asprintf) TS_AUDIT_DECLARED_(vprintf) TS_AUDIT_DECLARED_(vfprintf)
TS_AUDIT_DECLARED_(vdprintf) TS_AUDIT_DECLARED_(vsprintf) TS_AUDIT_DECLARED_(vsnprintf) TS_AUDIT_DECLARED_(vasprintf)
TS_AUDIT_DECLARED_(read) TS_AUDIT_DECLARED_(pread) TS_AUDIT_DECLARED_(write) TS_AUDIT_DECLARED_(pwrite)
TS_AUDIT_DECLARED_(recv) TS_AUDIT_DECLARED_(recvfrom) TS_AUDIT_DECLARED_(send) TS_AUDIT_DECLARED_(sendto)
TS_AUDIT_DECLARED_(fread) TS_AUDIT_DECLARED_(fwrite) TS_AUDIT_DECLARED_(fgets) TS_AUDIT_DECLARED_(fputs)
TS_AUDIT_DECLARED_(puts)
TS_AUDIT_DECLARED_(localtime) TS_AUDIT_DECLARED_(gmtime) TS_AUDIT_DECLARED_(localtime_r) TS_AUDIT_DECLARED_(gmtime_r)
TS_AUDIT_DECLARED_(strftime)

/* Clang drops a module unit's asm unless it is in a function that a variable refers to. */
static void ts_audit_aliases_(void)
{
    TS_AUDIT_EMITTED_(memcpy) TS_AUDIT_EMITTED_(memmove) TS_AUDIT_EMITTED_(memset) TS_AUDIT_EMITTED_(memcmp)
    TS_AUDIT_EMITTED_(memchr) TS_AUDIT_EMITTED_(strlen) TS_AUDIT_EMITTED_(strcpy) TS_AUDIT_EMITTED_(strcmp)
    TS_AUDIT_EMITTED_(strncmp) TS_AUDIT_EMITTED_(strchr) TS_AUDIT_EMITTED_(strrchr) TS_AUDIT_EMITTED_(strstr)
    TS_AUDIT_EMITTED_(strpbrk)

    /* glibc declares these twice, the second time with a label, which must not meet the pragma's. */
    TS_AUDIT_EMITTED_(strtol) TS_AUDIT_EMITTED_(strtoul) TS_AUDIT_EMITTED_(strtoll) TS_AUDIT_EMITTED_(strtoull)
    TS_AUDIT_EMITTED_(strtoimax) TS_AUDIT_EMITTED_(strtoumax) TS_AUDIT_EMITTED_(sscanf) TS_AUDIT_EMITTED_(vsscanf)
    TS_AUDIT_EMITTED_(__isoc23_strtol) TS_AUDIT_EMITTED_(__isoc23_strtoul) TS_AUDIT_EMITTED_(__isoc23_strtoll)
    TS_AUDIT_EMITTED_(__isoc23_strtoull) TS_AUDIT_EMITTED_(__isoc23_strtoimax) TS_AUDIT_EMITTED_(__isoc23_strtoumax)
    TS_AUDIT_EMITTED_(__isoc23_sscanf) TS_AUDIT_EMITTED_(__isoc23_vsscanf) TS_AUDIT_EMITTED_(__isoc99_sscanf)
    TS_AUDIT_EMITTED_(__isoc99_vsscanf)
    TS_AUDIT_ALIAS_(pread64, pread) TS_AUDIT_ALIAS_(pwrite64, pwrite)
}
__attribute__((__used__)) static void (*const ts_audit_keep_aliases_)(void) = ts_audit_aliases_;

/* The C++ library calls these builtins by name, and a compiler would expand them in line with no hook. */
#ifdef __cplusplus
extern "C" {
#endif
void *ts_audit_memmove_(void *, const void *, __SIZE_TYPE__) __attribute__((__nothrow__));
void *ts_audit_memset_(void *, int, __SIZE_TYPE__) __attribute__((__nothrow__));
int ts_audit_memcmp_(const void *, const void *, __SIZE_TYPE__) __attribute__((__nothrow__));
#ifdef __cplusplus
}
#define __builtin_memcmp(...) \
    (__builtin_is_constant_evaluated() ? __builtin_memcmp(__VA_ARGS__) : ts_audit_memcmp_(__VA_ARGS__))
#else
#define __builtin_memcmp(...) ts_audit_memcmp_(__VA_ARGS__)
#endif
#ifndef __clang__
#define __builtin_memcpy(...) ts_audit_memmove_(__VA_ARGS__)
#define __builtin_memmove(...) ts_audit_memmove_(__VA_ARGS__)
#define __builtin_memset(...) ts_audit_memset_(__VA_ARGS__)
#endif
/* clang-format on */

#endif
