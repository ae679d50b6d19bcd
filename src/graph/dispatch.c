/* A run in progress.
 *
 * Each node counts its unfinished predecessors. The one that takes the count to zero puts it back for
 * the next run and makes the node ready; those updates also carry the predecessors' writes. Of the
 * nodes that it readies, a worker keeps one to run straight away and offers the rest: as they are, or
 * through its ready set if the run goes by urgency (see urgency.c). It may leave the end of a long list
 * of successors, not yet counted down, to a release job (see lists.c).
 *
 * When a worker comes to a ready node, the node takes its turn unless a lease covers it. If work outside
 * the run holds one of its objects, the turn queues and the worker moves on; admission submits the node
 * again. After a failure or a cancellation nodes are skipped, but still counted down, so that every run
 * leaves the counts ready for the next. If runs overlap, overlap.c adds to them. A node of a row may stand for
 * several: see fusion.c.
 *
 * Every node leads to a sink, so the run is over when the last sink is (see sequence.c). From then on the graph may
 * be destroyed or run again. A worker therefore touches it only while it has a node that has not
 * finished, or a successor that it has not counted down. A release job always has such a successor. */
#include "graph/fusion.h"
#include "graph/urgency.h"

#include <string.h>

static void run_node(tsi_job *job, tsi_thread *thread);
static void run_pick_job(tsi_job *job, tsi_thread *thread);
static void run_admitted(tsi_job *job, tsi_thread *thread);

static inline tsi_run *run_of(const tsi_node_state *state) { return state->run_state->run; }

/* The priority to submit a node at: the plan's, unless a more urgent body awaits the run. */
static inline ts_priority priority_of(const tsi_run *run, const tsi_node_state *state)
{
    return tsi_activity_priority(&run->activity, state->node->priority);
}

static ts_priority priority_of_node_job(tsi_job *job)
{
    const tsi_node_state *state = TSI_CONTAINER(job, tsi_node_state, job);
    return priority_of(run_of(state), state);
}

static ts_priority priority_of_admitted(tsi_job *job)
{
    const tsi_node_state *state = TSI_CONTAINER(job, tsi_node_state, admitted);
    const ts_priority own = priority_of(run_of(state), state);
    return state->queued ? tsi_more_urgent(own, tsi_resolved_turn_priority(&state->node->turn)) : own;
}

static const tsi_job_type node_job = {.run = run_node, .priority = priority_of_node_job};
static const tsi_job_type pick_job = {.run = run_pick_job, .priority = priority_of_node_job};
static const tsi_job_type admitted_job = {.run = run_admitted, .priority = priority_of_admitted};

/* ---- One node ---- */

static bool is_stopped(const tsi_run *run) { return tsi_has_failed(&run->failure) || tsi_token_cancelled(run->token); }

void tsi_run_fail(tsi_run *run, const ts_graph_node *node, tsi_failure *failure)
{
    if (tsi_failure_offer(&run->failure, failure)) {
        tsi_text_append(run->culprit, sizeof run->culprit, "%s of %s", tsi_node_label(node).text,
                        tsi_label_of("graph", run->graph->name, NULL).text);
        if (run->recording) {
            tsi_digest_node_failed(run, node);
        }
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

static TSI_NOINLINE void end_measuring(const tsi_run *run, const ts_graph_node *node, tsi_body *body,
                                       tsi_locals *locals, tsi_span *span)
{
    if (run->probed) {
        tsi_probe_end(span, locals);
        if (node->each && node->each->company) {
            tsi_probe_fused(run->probed, node);
        }
    }
    if (run->recording) {
        tsi_digest_node_ended(run, node, body);
    }
}

static TSI_NOINLINE void call_with_extras(tsi_run *run, ts_graph_node *node, tsi_body *body, tsi_locals *locals)
{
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
    if (run->probed) {
        tsi_probe_node_begin(&span, locals, run->probed, node->position);
    }
    if (tsi_row_of(node)) {
        tsi_tiles_run(run, node, body);
    } else {
        const uint64_t start = run->weights ? tsi_os_now() : 0;
        node->fn(node->values, node->arg);
        tsi_body_finish(body);
        if (run->weights) {
            tsi_urgency_record(&run->weights[node->position], tsi_os_now() - start);
        }
    }
    if (run->measures) {
        end_measuring(run, node, body, locals, &span);
    }
}

/* Nodes are counted down from last to first. Prefetching this many lets their cache misses overlap. */
enum { FETCHED_AHEAD = 16 };

static inline void prefetch_counts(const tsi_run *run, const tsi_position *nodes, size_t count)
{
    for (size_t i = count > FETCHED_AHEAD ? count - FETCHED_AHEAD : 0; i < count; i++) {
        TSI_PREFETCH(&run->nodes[nodes[i]]);
    }
}

static inline void prefetch_node(const tsi_run *run, size_t position)
{
    const ts_graph_node *node = run->graph->plan.order[position];
    TSI_PREFETCH(&run->nodes[position]);
    TSI_PREFETCH_TO_READ(&node->successors);
    TSI_PREFETCH_TO_READ(&node->turn);
}

/* What a fiber sets up once for all the nodes of a run that it calls in a row. */
typedef struct runner {
    tsi_locals *locals;
    bool measures;               /* as the run does */
    tsi_node_state *after_visit; /* After a visit that leaves nothing to release: a node to go on with, or NULL. */
    tsi_grants grants;
    tsi_body body;
} runner;

static inline void runner_init(runner *self, tsi_run *run, tsi_fiber *fiber)
{
    fiber->owner = tsi_owner_in(run->ownership);
    self->locals = tsi_fiber_locals(fiber);
    self->measures = run->measures;
    self->grants.outer = run->starter_grants;
    self->grants.kind = TSI_GRANTS_OWN;
    tsi_body_init(&self->body, TSI_BODY_NODE, NULL, NULL, TS_PRIORITY_DEFAULT);
    self->body.grants = &self->grants;
    self->body.token = run->token;
    self->body.activity = &run->activity;
}

static TSI_ALWAYS_INLINE void call_body(runner *self, tsi_run *run, ts_graph_node *node)
{
    tsi_locals *locals = self->locals;
    tsi_body *body = &self->body;
    TSI_PREFETCH(node->written);
    if (!node->follower) {
        prefetch_counts(run, node->successors, node->successor_count);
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
    tsi_float_mode_restore(&run->float_mode);
    TSI_SHUFFLE(note_turn(&node->turn));
    TSI_SHUFFLE(at_start());
    TSI_AUDIT(node_begins(node));
    if (TSI_UNLIKELY(node->needs_slow_path || self->measures)) {
        call_with_extras(run, node, body, locals);
    } else {
        node->fn(node->values, node->arg);
        tsi_body_finish(body);
    }
    tsi_body_leave(locals, body);
    if (TSI_UNLIKELY(body->failure)) {
        tsi_run_fail(run, node, body->failure);
    }
}

static void submit_again(tsi_turn *turn)
{
    const ts_graph_node *node = TSI_CONTAINER(turn, ts_graph_node, turn);
    tsi_node_state *state = node->queued_state;
    tsi_run *run = run_of(state);
    tsi_add32(&run->activity.waiting, 0U - 1);
    if (run->probed) {
        tsi_probe_node_admitted(run->probed, node->position);
    }
    const ts_priority priority = tsi_more_urgent(priority_of(run, state), tsi_turn_priority(turn));
    tsi_placement_submit(node->placement, &state->admitted, priority, tsi_thread_self());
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
        return TSI_CONTAINER(job, tsi_node_state, admitted)->node;
    }
    return job->type == &node_job ? TSI_CONTAINER(job, tsi_node_state, job)->node : NULL;
}
#endif

static TSI_NOINLINE void queue_turn(tsi_run *run, tsi_node_state *state, tsi_thread *thread)
{
    ts_graph_node *node = state->node;
    node->queued_state = state;
    TSI_WATCH_HOOK(tsi_store(&node->queued_in, tsi_load(&run->number)));
    state->queued = true;
    state->admitted = (tsi_job){.type = &admitted_job, .ownership = run->ownership};
    tsi_pending_add(thread, 1);
    tsi_store32(&node->turn.priority, node->priority);
    /* Whoever raises the run then reads this count, so either it finds the turn or the next line sees the raise. */
    tsi_add32(&run->activity.waiting, 1);
    tsi_priority_word_raise(&node->turn.priority, priority_of(run, state));
    if (run->probed) {
        tsi_probe_node_queued(run->probed, node->position);
    }
    tsi_turn_queue(&node->turn, tsi_turn_level(&node->turn, run->starter_grants, true), run->token, submit_again);
}

static bool visit_company(runner *self, tsi_run *run, tsi_node_state *carrier, tsi_thread *thread);

/* Runs or skips the node. False if it has to wait for its turn instead, or has been released with its company. */
static TSI_NOINLINE bool visit_with_turn(runner *self, tsi_run *run, tsi_node_state *state, ts_graph_node *node,
                                         tsi_thread *thread)
{
    tsi_turn *turn = &node->turn;
    bool holds = false;
    if (TSI_UNLIKELY(state->part == TSI_CARRIER) && visit_company(self, run, state, thread)) {
        return false;
    }
    if (TSI_UNLIKELY(state->disabled)) {
        return true;
    }
    if (TSI_UNLIKELY(state->queued)) {
        state->queued = false;
        tsi_pending_add(thread, -1);
        holds = tsi_turn_was_admitted(turn);
        if (holds && is_stopped(run)) {
            tsi_turn_release(turn);
            holds = false;
        }
    } else if (!is_stopped(run)) {
        if (TSI_UNLIKELY(run->borrows)) {
            tsi_turn_mark_borrowed(turn, run);
        }
        holds = tsi_turn_try(turn);
        if (TSI_UNLIKELY(!holds)) {
            self->after_visit = NULL;
            queue_turn(run, state, thread);
            return false;
        }
    }
    if (holds) {
        call_body(self, run, node);
        tsi_turn_release(turn);
    } else {
        tsi_store(&run->skipped, true);
    }
    if (TSI_UNLIKELY(run->borrows)) {
        tsi_turn_mark_borrowed(turn, NULL);
    }
    return true;
}

static inline bool visit(runner *self, tsi_run *run, tsi_node_state *state, ts_graph_node *node, tsi_thread *thread)
{
    TSI_AUDIT(node_is_ready(run, node));
    if (state->queued || state->disabled || is_stopped(run) || !tsi_lease_enter(&state->lease_entry)) {
        return visit_with_turn(self, run, state, node, thread);
    }
    call_body(self, run, node);
    tsi_lease_leave(&state->lease_entry);
    return true;
}

/* ---- What follows it ---- */

static bool is_preferred(const ts_graph_node *node, const ts_graph_node *kept, const tsi_urgency *urgency)
{
    if (node->preference != kept->preference && (!urgency || node->preference + kept->preference > TSI_KEPT_USUALLY)) {
        return node->preference > kept->preference;
    }
    if (node->priority != kept->priority || !urgency) {
        return node->priority <= kept->priority;
    }
    return urgency->paths[node->position] >= urgency->paths[kept->position];
}

static bool needs_its_place(const tsi_node_state *state)
{
    return TSI_UNLIKELY(tsi_placement_matters(state->node->placement)) && !state->disabled;
}

/* The run and its graph may be gone afterwards. */
static TSI_ALWAYS_INLINE void offer(const tsi_run *run, tsi_node_state *state, tsi_thread *thread)
{
    const ts_priority priority = priority_of(run, state);
    state->job = (tsi_job){.type = &node_job, .ownership = run->ownership};
    if (needs_its_place(state)) {
        tsi_placement_submit(state->node->placement, &state->job, priority, thread);
        return;
    }
    if (tsi_has_ready_sets(run) && thread->seat && !tsi_placement_matters(state->node->placement)) {
        state->job.type = &pick_job;
        state->ready_set = (uint8_t)tsi_seat_index(thread->seat); /* If that wraps, the set is the same. */
        tsi_ready_set_put(run->active_urgency, tsi_ready_set_of(run->active_urgency, state->ready_set),
                          state->node->position);
    }
    tsi_offer(thread, &state->job, priority);
}

TSI_NOINLINE void tsi_node_offer(tsi_node_state *state, tsi_thread *thread) { offer(run_of(state), state, thread); }

void tsi_node_offer_again(tsi_node_state *state, tsi_thread *thread)
{
    const tsi_run *run = run_of(state);
    state->admitted = (tsi_job){.type = &admitted_job, .ownership = run->ownership};
    tsi_offer(thread, &state->admitted, priority_of(run, state));
}

static void release_to_others(const tsi_run *run, const tsi_position *nodes, size_t count, tsi_thread *thread)
{
    tsi_node_state *const states = run->nodes;
    while (count > 0) {
        tsi_node_state *state = &states[nodes[--count]];
        if (tsi_count_down(state)) {
            tsi_node_offer(state, thread);
        }
    }
}

/* Counts the nodes down. Of those that become ready, and `kept` if there is one, it returns one and offers the rest.
 * They go last to first, so that this seat takes them in the compiled order. */
static TSI_ALWAYS_INLINE tsi_node_state *release_nodes(const tsi_run *run, const tsi_position *nodes, size_t count,
                                                       tsi_node_state *kept, tsi_thread *thread)
{
    tsi_node_state *const states = run->nodes;
    while (count > 0) {
        tsi_node_state *state = &states[nodes[--count]];
        if (TSI_UNLIKELY(count >= FETCHED_AHEAD)) {
            prefetch_node(run, nodes[count - FETCHED_AHEAD]);
        }
        if (!tsi_count_down(state)) {
            continue;
        }
        tsi_node_state *offered = state;
        if (!needs_its_place(state) && (!kept || is_preferred(state->node, kept->node, run->active_urgency))) {
            offered = kept;
            kept = state;
        }
        if (offered) {
            offer(run, offered, thread);
        }
    }
    return kept;
}

/* The node that the thread runs next, if any, given the one that it has kept. */
static TSI_ALWAYS_INLINE tsi_node_state *go_on_with(const tsi_run *run, tsi_node_state *kept, tsi_thread *thread)
{
    if (!kept) {
        return NULL;
    }
    const ts_priority priority = priority_of(run, kept);
    if (kept->node->preference == TSI_KEPT_FIRST && tsi_may_start(thread, priority) && tsi_takes_shortcuts()) {
        return kept;
    }
    if (!tsi_may_continue(thread, priority)) {
        tsi_node_offer(kept, thread);
        return NULL;
    }
    return tsi_has_ready_sets(run) && !kept->disabled ? tsi_ready_set_exchange(run, tsi_seat_index(thread->seat), kept)
                                                      : kept;
}

/* A large graph does not fit the caches, so prefetch what is likely to run next: the node's successors
 * and, in a chain, a node a little later in the compiled order. */
static TSI_NOINLINE void prefetch_around(const tsi_run *run, const ts_graph_node *node)
{
    enum { AHEAD = 8 };
    if (node->follower && node->position + AHEAD < run->graph->node_count) {
        prefetch_node(run, node->position + AHEAD);
    }
    for (size_t i = 0; i < node->successor_count && i < AHEAD; i++) {
        prefetch_node(run, node->successors[i]);
    }
}

/* Like release_nodes, but it may leave much of a long list to others. `rest` is optional room for a job. The list is
 * not split under shuffle, which has to see every ready node. */
static TSI_ALWAYS_INLINE tsi_node_state *release_slice(tsi_run *run, tsi_release_job *rest, const tsi_position *nodes,
                                                       size_t count, tsi_thread *thread)
{
    if (TSI_UNLIKELY(count >= TSI_SHORTEST_SPLIT) && run->graph->plan.is_uniform && tsi_takes_shortcuts()) {
        count = tsi_split_list(run, rest, nodes, count, thread);
        prefetch_counts(run, nodes, count);
    }
    return go_on_with(run, release_nodes(run, nodes, count, NULL, thread), thread);
}

/* Makes a node of another run the thread's next job, if it can be. */
static bool hand_on(tsi_node_state *state, tsi_thread *thread)
{
    const tsi_run *run = run_of(state);
    state->job = (tsi_job){.type = &node_job, .ownership = run->ownership};
    return !needs_its_place(state) && !thread->fiber->stack.large_size &&
           tsi_hand_on(thread, &state->job, priority_of(run, state));
}

/* Releases what follows a node, in its own run and the next, and returns a node of its own run to go on with. If that
 * run is awaited, the thread goes on to the next instead. It has that node's data, and a joiner can help only with the
 * first. */
static TSI_NOINLINE tsi_node_state *release_in_both_runs(tsi_run *run, tsi_node_state *state, tsi_thread *thread)
{
    const ts_graph_node *node = state->node;
    tsi_node_state *later = tsi_overlap_release(run, node, thread);
    const bool prefers_later = later && (node->successor_count == 0 || tsi_task_is_watched(&run->task));
    const bool goes_on = prefers_later && hand_on(later, thread);
    if (later && !goes_on) {
        tsi_node_offer(later, thread);
    }
    if (node->successor_count == 0) {
        tsi_sequence_count_sink(run, node, thread);
        return NULL;
    }
    if (goes_on) {
        release_to_others(run, node->successors, node->successor_count, thread);
        return NULL;
    }
    return release_slice(run, &state->release_job, node->successors, node->successor_count, thread);
}

/* Each member is unfinished until its own turn here, so only the last can end the run. */
static tsi_node_state *release_company(tsi_run *run, const tsi_company *company, tsi_thread *thread)
{
    tsi_node_state *kept = NULL;
    TSI_EACH_MEMBER(node, company->row, company->members) {
        tsi_node_state *later = run->overlaps ? tsi_overlap_release(run, node, thread) : NULL;
        if (later) {
            tsi_node_offer(later, thread);
        }
        if (node->successor_count == 0) {
            tsi_sequence_count_sink(run, node, thread);
        } else {
            kept = release_nodes(run, node->successors, node->successor_count, kept, thread);
        }
    }
    return go_on_with(run, kept, thread);
}

static void tell_audit_of(const tsi_run *run, const tsi_company *company)
{
    TSI_EACH_MEMBER(node, company->row, TSI_AUDIT_IS_ON ? company->members : 0) {
        TSI_AUDIT(node_is_ready(run, node));
    }
    (void)run;
}

/* Runs and releases the nodes that a carrier gathers. False if it must go on alone. */
static TSI_NOINLINE bool visit_company(runner *self, tsi_run *run, tsi_node_state *carrier, tsi_thread *thread)
{
    const tsi_company company = tsi_company_gather(run, carrier, !is_stopped(run), thread);
    if (!company.members) {
        return false;
    }
    tell_audit_of(run, &company);
    if (company.enabled) {
        self->grants.outer = company.grants;
        call_body(self, run, tsi_first_of(company.row, company.enabled));
        self->grants.outer = run->starter_grants;
    }
    tell_audit_of(run, &company); /* again, for those that are disabled */
    tsi_company_part(&company);
    self->after_visit = release_company(run, &company, tsi_thread_self());
    return true;
}

static void run_from(tsi_run *run, tsi_node_state *state, tsi_thread *thread)
{
    if (!state) {
        return;
    }
    runner self;
    runner_init(&self, run, thread->fiber);
    for (ts_graph_node *node = state->node; node;) {
        if (TSI_UNLIKELY(run->is_large)) {
            prefetch_around(run, node);
        }
        if (!visit(&self, run, state, node, thread)) {
            state = self.after_visit;
            node = state ? state->node : NULL;
            thread = tsi_thread_self();
            continue;
        }
        if (TSI_UNLIKELY(node->placement.place == TS_AFFINITY_MAIN) && !state->disabled) {
            tsi_expect_main_jobs(-1);
        }
        thread = tsi_thread_self();
        if (node->follower && !run->active_urgency && tsi_may_continue(thread, node->follower->priority)) {
            node = node->follower;
            state = &run->nodes[node->position];
            continue;
        }
        if (TSI_UNLIKELY(run->overlaps)) {
            state = release_in_both_runs(run, state, thread);
        } else if (node->successor_count > 0) {
            state = release_slice(run, &state->release_job, node->successors, node->successor_count, thread);
        } else {
            tsi_sequence_count_sink(run, node, thread);
            return;
        }
        node = state ? state->node : NULL;
    }
}

void tsi_release_and_run(tsi_run *run, tsi_release_job *rest, const tsi_position *nodes, size_t count,
                         tsi_thread *thread)
{
    thread->fiber->owner = tsi_owner_in(run->ownership);
    run_from(run, release_slice(run, rest, nodes, count, thread), thread);
}

static void run_placed(tsi_node_state *state, tsi_job *job, tsi_thread *thread)
{
    if (state->disabled || !tsi_placement_reruns(state->node->placement, job, thread)) {
        run_from(run_of(state), state, thread);
    }
}

static void run_node(tsi_job *job, tsi_thread *thread)
{
    run_placed(TSI_CONTAINER(job, tsi_node_state, job), job, thread);
}

static void run_admitted(tsi_job *job, tsi_thread *thread)
{
    run_placed(TSI_CONTAINER(job, tsi_node_state, admitted), job, thread);
}

static void run_pick_job(tsi_job *job, tsi_thread *thread)
{
    const tsi_node_state *issuer = TSI_CONTAINER(job, tsi_node_state, job);
    tsi_run *run = run_of(issuer);
    tsi_atomic *set = tsi_ready_set_of(run->active_urgency, issuer->ready_set);
    tsi_node_state *state = tsi_ready_set_take(run, set, issuer->node->priority);
    run_from(run, tsi_ready_set_exchange(run, tsi_seat_index(thread->seat), state), thread);
}

void tsi_run_start(tsi_job *job, tsi_thread *thread)
{
    tsi_run *run = tsi_run_of_task(tsi_task_of_job(job));
    const tsi_plan *plan = &run->graph->plan;
    if (plan->root_count == 0) {
        tsi_sequence_count_end(run, thread);
    } else {
        prefetch_counts(run, plan->roots, plan->root_count);
        tsi_release_and_run(run, &run->release_job, plan->roots, plan->root_count, thread);
    }
}

/* The roots of an overlapping run are seldom ready, and a job would wake a worker only to find that out. */
void tsi_run_submit(tsi_run *run, tsi_thread *thread)
{
    enum { MOST_ROOTS = 32 };
    const tsi_plan *plan = &run->graph->plan;
    if (run->overlaps && plan->root_count > 0 && plan->root_count <= MOST_ROOTS) {
        release_to_others(run, plan->roots, plan->root_count, thread);
    } else {
        tsi_submit(thread, &run->task.job, tsi_task_priority(&run->task));
    }
}
