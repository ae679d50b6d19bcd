/* A place to wait until somebody says so: what signals and gates are made of. */
#ifndef TSI_LATCH_H
#define TSI_LATCH_H

#include "base/lock.h"
#include "sync/wait_list.h"
#include "task/task.h"

typedef struct tsi_latch {
    tsi_atomic verdict; /* a ts_status that a wait returns at once, or TS_PENDING; set under `lock` */
    tsi_lock lock;
    tsi_wait_list waiters;
    ts_task *task; /* shared by all who asked for one since the last release */

    const tsi_task_type *type; /* of that task */
    ts_priority priority;      /* at which waiters resume, if the type paces them */
    const char *name;
    ts_site site;
} tsi_latch;

/* Allocates a struct of `size` bytes that starts with a shut latch, and a copy of the name. */
tsi_latch *tsi_latch_create(size_t size, const tsi_task_type *type, const char *name, ts_site site);

/* Cancels whoever waits, and frees it. */
void tsi_latch_destroy(tsi_latch *latch);

ts_status tsi_latch_wait(tsi_latch *latch, const char *call, ts_site site);
ts_task *tsi_latch_task(tsi_latch *latch, const char *call);

/* Ends the present waits with that status; and if `lasting`, later ones too until a reset. */
void tsi_latch_release(tsi_latch *latch, ts_status status, bool lasting);
void tsi_latch_reset(tsi_latch *latch);

/* ---- The parts of a wait and a release, for an owner that orders and wakes the waiters itself ---- */

static inline ts_status tsi_latch_verdict(const tsi_latch *latch)
{
    return (ts_status)tsi_load_acquire(&latch->verdict);
}

/* All of a release but the waking. Call it under the lock. */
tsi_wait_list tsi_latch_detach(tsi_latch *latch, ts_status status, bool lasting);

/* Returns the status with which a wait has ended, and records the error if that is one. */
ts_status tsi_latch_outcome(ts_status status, const char *call, ts_site site);

#if TSI_WATCHING
/* Tells the harness what the caller is about to wait for. */
void tsi_latch_note_subject(const tsi_latch *latch, const tsi_waiter *waiter);
#endif

#endif
