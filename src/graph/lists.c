/* A long list of nodes to count down is split into release jobs. A thief then gets many nodes
 * for one steal, the deques stay short, and a node is still in the caches when it runs. In a large pool the list is
 * halved until each seat could have a part, so that it spreads in few steps; if there is no memory for that, it does
 * without. Where nodes go by urgency, only those in one part are compared, so the parts are no smaller than that. */
#include "graph/urgency.h"

static ts_priority priority_of_release_job(tsi_job *job)
{
    const tsi_release_job *rest = TSI_CONTAINER(job, tsi_release_job, job);
    return tsi_activity_priority(&rest->run->activity, rest->run->nodes[rest->nodes[0]].node->priority);
}

static void run_release_job(tsi_job *job, tsi_thread *thread)
{
    tsi_release_job *rest = TSI_CONTAINER(job, tsi_release_job, job);
    tsi_release_and_run(rest->run, rest, rest->nodes, rest->count, thread);
}

static void run_spare_release_job(tsi_job *job, tsi_thread *thread)
{
    const tsi_release_job rest = *TSI_CONTAINER(job, tsi_release_job, job);
    tsi_free(thread->cache, job);
    tsi_release_and_run(rest.run, NULL, rest.nodes, rest.count, thread);
}

static void offer_release(tsi_release_job *rest, const tsi_job_type *type, tsi_run *run, const tsi_position *nodes,
                          size_t count, tsi_thread *thread)
{
    *rest = (tsi_release_job){{.type = type, .ownership = run->ownership}, run, nodes, count};
    tsi_offer(thread, &rest->job, priority_of_release_job(&rest->job));
}

size_t tsi_split_list(tsi_run *run, tsi_release_job *rest, const tsi_position *nodes, size_t count, tsi_thread *thread)
{
    enum { LONGEST_SLICE = 128, SHORTEST_PART = 4, FEW_SEATS = 4, WORTH_A_WAKE_NS = 80000 };
    static const tsi_job_type own_type = {.run = run_release_job, .priority = priority_of_release_job};
    static const tsi_job_type spare_type = {.run = run_spare_release_job, .priority = priority_of_release_job};
    const size_t seats = tsi_concurrency();
    const size_t fair = run->graph->node_count / seats > SHORTEST_PART ? run->graph->node_count / seats : SHORTEST_PART;
    if (rest && seats > FEW_SEATS && run->state->urgency) {
        const uint64_t worth = count * run->state->urgency->mean / WORTH_A_WAKE_NS;
        tsi_wake_many((size_t)(worth < count ? worth : count));
    }
    for (tsi_release_job *spare;
         seats > FEW_SEATS && count > fair + fair / 2 && (spare = tsi_block_allocate(thread->cache, sizeof *spare));
         count /= 2) {
        offer_release(spare, &spare_type, run, nodes + count / 2, count - count / 2, thread);
    }
    if (rest && !tsi_has_ready_sets(run) && count >= TSI_SHORTEST_SPLIT) {
        const size_t slice = count / 2 < LONGEST_SLICE ? count / 2 : LONGEST_SLICE;
        offer_release(rest, &own_type, run, nodes + slice, count - slice, thread);
        count = slice;
    }
    return count;
}
