/* Where a job goes, and which one a seat takes next.
 *
 * A seat's holder puts jobs of normal priority on its deque. Every other job goes to the shared queue
 * of its priority (see pool_queues.c), unless it is for certain threads and goes to their mailbox. A holder takes high
 * before normal before low, and within one priority its mail, its own newest job, the shared queue's oldest, and then a
 * job of another seat.
 *
 * That order alone would starve, so a job that is overdue comes before all of those: see fairness.c. */
#include "scheduler/fairness.h"
#include "scheduler/roles/roles.h"

#include <limits.h>

/* ---- Submitting ---- */

/* Makes room in a full deque by moving its older half to the shared queue. It discards no spent job,
 * because freeing one takes locks that the submitter may hold. */
static void spill(tsi_thread *thread)
{
    tsi_deque *deque = &thread->seat->deque;
    while (tsi_deque_size(deque) > TSI_DEQUE_CAPACITY / 2) {
        tsi_job *job = tsi_deque_take_oldest(deque, TSI_ANY_JOB);
        if (job) {
            tsi_queue_push(&tsi_queue_for(TS_PRIORITY_NORMAL)->jobs, job);
        }
    }
}

/* With more workers than CPUs, each is woken by the last, which first sees whether there is a core for it. */
bool tsi_wake_for(size_t takers)
{
    takers = tsi_the_pool.cpu_limit && takers > 1 ? 1 : takers;
    const size_t idle = tsi_load(&tsi_the_pool.idle);
    return idle >= TSI_SLEEPER && idle % TSI_SLEEPER < takers && tsi_wake_one(takers);
}

/* A deep backlog shows that the threads which are awake or waking do not keep up. */
void tsi_wake_for_backlog(ptrdiff_t backlog)
{
    enum { DEEP = 8 };
    tsi_wake_for(backlog >= DEEP ? SIZE_MAX : backlog > 2 ? (size_t)backlog - 1 : 1);
}

static void share_and_wake(const tsi_thread *thread, tsi_job *job, ts_priority priority)
{
    tsi_queue_job(thread->seat, job, priority);
    if (tsi_any_seat_sleeps()) {
        tsi_wake_for_backlog(tsi_queue_size(&tsi_queue_of(thread->seat, priority)->jobs));
    }
    if (!thread->seat && tsi_nobody_idle()) {
        tsi_watch_if_vacant(priority);
    }
}

TSI_NOINLINE void tsi_enqueue_slowly(tsi_thread *thread, tsi_job *job, ts_priority priority, bool offer)
{
    if (!thread->seat || priority != TS_PRIORITY_NORMAL) {
        share_and_wake(thread, job, priority);
        return;
    }
    while (!tsi_push_and_wake(&thread->seat->deque, job, offer)) {
        spill(thread);
    }
}

void tsi_submit(tsi_thread *thread, tsi_job *job, ts_priority priority) { tsi_enqueue(thread, job, priority, false); }

void tsi_offer(tsi_thread *thread, tsi_job *job, ts_priority priority) { tsi_enqueue(thread, job, priority, true); }

bool tsi_invite(tsi_job *job, ts_priority priority, unsigned index)
{
    const unsigned count = tsi_the_pool.seat_count;
    tsi_seat *seat = &tsi_the_pool.seats[index < count ? index : index % count];
    return tsi_cas(&seat->invitation, TSI_INVITABLE, (uintptr_t)job + priority); /* with the acquire in idle.c */
}

/* A holder looks for jobs before its seat is idle, so one that wakes nobody is not stranded. */
bool tsi_offer_optional(tsi_thread *thread, tsi_job *job, ts_priority priority, bool may_wake)
{
    tsi_seat *seat = thread->seat;
    if (seat && priority != TS_PRIORITY_NORMAL) {
        tsi_queue_job(seat, job, priority);
    } else if (!seat || !tsi_deque_push(&seat->deque, job, true)) {
        tsi_enqueue_slowly(thread, job, priority, true);
        return false;
    }
    if (may_wake && priority == TS_PRIORITY_NORMAL) {
        tsi_fence(); /* as after any submission; a queue's has had one */
    }
    return may_wake && tsi_wake_for(SIZE_MAX);
}

size_t tsi_sleeping_seats(void) { return tsi_load(&tsi_the_pool.idle) / TSI_SLEEPER; }

void tsi_submit_to(tsi_thread *thread, tsi_job *job, ts_priority priority, tsi_place place)
{
    tsi_mailbox *mailbox = place >= TS_AFFINITY_WORKER ? tsi_worker_mailbox((unsigned)place - TS_AFFINITY_WORKER)
                                                       : tsi_dedicated_mailbox((ts_affinity)place);
    if (mailbox) {
        tsi_pending_add(thread, 1); /* until tsi_take_mail */
        TSI_NET_HOOK(if (place != TS_AFFINITY_BACKGROUND) { tsi_net_alert(); });
        if (tsi_mailbox_put(mailbox, job, priority, false, NULL)) {
            tsi_note_core_wanted(priority);
        }
    } else {
        tsi_submit(thread, job, priority);
    }
}

const char *tsi_place_complaint(tsi_place place)
{
    if (place == TS_AFFINITY_BACKGROUND && tsi_scheduler_settings.config.background_workers == 0) {
        return "TS_AFFINITY_BACKGROUND needs background_workers in the scheduler's config";
    }
    return place >= TS_AFFINITY_WORKER + tsi_slot_count() ? "the worker is not below ts_worker_count()" : NULL;
}

bool tsi_pass_on(tsi_thread *thread, tsi_taken taken)
{
    if (tsi_discard_if_spent(thread, taken.job)) {
        return false;
    }
    share_and_wake(thread, taken.job, taken.priority);
    return true;
}

void tsi_pending_add(tsi_thread *thread, ptrdiff_t change)
{
    if (thread->seat) {
        tsi_store(&thread->seat->pending, tsi_load(&thread->seat->pending) + (size_t)change);
    } else {
        tsi_add(&tsi_the_pool.unseated_pending, (size_t)change);
    }
}

/* ---- Taking back ---- */

bool tsi_retract(tsi_thread *thread, tsi_job *job, ts_priority priority)
{
    tsi_seat *seat = thread->seat;
    if (TSI_LIKELY(priority == TS_PRIORITY_NORMAL && seat) &&
        (tsi_deque_pop(&seat->deque, TSI_ONLY_JOB(job)) || tsi_deque_take_oldest(&seat->deque, TSI_ONLY_JOB(job)))) {
        return true;
    }
    return tsi_take_shared(thread->seat, priority, TSI_ONLY_JOB(job)).job != NULL;
}

/* Jobs that wait for their join may stay on a deque for long. One behind them would too, and be in their joiner's way.
 */
void tsi_note_detached(tsi_thread *thread, tsi_job *job)
{
    tsi_seat *seat = thread->seat;
    if (seat && tsi_deque_disown(&seat->deque, job) % TSI_RELATIONS == TSI_LAUNCHED &&
        tsi_deque_pop(&seat->deque, TSI_ANY_JOB)) {
        tsi_pass_on(thread, (tsi_taken){job, TS_PRIORITY_NORMAL, false});
    }
}

/* A task that launches and joins for ever never returns to its worker's loop, which is what would
 * otherwise clear the shared queues of spent jobs. */
void tsi_note_spent(tsi_thread *thread, ts_priority priority)
{
    enum { SWEEP_PERIOD = 256 };
    if (!thread->seat || ++thread->seat->spent < SWEEP_PERIOD) {
        return;
    }
    thread->seat->spent = 0;
    tsi_taken taken;
    do {
        taken = tsi_take_shared(thread->seat, priority, TSI_ANY_JOB);
    } while (taken.job && !tsi_pass_on(thread, taken));
    if (taken.job) {
        tsi_store32(&tsi_queue_of(thread->seat, priority)->age.is_passed_over, true);
    }
}

tsi_job *tsi_retract_owned(tsi_thread *thread, tsi_ownership ownership)
{
    return thread->seat ? tsi_deque_pop(&thread->seat->deque, (tsi_filter){NULL, ownership, ownership}) : NULL;
}

/* ---- Looking ---- */

bool tsi_deques_have_work(void)
{
    for (unsigned i = 0; i < tsi_the_pool.seat_count; i++) {
        if (tsi_deque_size(&tsi_the_pool.seats[i].deque) > 0) {
            return true;
        }
    }
    return false;
}

bool tsi_work_visible(void)
{
    return tsi_deques_have_work() || tsi_shared_work_visible() ||
           (tsi_the_pool.own_queues &&
            (tsi_own_queues_have_work(TS_PRIORITY_HIGH) || tsi_own_queues_have_work(TS_PRIORITY_LOW)));
}

bool tsi_pool_has_more_urgent(ts_priority than)
{
    return (than != TS_PRIORITY_HIGH && tsi_queues_have_work(TS_PRIORITY_HIGH)) ||
           (than == TS_PRIORITY_LOW && (tsi_queues_have_work(TS_PRIORITY_NORMAL) || tsi_deques_have_work()));
}

/* A body of the pool's that has no seat may be waiting for one, or keeping one that has been assigned to it. Without
 * workers, the pool's jobs may have no other thread than that of a main-thread body. */
bool tsi_others_are_ready(const tsi_thread *thread)
{
    if (tsi_has_mail(thread) || tsi_duty_has_work(thread) || tsi_visitor_would_leave(thread)) {
        return true;
    }
    if (thread->seat) {
        return tsi_load(&thread->seat->wanted) || tsi_work_visible();
    }
    return tsi_runs_pool_work(thread) || (tsi_scheduler_settings.config.single_threaded && tsi_work_visible());
}

static inline bool may_start(const tsi_thread *thread, ts_priority priority)
{
    return tsi_priority_allowed(thread, priority) &&
           (!thread->joins.first || (thread->works_for == thread->fiber->owner && !tsi_duty_calls(thread)));
}

bool tsi_may_start(const tsi_thread *thread, ts_priority priority)
{
    return thread->seat && may_start(thread, priority);
}

bool tsi_may_continue(tsi_thread *thread, ts_priority priority)
{
    if (!tsi_takes_shortcuts() || (tsi_point_needs_care(thread, priority) && tsi_should_return(thread, priority)) ||
        TSI_UNLIKELY(!may_start(thread, priority))) {
        return false;
    }
    tsi_store(&thread->seat->priority, priority);
    return true;
}

bool tsi_hand_on(tsi_thread *thread, tsi_job *job, ts_priority priority)
{
    if (thread->joins.first || thread->deferred || !tsi_may_continue(thread, priority)) {
        return false;
    }
    thread->handed = job;
    return true;
}

/* ---- Taking ---- */

tsi_job *tsi_steal_from(tsi_seat *thief, tsi_deque *deque, tsi_filter filter)
{
    tsi_pace_thief(thief, deque);
    tsi_job *job = tsi_deque_steal(deque, filter);
    thief->stolen = job;
    return job;
}

/* A thief tries a few seats, and the next time carries on from there. What it misses, it sees when it spins. */
enum { USUAL_VICTIMS = 3 };

static tsi_job *steal(tsi_seat *thief, tsi_filter filter, bool greedy, unsigned victims)
{
    const unsigned count = tsi_the_pool.seat_count;
    for (unsigned tried = 0; tried < count && tried < victims; tried++) {
        tsi_deque *deque = &tsi_the_pool.seats[thief->victim].deque;
        if (deque != &thief->deque && (greedy ? tsi_deque_size(deque) > 0 : tsi_deque_has_surplus(deque))) {
            tsi_job *job = tsi_steal_from(thief, deque, filter);
            if (job) {
                return job;
            }
        }
        thief->victim = thief->victim + 1 < count ? thief->victim + 1 : 0;
    }
    return NULL;
}

static inline tsi_taken normal(tsi_job *job) { return (tsi_taken){job, TS_PRIORITY_NORMAL, false}; }

tsi_taken tsi_take_mail(tsi_thread *thread, tsi_mailbox *mailbox, size_t priorities)
{
    const tsi_taken taken = tsi_mailbox_take(mailbox, tsi_mail_to_serve(mailbox, priorities));
    if (taken.job && mailbox == &thread->remote->mailbox) {
        thread->stuck_since = 0;
    }
    if (taken.job && !tsi_fiber_resumed_by(taken.job)) {
        tsi_pending_add(thread, -1);
    }
    return taken;
}

static inline tsi_taken take_own_mail(tsi_thread *thread, ts_priority priority)
{
    tsi_mailbox *mailbox = &thread->remote->mailbox;
    const size_t bit = tsi_priority_bit(priority);
    return TSI_UNLIKELY(tsi_load(&mailbox->occupied) & bit) ? tsi_take_mail(thread, mailbox, bit) : (tsi_taken){0};
}

static inline tsi_taken take_normal(tsi_seat *seat, tsi_filter filter, bool greedy, unsigned victims)
{
    tsi_job *job = tsi_deque_pop(&seat->deque, filter);
    job = job ? job : tsi_take_shared(seat, TS_PRIORITY_NORMAL, filter).job;
    return normal(job ? job : steal(seat, filter, greedy, victims));
}

tsi_taken tsi_take_normal_with(tsi_seat *seat, tsi_filter filter, bool steals)
{
    const tsi_taken taken = take_normal(seat, filter, false, steals ? USUAL_VICTIMS : 0);
    return taken.job ? taken : normal(tsi_deque_take_oldest(&seat->deque, filter)); /* the newest may be refused */
}

tsi_taken tsi_take_more_urgent(tsi_seat *seat, ts_priority than)
{
    const tsi_taken high =
        than != TS_PRIORITY_HIGH ? tsi_take_shared(seat, TS_PRIORITY_HIGH, TSI_ANY_JOB) : (tsi_taken){0};
    return high.job || than != TS_PRIORITY_LOW ? high : take_normal(seat, TSI_ANY_JOB, true, UINT_MAX);
}

/* Its own queue first, which spares it a look at the others'. */
static inline bool low_work_waits(const tsi_seat *seat)
{
    return tsi_queue_has_work(&tsi_queue_of(seat, TS_PRIORITY_LOW)->jobs) || tsi_queues_have_work(TS_PRIORITY_LOW);
}

tsi_taken tsi_take_any(tsi_thread *thread, bool greedy)
{
    tsi_seat *seat = thread->seat;
    tsi_taken taken = tsi_take_overdue(thread, true);
    if (!taken.job) {
        taken = take_own_mail(thread, TS_PRIORITY_HIGH);
    }
    if (!taken.job) {
        taken = tsi_take_shared(seat, TS_PRIORITY_HIGH, TSI_ANY_JOB);
    }
    if (!taken.job) {
        taken = take_own_mail(thread, TS_PRIORITY_NORMAL);
    }
    if (!taken.job) {
        taken = take_normal(seat, TSI_ANY_JOB, greedy, USUAL_VICTIMS);
    }
    if (!taken.job && (low_work_waits(seat) || tsi_has_mail(thread))) {
        /* A job that is alone on another deque is more urgent than what would run instead. */
        taken = normal(steal(seat, TSI_ANY_JOB, true, UINT_MAX));
        taken = taken.job ? taken : tsi_take_mail(thread, &thread->remote->mailbox, TSI_ALL_PRIORITIES);
        taken = taken.job ? taken : tsi_take_shared(seat, TS_PRIORITY_LOW, TSI_ANY_JOB);
    }
    if (!taken.job) {
        tsi_lookout_rest(seat);
    }
    return taken;
}

/* ---- Sharing seats ---- */

/* A hand-over costs a wake-up, so two threads that both have mail take turns by time and not by job. */
bool tsi_honour_requests(tsi_thread *thread)
{
    tsi_seat *seat = thread->seat;
    const ts_priority wanted = (ts_priority)tsi_load(&seat->wanted);
    if (TSI_LIKELY(!wanted) || seat->is_fresh) {
        return false;
    }
    const ts_priority of_mail = tsi_mail_priority(thread, TS_PRIORITY_DEFAULT);
    const ts_priority rival = tsi_pool_has_more_urgent(wanted) ? TS_PRIORITY_HIGH : of_mail;
    return (!rival || rival > wanted || tsi_has_had_its_turn(seat, rival)) && tsi_seat_hand_over(thread);
}

/* True if some core is idle, or if a seat that the thread could have is running less urgent work. */
static bool may_go_without_seat(const tsi_thread *thread, ts_priority priority)
{
    const tsi_seat *kept = tsi_seat_kept_by(thread->remote);
    bool may = !tsi_nobody_idle();
    for (const tsi_seat *seat = tsi_the_pool.seats; !may && seat < tsi_the_pool.seats + tsi_the_pool.seat_count;
         seat++) {
        may = (!kept || seat == kept) && (ts_priority)tsi_load(&seat->priority) > priority;
    }
    return may;
}

tsi_job *tsi_await_seat_for_mail(tsi_thread *thread, unsigned seen)
{
    enum { LOOK_AGAIN_NS = 2000000 }; /* since nobody says when a seat turns to less urgent work */
    const ts_priority priority = tsi_mail_priority(thread, TS_PRIORITY_LOW);
    if (tsi_seat_request(thread, priority)) {
        return NULL;
    }
    if (may_go_without_seat(thread, priority)) {
        return tsi_take_mail(thread, &thread->remote->mailbox, TSI_ALL_PRIORITIES).job;
    }
    tsi_thread_park(thread, seen, tsi_os_now() + LOOK_AGAIN_NS);
    return NULL;
}
