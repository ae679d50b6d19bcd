/* Starting a thread from the timers' thread, by a timer that is due at once. The request is on the stack of its maker,
 * who blocks until it is answered. Once the timers are cancelled, arming fires it on the maker itself. */
#include "base/list.h"
#include "scheduler/hooks.h"
#include "time/timer.h"

typedef struct request {
    tsi_timer timer;
    tsi_os_thread *os;
    void (*main)(tsi_os_thread *os);
    const char *name;
    int error;
    tsi_atomic32 answered;
} request;

static void answer(tsi_timer *timer, bool cancelled)
{
    (void)cancelled;
    request *self = TSI_CONTAINER(timer, request, timer);
    tsi_atomic32 *answered = &self->answered;
    self->error = tsi_os_thread_start(self->os, self->main, self->name);
    tsi_store32_release(answered, true);
    tsi_os_unpark_one(answered);
}

int tsi_start_thread_from_timers(tsi_os_thread *os, void (*main)(tsi_os_thread *os), const char *name)
{
    request self = {.os = os, .main = main, .name = name};
    tsi_timer_arm(&self.timer, 0, answer);
    while (!tsi_load32_acquire(&self.answered)) {
        tsi_os_park(&self.answered, false, TSI_FOREVER);
    }
    return self.error;
}
