/* No ready job waits long, whatever keeps the seats busy.
 *
 * All work passes points: between jobs, chunks, members, nodes and in-line joins. At each it gives way to more urgent
 * work. At one in `stride` the seat also looks at the clock, and the stride follows the pace of the points, so that
 * looks are some tens of microseconds apart. A look finds the source whose oldest job is furthest past its limit:
 * TSI_EQUAL_US for work of the running priority, and TSI_LOWER_US for less urgent work.
 *
 * Jobs carry no time. The ages of the queues and deques come from survey.c, and a mailbox's reader keeps its own.
 *
 * One job at each turn would be no share of the time. So a seat that has taken an overdue job of the running priority
 * keeps to such work, and to what that makes ready, for a *slice* of SLICE_US.
 *
 * Work that can, returns to the loop, which takes the overdue job. A body that cannot lends its seat to another thread,
 * since the job may want a lock that the body holds. That costs a thread, so it is sparing with a backlog: jobs that
 * waited behind others of their source. While too many threads have lent their seats, it leaves a backlog to work that
 * can return. It all but ignores the jobs that a fork-and-join recursion has left on its deque.
 *
 * Without workers, time is the count of looks, so that a schedule repeats. */
#include "scheduler/fairness.h"

#include "scheduler/hooks.h"
#include "scheduler/roles/roles.h"
#include "scheduler/survey.h"

enum {
    HIGHER_US = 120,        /* only where there are no points: see seats/vacancy.c */
    LENDING_DELAY_US = 400, /* so that work which can return does so first */
    OTHER_WORK_US = 20000,
    CORE_WANTED_US = 400, /* several looks */
    SLICE_US = 400,
    SHORT_GAP_US = 25, /* between looks: the stride doubles */
    LONG_GAP_US = 100, /* it starts again from 1 */
    SERIAL_LOOK_US = TSI_EQUAL_US / 2,
};

static struct {
    _Alignas(TSI_CACHE_LINE) tsi_atomic32 other_work_seen; /* about when work that is not low last looked */
    tsi_atomic32 high_work_woken;                          /* when a parked thread was last woken for such work */
    _Alignas(TSI_CACHE_LINE) tsi_atomic32 spared_since;    /* when a recursion's job was first left in a queue */
    tsi_atomic32 serial_time;
} fairness;

static tsi_pool *const pool = &tsi_the_pool;

void tsi_fairness_start(void)
{
    tsi_store32(&fairness.other_work_seen, 0);
    tsi_store32(&fairness.high_work_woken, 0);
    tsi_store32(&fairness.spared_since, 0);
    tsi_store32(&fairness.serial_time, 0);
    tsi_survey_start();
}

/* ---- Time ---- */

static bool is_serial(void) { return tsi_scheduler_settings.config.single_threaded; }

static tsi_ticks ticks_of_clock(void) { return (tsi_ticks)(tsi_os_now() / 1000) | 1; }

tsi_ticks tsi_ticks_now(void) { return is_serial() ? tsi_load32(&fairness.serial_time) | 1 : ticks_of_clock(); }

static tsi_ticks limit_for(ts_priority waiting, ts_priority running)
{
    return tsi_scheduler_settings.nothing_is_overdue ? INT32_MAX : waiting > running ? TSI_LOWER_US : TSI_EQUAL_US;
}

bool tsi_has_had_its_turn(tsi_seat *seat, ts_priority priority)
{
    const tsi_ticks now = tsi_ticks_now();
    seat->contested_since = seat->contested_since ? seat->contested_since : now;
    return tsi_elapsed(seat->contested_since, now) >= limit_for((ts_priority)tsi_load(&seat->wanted), priority);
}

tsi_ticks tsi_last_look(const tsi_seat *seat)
{
    return seat->lookout.last_look && !seat->lookout.has_rested ? seat->lookout.last_look : tsi_ticks_now();
}

uint64_t tsi_time_until_due(tsi_ticks since, ts_priority waiting, ts_priority running)
{
    const tsi_ticks limit = waiting < running ? HIGHER_US : limit_for(waiting, running);
    const tsi_ticks age = tsi_elapsed(since, tsi_ticks_now());
    return age < limit ? (uint64_t)(limit - age) * 1000 : 0;
}

static tsi_ticks age_of_mail(tsi_mailbox *mailbox, size_t index, tsi_ticks now)
{
    if (!tsi_load32(&mailbox->since[index])) {
        tsi_store32(&mailbox->since[index], now);
    }
    return tsi_elapsed(tsi_load32(&mailbox->since[index]), now);
}

size_t tsi_mail_to_serve(tsi_mailbox *mailbox, size_t priorities)
{
    const size_t occupied = tsi_load(&mailbox->occupied) & priorities;
    const size_t lower = occupied & (occupied - 1);
    if (lower && is_serial()) {
        tsi_add32(&fairness.serial_time, SERIAL_LOOK_US / 2);
    }
    for (size_t index = 1; lower >> index; index++) {
        if (lower >> index & 1 &&
            age_of_mail(mailbox, index, tsi_ticks_now()) >= limit_for(tsi_priority_at(index), TS_PRIORITY_HIGH)) {
            return (size_t)1 << index;
        }
    }
    return priorities;
}

/* ---- Looking ---- */

typedef struct search {
    tsi_ticks now;
    ts_priority running;
    bool would_lend;
    tsi_ticks gap; /* since the seat's last look */
    tsi_ticks most_late;
    tsi_source found;
} search;

/* Each loan may keep a thread for as long as its job runs. */
bool tsi_can_spare_a_thread(bool is_urgent)
{
    return tsi_load(&pool->lenders) < pool->seat_count * (is_urgent ? 3U : 1U);
}

static void consider(search *self, tsi_source source, tsi_ticks age, bool is_backlog)
{
    if (self->would_lend && is_backlog && !tsi_can_spare_a_thread(source.kind == TSI_QUEUE)) {
        return; /* it would stay the latest, and hide every other source */
    }
    const bool is_lower = source.priority > self->running;
    tsi_ticks limit = limit_for(source.priority, self->running) + (self->would_lend ? LENDING_DELAY_US : 0);
    if (self->would_lend && source.kind == TSI_DEQUE && tsi_is_in_recursion(&source.seat->deque_age, self->now)) {
        limit = TSI_RECURSION_US;
    } else if (!is_lower && !is_backlog && self->gap >= limit) {
        limit = 0; /* it has only just been noticed, but may have waited that long */
    } else if (self->would_lend && is_backlog && source.kind == TSI_DEQUE &&
               !tsi_deque_has_offer(&source.seat->deque)) {
        limit = TSI_LOWER_US; /* most likely the body will join it */
    }
    age += self->gap < age ? self->gap : age; /* as it will be at the next look */
    if (age >= limit && age - limit + 1 > self->most_late) {
        self->most_late = age - limit + 1;
        self->found = source;
        self->found.is_backlog = is_backlog;
    }
}

static tsi_age *age_of(tsi_source source)
{
    return source.kind == TSI_DEQUE ? &source.seat->deque_age : &source.queue->age;
}

static void consider_pools(search *self, tsi_source source)
{
    const tsi_age *age = age_of(source);
    const tsi_ticks since = tsi_load32(&age->since);
    if (since) {
        consider(self, source, tsi_elapsed(since, self->now), tsi_load32(&age->is_backlog));
    }
}

bool tsi_look_is_due(tsi_seat *seat)
{
    tsi_lookout *lookout = &seat->lookout;
    if (lookout->stride < TSI_LONGEST_STRIDE || lookout->overdue.kind != TSI_NO_SOURCE || is_serial() ||
        tsi_rough_now() - lookout->rough_time >= (uint64_t)SHORT_GAP_US * 1000) {
        lookout->countdown = 0; /* work that cannot look may pass any number of points */
        return true;
    }
    lookout->countdown = lookout->stride;
    return false;
}

/* Reads the clock, and sets the seat's next look. Returns the time since its last. */
static tsi_ticks pace(tsi_lookout *lookout)
{
    if (is_serial()) {
        tsi_add32(&fairness.serial_time, SERIAL_LOOK_US);
    }
    const tsi_ticks now = tsi_ticks_now();
    const tsi_ticks gap = is_serial() ? 0 : tsi_elapsed(lookout->last_look, now);
    if (gap > LONG_GAP_US || !lookout->last_look) {
        lookout->stride = is_serial() ? TSI_LONGEST_STRIDE : 1;
    } else if (gap < SHORT_GAP_US && lookout->stride < TSI_LONGEST_STRIDE) {
        lookout->stride *= 2;
    }
    lookout->countdown = lookout->stride;
    lookout->last_look = now;
    lookout->rough_time = tsi_rough_now();
    const bool has_rested = lookout->has_rested;
    lookout->has_rested = false;
    return has_rested ? 0 : gap;
}

/* Before or after. An event is never cleared, and so is near again for that long each time the ticks wrap. */
static bool is_within(const tsi_atomic32 *event, tsi_ticks now, tsi_ticks span)
{
    const tsi_ticks time = tsi_load32(event);
    return time && now - time + span < 2 * span;
}

static void note_other_work(tsi_ticks now)
{
    if (!is_within(&fairness.other_work_seen, now, OTHER_WORK_US / 8)) {
        tsi_store32(&fairness.other_work_seen, now);
    }
}

void tsi_note_core_wanted(ts_priority priority)
{
    const tsi_ticks now = ticks_of_clock();
    if (priority == TS_PRIORITY_HIGH) {
        tsi_store32(&fairness.high_work_woken, now);
    }
    if (priority != TS_PRIORITY_LOW) {
        note_other_work(now);
    }
}

/* The OS knows nothing of priorities, and may leave a thread with urgent work waiting for this one's core for
 * milliseconds. So low work offers its core at each look, for as long as other work has lately run. Normal work may be
 * a frame, and another process may take what it offers. So it does that only just after a wake-up for high work. */
static void offer_core(ts_priority running, tsi_ticks now)
{
    if (is_serial()) {
        return;
    }
    if (running != TS_PRIORITY_LOW) {
        note_other_work(now);
    }
    if (running == TS_PRIORITY_LOW
            ? is_within(&fairness.other_work_seen, now, OTHER_WORK_US)
            : running == TS_PRIORITY_NORMAL && is_within(&fairness.high_work_woken, now, CORE_WANTED_US)) {
        tsi_os_yield();
    }
}

static tsi_source look(tsi_thread *thread, ts_priority running, bool with_mail, bool would_lend)
{
    tsi_lookout *lookout = &thread->seat->lookout;
    const tsi_ticks gap = pace(lookout);
    search self = {.now = lookout->last_look, .running = running, .would_lend = would_lend, .gap = gap};
    tsi_survey_if_due(self.now);
    tsi_mailbox *mailbox = &thread->remote->mailbox;
    if (thread->sorts != tsi_load32(&tsi_the_survey.sorts) && tsi_mailbox_has_work(mailbox)) {
        thread->sorts = tsi_load32(&tsi_the_survey.sorts);
        tsi_mailbox_sort(mailbox);
    }
    for (size_t i = 0; i < TSI_PRIORITIES; i++) {
        const ts_priority priority = tsi_priority_at(i);
        consider_pools(&self, (tsi_source){.kind = TSI_QUEUE, .priority = priority, .queue = tsi_queue_for(priority)});
        if (tsi_own_queues_are_in_use(priority)) {
            tsi_pool_queue *oldest = tsi_own_queue(priority, tsi_load32(&tsi_the_survey.oldest_own_queues[i]));
            consider_pools(&self, (tsi_source){.kind = TSI_QUEUE, .priority = priority, .queue = oldest});
        }
        if (with_mail && tsi_load(&mailbox->occupied) >> i & 1) {
            const tsi_source mail = {.kind = TSI_MAIL, .priority = priority};
            consider(&self, mail, age_of_mail(mailbox, i, self.now), false);
        }
    }
    tsi_seat *oldest = &pool->seats[tsi_load32(&tsi_the_survey.oldest_deque)];
    consider_pools(&self, (tsi_source){.kind = TSI_DEQUE, .priority = TS_PRIORITY_NORMAL, .seat = oldest});
    if (running != TS_PRIORITY_LOW || !tsi_pool_has_more_urgent(running)) {
        offer_core(running, self.now);
    }
    return self.found;
}

/* ---- Taking ---- */

/* Who would run a job: the seat's holder, or another thread, of which there may be few to spare. */
typedef enum taker { HOLDER, BORROWER, SCARCE_BORROWER } taker;

/* A job that only offers help needs no thread of its own. */
static bool is_left_to_others(tsi_job *job, taker by, tsi_ticks now)
{
    if (job->type->is_optional) {
        return by != HOLDER;
    }
    if (job->ownership % TSI_RELATIONS != TSI_LAUNCHED || job->type->is_detached(job) ||
        !(by == SCARCE_BORROWER || tsi_is_recursing(tsi_owner_in(job->ownership), now))) {
        return false;
    }
    const tsi_ticks since = tsi_load32(&fairness.spared_since);
    const bool is_left = tsi_elapsed(since, now) < TSI_RECURSION_US;
    tsi_store32(&fairness.spared_since, !is_left ? 0 : since ? since : now);
    return is_left;
}

/* The oldest job that is not spent, nor left to others. Those go to the back of the shared queue, so that they hide
 * none. */
static tsi_taken take_oldest(tsi_thread *thread, tsi_source source, taker by)
{
    enum { MOST_PASSED = 256 };
    const tsi_ticks now = tsi_ticks_now();
    const tsi_job *first_passed = NULL;
    for (unsigned passed = 0; passed < MOST_PASSED;) {
        const tsi_taken taken =
            source.kind == TSI_QUEUE
                ? tsi_take_from(source.queue, source.priority, TSI_ANY_JOB, true)
                : (tsi_taken){tsi_deque_steal(&source.seat->deque, TSI_ANY_JOB), TS_PRIORITY_NORMAL, false};
        if (taken.job && tsi_discard_if_spent(thread, taken.job)) {
            continue;
        }
        if (!taken.job || !is_left_to_others(taken.job, by, now)) {
            return taken;
        }
        tsi_pass_on(thread, taken);
        passed = taken.job == first_passed ? MOST_PASSED : passed + 1;
        first_passed = first_passed ? first_passed : taken.job;
    }
    return (tsi_taken){0};
}

static tsi_taken take_from(tsi_thread *thread, tsi_source source, ts_priority running, taker by)
{
    if (source.kind == TSI_MAIL) {
        return tsi_take_mail(thread, &thread->remote->mailbox, tsi_priority_bit(source.priority));
    }
    if (source.kind == TSI_NO_SOURCE || !tsi_load32(&age_of(source)->since)) {
        return (tsi_taken){0};
    }
    tsi_store32(&age_of(source)->since, 0);
    tsi_store32(&age_of(source)->is_passed_over, false);
    const tsi_taken taken = take_oldest(thread, source, by);
    if (taken.job && !taken.job->type->is_optional && source.priority == running && !is_serial()) {
        tsi_seat *seat = thread->seat;
        seat->lookout.slice = (tsi_time_slice){source, tsi_ticks_now(), tsi_load(&seat->deque.bottom)};
    }
    return taken;
}

/* What the slice has put on the deque comes first, and then the shared queue. */
tsi_taken tsi_take_in_slice(tsi_thread *thread)
{
    tsi_seat *seat = thread->seat;
    tsi_time_slice *slice = &seat->lookout.slice;
    const ts_priority priority = slice->source.priority;
    const ts_priority wanted = (ts_priority)tsi_load(&seat->wanted);
    const taker by = wanted ? BORROWER : HOLDER;
    tsi_taken taken = {.priority = TS_PRIORITY_NORMAL};
    if (tsi_elapsed(slice->began, tsi_ticks_now()) < SLICE_US && !(wanted && wanted < priority) &&
        !tsi_more_urgent_mail(thread, priority) && !tsi_pool_has_more_urgent(priority)) {
        if (priority == TS_PRIORITY_NORMAL && (ptrdiff_t)(tsi_load(&seat->deque.bottom) - slice->bottom) > 0) {
            taken.job = tsi_deque_pop(&seat->deque, TSI_ANY_JOB);
        }
        const tsi_source queue = {.kind = TSI_QUEUE,
                                  .priority = priority,
                                  .queue = slice->source.queue ? slice->source.queue : tsi_queue_for(priority)};
        taken = taken.job ? taken : take_oldest(thread, queue, by);
        if (!taken.job && slice->source.kind == TSI_DEQUE && tsi_deque_has_offer(&slice->source.seat->deque)) {
            taken = take_oldest(thread, slice->source, by);
        }
    }
    slice->source.kind = taken.job ? slice->source.kind : TSI_NO_SOURCE;
    return taken;
}

/* ---- Points ---- */

/* A point that needs care may not have been counted. */
static bool is_time_to_look(tsi_seat *seat) { return seat->lookout.countdown <= 0 || tsi_count_point(seat); }

/* Work that is more urgent than the last job goes first, and the look is repeated after it. A caller without workers
 * may start only one job on each visit, so there the seat's last job says nothing. Nor does it for a thread that has
 * come back for its mail: with an urgent resident it would delegate the other job, lose the seat, and never get to the
 * mail. */
tsi_taken tsi_take_overdue_after_all(tsi_thread *thread, bool with_mail)
{
    tsi_seat *seat = thread->seat;
    ts_priority running = tsi_more_urgent((ts_priority)tsi_load(&seat->priority), TS_PRIORITY_LOW);
    running = seat->is_fresh && (is_serial() || (with_mail && tsi_has_mail(thread))) ? TS_PRIORITY_HIGH : running;
    tsi_source source = seat->lookout.overdue;
    if (source.kind == TSI_NO_SOURCE) {
        source = look(thread, running, with_mail, false);
    }
    seat->lookout.overdue.kind = TSI_NO_SOURCE;
    seat->lookout.countdown = seat->lookout.stride;
    if (source.kind == TSI_NO_SOURCE || (source.kind == TSI_MAIL && !with_mail)) {
        return (tsi_taken){0};
    }
    if ((with_mail && tsi_more_urgent_mail(thread, running)) || tsi_pool_has_more_urgent(running)) {
        tsi_look_soon(seat);
        return (tsi_taken){0};
    }
    return take_from(thread, source, running, HOLDER);
}

bool tsi_should_return(tsi_thread *thread, ts_priority priority)
{
    tsi_seat *seat = thread->seat;
    if (!seat || tsi_has_mail(thread) || tsi_load(&seat->wanted)) {
        return true;
    }
    tsi_store(&seat->priority, priority);
    if (seat->lookout.overdue.kind == TSI_NO_SOURCE && is_time_to_look(seat)) {
        tsi_poll_timers();
        seat->lookout.overdue = look(thread, priority, false, false);
    }
    if (seat->lookout.overdue.kind != TSI_NO_SOURCE) {
        tsi_look_soon(seat);
        return true;
    }
    return tsi_pool_has_more_urgent(priority) || tsi_visitor_would_leave(thread);
}

static tsi_taken take_for_loan(tsi_thread *thread, ts_priority priority, tsi_source overdue, const tsi_job *own)
{
    tsi_taken taken = tsi_take_more_urgent(thread->seat, priority);
    if (!taken.job && (overdue.kind == TSI_QUEUE || overdue.kind == TSI_DEQUE)) {
        const bool lacks_threads = overdue.is_backlog && !tsi_can_spare_a_thread(false);
        taken = take_from(thread, overdue, priority, lacks_threads ? SCARCE_BORROWER : BORROWER);
    }
    if (taken.job && taken.job == own) {
        tsi_pass_on(thread, taken);
        taken.job = NULL;
    }
    return taken.job && !tsi_discard_if_spent(thread, taken.job) ? taken : (tsi_taken){0};
}

bool tsi_must_give_way(tsi_thread *thread, ts_priority priority, const tsi_job *own, bool may_suspend, tsi_taken *to)
{
    *to = (tsi_taken){0};
    if (!tsi_seat_pick_up(thread)) {
        offer_core(priority, tsi_ticks_now());
        return false;
    }
    tsi_seat *seat = thread->seat;
    tsi_store(&seat->priority, priority);
    const bool looks = is_time_to_look(seat);
    const tsi_source overdue = looks ? look(thread, priority, may_suspend, true) : (tsi_source){0};
    const size_t mail =
        tsi_more_urgent_mail(thread, priority) | (overdue.kind == TSI_MAIL ? tsi_priority_bit(overdue.priority) : 0);
    if (may_suspend && mail) {
        *to = tsi_take_mail(thread, &thread->remote->mailbox, mail);
        return tsi_start_on_seat(seat, *to) != NULL;
    }
    const ts_priority wanted = (ts_priority)tsi_load(&seat->wanted);
    if (wanted &&
        (wanted < priority || ((looks || !tsi_points_are_close(seat)) && tsi_has_had_its_turn(seat, priority)))) {
        return true;
    }
    *to = tsi_nobody_idle() ? take_for_loan(thread, priority, overdue, own) : *to;
    return to->job != NULL;
}

/* The other work may want a lock that the body holds. So the body waits for its seat only briefly. */
void tsi_lend_seat(tsi_thread *thread, ts_priority priority, tsi_taken to)
{
    tsi_set_lending(thread, true); /* before the borrower can lend in its turn */
    if (!to.job) {
        tsi_seat_hand_over(thread);
    } else if (!tsi_delegate(thread, to, priority)) {
        tsi_pass_on(thread, to);
    }
    if (thread->seat) {
        tsi_set_lending(thread, false);
    } else {
        tsi_seat_await(thread, priority, tsi_os_now() + TSI_LOOP_PATIENCE_NS);
    }
}

/* With no deque it would fill the shared queue with tiny jobs, for which others would lend their seats in turn. But a
 * seat's holder may be blocked on one of its locks, so after waiting in vain it goes on for several times as long. */
void tsi_wait_out_turn(tsi_thread *thread, ts_priority priority)
{
    const uint64_t patience = (uint64_t)4 * TSI_LOOP_PATIENCE_NS;
    const uint64_t now = tsi_os_now();
    if (now >= thread->goes_unseated_until && !tsi_seat_await(thread, priority, now + patience)) {
        thread->goes_unseated_until = now + 4 * patience;
    }
}
