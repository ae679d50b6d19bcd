/* Calling item-wise nodes: one blocking loop, whose chunks take each tile of items through all of them in turn.
 *
 * The loop's caller is the *host*, which is the body of the first node and holds the objects of all. But a call may
 * touch only what its own node declared, and reports must name that node. So each node has a *stand-in*: a node's body
 * that never runs, has that node's name and grants, and has the host as its `outer`. For the length of a call, the
 * stand-in is the chunk's lender. */
#include "graph/fusion.h"

#include "parallel/loop.h"

typedef struct sweep {
    tsi_run *run;
    const tsi_row *row;
    tsi_members members;
    size_t tile;
    size_t sample_period; /* in tiles; 0 if none is timed */
} sweep;

/* What a chunk keeps from one tile to the next. */
typedef struct chunk {
    const sweep *sweep;
    tsi_body *body;
    const ts_token *token;
    TSI_HARNESS_FIELD(size_t stamps[TSI_LONGEST_ROW]) /* audit's, for each node's rights */
} chunk;

/* False if the chunk must stop. */
static TSI_ALWAYS_INLINE bool call_node(chunk *self, size_t place, size_t begin, size_t end)
{
    const ts_graph_node *node = self->sweep->row->nodes[place];
    const tsi_each *each = node->each;
    tsi_body *body = self->body;
    if (TSI_UNLIKELY(tsi_token_cancelled(self->token))) {
        tsi_store(&self->sweep->run->skipped, true);
        return false;
    }
    body->lender = &each->stand_in;
    body->grants = &each->shared;
    body->mobility = node->mobility | (body->outer ? body->outer->mobility : 0);
    tsi_float_mode_restore(&self->sweep->run->float_mode);
    tsi_body_loses_rights(body);
    TSI_HOOK(body->audit.stamp = self->stamps[place]; body->audit.work = 0);
    each->fn(node->values, begin, end, node->arg);
    tsi_body_finish(body);
    TSI_HOOK(self->stamps[place] = body->audit.stamp);
    if (TSI_UNLIKELY(body->failure)) {
        tsi_run_fail(self->sweep->run, node, tsi_failure_retain(body->failure));
        return false;
    }
    return true;
}

static TSI_ALWAYS_INLINE bool call_row(chunk *self, size_t begin, size_t end)
{
    tsi_members left = self->sweep->members;
    while (left && call_node(self, tsi_lowest_bit(left), begin, end)) {
        left = tsi_rest_of(left);
    }
    return !left;
}

/* For a trace, which divides the loop's time among the nodes as these samples do. */
static TSI_NOINLINE bool time_row(chunk *self, size_t begin, size_t end)
{
    uint64_t times[TSI_LONGEST_ROW] = {0};
    tsi_members left = self->sweep->members;
    for (uint64_t before = tsi_rough_now(); left && call_node(self, tsi_lowest_bit(left), begin, end);) {
        const uint64_t now = tsi_rough_now();
        times[tsi_lowest_bit(left)] = now > before ? now - before : 0;
        before = now;
        left = tsi_rest_of(left);
    }
    TSI_EACH_MEMBER(node, self->sweep->row, self->sweep->members) {
        tsi_add(&node->each->sampled, (size_t)times[tsi_lowest_bit(node->each->self)]);
    }
    return !left;
}

/* Tiles end at multiples of their size, or with the chunk. */
static void run_tiles(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)slot;
    const sweep *all = arg;
    chunk self = {.sweep = all, .body = tsi_body_current(tsi_thread_self()), .token = all->run->token};
    const tsi_body *host = self.body->lender;
    const tsi_grants *shared = self.body->grants;
    bool goes_on = true;
    for (size_t tile = begin / all->tile; goes_on && begin < end; tile++) {
        const size_t tile_end = end - tile * all->tile > all->tile ? (tile + 1) * all->tile : end;
        TSI_AUDIT(tile_begins(self.body, tile));
        goes_on = TSI_UNLIKELY(all->sample_period) && tile % all->sample_period == all->sample_period / 2
                      ? time_row(&self, begin, tile_end)
                      : call_row(&self, begin, tile_end);
        begin = tile_end;
    }
    self.body->lender = host;
    self.body->grants = shared;
    tsi_body_loses_rights(self.body);
    TSI_HOOK(self.body->audit.stamp = 0);
}

static void prepare_stand_in(tsi_run *run, ts_graph_node *node, tsi_body *host)
{
    tsi_each *each = node->each;
    each->own = tsi_grants_of(&node->turn, run->starter_grants);
    each->shared = (tsi_grants){.outer = &each->own, .kind = TSI_GRANTS_SHARED};
    tsi_body *body = &each->stand_in;
    tsi_body_init(body, TSI_BODY_NODE, node->name, node->site, host->priority);
    body->outer = host;
    body->grants = &each->own;
    body->token = host->token;
    body->activity = host->activity;
    body->node_result = &node->result;
    tsi_store(&each->sampled, 0);
    if (node->values_move) {
        tsi_values_of(node->uses, node->use_count, node->values);
    }
    if (node != tsi_node_of_body(host)) {
        TSI_AUDIT(node_begins(node));
    }
}

/* Tiles are of no use to a node that is alone, except to check it. */
static size_t tile_for(const sweep *self, size_t count)
{
    if (TSI_AUDIT_IS_ON) {
        return (count - 1) / TSI_AUDITED_TILES + 1;
    }
    return tsi_rest_of(self->members) || !tsi_takes_shortcuts() ? tsi_row_state_in(self->run, self->row)->tile
                                                                : SIZE_MAX;
}

void tsi_tiles_run(tsi_run *run, ts_graph_node *first, tsi_body *host)
{
    const tsi_each *each = first->each;
    sweep self = {.run = run, .row = each->row, .members = each->company ? each->company : each->self};
    TSI_EACH_MEMBER(node, self.row, self.members) {
        prepare_stand_in(run, node, host);
    }
    const size_t count = tsi_count_items(each);
    if (count == 0) {
        return;
    }
    self.tile = tile_for(&self, count);
    if (run->probed && each->company) {
        enum { FEWEST_SAMPLES = 8, LONGEST_PERIOD = 32 };
        const size_t period = count / self.tile / FEWEST_SAMPLES + 1;
        self.sample_period = period < LONGEST_PERIOD ? period : LONGEST_PERIOD;
    }
    const bool is_timed = tsi_run_measures_rows(run);
    const uint64_t start = is_timed ? tsi_rough_now() : 0;
    const ts_parallel_options options = {.name = first->name, .token = run->token};
    const ts_status status = tsi_parallel_for_kind(first->site, count, run_tiles, &self, &options, TSI_CHUNK_TILES);
    if (TSI_UNLIKELY(status != TS_OK)) {
        tsi_failure_forget_told();
    }
    if (status == TS_CANCELLED) {
        tsi_store(&run->skipped, true);
    } else if (status != TS_OK && !tsi_has_failed(&run->failure)) {
        host->failure = tsi_failure_create(status, "%s", ts_error_message());
    } else if (TSI_UNLIKELY(memcmp(&count, each->items->value, sizeof count) != 0) && !tsi_has_failed(&run->failure)) {
        host->failure = tsi_failure_create(
            TS_INVALID,
            "it, or a node of its row, has changed the number of items in %s; spawn and remove in an ordinary node",
            tsi_object_label(each->items).text);
    } else if (is_timed) {
        tsi_row_state *row = tsi_row_state_in(run, self.row);
        tsi_add(&row->time, (size_t)(tsi_rough_now() - start));
        tsi_store(&row->items, count);
    }
}
