#include "pipe/marker.h"

#include "pipe/grants.h"

tsi_marker *tsi_marker_create(const char *role, const char *name, ts_site site)
{
    tsi_label text = {""};
    tsi_text_append(text.text, sizeof text.text, "%s %s", role, name && *name ? name : site ? site : "");
    tsi_marker *marker = tsi_allocate(sizeof *marker + tsi_name_size(text.text), _Alignof(tsi_marker));
    if (marker) {
        *marker = (tsi_marker){
            .object = {.write_mode = TSI_MODE_NONE, .name = tsi_name_store(marker + 1, text.text)},
            .references = {1},
        };
        TSI_WATCH_HOOK(tsi_census_add(&marker->object));
    }
    return marker;
}

void tsi_marker_release(tsi_marker *marker)
{
    while (marker && tsi_subtract(&marker->references, 1) == 1) {
        const ts_use implied = marker->implied;
        TSI_WATCH_HOOK(tsi_census_remove(&marker->object));
        tsi_free(NULL, marker);
        marker = implied.mode == TS_MODE_READ ? tsi_marker_of(implied.object) : NULL;
    }
}

tsi_marker *tsi_marker_install(tsi_atomic *word, tsi_marker *marker)
{
    if (marker && !tsi_cas(word, 0, (uintptr_t)marker)) {
        tsi_marker_release(marker);
    }
    return tsi_marker_in(word);
}

/* ---- A journal's uses, among others ---- */

bool tsi_uses_are_valid_with_journals(const ts_use *uses, size_t count)
{
    if (count > TSI_MAX_USES || (count > 0 && !uses)) {
        return false;
    }
    size_t valid = 0;
    while (valid < count && (tsi_is_journal_use(uses[valid]) || tsi_use_is_valid(uses[valid]))) {
        valid++;
    }
    return valid == count;
}

static tsi_link *add_link(tsi_link *link, tsi_link_kind kind, ts_use use)
{
    const bool only_orders = use.mode == TSI_MODE_SWAP || tsi_is_marker(use.object);
    if (only_orders != (kind == TSI_EDGE_LINK)) {
        return link;
    }
    tsi_link_init(link, use);
    return link + 1;
}

size_t tsi_links_of_kind(tsi_link_kind kind, const ts_use *uses, size_t count, tsi_link *links)
{
    tsi_link *end = links;
    for (size_t i = 0; i < count; i++) {
        ts_use use = uses[i];
        if (TSI_UNLIKELY(use.mode == TSI_MODE_JOURNAL)) {
            const tsi_marker *marker = tsi_marker_of(use.object);
            end = marker->implied.object ? add_link(end, kind, marker->implied) : end;
            use.mode = marker->mode;
        }
        end = add_link(end, kind, use);
    }
    return end - links > 1 ? tsi_links_normalise(links, (size_t)(end - links)) : (size_t)(end - links);
}
