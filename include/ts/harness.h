/* The checks that TS_SAFETY_CHECKS compiles in. */
#ifndef TS_HARNESS_H
#define TS_HARNESS_H

#include <stdint.h>
#include <ts/guarded.h>

TS_BEGIN_DECLS

/* Aborts with a report if `pointer` lies in a guarded object that the caller does not hold in that
 * mode. Where objects nest, the innermost counts. Memory outside every object passes. */
TS_API void ts_check_at(ts_site site, const void *pointer, ts_mode mode);

TS_END_DECLS

/* TS_CHECK_ACCESS picks the mode from the pointer's const-ness. Without TS_SAFETY_CHECKS all three
 * are empty, and do not evaluate the pointer. */
#if TS_SAFETY_CHECKS
#define TS_CHECK_(pointer, mode) ts_check_at(TS_SITE, (pointer), (mode))
#else
#define TS_CHECK_(pointer, mode) ((void)sizeof(!(pointer)))
#endif
#define TS_CHECK_READ(pointer) TS_CHECK_(pointer, TS_MODE_READ)
#define TS_CHECK_WRITE(pointer) TS_CHECK_(pointer, TS_MODE_WRITE)
#define TS_CHECK_ACCESS(pointer) TS_CHECK_(pointer, TS_MODE_OF_(pointer))

#ifdef __cplusplus
char (&ts_mode_of_(const void *))[TS_MODE_READ];
char (&ts_mode_of_(void *))[TS_MODE_WRITE];
#define TS_MODE_OF_(pointer) static_cast<ts_mode>(sizeof(ts_mode_of_(pointer)))
#else
#define TS_MODE_OF_(pointer) \
    _Generic(1 ? (pointer) : (void *)(uintptr_t)1, const void *: TS_MODE_READ, default: TS_MODE_WRITE)
#endif

#endif
