/* What the loop and the roles know of one another. Only a role's own file may test for that role; other code
 * uses the fields of tsi_role. */
#ifndef TSI_ROLES_H
#define TSI_ROLES_H

#include "scheduler/dispatch.h"

/* ---- loop.c ---- */

/* Runs the thread's jobs, and idles between them, until its role says to leave. On its own stack. */
void tsi_serve(tsi_thread *thread);

/* The same, but only until no job is ready. */
void tsi_serve_ready(tsi_thread *thread);

/* The fiber that a job resumes; NULL for any other job. */
tsi_fiber *tsi_fiber_resumed_by(tsi_job *job);

/* What a pooled stack starts in. */
void tsi_fiber_main(tsi_stack *stack);

/* NULL, with the error recorded, if there is no stack. The seat is optional. */
tsi_fiber *tsi_fiber_take(tsi_seat *seat);
void tsi_give_up_spare(tsi_thread *thread);

/* Removes a suspended fiber from the counts and joins of the thread that it ran on. */
void tsi_thread_forget(tsi_thread *thread, tsi_fiber *fiber);

/* ---- pool.c ---- */

/* A thread that ts makes. */
typedef struct tsi_pool_thread {
    _Alignas(TSI_CACHE_LINE) tsi_remote remote;
    tsi_os_thread os;
    const tsi_role *role;
    void (*prepare)(tsi_thread *thread); /* optional */
    int worker;                          /* -1 if it is not one */
    tsi_fiber *first_fiber;
} tsi_pool_thread;

/* The caller has set `role`, `prepare` and `worker`. Records the error if it fails. */
ts_status tsi_pool_thread_start(tsi_pool_thread *self, const char *kind, unsigned number);

/* The `should_leave` of these threads' roles. */
bool tsi_pool_is_stopping(tsi_thread *thread);

/* Wakes the thread and waits for it to end. The pool is stopping. */
void tsi_pool_thread_join(tsi_pool_thread *self);

/* ---- traits.c ---- */

/* Before the first thread is made. */
void tsi_traits_note_creator(void);

/* On the new thread: before on_thread_start, and after it. */
void tsi_traits_adopt(const tsi_pool_thread *self);
void tsi_traits_note_hook(const tsi_pool_thread *self);

/* tsi_os_thread_start, for a thread with the creator's priority. The caller holds no lock. */
int tsi_start_thread_as_creator(tsi_os_thread *os, void (*main)(tsi_os_thread *os), const char *name);

/* ---- blocking.c ---- */

/* How long a loop's caller waits for a seat before it goes on without. */
enum { TSI_LOOP_PATIENCE_NS = 1000000 };

/* Between these the thread touches none of its suspended bodies, which may be moved to other threads. */
void tsi_thread_blocks(tsi_thread *thread);
void tsi_thread_unblocks(tsi_thread *thread);

/* ---- worker.c ---- */

/* Starting records the error if it fails. Stopping undoes any part of it. */
ts_status tsi_workers_start(void);
void tsi_workers_stop(void);

/* NULL without workers. */
tsi_mailbox *tsi_worker_mailbox(unsigned index);

/* A worker's `next_job` and `idle`, which a standby shares. `sleep` parks it when it has nothing to do. */
tsi_job *tsi_keeper_next_job(tsi_thread *thread);
tsi_job *tsi_keeper_idle(tsi_thread *thread, unsigned seen, tsi_job *(*sleep)(tsi_thread *thread, unsigned seen));

/* ---- standby.c ---- */

void tsi_standbys_stop(void);

/* For the harness, under the pool's lock. NULL past the last. */
tsi_mailbox *tsi_standby_mailbox(size_t index);

/* For a thread that will take no work for a while: gives up its seat, and if it is a keeper, makes a standby
 * the keeper. On failure it records the error, and then holds its seat or has asked for it. */
ts_status tsi_step_away(tsi_thread *thread);

/* Does the same for the holder of a vacant seat. False if that is back, or there is no standby to be had. */
bool tsi_seat_fill(tsi_seat *seat);

/* For a job that the thread has taken and should not run: starts it on another thread, with an idle seat or
 * else the caller's own. In the same step it asks for that back, unless `wants_back` is TS_PRIORITY_DEFAULT.
 * False if there is no thread to be had. */
bool tsi_delegate(tsi_thread *thread, tsi_taken taken, ts_priority wants_back);

/* ---- helper.c ---- */

extern const tsi_role tsi_helper_role;

/* Makes the thread work for a body's join. False if it may not, and the body must simply suspend. */
bool tsi_join_begin(tsi_thread *thread, tsi_join *join, tsi_mobility mobility);
void tsi_join_end(tsi_thread *thread, tsi_join *join);

static inline void tsi_note_latest_join(tsi_thread *thread)
{
    const tsi_node *latest = thread->joins.first;
    thread->works_for = latest ? TSI_CONTAINER((uintptr_t)latest, tsi_join, in_thread)->owner : TSI_NO_OWNER;
}

/* ---- dedicated.c ---- */

/* Whether the thread should take none of the pool's work, so as to be free for its own. */
static inline bool tsi_duty_calls(const tsi_thread *thread)
{
    return thread->duty && (tsi_load(&thread->duty->mailbox.occupied) | tsi_load(&thread->duty->expected));
}

ts_status tsi_dedicated_start(void);
void tsi_dedicated_stop(void);

/* NULL if any thread may run that work. */
tsi_mailbox *tsi_dedicated_mailbox(ts_affinity affinity);

bool tsi_is_main_thread(const tsi_thread *thread);

/* Around an outside thread's time in ts. */
void tsi_duty_begin(tsi_thread *thread);
void tsi_duty_end(tsi_thread *thread);

/* On the thread's own stack: runs some of the main thread's work, if it is that thread. False if there was none. */
bool tsi_serve_duty(tsi_thread *thread);

/* tsi_park, which the thread's duty also ends. The first call only makes it a reader of that, and returns. */
void tsi_thread_park(tsi_thread *thread, unsigned seen, uint64_t deadline);

/* Whether the code on the thread's own stack could go on: it has been woken, or it only yields. */
static inline bool tsi_visit_is_over(const tsi_thread *thread)
{
    return (tsi_parker_read(&thread->remote->parker) & TSI_PARKER_FINISHED) || thread->is_yielding;
}

/* Whether the running body is all that keeps the thread from that code. A thread that resumes its own bodies would stay
 * for them anyway. */
static inline bool tsi_visitor_would_leave(const tsi_thread *thread)
{
    return !thread->role->resumes_own_bodies && tsi_visit_is_over(thread);
}

/* ---- serial.c and shuffle.c ---- */

extern const tsi_role tsi_serial_role;
extern const tsi_role tsi_shuffle_role;

/* The serial role's parts, for shuffle to build on. */
tsi_job *tsi_serial_next_job(tsi_thread *thread, tsi_taken (*take)(tsi_thread *thread, bool greedy));
tsi_job *tsi_serial_idle(tsi_thread *thread, unsigned seen);
bool tsi_serial_should_leave(tsi_thread *thread);
void tsi_serial_await_seat(tsi_thread *thread);
void tsi_serial_visit(tsi_thread *thread, tsi_join *join);

/* Needs the pool's lock. */
void tsi_wake_visitors_locked(void);

#endif
