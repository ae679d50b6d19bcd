/* From a user's list of uses to a turn's links. */
#include "base/sort.h"
#include "pipe/grants.h"
#include "pipe/marker.h"

static ts_status explain(const ts_use *uses, size_t count, bool allows_journals, const char *call, const char *name,
                         ts_site site)
{
    const tsi_label label = tsi_label_of(call, name, site);
    if (count > TSI_MAX_USES) {
        return TSI_ERROR(TS_LIMIT, "%s: %zu uses are more than the limit of %zu", label.text, count, TSI_MAX_USES);
    }
    if (!uses) {
        return TSI_ERROR(TS_INVALID, "%s: uses is NULL but the count is %zu", label.text, count);
    }
    size_t bad = 0;
    while (tsi_is_journal_use(uses[bad]) ? allows_journals : tsi_use_is_valid(uses[bad])) {
        bad++;
    }
    if (!uses[bad].object) {
        return TSI_ERROR(TS_INVALID, "%s: uses[%zu].object is NULL", label.text, bad);
    }
    if (tsi_is_journal_use(uses[bad])) {
        return TSI_ERROR(TS_INVALID,
                         "%s: uses[%zu] is a TS_STAGES or a TS_COMMITS, which would order nothing here; it belongs in "
                         "a graph's node, or a blocking ts_access",
                         label.text, bad);
    }
    TSI_HOOK(tsi_tag_check(uses[bad].object, TSI_OBJECT_TAG, call, site));
    if (tsi_is_item_wise(uses[bad].mode)) {
        return TSI_ERROR(TS_INVALID,
                         "%s: uses[%zu], on %s, is item-wise, which belongs in ts_graph_add_each; here, use %s",
                         label.text, bad, tsi_object_label(uses[bad].object).text,
                         uses[bad].mode == TS_MODE_READ_EACH ? "TS_READ" : "TS_WRITE");
    }
    if (uses[bad].mode == TS_MODE_WRITE) {
        tsi_fatal("%s asks to write %s, which is the front of a Versioned\n  fix: stage the change, and publish it",
                  label.text, tsi_object_label(uses[bad].object).text);
    }
    return TSI_ERROR(TS_INVALID, "%s: uses[%zu].mode, on %s, is neither read nor write", label.text, bad,
                     tsi_object_label(uses[bad].object).text);
}

ts_status tsi_uses_explain(const ts_use *uses, size_t count, const char *call, const char *name, ts_site site)
{
    return explain(uses, count, false, call, name, site);
}

ts_status tsi_uses_explain_with_journals(const ts_use *uses, size_t count, const char *call, const char *name,
                                         ts_site site)
{
    return explain(uses, count, true, call, name, site);
}

static bool lies_lower(const tsi_link *a, const tsi_link *b) { return (uintptr_t)a->object < (uintptr_t)b->object; }

TSI_DEFINE_SORT(sort, tsi_link, lies_lower)

size_t tsi_links_normalise(tsi_link *links, size_t count)
{
    sort(links, count);
    size_t kept = count > 0;
    while (kept < count && links[kept - 1].object != links[kept].object) {
        kept++;
    }
    for (size_t i = kept; i < count; i++) {
        if (links[kept - 1].object != links[i].object) {
            links[kept++] = links[i];
        } else if (links[i].mode == TS_MODE_WRITE) {
            links[kept - 1].mode = TS_MODE_WRITE;
        }
    }
    if (TSI_UNLIKELY(kept > TSI_FEW_LINKS)) {
        links->top_rank = tsi_links_top_rank(links, kept);
    }
    return kept;
}
