/* A frame gate is a latch whose releases do not last. All gates are in one list, under its own lock,
 * which is taken before a latch's. */
#include "sync/gate.h"

#include "base/options.h"
#include "sync/latch.h"

#include <ts/gate.h>

struct ts_gate {
    tsi_latch latch;
    tsi_node among_gates;
};

static struct {
    tsi_lock lock;
    tsi_list all;
    bool cancelled;
} gates;
TSI_FORGET_AT_FORK(gates);

static void apply_cancellation(ts_gate *gate)
{
    if (gates.cancelled) {
        tsi_latch_release(&gate->latch, TS_CANCELLED, true);
    } else {
        tsi_latch_reset(&gate->latch);
    }
}

void tsi_gates_set_cancelled(bool cancelled)
{
    tsi_lock_acquire(&gates.lock);
    gates.cancelled = cancelled;
    TSI_LIST_EACH(node, &gates.all) {
        apply_cancellation(TSI_CONTAINER(node, ts_gate, among_gates));
    }
    tsi_lock_release(&gates.lock);
}

ts_gate *ts_gate_create_at(ts_site site, const ts_gate_options *options)
{
    static const tsi_task_type type = {.kind = "gate", .size = sizeof(ts_task), .paces_waiters = true};
    static const ts_gate_options defaults;
    if (!TSI_OPTIONS_ARE_KNOWN(options, "ts_gate_create", site)) {
        return TSI_NO_HANDLE(TSI_GATE_TAG);
    }
    options = options ? options : &defaults;
    if (!tsi_priority_is_valid(options->priority)) {
        tsi_error_record(TS_INVALID, "%s: the priority is not a ts_priority",
                         tsi_label_of("gate", options->name, site).text);
        return TSI_NO_HANDLE(TSI_GATE_TAG);
    }
    ts_gate *gate = (ts_gate *)tsi_latch_create(sizeof *gate, &type, options->name, site);
    if (gate) {
        TSI_HOOK(tsi_tag_set(gate, TSI_GATE_TAG, &gate->latch.site, gate->latch.name));
        gate->latch.priority = tsi_priority_or(options->priority, TS_PRIORITY_LOW);
        tsi_lock_acquire(&gates.lock);
        tsi_list_append(&gates.all, &gate->among_gates);
        apply_cancellation(gate);
        tsi_lock_release(&gates.lock);
    }
    return gate ? gate : TSI_NO_HANDLE(TSI_GATE_TAG);
}

void ts_gate_destroy(ts_gate *gate)
{
    TSI_HOOK(tsi_tag_check(gate, TSI_GATE_TAG, "ts_gate_destroy", NULL));
    if (gate) {
        tsi_lock_acquire(&gates.lock);
        tsi_list_remove(&gates.all, &gate->among_gates);
        tsi_lock_release(&gates.lock);
        tsi_latch_destroy(&gate->latch);
    }
}

void ts_gate_open(ts_gate *gate)
{
    TSI_HOOK(tsi_tag_check(gate, TSI_GATE_TAG, "ts_gate_open", NULL));
    if (gate) {
        tsi_latch_release(&gate->latch, TS_OK, false);
    }
}

ts_status ts_gate_next_at(ts_site site, ts_gate *gate)
{
    TSI_HOOK(tsi_tag_check(gate, TSI_GATE_TAG, "ts_gate_next", site));
    TSI_NET_HOOK(tsi_on_poll_begun(TSI_POLL_FOR_END));
    return gate ? tsi_latch_wait(&gate->latch, "ts_gate_next", site) : tsi_error_of_null(TSI_GATE_TAG, "ts_gate_next");
}

ts_task *ts_gate_next_async(ts_gate *gate)
{
    TSI_HOOK(tsi_tag_check(gate, TSI_GATE_TAG, "ts_gate_next_async", NULL));
    if (!gate) {
        tsi_error_of_null(TSI_GATE_TAG, "ts_gate_next_async");
        return TSI_NO_HANDLE(TSI_TASK_TAG);
    }
    return tsi_latch_task(&gate->latch, "ts_gate_next_async");
}
