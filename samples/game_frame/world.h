/* The game's state: plain structs, each of them one guarded object.
 *
 * Arrays are flexible members, so TS_IN makes their elements const and the checks cover them. Every
 * hashed scalar has four bytes, so there is no padding to upset the hash. */
#ifndef WORLD_H
#define WORLD_H

#include "job.h"
#include "maths.h"

#include <ts/deferred.h>

#define TIME_STEP (1.0f / 60.0f)
#define CELL_SIZE 2.0f /* of the collision grid, and as far as an entity sees */

enum {
    MAP_SIDE = 32, /* the terrain and navigation maps, in cells */
    TILE_SIDE = 4, /* the part of a map that streams in at once */
    TILES_ACROSS = MAP_SIDE / TILE_SIDE,
    SQUADS = 16,
    MAX_TOUCHING = 6,
    LIMBS = 2,
    LIMB_BONES = 3,
    VOICES = 16,
    AUDIO_SAMPLES = 800 /* a frame at 48 kHz */
};

/* The items of an item-wise system. Systems with the same Count may form a row. */
typedef struct Count {
    size_t items;
} Count;

/* Gameplay */

typedef struct Level {
    uint32_t entities;
    int32_t cells; /* along a side of the collision grid */
    float size;
} Level;

typedef struct Clock {
    uint32_t frame;
    float seconds;
} Clock;

typedef struct Input {
    Vec2 stick;
    uint32_t fire;
} Input;

typedef struct Player {
    Vec2 position, velocity;
} Player;

typedef struct Camera {
    Vec2 centre;
    float reach;
} Camera;

typedef struct Weather {
    Vec2 wind, sun;
} Weather;

typedef struct Health {
    uint32_t count;
    float of[];
} Health;

typedef struct Score {
    uint32_t deaths;
} Score;

/* Streaming and navigation */

typedef struct Terrain {
    uint32_t loaded[TILES_ACROSS * TILES_ACROSS];
    float roughness[MAP_SIDE][MAP_SIDE];
    JobTally loads;
} Terrain;

typedef struct Routes {
    Vec2 heading[SQUADS];
    JobTally queries;
} Routes;

typedef struct CostMap {
    float at[MAP_SIDE][MAP_SIDE];
} CostMap;

typedef struct FlowField {
    float distance[MAP_SIDE][MAP_SIDE]; /* to the player */
} FlowField;

/* AI */

typedef struct Sense {
    Vec2 crowding, flock;
} Sense;

typedef struct Senses {
    uint32_t count;
    Sense of[];
} Senses;

/* A vector for each entity. */
typedef struct Vectors {
    uint32_t count;
    Vec2 of[];
} Goals, Steering, Impulses;

/* Physics */

typedef struct Body {
    Vec2 position, velocity;
} Body;

typedef struct Bodies {
    uint32_t count;
    Body of[];
} Bodies;

/* A list of entities for each cell: see grid.c. */
typedef struct Grid {
    int32_t cells;
    uint32_t links[];
} Grid;

typedef struct Nearby {
    uint32_t count, entity[MAX_TOUCHING];
} Nearby;

typedef struct Pairs {
    uint32_t count;
    Nearby of[];
} Pairs;

typedef struct Contact {
    Vec2 normal;
    float depth, closing_speed;
} Contact;

typedef struct Manifold {
    uint32_t count;
    Contact contact[MAX_TOUCHING];
} Manifold;

typedef struct Contacts {
    uint32_t count;
    Manifold of[];
} Contacts;

/* Animation */

typedef struct Gait {
    float phase, run;
} Gait;

typedef struct Gaits {
    uint32_t count;
    Gait of[];
} Gaits;

typedef struct Pose {
    Vec2 joint[LIMBS][LIMB_BONES + 1];
} Pose;

typedef struct Poses {
    uint32_t count;
    Pose of[];
} Poses;

typedef struct Transform {
    Vec2 position, facing;
    float height, radius;
} Transform;

typedef struct Transforms {
    uint32_t count;
    Transform of[];
} Transforms;

typedef struct Bodies Particles;

/* Rendering and audio */

typedef struct Culled {
    uint32_t count;
    float weight[]; /* 0: not drawn */
} Visible, Shadows;

typedef struct Draw {
    uint32_t mesh;
    Vec2 at;
    float size;
} Draw;

typedef struct DrawList {
    uint32_t capacity, count;
    Draw draw[];
} DrawList;

typedef struct Gpu {
    uint32_t draws;    /* in the latest frame */
    uint32_t checksum; /* of every frame so far */
} Gpu;

typedef struct Voices {
    float pitch[VOICES], gain[VOICES], pan[VOICES];
} Voices;

typedef struct Mixer {
    float phase[VOICES];
    Vec2 filter, sample[AUDIO_SAMPLES];
} Mixer;

/* X(type, name, bytes in its flexible member), for a `level`. */
#define EACH_ENTITY(type) (level.entities * sizeof(type))
#define WORLD_OBJECTS(X) \
    X(Level, level, 0) \
    X(Clock, clock, 0) \
    X(Input, input, 0) \
    X(Player, player, 0) \
    X(Camera, camera, 0) \
    X(Weather, weather, 0) \
    X(Health, health, EACH_ENTITY(float)) \
    X(Score, score, 0) \
    X(Terrain, terrain, 0) \
    X(Routes, routes, 0) \
    X(CostMap, costs, 0) \
    X(FlowField, flow, 0) \
    X(Senses, senses, EACH_ENTITY(Sense)) \
    X(Goals, goals, EACH_ENTITY(Vec2)) \
    X(Steering, steering, EACH_ENTITY(Vec2)) \
    X(Bodies, bodies, EACH_ENTITY(Body)) \
    X(Grid, grid, EACH_ENTITY(uint32_t) + (size_t)(level.cells * level.cells) * sizeof(uint32_t)) \
    X(Pairs, pairs, EACH_ENTITY(Nearby)) \
    X(Contacts, contacts, EACH_ENTITY(Manifold)) \
    X(Impulses, impulses, EACH_ENTITY(Vec2)) \
    X(Gaits, gaits, EACH_ENTITY(Gait)) \
    X(Poses, poses, EACH_ENTITY(Pose)) \
    X(Transforms, transforms, EACH_ENTITY(Transform)) \
    X(Particles, particles, EACH_ENTITY(Body)) \
    X(Visible, visible, EACH_ENTITY(float)) \
    X(Shadows, shadows, EACH_ENTITY(float)) \
    X(DrawList, draws, 3 * EACH_ENTITY(Draw)) \
    X(Gpu, gpu, 0) \
    X(Voices, voices, 0) \
    X(Mixer, mixer, 0)

#define DECLARE_TYPE(type, name, extra) TS_DECLARE_GUARDED(type);
WORLD_OBJECTS(DECLARE_TYPE)
TS_DECLARE_GUARDED(Count);

TS_DECLARE_STAGED(Transforms);
TS_DECLARE_STAGED(DrawList);

/* What the optimised game has besides. Its `transforms` are the front of a Versioned. */
typedef struct Staging {
    TS_VERSIONED(Transforms) transforms;
    TS_RECORDER(Transforms) placed;
    TS_GUARDED(Count) published; /* the transforms in the front */
    TS_DEFERRED(DrawList) draws;
    TS_RECORDER(DrawList) dust, walkers, shadows;
} Staging;

typedef struct World {
#define DECLARE_HANDLE(type, name, extra) TS_GUARDED(type) name; /* NOLINT(bugprone-macro-parentheses) */
    WORLD_OBJECTS(DECLARE_HANDLE)

    /* These only repeat what the level says, so they stay out of the hash. */
    TS_GUARDED(Count) walkers, motes;

    /* Work in flight. These hold pointers, so they stay out of the hash too. */
    TS_GUARDED(Job) tile_load, route_query;

    /* What the overlapped game renders from. They are only copies, and are not hashed either. */
    TS_GUARDED(Camera) drawn_camera;
    TS_GUARDED(Weather) drawn_weather;

    bool staged;
    Staging staging;
} World;

World world_create(uint32_t entities, bool staged);
void world_destroy(World *world);
uint64_t world_hash(const World *world);

/* The hash of a world whose objects, one after another, are those bytes. */
uint64_t world_hash_of_bytes(const unsigned char *bytes, size_t size);

/* Where an entity starts its life that begins at `frame`. */
Body spawn_point(const Level *level, uint32_t entity, uint32_t frame);

#endif
