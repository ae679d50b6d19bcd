/* A loan ends when its borrower settles, and nobody tells the lender. So ended loans stay in the body's list and index
 * until those have doubled in size, and then both are built again from the rest.
 *
 * A loan to a run is made only if it conflicts with no unfinished one. An object's unfinished loans are therefore one
 * write or some reads, and the latest of them answers for all. A loan to a loop takes nothing from the body, which
 * shares its grants with the chunks. So it is not in the index, but on a list of its own: see parallel/borrow.c.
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
    if (loan->snapshot) {
        loan->earlier_loop = loan->book.latest_loop;
        loan->book.latest_loop = loan;
    }
    for (size_t i = 0; i < loan->count; i++) {
        loan->objects[i].loan = loan;
        index_object(&loan->book.index, &loan->objects[i]);
    }
    body->loans = loan;
}

static void forget(const tsi_loan *loan)
{
    for (const tsi_loan *copy = loan->snapshot ? loan->snapshot->loans : NULL; copy; copy = copy->next) {
        ts_task_release(copy->borrower);
    }
    ts_task_release(loan->borrower);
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
            forget(loan);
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
    loan->is_marked = false;
    enter(body, loan);
    tsi_body_loses_rights(body);
}

static bool has_lent_objects(const tsi_body *body) { return body->loans && body->loans->book.index; }

static bool needs_copy(const tsi_loan *loan) { return loan->count > 0 && is_unfinished(loan); }

size_t tsi_room_to_copy_loans(const tsi_body *body)
{
    size_t room = 0;
    for (const tsi_loan *loan = has_lent_objects(body) ? body->loans : NULL; loan; loan = loan->next) {
        room += needs_copy(loan) ? sizeof(tsi_loan) + loan->count * sizeof(tsi_lent) : 0;
    }
    return room;
}

void tsi_loans_copy(tsi_body *snapshot, const tsi_body *body, void *room)
{
    for (const tsi_loan *loan = has_lent_objects(body) ? body->loans : NULL; loan; loan = loan->next) {
        if (!needs_copy(loan)) {
            continue;
        }
        tsi_loan *copy = room;
        tsi_lent *objects = (tsi_lent *)(void *)(copy + 1);
        *copy = (tsi_loan){.borrower = ts_task_retain(loan->borrower), .objects = objects, .count = loan->count};
        for (size_t i = 0; i < loan->count; i++) {
            objects[i].in_index.address = loan->objects[i].in_index.address;
            objects[i].mode = loan->objects[i].mode;
        }
        enter(snapshot, copy);
        room = objects + loan->count;
    }
}

/* A wait may run a loop's arg_destroy in this body, and that may make more loans. They go in front of the rest, which
 * stay in place, since nothing is pruned meanwhile. */
static void await_loans(tsi_body *body, bool marked_too)
{
    for (const tsi_loan *awaited = NULL; body->loans != awaited;) {
        tsi_loan *first = body->loans;
        first->book.prune_at = SIZE_MAX;
        for (const tsi_loan *loan = first; loan != awaited; loan = loan->next) {
            if (marked_too || !loan->is_marked) {
                tsi_task_wait(loan->borrower, body, "the end of a body", body->site);
            }
        }
        awaited = first;
    }
    tsi_loans_prune(body);
}

void tsi_loans_await(tsi_body *body) { await_loans(body, true); }

void tsi_loans_mark(tsi_body *body)
{
    for (tsi_loan *loan = body->loans; loan; loan = loan->next) {
        loan->is_marked = true;
    }
}

void tsi_loans_await_since_mark(tsi_body *body) { await_loans(body, false); }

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
