/* The shared queue, in a state that only a preempted thread leaves it in. */
#include "support/test.h"

#ifndef TS_SHARED /* which hides the library's own functions */

#include "scheduler/queues/queue.h"

/* Otherwise its seat would turn to less urgent work, or sleep and wake, until that consumer had a core again. */
TEST_IN(NO_SCHEDULER, a_consumer_that_stalls_in_the_ring_keeps_nobody_from_the_overflow)
{
    static tsi_queue queue;
    static tsi_job jobs[TSI_QUEUE_CAPACITY + 100];
    for (size_t i = 0; i < COUNT_OF(jobs); i++) {
        tsi_queue_push(&queue, &jobs[i]);
    }
    tsi_add(&queue.head, 1); /* It has won the first job, and has yet to free its cell. */
    for (size_t i = 1; i < COUNT_OF(jobs); i++) {
        ck_assert_ptr_null(tsi_queue_pop(&queue, TSI_ONLY_JOB(&jobs[0]), true));
        ck_assert_ptr_eq(tsi_queue_pop(&queue, TSI_ANY_JOB, true), &jobs[i]);
    }
    ck_assert(!tsi_queue_has_work(&queue));
}

#endif
