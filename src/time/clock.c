/* The periodic clock. It is only a place on a grid: no timer is armed unless somebody waits. */
#include "base/options.h"
#include "base/site.h"
#include "sync/token.h"
#include "time/timer.h"
#include "time/wait.h"

#include <ts/timers.h>

struct ts_clock {
    uint64_t period;
    uint64_t last_tick; /* the latest that has been reported */
    tsi_atomic has_waiter;
    ts_token *token;
    const char *name;
    ts_site site;
};

ts_clock *ts_clock_create_at(ts_site site, uint64_t period_ns, const ts_clock_options *options)
{
    if (!TSI_OPTIONS_ARE_KNOWN(options, "ts_clock_create", site)) {
        return TSI_NO_HANDLE(TSI_CLOCK_TAG);
    }
    const char *name = options ? options->name : NULL;
    if (period_ns == 0) {
        tsi_error_record(TS_INVALID, "%s: the period is 0", tsi_label_of("clock", name, site).text);
        return TSI_NO_HANDLE(TSI_CLOCK_TAG);
    }
    ts_clock *clock = tsi_block_allocate(tsi_thread_self()->cache, sizeof *clock + tsi_name_size(name));
    if (!clock) {
        tsi_error_record(TS_NO_MEMORY, "no memory for %s", tsi_label_of("clock", name, site).text);
        return TSI_NO_HANDLE(TSI_CLOCK_TAG);
    }
    *clock = (ts_clock){.period = period_ns,
                        .last_tick = tsi_os_now(),
                        .token = ts_token_retain(options ? options->token : NULL),
                        .name = tsi_name_store(clock + 1, name),
                        .site = tsi_site_keep(site)};
    TSI_HOOK(tsi_tag_set(clock, TSI_CLOCK_TAG, &clock->site, clock->name));
    return clock;
}

void ts_clock_destroy(ts_clock *clock)
{
    TSI_HOOK(tsi_tag_check(clock, TSI_CLOCK_TAG, "ts_clock_destroy", NULL));
    if (clock && tsi_load_acquire(&clock->has_waiter)) {
        tsi_fatal("ts_clock_destroy: something still waits for %s\n"
                  "  fix: cancel the clock's token, and join the waiter first",
                  tsi_label_of("clock", clock->name, clock->site).text);
    }
    if (clock) {
        ts_token_release(clock->token);
        tsi_free(tsi_thread_self()->cache, clock);
    }
}

static uint64_t await_tick(ts_clock *clock, const char *call, ts_site site)
{
    /* It waits even when a tick is overdue, so that a loop that cannot keep up still lets others run. */
    if (tsi_wait_until(tsi_time_add(clock->last_tick, clock->period), clock->token, call, site) != TS_OK ||
        tsi_token_cancelled(clock->token)) {
        tsi_error_record(TS_CANCELLED, "%s was cancelled", tsi_label_of(call, clock->name, site).text);
        return 0;
    }
    const uint64_t ticks = (tsi_os_now() - clock->last_tick) / clock->period;
    clock->last_tick += ticks * clock->period;
    return ticks;
}

uint64_t ts_clock_wait_at(ts_site site, ts_clock *clock)
{
    TSI_HOOK(tsi_tag_check(clock, TSI_CLOCK_TAG, "ts_clock_wait", site));
    static const char call[] = "ts_clock_wait";
    if (!clock) {
        tsi_error_of_null(TSI_CLOCK_TAG, call);
        return 0;
    }
    tsi_scheduler_require(call, site);
    tsi_body_may_wait(tsi_body_current(tsi_thread_self()), call, site);
    if (!tsi_cas(&clock->has_waiter, false, true)) {
        tsi_fatal("%s: something else already waits for %s, and the two would share its ticks\n"
                  "  fix: give each waiter a clock of its own",
                  tsi_label_of(call, NULL, site).text, tsi_label_of("clock", clock->name, clock->site).text);
    }
    const uint64_t ticks = await_tick(clock, call, site);
    tsi_store_release(&clock->has_waiter, false);
    return ticks;
}
