#include "base/error.h"
#include "base/report.h"

static tsi_outlet outlet;

void ts_set_fatal_handler(ts_report_fn handler, void *user) { tsi_outlet_set(&outlet, handler, user); }

void tsi_fatal(const char *format, ...)
{
    /* Never released: the first report is the one to read, and others must not cut into it. */
    static tsi_lock reporting;
    static TSI_THREAD_LOCAL bool is_reporter;
    if (is_reporter) {
        ts_set_fatal_handler(NULL, NULL); /* it has broken a rule itself */
    } else {
        tsi_lock_acquire(&reporting);
        is_reporter = true;
    }

    static char buffer[8192];
    tsi_report report = tsi_report_in(buffer, sizeof buffer);
    va_list arguments;
    va_start(arguments, format);
    tsi_report_add(&report, "ts: fatal: ");
    tsi_report_add_list(&report, format, arguments);
    tsi_report_add(&report, "\n");
    va_end(arguments);

    tsi_os_stack stack;
    tsi_os_capture_stack(&stack);
    tsi_report_deliver(&report, &stack, &outlet);
    tsi_os_abort();
}
