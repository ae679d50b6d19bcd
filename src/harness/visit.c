/* The stack trace of a suspended task. Every unwinder can walk the stack that it runs on, so the
 * inspector switches to the task's fiber, which captures its own stack and switches straight back.
 *
 * Meanwhile nobody else may enter that fiber. The inspector takes SUSPENDED out of the waiter's
 * state, as if the fiber had not been left yet; a waker that comes now leaves the queueing to whoever
 * puts SUSPENDED back (see scheduler/loop.c). */
#include "harness/waits.h"

#if TSI_WATCHING

typedef struct tsi_visit {
    tsi_stack visitor;
    tsi_os_stack *stack;
} tsi_visit;

tsi_stack *tsi_on_stack_visited(tsi_stack *stack)
{
    tsi_visit *visit = stack->visit;
    stack->visit = NULL;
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
    const bool can_switch = tsi_stack_adopt_thread(&visit.visitor);
    if (can_switch) {
        tsi_ambient ambient;
        tsi_ambient_save(&ambient);
        waiter->fiber->stack.visit = &visit;
        tsi_stack_switch(&visit.visitor, &waiter->fiber->stack);
        tsi_stack_release_thread(&visit.visitor);
        tsi_ambient_restore(&ambient);
    }
    suspend_again(waiter);
    return can_switch;
}

#endif
