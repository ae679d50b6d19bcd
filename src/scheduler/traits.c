/* A thread that runs bodies is like the scheduler's creator, whichever thread makes it and whenever.
 *
 * It takes the creator's signal mask, which a child that a body spawns inherits in turn. A standby starts late, when a
 * signal may be pending that the program keeps blocked by on_thread_start. So it also starts with all that this hook
 * has blocked on the other threads.
 *
 * A new thread has the priority of its maker, and may lack the right to raise it. So a maker that may differ from the
 * creator leaves the job to the timers' thread, which does not. */
#include "scheduler/hooks.h"
#include "scheduler/roles/roles.h"

static tsi_os_traits of_creator;
static tsi_os_traits for_standbys; /* Under the pool's lock, once there are threads. */

void tsi_traits_note_creator(void) { for_standbys = of_creator = tsi_os_own_traits(); }

static bool is_standby(const tsi_pool_thread *self) { return self->worker < 0 && !self->role->mailbox; }

void tsi_traits_adopt(const tsi_pool_thread *self)
{
    tsi_os_traits traits = of_creator;
    if (is_standby(self) && tsi_scheduler_settings.config.on_thread_start) {
        tsi_pool_lock();
        traits = for_standbys;
        tsi_pool_unlock();
    }
    tsi_os_adopt_traits(&traits);
}

void tsi_traits_note_hook(const tsi_pool_thread *self)
{
    if (!is_standby(self)) {
        tsi_pool_lock();
        tsi_os_add_blocked_signals(&for_standbys);
        tsi_pool_unlock();
    }
}

int tsi_start_thread_as_creator(tsi_os_thread *os, void (*main)(tsi_os_thread *os), const char *name)
{
    const tsi_thread *maker = tsi_thread_self();
    const bool may_differ =
        maker->role && (maker->role->is_visitor || maker->role->mailbox) && !tsi_is_main_thread(maker);
    return may_differ ? tsi_start_thread_from_timers(os, main, name) : tsi_os_thread_start(os, main, name);
}
