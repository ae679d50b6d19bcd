/* What orders ts's own work. Each hook here stands for one promise of the manual.
 *
 *   key                       is released by                      and acquired by
 *   a task                    whoever creates it                  its body, its chunks, or its run's first nodes
 *   its state, or activity    its bodies, as they end             whoever sees it settled
 *   an object's two           its writers; its readers            its next holders; its next writers
 *   a node's                  its body, and its predecessors      its body, and its successors
 *
 * A body that must run on one thread is part of that thread's own strand. Signals, gates, tokens and journals release
 * and acquire keys of their own, where they are implemented. */
#include "audit/order.h"

#include "audit/learn.h"
#include "audit/shadow.h"
#include "graph/each.h"
#include "graph/run.h"

#include <stdlib.h>

tsi_strand *tsi_running_strand(void)
{
    if (!tsi_engine) {
        return NULL;
    }
    tsi_fiber *fiber = tsi_engine->thread_self()->fiber;
    const tsi_body *body = fiber ? tsi_fiber_locals(fiber)->body : tsi_engine->own_locals()->body;
    return body ? tsi_strand_of(body) : fiber ? NULL : &tsi_own_strand;
}

/* ---- Stacks: a fiber's has a history only from `lowest_audited` up ---- */

/* Whoever follows this release may be given any address in the frames that are live now. */
static void note_live_frames(void)
{
    tsi_fiber *fiber = tsi_engine->thread_self()->fiber;
    const uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    if (fiber && here - (uintptr_t)fiber->stack.context.stack_low < fiber->stack.context.stack_size) {
        tsi_note_lowest(&tsi_fiber_locals(fiber)->lowest_audited, here);
    }
}

/* Below a body that begins or ends, all frames are dead. */
static void forget_frames_below(const tsi_body *body)
{
    tsi_fiber *fiber = tsi_engine->thread_self()->fiber;
    uintptr_t *lowest = fiber ? &tsi_fiber_locals(fiber)->lowest_audited : NULL;
    if (lowest && *lowest && *lowest < (uintptr_t)body) {
        tsi_shadow_forget(*lowest, (uintptr_t)body);
        *lowest = (uintptr_t)body;
    }
}

/* ---- Keys ---- */

static void release(const void *key)
{
    tsi_strand *strand = tsi_running_strand();
    if (strand) {
        note_live_frames();
        tsi_strand_follow_thread(strand);
        tsi_strand_release(strand, key);
    }
}

static void acquire(const void *key)
{
    tsi_strand *strand = tsi_running_strand();
    if (strand) {
        tsi_strand_acquire(strand, key);
    }
}

void tsi_release(const void *key) { TSI_INSIDE(release(key)); }

void tsi_acquire(const void *key) { TSI_INSIDE(acquire(key)); }

void tsi_pass(const void *from, const void *to) { TSI_INSIDE(tsi_key_pass(from, to)); }

void tsi_forget(const void *memory, size_t size)
{
    TSI_INSIDE(tsi_shadow_forget((uintptr_t)memory, (uintptr_t)memory + size));
}

/* ---- Objects ---- */

static const void *writers_key(const ts_guarded *object) { return &object->holders; }
static const void *readers_key(const ts_guarded *object) { return &object->lock; }

static void take_links(tsi_strand *strand, const tsi_link *links, size_t count)
{
    for (const tsi_link *link = links; link < links + count; link++) {
        tsi_strand_acquire(strand, writers_key(link->object));
        if (link->mode == TS_MODE_WRITE) {
            tsi_strand_acquire(strand, readers_key(link->object));
        }
    }
}

static void give_links(tsi_strand *strand, const tsi_link *links, size_t count)
{
    note_live_frames();
    for (const tsi_link *link = links; link < links + count; link++) {
        tsi_strand_release(strand, link->mode == TS_MODE_WRITE ? writers_key(link->object) : readers_key(link->object));
    }
}

/* For any but a node's own. */
static void learn_links(tsi_strand *strand, const tsi_link *links, size_t count)
{
    (void)strand;
    for (const tsi_link *link = links; tsi_is_learning() && link < links + count; link++) {
        if (!link->lent) {
            tsi_learn_habit(TSI_TAKES_OBJECTS);
        }
    }
}

void tsi_turn_begins(const tsi_turn *turn)
{
    TSI_INSIDE(learn_links(NULL, turn->links, turn->link_count));
    TSI_INSIDE(take_links(tsi_strand_of(tsi_audited_body()), turn->links, turn->link_count));
}

void tsi_turn_ends(const tsi_turn *turn)
{
    TSI_INSIDE(give_links(tsi_strand_of(tsi_audited_body()), turn->links, turn->link_count));
}

/* Calls one of those for each frame of what the body has declared. A host has several. */
static void for_own_frames(const tsi_body *body, void (*call)(tsi_strand *strand, const tsi_link *links, size_t count))
{
    const tsi_grants *borrowed = body->lender ? body->lender->grants : NULL;
    for (const tsi_grants *frame = body->grants; frame && frame != borrowed && frame->kind == TSI_GRANTS_OWN;
         frame = frame->outer) {
        call(tsi_strand_of(body), frame->links, frame->count);
    }
}

/* ---- Graphs ---- */

static const void *node_key(const ts_graph_node *node) { return &node->arg; }

/* A run reads this object, and an access between runs writes it. */
static const ts_guarded *marker_of(const tsi_run *run) { return run->graph->marker->implied.object; }

/* Stands for all the nodes that explicit edges lead to, whichever of them a node reaches. */
static const void *reached_key(const ts_graph *graph) { return &graph->explicit_edge_count; }

/* The edges are sorted by `to`. The node at the other end of each cannot be ready again before this one has ended. */
static void pass_along(const tsi_plan *plan, const tsi_edge *edges, size_t count, const ts_graph_node *node)
{
    size_t low = 0;
    for (size_t high = count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (edges[middle].to < node->position) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    for (; low < count && edges[low].to == node->position; low++) {
        tsi_key_pass(node_key(plan->order[edges[low].from]), node_key(node));
    }
}

static void follow_predecessors(const tsi_run *run, const ts_graph_node *node)
{
    const tsi_plan *plan = &run->graph->plan;
    if (node->predecessor_count == 0) {
        tsi_key_pass(&run->task, node_key(node));
    }
    pass_along(plan, plan->edges, plan->edge_count, node);
    pass_along(plan, plan->carried, plan->carried_count, node);
    if (run->overlaps && node->outgoing.first && !node->incoming.first) {
        tsi_key_pass(reached_key(run->graph), node_key(node));
    }
}

void tsi_node_is_ready(const tsi_run *run, const ts_graph_node *node) { TSI_INSIDE(follow_predecessors(run, node)); }

static void end_node(tsi_strand *strand, const tsi_run *run, const ts_graph_node *node)
{
    tsi_strand_release(strand, node_key(node));
    if (run->overlaps && node->incoming.first) {
        tsi_strand_release(strand, reached_key(run->graph));
    }
}

void tsi_node_follows(const ts_graph_node *node) { tsi_acquire(node_key(node)); }

/* A run follows the one that had its state before it. */
void tsi_run_begins(const tsi_run *run)
{
    tsi_pass(run->state, &run->task);
    tsi_pass(writers_key(marker_of(run)), &run->task);
}

/* Runs settle in order. */
void tsi_run_ends(const tsi_run *run)
{
    tsi_pass(&run->task, &run->activity);
    tsi_pass(readers_key(marker_of(run)), &run->activity);
    tsi_pass(&run->activity, readers_key(marker_of(run)));
    tsi_pass(&run->activity, run->state);
}

/* ---- Bodies ---- */

static tsi_atomic threads_started; /* It is their key too. */

static bool needs_its_thread(const tsi_body *body)
{
    const tsi_place place = body->kind == TSI_BODY_NODE                 ? tsi_node_of_body(body)->placement.place
                            : body->kind == TSI_BODY_TASK && body->task ? body->task->placement.place
                                                                        : TS_AFFINITY_ANY;
    return place == TS_AFFINITY_BACKGROUND ? ts_scheduler_current_config().background_workers == 1
                                           : place != TS_AFFINITY_ANY;
}

void tsi_strand_begin(const tsi_body *body, const void *key)
{
    tsi_strand *strand = tsi_strand_of(body);
    if (key) {
        tsi_strand_acquire(strand, key);
    }
    if (tsi_load(&threads_started)) {
        tsi_strand_acquire(strand, &threads_started);
    }
}

static void begin_body(tsi_body *body)
{
    if (body->kind != TSI_BODY_ACCESS) {
        forget_frames_below(body);
        body->audit.strand = needs_its_thread(body) ? NULL : tsi_audit_allocate(sizeof(tsi_strand));
        tsi_strand_begin(body, body->kind == TSI_BODY_TASK ? body->task : NULL);
    }
    for_own_frames(body, take_links);
    if (body->kind != TSI_BODY_NODE) {
        for_own_frames(body, learn_links);
    }
}

void tsi_body_begins(tsi_body *body) { TSI_INSIDE(begin_body(body)); }

void tsi_strand_end(const tsi_body *body)
{
    if (body->activity || (body->kind == TSI_BODY_TASK && body->task)) {
        tsi_strand_release(tsi_strand_of(body), body->activity ? (const void *)body->activity : &body->task->state);
    }
    forget_frames_below(body);
}

static void end_body(const tsi_body *body)
{
    tsi_strand *strand = tsi_strand_of(body);
    for_own_frames(body, give_links);
    if (body->kind == TSI_BODY_ACCESS) {
        return;
    }
    if (body->kind == TSI_BODY_NODE) {
        const ts_graph_node *first = tsi_node_of_body(body);
        tsi_learn_node_ends(first);
        end_node(strand, tsi_run_of_node_body(body), first);
        TSI_EACH_MEMBER(node, tsi_row_of(first), first->each ? first->each->company : 0) {
            end_node(strand, tsi_run_of_node_body(body), node);
        }
    }
    if (body->kind == TSI_BODY_CHUNK) {
        tsi_chunk_ends(body);
    }
    tsi_strand_end(body);
    free(body->audit.strand);
}

void tsi_body_ends(const tsi_body *body) { TSI_INSIDE(end_body(body)); }

/* ---- Threads ---- */

void tsi_thread_has_started(void)
{
    tsi_release(&threads_started);
    tsi_store(&threads_started, true);
}

void tsi_all_work_has_ended(void) { TSI_INSIDE(tsi_strand_follow_everything(&tsi_own_strand)); }

/* An index is like a lock. One worker would hide every race between those that ask for it, so its bodies are dealt all
 * the indices in turn; unless on_thread_start may have prepared only the real one. */
static void deal_index(const tsi_body *body, int *index)
{
    static uint32_t keys[TS_MAX_WORKERS];
    static tsi_atomic dealt;
    const ts_scheduler_config config = ts_scheduler_current_config();
    tsi_strand *strand = tsi_strand_of(body);
    if (config.workers == 1 && !config.on_thread_start && strand != &tsi_own_strand) {
        if (strand->worker_index == 0) {
            strand->worker_index = 1 + (unsigned)(tsi_add(&dealt, 1) % ts_worker_count());
        }
        *index = (int)strand->worker_index - 1;
    }
    tsi_strand_acquire(strand, &keys[*index]);
    tsi_strand_mirror(strand, TSI_FOR_INDEX, &keys[*index]);
}

void tsi_worker_index_given(int *index)
{
    if (*index >= 0) {
        TSI_INSIDE(deal_index(tsi_audited_body(), index));
    }
}
