/* Two-legged walkers, whose feet follow the ground, and the dust that blows around them. */
#include "require.h"
#include "systems.h"

#include <string.h>

#define BONE_LENGTH 0.3f

TS_BODY(advance_gaits, TS_IN(Bodies, bodies), TS_OUT(Gaits, gaits))
{
    gaits->count = bodies->count;
    for (uint32_t i = 0; i < bodies->count; i++) {
        const float speed = length(bodies->of[i].velocity);
        gaits->of[i].phase = fraction(gaits->of[i].phase + speed * TIME_STEP);
        gaits->of[i].run = mix(gaits->of[i].run, clamp(speed - 1.0f, 0, 1), 0.1f);
    }
}

typedef struct Sampling {
    const Gaits *gaits;
    Poses *poses;
} Sampling;

/* Blends a walk with a run, and follows each limb down from the hip. */
static void sample_range(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)slot;
    const Sampling *loop = arg;
    TS_CHECK_WRITE(loop->poses);
    for (size_t i = begin; i < end; i++) {
        const Gait gait = loop->gaits->of[i];
        for (int limb = 0; limb < LIMBS; limb++) {
            Vec2 *joint = loop->poses->of[i].joint[limb];
            float angle = -0.25f;
            for (int bone = 0; bone < LIMB_BONES; bone++) {
                const float phase = gait.phase + 0.5f * (float)limb + 0.15f * (float)bone;
                angle += mix(0.05f * sine(phase), 0.1f * sine(phase) + 0.03f * sine(2.0f * phase), gait.run);
                joint[bone + 1] = advance(joint[bone], direction(angle), BONE_LENGTH);
            }
        }
    }
}

TS_BODY(sample_poses, TS_IN(Gaits, gaits), TS_OUT(Poses, poses))
{
    poses->count = gaits->count;
    frame_for(arg, gaits->count, sample_range, &(Sampling){gaits, poses});
}

/* Inverse kinematics: drags the limb to the target and back to the hip, twice. */
static void reach(Vec2 joint[LIMB_BONES + 1], Vec2 target)
{
    for (int iteration = 0; iteration < 2; iteration++) {
        joint[LIMB_BONES] = target;
        for (int k = LIMB_BONES - 1; k > 0; k--) {
            joint[k] = advance(joint[k + 1], unit(sub(joint[k], joint[k + 1])), BONE_LENGTH);
        }
        for (int k = 1; k <= LIMB_BONES; k++) {
            joint[k] = advance(joint[k - 1], unit(sub(joint[k], joint[k - 1])), BONE_LENGTH);
        }
    }
}

typedef struct Planting {
    const Bodies *bodies;
    Poses *poses;
} Planting;

static void plant_range(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)slot;
    const Planting *loop = arg;
    TS_CHECK_WRITE(loop->poses);
    for (size_t i = begin; i < end; i++) {
        const Body *body = &loop->bodies->of[i];
        const float height = ground_height(body->position);
        for (int limb = 0; limb < LIMBS; limb++) {
            Vec2 *joint = loop->poses->of[i].joint[limb];
            const Vec2 foot = joint[LIMB_BONES];
            const float step = ground_height(advance(body->position, unit(body->velocity), foot.x)) - height;
            reach(joint, (Vec2){foot.x, foot.y + step});
        }
    }
}

TS_BODY(plant_feet, TS_IN(Bodies, bodies), TS_OUT(Poses, poses))
{
    frame_for(arg, poses->count, plant_range, &(Planting){bodies, poses});
}

static Transform place(const Body *body, const Pose *pose)
{
    Transform transform = {body->position, unit(body->velocity), ground_height(body->position), 0};
    for (int limb = 0; limb < LIMBS; limb++) {
        transform.radius += length(pose->joint[limb][LIMB_BONES]) / (float)LIMBS;
    }
    return transform;
}

typedef struct Placing {
    const Bodies *bodies;
    const Poses *poses;
    Transforms *transforms; /* one of these two */
    TS_RECORDER(Transforms) recorder;
} Placing;

static void place_range(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)slot;
    const Placing *loop = arg;
    TS_CHECK_WRITE(loop->transforms);
    for (size_t i = begin; i < end; i++) {
        loop->transforms->of[i] = place(&loop->bodies->of[i], &loop->poses->of[i]);
    }
}

TS_BODY(update_transforms, TS_IN(Bodies, bodies), TS_IN(Poses, poses), TS_OUT(Transforms, transforms))
{
    transforms->count = bodies->count;
    frame_for(arg, bodies->count, place_range, &(Placing){.bodies = bodies, .poses = poses, .transforms = transforms});
}

/* The optimised game stages the transforms a slice at a time. Slices do not overlap, so any order of
 * them gives the same result. */
enum { SLICE = 32 };

typedef struct Slice {
    uint32_t first, count, total;
    Transform of[SLICE];
} Slice;

TS_COMMAND(set_slice, TS_OUT(Transforms, transforms), TS_IN(Slice, slice))
{
    TS_CHECK_WRITE(transforms);
    transforms->count = slice->total;
    memcpy(&transforms->of[slice->first], slice->of, slice->count * sizeof *slice->of);
}

static void stage_range(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)slot;
    const Placing *loop = arg;
    for (size_t i = begin; i < end;) {
        Slice *slice = TS_STAGE_BEGIN(set_slice, loop->recorder, NULL);
        require(slice != NULL);
        slice->first = (uint32_t)i;
        slice->total = loop->bodies->count;
        for (slice->count = 0; slice->count < SLICE && i < end; i++) {
            slice->of[slice->count++] = place(&loop->bodies->of[i], &loop->poses->of[i]);
        }
        ts_stage_end(slice);
    }
}

TS_BODY(stage_transforms, TS_IN(Bodies, bodies), TS_IN(Poses, poses), TS_STAGER(Transforms, placed))
{
    frame_for(arg, bodies->count, stage_range, &(Placing){.bodies = bodies, .poses = poses, .recorder = placed});
}

typedef struct Blowing {
    float level_size;
    Vec2 wind;
    Particles *particles;
} Blowing;

/* The dust swirls along the contours of the ground, and wraps around the level. */
static void blow_range(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)slot;
    const Blowing *loop = arg;
    TS_CHECK_WRITE(loop->particles);
    for (size_t i = begin; i < end; i++) {
        Body *mote = &loop->particles->of[i];
        const float height = ground_height(mote->position);
        const Vec2 swirl = {ground_height(add(mote->position, (Vec2){0, 0.1f})) - height,
                            height - ground_height(add(mote->position, (Vec2){0.1f, 0}))};
        mote->velocity = advance(mote->velocity, sub(advance(loop->wind, swirl, 40.0f), mote->velocity), 0.1f);
        const Vec2 moved = scale(advance(mote->position, mote->velocity, TIME_STEP), 1.0f / loop->level_size);
        mote->position = scale((Vec2){fraction(moved.x), fraction(moved.y)}, loop->level_size);
    }
}

TS_BODY(move_particles, TS_IN(Level, level), TS_IN(Weather, weather), TS_OUT(Particles, particles))
{
    frame_for(arg, particles->count, blow_range, &(Blowing){level->size, weather->wind, particles});
}

void add_animation_systems(Frame *frame, const World *world)
{
    ADD_SYSTEM(frame, advance_gaits, world->bodies, world->gaits);
    ADD_SYSTEM(frame, sample_poses, world->gaits, world->poses);
    ADD_SYSTEM(frame, plant_feet, world->bodies, world->poses);
    if (world->staged) {
        ADD_SYSTEM(frame, stage_transforms, world->bodies, world->poses, world->staging.placed);
    } else {
        ADD_SYSTEM(frame, update_transforms, world->bodies, world->poses, world->transforms);
    }
    ADD_SYSTEM(frame, move_particles, world->level, world->weather, world->particles);
}
