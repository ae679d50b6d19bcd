/* The threads that ts makes to run bodies: workers, and the residents, which are guests for as long as
 * the scheduler runs. Each is given its first stack by its maker, so that a lack of one is an error. */
#include "scheduler/internal.h"

#include "base/error.h"

#include <string.h>

static tsi_pool *const pool = &tsi_the_pool;
static const ts_scheduler_config *const config = &tsi_scheduler_settings.config;

static void crew_main(tsi_os_thread *os)
{
    tsi_crew *crew = TSI_CONTAINER(os, tsi_crew, os);
    tsi_thread *thread = tsi_thread_self();
    thread->keeps_fiber = true;
    thread->spare = crew->first_fiber;
    if (config->bind_workers) {
        tsi_os_bind_thread(crew->worker); /* a standby would otherwise inherit its maker's CPU */
    }
    if (config->on_thread_start) {
        config->on_thread_start(crew->worker, config->thread_user);
    }
    crew->main(crew, thread);
    if (config->on_thread_stop) {
        config->on_thread_stop(crew->worker, config->thread_user);
    }
}

ts_status tsi_crew_start(tsi_crew *crew, const char *kind, unsigned number)
{
    char name[64] = "";
    tsi_text_append(name, sizeof name, "%s %s %u", config->thread_name, kind, number);
    crew->first_fiber = tsi_strand_take(NULL);
    if (!crew->first_fiber) {
        const ts_status status = ts_error_status();
        return TSI_ERROR(status, "the thread \"%s\" has no stack: %s", name, ts_error_message());
    }
    const int error = tsi_os_thread_start(&crew->os, crew_main, name);
    if (error) {
        tsi_fiber_give(NULL, &crew->first_fiber->fiber);
        return TSI_ERROR(TS_SYSTEM_ERROR, "the system refused the thread \"%s\": %s", name, strerror(error));
    }
    return TS_OK;
}

/* ---- Residents ---- */

static void resident_main(tsi_crew *crew, tsi_thread *thread)
{
    tsi_guest *guest = &TSI_CONTAINER(crew, tsi_resident, crew)->guest;
    if (guest->post) {
        tsi_os_lower_thread_priority();
    }
    guest->thread = thread;
    tsi_guest_stay_on_call(guest);
}

tsi_resident *tsi_resident_start(tsi_guest_role role, unsigned number)
{
    const bool standby = role == TSI_GUEST_STANDS_BY;
    const char *kind = standby ? "standby" : "background";
    tsi_resident *resident = tsi_allocate(sizeof *resident, TSI_CACHE_LINE);
    if (!resident) {
        tsi_error_record(TS_NO_MEMORY, "no memory for a %s thread", kind);
        return NULL;
    }
    *resident = (tsi_resident){
        .crew = {.main = resident_main, .worker = -1},
        .guest = {.waiter = &resident->until_stopped, .role = role, .post = standby ? NULL : &pool->background_mail},
        .reserved = standby,
    };
    if (tsi_crew_start(&resident->crew, kind, number) != TS_OK) {
        tsi_free(NULL, resident);
        return NULL;
    }
    tsi_lock_acquire(&pool->lock);
    tsi_list_append(&pool->residents, &resident->among_residents);
    tsi_lock_release(&pool->lock);
    return resident;
}

void tsi_residents_stop(void)
{
    while (pool->residents.first) {
        tsi_resident *resident = TSI_CONTAINER(tsi_list_pop(&pool->residents), tsi_resident, among_residents);
        tsi_waiter_wake(&resident->until_stopped, TS_PRIORITY_DEFAULT);
        tsi_os_thread_join(&resident->crew.os);
        tsi_free(NULL, resident);
    }
    pool->standby_count = 0;
}
