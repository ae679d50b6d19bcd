/* A standby works in place of a thread that cannot: as the keeper of its seat, for jobs that it has
 * delegated, or for a blocking call. Otherwise it behaves as a worker that has no seat of its own.
 *
 * Standbys are made when none is available, and kept until the scheduler stops. One is available while it is
 * PARKED and has been given nothing. It is chosen and given its work in one hold of the pool's lock, and takes
 * that lock whenever it wakes, so it is never chosen while it is busy with its own mail.
 *
 * Making one the keeper wakes nobody unless there is work. It stays the keeper until the seat's worker asks for
 * the seat again, or until it steps away itself.
 *
 * With no standby to be had, a blocking call waits in `backlog` if another is under way, since each standby
 * that has made a call looks there before it sleeps. */
#include "base/error.h"
#include "scheduler/roles/roles.h"

#include <ts/threads.h>

typedef struct standby {
    tsi_pool_thread thread;
    enum { UNUSED, STARTING, PARKED, ACTIVE } state;
    tsi_job *call; /* that it has been given, and has yet to start */
    bool makes_call;
} standby;

/* Under the pool's lock. Static, so that a frame never calls the allocator for a standby. */
static struct {
    standby all[TS_MAX_STANDBY_THREADS];
    size_t end; /* of those that have been used */
    size_t calls;
    tsi_job_list backlog;
} standbys;
TSI_FORGET_AT_FORK(standbys);

/* ---- The role ---- */

static standby *standby_of(const tsi_thread *thread) { return TSI_CONTAINER(thread->remote, standby, thread.remote); }

static void await_wake(tsi_thread *thread, unsigned seen)
{
    tsi_park(&thread->remote->parker, seen, TSI_FOREVER);
    tsi_pool_lock();
    standby_of(thread)->state = ACTIVE;
    tsi_pool_unlock();
}

/* A new standby stays PARKED until it is given work, or its maker could not choose it and would make another. */
static void await_first_wake(tsi_thread *thread)
{
    while (tsi_parker_read(&thread->remote->parker) == 0) {
        tsi_park(&thread->remote->parker, 0, TSI_FOREVER);
    }
    await_wake(thread, 0);
}

static tsi_job *call_or_sleep(tsi_thread *thread, unsigned seen)
{
    standby *self = standby_of(thread);
    tsi_pool_lock();
    tsi_job *call = self->call;
    if (!call && self->makes_call && standbys.backlog.first) {
        call = tsi_job_list_remove_after(&standbys.backlog, NULL);
    }
    if (self->makes_call && !call) {
        standbys.calls--;
    }
    self->makes_call = call != NULL;
    self->call = NULL;
    self->state = call ? ACTIVE : PARKED;
    tsi_pool_unlock();
    if (call) {
        tsi_count_unseated(thread);
    } else {
        await_wake(thread, seen);
    }
    return call;
}

static tsi_job *idle(tsi_thread *thread, unsigned seen) { return tsi_keeper_idle(thread, seen, call_or_sleep); }

static const tsi_role standby_role = {
    .next_job = tsi_keeper_next_job,
    .idle = idle,
    .should_leave = tsi_pool_is_stopping,
    .resumes_own_bodies = true,
    .can_be_replaced = true,
};

#if TSI_WATCHING
tsi_mailbox *tsi_standby_mailbox(size_t index)
{
    return index < standbys.end ? &standbys.all[index].thread.remote.mailbox : NULL;
}
#endif

/* ---- Finding one. These are called with the pool's lock held ---- */

/* Only a thread with no suspended body could start work of this priority. */
enum { BELOW_ALL_PRIORITIES = TS_PRIORITY_LOW + 1 };

/* For a thread that is idle. */
static bool could_start(const tsi_remote *remote, unsigned priority)
{
    return !tsi_load(&remote->floor) || priority <= tsi_load(&remote->floor);
}

/* Best is one whose suspended bodies have that very priority, which keeps the others free of bodies. */
static standby *find_available(unsigned priority)
{
    standby *found = NULL;
    for (standby *next = standbys.all; next < standbys.all + standbys.end; next++) {
        const tsi_remote *remote = &next->thread.remote;
        if (next->state != PARKED || next->call || tsi_seat_kept_by(remote) || tsi_load(&remote->assigned) ||
            !could_start(remote, priority)) {
            continue;
        }
        if (tsi_load(&remote->floor) == priority) {
            return next;
        }
        found = found && !tsi_load(&found->thread.remote.floor) ? found : next;
    }
    return found;
}

/* Lets go of the lock meanwhile. */
static bool start_one(void)
{
    size_t index = 0;
    while (index < TS_MAX_STANDBY_THREADS && standbys.all[index].state != UNUSED) {
        index++;
    }
    if (index == TS_MAX_STANDBY_THREADS) {
        tsi_error_record(TS_LIMIT, "all %d standby threads are in use (TS_MAX_STANDBY_THREADS)",
                         TS_MAX_STANDBY_THREADS);
        return false;
    }
    standby *self = &standbys.all[index];
    *self = (standby){.thread = {.role = &standby_role, .prepare = await_first_wake, .worker = -1}, .state = STARTING};
    standbys.end = index < standbys.end ? standbys.end : index + 1;
    tsi_pool_unlock();
    const bool started = tsi_pool_thread_start(&self->thread, "standby", (unsigned)index) == TS_OK;
    tsi_pool_lock();
    self->state = started ? PARKED : UNUSED;
    return started;
}

/* NULL, with the error recorded, if there is none to be had. It may let go of the lock meanwhile. */
static standby *obtain(unsigned priority)
{
    standby *found = find_available(priority);
    if (!found && start_one()) {
        found = find_available(priority);
    }
    return found;
}

/* ---- Giving one work ---- */

static standby *obtain_keeper(void)
{
    standby *found = find_available(TS_PRIORITY_NORMAL);
    return found ? found : obtain(TS_PRIORITY_HIGH);
}

ts_status tsi_step_away(tsi_thread *thread)
{
    tsi_pool_lock();
    standby *heir = tsi_seat_kept_by(thread->remote) ? obtain_keeper() : NULL;
    tsi_seat *kept = tsi_seat_kept_by(thread->remote); /* a standby may have been replaced meanwhile */
    const bool refused = kept && !heir;
    if (!refused) {
        tsi_seat *seat = tsi_seat_detach(thread);
        if (kept) {
            tsi_seat_set_keeper(kept, &heir->thread.remote);
        }
        if (seat) {
            tsi_seat_put_down(seat);
        }
    }
    tsi_pool_unlock();
    if (refused) {
        tsi_seat_request(thread, TS_PRIORITY_LOW);
    }
    return refused ? ts_error_status() : TS_OK;
}

bool tsi_seat_fill(tsi_seat *seat)
{
    tsi_pool_lock();
    const uintptr_t holder = tsi_load(&seat->vacated_by);
    standby *heir = holder == (uintptr_t)seat->keeper ? obtain_keeper() : NULL;
    const bool needs_heir = holder == (uintptr_t)seat->keeper; /* that may have changed meanwhile */
    const bool filled = holder && (heir || !needs_heir) && tsi_cas(&seat->vacated_by, holder, 0);
    if (filled) {
        tsi_the_pool.unseated++;
        tsi_add(&tsi_the_pool.lenders, 1);
        if (needs_heir) {
            tsi_seat_set_keeper(seat, &heir->thread.remote);
        }
        tsi_seat_put_down(seat);
    }
    tsi_pool_unlock();
    return filled;
}

/* A keeper that has asked for its seat is busy without it. */
static bool keeper_would_start(const tsi_seat *seat, const tsi_thread *asker, ts_priority priority)
{
    return seat->keeper != asker->remote && !seat->keeper->wants && could_start(seat->keeper, priority);
}

static bool delegate_with_idle_seat(const tsi_thread *thread, tsi_taken taken)
{
    for (unsigned i = 0; !tsi_nobody_idle() && i < tsi_the_pool.seat_count; i++) {
        tsi_seat *seat = &tsi_the_pool.seats[i];
        if (keeper_would_start(seat, thread, taken.priority) && tsi_seat_take_idle(seat)) {
            tsi_seat_assign(seat, seat->keeper, taken);
            return true;
        }
    }
    return false;
}

/* A standby does not become the keeper by this. As the keeper it would start bodies of any priority, and once one
 * of those was suspended, it would need a standby of its own. */
static bool delegate_with_own_seat(tsi_thread *thread, tsi_taken taken)
{
    tsi_remote *heir = thread->seat->keeper;
    if (!keeper_would_start(thread->seat, thread, taken.priority)) {
        standby *found = obtain(taken.priority);
        heir = found ? &found->thread.remote : NULL;
    }
    if (heir) {
        tsi_seat_assign(tsi_seat_detach(thread), heir, taken);
    }
    return heir != NULL;
}

bool tsi_delegate(tsi_thread *thread, tsi_taken taken, ts_priority wants_back)
{
    if (tsi_discard_if_spent(thread, taken.job)) {
        return true;
    }
    tsi_pool_lock();
    const bool delegated = delegate_with_idle_seat(thread, taken) || delegate_with_own_seat(thread, taken);
    if (!thread->seat && wants_back) {
        tsi_seat_ask(thread, wants_back);
    }
    tsi_pool_unlock();
    return delegated;
}

bool tsi_submit_blocking(tsi_thread *thread, tsi_job *job)
{
    if (!thread->fiber || tsi_scheduler_settings.config.single_threaded) {
        return false;
    }
    tsi_pool_lock();
    standby *found = obtain(BELOW_ALL_PRIORITIES);
    found = found ? found : find_available(TS_PRIORITY_HIGH);
    const bool taken = found || standbys.calls > 0;
    if (found) {
        found->call = job;
        found->makes_call = true;
        standbys.calls++;
        tsi_pool_wake(&found->thread.remote);
    } else if (taken) {
        tsi_job_list_append(&standbys.backlog, job);
    }
    tsi_pool_unlock();
    return taken;
}

void tsi_standbys_stop(void)
{
    for (size_t i = 0; i < standbys.end; i++) {
        tsi_pool_lock();
        const bool exists = standbys.all[i].state != UNUSED;
        tsi_pool_unlock();
        if (exists) {
            tsi_pool_thread_join(&standbys.all[i].thread);
        }
        standbys.all[i].state = UNUSED;
    }
    standbys.end = 0;
    standbys.calls = 0;
}
