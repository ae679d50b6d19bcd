/* The asynchronous runs and loops that a body has started and must outlast, and what it has lent to them. */
#ifndef TSI_LOANS_H
#define TSI_LOANS_H

#include "base/address_tree.h"
#include "task/body.h"

/* One object of a loan. */
typedef struct tsi_lent {
    tsi_address_node in_index; /* Its address is the object's. Only an object's first loan is in the index. */
    ts_mode mode;
    const struct tsi_loan *loan;
    const struct tsi_lent *earlier; /* the object's loan before this one */
    tsi_atomic latest;              /* In the index: the object's latest loan that is not known to have ended. */
} tsi_lent;

/* What a body knows of all its loans. */
typedef struct tsi_loan_book {
    tsi_address_node *index;
    const struct tsi_loan *latest_loop;
    size_t size;     /* the number of loans, plus that of their objects */
    size_t prune_at; /* a size */
} tsi_loan_book;

/* It lives in the borrower's block. The body holds a handle to that for as long as it has the loan. */
typedef struct tsi_loan {
    ts_task *borrower;
    tsi_lent *objects; /* each once */
    size_t count;
    tsi_body *snapshot; /* Only a loop's, which lists no objects: it shares all the grants of this. */
    const struct tsi_loan *earlier_loop;
    struct tsi_loan *next;
    bool is_marked;
    tsi_loan_book book; /* only in the body's latest loan */
} tsi_loan;

/* The loan's first four fields are set, and each object's address and mode. tsi_loan_of finds none of those. */
void tsi_loans_add(tsi_body *body, tsi_loan *loan);

const tsi_loan *tsi_loan_among(const tsi_loan *loans, const ts_guarded *object, ts_mode mode);

/* An unfinished run's loan in a conflicting mode that the body, or a lender of its, has made of the object; or NULL. */
static inline const tsi_loan *tsi_loan_of(const tsi_body *body, const ts_guarded *object, ts_mode mode)
{
    for (; body; body = body->lender) {
        const tsi_loan *loan = body->loans ? tsi_loan_among(body->loans, object, mode) : NULL;
        if (loan) {
            return loan;
        }
    }
    return NULL;
}

static inline bool tsi_has_loans(const tsi_body *body)
{
    while (body && !body->loans) {
        body = body->lender;
    }
    return body != NULL;
}

/* The first of the body's loans to loops, which may have ended. `earlier_loop` leads to the rest. */
static inline const tsi_loan *tsi_latest_loop_of(const tsi_body *body)
{
    return body->loans ? body->loans->book.latest_loop : NULL;
}

/* Gives a snapshot of the body, which has no loans yet, its own copies of the loans to unfinished runs. They need that
 * much room, aligned as a pointer is, and are given up when the body forgets the loan that has the snapshot. */
size_t tsi_room_to_copy_loans(const tsi_body *body);
void tsi_loans_copy(tsi_body *snapshot, const tsi_body *body, void *room);

/* Forgets the loans whose borrowers have settled. */
void tsi_loans_prune(tsi_body *body);

/* Waits for all the borrowers, and forgets the loans. */
void tsi_loans_await(tsi_body *body);

/* The same, but only for the loans that the body has made since it last marked them. */
void tsi_loans_mark(tsi_body *body);
void tsi_loans_await_since_mark(tsi_body *body);

#endif
