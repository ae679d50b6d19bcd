/* What the scheduler asks of the layers above it. */
#ifndef TSI_SCHEDULER_HOOKS_H
#define TSI_SCHEDULER_HOOKS_H

#include <stdbool.h>
#include <stdint.h>
#include <ts/scheduler.h>

struct tsi_fiber;
struct tsi_os_thread;

/* If the timers have no thread: fires those that are due, and returns when the next one is. */
uint64_t tsi_poll_timers(void);
enum { TSI_POLL_NS = 100000 }; /* what each such call counts as, where time must repeat */
void tsi_count_pump(void);     /* which may count as many */

/* For that: demotes the turns whose promotion has lasted long enough, and says whether it needs calling again. */
bool tsi_poll_promotions(void);

/* Makes the timers' thread call tsi_move_stuck_bodies, tsi_fill_vacant_seats and tsi_throttle_tick. */
void tsi_wake_timer_thread(void);

/* Has the timers' thread call tsi_os_thread_start, and blocks until it has. */
int tsi_start_thread_from_timers(struct tsi_os_thread *os, void (*main)(struct tsi_os_thread *os), const char *name);

/* For whoever has a suspended fiber's job: a more urgent priority to resume it at, or TS_PRIORITY_DEFAULT. */
ts_priority tsi_priority_inherited_on(struct tsi_fiber *fiber);

/* Makes each suspended body that has been raised pass that on. */
void tsi_sweep_heirs(void);

#endif
