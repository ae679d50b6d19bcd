/* A long list of nodes to count down is split into release jobs. A thief then gets many nodes
 * for one steal, the deques stay short, and a node is still in the caches when it runs. In a large pool the list is
 * halved until each seat could have a part, so that it spreads in few steps; if there is no memory for that, it does
 * without. Each part is meant for one seat, and is handed straight to that one's keeper if it is idle. Thieves would
 * share the parts out unevenly, and then have to steal node by node. Where nodes go by urgency, only those in one part
 * are compared, so the parts are no smaller than that. */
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

static void run_part(tsi_job *job, tsi_thread *thread)
{
    const tsi_release_job part = *TSI_CONTAINER(job, tsi_release_job, job);
    tsi_free(thread->cache, job);
    tsi_release_and_run(part.run, NULL, part.nodes, part.count, thread);
}

/* Returns how many nodes are left to the caller. */
static size_t give_out_parts(tsi_run *run, const tsi_position *nodes, size_t count, tsi_thread *thread)
{
    enum { SHORTEST_PART = 4 };
    static const tsi_job_type type = {.run = run_part, .priority = priority_of_release_job};
    const size_t seats = tsi_concurrency();
    const size_t for_all = tsi_larger(run->graph->node_count, seats * SHORTEST_PART), fair = for_all / seats;
    for (tsi_release_job *part; count > fair + fair / 2 && (part = tsi_block_allocate(thread->cache, sizeof *part));
         count /= 2) {
        const size_t kept = count / 2;
        const unsigned seats_kept = (unsigned)((kept * seats + for_all / 2) / for_all);
        *part = (tsi_release_job){{.type = &type, .ownership = run->ownership}, run, nodes + kept, count - kept};
        const ts_priority priority = priority_of_release_job(&part->job);
        if (!thread->seat || !tsi_invite(&part->job, priority, tsi_seat_index(thread->seat) + seats_kept)) {
            tsi_offer(thread, &part->job, priority);
        }
    }
    return count;
}

size_t tsi_split_list(tsi_run *run, tsi_release_job *rest, const tsi_position *nodes, size_t count, tsi_thread *thread)
{
    enum { LONGEST_SLICE = 128 };
    static const tsi_job_type type = {.run = run_release_job, .priority = priority_of_release_job};
    if (tsi_concurrency() > TSI_FEW_SEATS) {
        if (rest && run->state->urgency) {
            tsi_wake_many((size_t)tsi_smaller(count * run->state->urgency->mean / TSI_WORTH_A_WAKE_NS, count));
        }
        count = give_out_parts(run, nodes, count, thread);
    }
    if (rest && !tsi_has_ready_sets(run) && count >= TSI_SHORTEST_SPLIT) {
        const size_t slice = tsi_smaller(count / 2, LONGEST_SLICE);
        *rest = (tsi_release_job){{.type = &type, .ownership = run->ownership}, run, nodes + slice, count - slice};
        tsi_offer(thread, &rest->job, priority_of_release_job(&rest->job));
        count = slice;
    }
    return count;
}
