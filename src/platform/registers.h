/* Swapping stacks in assembly, for x86-64 and AArch64 in ELF or Mach-O. It keeps no shadow stack. */
#ifndef TSI_REGISTERS_H
#define TSI_REGISTERS_H

#include "platform/context.h"

/* The registers that a call keeps, on top of a stack that has been left. */
typedef struct tsi_registers tsi_registers;

void tsi_swap_stacks(tsi_registers **save, tsi_registers *load);

/* Those that start a context which has never run. */
tsi_registers *tsi_first_registers(tsi_context *context);

#endif
