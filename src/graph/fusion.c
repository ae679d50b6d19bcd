/* Fusing the nodes of a row. A row has no edges of its own, so each run decides anew which of its nodes go together,
 * and a node never waits for anything that it would not wait for alone, beyond a moment.
 *
 * A node of a row that becomes ready adds its bit to the row's `ready`. The one that finds that empty is the *carrier*,
 * and is dispatched like any node. The others are not. Whoever comes to the carrier empties `ready`, and so has those
 * nodes; these updates carry their predecessors' writes. It then adds each node whose count says that it waits only
 * for nodes which this thread has. Nobody else can count such a node down, or make it ready. Together they are a
 * *company*. Several companies of one row may be at work at once, and no edge joins two of them.
 *
 * The company takes all of its objects, if they are free. Otherwise its ready nodes go on one by one, and queue as any
 * node does. After its loop each member is counted down and released in the compiled order, as if it had just run.
 * One that had not been ready is marked as taken, so that the last count does not dispatch it.
 *
 * Two rules keep the critical path from suffering, and values depend on neither.
 * - A node is left out if another member has a much longer path of ordinary nodes ahead, which would be held up.
 * - For a node that is not ready the company waits only briefly, and seldom if that was in vain. */
#include "graph/fusion.h"

#include "graph/urgency.h"

/* ---- Tile sizes ---- */

static size_t choose_tile(const tsi_run *run, tsi_row_state *self)
{
    enum { UNMEASURED_TILE = 256, MOST_SHUFFLED_BITS = 11 };
    if (run->recording) {
        return TSI_UNFUSED; /* A digest needs the values after each node. */
    }
#if TS_SAFETY_CHECKS
    if (!tsi_takes_shortcuts() && !TSI_AUDIT_IS_ON) {
        const size_t bits = tsi_shuffle_draw() % (MOST_SHUFFLED_BITS + 1);
        return bits == MOST_SHUFFLED_BITS ? TSI_UNFUSED : 1 + tsi_shuffle_draw() % ((size_t)1 << bits);
    }
#endif
    if (!tsi_run_measures_rows(run)) {
        return UNMEASURED_TILE;
    }
    if (tsi_load(&self->items) > 0) {
        self->last_time = tsi_load(&self->time);
        tsi_tuner_record(&self->tuner, self->last_time, tsi_load(&self->items));
        tsi_store(&self->items, 0);
        tsi_store(&self->time, 0);
    }
    return tsi_tuner_tile(&self->tuner);
}

void tsi_rows_prepare(const tsi_run *run)
{
    for (size_t i = 0; i < run->graph->plan.row_count; i++) {
        run->state->rows[i].tile = choose_tile(run, &run->state->rows[i]);
    }
}

/* ---- Arriving ---- */

bool tsi_member_arrives(tsi_node_state *state)
{
    if (state->part == TSI_TAKEN) {
        state->part = TSI_MEMBER;
        return false;
    }
    const tsi_each *each = state->node->each;
    tsi_row_state *row = tsi_row_state_in(state->run_state->run, each->row);
    if (row->tile == TSI_UNFUSED) {
        return true;
    }
    if (tsi_add(&row->ready, each->self) != 0) {
        return false;
    }
    state->part = TSI_CARRIER;
    return true;
}

/* ---- Choosing the company ---- */

static tsi_members take_ready(tsi_row_state *row)
{
    tsi_members ready = tsi_load(&row->ready);
    while (!tsi_cas(&row->ready, ready, 0)) {
        ready = tsi_load(&row->ready);
    }
    return ready;
}

static unsigned count_members(tsi_members members)
{
    unsigned count = 0;
    for (; members; members = tsi_rest_of(members)) {
        count++;
    }
    return count;
}

/* Adds the nodes that wait only for members. False if another waits for a member and for something else. */
static bool add_followers(const tsi_run *run, const tsi_row *row, tsi_members *members)
{
    bool has_all = true;
    for (size_t place = tsi_lowest_bit(*members) + 1; place < row->count; place++) {
        const ts_graph_node *node = row->nodes[place];
        const tsi_members awaited = *members & node->each->self ? 0 : *members & node->each->follows;
        if (!awaited) {
            continue;
        }
        /* Acquire, with the counts of its other predecessors. */
        if (tsi_load32_acquire(&run->nodes[node->position].unfinished) == count_members(awaited)) {
            *members |= node->each->self;
        } else {
            has_all = false;
        }
    }
    return has_all;
}

/* For a short node that stands between two members, and is running on another thread. */
static void wait_briefly(const tsi_run *run, const tsi_row *row, tsi_members *members)
{
    enum { SHARE_OF_ROW = 16, LONGEST_WAIT_NS = 50000, SKIPPED_AFTER_A_MISS = 31 };
    tsi_row_state *state = tsi_row_state_in(run, row);
    const unsigned skips = tsi_load32(&state->waits_to_skip);
    if (skips > 0 || state->last_time == 0) {
        tsi_store32(&state->waits_to_skip, skips - (skips > 0));
        return;
    }
    const uint64_t share = state->last_time / SHARE_OF_ROW;
    const uint64_t deadline = tsi_rough_now() + (share < LONGEST_WAIT_NS ? share : LONGEST_WAIT_NS);
    while (!add_followers(run, row, members)) {
        if (tsi_rough_now() >= deadline) {
            tsi_store32(&state->waits_to_skip, SKIPPED_AFTER_A_MISS);
            return;
        }
        tsi_cpu_relax();
    }
}

/* The time that ordinary nodes will take after this one, however many workers there are. One that has not been
 * measured counts as long. */
static uint64_t path_after(const tsi_run *run, const ts_graph_node *node)
{
    const uint64_t unmeasured_ns = 1000000000;
    const tsi_urgency *urgency = run->state->urgency;
    return urgency && urgency->timed_runs > 1 ? urgency->serial_paths[node->position]
                                              : node->each->ordinary_after * unmeasured_ns;
}

/* A node's path is at least as long as any successor's, so this keeps the predecessors of all that it keeps. */
static tsi_members most_urgent(const tsi_run *run, const tsi_row *row, tsi_members members)
{
    enum { SHARE_OF_ROW = 8, LEAST_THAT_MATTERS_NS = 2000 };
    const uint64_t margin = tsi_row_state_in(run, row)->last_time / SHARE_OF_ROW + LEAST_THAT_MATTERS_NS;
    uint64_t longest = 0;
    TSI_EACH_MEMBER(node, row, members) {
        longest = path_after(run, node) > longest ? path_after(run, node) : longest;
    }
    TSI_EACH_MEMBER(node, row, longest > margin ? members : 0) {
        members -= path_after(run, node) < longest - margin ? node->each->self : 0;
    }
    return members;
}

static tsi_members choose(const tsi_run *run, const tsi_row *row, tsi_members members)
{
    const bool has_all = add_followers(run, row, &members);
    if (tsi_scheduler_settings.config.workers == 1 || tsi_scheduler_settings.config.single_threaded ||
        TSI_AUDIT_IS_ON) {
        return members;
    }
    if (!has_all) {
        wait_briefly(run, row, &members);
    }
    return most_urgent(run, row, members);
}

/* ---- Its objects ---- */

static void release_turns(const tsi_row *row, tsi_members members)
{
    TSI_EACH_MEMBER(node, row, members) {
        tsi_turn_release(&node->turn);
        tsi_turn_mark_borrowed(&node->turn, NULL);
    }
}

/* Takes each object once, through one member's link. False, with none taken, if one is busy. */
static bool take_turns(const tsi_run *run, tsi_company *company)
{
    company->grants = run->starter_grants;
    TSI_EACH_MEMBER(node, company->row, company->enabled) {
        tsi_each *each = node->each;
        if (run->borrows) {
            tsi_turn_mark_borrowed(&node->turn, run);
        }
        for (size_t i = 0; i < node->turn.link_count; i++) {
            node->turn.links[i].lent |= (each->links[i].covered_by & company->enabled) != 0;
        }
        const tsi_members before = company->enabled & (each->self - 1);
        if (!tsi_turn_try(&node->turn)) {
            tsi_turn_mark_borrowed(&node->turn, NULL);
            release_turns(company->row, before);
            return false;
        }
        if (before) {
            each->held = tsi_grants_of(&node->turn, company->grants);
            company->grants = &each->held;
        }
    }
    return true;
}

/* ---- Gathering ---- */

tsi_company tsi_company_gather(tsi_run *run, tsi_node_state *carrier, bool may_start, tsi_thread *thread)
{
    const tsi_each *own = carrier->node->each;
    const tsi_row *row = own->row;
    carrier->part = TSI_MEMBER;
    const tsi_members ready = take_ready(tsi_row_state_in(run, row));
    tsi_company company = {.row = row, .members = may_start ? choose(run, row, ready) : 0};
    TSI_EACH_MEMBER(node, row, company.members) {
        company.enabled |= run->nodes[node->position].disabled ? 0 : node->each->self;
    }
    if (!company.members || !take_turns(run, &company)) {
        TSI_EACH_MEMBER(node, row, ready - own->self) {
            tsi_node_offer_again(&run->nodes[node->position], thread);
        }
        return (tsi_company){0};
    }
    TSI_EACH_MEMBER(node, row, company.members & ~ready) {
        run->nodes[node->position].part = TSI_TAKEN;
    }
    tsi_node_state *next_carrier = NULL;
    TSI_EACH_MEMBER(node, row, ready & ~company.members) {
        next_carrier = tsi_member_arrives(&run->nodes[node->position]) ? &run->nodes[node->position] : next_carrier;
    }
    if (next_carrier) {
        tsi_node_offer_again(next_carrier, thread);
    }
    if (company.enabled) {
        tsi_first_of(row, company.enabled)->each->company = company.enabled;
    }
    return company;
}

void tsi_company_part(const tsi_company *company)
{
    if (company->enabled) {
        tsi_first_of(company->row, company->enabled)->each->company = 0;
    }
    release_turns(company->row, company->enabled);
}
