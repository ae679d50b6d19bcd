/* A debugger stops at a signal even if the process ignores it, and without one nothing happens. So
 * there is no need to ask whether one is attached, and a tracer such as strace does no harm. */
#include "platform/os.h"

#include <pthread.h>
#include <signal.h>

void tsi_os_break_into_debugger(void)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    const struct sigaction ignore = {.sa_handler = SIG_IGN};
    struct sigaction previous;
    pthread_mutex_lock(&lock);
    if (sigaction(SIGTRAP, &ignore, &previous) == 0) {
        (void)raise(SIGTRAP);
        sigaction(SIGTRAP, &ignore, NULL); /* discards it, if this thread has it blocked */
        sigaction(SIGTRAP, &previous, NULL);
    }
    pthread_mutex_unlock(&lock);
}
