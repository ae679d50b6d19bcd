/* What ts needs from the processor. */
#ifndef TSI_CPU_H
#define TSI_CPU_H

#include <stdint.h>

/* The floating-point control bits (rounding, flush-to-zero, traps), without the status flags. */
typedef uint32_t tsi_float_mode;

#if defined(__x86_64__) && !defined(_MSC_VER)

enum { TSI_MXCSR_STATUS = 0x3f };

/* One step of a spin. */
static inline void tsi_cpu_relax(void) { __builtin_ia32_pause(); }

static inline tsi_float_mode tsi_float_mode_get(void)
{
    uint32_t sse;
    uint16_t x87;
    __asm__ volatile("stmxcsr %0\n\tfnstcw %1" : "=m"(sse), "=m"(x87));
    return (sse & ~(uint32_t)TSI_MXCSR_STATUS) | (uint32_t)x87 << 16;
}

static inline void tsi_float_mode_set(tsi_float_mode mode)
{
    const uint32_t sse = mode & 0xffff;
    const uint16_t x87 = (uint16_t)(mode >> 16);
    __asm__ volatile("ldmxcsr %0\n\tfldcw %1" : : "m"(sse), "m"(x87));
}

#endif

/* Reading the mode is cheap and loading it is not. */
static inline void tsi_float_mode_restore(tsi_float_mode mode)
{
    if (tsi_float_mode_get() != mode) {
        tsi_float_mode_set(mode);
    }
}

#endif
