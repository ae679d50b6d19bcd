/* Item-wise nodes, and the rows that compiling makes of them. How a run fuses a row is in fusion.c. */
#ifndef TSI_EACH_H
#define TSI_EACH_H

#include "graph/graph.h"

/* Some of a row's nodes: bit n is the one at place n. */
typedef size_t tsi_members;

enum { TSI_LONGEST_ROW = 64 };

/* What an item-wise node adds to each link of its turn. */
typedef struct tsi_each_link {
    tsi_members covered_by; /* Those that take the object in this one's stead, if they are fused with it. */
    bool is_item_wise;
} tsi_each_link;

/* The part of an item-wise node that other nodes lack. */
typedef struct tsi_each {
    ts_each_fn fn;
    const ts_guarded *items;

    /* Set by compiling. A node with a placement is in no row. */
    const struct tsi_row *row;
    tsi_members self;
    tsi_members follows;   /* its predecessors in the row */
    size_t ordinary_after; /* the most nodes in no row on any one path from it */

    /* These belong to the thread that has the node, and do not change while its loop runs. */
    char padding[TSI_CACHE_LINE];
    tsi_members company; /* If it is the first of some that are fused: all of them. Otherwise 0. */
    tsi_grants held;     /* in the chain of all that they hold */
    tsi_grants own, shared;
    tsi_body stand_in; /* see tiles.c */

    tsi_atomic sampled; /* In a traced run: its time on some of the tiles. Every runner adds to it. */
    tsi_each_link links[];
} tsi_each;

/* Nodes that may go through their items together. They have the same items and priority, and every edge between two
 * of them is for an object that both use item-wise. */
typedef struct tsi_row {
    ts_graph_node **nodes; /* in the compiled order */
    size_t count;
} tsi_row;

static inline ts_graph_node *tsi_first_of(const tsi_row *row, tsi_members members)
{
    return row->nodes[tsi_lowest_bit(members)];
}

static inline tsi_members tsi_rest_of(tsi_members members) { return members & (members - 1); }

/* Goes through those nodes of the row, in order. NOLINTBEGIN(bugprone-macro-parentheses): `node` is a declarator. */
#define TSI_EACH_MEMBER(node, row, members) \
    for (tsi_members node##_left = (members); node##_left; node##_left = tsi_rest_of(node##_left)) \
        for (ts_graph_node *node = tsi_first_of((row), node##_left); node; node = NULL)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline const tsi_row *tsi_row_of(const ts_graph_node *node) { return node->each ? node->each->row : NULL; }

/* each.c: whether the node is item-wise, and all its uses of the object are. */
bool tsi_uses_item_wise(const ts_graph_node *node, const ts_guarded *object);

/* In the node's body. If that is no number of items, fails the body and returns 0. */
size_t tsi_count_items(const tsi_each *each);

/* rows.c: gives a plan its rows, once it has its edges and priorities. False if there is no memory. */
bool tsi_rows_create(const ts_graph *graph, tsi_plan *plan);

#endif
