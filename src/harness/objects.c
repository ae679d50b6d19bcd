/* What the harness knows of each object: where it lies, and whether a compiled graph uses it. */
#include "graph/compiled.h"
#include "harness/blocks.h"
#include "harness/regions.h"
#include "harness/staging.h"

void tsi_on_object_created(ts_guarded *object)
{
    if (object->size > 0) {
        const uintptr_t begin = (uintptr_t)object->value;
        object->record.region = (tsi_region){.begin = begin, .end = begin + object->size, .object = object};
        tsi_region_add(&object->record.region);
    }
}

void tsi_on_object_destroying(ts_guarded *object)
{
    if (tsi_load(&object->record.compiled_uses) == 0) {
        return;
    }
    tsi_grants wanted = {.links = &(tsi_link){.object = object}, .count = 1};
    for (tsi_node *entry = tsi_compiled_lock()->first; entry; entry = entry->next) {
        const ts_graph_node *node = tsi_graph_first_user(tsi_compiled_at(entry), &wanted);
        if (node) {
            tsi_fatal("ts_guarded_destroy: %s is used by a compiled graph: by %s of %s\n"
                      "  fix: destroy the graph first, or remove the nodes that use the object",
                      tsi_object_label(object).text, tsi_node_label(node).text, tsi_graph_label(node->graph).text);
        }
    }
    tsi_compiled_unlock();
}

static void forget_value(ts_guarded *object)
{
    if (object->size > 0) {
        tsi_region_remove(&object->record.region);
    }
}

void tsi_on_object_destroyed(ts_guarded *object)
{
    const bool may_hold_another = object->record.owns_value && tsi_load(&object->record.overlapped);
    const ts_guarded *inner = may_hold_another ? tsi_region_find_inner(&object->record.region) : NULL;
    if (inner) {
        tsi_fatal("ts_guarded_destroy: %s still has another object inside it, %s, whose value would be freed\n"
                  "  fix: destroy the inner object first, or in the outer one's `destroy`",
                  tsi_object_label(object).text, tsi_object_label(inner).text);
    }
    forget_value(object);
    tsi_owned_blocks_clear(object);
}

void tsi_on_values_swapped(ts_guarded *first, ts_guarded *second)
{
    forget_value(first);
    forget_value(second);
    tsi_owned_blocks_swap(first, second);
    tsi_on_object_created(first);
    tsi_on_object_created(second);
}

static void count_uses(const ts_graph *graph, size_t change)
{
    TSI_LIST_EACH(in_graph, &graph->nodes) {
        const ts_graph_node *node = tsi_node_at(in_graph);
        for (size_t i = 0; i < node->link_count; i++) {
            tsi_add(&node->turn.links[i].object->record.compiled_uses, change);
        }
    }
}

void tsi_on_graph_compiled(ts_graph *graph) { count_uses(graph, 1); }

void tsi_on_graph_outdated(ts_graph *graph)
{
    count_uses(graph, SIZE_MAX);
    tsi_forget_staging(graph);
}
