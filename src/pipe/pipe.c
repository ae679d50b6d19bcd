/* An object's queue of turns: adjacent readers together, writers alone.
 *
 * `holders` counts the readers, and has a WRITER bit and a QUEUED bit. While QUEUED is clear, taking
 * and releasing are one compare-and-swap each. QUEUED is set, under the lock, exactly while the queue
 * has links; then those fail, and the word changes only under the lock. For
 * the LEASED bit, see lease.c.
 *
 * A turn joins all of its queues while it holds all of their locks, taken in address order. So any
 * two turns stand in the same order wherever they meet: the higher level first, then the earlier.
 *
 * A link is granted, and counted in `holders`, once those before it are and its mode fits. The turn's
 * `missing` counts its links that are not granted, and whoever takes it to zero admits the turn.
 * Until then the turn holds nothing, because its grants can be revoked: a turn of a higher level that
 * joins the queue adds one back to `missing` unless that is zero already. Withdrawing competes in the
 * same way, and keeps its count until all of the links have left their queues. A reader that passes granted
 * readers revokes nothing, and is granted at once.
 *
 * A turn that is passed is *promoted* to the level of the one that passed it, where that is safe, so that a
 * stream of such turns cannot starve it (see promote.c). It then *keeps* its grants on the objects that
 * rank below its new level: they can no longer be revoked. In its other queues it stands as if it had
 * just joined them at that level, so the common order still holds. If it waits too long it is *demoted*: it
 * keeps nothing, and goes to the front of its own level in all of its queues at once.
 *
 * Waits that follow the ranks cannot deadlock, with or without demotions. A turn's level is above the ranks
 * of all that it keeps and all that its waiter holds (see tsi_turn_level), and no higher than the rank of
 * any object that it waits for. Take the first waiting turn in the common order. Only admitted turns and
 * kept grants can stand in its way, on an object whose rank is at least its level. A waiting turn that kept
 * that object would have a higher level, and come earlier; so would a turn that the object's holder waited
 * for. So the object's holder is running, and will release.
 *
 * A link keeps its object alive until it leaves the queue, and a turn cannot end while another thread
 * holds the lock of a queue that it is in. An admitted turn is resolved after the lock is released.
 *
 * To reach a turn's other queues from one of them, a thread *visits* it. It adds to `missing`, which keeps
 * the turn alive, lets go of the queue, and takes the turn's `visit_lock`, which comes before any queue's.
 * Withdrawing marks the turn under that lock before any link leaves, so a visitor that finds no mark
 * may use all of the turn's objects. */
#include "pipe/queue.h"

#include "scheduler/scheduler.h"
#include "task/hooks.h"
#include "task/task.h"

static void count_grant(tsi_turn *turn, tsi_admissions *admitted)
{
    if (tsi_subtract(&turn->missing, 1) == 1) {
        turn->next_admitted = NULL;
        *(admitted->last ? &admitted->last->next_admitted : &admitted->first) = turn;
        admitted->last = turn;
    }
}

/* ---- One queue; its lock is held and QUEUED is set ---- */

static void change_holders(ts_guarded *object, size_t change)
{
    /* Release, for the compare-and-swap that takes the object once QUEUED is clear. */
    tsi_store_release(&object->holders, tsi_load(&object->holders) + change);
}

static void set_granted(tsi_link *link, bool granted)
{
    link->granted = granted;
    change_holders(link->object, granted ? tsi_pipe_share(link->mode) : 0 - tsi_pipe_share(link->mode));
}

/* The next waiting link is unlikely to be in the cache. Prefetch it and its task, which lies just before it. */
static void prefetch_around(const tsi_link *link)
{
    enum { LINES_BEFORE = (sizeof(ts_task) + sizeof(tsi_turn)) / TSI_CACHE_LINE + 1 };
    for (uintptr_t line = 0; line <= LINES_BEFORE + 1; line++) {
        TSI_PREFETCH((const void *)((uintptr_t)link + (line - LINES_BEFORE) * TSI_CACHE_LINE));
    }
}

static void advance(ts_guarded *object, tsi_admissions *admitted)
{
    for (tsi_link *link = object->first_waiting; link; link = object->first_waiting) {
        const size_t holders = tsi_load(&object->holders) - TSI_PIPE_QUEUED;
        /* Under a writer it does not look at the link, which is seldom in the cache. */
        if (holders & TSI_PIPE_WRITER || (holders != 0 && link->mode == TS_MODE_WRITE)) {
            return;
        }
        set_granted(link, true);
        object->first_waiting = tsi_link_at(link->in_queue.next);
        if (object->first_waiting) {
            /* Those behind are no more urgent than this turn, which is in the cache. */
            tsi_store32(&object->waiting_priority, tsi_turn_priority(link->turn));
            prefetch_around(object->first_waiting);
        }
        count_grant(link->turn, admitted);
    }
    tsi_store32(&object->waiting_priority, TS_PRIORITY_DEFAULT);
    if (!object->queue.first) {
        change_holders(object, 0 - (size_t)TSI_PIPE_QUEUED);
    }
}

/* Clears the way for a turn of that level. A granted link of a lower one loses its grant; or, if its
 * turn has been admitted, leaves the queue and stays counted, like a holder that never queued. */
static void revoke_below(ts_guarded *object, size_t level)
{
    tsi_link *link = tsi_link_at(object->first_waiting ? object->first_waiting->in_queue.previous : object->queue.last);
    while (link && tsi_link_level(link) < level) {
        tsi_link *previous = tsi_link_at(link->in_queue.previous);
        if (tsi_turn_hold_back(link->turn)) {
            set_granted(link, false);
            object->first_waiting = link;
        } else {
            tsi_link_set_aside(link);
        }
        link = previous;
    }
}

/* Whether a link that goes after `previous` only joins the granted readers, so that none of them need lose its grant.
 * Sets aside the admitted links that it would pass first, as revoke_below would, so that a waiting one comes next. */
static bool joins_readers(const tsi_link *link, const tsi_link *previous)
{
    ts_guarded *object = link->object;
    if (link->mode == TS_MODE_WRITE || tsi_load(&object->holders) & TSI_PIPE_WRITER) {
        return false;
    }
    for (;;) {
        tsi_link *next = tsi_link_at(previous ? previous->in_queue.next : object->queue.first);
        if (!next || !next->granted) {
            return false;
        }
        if (tsi_load(&next->turn->missing) > 0) {
            return true;
        }
        tsi_link_set_aside(next);
    }
}

static inline void insert_after(tsi_link *link, tsi_link *previous)
{
    ts_guarded *object = link->object;
    tsi_list_insert_after(&object->queue, previous ? &previous->in_queue : NULL, &link->in_queue);
    if (object->first_waiting == tsi_link_at(link->in_queue.next)) {
        object->first_waiting = link;
    }
    link->queued = true;
    link->granted = false;
    link->kept = false;
}

/* Puts the link behind those of that level or more, and ahead of the rest. Its turn cannot be admitted meanwhile. */
static void insert_at_level(tsi_link *link, size_t level)
{
    tsi_link *previous = tsi_levels_last_from(link->object, level);
    if (joins_readers(link, previous)) {
        insert_after(link, previous);
        set_granted(link, true);
        tsi_subtract(&link->turn->missing, 1);
    } else {
        revoke_below(link->object, level);
        insert_after(link, previous);
    }
    tsi_levels_add(link);
}

void tsi_turn_move_back(tsi_turn *turn, tsi_admissions *admitted)
{
    for (tsi_link *link = turn->links; link < turn->links + turn->link_count; link++) {
        if (link->lent) {
            continue;
        }
        if (link->granted) {
            tsi_add(&turn->missing, 1);
            set_granted(link, false);
        }
        tsi_link_unqueue(link);
    }
    turn->queue_level = turn->level;
    for (tsi_link *link = turn->links; link < turn->links + turn->link_count; link++) {
        if (!link->lent) {
            insert_at_level(link, turn->level + 1);
            advance(link->object, admitted);
        }
    }
}

/* Takes the lock, and shuts out the fast paths. `advance` lets them in again if the queue is empty. */
static void lock_queue(ts_guarded *object)
{
    tsi_lock_acquire(&object->lock);
    for (size_t seen = tsi_load(&object->holders); !(seen & TSI_PIPE_QUEUED); seen = tsi_load(&object->holders)) {
        if (seen & TSI_PIPE_LEASED) {
            tsi_lease_revoke_on(object);
        } else {
            tsi_cas(&object->holders, seen, seen | TSI_PIPE_QUEUED);
        }
    }
}

/* ---- Turns ---- */

/* Returns whether the link was counted in `holders`. */
static bool leave_queue(tsi_link *link)
{
    ts_guarded *object = link->object;
    tsi_admissions admitted = {0};
    lock_queue(object);
    const bool counted = !link->queued || link->granted;
    if (counted) {
        set_granted(link, false);
    }
    if (link->queued) {
        tsi_link_unqueue(link);
    }
    advance(object, &admitted);
    tsi_lock_release(&object->lock);
    tsi_resolve_admitted(&admitted);
    return counted;
}

bool tsi_link_try_unleased(const tsi_link *link)
{
    for (;;) {
        const size_t holders = tsi_load(&link->object->holders);
        if (holders & TSI_PIPE_QUEUED) {
            return false;
        }
        const bool leased = holders & TSI_PIPE_LEASED;
        if (leased) {
            tsi_lease_revoke_on(link->object);
        }
        if (tsi_link_try_once(link)) {
            return true;
        }
        if (!leased) {
            return false;
        }
    }
}

void tsi_link_release_queued(tsi_link *link) { leave_queue(link); }

void tsi_turn_release_queued(const tsi_turn *turn)
{
    for (size_t i = 0; i < turn->link_count; i++) {
        if (!turn->links[i].lent) {
            leave_queue(&turn->links[i]);
        }
    }
}

static void withdraw(tsi_cancel_hook *hook)
{
    tsi_turn *turn = TSI_CONTAINER(hook, tsi_turn, hook);
    if (!tsi_turn_hold_back(turn)) {
        return;
    }
    tsi_lock_acquire(&turn->visit_lock);
    turn->withdrawn = true;
    tsi_lock_release(&turn->visit_lock);
    size_t ungranted = 0;
    for (size_t i = 0; i < turn->link_count; i++) {
        if (!turn->links[i].lent) {
            ungranted += !leave_queue(&turn->links[i]);
        }
    }
    tsi_note_turn_withdrawn();
    /* No link can be granted or revoked now. The turn is resolved, holding nothing:
     * at once, or when its submitter or a visitor gives up its own count. */
    if (tsi_subtract(&turn->missing, ungranted + 1) == ungranted + 1) {
        turn->resolved(turn);
    }
}

static void join_queues(tsi_turn *turn, tsi_admissions *admitted)
{
    for (size_t i = 0; i < turn->link_count; i++) {
        if (!turn->links[i].lent) {
            lock_queue(turn->links[i].object);
        }
    }
    const ts_priority priority = tsi_turn_priority(turn);
    ts_priority passed = TS_PRIORITY_DEFAULT; /* that of the most urgent turn that it passes */
    tsi_turn *raised = NULL;
    for (size_t i = 0; i < turn->link_count; i++) {
        tsi_link *link = &turn->links[i];
        if (link->lent) {
            continue;
        }
        link->turn = turn;
        if (turn->level > 0) {
            insert_at_level(link, turn->level);
        } else {
            insert_after(link, tsi_link_at(link->object->queue.last));
        }
        if (TSI_UNLIKELY(link->in_queue.next)) {
            passed = tsi_more_urgent(passed, tsi_turn_priority(tsi_link_at(link->in_queue.next)->turn));
        }
        advance(link->object, admitted);
        if (tsi_link_may_raise(link, priority)) {
            tsi_link_raise_ahead(link, priority, &raised);
        }
        tsi_lock_release(&link->object->lock);
    }
    if (TSI_UNLIKELY(raised)) {
        tsi_pass_on_raises(raised, priority);
    }
    if (TSI_UNLIKELY(passed)) {
        tsi_raise_turn(turn, passed);
        tsi_promote_passed(turn);
    }
}

void tsi_turn_queue(tsi_turn *turn, size_t level, ts_token *token, void (*resolved)(tsi_turn *turn))
{
    turn->level = level;
    turn->queue_level = level;
    turn->token = token;
    turn->resolved = resolved;
    turn->visit_lock = (tsi_lock){0};
    turn->withdrawn = false;
    turn->was_promoted = false;
    turn->doublings = 0;
    turn->search_doublings = 0;
    turn->offers_to_skip = 0;

    size_t missing = 1; /* the caller's, so that the turn is not admitted before its hook is in place */
    for (size_t i = 0; i < turn->link_count; i++) {
        missing += !turn->links[i].lent;
    }
    /* Release, for a visitor's update. It comes before the locks, so whoever raises the turn and finds this zero
     * has done so before its priority is read under them. */
    tsi_store_release(&turn->missing, missing);
    tsi_admissions admitted = {0};
    join_queues(turn, &admitted);
    if (!tsi_token_hook(token, &turn->hook, withdraw)) {
        withdraw(&turn->hook);
    }
    count_grant(turn, &admitted);
    tsi_resolve_admitted(&admitted);
}

bool tsi_turn_was_admitted(tsi_turn *turn)
{
    tsi_token_unhook(turn->token, &turn->hook);
    if (TSI_UNLIKELY(turn->was_promoted)) {
        tsi_promotion_forget(turn);
    }
    return !turn->withdrawn;
}

bool tsi_pipe_is_deserted(ts_guarded *object)
{
    tsi_lock_acquire(&object->lock);
    const bool deserted = !object->first_waiting;
    tsi_lock_release(&object->lock);
    return deserted;
}
