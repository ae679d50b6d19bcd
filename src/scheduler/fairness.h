/* Points: the places at which a busy seat may turn to other work. See fairness.c. */
#ifndef TSI_FAIRNESS_H
#define TSI_FAIRNESS_H

#include "scheduler/dispatch.h"

/* A quick look, which is right when it says no: whether anything might come before more normal work. */
static inline bool tsi_anything_urgent(const tsi_thread *thread)
{
    return TSI_UNLIKELY(!thread->seat) ||
           TSI_UNLIKELY(tsi_load(&thread->seat->wanted) | tsi_load(&thread->remote->mailbox.occupied)) ||
           TSI_UNLIKELY(tsi_queue_has_work(&tsi_queue_for(TS_PRIORITY_HIGH)->jobs) ||
                        tsi_own_queues_are_in_use(TS_PRIORITY_HIGH));
}

/* Reads the clock. If the last look was only a moment ago, puts the next off and returns false. */
bool tsi_look_is_due(tsi_seat *seat);

static inline bool tsi_count_point(tsi_seat *seat)
{
    return TSI_UNLIKELY(--seat->lookout.countdown <= 0) && tsi_look_is_due(seat);
}

/* Counts a point in work of that priority. False, as it nearly always is, if the work may simply go on. */
static inline bool tsi_point_needs_care(tsi_thread *thread, ts_priority priority)
{
    return tsi_anything_urgent(thread) || tsi_count_point(thread->seat) || priority == TS_PRIORITY_LOW;
}

enum { TSI_LONGEST_STRIDE = 32 };

/* Whether the seat's points have lately been under a few microseconds apart. */
static inline bool tsi_points_are_close(const tsi_seat *seat)
{
    return seat->lookout.stride == TSI_LONGEST_STRIDE && !seat->lookout.has_rested;
}

/* For work whose points may be much further apart than those before: looks at the next one. */
static inline void tsi_look_soon(tsi_seat *seat)
{
    if (seat) {
        seat->lookout.countdown = 1;
    }
}

/* For a seat that has run out of work: the time until its next look says nothing of the pace of its points. */
static inline void tsi_lookout_rest(tsi_seat *seat)
{
    if (!seat->lookout.has_rested && !tsi_scheduler_settings.config.single_threaded) {
        seat->lookout.has_rested = true;
        seat->lookout.countdown = 2;
    }
}

/* ---- For a point that needs care ---- */

/* Gives the owner of the seat's running work, and whether that is deep in joins that run in line. */
void tsi_note_recursion(tsi_seat *seat, tsi_owner owner, bool is_deep);

/* In work that can return to the thread's loop and leave the rest to others: whether it should. */
bool tsi_should_return(tsi_thread *thread, ts_priority priority);

static inline bool tsi_can_give_way(const tsi_thread *thread)
{
    return thread->role->can_be_replaced && !thread->fiber->in_scope;
}

/* In a body that cannot return, but can give way: whether work other than the job `own` is more urgent or overdue. The
 * caller then owes
 * `*to` a start. That is mail, if the body `may_suspend`; or a job, or none for a thread that wants the seat. */
bool tsi_must_give_way(tsi_thread *thread, ts_priority priority, const tsi_job *own, bool may_suspend, tsi_taken *to);

/* For a recursion that has no seat: blocks the thread for a moment, in which it will probably get one. */
void tsi_wait_out_turn(tsi_thread *thread, ts_priority priority);

/* For all but mail: lends the seat for a moment, and runs nothing else on this thread. */
void tsi_lend_seat(tsi_thread *thread, ts_priority priority, tsi_taken to);

/* ---- For the roles ---- */

void tsi_fairness_start(void);

tsi_taken tsi_take_overdue_after_all(tsi_thread *thread, bool with_mail);

/* The point between two jobs. Returns one that has waited too long, if there is one. */
static inline tsi_taken tsi_take_overdue(tsi_thread *thread, bool with_mail)
{
    return tsi_count_point(thread->seat) ? tsi_take_overdue_after_all(thread, with_mail) : (tsi_taken){0};
}

static inline bool tsi_is_in_slice(const tsi_seat *seat) { return TSI_UNLIKELY(seat->lookout.slice.source.kind); }

/* For such a seat, between two jobs. If there is no job for the slice, that ends. */
tsi_taken tsi_take_in_slice(tsi_thread *thread);

/* Of those priorities, which are bits, the one that the mailbox's reader should serve next. */
size_t tsi_mail_to_serve(tsi_mailbox *mailbox, size_t priorities);

/* Says that a parked thread is being woken for work of that priority. From any thread, even after the pool has stopped.
 */
void tsi_note_core_wanted(ts_priority priority);

/* For the seat's holder: when it last looked for overdue work. */
tsi_ticks tsi_last_look(const tsi_seat *seat);

/* The nanoseconds until work that waits should have a seat which runs other work, and has not looked since then. */
uint64_t tsi_time_until_due(tsi_ticks since, ts_priority waiting, ts_priority running);

/* Whether one more thread may work without a seat. More may, for the sake of urgent work. */
bool tsi_can_spare_a_thread(bool is_urgent);

/* Whether the seat's holder, with work of that priority to do, has kept it long enough from those who want it. */
bool tsi_has_had_its_turn(tsi_seat *seat, ts_priority priority);

#endif
