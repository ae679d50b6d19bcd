/* An async loop that borrows its starter's grants.
 *
 * The loop is a loan of the starter's, as a nested run is (see task/loans.c). So the starter's body does not end before
 * the loop has settled, and nor may a guard whose objects it has. A thread's own body never ends, and makes a loan only
 * to guard what it lent. Unlike a run, the loop takes nothing away: the starter shares its grants as one more chunk.
 *
 * A chunk reads its chain of lenders with no lock, which is right only while those stand still. The starter does not,
 * so the chunks' lender is a *snapshot* of it, in the loop's block. That is written before the loop is submitted, and
 * never changes. It has its own copy of all that the starter may change meanwhile:
 *
 * - the body itself, with its relaxed rules and audit's exemptions as they are at the start;
 * - if that is an access, the bodies that it carries on from, since a gate's step changes the last of them;
 * - its open guards, as one guard with one frame, since a later guard changes the index that they share;
 * - its loans to unfinished runs, whose objects the chunks may not touch either.
 *
 * All else that the snapshot points to belongs to the starter or to a body that waits for it, and is constant until
 * the starter ends, or leaves the gate's step in which it began the loop. Both wait for the loop first.
 *
 * Under a guard the chunks may not wait, as a blocking loop's may not. That is why the loop may be joined there. */
#include "parallel/borrow.h"

#include "pipe/grants.h"
#include "task/loans.h"

/* Followed by the links of `guarded`, and then by the copies of loans. */
typedef struct snapshot {
    tsi_loan loan;
    tsi_open_guard guard;
    tsi_grants guarded;
    tsi_body bodies[]; /* the starter first */
} snapshot;

static size_t count_bodies(const tsi_body *starter)
{
    size_t count = 1;
    for (; starter->kind == TSI_BODY_ACCESS; starter = starter->outer) {
        count++;
    }
    return count;
}

static size_t count_guarded_links(const tsi_body *starter)
{
    size_t count = 0;
    (void)tsi_grants_under_guards(starter, &count);
    return count;
}

size_t tsi_room_for_snapshot(const tsi_body *starter)
{
    return TSI_MAX_ALIGN + sizeof(snapshot) + count_bodies(starter) * sizeof(tsi_body) +
           count_guarded_links(starter) * sizeof(tsi_link) + tsi_room_to_copy_loans(starter);
}

/* Returns the end of the copies. */
static tsi_body *copy_bodies(tsi_body *copy, const tsi_body *body)
{
    for (;; body = body->outer, copy++) {
        *copy = *body;
        copy->step = NULL; /* only a task waits for its loans as it leaves one */
        if (body->kind != TSI_BODY_ACCESS) {
            return copy + 1;
        }
        copy->lender = copy->outer = copy + 1;
    }
}

const tsi_body *tsi_lend_to_loop(tsi_body *starter, ts_task *loop, void *room)
{
    snapshot *self = (snapshot *)tsi_align_up((uintptr_t)room, TSI_MAX_ALIGN);
    tsi_body *lender = self->bodies;
    tsi_link *links = (tsi_link *)(void *)copy_bodies(lender, starter);
    const size_t link_count = count_guarded_links(starter);
    if (starter->guards) {
        self->guard = *starter->guards;
        self->guard.earlier = NULL;
        self->guarded = tsi_grants_of_guards(starter, links, TSI_GRANTS_OWN);
        lender->guards = &self->guard;
        lender->grants = &self->guarded;
    }
    lender->loans = NULL;
    if (starter->kind != TSI_BODY_THREAD || link_count > 0) {
        tsi_loans_copy(lender, starter, links + link_count);
        self->loan = (tsi_loan){.borrower = loop, .snapshot = lender};
        tsi_loans_add(starter, &self->loan);
        TSI_AUDIT(rights_changed(starter));
    }
    return lender;
}
