/* Switching stacks in a process that has a conservative garbage collector. */
#ifndef TSI_COLLECTOR_H
#define TSI_COLLECTOR_H

#include "fiber/stack.h"

#include <ts/scheduler.h>

/* Every switch reads this, so it has its line to itself. */
extern struct tsi_collector {
    _Alignas(TSI_CACHE_LINE) const ts_collector *hooks;
} tsi_the_collector;

static inline bool tsi_has_collector(void) { return TSI_UNLIKELY(tsi_the_collector.hooks); }

/* NULL for none. The hooks stay in place until the next call. There may be no pooled stack at the time. */
void tsi_collector_set(const ts_collector *hooks);

/* A switch that the collector is told of. Until it returns, ts_scan_stacks reports `from` if that `has_roots`. */
void tsi_collector_switch(tsi_stack *from, tsi_stack *to, bool has_roots);

/* Finishes such a switch on a stack that has never run. */
void tsi_collector_enter(const tsi_stack *stack);

#endif
