/* Priority through an object's queue. It changes when work is dispatched, and never the order of a queue.
 *
 * A turn is at least as urgent as those behind it. One that joins a queue, or is raised, walks towards the front
 * under the lock and raises turns until it meets one that is as urgent. A turn can be raised only twice, so that
 * takes constant time on average. Whoever raises a waiting turn on several objects visits it (see pipe.c) and
 * does the same in its other queues. Those visits wait in a list, so there is no recursion and no nested lock.
 *
 * An admitted turn is submitted at its priority. A raise and the admission each update one of `priority` and
 * `missing` and then read the other, so either the submitter sees the raise or the raiser tells the scheduler.
 *
 * Holders need not be in the queue, so they inherit by reading the object's `waiting_priority`. That is written under
 * the lock, and is at least as urgent as every waiting turn. It falls one grant late, which saves a cache miss.
 *
 * A holder that is queued in the scheduler or suspended reads nothing, and telling the scheduler to look is dear. So
 * such a holder raises the number in `holder_hint` to its own priority, and then reads `waiting_priority`. A turn
 * updates that, and then reads the hint; only if it is the more urgent does it reset the hint and tell the scheduler.
 * Each writes by compare-and-swap, so one of the two sees the other. A hint outlives its holder, which costs at most
 * one needless look. */
#include "pipe/grants.h"
#include "pipe/queue.h"
#include "task/hooks.h"

/* ---- Holders ---- */

static ts_priority waiting_for(const tsi_link *links, size_t count, ts_priority priority)
{
    for (size_t i = 0; i < count; i++) {
        priority = tsi_more_urgent(priority, (ts_priority)tsi_load32(&links[i].object->waiting_priority));
    }
    return priority;
}

/* A sealed frame is only a copy, and its objects may be gone. Those that a node borrows are in its own frame too. */
ts_priority tsi_grants_priority(const tsi_grants *grants)
{
    ts_priority priority = TS_PRIORITY_DEFAULT;
    for (; grants && grants->kind != TSI_GRANTS_SEALED; grants = grants->outer) {
        priority = waiting_for(grants->links, grants->count, priority);
    }
    return priority;
}

ts_priority tsi_resolved_turn_priority(const tsi_turn *turn)
{
    return waiting_for(turn->links, turn->withdrawn ? 0 : turn->link_count, tsi_turn_priority(turn));
}

void tsi_object_hint(ts_guarded *object, ts_priority priority)
{
    unsigned seen = tsi_load32(&object->holder_hint);
    while ((ts_priority)seen < priority && !tsi_cas32(&object->holder_hint, seen, priority)) {
        seen = tsi_load32(&object->holder_hint);
    }
}

void tsi_note_holder_waits(const tsi_grants *grants, ts_priority priority)
{
    ts_priority inherited = priority;
    for (; grants && grants->kind != TSI_GRANTS_SEALED; grants = grants->outer) {
        for (size_t i = 0; i < grants->count; i++) {
            inherited = tsi_more_urgent(inherited, tsi_object_note_idle_holder(grants->links[i].object, priority));
        }
    }
    if (inherited != priority) {
        tsi_priorities_raised(inherited);
    }
}

/* ---- Turns ---- */

static void raise_holders(ts_guarded *object, ts_priority priority)
{
    tsi_priority_word_raise(&object->waiting_priority, priority);
    if ((ts_priority)tsi_load32(&object->holder_hint) > priority &&
        tsi_priority_word_raise(&object->holder_hint, priority)) {
        tsi_priorities_raised(priority);
    }
}

void tsi_link_raise_ahead(const tsi_link *link, ts_priority priority, tsi_turn **raised)
{
    if (link->object->first_waiting) {
        raise_holders(link->object, priority);
    }
    for (link = tsi_link_at(link->in_queue.previous); link; link = tsi_link_at(link->in_queue.previous)) {
        tsi_turn *turn = link->turn;
        if (!tsi_priority_word_raise(&turn->priority, priority)) {
            return;
        }
        if (turn->link_count > 1 && tsi_turn_hold_back(turn)) {
            turn->next_raised[tsi_priority_index(priority)] = *raised;
            *raised = turn;
        } else if (tsi_load(&turn->missing) == 0) {
            tsi_priorities_raised(priority);
        }
    }
}

/* The caller has held the turn back. */
static void raise_in_all_queues(tsi_turn *turn, ts_priority priority, tsi_turn **raised)
{
    const size_t count = tsi_turn_begin_visit(turn) ? turn->link_count : 0;
    for (const tsi_link *link = turn->links; link < turn->links + count; link++) {
        if (!link->lent) {
            tsi_lock_acquire(&link->object->lock);
            if (link->queued) {
                tsi_link_raise_ahead(link, priority, raised);
            }
            tsi_lock_release(&link->object->lock);
        }
    }
    tsi_turn_end_visit(turn);
}

void tsi_pass_on_raises(tsi_turn *raised, ts_priority priority)
{
    while (raised) {
        tsi_turn *turn = raised;
        raised = turn->next_raised[tsi_priority_index(priority)];
        raise_in_all_queues(turn, priority, &raised);
    }
}

ts_priority tsi_priority_of_turn(const tsi_turn *turn) { return tsi_turn_priority(turn); }

void tsi_raise_turn(tsi_turn *turn, ts_priority priority)
{
    if (tsi_priority_word_raise(&turn->priority, priority) && tsi_turn_hold_back(turn)) {
        tsi_turn *raised = NULL;
        raise_in_all_queues(turn, priority, &raised);
        tsi_pass_on_raises(raised, priority);
    }
}
