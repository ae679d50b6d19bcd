/* Making changes to a model, and turning it into vertices and arcs.
 *
 * Versioning or staging takes one use away from its node and gives it to a stand-in that costs nothing, so the other
 * users of the object keep their order. A writer's stand-in commits what was staged, and therefore follows the writer.
 *
 * Where runs overlap, a node also waits for some of the run before: those that it conflicts with, and those that it
 * reaches by explicit edges. The second kind could take quadratically many arcs. So a node with an explicit successor
 * has a tail, which follows those successors or their tails, and the node waits for that.
 *
 * The changes bring conflicts of their own between runs. A node stages only once the commit of the run before is over,
 * and a node reads a versioned object only once the run before has published it. */
#include "trace/network.h"

#include <string.h>

typedef struct tsi_network_node {
    tsi_cost cost;
    unsigned place;
    size_t host; /* the node that it has been merged into, or itself */
    size_t vertex;
    size_t tail; /* its own vertex if it has no explicit successor */
} network_node;

typedef struct tsi_network_use {
    bool is_moved;
    size_t vertex; /* its node's, or its stand-in */
} network_use;

/* Each field is TSI_NONE until it is known. */
typedef struct tsi_network_object {
    size_t last_write; /* a use */
    size_t commit;     /* the vertex that applies the staged writes being visited */
    size_t publish;    /* the vertex that gives versioned reads their next value */
} network_object;

tsi_network *tsi_network_create(const tsi_model *model, tsi_arena *arena)
{
    const tsi_shape *shape = &model->shape;
    const size_t parts = shape->node_count + shape->use_count + shape->object_count;
    const size_t vertex_room = 1 + parts + shape->node_count;
    const tsi_network made = {
        .model = model,
        .vertices = TSI_TAKE(arena, tsi_vertex, vertex_room),
        .arcs = TSI_TAKE(arena, tsi_arc, 2 * (parts + shape->edge_count) + shape->carried_count),
        .vertex_room = vertex_room,
        .nodes = TSI_TAKE(arena, network_node, shape->node_count),
        .uses = TSI_TAKE(arena, network_use, shape->use_count),
        .objects = TSI_TAKE(arena, network_object, shape->object_count),
    };
    tsi_network *self = TSI_TAKE(arena, tsi_network, 1);
    if (self) {
        *self = made;
        tsi_network_undo_changes(self);
    }
    return self;
}

/* ---- Changes ---- */

void tsi_network_undo_changes(tsi_network *self)
{
    const tsi_model *model = self->model;
    for (size_t i = 0; i < model->shape.node_count; i++) {
        self->nodes[i] = (network_node){.cost = model->costs[i], .place = model->shape.nodes[i].place, .host = i};
    }
    memset(self->uses, 0, model->shape.use_count * sizeof *self->uses);
    self->connected_laps = 0;
}

/* Adds work to the cost's loop. */
static void add_spread(tsi_cost *cost, double work, double width)
{
    const double path = cost->spread / cost->width + work / width;
    cost->spread += work;
    cost->width = path > 0 ? tsi_most(cost->spread / path, 1) : 1;
}

static void split(tsi_cost *cost)
{
    add_spread(cost, cost->serial, TS_MAX_WORKERS);
    cost->serial = 0;
}

void tsi_network_change_node(tsi_network *self, ts_trace_remedy remedy, size_t node)
{
    tsi_cost *cost = &self->nodes[node].cost;
    if (remedy == TS_REMEDY_SPLIT) {
        split(cost);
    } else if (remedy == TS_REMEDY_MERGE) {
        cost->dispatch = 0;
    } else if (remedy == TS_REMEDY_MIGRATE) {
        cost->blocked -= cost->avoidable;
        cost->avoidable = 0;
    } else {
        const tsi_shape_node *declared = &self->model->shape.nodes[node];
        self->nodes[node].place = TS_AFFINITY_ANY;
        if (declared->items != TSI_NONE && declared->row == TSI_NONE && !declared->has_stack_size) {
            split(cost); /* only the affinity made it one call */
        }
    }
    self->connected_laps = 0;
}

void tsi_network_change_use(tsi_network *self, size_t use)
{
    self->uses[use].is_moved = true;
    self->connected_laps = 0;
}

void tsi_network_merge(tsi_network *self, size_t first, size_t last)
{
    tsi_cost *sum = &self->nodes[first].cost;
    for (network_node *node = &self->nodes[first + 1]; node <= &self->nodes[last]; node++) {
        node->host = first;
        sum->serial += node->cost.serial;
        sum->blocked += node->cost.blocked;
        add_spread(sum, node->cost.spread, node->cost.width);
    }
    self->connected_laps = 0;
}

/* ---- Within a run ---- */

static size_t add_vertex(tsi_network *self)
{
    self->vertices[self->vertex_count] = (tsi_vertex){.node = TSI_NONE, .first_arc = {TSI_NONE, TSI_NONE}};
    return self->vertex_count++;
}

static void add_arc(tsi_network *self, size_t from, size_t to, tsi_lap lap)
{
    if (from != to) {
        self->arcs[self->arc_count] = (tsi_arc){to, self->vertices[from].first_arc[lap]};
        self->vertices[from].first_arc[lap] = self->arc_count++;
        self->vertices[to].predecessors[lap]++;
    }
}

static network_node *host_of(const tsi_network *self, size_t node) { return &self->nodes[self->nodes[node].host]; }

static void add_node(tsi_network *self, size_t index)
{
    const tsi_shape *shape = &self->model->shape;
    network_node *host = host_of(self, index);
    if (host == &self->nodes[index]) {
        host->vertex = host->tail = add_vertex(self);
        tsi_vertex *own = &self->vertices[host->vertex];
        own->cost = &host->cost;
        own->node = index;
        own->priority = shape->nodes[index].priority;
        own->place = host->place;
    }
    for (size_t i = shape->nodes[index].first_use; i < shape->nodes[index + 1].first_use; i++) {
        network_use *use = &self->uses[i];
        use->vertex = use->is_moved ? add_vertex(self) : host->vertex;
        if (shape->uses[i].mode != TS_MODE_READ) {
            add_arc(self, host->vertex, use->vertex, TSI_SAME_RUN);
        }
    }
}

static size_t end_of_edge(const tsi_network *self, size_t node, size_t use)
{
    return use == TSI_NONE ? host_of(self, node)->vertex : self->uses[use].vertex;
}

static void add_edges(tsi_network *self, const tsi_shape_edge *edges, size_t count, tsi_lap lap)
{
    for (const tsi_shape_edge *edge = edges; edge < edges + count; edge++) {
        add_arc(self, end_of_edge(self, edge->from, edge->from_use), end_of_edge(self, edge->to, edge->to_use), lap);
    }
}

/* ---- Between runs ---- */

/* Edges are sorted by their ends, so going backwards a node has its tail before its predecessors ask for that. */
static void add_tails(tsi_network *self)
{
    const tsi_shape *shape = &self->model->shape;
    for (size_t i = shape->edge_count; i-- > 0;) {
        network_node *from = host_of(self, shape->edges[i].from);
        const network_node *to = host_of(self, shape->edges[i].to);
        if (shape->edges[i].to_use != TSI_NONE || from == to) {
            continue;
        }
        if (from->tail == from->vertex) {
            from->tail = add_vertex(self);
            add_arc(self, from->tail, from->vertex, TSI_NEXT_RUN);
        }
        add_arc(self, to->tail, from->tail, TSI_SAME_RUN);
    }
}

/* Staged writes with no other use between them share the commit after the last. */
static void add_commits(tsi_network *self)
{
    const tsi_shape *shape = &self->model->shape;
    for (size_t i = 0; i < shape->object_count; i++) {
        self->objects[i] = (network_object){TSI_NONE, TSI_NONE, TSI_NONE};
    }
    for (size_t i = shape->use_count; i-- > 0;) {
        const tsi_shape_use *use = &shape->uses[i];
        network_object *object = &self->objects[use->object];
        if (use->mode != TS_MODE_READ && object->last_write == TSI_NONE) {
            object->last_write = i;
        }
        if (!self->uses[i].is_moved) {
            object->commit = TSI_NONE;
        } else if (use->mode != TS_MODE_READ) {
            object->commit = object->commit == TSI_NONE ? self->uses[i].vertex : object->commit;
            add_arc(self, object->commit, host_of(self, use->node)->vertex, TSI_NEXT_RUN);
        }
    }
}

static void surround(tsi_network *self, size_t publish, size_t vertex)
{
    add_arc(self, vertex, publish, TSI_SAME_RUN);
    add_arc(self, publish, vertex, TSI_NEXT_RUN);
}

/* An object's last writer stages the next version, and a node at the end of the run publishes it. */
static void add_publishes(tsi_network *self)
{
    const tsi_shape *shape = &self->model->shape;
    for (size_t i = 0; i < shape->use_count; i++) {
        const tsi_shape_use *use = &shape->uses[i];
        network_object *object = &self->objects[use->object];
        if (!self->uses[i].is_moved || use->mode != TS_MODE_READ || object->last_write == TSI_NONE) {
            continue;
        }
        if (object->publish == TSI_NONE) {
            object->publish = add_vertex(self);
            surround(self, object->publish, self->uses[object->last_write].vertex);
        }
        surround(self, object->publish, host_of(self, use->node)->vertex);
    }
}

void tsi_network_connect(tsi_network *self, bool overlaps)
{
    const tsi_shape *shape = &self->model->shape;
    if (self->connected_laps == 1U + overlaps) {
        return;
    }
    self->connected_laps = 1U + overlaps;
    self->vertex_count = self->arc_count = 0;
    add_vertex(self);
    for (size_t i = 0; i < shape->node_count; i++) {
        add_node(self, i);
    }
    add_edges(self, shape->edges, shape->edge_count, TSI_SAME_RUN);
    if (overlaps) {
        add_edges(self, shape->carried, shape->carried_count, TSI_NEXT_RUN);
        add_tails(self);
        add_commits(self);
        add_publishes(self);
    }
}
