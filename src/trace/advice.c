/* Finding the changes that would shorten the frame.
 *
 * Only a change on the simulated critical path can shorten it, so the candidates are that path's
 * heaviest nodes, the edges into them, and those edges' objects. Each is simulated alone. The number
 * of candidates is fixed, so the time stays in proportion to the graph. */
#include "trace/analysis.h"

#include "base/text.h"
#include "trace/words.h"

#include <string.h>

enum { MOST_STEPS = 16, MOST_ADVICE = 10, TEXT_SIZE = 640, NAMES_SHOWN = 3 };

typedef struct step {
    size_t node;
    size_t predecessor; /* or TSI_NONE */
    double weight;
} step;

typedef struct adviser {
    const tsi_model *model;
    tsi_simulator *simulator;
    unsigned workers;
    double makespan;
    ts_trace_advice *advice; /* with room for one too many */
    char (*texts)[TEXT_SIZE];
    size_t count;
} adviser;

typedef struct quoted {
    char text[100];
} quoted;

static quoted quote(const adviser *self, size_t name)
{
    quoted result = {"\""};
    tsi_text_append(result.text, sizeof result.text - 1, "%s", self->model->shape.text + name);
    tsi_text_append(result.text, sizeof result.text, "\"");
    return result;
}

static quoted quote_node(const adviser *self, size_t node) { return quote(self, self->model->shape.nodes[node].name); }

/* Simulates the changes made so far, and undoes them. */
static double gain_of_changes(const adviser *self)
{
    const double gain = self->makespan - tsi_simulate(self->simulator, self->workers);
    tsi_simulator_undo_changes(self->simulator);
    return gain;
}

/* Keeps the advice if it is among the best. A gain under 2% may be no more than the luck of a schedule. */
static TSI_PRINTF(3, 4) void offer(adviser *self, ts_trace_advice advice, const char *format, ...)
{
    if (advice.gain <= 0.02 * self->makespan) {
        return;
    }
    size_t place = self->count;
    for (; place > 0 && self->advice[place - 1].gain < advice.gain; place--) {
        self->advice[place] = self->advice[place - 1];
        memcpy(self->texts[place], self->texts[place - 1], TEXT_SIZE);
    }
    self->advice[place] = advice;
    self->texts[place][0] = '\0';
    va_list arguments;
    va_start(arguments, format);
    tsi_text_append_list(self->texts[place], TEXT_SIZE, format, arguments);
    va_end(arguments);
    self->count += self->count < MOST_ADVICE;
}

/* ---- Edges ---- */

static ts_trace_remedy remedy_for(const tsi_shape_use *use)
{
    return use->mode == TS_MODE_READ ? TS_REMEDY_VERSION : TS_REMEDY_STAGE;
}

/* Changes every use behind the step's edges, and returns the first of those and their number. There
 * are none if an explicit edge says that the order is meant. */
static const tsi_shape_edge *cut_edges(const adviser *self, step at, size_t *count)
{
    const tsi_shape *shape = &self->model->shape;
    const tsi_shape_edge *first = NULL;
    for (size_t i = shape->nodes[at.node].first_edge; i < shape->nodes[at.node + 1].first_edge; i++) {
        const tsi_shape_edge *edge = &shape->edges[i];
        if (edge->from == at.predecessor && edge->to_use == TSI_NONE) {
            tsi_simulator_undo_changes(self->simulator);
            return NULL;
        }
        if (edge->from == at.predecessor) {
            const tsi_shape_use *use = &shape->uses[edge->to_use];
            *count += tsi_simulator_change(self->simulator, remedy_for(use), at.node, use->object);
            first = first ? first : edge;
        }
    }
    return first;
}

/* Returns the use that it would change, if any, and the gain. */
static const tsi_shape_use *advise_on_edge(adviser *self, step at, double *gain)
{
    const tsi_shape *shape = &self->model->shape;
    size_t objects = 0;
    const tsi_shape_edge *edge = cut_edges(self, at, &objects);
    if (!edge) {
        return NULL;
    }
    const tsi_shape_use *use = &shape->uses[edge->to_use];
    char others[48] = "";
    if (objects > 1) {
        tsi_text_append(others, sizeof others, " and %zu more object%s", objects - 1, tsi_plural(objects - 1));
    }
    *gain = gain_of_changes(self);
    const ts_trace_advice advice = {remedy_for(use),           *gain, at.node, at.predecessor,
                                    shape->text + use->object, NULL,  {0}};
    offer(self, advice, "%s waits for %s over %s (%s, then %s)%s. %s", quote_node(self, at.node).text,
          quote_node(self, at.predecessor).text, quote(self, use->object).text,
          tsi_mode_word(shape->uses[edge->from_use].mode), tsi_mode_word(use->mode), others,
          advice.remedy == TS_REMEDY_VERSION ? "Version the object, if the last frame's value will do."
                                             : "Stage the write, if it need not see the object.");
    return use;
}

/* One edge often hides behind its siblings, so try all of an object's readers, or all of its writers. */
static void advise_on_object(adviser *self, const tsi_shape_use *use, double gain_of_one)
{
    const ts_trace_remedy remedy = remedy_for(use);
    const size_t users = tsi_simulator_change(self->simulator, remedy, TSI_NONE, use->object);
    const ts_trace_advice advice = {
        remedy, gain_of_changes(self), TS_TRACE_NO_NODE, TS_TRACE_NO_NODE, self->model->shape.text + use->object, NULL,
        {0}};
    if (users < 2 || advice.gain < 1.25 * gain_of_one) {
        return;
    }
    if (remedy == TS_REMEDY_VERSION) {
        offer(self, advice, "%zu nodes read %s. Version the object, if the last frame's value will do for them.", users,
              quote(self, use->object).text);
    } else {
        offer(self, advice, "%zu nodes take turns to write %s. Stage their writes, if they need not see the object.",
              users, quote(self, use->object).text);
    }
}

static void advise_on_edges(adviser *self, const step *steps, size_t step_count)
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

static void advise_on_splitting(adviser *self, size_t node)
{
    tsi_simulator_change(self->simulator, TS_REMEDY_SPLIT, node, TSI_NONE);
    offer(self, (ts_trace_advice){TS_REMEDY_SPLIT, gain_of_changes(self), node, TS_TRACE_NO_NODE, NULL, NULL, {0}},
          "%s runs for %s on one worker. Split it, or make it a parallel loop.", quote_node(self, node).text,
          tsi_time_text(self->model->costs[node].serial).text);
}

static void advise_on_migrating(adviser *self, size_t node)
{
    const double avoidable = self->model->costs[node].avoidable;
    if (avoidable > 0 && self->workers > 1) {
        tsi_simulator_change(self->simulator, TS_REMEDY_MIGRATE, node, TSI_NONE);
        offer(self,
              (ts_trace_advice){TS_REMEDY_MIGRATE, gain_of_changes(self), node, TS_TRACE_NO_NODE, NULL, NULL, {0}},
              "%s waits %s for its own thread while another worker is idle. Set may_migrate, if it keeps no lock or "
              "thread-local across its waits.",
              quote_node(self, node).text, tsi_time_text(avoidable).text);
    }
}

/* A node is too small if dispatch is a fifth of its cost or more. */
static void advise_on_merging(adviser *self)
{
    char names[NAMES_SHOWN * (sizeof(quoted) + 2)] = "";
    size_t count = 0;
    double dispatch = 0;
    for (size_t node = 0; node < self->model->shape.node_count; node++) {
        const tsi_cost *cost = &self->model->costs[node];
        if (cost->serial + cost->spread + cost->blocked <= 4 * cost->dispatch) {
            dispatch = cost->dispatch;
            count += tsi_simulator_change(self->simulator, TS_REMEDY_MERGE, node, TSI_NONE);
            if (count <= NAMES_SHOWN) {
                tsi_text_append(names, sizeof names, "%s%s", count > 1 ? ", " : "", quote_node(self, node).text);
            }
        }
    }
    const ts_trace_advice advice = {
        TS_REMEDY_MERGE, gain_of_changes(self), TS_TRACE_NO_NODE, TS_TRACE_NO_NODE, NULL, NULL, {0}};
    offer(self, advice, "Dispatch takes %s a node, which is too much for %zu small one%s (%s%s). Merge them.",
          tsi_time_text(dispatch).text, count, tsi_plural(count), names, count > NAMES_SHOWN ? ", ..." : "");
}

/* ---- All of it ---- */

/* The heaviest steps of the simulated path, where a step weighs what its two nodes do. */
static size_t choose_steps(const adviser *self, step steps[MOST_STEPS + 1])
{
    size_t count = 0;
    for (size_t node = tsi_simulated_latest(self->simulator, TSI_NONE); node != TSI_NONE;) {
        step next = {node, tsi_simulated_latest(self->simulator, node),
                     tsi_duration_on(&self->model->costs[node], self->workers)};
        if (next.predecessor != TSI_NONE) {
            next.weight += tsi_duration_on(&self->model->costs[next.predecessor], self->workers);
        }
        size_t place = count;
        for (; place > 0 && steps[place - 1].weight < next.weight; place--) {
            steps[place] = steps[place - 1];
        }
        steps[place] = next;
        count += count < MOST_STEPS;
        node = next.predecessor;
    }
    return count;
}

void tsi_advise(tsi_report *report, tsi_simulator *simulator)
{
    adviser self = {
        .model = &report->model,
        .simulator = simulator,
        .workers = report->shown.advice_workers,
        .makespan = tsi_simulate(simulator, report->shown.advice_workers),
        .advice = TSI_TAKE(&report->arena, ts_trace_advice, MOST_ADVICE + 1),
        .texts = tsi_arena_take(&report->arena, MOST_ADVICE + 1, TEXT_SIZE),
    };
    if (report->arena.failed) {
        return;
    }
    step steps[MOST_STEPS + 1];
    const size_t step_count = choose_steps(&self, steps);
    advise_on_edges(&self, steps, step_count);
    for (size_t i = 0; i < step_count; i++) {
        advise_on_splitting(&self, steps[i].node);
        advise_on_migrating(&self, steps[i].node);
    }
    advise_on_merging(&self);
    for (size_t i = 0; i < self.count; i++) {
        self.advice[i].text = self.texts[i];
    }
    report->shown.advice_makespan = self.makespan;
    report->shown.advice = self.advice;
    report->shown.advice_count = self.count;
}
