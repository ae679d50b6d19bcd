/* Two-legged walkers, whose feet follow the ground, and the dust that blows around them. */
#include "require.h"
#include "systems.h"

#include <string.h>

#define BONE_LENGTH 0.3f

TS_BODY_EACH(advance_gaits, TS_IN_EACH(Bodies, bodies), TS_OUT_EACH(Gaits, gaits))
{
    for (size_t i = begin; i < end; i++) {
        const float speed = length(bodies->of[i].velocity);
        gaits->of[i].phase = fraction(gaits->of[i].phase + speed * TIME_STEP);
        gaits->of[i].run = mix(gaits->of[i].run, clamp(speed - 1.0f, 0, 1), 0.1f);
    }
}

/* Blends a walk with a run, and follows each limb down from the hip. */
TS_BODY_EACH(sample_poses, TS_IN_EACH(Gaits, gaits), TS_OUT_EACH(Poses, poses))
{
    for (size_t i = begin; i < end; i++) {
        const Gait gait = gaits->of[i];
        for (int limb = 0; limb < LIMBS; limb++) {
            Vec2 *joint = poses->of[i].joint[limb];
            float angle = -0.25f;
            for (int bone = 0; bone < LIMB_BONES; bone++) {
                const float phase = gait.phase + 0.5f * (float)limb + 0.15f * (float)bone;
                angle += mix(0.05f * sine(phase), 0.1f * sine(phase) + 0.03f * sine(2.0f * phase), gait.run);
                joint[bone + 1] = advance(joint[bone], direction(angle), BONE_LENGTH);
            }
        }
    }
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

TS_BODY_EACH(plant_feet, TS_IN_EACH(Bodies, bodies), TS_OUT_EACH(Poses, poses))
{
    for (size_t i = begin; i < end; i++) {
        const Body *body = &bodies->of[i];
        const float height = ground_height(body->position);
        for (int limb = 0; limb < LIMBS; limb++) {
            Vec2 *joint = poses->of[i].joint[limb];
            const Vec2 foot = joint[LIMB_BONES];
            const float step = ground_height(advance(body->position, unit(body->velocity), foot.x)) - height;
            reach(joint, (Vec2){foot.x, foot.y + step});
        }
    }
}

static Transform place(const Body *body, const Pose *pose)
{
    Transform transform = {body->position, unit(body->velocity), ground_height(body->position), 0};
    for (int limb = 0; limb < LIMBS; limb++) {
        transform.radius += length(pose->joint[limb][LIMB_BONES]) / (float)LIMBS;
    }
    return transform;
}

TS_BODY_EACH(update_transforms, TS_IN_EACH(Bodies, bodies), TS_IN_EACH(Poses, poses),
             TS_OUT_EACH(Transforms, transforms))
{
    for (size_t i = begin; i < end; i++) {
        transforms->of[i] = place(&bodies->of[i], &poses->of[i]);
    }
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

TS_BODY_EACH(stage_transforms, TS_IN_EACH(Bodies, bodies), TS_IN_EACH(Poses, poses), TS_STAGER(Transforms, placed))
{
    for (size_t i = begin; i < end;) {
        Slice *slice = TS_STAGE_BEGIN(set_slice, placed, NULL);
        require(slice != NULL);
        slice->first = (uint32_t)i;
        slice->total = bodies->count;
        for (slice->count = 0; slice->count < SLICE && i < end; i++) {
            slice->of[slice->count++] = place(&bodies->of[i], &poses->of[i]);
        }
        ts_stage_end(slice);
    }
}

/* The dust swirls along the contours of the ground, and wraps around the level. */
TS_BODY_EACH(move_particles, TS_IN(Level, level), TS_IN(Weather, weather), TS_OUT_EACH(Particles, particles))
{
    for (size_t i = begin; i < end; i++) {
        Body *mote = &particles->of[i];
        const float height = ground_height(mote->position);
        const Vec2 swirl = {ground_height(add(mote->position, (Vec2){0, 0.1f})) - height,
                            height - ground_height(add(mote->position, (Vec2){0.1f, 0}))};
        mote->velocity = advance(mote->velocity, sub(advance(weather->wind, swirl, 40.0f), mote->velocity), 0.1f);
        const Vec2 moved = scale(advance(mote->position, mote->velocity, TIME_STEP), 1.0f / level->size);
        mote->position = scale((Vec2){fraction(moved.x), fraction(moved.y)}, level->size);
    }
}

void add_animation_systems(Frame *frame, const World *world)
{
    ADD_EACH(frame, world->walkers, advance_gaits, world->bodies, world->gaits);
    ADD_EACH(frame, world->walkers, sample_poses, world->gaits, world->poses);
    ADD_EACH(frame, world->walkers, plant_feet, world->bodies, world->poses);
    if (world->staged) {
        ADD_EACH(frame, world->walkers, stage_transforms, world->bodies, world->poses, world->staging.placed);
    } else {
        ADD_EACH(frame, world->walkers, update_transforms, world->bodies, world->poses, world->transforms);
    }
    ADD_EACH(frame, world->motes, move_particles, world->level, world->weather, world->particles);
}
