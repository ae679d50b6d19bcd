#include "harness/audit_bridge.h"

#include "harness/blocks.h"
#include "harness/check.h"

#include <inttypes.h>

struct tsi_audit tsi_audit;

static tsi_label code_label(uintptr_t address)
{
    tsi_label label = {""};
#ifndef _WIN32
    if (tsi_os_locate(address, label.text, sizeof label.text)) {
        return label;
    }
#endif
    tsi_text_append(label.text, sizeof label.text, "0x%" PRIxPTR, address);
    return label;
}

static bool find_symbol(uintptr_t address, tsi_os_symbol *symbol)
{
#ifdef _WIN32
    (void)address, (void)symbol;
    return false;
#else
    return tsi_os_find_symbol(address, symbol);
#endif
}

const tsi_audit_bridge *ts_audit_attach_(uint64_t fingerprint, const tsi_auditor *auditor)
{
    static const tsi_audit_bridge bridge = {
        .thread_self = tsi_thread_self,
        .own_locals = tsi_own_locals,
        .body_of_thread = tsi_body_of_thread,
        .grants_find = tsi_grants_find,
        .standing_of = tsi_standing_of,
        .region_span = tsi_region_span,
        .find_block = tsi_region_find_block_extent,
        .remove_block = tsi_owned_blocks_remove,
        .find_symbol = find_symbol,
        .body_label = tsi_body_label,
        .node_label = tsi_node_label,
        .object_label = tsi_object_label,
        .code_label = code_label,
        .report_access = tsi_report_access,
        .fatal = tsi_fatal,
    };
    if (fingerprint != TSI_AUDIT_FINGERPRINT) {
        tsi_fatal("the audit library is from another build of ts\n  fix: take ts::audit from the same package as ts");
    }
    if (TSI_AUDIT_IS_ON) {
        tsi_fatal("the audit library is in the process twice\n"
                  "  fix: have every audited module link the one shared ts::audit of a shared build of ts");
    }
    if (ts_scheduler_running()) {
        tsi_fatal("the first audited code was loaded while a scheduler runs\n"
                  "  fix: link the executable with ts::audit too, or load the library before ts_scheduler_create");
    }
    tsi_audit.auditor = auditor;
    return &bridge;
}
