/* The strongly connected parts of a graph's explicit edges joined with its conflicts, each of which leads from the node
 * declared first. Two nodes share a part only if explicit edges contradict the declared order.
 *
 * Sorting the uses by object lines up each object's in the declared order. A read follows the write before it, and a
 * write follows the reads since, or that write if there are none. Every other conflict is a path of these.
 *
 * Tarjan's search then follows the edges backwards, so it finishes a part after all those that lead to it. It tries
 * nodes and their predecessors in the declared order. The parts therefore stay close to that order, and their numbers
 * do not depend on the addresses of objects. Here a node is known by its index in the declared order. */
#include "graph/order.h"
#include "graph/radix.h"

#include <string.h>

#define NONE UINT32_MAX

enum { INDEX_BITS = 32 };

typedef struct edge_list {
    ts_graph_node *const *nodes;
    tsi_ties ties;
    tsi_keyed *edges; /* The key is the target's index and then the source's. The number is the source's. */
    size_t count;
} edge_list;

typedef struct vertex {
    size_t next_edge;
    tsi_position visit;  /* Counts from 1 in the order of the search. 0 until it is reached. */
    tsi_position lowest; /* the earliest visit that it leads back to, among the nodes that have no part yet */
    tsi_position caller; /* the node from which the search reached it */
    tsi_position below;  /* the next on the stack */
    bool has_part;
} vertex;

typedef struct search {
    const edge_list *list;
    vertex *vertices;
    tsi_position top; /* of the stack of nodes that have been reached and have no part yet */
    tsi_position visits;
    size_t parts;
} search;

/* ---- Listing the edges ---- */

static void list_edge(edge_list *list, size_t from, size_t to)
{
    list->edges[list->count++] = (tsi_keyed){.key = (uint64_t)to << INDEX_BITS | from, .number = from};
}

static size_t target_of(const tsi_keyed *edge) { return (size_t)(edge->key >> INDEX_BITS); }

static void list_explicit_edges(edge_list *list, size_t node_count)
{
    for (size_t to = 0; to < node_count; to++) {
        TSI_LIST_EACH(edge, &list->nodes[to]->incoming) {
            list_edge(list, TSI_CONTAINER(edge, tsi_explicit_edge, among_incoming)->from->scratch, to);
        }
    }
}

static tsi_keyed use_of(size_t node, const tsi_link *link)
{
    return (tsi_keyed){.key = (uintptr_t)link->object, .number = 2 * node + (link->mode == TS_MODE_WRITE)};
}

static size_t user_of(const tsi_keyed *use) { return use->number / 2; }

static bool is_write(const tsi_keyed *use) { return use->number % 2 == 1; }

static void list_conflict(edge_list *list, const tsi_keyed *earlier, const tsi_keyed *later)
{
    const size_t first = user_of(earlier);
    const size_t second = user_of(later);
    list_edge(list, first, second);
    if (list->ties == TSI_TIES_BOTH_WAYS && list->nodes[first]->phase == list->nodes[second]->phase) {
        list_edge(list, second, first);
    }
}

/* A write conflicts with the uses on either side of it, as far as the next write. */
static void list_conflicts_of_write(edge_list *list, const tsi_keyed *uses, size_t count, size_t write)
{
    const uint64_t object = uses[write].key;
    for (size_t i = write; i > 0 && uses[i - 1].key == object && !is_write(&uses[i - 1]); i--) {
        list_conflict(list, &uses[i - 1], &uses[write]);
    }
    for (size_t i = write + 1; i < count && uses[i].key == object; i++) {
        if (!is_write(&uses[i]) || i == write + 1) {
            list_conflict(list, &uses[write], &uses[i]);
        }
        if (is_write(&uses[i])) {
            break;
        }
    }
}

static bool list_conflicts(edge_list *list, size_t node_count, size_t use_count)
{
    tsi_keyed *uses = tsi_keyed_allocate(use_count);
    if (!uses) {
        return false;
    }
    size_t count = 0;
    for (size_t node = 0; node < node_count; node++) {
        for (size_t link = 0; link < list->nodes[node]->link_count; link++) {
            uses[count++] = use_of(node, &list->nodes[node]->turn.links[link]);
        }
    }
    tsi_keyed_sort(uses, count);
    for (size_t i = 0; i < count; i++) {
        if (is_write(&uses[i])) {
            list_conflicts_of_write(list, uses, count, i);
        }
    }
    tsi_free(tsi_thread_self()->cache, uses);
    return true;
}

/* ---- Searching ---- */

static void reach(search *self, tsi_position node, tsi_position caller)
{
    vertex *reached = &self->vertices[node];
    reached->visit = reached->lowest = ++self->visits;
    reached->caller = caller;
    reached->below = self->top;
    self->top = node;
}

/* NONE once they have all been taken. */
static tsi_position take_predecessor(const search *self, tsi_position node)
{
    size_t *next = &self->vertices[node].next_edge;
    if (*next == self->list->count || target_of(&self->list->edges[*next]) != node) {
        return NONE;
    }
    return (tsi_position)self->list->edges[(*next)++].number;
}

static void lead_back_to(vertex *from, tsi_position visit)
{
    from->lowest = visit < from->lowest ? visit : from->lowest;
}

/* The part is the stack down to `root`. */
static void finish_part(search *self, tsi_position root)
{
    while (!self->vertices[root].has_part) {
        self->list->nodes[self->top]->scratch = self->parts;
        self->vertices[self->top].has_part = true;
        self->top = self->vertices[self->top].below;
    }
    self->parts++;
}

/* Returns the node to go back to. */
static tsi_position leave(search *self, tsi_position node)
{
    const vertex *left = &self->vertices[node];
    if (left->lowest == left->visit) {
        finish_part(self, node);
    } else {
        lead_back_to(&self->vertices[left->caller], left->lowest);
    }
    return left->caller;
}

static void search_from(search *self, tsi_position node)
{
    reach(self, node, NONE);
    while (node != NONE) {
        const tsi_position next = take_predecessor(self, node);
        if (next == NONE) {
            node = leave(self, node);
        } else if (self->vertices[next].visit == 0) {
            reach(self, next, node);
            node = next;
        } else if (!self->vertices[next].has_part) {
            lead_back_to(&self->vertices[node], self->vertices[next].visit);
        }
    }
}

static bool number_parts(const edge_list *list, size_t node_count)
{
    vertex *vertices = tsi_block_allocate(tsi_thread_self()->cache, node_count * sizeof *vertices);
    if (!vertices) {
        return false;
    }
    memset(vertices, 0, node_count * sizeof *vertices);
    tsi_keyed_sort(list->edges, list->count);
    for (size_t edge = list->count; edge-- > 0;) {
        vertices[target_of(&list->edges[edge])].next_edge = edge;
    }
    search self = {.list = list, .vertices = vertices, .top = NONE};
    for (tsi_position node = 0; node < node_count; node++) {
        if (vertices[node].visit == 0) {
            search_from(&self, node);
        }
    }
    tsi_free(tsi_thread_self()->cache, vertices);
    return true;
}

bool tsi_graph_find_parts(const ts_graph *graph, ts_graph_node *const *nodes, tsi_ties ties)
{
    const size_t use_count = graph->link_count;
    for (size_t i = 0; i < graph->node_count; i++) {
        nodes[i]->scratch = i;
    }
    const uint64_t edges_per_use = ties == TSI_TIES_BOTH_WAYS ? 4 : 2;
    edge_list list = {nodes, ties, tsi_keyed_allocate(graph->explicit_edge_count + edges_per_use * use_count), 0};
    if (!list.edges) {
        return false;
    }
    list_explicit_edges(&list, graph->node_count);
    const bool found = list_conflicts(&list, graph->node_count, use_count) && number_parts(&list, graph->node_count);
    tsi_free(tsi_thread_self()->cache, list.edges);
    return found;
}
