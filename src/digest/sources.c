/* The graphs that a digest records. Each has a series, which is the same wherever the program runs. */
#include "digest/digest.h"

#include "digest/layout.h"

static tsi_name_count *find_name(tsi_name_count *names, size_t capacity, uint64_t name)
{
    size_t at = (size_t)(name % capacity);
    while (names[at].count > 0 && names[at].name != name) {
        at = (at + 1) % capacity;
    }
    return &names[at];
}

static bool grow_names(ts_digest *digest)
{
    const size_t capacity = digest->name_capacity ? 2 * digest->name_capacity : 16;
    tsi_name_count *names = tsi_memory_allocate(digest->memory, capacity * sizeof *names);
    if (!names) {
        return false;
    }
    for (size_t i = 0; i < digest->name_capacity; i++) {
        if (digest->names[i].count > 0) {
            *find_name(names, capacity, digest->names[i].name) = digest->names[i];
        }
    }
    tsi_memory_free(digest->memory, digest->names);
    digest->names = names;
    digest->name_capacity = capacity;
    return true;
}

bool tsi_digest_enrol(ts_digest *digest, ts_graph *graph)
{
    if (2 * digest->name_count >= digest->name_capacity && !grow_names(digest)) {
        return false;
    }
    const uint64_t name = tsi_hash_name(0, graph->name);
    tsi_name_count *entry = find_name(digest->names, digest->name_capacity, name);
    digest->name_count += entry->count == 0;
    entry->name = name;
    graph->source.namesakes = entry->count++;
    graph->source.series = tsi_hash_word(name, graph->source.namesakes);
    graph->source.runs = 0;
    graph->source.is_enrolled = true;
    return true;
}

/* The environment's digest is never destroyed, and so keeps no list. */
static void set_listed(ts_graph *graph, void (*change)(tsi_list *list, tsi_node *node))
{
    ts_digest *digest = graph->source.digest;
    if (digest && digest->memory == TSI_TS_HEAP) {
        tsi_lock_acquire(&digest->lock);
        change(&digest->graphs, &graph->source.in_digest);
        tsi_lock_release(&digest->lock);
    }
}

static bool enrol(ts_digest *digest, ts_graph *graph)
{
    tsi_lock_acquire(&digest->lock);
    const bool enrolled = tsi_digest_enrol(digest, graph);
    tsi_lock_release(&digest->lock);
    return enrolled;
}

ts_status ts_graph_set_digest(ts_graph *graph, ts_digest *digest)
{
    static const char call[] = "ts_graph_set_digest";
    const ts_status status = tsi_graph_check_idle(graph, call);
    if (!graph || status != TS_OK || graph->source.digest == digest) {
        return status;
    }
    if (digest && digest->is_loaded) {
        return TSI_ERROR(TS_INVALID, "%s: the digest was loaded; to check runs against a file, use `check_path`", call);
    }
    if (digest && !enrol(digest, graph)) {
        return TSI_ERROR(TS_NO_MEMORY, "%s: no memory for %s", call, tsi_graph_label(graph).text);
    }
    set_listed(graph, tsi_list_remove);
    graph->source.digest = digest;
    set_listed(graph, tsi_list_append);
    return TS_OK;
}

void tsi_digest_graph_outdated(ts_graph *graph)
{
    tsi_layout_destroy(graph->source.layout);
    graph->source.layout = NULL;
}

void tsi_digest_graph_destroyed(ts_graph *graph) { set_listed(graph, tsi_list_remove); }
