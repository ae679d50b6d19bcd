/* Lets the Boehm collector, 8.2 or later, see what tasks hold. Copy this and boehm_glue.c. */
#ifndef BOEHM_GLUE_H
#define BOEHM_GLUE_H

#include <ts/scheduler.h>

/* Sets the config's collector, allocator, on_thread_start and on_thread_stop. Call it on the main thread, after
 * GC_INIT. Any other thread of yours that calls ts must be known to the collector, as those of GC_pthread_create are.
 */
void boehm_configure(ts_scheduler_config *config);

#endif
