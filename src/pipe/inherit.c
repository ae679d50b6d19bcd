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
 * one needless look.
 *
 * A holder of very many objects would read them all at each wait. So it sets every hint to LOW, reads them once, and
 * keeps the result in its frame's *memo*. A turn that resets a hint then counts that in `changes`, before it tells the
 * scheduler. The memo has the sum of the counts that could change the result, as they were before the objects were
 * read, and is good while that sum stays the same. */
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

/* The hints that were reset to HIGH and to NORMAL, and the turns that were withdrawn. */
static struct {
    _Alignas(TSI_CACHE_LINE) tsi_atomic32 counts[TS_PRIORITY_LOW - TS_PRIORITY_HIGH + 1];
} changes;

enum { WITHDRAWALS = TS_PRIORITY_LOW - TS_PRIORITY_HIGH, MOST_WITHOUT_MEMO = 256, MEMO_PRIORITIES = 4 };

void tsi_note_turn_withdrawn(void) { tsi_add32(&changes.counts[WITHDRAWALS], 1); }

/* Fills in the memo that each result would have now. LOW stands for none. */
static void make_memos(unsigned memos[MEMO_PRIORITIES])
{
    /* Acquire, with the additions: whoever sees one sees the change to the object's `waiting_priority`. */
    const unsigned high = tsi_load32_acquire(&changes.counts[tsi_priority_index(TS_PRIORITY_HIGH)]);
    const unsigned normal = tsi_load32_acquire(&changes.counts[tsi_priority_index(TS_PRIORITY_NORMAL)]);
    const unsigned withdrawn = tsi_load32_acquire(&changes.counts[WITHDRAWALS]);
    memos[TS_PRIORITY_DEFAULT] = UINT_MAX;
    memos[TS_PRIORITY_HIGH] = withdrawn * MEMO_PRIORITIES + TS_PRIORITY_HIGH;
    memos[TS_PRIORITY_NORMAL] = (high + withdrawn) * MEMO_PRIORITIES + TS_PRIORITY_NORMAL;
    memos[TS_PRIORITY_LOW] = (high + normal) * MEMO_PRIORITIES + TS_PRIORITY_LOW;
}

static ts_priority note_idle_holder(const tsi_grants *frame, ts_priority priority, ts_priority inherited)
{
    for (size_t i = 0; i < frame->count; i++) {
        inherited = tsi_more_urgent(inherited, tsi_object_note_idle_holder(frame->links[i].object, priority));
    }
    return inherited;
}

static bool has_memo(const tsi_grants *frame)
{
    const tsi_indexed_grants *indexed = tsi_grants_as_indexed(frame);
    return (indexed ? indexed->count : frame->count) > MOST_WITHOUT_MEMO;
}

/* What is inherited through all the frames for which this one answers. */
static ts_priority inherited_by_memo(const tsi_grants *frame)
{
    tsi_atomic32 *word = (tsi_atomic32 *)&frame->memo;
    unsigned memos[MEMO_PRIORITIES];
    make_memos(memos);
    const unsigned memo = tsi_load32(word);
    ts_priority priority = (ts_priority)(memo % MEMO_PRIORITIES);
    if (memo != memos[priority]) {
        priority = TS_PRIORITY_LOW;
        for (const tsi_grants *each = frame; each != tsi_grants_beyond(frame); each = each->outer) {
            priority = note_idle_holder(each, TS_PRIORITY_LOW, priority);
        }
        tsi_store32(word, memos[priority]);
    }
    return priority == TS_PRIORITY_LOW ? TS_PRIORITY_DEFAULT : priority;
}

/* The objects of a sealed frame may be gone. Those that a node borrows are in its own frame too. */
ts_priority tsi_grants_priority(const tsi_grants *grants)
{
    ts_priority priority = TS_PRIORITY_DEFAULT;
    while (grants && grants->kind != TSI_GRANTS_SEALED) {
        if (TSI_UNLIKELY(has_memo(grants))) {
            priority = tsi_more_urgent(priority, inherited_by_memo(grants));
            grants = tsi_grants_beyond(grants);
        } else {
            priority = waiting_for(grants->links, grants->count, priority);
            grants = grants->outer;
        }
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
    while (grants && grants->kind != TSI_GRANTS_SEALED) {
        if (TSI_UNLIKELY(has_memo(grants))) {
            inherited = tsi_more_urgent(inherited, inherited_by_memo(grants));
            grants = tsi_grants_beyond(grants);
        } else {
            inherited = note_idle_holder(grants, priority, inherited);
            grants = grants->outer;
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
        tsi_add32(&changes.counts[tsi_priority_index(priority)], 1);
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
