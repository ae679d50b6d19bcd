#include "pipe/grants.h"

#include "task/hooks.h"
#include "task/loans.h"
#include "task/task.h"

const tsi_link *tsi_grants_floor(const tsi_grants *frame, uintptr_t address)
{
    size_t low = 0;
    size_t high = frame->count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if ((uintptr_t)frame->links[middle].object <= address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low > 0 ? &frame->links[low - 1] : NULL;
}

const tsi_link *tsi_grants_find(const tsi_grants *frame, const ts_guarded *object)
{
    const tsi_link *link = frame->count == 1 ? frame->links : tsi_grants_floor(frame, (uintptr_t)object);
    return link && link->object == object ? link : NULL;
}

static const tsi_link *find_in_step(const tsi_grants *frame, const ts_guarded *object)
{
    const tsi_indexed_grants *indexed = tsi_grants_as_indexed(frame);
    if (!indexed) {
        return tsi_grants_find(frame, object);
    }
    tsi_address_node *node = tsi_address_find(indexed->index, object);
    return node ? TSI_CONTAINER(node, tsi_indexed_link, in_index)->link : NULL;
}

bool tsi_grants_are_empty(const tsi_grants *grants)
{
    while (grants && grants->count == 0) {
        grants = grants->outer;
    }
    return !grants;
}

bool tsi_grants_include(const tsi_grants *frame, const ts_guarded *object)
{
    while (frame && !find_in_step(frame, object)) {
        frame = tsi_grants_beyond(frame);
    }
    return frame != NULL;
}

tsi_grants tsi_grants_of_guards(const tsi_body *body, tsi_link *links, tsi_grants_kind kind)
{
    size_t count = 0;
    const tsi_grants *frame = body->grants;
    for (const tsi_open_guard *guard = body->guards; guard; guard = guard->earlier, frame = frame->outer) {
        for (const tsi_link *link = frame->links; link < frame->links + frame->count; link++) {
            links[count++] = (tsi_link){.object = link->object, .rank = link->rank, .mode = link->mode};
        }
    }
    return (tsi_grants){.outer = frame, .links = links, .count = tsi_links_normalise(links, count), .kind = kind};
}

/* It reads the state itself, since audit must not take this look for a join. */
const tsi_loan *tsi_loop_sharing(const tsi_body *body, const ts_guarded *object)
{
    for (; body; body = body->lender) {
        for (const tsi_loan *loan = tsi_latest_loop_of(body); loan; loan = loan->earlier_loop) {
            if (tsi_status_in(tsi_load_acquire(&loan->borrower->state)) == TS_PENDING &&
                tsi_grants_include(loan->snapshot->grants, object)) {
                return loan;
            }
        }
    }
    return NULL;
}

static inline tsi_standing standing_in_frames(const tsi_body *body, const ts_guarded *object, ts_mode mode)
{
    tsi_standing best = TSI_NOT_HELD;
    bool shared = false;
    bool sealed = false;
    for (const tsi_grants *frame = body->grants; frame; frame = tsi_grants_beyond(frame)) {
        shared |= frame->kind == TSI_GRANTS_SHARED;
        sealed |= frame->kind == TSI_GRANTS_SEALED;
        const tsi_link *link = find_in_step(frame, object);
        if (!link) {
            continue;
        }
        if (sealed) {
            return best == TSI_NOT_HELD ? TSI_HELD_BY_STARTER : best;
        }
        if (link->mode >= mode) {
            return shared ? TSI_HELD_SHARED : TSI_HELD;
        }
        best = TSI_HELD_READ_ONLY;
    }
    return best;
}

static bool is_held(tsi_standing standing) { return standing == TSI_HELD || standing == TSI_HELD_SHARED; }

static tsi_standing standing_beside_loops(const tsi_body *body, const ts_guarded *object, ts_mode mode,
                                          tsi_standing in_frames)
{
    const bool shares = in_frames == TSI_HELD && mode == TS_MODE_WRITE && tsi_loop_sharing(body, object);
    return shares ? TSI_HELD_SHARED : in_frames;
}

static TSI_NOINLINE tsi_standing standing_with_loans(const tsi_body *body, const ts_guarded *object, ts_mode mode,
                                                     tsi_standing in_frames)
{
    return tsi_loan_of(body, object, mode) ? TSI_ON_LOAN : standing_beside_loops(body, object, mode, in_frames);
}

tsi_standing tsi_standing_of(const tsi_body *body, const ts_guarded *object, ts_mode mode)
{
    const tsi_standing in_frames = standing_in_frames(body, object, mode);
    if (TSI_UNLIKELY(is_held(in_frames) && tsi_has_loans(body))) {
        return standing_with_loans(body, object, mode, in_frames);
    }
    return in_frames;
}

bool ts_holds(const ts_guarded *object, ts_mode mode)
{
    return is_held(tsi_standing_of(tsi_body_current(tsi_thread_self()), object, mode));
}

/* ---- Lending ---- */

static TSI_NORETURN TSI_COLD void refuse_to_lend(const tsi_body *body, const ts_guarded *object, tsi_standing standing,
                                                 const char *call, ts_site site)
{
    const tsi_label asker = tsi_label_of(call, NULL, site);
    const tsi_label what = tsi_object_label(object);
    const tsi_label holder = tsi_body_label(body);
    const tsi_loan *loop = tsi_loop_sharing(body, object);
    switch (standing) {
    case TSI_HELD_READ_ONLY:
        tsi_fatal("write under a read grant: %s asks to write %s, which %s holds only for reading\n"
                  "  fix: declare TS_WRITE on it from the start; a grant cannot be upgraded",
                  asker.text, what.text, holder.text);
    case TSI_HELD_SHARED:
        if (loop) {
            tsi_fatal("%s in %s asks to write %s, whose grant is shared by the chunks of an unfinished %s\n"
                      "  fix: join the loop first, or write what no chunk touches through the pointer that you have",
                      asker.text, holder.text, what.text, tsi_task_label(loop->borrower).text);
        }
        tsi_fatal("%s asks to write %s, whose grant is shared by the chunks of a loop, in %s\n"
                  "  fix: write only the chunk's own elements, through the caller's pointer, or write after the loop",
                  asker.text, what.text, holder.text);
    case TSI_HELD_BY_STARTER:
        tsi_fatal("%s in %s asks for %s, which the starter of its run holds, so it would wait for ever\n"
                  "  fix: declare the object on the node, which then borrows it",
                  asker.text, holder.text, what.text);
    default:
        tsi_fatal("%s in %s asks for %s, which is lent to an unfinished run\n  fix: await the run first", asker.text,
                  holder.text, what.text);
    }
}

static inline bool can_lend_with(tsi_standing standing, const tsi_body *body, const ts_guarded *object, ts_mode mode,
                                 const char *call, ts_site site)
{
    const bool lends = standing == TSI_HELD || (standing == TSI_HELD_SHARED && mode == TS_MODE_READ);
    if (!lends && standing != TSI_NOT_HELD) {
        refuse_to_lend(body, object, standing, call, site);
    }
    return lends;
}

bool tsi_can_lend(const tsi_body *body, const ts_guarded *object, ts_mode mode, const char *call, ts_site site)
{
    return can_lend_with(tsi_standing_of(body, object, mode), body, object, mode, call, site);
}

bool tsi_can_lend_again(const tsi_body *body, const ts_guarded *object, ts_mode mode, const char *call, ts_site site)
{
    const tsi_standing standing = standing_beside_loops(body, object, mode, standing_in_frames(body, object, mode));
    return can_lend_with(standing, body, object, mode, call, site);
}

/* ---- Ranks ---- */

/* 0 if nothing is held. */
static unsigned top_rank(const tsi_grants *held)
{
    unsigned top = 0;
    for (; held; held = tsi_grants_beyond(held)) {
        const tsi_indexed_grants *indexed = tsi_grants_as_indexed(held);
        const unsigned rank = indexed ? indexed->top_rank : tsi_grants_top_rank(held);
        top = rank > top ? rank : top;
    }
    return top;
}

static bool ranks_above(const tsi_turn *turn, unsigned rank)
{
    for (size_t i = 0; i < turn->link_count; i++) {
        if (!turn->links[i].lent && turn->links[i].rank <= rank) {
            return false;
        }
    }
    return true;
}

bool tsi_turn_outranks(const tsi_turn *turn, const tsi_grants *held)
{
    const unsigned top = top_rank(held);
    return top == 0 || ranks_above(turn, top);
}

/* A turn that its submitter may wait for has a level one above the submitter's top rank. Any other
 * keeps its place in line; but a holder that waits against the rule, as a relaxed scope allows, still
 * passes those who hold nothing, which may be queued for what it holds. */
size_t tsi_turn_level(const tsi_turn *turn, const tsi_grants *held, bool must_wait)
{
    const unsigned top = top_rank(held);
    if (top == 0) {
        return 0;
    }
    return ranks_above(turn, top) ? (size_t)top + 1 : must_wait;
}
