/* A signal is a counted latch. */
#include "sync/latch.h"

#include <ts/signals.h>

struct ts_signal {
    tsi_latch latch;
    tsi_atomic references;
};

ts_signal *ts_signal_create_at(ts_site site, const ts_signal_options *options)
{
    static const tsi_task_type type = {.kind = "signal", .size = sizeof(ts_task)};
    ts_signal *signal = (ts_signal *)tsi_latch_create(sizeof *signal, &type, options ? options->name : NULL, site);
    if (signal) {
        tsi_store(&signal->references, 1);
        TSI_HOOK(tsi_tag_set(signal, TSI_SIGNAL_TAG, &signal->latch.site, signal->latch.name));
    }
    return signal;
}

ts_status ts_signal_wait_at(ts_site site, ts_signal *signal)
{
    TSI_HOOK(tsi_tag_check(signal, TSI_SIGNAL_TAG, "ts_signal_wait", site));
    return signal ? tsi_latch_wait(&signal->latch, "ts_signal_wait", site) : tsi_error_of_null("ts_signal_wait");
}

ts_task *ts_signal_task(ts_signal *signal)
{
    TSI_HOOK(tsi_tag_check(signal, TSI_SIGNAL_TAG, "ts_signal_task", NULL));
    if (!signal) {
        tsi_error_of_null("ts_signal_task");
        return NULL;
    }
    return tsi_latch_task(&signal->latch, "ts_signal_task");
}

void ts_signal_trigger(ts_signal *signal)
{
    TSI_HOOK(tsi_tag_check(signal, TSI_SIGNAL_TAG, "ts_signal_trigger", NULL));
    if (signal) {
        tsi_latch_release(&signal->latch, TS_OK, true);
    }
}

void ts_signal_reset(ts_signal *signal)
{
    TSI_HOOK(tsi_tag_check(signal, TSI_SIGNAL_TAG, "ts_signal_reset", NULL));
    if (signal) {
        tsi_latch_reset(&signal->latch);
    }
}

ts_signal *ts_signal_retain(ts_signal *signal)
{
    TSI_HOOK(tsi_tag_check(signal, TSI_SIGNAL_TAG, "ts_signal_retain", NULL));
    if (signal) {
        tsi_add(&signal->references, 1);
    }
    return signal;
}

void ts_signal_release(ts_signal *signal)
{
    TSI_HOOK(tsi_tag_check(signal, TSI_SIGNAL_TAG, "ts_signal_release", NULL));
    if (signal && tsi_subtract(&signal->references, 1) == 1) {
        tsi_latch_destroy(&signal->latch);
    }
}
