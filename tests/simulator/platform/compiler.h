/* Hands prefetches to the machine. */
#ifndef SIMULATOR_COMPILER_H
#define SIMULATOR_COMPILER_H

#include_next "platform/compiler.h"

#include "machine/machine.h"

#undef TSI_PREFETCH
#undef TSI_PREFETCH_TO_READ
#define TSI_PREFETCH(address) machine_prefetch((address), true)
#define TSI_PREFETCH_TO_READ(address) machine_prefetch((address), false)

#endif
