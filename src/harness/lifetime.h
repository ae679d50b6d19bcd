/* What the harness does as a scheduler starts and stops. Only a checked build has these. */
#ifndef TSI_HARNESS_LIFETIME_H
#define TSI_HARNESS_LIFETIME_H

#include <ts/scheduler.h>

/* Looks for a seed, and if there is one turns shuffling on and makes the config worker-less. */
ts_status tsi_shuffle_configure(ts_scheduler_config *config);

/* In a child that was forked while a scheduler ran. */
void tsi_on_scheduler_forgotten(void);

void tsi_overflow_reports_start(void);
void tsi_overflow_reports_stop(void);

#endif
