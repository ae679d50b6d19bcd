#include "world.h"

#include "require.h"

static Level level_for(uint32_t entities)
{
    /* Two entities to a cell, however many there are. */
    const int32_t cells = 2 + (int32_t)sqrtf((float)entities / 2.0f);
    return (Level){.entities = entities, .cells = cells, .size = (float)cells * CELL_SIZE};
}

Body spawn_point(const Level *level, uint32_t entity, uint32_t frame)
{
    const uint32_t seed = scramble(entity, frame);
    return (Body){.position = scale((Vec2){chance(seed, 1), chance(seed, 2)}, level->size),
                  .velocity = direction(chance(seed, 3))};
}

TS_BODY(populate, TS_OUT(Level, level), TS_OUT(Player, player), TS_OUT(Bodies, bodies), TS_OUT(Health, health),
        TS_OUT(Particles, particles), TS_OUT(DrawList, draws))
{
    *level = *(const Level *)arg;
    player->position = (Vec2){level->size / 2, level->size / 2};
    draws->capacity = 3 * level->entities;
    for (uint32_t i = 0; i < level->entities; i++) {
        bodies->of[i] = spawn_point(level, i, 0);
        particles->of[i] = spawn_point(level, ~i, 0);
        health->of[i] = 0.2f + 0.8f * chance(i, 0);
    }
}

/* An item-wise system writes only its own items, so the arrays get their lengths here. Each has it as its first
 * member. */
static void set_lengths(const World *world, uint32_t entities)
{
    ts_guarded *const arrays[] = {world->health.object,   world->senses.object,     world->goals.object,
                                  world->steering.object, world->bodies.object,     world->pairs.object,
                                  world->contacts.object, world->impulses.object,   world->gaits.object,
                                  world->poses.object,    world->transforms.object, world->particles.object,
                                  world->visible.object,  world->shadows.object};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++) {
        uint32_t *count = ts_guard_write(arrays[i]);
        require(count != NULL);
        *count = entities;
        ts_guard_end();
    }
}

static TS_GUARDED(Count) create_count(const char *name, size_t items)
{
    const TS_GUARDED(Count) count = TS_CREATE(Count, &(ts_guarded_options){.name = name, .initial = &(Count){items}});
    require(count.object != NULL);
    return count;
}

static ts_guarded *create_object(const char *name, size_t size)
{
    ts_guarded *object = ts_guarded_create(size, &(ts_guarded_options){.name = name});
    require(object != NULL);
    return object;
}

static TS_GUARDED(Job) create_job(const char *name)
{
    const TS_GUARDED(Job) job =
        TS_CREATE(Job, &(ts_guarded_options){.name = name, .destroy = job_destroy, .hash = job_hash});
    require(job.object != NULL);
    return job;
}

static TS_RECORDER(DrawList) create_draw_recorder(const Staging *staging, const char *name)
{
    const TS_RECORDER(DrawList) draws =
        TS_DEFERRED_CREATE_RECORDER(DrawList, staging->draws, &(ts_recorder_options){.name = name});
    require(draws.recorder != NULL);
    return draws;
}

static void add_staging(World *world, Level level)
{
    Staging *staging = &world->staging;
    /* Every transform is rewritten in every frame, so the hidden replica needs no resync. */
    staging->transforms.versioned =
        ts_versioned_create(sizeof(Transforms) + EACH_ENTITY(Transform),
                            &(ts_versioned_options){.name = "transforms", .resync = TS_RESYNC_OVERWRITE});
    staging->placed = TS_VERSIONED_CREATE_RECORDER(Transforms, staging->transforms,
                                                   &(ts_recorder_options){.name = "placed", .parallel = true});
    require(staging->placed.recorder != NULL);
    ts_guarded_destroy(world->transforms.object);
    world->transforms = TS_FRONT(Transforms, staging->transforms);
    staging->published = create_count("published", 0);

    /* The draws reach the list in this order, whichever system runs first. */
    staging->draws = TS_DEFERRED_CREATE(DrawList, world->draws, NULL);
    staging->dust = create_draw_recorder(staging, "dust");
    staging->walkers = create_draw_recorder(staging, "walkers");
    staging->shadows = create_draw_recorder(staging, "shadows");
}

static void remove_staging(World *world)
{
    const Staging *staging = &world->staging;
    ts_recorder_destroy(staging->placed.recorder);
    ts_recorder_destroy(staging->dust.recorder);
    ts_recorder_destroy(staging->walkers.recorder);
    ts_recorder_destroy(staging->shadows.recorder);
    ts_deferred_destroy(staging->draws.deferred);
    ts_versioned_destroy(staging->transforms.versioned);
    ts_guarded_destroy(staging->published.object);
    world->transforms.object = NULL;
}

World world_create(uint32_t entities, bool staged)
{
    Level level = level_for(entities);
    World world = {.staged = staged};
#define CREATE(type, name, extra) world.name = TS_TYPED(type, create_object(#name, sizeof(type) + (extra)));
    WORLD_OBJECTS(CREATE)
    set_lengths(&world, entities);
    world.walkers = create_count("walkers", entities);
    world.motes = create_count("motes", entities);
    world.tile_load = create_job("tile_load");
    world.route_query = create_job("route_query");
    world.drawn_camera = TS_TYPED(Camera, create_object("drawn_camera", sizeof(Camera)));
    world.drawn_weather = TS_TYPED(Weather, create_object("drawn_weather", sizeof(Weather)));

    require(ts_access(
                TS_CALL(populate, world.level, world.player, world.bodies, world.health, world.particles, world.draws),
                &level, NULL) == TS_OK);
    if (staged) {
        add_staging(&world, level);
    }
    return world;
}

void world_destroy(World *world)
{
    if (world->staged) {
        remove_staging(world);
    }
#define DESTROY(type, name, extra) ts_guarded_destroy(world->name.object);
    WORLD_OBJECTS(DESTROY)
    ts_guarded_destroy(world->walkers.object);
    ts_guarded_destroy(world->motes.object);
    ts_guarded_destroy(world->tile_load.object);
    ts_guarded_destroy(world->route_query.object);
    ts_guarded_destroy(world->drawn_camera.object);
    ts_guarded_destroy(world->drawn_weather.object);
}

#define HASH_OF_NOTHING UINT64_C(0xcbf29ce484222325)

/* FNV-1a. */
static uint64_t hash_bytes(uint64_t hash, const unsigned char *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        hash = (hash ^ bytes[i]) * UINT64_C(0x100000001b3);
    }
    return hash;
}

uint64_t world_hash_of_bytes(const unsigned char *bytes, size_t size)
{
    return hash_bytes(HASH_OF_NOTHING, bytes, size);
}

static uint64_t hash_object(uint64_t hash, ts_guarded *object, size_t size)
{
    const unsigned char *bytes = ts_guard_read(object);
    require(bytes != NULL);
    hash = hash_bytes(hash, bytes, size);
    ts_guard_end();
    return hash;
}

uint64_t world_hash(const World *world)
{
    const Level *held = TS_GUARD_READ(Level, world->level);
    require(held != NULL);
    const Level level = *held;
    ts_guard_end();

    uint64_t hash = HASH_OF_NOTHING;
#define HASH(type, name, extra) hash = hash_object(hash, world->name.object, sizeof(type) + (extra));
    WORLD_OBJECTS(HASH)
    return hash;
}
