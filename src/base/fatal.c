#include "base/error.h"
#include "base/lock.h"

void tsi_fatal(const char *format, ...)
{
    /* Never released: the first report is the one to read, and others must not cut into it. */
    static tsi_lock reporting;
    tsi_lock_acquire(&reporting);

    va_list arguments;
    va_start(arguments, format);
    (void)fputs("ts: fatal: ", stderr);
    (void)vfprintf(stderr, format, arguments);
    (void)fputs("\n", stderr);
    va_end(arguments);
    (void)fflush(stderr);

    tsi_os_print_stack(stderr);
    (void)fflush(stderr);
    tsi_os_abort();
}
