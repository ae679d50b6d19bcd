#include "platform/os.h"

/* The time-stamp counter is read in a quarter of the time that the system's clock takes. */
#if defined(__x86_64__) && !defined(_MSC_VER)

uint64_t tsi_rough_now(void)
{
    enum { USUAL_GHZ = 3 };
    return __builtin_ia32_rdtsc() / USUAL_GHZ;
}

#else

uint64_t tsi_rough_now(void) { return tsi_os_now(); }

#endif
