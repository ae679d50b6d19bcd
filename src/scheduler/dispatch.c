/* Where a job goes, and which one a seat takes next.
 *
 * A seat's holder puts jobs of normal priority on its deque. Every other job goes to the shared queue
 * of its priority. A holder takes high before normal before low, and within one priority its mail,
 * its own newest job, the shared queue's oldest, and then a job of another seat.
 *
 * That order alone would starve. So after every TSI_VALVE_PERIOD jobs in a row the valve opens and
 * serves, in rotation, one of the sources that may have been passed over. */
#include "scheduler/internal.h"

/* ---- Submitting ---- */

/* Makes room in a full deque by moving its older half to the shared queue. It discards no spent job,
 * because freeing one takes locks that the submitter may hold. */
static void spill(tsi_thread *thread)
{
    tsi_deque *deque = &thread->seat->deque;
    while (tsi_deque_size(deque) > TSI_DEQUE_CAPACITY / 2) {
        tsi_job *job = tsi_deque_take_oldest(deque, TSI_ANY_JOB);
        if (job) {
            tsi_queue_push(tsi_queue_for(TS_PRIORITY_NORMAL), job);
        }
    }
}

static inline void announce(void)
{
    tsi_fence(); /* with the fence after every change to `idle`: see idle.c */
    tsi_notify();
}

static TSI_NOINLINE void publish_slowly(tsi_thread *thread, tsi_job *job, ts_priority priority, bool offer)
{
    if (thread->seat && priority == TS_PRIORITY_NORMAL) {
        while (!tsi_deque_push(&thread->seat->deque, job, offer)) {
            spill(thread);
        }
    } else {
        tsi_queue_push(tsi_queue_for(priority), job);
    }
    announce();
}

static inline void publish(tsi_thread *thread, tsi_job *job, ts_priority priority, bool offer)
{
    if (TSI_LIKELY(thread->seat && priority == TS_PRIORITY_NORMAL &&
                   tsi_deque_push(&thread->seat->deque, job, offer))) {
        announce();
    } else {
        publish_slowly(thread, job, priority, offer);
    }
}

void tsi_submit(tsi_thread *thread, tsi_job *job, ts_priority priority) { publish(thread, job, priority, false); }

void tsi_offer(tsi_thread *thread, tsi_job *job, ts_priority priority) { publish(thread, job, priority, true); }

bool tsi_pass_on(tsi_thread *thread, tsi_job *job, ts_priority priority)
{
    if (job->type->discard_if_spent && job->type->discard_if_spent(job, thread)) {
        return false;
    }
    tsi_queue_push(tsi_queue_for(priority), job);
    announce();
    return true;
}

void tsi_pending_add(tsi_thread *thread, ptrdiff_t change)
{
    if (thread->seat) {
        tsi_store(&thread->seat->pending, tsi_load(&thread->seat->pending) + (size_t)change);
    } else {
        tsi_add(&tsi_the_pool.outside_pending, (size_t)change);
    }
}

/* ---- Taking back ---- */

bool tsi_retract(tsi_thread *thread, tsi_job *job, ts_priority priority)
{
    const tsi_filter only_it = {.job = job};
    tsi_deque *deque = &thread->seat->deque;
    if (TSI_LIKELY(priority == TS_PRIORITY_NORMAL) &&
        (tsi_deque_pop(deque, only_it) || tsi_deque_take_oldest(deque, only_it))) {
        return true;
    }
    return tsi_queue_pop(tsi_queue_for(priority), only_it) != NULL;
}

/* A task that launches and joins for ever never returns to its worker's loop, which is what would
 * otherwise clear the shared queues of spent jobs. */
void tsi_note_spent(tsi_thread *thread, ts_priority priority)
{
    enum { SWEEP_PERIOD = 256 };
    if (++thread->seat->spent < SWEEP_PERIOD) {
        return;
    }
    thread->seat->spent = 0;
    tsi_job *job = NULL;
    do {
        job = tsi_take_shared(priority, TSI_ANY_JOB);
    } while (job && !tsi_pass_on(thread, job, priority));
}

tsi_job *tsi_retract_any(tsi_thread *thread, tsi_owner owner)
{
    return tsi_deque_pop(&thread->seat->deque, (tsi_filter){.owner = owner});
}

/* ---- Looking ---- */

bool tsi_shared_work_visible(void)
{
    TSI_HOOK(if (tsi_load(&tsi_the_pool.shuffled) > 0) { return true; });
    return tsi_queue_has_work(tsi_queue_for(TS_PRIORITY_HIGH)) ||
           tsi_queue_has_work(tsi_queue_for(TS_PRIORITY_NORMAL)) || tsi_queue_has_work(tsi_queue_for(TS_PRIORITY_LOW));
}

static bool local_work_visible(void)
{
    for (unsigned i = 0; i < tsi_the_pool.seat_count; i++) {
        if (tsi_deque_size(&tsi_the_pool.seats[i].deque) > 0) {
            return true;
        }
    }
    return false;
}

bool tsi_work_visible(void) { return local_work_visible() || tsi_shared_work_visible(); }

/* For a seat's holder. A guest has mail only if it has pinned strands. */
static inline bool may_have_mail(const tsi_thread *thread)
{
    return TSI_UNLIKELY(thread->pinned | tsi_load(&thread->seat->mailbox.occupied));
}

static inline bool has_mail(const tsi_thread *thread, size_t priorities)
{
    return may_have_mail(thread) && tsi_mail_waiting(thread, priorities);
}

/* A quick look, which is right when it says no: whether anything might outrank normal work. */
static inline bool anything_urgent(const tsi_thread *thread)
{
    return TSI_UNLIKELY(!thread->seat) || may_have_mail(thread) ||
           TSI_UNLIKELY(tsi_queue_has_work(tsi_queue_for(TS_PRIORITY_HIGH)));
}

static TSI_NOINLINE bool outranked_after_all(const tsi_thread *thread, ts_priority priority)
{
    if (priority == TS_PRIORITY_HIGH) {
        return false;
    }
    if (TSI_UNLIKELY(!thread->seat)) {
        return thread->post && tsi_mail_waiting(thread, tsi_priority_bit(priority) - 1);
    }
    if (tsi_queue_has_work(tsi_queue_for(TS_PRIORITY_HIGH)) || has_mail(thread, tsi_priority_bit(priority) - 1)) {
        return true;
    }
    return priority == TS_PRIORITY_LOW &&
           (tsi_queue_has_work(tsi_queue_for(TS_PRIORITY_NORMAL)) || local_work_visible());
}

bool tsi_outranked(const tsi_thread *thread, ts_priority priority)
{
    return (priority == TS_PRIORITY_LOW || anything_urgent(thread)) && outranked_after_all(thread, priority);
}

static TSI_NOINLINE bool may_continue_after_all(tsi_thread *thread, ts_priority priority)
{
    tsi_seat *seat = thread->seat;
    if (TSI_UNLIKELY(!seat || tsi_load(&seat->mailbox.occupied) || tsi_shuffling() ||
                     (thread->guest && tsi_guest_is_called(thread->guest)))) {
        return false;
    }
    if (TSI_UNLIKELY(++seat->streak >= TSI_VALVE_PERIOD)) {
        /* Going through a queue can cost a wake-up, so do it only if the valve has something to do. */
        if (tsi_scheduler_settings.config.single_threaded || tsi_shared_work_visible() ||
            tsi_deque_size(&seat->deque) > 0 || has_mail(thread, TSI_ALL_PRIORITIES)) {
            return false;
        }
        seat->streak = 0;
    }
    return !tsi_outranked(thread, priority);
}

bool tsi_may_continue(tsi_thread *thread, ts_priority priority)
{
    if (priority == TS_PRIORITY_LOW || anything_urgent(thread) ||
        TSI_UNLIKELY(tsi_load(&tsi_the_pool.main_mail.occupied)) ||
        TSI_UNLIKELY(thread->seat->streak + 1 >= TSI_VALVE_PERIOD) || tsi_shuffling()) {
        return may_continue_after_all(thread, priority);
    }
    thread->seat->streak++;
    return true;
}

/* ---- Taking ---- */

tsi_job *tsi_steal(tsi_seat *thief, tsi_filter filter, bool greedy)
{
    const unsigned count = tsi_the_pool.seat_count;
    unsigned index = thief->victim;
    for (unsigned tried = 0; tried < count; tried++, index = index + 1 < count ? index + 1 : 0) {
        tsi_deque *deque = &tsi_the_pool.seats[index].deque;
        if (index != thief->index && (greedy ? tsi_deque_size(deque) > 0 : tsi_deque_has_surplus(deque))) {
            tsi_pace_thief(thief, deque);
            tsi_job *job = tsi_deque_steal(deque, filter);
            if (job) {
                thief->victim = index;
                return job;
            }
        }
    }
    return NULL;
}

static inline tsi_job *take_mail(tsi_thread *thread, ts_priority priority)
{
    return may_have_mail(thread) ? tsi_mail_take(thread, tsi_priority_bit(priority)) : NULL;
}

static TSI_NOINLINE tsi_job *open_valve(tsi_thread *thread)
{
    enum source { SHARED_NORMAL, SHARED_LOW, OWN_OLDEST, MAIL_NORMAL, MAIL_LOW, SHARED_HIGH, SOURCES };
    tsi_seat *seat = thread->seat;
    tsi_job *job = NULL;
    for (int tried = 0; tried < SOURCES && !job; tried++) {
        const enum source source = (enum source)seat->valve_turn;
        seat->valve_turn = (seat->valve_turn + 1) % SOURCES;
        if (source == OWN_OLDEST) {
            job = tsi_deque_take_oldest(&seat->deque, TSI_ANY_JOB);
        } else if (source == MAIL_NORMAL || source == MAIL_LOW) {
            job = take_mail(thread, source == MAIL_LOW ? TS_PRIORITY_LOW : TS_PRIORITY_NORMAL);
        } else if (source == SHARED_HIGH) {
            job = tsi_take_shared(TS_PRIORITY_HIGH, TSI_ANY_JOB);
        } else {
            job = tsi_take_shared(source == SHARED_LOW ? TS_PRIORITY_LOW : TS_PRIORITY_NORMAL, TSI_ANY_JOB);
        }
    }
    return job;
}

tsi_job *tsi_find_job(tsi_thread *thread, bool greedy)
{
    tsi_seat *seat = thread->seat;
    tsi_job *job = NULL;
    if (TSI_UNLIKELY(++seat->streak >= TSI_VALVE_PERIOD)) {
        seat->streak = 0;
        job = open_valve(thread);
    }
    job = job ? job : take_mail(thread, TS_PRIORITY_HIGH);
    job = job ? job : tsi_take_shared(TS_PRIORITY_HIGH, TSI_ANY_JOB);
    job = job ? job : take_mail(thread, TS_PRIORITY_NORMAL);
    job = job ? job : tsi_deque_pop(&seat->deque, TSI_ANY_JOB);
    job = job ? job : tsi_take_shared(TS_PRIORITY_NORMAL, TSI_ANY_JOB);
    job = job ? job : tsi_steal(seat, TSI_ANY_JOB, greedy);
    if (!job && (tsi_queue_has_work(tsi_queue_for(TS_PRIORITY_LOW)) || may_have_mail(thread))) {
        /* No patience for a lone job's maker now: it outranks what would run instead. */
        job = tsi_steal(seat, TSI_ANY_JOB, true);
        job = job ? job : take_mail(thread, TS_PRIORITY_LOW);
        job = job ? job : tsi_take_shared(TS_PRIORITY_LOW, TSI_ANY_JOB);
    }
    if (!job) {
        seat->streak = 0;
    }
    return job;
}
