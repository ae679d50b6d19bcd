/* The order of a graph's nodes. The declared order is by phase, and then by the order of the adds. If every explicit
 * edge agrees with it, it is the order.
 *
 * Otherwise the nodes are sorted by their strongly connected parts, which parts.c finds. That satisfies every edge and
 * conflict between two parts. Within a part the explicit edges win: of the nodes whose explicit predecessors are all
 * placed, the one declared first comes next. Meanwhile a node's `scratch` counts those that are not yet placed. */
#include "graph/order.h"

#include "graph/radix.h"

#include <limits.h>

typedef struct ready_heap {
    ts_graph_node **nodes;
    size_t count;
} ready_heap;

static void push(ready_heap *heap, ts_graph_node *node)
{
    size_t at = heap->count++;
    for (; at > 0 && heap->nodes[(at - 1) / 2]->declared > node->declared; at = (at - 1) / 2) {
        heap->nodes[at] = heap->nodes[(at - 1) / 2];
    }
    heap->nodes[at] = node;
}

static ts_graph_node *pop(ready_heap *heap)
{
    ts_graph_node *first = heap->nodes[0];
    ts_graph_node *moved = heap->nodes[--heap->count];
    size_t at = 0;
    for (size_t child = 1; child < heap->count; at = child, child = 2 * at + 1) {
        child += child + 1 < heap->count && heap->nodes[child + 1]->declared < heap->nodes[child]->declared;
        if (moved->declared < heap->nodes[child]->declared) {
            break;
        }
        heap->nodes[at] = heap->nodes[child];
    }
    heap->nodes[at] = moved;
    return first;
}

/* ---- Cycles ---- */

/* A node that could not be placed always has a predecessor that could not be placed either. */
static ts_graph_node *unplaced_predecessor(const ts_graph_node *node)
{
    tsi_node *link = node->incoming.first;
    while (TSI_CONTAINER(link, tsi_explicit_edge, among_incoming)->from->scratch == 0) {
        link = link->next;
    }
    return TSI_CONTAINER(link, tsi_explicit_edge, among_incoming)->from;
}

static void append_name(char *text, size_t capacity, const ts_graph_node *node, const char *separator)
{
    if (*node->name) {
        tsi_text_append(text, capacity, "\"%s\"%s", node->name, separator);
    } else {
        tsi_text_append(text, capacity, "%s%s", tsi_node_label(node).text, separator);
    }
}

/* Walks back from an unplaced node until it meets its own trail. */
static TSI_COLD ts_status report_cycle(const ts_graph *graph, ts_graph_node **trail)
{
    ts_graph_node *node = tsi_node_at(graph->nodes.first);
    while (node->scratch == 0) {
        node = tsi_node_at(node->in_graph.next);
    }
    size_t length = 0;
    for (; node->position == SIZE_MAX; node = unplaced_predecessor(node)) {
        node->position = length;
        trail[length++] = node;
    }
    char path[TSI_MESSAGE_SIZE] = "";
    append_name(path, sizeof path, node, " -> ");
    for (size_t i = length; i-- > node->position;) {
        append_name(path, sizeof path, trail[i], i > node->position ? " -> " : "");
    }
    return TSI_ERROR(TS_CYCLE, "the explicit edges of %s form a cycle: %s", tsi_graph_label(graph).text, path);
}

/* ---- Following the explicit edges ---- */

/* Places the ready nodes, and those declared before `limit` that become ready. Returns the new count. */
static size_t place_ready(ready_heap *ready, ts_graph_node **order, size_t placed, size_t limit)
{
    while (ready->count > 0) {
        ts_graph_node *node = pop(ready);
        node->position = placed;
        order[placed++] = node;
        TSI_LIST_EACH(edge, &node->outgoing) {
            ts_graph_node *successor = TSI_CONTAINER(edge, tsi_explicit_edge, among_outgoing)->to;
            if (--successor->scratch == 0 && successor->declared < limit) {
                push(ready, successor);
            }
        }
    }
    return placed;
}

/* One sweep, in place. Only nodes that it has passed go through the heap, so it overwrites none that is still ahead. */
static ts_status follow_explicit_edges(const ts_graph *graph, ts_graph_node **order, ts_graph_node **heap)
{
    for (size_t i = 0; i < graph->node_count; i++) {
        ts_graph_node *node = order[i];
        node->declared = i;
        node->position = SIZE_MAX;
        node->scratch = 0;
        TSI_LIST_EACH(edge, &node->incoming) {
            node->scratch++;
        }
    }
    ready_heap ready = {.nodes = heap};
    size_t placed = 0;
    for (size_t i = 0; i < graph->node_count; i++) {
        if (order[i]->scratch == 0) {
            push(&ready, order[i]);
            placed = place_ready(&ready, order, placed, i);
        }
    }
    return placed == graph->node_count ? TS_OK : report_cycle(graph, heap);
}

/* ---- Sorting ---- */

static bool sort_nodes(ts_graph_node **nodes, size_t count, uint64_t (*key_of)(const ts_graph_node *node))
{
    tsi_keyed *items = tsi_keyed_allocate(count);
    if (!items) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        items[i] = (tsi_keyed){.key = key_of(nodes[i]), .pointer = nodes[i]};
    }
    tsi_keyed_sort(items, count);
    for (size_t i = 0; i < count; i++) {
        nodes[i] = items[i].pointer;
    }
    tsi_free(tsi_thread_self()->cache, items);
    return true;
}

static uint64_t phase_of(const ts_graph_node *node) { return (uint64_t)((int64_t)node->phase - INT_MIN); }

static uint64_t part_of(const ts_graph_node *node) { return node->scratch; }

bool tsi_nodes_sort_by_phase(ts_graph_node **nodes, size_t count) { return sort_nodes(nodes, count, phase_of); }

/* ---- Ordering ---- */

#if TS_SAFETY_CHECKS
static void shuffle(ts_graph_node **nodes, size_t count)
{
    for (; count > 1; count--) {
        const size_t drawn = tsi_shuffle_draw() % count;
        ts_graph_node *last = nodes[count - 1];
        nodes[count - 1] = nodes[drawn];
        nodes[drawn] = last;
    }
}
#endif

static void place_as_added(const ts_graph *graph, ts_graph_node **order)
{
    order += graph->node_count;
    for (tsi_node *in_graph = graph->nodes.last; in_graph; in_graph = in_graph->previous) {
        *--order = tsi_node_at(in_graph);
        TSI_PREFETCH_TO_READ((const void *)(*order)->further_back);
    }
}

static bool edges_all_point_on(const ts_graph *graph, ts_graph_node *const *order)
{
    if (graph->explicit_edge_count == 0) {
        return true;
    }
    for (size_t i = 0; i < graph->node_count; i++) {
        order[i]->scratch = i;
    }
    for (size_t i = 0; i < graph->node_count; i++) {
        TSI_LIST_EACH(edge, &order[i]->incoming) {
            if (TSI_CONTAINER(edge, tsi_explicit_edge, among_incoming)->from->scratch >= i) {
                return false;
            }
        }
    }
    return true;
}

static TSI_COLD ts_status out_of_memory(const ts_graph *graph)
{
    return TSI_ERROR(TS_NO_MEMORY, "no memory to order the nodes of %s", tsi_graph_label(graph).text);
}

ts_status tsi_graph_order(ts_graph *graph, bool may_shuffle, ts_graph_node **order, ts_graph_node **heap)
{
    (void)may_shuffle;
    place_as_added(graph, order);
    TSI_HOOK(if (may_shuffle && tsi_shuffle_compiles()) { shuffle(order, graph->node_count); });
    if (graph->has_phases && !tsi_nodes_sort_by_phase(order, graph->node_count)) {
        return out_of_memory(graph);
    }
    if (edges_all_point_on(graph, order)) {
        return TS_OK;
    }
    if (!tsi_graph_find_parts(graph, order, TSI_TIES_AS_DECLARED) || !sort_nodes(order, graph->node_count, part_of)) {
        return out_of_memory(graph);
    }
    return follow_explicit_edges(graph, order, heap);
}
