/* A signal that is used again and again, plain or through the relay for POSIX signal handlers. */
#include "models.h"

#include "platform/atomic.h"

typedef struct channel {
    ts_signal *signal;
    tsi_atomic sent; /* relaxed, so only the signal orders it */
    int message;
} channel;

static channel open_channel(void)
{
    return (channel){.signal = ts_signal_create(&(ts_signal_options){.async_signal_safe = model_choose(2)})};
}

static void *send_twice(void *arg)
{
    channel *self = arg;
    for (size_t count = 1; count <= 2; count++) {
        tsi_store(&self->sent, count);
        ts_signal_trigger(self->signal);
    }
    return NULL;
}

static void whoever_resets_and_then_looks_misses_nothing(void)
{
    channel self = open_channel();
    tsi_store(&self.sent, 0);
    model_thread *sender = model_start(send_twice, &self);
    do {
        CHECK(ts_signal_wait(self.signal) == TS_OK);
        ts_signal_reset(self.signal);
    } while (tsi_load(&self.sent) < 2);
    model_join(sender);
    ts_signal_release(self.signal);
}

static void *send_once(void *arg)
{
    channel *self = arg;
    self->message = 1;
    ts_signal_trigger(self->signal);
    return NULL;
}

static void a_waiter_releases_the_signal_while_the_trigger_returns(void)
{
    channel self = open_channel();
    model_thread *sender = model_start(send_once, &self);
    CHECK(ts_signal_wait(self.signal) == TS_OK && self.message == 1);
    ts_signal_release(self.signal);
    model_join(sender);
}

static void no_trigger_lands_after_a_later_reset(void)
{
    channel self = open_channel();
    ts_signal_trigger(self.signal);
    ts_signal_reset(self.signal);
    ts_task *task = ts_signal_task(self.signal);
    ts_signal_release(self.signal);
    CHECK(ts_join(task) == TS_CANCELLED);
}

static void execute(void)
{
    static void (*const scenes[])(void) = {
        whoever_resets_and_then_looks_misses_nothing,
        a_waiter_releases_the_signal_while_the_trigger_returns,
        no_trigger_lands_after_a_later_reset,
    };
    RUN_ONE_OF(scenes);
}

const model signals_model = {
    .name = "signals",
    .execute = execute,
    .executions = 20000,
    .weakenings = {WITHOUT(UPDATE, "sync/relay"), WITHOUT(ACQUIRE, "sync/relay"), WITHOUT(UPDATE, "sync/latch")},
};
