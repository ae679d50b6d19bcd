/* What the parts of deadlock_net share: net.c, which may be fatal, and stall.c and spins.c, which never are. */
#ifndef TSI_NET_H
#define TSI_NET_H

#include "base/report.h"

/* 0 while the net is off. */
uint64_t tsi_net_window(void);

/* The time between two samples. */
static inline uint64_t tsi_net_tick(uint64_t window)
{
    enum { TICKS_PER_WINDOW = 8 };
    const uint64_t shortest = TSI_SECOND / 1000;
    const uint64_t longest = TSI_SECOND / 4;
    const uint64_t share = window / TICKS_PER_WINDOW;
    return window == 0 || share > longest ? longest : share < shortest ? shortest : share;
}

/* What the time since the last sample counts for, so that a stop in a debugger does not use the window up. */
static inline uint64_t tsi_net_gap(uint64_t elapsed, uint64_t tick) { return elapsed < 2 * tick ? elapsed : 2 * tick; }

/* Where the net's warnings go. Only the tests change it from stderr. */
extern tsi_outlet tsi_net_stall_outlet;

#endif
