/* The loop that runs jobs, and how code leaves it to wait.
 *
 * A thread's loop runs on a pooled fiber and calls jobs directly. When a job waits, that fiber stays
 * with it and the thread carries on with another. When the loop takes a strand's `resume` job, it
 * retires its own fiber and switches to that strand, which in time returns from its job into its
 * own copy of the loop, now serving this thread.
 *
 * Nobody may enter a fiber before it has been left. So a fiber never publishes itself: it leaves a
 * note in its tsi_thread, and the strand that the switch arrives on acts on the note.
 *
 * A waiter's state has WOKEN, added by the waker, and SUSPENDED, added once its fiber has been left.
 * Whichever of the two comes second queues the strand. Both are read-modify-writes of one word,
 * which also carries the waker's writes to the waiter. A thread on its own stack adds PARKED instead,
 * and the waker unparks it. */
#include "scheduler/internal.h"

#include "base/error.h"

#include <errno.h>

TSI_THREAD_LOCAL tsi_thread tsi_this_thread;

TSI_NOINLINE tsi_thread *tsi_thread_self(void)
{
    tsi_thread *address = &tsi_this_thread;
    TSI_LAUNDER(address);
    return address;
}

/* errno's address is per thread too, and compilers assume that it never changes. */
static TSI_NOINLINE int *errno_address(void)
{
    int *address = &errno;
    TSI_LAUNDER(address);
    return address;
}

void tsi_ambient_save(tsi_ambient *saved)
{
    saved->error_number = *errno_address();
    tsi_float_mode_get(&saved->float_mode);
}

void tsi_ambient_restore(const tsi_ambient *saved)
{
    tsi_float_mode_restore(&saved->float_mode);
    *errno_address() = saved->error_number;
}

/* The loop recognises these jobs and switches to them. */
static const tsi_job_type resume_type = {NULL, NULL};

tsi_strand *tsi_strand_resumed_by(tsi_job *job)
{
    return job && job->type == &resume_type ? TSI_CONTAINER(job, tsi_strand, resume) : NULL;
}

static void make_ready(tsi_thread *thread, tsi_strand *strand, ts_priority priority)
{
    if (strand->home) {
        tsi_mail_post(strand->home, &strand->resume, priority);
    } else {
        tsi_submit(thread, &strand->resume, priority);
    }
}

/* ---- Switching ---- */

static tsi_thread *arrive(void)
{
    tsi_thread *thread = tsi_thread_self();
    if (thread->retired && !thread->fiber && thread->keeps_fiber) {
        thread->spare = thread->retired;
        thread->retired = NULL;
    } else if (thread->retired) {
        tsi_fiber_give(thread->seat ? &thread->seat->fibers : NULL, &thread->retired->fiber);
        thread->retired = NULL;
    } else if (thread->suspended) {
        tsi_waiter *waiter = thread->suspended;
        tsi_strand *strand = waiter->strand;
        thread->suspended = NULL;
        if (tsi_add32(&waiter->state, TSI_SUSPENDED) & TSI_WOKEN) {
            make_ready(thread, strand, strand->priority);
        }
    }
    return thread;
}

/* NULL goes to the thread's own stack. Returns the thread on which the caller then finds itself. */
static tsi_thread *switch_to(tsi_thread *thread, tsi_strand *fiber)
{
    tsi_strand *from = tsi_strand_of(thread);
    thread->fiber = fiber;
    tsi_fiber_switch(&from->fiber, &tsi_strand_of(thread)->fiber);
    return arrive();
}

/* ---- The loop ---- */

void tsi_strand_main(tsi_fiber *fiber)
{
    tsi_strand *self = TSI_CONTAINER(fiber, tsi_strand, fiber);
    self->resume.type = &resume_type;
    for (tsi_thread *thread = arrive();;) {
        tsi_job *job = thread->handed;
        thread->handed = NULL;
        if (!job) {
            job = !thread->guest ? tsi_worker_next(thread)
                  : thread->post ? tsi_post_next(thread)
                                 : tsi_guest_next(thread);
        }
        TSI_NET_HOOK(tsi_count_job(thread->seat, job));
        if (job && !tsi_strand_resumed_by(job)) {
            job->type->run(job, thread);
            thread = tsi_thread_self();
        } else {
            thread->retired = self;
            thread = switch_to(thread, tsi_strand_resumed_by(job));
        }
    }
}

bool tsi_strand_serve(tsi_thread *thread)
{
    tsi_strand *fiber = thread->keeps_fiber ? thread->spare : tsi_strand_take(thread->seat);
    if (!fiber) {
        return false;
    }
    if (!tsi_fiber_adopt_thread(&thread->own_stack.fiber)) {
        tsi_fatal("the system refused to let a thread run fibers\n  fix: free some memory");
    }
    TSI_HOOK(tsi_on_thread_serves());
    thread->errno_address = errno_address();
    switch_to(thread, fiber);
    tsi_fiber_release_thread(&thread->own_stack.fiber);
    return true;
}

/* ---- Larger stacks ---- */

typedef struct detour {
    tsi_job job;
    tsi_job *inner;
    tsi_strand *origin; /* in no queue: only the detour's end enters it */
} detour;

static void run_detour(tsi_job *job, tsi_thread *thread)
{
    const detour *self = TSI_CONTAINER(job, detour, job);
    self->inner->type->run(self->inner, thread);
    thread = tsi_thread_self();
    thread->retired = thread->fiber;
    switch_to(thread, self->origin);
}

bool tsi_rerun_with_stack(tsi_thread *thread, tsi_job *job, size_t stack_size)
{
    static const tsi_job_type detour_type = {.run = run_detour};
    if (tsi_fiber_stack_left(&thread->fiber->fiber) >= stack_size + TSI_STACK_SLACK) {
        return false;
    }
    tsi_fiber *large = tsi_fiber_take_large(stack_size + (size_t)2 * TSI_STACK_SLACK);
    if (large) {
        detour self = {{.type = &detour_type}, job, thread->fiber};
        thread->handed = &self.job;
        switch_to(thread, TSI_CONTAINER(large, tsi_strand, fiber));
    }
    return large != NULL;
}

/* ---- Waiting ---- */

void tsi_strand_missing(void)
{
    tsi_fatal("a wait needs another stack, but %s\n"
              "  fix: let fewer tasks wait at once, or raise ts_scheduler_config.max_stacks (now %zu)",
              ts_error_message(), tsi_scheduler_settings.config.max_stacks);
}

/* Returns the thread that it resumes on. */
static tsi_thread *suspend(tsi_thread *thread, tsi_waiter *waiter, const tsi_wait_plan *plan)
{
    tsi_strand *self = thread->fiber;
    self->resume.owner = plan->owner;
    self->priority = plan->priority;
    const bool pinned = plan->pinned || self->blocking > 0;
    self->pinned_to = pinned ? thread : NULL;
    self->home = pinned || thread->post ? tsi_mailbox_of(thread) : NULL;
    const bool needs_seat_here = pinned && !thread->post;

    /* If the next job is to resume a strand, go straight there: one switch, and no third stack. */
    tsi_job *job = plan->first;
    if (!job) {
        job = !thread->guest ? tsi_find_job(thread, false)
              : thread->post ? tsi_post_next(thread)
                             : tsi_guest_find(thread);
    }
    tsi_strand *next = tsi_strand_resumed_by(job);
    if (!next) {
        thread->handed = job;
        next = tsi_strand_take(thread->seat);
        if (!next) {
            tsi_strand_missing();
        }
    }

    thread->pinned += needs_seat_here;
    thread->suspended = waiter;
    tsi_pending_add(thread, 1);
    thread = switch_to(thread, next);
    tsi_pending_add(thread, -1);
    thread->pinned -= needs_seat_here;
    return thread;
}

static TSI_NOINLINE void wait_without_seat(tsi_thread *thread, tsi_waiter *waiter, const tsi_wait_plan *plan)
{
    tsi_ambient ambient;
    tsi_ambient_save(&ambient);
    if (thread->vacated) {
        tsi_seat_reclaim(thread);
        tsi_seat_vacate(suspend(thread, waiter, plan));
    } else {
        tsi_guest_wait(thread, waiter, plan);
    }
    tsi_ambient_restore(&ambient);
}

static void wait_until_woken(tsi_waiter *waiter, const tsi_wait_plan *plan)
{
    tsi_thread *thread = tsi_thread_self();
    if (!thread->fiber || TSI_UNLIKELY(thread->vacated)) {
        wait_without_seat(thread, waiter, plan);
        return;
    }
    tsi_ambient ambient;
    tsi_ambient_save_on(thread, &ambient);
    tsi_ambient_restore_on(suspend(thread, waiter, plan), &ambient);
}

void tsi_waiter_wait(tsi_waiter *waiter, const tsi_wait_plan *plan)
{
    if (plan->first || !tsi_waiter_woken(waiter)) {
        wait_until_woken(waiter, plan);
    }
}

void tsi_waiter_wake(tsi_waiter *waiter, ts_priority priority)
{
    tsi_strand *strand = waiter->strand;
    const unsigned before = tsi_add32(&waiter->state, TSI_WOKEN);
    if (before & TSI_SUSPENDED) {
        make_ready(tsi_thread_self(), strand, priority ? priority : strand->priority);
    } else if (before & TSI_PARKED) {
        tsi_os_unpark_one(&waiter->state);
    }
}

void tsi_requeue(tsi_thread *thread, const tsi_wait_plan *plan)
{
    tsi_waiter waiter = {.state = {TSI_WOKEN}, .strand = thread->fiber};
    if (thread->guest) {
        thread->guest->yielded = true;
    }
    wait_until_woken(&waiter, plan);
}

void ts_pump(void)
{
    tsi_thread *thread = tsi_thread_self();
    if (!thread->fiber) {
        tsi_ambient ambient;
        tsi_ambient_save(&ambient);
        tsi_guest_pump(thread);
        tsi_ambient_restore(&ambient);
    }
}

void tsi_pump_if_single_threaded(void)
{
    if (tsi_load_acquire(&tsi_scheduler_settings.running) && tsi_scheduler_settings.config.single_threaded) {
        ts_pump();
    }
}
