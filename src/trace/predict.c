/* Simulating the changes that a user names. */
#include "base/options.h"
#include "trace/analysis.h"

#include "base/error.h"

#include <string.h>

static const char call[] = "ts_trace_report_predict";

static bool needs_object(ts_trace_remedy remedy) { return remedy == TS_REMEDY_VERSION || remedy == TS_REMEDY_STAGE; }

/* Returns in how many places the change fits. */
static size_t change_node(tsi_network *network, const tsi_shape *shape, const ts_trace_change *change, size_t node)
{
    if (!needs_object(change->remedy)) {
        tsi_network_change_node(network, change->remedy, node);
        return 1;
    }
    size_t places = 0;
    for (size_t i = shape->nodes[node].first_use; i < shape->nodes[node + 1].first_use; i++) {
        if (tsi_remedy_for(&shape->uses[i]) == change->remedy &&
            strcmp(tsi_shape_object_name(shape, shape->uses[i].object), change->object) == 0) {
            tsi_network_change_use(network, i);
            places++;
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

static ts_status apply(tsi_network *network, const tsi_shape *shape, const ts_trace_change *change, size_t index)
{
    if (!TSI_OPTIONS_ARE_KNOWN(change, call, NULL)) {
        return TS_INVALID;
    }
    if (change->remedy == TS_REMEDY_OVERLAP) {
        return TS_OK;
    }
    if (change->remedy == TS_REMEDY_FUSE) {
        return TSI_ERROR(TS_INVALID, "%s: change %zu: fusing gains in the caches, which are not simulated", call,
                         index);
    }
    if (change->remedy < TS_REMEDY_VERSION || change->remedy > TS_REMEDY_ANY_THREAD) {
        return TSI_ERROR(TS_INVALID, "%s: change %zu: the remedy is not a ts_trace_remedy", call, index);
    }
    if (needs_object(change->remedy) && !change->object) {
        return TSI_ERROR(TS_INVALID, "%s: change %zu: the object is NULL", call, index);
    }
    size_t places = 0;
    for (size_t node = 0; node < shape->node_count; node++) {
        if (!change->node || strcmp(tsi_shape_node_name(shape, node), change->node) == 0) {
            places += change_node(network, shape, change, node);
        }
    }
    return places > 0 ? TS_OK : explain_mismatch(change, index);
}

static ts_status check(unsigned workers, const double *interval, const ts_trace_predict_options *options)
{
    if (workers == 0 || workers > TS_MAX_WORKERS) {
        return TSI_ERROR(workers ? TS_LIMIT : TS_INVALID, "%s: %u is not from 1 to TS_MAX_WORKERS", call, workers);
    }
    if (options->runs_in_flight > TS_MAX_RUNS_IN_FLIGHT) {
        return TSI_ERROR(TS_LIMIT, "%s: runs_in_flight is above TS_MAX_RUNS_IN_FLIGHT", call);
    }
    if (!interval || (options->change_count > 0 && !options->changes)) {
        return TSI_ERROR(TS_INVALID, "%s: %s is NULL", call, interval ? "changes" : "interval");
    }
    return TS_OK;
}

static ts_status predict(const tsi_model *model, unsigned workers, double *interval,
                         const ts_trace_predict_options *options, tsi_arena *arena)
{
    tsi_network *network = tsi_network_create(model, arena);
    tsi_simulator *simulator = network ? tsi_simulator_create(network, arena) : NULL;
    if (!simulator) {
        return TSI_ERROR(TS_NO_MEMORY, "%s: no memory to simulate", call);
    }
    unsigned runs = options->runs_in_flight ? options->runs_in_flight : model->shape.runs_in_flight;
    for (size_t i = 0; i < options->change_count; i++) {
        const ts_status status = apply(network, &model->shape, &options->changes[i], i);
        if (status != TS_OK) {
            return status;
        }
        runs += options->changes[i].remedy == TS_REMEDY_OVERLAP && runs < TS_MAX_RUNS_IN_FLIGHT;
    }
    *interval = tsi_simulate(simulator, workers, runs);
    if (options->latency) {
        *options->latency = tsi_latency(*interval, runs);
    }
    return TS_OK;
}

ts_status ts_trace_report_predict(const ts_trace_report *report, unsigned workers, double *interval,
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
    ts_status status = check(workers, interval, options);
    if (status == TS_OK) {
        tsi_arena arena = {0};
        status = predict(&((const tsi_report *)report)->model, workers, interval, options, &arena);
        tsi_arena_free(&arena);
    }
    return status;
}
