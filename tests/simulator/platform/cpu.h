/* Charges for the instructions that the compiler does not report, and makes the library's choices the same on any host.
 */
#ifndef SIMULATOR_CPU_H
#define SIMULATOR_CPU_H

#include_next "platform/cpu.h"

#include "machine/machine.h"

#define tsi_cpu_relax machine_pause
#define tsi_float_mode_get(mode) (machine_read_float_mode(), tsi_float_mode_get(mode))
#define tsi_float_mode_is_slow_to_read() true

#endif
