/* The steps that the files which work on an object's queue share. The protocol is at the top of pipe.c. */
#ifndef TSI_PIPE_QUEUE_H
#define TSI_PIPE_QUEUE_H

#include "pipe/pipe.h"

static inline tsi_link *tsi_link_at(tsi_node *node) { return node ? TSI_CONTAINER(node, tsi_link, in_queue) : NULL; }

/* A queue is sorted by this, the highest first. */
static inline size_t tsi_link_level(const tsi_link *link) { return link->kept ? SIZE_MAX : link->turn->queue_level; }

static inline bool tsi_turn_is_promoted(const tsi_turn *turn) { return turn->queue_level != turn->level; }

/* Admitted turns, whose `resolved` is called in order once no queue's lock is held. */
typedef struct tsi_admissions {
    tsi_turn *first;
    tsi_turn *last;
} tsi_admissions;

static inline void tsi_resolve_admitted(const tsi_admissions *admitted)
{
    for (tsi_turn *next = admitted->first; next;) {
        tsi_turn *turn = next;
        next = turn->next_admitted;
        turn->resolved(turn);
    }
}

/* levels.c, under the object's lock. Add a link once it is in the queue, and remove it while it still is. */
void tsi_levels_add(tsi_link *link);
void tsi_levels_remove(tsi_link *link);

/* The last link of that level or more, which is above 0; or NULL. */
tsi_link *tsi_levels_last_from(const ts_guarded *object, size_t level);

/* pipe.c. Under the locks of all its objects, for a turn that is held back: takes away its grants, moves it to the
 * front of its own level, and grants what can be granted then. */
void tsi_turn_move_back(tsi_turn *turn, tsi_admissions *admitted);

/* Under the object's lock. It leaves `holders` as it is. */
static inline void tsi_link_unqueue(tsi_link *link)
{
    ts_guarded *object = link->object;
    if (object->first_waiting == link) {
        object->first_waiting = tsi_link_at(link->in_queue.next);
    }
    if (TSI_UNLIKELY(object->levels)) {
        tsi_levels_remove(link);
    }
    tsi_list_remove(&object->queue, &link->in_queue);
    link->queued = false;
}

/* The same for a link of an admitted turn, which stays counted, like a holder that never queued. */
static inline void tsi_link_set_aside(tsi_link *link)
{
    tsi_object_hint(link->object, tsi_turn_priority(link->turn));
    tsi_link_unqueue(link);
}

/* Adds one to `missing`, so that the turn cannot be resolved. False if it has been. */
static inline bool tsi_turn_hold_back(tsi_turn *turn)
{
    for (size_t missing = tsi_load(&turn->missing); missing > 0; missing = tsi_load(&turn->missing)) {
        if (tsi_cas(&turn->missing, missing, missing + 1)) {
            return true;
        }
    }
    return false;
}

/* For a turn that the caller has held back, with no lock held. If true, its links stay in their queues until
 * the visit ends. End the visit either way: that gives up the count, and may resolve the turn. */
static inline bool tsi_turn_begin_visit(tsi_turn *turn)
{
    tsi_lock_acquire(&turn->visit_lock);
    return !turn->withdrawn;
}

/* Undoes tsi_turn_hold_back. */
static inline void tsi_turn_let_go(tsi_turn *turn)
{
    if (tsi_subtract(&turn->missing, 1) == 1) {
        turn->resolved(turn);
    }
}

static inline void tsi_turn_end_visit(tsi_turn *turn)
{
    tsi_lock_release(&turn->visit_lock);
    tsi_turn_let_go(turn);
}

/* inherit.c. Under the object's lock: raises what stands in the way of a queued link. Adds the turns that have other
 * queues to `raised`, which the caller then gives to tsi_pass_on_raises with no lock held. */
void tsi_link_raise_ahead(const tsi_link *link, ts_priority priority, tsi_turn **raised);
void tsi_pass_on_raises(tsi_turn *raised, ts_priority priority);

/* inherit.c: a turn has left its queues without being admitted, so their holders may inherit less. */
void tsi_note_turn_withdrawn(void);

/* Whether that would do anything. It does not where all the work has one priority and is queueing already. */
static inline bool tsi_link_may_raise(const tsi_link *link, ts_priority priority)
{
    const ts_guarded *object = link->object;
    const tsi_link *ahead = tsi_link_at(link->in_queue.previous);
    return (ts_priority)tsi_load32(&object->waiting_priority) != priority ||
           (ts_priority)tsi_load32(&object->holder_hint) > priority ||
           (ahead && tsi_turn_priority(ahead->turn) > priority);
}

/* promote.c: for a turn that has just passed others, and cannot be resolved or withdrawn yet. No lock is held. */
void tsi_promote_passed(const tsi_turn *turn);

/* For a resolved turn that was promoted at some time. After this the timers no longer know of it. */
void tsi_promotion_forget(tsi_turn *turn);

#endif
