/* Turns a fault in the guard under a fiber's stack into a report, and warns of what unloading leaves undone. */
#include "platform/overflow.h"

#include "base/report.h"
#include "harness/lifetime.h"
#include "platform/copies.h"
#include "task/task.h"

/* Runs in the fault's handler. */
static const void *find_culprit(const tsi_thread *thread, const char *address)
{
    tsi_fiber *fiber = thread->fiber;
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

static void warn_about_library(const char *complaint)
{
    static tsi_outlet standard_error;
    char buffer[1024];
    tsi_report warning = tsi_report_in(buffer, sizeof buffer);
    tsi_report_add(&warning, "ts: warning: %s %s\n", tsi_label_of("the library", tsi_os_own_library().text, NULL).text,
                   complaint);
    tsi_report_deliver(&warning, NULL, &standard_error);
}

static void report_unloading(bool has_scheduler, bool is_under_handler)
{
    if (has_scheduler) {
        warn_about_library("is being unloaded while its scheduler runs, whose threads and memory are lost\n"
                           "  fix: call ts_scheduler_destroy first");
    }
    if (is_under_handler) {
        warn_about_library(
            "is being unloaded under a later handler for SIGSEGV or SIGBUS, which will crash if it passes a fault on\n"
            "  fix: call ts_scheduler_destroy before dlclose, not from a destructor; or remove that handler first");
    }
}

void tsi_overflow_reports_start(void)
{
    static const tsi_overflow_handler handler = {find_culprit, report, report_unloading};
    tsi_os_catch_overflows(&handler);
}

/* Keeping the shared library loaded keeps none of the user's code. */
#ifdef TS_BUILDING_SHARED
enum { SHARES_LIBRARY_WITH_USER = false };
#else
enum { SHARES_LIBRARY_WITH_USER = true };
#endif

void tsi_overflow_reports_stop(void)
{
    if (!tsi_os_stop_catching_overflows() && SHARES_LIBRARY_WITH_USER) {
        warn_about_library("will stay loaded, because a later handler for SIGSEGV or SIGBUS may pass faults on to it\n"
                           "  fix: install that handler before ts_scheduler_create, or remove it before "
                           "ts_scheduler_destroy");
    }
}

void tsi_on_thread_serves(void) { tsi_os_prepare_thread_for_overflow(tsi_thread_self()); }
