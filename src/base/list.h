/* An intrusive doubly linked list. All zero is empty. */
#ifndef TSI_LIST_H
#define TSI_LIST_H

#include "platform/compiler.h"

#include <stdbool.h>

typedef struct tsi_node {
    struct tsi_node *previous;
    struct tsi_node *next;
} tsi_node;

typedef struct tsi_list {
    tsi_node *first;
    tsi_node *last;
} tsi_list;

/* The loop's body must leave `node` in the list. */
/* NOLINTNEXTLINE(bugprone-macro-parentheses): `node` is a declarator. */
#define TSI_LIST_EACH(node, list) for (tsi_node *node = (list)->first; (node) != NULL; (node) = (node)->next)

/* A NULL `previous` inserts at the front. */
static inline void tsi_list_insert_after(tsi_list *list, tsi_node *previous, tsi_node *node)
{
    tsi_node *next = previous ? previous->next : list->first;
    node->previous = previous;
    node->next = next;
    *(previous ? &previous->next : &list->first) = node;
    *(next ? &next->previous : &list->last) = node;
}

static inline void tsi_list_append(tsi_list *list, tsi_node *node) { tsi_list_insert_after(list, list->last, node); }

static inline void tsi_list_remove(tsi_list *list, tsi_node *node)
{
    *(node->previous ? &node->previous->next : &list->first) = node->next;
    *(node->next ? &node->next->previous : &list->last) = node->previous;
}

/* Removes the first node; NULL if there is none. */
static inline tsi_node *tsi_list_pop(tsi_list *list)
{
    tsi_node *node = list->first;
    if (node) {
        list->first = node->next;
        *(node->next ? &node->next->previous : &list->last) = NULL;
    }
    return node;
}

#endif
