/* What ts needs from the compiler beyond C11. */
#ifndef TSI_COMPILER_H
#define TSI_COMPILER_H

#include <stddef.h>

#define TSI_CACHE_LINE 64

/* What malloc aligns to. MSVC's C library has no max_align_t. */
#define TSI_MAX_ALIGN 16

/* The struct of `type` whose `member` is at `pointer`. */
#define TSI_CONTAINER(pointer, type, member) ((type *)(void *)((char *)(pointer) - offsetof(type, member)))

#ifdef _MSC_VER
#define TSI_NOINLINE __declspec(noinline)
#ifdef __clang__
#define TSI_ALWAYS_INLINE inline __attribute__((always_inline))
#else
#define TSI_ALWAYS_INLINE __forceinline
#endif
#define TSI_PREFETCH(address) ((void)(address))
#define TSI_PREFETCH_TO_READ(address) ((void)(address))
#define TSI_NORETURN __declspec(noreturn)
#define TSI_THREAD_LOCAL __declspec(thread)
#define TSI_COLD
#define TSI_UNLIKELY(condition) (condition)
#define TSI_PRINTF(format_index, first_index)
#else
#define TSI_NOINLINE __attribute__((noinline))
#define TSI_ALWAYS_INLINE inline __attribute__((always_inline))
#ifdef __x86_64__ /* where the builtin fetches only for reading, unless the whole build assumes a newer CPU */
#define TSI_PREFETCH(address) __asm__("prefetchw (%0)" : : "r"(address))
#else
#define TSI_PREFETCH(address) __builtin_prefetch((address), 1)
#endif
#define TSI_PREFETCH_TO_READ(address) __builtin_prefetch(address)
#define TSI_NORETURN _Noreturn
#define TSI_THREAD_LOCAL _Thread_local
#define TSI_COLD __attribute__((cold))
#define TSI_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#if defined(__MINGW32__) && !defined(__clang__)
#define TSI_PRINTF(format_index, first_index) __attribute__((format(gnu_printf, format_index, first_index)))
#else
#define TSI_PRINTF(format_index, first_index) __attribute__((format(printf, format_index, first_index)))
#endif
#endif

#define TSI_LIKELY(condition) (!TSI_UNLIKELY(!(condition)))

/* Hides where a pointer came from. A TSI_NOINLINE function that passes the address of a thread-local
 * through this cannot be proved pure, so even with LTO no caller reuses its result across a wait. */
#ifdef _MSC_VER
#define TSI_LAUNDER(pointer) ((pointer) = *(void *volatile *)&(pointer))
#else
#define TSI_LAUNDER(pointer) __asm__ volatile("" : "+r"(pointer))
#endif

/* The index of the lowest bit that is set. There must be one. */
#if defined(_MSC_VER) && !defined(__clang__)
#include <intrin.h>
static inline size_t tsi_lowest_bit(size_t bits)
{
    unsigned long index;
    _BitScanForward64(&index, bits);
    return index;
}
#else
static inline size_t tsi_lowest_bit(size_t bits) { return (size_t)__builtin_ctzll(bits); }
#endif

#ifdef __has_feature
#define TSI_HAS_FEATURE(feature) __has_feature(feature)
#else
#define TSI_HAS_FEATURE(feature) 0
#endif

#if defined(__SANITIZE_ADDRESS__) || TSI_HAS_FEATURE(address_sanitizer)
#define TSI_ASAN 1
#else
#define TSI_ASAN 0
#endif

/* Audited code only borrows its flag. */
#if (defined(__SANITIZE_THREAD__) || TSI_HAS_FEATURE(thread_sanitizer)) && !defined(TS_AUDIT)
#define TSI_TSAN 1
#else
#define TSI_TSAN 0
#endif

/* For the code of a context switch, which runs when the sanitizers think it is over. */
#if defined(__clang__) && (TSI_ASAN || TSI_TSAN)
#define TSI_UNSANITIZED __attribute__((disable_sanitizer_instrumentation, no_sanitize("address")))
#elif defined(__GNUC__) && (TSI_ASAN || TSI_TSAN)
#define TSI_UNSANITIZED __attribute__((no_sanitize("address", "thread")))
#else
#define TSI_UNSANITIZED
#endif

/* Where the caller's frame begins on the real stack, even when ASan keeps locals elsewhere. With
 * __builtin_frame_address, MinGW's GCC would write tables that crash the unwinder, and GCC for AArch64 would give the
 * frame's other end. */
#ifdef _MSC_VER
void *_AddressOfReturnAddress(void);
#define TSI_STACK_POINTER() ((const char *)_AddressOfReturnAddress())
#else
#define TSI_STACK_POINTER() ((const char *)__builtin_dwarf_cfa())
#endif

static inline size_t tsi_smaller(size_t a, size_t b) { return a < b ? a : b; }
static inline size_t tsi_larger(size_t a, size_t b) { return a > b ? a : b; }

#endif
