/* Deadlines. A timer lives in whatever waits for it, so arming one allocates nothing. */
#ifndef TSI_TIMER_H
#define TSI_TIMER_H

#include "platform/os.h"

#include <ts/status.h>

typedef struct tsi_timer tsi_timer;

/* Called under the timers' lock, so it may only wake, submit or start a thread. `cancelled`: the scheduler is ending.
 */
typedef void (*tsi_timer_fn)(tsi_timer *timer, bool cancelled);

/* All zero is disarmed. */
struct tsi_timer {
    tsi_timer_fn fire; /* NULL while disarmed */
    uint64_t deadline;
    uint64_t serial; /* equal deadlines fire in the order of arming */
    tsi_timer *child;
    tsi_timer *next;
    tsi_timer *previous; /* its sibling, or the parent of a first child */
};

void tsi_timer_arm(tsi_timer *timer, uint64_t deadline, tsi_timer_fn fire);

/* True if it was armed, and so will never fire. Otherwise its call, if any, has returned. */
bool tsi_timer_disarm(tsi_timer *timer);

static inline uint64_t tsi_time_add(uint64_t time, uint64_t delay)
{
    return delay < TSI_FOREVER - time ? time + delay : TSI_FOREVER;
}

static inline uint64_t tsi_deadline_after(uint64_t delay) { return tsi_time_add(tsi_os_now(), delay); }

/* Without a thread, timers fire only in tsi_poll_timers. */
ts_status tsi_timers_start(bool with_thread);

/* Cancels every timer, and those armed from now until the next start. */
void tsi_timers_cancel(void);

/* The same, and ends the thread, which the scheduler needs for as long as it has work. */
void tsi_timers_stop(void);

/* For the harness: which timers are armed or firing; and making whoever polls do so again. */
typedef enum tsi_timers_state {
    TSI_NO_TIMER,
    TSI_ONLY_ENDLESS_TIMERS,
    TSI_ONLY_DISTANT_TIMERS, /* past the horizon */
    TSI_TIMER_PENDING
} tsi_timers_state;
tsi_timers_state tsi_timers_look(uint64_t horizon);
void tsi_timers_wake(void);

/* The time; but without workers a count of the callers' polls, so that a run repeats. They poll between jobs, and at
 * short intervals while they idle and something depends on this. */
uint64_t tsi_repeatable_now(void);
bool tsi_time_is_counted(void);

#endif
