/* The periodic clock. It is only a place on a grid: no timer is armed unless somebody waits. */
#include "task/timer.h"
#include "task/token.h"
#include "task/wait.h"

#include <ts/timers.h>

struct ts_clock {
    uint64_t period;
    uint64_t last_tick; /* the latest that has been reported */
    ts_token *token;
};

ts_clock *ts_clock_create(uint64_t period_ns, const ts_clock_options *options)
{
    if (period_ns == 0) {
        tsi_error_record(TS_INVALID, "ts_clock_create: the period is 0");
        return NULL;
    }
    ts_clock *clock = tsi_block_allocate(tsi_thread_self()->cache, sizeof *clock);
    if (!clock) {
        tsi_error_record(TS_NO_MEMORY, "ts_clock_create: no memory for the clock");
        return NULL;
    }
    *clock = (ts_clock){period_ns, tsi_os_now(), ts_token_retain(options ? options->token : NULL)};
    TSI_HOOK(tsi_tag_set(clock, TSI_CLOCK_TAG, NULL, NULL));
    return clock;
}

void ts_clock_destroy(ts_clock *clock)
{
    TSI_HOOK(tsi_tag_check(clock, TSI_CLOCK_TAG, "ts_clock_destroy", NULL));
    if (clock) {
        ts_token_release(clock->token);
        tsi_free(tsi_thread_self()->cache, clock);
    }
}

uint64_t ts_clock_wait_at(ts_site site, ts_clock *clock)
{
    TSI_HOOK(tsi_tag_check(clock, TSI_CLOCK_TAG, "ts_clock_wait", site));
    static const char call[] = "ts_clock_wait";
    if (!clock) {
        tsi_error_of_null(call);
        return 0;
    }
    tsi_scheduler_require(call, site);
    tsi_body_may_wait(tsi_body_current(tsi_thread_self()), call, site);
    /* It waits even when a tick is overdue, so that a loop that cannot keep up still lets others run. */
    if (tsi_wait_until(tsi_time_add(clock->last_tick, clock->period), clock->token, call, site) != TS_OK ||
        tsi_token_cancelled(clock->token)) {
        tsi_error_record(TS_CANCELLED, "%s was cancelled", tsi_label_of(call, NULL, site).text);
        return 0;
    }
    const uint64_t ticks = (tsi_os_now() - clock->last_tick) / clock->period;
    clock->last_tick += ticks * clock->period;
    return ticks;
}
