/* How an idle thread watches for work. It only decides how soon a job is taken, and by whom.
 *
 * A job that is alone on its deque is probably about to be run by its maker: a launch before its
 * join, or one task waking another. Stealing it would cost more than it saves, so a spinner takes
 * it only if it is still there at the next look. Taking a deque's last job advances `top`, which is
 * how a spinner tells one job from the next. Each look costs the busy seat a cache miss, so looks
 * grow rarer while they find only such jobs, or only that some have come and gone.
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
};

static const ts_scheduler_config *const config = &tsi_scheduler_settings.config;

typedef enum activity { QUIET, MOVED, FRESH_JOB, RIPE_JOB } activity;

static activity look_at(tsi_seat *seat)
{
    if (tsi_deque_has_surplus(&seat->deque)) {
        return RIPE_JOB;
    }
    const bool occupied = tsi_deque_size(&seat->deque) > 0;
    const size_t seen = tsi_load(&seat->deque.top) * 2 + occupied;
    if (tsi_load(&seat->last_seen) == seen) {
        return occupied ? RIPE_JOB : QUIET;
    }
    tsi_store(&seat->last_seen, seen);
    return occupied ? FRESH_JOB : MOVED;
}

static activity look_around(void)
{
    activity most = tsi_shared_work_visible() ? RIPE_JOB : QUIET;
    for (unsigned i = 0; i < tsi_the_pool.seat_count && most != RIPE_JOB; i++) {
        const activity here = look_at(&tsi_the_pool.seats[i]);
        most = here > most ? here : most;
    }
    return most;
}

/* The parker is optional. */
static uint64_t pause_until(uint64_t time, const tsi_parker *parker, unsigned seen)
{
    uint64_t now = tsi_os_now();
    for (; now < time && (!parker || tsi_parker_read(parker) == seen); now = tsi_os_now()) {
        for (int pause = 0; pause < 8; pause++) { /* reading the clock would slow another thread on this core */
            tsi_cpu_relax();
        }
    }
    return now;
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
        now = pause_until(now + (uint64_t)MIN_PATIENCE_NS * (thief->tiny_steals - TINY_STEALS_ALLOWED), NULL, 0);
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

bool tsi_any_job_lay_still(void)
{
    bool still = false;
    for (size_t i = 0; i < TSI_PRIORITIES; i++) {
        const tsi_queue *queue = &tsi_the_pool.queues[i];
        still |= lay_still(&tsi_the_pool.heads_before_pause[i], tsi_queue_has_work(queue), tsi_load(&queue->head));
    }
    for (tsi_seat *seat = tsi_the_pool.seats; seat < tsi_the_pool.seats + tsi_the_pool.seat_count; seat++) {
        still |= lay_still(&seat->top_before_pause, tsi_deque_size(&seat->deque) > 0, tsi_load(&seat->deque.top));
    }
    return still;
}

/* False if the thread had better sleep. */
static bool try_yield(uint64_t now)
{
    uint64_t *shares_core_until = &tsi_thread_self()->shares_core_until;
    if ((tsi_load(&tsi_the_pool.lenders) || now < *shares_core_until) && config->idle_policy != TS_IDLE_SPIN) {
        return false;
    }
    tsi_os_yield();
    const uint64_t back = tsi_os_now();
    *shares_core_until = back - now > LONG_YIELD_NS ? back + SHARED_CORE_NS : 0;
    return true;
}

tsi_spin tsi_spin_begin(void) { return (tsi_spin){.since = 0, .patience = MIN_PATIENCE_NS}; }

tsi_sighting tsi_spin_step(tsi_spin *spin, const tsi_parker *parker, unsigned seen)
{
    const activity sight = look_around();
    if (sight == RIPE_JOB) {
        return TSI_SAW_WORK;
    }
    const uint64_t now = tsi_os_now();
    if (sight != QUIET || spin->since == 0) {
        spin->since = now;
    }
    const bool busy_again = sight == MOVED && spin->saw_activity;
    spin->saw_activity = sight != QUIET;
    if (sight == FRESH_JOB || busy_again) {
        pause_until(now + spin->patience, parker, seen);
        spin->patience = spin->patience < MAX_PATIENCE_NS ? spin->patience * 2 : MAX_PATIENCE_NS;
    } else if (now - spin->since > YIELD_AFTER_NS && config->background_workers == 0) {
        if (!try_yield(now)) {
            return TSI_SAW_ENOUGH;
        }
    } else {
        tsi_cpu_relax();
    }
    return now - spin->since > SPIN_NS ? TSI_SAW_ENOUGH : TSI_SAW_NOTHING;
}
