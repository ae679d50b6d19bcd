/* Issuing permits, and voiding them. The protocol is at the top of permits.h. */
#include "audit/permits.h"

#include "task/loans.h"

#include <inttypes.h>

const tsi_audit_bridge *tsi_engine;
TSI_THREAD_LOCAL tsi_permits tsi_own_permits;
_Alignas(TSI_CACHE_LINE) tsi_atomic tsi_epoch;

tsi_body *tsi_audited_body(void)
{
    tsi_permits *permits = &tsi_own_permits;
    if (!permits->thread) {
        permits->thread = tsi_engine->thread_self();
        permits->own_locals = tsi_engine->own_locals();
    }
    tsi_body *body = tsi_permits_body(permits);
    return body ? body : tsi_engine->body_of_thread();
}

/* ---- Reports ---- */

tsi_label tsi_code_label(tsi_code code) { return tsi_engine->code_label(code - 1); }

tsi_label tsi_offset_label(uintptr_t address)
{
    const tsi_extent extent = tsi_engine->region_span(address);
    const bool in_value = extent.object && extent.origin == (uintptr_t)extent.object->value;
    tsi_label label;
    (void)snprintf(label.text, sizeof label.text, "offset %" PRIuPTR " of %s", address - extent.origin,
                   in_value ? "its value" : "a block that it owns");
    return label;
}

static TSI_COLD TSI_NOINLINE void report(const tsi_body *body, const ts_guarded *object, uintptr_t address,
                                         ts_mode mode, tsi_code code)
{
    char where[2 * sizeof(tsi_label) + 2];
    (void)snprintf(where, sizeof where, "%s, %s", tsi_code_label(code).text, tsi_offset_label(address).text);
    tsi_engine->report_access(body, object, address, mode, where);
}

/* ---- Issuing ---- */

/* Extents outlast bodies, so keeping some spares each new body the lock of the regions. */
static tsi_extent extent_around(uintptr_t address, size_t epoch)
{
    enum { KEPT = 32 };
    static TSI_THREAD_LOCAL struct {
        tsi_extent extents[KEPT];
        size_t found;
        size_t epoch;
    } recent;

    if (recent.epoch != epoch) {
        recent.epoch = epoch;
        recent.found = 0;
    }
    for (size_t i = 0; i < recent.found && i < KEPT; i++) {
        if (address >= recent.extents[i].begin && address < recent.extents[i].end) {
            return recent.extents[i];
        }
    }
    return recent.extents[recent.found++ % KEPT] = tsi_engine->region_span(address);
}

static size_t stamp_of(tsi_body *body)
{
    static _Alignas(TSI_CACHE_LINE) tsi_atomic issued;
    if (body->audit.stamp == 0) {
        body->audit.stamp = tsi_add(&issued, 1) + 1;
    }
    return body->audit.stamp;
}

static tsi_permit issue(tsi_body *body, uintptr_t address, ts_mode mode, tsi_code code)
{
    /* Acquire, with region_changed: an extent is at least as new as the epoch that it is kept under. */
    const size_t epoch = tsi_load_acquire(&tsi_epoch);
    const tsi_extent extent = extent_around(address, epoch);
    tsi_permit permit = {.begin = extent.begin, .end = extent.end, .key = stamp_of(body) + epoch};
    if (extent.object) {
        const tsi_standing standing = tsi_engine->standing_of(body, extent.object, mode);
        if (standing != TSI_HELD && standing != TSI_HELD_SHARED) {
            report(body, extent.object, address, mode, code);
        }
        tsi_node_touch(body, extent.object, mode);
        permit.shared = tsi_loop_shares(body, extent.object) ? extent.object : NULL;
    }
    return permit;
}

void tsi_audit_thoroughly(uintptr_t address, size_t size, ts_mode mode, tsi_manner manner, tsi_code code)
{
    /* A signal handler, a replaced malloc and the handler of a fatal report may all be audited code. */
    static TSI_THREAD_LOCAL volatile bool inside;
    if (inside || !tsi_engine) {
        return;
    }
    inside = true;
    tsi_body *body = tsi_audited_body();
    tsi_permit *permit = tsi_permit_for(&tsi_own_permits, mode, code);
    for (const uintptr_t end = address + size; address < end; address = permit->end) {
        *permit = issue(body, address, mode, code);
        if (permit->shared && manner == TSI_PLAIN) {
            const size_t part = (end < permit->end ? end : permit->end) - address;
            tsi_loop_record(body, permit->shared, address, part, mode, code);
        }
    }
    inside = false;
}

/* ---- Voiding ---- */

static void region_changed(const tsi_region *region)
{
    tsi_add(&tsi_epoch, UINT64_C(0x9e3779b97f4a7c15));
    tsi_loops_forget(tsi_audited_body(), region);
}

static void drop_stamp(tsi_body *body) { body->audit.stamp = 0; }

/* Lending counts as a use, since the nested nodes' accesses are credited to them. */
static void run_borrows(tsi_body *starter, const tsi_loan *loan)
{
    for (const tsi_lent *lent = loan->objects; lent < loan->objects + loan->count; lent++) {
        tsi_node_touch(starter, lent->in_index.address, lent->mode);
    }
    drop_stamp(starter);
}

void tsi_audit_start(void)
{
    static const tsi_auditor auditor = {
        .region_changed = region_changed,
        .guard_ended = drop_stamp,
        .run_borrows = run_borrows,
        .node_begins = tsi_node_begins,
        .loop_begins = tsi_loop_begins,
        .loop_ended = tsi_loop_ended,
        .chunk_begins = tsi_chunk_begins,
        .tile_begins = tsi_tile_begins,
        .write_unused = tsi_node_write_unused,
    };
    if (!tsi_engine) {
        tsi_engine = ts_audit_attach_(TSI_AUDIT_FINGERPRINT, &auditor);
        tsi_unused_configure();
    }
}
