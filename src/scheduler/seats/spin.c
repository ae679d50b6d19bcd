/* How an idle thread watches for work. It only decides how soon a job is taken, and by whom.
 *
 * A job that is alone on its deque is probably about to be run by its maker: a launch before its
 * join, or one task waking another. Stealing it would cost more than it saves, so a spinner takes
 * it only if it is still there at the next look. Taking a deque's last job advances `top`, which is
 * how a spinner tells one job from the next. Each look costs the busy seat a cache miss, so looks
 * grow rarer while they find only such jobs, or only that some have come and gone. A look writes nothing, starts at
 * the spinner's neighbour, and pauses after every few seats, so that many spinners seldom fall on one job together.
 * The first look after a wake-up has no pauses.
 *
 * One that keeps losing the race for a job that it saw waits twice as long each time. Otherwise the losers would
 * keep a deque's line from its holder, and from whichever of them is about to win.
 *
 * A spinner that has seen nothing for a while yields its core. A thread that has lent its seat would keep that for a
 * whole time slice, during which the spinner still counts as one and so nobody is woken. Beside such a thread it
 * sleeps. So it does for a while after any long yield: the OS may leave two running threads on one core while another
 * is idle, and places a thread anew when it wakes.
 *
 * A steal moves several cache lines, so tiny jobs are done sooner by their maker alone. A thief that
 * keeps coming straight back for more therefore waits a little longer each time; but not while the maker
 * leaves its deque alone, being blocked or deep in other work. */
#include "scheduler/dispatch.h"

enum {
    SPIN_NS = 100000,       /* about two wake-ups */
    YIELD_AFTER_NS = 20000, /* in case the thread with the work has no core; not if background work could get it */
    LONG_YIELD_NS = 300000,
    SHARED_CORE_NS = 100000000,
    MIN_PATIENCE_NS = 1000,
    MAX_PATIENCE_NS = 8000,
    TINY_JOB_NS = 600, /* from one steal to the next */
    TINY_STEALS_ALLOWED = 3,
    MOST_TINY_STEALS = 11,
    RACE_NS = 300,
    SEATS_TO_A_SHARED_LOOK = 16,
    SEATS_A_GLANCE = 2,
    STEPS_A_GLANCE = 16,
};

static const ts_scheduler_config *const config = &tsi_scheduler_settings.config;

typedef enum activity { QUIET, MOVED, FRESH_JOB, RIPE_JOB } activity;

/* What ends a pause. */
typedef struct interruption {
    const tsi_parker *parker;
    unsigned seen;
    const tsi_atomic *invitation; /* optional */
} interruption;

static bool has_rung(const interruption *self)
{
    return self && (tsi_parker_read(self->parker) != self->seen ||
                    (self->invitation && tsi_load(self->invitation) != TSI_INVITABLE));
}

/* False if the alarm, which is optional, has cut that short. */
static bool relax(int steps, const interruption *alarm)
{
    for (; steps > 0 && !has_rung(alarm); steps--) {
        tsi_cpu_relax();
    }
    return steps == 0;
}

static uint64_t pause_until(uint64_t time, const interruption *alarm)
{
    enum { STEPS_A_CLOCK = 8 }; /* reading the clock would slow another thread on this core */
    uint64_t now = tsi_os_now();
    while (now < time && relax(STEPS_A_CLOCK, alarm)) {
        now = tsi_os_now();
    }
    return now;
}

void tsi_pause_for(uint64_t time, const tsi_parker *parker, unsigned seen)
{
    pause_until(tsi_os_now() + time, &(interruption){parker, seen, NULL});
}

static activity look_around(tsi_spin *spin, const interruption *alarm)
{
    const unsigned count = tsi_the_pool.seat_count;
    const tsi_seat *lone = NULL;
    size_t lone_top = 0, tops = 0;
    for (unsigned step = 1; step <= count; step++) {
        const unsigned index = spin->seat + step < count ? spin->seat + step : spin->seat + step - count;
        const tsi_seat *seat = &tsi_the_pool.seats[index];
        const size_t top = tsi_load(&seat->deque.top);
        const bool is_occupied = tsi_deque_size(&seat->deque) > 0;
        if ((step % SEATS_TO_A_SHARED_LOOK == 1 && tsi_shared_work_visible()) || tsi_seat_queues_have_work(index) ||
            (is_occupied &&
             (tsi_deque_has_surplus(&seat->deque) || (seat == spin->suspect && top == spin->suspect_top)))) {
            spin->seat = index;
            return RIPE_JOB;
        }
        if (is_occupied && !lone) {
            lone = seat;
            lone_top = top;
        }
        tops += top;
        if (step % SEATS_A_GLANCE == 0 && step < count && !spin->expects_work && !relax(STEPS_A_GLANCE, alarm)) {
            return QUIET;
        }
    }
    const bool has_moved = spin->since != 0 && tops != spin->tops;
    spin->tops = tops;
    spin->suspect = lone;
    spin->suspect_top = lone_top;
    spin->seat = lone ? (unsigned)(lone - tsi_the_pool.seats) : spin->seat;
    return lone ? FRESH_JOB : has_moved ? MOVED : QUIET;
}

void tsi_pace_thief(tsi_seat *thief, const tsi_deque *deque)
{
    const size_t bottom = tsi_load(&deque->bottom);
    if (bottom == thief->last_bottom) {
        return;
    }
    thief->last_bottom = bottom;
    uint64_t now = tsi_os_now();
    if (now - thief->last_steal > TINY_JOB_NS) {
        thief->tiny_steals /= 2;
    } else if (++thief->tiny_steals > TINY_STEALS_ALLOWED) {
        thief->tiny_steals = thief->tiny_steals < MOST_TINY_STEALS ? thief->tiny_steals : MOST_TINY_STEALS;
        now = pause_until(now + (uint64_t)MIN_PATIENCE_NS * (thief->tiny_steals - TINY_STEALS_ALLOWED), NULL);
    }
    thief->last_steal = now;
}

static bool lay_still(size_t *before, bool occupied, size_t position)
{
    const size_t now = position * 2 + occupied;
    const bool still = occupied && now == *before;
    *before = now;
    return still;
}

static bool queue_lay_still(tsi_pool_queue *queue)
{
    return lay_still(&queue->head_before_pause, tsi_queue_has_work(&queue->jobs), tsi_load(&queue->jobs.head));
}

bool tsi_any_job_lay_still(void)
{
    bool still = false;
    for (size_t i = 0; i < TSI_PRIORITIES; i++) {
        still |= queue_lay_still(&tsi_the_pool.queues[i]);
        for (unsigned seat = 0; seat < tsi_own_queue_count(tsi_priority_at(i)); seat++) {
            still |= queue_lay_still(tsi_own_queue(tsi_priority_at(i), seat));
        }
    }
    for (tsi_seat *seat = tsi_the_pool.seats; seat < tsi_the_pool.seats + tsi_the_pool.seat_count; seat++) {
        still |= lay_still(&seat->top_before_pause, tsi_deque_size(&seat->deque) > 0, tsi_load(&seat->deque.top));
    }
    return still;
}

/* False if the thread had better sleep. */
static bool try_yield(tsi_spin *spin, uint64_t now)
{
    uint64_t *shares_core_until = &tsi_thread_self()->shares_core_until;
    if ((tsi_load(&tsi_the_pool.lenders) || now < *shares_core_until) && config->idle_policy != TS_IDLE_SPIN) {
        return false;
    }
    if (spin->invitation && !tsi_cas(spin->invitation, TSI_INVITABLE, TSI_NOT_INVITABLE)) {
        return true; /* it has been invited: see idle.c */
    }
    tsi_os_yield();
    if (spin->invitation && !tsi_cas(spin->invitation, TSI_NOT_INVITABLE, TSI_INVITABLE)) {
        spin->invitation = NULL; /* another keeper watches the seat */
    }
    const uint64_t back = tsi_os_now();
    *shares_core_until = back - now > LONG_YIELD_NS ? back + SHARED_CORE_NS : 0;
    return true;
}

tsi_spin tsi_spin_begin(const tsi_seat *seat)
{
    return (tsi_spin){.patience = MIN_PATIENCE_NS, .seat = (unsigned)(seat - tsi_the_pool.seats)};
}

tsi_sighting tsi_spin_step(tsi_spin *spin, const tsi_parker *parker, unsigned seen)
{
    const interruption alarm = {parker, seen, spin->invitation};
    if (spin->lost_races > 0) {
        const unsigned rivals = 1U << (spin->lost_races - 1);
        spin->lost_races = 0;
        pause_until(tsi_os_now() + (uint64_t)rivals * RACE_NS, &alarm);
    }
    const activity sight = look_around(spin, &alarm);
    spin->expects_work = false;
    if (sight == RIPE_JOB) {
        return TSI_SAW_WORK;
    }
    if (has_rung(&alarm)) {
        return TSI_SAW_NOTHING;
    }
    const uint64_t now = tsi_os_now();
    if (sight != QUIET || spin->since == 0) {
        spin->since = now;
    }
    const bool busy_again = sight == MOVED && spin->saw_activity;
    spin->saw_activity = sight != QUIET;
    if (sight == FRESH_JOB || busy_again) {
        pause_until(now + spin->patience, &alarm);
        spin->patience = spin->patience < MAX_PATIENCE_NS ? spin->patience * 2 : MAX_PATIENCE_NS;
    } else if (now - spin->since > YIELD_AFTER_NS && config->background_workers == 0) {
        if (!try_yield(spin, now)) {
            return TSI_SAW_ENOUGH;
        }
    } else {
        tsi_cpu_relax();
    }
    return now - spin->since > SPIN_NS ? TSI_SAW_ENOUGH : TSI_SAW_NOTHING;
}
