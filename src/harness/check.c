/* TS_CHECK_*: whether the running body may touch an address. */
#include "harness/check.h"

#include "harness/regions.h"

#include <ts/harness.h>

void tsi_report_access(const tsi_body *body, const ts_guarded *object, ts_mode mode, const char *where)
{
    const bool writes = mode == TS_MODE_WRITE;
    const tsi_standing standing = tsi_standing_of(body, object, mode);
    const char *problem = writes ? "undeclared write" : "undeclared read";
    const char *fix = writes ? "declare TS_WRITE on the object in the uses of this work"
                             : "declare TS_READ on the object in the uses of this work";
    if (standing == TSI_HELD_READ_ONLY) {
        problem = "write under a read grant";
        fix = "declare TS_WRITE on the object in place of TS_READ";
    } else if (standing == TSI_ON_LOAN) {
        problem = "use of an object that is lent to an unfinished run";
        fix = "await the run first";
    } else if (body->kind == TSI_BODY_TASK && !body->grants) {
        fix = "a launched task holds nothing of its launcher's; start it with ts_access_async and declare the object";
    }
    tsi_fatal("%s: %s %s %s at %s\n  fix: %s", problem, tsi_body_label(body).text, writes ? "writes" : "reads",
              tsi_object_label(object).text, where, fix);
}

/* The span that this thread last looked up there, if no region has come or gone since. It keeps the
 * regions' lock away from checks of blocks, of nested objects and of memory outside every object. */
static inline const ts_guarded *owner_of(uintptr_t address)
{
    enum { KEPT = 4 };
    static TSI_THREAD_LOCAL struct {
        tsi_extent spans[KEPT];
        size_t version;
        size_t misses;
    } recent;

    const size_t version = tsi_load_acquire(&tsi_regions_version);
    for (tsi_extent *span = recent.spans; span < recent.spans + KEPT; span++) {
        if (TSI_UNLIKELY(recent.version != version)) {
            *span = (tsi_extent){0};
        } else if (address - span->begin < span->end - span->begin) {
            return span->object;
        }
    }
    recent.version = version;
    return (recent.spans[recent.misses++ % KEPT] = tsi_region_span(address)).object;
}

static inline bool has_loans(const tsi_body *body)
{
    do {
        if (TSI_UNLIKELY(body->loans)) {
            return true;
        }
        body = body->lender;
    } while (TSI_UNLIKELY(body));
    return false;
}

/* A body's newest frame is never sealed. */
static inline const tsi_grants *next_usable(const tsi_grants *frame)
{
    return frame->outer && frame->outer->kind != TSI_GRANTS_SEALED ? frame->outer : NULL;
}

/* The link, in a frame that the body may use, to `object`; or if that is NULL, to the object whose value
 * has the address. */
static inline const tsi_link *find_link(const tsi_body *body, const ts_guarded *object, uintptr_t address)
{
    for (const tsi_grants *frame = body->grants; frame; frame = next_usable(frame)) {
        const tsi_link *link = frame->links;
        for (size_t left = frame->count; left > 0; left--, link++) {
            const ts_guarded *held = link->object;
            if (!TSI_UNLIKELY(object ? held != object : address - (uintptr_t)held->value >= held->size)) {
                return link;
            }
        }
    }
    return NULL;
}

static TSI_NOINLINE void check_thoroughly(ts_site site, const void *pointer, ts_mode mode, const tsi_body *body)
{
    const ts_guarded *object = owner_of((uintptr_t)pointer);
    if (!object) {
        return;
    }
    const tsi_link *link = body && !has_loans(body) ? find_link(body, object, 0) : NULL;
    if (TSI_UNLIKELY(!link || link->mode < mode) && !ts_holds(object, mode)) {
        tsi_report_access(tsi_body_current(tsi_thread_self()), object, mode, site);
    }
}

/* The common case needs no region: the address is in the value of a held object that has no other
 * inside it, and nothing is lent to a run. */
TSI_NOINLINE void ts_check_at(ts_site site, const void *pointer, ts_mode mode)
{
    const tsi_strand *fiber = tsi_this_thread.fiber;
    const tsi_body *body = TSI_UNLIKELY(!fiber) ? tsi_this_thread.own_stack.body : fiber->body;
    const tsi_link *link = TSI_UNLIKELY(!body) ? NULL : find_link(body, NULL, (uintptr_t)pointer);
    if (TSI_UNLIKELY(!link || link->mode < mode || tsi_load(&link->object->record.overlapped) || has_loans(body))) {
        check_thoroughly(site, pointer, mode, body);
    }
}
