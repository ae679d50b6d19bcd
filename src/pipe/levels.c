/* Where each level ends in an object's queue, so that a link finds its place without passing the others one by one.
 *
 * The last link of each level above 0 is a node of a treap, which is ordered by level and whose priorities are hashed
 * levels. All of it is under the object's lock. A link's level changes only between a call of tsi_levels_remove and
 * one of tsi_levels_add, and the queue is sorted at each call. */
#include "base/hash.h"
#include "pipe/queue.h"

static uint64_t priority_of(const tsi_link *link) { return tsi_scramble(tsi_link_level(link)); }

static bool has_level(tsi_node *node, size_t level) { return node && tsi_link_level(tsi_link_at(node)) == level; }

static tsi_link **slot_of(ts_guarded *object, size_t level)
{
    tsi_link **slot = &object->levels;
    while (tsi_link_level(*slot) != level) {
        slot = &(*slot)->in_levels[level > tsi_link_level(*slot)];
    }
    return slot;
}

static void replace(tsi_link **slot, tsi_link *link)
{
    link->in_levels[0] = (*slot)->in_levels[0];
    link->in_levels[1] = (*slot)->in_levels[1];
    *slot = link;
}

static void insert(tsi_link *link, size_t level)
{
    tsi_link **slot = &link->object->levels;
    while (*slot && priority_of(*slot) > priority_of(link)) {
        slot = &(*slot)->in_levels[level > tsi_link_level(*slot)];
    }
    /* What was there is split into the levels below and above. */
    tsi_link **ends[] = {&link->in_levels[0], &link->in_levels[1]};
    for (tsi_link *rest = *slot; rest;) {
        const bool is_above = tsi_link_level(rest) > level;
        *ends[is_above] = rest;
        ends[is_above] = &rest->in_levels[!is_above];
        rest = *ends[is_above];
    }
    *ends[0] = NULL;
    *ends[1] = NULL;
    *slot = link;
}

static void erase(tsi_link **slot)
{
    tsi_link *sides[] = {(*slot)->in_levels[0], (*slot)->in_levels[1]};
    while (sides[0] && sides[1]) {
        const bool side = priority_of(sides[1]) > priority_of(sides[0]);
        *slot = sides[side];
        slot = &sides[side]->in_levels[!side];
        sides[side] = *slot;
    }
    *slot = sides[0] ? sides[0] : sides[1];
}

void tsi_levels_add(tsi_link *link)
{
    const size_t level = tsi_link_level(link);
    if (level == 0 || has_level(link->in_queue.next, level)) {
        return;
    }
    if (has_level(link->in_queue.previous, level)) {
        replace(slot_of(link->object, level), link);
    } else {
        insert(link, level);
    }
}

void tsi_levels_remove(tsi_link *link)
{
    const size_t level = tsi_link_level(link);
    if (level == 0 || has_level(link->in_queue.next, level)) {
        return;
    }
    tsi_link **slot = slot_of(link->object, level);
    if (has_level(link->in_queue.previous, level)) {
        replace(slot, tsi_link_at(link->in_queue.previous));
    } else {
        erase(slot);
    }
}

tsi_link *tsi_levels_last_from(const ts_guarded *object, size_t level)
{
    tsi_link *last = NULL;
    for (tsi_link *link = object->levels; link;) {
        const bool is_below = tsi_link_level(link) < level;
        last = is_below ? last : link;
        link = link->in_levels[is_below];
    }
    return last;
}
