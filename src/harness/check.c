/* TS_CHECK_*: whether the running body may touch an address. */
#include "harness/check.h"

#include "harness/regions.h"
#include "task/loans.h"

#include <ts/harness.h>

/* The span that this thread last looked up there, if no region has come or gone since. It keeps the
 * regions' lock away from checks of blocks, of nested objects and of memory outside every object. */
static inline tsi_extent span_around(uintptr_t address, size_t version)
{
    enum { KEPT = 4 };
    static TSI_THREAD_LOCAL struct {
        tsi_extent spans[KEPT];
        size_t version;
        size_t misses;
    } recent;

    for (tsi_extent *span = recent.spans; span < recent.spans + KEPT; span++) {
        if (TSI_UNLIKELY(recent.version != version)) {
            *span = (tsi_extent){0};
        } else if (address - span->begin < span->end - span->begin) {
            return *span;
        }
    }
    recent.version = version;
    return recent.spans[recent.misses++ % KEPT] = tsi_region_span(address);
}

static inline bool lies_in(const tsi_link *link, uintptr_t address)
{
    return address - (uintptr_t)link->object->value < link->object->size;
}

/* The link, in a frame that the body may use, to the object whose value has the address. It gives up on many frames,
 * and on adopted values in a large one. Any other value directly follows its object, so the links' order finds it. */
static inline const tsi_link *find_link(const tsi_body *body, uintptr_t address)
{
    enum { MOST_FRAMES = 8 };
    const tsi_grants *frame = body->grants;
    for (int i = 0; i < MOST_FRAMES && frame && frame->kind != TSI_GRANTS_SEALED; i++, frame = frame->outer) {
        if (TSI_UNLIKELY(frame->count > TSI_FEW_LINKS)) {
            const tsi_link *link = tsi_grants_floor(frame, address);
            if (link && lies_in(link, address)) {
                return link;
            }
            continue;
        }
        for (size_t j = 0; j < frame->count; j++) {
            if (lies_in(&frame->links[j], address)) {
                return &frame->links[j];
            }
        }
    }
    return NULL;
}

/* Fatal unless the body may touch the address. Returns the addresses around it for which that holds too. */
static struct tsi_pass judge(const tsi_body *body, uintptr_t address, ts_mode mode, size_t version, ts_site site)
{
    /* Mostly it is in the value of a held object that has no other inside it, which needs no region. */
    const tsi_link *link = find_link(body, address);
    if (link && link->mode >= mode && !tsi_load(&link->object->record.overlapped) && !tsi_has_loans(body)) {
        return (struct tsi_pass){(uintptr_t)link->object->value, link->object->size, link->mode};
    }
    const tsi_extent span = span_around(address, version);
    if (span.object && !ts_holds(span.object, mode)) {
        tsi_report_access(body, span.object, address, mode, site);
    }
    return (struct tsi_pass){span.begin, span.end - span.begin, span.object ? mode : TS_MODE_WRITE};
}

enum { PASSES_KEPT = sizeof((tsi_passes *)NULL)->spans / sizeof(struct tsi_pass) };

static TSI_NOINLINE void check_afresh(ts_site site, const void *pointer, ts_mode mode)
{
    tsi_body *body = tsi_body_current(tsi_thread_self());
    tsi_passes *passes = &body->passes;
    const size_t version = tsi_load_acquire(&tsi_regions_version.number);
    if (passes->version != version) {
        passes->version = version;
        passes->count = 0;
        for (size_t i = 0; i < PASSES_KEPT; i++) {
            passes->spans[i].begin = 0;
            passes->spans[i].size = 0;
        }
    }
    passes->spans[passes->count++ % PASSES_KEPT] = judge(body, (uintptr_t)pointer, mode, version, site);
}

static inline bool covers(const struct tsi_pass *pass, const void *pointer, ts_mode mode)
{
    return TSI_LIKELY((uintptr_t)pointer - pass->begin < pass->size) && TSI_LIKELY(mode <= pass->mode);
}

/* A check that passed holds until the body loses rights or a region comes or goes. */
TSI_NOINLINE void ts_check_at(ts_site site, const void *pointer, ts_mode mode)
{
    const tsi_body *body = tsi_locals_here()->body;
    if (TSI_UNLIKELY(!body) || TSI_UNLIKELY(body->passes.version != tsi_load(&tsi_regions_version.number))) {
        check_afresh(site, pointer, mode);
        return;
    }
    _Static_assert(PASSES_KEPT == 4, "one test for each");
    const struct tsi_pass *spans = body->passes.spans;
    if (!covers(&spans[0], pointer, mode) && !covers(&spans[1], pointer, mode) && !covers(&spans[2], pointer, mode) &&
        !covers(&spans[3], pointer, mode)) {
        check_afresh(site, pointer, mode);
    }
}
