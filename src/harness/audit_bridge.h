/* What the audit library needs from ts. A shared ts hides its tsi_ functions, so they cross in a table. */
#ifndef TSI_AUDIT_BRIDGE_H
#define TSI_AUDIT_BRIDGE_H

#include "base/audit_hooks.h"
#include "graph/graph.h"
#include "harness/regions.h"
#include "platform/os.h"

typedef struct tsi_audit_bridge {
    tsi_thread *(*thread_self)(void);
    tsi_locals *(*own_locals)(void);
    tsi_body *(*body_of_thread)(void);
    const tsi_link *(*grants_find)(const tsi_grants *frame, const ts_guarded *object);
    tsi_standing (*standing_of)(const tsi_body *body, const ts_guarded *object, ts_mode mode);
    tsi_extent (*region_span)(uintptr_t address);
    tsi_extent (*find_block)(uintptr_t begin,
                             uintptr_t end); /* a registered one; its object is NULL if there is none */
    void (*remove_block)(const ts_guarded *object, uintptr_t begin);
    bool (*find_symbol)(uintptr_t address, tsi_os_symbol *symbol);

    tsi_label (*body_label)(const tsi_body *body);
    tsi_label (*node_label)(const ts_graph_node *node);
    tsi_label (*object_label)(const ts_guarded *object);
    tsi_label (*code_label)(uintptr_t address); /* "file:line", or failing that the address */

    /* Neither returns. */
    void (*report_access)(const tsi_body *body, const ts_guarded *object, uintptr_t address, ts_mode mode,
                          const char *where);
    void (*fatal)(const char *format, ...) TSI_PRINTF(1, 2);
} tsi_audit_bridge;

/* Audit reads the engine's structs, so the two must come from one build. This tells most others apart. */
#define TSI_AUDIT_FINGERPRINT \
    ((uint64_t)(TS_VERSION_MAJOR * 10000 + TS_VERSION_MINOR * 100 + TS_VERSION_PATCH) << 40 ^ \
     (uint64_t)(sizeof(tsi_body) + sizeof(tsi_auditor)) << 30 ^ (uint64_t)sizeof(tsi_thread) << 20 ^ \
     sizeof(ts_graph_node) << 10 ^ sizeof(tsi_audit_bridge))

/* Turns the hooks on. Fatal for another fingerprint, for a second auditor, and once a scheduler runs. */
TS_API const tsi_audit_bridge *ts_audit_attach_(uint64_t fingerprint, const tsi_auditor *auditor);

#endif
