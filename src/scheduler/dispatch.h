/* How the roles find jobs. */
#ifndef TSI_DISPATCH_H
#define TSI_DISPATCH_H

#include "scheduler/seats/seats.h"

static inline tsi_queue *tsi_queue_for(ts_priority priority)
{
    return &tsi_the_pool.queues[tsi_priority_index(priority)];
}

static inline tsi_taken tsi_take_shared(ts_priority priority, tsi_filter filter)
{
    tsi_queue *queue = tsi_queue_for(priority);
    return (tsi_taken){tsi_queue_has_work(queue) ? tsi_queue_pop(queue, filter) : NULL, priority, false};
}

static inline bool tsi_has_mail(const tsi_thread *thread) { return tsi_mailbox_has_work(&thread->remote->mailbox); }

/* The main thread's work, or the background pool's. */
typedef struct tsi_duty {
    _Alignas(TSI_CACHE_LINE) tsi_mailbox mailbox;
    tsi_atomic expected; /* see tsi_expect_main_jobs */
} tsi_duty;

static inline bool tsi_duty_has_work(const tsi_thread *thread)
{
    return thread->duty && tsi_mailbox_has_work(&thread->duty->mailbox);
}

/* The highest priority in the thread's mailbox, or else `otherwise`. */
static inline ts_priority tsi_mail_priority(const tsi_thread *thread, ts_priority otherwise)
{
    const size_t occupied = tsi_load(&thread->remote->mailbox.occupied);
    return occupied ? tsi_priority_at(tsi_lowest_bit(occupied)) : otherwise;
}

/* Whether the thread may start work of that priority: none of its suspended bodies has a higher one. */
static inline bool tsi_priority_allowed(const tsi_thread *thread, ts_priority priority)
{
    return priority == TS_PRIORITY_HIGH ||
           (thread->suspended[0] == 0 && (priority == TS_PRIORITY_NORMAL || thread->suspended[1] == 0));
}

/* Notes that the thread's seat is about to run the job, if there is one, and returns that. */
static inline tsi_job *tsi_start_on_seat(tsi_seat *seat, tsi_taken taken)
{
    if (taken.job) {
        seat->is_fresh = false;
        tsi_store(&seat->priority, taken.priority);
    }
    return taken.job;
}

/* These take the jobs that they return. All but the first need a seat. A job that is alone on its deque, and
 * was not offered, is left to its maker unless the taker is `greedy` or would otherwise run less urgent work. */
tsi_taken tsi_take_mail(tsi_thread *thread, tsi_mailbox *mailbox, size_t priorities);
tsi_taken tsi_take_any(tsi_thread *thread, bool greedy);
tsi_taken tsi_take_normal_with(tsi_seat *seat, tsi_filter filter, bool greedy);
tsi_taken tsi_take_more_urgent(tsi_seat *seat, ts_priority than);

/* Between two jobs: hands the thread's seat over if another has asked for it, and no more urgent work is
 * ready. True if the seat is gone. */
bool tsi_honour_requests(tsi_thread *thread);

/* For a thread that has mail but no seat. Asks for one, and parks unless the mail should not wait for it. */
tsi_job *tsi_await_seat_for_mail(tsi_thread *thread, unsigned seen);

static inline bool tsi_discard_if_spent(tsi_thread *thread, tsi_job *job)
{
    return job->type->discard_if_spent && job->type->discard_if_spent(job, thread);
}

/* For a job that the caller has taken and will not run: queues it for anyone. False if it was spent,
 * and is gone instead. */
bool tsi_pass_on(tsi_thread *thread, tsi_taken taken);

bool tsi_shared_work_visible(void);
bool tsi_pool_has_more_urgent(ts_priority than);

/* Whether any queue or deque has a job. Mailboxes do not count. */
bool tsi_work_visible(void);

#endif
