/* The main thread and the background threads each serve a mailbox, with no seat, so their work never waits for a
 * busy worker.
 *
 * The main thread takes its role for a stretch of jobs at a time, from inside the role that it has as a visitor.
 * Its suspended bodies come back through its mailbox too, which is static because the thread may leave ts.
 * A thread becomes a reader of the mailbox when it first has to park, and then looks once more. */
#include "base/error.h"
#include "platform/thread_stack.h"
#include "scheduler/roles/roles.h"

static const ts_scheduler_config *const config = &tsi_scheduler_settings.config;

static struct {
    tsi_duty main;
    tsi_atomic main_thread; /* only compared */

    tsi_duty background;
    tsi_pool_thread *background_threads;
    unsigned background_count;
} dedicated;
TSI_FORGET_AT_FORK(dedicated);

tsi_mailbox *tsi_dedicated_mailbox(ts_affinity affinity)
{
    if (affinity == TS_AFFINITY_BACKGROUND && dedicated.background_threads) {
        return &dedicated.background.mailbox;
    }
    return affinity == TS_AFFINITY_MAIN ? &dedicated.main.mailbox : NULL;
}

void tsi_thread_park(tsi_thread *thread, unsigned seen, uint64_t deadline)
{
    if (thread->duty && !thread->duty_reader.parker) {
        tsi_mailbox_add_reader(&thread->duty->mailbox, &thread->duty_reader, &thread->remote->parker);
    } else {
        tsi_park(&thread->remote->parker, seen, deadline);
    }
}

void tsi_duty_end(tsi_thread *thread)
{
    if (thread->duty_reader.parker) {
        tsi_mailbox_remove_reader(&thread->duty->mailbox, &thread->duty_reader);
    }
    thread->duty = NULL;
}

/* ---- The main thread ---- */

void tsi_expect_main_jobs(ptrdiff_t change) { tsi_add(&dedicated.main.expected, (size_t)change); }

bool tsi_is_main_thread(const tsi_thread *thread) { return tsi_load(&dedicated.main_thread) == (uintptr_t)thread; }

void tsi_duty_begin(tsi_thread *thread) { thread->duty = tsi_is_main_thread(thread) ? &dedicated.main : NULL; }

/* Only the main thread's stack is known, since the system may allocate to find one. */
bool tsi_own_stack_begin(tsi_thread *thread)
{
    if (thread->has_body_on_own_stack || !tsi_is_main_thread(thread) || thread->role || !thread->errno_address) {
        return false;
    }
    thread->has_body_on_own_stack = tsi_os_thread_stack_has(TSI_STACK_POINTER(), config->stack_size + TSI_STACK_SLACK);
    return thread->has_body_on_own_stack;
}

void tsi_own_stack_end(tsi_thread *thread)
{
    thread->has_body_on_own_stack = false;
    tsi_release_index(thread);
}

static bool stretch_is_over(const tsi_thread *thread)
{
    enum { LONGEST_STRETCH = 64 };
    return thread->duty_jobs >= (tsi_visit_is_over(thread) ? 1 : LONGEST_STRETCH) || !tsi_duty_has_work(thread);
}

static tsi_job *next_main_job(tsi_thread *thread)
{
    if (stretch_is_over(thread)) {
        return NULL;
    }
    tsi_count_unseated(thread);
    thread->duty_jobs++;
    return tsi_take_mail(thread, &dedicated.main.mailbox, TSI_ALL_PRIORITIES).job;
}

static tsi_job *never_idle(tsi_thread *thread, unsigned seen)
{
    (void)thread, (void)seen;
    return NULL;
}

static bool main_should_leave(tsi_thread *thread) { return !thread->joins.first && stretch_is_over(thread); }

static const tsi_role main_role = {
    .next_job = next_main_job,
    .idle = never_idle,
    .should_leave = main_should_leave,
    .mailbox = &dedicated.main.mailbox,
    .is_visitor = true,
};

bool tsi_serve_duty(tsi_thread *thread)
{
    if (thread->role->mailbox || !tsi_duty_has_work(thread)) {
        return false;
    }
    const tsi_role *role = thread->role;
    tsi_stand_down(thread);
    thread->role = &main_role;
    thread->saved_joins = thread->joins;
    thread->joins = (tsi_list){0};
    thread->duty_jobs = 0;
    tsi_serve(thread);
    tsi_stand_down(thread);
    thread->role = role;
    thread->joins = thread->saved_joins;
    tsi_note_latest_join(thread);
    TSI_NET_HOOK(if (thread->is_pumping) { tsi_on_pump_goes_on(thread->duty_jobs); });
    return true;
}

/* ---- The background pool ---- */

/* Its suspended bodies and new work take turns, so that neither starves. */
static tsi_job *next_background_job(tsi_thread *thread)
{
    if (!tsi_has_mail(thread) && !tsi_duty_has_work(thread)) {
        return NULL;
    }
    tsi_count_unseated(thread);
    tsi_mailbox *const mailboxes[] = {&thread->remote->mailbox, &dedicated.background.mailbox};
    const unsigned first = thread->duty_jobs++ % 2;
    tsi_job *job = tsi_take_mail(thread, mailboxes[first], TSI_ALL_PRIORITIES).job;
    return job ? job : tsi_take_mail(thread, mailboxes[1 - first], TSI_ALL_PRIORITIES).job;
}

static tsi_job *background_idle(tsi_thread *thread, unsigned seen)
{
    tsi_stand_down(thread);
    tsi_thread_park(thread, seen, TSI_FOREVER);
    return NULL;
}

static const tsi_role background_role = {
    .next_job = next_background_job,
    .idle = background_idle,
    .should_leave = tsi_pool_is_stopping,
    .mailbox = &dedicated.background.mailbox,
    .resumes_own_bodies = true,
    .runs_loops_alone = true, /* on a worker, a long chunk would hold up a frame */
};

static void prepare_background(tsi_thread *thread)
{
    tsi_os_lower_thread_priority();
    thread->duty = &dedicated.background;
}

ts_status tsi_dedicated_start(void)
{
    const unsigned count = config->single_threaded ? 0 : config->background_workers;
    if (count > 0 && !(dedicated.background_threads = tsi_allocate(count * sizeof(tsi_pool_thread), TSI_CACHE_LINE))) {
        return TSI_ERROR(TS_NO_MEMORY, "no memory for %u background threads", count);
    }
    for (; dedicated.background_count < count; dedicated.background_count++) {
        tsi_pool_thread *thread = &dedicated.background_threads[dedicated.background_count];
        *thread = (tsi_pool_thread){.role = &background_role, .prepare = prepare_background, .worker = -1};
        if (tsi_pool_thread_start(thread, "background", dedicated.background_count) != TS_OK) {
            return ts_error_status();
        }
    }
    tsi_store(&dedicated.main_thread, (uintptr_t)tsi_thread_self());
    (void)tsi_os_is_on_thread_stack(TSI_STACK_POINTER()); /* so that no loop makes the first call */
    return TS_OK;
}

void tsi_dedicated_stop(void)
{
    tsi_store(&dedicated.main_thread, 0);
    for (unsigned i = 0; i < dedicated.background_count; i++) {
        tsi_pool_thread_join(&dedicated.background_threads[i]);
    }
    tsi_free(NULL, dedicated.background_threads);
    dedicated.background_threads = NULL;
    dedicated.background_count = 0;
}
