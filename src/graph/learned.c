/* ts_audit_write_learned. It is in every build, so that a program links with audit or without. */
#include "base/audit_hooks.h"
#include "base/output.h"
#include "graph/graph.h"
#include "platform/os.h"

#include <ts/audit.h>

/* A program may well learn with one worker or none, and then the processors say more. */
static unsigned workers_to_predict_for(void)
{
    const unsigned configured = tsi_scheduler_settings.config.workers;
    return configured > 1 ? configured : tsi_os_cpu_count();
}

ts_status ts_audit_write_learned(const ts_graph *graph, FILE *stream)
{
    static const char call[] = "ts_audit_write_learned";
    const ts_status status = tsi_graph_check_idle(graph, call);
    if (!graph || status != TS_OK) {
        return status;
    }
    if (!stream) {
        return TSI_ERROR(TS_INVALID, "%s: the stream is NULL", call);
    }
    if (!graph->plan.learns) {
        return TSI_ERROR(TS_INVALID, "%s: %s is not compiled with learn_uses as it stands", call,
                         tsi_graph_label(graph).text);
    }
    ts_status outcome = TS_OK;
    const unsigned workers = workers_to_predict_for();
    (void)workers;
    TSI_AUDIT(write_learned(graph, workers, stream, &outcome));
    if (outcome != TS_OK) {
        return TSI_ERROR(outcome, "%s: no memory for the uses of %s", call, tsi_graph_label(graph).text);
    }
    return tsi_write_finish(stream, call, tsi_graph_label(graph).text);
}
