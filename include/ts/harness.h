/* The checks that TS_SAFETY_CHECKS compiles in. */
#ifndef TS_HARNESS_H
#define TS_HARNESS_H

#include <stdint.h>
#include <ts/guarded.h>

TS_BEGIN_DECLS

/* Aborts with a report if `pointer` lies in a guarded object that the caller does not hold in that
 * mode. Where objects nest, the innermost counts. Memory outside every object passes. */
TS_API void ts_check_at(ts_site site, const void *pointer, ts_mode mode);

/* Makes a heap block part of the object for the checks, until it is unregistered or the object is
 * destroyed. The memory stays the caller's: unregister it before freeing or reallocating it.
 * Registering it again changes its size. Any thread; never waits.
 *
 * TS_INVALID for a NULL or empty block. A checked build also refuses one that overlaps another
 * registered block (TS_INVALID), and may fail with TS_NO_MEMORY. */
TS_API ts_status ts_guarded_register_block(ts_guarded *object, const void *block, size_t size);

/* Does nothing unless the object has a block that starts there. */
TS_API void ts_guarded_unregister_block(ts_guarded *object, const void *block);

/* Between these two, something that ts cannot see (an I/O completion, a thread of the program's) is
 * expected to wake a waiter, so the deadlock net keeps quiet. They are counted, never wait, and may
 * be called on different threads. End after the wake-up. An end with no begin is fatal. */
TS_API void ts_external_wait_begin(void);
TS_API void ts_external_wait_end(void);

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
