/* What a body holds, and what it may borrow.
 *
 * The held set is a chain of frames, newest first. A frame lives with whatever took its objects, and
 * its links never change while a body can reach it, so borrowers on other threads read it freely.
 *
 * A body may have any number of guards open, so those after its first share an index, and a search takes them in one
 * step. Only the body changes that, by beginning or ending a guard, and none of its borrowers can reach it then. */
#ifndef TSI_GRANTS_H
#define TSI_GRANTS_H

#include "base/address_tree.h"
#include "pipe/pipe.h"
#include "task/body.h"

typedef enum tsi_grants_kind {
    TSI_GRANTS_OWN,
    TSI_GRANTS_INDEXED, /* own, and the frame of a tsi_indexed_grants */
    TSI_GRANTS_SHARED,  /* empty: the frames beyond it are shared with the other chunks of a loop */
    TSI_GRANTS_SEALED   /* This and those beyond are a nested run's starter's. A node may use only what it declared. */
} tsi_grants_kind;

typedef struct tsi_grants {
    const struct tsi_grants *outer;
    const tsi_link *links; /* in address order */
    size_t count;
    tsi_grants_kind kind;
    tsi_atomic32 memo; /* inherit.c's, and 0 at first. Any holder may write it, so a frame is never defined const. */
} tsi_grants;

/* An object that a guard has taken. One that it has borrowed is left out, since its lender's frame has that too. */
typedef struct tsi_indexed_link {
    tsi_address_node in_index;
    const tsi_link *link;
} tsi_indexed_link;

/* A guard's frame, which also answers for all those between it and `beyond`. */
typedef struct tsi_indexed_grants {
    tsi_grants frame;
    tsi_address_node *index;
    const tsi_grants *beyond;
    size_t count; /* of the links in those frames and this one */
    unsigned top_rank;
} tsi_indexed_grants;

static inline const tsi_indexed_grants *tsi_grants_as_indexed(const tsi_grants *frame)
{
    return frame->kind == TSI_GRANTS_INDEXED ? (const tsi_indexed_grants *)frame : NULL;
}

/* The first frame for which this one does not answer. */
static inline const tsi_grants *tsi_grants_beyond(const tsi_grants *frame)
{
    return tsi_grants_as_indexed(frame) ? tsi_grants_as_indexed(frame)->beyond : frame->outer;
}

static inline tsi_grants tsi_grants_of(const tsi_turn *turn, const tsi_grants *outer)
{
    return (tsi_grants){.outer = outer, .links = turn->links, .count = turn->link_count};
}

static inline unsigned tsi_grants_top_rank(const tsi_grants *frame)
{
    return frame->count > TSI_FEW_LINKS ? frame->links->top_rank : tsi_links_top_rank(frame->links, frame->count);
}

/* The frame's last link to an object at or below that address, or NULL. */
const tsi_link *tsi_grants_floor(const tsi_grants *frame, uintptr_t address);

/* The frame's link to the object, or NULL. */
const tsi_link *tsi_grants_find(const tsi_grants *frame, const ts_guarded *object);

/* Whether the frame, or any beyond it, has the object. */
bool tsi_grants_include(const tsi_grants *frame, const ts_guarded *object);

/* The first frame that is not that of one of the body's own guards. Adds the links of those to *count. */
static inline const tsi_grants *tsi_grants_under_guards(const tsi_body *body, size_t *count)
{
    const tsi_grants *frame = body->grants;
    for (const tsi_open_guard *guard = body->guards; guard; guard = guard->earlier, frame = frame->outer) {
        *count += frame->count;
    }
    return frame;
}

/* One frame in place of those guards', for work that goes on while the body begins and ends others. `links` has room
 * for that count. */
tsi_grants tsi_grants_of_guards(const tsi_body *body, tsi_link *links, tsi_grants_kind kind);

typedef enum tsi_standing {
    TSI_NOT_HELD,
    TSI_HELD,
    TSI_HELD_SHARED,    /* All the chunks of a loop hold it together, and so does the starter of an async one. */
    TSI_HELD_READ_ONLY, /* The body may read it, but asked to write. */
    TSI_HELD_BY_STARTER,
    TSI_ON_LOAN /* held, but an unfinished run is using it in a conflicting mode */
} tsi_standing;

tsi_standing tsi_standing_of(const tsi_body *body, const ts_guarded *object, ts_mode mode);

/* The loan by which the body, or a lender of its, shares the object with an unfinished loop; or NULL. */
const struct tsi_loan *tsi_loop_sharing(const tsi_body *body, const ts_guarded *object);

/* Whether the body can lend the object in that mode; if not, the borrower must take a turn. Fatal if
 * it holds the object in a way that allows neither. */
bool tsi_can_lend(const tsi_body *body, const ts_guarded *object, ts_mode mode, const char *call, ts_site site);

/* The same, for a borrower that is kept apart from the runs that have the object on loan. */
bool tsi_can_lend_again(const tsi_body *body, const ts_guarded *object, ts_mode mode, const char *call, ts_site site);

/* Whether a holder of those grants may wait for the turn: all of its objects rank above all of them. */
bool tsi_turn_outranks(const tsi_turn *turn, const tsi_grants *held);

/* The level of a turn whose submitter holds those grants. A turn queues ahead of those of a lower level. */
size_t tsi_turn_level(const tsi_turn *turn, const tsi_grants *held, bool must_wait);

/* ---- uses.c ---- */

/* Records and returns the error for uses that are not valid. */
TSI_COLD ts_status tsi_uses_explain(const ts_use *uses, size_t count, const char *call, const char *name, ts_site site);

/* The most uses that one call may declare. */
#define TSI_MAX_USES ((size_t)1 << 24)

static inline bool tsi_is_item_wise(ts_mode mode) { return mode == TS_MODE_READ_EACH || mode == TS_MODE_WRITE_EACH; }

static inline bool tsi_use_is_valid(ts_use use)
{
    TSI_HOOK(if (use.object && !tsi_tag_is(use.object, TSI_OBJECT_TAG) && use.mode != TSI_MODE_NONE) { return false; });
    return use.object && (use.mode == TS_MODE_READ || use.mode == use.object->write_mode);
}

static inline bool tsi_uses_are_valid(const ts_use *uses, size_t count)
{
    if (count > TSI_MAX_USES || (count > 0 && !uses)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        if (!tsi_use_is_valid(uses[i])) {
            return false;
        }
    }
    return true;
}

/* Puts links in address order and merges those to one object, keeping the stronger mode. */
size_t tsi_links_normalise(tsi_link *links, size_t count);

static inline void tsi_link_init(tsi_link *link, ts_use use)
{
    link->object = use.object;
    link->rank = use.object->rank;
    link->mode = use.mode == TS_MODE_READ ? TS_MODE_READ : TS_MODE_WRITE;
    link->lent = false;
    link->queued = false;
}

/* Makes a turn from valid uses. `links` has room for `count`. */
static inline void tsi_turn_init(tsi_turn *turn, const ts_use *uses, size_t count, tsi_link *links)
{
    for (size_t i = 0; i < count; i++) {
        tsi_link_init(&links[i], uses[i]);
    }
    turn->links = links;
    turn->link_count = count > 1 ? tsi_links_normalise(links, count) : count;
}

/* Fills in the values that a body is given. The caller must hold the objects, since a value can be swapped. */
static inline void tsi_values_of(const ts_use *uses, size_t count, void **values)
{
    for (size_t i = 0; i < count; i++) {
        values[i] = uses[i].object->value;
    }
}

/* The room for a turn's links and, after them, its values. */
static inline size_t tsi_turn_room(size_t count) { return count * (sizeof(tsi_link) + sizeof(void *)); }

static inline void **tsi_values_after(tsi_link *links, size_t count) { return (void **)(void *)(links + count); }

/* ---- async.c ---- */

/* For the harness: the turn of a ts_access_async; NULL for any other task. */
const tsi_turn *tsi_turn_of_async(const ts_task *task);

/* For the harness: the ts_access_async task of a queued turn. */
const ts_task *tsi_async_of_turn(const tsi_turn *turn);

/* ---- access.c ---- */

/* A body that carries on from its caller's, on the same fiber, with more grants. */
static inline void tsi_body_init_access(tsi_body *body, tsi_body *caller, const tsi_grants *grants, const char *name,
                                        ts_site site)
{
    tsi_body_init_own(body, TSI_BODY_ACCESS, name, site);
    memcpy(&body->token, &caller->token, offsetof(tsi_body, name) - offsetof(tsi_body, token));
    body->outer = caller;
    body->lender = caller;
    body->grants = grants;
    if (grants->outer && caller->guards) { /* a guard is among the grants */
        body->under_guard = true;
    }
}

/* Marks the links that the body can lend. True if that leaves any to take. */
bool tsi_turn_borrow(tsi_turn *turn, const tsi_body *body, const char *call, ts_site site);

/* Queues and waits. False if the token withdrew the turn. */
bool tsi_turn_wait(tsi_turn *turn, size_t level, tsi_body *body, ts_token *token, const char *call, ts_site site);

/* The same in two halves, for a caller that must queue under a lock. */
void tsi_turn_queue_for(tsi_turn *turn, tsi_waiter *waiter, size_t level, const tsi_body *body, ts_token *token);
bool tsi_turn_await(tsi_turn *turn, tsi_body *body, const char *call, ts_site site);

/* The whole of a blocking access's start: borrows, checks the waiting rules, and takes the rest. */
static inline bool tsi_turn_take(tsi_turn *turn, tsi_body *body, ts_token *token, const char *call, ts_site site)
{
    if (TSI_UNLIKELY(body->grants)) {
        if (!tsi_turn_borrow(turn, body, call, site)) {
            return true;
        }
        tsi_body_may_wait(body, call, site);
        TSI_RANK_HOOK(tsi_on_holder_takes(body, turn, call, site));
    }
    return tsi_turn_try(turn) ||
           tsi_turn_wait(turn, tsi_turn_level(turn, body->grants, !body->queued_in_order), body, token, call, site);
}

#endif
