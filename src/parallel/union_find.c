/* Union-find that many threads unite at once.
 *
 * An entity's parent is itself, for a root, or else a lower entity of the same island. That rules out
 * cycles, and makes an island's root its lowest entity whatever the order of the unions.
 *
 * A union points the higher root at the lower with a compare-and-swap, which fails if it is no longer
 * a root. A search shortens its path with plain stores. Those touch only entities that are not roots
 * and never will be again, and any lower member of the island is a right value for them, so racing
 * searches cannot undo a union. The words publish nothing else, so no ordering is needed. */
#include "base/options.h"
#include "base/site.h"
#include "parallel/pattern.h"

#include <string.h>

struct ts_union_find {
    const char *name;
    ts_site site;
    size_t count;
    size_t capacity;
    tsi_atomic32 *parents; /* followed by the three arrays of a ts_islands */
};

static const char kind[] = "union-find";

static TSI_COLD tsi_label label_of(const ts_union_find *self) { return tsi_label_of(kind, self->name, self->site); }

ts_union_find *ts_union_find_create_at(ts_site site, size_t count, const ts_union_find_options *options)
{
    if (!TSI_OPTIONS_ARE_KNOWN(options, "ts_union_find_create", site)) {
        return TSI_NO_HANDLE(TSI_UNION_FIND_TAG);
    }
    const char *name = options ? options->name : NULL;
    ts_union_find *self = tsi_pattern_object_create(sizeof *self, kind, &name, site);
    if (!self) {
        return TSI_NO_HANDLE(TSI_UNION_FIND_TAG);
    }
    self->name = name;
    self->site = tsi_site_keep(site);
    if (ts_union_find_reset(self, count) != TS_OK) {
        ts_union_find_destroy(self);
        return TSI_NO_HANDLE(TSI_UNION_FIND_TAG);
    }
    return self;
}

void ts_union_find_destroy(ts_union_find *sets)
{
    if (sets) {
        tsi_free(NULL, sets->parents);
        tsi_free(NULL, sets);
    }
}

ts_status ts_union_find_reset(ts_union_find *sets, size_t count)
{
    if (!sets) {
        return tsi_error_of_null(TSI_UNION_FIND_TAG, "ts_union_find_reset");
    }
    if (count > UINT32_MAX) {
        return TSI_ERROR(TS_LIMIT, "%s: %zu entities are more than UINT32_MAX", label_of(sets).text, count);
    }
    if (!sets->parents || count > sets->capacity) {
        const size_t ample = sets->capacity + sets->capacity / 2;
        const size_t capacity = count > ample ? count : ample;
        tsi_atomic32 *parents = tsi_allocate((4 * capacity + 1) * sizeof(uint32_t), TSI_CACHE_LINE);
        if (!parents) {
            return TSI_ERROR(TS_NO_MEMORY, "%s: no memory for %zu entities", label_of(sets).text, count);
        }
        tsi_free(NULL, sets->parents);
        sets->parents = parents;
        sets->capacity = capacity;
    }
    sets->count = count;
    tsi_atomic32 *parents = sets->parents;
    for (unsigned i = 0; i < count; i++) {
        tsi_store32(&parents[i], i);
    }
    return TS_OK;
}

static unsigned find_root(tsi_atomic32 *parents, unsigned entity)
{
    for (;;) {
        const unsigned parent = tsi_load32(&parents[entity]);
        const unsigned grandparent = tsi_load32(&parents[parent]);
        if (parent == grandparent) {
            return parent;
        }
        if (parent != entity) {
            tsi_store32(&parents[entity], grandparent);
        }
        entity = grandparent;
    }
}

ts_status ts_union_find_unite(ts_union_find *sets, size_t first, size_t second)
{
    if (!sets) {
        return tsi_error_of_null(TSI_UNION_FIND_TAG, "ts_union_find_unite");
    }
    if (first >= sets->count || second >= sets->count) {
        return TSI_ERROR(TS_INVALID, "%s: entity %zu is not below its count, %zu", label_of(sets).text,
                         first >= sets->count ? first : second, sets->count);
    }
    for (unsigned a = (unsigned)first, b = (unsigned)second;;) {
        a = find_root(sets->parents, a);
        b = find_root(sets->parents, b);
        const unsigned lower = a < b ? a : b, higher = a < b ? b : a;
        if (a == b || tsi_cas32(&sets->parents[higher], higher, lower)) {
            return TS_OK;
        }
    }
}

ts_islands ts_union_find_islands(ts_union_find *sets)
{
    if (!sets) {
        return (ts_islands){0};
    }
    const size_t count = sets->count;
    const tsi_atomic32 *parents = sets->parents;
    uint32_t *island_of = (uint32_t *)(void *)(sets->parents + count);
    uint32_t *members = island_of + count;
    uint32_t *starts = members + count;

    /* A parent comes before its children, so it is numbered already. The steps are the same for a root,
     * since a branch on that would be unpredictable. */
    memset(starts, 0, (count + 1) * sizeof *starts);
    uint32_t islands = 0;
    for (size_t i = 0; i < count; i++) {
        const unsigned parent = tsi_load32(&parents[i]);
        island_of[i] = islands;
        islands += parent == i;
        island_of[i] = island_of[parent];
        starts[island_of[i]]++;
    }

    /* Each island's size becomes its end, and filling it backwards brings that down to its start. */
    for (size_t i = 1; i <= islands; i++) {
        starts[i] += starts[i - 1];
    }
    for (size_t i = count; i-- > 0;) {
        members[--starts[island_of[i]]] = (uint32_t)i;
    }
    return (ts_islands){.count = islands, .island_of = island_of, .members = members, .starts = starts};
}
