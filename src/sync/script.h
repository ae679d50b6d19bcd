/* The task of ts_gate_launch. */
#ifndef TSI_SCRIPT_H
#define TSI_SCRIPT_H

#include "sync/step.h"

/* Returns the waiter of a new task, which starts when that is released. NULL, with the error recorded, on failure. */
tsi_gate_waiter *tsi_script_create(const char *call, ts_site site, ts_task_fn fn, void *arg,
                                   const ts_task_options *options);

#endif
