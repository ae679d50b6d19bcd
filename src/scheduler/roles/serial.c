/* Without workers, every visitor takes any job, and they share the one seat in the order in which
 * they asked for it. The holder hands it over when it is done, or before its next look (see fairness.c).
 *
 * A visitor may leave ts, and even exit, while bodies that it started are suspended. So those come back through
 * the pool's queues, and whoever takes one looks for its thread among `visitors`. If that is there, the body goes
 * to its mailbox. If not, the body moves; or, if it is pinned, waits in `absent` until its thread calls again. All
 * of that is under the pool's lock, and a visitor that leaves empties its mailbox afterwards. */
#include "scheduler/hooks.h"
#include "scheduler/roles/roles.h"

typedef struct visitor {
    tsi_node among_visitors;
    tsi_thread *thread;
} visitor;

static struct {
    tsi_list visitors;
    tsi_mailbox absent;
} serial;
TSI_FORGET_AT_FORK(serial);

static tsi_thread *thread_at(tsi_node *node) { return TSI_CONTAINER(node, visitor, among_visitors)->thread; }

void tsi_wake_visitors_locked(void)
{
    TSI_LIST_EACH(node, &serial.visitors) {
        tsi_pool_wake(thread_at(node)->remote);
    }
}

void tsi_wake_visitors(void)
{
    tsi_pool_lock();
    tsi_wake_visitors_locked();
    tsi_pool_unlock();
}

void tsi_pump_without_workers(void)
{
    enum { MOST_YIELDS = 1000 };
    if (tsi_load(&tsi_the_pool.visitor_role)) {
        tsi_pump_briefly(tsi_thread_self(), MOST_YIELDS);
    }
}

/* True if the job resumes a body of another thread, and has been sent there. */
static bool send_home(const tsi_thread *thread, tsi_taken taken)
{
    const tsi_fiber *fiber = tsi_fiber_resumed_by(taken.job);
    if (!fiber || fiber->home == thread || fiber->mobility == TSI_MIGRATES) {
        return false;
    }
    tsi_pool_lock();
    tsi_mailbox *mailbox = fiber->mobility == TSI_PINNED ? &serial.absent : NULL;
    TSI_LIST_EACH(node, &serial.visitors) {
        mailbox = thread_at(node) == fiber->home ? &fiber->home->remote->mailbox : mailbox;
    }
    if (mailbox) {
        tsi_mailbox_put(mailbox, taken.job, taken.priority, false, NULL);
    }
    tsi_pool_unlock();
    return mailbox != NULL;
}

tsi_job *tsi_serial_next_job(tsi_thread *thread, tsi_taken (*take)(tsi_thread *thread, bool greedy))
{
    if (!tsi_seat_pick_up(thread) || (tsi_visit_is_over(thread) && !(thread->is_yielding && thread->seat->is_fresh))) {
        return NULL;
    }
    tsi_seat *seat = thread->seat;
    const bool is_due = seat->lookout.countdown <= 1 && tsi_load(&seat->wanted);
    if (!seat->is_fresh && (tsi_duty_has_work(thread) || (is_due && tsi_seat_hand_over(thread)))) {
        return NULL;
    }
    tsi_poll_timers();
    tsi_taken taken;
    do {
        taken = take(thread, true);
    } while (send_home(thread, taken));
    if (!taken.job && tsi_load(&seat->wanted) && tsi_seat_hand_over(thread)) {
        return NULL;
    }
    return tsi_start_on_seat(seat, taken);
}

/* False if the scheduler that the thread came for has stopped, or if it has no reason to ask. */
static bool ask_for_seat(tsi_thread *thread, bool even_without_work)
{
    tsi_pool_lock();
    const bool asks = tsi_load(&tsi_the_pool.visitor_role) == (uintptr_t)thread->role &&
                      (even_without_work || tsi_has_mail(thread) || tsi_work_visible());
    if (asks) {
        tsi_seat_ask(thread, TS_PRIORITY_LOW);
    }
    tsi_pool_unlock();
    return asks;
}

tsi_job *tsi_serial_idle(tsi_thread *thread, unsigned seen)
{
    const bool served_duty = tsi_serve_duty(thread);
    if (thread->seat) {
        tsi_stand_down(thread);
    }
    const uint64_t deadline = tsi_poll_timers();
    if (!ask_for_seat(thread, false)) {
        tsi_stand_down(thread);
    }
    if (!tsi_seat_pick_up(thread) && !served_duty && !tsi_duty_has_work(thread)) {
        TSI_NET_HOOK(if (thread->is_counted) { tsi_net_alert(); }); /* it has asked for the seat */
        tsi_thread_park(thread, seen, deadline);
    }
    return NULL;
}

bool tsi_serial_should_leave(tsi_thread *thread) { return tsi_visit_is_over(thread) && !thread->handed; }

static bool is_own(tsi_job *job) { return tsi_fiber_resumed_by(job)->home == tsi_thread_self(); }

static void submit(tsi_taken taken) { tsi_submit(tsi_thread_self(), taken.job, taken.priority); }

static void requeue_own(tsi_mailbox *mailbox)
{
    if (tsi_mailbox_has_work(mailbox)) {
        tsi_mailbox_extract(mailbox, is_own, submit);
    }
}

/* It asks for the seat even with no work in sight, for the timers' sake; but not while that would keep the scheduler
 * from stopping. A yield waits briefly for another caller's seat, since some of the work may be pinned to this thread.
 */
static void pump(tsi_thread *thread)
{
    tsi_count_pump();
    do {
        if (ask_for_seat(thread, !tsi_load(&tsi_the_pool.draining))) {
            if (thread->is_yielding && tsi_work_visible()) {
                tsi_seat_await(thread, TS_PRIORITY_LOW, tsi_os_now() + TSI_LOOP_PATIENCE_NS);
            }
            tsi_serve_ready(thread);
        }
        tsi_stand_down(thread);
    } while (tsi_serve_duty(thread) && !thread->is_yielding);
}

/* The holder may be blocked on the caller's lock, and then nobody else is left to watch. */
void tsi_serial_await_seat(tsi_thread *thread)
{
    for (uint64_t deadline = 0; !tsi_seat_await(thread, TS_PRIORITY_LOW, deadline);) {
        deadline = TSI_FOREVER;
        TSI_NET_HOOK(tsi_net_alert(); deadline = tsi_net_poll(deadline));
    }
}

void tsi_serial_visit(tsi_thread *thread, tsi_join *join)
{
    visitor self = {.thread = thread};
    tsi_pool_lock();
    tsi_list_append(&serial.visitors, &self.among_visitors);
    tsi_pool_unlock();
    if (!join->waiter && tsi_mailbox_has_work(&serial.absent)) {
        ask_for_seat(thread, true); /* or a caller that the requeueing wakes would take it, and a pump does not wait */
    }
    requeue_own(&serial.absent);

    if (join->first && join->exclusive && tsi_takes_shortcuts()) {
        tsi_serial_await_seat(thread);
        thread->handed = tsi_start_on_seat(thread->seat, (tsi_taken){join->first, join->first_priority, false});
    } else if (join->first) {
        tsi_pass_on(thread, (tsi_taken){join->first, join->first_priority, false});
    }
    (join->waiter ? tsi_serve : pump)(thread);

    tsi_pool_lock();
    tsi_list_remove(&serial.visitors, &self.among_visitors);
    tsi_pool_unlock();
    requeue_own(&thread->remote->mailbox);
}

static tsi_job *next_job(tsi_thread *thread) { return tsi_serial_next_job(thread, tsi_take_any); }

const tsi_role tsi_serial_role = {
    .next_job = next_job,
    .idle = tsi_serial_idle,
    .should_leave = tsi_serial_should_leave,
    .visit = tsi_serial_visit,
    .is_visitor = true,
};
