/* The order of a small graph by brute force, over every pair of nodes. */
#ifndef TESTS_ORDER_MODEL_H
#define TESTS_ORDER_MODEL_H

#include <stdbool.h>
#include <stdint.h>

enum { MODEL_NODES = 32 };

/* Nodes are in the order of their adds. Each set has a bit for each object, or for each node. */
typedef struct model_node {
    uint32_t reads;
    uint32_t writes;
    uint32_t follows; /* by explicit edges */
    int phase;
    uint32_t ancestors; /* Set by model_order: itself, and all that lead to it by edges and declared conflicts. */
} model_node;

static inline bool model_has(uint32_t set, unsigned member) { return set >> member & 1; }

static inline bool model_conflict(const model_node *a, const model_node *b)
{
    return (a->writes & (b->reads | b->writes)) || (a->reads & b->writes);
}

static inline bool model_declared_before(const model_node *a, const model_node *b)
{
    return a->phase == b->phase ? a < b : a->phase < b->phase;
}

static inline void model_find_ancestors(model_node *nodes, unsigned count)
{
    for (unsigned to = 0; to < count; to++) {
        nodes[to].ancestors = nodes[to].follows | UINT32_C(1) << to;
        for (unsigned from = 0; from < count; from++) {
            if (model_conflict(&nodes[from], &nodes[to]) && model_declared_before(&nodes[from], &nodes[to])) {
                nodes[to].ancestors |= UINT32_C(1) << from;
            }
        }
    }
    for (unsigned via = 0; via < count; via++) {
        for (unsigned to = 0; to < count; to++) {
            nodes[to].ancestors |= model_has(nodes[to].ancestors, via) ? nodes[via].ancestors : 0;
        }
    }
}

static inline bool model_on_one_cycle(const model_node *a, const model_node *b) { return a->ancestors == b->ancestors; }

/* It waits for its explicit predecessors, and for the ancestors that are on no cycle with it. */
static inline bool model_is_ready(const model_node *nodes, unsigned count, unsigned node, uint32_t done)
{
    for (unsigned other = 0; other < count; other++) {
        const bool waits = model_on_one_cycle(&nodes[node], &nodes[other]) ? model_has(nodes[node].follows, other)
                                                                           : model_has(nodes[node].ancestors, other);
        if (waits && !model_has(done, other)) {
            return false;
        }
    }
    return !model_has(done, node);
}

/* Always the first declared of the ready nodes. The explicit edges must form no cycle. */
static inline void model_order(model_node *nodes, unsigned count, unsigned *order)
{
    model_find_ancestors(nodes, count);
    uint32_t done = 0;
    for (unsigned turn = 0; turn < count; turn++) {
        unsigned next = 0;
        while (!model_is_ready(nodes, count, next, done)) {
            next++;
        }
        for (unsigned node = next + 1; node < count; node++) {
            if (model_is_ready(nodes, count, node, done) && model_declared_before(&nodes[node], &nodes[next])) {
                next = node;
            }
        }
        order[turn] = next;
        done |= UINT32_C(1) << next;
    }
}

#endif
