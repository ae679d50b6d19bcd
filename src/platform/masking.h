/* To start a thread, a POSIX thread blocks its own signals for a moment, during which it may wait for a lock of the C
 * library's. Windows has no such moment. */
#ifndef TSI_MASKING_H
#define TSI_MASKING_H

#include <stdbool.h>

/* Called on that thread, with true before the moment and with false after it. */
typedef void (*tsi_masking_fn)(bool begins);

#ifdef _WIN32
static inline void tsi_os_watch_masking(tsi_masking_fn fn) { (void)fn; }
#else
void tsi_os_watch_masking(tsi_masking_fn fn);
#endif

#endif
