/* Replaying a model on any number of workers.
 *
 * A free worker takes the ready node of the highest priority and, among those, the one with the
 * longest remaining path. With no such node it joins a loop and stays until that ends. A loop is
 * fluid: its workers drain it together, up to its width.
 *
 * Versioning or staging takes one use away from its node and gives it to a stand-in that costs nothing,
 * so the other users of the object keep their order. A writer's stand-in applies what was staged, and
 * therefore follows the writer. Nodes and stand-ins are the vertices, numbered so that edges go up. */
#include "trace/analysis.h"

#include <string.h>

/* ---- A heap of vertices, the least key first ---- */

typedef struct entry {
    double key;
    size_t vertex;
} entry;

typedef struct heap {
    entry *entries;
    size_t *places; /* by vertex */
    size_t count;
} heap;

static bool precedes(entry a, entry b) { return a.key < b.key || (a.key == b.key && a.vertex < b.vertex); }

static void put(heap *self, size_t place, entry value)
{
    self->entries[place] = value;
    self->places[value.vertex] = place;
}

static void rise(heap *self, size_t place, entry value)
{
    for (; place > 0 && precedes(value, self->entries[(place - 1) / 2]); place = (place - 1) / 2) {
        put(self, place, self->entries[(place - 1) / 2]);
    }
    put(self, place, value);
}

static void push(heap *self, size_t vertex, double key) { rise(self, self->count++, (entry){key, vertex}); }

/* Moves the hole down to a leaf, and fills it with the last entry. */
static entry pop(heap *self)
{
    const entry first = self->entries[0];
    size_t hole = 0;
    self->count--;
    for (size_t child = 1; child < self->count; hole = child, child = 2 * hole + 1) {
        child += child + 1 < self->count && precedes(self->entries[child + 1], self->entries[child]);
        put(self, hole, self->entries[child]);
    }
    rise(self, hole, self->entries[self->count]);
    return first;
}

/* ---- The graph, with its changes ---- */

typedef enum phase { WAITING, SERIAL, SPREAD, BLOCKED, DONE } phase;

typedef struct vertex {
    const tsi_cost *cost; /* NULL for a stand-in */
    ts_priority priority;
    size_t first_arc; /* or TSI_NONE */
    size_t predecessors;

    double onward; /* the longest path that starts with it */
    double key;
    size_t unfinished;
    size_t latest;
    phase phase;
    unsigned workers;
} vertex;

typedef struct arc {
    size_t to;
    size_t next;
} arc;

struct tsi_simulator {
    const tsi_model *model;
    tsi_cost *costs;
    bool *moved; /* by use */
    bool connected;

    size_t *node_vertices, *use_vertices;
    vertex *vertices;
    arc *arcs;
    size_t vertex_count, arc_count;

    heap ready, loops, events;
    double now;
    unsigned idle;
    unsigned awake; /* of those, the ones that became so just now */
    size_t last;
};

static heap take_heap(tsi_arena *arena, size_t room)
{
    return (heap){TSI_TAKE(arena, entry, room), TSI_TAKE(arena, size_t, room), 0};
}

tsi_simulator *tsi_simulator_create(const tsi_model *model, tsi_arena *arena)
{
    const tsi_shape *shape = &model->shape;
    const size_t most_vertices = shape->node_count + shape->use_count;
    const tsi_simulator parts = {
        .model = model,
        .costs = TSI_TAKE(arena, tsi_cost, shape->node_count),
        .moved = TSI_TAKE(arena, bool, shape->use_count),
        .node_vertices = TSI_TAKE(arena, size_t, shape->node_count),
        .use_vertices = TSI_TAKE(arena, size_t, shape->use_count),
        .vertices = TSI_TAKE(arena, vertex, most_vertices),
        .arcs = TSI_TAKE(arena, arc, shape->edge_count + shape->use_count),
        .ready = take_heap(arena, most_vertices),
        .loops = take_heap(arena, most_vertices),
        .events = take_heap(arena, most_vertices),
    };
    tsi_simulator *self = TSI_TAKE(arena, tsi_simulator, 1);
    if (self) {
        *self = parts;
        tsi_simulator_undo_changes(self);
    }
    return self;
}

void tsi_simulator_undo_changes(tsi_simulator *self)
{
    memcpy(self->costs, self->model->costs, self->model->shape.node_count * sizeof *self->costs);
    memset(self->moved, 0, self->model->shape.use_count * sizeof *self->moved);
    self->connected = false;
}

static void split(tsi_cost *cost)
{
    const double path = cost->spread / cost->width + cost->serial / TS_MAX_WORKERS;
    cost->spread += cost->serial;
    cost->serial = 0;
    cost->width = path > 0 ? cost->spread / path : 1;
}

static size_t change_node(tsi_simulator *self, ts_trace_remedy remedy, size_t node, size_t object)
{
    if (remedy == TS_REMEDY_SPLIT) {
        split(&self->costs[node]);
        return 1;
    }
    if (remedy == TS_REMEDY_MERGE) {
        self->costs[node].dispatch = 0;
        return 1;
    }
    if (remedy == TS_REMEDY_MIGRATE) {
        self->costs[node].blocked -= self->costs[node].avoidable;
        self->costs[node].avoidable = 0;
        return 1;
    }
    const tsi_shape *shape = &self->model->shape;
    for (size_t i = shape->nodes[node].first_use; i < shape->nodes[node + 1].first_use; i++) {
        if (shape->uses[i].object == object && (shape->uses[i].mode == TS_MODE_READ) == (remedy == TS_REMEDY_VERSION)) {
            self->moved[i] = true;
            self->connected = false;
            return 1;
        }
    }
    return 0;
}

size_t tsi_simulator_change(tsi_simulator *self, ts_trace_remedy remedy, size_t node, size_t object)
{
    if (node != TSI_NONE) {
        return change_node(self, remedy, node, object);
    }
    size_t places = 0;
    for (size_t i = 0; i < self->model->shape.node_count; i++) {
        places += change_node(self, remedy, i, object);
    }
    return places;
}

static size_t add_vertex(tsi_simulator *self, const tsi_cost *cost, ts_priority priority)
{
    self->vertices[self->vertex_count] = (vertex){.cost = cost, .priority = priority, .first_arc = TSI_NONE};
    return self->vertex_count++;
}

static void add_arc(tsi_simulator *self, size_t from, size_t to)
{
    self->arcs[self->arc_count] = (arc){to, self->vertices[from].first_arc};
    self->vertices[from].first_arc = self->arc_count++;
    self->vertices[to].predecessors++;
}

static size_t end_of_edge(const tsi_simulator *self, size_t node, size_t use)
{
    return use == TSI_NONE ? self->node_vertices[node] : self->use_vertices[use];
}

static void connect_vertices(tsi_simulator *self)
{
    const tsi_shape *shape = &self->model->shape;
    self->vertex_count = self->arc_count = 0;
    for (size_t node = 0; node < shape->node_count; node++) {
        const size_t own = self->node_vertices[node] =
            add_vertex(self, &self->costs[node], shape->nodes[node].priority);
        for (size_t use = shape->nodes[node].first_use; use < shape->nodes[node + 1].first_use; use++) {
            self->use_vertices[use] = self->moved[use] ? add_vertex(self, NULL, TS_PRIORITY_DEFAULT) : own;
            if (self->moved[use] && shape->uses[use].mode != TS_MODE_READ) {
                add_arc(self, own, self->use_vertices[use]);
            }
        }
    }
    for (const tsi_shape_edge *edge = shape->edges; edge < shape->edges + shape->edge_count; edge++) {
        add_arc(self, end_of_edge(self, edge->from, edge->from_use), end_of_edge(self, edge->to, edge->to_use));
    }
    self->connected = true;
}

/* Gives each vertex a key that puts priority first, and then the longer remaining path. Ties, and so
 * all nodes of a first-come graph, go in the compiled order. */
static void assign_keys(tsi_simulator *self, unsigned workers)
{
    double longest = 0;
    for (size_t i = self->vertex_count; i-- > 0;) {
        vertex *one = &self->vertices[i];
        one->onward = 0;
        for (size_t out = one->first_arc; out != TSI_NONE; out = self->arcs[out].next) {
            one->onward = tsi_most(one->onward, self->vertices[self->arcs[out].to].onward);
        }
        one->onward += one->cost && !self->model->shape.first_come ? tsi_duration_on(one->cost, workers) : 0;
        longest = tsi_most(longest, one->onward);
    }
    for (vertex *one = self->vertices; one < self->vertices + self->vertex_count; one++) {
        one->key = (double)one->priority * (longest + 1) - one->onward;
    }
}

/* ---- Events ---- */

static void make_ready(tsi_simulator *self, size_t index)
{
    vertex *one = &self->vertices[index];
    if (one->cost) {
        push(&self->ready, index, one->key);
    } else {
        one->phase = BLOCKED;
        push(&self->events, index, self->now);
    }
}

static void finish(tsi_simulator *self, size_t index)
{
    self->vertices[index].phase = DONE;
    self->last = index;
    for (size_t out = self->vertices[index].first_arc; out != TSI_NONE; out = self->arcs[out].next) {
        vertex *successor = &self->vertices[self->arcs[out].to];
        if (--successor->unfinished == 0) {
            successor->latest = index;
            make_ready(self, self->arcs[out].to);
        }
    }
}

static void end_phase(tsi_simulator *self, size_t index)
{
    vertex *one = &self->vertices[index];
    if (one->phase == SERIAL && one->cost->spread > 0) {
        one->phase = SPREAD;
        push(&self->events, index, self->now + one->cost->spread);
        push(&self->loops, index, one->key);
        return;
    }
    self->idle += one->workers;
    self->awake += one->workers;
    one->workers = 0;
    if (one->phase != BLOCKED && one->cost->blocked > 0) {
        one->phase = BLOCKED;
        push(&self->events, index, self->now + one->cost->blocked);
    } else {
        finish(self, index);
    }
}

/* Returns how long the worker takes to notice. */
static double take_worker(tsi_simulator *self, vertex *one)
{
    const bool awake = self->awake > 0;
    self->awake -= awake;
    self->idle--;
    one->workers++;
    return awake ? 0 : self->model->pick_up;
}

static void start_node(tsi_simulator *self, size_t index)
{
    vertex *one = &self->vertices[index];
    one->phase = SERIAL;
    push(&self->events, index, self->now + take_worker(self, one) + one->cost->dispatch + one->cost->serial);
}

/* False if the loop is over, is at its width, or would end before the help could pay. */
static bool join_loop(tsi_simulator *self, size_t index)
{
    vertex *one = &self->vertices[index];
    if (one->phase != SPREAD) {
        return false;
    }
    const size_t place = self->events.places[index];
    const double time_left = self->events.entries[place].key - self->now;
    const double work_left = time_left * tsi_least(one->workers, one->cost->width) + self->model->pick_up;
    const double with_help = work_left / tsi_least(one->workers + 1, one->cost->width);
    if (with_help >= time_left || one->workers >= one->cost->width) {
        return false;
    }
    take_worker(self, one);
    rise(&self->events, place, (entry){self->now + with_help, index});
    return true;
}

/* That of the heap's first vertex; lower than any if it has none. */
static unsigned first_priority(const tsi_simulator *self, const heap *waiting)
{
    return waiting->count > 0 ? (unsigned)self->vertices[waiting->entries[0].vertex].priority : TS_PRIORITY_LOW + 1U;
}

static void employ_workers(tsi_simulator *self)
{
    while (self->idle > 0 && self->ready.count + self->loops.count > 0) {
        if (first_priority(self, &self->ready) <= first_priority(self, &self->loops)) {
            start_node(self, pop(&self->ready).vertex);
        } else if (!join_loop(self, self->loops.entries[0].vertex)) {
            pop(&self->loops);
        }
    }
    self->awake = 0;
}

double tsi_simulate(tsi_simulator *self, unsigned workers)
{
    if (!self->connected) {
        connect_vertices(self);
    }
    assign_keys(self, workers);
    self->now = 0;
    self->idle = workers;
    self->awake = 1;
    self->last = TSI_NONE;
    self->loops.count = 0;
    for (size_t i = 0; i < self->vertex_count; i++) {
        vertex *one = &self->vertices[i];
        one->unfinished = one->predecessors;
        one->latest = TSI_NONE;
        one->phase = WAITING;
        if (one->unfinished == 0) {
            make_ready(self, i);
        }
    }
    while (self->events.count + self->ready.count > 0) {
        /* All that ends at one moment does so before any worker chooses. */
        if (self->events.count == 0 || self->events.entries[0].key > self->now) {
            employ_workers(self);
        }
        const entry event = pop(&self->events);
        self->now = event.key;
        end_phase(self, event.vertex);
    }
    return self->model->fixed + self->now;
}

size_t tsi_simulated_latest(const tsi_simulator *self, size_t node)
{
    return node == TSI_NONE ? self->last : self->vertices[node].latest;
}
