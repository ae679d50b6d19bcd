/* One sheet of bodies, on which each pattern is timed against a serial loop, locks and OpenMP. */
#ifndef BENCH_PATTERNS_SCENE_H
#define BENCH_PATTERNS_SCENE_H

#include "support/require.h"

#include <math.h>
#include <ts/patterns.h>

enum { SIDE = 128, BODIES = SIDE * SIDE };

typedef struct vec {
    float x, y, z;
} vec;

static inline vec vec_between(vec from, vec to) { return (vec){to.x - from.x, to.y - from.y, to.z - from.z}; }
static inline float vec_square(vec v) { return v.x * v.x + v.y * v.y + v.z * v.z; }
static inline void vec_add(vec *to, vec v, float scale)
{
    *to = (vec){to->x + v.x * scale, to->y + v.y * scale, to->z + v.z * scale};
}

/* The cheapest lock there is: a spin lock in the cache line of what it guards. */
typedef struct entity {
    vec value;
    int locked;
} entity;

static inline void lock(int *word)
{
    while (__atomic_exchange_n(word, 1, __ATOMIC_ACQUIRE)) {
        while (__atomic_load_n(word, __ATOMIC_RELAXED)) {
        }
    }
}

static inline void unlock(int *word) { __atomic_store_n(word, 0, __ATOMIC_RELEASE); }

static inline void add_under_lock(entity *to, vec v, float scale)
{
    lock(&to->locked);
    vec_add(&to->value, v, scale);
    unlock(&to->locked);
}

typedef struct pair {
    uint32_t a, b; /* a < b */
} pair;

/* A jittered grid with a spacing of 1, and each pair of bodies within some rows and columns of each other. */
extern vec positions[BODIES];
extern pair *pairs;
extern size_t pair_count;
void scene_build(int reach);

/* What the cases write. */
extern entity entities[BODIES];
void entities_zero(void);
double entities_checksum(void);

typedef enum rival { SERIAL, PATTERN, LOCKS, OPENMP, MUTEXES, RIVALS } rival;

typedef struct pattern_case {
    const char *name;
    int reach;
    void (*set_up)(void); /* this and tear_down may be NULL */
    void (*tear_down)(void);
    void (*reset)(void); /* before each run, untimed */
    double (*checksum)(void);
    double tolerance;          /* of the checksum, relative to the serial one */
    void (*run[RIVALS])(void); /* MUTEXES may be NULL: where a spin lock is behind, a mutex is too */
} pattern_case;

extern const pattern_case reduce_case, accumulate_case, gather_cases[4], coloured_case, islands_cases[2];

#endif
