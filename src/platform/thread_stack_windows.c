#include "platform/thread_stack.h"

#include <windows.h>

/* On a fiber, the limits are the fiber's. */
bool tsi_os_thread_stack_has(const void *address, size_t below)
{
    ULONG_PTR low = 0;
    ULONG_PTR high = 0;
    GetCurrentThreadStackLimits(&low, &high);
    return !IsThreadAFiber() && (ULONG_PTR)address - low < high - low && (ULONG_PTR)address - low >= below;
}
