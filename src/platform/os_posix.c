/* The clock and the heap of os.h on POSIX systems. */
#include "platform/os.h"

#include <stdlib.h>
#include <time.h>

/* Apple's CLOCK_MONOTONIC counts whole microseconds. */
#ifdef __APPLE__
#define STEADY_CLOCK CLOCK_UPTIME_RAW
#else
#define STEADY_CLOCK CLOCK_MONOTONIC
#endif

uint64_t tsi_os_now(void)
{
    struct timespec now;
    clock_gettime(STEADY_CLOCK, &now);
    return (uint64_t)now.tv_sec * TSI_SECOND + (uint64_t)now.tv_nsec;
}

void *tsi_os_allocate(size_t size, size_t alignment)
{
    void *memory = NULL;
    return posix_memalign(&memory, alignment < sizeof(void *) ? sizeof(void *) : alignment, size) == 0 ? memory : NULL;
}

void tsi_os_deallocate(void *memory) { free(memory); }

void tsi_os_abort(void) { abort(); }
