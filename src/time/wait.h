/* The wait that can give up, which sleeps and clocks share with ts_await_any and its kin. */
#ifndef TSI_WAIT_H
#define TSI_WAIT_H

#include "task/body.h"

/* Waits until the deadline (TS_OK), or until the token or the scheduler's end cancels the wait
 * (TS_CANCELLED). Allocates nothing and records no error. */
ts_status tsi_wait_until(uint64_t deadline, ts_token *token, const char *call, ts_site site);

#endif
