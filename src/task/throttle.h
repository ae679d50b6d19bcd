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

/* Whether some object may not be free until the body has ended. */
static inline bool tsi_works_for_holder(const tsi_body *body)
{
    while (body && !body->grants && !(body->kind == TSI_BODY_TASK && body->task && body->task->is_for_holder)) {
        body = tsi_body_enclosing(body);
    }
    return body != NULL;
}

/* For a new task. */
static inline void tsi_throttle_note_launch(ts_task *task, tsi_thread *thread)
{
    if (TSI_UNLIKELY(tsi_load(&tsi_is_congested))) {
        task->is_for_holder = tsi_works_for_holder(tsi_body_current(thread));
    }
}

/* What a wait counts as. */
typedef struct tsi_wait_note {
    enum { TSI_UNCOUNTED, TSI_CONTENDER, TSI_HOLDER_WAITS, TSI_HOLDER_PAUSES } kind;
    ts_priority lane; /* a contender's */
} tsi_wait_note;

/* `change` is 1 as the wait begins, and -1 as it ends. */
void tsi_throttle_count(tsi_wait_note note, int change);

void tsi_throttle_suspect(const tsi_body *contender);

static inline tsi_wait_note tsi_throttle_wait_begins(const tsi_body *body, const tsi_wait *wait, bool is_on_fiber)
{
    tsi_wait_note note = {TSI_UNCOUNTED, TS_PRIORITY_DEFAULT};
    if (wait->turn ? !is_on_fiber : wait->is_for_own_work || !tsi_works_for_holder(body)) {
        return note;
    }
    note.kind = wait->turn ? TSI_CONTENDER : wait->is_sleep ? TSI_HOLDER_PAUSES : TSI_HOLDER_WAITS;
    note.lane = tsi_body_priority(body);
    if (wait->turn && tsi_load(&tsi_is_congested)) {
        tsi_throttle_suspect(body);
    }
    tsi_throttle_count(note, 1);
    return note;
}

static inline void tsi_throttle_wait_ends(tsi_wait_note note)
{
    if (note.kind != TSI_UNCOUNTED) {
        tsi_throttle_count(note, -1);
    }
}

static inline void tsi_throttle_note_yield(const tsi_body *body)
{
    if (TSI_UNLIKELY(tsi_load(&tsi_is_congested)) && tsi_works_for_holder(body)) {
        tsi_throttle_count((tsi_wait_note){TSI_HOLDER_PAUSES, TS_PRIORITY_DEFAULT}, -1);
    }
}

/* Once the pool has stopped. */
void tsi_throttle_reset(void);

/* Submits the held jobs that have been raised. */
void tsi_throttle_sort(void);

/* For whoever serves the timers. Returns when to call it again, by the same clock. */
uint64_t tsi_throttle_tick(uint64_t now);

#endif
