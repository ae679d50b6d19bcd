/* Shuffle is the serial role with every choice of a job made by a seeded generator.
 *
 * The seat's holder moves all ready jobs into a bag and draws one. Only it touches the bag, whose size is the
 * pool's `set_aside`, so that the jobs count as visible work. The bag forgets their priorities. */
#include "scheduler/roles/roles.h"

#if TS_SAFETY_CHECKS

enum { POCKETS = 256 };

static tsi_job_list bag[POCKETS];
TSI_FORGET_AT_FORK(bag);

static void put_in_bag(tsi_job *job)
{
    const size_t bits = tsi_shuffle_draw();
    (bits & POCKETS ? tsi_job_list_prepend : tsi_job_list_append)(&bag[bits % POCKETS], job);
    tsi_store(&tsi_the_pool.set_aside, tsi_load(&tsi_the_pool.set_aside) + 1);
}

static tsi_taken draw_job(tsi_thread *thread, bool greedy)
{
    (void)greedy;
    thread->seat->lookout.countdown = 1; /* another caller may have the seat after any job */
    for (tsi_job *job; (job = tsi_deque_take_oldest(&thread->seat->deque, TSI_ANY_JOB));) {
        put_in_bag(job);
    }
    for (size_t priority = 0; priority < TSI_PRIORITIES; priority++) {
        for (tsi_job *job; (job = tsi_queue_pop(&tsi_the_pool.queues[priority], TSI_ANY_JOB));) {
            put_in_bag(job);
        }
    }
    const size_t size = tsi_load(&tsi_the_pool.set_aside);
    if (size == 0 || (tsi_has_mail(thread) && tsi_shuffle_draw() % 2 == 0)) {
        return tsi_take_mail(thread, &thread->remote->mailbox, TSI_ALL_PRIORITIES);
    }
    tsi_job_list *pocket = &bag[tsi_shuffle_draw() % POCKETS];
    while (!pocket->first) {
        pocket = &bag[tsi_shuffle_draw() % POCKETS];
    }
    tsi_store(&tsi_the_pool.set_aside, size - 1);
    return (tsi_taken){tsi_job_list_remove_after(pocket, NULL), TS_PRIORITY_NORMAL, false};
}

static tsi_job *next_job(tsi_thread *thread) { return tsi_serial_next_job(thread, draw_job); }

const tsi_role tsi_shuffle_role = {
    .next_job = next_job,
    .idle = tsi_serial_idle,
    .should_leave = tsi_serial_should_leave,
    .visit = tsi_serial_visit,
    .is_visitor = true,
};

#endif
