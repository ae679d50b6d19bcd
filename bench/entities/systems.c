#include "entities/systems.h"

#include <stdlib.h>
#include <string.h>

typedef float quad __attribute__((vector_size(16)));

#define STEP (1.0F / 64)
#define BIT(part) (1U << (part))

static const size_t sizes[PARTS] = {
    [FORCE] = sizeof(quad),   [VELOCITY] = sizeof(quad),  [POSITION] = sizeof(quad), [SPIN] = sizeof(quad),
    [AXIS] = sizeof(quad),    [MATRIX] = sizeof(quad[4]), [BOX] = sizeof(quad[2]),   [LIFE] = sizeof(float),
    [KEY] = sizeof(uint32_t), [CAMERA] = sizeof(quad),
};

/* into = keep * into + rate * from */
static inline void blend(const world *self, part into, float keep, part from, float rate, size_t begin, size_t end)
{
    quad *restrict to = self->parts[into];
    const quad *restrict source = self->parts[from];
    for (size_t i = begin; i < end; i++) {
        to[i] = keep == 0 ? rate * source[i] : keep * to[i] + rate * source[i];
    }
}

#define BLENDING(name, into, keep, from, rate) \
    BENCH_KERNEL static void name(const world *self, size_t begin, size_t end) \
    { \
        blend(self, into, keep, from, rate, begin, end); \
    }

BLENDING(pull, FORCE, 0, POSITION, -0.5F)
BLENDING(damp, FORCE, 1, VELOCITY, -0.001F)
BLENDING(push, VELOCITY, 1, FORCE, STEP)
BLENDING(travel, POSITION, 1, VELOCITY, STEP)
BLENDING(wind, SPIN, 1, AXIS, -STEP)
BLENDING(rotate, AXIS, 1, SPIN, STEP)

BENCH_KERNEL static void grow_old(const world *self, size_t begin, size_t end)
{
    for (float *life = self->parts[LIFE]; begin < end; begin++) {
        life[begin] += STEP;
    }
}

BENCH_KERNEL static void aim(const world *self, size_t begin, size_t end)
{
    const quad *position = self->parts[POSITION];
    *(quad *)self->parts[CAMERA] = (position[begin] + position[end - 1]) / 2;
}

BENCH_KERNEL static void pose(const world *self, size_t begin, size_t end)
{
    const quad *restrict position = self->parts[POSITION], *restrict axis = self->parts[AXIS];
    quad(*restrict matrix)[4] = self->parts[MATRIX];
    for (size_t i = begin; i < end; i++) {
        matrix[i][0] = axis[i] * axis[i][0];
        matrix[i][1] = axis[i] * axis[i][1];
        matrix[i][2] = axis[i] * axis[i][2];
        matrix[i][3] = position[i];
    }
}

BENCH_KERNEL static void view(const world *self, size_t begin, size_t end)
{
    const quad camera = *(const quad *)self->parts[CAMERA];
    for (quad(*matrix)[4] = self->parts[MATRIX]; begin < end; begin++) {
        matrix[begin][3] -= camera;
    }
}

BENCH_KERNEL static void enclose(const world *self, size_t begin, size_t end)
{
    quad(*restrict matrix)[4] = self->parts[MATRIX], (*restrict box)[2] = self->parts[BOX];
    for (size_t i = begin; i < end; i++) {
        const quad extent = matrix[i][0] + matrix[i][1] + matrix[i][2];
        box[i][0] = matrix[i][3] - extent;
        box[i][1] = matrix[i][3] + extent;
    }
}

BENCH_KERNEL static void classify(const world *self, size_t begin, size_t end)
{
    quad(*restrict box)[2] = self->parts[BOX];
    const float *restrict life = self->parts[LIFE];
    uint32_t *restrict key = self->parts[KEY];
    for (size_t i = begin; i < end; i++) {
        key[i] += (box[i][1][2] > 0) + (box[i][0][0] < life[i]);
    }
}

const entity_system systems[SYSTEMS] = {
    {"pull", pull, BIT(POSITION), BIT(FORCE)},
    {"damp", damp, BIT(VELOCITY), BIT(FORCE)},
    {"push", push, BIT(FORCE), BIT(VELOCITY)},
    {"travel", travel, BIT(VELOCITY), BIT(POSITION)},
    {"wind", wind, BIT(AXIS), BIT(SPIN)},
    {"rotate", rotate, BIT(SPIN), BIT(AXIS)},
    {"grow old", grow_old, 0, BIT(LIFE)},
    [AIMING] = {"aim", aim, BIT(POSITION), BIT(CAMERA)},
    {"pose", pose, BIT(POSITION) | BIT(AXIS), BIT(MATRIX)},
    {"view", view, BIT(CAMERA), BIT(MATRIX)},
    {"enclose", enclose, BIT(MATRIX), BIT(BOX)},
    {"classify", classify, BIT(BOX) | BIT(LIFE), BIT(KEY)},
};

static size_t bytes_of(const world *self, part which) { return sizes[which] * (which == CAMERA ? 1 : self->count); }

world world_create(size_t count)
{
    world self = {.count = count};
    uint64_t random = 1;
    for (part which = 0; which < PARTS; which++) {
        float *values = self.parts[which] = bench_allocate(1, bytes_of(&self, which));
        for (size_t i = 0; which != KEY && i < bytes_of(&self, which) / sizeof *values; i++) {
            values[i] = (float)(bench_random(&random) % 2001) / 1000 - 1;
        }
    }
    return self;
}

void world_destroy(const world *self)
{
    for (part which = 0; which < PARTS; which++) {
        free(self->parts[which]);
    }
}

bool worlds_are_equal(const world *one, const world *other)
{
    part which = 0;
    while (which < PARTS && memcmp(one->parts[which], other->parts[which], bytes_of(one, which)) == 0) {
        which++;
    }
    return which == PARTS;
}

void frame_serially(const world *self)
{
    for (int i = 0; i < SYSTEMS; i++) {
        systems[i].run(self, 0, self->count);
    }
}
