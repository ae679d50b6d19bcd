/* A queue grants its links in order, and they never change places. So a link is *blocked* if it, or one
 * ahead of it, conflicts with something that stays: a frozen fiber's grant, or an earlier link of a turn
 * that is blocked. That is how a turn on several objects, while it holds none, passes a blockage from one
 * queue on to its others. A turn with a token may leave at any time, so it neither blocks nor is blocked.
 *
 * An object is looked at only while something that stays keeps it alive, and its queue only under its
 * lock, one lock at a time. A blocked turn cannot end before the thaw, so it can be read with no lock.
 * Every other link is known only by its address.
 *
 * Each link keeps the first reason found. Only once that holder lets go does a later search find the next. */
#include "harness/blockage.h"

#include "base/hash.h"
#include "task/task.h"

#include <string.h>

#if TS_ENABLED_RULES & TS_RULE_CIRCULAR_WAIT

/* A walk stops where an earlier one has been with as much, so the time grows only with the queues. */
typedef enum reach { UNSEEN, PASSED, PAST_CONFLICT } reach;

typedef struct tsi_sighted_link {
    const tsi_link *link; /* NULL: a free slot */
    tsi_blocked blocked;  /* if it has a `grant` */
    const tsi_link *next_to_spread;
    reach reach;
    bool turn_has_spread; /* kept in a turn's first link */
} sighting;

/* ---- An open hash table of links ---- */

static sighting *slot_for(const tsi_blockage *self, const tsi_link *link)
{
    size_t index = tsi_hash((uintptr_t)link) & (self->capacity - 1);
    while (self->slots[index].link && self->slots[index].link != link) {
        index = (index + 1) & (self->capacity - 1);
    }
    return &self->slots[index];
}

static bool grow(tsi_blockage *self)
{
    enum { FIRST_CAPACITY = 16 };
    tsi_blockage larger = *self;
    larger.capacity = self->capacity ? 2 * self->capacity : FIRST_CAPACITY;
    larger.slots = tsi_os_allocate(larger.capacity * sizeof(sighting), TSI_MAX_ALIGN);
    if (!larger.slots) {
        return false;
    }
    memset(larger.slots, 0, larger.capacity * sizeof(sighting));
    for (size_t i = 0; i < self->capacity; i++) {
        if (self->slots[i].link) {
            *slot_for(&larger, self->slots[i].link) = self->slots[i];
        }
    }
    tsi_blockage_free(self);
    *self = larger;
    return true;
}

/* Good until the next call. NULL if there is no memory. */
static sighting *sight(tsi_blockage *self, const tsi_link *link)
{
    if (2 * self->count >= self->capacity && !grow(self)) {
        return NULL;
    }
    sighting *slot = slot_for(self, link);
    self->count += !slot->link;
    slot->link = link;
    return slot;
}

const tsi_blocked *tsi_blockage_of(const tsi_blockage *self, const tsi_link *link)
{
    const tsi_blocked *blocked = self->slots ? &slot_for(self, link)->blocked : NULL;
    return blocked && blocked->grant ? blocked : NULL;
}

void tsi_blockage_free(tsi_blockage *self) { tsi_os_deallocate(self->slots); }

/* ---- Walking the queues ---- */

/* A long queue is mostly asyncs on one object that nobody awaits, which can be part of no cycle. */
static bool matters(const tsi_turn *turn)
{
    const ts_task *task = tsi_async_of_turn(turn);
    return turn->link_count > 1 || !task || tsi_task_is_watched(task);
}

/* Notes what a link that stays, in that mode, blocks from `first` on. The object's lock is held. */
static void walk(tsi_blockage *self, const tsi_node *first, ts_mode mode, tsi_blocked reason)
{
    reach now = PASSED;
    for (const tsi_node *node = first; node; node = node->next) {
        const tsi_link *link = TSI_CONTAINER((uintptr_t)node, tsi_link, in_queue);
        const bool stays = !link->turn->token;
        if (stays && (mode == TS_MODE_WRITE || link->mode == TS_MODE_WRITE)) {
            now = PAST_CONFLICT;
        }
        if (node != first && !matters(link->turn)) {
            continue;
        }
        sighting *seen = sight(self, link);
        if (!seen || seen->reach >= now) {
            return;
        }
        seen->reach = now;
        if (stays && now == PAST_CONFLICT) {
            seen->blocked = reason;
            if (link->turn->link_count > 1) {
                seen->next_to_spread = self->to_spread;
                self->to_spread = link;
            }
        }
    }
}

static void spread(tsi_blockage *self, const tsi_link *blocked, const tsi_link *grant)
{
    const tsi_turn *turn = blocked->turn;
    sighting *first = sight(self, turn->links);
    if (!first || first->turn_has_spread) {
        return;
    }
    first->turn_has_spread = true;
    for (const tsi_link *link = turn->links; link < turn->links + turn->link_count; link++) {
        if (!link->lent) {
            tsi_lock_acquire(&link->object->lock);
            walk(self, link->in_queue.next, link->mode, (tsi_blocked){grant, blocked});
            tsi_lock_release(&link->object->lock);
        }
    }
}

void tsi_blockage_find(tsi_blockage *self, const tsi_wait_record *frozen)
{
    for (; frozen; frozen = frozen->next_frozen) {
        for (tsi_holding held = tsi_holdings_of(frozen); tsi_holding_next(&held);) {
            ts_guarded *object = held.link->object;
            tsi_lock_acquire(&object->lock);
            if (object->first_waiting) {
                walk(self, &object->first_waiting->in_queue, held.link->mode, (tsi_blocked){held.link, NULL});
            }
            tsi_lock_release(&object->lock);
        }
    }
    while (self->to_spread) {
        const sighting next = *slot_for(self, self->to_spread);
        self->to_spread = next.next_to_spread;
        spread(self, next.link, next.blocked.grant);
    }
}

#endif
