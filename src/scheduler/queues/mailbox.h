/* A queue of jobs that only certain threads may run, with a lock of its own.
 *
 * Putting a job wakes each of the mailbox's readers under that lock. A reader takes the lock to get the
 * job, or to stop being one, so nobody is still inside when a thread leaves ts and its mailbox goes. */
#ifndef TSI_MAILBOX_H
#define TSI_MAILBOX_H

#include "base/hooks.h"
#include "base/list.h"
#include "base/lock.h"
#include "base/parker.h"
#include "scheduler/queues/job.h"

typedef struct tsi_reader {
    tsi_node in_mailbox;
    tsi_parker *parker; /* NULL while it reads none */
} tsi_reader;

/* All zero is empty. */
typedef struct tsi_mailbox {
    tsi_atomic occupied; /* a tsi_priority_bit for each list that has jobs; written under `lock` */
    tsi_lock lock;
    tsi_atomic32 since[TSI_PRIORITIES]; /* when a reader noticed each list's first job, or 0: see fairness.c */
    tsi_job_list lists[TSI_PRIORITIES];
    tsi_list readers;
    TSI_WATCH_FIELD(int64_t neglect) /* see harness/stall.c; 0 again when it is taken from, or empty */
} tsi_mailbox;

enum { TSI_ALL_PRIORITIES = (1 << TSI_PRIORITIES) - 1 };

static inline size_t tsi_priority_bit(ts_priority priority) { return (size_t)1 << tsi_priority_index(priority); }

/* A snapshot. */
static inline bool tsi_mailbox_has_work(const tsi_mailbox *mailbox) { return tsi_load(&mailbox->occupied) != 0; }

void tsi_mailbox_add_reader(tsi_mailbox *mailbox, tsi_reader *reader, tsi_parker *parker);
void tsi_mailbox_remove_reader(tsi_mailbox *mailbox, tsi_reader *reader);

/* `awake` is the caller's own parker, which needs no waking. A job that will be taken with
 * tsi_mailbox_remove goes `in_front`, where the search is short. True if a reader was parked. */
bool tsi_mailbox_put(tsi_mailbox *mailbox, tsi_job *job, ts_priority priority, bool in_front, const tsi_parker *awake);

/* The first job of the highest of those priorities, which are bits. */
tsi_taken tsi_mailbox_take(tsi_mailbox *mailbox, size_t priorities);

/* Moves each job that has been raised to the list of its new priority. */
void tsi_mailbox_sort(tsi_mailbox *mailbox);

/* False if the job is not there. */
bool tsi_mailbox_remove(tsi_mailbox *mailbox, const tsi_job *job);

/* Takes out the jobs that `selects` picks. Then, with the lock released, calls `send` for each in order. */
void tsi_mailbox_extract(tsi_mailbox *mailbox, bool (*selects)(tsi_job *job), void (*send)(tsi_taken taken));

#endif
