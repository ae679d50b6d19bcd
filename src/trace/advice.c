/* Finding the changes that would shorten the frame.
 *
 * Only a change on the simulated path can shorten it, so the candidates are that path's heaviest nodes, the edges into
 * them, and those edges' objects. Each that ts allows is simulated alone. The number of candidates is fixed, so the
 * time stays in proportion to the graph. */
#include "trace/analysis.h"

#include "base/text.h"
#include "trace/words.h"

#include <string.h>

enum { MOST_STEPS = 16, MOST_ADVICE = 10, NAMES_SHOWN = 3 };

#define HOW_TO_VERSION \
    "read the front of a Versioned, to which the last writer stages it (TS_STAGES), and end the frame with " \
    "ts_graph_add_publish"
#define HOW_TO_STAGE "declare TS_STAGES on a Deferred's recorder instead, and add a node with TS_COMMITS"

typedef struct adviser {
    const tsi_model *model;
    const tsi_shape *shape;
    tsi_network *network;
    tsi_simulator *simulator;
    unsigned workers;
    double interval;
    ts_trace_advice *advice; /* with room for one too many */
    char (*texts)[TSI_SENTENCES_SIZE];
    size_t count;
} adviser;

static tsi_quoted quote_node(const adviser *self, size_t node)
{
    return tsi_quote(tsi_shape_node_name(self->shape, node));
}

static ts_trace_advice advice_for(ts_trace_remedy remedy, size_t node, double gain)
{
    return (ts_trace_advice){.remedy = remedy, .gain = gain, .node = node, .predecessor = TS_TRACE_NO_NODE};
}

/* Simulates the changes made so far, and undoes them. */
static double gain_of_changes(const adviser *self)
{
    const double gain = self->interval - tsi_simulate(self->simulator, self->workers, self->shape->runs_in_flight);
    tsi_network_undo_changes(self->network);
    return gain;
}

/* Keeps the advice if it is among the best. A gain under 2% may be no more than the luck of a schedule. */
static TSI_PRINTF(3, 4) void offer(adviser *self, ts_trace_advice advice, const char *format, ...)
{
    if (advice.gain <= 0.02 * self->interval) {
        return;
    }
    size_t place = self->count;
    for (; place > 0 && self->advice[place - 1].gain < advice.gain; place--) {
        self->advice[place] = self->advice[place - 1];
        memcpy(self->texts[place], self->texts[place - 1], TSI_SENTENCES_SIZE);
    }
    self->advice[place] = advice;
    self->texts[place][0] = '\0';
    va_list arguments;
    va_start(arguments, format);
    tsi_text_append_list(self->texts[place], TSI_SENTENCES_SIZE, format, arguments);
    va_end(arguments);
    self->count += self->count < MOST_ADVICE;
}

/* ---- Edges ---- */

/* What to add to advice that has the object's writers stage. */
static const char *note_on_staging(const tsi_shape *shape, size_t object)
{
    for (const tsi_shape_use *use = shape->uses; use < shape->uses + shape->use_count; use++) {
        if (use->object == object && tsi_declared_mode(use) == TS_MODE_WRITE_EACH) {
            return " In place of TS_WRITE_EACH, the recorder must be parallel, and sorted with the item as the key.";
        }
    }
    return "";
}

/* Such an edge is a wait only in the simulator. */
static bool is_within_a_row(const tsi_shape *shape, tsi_path_step at)
{
    const size_t row = shape->nodes[at.node].row;
    return at.cause == TSI_CAUSE_EDGE && row != TSI_NONE && row == shape->nodes[at.predecessor].row;
}

/* The edges between a step's two nodes. */
typedef struct cut {
    const tsi_shape_edge *first; /* NULL if they cannot all be cut */
    size_t reads, writes;        /* the later node's uses that they are over */
} cut;

/* Changes the later node's use behind each. An explicit edge says that the order is meant. */
static cut cut_edges(const adviser *self, tsi_path_step at)
{
    cut made = {0};
    const tsi_shape_edges into = tsi_edges_into(self->shape, at.node, at.cause == TSI_CAUSE_CONFLICT);
    for (const tsi_shape_edge *edge = into.begin; edge < into.end; edge++) {
        if (edge->from != at.predecessor) {
            continue;
        }
        if (edge->to_use == TSI_NONE || !tsi_may_change_use(self->shape, edge->to_use)) {
            tsi_network_undo_changes(self->network);
            return (cut){0};
        }
        tsi_network_change_use(self->network, edge->to_use);
        ++*(self->shape->uses[edge->to_use].mode == TS_MODE_READ ? &made.reads : &made.writes);
        made.first = made.first ? made.first : edge;
    }
    return made;
}

/* Returns the use that it would change, if any, and the gain. */
static const tsi_shape_use *advise_on_edge(adviser *self, tsi_path_step at, double *gain)
{
    const bool is_edge = at.cause == TSI_CAUSE_EDGE || at.cause == TSI_CAUSE_CONFLICT;
    const cut made = is_edge && !is_within_a_row(self->shape, at) ? cut_edges(self, at) : (cut){0};
    if (!made.first) {
        return NULL;
    }
    const tsi_shape_use *use = &self->shape->uses[made.first->to_use];
    const size_t more = made.reads + made.writes - 1;
    char others[48] = "";
    if (more > 0) {
        tsi_text_append(others, sizeof others, " and %zu more object%s", more, tsi_plural(more));
    }
    *gain = gain_of_changes(self);
    ts_trace_advice advice = advice_for(tsi_remedy_for(use), at.node, *gain);
    advice.predecessor = at.predecessor;
    advice.object = tsi_shape_object_name(self->shape, use->object);
    offer(self, advice, "%s waits for %s%s over %s (%s, then %s)%s.%s%s%s", quote_node(self, at.node).text,
          at.cause == TSI_CAUSE_CONFLICT ? "the last frame's " : "", quote_node(self, at.predecessor).text,
          tsi_quote(advice.object).text, tsi_mode_word(tsi_declared_mode(&self->shape->uses[made.first->from_use])),
          tsi_mode_word(tsi_declared_mode(use)), others,
          made.reads > 0 ? " Version the object, if the last frame's value will do: " HOW_TO_VERSION "." : "",
          made.writes > 0 ? " Stage the write, if it need not see the object: " HOW_TO_STAGE " after it." : "",
          made.reads > 0 || use->is_item_wise ? note_on_staging(self->shape, use->object) : "");
    return use;
}

/* Changes the object's uses that have that one's mode, where ts allows it, and returns how many. */
static size_t change_all_like(const adviser *self, const tsi_shape_use *example)
{
    size_t count = 0;
    for (size_t i = 0; i < self->shape->use_count; i++) {
        const tsi_shape_use *use = &self->shape->uses[i];
        if (use->object == example->object && use->mode == example->mode && tsi_may_change_use(self->shape, i)) {
            tsi_network_change_use(self->network, i);
            count++;
        }
    }
    return count;
}

/* One edge often hides behind its siblings, so try all of an object's readers, or all of its writers. */
static void advise_on_object(adviser *self, const tsi_shape_use *use, double gain_of_one)
{
    const size_t users = change_all_like(self, use);
    ts_trace_advice advice = advice_for(tsi_remedy_for(use), TS_TRACE_NO_NODE, gain_of_changes(self));
    advice.object = tsi_shape_object_name(self->shape, use->object);
    if (users < 2 || advice.gain < 1.25 * gain_of_one) {
        return;
    }
    if (advice.remedy == TS_REMEDY_VERSION) {
        offer(self, advice,
              "%zu nodes read %s. Version the object, if the last frame's value will do for them: " HOW_TO_VERSION
              ".%s",
              users, tsi_quote(advice.object).text, note_on_staging(self->shape, use->object));
    } else {
        offer(self, advice,
              "%zu nodes take turns to write %s. Stage their writes, if they need not see the object: " HOW_TO_STAGE
              " before its next use.%s",
              users, tsi_quote(advice.object).text, note_on_staging(self->shape, use->object));
    }
}

static void advise_on_edges(adviser *self, const tsi_path_step *steps, size_t step_count)
{
    const tsi_shape_use *uses[MOST_STEPS];
    double best[MOST_STEPS];
    size_t count = 0;
    for (size_t i = 0; i < step_count; i++) {
        double gain = 0;
        const tsi_shape_use *use = advise_on_edge(self, steps[i], &gain);
        size_t seen = 0;
        while (use && seen < count && (uses[seen]->object != use->object || uses[seen]->mode != use->mode)) {
            seen++;
        }
        if (use) {
            best[seen] = seen < count ? tsi_most(best[seen], gain) : gain;
            uses[seen] = use;
            count += seen == count;
        }
    }
    for (size_t i = 0; i < count; i++) {
        advise_on_object(self, uses[i], best[i]);
    }
}

/* ---- Nodes ---- */

static ts_trace_advice try_on_node(const adviser *self, ts_trace_remedy remedy, size_t node)
{
    tsi_network_change_node(self->network, remedy, node);
    return advice_for(remedy, node, gain_of_changes(self));
}

static void advise_on_splitting(adviser *self, size_t node)
{
    if (tsi_may_split(&self->shape->nodes[node])) {
        offer(self, try_on_node(self, TS_REMEDY_SPLIT, node),
              "%s runs for %s on one worker. Split its work with ts_parallel_for%s.", quote_node(self, node).text,
              tsi_time_text(self->model->costs[node].serial).text,
              self->shape->nodes[node].stages_alone ? ", and make its recorder parallel" : "");
    }
}

/* Only a node that may_migrate would set free has an avoidable wait. */
static void advise_on_migrating(adviser *self, size_t node)
{
    const double avoidable = self->model->costs[node].avoidable;
    if (avoidable > 0 && self->workers > 1) {
        offer(self, try_on_node(self, TS_REMEDY_MIGRATE, node),
              "%s waits %s for its own thread while another worker is idle. Set may_migrate, if it keeps no lock or "
              "thread-local across its waits.",
              quote_node(self, node).text, tsi_time_text(avoidable).text);
    }
}

static void advise_on_affinity(adviser *self, size_t node)
{
    const unsigned place = self->shape->nodes[node].place;
    const tsi_cost *cost = &self->model->costs[node];
    if (place != TS_AFFINITY_ANY) {
        offer(self, try_on_node(self, TS_REMEDY_ANY_THREAD, node),
              "%s takes %s of %s. Give it TS_AFFINITY_ANY, if it can run elsewhere.", quote_node(self, node).text,
              tsi_time_text(cost->serial + cost->spread).text, tsi_place_text(place).text);
    }
}

/* ---- Small nodes ---- */

typedef struct merger {
    size_t size;    /* the most nodes that become one */
    size_t count;   /* of the nodes that are merged */
    size_t largest; /* group */
    size_t named[NAMES_SHOWN];
    double gain;
} merger;

/* Dispatch is a fifth of its cost or more. */
static bool is_small(const adviser *self, size_t node)
{
    const tsi_cost *cost = &self->model->costs[node];
    return cost->dispatch > 0 && cost->serial + cost->spread + cost->blocked <= 4 * cost->dispatch;
}

static size_t end_of_group(const adviser *self, size_t first, size_t size)
{
    const tsi_shape_node *nodes = self->shape->nodes;
    size_t end = first + 1;
    while (end - first < size && end < self->shape->node_count && is_small(self, first) && is_small(self, end) &&
           tsi_may_merge(&nodes[first], &nodes[end])) {
        end++;
    }
    return end;
}

/* Only neighbours in the compiled order are merged, since no other node can have to run between them. */
static merger try_merging(const adviser *self, size_t size)
{
    merger made = {.size = size};
    for (size_t first = 0, end; first < self->shape->node_count; first = end) {
        end = end_of_group(self, first, size);
        if (end - first < 2) {
            continue;
        }
        tsi_network_merge(self->network, first, end - 1);
        made.largest = end - first > made.largest ? end - first : made.largest;
        for (size_t node = first; node < end; node++, made.count++) {
            if (made.count < NAMES_SHOWN) {
                made.named[made.count] = node;
            }
        }
    }
    made.gain = made.count > 0 ? gain_of_changes(self) : 0;
    return made;
}

/* Larger groups save more dispatch, but leave less to run in parallel. */
static void advise_on_merging(adviser *self)
{
    enum { LARGEST_GROUP = 64 };
    merger best = try_merging(self, 2);
    for (merger tried = best; tried.largest == tried.size && tried.size < LARGEST_GROUP;) {
        tried = try_merging(self, 2 * tried.size);
        best = tried.gain > best.gain ? tried : best;
    }
    if (best.count == 0) {
        return;
    }
    char names[NAMES_SHOWN * (sizeof(tsi_quoted) + 2)] = "";
    for (size_t i = 0; i < NAMES_SHOWN && i < best.count; i++) {
        tsi_text_append(names, sizeof names, "%s%s", i > 0 ? ", " : "", quote_node(self, best.named[i]).text);
    }
    offer(self, advice_for(TS_REMEDY_MERGE, TS_TRACE_NO_NODE, best.gain),
          "Dispatch takes %s a node, which is too much for %zu small ones (%s%s). Merge neighbours in the compiled "
          "order, up to %zu at a time, into one ts_graph_add with all of their uses.",
          tsi_time_text(self->model->costs[best.named[0]].dispatch).text, best.count, names,
          best.count > NAMES_SHOWN ? ", ..." : "", best.largest);
}

/* ---- Runs ---- */

static void advise_on_overlapping(adviser *self)
{
    unsigned runs = self->shape->runs_in_flight;
    double interval = self->interval;
    for (; runs < TS_MAX_RUNS_IN_FLIGHT; runs++) {
        const double with_one_more = tsi_simulate(self->simulator, self->workers, runs + 1);
        if (!tsi_overlap_pays(interval, with_one_more)) {
            break;
        }
        interval = with_one_more;
    }
    ts_trace_advice advice = advice_for(TS_REMEDY_OVERLAP, TS_TRACE_NO_NODE, self->interval - interval);
    advice.runs_in_flight = runs;
    offer(self, advice,
          "Frames could overlap more. Compile with runs_in_flight = %u, and keep that many going with "
          "ts_graph_run_async. Each then has a latency of %s.",
          runs, tsi_time_text(tsi_latency(interval, runs)).text);
}

/* ---- All of it ---- */

/* A step weighs what its two nodes do. */
static double weight_of(const adviser *self, tsi_path_step step)
{
    const tsi_cost *costs = self->model->costs;
    return tsi_duration_on(&costs[step.node], self->workers) +
           (step.predecessor == TSI_NONE ? 0 : tsi_duration_on(&costs[step.predecessor], self->workers));
}

static size_t choose_heaviest(const adviser *self, const tsi_path_step *path, size_t length,
                              tsi_path_step steps[MOST_STEPS + 1])
{
    size_t count = 0;
    for (const tsi_path_step *next = path; next < path + length; next++) {
        size_t place = count;
        for (; place > 0 && weight_of(self, steps[place - 1]) < weight_of(self, *next); place--) {
            steps[place] = steps[place - 1];
        }
        steps[place] = *next;
        count += count < MOST_STEPS;
    }
    return count;
}

void tsi_advise(tsi_report *report, const tsi_what_if *tools)
{
    ts_trace_report *shown = &report->shown;
    adviser self = {
        .model = &report->model,
        .shape = &report->model.shape,
        .network = tools->network,
        .simulator = tools->simulator,
        .workers = shown->advice_workers,
        .interval = tsi_simulate(tools->simulator, shown->advice_workers, shown->runs_in_flight),
        .advice = TSI_TAKE(&report->arena, ts_trace_advice, MOST_ADVICE + TSI_MOST_ROW_ADVICE),
        .texts = tsi_arena_take(&report->arena, MOST_ADVICE + TSI_MOST_ROW_ADVICE, TSI_SENTENCES_SIZE),
    };
    if (report->arena.failed) {
        return;
    }
    tsi_path_step steps[MOST_STEPS + 1];
    const size_t length = tsi_simulated_path(self.simulator, tools->steps);
    const size_t step_count = choose_heaviest(&self, tools->steps, length, steps);
    advise_on_edges(&self, steps, step_count);
    for (size_t i = 0; i < step_count; i++) {
        advise_on_splitting(&self, steps[i].node);
        advise_on_migrating(&self, steps[i].node);
        advise_on_affinity(&self, steps[i].node);
    }
    advise_on_merging(&self);
    advise_on_overlapping(&self);
    self.count += tsi_advise_on_rows(report, self.advice + self.count, self.texts + self.count);
    for (size_t i = 0; i < self.count; i++) {
        self.advice[i].text = self.texts[i];
    }
    shown->advice_makespan = self.interval;
    shown->advice = self.advice;
    shown->advice_count = self.count;
}
