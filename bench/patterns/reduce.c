/* The potential energy of all pairs. There is one entity, the total, and so one lock. */
#include "patterns/scene.h"

static double total;
static int total_lock;

static inline float energy_of(size_t i)
{
    return 1 / sqrtf(vec_square(vec_between(positions[pairs[i].a], positions[pairs[i].b])));
}

static void fold(size_t begin, size_t end, void *partial, void *arg)
{
    (void)arg;
    double sum = 0;
    for (size_t i = begin; i < end; i++) {
        sum += energy_of(i);
    }
    *(double *)partial += sum;
}

static void combine(void *into, const void *from, void *arg)
{
    (void)arg;
    *(double *)into += *(const double *)from;
}

static void serially(void) { fold(0, pair_count, &total, NULL); }

static void with_pattern(void)
{
    REQUIRE_OK(ts_parallel_reduce(pair_count, fold, combine, &total, sizeof total, NULL, NULL));
}

static void fold_under_lock(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)slot, (void)arg;
    for (size_t i = begin; i < end; i++) {
        const float energy = energy_of(i);
        lock(&total_lock);
        total += energy;
        unlock(&total_lock);
    }
}

static void with_locks(void) { REQUIRE_OK(ts_parallel_for(pair_count, fold_under_lock, NULL, NULL)); }

static void with_openmp(void)
{
    double sum = 0;
#pragma omp parallel for reduction(+ : sum) num_threads(ts_worker_count())
    for (size_t i = 0; i < pair_count; i++) {
        sum += energy_of(i);
    }
    total = sum;
}

static void reset(void) { total = 0; }
static double checksum(void) { return total; }

const pattern_case reduce_case = {
    .name = "reduce",
    .reach = 3,
    .reset = reset,
    .checksum = checksum,
    .tolerance = 1e-9,
    .run = {serially, with_pattern, with_locks, with_openmp},
};
