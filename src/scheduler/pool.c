/* Starting and stopping the seats and their workers.
 *
 * Every seat starts ASLEEP. To stop, the caller waits as `drainer` until the last seat to rest finds
 * no job ready and none pending. Outside threads find seats only through the pool's lock, so once
 * they are detached under it, the workers can be joined and the seats freed. */
#include "scheduler/internal.h"

#include "base/error.h"

#include <string.h>

tsi_settings tsi_scheduler_settings;
tsi_pool tsi_the_pool;
TSI_FORGET_AT_FORK(tsi_scheduler_settings);
TSI_FORGET_AT_FORK(tsi_the_pool);

static tsi_pool *const pool = &tsi_the_pool;
static const ts_scheduler_config *const config = &tsi_scheduler_settings.config;

void tsi_scheduler_missing(const char *call, ts_site site)
{
    tsi_fatal("%s: no scheduler is running\n  fix: call ts_scheduler_create first",
              tsi_label_of(call, NULL, site).text);
}

unsigned tsi_seat_index(const tsi_seat *seat) { return seat->index; }

int ts_worker_index(void)
{
    const tsi_seat *seat = tsi_thread_self()->seat;
    return seat ? (int)seat->index : -1;
}

static unsigned spinner_cap(unsigned cpus)
{
    enum { CORES_PER_SPINNER = 4, MOST_SPINNERS = 4 };
    if (config->idle_policy != TS_IDLE_SPIN_THEN_BLOCK) {
        return config->idle_policy == TS_IDLE_SPIN ? config->workers : 1;
    }
    const unsigned cap =
        ((cpus < config->workers ? cpus : config->workers) + CORES_PER_SPINNER - 1) / CORES_PER_SPINNER;
    return cap < MOST_SPINNERS ? cap : MOST_SPINNERS;
}

static void worker_main(tsi_crew *worker, tsi_thread *thread)
{
    thread->own_seat = TSI_CONTAINER(worker, tsi_seat, worker);
    tsi_strand_serve(thread);
}

/* Ends the first `started` workers, which have no work, and frees what the seats own. */
static void dismantle(tsi_seat *seats, unsigned started)
{
    for (unsigned i = 0; i < started; i++) {
        tsi_store32_release(&seats[i].state, TSI_SEAT_STOPPED);
        tsi_os_unpark_one(&seats[i].state);
    }
    for (unsigned i = 0; i < started; i++) {
        tsi_os_thread_join(&seats[i].worker.os);
    }
    tsi_residents_stop();
    for (unsigned i = 0; i < config->workers; i++) {
        tsi_cache_flush(&seats[i].cache);
    }
    tsi_fiber_pool_close();
    tsi_free(NULL, seats);
}

/* False, with the error recorded and everything dismantled, on failure. */
static bool start_threads(tsi_seat *seats)
{
    for (unsigned i = 0; i < config->workers; i++) {
        seats[i].worker = (tsi_crew){.main = worker_main, .worker = (int)i};
        if (tsi_crew_start(&seats[i].worker, "worker", i) != TS_OK) {
            dismantle(seats, i);
            return false;
        }
    }
    for (unsigned i = 0; i < config->background_workers; i++) {
        if (!tsi_resident_start(TSI_GUEST_HELPS, i)) {
            dismantle(seats, config->workers);
            return false;
        }
    }
    return true;
}

static void open_for_work(tsi_seat *seats)
{
    const unsigned cpus = tsi_os_cpu_count();
    const unsigned cap = spinner_cap(cpus);
    tsi_lock_acquire(&pool->lock);
    pool->seats = seats;
    pool->seat_count = config->workers;
    pool->spinner_cap = cap;
    pool->crowd = config->workers > cpus && config->idle_policy == TS_IDLE_SPIN_THEN_BLOCK ? cpus : 0;
    pool->main_thread = tsi_thread_self();
    pool->guests_serve = config->single_threaded;
    for (unsigned i = 0; i < config->workers; i++) {
        tsi_list_append(&pool->sleepers, &seats[i].among_sleepers);
    }
    tsi_store(&pool->idle, (size_t)config->workers * TSI_SLEEPER);
    tsi_store(&pool->outside_pending, 0);
    tsi_store(&pool->draining, false);
    tsi_lock_release(&pool->lock);
}

ts_status tsi_scheduler_start(void)
{
    tsi_seat *seats = tsi_allocate(config->workers * sizeof *seats, TSI_CACHE_LINE);
    if (!seats) {
        return TSI_ERROR(TS_NO_MEMORY, "ts_scheduler_create: no memory for %u workers", config->workers);
    }
    for (unsigned i = 0; i < config->workers; i++) {
        memset(&seats[i], 0, sizeof seats[i]);
        seats[i].index = i;
        seats[i].victim = i;
        tsi_store32(&seats[i].state, TSI_SEAT_ASLEEP);
        tsi_cache_init(&seats[i].cache);
    }
    tsi_fiber_pool_open(&(tsi_fiber_pool_config){
        .record_size = sizeof(tsi_strand),
        .stack_size = 2 * config->stack_size + TSI_STACK_SLACK,
        .limit = config->max_stacks,
        .cache_count = config->workers,
        .main = tsi_strand_main,
    });
    if (!config->single_threaded && !start_threads(seats)) {
        const ts_status status = ts_error_status();
        return TSI_ERROR(status, "ts_scheduler_create: %s", ts_error_message());
    }
    open_for_work(seats);
    return TS_OK;
}

/* Returns with the pool's lock held, every seat asleep and nothing left to run. */
static void drain(void)
{
    tsi_store(&pool->draining, true);
    tsi_lock_acquire(&pool->lock);
    while (!tsi_pool_drained()) {
        tsi_waiter waiter;
        tsi_waiter_init(&waiter, tsi_thread_self());
        pool->drainer = &waiter;
        tsi_lock_release(&pool->lock);
        TSI_WATCH_HOOK(tsi_on_drain_begun(&waiter));
        tsi_waiter_wait(&waiter, &(tsi_wait_plan){.priority = TS_PRIORITY_NORMAL});
        TSI_WATCH_HOOK(tsi_on_wait_ended(&waiter));
        tsi_lock_acquire(&pool->lock);
    }
}

void tsi_scheduler_stop(void)
{
    drain();
    tsi_store_release(&tsi_scheduler_settings.running, false);
    pool->sleepers = (tsi_list){0};
    pool->guests_serve = false;
    pool->main_thread = NULL;
    tsi_store(&pool->idle, 0);
    tsi_lock_release(&pool->lock);
    dismantle(pool->seats, config->single_threaded ? 0 : config->workers);
}
