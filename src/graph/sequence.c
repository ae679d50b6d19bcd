/* The order of one graph's runs. All of it is under the graph's lock.
 *
 * A run is in the graph's sequence from when it is submitted until it settles. It *begins* when those before it have
 * begun, fewer than `runs_in_flight` are in flight, and it is *admitted*. Its state is then free, since the states are
 * used in rotation and runs end in order. They do so because a run counts the one before it like a sink of its own.
 *
 * To be admitted, a run takes a read turn on the graph's marker, and keeps that until it has settled. An access between
 * runs takes a write turn there (see between.c). The turn is queued under the lock, so the marker's queue has the runs
 * in the order of the sequence.
 *
 * But such an access may be waiting for a run's starter: if that holds objects, or is in a run that some access waits
 * for. The run then *passes*: its turn goes ahead of the queued accesses, and the run itself ahead of those that they
 * hold back. For a holder, the turn is on the graph's second marker. Accesses are queued under the lock of the compiled
 * graphs, so a nested run decides and queues under that too.
 *
 * A run settles under the lock, and `running` falls only after that. So whoever has seen the last run settle, and then
 * takes the lock, finds the graph idle and may destroy it. The lock comes before any task's or object's. */
#include "graph/compiled.h"
#include "graph/run.h"
#include "task/hooks.h"

static tsi_run *run_at(tsi_node *in_sequence)
{
    return in_sequence ? TSI_CONTAINER(in_sequence, tsi_run, in_sequence) : NULL;
}

size_t tsi_graph_count_runs(ts_graph *graph)
{
    tsi_lock_acquire(&graph->sequence.lock);
    const size_t count = tsi_load_acquire(&graph->sequence.running);
    tsi_lock_release(&graph->sequence.lock);
    return count;
}

/* ---- Beginning ---- */

static bool try_to_begin(tsi_run *run)
{
    tsi_sequence *sequence = &run->graph->sequence;
    if (sequence->next_to_begin != &run->in_sequence || !run->is_admitted ||
        sequence->in_flight == run->graph->plan.runs_in_flight) {
        return false;
    }
    tsi_store(&run->number, sequence->begun++);
    tsi_run_begin(run, sequence->next_state);
    sequence->next_state = sequence->next_state->next;
    sequence->next_to_begin = run->in_sequence.next;
    sequence->in_flight++;
    return true;
}

static void start_waiting_runs(const tsi_sequence *sequence, tsi_thread *thread)
{
    for (tsi_run *run; (run = run_at(sequence->next_to_begin)) != NULL && try_to_begin(run);) {
        tsi_add32(&run->activity.waiting, 0U - 1);
        tsi_run_submit(run, thread);
        tsi_pending_add(thread, -1);
    }
}

static void run_admitted(tsi_job *job, tsi_thread *thread)
{
    tsi_run *run = TSI_CONTAINER(job, tsi_run, admitted);
    tsi_sequence *sequence = &run->graph->sequence;
    tsi_turn_was_admitted(&run->turn);
    tsi_lock_acquire(&sequence->lock);
    run->is_admitted = true;
    start_waiting_runs(sequence, thread);
    tsi_lock_release(&sequence->lock);
}

static ts_priority priority_of_admitted(tsi_job *job)
{
    return tsi_task_priority(&TSI_CONTAINER(job, tsi_run, admitted)->task);
}

static void submit_admitted(tsi_turn *turn)
{
    static const tsi_job_type type = {.run = run_admitted, .priority = priority_of_admitted};
    tsi_run *run = TSI_CONTAINER(turn, tsi_run, turn);
    run->admitted = (tsi_job){.type = &type, .ownership = run->ownership};
    tsi_submit(tsi_thread_self(), &run->admitted, tsi_task_priority(&run->task));
}

static bool is_in_awaited_run(const tsi_run *run)
{
    const tsi_body *node = run->outer;
    while (node && tsi_pipe_is_deserted(&tsi_run_of_node_body(node)->graph->marker->object)) {
        node = tsi_run_of_node_body(node)->outer;
    }
    return node != NULL;
}

static void take_turn(tsi_run *run)
{
    tsi_marker *marker = run->graph->marker;
    const ts_use use = run->starter_grants ? marker->implied : TS_READ(&marker->object);
    tsi_turn_init(&run->turn, &use, tsi_grants_include(run->starter_grants, use.object) ? 0 : 1, &run->link);
    run->is_admitted = tsi_turn_try(&run->turn);
    if (TSI_UNLIKELY(!run->is_admitted)) {
        tsi_store32(&run->turn.priority, tsi_task_priority(&run->task));
        tsi_turn_queue(&run->turn, run->passes, NULL, submit_admitted);
    }
}

/* Among runs that pass, a holder's goes ahead of those that wait for a claim, and one inside an access ahead of all. */
static bool goes_ahead_of(const tsi_run *run, const tsi_run *other)
{
    const bool needs_less = run->starter_grants && !other->starter_grants && run->starter != other->starter;
    return !other->is_admitted && (!other->passes || needs_less || run->turn.link_count == 0);
}

/* Returns the run that a new one is to follow, or NULL. */
static tsi_run *find_place(const tsi_sequence *sequence, const tsi_run *run)
{
    for (tsi_node *at = run->passes ? sequence->next_to_begin : NULL; at; at = at->next) {
        if (goes_ahead_of(run, run_at(at))) {
            return run_at(at->previous);
        }
    }
    return run_at(sequence->runs.last);
}

void tsi_sequence_reserve(ts_graph *graph, const char *call, ts_site site)
{
    if (tsi_add(&graph->sequence.running, 1) > 0 && !graph->plan.runs_may_queue && tsi_graph_count_runs(graph) > 1) {
        tsi_fatal("%s: %s is already running\n"
                  "  fix: await one run before starting the next, or set runs_in_flight in ts_compile_options",
                  tsi_label_of(call, NULL, site).text, tsi_graph_label(graph).text);
    }
}

/* The nodes of a run pass what is queued for its starter's objects only if they have that starter's level. */
static bool may_need_starter_of(const tsi_run *before, const tsi_run *run)
{
    return before->level < run->level || before->loan.count < run->loan.count;
}

static void check_may_follow(const tsi_run *run, const tsi_run *before, const char *call)
{
    for (const tsi_body *outer = run->outer; outer; outer = tsi_run_of_node_body(outer)->outer) {
        if (tsi_run_of_node_body(outer)->graph == run->graph) {
            tsi_fatal("%s: %s is run from inside one of its own runs, which the new one would wait for\n"
                      "  fix: start it with `detach`, and do not wait for it there",
                      tsi_label_of(call, NULL, run->task.site).text, tsi_graph_label(run->graph).text);
        }
    }
    if (may_need_starter_of(before, run)) {
        tsi_fatal("%s: %s is already running, and may be waiting for what the caller holds\n"
                  "  fix: await its runs before taking objects, or start them all under the same grants",
                  tsi_label_of(call, NULL, run->task.site).text, tsi_graph_label(run->graph).text);
    }
}

static void insert(tsi_sequence *sequence, tsi_run *run, tsi_run *before)
{
    const size_t ends = run->graph->plan.end_count;
    tsi_list_insert_after(&sequence->runs, before ? &before->in_sequence : NULL, &run->in_sequence);
    tsi_store(&run->unfinished, (ends > 0 ? ends : 1) + (before != NULL));
    if (before && run->overlaps) {
        tsi_store32(&before->activity.is_overlapped, true);
    }
    if (!before && run->in_sequence.next) {
        tsi_add(&run_at(run->in_sequence.next)->unfinished, 1);
    }
    if (sequence->next_to_begin == run->in_sequence.next) {
        sequence->next_to_begin = &run->in_sequence;
    }
}

bool tsi_sequence_enter(tsi_run *run, const char *call)
{
    tsi_sequence *sequence = &run->graph->sequence;
    const bool must_decide = run->outer && !run->starter_grants && tsi_any_access_between_runs();
    if (must_decide) {
        tsi_compiled_lock();
    }
    run->passes = must_decide ? is_in_awaited_run(run) : run->outer || run->starter_grants;
    tsi_lock_acquire(&sequence->lock);
    take_turn(run);
    if (must_decide) {
        tsi_compiled_unlock();
    }
    tsi_run *before = find_place(sequence, run);
    if (before) {
        check_may_follow(run, before, call);
    }
    insert(sequence, run, before);
    const bool has_begun = try_to_begin(run);
    if (!has_begun) {
        tsi_add32(&run->activity.waiting, 1);
        tsi_pending_add(tsi_thread_self(), 1);
    }
    tsi_lock_release(&sequence->lock);
    return has_begun;
}

/* ---- Ending ---- */

/* Returns the next run, which is still counting on this one. */
static tsi_run *end(tsi_run *run, tsi_thread *thread)
{
    tsi_sequence *sequence = &run->graph->sequence;
    tsi_lock_acquire(&sequence->lock);
    tsi_run *next = run_at(run->in_sequence.next);
    tsi_list_remove(&sequence->runs, &run->in_sequence);
    sequence->in_flight--;
    tsi_task_hold(&run->task); /* for its turn */
    tsi_task_settle(&run->task, thread, tsi_run_conclude(run));
    tsi_turn_release(&run->turn);
    start_waiting_runs(sequence, thread);
    tsi_subtract(&sequence->running, 1);
    tsi_lock_release(&sequence->lock);
    tsi_task_drop_hold(&run->task, thread);
    return next;
}

void tsi_sequence_count_end(tsi_run *run, tsi_thread *thread)
{
    while (run && tsi_subtract(&run->unfinished, 1) == 1) {
        run = end(run, thread);
    }
}

void tsi_sequence_count_sink(tsi_run *run, const ts_graph_node *node, tsi_thread *thread)
{
    tsi_sink_count *counts = run->state->sink_counts;
    if (TSI_UNLIKELY(counts)) {
        tsi_sink_count *count = &counts[node->position / TSI_NODES_A_SINK_COUNT];
        if (tsi_add32(&count->unfinished, 0U - 1) != 1) {
            return;
        }
        tsi_store32(&count->unfinished, count->sinks);
    }
    tsi_sequence_count_end(run, thread);
}

/* ---- Raising ---- */

/* False if the run has settled. Only the task's lock keeps the graph alive, and that comes second. */
static bool lock_sequence_of(tsi_run *run)
{
    for (unsigned steps = 0; tsi_task_lock(&run->task); tsi_back_off(&steps)) {
        const bool is_locked = tsi_lock_try(&run->graph->sequence.lock);
        tsi_task_unlock(&run->task);
        if (is_locked) {
            return true;
        }
    }
    return false;
}

/* Raises that run, the turns that it has queued, and the runs before it. Those before one that is urgent enough have
 * been raised with it. */
static void raise_from(const ts_graph *graph, tsi_run *run, ts_priority priority)
{
    bool any_waits = false;
    while (run) {
        if (!run->is_admitted) {
            tsi_raise_turn(&run->turn, priority);
        }
        any_waits |= tsi_load(&run->number) != SIZE_MAX && tsi_load32(&run->activity.waiting) > 0;
        run = run_at(run->in_sequence.previous);
        run = run && tsi_task_raise_alone(&run->task, priority) ? run : NULL;
    }
    for (size_t i = 0; any_waits && i < graph->node_count; i++) {
        tsi_raise_turn(&graph->plan.order[i]->turn, priority);
    }
}

void tsi_sequence_raise(ts_task *task, ts_priority priority)
{
    tsi_run *run = tsi_run_of_task(task);
    if (lock_sequence_of(run)) {
        ts_graph *graph = run->graph;
        raise_from(graph, run, priority);
        tsi_lock_release(&graph->sequence.lock);
    }
}

void tsi_graph_raise_runs(ts_graph *graph, ts_priority priority)
{
    tsi_lock_acquire(&graph->sequence.lock);
    tsi_run *last = run_at(graph->sequence.runs.last);
    if (last && tsi_task_raise_alone(&last->task, priority)) {
        raise_from(graph, last, priority);
    }
    tsi_lock_release(&graph->sequence.lock);
}
