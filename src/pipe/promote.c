/* Promoting a turn that has been passed, so that it is not passed for ever.
 *
 * A turn that passes others visits the first of them in each queue, and offers it its own level. With all
 * of its queues locked, that turn takes the level if both of these hold:
 *
 *   - It has been granted each of its objects that ranks below the level. Otherwise it may be waiting for
 *     what a turn of that level is submitted under, and has to be passed. It keeps those grants from now on.
 *   - In its other queues, every turn ahead of it has that level or has been admitted. So it passes nobody.
 *
 * Later turns of that level queue behind it. In effect it takes its objects in the order of their ranks, as
 * nested accesses would, which is why the argument in pipe.c covers it.
 *
 * Nothing starves, as long as holders end. Take the oldest turn of the highest level that would, and its
 * lowest object that is not granted for good. Those ahead of it there are admitted in the end, so it is
 * passed again and again; but then both conditions come to hold, and it has only so many levels to rise.
 *
 * Level 1 is not offered. It is that of a wait against the rule, for which ranks prove nothing. */
#include "pipe/queue.h"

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

/* It moves to the front, which keeps the queue sorted. Only granted readers can have been ahead of it. */
static void keep(tsi_link *link)
{
    ts_guarded *object = link->object;
    tsi_link_unqueue(link);
    tsi_list_insert_after(&object->queue, NULL, &link->in_queue);
    link->queued = true;
    link->kept = true;
    if (!object->last_with_level) {
        object->last_with_level = link;
    }
}

static void take_level(tsi_turn *turn, size_t level)
{
    for (tsi_link *link = turn->links; link < turn->links + turn->link_count; link++) {
        if (is_open(link) && link->rank < level) {
            keep(link);
        } else if (is_open(link) && turn->queue_level == 0) {
            link->object->last_with_level = link;
        }
    }
    turn->queue_level = level;
}

static void for_each_lock(const tsi_turn *turn, void (*change)(tsi_lock *lock))
{
    for (size_t i = 0; i < turn->link_count; i++) {
        if (!turn->links[i].lent) {
            change(&turn->links[i].object->lock);
        }
    }
}

static void offer_level(tsi_turn *turn, size_t level)
{
    if (tsi_turn_begin_visit(turn)) {
        for_each_lock(turn, tsi_lock_acquire);
        if (may_take_level(turn, level)) {
            take_level(turn, level);
        }
        for_each_lock(turn, tsi_lock_release);
    }
    tsi_turn_end_visit(turn);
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
