#include "support/support.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

void bench_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fflush(stdout);
    fprintf(stderr, "%s: ", program_invocation_short_name);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    _Exit(EXIT_FAILURE);
}

void *bench_allocate(size_t count, size_t size)
{
    size_t bytes = (count * size / BENCH_LINE_SIZE + 1) * BENCH_LINE_SIZE;
    void *memory = aligned_alloc(BENCH_LINE_SIZE, bytes);
    if (!memory) {
        bench_fail("no memory for %zu items of %zu bytes", count, size);
    }
    return memset(memory, 0, bytes);
}

static double read_clock_ns(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

double bench_now_ns(void) { return read_clock_ns(CLOCK_MONOTONIC); }

double bench_cpu_ns(void) { return read_clock_ns(CLOCK_PROCESS_CPUTIME_ID); }

void bench_sleep_us(long microseconds)
{
    struct timespec time = {microseconds / 1000000, microseconds % 1000000 * 1000};
    nanosleep(&time, NULL);
}

static int compare_doubles(const void *left, const void *right)
{
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

double bench_median(double values[], size_t count)
{
    qsort(values, count, sizeof *values, compare_doubles);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

double bench_percentile(double values[], size_t count, unsigned percent)
{
    qsort(values, count, sizeof *values, compare_doubles);
    return values[(count * percent + 99) / 100 - 1];
}

uint64_t bench_random(uint64_t *state)
{
    *state += 0x9e3779b97f4a7c15U;
    uint64_t mixed = *state;
    mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9U;
    mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111ebU;
    return mixed ^ (mixed >> 31);
}

BENCH_KERNEL uint64_t bench_work(uint64_t value, uint32_t steps)
{
    for (; steps > 0; steps--) {
        value = value * 0x9e3779b97f4a7c15U + 1;
        value ^= value >> 29;
    }
    return value;
}
