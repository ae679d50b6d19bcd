/* Promoting a turn that has been passed, so that it is not passed for ever; and demoting it if that does not help.
 *
 * A turn that passes others visits the first of them in each queue, and offers it its own level. With all
 * of its queues locked, that turn takes the level if all of these hold:
 *
 *   - It has been granted each of its objects that ranks below the level. Otherwise it may be waiting for
 *     what a turn of that level is submitted under, and has to be passed. It keeps those grants from now on.
 *   - In its other queues, every turn ahead of it has that level or has been admitted. So it passes nobody.
 *   - Where it has no grant, no turn of its own original level is ahead of it, promoted and still waiting.
 *
 * Later turns of that level queue behind it. In effect it takes its objects in the order of their ranks, as
 * nested accesses would, which is why the argument in pipe.c covers it. Level 1 is not offered. It is that of a
 * wait against the rule, for which ranks prove nothing.
 *
 * But a holder may wait in ways that ranks do not cover, such as for a signal, and what it waits for may now be
 * behind the promoted turn. No queue shows that. So a promotion lasts only for the turn's *patience*, and then the
 * turn is demoted to the front of its original level. By the last two conditions, no waiting turn of that level that
 * conflicts with it was ahead of it, so those keep their order.
 *
 * A demoted turn *rests*: it refuses offers for some time. Its patience doubles, so that it comes to outlast any
 * holders that end by themselves. Its rests grow faster still, so that holders which need it out of the way again
 * and again lose a shrinking share of their time.
 *
 * Nothing starves, as long as holders end by themselves in a bounded time. Take the oldest turn of the highest level
 * that would, and its lowest object that is not granted for good. Those ahead of it there are admitted in the end, so
 * it is passed again and again; but then the conditions come to hold, and it has only so many levels to rise.
 *
 * Promoted turns of one patience form a *batch* with one timer, which the first of them arms. So a busy queue seldom
 * wakes the timers' thread. A turn that joins late is demoted early, and then its patience stays as it was. While no
 * scheduler runs a timer fires as it is armed, so no promotion lasts.
 *
 * Without workers a run must repeat, so time is counted, and the callers poll the batches in place of the timers.
 *
 * The locks are taken in this order: the timers', the promotions', a turn's `visit_lock`, its queues'. A turn leaves
 * its batch under the promotions' lock before it ends, so the timer can safely try to hold it back. */
#include "pipe/queue.h"
#include "scheduler/hooks.h"
#include "scheduler/scheduler.h"
#include "time/timer.h"

#define DEFAULT_PATIENCE (TSI_SECOND / 500)

enum { MAX_DOUBLINGS = 24, STEPS_PER_OFFER = 16 };

typedef struct batch {
    tsi_timer timer;
    tsi_list turns;
    bool armed;        /* or about to be */
    uint64_t deadline; /* without workers, in place of those two; 0: none */
} batch;

static struct {
    tsi_lock lock;
    tsi_atomic deadlines;             /* how many batches have one; written under the lock */
    tsi_atomic first_patience;        /* 0: the default */
    batch batches[MAX_DOUBLINGS + 1]; /* by `doublings` */
} promotions;
TSI_FORGET_AT_FORK(promotions);

void tsi_promotions_set_patience(size_t patience_ns) { tsi_store(&promotions.first_patience, patience_ns); }

static uint64_t patience_of(const tsi_turn *turn)
{
    const uint64_t first = tsi_load(&promotions.first_patience);
    return (first ? first : DEFAULT_PATIENCE) << turn->doublings;
}

static void for_each_lock(const tsi_turn *turn, void (*change)(tsi_lock *lock))
{
    for (size_t i = 0; i < turn->link_count; i++) {
        if (!turn->links[i].lent) {
            change(&turn->links[i].object->lock);
        }
    }
}

/* Under the lock of one of its queues. */
static bool waits_promoted(const tsi_turn *turn) { return tsi_turn_is_promoted(turn) && tsi_load(&turn->missing) > 0; }

/* ---- Demoting ---- */

static void leave_batch(batch *own, tsi_turn *turn)
{
    tsi_list_remove(&own->turns, &turn->in_batch);
    turn->in_batch.next = &turn->in_batch;
}

void tsi_promotion_forget(tsi_turn *turn)
{
    tsi_lock_acquire(&promotions.lock);
    if (turn->in_batch.next != &turn->in_batch) {
        leave_batch(&promotions.batches[turn->doublings], turn);
    }
    tsi_lock_release(&promotions.lock);
}

static void begin_rest(tsi_turn *turn)
{
    const uint64_t now = tsi_repeatable_now();
    const uint64_t waited = now - turn->time;
    turn->time = now + waited * (turn->doublings + 1U);
    if (waited >= patience_of(turn) / 2 && turn->doublings < MAX_DOUBLINGS) {
        turn->doublings++;
    }
}

/* The turns that are now ahead of it inherit its priority, which is returned. */
static ts_priority move_back(tsi_turn *turn, tsi_admissions *admitted, tsi_turn **raised)
{
    for_each_lock(turn, tsi_lock_acquire);
    const ts_priority priority = tsi_turn_priority(turn);
    tsi_turn_move_back(turn, admitted);
    for (tsi_link *link = turn->links; link < turn->links + turn->link_count; link++) {
        if (!link->lent) {
            tsi_link_raise_ahead(link, priority, raised);
        }
    }
    for_each_lock(turn, tsi_lock_release);
    return priority;
}

/* The caller has held the turn back. This releases the promotions' lock while it wakes and submits. */
static void demote(tsi_turn *turn)
{
    tsi_admissions admitted = {0};
    tsi_turn *raised = NULL;
    ts_priority priority = TS_PRIORITY_DEFAULT;
    if (tsi_turn_begin_visit(turn)) {
        priority = move_back(turn, &admitted, &raised);
        begin_rest(turn);
    }
    tsi_lock_release(&promotions.lock);
    tsi_turn_end_visit(turn);
    tsi_pass_on_raises(raised, priority);
    tsi_resolve_admitted(&admitted);
    tsi_lock_acquire(&promotions.lock);
}

/* Needs the promotions' lock. */
static void demote_all(batch *due)
{
    while (due->turns.first) {
        tsi_turn *turn = TSI_CONTAINER(due->turns.first, tsi_turn, in_batch);
        leave_batch(due, turn);
        if (tsi_turn_hold_back(turn)) {
            demote(turn);
        }
    }
}

static void demote_batch(tsi_timer *timer, bool cancelled)
{
    (void)cancelled;
    batch *due = TSI_CONTAINER(timer, batch, timer);
    tsi_lock_acquire(&promotions.lock);
    demote_all(due);
    due->armed = false;
    tsi_lock_release(&promotions.lock);
}

bool tsi_poll_promotions(void)
{
    if (!tsi_load(&promotions.deadlines)) {
        return false;
    }
    tsi_lock_acquire(&promotions.lock);
    for (batch *each = promotions.batches; each <= promotions.batches + MAX_DOUBLINGS; each++) {
        if (each->deadline && (each->deadline <= tsi_repeatable_now() || !each->turns.first)) {
            each->deadline = 0;
            tsi_store(&promotions.deadlines, tsi_load(&promotions.deadlines) - 1);
            demote_all(each);
        }
    }
    tsi_lock_release(&promotions.lock);
    return true;
}

/* For a turn that has just been promoted from its original level, and is still held back. No lock is held. */
static void join_batch(tsi_turn *turn)
{
    batch *own = &promotions.batches[turn->doublings];
    const uint64_t deadline = turn->time + patience_of(turn);
    tsi_lock_acquire(&promotions.lock);
    tsi_list_append(&own->turns, &turn->in_batch);
    const bool is_counted = tsi_time_is_counted();
    const bool arms = !is_counted && !own->armed;
    own->armed |= arms;
    if (is_counted && !own->deadline) {
        own->deadline = deadline;
        tsi_store(&promotions.deadlines, tsi_load(&promotions.deadlines) + 1);
    }
    tsi_lock_release(&promotions.lock);
    if (arms) {
        tsi_timer_arm(&own->timer, deadline, demote_batch);
    } else if (is_counted) {
        tsi_wake_visitors();
    }
}

#if TS_ENABLED_RULES & TS_RULE_CIRCULAR_WAIT

void tsi_demotions_pause(void) { tsi_lock_acquire(&promotions.lock); }

void tsi_demotions_resume(void) { tsi_lock_release(&promotions.lock); }

bool tsi_pipe_has_promoted(ts_guarded *object)
{
    bool found = false;
    tsi_lock_acquire(&object->lock);
    TSI_LIST_EACH(node, &object->queue) {
        found |= waits_promoted(tsi_link_at(node)->turn);
    }
    tsi_lock_release(&object->lock);
    return found;
}

#endif

/* ---- Promoting ---- */

static bool is_open(const tsi_link *link) { return !link->lent && !link->kept; }

/* Whether no waiting turn below that level is ahead of the link. Admitted ones leave the queue and stay counted. */
static bool clear_ahead(const tsi_link *link, size_t level)
{
    for (;;) {
        tsi_link *ahead = tsi_link_at(link->in_queue.previous);
        if (!ahead || tsi_link_level(ahead) >= level) {
            return true;
        }
        if (tsi_load(&ahead->turn->missing) > 0) {
            return false;
        }
        tsi_link_set_aside(ahead);
    }
}

static bool may_take_level(const tsi_turn *turn, size_t level)
{
    for (const tsi_link *link = turn->links; link < turn->links + turn->link_count; link++) {
        if (is_open(link) && !(link->rank < level ? link->granted : clear_ahead(link, level))) {
            return false;
        }
    }
    return turn->queue_level < level;
}

/* Whether the third condition fails, or the search for that was cut short. A search can be as long as a queue, so it is
 * paid for with skipped offers, and goes only twice as far as the last one that was cut short. */
static bool may_follow_promoted_peer(tsi_turn *turn)
{
    const uint64_t reach = (uint64_t)STEPS_PER_OFFER << turn->search_doublings;
    uint64_t steps = 0;
    for (const tsi_link *link = turn->links; link < turn->links + turn->link_count; link++) {
        tsi_node *node = link->lent || link->granted ? NULL : link->in_queue.previous;
        for (; node; node = node->previous, steps++) {
            const tsi_turn *ahead = TSI_CONTAINER(node, tsi_link, in_queue)->turn;
            if (steps == reach || (ahead->level == turn->level && waits_promoted(ahead))) {
                turn->search_doublings = (uint8_t)(turn->search_doublings + (steps == reach));
                turn->offers_to_skip = (uint32_t)(steps / STEPS_PER_OFFER);
                return true;
            }
        }
    }
    turn->search_doublings = 0;
    return false;
}

/* It moves to the front, which keeps the queue sorted. Only granted readers can have been ahead of it. */
static void keep(tsi_link *link)
{
    tsi_link_unqueue(link);
    tsi_list_insert_after(&link->object->queue, NULL, &link->in_queue);
    link->queued = true;
    link->kept = true;
    tsi_levels_add(link);
}

static void take_level(tsi_turn *turn, size_t level)
{
    for (tsi_link *link = turn->links; link < turn->links + turn->link_count; link++) {
        if (is_open(link) && link->rank < level) {
            keep(link);
        } else if (is_open(link)) {
            tsi_levels_remove(link);
        }
    }
    turn->queue_level = level;
    for (tsi_link *link = turn->links; link < turn->links + turn->link_count; link++) {
        if (is_open(link)) {
            tsi_levels_add(link);
        }
    }
}

static bool declines_offer(tsi_turn *turn)
{
    if (turn->offers_to_skip > 0) {
        turn->offers_to_skip--;
        return true;
    }
    return turn->was_promoted && !tsi_turn_is_promoted(turn) && tsi_repeatable_now() < turn->time;
}

/* The caller has held the turn back. */
static void offer_level(tsi_turn *turn, size_t level)
{
    bool begins = false;
    if (tsi_turn_begin_visit(turn) && !declines_offer(turn)) {
        for_each_lock(turn, tsi_lock_acquire);
        if (!may_take_level(turn, level)) {
            /* A turn that passes this one in many queues makes an offer in each. */
            turn->offers_to_skip = (uint32_t)(turn->link_count / STEPS_PER_OFFER);
        } else if (!may_follow_promoted_peer(turn)) {
            begins = !tsi_turn_is_promoted(turn);
            take_level(turn, level);
        }
        for_each_lock(turn, tsi_lock_release);
    }
    if (begins) {
        turn->was_promoted = true;
        turn->time = tsi_repeatable_now();
    }
    tsi_lock_release(&turn->visit_lock);
    if (begins) {
        join_batch(turn);
    }
    tsi_turn_let_go(turn);
}

void tsi_promote_passed(const tsi_turn *turn)
{
    if (turn->level == 1) {
        return;
    }
    for (const tsi_link *link = turn->links; link < turn->links + turn->link_count; link++) {
        if (link->lent) {
            continue;
        }
        tsi_lock_acquire(&link->object->lock);
        const tsi_link *behind = tsi_link_at(link->in_queue.next);
        const bool held_back = behind && tsi_link_level(behind) < turn->level && tsi_turn_hold_back(behind->turn);
        tsi_lock_release(&link->object->lock);
        if (held_back) {
            offer_level(behind->turn, turn->level);
        }
    }
}
