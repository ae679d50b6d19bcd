/* Turns a fault in the guard under a fiber's stack into a report. */
#include "platform/overflow.h"

#include "harness/lifetime.h"
#include "task/task.h"

/* Runs in the fault's handler. */
static const void *find_culprit(const char *address)
{
    tsi_fiber *fiber = tsi_thread_self()->fiber;
    const uintptr_t below = fiber ? (uintptr_t)fiber->stack.context.stack_low - (uintptr_t)address : 0;
    return below > 0 && below <= fiber->stack.context.guard_size ? tsi_fiber_locals(fiber) : NULL;
}

static void report(const void *culprit)
{
    const tsi_body *body = ((const tsi_locals *)culprit)->body;
    const size_t usual = tsi_scheduler_settings.config.stack_size;
    const ts_task *task = body && body->kind == TSI_BODY_TASK ? body->task : NULL;
    const size_t own = task ? (size_t)task->placement.stack_units * TSI_STACK_UNIT : 0;
    tsi_fatal("stack overflow: %s has used up its stack_size of %zu bytes\n"
              "  fix: keep large locals on the heap, bound the recursion, or raise stack_size in ts_task_options or "
              "ts_scheduler_config",
              body ? tsi_body_label(body).text : "a worker", own > usual ? own : usual);
}

void tsi_overflow_reports_start(void)
{
    static const tsi_overflow_handler handler = {find_culprit, report};
    tsi_os_catch_overflows(&handler);
}

void tsi_overflow_reports_stop(void) { tsi_os_stop_catching_overflows(); }

void tsi_on_thread_serves(void) { tsi_os_prepare_thread_for_overflow(); }
