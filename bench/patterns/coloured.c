/* Cloth: each pair is a link that pulls its ends to its rest length. The serial loop and OpenMP, with a
 * barrier after each band, use the same bands. The locks take the links in their own order. */
#include "patterns/scene.h"

enum { ROUNDS = 8 };

static ts_colouring *links;

static inline void relax(pair link)
{
    vec *a = &entities[link.a].value, *b = &entities[link.b].value;
    const float rest = link.b - link.a == 1 || link.b - link.a == SIDE ? 1.0f : (float)M_SQRT2;
    const vec offset = vec_between(*a, *b);
    const float pull = 0.5f - 0.5f * rest / sqrtf(vec_square(offset));
    vec_add(a, offset, pull);
    vec_add(b, offset, -pull);
}

static void relax_items(ts_indices items, unsigned round, unsigned slot, void *arg)
{
    (void)round, (void)slot, (void)arg;
    for (size_t i = 0; i < items.count; i++) {
        relax(pairs[items.at[i]]);
    }
}

static void serially(void)
{
    const unsigned bands = ts_colouring_band_count(links);
    for (unsigned stage = 0; stage < ROUNDS * bands; stage++) {
        relax_items(ts_colouring_band(links, stage % bands), stage / bands, 0, NULL);
    }
}

static void with_pattern(void)
{
    REQUIRE_OK(ts_parallel_for_coloured(links, ROUNDS, relax_items, NULL, &(ts_pattern_options){.grain = 256}));
}

static void relax_under_locks(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)slot, (void)arg;
    for (size_t i = begin; i < end; i++) {
        lock(&entities[pairs[i].a].locked);
        lock(&entities[pairs[i].b].locked);
        relax(pairs[i]);
        unlock(&entities[pairs[i].b].locked);
        unlock(&entities[pairs[i].a].locked);
    }
}

static void with_locks(void)
{
    for (int round = 0; round < ROUNDS; round++) {
        REQUIRE_OK(ts_parallel_for(pair_count, relax_under_locks, NULL, NULL));
    }
}

static void with_openmp(void)
{
    const unsigned bands = ts_colouring_band_count(links);
#pragma omp parallel num_threads(ts_worker_count())
    for (unsigned stage = 0; stage < ROUNDS * bands; stage++) {
        const ts_indices items = ts_colouring_band(links, stage % bands);
        if (items.count > 0) {
#pragma omp for
            for (size_t i = 0; i < items.count; i++) {
                relax(pairs[items.at[i]]);
            }
        }
    }
}

static void set_up(void)
{
    links = REQUIRE(ts_colouring_create(pair_count, BODIES, NULL));
    for (size_t i = 0; i < pair_count; i++) {
        REQUIRE_OK(ts_colouring_add(links, i, (uint32_t[]){pairs[i].a, pairs[i].b}, 2));
    }
    bench_check(ts_colouring_band(links, ts_colouring_band_count(links) - 1).count == 0, "links overflowed");
}

static void tear_down(void) { ts_colouring_destroy(links); }

static void reset(void)
{
    for (size_t i = 0; i < BODIES; i++) {
        entities[i].value = positions[i];
    }
}

/* How far the bodies have moved. */
static double checksum(void)
{
    double sum = 0;
    for (size_t i = 0; i < BODIES; i++) {
        sum += vec_square(vec_between(positions[i], entities[i].value));
    }
    return sum;
}

const pattern_case coloured_case = {
    .name = "coloured",
    .reach = 1,
    .set_up = set_up,
    .tear_down = tear_down,
    .reset = reset,
    .checksum = checksum,
    .tolerance = 0.25, /* the locks' order converges to a different shape */
    .run = {serially, with_pattern, with_locks, with_openmp},
};
