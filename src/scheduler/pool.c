/* Starting and stopping the seats, and the threads that ts makes.
 *
 * Every seat starts ASLEEP. To stop, the caller waits as `drainer` until the last thread to stand down finds
 * no job ready and none pending. Outside threads find seats only through the pool's lock, so once
 * they are detached under it, the threads can be joined and the seats freed. */
#include "base/audit_hooks.h"
#include "base/error.h"
#include "platform/copies.h"
#include "scheduler/fairness.h"
#include "scheduler/roles/roles.h"

#include <string.h>

tsi_settings tsi_scheduler_settings;
tsi_pool tsi_the_pool;
TSI_FORGET_AT_FORK(tsi_scheduler_settings);
TSI_FORGET_AT_FORK(tsi_the_pool);

static tsi_pool *const pool = &tsi_the_pool;
static const ts_scheduler_config *const config = &tsi_scheduler_settings.config;

static TSI_THREAD_LOCAL bool is_pool_thread;
static tsi_cpu_order *cpu_order; /* Each start sets it, to NULL unless workers are bound. */

void tsi_scheduler_refuse_other_copy(const char *call, ts_site site)
{
    if (!tsi_scheduler_is_running() && tsi_os_other_copy_has_scheduler()) {
        const tsi_module_name library = tsi_os_own_library();
        tsi_fatal("%s: %s has its own copy of ts, and the scheduler that is running belongs to another copy\n"
                  "  fix: link every module with the one shared library (BUILD_SHARED_LIBS=ON), or call "
                  "ts_scheduler_create in this one too, and pass no handle between them",
                  tsi_label_of(call, NULL, site).text,
                  library.text[0] ? tsi_label_of("the library", library.text, NULL).text : "the program");
    }
}

void tsi_scheduler_missing(const char *call, ts_site site)
{
    if (is_pool_thread) {
        tsi_fatal("%s was called from on_thread_start or on_thread_stop, while the scheduler starts or stops\n"
                  "  fix: do the work in the hook itself, or with ts_on_every_worker",
                  tsi_label_of(call, NULL, site).text);
    }
    tsi_scheduler_refuse_other_copy(call, site);
    tsi_fatal("%s: no scheduler is running\n  fix: call ts_scheduler_create first",
              tsi_label_of(call, NULL, site).text);
}

bool ts_scheduler_running(void)
{
    TSI_NET_HOOK(tsi_on_poll_begun(TSI_POLL_FOR_END));
    return tsi_scheduler_is_running();
}

unsigned ts_worker_count(void) { return tsi_scheduler_is_running() ? tsi_slot_count() : 0; }

unsigned tsi_seat_index(const tsi_seat *seat) { return seat->index; }

/* Never reset, since a group may outlive its scheduler. */
tsi_owner tsi_owner_batch(void)
{
    static tsi_atomic taken;
    return tsi_add(&taken, TSI_OWNER_BATCH);
}

/* ---- Threads. Each is given its first stack by its maker, so that a lack of one is an error ---- */

static void thread_main(tsi_os_thread *os)
{
    tsi_pool_thread *self = TSI_CONTAINER(os, tsi_pool_thread, os);
    tsi_thread *thread = tsi_thread_self();
    is_pool_thread = true;
    tsi_traits_adopt(self);
    if (config->bind_workers && self->worker >= 0) {
        tsi_os_bind_thread(cpu_order, (unsigned)self->worker);
    }
    if (config->on_thread_start) {
        config->on_thread_start(self->worker, config->thread_user);
        TSI_AUDIT(thread_has_started());
        tsi_traits_note_hook(self);
    }
    thread->spare = self->first_fiber;
    thread->remote = &self->remote;
    thread->role = self->role;
    if (self->prepare) {
        self->prepare(thread);
    }
    tsi_serve(thread);
    tsi_duty_end(thread);
    thread->role = NULL;
    thread->spare = NULL;
    TSI_AUDIT(all_work_has_ended()); /* also for the destructors of its thread-specific data */
    if (config->on_thread_stop) {
        config->on_thread_stop(self->worker, config->thread_user);
    }
}

ts_status tsi_pool_thread_start(tsi_pool_thread *self, const char *kind, unsigned number)
{
    char name[64] = "";
    tsi_text_append(name, sizeof name, "%s %s %u", config->thread_name, kind, number);
    self->first_fiber = tsi_fiber_take(NULL);
    if (!self->first_fiber) {
        const ts_status status = ts_error_status();
        return TSI_ERROR(status, "the thread \"%s\" has no stack: %s", name, ts_error_message());
    }
    tsi_mailbox_add_reader(&self->remote.mailbox, &self->remote.reader, &self->remote.parker);
    const int error = tsi_start_thread_as_creator(&self->os, thread_main, name);
    if (error) {
        tsi_stack_give(NULL, &self->first_fiber->stack);
        return TSI_ERROR(TS_SYSTEM_ERROR, "the system refused the thread \"%s\": %s", name, strerror(error));
    }
    TSI_NET_HOOK(tsi_net_count_threads(1));
    return TS_OK;
}

bool tsi_pool_is_stopping(tsi_thread *thread)
{
    (void)thread;
    return tsi_load(&pool->stopping);
}

void tsi_pool_thread_join(tsi_pool_thread *self)
{
    TSI_NET_HOOK(tsi_net_count_threads(-1));
    tsi_unpark(tsi_parker_signal(&self->remote.parker, TSI_PARKER_WAKE));
    tsi_os_thread_join(&self->os);
    tsi_lock_acquire(&self->remote.mailbox.lock); /* Waits out a late sender. The mailbox is not used again. */
}

/* ---- The pool ---- */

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

/* They follow the seats in one allocation. */
static size_t own_queue_count(void)
{
    return config->workers > TSI_MOST_SEATS_ON_ONE_QUEUE ? 2 * (size_t)config->workers : 0;
}

static void set_up(tsi_seat *seats)
{
    for (unsigned i = 0; i < config->workers; i++) {
        memset(&seats[i], 0, sizeof seats[i]);
        seats[i].index = i;
        seats[i].victim = i;
        tsi_store32(&seats[i].state, TSI_SEAT_ASLEEP);
        tsi_cache_init(&seats[i].cache);
    }
    tsi_stack_pool_open(&(tsi_stack_pool_config){
        .record_size = sizeof(tsi_fiber) + tsi_scheduler_settings.locals_size,
        .stack_size = 2 * config->stack_size + TSI_STACK_SLACK,
        .limit = config->max_stacks,
        .cache_count = config->workers,
        .main = tsi_fiber_main,
    });
    tsi_scheduler_settings.generation++;
    tsi_fairness_start();
    const unsigned cpus =
        tsi_scheduler_settings.assumed_cpus ? tsi_scheduler_settings.assumed_cpus : tsi_os_cpu_count();
    tsi_locks_expect(cpus < config->workers ? cpus : config->workers);
    tsi_pool_lock();
    pool->seats = seats;
    pool->seat_count = config->workers;
    pool->own_queues =
        own_queue_count() ? memset(seats + config->workers, 0, own_queue_count() * sizeof(tsi_pool_queue)) : NULL;
    pool->spinner_cap = spinner_cap(cpus);
    pool->has_lingerers =
        config->workers > 2 && config->workers <= cpus && config->idle_policy == TS_IDLE_SPIN_THEN_BLOCK;
    pool->cpu_limit = config->workers > cpus && config->idle_policy == TS_IDLE_SPIN_THEN_BLOCK ? cpus : 0;
    tsi_store(&pool->unseated_pending, 0);
    tsi_store(&pool->draining, false);
    tsi_store(&pool->stopping, false);
    tsi_pool_unlock();
}

/* No thread has work. */
static void dismantle(void)
{
    tsi_vacancies_stop();
    tsi_store(&pool->stopping, true);
    tsi_standbys_stop();
    tsi_dedicated_stop();
    tsi_workers_stop();
    for (unsigned i = 0; i < config->workers; i++) {
        tsi_cache_flush(&pool->seats[i].cache);
        /* The net takes an equal sum for no progress, so the next scheduler's must not start lower. */
        TSI_WATCH_HOOK(tsi_add(&pool->unseated_jobs_started, tsi_load(&pool->seats[i].jobs_started)));
    }
    tsi_stack_pool_close();
    tsi_free(NULL, pool->seats);
    tsi_free(NULL, cpu_order);
}

static const tsi_role *role_for_visitors(void)
{
    TSI_HOOK(if (config->shuffle_seed != 0) { return &tsi_shuffle_role; });
    return config->single_threaded ? &tsi_serial_role : NULL;
}

ts_status tsi_scheduler_start(void)
{
    tsi_seat *seats =
        tsi_allocate(config->workers * sizeof *seats + own_queue_count() * sizeof(tsi_pool_queue), TSI_CACHE_LINE);
    if (!seats) {
        return TSI_ERROR(TS_NO_MEMORY, "ts_scheduler_create: no memory for %u workers", config->workers);
    }
    cpu_order = config->bind_workers ? tsi_os_cpu_order(tsi_allocate) : NULL;
    if (config->bind_workers && !cpu_order) {
        tsi_free(NULL, seats);
        return TSI_ERROR(TS_NO_MEMORY, "ts_scheduler_create: no memory for the order of the CPUs");
    }
    set_up(seats);
    tsi_traits_note_creator();
    if (tsi_workers_start() != TS_OK || tsi_dedicated_start() != TS_OK) {
        dismantle();
        const ts_status status = ts_error_status();
        return TSI_ERROR(status, "ts_scheduler_create: %s", ts_error_message());
    }
    tsi_pool_lock();
    for (unsigned i = 0; i < config->workers; i++) {
        tsi_list_append(&pool->sleepers, &seats[i].among_sleepers);
    }
    tsi_store(&pool->idle, (size_t)config->workers * TSI_SLEEPER);
    tsi_store_release(&pool->visitor_role, (uintptr_t)role_for_visitors());
    tsi_pool_unlock();
    tsi_os_announce_scheduler(true);
    return TS_OK;
}

/* Returns with the pool's lock held, every seat asleep and nothing left to run. */
static void drain(void)
{
    tsi_store(&pool->draining, true);
    tsi_pool_lock();
    while (!tsi_pool_drained()) {
        tsi_waiter waiter;
        tsi_waiter_init(&waiter, tsi_thread_self());
        pool->drainer = &waiter;
        tsi_pool_unlock();
        TSI_WATCH_HOOK(tsi_on_drain_begun(&waiter));
        tsi_waiter_wait(&waiter, &(tsi_wait_terms){.priority = TS_PRIORITY_NORMAL});
        TSI_WATCH_HOOK(tsi_on_wait_ended(&waiter));
        tsi_pool_lock();
    }
}

void tsi_scheduler_stop(void)
{
    drain();
    tsi_os_announce_scheduler(false);
    tsi_store_release(&tsi_scheduler_settings.running, false);
    pool->sleepers = (tsi_list){0};
    tsi_store(&pool->visitor_role, 0);
    tsi_store(&pool->idle, 0);
    tsi_pool_unlock();
    dismantle();
}
