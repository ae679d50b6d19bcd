/* What every benchmark program needs: clocks, a median, random numbers, and a way to give up. */
#ifndef BENCH_SUPPORT_H
#define BENCH_SUPPORT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define BENCH_BEGIN_DECLS extern "C" {
#define BENCH_END_DECLS }
#else
#define BENCH_BEGIN_DECLS
#define BENCH_END_DECLS
#endif

#define BENCH_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define BENCH_LINE_SIZE 64
#define BENCH_OWN_LINE __attribute__((aligned(BENCH_LINE_SIZE)))

/* A timed body is the same machine code, at the same alignment, in every program that links it. */
#define BENCH_KERNEL __attribute__((noinline, aligned(BENCH_LINE_SIZE)))

/* Steps of bench_work in a microsecond at 3 GHz. Nothing is calibrated, so all programs do equal work. */
#define BENCH_STEPS_PER_US 500

BENCH_BEGIN_DECLS

/* Prints the message and ends the process with status 1, whatever its other threads are doing. */
__attribute__((noreturn, format(printf, 1, 2))) void bench_fail(const char *format, ...);

static inline void bench_check(bool right, const char *what)
{
    if (!right) {
        bench_fail("wrong result: %s", what);
    }
}

/* Zeroed, on cache lines of its own, and never NULL. Pairs with free. */
void *bench_allocate(size_t count, size_t size);

double bench_now_ns(void);

/* CPU time of all the process's threads. */
double bench_cpu_ns(void);

void bench_sleep_us(long microseconds);

/* Sorts the values, of which there must be at least one. */
double bench_median(double values[], size_t count);

/* The least value that `percent` of the values, from 1 to 100, do not exceed. Sorts them, as bench_median does. */
double bench_percentile(double values[], size_t count, unsigned percent);

/* The next number of the SplitMix64 sequence. */
uint64_t bench_random(uint64_t *state);

/* Each step needs the one before, so no compiler or CPU can shorten the chain. */
uint64_t bench_work(uint64_t value, uint32_t steps);

BENCH_END_DECLS

#endif
