/* A loan ends when its borrower settles, and nobody tells the lender. So ended loans stay in the body's list and index
 * until those have doubled in size, and then both are built again from the rest.
 *
 * A loan is made only if it conflicts with no unfinished one. An object's unfinished loans are therefore one write or
 * some reads, and the latest of them answers for all.
 *
 * The body changes its loans only while it runs. The chunks of a loop that it waits for read them together, and each
 * may move an object's `latest` past loans that have ended. A late store can move that back, which only costs steps. */
#include "task/loans.h"

#include "task/task.h"

static bool is_unfinished(const tsi_loan *loan) { return tsi_task_status(loan->borrower) == TS_PENDING; }

static void index_object(tsi_address_node **index, tsi_lent *lent)
{
    const void *object = lent->in_index.address;
    tsi_address_node **slot = tsi_address_slot(index, object);
    if (!*slot) {
        lent->in_index = (tsi_address_node){.address = object};
        tsi_store(&lent->latest, 0);
        *slot = &lent->in_index;
    }
    tsi_lent *first = TSI_CONTAINER(*slot, tsi_lent, in_index);
    lent->earlier = (const tsi_lent *)tsi_load(&first->latest);
    tsi_store(&first->latest, (uintptr_t)lent);
}

static void enter(tsi_body *body, tsi_loan *loan)
{
    loan->next = body->loans;
    loan->book = loan->next ? loan->next->book : (tsi_loan_book){0};
    loan->book.size += 1 + loan->count;
    for (tsi_lent *lent = loan->objects; lent < loan->objects + loan->count; lent++) {
        lent->loan = loan;
        index_object(&loan->book.index, lent);
    }
    body->loans = loan;
}

void tsi_loans_prune(tsi_body *body)
{
    tsi_loan *next = body->loans;
    body->loans = NULL;
    while (next) {
        tsi_loan *loan = next;
        next = loan->next;
        if (is_unfinished(loan)) {
            enter(body, loan);
        } else {
            ts_task_release(loan->borrower);
        }
    }
    if (body->loans) {
        body->loans->book.prune_at = 2 * body->loans->book.size;
    }
}

void tsi_loans_add(tsi_body *body, tsi_loan *loan)
{
    if (body->loans && body->loans->book.size >= body->loans->book.prune_at) {
        tsi_loans_prune(body);
    }
    ts_task_retain(loan->borrower);
    enter(body, loan);
    tsi_body_loses_rights(body);
}

void tsi_loans_await(tsi_body *body)
{
    for (const tsi_loan *loan = body->loans; loan; loan = loan->next) {
        tsi_task_wait(loan->borrower, body, "the end of a body", body->site);
    }
    tsi_loans_prune(body);
}

static const tsi_lent *latest_unfinished(tsi_lent *first)
{
    /* Acquire, with the release below: whoever skips a loan sees what its borrower wrote. */
    const tsi_lent *latest = (const tsi_lent *)tsi_load_acquire(&first->latest);
    const tsi_lent *lent = latest;
    while (lent && !is_unfinished(lent->loan)) {
        lent = lent->earlier;
    }
    if (lent != latest) {
        tsi_store_release(&first->latest, (uintptr_t)lent);
    }
    return lent;
}

const tsi_loan *tsi_loan_among(const tsi_loan *loans, const ts_guarded *object, ts_mode mode)
{
    tsi_address_node *node = tsi_address_find(loans->book.index, object);
    const tsi_lent *lent = node ? latest_unfinished(TSI_CONTAINER(node, tsi_lent, in_index)) : NULL;
    return lent && (lent->mode == TS_MODE_WRITE || mode == TS_MODE_WRITE) ? lent->loan : NULL;
}
