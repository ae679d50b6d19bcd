/* What ts needs from the processor. */
#ifndef TSI_CPU_H
#define TSI_CPU_H

#include "platform/compiler.h"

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

#elif defined(_M_X64)

#include <xmmintrin.h>

enum { TSI_MXCSR_STATUS = 0x3f };

static inline void tsi_cpu_relax(void) { _mm_pause(); }

/* Microsoft's compilers emit no x87 code for x64. */
static inline tsi_float_mode tsi_float_mode_get(void) { return _mm_getcsr() & ~(uint32_t)TSI_MXCSR_STATUS; }
static inline void tsi_float_mode_set(tsi_float_mode mode) { _mm_setcsr(mode); }

#elif defined(__aarch64__) && !defined(_MSC_VER)

/* YIELD is a no-op on most cores; ISB takes about as long as x86's PAUSE. */
static inline void tsi_cpu_relax(void) { __asm__ volatile("isb"); }

static inline tsi_float_mode tsi_float_mode_get(void)
{
    uint64_t fpcr;
    __asm__ volatile("mrs %0, fpcr" : "=r"(fpcr));
    return (tsi_float_mode)fpcr;
}

static inline void tsi_float_mode_set(tsi_float_mode mode) { __asm__ volatile("msr fpcr, %0" : : "r"((uint64_t)mode)); }

#else

#include <fenv.h>

static inline void tsi_cpu_relax(void) {}

/* Of the control bits, standard C can reach only the rounding direction. */
static inline tsi_float_mode tsi_float_mode_get(void) { return (tsi_float_mode)fegetround(); }
static inline void tsi_float_mode_set(tsi_float_mode mode) { fesetround((int)mode); }

#endif

/* Reading the mode is cheap and loading it is not. */
static inline void tsi_float_mode_restore(tsi_float_mode mode)
{
    if (TSI_UNLIKELY(tsi_float_mode_get() != mode)) {
        tsi_float_mode_set(mode);
    }
}

#endif
