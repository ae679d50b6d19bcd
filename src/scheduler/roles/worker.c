/* A worker takes any job, on a seat of its own. It starts none of a lower priority than a body that is
 * suspended on its thread, but delegates those. The exceptions are its own mail, and having nobody to delegate to. */
#include "base/error.h"
#include "scheduler/fairness.h"
#include "scheduler/roles/roles.h"

#include <string.h>

static const ts_scheduler_config *const config = &tsi_scheduler_settings.config;

static struct {
    tsi_pool_thread *threads;
    unsigned count;
} workers;
TSI_FORGET_AT_FORK(workers);

/* Mail may never run out, so the pool's work is sent to another thread if it is more urgent or overdue. */
static tsi_taken take_only_mail(tsi_thread *thread)
{
    const ts_priority of_mail = tsi_mail_priority(thread, TS_PRIORITY_DEFAULT);
    if (of_mail && !thread->seat->is_fresh && tsi_nobody_idle()) {
        tsi_taken other = tsi_take_overdue(thread, false);
        if (!other.job) {
            other = tsi_take_more_urgent(thread->seat, of_mail);
        }
        if (other.job) {
            return tsi_delegate(thread, other, of_mail) ? (tsi_taken){0} : other;
        }
    }
    return tsi_take_mail(thread, &thread->remote->mailbox, TSI_ALL_PRIORITIES);
}

/* For a standby that holds a seat but is not its keeper. It takes the pool's jobs in two cases. The seat is wanted,
 * yet was not handed over, so more urgent work is ready. Or the seat came with a delegated job, and nothing more
 * urgent than that is ready: such a body might be suspended here, and the next delegation would need another standby.
 * Otherwise it takes only its mail, and gives the seat up when that is done. */
static TSI_NOINLINE tsi_taken take_in_keepers_place(tsi_thread *thread, bool greedy)
{
    const ts_priority delegated = thread->delegated_priority;
    if (tsi_load(&thread->seat->wanted)) {
        return tsi_take_any(thread, greedy);
    }
    if (delegated && !tsi_pool_has_more_urgent(delegated)) {
        const tsi_taken taken = tsi_take_any(thread, greedy);
        if (!taken.job || taken.is_mail || taken.priority >= delegated) {
            return taken;
        }
        tsi_pass_on(thread, taken); /* it has only just arrived */
    }
    return take_only_mail(thread);
}

static inline tsi_job *find_job(tsi_thread *thread, bool greedy)
{
    tsi_taken taken = TSI_LIKELY(thread->seat) ? (tsi_taken){0} : tsi_seat_accept(thread);
    while (thread->seat) {
        tsi_seat *seat = thread->seat;
        if (!taken.job && tsi_is_in_slice(seat)) {
            taken = tsi_take_in_slice(thread);
        }
        if (!taken.job) {
            if (tsi_honour_requests(thread)) {
                break;
            }
            taken = TSI_LIKELY(seat == tsi_seat_kept_by(thread->remote)) ? tsi_take_any(thread, greedy)
                                                                         : take_in_keepers_place(thread, greedy);
        }
        if (!taken.job || taken.is_mail || tsi_priority_allowed(thread, taken.priority) ||
            !tsi_delegate(thread, taken, TS_PRIORITY_DEFAULT)) {
            return tsi_start_on_seat(seat, taken);
        }
        taken.job = NULL;
    }
    return NULL;
}

tsi_job *tsi_keeper_next_job(tsi_thread *thread) { return find_job(thread, false); }

static ts_priority floor_of(const tsi_thread *thread)
{
    size_t index = 0;
    while (index < TSI_PRIORITIES && thread->suspended[index] == 0) {
        index++;
    }
    return index < TSI_PRIORITIES ? tsi_priority_at(index) : TS_PRIORITY_DEFAULT;
}

/* For a keeper that has been invited, or has seen work. What was queued just before an invitation has woken nobody. */
static tsi_job *answer(tsi_thread *thread, tsi_taken invited)
{
    if (invited.job &&
        TSI_UNLIKELY(tsi_more_urgent_mail(thread, invited.priority) || tsi_pool_has_more_urgent(invited.priority))) {
        tsi_pass_on(thread, invited);
        invited.job = NULL;
    }
    tsi_job *job = invited.job ? tsi_start_on_seat(thread->seat, invited) : find_job(thread, true);
    if (job) {
        thread->lost_races -= thread->lost_races > 0;
    } else if (1U << thread->lost_races < tsi_the_pool.seat_count) {
        thread->lost_races++;
    }
    return job;
}

tsi_job *tsi_keeper_idle(tsi_thread *thread, unsigned seen, tsi_job *(*sleep)(tsi_thread *thread, unsigned seen))
{
    tsi_store(&thread->remote->floor, floor_of(thread));
    const tsi_seat *kept = tsi_seat_kept_by(thread->remote);
    if (tsi_load(&thread->remote->assigned) || (thread->seat && tsi_has_mail(thread))) {
        return NULL;
    }
    if (tsi_has_mail(thread) && !(kept && tsi_load32(&kept->state) == TSI_SEAT_SPINNING)) {
        return tsi_await_seat_for_mail(thread, seen);
    }
    if (kept) {
        tsi_note_idle_cpu(thread, kept);
    }
    tsi_idling idling = {0};
    while (tsi_keeper_linger(thread, seen, &idling)) {
        tsi_job *job = answer(thread, idling.invited);
        if (job || tsi_parker_read(&thread->remote->parker) != seen) {
            return job;
        }
    }
    if (!tsi_keeper_spin(thread, &idling)) {
        tsi_job *call = tsi_has_mail(thread) ? NULL : sleep(thread, seen);
        tsi_wake_those_owed();
        return call;
    }
    tsi_job *job = answer(thread, idling.invited);
    if (!tsi_nobody_idle() && (tsi_work_visible() || (job && config->idle_policy == TS_IDLE_HANDOFF))) {
        tsi_wake_if_needed();
    }
    return job;
}

static tsi_job *sleep_worker(tsi_thread *thread, unsigned seen)
{
    const ts_profiler *profiler = config->profiler;
    const unsigned index = thread->remote->own_seat->index;
    if (tsi_parker_read(&thread->remote->parker) != seen) {
        return NULL;
    }
    if (profiler && profiler->worker_sleep) {
        profiler->worker_sleep(index, profiler->user);
    }
    tsi_park(&thread->remote->parker, seen, TSI_FOREVER);
    if (profiler && profiler->worker_wake) {
        profiler->worker_wake(index, profiler->user);
    }
    return NULL;
}

static tsi_job *idle(tsi_thread *thread, unsigned seen) { return tsi_keeper_idle(thread, seen, sleep_worker); }

static const tsi_role worker_role = {
    .next_job = tsi_keeper_next_job,
    .idle = idle,
    .should_leave = tsi_pool_is_stopping,
    .resumes_own_bodies = true,
    .can_be_replaced = true,
};

tsi_mailbox *tsi_worker_mailbox(unsigned index)
{
    return workers.threads ? &workers.threads[index % workers.count].remote.mailbox : NULL;
}

ts_status tsi_workers_start(void)
{
    if (config->single_threaded) {
        return TS_OK;
    }
    workers.threads = tsi_allocate(config->workers * sizeof *workers.threads, TSI_CACHE_LINE);
    if (!workers.threads) {
        return TSI_ERROR(TS_NO_MEMORY, "no memory for %u workers", config->workers);
    }
    for (; workers.count < config->workers; workers.count++) {
        tsi_pool_thread *worker = &workers.threads[workers.count];
        tsi_seat *seat = &tsi_the_pool.seats[workers.count];
        *worker = (tsi_pool_thread){.remote.own_seat = seat, .role = &worker_role, .worker = (int)workers.count};
        tsi_seat_set_keeper(seat, &worker->remote); /* no other thread knows of either yet */
        if (tsi_pool_thread_start(worker, "worker", workers.count) != TS_OK) {
            return ts_error_status();
        }
    }
    return TS_OK;
}

void tsi_workers_stop(void)
{
    for (unsigned i = 0; i < workers.count; i++) {
        tsi_pool_thread_join(&workers.threads[i]);
    }
    tsi_free(NULL, workers.threads);
    workers.threads = NULL;
    workers.count = 0;
}
