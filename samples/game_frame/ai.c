/* Each entity senses its neighbours, picks a goal, and looks for the easiest way towards it. */
#include "grid.h"
#include "systems.h"

typedef struct Perceiving {
    const Bodies *bodies;
    const Grid *grid;
    Senses *senses;
} Perceiving;

static void perceive_range(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)slot;
    const Perceiving *loop = arg;
    for (size_t i = begin; i < end; i++) {
        uint32_t seen[24];
        const uint32_t count = grid_find(loop->grid, loop->bodies, i, CELL_SIZE, seen, 24);
        Sense sense = {{0, 0}, {0, 0}};
        for (uint32_t k = 0; k < count; k++) {
            const Body *other = &loop->bodies->of[seen[k]];
            const Vec2 away = sub(loop->bodies->of[i].position, other->position);
            sense.crowding = advance(sense.crowding, away, 1.0f / (dot(away, away) + 0.1f));
            sense.flock = advance(sense.flock, unit(other->velocity), 1.0f / (float)count);
        }
        loop->senses->of[i] = sense;
    }
}

TS_BODY(perceive, TS_IN(Bodies, bodies), TS_IN(Grid, grid), TS_OUT(Senses, senses))
{
    senses->count = bodies->count;
    frame_for(arg, bodies->count, perceive_range, &(Perceiving){bodies, grid, senses});
}

/* The way down the flow field, or nothing if the player is far away. */
static Vec2 towards_player(const FlowField *flow, Vec2 at, float size)
{
    const int x = cell_of(at.x, size, MAP_SIDE - 1), y = cell_of(at.y, size, MAP_SIDE - 1);
    const float here = flow->distance[y][x];
    return here < 12.0f ? unit((Vec2){here - flow->distance[y][x + 1], here - flow->distance[y + 1][x]}) : (Vec2){0, 0};
}

TS_BODY(choose_goals, TS_IN(Level, level), TS_IN(Bodies, bodies), TS_IN(Health, health), TS_IN(Routes, routes),
        TS_IN(FlowField, flow), TS_OUT(Goals, goals))
{
    goals->count = bodies->count;
    for (uint32_t i = 0; i < bodies->count; i++) {
        const float courage = health->of[i] > 0.3f ? 2.0f : -2.0f;
        const Vec2 chase = towards_player(flow, bodies->of[i].position, level->size);
        goals->of[i] = advance(routes->heading[i % SQUADS], chase, courage);
    }
}

typedef struct Steer {
    const Bodies *bodies;
    const Senses *senses;
    const Goals *goals;
    Steering *steering;
} Steer;

static void steer_range(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)slot;
    const Steer *loop = arg;
    TS_CHECK_WRITE(loop->steering);
    for (size_t i = begin; i < end; i++) {
        const Sense *sense = &loop->senses->of[i];
        const Vec2 wish = unit(advance(add(loop->goals->of[i], sense->crowding), sense->flock, 0.3f));
        Vec2 blend = {0, 0};
        for (int probe = -3; probe <= 3; probe++) {
            const Vec2 heading = rotate(wish, direction(0.04f * (float)probe));
            const float height = ground_height(add(loop->bodies->of[i].position, heading));
            blend = advance(blend, heading, dot(heading, wish) / (1.0f + height * height));
        }
        loop->steering->of[i] = scale(unit(blend), 6.0f);
    }
}

TS_BODY(steer, TS_IN(Bodies, bodies), TS_IN(Senses, senses), TS_IN(Goals, goals), TS_OUT(Steering, steering))
{
    steering->count = bodies->count;
    frame_for(arg, bodies->count, steer_range, &(Steer){bodies, senses, goals, steering});
}

TS_BODY(index_bodies, TS_IN(Level, level), TS_IN(Bodies, bodies), TS_OUT(Grid, grid))
{
    grid_build(grid, level, bodies);
}

void add_ai_systems(Frame *frame, const World *world)
{
    ADD_SYSTEM(frame, index_bodies, world->level, world->bodies, world->grid);
    ADD_SYSTEM(frame, perceive, world->bodies, world->grid, world->senses);
    ADD_SYSTEM(frame, choose_goals, world->level, world->bodies, world->health, world->routes, world->flow,
               world->goals);
    ADD_SYSTEM(frame, steer, world->bodies, world->senses, world->goals, world->steering);
}
