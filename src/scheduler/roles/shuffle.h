/* What the harness sees of the shuffle role. Only a checked build has these. */
#ifndef TSI_SHUFFLE_ROLE_H
#define TSI_SHUFFLE_ROLE_H

#include "scheduler/scheduler.h"

/* Before the scheduler starts. Unless it `keeps_loops`, any job may run during a blocking loop. */
void tsi_shuffle_role_reset(bool keeps_loops);

/* tsi_waiter_wait, which notes whether the wait is for a blocking loop. */
void tsi_shuffle_role_wait(tsi_waiter *waiter, const tsi_wait_terms *terms);

/* For a body that could go on: counts a step. If it `is_willing`, and another job should have a turn, this returns
 * true, and the caller must requeue its fiber at once. */
bool tsi_shuffle_role_pauses(tsi_thread *thread, bool is_willing);

/* For a thread on its own stack: lets some of the pool's jobs run, and none of the main thread's. */
void tsi_shuffle_role_pause_thread(tsi_thread *thread);

/* For a body that yields: counts that, and says whether it should go on, since all other ready work is being held back.
 */
bool tsi_shuffle_role_skips_yield(tsi_thread *thread);

#endif
