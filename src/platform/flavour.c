/* The symbols that export.h asks the linker for, and the mismatch that shows only at run time. */
#include "platform/flavour.h"

#include "platform/exceptions.h"

#include <stddef.h>
#include <ts/export.h>

void TS_FLAVOUR_SYMBOL_(void) {}

void TS_RULES_SYMBOL_(void) {}

void ts_announce_cxx_(void (*runtime)(void), void (*caller)(void)) { tsi_os_announce_cxx(runtime, caller); }

#ifdef TS_SANITIZER_SYMBOL_
void TS_SANITIZER_SYMBOL_(void) {}
#endif

#if defined(__ELF__) && !defined(TS_SANITIZER_SYMBOL_)
/* One function of each runtime, and none that the audit library defines. */
__attribute__((weak)) void *__tsan_get_current_fiber(void);
__attribute__((weak)) void __msan_init(void);

const char *tsi_missing_sanitizer(void) { return __tsan_get_current_fiber ? "thread" : __msan_init ? "memory" : NULL; }
#else
const char *tsi_missing_sanitizer(void) { return NULL; }
#endif

/* A program that links two builds' archives would get this file from both, and all other code from the first. */
const char tsi_one_program_cannot_link_two_builds_of_ts = 0;
