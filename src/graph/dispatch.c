/* A run in progress.
 *
 * Each node counts its unfinished predecessors. The one that takes the count to zero puts it back for
 * the next run and makes the node ready; those updates also carry the predecessors' writes. Of the
 * nodes that it readies, a worker keeps one to run straight away and offers the rest.
 *
 * A ready node takes its turn when a worker comes to it. If an outsider holds one of its objects the
 * turn queues and the worker moves on; admission submits the node again. After a failure or a
 * cancellation nodes are skipped, but still counted down, so that every run leaves the counts whole.
 *
 * Every node leads to a sink, so the run is over when the last sink is. From then on the graph may
 * be destroyed or run again. A worker therefore touches it only while it has a node that has not
 * finished, or a successor that it has not counted down. */
#include "graph/run.h"

/* ---- One node ---- */

static bool is_stopped(const ts_graph *graph)
{
    return tsi_load(&graph->failure) != TS_OK || tsi_token_cancelled(graph->token);
}

static TSI_COLD void record_failure(const ts_graph_node *node, ts_status status)
{
    ts_graph *graph = node->graph;
    if (tsi_cas(&graph->failure, TS_OK, status)) {
        tsi_text_append(graph->run->culprit, sizeof graph->run->culprit, "%s of %s", tsi_node_label(node).text,
                        tsi_label_of("graph", graph->name, NULL).text);
    }
}

static inline void call_function(const ts_graph_node *node, tsi_body *body)
{
    node->fn(node->values, node->arg);
    tsi_body_finish(body);
}

static TSI_NOINLINE void call_probed(const ts_graph_node *node, tsi_body *body, tsi_strand *strand)
{
    tsi_span span;
    tsi_probe_node_begin(&span, strand, node);
    call_function(node, body);
    tsi_probe_end(&span, strand);
}

static void call_body(ts_graph_node *node, tsi_strand *strand)
{
    const ts_graph *graph = node->graph;
    const tsi_grants grants = tsi_grants_of(&node->turn, graph->starter_grants);
    tsi_body body = {
        .grants = &grants,
        .token = graph->token,
        .name = node->name,
        .site = node->site,
        .owner = graph->owner,
        .kind = TSI_BODY_NODE,
        .priority = node->priority,
        .pinned = node->pinned,
    };
    tsi_body_enter(strand, &body);
    tsi_float_mode_restore(tsi_scheduler_settings.float_mode);
    if (node->values_move) {
        tsi_values_of(node->uses, node->use_count, node->values);
    }
    TSI_AUDIT(node_begins(node));
    if (TSI_UNLIKELY(graph->probed)) {
        call_probed(node, &body, strand);
    } else {
        call_function(node, &body);
    }
    tsi_body_leave(strand, &body);
    if (TSI_UNLIKELY(body.failure != TS_OK)) {
        record_failure(node, body.failure);
    }
}

static void submit_again(tsi_turn *turn)
{
    ts_graph_node *node = TSI_CONTAINER(turn, ts_graph_node, turn);
    if (node->graph->probed) {
        tsi_probe_node_admitted(node);
    }
    tsi_submit(tsi_thread_self(), &node->job, node->priority);
}

static TSI_NOINLINE void queue_turn(ts_graph_node *node, tsi_thread *thread)
{
    const ts_graph *graph = node->graph;
    node->queued = true;
    node->job.owner = graph->owner;
    tsi_pending_add(thread, 1);
    if (graph->probed) {
        tsi_probe_node_queued(node);
    }
    tsi_turn_queue(&node->turn, tsi_turn_level(&node->turn, graph->starter_grants, true), graph->token, submit_again);
}

/* Runs or skips the node. False if it has to wait for its turn instead. */
static bool visit(ts_graph_node *node, tsi_thread *thread)
{
    ts_graph *graph = node->graph;
    bool holds = false;
    if (TSI_UNLIKELY(node->queued)) {
        node->queued = false;
        tsi_pending_add(thread, -1);
        holds = tsi_turn_was_admitted(&node->turn);
        if (holds && is_stopped(graph)) {
            tsi_turn_release(&node->turn);
            holds = false;
        }
    } else if (!is_stopped(graph)) {
        holds = tsi_turn_try(&node->turn);
        if (TSI_UNLIKELY(!holds)) {
            queue_turn(node, thread);
            return false;
        }
    }
    if (holds) {
        call_body(node, thread->fiber);
        tsi_turn_release(&node->turn);
    } else {
        tsi_store(&graph->skipped, true);
    }
    return true;
}

/* ---- What follows it ---- */

static void end_run(ts_graph *graph, tsi_thread *thread)
{
    tsi_run *run = graph->run;
    ts_status status = (ts_status)tsi_load(&graph->failure);
    if (status == TS_OK && tsi_load(&graph->skipped)) {
        status = TS_CANCELLED;
        tsi_text_append(run->culprit, sizeof run->culprit, "the run of %s", tsi_graph_label(graph).text);
    }
    if (TSI_UNLIKELY(graph->probed)) {
        tsi_probe_run_end(graph, status);
    }
    tsi_store_release(&graph->running, false);
    tsi_task_settle(&run->task, thread, status);
}

static bool count_down(ts_graph_node *node)
{
    if (node->predecessor_count <= 1) {
        return true;
    }
    /* Acquire, with the other predecessors' updates. If only this one is left, nobody else writes. */
    if (tsi_load_acquire(&node->unfinished) != 1 && tsi_subtract(&node->unfinished, 1) != 1) {
        return false;
    }
    tsi_store(&node->unfinished, node->predecessor_count);
    return true;
}

static bool is_preferred(const ts_graph_node *node, const ts_graph_node *kept)
{
    return node->run_inline != kept->run_inline ? node->run_inline : node->priority <= kept->priority;
}

/* Counts the nodes down, offers those that become ready but one, and returns that one. They go last
 * to first, so that this seat takes them in the compiled order. */
static ts_graph_node *release_nodes(ts_graph_node *const *nodes, size_t count, tsi_owner owner, tsi_thread *thread)
{
    ts_graph_node *kept = NULL;
    while (count > 0) {
        ts_graph_node *node = nodes[--count];
        if (!count_down(node)) {
            continue;
        }
        ts_graph_node *offered = node;
        if (!kept || is_preferred(node, kept)) {
            offered = kept;
            kept = node;
        }
        if (offered) {
            offered->job.owner = owner;
            tsi_offer(thread, &offered->job, offered->priority);
        }
    }
    if (kept && !(kept->run_inline && thread->seat) && !tsi_may_continue(thread, kept->priority)) {
        kept->job.owner = owner;
        tsi_submit(thread, &kept->job, kept->priority);
        return NULL;
    }
    return kept;
}

static void run_from(ts_graph_node *node, tsi_thread *thread)
{
    while (node && visit(node, thread)) {
        ts_graph *graph = node->graph;
        thread = tsi_thread_self();
        if (node->successor_count == 0) {
            if (tsi_subtract(&graph->unfinished_sinks, 1) == 1) {
                end_run(graph, thread);
            }
            return;
        }
        node = release_nodes(node->successors, node->successor_count, graph->owner, thread);
    }
}

static void run_node(tsi_job *job, tsi_thread *thread) { run_from(TSI_CONTAINER(job, ts_graph_node, job), thread); }

const tsi_job_type tsi_node_job = {.run = run_node};

void tsi_run_start(tsi_job *job, tsi_thread *thread)
{
    ts_graph *graph = TSI_CONTAINER(tsi_task_of_job(job), tsi_run, task)->graph;
    if (graph->node_count == 0) {
        end_run(graph, thread);
    } else {
        run_from(release_nodes(graph->plan.roots, graph->plan.root_count, graph->owner, thread), thread);
    }
}
