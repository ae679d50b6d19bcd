/* Which ready node has the longest path still to run.
 *
 * Now and then a run is timed, seldom enough to cost about half a percent of its work. The next run
 * with that state turns the weights into paths, sorts the nodes by priority and then by path, and gives each
 * a bit in that order. So a lower bit means a more urgent node.
 *
 * Each seat has a ready set, which is an array of those bits. A node that a seat makes ready and does not
 * run goes into its set, and a pick job goes to the scheduler. Whoever runs the pick job, owner or thief,
 * takes the lowest bit of that set and priority. A bit is set before its pick job is submitted, and an
 * exchange sets one before it takes one, so a taker always finds one in the end. Setting and taking are
 * read-modify-writes of one word, which carries the predecessors' writes to the taker. Each pick job runs
 * one node, so none outlives its run. */
#include "graph/urgency.h"

#include "base/sort.h"
#include "graph/fusion.h"

#include <string.h>

enum {
    WORD_BITS = 64,
    POSITION_BITS = 12,
    MOST_SORTED = 1 << POSITION_BITS,
    MOST_SETS = 64,
    WARM_UP_RUNS = 3,
    LONGEST_PERIOD = 256,
    TIMING_BUDGET_NS = 100000, /* The work to let pass for each node that is timed and sorted. */
    SORT_ABOVE_NS = 2500,      /* If the mean node is shorter, ready sets cost more than they gain. */
    LEASE_BELOW_NS = 20000,    /* If the mean node is longer, turns cost too little to need a lease. */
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
    const size_t set_count = count > MOST_SORTED ? 0 : workers < MOST_SETS ? workers : MOST_SETS;
    const size_t words = count / WORD_BITS + TS_PRIORITY_LOW; /* each priority starts a word */
    const size_t set_size = tsi_align_up(words * sizeof(tsi_atomic), TSI_CACHE_LINE);
    const size_t sets_at = tsi_align_up(sizeof(tsi_urgency), TSI_CACHE_LINE);
    const size_t arrays_at = sets_at + set_count * set_size;
    const size_t size = arrays_at + 4 * count * sizeof(uint64_t) + (count + words * WORD_BITS) * sizeof(uint16_t);
    tsi_urgency *self = tsi_block_allocate(tsi_thread_self()->cache, size + TSI_CACHE_LINE);
    if (!self) {
        return NULL;
    }
    memset(self, 0, size + TSI_CACHE_LINE);
    char *aligned = (char *)self + (tsi_align_up((uintptr_t)self, TSI_CACHE_LINE) - (uintptr_t)self);
    self->ready_sets = (tsi_atomic *)(void *)(aligned + sets_at);
    self->set_count = set_count;
    self->set_stride = set_size / sizeof(tsi_atomic);
    self->weights = (uint64_t *)(void *)(aligned + arrays_at);
    self->paths = self->weights + count;
    self->serial_paths = self->paths + count;
    self->keys = self->serial_paths + count;
    self->bit_of = (uint16_t *)(self->keys + count);
    self->position_of = self->bit_of + count;
    return self;
}

/* Returns the sum of the weights. A row is likely to be fused, so all of its time counts where a path leaves it. */
static uint64_t measure_paths(tsi_urgency *self, const tsi_run *run)
{
    const ts_graph *graph = run->graph;
    uint64_t work = 0;
    for (size_t position = graph->node_count; position-- > 0;) {
        const ts_graph_node *node = graph->plan.order[position];
        const tsi_row *row = graph->plan.row_count > 0 ? tsi_row_of(node) : NULL;
        const uint64_t weight = row ? tsi_row_state_in(run, row)->last_time : self->weights[position];
        uint64_t longest = weight, longest_serial = 0;
        for (size_t i = 0; i < node->successor_count; i++) {
            const size_t next = node->successors[i];
            const uint64_t path = self->paths[next] + (row && tsi_row_of(graph->plan.order[next]) == row ? 0 : weight);
            longest = path > longest ? path : longest;
            longest_serial = self->serial_paths[next] > longest_serial ? self->serial_paths[next] : longest_serial;
        }
        self->paths[position] = longest;
        self->serial_paths[position] = longest_serial + (row ? 0 : weight);
        work += row ? weight / row->count : weight;
    }
    return work;
}

static bool is_less(const uint64_t *a, const uint64_t *b) { return *a < *b; }

TSI_DEFINE_SORT(sort, uint64_t, is_less)

static void assign_bits(tsi_urgency *self, const ts_graph *graph)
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
    size_t bit = 0;
    for (size_t priority = TS_PRIORITY_HIGH; priority <= TS_PRIORITY_LOW; priority++) {
        for (; key < self->keys + graph->node_count && *key >> (PATH_BITS + POSITION_BITS) == priority; key++) {
            self->position_of[bit] = (uint16_t)(*key % MOST_SORTED);
            self->bit_of[*key % MOST_SORTED] = (uint16_t)bit++;
        }
        bit = tsi_align_up(bit, WORD_BITS);
        self->first_word[priority + 1] = bit / WORD_BITS;
    }
}

/* No order can gain more than the paths differ by. */
static bool order_could_matter(const tsi_urgency *self, size_t count, uint64_t mean)
{
    enum { LEAST_GAIN_IN = 50 };
    uint64_t longest = 0, shortest = UINT64_MAX;
    for (size_t position = 0; position < count; position++) {
        longest = self->paths[position] > longest ? self->paths[position] : longest;
        shortest = self->paths[position] < shortest ? self->paths[position] : shortest;
    }
    return longest - shortest > mean / 2 && (longest - shortest) * LEAST_GAIN_IN > mean * count / tsi_concurrency();
}

static void digest_weights(tsi_urgency *self, const tsi_run *run)
{
    const ts_graph *graph = run->graph;
    const uint64_t mean = measure_paths(self, run) / graph->node_count + 1;
    const uint64_t period = TIMING_BUDGET_NS / mean < LONGEST_PERIOD ? TIMING_BUDGET_NS / mean : LONGEST_PERIOD;
    self->runs_to_skip = self->timed_runs < WARM_UP_RUNS ? 0 : (unsigned)period;
    self->worth_sorting = mean > SORT_ABOVE_NS && order_could_matter(self, graph->node_count, mean);
    self->mean = mean;
    self->worth_leasing = mean < LEASE_BELOW_NS;
    if (self->worth_sorting && self->set_count > 0) {
        assign_bits(self, graph);
    }
}

void tsi_urgency_prepare(tsi_run *run)
{
    const ts_graph *graph = run->graph;
    if (graph->plan.first_come || graph->node_count < 2 || tsi_scheduler_settings.config.single_threaded) {
        return;
    }
    /* With no memory the run takes its nodes in the compiled order. */
    tsi_urgency *self = run->state->urgency ? run->state->urgency : (run->state->urgency = create(graph));
    if (!self) {
        return;
    }
    if (self->stale) {
        digest_weights(self, run);
    }
    self->stale = self->runs_to_skip == 0;
    if (self->stale) {
        self->timed_runs += self->timed_runs < WARM_UP_RUNS;
        run->weights = self->weights;
    } else {
        self->runs_to_skip--;
    }
    run->active_urgency = self->worth_sorting ? self : NULL;
}

/* ---- Ready sets ---- */

void tsi_ready_set_put(const tsi_urgency *self, tsi_atomic *set, size_t position)
{
    const size_t bit = self->bit_of[position];
    tsi_add(&set[bit / WORD_BITS], (size_t)1 << bit % WORD_BITS);
}

tsi_node_state *tsi_ready_set_take(const tsi_run *run, tsi_atomic *set, ts_priority priority)
{
    const tsi_urgency *self = run->active_urgency;
    for (;;) {
        for (size_t word = self->first_word[priority]; word < self->first_word[priority + 1]; word++) {
            for (size_t bits = tsi_load(&set[word]); bits != 0; bits = tsi_load(&set[word])) {
                if (tsi_cas(&set[word], bits, bits & (bits - 1))) {
                    return &run->nodes[self->position_of[word * WORD_BITS + tsi_lowest_bit(bits)]];
                }
            }
        }
    }
}

/* The lowest bit in the set from that word on, if it is below `limit`; otherwise `limit`. */
static size_t first_bit(const tsi_atomic *set, size_t word, size_t limit)
{
    for (; word * WORD_BITS < limit; word++) {
        const size_t bits = tsi_load(&set[word]);
        if (bits != 0) {
            const size_t bit = word * WORD_BITS + tsi_lowest_bit(bits);
            return bit < limit ? bit : limit;
        }
    }
    return limit;
}

tsi_node_state *tsi_ready_set_exchange(const tsi_run *run, size_t seat, tsi_node_state *state)
{
    const ts_graph_node *node = state->node;
    const tsi_urgency *self = run->active_urgency;
    const size_t start = self->first_word[node->priority];
    const size_t bit = self->bit_of[node->position];
    tsi_atomic *set = tsi_ready_set_of(self, seat);
    const size_t best = first_bit(set, start, bit);
    bool better = best < bit;
    if (self->set_count > 1) {
        tsi_atomic *other = tsi_ready_set_of(self, seat + 1 + bit % (self->set_count - 1));
        if (first_bit(other, start, best) < best) {
            set = other;
            better = true;
        }
    }
    if (!better) {
        return state;
    }
    tsi_ready_set_put(self, set, node->position);
    return tsi_ready_set_take(run, set, node->priority);
}
