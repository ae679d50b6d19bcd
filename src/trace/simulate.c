/* Replaying a network on any number of workers, with any number of runs in flight.
 *
 * A free worker takes the ready node of the highest priority, of the oldest run, and with the longest remaining path.
 * With no such node it joins a loop and stays until that ends. A loop is fluid: its threads drain it together, up to
 * its width. Each node of a row is a loop of its own, but threads start on it at no cost as often as it was fused.
 *
 * A node with an affinity first queues at its station: the main thread, the background pool, or one worker's thread. A
 * station serves by priority, and then in the order of arrival. The first two have threads of their own. The third only
 * keeps its nodes apart, and each then needs a worker like any other.
 *
 * A run starts as soon as there is room for it. A vertex never overlaps itself, so it has one state, and only the
 * counts of unfinished predecessors are kept by run. Those are a ring: a row for each run in flight, and one for the
 * next.
 *
 * The main thread is there whenever a node needs it. If the trace found it away for part of each frame, that is not
 * replayed, but no frame is shorter than the absence and the thread's work together. */
#include "trace/agenda.h"
#include "trace/network.h"

#include <string.h>

enum { MOST_ROWS = TS_MAX_RUNS_IN_FLIGHT + 2, MOST_STATIONS = TS_AFFINITY_WORKER + TS_MAX_WORKERS };

typedef enum phase { WAITING, SERIAL, SPREAD, BLOCKED } phase;

/* What a vertex waited for last. */
typedef struct delay {
    size_t vertex; /* or TSI_NONE */
    tsi_cause cause;
} delay;

/* Of a vertex, in the latest run in which it has become ready. */
typedef struct state {
    double onward; /* the longest path within a run that starts with it */
    double ready_at;
    delay waited;
    delay finished_after; /* `waited`, in the latest run in which it has finished */
    size_t next_in_line;
    size_t step; /* its place in the path being read, or TSI_NONE */
    phase phase;
    unsigned run;
    unsigned threads; /* that work on it */
    bool is_among_loops;
} state;

typedef struct line {
    size_t first, last; /* `first` is TSI_NONE if it is empty */
} line;

typedef struct station {
    line lines[TS_PRIORITY_LOW]; /* by priority, the highest first */
    unsigned free;               /* threads */
    size_t left_by;              /* the last vertex to give one back, or TSI_NONE */
    double left_at;
    struct station *next_due;
    bool is_due; /* it has changed since it last served */
} station;

struct tsi_simulator {
    tsi_network *network;
    state *states;
    uint32_t *unfinished;   /* by row, then by vertex */
    size_t left[MOST_ROWS]; /* the vertices of each row's run that have yet to finish */
    station *stations;      /* by place */
    station *due;
    tsi_agenda ready, loops, events;

    unsigned workers, runs_in_flight;
    unsigned runs, ended; /* to simulate, and so far */
    double longest;       /* path */
    double now;
    unsigned idle;
    unsigned awake; /* of those, the ones that became so just now */
    size_t last;    /* the vertex that ended the latest run */
};

tsi_simulator *tsi_simulator_create(tsi_network *network, tsi_arena *arena)
{
    const size_t nodes = network->model->shape.node_count, vertices = network->vertex_room;
    const tsi_simulator made = {
        .network = network,
        .states = TSI_TAKE(arena, state, vertices),
        .unfinished = TSI_TAKE(arena, uint32_t, MOST_ROWS *vertices),
        .stations = TSI_TAKE(arena, station, MOST_STATIONS),
        .ready = tsi_agenda_take(arena, nodes, vertices),
        .loops = tsi_agenda_take(arena, nodes, vertices),
        .events = tsi_agenda_take(arena, vertices, vertices),
    };
    tsi_simulator *self = TSI_TAKE(arena, tsi_simulator, 1);
    if (self) {
        *self = made;
    }
    return self;
}

static const tsi_vertex *vertex_at(const tsi_simulator *self, size_t index) { return &self->network->vertices[index]; }

/* Ties, and so all nodes of one run of a first-come graph, go in the compiled order. */
static double key_of(const tsi_simulator *self, size_t index)
{
    const state *one = &self->states[index];
    const unsigned rank = (unsigned)vertex_at(self, index)->priority * (self->runs + MOST_ROWS) + one->run;
    return rank * (self->longest + 1) - one->onward;
}

/* ---- Stations ---- */

static bool has_own_thread(const tsi_vertex *vertex)
{
    return vertex->place == TS_AFFINITY_MAIN || vertex->place == TS_AFFINITY_BACKGROUND;
}

/* On fewer workers than a node names, the numbers wrap round. */
static station *station_of(const tsi_simulator *self, const tsi_vertex *vertex)
{
    const unsigned place = vertex->place;
    return &self->stations[has_own_thread(vertex) ? place
                                                  : TS_AFFINITY_WORKER + (place - TS_AFFINITY_WORKER) % self->workers];
}

static void make_due(tsi_simulator *self, station *at)
{
    if (!at->is_due) {
        at->is_due = true;
        at->next_due = self->due;
        self->due = at;
    }
}

static void join_line(tsi_simulator *self, size_t index)
{
    station *at = station_of(self, vertex_at(self, index));
    line *queue = &at->lines[vertex_at(self, index)->priority - TS_PRIORITY_HIGH];
    *(queue->first == TSI_NONE ? &queue->first : &self->states[queue->last].next_in_line) = index;
    queue->last = index;
    self->states[index].next_in_line = TSI_NONE;
    make_due(self, at);
}

static void leave_station(tsi_simulator *self, size_t index)
{
    station *at = station_of(self, vertex_at(self, index));
    at->free++;
    at->left_by = index;
    at->left_at = self->now;
    make_due(self, at);
}

static double pick_up_of(const tsi_simulator *self, size_t index)
{
    return self->network->model->pick_up * (1 - vertex_at(self, index)->cost->joined);
}

static void start_node(tsi_simulator *self, size_t index, bool is_awake)
{
    const tsi_cost *cost = vertex_at(self, index)->cost;
    const double pick_up = is_awake ? 0 : pick_up_of(self, index);
    self->states[index].phase = SERIAL;
    self->states[index].threads = 1;
    tsi_agenda_push(&self->events, index, self->now + pick_up + cost->dispatch + cost->serial);
}

static void admit(tsi_simulator *self, station *at, size_t index)
{
    state *one = &self->states[index];
    at->free--;
    if (one->ready_at < self->now) {
        one->waited = (delay){at->left_by, TSI_CAUSE_THREAD};
    }
    if (has_own_thread(vertex_at(self, index))) {
        start_node(self, index, at->left_at >= self->now);
    } else {
        tsi_agenda_push(&self->ready, index, key_of(self, index));
    }
}

static void serve_stations(tsi_simulator *self)
{
    for (; self->due; self->due = self->due->next_due) {
        station *at = self->due;
        at->is_due = false;
        for (line *queue = at->lines; queue < at->lines + TS_PRIORITY_LOW; queue++) {
            for (; at->free > 0 && queue->first != TSI_NONE; queue->first = self->states[queue->first].next_in_line) {
                admit(self, at, queue->first);
            }
        }
    }
}

/* ---- Workers ---- */

/* Returns whether it is awake. */
static bool take_worker(tsi_simulator *self)
{
    const bool is_awake = self->awake > 0;
    self->awake -= is_awake;
    self->idle--;
    return is_awake;
}

/* False if the loop is over, is at its width, or would end before the help could pay. */
static bool join_loop(tsi_simulator *self, size_t index)
{
    state *one = &self->states[index];
    if (one->phase != SPREAD) {
        return false;
    }
    const double width = vertex_at(self, index)->cost->width;
    const size_t place = self->events.places[index];
    const double time_left = self->events.entries[place].key - self->now;
    const double work_left = time_left * tsi_least(one->threads, width) + pick_up_of(self, index);
    const double with_help = work_left / tsi_least(one->threads + 1, width);
    if (with_help >= time_left || one->threads >= width) {
        return false;
    }
    take_worker(self);
    one->threads++;
    tsi_agenda_rise(&self->events, place, (tsi_agenda_entry){self->now + with_help, index});
    return true;
}

/* That of the agenda's first vertex; lower than any if it has none. */
static unsigned first_priority(const tsi_simulator *self, const tsi_agenda *waiting)
{
    return waiting->count > 0 ? (unsigned)vertex_at(self, waiting->entries[0].vertex)->priority : TS_PRIORITY_LOW + 1U;
}

static void employ_workers(tsi_simulator *self)
{
    while (self->idle > 0 && self->ready.count + self->loops.count > 0) {
        if (first_priority(self, &self->ready) <= first_priority(self, &self->loops)) {
            start_node(self, tsi_agenda_pop(&self->ready).vertex, take_worker(self));
        } else if (!join_loop(self, self->loops.entries[0].vertex)) {
            self->states[tsi_agenda_pop(&self->loops).vertex].is_among_loops = false;
        }
    }
    self->awake = 0;
}

/* ---- Runs ---- */

static size_t row_of(const tsi_simulator *self, unsigned run) { return run % (self->runs_in_flight + 1); }

static uint32_t *counts_of(const tsi_simulator *self, unsigned run)
{
    return self->unfinished + row_of(self, run) * self->network->vertex_count;
}

static void make_ready(tsi_simulator *self, size_t index)
{
    const tsi_vertex *vertex = vertex_at(self, index);
    self->states[index].ready_at = self->now;
    if (!vertex->cost) {
        self->states[index].phase = BLOCKED;
        tsi_agenda_push(&self->events, index,
                        self->now + (index == TSI_START_VERTEX ? self->network->model->fixed : 0));
    } else if (vertex->place == TS_AFFINITY_ANY) {
        tsi_agenda_push(&self->ready, index, key_of(self, index));
    } else {
        join_line(self, index);
    }
}

static void count_down(tsi_simulator *self, size_t index, unsigned run, size_t from, tsi_cause cause)
{
    if (--counts_of(self, run)[index] == 0) {
        state *one = &self->states[index];
        one->run = run;
        one->waited = (delay){from, cause};
        make_ready(self, index);
    }
}

/* A vertex with no predecessor in its run waits for the start, and the start for its run to be let in. */
static void set_counts(tsi_simulator *self, unsigned run)
{
    uint32_t *counts = counts_of(self, run);
    for (size_t i = 0; i < self->network->vertex_count; i++) {
        const uint32_t *predecessors = vertex_at(self, i)->predecessors;
        counts[i] = predecessors[TSI_SAME_RUN] > 0 ? predecessors[TSI_SAME_RUN] : 1;
        counts[i] += run > 0 ? predecessors[TSI_NEXT_RUN] + 1 : 0;
    }
    self->left[row_of(self, run)] = self->network->vertex_count;
}

static void let_in(tsi_simulator *self, unsigned run)
{
    if (self->runs_in_flight > 1) {
        set_counts(self, run + 1);
    }
    count_down(self, TSI_START_VERTEX, run, self->last, TSI_CAUSE_START);
}

/* The thread that starts a run is awake, and helps. */
static void release_roots(tsi_simulator *self, unsigned run)
{
    self->awake += self->awake < self->idle;
    for (size_t i = TSI_START_VERTEX + 1; i < self->network->vertex_count; i++) {
        if (vertex_at(self, i)->predecessors[TSI_SAME_RUN] == 0) {
            count_down(self, i, run, TSI_START_VERTEX, TSI_CAUSE_START);
        }
    }
}

static void release(tsi_simulator *self, size_t index, unsigned run, tsi_lap lap, tsi_cause cause)
{
    const tsi_arc *arcs = self->network->arcs;
    for (size_t out = vertex_at(self, index)->first_arc[lap]; out != TSI_NONE; out = arcs[out].next) {
        count_down(self, arcs[out].to, run + lap, index, cause);
    }
}

static void finish(tsi_simulator *self, size_t index)
{
    const unsigned run = self->states[index].run;
    self->states[index].phase = WAITING;
    self->states[index].finished_after = self->states[index].waited;
    if (index == TSI_START_VERTEX) {
        release_roots(self, run);
    }
    release(self, index, run, TSI_SAME_RUN, TSI_CAUSE_EDGE);
    if (self->runs_in_flight > 1) {
        release(self, index, run, TSI_NEXT_RUN, vertex_at(self, index)->cost ? TSI_CAUSE_CONFLICT : TSI_CAUSE_REACH);
        count_down(self, index, run + 1, index, TSI_CAUSE_ITSELF);
    }
    if (--self->left[row_of(self, run)] == 0) {
        self->last = index;
        if (++self->ended < self->runs) {
            let_in(self, run + self->runs_in_flight);
        }
    }
}

/* A background thread's loops get no help. */
static void start_loop(tsi_simulator *self, size_t index)
{
    state *one = &self->states[index];
    one->phase = SPREAD;
    tsi_agenda_push(&self->events, index, self->now + vertex_at(self, index)->cost->spread);
    if (!one->is_among_loops && vertex_at(self, index)->place != TS_AFFINITY_BACKGROUND) {
        one->is_among_loops = true;
        tsi_agenda_push(&self->loops, index, key_of(self, index));
    }
}

static void give_threads_back(tsi_simulator *self, size_t index)
{
    const tsi_vertex *vertex = vertex_at(self, index);
    const unsigned workers = self->states[index].threads - has_own_thread(vertex);
    self->idle += workers;
    self->awake += workers;
    if (vertex->place != TS_AFFINITY_ANY) {
        leave_station(self, index);
    }
}

static void end_phase(tsi_simulator *self, size_t index)
{
    state *one = &self->states[index];
    const tsi_cost *cost = vertex_at(self, index)->cost;
    if (one->phase == BLOCKED) {
        finish(self, index);
    } else if (one->phase == SERIAL && cost->spread > 0) {
        start_loop(self, index);
    } else {
        give_threads_back(self, index);
        if (cost->blocked > 0) {
            one->phase = BLOCKED;
            tsi_agenda_push(&self->events, index, self->now + cost->blocked);
        } else {
            finish(self, index);
        }
    }
}

/* ---- A simulation ---- */

static void reset_states(tsi_simulator *self)
{
    const tsi_network *network = self->network;
    for (size_t i = 0; i < network->vertex_count; i++) {
        self->states[i] = (state){.step = TSI_NONE};
    }
    self->longest = 0;
    for (size_t i = network->vertex_count; i-- > 0 && !network->model->shape.first_come;) {
        const tsi_vertex *vertex = vertex_at(self, i);
        double onward = 0;
        for (size_t out = vertex->first_arc[TSI_SAME_RUN]; out != TSI_NONE; out = network->arcs[out].next) {
            onward = tsi_most(onward, self->states[network->arcs[out].to].onward);
        }
        self->states[i].onward = onward + (vertex->cost ? tsi_duration_on(vertex->cost, self->workers) : 0);
        self->longest = tsi_most(self->longest, self->states[i].onward);
    }
}

static void reset_threads(tsi_simulator *self)
{
    const tsi_model *model = self->network->model;
    const line empty = {TSI_NONE, TSI_NONE};
    for (unsigned place = TS_AFFINITY_MAIN; place < TS_AFFINITY_WORKER + self->workers; place++) {
        self->stations[place] = (station){.lines = {empty, empty, empty}, .free = 1, .left_by = TSI_NONE};
    }
    self->stations[TS_AFFINITY_BACKGROUND].free = model->background_workers;
    self->stations[TS_AFFINITY_MAIN].left_at = model->fixed; /* it starts the first run */
    self->due = NULL;
    self->idle = self->workers;
    self->awake = 0;
    self->ready.count = self->loops.count = self->events.count = 0;
}

/* Returns the time at which that many runs have ended. */
static double advance_to(tsi_simulator *self, unsigned ended)
{
    while (self->ended < ended) {
        /* All that ends at one moment does so before any thread chooses. */
        if (self->events.count == 0 || self->events.entries[0].key > self->now) {
            serve_stations(self);
            employ_workers(self);
        }
        const tsi_agenda_entry event = tsi_agenda_pop(&self->events);
        self->now = event.key;
        end_phase(self, event.vertex);
    }
    return self->now;
}

/* How many runs it takes to fill the pipeline; twice as many are then timed. Runs may end in bursts, so these are whole
 * rounds of the runs in flight. A graph of few nodes gets more, since one node is a larger part of its frame. */
static unsigned runs_to_settle(size_t node_count, unsigned runs_in_flight)
{
    enum { MOST_ROUNDS = 6, NODE_BUDGET = 1024 };
    const size_t rounds = 1 + NODE_BUDGET / ((node_count + 1) * runs_in_flight);
    return runs_in_flight * (rounds < MOST_ROUNDS ? (unsigned)rounds : MOST_ROUNDS);
}

static double shortest_interval(const tsi_simulator *self)
{
    const double absence = self->network->model->absence;
    double work = 0;
    for (size_t i = 0; absence > 0 && i < self->network->vertex_count; i++) {
        const tsi_vertex *vertex = vertex_at(self, i);
        work += vertex->cost && vertex->place == TS_AFFINITY_MAIN ? vertex->cost->dispatch + vertex->cost->serial : 0;
    }
    return absence + work;
}

double tsi_simulate(tsi_simulator *self, unsigned workers, unsigned runs_in_flight)
{
    const bool overlaps = runs_in_flight > 1;
    const unsigned settling = overlaps ? runs_to_settle(self->network->model->shape.node_count, runs_in_flight) : 0;
    const unsigned timed = overlaps ? 2 * settling : 1;
    tsi_network_connect(self->network, overlaps);
    self->workers = workers;
    self->runs_in_flight = runs_in_flight;
    self->runs = settling + timed;
    self->ended = 0;
    self->now = 0;
    self->last = TSI_NONE;
    reset_states(self);
    reset_threads(self);
    set_counts(self, 0);
    for (unsigned run = 0; run < runs_in_flight; run++) {
        let_in(self, run);
    }
    const double settled = advance_to(self, settling);
    return tsi_most((advance_to(self, self->runs) - settled) / timed, shortest_interval(self));
}

/* ---- Its path ---- */

/* The vertex itself if it is a node's, or else the node that it waited for; or TSI_NONE. */
static size_t node_behind(const tsi_simulator *self, size_t index)
{
    while (index != TSI_NONE && !vertex_at(self, index)->cost) {
        const delay waited = self->states[index].finished_after;
        index = waited.cause == TSI_CAUSE_ITSELF ? TSI_NONE : waited.vertex;
    }
    return index;
}

static tsi_path_step step_at(const tsi_simulator *self, size_t index, size_t behind)
{
    const size_t node = vertex_at(self, index)->node;
    const tsi_cause cause = self->states[index].finished_after.cause;
    return cause == TSI_CAUSE_START || behind == TSI_NONE ? (tsi_path_step){node, TSI_NONE, TSI_CAUSE_START}
                                                          : (tsi_path_step){node, vertex_at(self, behind)->node, cause};
}

size_t tsi_simulated_path(tsi_simulator *self, tsi_path_step *steps)
{
    size_t count = 0, index = node_behind(self, self->last);
    while (index != TSI_NONE && self->states[index].step == TSI_NONE) {
        const size_t behind = node_behind(self, self->states[index].finished_after.vertex);
        self->states[index].step = count;
        steps[count++] = step_at(self, index, behind);
        index = behind;
    }
    const size_t lead_in = index == TSI_NONE ? 0 : self->states[index].step;
    memmove(steps, steps + lead_in, (count - lead_in) * sizeof *steps);
    return count - lead_in;
}
