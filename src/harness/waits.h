/* Who is waiting, and for what. The protocol is at the top of waits.c. */
#ifndef TSI_WAITS_H
#define TSI_WAITS_H

#include "base/report.h"
#include "pipe/grants.h"

/* Stops every waiting fiber from going on, and lists their records. Until the thaw, their bodies,
 * grants and waits can be read, and their awaited tasks exist. A frozen fiber may have been woken. */
tsi_wait_record *tsi_waits_freeze(void);
void tsi_waits_thaw(tsi_wait_record *frozen);

/* Changes whenever an outside thread begins or ends a wait. */
size_t tsi_waits_outside_count(void);

/* Walks the grants that a frozen fiber has taken itself, leaving out what it has borrowed. */
typedef struct tsi_holding {
    const tsi_body *body;
    const tsi_grants *frame;
    const tsi_link *link;
} tsi_holding;

static inline tsi_holding tsi_holdings_of(const tsi_wait_record *record)
{
    return (tsi_holding){.body = record->body, .frame = record->body->grants};
}

/* Moves to the next link; false if there is none. */
bool tsi_holding_next(tsi_holding *holding);

/* Whether the fiber is in a pooled fiber, as opposed to a thread's own stack. */
static inline bool tsi_record_is_task(const tsi_wait_record *record) { return record->waiter->fiber != NULL; }

/* ---- dump.c ---- */

/* What one frozen fiber awaits and holds. */
void tsi_dump_wait(tsi_report *report, const tsi_wait_record *record);

/* Describes the frozen fibers with their stacks, and the work that is held up. Returns how many fibers there are. */
size_t tsi_dump_frozen(tsi_report *report, const tsi_wait_record *frozen);

/* ---- ready.c ---- */

/* Takes the pool's lock, and returns how many workers there are. Their mailboxes last until it is released. */
unsigned tsi_lock_workers(void);

/* Whether a frozen fiber has been woken, and only the thread that it ran on may resume it. */
bool tsi_record_awaits_thread(const tsi_wait_record *record);

/* Whether there is such a fiber, or work for one worker or for the main thread. While the main thread is outside ts,
 * its work counts only if another thread waits for some work. */
bool tsi_ready_work_is_held_up(const tsi_wait_record *frozen);

/* Lists what is queued for one thread, and what each thread that has ready work is doing instead. */
void tsi_dump_held_up(tsi_report *report, const tsi_wait_record *frozen);

/* ---- visit.c ---- */

/* The stack of a frozen task. False if it is not suspended any more, or not yet. */
bool tsi_capture_suspended(const tsi_wait_record *record, tsi_os_stack *stack);

/* ---- cycles.c ---- */

/* Says that a wait has begun, so that a search for cycles will follow. */
void tsi_cycles_alert(void);

/* Adds the report of a circular wait among the frozen fibers, if there is one. */
bool tsi_cycles_find(tsi_report *report, tsi_wait_record *frozen);

/* ---- net.c ---- */

void tsi_net_set_window(uint64_t window_ns);

/* Between these the deadlock net keeps quiet. Each is one atomic add, from any thread. */
void tsi_on_external_wait_begun(void);
void tsi_on_external_wait_ended(void);

#endif
