/* Bodies that are close push each other apart. OpenMP adds atomically. The cases differ in how many pairs
 * are tested for each that is close, and in whether neighbours in space are neighbours in memory. When they
 * are, no two workers ever want one lock or one cache line. */
#include "patterns/scene.h"

#define RANGE 1.5f

static uint32_t stride;

static inline uint32_t home_of(uint32_t body) { return body * stride % BODIES; }

static inline bool push_of(pair between, vec *push)
{
    const vec offset = vec_between(positions[between.a], positions[between.b]);
    const float square = vec_square(offset);
    if (square > RANGE * RANGE) {
        return false;
    }
    *push = (vec){0};
    vec_add(push, offset, RANGE / sqrtf(square) - 1);
    return true;
}

static void serially(void)
{
    const pair *list = pairs;
    vec push;
    for (size_t i = 0; i < pair_count; i++) {
        const pair each = list[i];
        if (push_of(each, &push)) {
            vec_add(&entities[home_of(each.a)].value, push, -1);
            vec_add(&entities[home_of(each.b)].value, push, 1);
        }
    }
}

static void gather(size_t begin, size_t end, ts_outbox *outbox, void *arg)
{
    (void)arg;
    const pair *list = pairs;
    vec push;
    for (size_t i = begin; i < end; i++) {
        const pair each = list[i];
        if (push_of(each, &push)) {
            *(vec *)ts_outbox_post(outbox, home_of(each.a)) = (vec){-push.x, -push.y, -push.z};
            *(vec *)ts_outbox_post(outbox, home_of(each.b)) = push;
        }
    }
}

static void apply(ts_indices targets, const void *messages, void *arg)
{
    (void)arg;
    for (size_t i = 0; i < targets.count; i++) {
        vec_add(&entities[targets.at[i]].value, ((const vec *)messages)[i], 1);
    }
}

static void with_pattern(void)
{
    REQUIRE_OK(ts_parallel_gather_apply(pair_count, gather, BODIES, apply, sizeof(vec), NULL, NULL));
}

static void push_under_locks(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)slot, (void)arg;
    const pair *list = pairs;
    vec push;
    for (size_t i = begin; i < end; i++) {
        const pair each = list[i];
        if (push_of(each, &push)) {
            add_under_lock(&entities[home_of(each.a)], push, -1);
            add_under_lock(&entities[home_of(each.b)], push, 1);
        }
    }
}

static void with_locks(void) { REQUIRE_OK(ts_parallel_for(pair_count, push_under_locks, NULL, NULL)); }

static inline void add_atomically(vec *to, vec v, float scale)
{
#pragma omp atomic
    to->x += v.x * scale;
#pragma omp atomic
    to->y += v.y * scale;
#pragma omp atomic
    to->z += v.z * scale;
}

static void with_openmp(void)
{
    const pair *list = pairs;
#pragma omp parallel for num_threads(ts_worker_count())
    for (size_t i = 0; i < pair_count; i++) {
        vec push;
        const pair each = list[i];
        if (push_of(each, &push)) {
            add_atomically(&entities[home_of(each.a)].value, push, -1);
            add_atomically(&entities[home_of(each.b)].value, push, 1);
        }
    }
}

static void sort(void) { stride = 1; }
static void scatter(void) { stride = 7919; }

#define GATHER_CASE(case_name, case_reach, arrange) \
    { \
        .name = (case_name), .reach = (case_reach), .set_up = (arrange), .reset = entities_zero, \
        .checksum = entities_checksum, .tolerance = 1e-5, .run = { \
            serially, \
            with_pattern, \
            with_locks, \
            with_openmp \
        } \
    }

const pattern_case gather_cases[] = {
    GATHER_CASE("gather, heavy, scattered", 8, scatter),
    GATHER_CASE("gather, heavy, sorted", 8, sort),
    GATHER_CASE("gather, light, scattered", 1, scatter),
    GATHER_CASE("gather, light, sorted", 1, sort),
};
