/* What a run borrows when it is started inside a body.
 *
 * An async run may outlive a guard of its starter's that it does not use, so the run copies the grants of those guards
 * into its own block. The starter's other grants outlast the run, which only points to them.
 *
 * While a node has its turn, its link to a held object is marked as lent, and takes nothing: the derived edges keep the
 * nodes apart, and the starter keeps everyone else out. */
#include "graph/run.h"

tsi_borrower_room tsi_room_to_borrow(const ts_graph *graph, const tsi_body *starter)
{
    tsi_borrower_room needed = {0};
    const tsi_grants *frame = tsi_grants_under_guards(starter, &needed.copied);
    const size_t most = graph->link_count + 1;
    for (needed.lent = needed.copied; frame && needed.lent < most; frame = frame->outer) {
        needed.lent += frame->count;
    }
    needed.lent = needed.lent < most ? needed.lent : most;
    return needed;
}

/* `seen` indexes the loan's objects until the starter takes the loan over. */
static void add_to_loan(tsi_loan *loan, tsi_address_node **seen, const tsi_link *link)
{
    tsi_address_node **slot = tsi_address_slot(seen, link->object);
    if (!*slot) {
        tsi_lent *lent = &loan->objects[loan->count++];
        lent->in_index = (tsi_address_node){.address = link->object};
        lent->mode = link->mode;
        *slot = &lent->in_index;
    } else if (link->mode == TS_MODE_WRITE) {
        TSI_CONTAINER(*slot, tsi_lent, in_index)->mode = TS_MODE_WRITE;
    }
}

/* What is on loan to an earlier run of the same graph can be lent again, since edges keep those runs apart too. */
static bool may_borrow(const tsi_run *run, const tsi_body *starter, const tsi_link *link, const char *call)
{
    const tsi_loan *earlier = tsi_loan_of(starter, link->object, link->mode);
    if (earlier && tsi_run_of_task(earlier->borrower)->graph == run->graph) {
        return tsi_can_lend_again(starter, link->object, link->mode, call, run->task.site);
    }
    return tsi_can_lend(starter, link->object, link->mode, call, run->task.site);
}

void tsi_run_borrow(tsi_run *run, const tsi_body *starter, tsi_link *tail, tsi_borrower_room room, const char *call)
{
    run->held = tsi_grants_of_guards(starter, tail, TSI_GRANTS_SEALED);
    run->starter_grants = &run->held;
    run->level = tsi_turn_level(&(tsi_turn){0}, &run->held, true);
    run->loan.objects = (tsi_lent *)(void *)(tail + room.copied);
    tsi_address_node *seen = NULL;
    TSI_LIST_EACH(in_graph, &run->graph->nodes) {
        const ts_graph_node *node = tsi_node_at(in_graph);
        for (const tsi_link *link = node->turn.links; link < node->turn.links + node->link_count; link++) {
            if (may_borrow(run, starter, link, call)) {
                add_to_loan(&run->loan, &seen, link);
            }
        }
    }
    run->borrows = run->loan.count > 0;
}

void tsi_turn_mark_borrowed(const tsi_turn *turn, const tsi_run *run)
{
    for (tsi_link *link = turn->links; link < turn->links + turn->link_count; link++) {
        link->lent = run && tsi_grants_include(run->starter_grants, link->object);
    }
}
