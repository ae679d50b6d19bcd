/* The one loop that runs jobs, and how code leaves it to wait.
 *
 * The loop asks the thread's role for a job and calls it, on a pooled fiber. When a job waits, that fiber
 * stays with it and the thread carries on with another. When the loop takes a fiber's `resume` job, it retires
 * its own fiber and switches to that one, which in time returns from its job into its own copy of the loop.
 * With no job, the thread goes back to its own stack, where its role idles.
 *
 * Nobody may enter a fiber before it has been left. So a fiber never queues itself: it leaves a
 * note in its tsi_thread, and the code that the switch arrives in acts on the note.
 *
 * A waiter's state has WOKEN, added by the waker, and SUSPENDED, added once its fiber has been left.
 * Whichever of the two comes second queues the fiber. Both are read-modify-writes of one word, which also
 * carries the waker's writes to the waiter. If the thread goes straight to the work that it waits for,
 * SUSPENDED is added only when that returns or waits, so that the fiber need not go through a queue.
 *
 * A thread that waits on its own stack takes a role for that long, and is woken through its parker. */
#include "base/error.h"
#include "platform/cpu.h"
#include "scheduler/fairness.h"
#include "scheduler/hooks.h"
#include "scheduler/roles/roles.h"

#include <errno.h>

TSI_THREAD_LOCAL tsi_thread tsi_this_thread;

TSI_NOINLINE tsi_thread *tsi_thread_self(void)
{
    tsi_thread *address = &tsi_this_thread;
    TSI_LAUNDER(address);
    return address;
}

/* errno's address is per thread too, and compilers assume that it never changes. */
TSI_NOINLINE int *tsi_errno_address(void)
{
    int *address = &errno;
    TSI_LAUNDER(address);
    return address;
}

void tsi_ambient_save(tsi_ambient *saved)
{
    saved->error_number = *tsi_errno_address();
    tsi_float_mode_get(&saved->float_mode);
}

void tsi_ambient_restore(const tsi_ambient *saved)
{
    tsi_float_mode_restore(&saved->float_mode);
    *tsi_errno_address() = saved->error_number;
}

/* ---- Fibers ---- */

static ts_priority inherited_by(tsi_job *resume)
{
    return tsi_load(&tsi_the_pool.has_raised) ? tsi_priority_inherited_on(TSI_CONTAINER(resume, tsi_fiber, resume))
                                              : TS_PRIORITY_DEFAULT;
}

/* The loop recognises these jobs and switches to them. */
static const tsi_job_type resume_type = {.priority = inherited_by};

tsi_fiber *tsi_fiber_resumed_by(tsi_job *job)
{
    return job && job->type == &resume_type ? TSI_CONTAINER(job, tsi_fiber, resume) : NULL;
}

tsi_fiber *tsi_fiber_take(tsi_seat *seat)
{
    tsi_stack *stack = tsi_stack_take(seat ? &seat->stacks : NULL);
    return stack ? TSI_CONTAINER(stack, tsi_fiber, stack) : NULL;
}

static void give_back(const tsi_thread *thread, tsi_fiber *fiber)
{
    tsi_stack_give(thread->seat ? &thread->seat->stacks : NULL, &fiber->stack);
}

void tsi_give_up_spare(tsi_thread *thread)
{
    if (thread->spare) {
        give_back(thread, thread->spare);
        thread->spare = NULL;
    }
}

/* Where to switch to for a job: the fiber that it resumes, or a free one that is handed it. NULL for no job. */
static tsi_fiber *fiber_for(tsi_thread *thread, tsi_job *job)
{
    tsi_fiber *resumed = tsi_fiber_resumed_by(job);
    if (resumed || !job) {
        return resumed;
    }
    tsi_fiber *fiber = thread->spare ? thread->spare : tsi_fiber_take(thread->seat);
    if (!fiber) {
        tsi_fatal("a wait needs another stack, but %s\n"
                  "  fix: let fewer tasks wait at once, or raise ts_scheduler_config.max_stacks (now %zu)",
                  ts_error_message(), tsi_scheduler_settings.config.max_stacks);
    }
    thread->spare = NULL;
    thread->handed = job;
    return fiber;
}

static void make_ready(tsi_thread *thread, tsi_fiber *fiber, ts_priority priority)
{
    priority = tsi_more_urgent(inherited_by(&fiber->resume), priority);
    if (TSI_UNLIKELY(fiber->notes_ready_time)) {
        fiber->ready_time = tsi_os_now();
    }
    TSI_NET_HOOK(if (tsi_fiber_needs_home(fiber)) { tsi_net_alert(); });
    if (!fiber->destination) {
        tsi_submit(thread, &fiber->resume, priority);
    } else if (tsi_mailbox_put(fiber->destination, &fiber->resume, priority, fiber->is_joining,
                               thread->remote ? &thread->remote->parker : NULL)) {
        tsi_note_core_wanted(priority);
    }
}

/* For the waiter of a fiber that has been left. Returns the fiber if it has been woken already. */
static tsi_fiber *mark_suspended(tsi_waiter **note)
{
    tsi_waiter *waiter = *note;
    tsi_fiber *fiber = waiter->fiber;
    *note = NULL;
    return tsi_add32(&waiter->state, TSI_SUSPENDED) & TSI_WOKEN ? fiber : NULL;
}

static void finish_suspending(tsi_thread *thread, tsi_waiter **note)
{
    tsi_fiber *woken = *note ? mark_suspended(note) : NULL;
    if (woken) {
        make_ready(thread, woken, woken->priority);
    }
}

static tsi_thread *arrive(void)
{
    tsi_thread *thread = tsi_thread_self();
    if (thread->retired && !thread->spare && !thread->retired->stack.large_size) {
        thread->spare = thread->retired;
    } else if (thread->retired) {
        give_back(thread, thread->retired);
    }
    thread->retired = NULL;
    finish_suspending(thread, &thread->leaving);
    return thread;
}

/* NULL goes to the thread's own stack. Returns the thread on which the caller then finds itself. */
static tsi_thread *switch_to(tsi_thread *thread, tsi_fiber *fiber)
{
    tsi_stack *from = thread->fiber ? &thread->fiber->stack : &thread->own_stack;
    thread->fiber = fiber;
    tsi_stack_switch(from, fiber ? &fiber->stack : &thread->own_stack);
    return arrive();
}

/* The same, from a fiber that has no body on it. */
static tsi_thread *retire_to(tsi_thread *thread, tsi_fiber *fiber)
{
    thread->retired = thread->fiber;
    thread->fiber = fiber;
    tsi_stack_retire(&thread->retired->stack, fiber ? &fiber->stack : &thread->own_stack);
    return arrive();
}

/* ---- The loop ---- */

/* A thread with a join acts as a helper, whatever its role. */
static inline const tsi_role *acting_role(const tsi_thread *thread)
{
    return thread->joins.first ? &tsi_helper_role : thread->role;
}

static inline tsi_job *next_job(tsi_thread *thread)
{
    tsi_release_index(thread);
    tsi_job *job = thread->handed;
    if (job) {
        thread->handed = NULL;
        return job;
    }
    tsi_fiber *woken = TSI_UNLIKELY(thread->deferred) ? mark_suspended(&thread->deferred) : NULL;
    job = woken ? &woken->resume : acting_role(thread)->next_job(thread);
    TSI_NET_HOOK(tsi_count_job(thread->seat, job));
    return job;
}

void tsi_fiber_main(tsi_stack *stack)
{
    tsi_fiber *self = TSI_CONTAINER(stack, tsi_fiber, stack);
    self->resume.type = &resume_type;
    for (tsi_thread *thread = arrive();;) {
        tsi_job *job = next_job(thread);
        TSI_WATCH_HOOK(if (TSI_UNLIKELY(tsi_thread_has_dependants(thread))) { tsi_on_job_taken(thread, job); });
        if (job && !tsi_fiber_resumed_by(job)) {
            self->owner = TSI_NO_OWNER;
            job->type->run(job, thread);
            thread = tsi_thread_self();
        } else {
            thread = retire_to(thread, tsi_fiber_resumed_by(job));
        }
    }
}

/* From the thread's own stack: runs the job, and any more that are ready. */
static void run_jobs(tsi_thread *thread, tsi_job *job)
{
    if (!tsi_stack_adopt_thread(&thread->own_stack)) {
        tsi_fatal("the system refused to let a thread run fibers\n  fix: free some memory");
    }
    TSI_HOOK(tsi_on_thread_serves());
    thread->errno_address = tsi_errno_address();
    tsi_exceptions *exceptions = thread->exceptions = tsi_os_exceptions();
    const tsi_exceptions own = exceptions ? tsi_exceptions_take(exceptions) : (tsi_exceptions){0};
    switch_to(thread, fiber_for(thread, job));
    if (exceptions) {
        *exceptions = own;
    }
    if (TSI_UNLIKELY(thread->spare_pages.any)) {
        tsi_spare_pages_flush(&thread->spare_pages, thread->cache);
    }
    tsi_stack_release_thread(&thread->own_stack);
}

void tsi_serve_ready(tsi_thread *thread)
{
    for (tsi_job *job; (job = next_job(thread));) {
        run_jobs(thread, job);
    }
}

void tsi_serve(tsi_thread *thread)
{
    for (;;) {
        const unsigned seen = tsi_parker_read(&thread->remote->parker);
        if (thread->role->should_leave(thread)) {
            return;
        }
        tsi_job *job = next_job(thread);
        if (!job) {
            job = acting_role(thread)->idle(thread, seen);
            TSI_NET_HOOK(tsi_count_job(thread->seat, job));
        }
        if (job) {
            run_jobs(thread, job);
        }
    }
}

/* ---- Larger stacks ---- */

typedef struct rerun {
    tsi_job job;
    tsi_job *inner;
    tsi_fiber *origin; /* in no queue: only the rerun's end enters it */
} rerun;

static void run_and_return(tsi_job *job, tsi_thread *thread)
{
    const rerun *self = TSI_CONTAINER(job, rerun, job);
    self->inner->type->run(self->inner, thread);
    retire_to(tsi_thread_self(), self->origin);
}

bool tsi_rerun_with_stack(tsi_thread *thread, tsi_job *job, size_t stack_size)
{
    static const tsi_job_type rerun_type = {.run = run_and_return};
    if (tsi_stack_left(&thread->fiber->stack) >= stack_size + TSI_STACK_SLACK) {
        return false;
    }
    tsi_stack *large = tsi_stack_take_large(stack_size + (size_t)2 * TSI_STACK_SLACK);
    if (large) {
        rerun self = {{.type = &rerun_type}, job, thread->fiber};
        thread->handed = &self.job;
        switch_to(thread, TSI_CONTAINER(large, tsi_fiber, stack));
    }
    return large != NULL;
}

/* ---- Suspending ---- */

static tsi_mobility with_config(tsi_mobility mobility)
{
    const ts_scheduler_config *config = &tsi_scheduler_settings.config;
    return config->no_migration ? TSI_PINNED : config->may_migrate && mobility == TSI_STAYS ? TSI_MIGRATES : mobility;
}

/* Decides where the running fiber will go when it is woken, and counts it among the thread's. */
static void remember(tsi_thread *thread, tsi_waiter *waiter, const tsi_wait_terms *terms)
{
    tsi_fiber *self = thread->fiber;
    tsi_join *join = terms->join;
    self->resume.ownership = self->owner + TSI_RESUMED;
    self->priority = terms->priority;
    self->mobility = with_config(terms->mobility);
    self->role = thread->role;
    self->home = thread;
    if (join) {
        join->waiter = waiter;
        join->priority = terms->priority;
    }
    self->is_joining = join && tsi_join_begin(thread, join, self->mobility);
    self->join = self->is_joining ? join : NULL;
    if (join && !self->join) {
        join->lapsed(join);
    }
    self->is_resident = thread->role->resumes_own_bodies && (self->join || self->mobility != TSI_MIGRATES);
    self->destination = self->is_resident ? &thread->remote->mailbox : thread->role->mailbox;
    thread->resident_bodies += self->is_resident;
    thread->suspended[tsi_priority_index(self->priority)] += self->is_resident && !self->join;
    TSI_NET_HOOK(if (self->mobility == TSI_PINNED && !self->destination) { tsi_on_body_pinned_to_visitor(self); });
}

void tsi_thread_forget(tsi_thread *thread, tsi_fiber *fiber)
{
    if (fiber->is_resident) {
        thread->resident_bodies--;
        thread->suspended[tsi_priority_index(fiber->priority)] -= !fiber->join;
        thread->stuck_since = 0;
        fiber->is_resident = false;
    }
    if (fiber->join) {
        tsi_join_end(thread, fiber->join);
        fiber->join = NULL;
    }
}

/* Returns the thread that it resumes on. */
static tsi_thread *suspend(tsi_thread *thread, tsi_waiter *waiter, const tsi_wait_terms *terms)
{
    tsi_fiber *self = thread->fiber;
    remember(thread, waiter, terms);
    tsi_pending_add(thread, 1);
    tsi_job *job = terms->join ? terms->join->first : NULL;
    if (job) {
        tsi_release_index(thread);
        finish_suspending(thread, &thread->deferred);
        thread->deferred = waiter;
    } else {
        /* A helper that delegates a job asks for its seat back only if it has mail. So if this fiber is ready
         * already, the thread looks for a job only once the fiber is in its mailbox. */
        job = thread->joins.first && tsi_waiter_woken(waiter) ? NULL : next_job(thread);
        thread->leaving = waiter;
    }
    thread = switch_to(thread, fiber_for(thread, job));
    tsi_pending_add(thread, -1);
    tsi_thread_forget(thread, self);
    TSI_NET_HOOK(if (thread != self->home && self->mobility == TSI_STAYS) { tsi_net_warn_of_move(); });
    TSI_WATCH_HOOK(tsi_store(&self->pinned_to, 0));
    return thread;
}

/* The thread does its usual work during the wait, so the scope is closed for that long. */
static TSI_NOINLINE tsi_thread *suspend_in_scope(tsi_thread *thread, tsi_waiter *waiter, tsi_wait_terms terms)
{
    terms.mobility = TSI_PINNED;
    tsi_scope_end(thread, terms.priority);
    suspend(thread, waiter, &terms);
    (void)tsi_scope_begin(thread);
    return thread;
}

static void wait_on_fiber(tsi_thread *thread, tsi_waiter *waiter, const tsi_wait_terms *terms)
{
    tsi_ambient ambient;
    tsi_ambient_save_on(thread, &ambient);
    tsi_seat_reclaim(thread);
    thread = TSI_UNLIKELY(thread->fiber->in_scope) ? suspend_in_scope(thread, waiter, *terms)
                                                   : suspend(thread, waiter, terms);
    tsi_ambient_restore_on(thread, &ambient);
}

/* ---- Waiting on a thread's own stack ---- */

static void visit(tsi_thread *thread, tsi_join *join)
{
    tsi_ambient ambient;
    tsi_ambient_save(&ambient);
    tsi_remote *remote = thread->remote = &thread->own_remote;
    if (!remote->reader.parker) {
        tsi_mailbox_add_reader(&remote->mailbox, &remote->reader, &remote->parker);
    }
    const tsi_role *role = (const tsi_role *)tsi_load_acquire(&tsi_the_pool.visitor_role);
    thread->role = role ? role : &tsi_helper_role;
    tsi_duty_begin(thread);
    thread->role->visit(thread, join);
    tsi_duty_end(thread);
    tsi_stand_down(thread);
    thread->role = NULL;
    tsi_ambient_restore(&ambient);
}

static TSI_NOINLINE void wait_on_own_stack(tsi_thread *thread, tsi_waiter *waiter, const tsi_wait_terms *terms)
{
    tsi_join no_work = {0};
    tsi_join *join = terms->join ? terms->join : &no_work;
    join->waiter = waiter;
    join->priority = terms->priority;
    if (join->first || !tsi_waiter_woken(waiter)) {
        visit(thread, join);
    }
    tsi_add32(&waiter->parker->word, 0U - TSI_PARKER_FINISHED);
}

void ts_pump(void)
{
    tsi_thread *thread = tsi_thread_self();
    if (thread->role || thread->has_body_on_own_stack) {
        TSI_NET_HOOK(tsi_on_poll_begun(TSI_POLL_LOOK));
        return;
    }
    TSI_NET_HOOK(tsi_on_pump_begun(); thread->is_pumping = true);
    visit(thread, &(tsi_join){0});
    TSI_NET_HOOK(thread->is_pumping = false);
}

void tsi_pump_briefly(tsi_thread *thread, unsigned most_yields)
{
    if (!thread->role) {
        thread->yields_left = most_yields;
        thread->is_yielding = most_yields == 0;
        visit(thread, &(tsi_join){0});
        thread->yields_left = 0;
        thread->is_yielding = false;
    }
}

/* A wake-up from another core moves several cache lines once the fiber has been left, and one before. So a thread that
 * would only idle stays in the body for a moment. A join has its own spin. */
static bool is_woken_soon(const tsi_thread *thread, const tsi_waiter *waiter)
{
    enum { STEPS = 50 };
    const bool would_idle = !tsi_waiter_woken(waiter) && thread->seat && tsi_deque_size(&thread->seat->deque) <= 0 &&
                            tsi_the_pool.seat_count > 1 && !tsi_the_pool.cpu_limit && !tsi_others_are_ready(thread);
    for (int step = 0; would_idle && step < STEPS && !tsi_waiter_woken(waiter); step++) {
        tsi_cpu_relax();
    }
    return tsi_waiter_woken(waiter);
}

void tsi_waiter_wait(tsi_waiter *waiter, const tsi_wait_terms *terms)
{
    tsi_thread *thread = tsi_thread_self();
    if (!waiter->fiber) {
        wait_on_own_stack(thread, waiter, terms);
    } else if (terms->join ? terms->join->first || !tsi_waiter_woken(waiter) : !is_woken_soon(thread, waiter)) {
        wait_on_fiber(thread, waiter, terms);
    }
}

void tsi_waiter_wake(tsi_waiter *waiter, ts_priority priority)
{
    tsi_fiber *fiber = waiter->fiber;
    if (!fiber) {
        tsi_unpark(tsi_parker_signal(waiter->parker, TSI_PARKER_FINISHED));
    } else if (tsi_add32(&waiter->state, TSI_WOKEN) & TSI_SUSPENDED) {
        make_ready(tsi_thread_self(), fiber, priority ? priority : fiber->priority);
    }
}

static void ignore_lapse(tsi_join *join) { (void)join; }

/* A join that has been woken never stalls, and ends as soon as the thread is free. */
void tsi_requeue(tsi_thread *thread, tsi_waiter *woken, tsi_wait_terms terms, tsi_job *mail)
{
    tsi_join join = {.lapsed = ignore_lapse};
    if (mail) {
        terms.join = &join;
        thread->handed = mail;
    }
    wait_on_fiber(thread, woken, &terms);
}
