/* ts_audit_write_unused. It is in every build, so that a program links with audit or without. */
#include "base/audit_hooks.h"
#include "graph/graph.h"

#include <errno.h>
#include <string.h>
#include <ts/audit.h>

ts_status ts_audit_write_unused(const ts_graph *graph, FILE *stream, size_t *count)
{
    static const char call[] = "ts_audit_write_unused";
    const ts_status status = tsi_graph_check_idle(graph, call);
    if (!graph || status != TS_OK) {
        return status;
    }
    if (!stream) {
        return TSI_ERROR(TS_INVALID, "%s: the stream is NULL", call);
    }
    if (!TSI_AUDIT_IS_ON) {
        return TSI_ERROR(TS_INVALID, "%s: the program is not audited; link it with ts::audit", call);
    }
    size_t found = 0;
    TSI_LIST_EACH(in_graph, &graph->nodes) {
        TSI_AUDIT(write_unused(tsi_node_at(in_graph), stream, &found));
    }
    if (fflush(stream) != 0 || ferror(stream)) {
        const char *cause = strerror(errno);
        return TSI_ERROR(TS_SYSTEM_ERROR, "%s: could not write the unused uses of %s: %s", call,
                         tsi_graph_label(graph).text, cause);
    }
    if (count) {
        *count = found;
    }
    return TS_OK;
}
