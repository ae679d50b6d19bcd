/* Copying a compiled graph's nodes, uses, edges, rows and names. */
#include "base/sort.h"
#include "trace/recording.h"

#include "graph/each.h"

#include <stdlib.h>
#include <string.h>

typedef struct object_use {
    ts_guarded *object;
    size_t use;
} object_use;

static int by_object(const void *left, const void *right)
{
    const uintptr_t a = (uintptr_t)((const object_use *)left)->object;
    const uintptr_t b = (uintptr_t)((const object_use *)right)->object;
    return (a > b) - (a < b);
}

static bool lies_lower(const object_use *a, const object_use *b) { return by_object(a, b) < 0; }

TSI_DEFINE_SORT(sort_uses, object_use, lies_lower)

static bool is_first_use(const object_use *sorted, size_t i)
{
    return i == 0 || sorted[i].object != sorted[i - 1].object;
}

/* Until the shape has its text, this only measures. */
static size_t add_name(tsi_shape *shape, const char *name, ts_site site)
{
    const char *shown = *name || !site ? name : site;
    const size_t at = shape->text_size;
    if (shape->text) {
        tsi_name_store(shape->text + at, shown);
    }
    shape->text_size += tsi_name_size(shown);
    return at;
}

static void add_names(tsi_shape *shape, const ts_graph *graph, const object_use *sorted)
{
    shape->text_size = 0;
    add_name(shape, graph->name, graph->site);
    for (size_t i = 0; i < shape->node_count; i++) {
        shape->nodes[i].name = add_name(shape, graph->plan.order[i]->name, graph->plan.order[i]->site);
    }
    for (size_t i = 0; i < shape->use_count; i++) {
        if (is_first_use(sorted, i)) {
            tsi_shape_object *object = &shape->objects[shape->uses[sorted[i].use].object];
            object->name = add_name(shape, sorted[i].object->name, sorted[i].object->site);
        }
    }
}

/* Of the markers that nodes use, only a recorder's implies a read, which is of its journal's. */
static tsi_object_kind kind_of(ts_guarded *object)
{
    if (tsi_is_marker(object)) {
        return tsi_marker_of(object)->implied.mode == TS_MODE_READ ? TSI_OBJECT_RECORDER : TSI_OBJECT_JOURNAL;
    }
    if (object->write_mode == TSI_MODE_SWAP) {
        return TSI_OBJECT_VERSION;
    }
    return object->producer ? TSI_OBJECT_RESULT : object->value ? TSI_OBJECT_PLAIN : TSI_OBJECT_EMPTY;
}

static void add_objects(tsi_shape *shape, const object_use *sorted)
{
    for (size_t i = 0; i < shape->use_count; i++) {
        if (is_first_use(sorted, i)) {
            shape->objects[shape->object_count++].kind = kind_of(sorted[i].object);
        }
        shape->uses[sorted[i].use].object = shape->object_count - 1;
    }
}

static bool writes_any(const ts_graph_node *node, tsi_object_kind kind)
{
    for (const tsi_link *link = node->turn.links; link < node->turn.links + node->link_count; link++) {
        if (link->mode == TS_MODE_WRITE && kind_of(link->object) == kind) {
            return true;
        }
    }
    return false;
}

static tsi_shape_use use_of(const ts_graph_node *node, size_t index)
{
    const tsi_link *link = &node->turn.links[index];
    return (tsi_shape_use){.node = node->position,
                           .mode = link->mode,
                           .rank = index < node->turn.link_count ? tsi_links_top_rank(link, 1) : 0,
                           .is_item_wise = tsi_uses_item_wise(node, link->object)};
}

/* Leaves `uses` by node, and each node's in address order. */
static void add_nodes(tsi_shape *shape, const ts_graph *graph, object_use *uses)
{
    size_t use = 0;
    for (size_t i = 0; i < shape->node_count; i++) {
        const ts_graph_node *node = graph->plan.order[i];
        shape->nodes[i] = (tsi_shape_node){
            .first_use = use,
            .row = tsi_row_of(node) ? (size_t)(tsi_row_of(node) - graph->plan.rows) : TSI_NONE,
            .priority = node->priority,
            .place = node->placement.place,
            .has_predicate = node->enabled != NULL,
            .has_result = node->result_object != NULL,
            .has_stack_size = tsi_placement_stack(node->placement) > 0,
            .publishes = writes_any(node, TSI_OBJECT_VERSION),
            .commits = writes_any(node, TSI_OBJECT_JOURNAL),
            .stages_alone = writes_any(node, TSI_OBJECT_RECORDER),
        };
        for (size_t link = 0; link < node->link_count; link++, use++) {
            shape->uses[use] = use_of(node, link);
            uses[use] = (object_use){node->turn.links[link].object, use};
        }
        sort_uses(uses + shape->nodes[i].first_use, node->link_count);
    }
    shape->nodes[shape->node_count].first_use = use;
    size_t declared = 0;
    TSI_LIST_EACH(in_graph, &graph->nodes) {
        shape->nodes[declared++].declared_nth = tsi_node_at(in_graph)->position;
    }
}

static size_t find_use(const tsi_shape *shape, const object_use *uses, size_t node, const ts_guarded *object)
{
    const size_t first = shape->nodes[node].first_use;
    const object_use key = {(ts_guarded *)object, 0};
    const object_use *found =
        bsearch(&key, uses + first, shape->nodes[node + 1].first_use - first, sizeof key, by_object);
    return found ? found->use : TSI_NONE;
}

static void add_edges(tsi_shape *shape, const tsi_plan *plan, const object_use *uses)
{
    for (size_t node = 0, i = 0; node < shape->node_count; node++) {
        for (; i < plan->edge_count && plan->edges[i].to == node; i++) {
            const tsi_edge *edge = &plan->edges[i];
            const size_t from = edge->from;
            shape->edges[i] = (tsi_shape_edge){from, node, find_use(shape, uses, from, edge->object),
                                               find_use(shape, uses, node, edge->object)};
        }
        shape->nodes[node + 1].first_edge = i;
    }
}

/* `sorted` has been through add_objects. */
static void add_items(tsi_shape *shape, const tsi_plan *plan, const object_use *sorted)
{
    for (size_t i = 0; i < shape->node_count; i++) {
        const tsi_each *each = plan->order[i]->each;
        const object_use key = {each ? (ts_guarded *)each->items : NULL, 0};
        const object_use *found = each ? bsearch(&key, sorted, shape->use_count, sizeof key, by_object) : NULL;
        shape->nodes[i].items = found ? shape->uses[found->use].object : TSI_NONE;
    }
}

static void add_rows(tsi_shape *shape, const tsi_plan *plan, tsi_arena *arena)
{
    shape->row_starts = TSI_TAKE(arena, size_t, shape->row_count + 1);
    for (size_t row = 0; shape->row_starts && row < shape->row_count; row++) {
        shape->row_starts[row + 1] = shape->row_starts[row] + plan->rows[row].count;
    }
    shape->members = shape->row_starts ? TSI_TAKE(arena, size_t, shape->row_starts[shape->row_count]) : NULL;
    for (size_t row = 0; shape->members && row < shape->row_count; row++) {
        for (size_t place = 0; place < plan->rows[row].count; place++) {
            shape->members[shape->row_starts[row] + place] = plan->rows[row].nodes[place]->position;
        }
    }
}

void tsi_shape_capture(tsi_shape *shape, const ts_graph *graph, tsi_arena *arena)
{
    *shape = (tsi_shape){
        .node_count = graph->node_count,
        .use_count = graph->link_count,
        .edge_count = graph->plan.edge_count,
        .row_count = graph->plan.row_count,
        .runs_in_flight = graph->plan.runs_in_flight,
        .first_come = graph->plan.first_come,
    };
    shape->nodes = TSI_TAKE(arena, tsi_shape_node, shape->node_count + 1);
    shape->objects = TSI_TAKE(arena, tsi_shape_object, shape->use_count);
    shape->uses = TSI_TAKE(arena, tsi_shape_use, shape->use_count);
    shape->edges = TSI_TAKE(arena, tsi_shape_edge, shape->edge_count);
    tsi_arena scratch = {0};
    object_use *uses = TSI_TAKE(&scratch, object_use, shape->use_count);
    arena->failed |= scratch.failed;
    if (!arena->failed) {
        add_nodes(shape, graph, uses);
        add_edges(shape, &graph->plan, uses);
        sort_uses(uses, shape->use_count);
        add_objects(shape, uses);
        add_items(shape, &graph->plan, uses);
        add_rows(shape, &graph->plan, arena);
        add_names(shape, graph, uses);
        shape->text = TSI_TAKE(arena, char, shape->text_size);
        add_names(shape, graph, uses);
        tsi_shape_carry(shape, arena);
    }
    tsi_arena_free(&scratch);
}

static void *duplicate(tsi_arena *arena, const void *array, size_t count, size_t size)
{
    void *copy = tsi_arena_take(arena, count, size);
    return copy ? memcpy(copy, array, count * size) : NULL;
}

void tsi_shape_copy(tsi_shape *copy, const tsi_shape *shape, tsi_arena *arena)
{
    *copy = *shape;
    copy->nodes = duplicate(arena, shape->nodes, shape->node_count + 1, sizeof *shape->nodes);
    copy->objects = duplicate(arena, shape->objects, shape->object_count, sizeof *shape->objects);
    copy->uses = duplicate(arena, shape->uses, shape->use_count, sizeof *shape->uses);
    copy->edges = duplicate(arena, shape->edges, shape->edge_count, sizeof *shape->edges);
    copy->carried = duplicate(arena, shape->carried, shape->carried_count, sizeof *shape->carried);
    copy->members = duplicate(arena, shape->members, shape->row_starts[shape->row_count], sizeof *shape->members);
    copy->row_starts = duplicate(arena, shape->row_starts, shape->row_count + 1, sizeof *shape->row_starts);
    copy->text = duplicate(arena, shape->text, shape->text_size, 1);
}
