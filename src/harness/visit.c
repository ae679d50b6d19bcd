/* The stack trace of a suspended task. Every unwinder can walk the stack that it runs on, so the
 * inspector switches to the task's fiber, which captures its own stack and switches straight back.
 *
 * Meanwhile nobody else may enter that fiber. The inspector takes SUSPENDED out of the waiter's
 * state, as if the fiber had not been left yet; a waker that comes now leaves the queueing to whoever
 * puts SUSPENDED back (see strand.c). */
#include "harness/waits.h"
#include "scheduler/internal.h"

#if TSI_WATCHING

typedef struct tsi_visit {
    tsi_fiber visitor;
    tsi_os_stack *stack;
} tsi_visit;

tsi_fiber *tsi_on_fiber_visited(tsi_fiber *fiber)
{
    tsi_visit *visit = fiber->visit;
    fiber->visit = NULL;
    tsi_os_capture_stack(visit->stack);
    return &visit->visitor;
}

static void suspend_again(tsi_waiter *waiter)
{
    if (!tsi_cas32(&waiter->state, 0, TSI_SUSPENDED)) {
        /* Woken meanwhile, so play the two steps again in the other order. */
        tsi_add32(&waiter->state, (unsigned)TSI_SUSPENDED - TSI_WOKEN);
        tsi_waiter_wake(waiter, TS_PRIORITY_DEFAULT);
    }
}

bool tsi_capture_suspended(const tsi_wait_record *record, tsi_os_stack *stack)
{
    tsi_waiter *waiter = record->waiter;
    if (!tsi_cas32(&waiter->state, TSI_SUSPENDED, 0)) {
        return false;
    }
    tsi_visit visit = {.stack = stack};
    const bool can_switch = tsi_fiber_adopt_thread(&visit.visitor);
    if (can_switch) {
        tsi_ambient ambient;
        tsi_ambient_save(&ambient);
        waiter->strand->fiber.visit = &visit;
        tsi_fiber_switch(&visit.visitor, &waiter->strand->fiber);
        tsi_fiber_release_thread(&visit.visitor);
        tsi_ambient_restore(&ambient);
    }
    suspend_again(waiter);
    return can_switch;
}

#endif
