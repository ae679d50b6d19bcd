/* Simulating the changes that a user names. */
#include "base/options.h"
#include "trace/analysis.h"

#include "base/error.h"

#include <string.h>

static const char call[] = "ts_trace_report_predict";

static bool needs_object(ts_trace_remedy remedy) { return remedy == TS_REMEDY_VERSION || remedy == TS_REMEDY_STAGE; }

static size_t change_uses(tsi_simulator *simulator, const tsi_shape *shape, const ts_trace_change *change, size_t node)
{
    size_t places = 0;
    for (size_t i = shape->nodes[node].first_use; i < shape->nodes[node + 1].first_use; i++) {
        if (strcmp(shape->text + shape->uses[i].object, change->object) == 0) {
            places += tsi_simulator_change(simulator, change->remedy, node, shape->uses[i].object);
        }
    }
    return places;
}

static TSI_COLD ts_status explain_mismatch(const ts_trace_change *change, size_t index)
{
    const tsi_label node = tsi_label_of("node", change->node, NULL);
    if (!needs_object(change->remedy)) {
        return TSI_ERROR(TS_INVALID, "%s: change %zu: there is no %s", call, index, node.text);
    }
    return TSI_ERROR(TS_INVALID, "%s: change %zu: no %s %s %s", call, index, node.text,
                     change->remedy == TS_REMEDY_VERSION ? "reads" : "writes",
                     tsi_label_of("object", change->object, NULL).text);
}

static ts_status apply(tsi_simulator *simulator, const tsi_shape *shape, const ts_trace_change *change, size_t index)
{
    if (!TSI_OPTIONS_ARE_KNOWN(change, call, NULL)) {
        return TS_INVALID;
    }
    if (change->remedy < TS_REMEDY_VERSION || change->remedy > TS_REMEDY_MIGRATE) {
        return TSI_ERROR(TS_INVALID, "%s: change %zu: the remedy is not a ts_trace_remedy", call, index);
    }
    if (needs_object(change->remedy) && !change->object) {
        return TSI_ERROR(TS_INVALID, "%s: change %zu: the object is NULL", call, index);
    }
    size_t places = 0;
    for (size_t node = 0; node < shape->node_count; node++) {
        if (!change->node || strcmp(shape->text + shape->nodes[node].name, change->node) == 0) {
            places += needs_object(change->remedy) ? change_uses(simulator, shape, change, node)
                                                   : tsi_simulator_change(simulator, change->remedy, node, TSI_NONE);
        }
    }
    return places > 0 ? TS_OK : explain_mismatch(change, index);
}

ts_status ts_trace_report_predict(const ts_trace_report *report, unsigned workers, double *makespan,
                                  const ts_trace_predict_options *options)
{
    static const ts_trace_predict_options defaults;
    if (!TSI_OPTIONS_ARE_KNOWN(options, call, NULL)) {
        return TS_INVALID;
    }
    options = options ? options : &defaults;
    if (!report) {
        return tsi_error_of_null(TSI_TRACE_REPORT_TAG, call);
    }
    if (workers == 0 || workers > TS_MAX_WORKERS) {
        return TSI_ERROR(workers ? TS_LIMIT : TS_INVALID, "%s: %u is not from 1 to TS_MAX_WORKERS", call, workers);
    }
    if (!makespan || (options->change_count > 0 && !options->changes)) {
        return TSI_ERROR(TS_INVALID, "%s: %s is NULL", call, makespan ? "changes" : "makespan");
    }
    const tsi_model *model = &((const tsi_report *)report)->model;
    tsi_arena arena = {0};
    tsi_simulator *simulator = tsi_simulator_create(model, &arena);
    ts_status status = simulator ? TS_OK : TSI_ERROR(TS_NO_MEMORY, "%s: no memory to simulate", call);
    for (size_t i = 0; i < options->change_count && status == TS_OK; i++) {
        status = apply(simulator, &model->shape, &options->changes[i], i);
    }
    if (status == TS_OK) {
        *makespan = tsi_simulate(simulator, workers);
    }
    tsi_arena_free(&arena);
    return status;
}
