/* Copying a compiled graph's nodes, uses, edges and names. */
#include "base/sort.h"
#include "trace/recording.h"

#include "graph/graph.h"

#include <stdlib.h>
#include <string.h>

typedef struct object_use {
    const ts_guarded *object;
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
    for (size_t i = 0, name = 0; i < shape->use_count; i++) {
        if (i == 0 || sorted[i].object != sorted[i - 1].object) {
            name = add_name(shape, sorted[i].object->name, sorted[i].object->site);
        }
        shape->uses[sorted[i].use].object = name;
    }
}

static void add_uses(tsi_shape *shape, const ts_graph *graph, object_use *uses)
{
    size_t use = 0;
    for (size_t i = 0; i < shape->node_count; i++) {
        const ts_graph_node *node = graph->plan.order[i];
        shape->nodes[i].first_use = use;
        shape->nodes[i].priority = node->priority;
        for (size_t link = 0; link < node->link_count; link++, use++) {
            shape->uses[use].mode = node->turn.links[link].mode;
            uses[use] = (object_use){node->turn.links[link].object, use};
        }
    }
    shape->nodes[shape->node_count].first_use = use;
    size_t declared = 0;
    TSI_LIST_EACH(in_graph, &graph->nodes) {
        shape->nodes[declared++].declared_nth = tsi_node_at(in_graph)->position;
    }
}

/* `uses` is still by node, and one node's are in address order. */
static size_t find_use(const tsi_shape *shape, const object_use *uses, size_t node, const ts_guarded *object)
{
    const size_t first = shape->nodes[node].first_use;
    const object_use key = {object, 0};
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

static void take_arrays(tsi_shape *shape, tsi_arena *arena)
{
    shape->nodes = TSI_TAKE(arena, tsi_shape_node, shape->node_count + 1);
    shape->uses = TSI_TAKE(arena, tsi_shape_use, shape->use_count);
    shape->edges = TSI_TAKE(arena, tsi_shape_edge, shape->edge_count);
}

void tsi_shape_capture(tsi_shape *shape, const ts_graph *graph, tsi_arena *arena)
{
    *shape = (tsi_shape){
        .node_count = graph->node_count,
        .use_count = graph->link_count,
        .edge_count = graph->plan.edge_count,
        .first_come = graph->plan.first_come,
    };
    take_arrays(shape, arena);
    tsi_arena scratch = {0};
    object_use *uses = TSI_TAKE(&scratch, object_use, shape->use_count);
    arena->failed |= scratch.failed;
    if (!arena->failed) {
        add_uses(shape, graph, uses);
        add_edges(shape, &graph->plan, uses);
        sort_uses(uses, shape->use_count);
        add_names(shape, graph, uses);
        shape->text = TSI_TAKE(arena, char, shape->text_size);
        add_names(shape, graph, uses);
    }
    tsi_arena_free(&scratch);
}

void tsi_shape_copy(tsi_shape *copy, const tsi_shape *shape, tsi_arena *arena)
{
    *copy = *shape;
    take_arrays(copy, arena);
    copy->text = TSI_TAKE(arena, char, shape->text_size);
    if (!arena->failed) {
        memcpy(copy->nodes, shape->nodes, (shape->node_count + 1) * sizeof *shape->nodes);
        memcpy(copy->uses, shape->uses, shape->use_count * sizeof *shape->uses);
        memcpy(copy->edges, shape->edges, shape->edge_count * sizeof *shape->edges);
        memcpy(copy->text, shape->text, shape->text_size);
    }
}
