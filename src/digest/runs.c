/* Recording a run. The locking is described in digest.h.
 *
 * A run needs an identity that timing cannot change. One that a node's own body starts is known by that node and its
 * run, and by how many the node has started before, so its graph may be shared or temporary. Any other is known by its
 * graph, and by how many such runs that has had. That includes one from a loop's chunk, since chunks have no order. */
#include "digest/digest.h"

#include "digest/layout.h"
#include "graph/run.h"

/* A run in flight. Followed in its block by `started`. */
typedef struct tsi_recording {
    tsi_record *record;
    const tsi_layout *layout;
    uint64_t started[]; /* for each node: the runs that its own body has started */
} tsi_recording;

/* ---- Starting ---- */

static bool is_in_nodes_own_body(const tsi_body *body)
{
    while (body->kind == TSI_BODY_ACCESS && body->lender) {
        body = body->lender;
    }
    return body->kind == TSI_BODY_NODE;
}

/* The run in which the starter's node is being recorded, unless this graph has a digest of the user's besides. */
static const tsi_run *outer_run_of(const tsi_run *run)
{
    const tsi_run *outer = run->lending_node ? tsi_run_of_node_body(run->lending_node) : NULL;
    const ts_digest *own = run->graph->source.digest;
    if (!outer || !outer->recording) {
        return NULL;
    }
    return !own || own == outer->digested.digest || own->memory == TSI_C_HEAP ? outer : NULL;
}

static void start_outermost(tsi_run *run, ts_digest *digest)
{
    tsi_lock_acquire(&digest->lock);
    digest->lacks_run |= !run->graph->source.is_enrolled && !tsi_digest_enrol(digest, run->graph);
    run->digested = (tsi_digested_run){.digest = digest, .ticket = digest->tickets++};
    tsi_list_append(&digest->in_flight, &run->digested.in_flight);
    tsi_lock_release(&digest->lock);
}

static bool is_enrolled_in(const ts_graph *graph, ts_digest *digest)
{
    tsi_lock_acquire(&digest->lock);
    const bool is_enrolled = graph->source.digest == digest && graph->source.is_enrolled;
    tsi_lock_release(&digest->lock);
    return is_enrolled;
}

bool tsi_digest_run_started(tsi_run *run, const tsi_body *starter)
{
    const tsi_run *outer = outer_run_of(run);
    if (!outer) {
        if (run->graph->source.digest) {
            start_outermost(run, run->graph->source.digest);
        }
        return run->graph->source.digest != NULL;
    }
    const size_t position = tsi_node_of_body(run->lending_node)->position;
    run->digested = (tsi_digested_run){.digest = outer->digested.digest, .outer = outer->recording, .node = position};
    if (is_in_nodes_own_body(starter)) {
        run->digested.nth = ++outer->recording->started[position];
    }
    return run->digested.nth > 0 || is_enrolled_in(run->graph, run->digested.digest);
}

/* ---- Beginning ---- */

static void place_within(tsi_record *record, const tsi_digested_run *run)
{
    const tsi_record *outer = run->outer->record;
    record->order = outer->order;
    if (record->order.depth < TSI_MOST_STEPS) {
        const uint64_t moment = run->nth > 0 && run->nth < TSI_END_OF_NODE ? run->nth : TSI_END_OF_NODE - 1;
        record->order.steps[record->order.depth] = tsi_step_at(run->node, moment);
    }
    record->order.depth++;
    record->outermost_number = outer->outermost_number;
    record->namesakes = outer->namesakes;
}

static void identify(tsi_record *record, const tsi_digested_run *run, tsi_digest_source *source)
{
    if (run->outer && run->nth > 0) {
        const tsi_record *outer = run->outer->record;
        record->series = tsi_hash_word(tsi_hash_word(outer->series, outer->number), run->node);
        record->number = run->nth - 1;
    } else {
        record->series = source->series;
        record->number = source->runs++;
    }
    if (run->outer) {
        place_within(record, run);
    } else {
        record->order.ticket = run->ticket;
        record->outermost_number = record->number;
        record->namesakes = source->namesakes;
    }
}

static tsi_recording *create_recording(ts_graph *graph)
{
    const bool is_new_shape = !graph->source.layout;
    if (is_new_shape && !(graph->source.layout = tsi_layout_create(graph))) {
        return NULL;
    }
    tsi_shape *shape = graph->source.layout->shape;
    tsi_recording *self = tsi_memory_allocate(TSI_TS_HEAP, sizeof *self + graph->node_count * sizeof *self->started);
    tsi_record *record = self ? tsi_record_create(shape, TSI_TS_HEAP) : NULL;
    if (!record) {
        tsi_memory_free(TSI_TS_HEAP, self);
        return NULL;
    }
    record->footprint += is_new_shape ? shape->footprint : 0;
    self->record = record;
    self->layout = graph->source.layout;
    return self;
}

void tsi_digest_run_begun(tsi_run *run)
{
    ts_digest *digest = run->digested.digest;
    tsi_recording *self = run->recording = create_recording(run->graph);
    if (!self) {
        tsi_lock_acquire(&digest->lock);
        digest->lacks_run = true;
        tsi_lock_release(&digest->lock);
        return;
    }
    identify(self->record, &run->digested, &run->graph->source);
    for (size_t i = 0; run->disabled && i < run->graph->node_count; i++) {
        self->record->nodes[i] = run->nodes[i].disabled ? TSI_NODE_DISABLED : TSI_NODE_UNFINISHED;
    }
}

/* ---- Nodes ---- */

/* A body that sees a cancellation may return at any point. An item-wise one fails its run, and not its body. */
static bool may_be_unfinished(const tsi_run *run, const ts_graph_node *node, const tsi_body *body)
{
    return body->failure || tsi_token_cancelled(run->token) || (node->each && tsi_has_failed(&run->failure));
}

void tsi_digest_node_ended(const tsi_run *run, const ts_graph_node *node, tsi_body *body)
{
    if (may_be_unfinished(run, node, body)) {
        return;
    }
    tsi_record *record = run->recording->record;
    const tsi_shape_node *writes = &record->shape->nodes[node->position];
    for (size_t write = writes->first_write; write < writes->first_write + writes->write_count; write++) {
        tsi_word_put(record->hashes + write * TSI_WORD, tsi_layout_hash(run->recording->layout, write, body));
    }
    record->nodes[node->position] = may_be_unfinished(run, node, body) ? TSI_NODE_UNFINISHED : TSI_NODE_HASHED;
}

void tsi_digest_node_failed(const tsi_run *run, const ts_graph_node *node)
{
    run->recording->record->culprit = node->position;
}

/* ---- Ending ---- */

void tsi_digest_run_ended(tsi_run *run, ts_status status)
{
    ts_digest *digest = run->digested.digest;
    tsi_record *record = run->recording ? run->recording->record : NULL;
    tsi_memory_free(TSI_TS_HEAP, run->recording);
    tsi_lock_acquire(&digest->lock);
    if (!run->digested.outer) {
        tsi_list_remove(&digest->in_flight, &run->digested.in_flight);
    }
    if (record && digest->lacks_run) {
        tsi_record_destroy(record);
    } else if (record) {
        record->outcome = status == TS_OK          ? TSI_RUN_COMPLETED
                          : status == TS_CANCELLED ? TSI_RUN_CANCELLED
                                                   : TSI_RUN_FAILED;
        tsi_digest_add(digest, record);
    }
    if (digest->run_ended) {
        digest->run_ended(digest);
    }
    tsi_lock_release(&digest->lock);
}
