/* How seats change hands, sleep and wake.
 *
 *   HELD      Some thread holds it, or has been assigned it.
 *   SPINNING  Nobody does. Its keeper is watching for work, or has been woken to.
 *   ASLEEP    Nobody does, and its keeper is parked.
 *
 * A seat's keeper is the thread to wake for it: its worker, or a standby while that worker cannot take
 * work. At any time a keeper is idle, holds its seat, has asked for it, or is about to do one of these.
 * Without workers the one seat has no keeper, and waking it wakes every caller that waits in ts.
 *
 * A keeper moves between HELD and SPINNING with no lock (see idle.c). All else is under the pool's lock.
 * Leaving SPINNING is a compare-and-swap, since other threads compete for it. Each move releases, and
 * each new holder acquires, the seat's deque and caches.
 *
 * No job is stranded, because of two rules about `idle`, which counts the seats that are not HELD:
 *
 *   1. A submitter publishes, fences, and reads `idle`. If nobody spins it wakes a sleeper, which
 *      counts as a spinner from then on, so that a burst of submissions pays for one wake-up.
 *   2. Whoever removes a spinner or adds a sleeper fences, looks for jobs, and on seeing one that
 *      it does not take, acts as its submitter.
 *
 * By the two fences, either the submitter sees the change to `idle` or the changer sees the job. If
 * there is neither spinner nor sleeper, every seat is held, and each holder looks when it is done. A submitter with
 * a backlog wakes more than the first rule asks, and so do those that it wakes, so a pool wakes as a tree.
 *
 * One submission skips its fence: a push after which its deque still has three older jobs. For the two to miss each
 * other, thieves must take all three, run them and go to sleep before one store has left its core. Even then the job is
 * on a held seat, whose holder looks when it is done, waits, yields or opens a blocking scope. So it could only start
 * late.
 *
 * A thread that needs a seat and finds none idle joins `requests`, and marks as `wanted` each seat that
 * would do: the one that it keeps, or else all. A holder that sees the mark between two jobs hands its seat
 * over, and no seat goes to sleep past a request. The seat waits in `assigned` until the thread picks it up,
 * so the thread is free to go on without one. It then counts in `unseated` until it sits or stands down. */
#include "scheduler/fairness.h"
#include "scheduler/roles/roles.h"

static tsi_pool *const pool = &tsi_the_pool;

static tsi_seat *sleeper_at(tsi_node *node) { return TSI_CONTAINER(node, tsi_seat, among_sleepers); }
static tsi_remote *requester_at(tsi_node *node) { return TSI_CONTAINER(node, tsi_remote, among_requests); }
static size_t spinners(void) { return tsi_load(&pool->idle) % TSI_SLEEPER; }

static void change_idle(ptrdiff_t change)
{
    tsi_add(&pool->idle, (size_t)change);
    tsi_fence_after_update(); /* with the submitter's fence */
}

static void set_counted(tsi_thread *thread, bool counted)
{
    pool->unseated += (unsigned)counted - thread->is_counted;
    thread->is_counted = counted;
    tsi_set_lending(thread, thread->is_lending && counted);
}

void tsi_pool_wake(tsi_remote *remote) { tsi_parker_wake_deferred(&remote->parker, &pool->to_unpark); }

void tsi_pool_unlock(void)
{
    tsi_parker *parker = pool->to_unpark;
    pool->to_unpark = NULL;
    tsi_lock_release(&pool->lock);
    tsi_unpark(parker);
}

/* ---- Sleeping and waking ---- */

/* Makes those seats SPINNING in one step, and has each keeper woken in that way. There are that many, with keepers. */
static inline void wake_seats(tsi_node *first, size_t count, void (*wake)(tsi_remote *keeper))
{
    change_idle((ptrdiff_t)count * (TSI_SPINNER - TSI_SLEEPER));
    for (tsi_node *node = first, *next; count > 0; node = next, count--) {
        next = node->next;
        tsi_list_remove(&pool->sleepers, node);
        tsi_store32_release(&sleeper_at(node)->state, TSI_SEAT_SPINNING);
        wake(sleeper_at(node)->keeper);
    }
}

static void wake_seat(tsi_seat *seat)
{
    if (seat->keeper) {
        wake_seats(&seat->among_sleepers, 1, tsi_pool_wake);
    } else {
        tsi_wake_visitors_locked();
    }
}

static bool wake_if_fewer_spin(size_t than)
{
    const bool wakes = pool->sleepers.first && spinners() < than;
    if (wakes) {
        wake_seat(sleeper_at(pool->sleepers.first));
    }
    return wakes;
}

static void wake_for_visible_work(void)
{
    if (pool->sleepers.first && spinners() == 0 && tsi_work_visible()) {
        wake_if_fewer_spin(1);
    }
}

bool tsi_wake_one(size_t if_fewer_than)
{
    tsi_pool_lock();
    const bool woke = wake_if_fewer_spin(if_fewer_than);
    tsi_pool_unlock();
    return woke;
}

/* So that their cache misses overlap. */
static void prefetch_sleepers(size_t count)
{
    for (unsigned i = 0; count > pool->seat_count / 4 && i < pool->seat_count; i++) {
        TSI_PREFETCH(&pool->seats[i].state);
    }
    for (tsi_node *node = pool->sleepers.first; count > 0; node = node->next, count--) {
        TSI_PREFETCH(&sleeper_at(node)->keeper->parker);
    }
}

/* For more takers than there are seats awake. Some of those may linger, so all count as free. */
static size_t seats_lacking(size_t takers)
{
    const size_t asleep = tsi_sleeping_seats(), awake = pool->seat_count - asleep;
    return takers < awake ? 0 : tsi_smaller(takers + 1 - awake, asleep);
}

void tsi_wake_many(size_t takers)
{
    if (pool->cpu_limit || pool->seat_count == 1) {
        (void)tsi_wake_for(takers);
    } else if (seats_lacking(takers) > 0 && tsi_wake_one(SIZE_MAX) && seats_lacking(takers) > 0) {
        tsi_pool_lock();
        const size_t count = seats_lacking(takers);
        prefetch_sleepers(count);
        wake_seats(pool->sleepers.first, count, tsi_owe_wake);
        tsi_pool_unlock();
        tsi_wake_those_owed();
    }
}

/* The latest to sleep is the warmest; but a keeper with suspended bodies should stay free for them. */
static void put_to_sleep(tsi_seat *seat)
{
    tsi_lookout_rest(seat);
    const bool has_bodies = seat->keeper && tsi_load(&seat->keeper->floor);
    tsi_list_insert_after(&pool->sleepers, has_bodies ? pool->sleepers.last : NULL, &seat->among_sleepers);
    tsi_store32_release(&seat->state, TSI_SEAT_ASLEEP);
    change_idle(TSI_SLEEPER);
    if (seat->keeper && tsi_scheduler_settings.config.idle_policy == TS_IDLE_SPIN && !tsi_load(&pool->draining)) {
        wake_seat(seat);
    } else if (spinners() == 0 && tsi_work_visible()) {
        wake_if_fewer_spin(1);
    } else {
        seat->was_taken_from_eager_spinner = false;
    }
}

bool tsi_seat_take_spinning(tsi_seat *seat)
{
    const bool taken = tsi_cas32(&seat->state, TSI_SEAT_SPINNING, TSI_SEAT_HELD);
    if (taken) {
        change_idle(-TSI_SPINNER);
    }
    return taken;
}

bool tsi_seat_take_idle(tsi_seat *seat)
{
    if (tsi_load32(&seat->state) == TSI_SEAT_ASLEEP) {
        tsi_list_remove(&pool->sleepers, &seat->among_sleepers);
        tsi_store32(&seat->state, TSI_SEAT_HELD);
        change_idle(-TSI_SLEEPER);
        return true;
    }
    if (!tsi_seat_take_spinning(seat)) {
        return false;
    }
    wake_for_visible_work();
    return true;
}

/* A spinner that has work in sight is eager. A borrower that came back often enough could keep it from ever starting,
 * so it may take an eager spinner's seat only once, until that seat has slept with nothing to do. */
static bool take_from_spinner(tsi_seat *seat, bool is_eager)
{
    const bool is_taken = !(is_eager && seat->was_taken_from_eager_spinner) && tsi_seat_take_idle(seat);
    if (is_taken) {
        seat->was_taken_from_eager_spinner = is_eager;
    }
    return is_taken;
}

/* A sleeping seat is taken first, since a spinner is awake and can start work at once. */
static tsi_seat *take_any_idle(bool borrower)
{
    if (pool->sleepers.first) {
        tsi_seat *seat = sleeper_at(pool->sleepers.first);
        return tsi_seat_take_idle(seat) ? seat : NULL;
    }
    const bool are_eager = borrower && spinners() > 0 && tsi_work_visible();
    for (unsigned i = 0; spinners() > 0 && i < pool->seat_count; i++) {
        if (take_from_spinner(&pool->seats[i], are_eager)) {
            return &pool->seats[i];
        }
    }
    return NULL;
}

/* The scheduler may have stopped, and its seats be gone. None is then idle. */
static tsi_seat *take_for_visitor(void)
{
    tsi_seat *here = tsi_nobody_idle() ? NULL : tsi_seat_of_this_cpu();
    const tsi_seat_state state = here ? (tsi_seat_state)tsi_load32(&here->state) : TSI_SEAT_HELD;
    const bool is_taken = state == TSI_SEAT_ASLEEP
                              ? tsi_seat_take_idle(here)
                              : state == TSI_SEAT_SPINNING && take_from_spinner(here, tsi_work_visible());
    return is_taken ? here : take_any_idle(true);
}

bool tsi_seat_borrow(tsi_thread *thread)
{
    if (tsi_nobody_idle()) {
        return false;
    }
    tsi_pool_lock();
    tsi_seat *seat = thread->remote->wants || tsi_load(&thread->remote->assigned) ? NULL : take_for_visitor();
    set_counted(thread, thread->is_counted && !seat);
    tsi_pool_unlock();
    tsi_thread_sit(thread, seat);
    return seat != NULL;
}

/* ---- Requests ---- */

static bool would_take(const tsi_remote *remote, const tsi_seat *seat)
{
    return !tsi_seat_kept_by(remote) || tsi_seat_kept_by(remote) == seat;
}

static void mark_wanted(tsi_seat *seat, ts_priority priority)
{
    if (!tsi_load(&seat->wanted) || priority < (ts_priority)tsi_load(&seat->wanted)) {
        tsi_store(&seat->wanted, priority);
    }
}

static void withdraw_request(tsi_remote *remote)
{
    if (remote->wants) {
        tsi_list_remove(&pool->requests, &remote->among_requests);
        remote->wants = TS_PRIORITY_DEFAULT;
    }
}

void tsi_seat_assign(tsi_seat *seat, tsi_remote *to, tsi_taken job)
{
    const ts_priority priority = job.job ? job.priority : to->wants;
    if (tsi_parker_read(&to->parker) & TSI_PARKER_PARKED) {
        tsi_note_core_wanted(priority);
    }
    tsi_store(&seat->priority, priority);
    seat->is_fresh = true;
    seat->contested_since = 0;
    /* Low mail goes first only if a look finds it overdue. */
    if (!job.job && priority == TS_PRIORITY_LOW && tsi_mailbox_has_work(&to->mailbox)) {
        seat->lookout.countdown = 1;
        seat->lookout.rough_time = 0;
    }
    withdraw_request(to);
    to->delegated = job;
    tsi_store(&to->assigned, (uintptr_t)seat);
    tsi_pool_wake(to);
}

/* The request keeps its place in the list if no seat is idle. */
static void try_to_satisfy(tsi_remote *remote)
{
    tsi_seat *kept = tsi_seat_kept_by(remote);
    tsi_seat *seat = !kept ? take_any_idle(false) : tsi_seat_take_idle(kept) ? kept : NULL;
    if (seat) {
        tsi_seat_assign(seat, remote, (tsi_taken){0});
    } else if (kept) {
        mark_wanted(kept, remote->wants);
    } else {
        for (unsigned i = 0; i < pool->seat_count; i++) {
            mark_wanted(&pool->seats[i], remote->wants);
        }
    }
    if (!seat) {
        tsi_fence();
        tsi_watch_if_vacant(remote->wants);
    }
}

void tsi_seat_set_keeper(tsi_seat *seat, tsi_remote *keeper)
{
    tsi_remote *former = seat->keeper;
    seat->keeper = keeper;
    tsi_store(&keeper->kept, (uintptr_t)seat);
    if (former) {
        tsi_store(&former->kept, 0);
    }
    if (tsi_load32(&seat->state) == TSI_SEAT_SPINNING) {
        tsi_pool_wake(keeper);
    }
    if (former && former->wants) {
        try_to_satisfy(former); /* any seat will do for it now */
    }
}

void tsi_count_unseated(tsi_thread *thread)
{
    if (!thread->is_counted) {
        tsi_pool_lock();
        set_counted(thread, true);
        tsi_pool_unlock();
    }
}

void tsi_seat_ask(tsi_thread *thread, ts_priority priority)
{
    tsi_remote *remote = thread->remote;
    set_counted(thread, true);
    if (remote->own_seat && !tsi_seat_kept_by(remote)) {
        tsi_seat_set_keeper(remote->own_seat, remote);
    }
    if (tsi_load(&remote->assigned)) {
        return;
    }
    if (!remote->wants) {
        tsi_list_append(&pool->requests, &remote->among_requests);
    }
    remote->wants = remote->wants && remote->wants < priority ? remote->wants : priority;
    try_to_satisfy(remote);
}

tsi_taken tsi_seat_accept(tsi_thread *thread)
{
    tsi_remote *remote = thread->remote;
    tsi_seat *seat = (tsi_seat *)tsi_load(&remote->assigned);
    if (!seat) {
        return (tsi_taken){0};
    }
    tsi_pool_lock();
    const tsi_taken job = remote->delegated;
    tsi_store(&remote->assigned, 0);
    set_counted(thread, false);
    tsi_pool_unlock();
    tsi_thread_sit(thread, seat);
    thread->delegated_priority = job.job ? job.priority : TS_PRIORITY_DEFAULT;
    return job;
}

bool tsi_seat_pick_up(tsi_thread *thread)
{
    tsi_seat_reclaim(thread);
    const tsi_taken unwanted = thread->seat ? (tsi_taken){0} : tsi_seat_accept(thread);
    if (unwanted.job) {
        tsi_pass_on(thread, unwanted);
    }
    return thread->seat != NULL;
}

bool tsi_seat_request(tsi_thread *thread, ts_priority priority)
{
    tsi_seat_reclaim(thread);
    if (!thread->seat) {
        tsi_pool_lock();
        tsi_seat_ask(thread, priority);
        tsi_pool_unlock();
    }
    return tsi_seat_pick_up(thread);
}

bool tsi_seat_await(tsi_thread *thread, ts_priority priority, uint64_t deadline)
{
    tsi_parker *parker = &thread->remote->parker;
    tsi_seat_request(thread, priority);
    for (unsigned seen = tsi_parker_read(parker); !tsi_seat_pick_up(thread) && tsi_os_now() < deadline;
         seen = tsi_parker_read(parker)) {
        tsi_park(parker, seen, deadline);
    }
    return thread->seat != NULL;
}

/* ---- Letting go ---- */

static void wake_drainer_if_drained(void)
{
    if (pool->drainer && tsi_pool_drained()) {
        tsi_waiter_wake(pool->drainer, TS_PRIORITY_DEFAULT);
        pool->drainer = NULL;
    }
}

/* Removes nothing. Leaves the seat marked as the other requests need. */
static tsi_remote *first_request_for(tsi_seat *seat)
{
    tsi_remote *first = NULL;
    if (tsi_load(&seat->wanted)) {
        tsi_store(&seat->wanted, 0);
    }
    TSI_LIST_EACH(node, &pool->requests) {
        if (first && would_take(requester_at(node), seat)) {
            mark_wanted(seat, requester_at(node)->wants);
        } else if (would_take(requester_at(node), seat)) {
            first = requester_at(node);
        }
    }
    return first;
}

void tsi_seat_put_down(tsi_seat *seat)
{
    tsi_remote *heir = first_request_for(seat);
    if (heir) {
        tsi_seat_assign(seat, heir, (tsi_taken){0});
        wake_for_visible_work(); /* the seat may have been spinning, or have come with a job */
    } else {
        put_to_sleep(seat);
    }
    wake_drainer_if_drained();
}

tsi_seat *tsi_seat_detach(tsi_thread *thread)
{
    tsi_remote *remote = thread->remote;
    tsi_seat *assigned = (tsi_seat *)tsi_load(&remote->assigned);
    tsi_seat *seat = assigned ? assigned : thread->seat;
    if (assigned && remote->delegated.job) {
        tsi_queue_push(&tsi_queue_for(remote->delegated.priority)->jobs, remote->delegated.job);
    }
    tsi_store(&remote->assigned, 0);
    withdraw_request(remote);
    tsi_thread_sit(thread, NULL);
    set_counted(thread, true);
    return seat;
}

bool tsi_seat_hand_over(tsi_thread *thread)
{
    tsi_pool_lock();
    tsi_remote *heir = first_request_for(thread->seat);
    if (heir) {
        tsi_seat_assign(tsi_seat_detach(thread), heir, (tsi_taken){0});
    }
    tsi_pool_unlock();
    return heir != NULL;
}

void tsi_stand_down(tsi_thread *thread)
{
    if (!thread->seat && !thread->is_counted) {
        return;
    }
    if (thread->role->is_visitor) {
        tsi_give_up_spare(thread); /* the scheduler may stop from here on */
    }
    tsi_pool_lock();
    tsi_seat *seat = tsi_seat_detach(thread);
    set_counted(thread, false);
    if (seat) {
        tsi_seat_put_down(seat);
    } else {
        wake_drainer_if_drained();
    }
    tsi_pool_unlock();
}

bool tsi_pool_drained(void)
{
    if (tsi_load(&pool->idle) != (size_t)pool->seat_count * TSI_SLEEPER || pool->unseated > 0) {
        return false;
    }
    size_t pending = tsi_load(&pool->unseated_pending);
    for (unsigned i = 0; i < pool->seat_count; i++) {
        pending += tsi_load(&pool->seats[i].pending) + tsi_seat_is_invited(&pool->seats[i]);
    }
    return pending == 0 && !tsi_work_visible();
}
