/* The changes that a program can really make to a node or a use, and that advice may therefore name. */
#include "trace/analysis.h"

/* Only a user's object that has a value can become a Versioned, or be worth a Deferred. A commit is staged already. */
bool tsi_may_change_use(const tsi_shape *shape, size_t use)
{
    const tsi_shape_use *one = &shape->uses[use];
    return shape->objects[one->object].kind == TSI_OBJECT_PLAIN &&
           (one->mode == TS_MODE_READ || !shape->nodes[one->node].commits);
}

/* A loop would take the work off the thread that an affinity asks for, a batch is applied in order, and an item-wise
 * node is a loop already. */
bool tsi_may_split(const tsi_shape_node *node)
{
    return node->place == TS_AFFINITY_ANY && !node->commits && node->items == TSI_NONE;
}

/* The body of a publish node is ts's own, a result or a predicate belongs to a whole node, and ts fuses item-wise ones.
 */
static bool may_share_a_body(const tsi_shape_node *node)
{
    return !node->publishes && !node->has_result && !node->has_predicate && node->items == TSI_NONE;
}

bool tsi_may_merge(const tsi_shape_node *first, const tsi_shape_node *second)
{
    return may_share_a_body(first) && may_share_a_body(second) && first->place == second->place &&
           first->priority == second->priority;
}
