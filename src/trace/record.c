/* Stamping a run as it happens.
 *
 * A fiber has a stack of spans, and only the top one is ever on a thread. It stops when another
 * starts on top of it, when the fiber suspends and when it ends, and each stop closes one slice. A
 * slice therefore lies in one lane, and no moment of a worker or of the main thread is in two.
 *
 * A slice is credited to every traced node among its span and that span's parents. A parent waits for
 * its children, so it and its frame outlive them, and they read only fields that it never changes.
 *
 * A node's stamps are written by its own fiber, but for the sums that its children add to, which are
 * atomic, and for a main-thread node's `serial`, which its scripts add to on the same thread. The engine's
 * own ordering carries them all to the end of the run, and from there to whoever reads the trace between
 * runs. Each run stamps a frame of its own, so runs that overlap share only the lanes' last ends. A plain
 * node on a worker costs two readings of the clock and no shared write. */
#include "trace/recording.h"

#include "base/probes.h"
#include "graph/graph.h"
#include "scheduler/roles/roles.h"
#include "scheduler/seats/seats.h"

/* ---- Runs ---- */

void tsi_probe_graph_outdated(ts_graph *graph) { graph->trace->outdated = true; }

void tsi_probe_graph_destroyed(ts_graph *graph) { graph->trace->graph = NULL; }

/* The number of nodes in the graph divided by the number in its longest chain. */
static double width_of(const ts_graph *graph)
{
    size_t depth = 1;
    for (size_t i = 0; i < graph->node_count; i++) {
        graph->plan.order[i]->scratch = 1;
    }
    for (const tsi_edge *edge = graph->plan.edges; edge < graph->plan.edges + graph->plan.edge_count; edge++) {
        const ts_graph_node *from = graph->plan.order[edge->from];
        ts_graph_node *to = graph->plan.order[edge->to];
        if (to->scratch <= from->scratch) {
            to->scratch = from->scratch + 1;
            depth = to->scratch > depth ? to->scratch : depth;
        }
    }
    return (double)graph->node_count / (double)depth;
}

bool tsi_probe_run_begin(tsi_probed_run *run, ts_graph *graph, const tsi_span *parent)
{
    const double width = parent ? width_of(graph) : 1;
    tsi_frame *frame = graph->trace ? tsi_frame_open(graph->trace, graph) : NULL;
    *run = (tsi_probed_run){frame ? graph->trace : NULL, frame, parent, width};
    return frame || parent;
}

void tsi_probe_run_end(const tsi_probed_run *run, ts_status status)
{
    if (run->trace) {
        tsi_frame_close(run->trace, run->frame, status == TS_OK);
    }
}

/* ---- Slices ---- */

static tsi_stamps *stamps_of(const tsi_span *span) { return &span->frame->stamps[span->node]; }

/* A nested trace and its parent's have the same workers, since both run now. */
static unsigned extra_lane(tsi_extra_lane lane) { return tsi_scheduler_settings.config.workers + lane; }

static unsigned lane_of(tsi_thread *thread)
{
    const bool is_seated = tsi_seat_pick_up(thread);
    if (thread->role && thread->role->mailbox) {
        return extra_lane(tsi_is_main_thread(thread) ? TSI_LANE_MAIN : TSI_LANE_BACKGROUND);
    }
    return is_seated ? tsi_seat_index(thread->seat) : extra_lane(TSI_LANE_UNSEATED);
}

static void start(tsi_span *span, uint64_t now)
{
    span->since = now;
    span->lane = lane_of(tsi_thread_self());
}

static void list_slice(const tsi_span *node, tsi_slice slice)
{
    const size_t index = tsi_add(&node->frame->slice_count, 1);
    if (index < node->trace->slice_room) {
        node->frame->slices[index] = slice;
    }
}

/* No worker could take such a script's time off the main thread, as it could a loop's. */
static bool is_main_script_of(const tsi_span *node, const tsi_span *span)
{
    return span->is_script && span->parent == node && span->lane == extra_lane(TSI_LANE_MAIN) &&
           node->trace->shape.nodes[node->node].place == TS_AFFINITY_MAIN;
}

static void credit(const tsi_span *node, const tsi_span *span, uint64_t now, double width)
{
    tsi_stamps *stamps = stamps_of(node);
    const uint64_t time = now - span->since;
    const bool is_serial = node == span || is_main_script_of(node, span);
    if (is_serial) {
        stamps->serial += time;
    } else {
        tsi_add(&stamps->spread, (size_t)time);
        tsi_add(&stamps->spread_path, (size_t)((double)time / width));
    }
    if (node != span || !stamps->whole) {
        list_slice(node, (tsi_slice){span->since, now, (uint32_t)node->node, (uint16_t)span->lane, !is_serial});
    }
    if (span->lane >= node->trace->workers) {
        tsi_add(&node->frame->extra_work[span->lane - node->trace->workers], (size_t)time);
    }
    tsi_store(&node->trace->lane_ends[span->lane].last_end, (size_t)now);
}

static void stop(tsi_span *span, uint64_t now)
{
    double width = 1;
    for (const tsi_span *above = span; above; above = above->parent) {
        if (above->trace) {
            credit(above, span, now, width);
        }
        width *= above->width;
    }
    span->since = now;
}

static void pause_span(tsi_span *span, uint64_t now)
{
    if (span->pauses++ > 0) {
        return;
    }
    if (span->trace) {
        stamps_of(span)->whole = false;
    }
    stop(span, now);
}

static void push(tsi_span *span, tsi_locals *locals)
{
    const uint64_t now = tsi_os_now();
    span->under = locals->span;
    span->scopes = locals->blocking;
    locals->span = span;
    if (span->under) {
        pause_span(span->under, now);
    }
    start(span, now);
}

/* ---- Bodies ---- */

void tsi_probe_node_queued(const tsi_probed_run *run, size_t node)
{
    if (run->trace) {
        run->frame->turn_waits[node] -= tsi_os_now();
    }
}

void tsi_probe_node_admitted(const tsi_probed_run *run, size_t node)
{
    if (run->trace) {
        run->frame->turn_waits[node] += tsi_os_now();
    }
}

void tsi_probe_node_begin(tsi_span *span, tsi_locals *locals, const tsi_probed_run *run, size_t node)
{
    const struct ts_trace *trace = run->trace;
    *span =
        (tsi_span){.parent = run->parent, .trace = run->trace, .frame = run->frame, .node = node, .width = run->width};
    push(span, locals);
    if (!trace) {
        return;
    }
    const size_t gap = (size_t)span->since - tsi_load(&trace->lane_ends[span->lane].last_end);
    const uint64_t turn_wait = run->frame->turn_waits[node];
    if (turn_wait) {
        run->frame->turn_waits[node] = 0;
    }
    *stamps_of(span) = (tsi_stamps){
        .begin = span->since,
        .object_wait = {(size_t)turn_wait},
        .gap = gap < UINT32_MAX ? (uint32_t)gap : UINT32_MAX,
        .lane = (uint16_t)span->lane,
        .whole = true,
    };
}

void tsi_probe_runner_begin(tsi_span *span, tsi_locals *locals, const tsi_span *parent, size_t width)
{
    *span = (tsi_span){.parent = parent, .width = (double)width};
    push(span, locals);
}

void tsi_probe_end(tsi_span *span, tsi_locals *locals)
{
    const uint64_t now = tsi_os_now();
    if (span->trace) {
        stamps_of(span)->end = now;
    }
    stop(span, now);
    locals->span = span->under;
    if (span->under && --span->under->pauses == 0) {
        start(span->under, now);
    }
}

/* ---- Scripts ---- */

void tsi_probe_step(tsi_span *span) { span->is_stepping = true; }

void tsi_probe_script_begin(tsi_span *span, tsi_locals *locals, const tsi_span *parent)
{
    *span = (tsi_span){.parent = parent, .width = 1, .is_script = true};
    push(span, locals);
    if (span->lane != extra_lane(TSI_LANE_MAIN)) {
        span->pauses = locals->blocking; /* the end of each scope takes one off */
    }
}

void tsi_probe_script_end(tsi_span *span, tsi_locals *locals)
{
    pause_span(span, tsi_os_now());
    locals->span = NULL;
}

/* ---- Waits ---- */

/* Whether may_migrate on the span's node, and nothing else, would have let the fiber resume on any worker. */
static bool could_migrate(const tsi_fiber *fiber, const tsi_locals *locals, const tsi_wait *wait)
{
    const tsi_body *body = locals->body;
    while (body->kind == TSI_BODY_ACCESS && body->outer) {
        body = body->outer;
    }
    const bool keeps_thread = wait && wait->join && wait->join->join.exclusive;
    return locals->span->trace && body->kind == TSI_BODY_NODE && !body->outer && fiber->mobility == TSI_STAYS &&
           !fiber->role->mailbox && !keeps_thread;
}

static uint64_t later(uint64_t a, uint64_t b) { return a > b ? a : b; }

/* For how long the fiber's thread had other work while another worker had none. A trace sees only its own graph's
 * bodies, so it takes a wait that is too long for a wake-up to have been behind something else. */
static uint64_t avoidable_wait(const tsi_span *span, uint64_t ready, uint64_t now)
{
    const tsi_lane_end *ends = span->trace->lane_ends;
    const uint64_t free_at = later(tsi_load(&ends[span->lane].last_end), now - TSI_LONGEST_WAKE_NS);
    uint64_t longest = 0;
    for (unsigned i = 0; free_at > ready && i < span->trace->workers; i++) {
        if (i != span->lane && tsi_load32(&tsi_the_pool.seats[i].state) != TSI_SEAT_HELD) {
            const uint64_t idle_since = later(tsi_load(&ends[i].last_end), ready);
            longest = later(longest, free_at > idle_since ? free_at - idle_since : 0);
        }
    }
    return longest;
}

/* Every node on the fiber has waited. Returns how much of it the top one could have avoided. */
static uint64_t note_thread_wait(const tsi_locals *locals, const tsi_wait *wait, uint64_t now)
{
    tsi_fiber *fiber = tsi_thread_self()->fiber;
    const uint64_t ready = fiber ? fiber->ready_time : 0;
    if (ready == 0 || !tsi_fiber_needs_home(fiber)) {
        return 0;
    }
    fiber->ready_time = 0; /* the end of a blocking scope around this wait comes here too */
    const uint64_t avoidable = could_migrate(fiber, locals, wait) ? avoidable_wait(locals->span, ready, now) : 0;
    for (const tsi_span *span = locals->span; span; span = span->under) {
        if (span->trace) {
            tsi_frame *frame = span->frame;
            const tsi_thread_wait before = tsi_thread_wait_in(frame, span->node);
            frame->thread_waits[span->node] =
                (tsi_thread_wait){before.total + (now - ready), before.avoidable + avoidable};
            stamps_of(span)->has_thread_wait = true;
        }
    }
    return avoidable;
}

/* Whether the probe is for either end of a blocking scope on the main thread. Nobody does that thread's work meanwhile,
 * so the span stays on it. */
static bool passes_scope_on_main(const tsi_locals *locals)
{
    tsi_span *span = locals->span;
    const bool is_scope = span->scopes != locals->blocking;
    span->scopes = locals->blocking;
    return is_scope && span->lane == extra_lane(TSI_LANE_MAIN);
}

void tsi_probe_suspend(tsi_locals *locals)
{
    if (passes_scope_on_main(locals)) {
        return;
    }
    tsi_fiber *fiber = tsi_thread_self()->fiber;
    if (fiber) {
        fiber->ready_time = 0; /* it is stamped only if the fiber goes through a queue */
    }
    pause_span(locals->span, tsi_os_now());
}

void tsi_probe_resume(tsi_locals *locals, const tsi_wait *wait)
{
    if (passes_scope_on_main(locals)) {
        return;
    }
    tsi_span *span = locals->span;
    const uint64_t now = tsi_os_now();
    const uint64_t avoidable = note_thread_wait(locals, wait, now);
    const bool is_blocked = wait && !wait->is_for_own_work && !span->is_stepping;
    span->is_stepping = false;
    if (--span->pauses > 0) {
        return;
    }
    const uint64_t waited = now - span->since;
    /* A yield is the schedule's doing, and a node's own loops, runs and scripts are measured where they run.
     * Of those the simulator needs only what may_migrate would save. */
    if (span->trace) {
        stamps_of(span)->blocked += is_blocked ? waited : avoidable;
    }
    for (const tsi_span *above = span; above && wait && wait->turn; above = above->parent) {
        if (above->trace) {
            tsi_add(&stamps_of(above)->object_wait, (size_t)waited);
        }
    }
    start(span, now);
}
