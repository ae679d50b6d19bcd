/* Where the engine lets shuffle choose. Without TS_SAFETY_CHECKS none of this is anything at all. */
#ifndef TSI_SHUFFLE_H
#define TSI_SHUFFLE_H

#include "base/hooks.h"
#include "scheduler/job.h"

#include <ts/scheduler.h>

/* Looks for a seed, and if there is one turns shuffling on and makes the config worker-less. */
ts_status tsi_shuffle_configure(ts_scheduler_config *config);

/* Whether a graph that is compiled now gets a random order, and the numbers to make it from. */
bool tsi_shuffle_compiles(void);
size_t tsi_shuffle_draw(void);

tsi_job *tsi_shuffle_pick(tsi_thread *thread);
void tsi_shuffle_switch(void);

/* May let other work run, after which the caller may be on another thread. */
#define TSI_SHUFFLE_POINT() TSI_HOOK(tsi_shuffling() ? tsi_shuffle_switch() : (void)0)

#endif
