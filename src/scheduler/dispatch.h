/* How the roles find jobs. */
#ifndef TSI_DISPATCH_H
#define TSI_DISPATCH_H

#include "base/range.h"
#include "scheduler/seats/seats.h"

/* ---- pool_queues.c ---- */

/* The one that all threads share. */
static inline tsi_pool_queue *tsi_queue_for(ts_priority priority)
{
    return &tsi_the_pool.queues[tsi_priority_index(priority)];
}

/* How many seats have a queue of their own for that priority: all, or none. */
static inline unsigned tsi_own_queue_count(ts_priority priority)
{
    return priority != TS_PRIORITY_NORMAL && tsi_the_pool.own_queues ? tsi_the_pool.seat_count : 0;
}

static inline tsi_pool_queue *tsi_own_queue(ts_priority priority, unsigned seat)
{
    return &tsi_the_pool.own_queues[priority == TS_PRIORITY_LOW ? tsi_the_pool.seat_count + seat : seat];
}

/* Where a thread with that seat, or none, queues a job that does not go on a deque. */
static inline tsi_pool_queue *tsi_queue_of(const tsi_seat *seat, ts_priority priority)
{
    return seat && tsi_own_queue_count(priority) ? tsi_own_queue(priority, seat->index) : tsi_queue_for(priority);
}

/* Puts the job there, and fences. */
void tsi_queue_job(const tsi_seat *seat, tsi_job *job, ts_priority priority);

static inline bool tsi_own_queues_are_in_use(ts_priority priority)
{
    return priority != TS_PRIORITY_NORMAL && tsi_load32(&tsi_the_pool.own_queues_in_use[tsi_priority_index(priority)]);
}

bool tsi_own_queues_have_work(ts_priority priority);

static inline bool tsi_queues_have_work(ts_priority priority)
{
    return tsi_queue_has_work(&tsi_queue_for(priority)->jobs) ||
           (TSI_UNLIKELY(tsi_own_queues_are_in_use(priority)) && tsi_own_queues_have_work(priority));
}

/* Whether that seat's own queues have a job. */
bool tsi_seat_queues_have_work(unsigned seat);

/* Whether those that all threads share do. */
bool tsi_shared_work_visible(void);

/* For the surveyor, which has found the seats' queues of that priority empty. */
void tsi_own_queues_rest(ts_priority priority);

static inline tsi_taken tsi_take_from(tsi_pool_queue *queue, ts_priority priority, tsi_filter filter, bool retries)
{
    tsi_job *job = tsi_queue_has_work(&queue->jobs) ? tsi_queue_pop(&queue->jobs, filter, retries) : NULL;
    return (tsi_taken){job, priority, false};
}

tsi_taken tsi_take_in_large_pool(const tsi_seat *seat, ts_priority priority, tsi_filter filter);

/* From any queue of that priority. The seat is optional. */
static inline tsi_taken tsi_take_shared(const tsi_seat *seat, ts_priority priority, tsi_filter filter)
{
    tsi_queue *shared = &tsi_queue_for(priority)->jobs;
    if (!tsi_queue_has_work(shared) && TSI_LIKELY(!tsi_own_queues_are_in_use(priority))) {
        return (tsi_taken){.priority = priority};
    }
    return tsi_the_pool.own_queues ? tsi_take_in_large_pool(seat, priority, filter)
                                   : (tsi_taken){tsi_queue_pop(shared, filter, true), priority, false};
}

/* ---- dispatch.c ---- */

/* For a submitter, with the number of jobs that wait where its new one does. */
void tsi_wake_for_backlog(ptrdiff_t backlog);

/* False if the deque is full. The fence is left out behind several older jobs: see the rules in seats/seats.c. */
static TSI_ALWAYS_INLINE bool tsi_push_and_wake(tsi_deque *deque, tsi_job *job, bool offer)
{
    enum { MOST_FENCED = 3 };
    if (TSI_UNLIKELY(!tsi_deque_push(deque, job, offer))) {
        return false;
    }
    const ptrdiff_t size = tsi_deque_size(deque);
    if (size <= MOST_FENCED) {
        tsi_fence(); /* with the fence after every change to `idle` */
    }
    if (TSI_UNLIKELY(tsi_load(&tsi_the_pool.idle) >= TSI_SLEEPER)) {
        tsi_wake_for_backlog(size);
    }
    return true;
}

void tsi_enqueue_slowly(tsi_thread *thread, tsi_job *job, ts_priority priority, bool offer);

/* tsi_submit or tsi_offer, in line. */
static TSI_ALWAYS_INLINE void tsi_enqueue(tsi_thread *thread, tsi_job *job, ts_priority priority, bool offer)
{
    tsi_seat *seat = thread->seat;
    if (TSI_UNLIKELY(!seat || priority != TS_PRIORITY_NORMAL || !tsi_push_and_wake(&seat->deque, job, offer))) {
        tsi_enqueue_slowly(thread, job, priority, offer);
    }
}

/* tsi_retract, with its usual case in line. */
static TSI_ALWAYS_INLINE bool tsi_retract_newest(tsi_thread *thread, tsi_job *job, ts_priority priority)
{
    return TSI_LIKELY(thread->seat && tsi_deque_pop(&thread->seat->deque, TSI_ONLY_JOB(job))) ||
           tsi_retract(thread, job, priority);
}

static inline bool tsi_was_stolen(const tsi_thread *thread, const tsi_job *job)
{
    return thread->seat && thread->seat->stolen == job;
}

static inline bool tsi_has_mail(const tsi_thread *thread) { return tsi_mailbox_has_work(&thread->remote->mailbox); }

/* The share that a runner starts with: the one that its seat stands for, or else its number. */
static inline size_t tsi_home_share(const tsi_shares *shares, size_t runner, const tsi_thread *thread)
{
    if (shares->count == 1) {
        return 0;
    }
    return (thread->seat && tsi_takes_shortcuts() ? thread->seat->index : (unsigned)runner) % (unsigned)shares->count;
}

/* For a tsi_join's `seat`. */
static inline unsigned tsi_seat_hint(const tsi_thread *thread) { return thread->seat ? thread->seat->index + 1 : 0; }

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

static inline size_t tsi_more_urgent_mail(const tsi_thread *thread, ts_priority than)
{
    return tsi_load(&thread->remote->mailbox.occupied) & (tsi_priority_bit(than) - 1);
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
tsi_taken tsi_take_normal_with(tsi_seat *seat, tsi_filter filter, bool steals);
tsi_job *tsi_steal_from(tsi_seat *thief, tsi_deque *deque, tsi_filter filter);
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

bool tsi_pool_has_more_urgent(ts_priority than);

bool tsi_deques_have_work(void);

/* Whether any queue or deque has a job. Mailboxes do not count. */
bool tsi_work_visible(void);

#endif
