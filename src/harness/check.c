/* TS_CHECK_*: whether the running body may touch an address. */
#include "harness/regions.h"
#include "pipe/grants.h"

#include <ts/harness.h>

/* The common case, with no lock: the address is in a held object that has no other inside it. */
static bool plainly_held(const tsi_body *body, uintptr_t address, ts_mode mode)
{
    for (const tsi_grants *frame = body->grants; frame && frame->kind != TSI_GRANTS_SEALED; frame = frame->outer) {
        for (const tsi_link *link = frame->links; link < frame->links + frame->count; link++) {
            const ts_guarded *object = link->object;
            if (address - (uintptr_t)object->value < object->size) {
                return link->mode >= mode && !tsi_load(&object->record.overlapped) && !tsi_loan_of(body, object, mode);
            }
        }
    }
    return false;
}

static TSI_NOINLINE void check_thoroughly(const tsi_body *body, ts_site site, uintptr_t address, ts_mode mode)
{
    const ts_guarded *object = tsi_region_owner(address);
    const tsi_standing standing = object ? tsi_standing_of(body, object, mode) : TSI_HELD;
    if (standing == TSI_HELD || standing == TSI_HELD_SHARED) {
        return;
    }
    const bool writes = mode == TS_MODE_WRITE;
    const char *problem = writes ? "undeclared write" : "undeclared read";
    const char *fix = writes ? "declare TS_WRITE on the object in the uses of this work"
                             : "declare TS_READ on the object in the uses of this work";
    if (standing == TSI_HELD_READ_ONLY) {
        problem = "write under a read grant";
        fix = "declare TS_WRITE on the object in place of TS_READ";
    } else if (standing == TSI_ON_LOAN) {
        problem = "use of an object that is lent to an unfinished run";
        fix = "await the run first";
    }
    tsi_fatal("%s: %s %s %s at %s\n  fix: %s", problem, tsi_body_label(body).text, writes ? "writes" : "reads",
              tsi_object_label(object).text, site, fix);
}

void ts_check_at(ts_site site, const void *pointer, ts_mode mode)
{
    const tsi_body *body = tsi_body_current(tsi_thread_self());
    if (!plainly_held(body, (uintptr_t)pointer, mode)) {
        check_thoroughly(body, site, (uintptr_t)pointer, mode);
    }
}
