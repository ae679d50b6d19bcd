/* Culls, records draws into one list, and submits it.
 *
 * In the plain game the recording systems take turns at that list, and everything here waits for this
 * frame's transforms. The optimised game has neither wait: it reads last frame's transforms, so it renders
 * beside the physics, and it stages its draws. The overlapped game draws what the plain one does, on the
 * main thread and beside the next frame's simulation. */
#include "require.h"
#include "systems.h"

#include <assert.h>

enum { MESH_NEAR, MESH_FAR, MESH_SHADOW, MESH_DUST };

TS_COMMAND(append, TS_OUT(DrawList, list), TS_IN(Draw, command))
{
    TS_CHECK_WRITE(list);
    assert(list->count < list->capacity);
    list->draw[list->count++] = *command;
}

/* Where a system's draws go: one of these two. */
typedef struct Canvas {
    DrawList *list;
    TS_RECORDER(DrawList) recorder;
} Canvas;

static void draw(Canvas canvas, Draw command)
{
    if (canvas.list) {
        append(canvas.list, &command);
    } else {
        require(TS_STAGE(append, canvas.recorder, &command, NULL) == TS_OK);
    }
}

/* 1 in the middle of the view, falling to 0 at its edge. */
static float prominence(const Camera *camera, Vec2 at, float radius)
{
    return clamp(1.0f - length(sub(at, camera->centre)) / (camera->reach + radius), 0, 1);
}

/* How far the ground rises above a ray that leaves `from` and climbs by `rise` at each step. */
static float occlusion(const Transform *from, Vec2 step, float rise)
{
    float worst = 0;
    for (int i = 1; i <= 12; i++) {
        const float ray = from->height + from->radius + rise * (float)i;
        worst = clamp(ground_height(advance(from->position, step, (float)i)) - ray, worst, 1);
    }
    return worst;
}

/* How much of an entity an eye sees, which is the camera's or the sun's. */
static float weigh(const Camera *camera, const Transform *transform, Vec2 towards_eye, float rise)
{
    const float weight = prominence(camera, transform->position, transform->radius);
    return weight > 0 ? weight * (1 - occlusion(transform, towards_eye, rise)) : 0;
}

TS_BODY_EACH(cull_view, TS_IN(Camera, camera), TS_IN_EACH(Transforms, transforms), TS_OUT_EACH(Visible, visible))
{
    for (size_t i = begin; i < end; i++) {
        visible->weight[i] = weigh(camera, &transforms->of[i], (Vec2){0, -0.5f}, 0.1f);
    }
}

TS_BODY_EACH(cull_shadows, TS_IN(Camera, camera), TS_IN(Weather, weather), TS_IN_EACH(Transforms, transforms),
             TS_OUT_EACH(Shadows, shadows))
{
    for (size_t i = begin; i < end; i++) {
        shadows->weight[i] = weigh(camera, &transforms->of[i], weather->sun, 0.05f);
    }
}

static void add_culling(Frame *frame, const World *world, TS_GUARDED(Count) items)
{
    ADD_EACH(frame, items, cull_view, world->camera, world->transforms, world->visible);
    ADD_EACH(frame, items, cull_shadows, world->camera, world->weather, world->transforms, world->shadows);
}

static void draw_dust(const Camera *camera, const Particles *particles, Canvas canvas)
{
    for (uint32_t i = 0; i < particles->count; i++) {
        const float weight = prominence(camera, particles->of[i].position, 0);
        if (weight > 0) {
            draw(canvas, (Draw){MESH_DUST, particles->of[i].position, 0.1f * weight});
        }
    }
}

static void draw_walkers(const Transforms *transforms, const Visible *visible, Canvas canvas)
{
    for (uint32_t i = 0; i < visible->count; i++) {
        if (visible->weight[i] > 0) {
            const uint32_t mesh = visible->weight[i] > 0.5f ? MESH_NEAR : MESH_FAR;
            draw(canvas, (Draw){mesh, transforms->of[i].position, transforms->of[i].radius});
        }
    }
}

static void draw_shadows(const Weather *weather, const Transforms *transforms, const Shadows *shadows, Canvas canvas)
{
    for (uint32_t i = 0; i < shadows->count; i++) {
        if (shadows->weight[i] > 0) {
            draw(canvas, (Draw){MESH_SHADOW, sub(transforms->of[i].position, weather->sun), shadows->weight[i]});
        }
    }
}

/* ---- The plain game ---- */

TS_BODY(record_dust, TS_IN(Camera, camera), TS_IN(Particles, particles), TS_OUT(DrawList, draws))
{
    draw_dust(camera, particles, (Canvas){.list = draws});
}

TS_BODY(record_walkers, TS_IN(Transforms, transforms), TS_IN(Visible, visible), TS_OUT(DrawList, draws))
{
    draw_walkers(transforms, visible, (Canvas){.list = draws});
}

TS_BODY(record_shadows, TS_IN(Weather, weather), TS_IN(Transforms, transforms), TS_IN(Shadows, shadows),
        TS_OUT(DrawList, draws))
{
    draw_shadows(weather, transforms, shadows, (Canvas){.list = draws});
}

/* Stands in for a driver: every draw of every frame leaves its mark on the world's hash. */
TS_BODY(submit, TS_OUT(DrawList, draws), TS_OUT(Gpu, gpu))
{
    uint32_t sum = 0;
    for (uint32_t i = 0; i < draws->count; i++) {
        const Draw *command = &draws->draw[i];
        const uint32_t pixel =
            scramble((uint32_t)round_down(command->at.x * 64), (uint32_t)round_down(command->at.y * 64));
        sum += scramble(pixel + command->mesh, (uint32_t)(command->size * 1024));
    }
    gpu->checksum = scramble(gpu->checksum, sum);
    gpu->draws = draws->count;
    draws->count = 0;
}

static void add_recording(Frame *frame, const World *world)
{
    ADD_SYSTEM(frame, record_dust, world->camera, world->particles, world->draws);
    ADD_SYSTEM(frame, record_walkers, world->transforms, world->visible, world->draws);
    ADD_SYSTEM(frame, record_shadows, world->weather, world->transforms, world->shadows, world->draws);
    ADD_SYSTEM(frame, submit, world->draws, world->gpu);
}

/* ---- The optimised game ---- */

/* The front has no transforms until the first frame has published them. */
TS_BODY(count_published, TS_IN(Transforms, transforms), TS_OUT(Count, published), TS_OUT(Visible, visible),
        TS_OUT(Shadows, shadows))
{
    published->items = visible->count = shadows->count = transforms->count;
}

TS_BODY(stage_dust, TS_IN(Camera, camera), TS_IN(Particles, particles), TS_STAGER(DrawList, draws))
{
    draw_dust(camera, particles, (Canvas){.recorder = draws});
}

TS_BODY(stage_walkers, TS_IN(Transforms, transforms), TS_IN(Visible, visible), TS_STAGER(DrawList, draws))
{
    draw_walkers(transforms, visible, (Canvas){.recorder = draws});
}

TS_BODY(stage_shadows, TS_IN(Weather, weather), TS_IN(Transforms, transforms), TS_IN(Shadows, shadows),
        TS_STAGER(DrawList, draws))
{
    draw_shadows(weather, transforms, shadows, (Canvas){.recorder = draws});
}

/* This holds the list's write grant, so the commit happens right here. */
TS_BODY(commit_and_submit, TS_COMMITTER(DrawList, staged), TS_OUT(DrawList, draws), TS_OUT(Gpu, gpu))
{
    require(ts_deferred_commit(staged.deferred, NULL) == TS_OK);
    submit(draws, gpu, arg);
}

static void add_staged_rendering(Frame *frame, const World *world)
{
    const Staging *staging = &world->staging;
    ADD_SYSTEM(frame, count_published, world->transforms, staging->published, world->visible, world->shadows);
    add_culling(frame, world, staging->published);
    ADD_SYSTEM(frame, stage_dust, world->camera, world->particles, staging->dust);
    ADD_SYSTEM(frame, stage_walkers, world->transforms, world->visible, staging->walkers);
    ADD_SYSTEM(frame, stage_shadows, world->weather, world->transforms, world->shadows, staging->shadows);
    ADD_SYSTEM(frame, commit_and_submit, staging->draws, world->draws, world->gpu);

    /* The readers above come before it, and so see last frame's transforms. */
    frame_add_publish(frame, "publish_transforms", staging->transforms.versioned);
}

/* ---- The overlapped game ---- */

/* The next frame's first systems write the camera and the weather, so they would wait for any rendering that read
 * those. The transforms and the particles need no copy: the rest of the simulation does not wait for their writers. */
TS_BODY(extract, TS_IN(Camera, camera), TS_IN(Weather, weather), TS_OUT(Camera, drawn_camera),
        TS_OUT(Weather, drawn_weather))
{
    *drawn_camera = *camera;
    *drawn_weather = *weather;
}

/* Tells the main loop this frame's number of draws. By the time that the frame is joined, the Gpu may have the next. */
TS_BODY(present, TS_IN(Gpu, gpu))
{
    uint32_t *draws = ts_run_arg();
    if (draws) {
        *draws = gpu->draws;
    }
    ts_fail(ts_worker_index() < 0 ? TS_OK : TS_FAILED); /* as a real driver would, on a worker's thread */
}

static void add_overlapped_rendering(Frame *frame, const World *world)
{
    ADD_SYSTEM(frame, extract, world->camera, world->weather, world->drawn_camera, world->drawn_weather);
    World drawn = *world;
    drawn.camera = world->drawn_camera;
    drawn.weather = world->drawn_weather;

    /* Culling stays with the workers: with an affinity, an item-wise node would be one call for all its items. */
    add_culling(frame, &drawn, world->walkers);
    const size_t first = frame->count;
    add_recording(frame, &drawn);
    ADD_SYSTEM(frame, present, world->gpu);
    for (size_t i = first; i < frame->count; i++) {
        frame->systems[i].affinity = TS_AFFINITY_MAIN;
    }
}

void add_render_systems(Frame *frame, const World *world)
{
    if (frame->driver == DRIVER_OVERLAPPED) {
        add_overlapped_rendering(frame, world);
    } else if (world->staged) {
        add_staged_rendering(frame, world);
    } else {
        add_culling(frame, world, world->walkers);
        add_recording(frame, world);
    }
}
