/* Gravity between pairs, added to both bodies. OpenMP reduces an array section. */
#include "patterns/scene.h"

enum { FLOATS = BODIES * sizeof(entity) / sizeof(float) };

static ts_accumulator *forces;

static inline vec force_of(pair between)
{
    const vec offset = vec_between(positions[between.a], positions[between.b]);
    const float square = vec_square(offset), strength = 1 / (square * sqrtf(square));
    return (vec){offset.x * strength, offset.y * strength, offset.z * strength};
}

BENCH_KERNEL static void fold(size_t begin, size_t end, void *partial, void *arg)
{
    (void)arg;
    entity *sums = partial;
    for (size_t i = begin; i < end; i++) {
        const vec force = force_of(pairs[i]);
        vec_add(&sums[pairs[i].a].value, force, 1);
        vec_add(&sums[pairs[i].b].value, force, -1);
    }
}

/* As plain floats, like OpenMP's reduction, so that it vectorises. */
static void merge(void *restrict into, const void *restrict from, size_t count, void *arg)
{
    (void)arg;
    for (size_t i = 0; i < count * (FLOATS / BODIES); i++) {
        ((float *)into)[i] += ((const float *)from)[i];
    }
}

static void serially(void) { fold(0, pair_count, entities, NULL); }

static void with_pattern(void)
{
    REQUIRE_OK(ts_parallel_accumulate(forces, pair_count, fold, entities, BODIES, NULL, NULL));
}

static void fold_under_locks(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)slot, (void)arg;
    for (size_t i = begin; i < end; i++) {
        const vec force = force_of(pairs[i]);
        add_under_lock(&entities[pairs[i].a], force, 1);
        add_under_lock(&entities[pairs[i].b], force, -1);
    }
}

static void with_locks(void) { REQUIRE_OK(ts_parallel_for(pair_count, fold_under_locks, NULL, NULL)); }

static void with_openmp(void)
{
    enum { PARTS = 256 };
    float *sums = &entities[0].value.x;
#pragma omp parallel for reduction(+ : sums[ : FLOATS]) num_threads(ts_worker_count())
    for (size_t part = 0; part < PARTS; part++) {
        fold(pair_count * part / PARTS, pair_count * (part + 1) / PARTS, sums, NULL);
    }
}

static void set_up(void) { forces = REQUIRE(ts_accumulator_create(sizeof(entity), merge, NULL)); }
static void tear_down(void) { ts_accumulator_destroy(forces); }

const pattern_case accumulate_case = {
    .name = "accumulate",
    .reach = 4,
    .set_up = set_up,
    .tear_down = tear_down,
    .reset = entities_zero,
    .checksum = entities_checksum,
    .tolerance = 1e-5,
    .run = {serially, with_pattern, with_locks, with_openmp},
};
