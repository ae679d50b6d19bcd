/* What ts needs from the processor. */
#ifndef TSI_CPU_H
#define TSI_CPU_H

#include "platform/compiler.h"

#include <stdbool.h>
#include <stdint.h>

/* The floating-point control bits: rounding, flush-to-zero and traps. It is passed by address, because
 * x86 moves it only to and from memory. */
typedef struct tsi_float_mode {
    uint32_t control; /* also has the exception flags, if they share its register: TSI_FLOAT_FLAGS */
    uint16_t x87;
} tsi_float_mode;

#if defined(__x86_64__) && !defined(_MSC_VER)

#include <cpuid.h>

enum { TSI_FLOAT_FLAGS = 0x3f };

/* One step of a spin. */
static inline void tsi_cpu_relax(void) { __builtin_ia32_pause(); }

static inline void tsi_float_mode_get(tsi_float_mode *mode)
{
    __asm__ volatile("stmxcsr %0\n\tfnstcw %1" : "=m"(mode->control), "=m"(mode->x87));
}

static inline void tsi_float_mode_set(const tsi_float_mode *mode)
{
    enum { X87_TRAPS_MASKED = 0x3f };
    __asm__ volatile("ldmxcsr %0" : : "m"(mode->control));
    if (TSI_UNLIKELY(~mode->x87 & X87_TRAPS_MASKED)) {
        __asm__ volatile("fnclex"); /* or a flag that other code has left would set off a trap */
    }
    __asm__ volatile("fldcw %0" : : "m"(mode->x87));
}

#elif defined(_M_X64)

#include <xmmintrin.h>

enum { TSI_FLOAT_FLAGS = 0x3f };

static inline void tsi_cpu_relax(void) { _mm_pause(); }

/* Microsoft's compilers emit no x87 code for x64. */
static inline void tsi_float_mode_get(tsi_float_mode *mode) { *mode = (tsi_float_mode){.control = _mm_getcsr()}; }
static inline void tsi_float_mode_set(const tsi_float_mode *mode) { _mm_setcsr(mode->control); }

#elif defined(__aarch64__) && !defined(_MSC_VER)

enum { TSI_FLOAT_FLAGS = 0 };

/* YIELD is a no-op on most cores; ISB takes about as long as x86's PAUSE. */
static inline void tsi_cpu_relax(void) { __asm__ volatile("isb"); }

static inline void tsi_float_mode_get(tsi_float_mode *mode)
{
    uint64_t fpcr;
    __asm__ volatile("mrs %0, fpcr" : "=r"(fpcr));
    *mode = (tsi_float_mode){.control = (uint32_t)fpcr};
}

static inline void tsi_float_mode_set(const tsi_float_mode *mode)
{
    __asm__ volatile("msr fpcr, %0" : : "r"((uint64_t)mode->control));
}

#else

#include <fenv.h>

enum { TSI_FLOAT_FLAGS = 0 };

static inline void tsi_cpu_relax(void) {}

/* Of the control bits, standard C can reach only the rounding direction. */
static inline void tsi_float_mode_get(tsi_float_mode *mode)
{
    *mode = (tsi_float_mode){.control = (uint32_t)fegetround()};
}

static inline void tsi_float_mode_set(const tsi_float_mode *mode) { fesetround((int)mode->control); }

#endif

/* The flags do not count. */
static inline bool tsi_float_modes_differ(const tsi_float_mode *a, const tsi_float_mode *b)
{
    return ((a->control ^ b->control) & ~(uint32_t)TSI_FLOAT_FLAGS) | (uint32_t)(a->x87 ^ b->x87);
}

/* Whether setting the mode is quicker than reading it to see if it needs setting. AMD's Zen 4 takes 6 ns
 * to read it. Intel's processors read it at once, and stall for 45 ns when setting it changes a flag. */
static inline bool tsi_float_mode_is_slow_to_read(void)
{
#if defined(__x86_64__) && !defined(_MSC_VER)
    unsigned vendor = 0;
    __get_cpuid_max(0, &vendor);
    return vendor == signature_AMD_ebx;
#else
    return false;
#endif
}

#endif
