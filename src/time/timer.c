/* Armed timers form a pairing heap, under one lock. A thread sleeps until the earliest deadline.
 *
 * Arming an earlier timer changes `epoch`. The thread reads `epoch` before it looks at the heap and
 * parks only on the value that it read, so it never oversleeps. With single_threaded there is no
 * thread: the callers poll between jobs, and are woken in the same way. */
#include "time/timer.h"

#include "base/error.h"
#include "base/lock.h"
#include "scheduler/hooks.h"
#include "scheduler/scheduler.h"
#include "task/throttle.h"

#include <string.h>

static struct {
    tsi_lock lock;
    tsi_timer *root;
    uint64_t serial;
    tsi_atomic has_thread;
    tsi_atomic running;  /* written under the lock */
    tsi_atomic occupied; /* likewise: whether `root` is set */
    tsi_atomic polls;
    tsi_atomic32 epoch;
    tsi_os_thread thread;
} timers;
TSI_FORGET_AT_FORK(timers);

/* ---- The heap ---- */

/* Joins two heaps, whose roots have no siblings. */
static tsi_timer *meld(tsi_timer *a, tsi_timer *b)
{
    if (!a || !b) {
        return a ? a : b;
    }
    const bool a_first = a->deadline != b->deadline ? a->deadline < b->deadline : a->serial < b->serial;
    tsi_timer *parent = a_first ? a : b;
    tsi_timer *child = a_first ? b : a;
    child->previous = parent;
    child->next = parent->child;
    if (child->next) {
        child->next->previous = child;
    }
    parent->child = child;
    return parent;
}

static tsi_timer *pop_sibling(tsi_timer **siblings)
{
    tsi_timer *first = *siblings;
    if (first) {
        *siblings = first->next;
        first->next = NULL;
        first->previous = NULL;
    }
    return first;
}

/* Melds in pairs from the left and then all from the right, which is what keeps the heap shallow. */
static tsi_timer *meld_siblings(tsi_timer *siblings)
{
    tsi_timer *pairs = NULL;
    while (siblings) {
        tsi_timer *first = pop_sibling(&siblings);
        tsi_timer *pair = meld(first, pop_sibling(&siblings));
        pair->next = pairs;
        pairs = pair;
    }
    tsi_timer *root = NULL;
    while (pairs) {
        root = meld(root, pop_sibling(&pairs));
    }
    return root;
}

static void set_root(tsi_timer *root)
{
    timers.root = root;
    tsi_store(&timers.occupied, root != NULL);
}

static void unlink_timer(tsi_timer *timer)
{
    tsi_timer *rest = timer == timers.root ? NULL : timers.root;
    if (rest) {
        *(timer->previous->child == timer ? &timer->previous->child : &timer->previous->next) = timer->next;
        if (timer->next) {
            timer->next->previous = timer->previous;
        }
    }
    set_root(meld(rest, meld_siblings(timer->child)));
    timer->fire = NULL;
}

static void fire_until(uint64_t time, bool cancelled)
{
    while (timers.root && timers.root->deadline <= time) {
        tsi_timer *due = timers.root;
        const tsi_timer_fn fire = due->fire;
        unlink_timer(due);
        fire(due, cancelled);
    }
}

/* ---- Arming ---- */

void tsi_wake_timer_thread(void)
{
    tsi_add32(&timers.epoch, 1);
    tsi_os_unpark_one(&timers.epoch);
}

void tsi_timer_arm(tsi_timer *timer, uint64_t deadline, tsi_timer_fn fire)
{
    tsi_lock_acquire(&timers.lock);
    *timer = (tsi_timer){.fire = fire, .deadline = deadline, .serial = timers.serial++};
    set_root(meld(timers.root, timer));
    const bool earliest = timers.root == timer;
    const bool has_thread = tsi_load(&timers.has_thread);
    if (!tsi_load(&timers.running)) {
        fire_until(TSI_FOREVER, true);
    }
    tsi_lock_release(&timers.lock);
    if (earliest && has_thread) {
        tsi_wake_timer_thread();
    } else if (earliest) {
        tsi_wake_visitors();
    }
}

bool tsi_timer_disarm(tsi_timer *timer)
{
    tsi_lock_acquire(&timers.lock);
    const bool armed = timer->fire != NULL;
    if (armed) {
        unlink_timer(timer);
    }
    tsi_lock_release(&timers.lock);
    return armed;
}

/* ---- Firing ---- */

static uint64_t fire_due(void)
{
    /* A stale "empty" is harmless: the arming that it misses has yet to wake this caller. */
    if (!tsi_load(&timers.occupied)) {
        return TSI_FOREVER;
    }
    tsi_lock_acquire(&timers.lock);
    fire_until(tsi_os_now(), false);
    const uint64_t next = timers.root ? timers.root->deadline : TSI_FOREVER;
    tsi_lock_release(&timers.lock);
    return next;
}

static uint64_t fire_and_watch(void)
{
    uint64_t next = fire_due();
    TSI_CYCLE_HOOK(next = tsi_on_timers_polled(next));
    TSI_NET_HOOK(next = tsi_net_poll(next));
    return next;
}

static uint64_t earlier(uint64_t a, uint64_t b) { return a < b ? a : b; }

bool tsi_time_is_counted(void)
{
    return tsi_load_acquire(&tsi_scheduler_settings.running) && tsi_scheduler_settings.config.single_threaded;
}

uint64_t tsi_repeatable_now(void)
{
    return tsi_time_is_counted() ? (uint64_t)tsi_load(&timers.polls) * TSI_POLL_NS : tsi_os_now();
}

/* A program may pump only once in a frame. */
void tsi_count_pump(void)
{
    enum { POLLS_PER_PUMP = 40 };
    if (tsi_load(&tsi_is_congested)) {
        tsi_add(&timers.polls, POLLS_PER_PUMP);
    }
}

uint64_t tsi_poll_timers(void)
{
    if (tsi_load(&timers.has_thread)) {
        return TSI_FOREVER;
    }
    const size_t polls = tsi_add(&timers.polls, 1) + 1;
    const bool has_promotions = tsi_poll_promotions();
    const bool is_congested = tsi_throttle_tick((uint64_t)polls * TSI_POLL_NS) != TSI_FOREVER;
    return earlier(has_promotions || is_congested ? tsi_os_now() + TSI_POLL_NS : TSI_FOREVER, fire_and_watch());
}

#if TSI_WATCHING

tsi_timers_state tsi_timers_look(uint64_t horizon)
{
    tsi_lock_acquire(&timers.lock);
    const tsi_timers_state state = !timers.root                           ? TSI_NO_TIMER
                                   : timers.root->deadline == TSI_FOREVER ? TSI_ONLY_ENDLESS_TIMERS
                                   : timers.root->deadline > horizon      ? TSI_ONLY_DISTANT_TIMERS
                                                                          : TSI_TIMER_PENDING;
    tsi_lock_release(&timers.lock);
    return state;
}

void tsi_timers_wake(void)
{
    tsi_wake_timer_thread();
    tsi_wake_visitors();
}

#endif

static void timer_main(tsi_os_thread *thread)
{
    (void)thread;
    for (unsigned epoch = tsi_load32_acquire(&timers.epoch); tsi_load(&timers.has_thread);
         epoch = tsi_load32_acquire(&timers.epoch)) {
        uint64_t next = fire_and_watch();
        next = earlier(next, tsi_fill_vacant_seats());
        next = earlier(next, tsi_move_stuck_bodies());
        next = earlier(next, tsi_throttle_tick(tsi_os_now()));
        tsi_os_park(&timers.epoch, epoch, next);
    }
}

ts_status tsi_timers_start(bool with_thread)
{
    tsi_lock_acquire(&timers.lock);
    tsi_store(&timers.has_thread, with_thread);
    const int error = with_thread ? tsi_os_thread_start(&timers.thread, timer_main, "ts timers") : 0;
    tsi_store(&timers.has_thread, with_thread && !error);
    tsi_store(&timers.running, !error);
    tsi_lock_release(&timers.lock);
    if (error) {
        return TSI_ERROR(TS_SYSTEM_ERROR, "ts_scheduler_create: the system refused a thread for the timers: %s",
                         strerror(error));
    }
    TSI_NET_HOOK(tsi_net_count_threads(with_thread));
    return TS_OK;
}

void tsi_timers_cancel(void)
{
    tsi_lock_acquire(&timers.lock);
    tsi_store(&timers.running, false);
    fire_until(tsi_os_now(), false);
    fire_until(TSI_FOREVER, true);
    tsi_lock_release(&timers.lock);
}

void tsi_timers_stop(void)
{
    tsi_timers_cancel();
    if (tsi_load(&timers.has_thread)) {
        TSI_NET_HOOK(tsi_net_count_threads(-1));
        tsi_store(&timers.has_thread, false);
        tsi_wake_timer_thread();
        tsi_os_thread_join(&timers.thread);
    }
}
