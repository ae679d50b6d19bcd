/* Naming what stops frames from overlapping further.
 *
 * If the caller started runs late, and that cost overlap, it is the caller. If one more run in flight would pay, it is
 * their number. Otherwise it is the main thread, the workers or one node, if that is nearly always busy; a main thread
 * that is away counts as busy. Otherwise the pace is set by a cycle of waits that leads from each run into the next,
 * and the obstacle is the step that crosses over. That cycle is read from the simulation with one more run, where it
 * cannot tie with the wait for room to start. */
#include "trace/analysis.h"

#include "base/text.h"
#include "trace/words.h"

typedef struct finder {
    const tsi_model *model;
    ts_trace_overlap *found;
    char *text;
} finder;

static TSI_PRINTF(3, 4) void conclude(const finder *self, ts_trace_obstacle obstacle, const char *format, ...)
{
    self->found->obstacle = obstacle;
    va_list arguments;
    va_start(arguments, format);
    tsi_text_append_list(self->text, TSI_SENTENCES_SIZE, format, arguments);
    va_end(arguments);
}

static tsi_quoted quote_node(const finder *self, size_t node)
{
    return tsi_quote(tsi_shape_node_name(&self->model->shape, node));
}

/* ---- Threads ---- */

typedef struct load {
    double main_thread, workers;
} load;

static load load_of(const tsi_model *model)
{
    load sum = {0};
    for (size_t i = 0; i < model->shape.node_count; i++) {
        const tsi_cost *cost = &model->costs[i];
        const unsigned place = model->shape.nodes[i].place;
        if (place != TS_AFFINITY_BACKGROUND) {
            *(place == TS_AFFINITY_MAIN ? &sum.main_thread : &sum.workers) += cost->dispatch + cost->serial;
            sum.workers += cost->spread;
        }
    }
    return sum;
}

static void blame_cores(const finder *self, unsigned workers)
{
    conclude(self, TS_OBSTACLE_CORES, "The cores: each frame has %s of work for %u worker%s.",
             tsi_time_text(load_of(self->model).workers).text, workers, tsi_plural(workers));
}

static void blame_main_thread(const finder *self)
{
    const tsi_figure work = tsi_time_text(load_of(self->model).main_thread);
    if (self->model->absence > 0) {
        conclude(
            self, TS_OBSTACLE_MAIN_THREAD,
            "The main thread: it is away from the graph for about %s of each frame, and then has %s of work for it "
            "alone. Shorten what it does outside ts, or move that to a node or a task.",
            tsi_time_text(self->model->absence).text, work.text);
    } else {
        conclude(self, TS_OBSTACLE_MAIN_THREAD, "The main thread: each frame has %s of work for it alone.", work.text);
    }
}

/* ---- The caller ---- */

/* The time per frame that late starts cost; 0 unless the overlap that they prevent would pay. Frames cannot come faster
 * than a lone run's makespan over the number that were in flight. Both that and the interval that it is compared with
 * are simulated, so the simulator's own error is not put down to the caller. */
static double lost_to_late_starts(const tsi_report *report, const tsi_what_if *tools)
{
    const ts_trace_report *shown = &report->shown;
    if (shown->runs_in_flight == 1 || report->late_start <= 0.05 * shown->runs_in_flight * shown->interval.median) {
        return 0;
    }
    const double as_started = tsi_simulate(tools->simulator, shown->advice_workers, 1) / report->in_flight;
    const double if_prompt = shown->advice_makespan;
    return tsi_overlap_pays(as_started, if_prompt) ? report->pause + as_started - if_prompt : 0;
}

static void blame_caller(const finder *self, const tsi_report *report, double lost)
{
    conclude(self, TS_OBSTACLE_LATE_START,
             "Runs start too late, which loses %s a frame: each begins %s after there is room for it, so %s of %u are "
             "in flight. The caller joins each run before it starts the next or is busy elsewhere, or an access with "
             "between_runs holds the next run back.",
             tsi_time_text(lost).text, tsi_time_text(report->late_start).text, tsi_decimal(report->in_flight, 1).text,
             report->shown.runs_in_flight);
}

/* ---- Steps ---- */

/* A derived edge between the two nodes, or NULL. */
static const tsi_shape_edge *find_conflict(const tsi_shape *shape, size_t from, size_t to)
{
    const tsi_shape_edges into = tsi_edges_into(shape, to, true);
    for (const tsi_shape_edge *edge = into.begin; edge < into.end; edge++) {
        if (edge->from == from) {
            return edge;
        }
    }
    return NULL;
}

static void blame_object(const finder *self, const tsi_shape_edge *edge)
{
    const tsi_shape *shape = &self->model->shape;
    const tsi_shape_use *use = &shape->uses[edge->to_use];
    static const char *const kinds[] = {
        [TSI_OBJECT_PLAIN] = "The object",      [TSI_OBJECT_EMPTY] = "The object",
        [TSI_OBJECT_RESULT] = "The result of",  [TSI_OBJECT_VERSION] = "The Versioned",
        [TSI_OBJECT_JOURNAL] = "Staging, with", [TSI_OBJECT_RECORDER] = "Staging, with",
    };
    self->found->object = tsi_shape_object_name(shape, use->object);
    conclude(self, TS_OBSTACLE_OBJECT, "%s %s: %s waits for the last frame's %s (%s, then %s).",
             kinds[shape->objects[use->object].kind], tsi_quote(self->found->object).text,
             quote_node(self, edge->to).text, quote_node(self, edge->from).text,
             tsi_mode_word(tsi_declared_mode(&shape->uses[edge->from_use])), tsi_mode_word(tsi_declared_mode(use)));
}

/* Reading a result adds an explicit edge that the user never wrote, so the result is named instead. */
static void blame_step(const finder *self, tsi_path_step step)
{
    const tsi_shape *shape = &self->model->shape;
    const tsi_shape_edge *conflict = find_conflict(shape, step.predecessor, step.node);
    const bool is_result = conflict && shape->objects[shape->uses[conflict->to_use].object].kind == TSI_OBJECT_RESULT;
    self->found->node = step.node;
    self->found->predecessor = step.predecessor;
    if (conflict && (step.cause == TSI_CAUSE_CONFLICT || (step.cause == TSI_CAUSE_REACH && is_result))) {
        blame_object(self, conflict);
    } else if (step.cause == TSI_CAUSE_THREAD) {
        conclude(self, TS_OBSTACLE_AFFINITY, "An affinity: %s waits for %s to leave %s.",
                 quote_node(self, step.node).text, quote_node(self, step.predecessor).text,
                 tsi_place_text(shape->nodes[step.node].place).text);
    } else if (step.cause == TSI_CAUSE_ITSELF) {
        conclude(self, TS_OBSTACLE_NODE, "The node %s, which never overlaps itself.", quote_node(self, step.node).text);
    } else {
        conclude(self, TS_OBSTACLE_EXPLICIT_EDGE,
                 "Explicit edges: they lead from %s to %s, so the first waits for the second in the last frame.",
                 quote_node(self, step.node).text, quote_node(self, step.predecessor).text);
    }
}

/* The step that says most about the cycle, or NULL if only a lack of workers can have made it. */
static const tsi_path_step *telling_step(const tsi_path_step *cycle, size_t length)
{
    static const int ranks[] = {
        [TSI_CAUSE_ITSELF] = 1, [TSI_CAUSE_THREAD] = 2, [TSI_CAUSE_REACH] = 3, [TSI_CAUSE_CONFLICT] = 4};
    const tsi_path_step *best = NULL;
    for (const tsi_path_step *step = cycle; step < cycle + length; step++) {
        best = ranks[step->cause] > (best ? ranks[best->cause] : 0) ? step : best;
    }
    return best;
}

/* Also gives the node, unless none takes any time. */
static double longest_duration(const tsi_model *model, unsigned workers, size_t *node)
{
    double longest = 0;
    for (size_t i = 0; i < model->shape.node_count; i++) {
        const double duration = tsi_duration_on(&model->costs[i], workers);
        if (duration > longest) {
            longest = duration;
            *node = i;
        }
    }
    return longest;
}

static void blame_cycle(const finder *self, const tsi_what_if *tools, unsigned workers)
{
    const tsi_path_step *step = telling_step(tools->steps, tsi_simulated_path(tools->simulator, tools->steps));
    if (!step) {
        blame_cores(self, workers);
    } else if (step->cause == TSI_CAUSE_THREAD && self->model->shape.nodes[step->node].place == TS_AFFINITY_MAIN) {
        blame_main_thread(self);
    } else {
        blame_step(self, *step);
    }
}

void tsi_find_obstacle(tsi_report *report, const tsi_what_if *tools)
{
    ts_trace_report *shown = &report->shown;
    const finder self = {&report->model, TSI_TAKE(&report->arena, ts_trace_overlap, 1),
                         TSI_TAKE(&report->arena, char, TSI_SENTENCES_SIZE)};
    if (report->arena.failed) {
        return;
    }
    *self.found = (ts_trace_overlap){.node = TS_TRACE_NO_NODE, .predecessor = TS_TRACE_NO_NODE, .text = self.text};
    shown->overlap = self.found;

    const unsigned workers = shown->advice_workers, runs = shown->runs_in_flight;
    const double lost = lost_to_late_starts(report, tools);
    const double with_one_more = tsi_simulate(tools->simulator, workers, runs + 1);
    size_t longest = TSI_NONE;
    const load busy = load_of(self.model);
    if (lost > 0) {
        blame_caller(&self, report, lost);
    } else if (tsi_overlap_pays(shown->advice_makespan, with_one_more)) {
        conclude(&self, TS_OBSTACLE_RUNS_IN_FLIGHT,
                 "runs_in_flight, which is %u: one more would make a frame every %s.", runs,
                 tsi_time_text(with_one_more).text);
    } else if (busy.main_thread + self.model->absence > 0.95 * with_one_more) {
        blame_main_thread(&self);
    } else if (busy.workers > 0.9 * workers * with_one_more) {
        blame_cores(&self, workers);
    } else if (longest_duration(self.model, workers, &longest) > 0.95 * with_one_more) {
        blame_step(&self, (tsi_path_step){longest, longest, TSI_CAUSE_ITSELF});
    } else {
        blame_cycle(&self, tools, workers);
    }
}
