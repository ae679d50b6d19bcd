/* A first-in, first-out queue for any number of producers and consumers, which never refuses. */
#ifndef TSI_QUEUE_H
#define TSI_QUEUE_H

#include "base/lock.h"
#include "scheduler/queues/job.h"

#ifndef TSI_QUEUE_CAPACITY
#define TSI_QUEUE_CAPACITY 1024
#endif

/* All zero is empty. */
typedef struct tsi_queue {
    _Alignas(TSI_CACHE_LINE) tsi_atomic tail;
    tsi_atomic overflowing; /* whether `overflow` has jobs; written under `lock` */

    _Alignas(TSI_CACHE_LINE) tsi_atomic head;

    _Alignas(TSI_CACHE_LINE) tsi_lock lock;
    tsi_job_list overflow;

    _Alignas(TSI_CACHE_LINE) struct tsi_cell {
        tsi_atomic phase;
        tsi_entry entry;
    } cells[TSI_QUEUE_CAPACITY];
} tsi_queue;

void tsi_queue_push(tsi_queue *queue, tsi_job *job);

/* The oldest job, if the filter accepts it. NULL also while that job's push is still under way, and unless the caller
 * `retries`, if a rival gets it. */
tsi_job *tsi_queue_pop(tsi_queue *queue, tsi_filter filter, bool retries);

/* Takes out the jobs that are now more urgent than the queue's priority. The rest keep their order. */
tsi_job_list tsi_queue_take_raised(tsi_queue *queue, ts_priority priority);

/* A snapshot, which leaves out the overflow. */
static inline ptrdiff_t tsi_queue_size(const tsi_queue *queue)
{
    const size_t head = tsi_load(&queue->head);
    return (ptrdiff_t)(tsi_load(&queue->tail) - head);
}

/* A snapshot. It counts a push that is under way. */
static inline bool tsi_queue_has_work(const tsi_queue *queue)
{
    /* Acquire, with the store that clears it: jobs moved out of the overflow show in `tail`. */
    return tsi_load_acquire(&queue->overflowing) || tsi_load(&queue->head) != tsi_load(&queue->tail);
}

#endif
