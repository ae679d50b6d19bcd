/* Bodies that are close push each other apart. OpenMP adds atomically. The cases differ in how many pairs
 * are tested for each that is close, and in whether neighbours in space are neighbours in memory. When they
 * are, no two workers ever want one lock or one cache line. */
#include "patterns/scene.h"

#include <pthread.h>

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

static pthread_mutex_t mutexes[BODIES];

static inline void add_under_mutex(uint32_t index, vec v, float scale)
{
    pthread_mutex_lock(&mutexes[index]);
    vec_add(&entities[index].value, v, scale);
    pthread_mutex_unlock(&mutexes[index]);
}

static inline void add_under_spin_lock(uint32_t index, vec v, float scale)
{
    add_under_lock(&entities[index], v, scale);
}

static inline void push_range(size_t begin, size_t end, void (*add)(uint32_t index, vec v, float scale))
{
    const pair *list = pairs;
    vec push;
    for (size_t i = begin; i < end; i++) {
        const pair each = list[i];
        if (push_of(each, &push)) {
            add(home_of(each.a), push, -1);
            add(home_of(each.b), push, 1);
        }
    }
}

static void push_under_locks(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)slot, (void)arg;
    push_range(begin, end, add_under_spin_lock);
}

static void push_under_mutexes(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)slot, (void)arg;
    push_range(begin, end, add_under_mutex);
}

static void with_locks(void) { REQUIRE_OK(ts_parallel_for(pair_count, push_under_locks, NULL, NULL)); }

static void with_mutexes(void) { REQUIRE_OK(ts_parallel_for(pair_count, push_under_mutexes, NULL, NULL)); }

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

static void set_up(uint32_t with_stride)
{
    stride = with_stride;
    for (size_t i = 0; i < BODIES; i++) {
        bench_check(pthread_mutex_init(&mutexes[i], NULL) == 0, "a mutex could not be made");
    }
}

static void tear_down(void)
{
    for (size_t i = 0; i < BODIES; i++) {
        pthread_mutex_destroy(&mutexes[i]);
    }
}

static void sort(void) { set_up(1); }
static void scatter(void) { set_up(7919); }

#define GATHER_CASE(case_name, case_reach, arrange) \
    { \
        .name = (case_name), .reach = (case_reach), .set_up = (arrange), .tear_down = tear_down, \
        .reset = entities_zero, .checksum = entities_checksum, .tolerance = 1e-5, .run = { \
            serially, \
            with_pattern, \
            with_locks, \
            with_openmp, \
            with_mutexes \
        } \
    }

const pattern_case gather_cases[] = {
    GATHER_CASE("gather, heavy, scattered", 8, scatter),
    GATHER_CASE("gather, heavy, sorted", 8, sort),
    GATHER_CASE("gather, light, scattered", 1, scatter),
    GATHER_CASE("gather, light, sorted", 1, sort),
};
