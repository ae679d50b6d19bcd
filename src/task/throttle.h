/* Keeps tasks from starting while many are suspended for objects. See throttle.c. */
#ifndef TSI_THROTTLE_H
#define TSI_THROTTLE_H

#include "task/task.h"

extern tsi_atomic tsi_is_congested;

bool tsi_throttle_after_all(ts_task *task, ts_priority priority, tsi_thread *thread);

/* For the start of a task's job. True if the job has been held back, and will be run again. */
static inline bool tsi_throttle_holds(ts_task *task, ts_priority (*priority)(tsi_job *job), tsi_thread *thread)
{
    return TSI_UNLIKELY(tsi_load(&tsi_is_congested)) && tsi_throttle_after_all(task, priority(&task->job), thread);
}

/* For a new task. One that a holder launches is never held back, since the object may not be free until it has run. */
static inline void tsi_throttle_note_launch(ts_task *task, tsi_thread *thread)
{
    if (TSI_UNLIKELY(tsi_load(&tsi_is_congested))) {
        task->skips_throttle = tsi_body_current(thread)->grants != NULL;
    }
}

/* Before (1) and after (-1) a wait, with the same arguments. */
void tsi_throttle_note_wait(const tsi_body *body, const tsi_wait *wait, bool is_on_fiber, int change);

/* Submits the held jobs that have been raised. */
void tsi_throttle_sort(void);

/* For the timers' thread. Returns when to call it again. */
uint64_t tsi_throttle_tick(void);

#endif
