/* Edges by name. Each belongs to the node that asked for it, and holds an explicit edge. Every compile looks the name
 * up afresh and attaches that edge, so nothing later can tell it from another. Removing the named node only detaches
 * it. */
#include "base/editing.h"
#include "base/hash.h"
#include "base/options.h"
#include "graph/edges.h"

#include <string.h>

typedef enum side { AFTER, BEFORE } side;

typedef struct tsi_named_edge {
    tsi_explicit_edge edge;
    struct tsi_named_edge *next;
    side side; /* on which its owner runs */
    bool optional;
    char name[];
} named_edge;

/* ---- Adding and freeing ---- */

static ts_status check_name(const ts_graph_node *node, const char *name, const char *call)
{
    if (!name || !*name) {
        return TSI_ERROR(TS_INVALID, "%s: %s gives a name that is %s", call, tsi_node_label(node).text,
                         name ? "empty" : "NULL");
    }
    if (strcmp(name, node->name) == 0) {
        return TSI_ERROR(TS_INVALID, "%s: %s gives its own name", call, tsi_node_label(node).text);
    }
    return TS_OK;
}

static ts_status add_named_edge(ts_graph_node *node, side on, const char *name, const ts_graph_edge_options *options,
                                const char *call)
{
    TSI_HOOK(tsi_tag_check(node, TSI_NODE_TAG, call, NULL));
    if (!node) {
        return tsi_error_of_null(TSI_NODE_TAG, call);
    }
    ts_graph *graph = node->graph;
    if (!TSI_OPTIONS_ARE_KNOWN(options, call, NULL) || tsi_graph_check_idle(graph, call) != TS_OK ||
        check_name(node, name, call) != TS_OK) {
        return tsi_graph_remember_error(graph);
    }
    named_edge *named = tsi_block_allocate(tsi_thread_self()->cache, sizeof *named + tsi_name_size(name));
    if (!named) {
        tsi_error_record(TS_NO_MEMORY, "%s: no memory for an edge of %s", call, tsi_node_label(node).text);
        return tsi_graph_remember_error(graph);
    }
    TSI_HOOK(tsi_edit_begin(&graph->editing, "graph", graph->name, graph->site));
    tsi_graph_outdate(graph);
    *named = (named_edge){
        .edge.is_named = true, .next = node->named_edges, .side = on, .optional = options && options->optional};
    tsi_name_store(named->name, name);
    node->named_edges = named;
    graph->named_edge_count++;
    TSI_HOOK(tsi_edit_end(&graph->editing));
    return TS_OK;
}

ts_status ts_graph_node_after_named(ts_graph_node *node, const char *name, const ts_graph_edge_options *options)
{
    return add_named_edge(node, AFTER, name, options, "ts_graph_node_after_named");
}

ts_status ts_graph_node_before_named(ts_graph_node *node, const char *name, const ts_graph_edge_options *options)
{
    return add_named_edge(node, BEFORE, name, options, "ts_graph_node_before_named");
}

void tsi_node_free_named_edges(ts_graph_node *node)
{
    while (node->named_edges) {
        named_edge *named = node->named_edges;
        node->named_edges = named->next;
        node->graph->named_edge_count--;
        tsi_free(tsi_thread_self()->cache, named);
    }
}

/* ---- Resolving ---- */

/* Two of the nodes that have one name, or as many as there are. */
typedef struct bearers {
    ts_graph_node *first;
    ts_graph_node *second;
} bearers;

/* A hash table with open addressing, at most half full. */
typedef struct directory {
    bearers *table;
    size_t mask;
} directory;

static bearers *bearers_of(const directory *names, const char *name)
{
    size_t at = tsi_hash((uintptr_t)tsi_hash_text(TSI_HASH_OF_NO_TEXT, name)) & names->mask;
    while (names->table[at].first && strcmp(names->table[at].first->name, name) != 0) {
        at = (at + 1) & names->mask;
    }
    return &names->table[at];
}

static bool directory_init(directory *names, const ts_graph *graph)
{
    size_t buckets = 2;
    while (buckets < 2 * graph->node_count) {
        buckets *= 2;
    }
    *names = (directory){tsi_block_allocate(tsi_thread_self()->cache, buckets * sizeof(bearers)), buckets - 1};
    if (!names->table) {
        return false;
    }
    memset(names->table, 0, buckets * sizeof(bearers));
    TSI_LIST_EACH(in_graph, &graph->nodes) {
        ts_graph_node *node = tsi_node_at(in_graph);
        bearers *found = bearers_of(names, node->name);
        *(found->first ? &found->second : &found->first) = node;
    }
    return true;
}

static TSI_COLD ts_status explain_unresolved(const ts_graph_node *node, const named_edge *named, const bearers *found)
{
    char text[TSI_MESSAGE_SIZE] = "";
    tsi_text_append(text, sizeof text, "%s is to run %s %s, but ", tsi_node_label(node).text,
                    named->side == AFTER ? "after" : "before", tsi_label_of("node", named->name, NULL).text);
    if (found->first) {
        return TSI_ERROR(TS_INVALID, "ts_graph_compile: %sboth %s and %s have that name; rename one", text,
                         tsi_node_label(found->first).text, tsi_node_label(found->second).text);
    }
    return TSI_ERROR(TS_INVALID, "ts_graph_compile: %s%s has no node of that name; add it, or make the edge optional",
                     text, tsi_graph_label(node->graph).text);
}

static ts_status resolve_edges_of(ts_graph_node *node, const directory *names)
{
    for (named_edge *named = node->named_edges; named; named = named->next) {
        if (named->edge.is_attached) {
            tsi_edge_detach(&named->edge);
        }
        const bearers *found = bearers_of(names, named->name);
        if (found->second || (!found->first && !named->optional)) {
            return explain_unresolved(node, named, found);
        }
        if (found->first && named->side == AFTER) {
            tsi_edge_attach(&named->edge, found->first, node);
        } else if (found->first) {
            tsi_edge_attach(&named->edge, node, found->first);
        }
    }
    return TS_OK;
}

ts_status tsi_graph_resolve_names(ts_graph *graph)
{
    if (graph->named_edge_count == 0) {
        return TS_OK;
    }
    directory names;
    if (!directory_init(&names, graph)) {
        return TSI_ERROR(TS_NO_MEMORY, "no memory to look up the names in %s", tsi_graph_label(graph).text);
    }
    ts_status status = TS_OK;
    for (tsi_node *in_graph = graph->nodes.first; in_graph && status == TS_OK; in_graph = in_graph->next) {
        status = resolve_edges_of(tsi_node_at(in_graph), &names);
    }
    tsi_free(tsi_thread_self()->cache, names.table);
    return status;
}
