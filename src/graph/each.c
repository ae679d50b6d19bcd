/* Adding an item-wise node. It is an ordinary node with plain uses, and a read of its items as one more. */
#include "graph/each.h"

#include "base/options.h"
#include "graph/run.h"

static const char call[] = "ts_graph_add_each";

static ts_use as_plain(ts_use use)
{
    return tsi_is_item_wise(use.mode)
               ? (ts_use){use.object, use.mode == TS_MODE_READ_EACH ? TS_MODE_READ : TS_MODE_WRITE}
               : use;
}

/* What is wrong with a use that an ordinary node could have, given that calls for different ranges run at once. */
static const char *complaint_about_use(ts_use use)
{
    if (use.object && use.mode == TS_MODE_WRITE) {
        return "is a TS_WRITE, which every range would hold at once; use TS_WRITE_EACH, or an ordinary node";
    }
    if (!tsi_is_journal_use(use) || tsi_marker_of(use.object)->mode == TS_MODE_READ) {
        return NULL;
    }
    return tsi_marker_of(use.object)->implied.mode == TS_MODE_READ
               ? "stages on a recorder that is not parallel; make it `parallel`, and `sorted` with the item as the key"
               : "is a TS_COMMITS, which belongs in an ordinary node";
}

static const char *complaint_about(const ts_guarded *items, const ts_graph_node_options *options)
{
    if (!items) {
        return "items is NULL";
    }
    if (items->size < sizeof(size_t)) {
        return "the value of items must begin with a size_t, the number of items, but is too small for one";
    }
    return options->result_size > 0 ? "an item-wise node has no result; write an object, and sum it in a later node"
                                    : NULL;
}

static ts_status check(ts_site site, const ts_guarded *items, const ts_use *uses, size_t count,
                       const ts_graph_node_options *options)
{
    if (!TSI_OPTIONS_ARE_KNOWN(options, call, site)) {
        return TS_INVALID;
    }
    if (count >= TSI_MAX_USES || (count > 0 && !uses)) {
        return tsi_uses_explain(uses, count + (count == TSI_MAX_USES), call, options->name, site);
    }
    TSI_HOOK(tsi_tag_check(items, TSI_OBJECT_TAG, call, site));
    const char *complaint = complaint_about(items, options);
    if (complaint) {
        return TSI_ERROR(TS_INVALID, "%s: %s", tsi_label_of(call, options->name, site).text, complaint);
    }
    for (size_t i = 0; i < count; i++) {
        if ((complaint = complaint_about_use(uses[i])) != NULL) {
            return TSI_ERROR(TS_INVALID, "%s: uses[%zu] %s", tsi_label_of(call, options->name, site).text, i,
                             complaint);
        }
    }
    return TS_OK;
}

static const tsi_link *link_to(const ts_graph_node *node, const ts_guarded *object)
{
    tsi_grants frame = tsi_grants_of(&node->turn, NULL);
    return tsi_grants_find(&frame, object);
}

bool tsi_uses_item_wise(const ts_graph_node *node, const ts_guarded *object)
{
    const tsi_link *link = node->each ? link_to(node, object) : NULL;
    return link && node->each->links[link - node->turn.links].is_item_wise;
}

static ts_status mark_whole_reads(const ts_graph_node *node, const ts_use *uses, size_t count)
{
    for (size_t i = 0; i < node->turn.link_count; i++) {
        node->each->links[i].is_item_wise = true;
    }
    for (size_t i = 0; i < count; i++) {
        const tsi_link *link = uses[i].mode == TS_MODE_READ ? link_to(node, uses[i].object) : NULL;
        if (link && link->mode == TS_MODE_WRITE) {
            return TSI_ERROR(TS_INVALID,
                             "%s: uses[%zu] reads all of %s while other ranges write it; read from a copy, or use "
                             "TS_WRITE_EACH alone",
                             tsi_label_of(call, node->name, node->site).text, i, tsi_object_label(link->object).text);
        }
        if (link) {
            node->each->links[link - node->turn.links].is_item_wise = false;
        }
    }
    return TS_OK;
}

/* The node's `fn`, which is called only if it has a placement. */
static void call_for_all(void *const objects[], void *arg)
{
    const tsi_each *each = tsi_node_of_body(tsi_body_current(tsi_thread_self()))->each;
    const size_t count = tsi_count_items(each);
    if (count > 0) {
        each->fn(objects, 0, count, arg);
    }
}

size_t tsi_count_items(const tsi_each *each)
{
    size_t count;
    memcpy(&count, each->items->value, sizeof count);
    if (TSI_UNLIKELY(count > UINT32_MAX)) {
        ts_fail_with(TS_INVALID,
                     "%s begins with %zu, which is no number of items below 2^32; was it negative, or not a size_t?",
                     tsi_object_label(each->items).text, count);
        return 0;
    }
    return count;
}

/* It does not own its argument yet. NULL on failure, with the error recorded. */
static ts_graph_node *add(ts_site site, ts_graph *graph, ts_guarded *items, const ts_use *uses, size_t count,
                          ts_each_fn fn, void *arg, const ts_graph_node_options *options)
{
    tsi_cache *cache = tsi_thread_self()->cache;
    tsi_each *each = tsi_block_allocate(cache, sizeof *each + (count + 1) * sizeof *each->links);
    ts_use *plain = each ? tsi_block_allocate(cache, (count + 1) * sizeof *plain) : NULL;
    ts_graph_node *node = NULL;
    if (plain) {
        for (size_t i = 0; i < count; i++) {
            plain[i] = as_plain(uses[i]);
        }
        plain[count] = TS_READ(items);
        node = tsi_node_add(call, site, graph, plain, count + 1, fn ? call_for_all : NULL, arg, options);
    } else {
        tsi_error_record(TS_NO_MEMORY, "no memory for %s", tsi_label_of("node", options->name, site).text);
    }
    tsi_free(cache, plain);
    if (!node) {
        tsi_free(cache, each);
        return NULL;
    }
    *each = (tsi_each){.fn = fn, .items = items};
    node->each = each;
    graph->has_item_wise = true;
    node->needs_slow_path = true;
    node->preference = node->preference == TSI_KEPT_USUALLY ? TSI_KEPT_LAST : node->preference;
    if (mark_whole_reads(node, uses, count) != TS_OK) {
        tsi_node_remove(node);
        return NULL;
    }
    return node;
}

ts_graph_node *ts_graph_add_each_at(ts_site site, ts_graph *graph, ts_guarded *items, const ts_use *uses, size_t count,
                                    ts_each_fn fn, void *arg, const ts_graph_node_options *options)
{
    static const ts_graph_node_options defaults;
    options = options ? options : &defaults;
    const bool is_valid =
        tsi_graph_check_idle(graph, call) == TS_OK && check(site, items, uses, count, options) == TS_OK;
    return tsi_node_hand_over(graph, is_valid ? add(site, graph, items, uses, count, fn, arg, options) : NULL, arg,
                              options);
}
