/* A run in progress.
 *
 * Each node counts its unfinished predecessors. The one that takes the count to zero puts it back for
 * the next run and makes the node ready; those updates also carry the predecessors' writes. Of the
 * nodes that it readies, a worker keeps one to run straight away and offers the rest: as they are, or
 * through its ready set if the run goes by urgency (see urgency.c). It may leave the end of a long list
 * of successors, not yet counted down, to a release job.
 *
 * When a worker comes to a ready node, the node takes its turn unless a lease covers it. If work outside
 * the run holds one of its objects, the turn queues and the worker moves on; admission submits the node
 * again. After a failure or a cancellation nodes are skipped, but still counted down, so that every run
 * leaves the counts ready for the next.
 *
 * Every node leads to a sink, so the run is over when the last sink is. From then on the graph may
 * be destroyed or run again. A worker therefore touches it only while it has a node that has not
 * finished, or a successor that it has not counted down. A release job always has such a successor. */
#include "graph/run.h"
#include "graph/urgency.h"

#include <string.h>

static void run_node(tsi_job *job, tsi_thread *thread);
static void run_pick_job(tsi_job *job, tsi_thread *thread);
static void run_admitted(tsi_job *job, tsi_thread *thread);

/* The priority to submit a node at: the plan's, unless a more urgent body awaits the run. */
static inline ts_priority priority_of(const ts_graph_node *node)
{
    return tsi_activity_priority(&node->graph->run->activity, node->priority);
}

static ts_priority priority_of_node_job(tsi_job *job) { return priority_of(TSI_CONTAINER(job, ts_graph_node, job)); }

static ts_priority priority_of_admitted(tsi_job *job)
{
    const ts_graph_node *node = TSI_CONTAINER(job, ts_graph_node, admitted);
    return tsi_more_urgent(priority_of(node), tsi_resolved_turn_priority(&node->turn));
}

static ts_priority priority_of_release_job(tsi_job *job)
{
    return priority_of(TSI_CONTAINER(job, tsi_release_job, job)->nodes[0]);
}

static const tsi_job_type node_job = {.run = run_node, .priority = priority_of_node_job};
static const tsi_job_type pick_job = {.run = run_pick_job, .priority = priority_of_node_job};
static const tsi_job_type admitted_job = {.run = run_admitted, .priority = priority_of_admitted};

/* ---- One node ---- */

static bool is_stopped(const ts_graph *graph)
{
    return tsi_has_failed(&graph->failure) || tsi_token_cancelled(graph->token);
}

static TSI_COLD void record_failure(const ts_graph_node *node, tsi_failure *failure)
{
    ts_graph *graph = node->graph;
    if (tsi_failure_offer(&graph->failure, failure)) {
        tsi_text_append(graph->run->culprit, sizeof graph->run->culprit, "%s of %s", tsi_node_label(node).text,
                        tsi_label_of("graph", graph->name, NULL).text);
    }
}

static void renew_result(ts_graph_node *node)
{
    if (node->has_result && node->result_destroy) {
        node->result_destroy(node->result.value);
    }
    memset(node->result.value, 0, node->result.size);
    node->has_result = true;
}

static TSI_NOINLINE void call_with_extras(ts_graph_node *node, tsi_body *body, tsi_locals *locals)
{
    const ts_graph *graph = node->graph;
    if (tsi_placement_lacks_stack(node->placement)) {
        body->failure = tsi_failure_of_no_stack();
        return;
    }
    if (node->values_move) {
        tsi_values_of(node->uses, node->use_count, node->values);
    }
    if (node->result_object) {
        renew_result(node);
    }
    tsi_span span;
    if (graph->probed) {
        tsi_probe_node_begin(&span, locals, graph->probed, node->position);
    }
    const uint64_t start = graph->weights ? tsi_os_now() : 0;
    node->fn(node->values, node->arg);
    tsi_body_finish(body);
    if (graph->weights) {
        tsi_urgency_record(&graph->weights[node->position], tsi_os_now() - start);
    }
    if (graph->probed) {
        tsi_probe_end(&span, locals);
    }
}

static inline void prefetch_node(const ts_graph_node *node)
{
    TSI_PREFETCH(&node->unfinished);
    TSI_PREFETCH_TO_READ(&node->successors);
    TSI_PREFETCH_TO_READ(&node->turn);
}

/* Nodes are counted down from last to first. Prefetching this many lets their cache misses overlap. */
enum { FETCHED_AHEAD = 16 };

static inline void prefetch_counts(ts_graph_node *const *nodes, size_t count)
{
    for (size_t i = count > FETCHED_AHEAD ? count - FETCHED_AHEAD : 0; i < count; i++) {
        TSI_PREFETCH(&nodes[i]->unfinished);
    }
}

/* What a fiber sets up once for all the nodes of a run that it calls in a row. */
typedef struct runner {
    tsi_locals *locals;
    bool measures; /* the run is traced or timed */
    tsi_grants grants;
    tsi_body body;
} runner;

static inline void runner_init(runner *self, const ts_graph *graph, tsi_fiber *fiber)
{
    fiber->owner = tsi_owner_in(graph->ownership);
    self->locals = tsi_fiber_locals(fiber);
    self->measures = graph->probed || graph->weights;
    self->grants.outer = graph->starter_grants;
    self->grants.kind = TSI_GRANTS_OWN;
    tsi_body_init(&self->body, TSI_BODY_NODE, NULL, NULL, TS_PRIORITY_DEFAULT);
    self->body.grants = &self->grants;
    self->body.token = graph->token;
    self->body.activity = &graph->run->activity;
}

static TSI_ALWAYS_INLINE void call_body(runner *self, ts_graph_node *node)
{
    tsi_locals *locals = self->locals;
    tsi_body *body = &self->body;
    TSI_PREFETCH(node->written);
    if (!node->follower) {
        prefetch_counts(node->successors, node->successor_count);
    }
    self->grants.links = node->turn.links;
    self->grants.count = node->turn.link_count;
    self->grants.memo = (tsi_atomic32){0};
    tsi_body_init_own(body, TSI_BODY_NODE, node->name, node->site);
    body->node_result = &node->result;
    body->priority = node->priority;
    body->mobility = node->mobility;
    body->queued_in_order = false;
    tsi_body_start(locals, body);
    tsi_float_mode_restore(&node->graph->float_mode);
    TSI_SHUFFLE_POINT();
    TSI_AUDIT(node_begins(node));
    if (TSI_UNLIKELY(node->needs_slow_path || self->measures)) {
        call_with_extras(node, body, locals);
    } else {
        node->fn(node->values, node->arg);
        tsi_body_finish(body);
    }
    tsi_body_leave(locals, body);
    if (TSI_UNLIKELY(body->failure)) {
        record_failure(node, body->failure);
    }
}

static void submit_again(tsi_turn *turn)
{
    ts_graph_node *node = TSI_CONTAINER(turn, ts_graph_node, turn);
    tsi_add32(&node->graph->run->activity.waiting, 0U - 1);
    if (node->graph->probed) {
        tsi_probe_node_admitted(node->graph->probed, node->position);
    }
    const ts_priority priority = tsi_more_urgent(priority_of(node), tsi_turn_priority(turn));
    tsi_placement_submit(node->placement, &node->admitted, priority, tsi_thread_self());
}

#if TS_ENABLED_RULES & TS_RULE_CIRCULAR_WAIT
const ts_graph_node *tsi_node_of_turn(const tsi_turn *turn)
{
    return turn->resolved == submit_again ? TSI_CONTAINER((uintptr_t)turn, ts_graph_node, turn) : NULL;
}
#endif

#if TSI_WATCHING
const ts_graph_node *tsi_node_of_job(tsi_job *job)
{
    if (job->type == &admitted_job) {
        return TSI_CONTAINER(job, ts_graph_node, admitted);
    }
    return job->type == &node_job ? TSI_CONTAINER(job, ts_graph_node, job) : NULL;
}
#endif

static TSI_NOINLINE void queue_turn(ts_graph_node *node, tsi_thread *thread)
{
    const ts_graph *graph = node->graph;
    node->queued = true;
    node->admitted = (tsi_job){.type = &admitted_job, .ownership = graph->ownership};
    tsi_pending_add(thread, 1);
    tsi_store32(&node->turn.priority, node->priority);
    /* Whoever raises the run then reads this count, so either it finds the turn or the next line sees the raise. */
    tsi_add32(&graph->run->activity.waiting, 1);
    tsi_priority_word_raise(&node->turn.priority, priority_of(node));
    if (graph->probed) {
        tsi_probe_node_queued(graph->probed, node->position);
    }
    tsi_turn_queue(&node->turn, tsi_turn_level(&node->turn, graph->starter_grants, true), graph->token, submit_again);
}

/* Runs or skips the node. False if it has to wait for its turn instead. */
static TSI_NOINLINE bool visit_with_turn(runner *self, ts_graph_node *node, tsi_thread *thread)
{
    ts_graph *graph = node->graph;
    bool holds = false;
    if (TSI_UNLIKELY(node->disabled)) {
        return true;
    }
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
        call_body(self, node);
        if (TSI_UNLIKELY(node->moves_turn) && node->has_released_turn) {
            node->has_released_turn = false;
        } else {
            tsi_turn_release(&node->turn);
        }
    } else {
        tsi_store(&graph->skipped, true);
    }
    return true;
}

static inline bool visit(runner *self, ts_graph_node *node, tsi_thread *thread)
{
    if (node->queued || node->disabled || is_stopped(node->graph) || !tsi_lease_enter(&node->lease_entry)) {
        return visit_with_turn(self, node, thread);
    }
    call_body(self, node);
    tsi_lease_leave(&node->lease_entry);
    return true;
}

/* ---- What follows it ---- */

static void end_run(ts_graph *graph, tsi_thread *thread)
{
    tsi_run *run = graph->run;
    tsi_failure *failure = tsi_failure_inherit(&graph->failure);
    if (!failure && tsi_load(&graph->skipped)) {
        failure = tsi_failure_of(TS_CANCELLED);
        tsi_text_append(run->culprit, sizeof run->culprit, "the run of %s", tsi_graph_label(graph).text);
    }
    if (TSI_UNLIKELY(graph->probed)) {
        tsi_probe_run_end(graph->probed, tsi_failure_status(failure));
        graph->probed = NULL;
    }
    tsi_task_lock(&run->task); /* see raise_queued_nodes */
    tsi_store_release(&graph->running, false);
    tsi_task_unlock(&run->task);
    tsi_task_settle(&run->task, thread, failure);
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

static bool is_preferred(const ts_graph_node *node, const ts_graph_node *kept, const tsi_urgency *urgency)
{
    if (node->run_inline != kept->run_inline) {
        return node->run_inline;
    }
    if (node->priority != kept->priority || !urgency) {
        return node->priority <= kept->priority;
    }
    return urgency->paths[node->position] >= urgency->paths[kept->position];
}

static bool has_ready_sets(const ts_graph *graph)
{
    return graph->active_urgency && graph->active_urgency->set_count > 0;
}

/* The graph may be gone once the node's job has been submitted. */
static tsi_job *job_for(ts_graph_node *node, const tsi_thread *thread)
{
    const ts_graph *graph = node->graph;
    node->job = (tsi_job){.type = &node_job, .ownership = graph->ownership};
    if (has_ready_sets(graph) && thread->seat && !tsi_placement_matters(node->placement)) {
        node->job.type = &pick_job;
        node->ready_set = tsi_ready_set_of(graph->active_urgency, tsi_seat_index(thread->seat));
        tsi_ready_set_put(graph->active_urgency, node->ready_set, node);
    }
    return &node->job;
}

/* Counts the nodes down, offers those that become ready but one, and returns that one. They go last
 * to first, so that this seat takes them in the compiled order. */
static ts_graph_node *release_nodes(ts_graph_node *const *nodes, size_t count, tsi_thread *thread)
{
    ts_graph_node *kept = NULL;
    while (count > 0) {
        ts_graph_node *node = nodes[--count];
        if (TSI_UNLIKELY(count >= FETCHED_AHEAD)) {
            prefetch_node(nodes[count - FETCHED_AHEAD]);
        }
        if (!count_down(node)) {
            continue;
        }
        if (TSI_UNLIKELY(tsi_placement_matters(node->placement)) && !node->disabled) {
            tsi_placement_submit(node->placement, job_for(node, thread), priority_of(node), thread);
        } else if (!kept) {
            kept = node;
        } else {
            ts_graph_node *offered = node;
            if (is_preferred(node, kept, node->graph->active_urgency)) {
                offered = kept;
                kept = node;
            }
            tsi_offer(thread, job_for(offered, thread), priority_of(offered));
        }
    }
    if (!kept) {
        return NULL;
    }
    const ts_priority priority = priority_of(kept);
    if (kept->run_inline && tsi_may_start(thread, priority) && tsi_takes_shortcuts()) {
        return kept;
    }
    if (!tsi_may_continue(thread, priority)) {
        tsi_offer(thread, job_for(kept, thread), priority);
        return NULL;
    }
    return has_ready_sets(kept->graph) && !kept->disabled
               ? tsi_ready_set_exchange(kept->graph, tsi_seat_index(thread->seat), kept)
               : kept;
}

/* A large graph does not fit the caches, so prefetch what is likely to run next: the node's successors
 * and, in a chain, a node a little later in the compiled order. */
static TSI_NOINLINE void prefetch_around(const ts_graph_node *node)
{
    enum { AHEAD = 8 };
    const ts_graph *graph = node->graph;
    if (node->follower && node->position + AHEAD < graph->node_count) {
        prefetch_node(graph->plan.order[node->position + AHEAD]);
    }
    for (size_t i = 0; i < node->successor_count && i < AHEAD; i++) {
        prefetch_node(node->successors[i]);
    }
}

static void run_release_job(tsi_job *job, tsi_thread *thread);

/* Like release_nodes, but releases only the first slice of a long list, and offers one job for the rest. A
 * thief then gets many nodes for one steal, the deque stays short, and a node is still in the caches when it
 * runs. The list is not split under shuffle, which has to see every ready node. */
static inline ts_graph_node *release_slice(const ts_graph *graph, tsi_release_job *rest, ts_graph_node *const *nodes,
                                           size_t count, tsi_thread *thread)
{
    enum { SHORTEST_SPLIT = 8, LONGEST_SLICE = 128 };
    static const tsi_job_type release_job_type = {.run = run_release_job, .priority = priority_of_release_job};
    if (TSI_UNLIKELY(count >= SHORTEST_SPLIT) && graph->plan.is_uniform && !has_ready_sets(graph) &&
        tsi_takes_shortcuts()) {
        const size_t slice = count / 2 < LONGEST_SLICE ? count / 2 : LONGEST_SLICE;
        prefetch_counts(nodes, slice);
        *rest =
            (tsi_release_job){{.type = &release_job_type, .ownership = graph->ownership}, nodes + slice, count - slice};
        tsi_offer(thread, &rest->job, priority_of(nodes[0]));
        count = slice;
    }
    return release_nodes(nodes, count, thread);
}

static void run_from(ts_graph_node *node, tsi_thread *thread)
{
    if (!node) {
        return;
    }
    ts_graph *graph = node->graph;
    runner self;
    runner_init(&self, graph, thread->fiber);
    while (node) {
        if (TSI_UNLIKELY(graph->is_large)) {
            prefetch_around(node);
        }
        if (!visit(&self, node, thread)) {
            return;
        }
        if (TSI_UNLIKELY(node->placement.place == TS_AFFINITY_MAIN) && !node->disabled) {
            tsi_expect_main_jobs(-1);
        }
        thread = tsi_thread_self();
        if (node->follower && !graph->active_urgency && tsi_may_continue(thread, node->follower->priority)) {
            node = node->follower;
            continue;
        }
        if (node->successor_count == 0) {
            if (tsi_subtract(&graph->unfinished_sinks, 1) == 1) {
                end_run(graph, thread);
            }
            return;
        }
        node = release_slice(graph, &node->release_job, node->successors, node->successor_count, thread);
    }
}

static void release_and_run(tsi_release_job *rest, ts_graph_node *const *nodes, size_t count, tsi_thread *thread)
{
    thread->fiber->owner = tsi_owner_in(nodes[0]->graph->ownership);
    run_from(release_slice(nodes[0]->graph, rest, nodes, count, thread), thread);
}

static void run_release_job(tsi_job *job, tsi_thread *thread)
{
    tsi_release_job *rest = TSI_CONTAINER(job, tsi_release_job, job);
    release_and_run(rest, rest->nodes, rest->count, thread);
}

static void run_placed(ts_graph_node *node, tsi_job *job, tsi_thread *thread)
{
    if (node->disabled || !tsi_placement_reruns(node->placement, job, thread)) {
        run_from(node, thread);
    }
}

static void run_node(tsi_job *job, tsi_thread *thread)
{
    run_placed(TSI_CONTAINER(job, ts_graph_node, job), job, thread);
}

static void run_admitted(tsi_job *job, tsi_thread *thread)
{
    run_placed(TSI_CONTAINER(job, ts_graph_node, admitted), job, thread);
}

static void run_pick_job(tsi_job *job, tsi_thread *thread)
{
    const ts_graph_node *issuer = TSI_CONTAINER(job, ts_graph_node, job);
    const ts_graph *graph = issuer->graph;
    ts_graph_node *node = tsi_ready_set_take(graph, issuer->ready_set, issuer->priority);
    run_from(tsi_ready_set_exchange(graph, tsi_seat_index(thread->seat), node), thread);
}

void tsi_run_start(tsi_job *job, tsi_thread *thread)
{
    ts_graph *graph = TSI_CONTAINER(tsi_task_of_job(job), tsi_run, task)->graph;
    if (graph->node_count == 0) {
        end_run(graph, thread);
    } else {
        prefetch_counts(graph->plan.roots, graph->plan.root_count);
        release_and_run(&graph->release_job, graph->plan.roots, graph->plan.root_count, thread);
    }
}
