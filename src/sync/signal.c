/* A signal is a counted latch. One that is async-signal-safe is triggered through a relay. */
#include "base/options.h"
#include "sync/relay.h"

#include <string.h>
#include <ts/signals.h>

struct ts_signal {
    tsi_latch latch;
    tsi_atomic references;
    tsi_relay *relay; /* optional; it follows this struct in memory */
};

static ts_signal *create_plain(const char *name, ts_site site)
{
    static const tsi_task_type type = {.kind = "signal", .size = sizeof(ts_task), .is_event = true};
    ts_signal *signal = (ts_signal *)tsi_latch_create(sizeof *signal, &type, name, site);
    if (signal) {
        signal->relay = NULL;
    }
    return signal;
}

static ts_signal *create_relayed(const char *name, ts_site site)
{
    static const tsi_task_type type = {.kind = "signal", .size = sizeof(ts_task), .is_event = true, .is_relayed = true};
    ts_signal *signal = (ts_signal *)tsi_latch_create(sizeof *signal + sizeof(tsi_relay), &type, name, site);
    if (!signal) {
        return NULL;
    }
    signal->relay = (tsi_relay *)(signal + 1);
    const int error = tsi_relay_start(signal->relay, &signal->latch);
    if (error) {
        tsi_latch_destroy(&signal->latch);
        tsi_error_record(TS_SYSTEM_ERROR,
                         "%s: the system refused the thread or the semaphore for async_signal_safe: %s",
                         tsi_label_of("signal", name, site).text, strerror(error));
        return NULL;
    }
    return signal;
}

#if TS_SAFETY_CHECKS
/* A forked child inherits the handler that triggers a relayed signal, and the relay itself knows of the fork. */
static void check(const ts_signal *signal, const char *call, ts_site site)
{
    if (signal && !(tsi_tag_of(signal)->kind == TSI_SIGNAL_TAG && signal->relay)) {
        tsi_tag_check(signal, TSI_SIGNAL_TAG, call, site);
    }
}
#endif

/* Carries out the triggers so far. False, with the error recorded, if none could ever arrive. */
static bool catch_up(ts_signal *signal, const char *call)
{
    if (TSI_LIKELY(!signal->relay)) {
        return true;
    }
    if (tsi_relay_is_inherited(signal->relay)) {
        tsi_error_record(TS_INVALID, "%s: %s is async_signal_safe, and was created before this process was forked",
                         call, tsi_label_of("signal", signal->latch.name, signal->latch.site).text);
        return false;
    }
    tsi_relay_deliver(signal->relay);
    return true;
}

ts_signal *ts_signal_create_at(ts_site site, const ts_signal_options *options)
{
    if (!TSI_OPTIONS_ARE_KNOWN(options, "ts_signal_create", site)) {
        return TSI_NO_HANDLE(TSI_SIGNAL_TAG);
    }
    const char *name = options ? options->name : NULL;
    ts_signal *signal = options && options->async_signal_safe ? create_relayed(name, site) : create_plain(name, site);
    if (signal) {
        tsi_store(&signal->references, 1);
        TSI_HOOK(tsi_tag_set(signal, TSI_SIGNAL_TAG, &signal->latch.site, signal->latch.name));
    }
    return signal ? signal : TSI_NO_HANDLE(TSI_SIGNAL_TAG);
}

ts_status ts_signal_wait_at(ts_site site, ts_signal *signal)
{
    TSI_HOOK(check(signal, "ts_signal_wait", site));
    if (!signal) {
        return tsi_error_of_null(TSI_SIGNAL_TAG, "ts_signal_wait");
    }
    return catch_up(signal, "ts_signal_wait") ? tsi_latch_wait(&signal->latch, "ts_signal_wait", site) : TS_INVALID;
}

ts_task *ts_signal_task(ts_signal *signal)
{
    TSI_HOOK(check(signal, "ts_signal_task", NULL));
    if (!signal) {
        tsi_error_of_null(TSI_SIGNAL_TAG, "ts_signal_task");
        return TSI_NO_HANDLE(TSI_TASK_TAG);
    }
    return catch_up(signal, "ts_signal_task") ? tsi_latch_task(&signal->latch, "ts_signal_task")
                                              : TSI_NO_HANDLE(TSI_TASK_TAG);
}

void ts_signal_trigger(ts_signal *signal)
{
    TSI_HOOK(check(signal, "ts_signal_trigger", NULL));
    TSI_HOOK(if (signal) { TSI_AUDIT(release(&signal->latch)); });
    if (signal && TSI_UNLIKELY(signal->relay)) {
        tsi_relay_request(signal->relay);
    } else if (signal) {
        tsi_latch_release(&signal->latch, TS_OK, true);
    }
}

void ts_signal_reset(ts_signal *signal)
{
    TSI_HOOK(check(signal, "ts_signal_reset", NULL));
    if (signal && catch_up(signal, "ts_signal_reset")) {
        tsi_latch_reset(&signal->latch);
    }
}

ts_signal *ts_signal_retain(ts_signal *signal)
{
    TSI_HOOK(check(signal, "ts_signal_retain", NULL));
    if (signal) {
        tsi_add(&signal->references, 1);
    }
    return signal;
}

void ts_signal_release(ts_signal *signal)
{
    TSI_HOOK(tsi_tag_check(signal, TSI_SIGNAL_TAG, "ts_signal_release", NULL));
    if (signal && tsi_subtract(&signal->references, 1) == 1) {
        if (signal->relay) {
            tsi_relay_stop(signal->relay);
        }
        tsi_latch_destroy(&signal->latch);
    }
}
