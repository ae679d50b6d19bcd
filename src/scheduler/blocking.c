/* Blocking scopes, and the bodies that get stuck behind one.
 *
 * A thread that is about to block steps away from its seat. Afterwards it asks for a seat and goes on
 * without waiting for it, since it may hold a lock that the seat's present holder wants.
 *
 * Meanwhile the bodies that are suspended on the thread cannot resume, and the scope may be waiting for one of
 * them. So a blocked thread that has such bodies is in `blocked.threads`, and for that long its counts and joins of
 * them belong to whoever holds `blocked.lock`. Once its mailbox has gone unserved for the grace, the ready bodies that
 * are not pinned are queued for any thread. Short scopes in a row count as one, as long as it takes no mail. */
#include "scheduler/hooks.h"
#include "scheduler/roles/roles.h"

#define GRACE (TSI_SECOND / 1000 * 50)
#define TICK (GRACE / 5)

static struct {
    tsi_lock lock;
    tsi_list threads;
    tsi_atomic is_ticking; /* the timers' thread will look again; written under the lock */
} blocked;
TSI_FORGET_AT_FORK(blocked);

static bool may_move(tsi_job *job)
{
    const tsi_fiber *fiber = tsi_fiber_resumed_by(job);
    return fiber && fiber->is_resident && fiber->mobility != TSI_PINNED && !(fiber->join && fiber->join->exclusive);
}

static void move(tsi_taken taken)
{
    tsi_fiber *fiber = tsi_fiber_resumed_by(taken.job);
    tsi_thread_forget(fiber->home, fiber);
    if (fiber->role->mailbox) {
        tsi_mailbox_put(fiber->role->mailbox, taken.job, taken.priority, false, NULL);
    } else {
        tsi_submit(tsi_thread_self(), taken.job, taken.priority);
    }
}

static void move_if_overdue(tsi_thread *thread)
{
    if (!tsi_has_mail(thread)) {
        return;
    }
    const uint64_t now = tsi_os_now();
    thread->stuck_since = thread->stuck_since ? thread->stuck_since : now;
    if (now - thread->stuck_since >= GRACE) {
        tsi_mailbox_extract(&thread->remote->mailbox, may_move, move);
    }
}

uint64_t tsi_move_stuck_bodies(void)
{
    /* A stale "no" is harmless: the thread that it misses has yet to wake the caller. */
    if (!tsi_load(&blocked.is_ticking)) {
        return TSI_FOREVER;
    }
    tsi_lock_acquire(&blocked.lock);
    TSI_LIST_EACH(node, &blocked.threads) {
        move_if_overdue(TSI_CONTAINER(node, tsi_thread, among_blocked));
    }
    const bool any = blocked.threads.first != NULL;
    tsi_store(&blocked.is_ticking, any);
    tsi_lock_release(&blocked.lock);
    return any ? tsi_os_now() + TICK : TSI_FOREVER;
}

void tsi_thread_blocks(tsi_thread *thread)
{
    thread->is_watched = thread->resident_bodies > 0;
    if (!thread->is_watched) {
        return;
    }
    tsi_lock_acquire(&blocked.lock);
    tsi_list_append(&blocked.threads, &thread->among_blocked);
    move_if_overdue(thread);
    const bool was_ticking = tsi_load(&blocked.is_ticking);
    tsi_store(&blocked.is_ticking, true);
    tsi_lock_release(&blocked.lock);
    if (!was_ticking) {
        tsi_wake_timer_thread();
    }
}

void tsi_thread_unblocks(tsi_thread *thread)
{
    if (thread->is_watched) {
        tsi_lock_acquire(&blocked.lock);
        tsi_list_remove(&blocked.threads, &thread->among_blocked);
        tsi_lock_release(&blocked.lock);
    }
}

ts_status tsi_scope_begin(tsi_thread *thread)
{
    tsi_release_index(thread);
    tsi_seat_reclaim(thread);
    tsi_set_lending(thread, false);
    const ts_status status = thread->role->can_be_replaced ? tsi_step_away(thread) : TS_OK;
    if (!thread->fiber->in_scope) {
        thread->fiber->in_scope = true;
        tsi_thread_blocks(thread);
    }
    return status;
}

void tsi_scope_end(tsi_thread *thread, ts_priority priority)
{
    tsi_thread_unblocks(thread);
    thread->fiber->in_scope = false;
    if (thread->role->can_be_replaced && priority != TS_PRIORITY_DEFAULT && !tsi_seat_request(thread, priority)) {
        tsi_set_lending(thread, true); /* Its seat has gone to other work, and it is one thread too many. */
    }
}
