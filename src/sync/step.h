/* A step lets the waiters of a gate, its scripts, go on one at a time.
 *
 * The step lives on the stepper's stack and has no lock, since one party owns it at any time:
 *
 *   1. The stepper fills `due`, starts the first script, and waits on `done`.
 *   2. That script is now *current*, and owns the step. It enters: its body points to the step, and stays so through
 *      any wait but one at a gate.
 *   3. It leaves when it comes to a gate or ends. At a gate it joins the wait list first, so that it is there by the
 *      time the step returns. Then it starts the next script, or wakes the stepper, and never touches the step again.
 *
 * Each hand-over is a wake or a submission, so a script sees all that those before it did. The stepper has no part in
 * between, which makes one switch for each script. Any gate will do in 3, so a body is in one step at most, and one
 * thread can step the gates of a frame's phases in a row. If that gate has been cancelled, the script joins `cancelled`
 * instead, and the stepper releases it at the end: going on at once, it would run beside the next script.
 *
 * The stepper cannot go on before the current script has left, so it may be that script's lender, as a loop's caller
 * is for the chunks. Nothing borrowed may outlast that: a script that leaves waits for the runs and borrowing loops
 * that it has started in the step, and if it has borrowed grants, may not be inside an access or a guard. A script that
 * holds objects of its own as it enters borrows none, since its chain of frames is made already. Only tasks get a
 * lender. A chunk has one, and a node's rights are its graph's.
 *
 * A trace credits a task's time in the step to the stepper, unless its fiber has a span already and so counts for
 * another node. The script's span is thus the lowest on its fiber, and those above it have ended when it leaves. So
 * have the runs that refer to it, which is why other bodies, which leave theirs running, get none. */
#ifndef TSI_STEP_H
#define TSI_STEP_H

#include "base/probes.h"
#include "sync/wait_list.h"
#include "task/task.h"

typedef struct tsi_step {
    const tsi_body *stepper;
    const tsi_span *stepper_span; /* NULL unless it is traced */
    ts_site site;
    ts_priority priority; /* at which the scripts go on */
    tsi_list due;         /* the tsi_gate_waiters that have yet to */
    tsi_list cancelled;   /* those that have left for a cancelled gate */
    tsi_waiter done;

    /* Of the current script. */
    ts_priority own_priority;
    bool has_borrowed;
    tsi_span span;
} tsi_step;

/* What a gate's wait list holds. */
typedef struct tsi_gate_waiter {
    tsi_wait_entry entry;
    ts_task *unstarted; /* If set, this is submitted, and the entry's `waiter` is not used. */
    tsi_step *step;     /* Set by the waker, if the waiter is to enter that. */
    bool is_thread;     /* Its body never ends, so no step can wait for it. */
} tsi_gate_waiter;

/* NULL if the list is empty. */
static inline tsi_gate_waiter *tsi_gate_waiter_pop(tsi_list *waiters)
{
    tsi_node *node = tsi_list_pop(waiters);
    return node ? TSI_CONTAINER(node, tsi_gate_waiter, entry.in_list) : NULL;
}

/* The waiter may be gone as soon as this begins. */
void tsi_gate_waiter_release(tsi_gate_waiter *waiter, ts_status status, ts_priority priority);

/* An access is part of the script that makes it. */
static inline tsi_body *tsi_script_of(tsi_body *body)
{
    while (body->kind == TSI_BODY_ACCESS) {
        body = body->outer;
    }
    return body;
}

/* Gives the step to the next script. False if there is none, and the caller still owns the step. */
bool tsi_step_start_next(tsi_step *step);

/* The current script gives the step to the next one, or else back to the stepper. */
void tsi_step_pass_on(tsi_step *step);

/* These take the running body. The second may wait, and returns the step to pass on, or NULL if it was in none. */
void tsi_step_enter(tsi_step *step, tsi_body *body);
tsi_step *tsi_step_leave(tsi_body *body, const char *call, ts_site site);

#endif
