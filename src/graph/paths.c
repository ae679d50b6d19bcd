/* Each derived edge is a *question*: does an explicit path lead from its source to its target?
 *
 * A *round* takes 512 nodes, and finds with one bit for each which nodes lead to it and which it leads to. That answers
 * yes for every path through one of them, so they are then removed from the graph. A question whose source or target
 * has been removed without a yes has the answer no. The answers are right whichever nodes the rounds take.
 *
 * Every other round cuts the graph into pieces, since a round costs only as much as it reaches. These take the busiest
 * nodes first, and then one end of each edge that spans the middle of the compiled order, its quarters, and so on.
 * Where few nodes make such a cut, as in chains, stages and pipelines, that takes n log n time.
 *
 * A wide graph has no small cut, but its paths are short. A *probe* answers one question by searching from both ends
 * until they meet or pass each other, at a cost that does not depend on the width. After each cut, the next sources of
 * open questions are probed, and those that take too many steps make up the other round. The probes get steps in
 * proportion to those that the rounds took, so neither method spends much on a graph that suits the other.
 *
 * No method is known that is linear on every graph. The worst case has no small cuts and questions whose ends both
 * reach far. It takes up to n / 256 rounds that each reach much of the graph. */
#include "graph/paths.h"

#include "base/hash.h"
#include "base/sort.h"

#include <string.h>

enum { WORDS = 8, ROUND = 64 * WORDS, BUSY = 64, PROBE_STEPS_PER_ROUND_STEP = 2, POSITION_BITS = 32 };

/* A bit for each node of a round. */
typedef struct bits {
    uint64_t words[WORDS];
} bits;

/* A list for each node. That of node n is items[first[n]] up to items[first[n + 1]]. */
typedef struct lists {
    uint32_t *first;
    uint32_t *items;
} lists;

/* The explicit edges in one direction, and what the present round or probe has reached along them. */
typedef struct direction {
    lists neighbours;
    bits *marks;     /* by position: the nodes of the round that reach it */
    bool *is_probed; /* by position: the probe has reached it */
    tsi_position *reached;
    size_t reached_count;
} direction;

typedef struct cut_node {
    tsi_position position;
    uint32_t scale; /* It is an end of an edge that spans the middle of 2^scale positions; or 0. */
} cut_node;

typedef struct search {
    const tsi_plan *plan;
    bool *backed;
    size_t node_count;
    direction forward;
    direction backward;
    lists questions;     /* by source, as indices of the plan's edges */
    uint32_t *unvisited; /* by position, during a spread: its edges from reached nodes that are yet to be followed */
    uint32_t *depths;    /* by position: the edges of the longest explicit path to it */
    bool *removed;
    cut_node *cuts; /* in the order in which the rounds take them */
    size_t cut_count;
    tsi_position round[ROUND];
    size_t round_size;
    uint64_t round_steps; /* the nodes and edges that rounds have visited since the last probes */
} search;

/* ---- Setting up ---- */

static void *carve(char *memory, size_t *used, size_t size)
{
    *used += size;
    return memory ? memory + *used - size : NULL;
}

/* Returns the size. The arrays are in order of alignment. With no memory, it only measures. */
static size_t lay_out(search *self, char *memory, size_t explicit_count, size_t question_count)
{
    const size_t nodes = self->node_count;
    lists *const all[] = {&self->forward.neighbours, &self->backward.neighbours, &self->questions};
    size_t used = 0;
    self->forward.marks = carve(memory, &used, nodes * sizeof(bits));
    self->backward.marks = carve(memory, &used, nodes * sizeof(bits));
    self->forward.reached = carve(memory, &used, nodes * sizeof(tsi_position));
    self->backward.reached = carve(memory, &used, nodes * sizeof(tsi_position));
    self->unvisited = carve(memory, &used, nodes * sizeof(uint32_t));
    self->depths = carve(memory, &used, nodes * sizeof(uint32_t));
    self->cuts = carve(memory, &used, nodes * sizeof(cut_node));
    for (size_t i = 0; i < sizeof all / sizeof all[0]; i++) {
        const size_t items = all[i] == &self->questions ? question_count : explicit_count;
        all[i]->first = carve(memory, &used, (nodes + 1) * sizeof(uint32_t));
        all[i]->items = carve(memory, &used, items * sizeof(uint32_t));
    }
    self->forward.is_probed = carve(memory, &used, nodes);
    self->backward.is_probed = carve(memory, &used, nodes);
    self->removed = carve(memory, &used, nodes);
    return used;
}

static void count_item(const lists *list, tsi_position node, uint32_t item)
{
    (void)item;
    list->first[node]++;
}

static void store_item(const lists *list, tsi_position node, uint32_t item) { list->items[--list->first[node]] = item; }

static inline void for_each_item(const search *self, void (*add)(const lists *list, tsi_position node, uint32_t item))
{
    for (uint32_t i = 0; i < self->plan->edge_count; i++) {
        const tsi_edge *edge = &self->plan->edges[i];
        if (!edge->object) {
            add(&self->forward.neighbours, edge->from, edge->to);
            add(&self->backward.neighbours, edge->to, edge->from);
        } else if (!self->backed[i]) {
            add(&self->questions, edge->from, i);
        }
    }
}

static void fill_lists(const search *self)
{
    for_each_item(self, count_item);
    for (size_t node = 0; node < self->node_count; node++) {
        self->forward.neighbours.first[node + 1] += self->forward.neighbours.first[node];
        self->backward.neighbours.first[node + 1] += self->backward.neighbours.first[node];
        self->questions.first[node + 1] += self->questions.first[node];
    }
    for_each_item(self, store_item);
}

static void measure_depths(const search *self)
{
    for (const tsi_edge *edge = self->plan->edges; edge < self->plan->edges + self->plan->edge_count; edge++) {
        if (!edge->object && self->depths[edge->to] <= self->depths[edge->from]) {
            self->depths[edge->to] = self->depths[edge->from] + 1;
        }
    }
}

/* ---- Choosing the cuts ---- */

static size_t length_of(const lists *list, size_t node) { return list->first[node + 1] - list->first[node]; }

static size_t degree_of(const search *self, size_t node)
{
    return length_of(&self->forward.neighbours, node) + length_of(&self->backward.neighbours, node);
}

static uint32_t scale_of(const tsi_edge *edge)
{
    uint32_t scale = 0;
    for (tsi_position differing = edge->from ^ edge->to; differing; differing >>= 1) {
        scale++;
    }
    return scale;
}

/* The widest first. The nodes of one cut stay together, to share rounds. Within it the order is random, so that a
 * large cut that runs along a path halves that path again and again. */
static bool goes_before(const cut_node *a, const cut_node *b)
{
    if (a->scale != b->scale) {
        return a->scale > b->scale;
    }
    const bool same_cut = (uint64_t)(a->position ^ b->position) >> a->scale == 0;
    return same_cut ? tsi_scramble(a->position) < tsi_scramble(b->position) : a->position < b->position;
}

TSI_DEFINE_SORT(sort_cuts, cut_node, goes_before)

static void choose_cuts(search *self)
{
    for (tsi_position node = 0; node < self->node_count; node++) {
        const bool is_busy = degree_of(self, node) + length_of(&self->questions, node) > BUSY;
        self->cuts[node] = (cut_node){node, is_busy ? POSITION_BITS + 1 : 0};
    }
    for (const tsi_edge *edge = self->plan->edges; edge < self->plan->edges + self->plan->edge_count; edge++) {
        if (!edge->object) {
            const size_t from = degree_of(self, edge->from);
            const size_t to = degree_of(self, edge->to);
            const bool takes_source = from == to ? tsi_scramble(edge->from) > tsi_scramble(edge->to) : from > to;
            cut_node *end = &self->cuts[takes_source ? edge->from : edge->to];
            const uint32_t scale = scale_of(edge);
            end->scale = scale > end->scale ? scale : end->scale;
        }
    }
    /* A piece of one round's size needs no cutting. */
    for (size_t node = 0; node < self->node_count; node++) {
        if (UINT64_C(1) << self->cuts[node].scale > ROUND) {
            self->cuts[self->cut_count++] = self->cuts[node];
        }
    }
    sort_cuts(self->cuts, self->cut_count);
}

/* ---- A round ---- */

/* Counts the edges into each node that the round reaches. Its own nodes have one more. */
static void count_edges(const search *self, const direction *way)
{
    size_t count = 0;
    for (; count < self->round_size; count++) {
        way->reached[count] = self->round[count];
        self->unvisited[self->round[count]] = 1;
    }
    for (size_t i = 0; i < count; i++) {
        const uint32_t *first = &way->neighbours.first[way->reached[i]];
        for (uint32_t item = first[0], end = first[1]; item < end; item++) {
            const tsi_position next = way->neighbours.items[item];
            if (!self->removed[next] && self->unvisited[next]++ == 0) {
                way->reached[count++] = next;
            }
        }
    }
}

/* A node passes its marks on once it has all of them. */
static void spread(search *self, direction *way)
{
    count_edges(self, way);
    size_t count = 0;
    for (size_t i = 0; i < self->round_size; i++) {
        way->marks[self->round[i]].words[i / 64] = UINT64_C(1) << i % 64;
        if (--self->unvisited[self->round[i]] == 0) {
            way->reached[count++] = self->round[i];
        }
    }
    for (size_t i = 0; i < count; i++) {
        const bits marks = way->marks[way->reached[i]];
        self->round_steps += 1 + length_of(&way->neighbours, way->reached[i]);
        const uint32_t *first = &way->neighbours.first[way->reached[i]];
        for (uint32_t item = first[0], end = first[1]; item < end; item++) {
            const tsi_position next = way->neighbours.items[item];
            if (self->removed[next]) {
                continue;
            }
            for (size_t word = 0; word < WORDS; word++) {
                way->marks[next].words[word] |= marks.words[word];
            }
            if (--self->unvisited[next] == 0) {
                way->reached[count++] = next;
            }
        }
    }
    way->reached_count = count;
}

static void clear_marks(const direction *way)
{
    for (size_t i = 0; i < way->reached_count; i++) {
        way->marks[way->reached[i]] = (bits){0};
    }
}

static bool overlap(const bits *a, const bits *b)
{
    uint64_t both = 0;
    for (size_t word = 0; word < WORDS; word++) {
        both |= a->words[word] & b->words[word];
    }
    return both != 0;
}

static void play_round(search *self)
{
    spread(self, &self->forward);
    spread(self, &self->backward);
    for (size_t i = 0; i < self->backward.reached_count; i++) {
        const tsi_position source = self->backward.reached[i];
        for (uint32_t item = self->questions.first[source]; item < self->questions.first[source + 1]; item++) {
            const uint32_t edge = self->questions.items[item];
            self->backed[edge] |=
                overlap(&self->backward.marks[source], &self->forward.marks[self->plan->edges[edge].to]);
        }
    }
    clear_marks(&self->forward);
    clear_marks(&self->backward);
    while (self->round_size > 0) {
        self->removed[self->round[--self->round_size]] = true;
    }
}

/* ---- A probe ---- */

/* One end of a probe. Its *front* is the nodes that it has reached and not yet left. A path that has not been found
 * leads from one front to the other, so a node that is past all of the other front is not on it. */
typedef struct probe_end {
    direction *way;
    uint32_t flip;           /* XOR with it makes positions and depths grow along `way`: no bits, or all. */
    size_t front;            /* where the front starts in `way->reached` */
    uint32_t least_position; /* of the front, flipped */
    uint32_t least_depth;    /* likewise */
} probe_end;

typedef enum answer { ANSWER_UNKNOWN, ANSWER_NO, ANSWER_YES } answer;

static size_t front_size(const probe_end *end) { return end->way->reached_count - end->front; }

static probe_end start_at(const search *self, tsi_position node, direction *way, uint32_t flip)
{
    way->is_probed[node] = true;
    way->reached[0] = node;
    way->reached_count = 1;
    return (probe_end){way, flip, 0, node ^ flip, self->depths[node] ^ flip};
}

/* Moves a front on by one edge, and takes a step from `steps_left` for each edge that it follows. */
static answer advance(const search *self, probe_end *end, const probe_end *other, int64_t *steps_left)
{
    direction *way = end->way;
    probe_end moved = {way, end->flip, way->reached_count, UINT32_MAX, UINT32_MAX};
    for (size_t i = end->front; i < moved.front; i++) {
        *steps_left -= 1 + (int64_t)length_of(&way->neighbours, way->reached[i]);
        if (*steps_left < 0) {
            return ANSWER_UNKNOWN;
        }
        const uint32_t *first = &way->neighbours.first[way->reached[i]];
        for (uint32_t item = first[0], last = first[1]; item < last; item++) {
            const tsi_position next = way->neighbours.items[item];
            if (other->way->is_probed[next]) {
                return ANSWER_YES;
            }
            const uint32_t position = next ^ moved.flip;
            const uint32_t depth = self->depths[next] ^ moved.flip;
            if (position < ~other->least_position && depth < ~other->least_depth && !way->is_probed[next] &&
                !self->removed[next]) {
                way->is_probed[next] = true;
                way->reached[way->reached_count++] = next;
                moved.least_position = position < moved.least_position ? position : moved.least_position;
                moved.least_depth = depth < moved.least_depth ? depth : moved.least_depth;
            }
        }
    }
    *end = moved;
    return front_size(end) == 0 ? ANSWER_NO : ANSWER_UNKNOWN;
}

static answer probe(search *self, const tsi_edge *question, int64_t *steps_left)
{
    probe_end ends[] = {start_at(self, question->from, &self->forward, 0),
                        start_at(self, question->to, &self->backward, UINT32_MAX)};
    answer found = ANSWER_UNKNOWN;
    while (found == ANSWER_UNKNOWN && *steps_left >= 0) {
        const size_t smaller = front_size(&ends[1]) <= front_size(&ends[0]);
        found = advance(self, &ends[smaller], &ends[1 - smaller], steps_left);
    }
    for (const probe_end *end = ends; end < ends + 2; end++) {
        for (size_t i = 0; i < end->way->reached_count; i++) {
            end->way->is_probed[end->way->reached[i]] = false;
        }
    }
    return found;
}

/* ---- Taking turns ---- */

/* Probes the open questions of a source. False if the steps ran out. */
static bool probe_source(search *self, tsi_position source, int64_t *steps_left)
{
    for (uint32_t item = self->questions.first[source]; item < self->questions.first[source + 1]; item++) {
        const uint32_t edge = self->questions.items[item];
        if (!self->backed[edge] && !self->removed[self->plan->edges[edge].to]) {
            const answer found = probe(self, &self->plan->edges[edge], steps_left);
            if (found == ANSWER_UNKNOWN) {
                return false;
            }
            self->backed[edge] = found == ANSWER_YES;
        }
    }
    return true;
}

/* Probes from `source` on, and puts the sources that take too many steps in the round. Returns the next source. */
static tsi_position probe_sources(search *self, tsi_position source)
{
    const int64_t steps_each = (int64_t)(self->round_steps * PROBE_STEPS_PER_ROUND_STEP / ROUND) + 1;
    self->round_steps = 0;
    for (int64_t spent = 0; source < self->node_count && spent < steps_each * ROUND; source++) {
        int64_t steps_left = steps_each;
        if (self->removed[source] || probe_source(self, source, &steps_left)) {
            spent += steps_each - steps_left;
        } else {
            spent += steps_each; /* So at most ROUND sources get here. */
            self->round[self->round_size++] = source;
        }
    }
    return source;
}

static void play_rounds(search *self)
{
    size_t next_cut = 0;
    for (tsi_position source = 0; source < self->node_count;) {
        for (; next_cut < self->cut_count && self->round_size < ROUND; next_cut++) {
            if (!self->removed[self->cuts[next_cut].position]) {
                self->round[self->round_size++] = self->cuts[next_cut].position;
            }
        }
        play_round(self);
        source = probe_sources(self, source);
        play_round(self);
    }
}

bool tsi_paths_mark_backed(const tsi_plan *plan, size_t node_count, bool *backed)
{
    size_t explicit_count = 0;
    size_t question_count = 0;
    for (size_t i = 0; i < plan->edge_count; i++) {
        explicit_count += !plan->edges[i].object;
        question_count += !backed[i];
    }
    if (explicit_count == 0 || question_count == 0) {
        return true;
    }
    search self = {.plan = plan, .node_count = node_count};
    self.backed = backed;
    const size_t size = lay_out(&self, NULL, explicit_count, question_count);
    char *memory = tsi_block_allocate(tsi_thread_self()->cache, size);
    if (!memory) {
        return false;
    }
    memset(memory, 0, size);
    lay_out(&self, memory, explicit_count, question_count);
    fill_lists(&self);
    measure_depths(&self);
    choose_cuts(&self);
    play_rounds(&self);
    tsi_free(tsi_thread_self()->cache, memory);
    return true;
}
