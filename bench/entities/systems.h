/* A frame of twelve systems over nine component arrays, with 200 bytes for each entity. All are item-wise but the one
 * in the middle, which aims the camera at two entities. */
#ifndef BENCH_SYSTEMS_H
#define BENCH_SYSTEMS_H

#include "support/support.h"

BENCH_BEGIN_DECLS

typedef enum part { FORCE, VELOCITY, POSITION, SPIN, AXIS, MATRIX, BOX, LIFE, KEY, CAMERA, PARTS } part;
enum { SYSTEMS = 12, AIMING = 7 };

typedef struct world {
    size_t count;
    void *parts[PARTS];
} world;

typedef struct entity_system {
    const char *name;
    void (*run)(const world *self, size_t begin, size_t end);
    unsigned reads, writes; /* a bit for each part */
} entity_system;

extern const entity_system systems[SYSTEMS];

/* The same contents for the same count. */
world world_create(size_t count);
void world_destroy(const world *self);
bool worlds_are_equal(const world *one, const world *other);

/* ---- Ways to run a frame ---- */

typedef void frame_fn(const world *self);

frame_fn frame_serially, frame_on_openmp, frame_tiled_on_openmp, frame_on_tbb, frame_of_loops, frame_item_wise;

void start_tbb(int threads);

/* Around the last two, for one world. */
void graphs_create(world *self);
void graphs_destroy(void);

BENCH_END_DECLS

#endif
