/* A helper waits for one piece of work, and takes only the jobs that belong to it.
 *
 * With workers, a visitor is a helper. It borrows an idle seat, since waking a thread costs
 * tens of microseconds, and starts only bodies that must end before its wait does. It stays until they have.
 *
 * Any thread also acts as a helper while a body on it has a join: the wait for a blocking loop, or for work that
 * is running. It serves its latest join. With nothing to take it spins, then steps away from its seat and parks.
 * The body resumes as soon as it is woken, with a seat or without, since it may hold a lock that the seat's
 * present holder wants.
 *
 * A loop's join is exclusive: the thread does not serve its mailbox either. That cannot hang while the loop's
 * chunks keep running. Once the work stalls, it may need this thread, so a body's join lapses into an ordinary
 * suspension. Nobody says when: the thread asks between jobs, and at intervals while it is parked. */
#include "scheduler/fairness.h"
#include "scheduler/lineage.h"
#include "scheduler/roles/roles.h"
#include "scheduler/survey.h"

enum {
    FIRST_POLL_NS = 1000000,
    LONGEST_POLL_NS = 16000000,
    MOST_JOINS_A_THREAD = 64,
};

/* The threads that have a join which is not exclusive. Each may tie up a standby. */
static tsi_atomic joining_threads;
TSI_FORGET_AT_FORK(joining_threads);

static tsi_join *join_at(tsi_node *node) { return TSI_CONTAINER(node, tsi_join, in_thread); }

/* NULL for the wait on the thread's own stack. */
static tsi_fiber *joiner_of(const tsi_join *join) { return join->waiter->fiber; }

/* ---- Joins ---- */

static void push(tsi_thread *thread, tsi_join *join)
{
    join->poll_interval = FIRST_POLL_NS;
    tsi_list_insert_after(&thread->joins, NULL, &join->in_thread);
    tsi_note_latest_join(thread);
}

/* A thousand tasks that await one long one must not become a thousand threads. */
static bool has_room_for_join(const tsi_thread *thread)
{
    enum { SPARE_THREADS = 8 };
    return thread->join_count > 0 ? thread->join_count < MOST_JOINS_A_THREAD
                                  : tsi_load(&joining_threads) < 2 * (size_t)tsi_the_pool.seat_count + SPARE_THREADS;
}

bool tsi_join_begin(tsi_thread *thread, tsi_join *join, tsi_mobility mobility)
{
    const tsi_role *role = thread->role;
    if (join->exclusive ? !role->can_be_replaced && !role->mailbox
                        : !role->can_be_replaced || mobility == TSI_MIGRATES || !has_room_for_join(thread)) {
        return false;
    }
    if (!join->exclusive && thread->join_count++ == 0) {
        tsi_add(&joining_threads, 1);
    }
    push(thread, join);
    return true;
}

void tsi_join_end(tsi_thread *thread, tsi_join *join)
{
    const bool is_saved = joiner_of(join) && joiner_of(join)->role != thread->role;
    tsi_list_remove(is_saved ? &thread->saved_joins : &thread->joins, &join->in_thread);
    tsi_note_latest_join(thread);
    if (joiner_of(join) && !join->exclusive && --thread->join_count == 0) {
        tsi_subtract(&joining_threads, 1);
    }
}

static void lapse(tsi_thread *thread, tsi_join *join)
{
    tsi_fiber *joiner = joiner_of(join);
    tsi_join_end(thread, join);
    joiner->join = NULL;
    thread->suspended[tsi_priority_index(joiner->priority)] += joiner->is_resident;
    join->lapsed(join);
}

static bool has_stalled(const tsi_thread *thread, const tsi_join *join)
{
    const tsi_progress progress = join->progress(join);
    return progress == TSI_STALLED || (progress == TSI_POLLING && (tsi_has_mail(thread) || tsi_duty_has_work(thread) ||
                                                                   tsi_visitor_would_leave(thread)));
}

static bool must_lapse(const tsi_thread *thread, const tsi_join *join)
{
    return joiner_of(join) && !tsi_waiter_woken(join->waiter) && has_stalled(thread, join);
}

/* True if any did. */
static bool lapse_stalled_joins(tsi_thread *thread)
{
    bool any = false;
    for (tsi_node *node = thread->joins.first, *next; node; node = next) {
        next = node->next;
        if (must_lapse(thread, join_at(node))) {
            lapse(thread, join_at(node));
            any = true;
        }
    }
    return any;
}

/* A join is open if the thread serves its mailbox and its duty during it. A visitor's own join cannot lapse, since
 * there is no body to suspend. If that is exclusive, it is open for as long as its loop is stalled. */
static bool serves_mailbox(const tsi_thread *thread, const tsi_join *join)
{
    return !join->exclusive || (!joiner_of(join) && has_stalled(thread, join));
}

/* ---- Finding jobs ---- */

static bool helps(const tsi_thread *thread, const tsi_join *join)
{
    return join->owner && !thread->role->mailbox && !tsi_waiter_woken(join->waiter) &&
           (join->exclusive || !tsi_duty_calls(thread));
}

static tsi_filter parts_of(const tsi_join *join)
{
    return (tsi_filter){NULL, join->owner, join->owner + (join->exclusive ? TSI_NESTED_LOOP : TSI_PART)};
}

static bool is_in_recursion(const tsi_join *join)
{
    const tsi_owner joiner = joiner_of(join)->owner;
    const tsi_ticks now = tsi_ticks_now();
    return tsi_is_recursing(joiner, now) || tsi_is_recursing(join->owner, now) ||
           (tsi_origin_of(joiner) && tsi_origin_of(join->owner)); /* too young to have been seen at a look */
}

/* A task that the work has launched may outlast it, and may be about to be detached. So it is left to an idle thread if
 * there is one, unless it is to be stolen in a recursion. It is never started by a visitor, or in the way of a more
 * urgent joiner. */
static bool may_start_launched(const tsi_thread *thread, const tsi_join *join, bool as_descendant)
{
    return !join->exclusive && !thread->role->is_visitor && join->priority != TS_PRIORITY_HIGH &&
           (tsi_nobody_idle() || (as_descendant && is_in_recursion(join)));
}

static tsi_taken unless_detached(tsi_thread *thread, tsi_taken taken)
{
    if (taken.job && taken.job->ownership % TSI_RELATIONS == TSI_LAUNCHED && taken.job->type->is_detached(taken.job)) {
        taken.job->ownership = TSI_NO_OWNER;
        tsi_pass_on(thread, taken);
        taken.job = NULL;
    }
    return taken;
}

/* The oldest job of that seat, if it comes of the joined work through any number of thieves. */
static tsi_taken take_descendant(tsi_thread *thread, const tsi_join *join, unsigned seat)
{
    tsi_deque *deque = &tsi_the_pool.seats[seat].deque;
    const tsi_ownership oldest = tsi_deque_oldest_ownership(deque);
    const bool is_related =
        tsi_priority_allowed(thread, TS_PRIORITY_NORMAL) &&
        tsi_descends_from(oldest, join->owner, join->exclusive ? TSI_NESTED_LOOP : TSI_LAUNCHED) &&
        (join->exclusive || may_start_launched(thread, join, true) || tsi_descends_from(oldest, join->owner, TSI_PART));
    tsi_job *job = is_related ? tsi_steal_from(thread->seat, deque, (tsi_filter){NULL, oldest, oldest}) : NULL;
    return unless_detached(thread, (tsi_taken){job, TS_PRIORITY_NORMAL, false});
}

static tsi_taken take_part(tsi_thread *thread, const tsi_join *join, bool steals)
{
    tsi_taken taken = tsi_take_shared(thread->seat, TS_PRIORITY_HIGH, parts_of(join));
    if (!taken.job && tsi_priority_allowed(thread, TS_PRIORITY_NORMAL)) {
        tsi_filter filter = parts_of(join);
        filter.highest = may_start_launched(thread, join, false) ? join->owner + TSI_LAUNCHED : filter.highest;
        taken = unless_detached(thread, tsi_take_normal_with(thread->seat, filter, steals));
    }
    if (!taken.job && tsi_priority_allowed(thread, TS_PRIORITY_LOW)) {
        taken = tsi_take_shared(thread->seat, TS_PRIORITY_LOW, parts_of(join));
    }
    return taken;
}

/* For a job of others that needs this seat. Returns it if the thread may run it, and otherwise delegates it. */
static tsi_job *serve_other(tsi_thread *thread, const tsi_join *join, tsi_taken taken, ts_priority of_mail)
{
    if (taken.is_mail || (helps(thread, join) && tsi_priority_allowed(thread, taken.priority) &&
                          tsi_filter_accepts(parts_of(join), taken.job, taken.job->ownership))) {
        return tsi_start_on_seat(thread->seat, taken);
    }
    if (!tsi_delegate(thread, taken, of_mail)) {
        tsi_pass_on(thread, taken);
    }
    return NULL;
}

/* Overdue work matters only if the thread has some of its own: otherwise it is about to give the seat up. */
static tsi_job *find_job(tsi_thread *thread, const tsi_join *join, bool open)
{
    tsi_seat *seat = thread->seat;
    const ts_priority of_mail = open ? tsi_mail_priority(thread, TS_PRIORITY_DEFAULT) : TS_PRIORITY_DEFAULT;
    const bool ran_low = tsi_load(&seat->priority) == TS_PRIORITY_LOW;
    const ts_priority to_beat = of_mail ? of_mail : ran_low ? TS_PRIORITY_LOW : TS_PRIORITY_NORMAL;
    const bool is_pool_busy = tsi_nobody_idle();
    const bool may_look = is_pool_busy && !seat->is_fresh;
    const bool has_job_in_sight = of_mail || (is_pool_busy && tsi_pool_has_more_urgent(to_beat));
    tsi_taken other = may_look && has_job_in_sight ? tsi_take_overdue(thread, open) : (tsi_taken){0};
    if (!other.job && is_pool_busy) {
        other = tsi_take_more_urgent(seat, to_beat);
    }
    const tsi_taken part =
        other.job || of_mail || !helps(thread, join) ? (tsi_taken){0} : take_part(thread, join, !join->seat);
    if (part.job && may_look) {
        other = tsi_take_overdue(thread, open);
    }
    seat->lookout.overdue.kind = TSI_NO_SOURCE;
    if (!other.job) {
        return tsi_start_on_seat(seat,
                                 of_mail ? tsi_take_mail(thread, &thread->remote->mailbox, TSI_ALL_PRIORITIES) : part);
    }
    if (part.job) {
        tsi_offer(thread, part.job, part.priority);
    }
    return serve_other(thread, join, other, of_mail);
}

static tsi_job *resume_joiner(tsi_thread *thread, tsi_fiber *joiner)
{
    if (!tsi_mailbox_remove(joiner->destination, &joiner->resume)) {
        return NULL; /* its waker has yet to put it there */
    }
    if (thread->role->mailbox || !tsi_seat_request(thread, joiner->priority)) {
        tsi_count_unseated(thread);
        return &joiner->resume;
    }
    return tsi_start_on_seat(thread->seat, (tsi_taken){&joiner->resume, joiner->priority, true});
}

/* In this order: the joiner itself, work of others that needs this seat, the mailbox, and the joined work. */
static tsi_job *next_job(tsi_thread *thread)
{
    while (thread->joins.first && must_lapse(thread, join_at(thread->joins.first))) {
        lapse(thread, join_at(thread->joins.first));
    }
    if (!thread->joins.first) {
        return thread->role->next_job(thread);
    }
    const tsi_join *join = join_at(thread->joins.first);
    if (joiner_of(join) && tsi_waiter_woken(join->waiter)) {
        return resume_joiner(thread, joiner_of(join));
    }
    const bool open = serves_mailbox(thread, join);
    if (tsi_seat_pick_up(thread)) {
        tsi_honour_requests(thread);
    }
    if (!thread->seat || (open && tsi_duty_has_work(thread) && !thread->seat->is_fresh)) {
        return NULL;
    }
    tsi_job *job = find_job(thread, join, open);
    if (!job && thread->seat && open && tsi_has_mail(thread)) { /* the other job went elsewhere, or found no thread */
        job = tsi_start_on_seat(thread->seat, tsi_take_mail(thread, &thread->remote->mailbox, TSI_ALL_PRIORITIES));
    }
    return job;
}

/* ---- Idling ---- */

/* A visitor that lacks a stack leaves the work to others. */
static bool secure_stack(tsi_thread *thread)
{
    thread->spare = thread->spare ? thread->spare : tsi_fiber_take(thread->seat);
    if (!thread->spare) {
        tsi_stand_down(thread);
    }
    return thread->spare != NULL;
}

static bool borrow(tsi_thread *thread, tsi_join *join)
{
    if (!join->may_borrow || !thread->role->is_visitor || thread->seat || !helps(thread, join)) {
        return false;
    }
    join->may_borrow = false;
    return tsi_seat_borrow(thread) && secure_stack(thread);
}

/* How long to keep the seat from work that stays in sight and is not this join's. A body that gives its seat up
 * costs two wake-ups, and then for a moment one thread too many. In a large recursion, many would queue to do that. */
static uint64_t patience_for(const tsi_join *join)
{
    enum { WHILE_OTHERS_WAKE_NS = 200000, BODY_NS = 40000, VISITOR_NS = 2000, FOR_EACH_SEAT_NS = 3000 };
    const uint64_t in_recursion = join->seat ? (uint64_t)tsi_the_pool.seat_count * FOR_EACH_SEAT_NS : 0;
    if (!tsi_nobody_idle() || in_recursion > WHILE_OTHERS_WAKE_NS) {
        return WHILE_OTHERS_WAKE_NS;
    }
    return !joiner_of(join) ? VISITOR_NS : in_recursion > BODY_NS ? in_recursion : BODY_NS;
}

static bool may_spin(const tsi_thread *thread, const tsi_join *join, unsigned seen)
{
    return tsi_parker_read(&thread->remote->parker) == seen && !tsi_load(&thread->seat->wanted) &&
           helps(thread, join) && !must_lapse(thread, join);
}

static bool is_in_the_way(void) { return tsi_nobody_idle() && tsi_queues_have_work(TS_PRIORITY_HIGH); }

/* Where the work is known to have started, the helper looks only there at first, and disturbs no other seat. */
static tsi_job *spin_at_its_seat(tsi_thread *thread, const tsi_join *join, unsigned seen)
{
    enum { LOOKS = 6, GAP_NS = 800 };
    for (int look = 0; join->seat && look < LOOKS && !is_in_the_way() && may_spin(thread, join, seen); look++) {
        const bool has_surplus = tsi_deque_has_surplus(&tsi_the_pool.seats[join->seat - 1].deque);
        const tsi_taken taken = has_surplus ? take_descendant(thread, join, join->seat - 1) : (tsi_taken){0};
        if (taken.job) {
            return tsi_start_on_seat(thread->seat, taken);
        }
        tsi_pause_for(GAP_NS, &thread->remote->parker, seen);
    }
    return NULL;
}

static tsi_job *spin_for_part(tsi_thread *thread, const tsi_join *join, unsigned seen)
{
    const tsi_parker *parker = &thread->remote->parker;
    tsi_job *first = spin_at_its_seat(thread, join, seen);
    uint64_t in_sight_since = 0;
    for (tsi_spin spin = tsi_spin_begin(thread->seat); !first && may_spin(thread, join, seen);) {
        const tsi_sighting sighting = tsi_spin_step(&spin, parker, seen);
        if (sighting == TSI_SAW_NOTHING) {
            in_sight_since = 0;
            continue;
        }
        const tsi_taken taken = take_descendant(thread, join, spin.seat);
        tsi_job *job = tsi_start_on_seat(thread->seat, taken.job ? taken : take_part(thread, join, false));
        if (job || sighting == TSI_SAW_ENOUGH || is_in_the_way()) {
            return job;
        }
        const uint64_t now = tsi_os_now();
        in_sight_since = in_sight_since ? in_sight_since : now;
        if (now - in_sight_since > patience_for(join)) {
            break;
        }
    }
    return first;
}

static void park(tsi_thread *thread, tsi_join *join, unsigned seen)
{
    if (!joiner_of(join) && !join->exclusive) {
        tsi_thread_park(thread, seen, TSI_FOREVER);
        return;
    }
    const uint64_t deadline = tsi_os_now() + join->poll_interval;
    join->poll_interval *= join->poll_interval < LONGEST_POLL_NS ? 2 : 1;
    const bool is_blocked = join->exclusive && join->progress(join) == TSI_BLOCKED;
    if (is_blocked) {
        tsi_thread_blocks(thread);
    }
    tsi_thread_park(thread, seen, deadline);
    if (is_blocked) {
        tsi_thread_unblocks(thread);
    }
}

/* In this order: serves the duty, gets a seat for mail or for the joined work, spins, steps away, and parks. */
static tsi_job *idle(tsi_thread *thread, unsigned seen)
{
    tsi_join *join = join_at(thread->joins.first);
    if (joiner_of(join) && tsi_waiter_woken(join->waiter)) {
        tsi_thread_park(thread, seen, tsi_os_now() + FIRST_POLL_NS);
        return NULL;
    }
    const bool open = serves_mailbox(thread, join);
    const tsi_node *latest = thread->joins.first;
    const bool served_duty = open && tsi_serve_duty(thread);
    if (thread->joins.first != latest) {
        return NULL; /* the duty blocked this thread, and the joiner has left it: see blocking.c */
    }
    if (open && tsi_has_mail(thread)) {
        return thread->seat ? NULL : tsi_await_seat_for_mail(thread, seen);
    }
    join->may_borrow = join->may_borrow || served_duty;
    if (borrow(thread, join) || served_duty) {
        return NULL;
    }
    tsi_job *job = thread->seat ? spin_for_part(thread, join, seen) : NULL;
    if (job || tsi_parker_read(&thread->remote->parker) != seen || tsi_waiter_woken(join->waiter) ||
        lapse_stalled_joins(thread)) {
        return job;
    }
    if (!tsi_seat_kept_by(thread->remote) || tsi_step_away(thread) == TS_OK) {
        tsi_stand_down(thread);
    } else if (!join->exclusive) {
        lapse(thread, join);
        return NULL;
    }
    park(thread, join, seen);
    return NULL;
}

/* ---- Outside threads ---- */

static bool should_leave(tsi_thread *thread)
{
    return tsi_visit_is_over(thread) && thread->resident_bodies == 0 && !thread->handed;
}

/* Every seat may be held by a body that wants a lock of the caller's, so a loop can start without one. */
static bool may_start_first(tsi_thread *thread, tsi_join *join)
{
    if (join->first_only_submits && tsi_duty_calls(thread)) {
        tsi_count_unseated(thread); /* so that the thread's own work need not wait for a worker to submit it */
        return secure_stack(thread);
    }
    if (!join->exclusive) {
        return borrow(thread, join);
    }
    join->may_borrow = false;
    if (!tsi_seat_borrow(thread)) {
        tsi_seat_await(thread, join->first_priority, tsi_os_now() + TSI_LOOP_PATIENCE_NS);
    }
    return secure_stack(thread);
}

static void visit(tsi_thread *thread, tsi_join *join)
{
    if (!join->waiter) {
        while (tsi_serve_duty(thread) && !thread->is_yielding) {
        }
        return;
    }
    join->may_borrow = true;
    push(thread, join);
    const tsi_taken first = {join->first, join->first_priority, false};
    if (first.job && may_start_first(thread, join)) {
        thread->handed = thread->seat ? tsi_start_on_seat(thread->seat, first) : first.job;
    } else if (first.job) {
        tsi_pass_on(thread, first);
    }
    tsi_serve(thread);
    tsi_join_end(thread, join);
}

const tsi_role tsi_helper_role = {
    .next_job = next_job,
    .idle = idle,
    .should_leave = should_leave,
    .visit = visit,
    .resumes_own_bodies = true,
    .can_be_replaced = true,
    .is_visitor = true,
};
