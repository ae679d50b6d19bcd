#include "support/patience.h"

enum { PATIENCE_SECONDS = 10 };

bool counter_reaches(const counter *count, unsigned target)
{
    return counter_reaches_within(count, target, TS_SECONDS(PATIENCE_SECONDS));
}

bool counter_reaches_within(const counter *count, unsigned target, uint64_t nanoseconds)
{
    if (counter_get(count) >= target) {
        return true;
    }
    const uint64_t deadline = tsi_os_now() + nanoseconds;
    while (counter_get(count) < target && tsi_os_now() < deadline) {
        tsi_os_yield();
    }
    return counter_get(count) >= target;
}

void work_for_us(unsigned microseconds)
{
    const uint64_t end = tsi_os_now() + TS_MICROSECONDS(microseconds);
    while (tsi_os_now() < end) {
    }
}
