/* Making a run, and what it does at its beginning and its end. */
#include "graph/run.h"

#include "base/options.h"
#include "graph/fusion.h"
#include "graph/urgency.h"

#include <limits.h>
#include <string.h>

/* ---- Beginning and ending ---- */

/* Taking and revoking a lease costs more than one run's turns do. So each time that it is lost, or
 * cannot be had, the graph goes without for twice as long; each run that keeps it shortens that by one. */
static void consider_leasing(tsi_run_state *state)
{
    enum { LONGEST_BACK_OFF = 1024 };
    if (tsi_load_acquire(&state->lease.active)) {
        state->lease_back_off -= state->lease_back_off > 0;
    } else if (state->runs_before_leasing > 0) {
        state->runs_before_leasing--;
    } else if (state->urgency && state->urgency->worth_leasing && state->lease.entries) {
        state->runs_before_leasing = state->lease_back_off;
        state->lease_back_off =
            state->lease_back_off < LONGEST_BACK_OFF ? 2 * state->lease_back_off + 2 : LONGEST_BACK_OFF;
        tsi_lease_take(&state->lease);
    }
}

void tsi_run_begin(tsi_run *run, tsi_run_state *state)
{
    ts_graph *graph = run->graph;
    state->run = run;
    run->state = state;
    run->nodes = state->nodes;
    for (size_t i = 0; run->disabled && i < graph->node_count; i++) {
        state->nodes[i].disabled = run->disabled[i / CHAR_BIT] >> i % CHAR_BIT & 1;
    }
    if (TSI_UNLIKELY(run->is_digested)) {
        tsi_digest_run_begun(run);
    }
    tsi_urgency_prepare(run);
    consider_leasing(state);
    TSI_AUDIT(run_begins(run));
    if (state->rows) {
        tsi_rows_prepare(run);
    }
    if (TSI_UNLIKELY(graph->trace || run->parent_span) &&
        tsi_probe_run_begin(&run->probed_run, graph, run->parent_span)) {
        run->probed = &run->probed_run;
    }
    run->measures = run->probed || run->weights || run->recording;
}

tsi_failure *tsi_run_conclude(tsi_run *run)
{
    TSI_HOOK(if (run->token && tsi_load(&run->skipped)) { TSI_AUDIT(pass(run->token, &run->activity)); });
    TSI_AUDIT(run_ends(run));
    tsi_failure *failure = tsi_failure_inherit(&run->failure);
    if (!failure && tsi_load(&run->skipped)) {
        failure = tsi_failure_of(TS_CANCELLED);
        tsi_text_append(run->culprit, sizeof run->culprit, "the run of %s", tsi_graph_label(run->graph).text);
    }
    if (TSI_UNLIKELY(run->probed)) {
        tsi_probe_run_end(run->probed, tsi_failure_status(failure));
    }
    if (TSI_UNLIKELY(run->is_digested)) {
        tsi_digest_run_ended(run, tsi_failure_status(failure));
    }
    if (TSI_UNLIKELY(run->scratch)) {
        tsi_pages_release(run->scratch, tsi_page_source_of(tsi_thread_self()));
    }
    return failure;
}

/* ---- Making ---- */

static const char *culprit_of(const ts_task *task) { return ((const tsi_run *)task)->culprit; }

/* A counted reference to a token that is cancelled with either. False if there is no memory. */
static bool join_tokens(ts_token *own, ts_token *parent, ts_token **joint)
{
    const bool both = own && parent && own != parent;
    *joint = both ? tsi_token_create_joint(own, parent) : ts_token_retain(own ? own : parent);
    return !both || *joint;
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

static size_t size_of_disabled(const ts_graph *graph)
{
    return graph->plan.has_predicates ? graph->node_count / CHAR_BIT + 1 : 0;
}

/* Returns how many main-thread nodes they disable. */
static size_t ask_predicates(tsi_run *run, uint8_t *disabled)
{
    const ts_graph *graph = run->graph;
    size_t main_nodes = 0;
    run->disabled = memset(disabled, 0, size_of_disabled(graph));
    for (size_t i = 0; i < graph->node_count; i++) {
        const ts_graph_node *node = graph->plan.order[i];
        if (node->enabled && !node->enabled(run->task.arg, node->arg)) {
            disabled[i / CHAR_BIT] |= (uint8_t)(1U << i % CHAR_BIT);
            main_nodes += node->placement.place == TS_AFFINITY_MAIN;
        }
    }
    return main_nodes;
}

/* `starter` is NULL for a detached run. */
static void init(tsi_run *run, ts_graph *graph, const tsi_body *starter)
{
    tsi_thread *thread = tsi_thread_self();
    memset(&run->graph, 0, offsetof(tsi_run, culprit) + 1 - offsetof(tsi_run, graph));
    run->graph = graph;
    run->token = run->task.token;
    run->ownership = run->task.job.ownership = tsi_owner_new(thread) + TSI_PART;
    run->is_large = graph->is_large;
    run->overlaps = graph->plan.runs_in_flight > 1;
    tsi_float_mode_get(&run->float_mode);
    run->starter = starter ? tsi_body_outermost(starter) : NULL;
    run->lending_node = starter && run->starter->kind == TSI_BODY_NODE ? run->starter : NULL;
    run->outer = tsi_node_around(starter);
    run->parent_span = starter ? tsi_locals_of(thread)->span : NULL;
    run->scratch = NULL;
    run->scratch_lock = (tsi_lock){0};
    run->disabled = NULL;
    run->level = 0;
    tsi_store(&run->number, SIZE_MAX);
    run->loan.borrower = &run->task;
    run->loan.objects = NULL;
    run->loan.count = 0;
}

/* Makes a run that is not in its graph's sequence yet. */
static tsi_run *create(const char *call, ts_site site, ts_graph *graph, const ts_run_options *options,
                       tsi_body *starter)
{
    static const tsi_task_type type = {.job = {.run = tsi_run_start, .priority = tsi_task_job_priority},
                                       .kind = "run",
                                       .size = sizeof(tsi_run),
                                       .culprit = culprit_of,
                                       .raise = tsi_sequence_raise,
                                       .activity_at = offsetof(tsi_run, activity)};
    static const ts_run_options defaults;
    if (!TSI_OPTIONS_ARE_KNOWN(options, call, site)) {
        return NULL;
    }
    options = options ? options : &defaults;
    ts_token *token = NULL;
    tsi_scheduler_require(call, site);
    if (tsi_graph_check_compiled(graph, call) != TS_OK || check_places(graph, call) != TS_OK ||
        !join_tokens(options->token, options->detach ? NULL : starter->token, &token)) {
        return NULL;
    }
    const tsi_borrower_room room = options->detach ? (tsi_borrower_room){0} : tsi_room_to_borrow(graph, starter);
    const size_t disabled_at = room.copied * sizeof(tsi_link) + room.lent * sizeof(tsi_lent);
    const ts_task_options as_task = {
        .name = graph->name, .priority = graph->plan.priority, .token = token, .arg_size = options->arg_size};
    tsi_task_request request = {&type, call, site, options->arg, &as_task, disabled_at + size_of_disabled(graph), NULL};
    ts_task *task = tsi_task_create(tsi_thread_self(), &request);
    ts_token_release(token);
    if (!task) {
        return NULL;
    }
    tsi_run *run = tsi_run_of_task(task);
    init(run, graph, options->detach ? NULL : starter);
    tsi_sequence_reserve(graph, call, site);
    const size_t disabled = graph->plan.has_predicates ? ask_predicates(run, (uint8_t *)request.tail + disabled_at) : 0;
    if (graph->plan.main_node_count > disabled) {
        tsi_expect_main_jobs((ptrdiff_t)(graph->plan.main_node_count - disabled));
    }
    if (room.lent > 0) {
        tsi_run_borrow(run, starter, request.tail, room, call);
        TSI_RANK_HOOK(tsi_on_holder_runs(starter, graph, call, site));
        TSI_AUDIT(run_borrows(starter, &run->loan));
    }
    if (TSI_UNLIKELY(graph->source.digest || run->lending_node)) {
        run->is_digested = tsi_digest_run_started(run, starter);
    }
    TSI_AUDIT(release(task)); /* after the predicates */
    return run;
}

ts_status ts_graph_run_at(ts_site site, ts_graph *graph, const ts_run_options *options)
{
    static const char call[] = "ts_graph_run";
    tsi_body *starter = tsi_body_current(tsi_thread_self());
    tsi_body_may_wait(starter, call, site);
    tsi_run *run = create(call, site, graph, options, starter);
    if (!run) {
        return ts_error_status();
    }
    if (tsi_sequence_enter(run, call)) {
        return tsi_task_start_and_join(&run->task, starter, call);
    }
    const ts_status status = tsi_task_await(&run->task, call, site);
    ts_task_release(&run->task);
    return status;
}

ts_task *ts_graph_run_async_at(ts_site site, ts_graph *graph, const ts_run_options *options)
{
    static const char call[] = "ts_graph_run_async";
    tsi_body *starter = tsi_body_current(tsi_thread_self());
    tsi_run *run = create(call, site, graph, options, starter);
    if (!run) {
        return TSI_NO_HANDLE(TSI_TASK_TAG);
    }
    /* A thread's own body never ends, so it needs a loan only to guard what it lent. */
    if (run->starter && (starter->kind != TSI_BODY_THREAD || run->borrows)) {
        run->loan.snapshot = NULL;
        tsi_loans_add(starter, &run->loan);
    }
    if (tsi_sequence_enter(run, call)) {
        tsi_run_submit(run, tsi_thread_self());
    }
    TSI_SHUFFLE(at_launch());
    return &run->task;
}

void *ts_run_arg(void)
{
    const tsi_body *body = tsi_body_outermost(tsi_body_current(tsi_thread_self()));
    return body->kind == TSI_BODY_NODE ? tsi_run_of_node_body(body)->task.arg : NULL;
}
