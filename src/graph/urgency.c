/* Which ready node has the longest path still to run.
 *
 * Now and then a run is timed, seldom enough to cost about half a percent of its work. The starter of
 * the next run turns the weights into paths, and ranks the nodes by priority and then by path.
 *
 * Each seat has a lane: a bit for each rank. A node that a seat makes ready and does not run goes into
 * its lane, and a ticket, an ordinary job, goes to the scheduler. Whoever runs the ticket, owner or
 * thief, takes the first bit of that lane and priority. A bit is set before its ticket is submitted,
 * and an exchange sets one before it takes one, so a taker always finds one in the end. Setting and
 * taking are read-modify-writes of one word, which carries the predecessors' writes to the taker.
 * Each ticket runs one node, so none outlives its run. */
#include "graph/urgency.h"

#include <string.h>

enum {
    WORD_BITS = 64,
    POSITION_BITS = 12,
    MOST_RANKED = 1 << POSITION_BITS,
    MOST_LANES = 64,
    WARM_UP_RUNS = 3,
    LONGEST_PERIOD = 256,
    TIMING_BUDGET_NS = 100000, /* of work, for each node that is timed and ranked */
    STEER_ABOVE_NS = 2500,     /* for the mean node: below this the lanes cost more than they gain */
    LEASE_BELOW_NS = 20000,    /* and above this, its turn costs next to nothing */
};

/* ---- Weights ---- */

void tsi_urgency_record(uint64_t *weight, uint64_t elapsed)
{
    /* One preempted sample can only double a weight; a real change gets there in a few. */
    const uint64_t believed = elapsed < 3 * *weight ? elapsed : 3 * *weight;
    *weight = *weight == 0 || elapsed < *weight / 2 ? elapsed + 1 : (*weight + believed + 1) / 2;
}

static tsi_urgency *create(const ts_graph *graph)
{
    const size_t count = graph->node_count;
    const size_t workers = tsi_scheduler_settings.config.workers;
    const size_t lane_count = count > MOST_RANKED ? 0 : workers < MOST_LANES ? workers : MOST_LANES;
    const size_t words = count / WORD_BITS + TS_PRIORITY_LOW; /* each priority starts a word */
    const size_t lane_size = tsi_align_up(words * sizeof(tsi_atomic), TSI_CACHE_LINE);
    const size_t lanes_at = tsi_align_up(sizeof(tsi_urgency), TSI_CACHE_LINE);
    const size_t arrays_at = lanes_at + lane_count * lane_size;
    const size_t size = arrays_at + 3 * count * sizeof(uint64_t) + (count + words * WORD_BITS) * sizeof(uint16_t);
    tsi_urgency *self = tsi_block_allocate(tsi_thread_self()->cache, size + TSI_CACHE_LINE);
    if (!self) {
        return NULL;
    }
    memset(self, 0, size + TSI_CACHE_LINE);
    char *aligned = (char *)self + (tsi_align_up((uintptr_t)self, TSI_CACHE_LINE) - (uintptr_t)self);
    self->lanes = (tsi_atomic *)(void *)(aligned + lanes_at);
    self->lane_count = lane_count;
    self->lane_stride = lane_size / sizeof(tsi_atomic);
    self->weights = (uint64_t *)(void *)(aligned + arrays_at);
    self->paths = self->weights + count;
    self->keys = self->paths + count;
    self->rank_of = (uint16_t *)(self->keys + count);
    self->ranked = self->rank_of + count;
    return self;
}

/* Returns the sum of the weights. */
static uint64_t measure_paths(tsi_urgency *self, const ts_graph *graph)
{
    uint64_t work = 0;
    for (size_t position = graph->node_count; position-- > 0;) {
        const ts_graph_node *node = graph->plan.order[position];
        uint64_t longest = 0;
        for (size_t i = 0; i < node->successor_count; i++) {
            const uint64_t path = self->paths[node->successors[i]->position];
            longest = path > longest ? path : longest;
        }
        self->paths[position] = longest + self->weights[position];
        work += self->weights[position];
    }
    return work;
}

/* Shell's sort, because qsort may call malloc. */
static void sort(uint64_t *keys, size_t count)
{
    static const size_t gaps[] = {701, 301, 132, 57, 23, 10, 4, 1};
    for (const size_t *gap = gaps; gap < gaps + sizeof gaps / sizeof *gaps; gap++) {
        for (size_t i = *gap; i < count; i++) {
            const uint64_t key = keys[i];
            size_t at = i;
            for (; at >= *gap && keys[at - *gap] > key; at -= *gap) {
                keys[at] = keys[at - *gap];
            }
            keys[at] = key;
        }
    }
}

static void rank_nodes(tsi_urgency *self, const ts_graph *graph)
{
    enum { PATH_BITS = 48 };
    const uint64_t longest_path = (UINT64_C(1) << PATH_BITS) - 1;
    for (size_t position = 0; position < graph->node_count; position++) {
        const uint64_t priority = graph->plan.order[position]->priority;
        const uint64_t shortfall = self->paths[position] < longest_path ? longest_path - self->paths[position] : 0;
        self->keys[position] = (priority << PATH_BITS | shortfall) << POSITION_BITS | position;
    }
    sort(self->keys, graph->node_count);

    const uint64_t *key = self->keys;
    size_t rank = 0;
    for (size_t priority = TS_PRIORITY_HIGH; priority <= TS_PRIORITY_LOW; priority++) {
        for (; key < self->keys + graph->node_count && *key >> (PATH_BITS + POSITION_BITS) == priority; key++) {
            self->ranked[rank] = (uint16_t)(*key % MOST_RANKED);
            self->rank_of[*key % MOST_RANKED] = (uint16_t)rank++;
        }
        rank = tsi_align_up(rank, WORD_BITS);
        self->first_word[priority + 1] = rank / WORD_BITS;
    }
}

static void digest_weights(tsi_urgency *self, const ts_graph *graph)
{
    const uint64_t mean = measure_paths(self, graph) / graph->node_count + 1;
    const uint64_t period = TIMING_BUDGET_NS / mean < LONGEST_PERIOD ? TIMING_BUDGET_NS / mean : LONGEST_PERIOD;
    self->runs_to_skip = self->timed_runs < WARM_UP_RUNS ? 0 : (unsigned)period;
    self->worth_steering = mean > STEER_ABOVE_NS;
    self->worth_leasing = mean < LEASE_BELOW_NS;
    if (self->worth_steering && self->lane_count > 0) {
        rank_nodes(self, graph);
    }
}

void tsi_urgency_prepare(ts_graph *graph)
{
    graph->steering = NULL;
    graph->weights = NULL;
    if (graph->plan.first_come || graph->node_count < 2 || tsi_scheduler_settings.config.single_threaded) {
        return;
    }
    /* With no memory the run is merely unsteered. */
    tsi_urgency *self = graph->plan.urgency ? graph->plan.urgency : (graph->plan.urgency = create(graph));
    if (!self) {
        return;
    }
    if (self->stale) {
        digest_weights(self, graph);
    }
    self->stale = self->runs_to_skip == 0;
    if (self->stale) {
        self->timed_runs += self->timed_runs < WARM_UP_RUNS;
        graph->weights = self->weights;
    } else {
        self->runs_to_skip--;
    }
    graph->steering = self->worth_steering ? self : NULL;
}

/* ---- Lanes ---- */

void tsi_lane_put(const tsi_urgency *self, tsi_atomic *lane, const ts_graph_node *node)
{
    const size_t rank = self->rank_of[node->position];
    tsi_add(&lane[rank / WORD_BITS], (size_t)1 << rank % WORD_BITS);
}

ts_graph_node *tsi_lane_take(const ts_graph *graph, tsi_atomic *lane, ts_priority priority)
{
    const tsi_urgency *self = graph->steering;
    for (;;) {
        for (size_t word = self->first_word[priority]; word < self->first_word[priority + 1]; word++) {
            for (size_t bits = tsi_load(&lane[word]); bits != 0; bits = tsi_load(&lane[word])) {
                if (tsi_cas(&lane[word], bits, bits & (bits - 1))) {
                    return graph->plan.order[self->ranked[word * WORD_BITS + tsi_lowest_bit(bits)]];
                }
            }
        }
    }
}

/* The first rank in the lane from that word on, if it is below `limit`; otherwise `limit`. */
static size_t first_rank(const tsi_atomic *lane, size_t word, size_t limit)
{
    for (; word * WORD_BITS < limit; word++) {
        const size_t bits = tsi_load(&lane[word]);
        if (bits != 0) {
            const size_t rank = word * WORD_BITS + tsi_lowest_bit(bits);
            return rank < limit ? rank : limit;
        }
    }
    return limit;
}

ts_graph_node *tsi_lanes_exchange(const ts_graph *graph, size_t seat, ts_graph_node *node)
{
    const tsi_urgency *self = graph->steering;
    const size_t start = self->first_word[node->priority];
    const size_t rank = self->rank_of[node->position];
    tsi_atomic *lane = tsi_lane_of(self, seat);
    const size_t best = first_rank(lane, start, rank);
    bool better = best < rank;
    if (self->lane_count > 1) {
        tsi_atomic *other = tsi_lane_of(self, seat + 1 + rank % (self->lane_count - 1));
        if (first_rank(other, start, best) < best) {
            lane = other;
            better = true;
        }
    }
    if (!better) {
        return node;
    }
    const ts_priority priority = node->priority;
    tsi_lane_put(self, lane, node);
    return tsi_lane_take(graph, lane, priority);
}
