/* Starting a run, and what it borrows when it is started inside a body.
 *
 * An async run may outlive a guard of its starter's that it does not use, so the run copies the grants of those guards
 * into its own block. The starter's other grants outlast the run, which only points to them.
 *
 * Each node's link to a held object is marked as lent, and takes no turn: the derived edges keep the nodes apart, and
 * the starter keeps everyone else out. */
#include "graph/run.h"

#include "base/options.h"
#include "graph/urgency.h"
#include "task/hooks.h"

static const char *culprit_of(const ts_task *task) { return ((const tsi_run *)task)->culprit; }

/* Passes a raise to the nodes whose turns are queued. The task's lock keeps the run from ending, and so its graph
 * from being edited or destroyed. */
static void raise_queued_nodes(ts_task *task, ts_priority priority)
{
    const tsi_run *run = TSI_CONTAINER(task, tsi_run, task);
    if (tsi_load32(&run->activity.waiting) == 0 || !tsi_task_lock(task)) {
        return;
    }
    const size_t count = tsi_load32(&run->activity.waiting) > 0 ? run->graph->node_count : 0;
    for (size_t i = 0; i < count; i++) {
        tsi_raise_turn(&run->graph->plan.order[i]->turn, priority);
    }
    tsi_task_unlock(task);
}

/* ---- Borrowing ---- */

/* What follows a run in its block. */
typedef struct room {
    size_t copied; /* links */
    size_t lent;   /* objects, at most; 0 only if the starter holds nothing */
} room;

static room room_for(const ts_graph *graph, const tsi_body *starter)
{
    room needed = {0};
    const tsi_grants *frame = starter->grants;
    for (const tsi_open_guard *guard = starter->guards; guard; guard = guard->earlier, frame = frame->outer) {
        needed.copied += frame->count;
    }
    const size_t most = graph->link_count + 1;
    for (needed.lent = needed.copied; frame && needed.lent < most; frame = frame->outer) {
        needed.lent += frame->count;
    }
    needed.lent = needed.lent < most ? needed.lent : most;
    return needed;
}

static tsi_grants seal(const tsi_body *starter, tsi_link *links)
{
    size_t count = 0;
    const tsi_grants *frame = starter->grants;
    for (const tsi_open_guard *guard = starter->guards; guard; guard = guard->earlier, frame = frame->outer) {
        for (const tsi_link *link = frame->links; link < frame->links + frame->count; link++) {
            links[count++] = (tsi_link){.object = link->object, .rank = link->rank, .mode = link->mode};
        }
    }
    count = tsi_links_normalise(links, count);
    return (tsi_grants){.outer = frame, .links = links, .count = count, .kind = TSI_GRANTS_SEALED};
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

/* Marks the links that the lender lends. If it is NULL, none is. */
static void mark_lent_links(tsi_run *run, const tsi_body *lender, const char *call)
{
    tsi_address_node *seen = NULL;
    TSI_LIST_EACH(in_graph, &run->graph->nodes) {
        const tsi_turn *turn = &tsi_node_at(in_graph)->turn;
        for (tsi_link *link = turn->links; link < turn->links + turn->link_count; link++) {
            link->lent = lender && tsi_can_lend(lender, link->object, link->mode, call, run->task.site);
            if (link->lent) {
                add_to_loan(&run->loan, &seen, link);
            }
        }
    }
}

static void borrow(tsi_run *run, const tsi_body *starter, tsi_link *tail, room size, const char *call)
{
    ts_graph *graph = run->graph;
    run->loan.borrower = &run->task;
    run->loan.objects = (tsi_lent *)(void *)(tail + size.copied);
    run->loan.count = 0;
    graph->starter_grants = NULL;
    if (size.lent > 0) {
        run->held = seal(starter, tail);
        graph->starter_grants = &run->held;
    }
    if (size.lent > 0 || graph->has_lent_links) {
        mark_lent_links(run, size.lent > 0 ? starter : NULL, call);
    }
    graph->has_lent_links = run->loan.count > 0;
}

/* ---- Starting ---- */

/* A counted reference to a token that is cancelled with either. False if there is no memory. */
static bool join_tokens(ts_token *own, ts_token *parent, ts_token **joint)
{
    const bool both = own && parent && own != parent;
    *joint = both ? tsi_token_create_joint(own, parent) : ts_token_retain(own ? own : parent);
    return !both || *joint;
}

static void claim_graph(ts_graph *graph, const char *call, ts_site site)
{
    if (!tsi_cas(&graph->running, false, true)) {
        tsi_fatal("%s: %s is already running\n  fix: await one run before starting the next, or build a second graph",
                  tsi_label_of(call, NULL, site).text, tsi_graph_label(graph).text);
    }
}

static ts_status check_places(const ts_graph *graph, const char *call)
{
    const char *complaint = graph->plan.has_background ? tsi_place_complaint(TS_AFFINITY_BACKGROUND) : NULL;
    if (!complaint && graph->plan.highest_place) {
        complaint = tsi_place_complaint(graph->plan.highest_place);
    }
    return complaint
               ? TSI_ERROR(TS_INVALID, "%s: a node of %s cannot run: %s", call, tsi_graph_label(graph).text, complaint)
               : TS_OK;
}

/* Returns how many main-thread nodes they disable. */
static size_t ask_predicates(const ts_graph *graph)
{
    size_t disabled = 0;
    for (size_t i = 0; i < graph->node_count; i++) {
        ts_graph_node *node = graph->plan.order[i];
        if (node->enabled) {
            node->disabled = !node->enabled(graph->run_arg, node->arg);
            disabled += node->disabled && node->placement.place == TS_AFFINITY_MAIN;
        }
    }
    return disabled;
}

/* Taking and revoking a lease costs more than one run's turns do. So each time that it is lost, or
 * cannot be had, the graph goes without for twice as long; each run that keeps it shortens that by one. */
static void consider_leasing(tsi_plan *plan)
{
    enum { LONGEST_BACK_OFF = 1024 };
    if (tsi_load_acquire(&plan->lease.active)) {
        plan->lease_back_off -= plan->lease_back_off > 0;
    } else if (plan->runs_before_leasing > 0) {
        plan->runs_before_leasing--;
    } else if (plan->urgency && plan->urgency->worth_leasing) {
        plan->runs_before_leasing = plan->lease_back_off;
        plan->lease_back_off =
            plan->lease_back_off < LONGEST_BACK_OFF ? 2 * plan->lease_back_off + 2 : LONGEST_BACK_OFF;
        tsi_lease_take(&plan->lease);
    }
}

static tsi_run *create(const char *call, ts_site site, ts_graph *graph, const ts_run_options *options,
                       tsi_body *starter)
{
    static const tsi_task_type type = {.job = {.run = tsi_run_start, .priority = tsi_task_job_priority},
                                       .kind = "run",
                                       .size = sizeof(tsi_run),
                                       .culprit = culprit_of,
                                       .raise = raise_queued_nodes,
                                       .activity_at = offsetof(tsi_run, activity)};
    if (!TSI_OPTIONS_ARE_KNOWN(options, call, site)) {
        return NULL;
    }
    const bool nested = !(options && options->detach);
    ts_token *token = NULL;
    tsi_scheduler_require(call, site);
    if (tsi_graph_check_compiled(graph, call) != TS_OK || check_places(graph, call) != TS_OK ||
        !join_tokens(options ? options->token : NULL, nested ? starter->token : NULL, &token)) {
        return NULL;
    }
    const room size = nested ? room_for(graph, starter) : (room){0};
    const ts_task_options as_task = {.name = graph->name, .priority = graph->plan.priority, .token = token};
    tsi_task_request request = {.type = &type,
                                .call = call,
                                .site = site,
                                .options = &as_task,
                                .tail_size = size.copied * sizeof(tsi_link) + size.lent * sizeof(tsi_lent)};
    ts_task *task = tsi_task_create(tsi_thread_self(), &request);
    ts_token_release(token);
    if (!task) {
        return NULL;
    }
    tsi_run *run = TSI_CONTAINER(task, tsi_run, task);
    task->job.ownership = tsi_owner_new(tsi_thread_self()) + TSI_PART;
    run->activity = (tsi_activity){0};
    run->graph = graph;
    run->culprit[0] = '\0';

    claim_graph(graph, call, site);
    graph->run = run;
    graph->token = task->token;
    graph->ownership = task->job.ownership;
    graph->failure = (tsi_first_failure){0};
    tsi_store(&graph->skipped, false);
    tsi_store(&graph->unfinished_sinks, graph->plan.sink_count);
    tsi_float_mode_get(&graph->float_mode);
    graph->run_arg = options ? options->arg : NULL;
    const size_t main_nodes = graph->plan.main_node_count - (graph->plan.has_predicates ? ask_predicates(graph) : 0);
    if (main_nodes > 0) {
        tsi_expect_main_jobs((ptrdiff_t)main_nodes);
    }
    tsi_urgency_prepare(graph);
    borrow(run, starter, request.tail, size, call);
    consider_leasing(&graph->plan);
    TSI_RANK_HOOK(if (size.lent > 0) { tsi_on_holder_runs(starter, graph, call, site); });
    const tsi_span *parent = nested ? tsi_locals_of(tsi_thread_self())->span : NULL;
    if (TSI_UNLIKELY(graph->trace || parent) && tsi_probe_run_begin(&graph->probed_run, graph, parent)) {
        graph->probed = &graph->probed_run;
    }
    TSI_AUDIT(run_borrows(starter, &run->loan));
    return run;
}

ts_status ts_graph_run_at(ts_site site, ts_graph *graph, const ts_run_options *options)
{
    static const char call[] = "ts_graph_run";
    tsi_body *starter = tsi_body_current(tsi_thread_self());
    tsi_body_may_wait(starter, call, site);
    tsi_run *run = create(call, site, graph, options, starter);
    return run ? tsi_task_start_and_join(&run->task, starter, call) : ts_error_status();
}

ts_task *ts_graph_run_async_at(ts_site site, ts_graph *graph, const ts_run_options *options)
{
    tsi_body *starter = tsi_body_current(tsi_thread_self());
    tsi_run *run = create("ts_graph_run_async", site, graph, options, starter);
    if (!run) {
        return TSI_NO_HANDLE(TSI_TASK_TAG);
    }
    /* A thread's own body never ends, so it needs a loan only to guard what it lent. */
    if (!(options && options->detach) && (starter->kind != TSI_BODY_THREAD || run->loan.count > 0)) {
        tsi_loans_add(starter, &run->loan);
    }
    tsi_submit(tsi_thread_self(), &run->task.job, tsi_task_priority(&run->task));
    TSI_SHUFFLE_POINT();
    return &run->task;
}

void *ts_run_arg(void)
{
    const tsi_body *body = tsi_body_outermost(tsi_body_current(tsi_thread_self()));
    return body->kind == TSI_BODY_NODE
               ? TSI_CONTAINER((uintptr_t)body->node_result, ts_graph_node, result)->graph->run_arg
               : NULL;
}
