/* Naming what keeps two rows over the same items apart.
 *
 * Here an item-wise node with a placement counts as a row of its own, and a row is known by its first node. Each is
 * paired with the latest one before it that is of its kind (see graph/rows.c), or else with the latest over its items.
 * Only the few pairs that take longest are explained, so the time stays in proportion to the graph. Fusing gains in the
 * caches, which the simulator does not know, so this advice has no gain. */
#include "trace/analysis.h"

#include "base/text.h"
#include "trace/words.h"

#include <limits.h>

enum { MOST_PAIRS = 16, MOST_ROWS_PASSED = 16 };

typedef struct pair {
    size_t first, second;
    double time;
} pair;

typedef struct explainer {
    const ts_trace_report *shown;
    const tsi_shape *shape;
    size_t *latest;               /* by object: the latest row over it so far, plus one */
    size_t *earlier;              /* by row: the one before it over its items, plus one */
    const tsi_shape_edge **exits; /* by node: an edge out of a pair's first row that leads to it, or NULL */
    ts_trace_advice *advice;
    char *text;
} explainer;

static bool is_placed(const explainer *self, size_t node) { return self->shape->nodes[node].row == TSI_NONE; }

static double time_of(const explainer *self, size_t row)
{
    const ts_trace_node *node = &self->shown->nodes[row];
    if (node->row) {
        return node->row->duration.median;
    }
    return 2 * node->frames > self->shown->frame_count ? node->duration.median : 0;
}

/* An item-wise node has at least one use, which is of its items. */
static const tsi_shape_use *top_use(const tsi_shape *shape, size_t node)
{
    const tsi_shape_use *top = &shape->uses[shape->nodes[node].first_use];
    for (const tsi_shape_use *use = top; use < shape->uses + shape->nodes[node + 1].first_use; use++) {
        top = use->rank > top->rank ? use : top;
    }
    return top;
}

static bool are_of_one_kind(const explainer *self, size_t one, size_t other)
{
    const tsi_shape *shape = self->shape;
    return !is_placed(self, one) && !is_placed(self, other) &&
           shape->nodes[one].priority == shape->nodes[other].priority &&
           top_use(shape, one)->rank == top_use(shape, other)->rank;
}

/* ---- Pairs ---- */

/* Or TSI_NONE. */
static size_t partner_of(const explainer *self, size_t row)
{
    size_t partner = TSI_NONE;
    for (size_t at = self->earlier[row], passed = 0; at > 0 && passed < MOST_ROWS_PASSED; passed++) {
        if (are_of_one_kind(self, at - 1, row)) {
            return at - 1;
        }
        if (partner == TSI_NONE && !(is_placed(self, at - 1) && is_placed(self, row))) {
            partner = at - 1;
        }
        at = self->earlier[at - 1];
    }
    return partner;
}

/* Together they take a tenth of the frame, and neither is so short that it has next to nothing to save. */
static bool is_noticeable(const explainer *self, double one, double other)
{
    const double frame = self->shown->interval.median;
    return one + other > 0.1 * frame && tsi_least(one, other) > 0.01 * frame;
}

/* The longest first. */
static size_t choose_pairs(const explainer *self, pair pairs[MOST_PAIRS + 1])
{
    size_t count = 0;
    for (size_t node = 0; node < self->shape->node_count; node++) {
        const size_t items = self->shape->nodes[node].items;
        if (items == TSI_NONE || (!is_placed(self, node) && self->shown->nodes[node].row->nodes[0] != node)) {
            continue;
        }
        self->earlier[node] = self->latest[items];
        self->latest[items] = node + 1;
        const size_t partner = partner_of(self, node);
        if (partner != TSI_NONE && is_noticeable(self, time_of(self, partner), time_of(self, node))) {
            const pair found = {partner, node, time_of(self, partner) + time_of(self, node)};
            size_t place = count;
            for (; place > 0 && pairs[place - 1].time < found.time; place--) {
                pairs[place] = pairs[place - 1];
            }
            pairs[place] = found;
            count += count < MOST_PAIRS;
        }
    }
    return count;
}

/* ---- Words ---- */

static TSI_PRINTF(2, 3) void say(const explainer *self, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    tsi_text_append_list(self->text, TSI_SENTENCES_SIZE, format, arguments);
    va_end(arguments);
}

static tsi_quoted name_of(const explainer *self, size_t node) { return tsi_quote(self->shown->nodes[node].name); }

static const char *object_of(const explainer *self, const tsi_shape_use *use)
{
    return tsi_shape_object_name(self->shape, use->object);
}

static tsi_figure title_of(const explainer *self, size_t row)
{
    tsi_figure title = {""};
    tsi_text_append(title.text, sizeof title.text, "row %zu", self->shape->nodes[row].row);
    return title;
}

static void introduce(const explainer *self, pair rows)
{
    const bool is_reversed = is_placed(self, rows.first);
    const size_t one = is_reversed ? rows.second : rows.first, other = is_reversed ? rows.first : rows.second;
    say(self, "Row %zu and %s both go through %s, and take %s together (%s of the frame). ",
        self->shape->nodes[one].row, is_placed(self, other) ? name_of(self, other).text : title_of(self, other).text,
        tsi_quote(self->shown->nodes[one].row->items).text, tsi_time_text(rows.time).text,
        tsi_percent(rows.time / self->shown->interval.median).text);
}

/* The use as the program spells it. */
static const char *macro_of(const tsi_shape *shape, const tsi_shape_use *use)
{
    static const char *const macros[] = {[TS_MODE_READ] = "TS_READ",
                                         [TS_MODE_WRITE] = "TS_WRITE",
                                         [TS_MODE_READ_EACH] = "TS_READ_EACH",
                                         [TS_MODE_WRITE_EACH] = "TS_WRITE_EACH"};
    const tsi_object_kind kind = shape->objects[use->object].kind;
    if (kind == TSI_OBJECT_JOURNAL || kind == TSI_OBJECT_RECORDER) {
        return kind == TSI_OBJECT_JOURNAL && use->mode == TS_MODE_WRITE ? "TS_COMMITS" : "TS_STAGES";
    }
    const bool is_implied = use->object == shape->nodes[use->node].items && tsi_declared_mode(use) == TS_MODE_READ_EACH;
    return is_implied ? "count" : macros[tsi_declared_mode(use)];
}

static void describe_edge(const explainer *self, const tsi_shape_edge *edge)
{
    say(self, "%s follows %s by ", name_of(self, edge->to).text, name_of(self, edge->from).text);
    if (edge->to_use == TSI_NONE) {
        say(self, "an explicit edge");
    } else {
        const tsi_shape_use *use = &self->shape->uses[edge->to_use];
        say(self, "its %s of %s", macro_of(self->shape, use), tsi_quote(object_of(self, use)).text);
    }
}

/* ---- Rows of different kinds ---- */

static void blame_placement(const explainer *self, size_t node)
{
    const tsi_shape_node *placed = &self->shape->nodes[node];
    self->advice->node = node;
    if (placed->place == TS_AFFINITY_ANY) {
        say(self, "Its stack_size keeps that node out of every row. Drop it, if the usual stack will do.");
    } else {
        say(self,
            "Its affinity for %s keeps that node out of every row. Give it TS_AFFINITY_ANY%s, if it can run "
            "elsewhere.",
            tsi_place_text(placed->place).text, placed->has_stack_size ? " and no stack_size" : "");
    }
}

static void blame_priority(const explainer *self, pair rows)
{
    static const char *const words[] = {
        [TS_PRIORITY_HIGH] = "high", [TS_PRIORITY_NORMAL] = "normal", [TS_PRIORITY_LOW] = "low"};
    const tsi_shape_node *nodes = self->shape->nodes;
    self->advice->node = nodes[rows.first].priority > nodes[rows.second].priority ? rows.first : rows.second;
    say(self,
        "%s runs at %s priority, and %s at %s. Give both rows' nodes the same; a node also takes the priority of a "
        "more urgent one that follows it.",
        name_of(self, rows.first).text, words[nodes[rows.first].priority], name_of(self, rows.second).text,
        words[nodes[rows.second].priority]);
}

static void blame_rank(const explainer *self, pair rows)
{
    const tsi_shape_use *one = top_use(self->shape, rows.first), *other = top_use(self->shape, rows.second);
    const tsi_shape_use *higher = one->rank > other->rank ? one : other, *lower = higher == one ? other : one;
    self->advice->node = higher->node;
    self->advice->object = object_of(self, higher);
    say(self, "Their top ranks differ: %s uses %s, ", name_of(self, higher->node).text,
        tsi_quote(self->advice->object).text);
    if (higher->rank == UINT_MAX) {
        say(self, "which has no rank");
    } else {
        say(self, "which has rank %u", higher->rank);
    }
    say(self, ", and %s uses nothing above rank %u. Give the object that rank, if no body needs to wait for it.",
        name_of(self, lower->node).text, lower->rank);
}

/* ---- Rows of one kind ---- */

static void blame_edge(const explainer *self, const tsi_shape_edge *edge)
{
    if (edge->to_use == TSI_NONE) {
        describe_edge(self, edge);
        say(self, ". Remove it, if TS_READ_EACH and TS_WRITE_EACH can give the order, item by item.");
        return;
    }
    const tsi_shape_use *from = &self->shape->uses[edge->from_use], *to = &self->shape->uses[edge->to_use];
    const tsi_shape_use *whole = to->is_item_wise ? from : to, *written = to->is_item_wise ? to : from;
    self->advice->node = whole->node;
    self->advice->predecessor = whole == to ? edge->from : TS_TRACE_NO_NODE;
    say(self,
        "%s has a TS_READ of all of %s, which %s writes with TS_WRITE_EACH. Make that a TS_READ_EACH, if each item "
        "needs only its own; or read a copy that neither row writes.",
        name_of(self, whole->node).text, tsi_quote(object_of(self, whole)).text, name_of(self, written->node).text);
}

static void blame_node_between(const explainer *self, const tsi_shape_edge *out, const tsi_shape_edge *in)
{
    const bool is_one = out->to == in->from;
    self->advice->node = out->to;
    self->advice->predecessor = out->from;
    self->advice->object = out->to_use == TSI_NONE ? NULL : object_of(self, &self->shape->uses[out->to_use]);
    say(self, "%s between them: ", is_one ? "A node must run" : "A chain of nodes must run");
    describe_edge(self, out);
    say(self, "%s", is_one ? ", and " : ", and at the other end ");
    describe_edge(self, in);
    if (out->to_use == TSI_NONE || in->to_use == TSI_NONE) {
        say(self, ". Remove the explicit edge, if that order is not needed.");
    } else {
        say(self, ". Add %s before the first row or after the second, if one side can do with the last frame's values.",
            is_one ? name_of(self, out->to).text : "the chain");
    }
}

/* Of two edges between the same nodes, a derived one says more: reading a result adds an explicit one too. */
static bool says_more(const tsi_shape_edge *edge, const tsi_shape_edge *best)
{
    return !best || (edge->from == best->from && edge->to == best->to && best->to_use == TSI_NONE);
}

/* The first edge into the second row that is a barrier, or NULL. Fills `exits` on the way. */
static const tsi_shape_edge *find_barrier(const explainer *self, pair rows)
{
    const tsi_shape *shape = self->shape;
    const size_t first = shape->nodes[rows.first].row, second = shape->nodes[rows.second].row;
    for (size_t node = rows.first; node <= shape->members[shape->row_starts[second + 1] - 1]; node++) {
        const tsi_shape_edges into = tsi_edges_into(shape, node, false);
        const bool is_second = shape->nodes[node].row == second;
        const tsi_shape_edge *best = NULL;
        for (const tsi_shape_edge *edge = into.begin; edge < into.end; edge++) {
            const bool is_direct = shape->nodes[edge->from].row == first;
            const bool counts = is_direct ? !is_second || !tsi_is_item_wise_edge(shape, edge)
                                          : edge->from > rows.first && self->exits[edge->from];
            best = counts && says_more(edge, best) ? edge : best;
        }
        if (best && is_second) {
            return best;
        }
        self->exits[node] = !best || shape->nodes[best->from].row == first ? best : self->exits[best->from];
    }
    return NULL;
}

/* False if nothing in the program keeps them apart: the first row is full, or compiling guessed wrong. */
static bool blame_barrier(const explainer *self, pair rows)
{
    const tsi_shape_edge *edge = find_barrier(self, rows);
    if (edge && self->shape->nodes[edge->from].row == self->shape->nodes[rows.first].row) {
        self->advice->node = edge->to;
        self->advice->predecessor = edge->from;
        self->advice->object = edge->to_use == TSI_NONE ? NULL : object_of(self, &self->shape->uses[edge->to_use]);
        blame_edge(self, edge);
    } else if (edge) {
        blame_node_between(self, self->exits[edge->from], edge);
    }
    return edge != NULL;
}

/* ---- All of it ---- */

static bool explain(const explainer *self, pair rows)
{
    *self->advice =
        (ts_trace_advice){.remedy = TS_REMEDY_FUSE, .predecessor = TS_TRACE_NO_NODE, .rows_time = rows.time};
    *self->text = '\0';
    introduce(self, rows);
    if (are_of_one_kind(self, rows.first, rows.second)) {
        return blame_barrier(self, rows);
    }
    if (is_placed(self, rows.first) || is_placed(self, rows.second)) {
        blame_placement(self, is_placed(self, rows.first) ? rows.first : rows.second);
    } else if (self->shape->nodes[rows.first].priority != self->shape->nodes[rows.second].priority) {
        blame_priority(self, rows);
    } else {
        blame_rank(self, rows);
    }
    return true;
}

size_t tsi_advise_on_rows(tsi_report *report, ts_trace_advice *advice, char (*texts)[TSI_SENTENCES_SIZE])
{
    const tsi_shape *shape = &report->model.shape;
    if (shape->row_count == 0) {
        return 0;
    }
    tsi_arena scratch = {0};
    explainer self = {.shown = &report->shown,
                      .shape = shape,
                      .latest = TSI_TAKE(&scratch, size_t, shape->object_count),
                      .earlier = TSI_TAKE(&scratch, size_t, shape->node_count),
                      .exits = TSI_TAKE(&scratch, const tsi_shape_edge *, shape->node_count)};
    pair pairs[MOST_PAIRS + 1];
    const size_t pair_count = scratch.failed ? 0 : choose_pairs(&self, pairs);
    size_t count = 0;
    for (size_t i = 0; i < pair_count && count < TSI_MOST_ROW_ADVICE; i++) {
        self.advice = &advice[count];
        self.text = texts[count];
        count += explain(&self, pairs[i]);
    }
    report->arena.failed |= scratch.failed;
    tsi_arena_free(&scratch);
    return count;
}
