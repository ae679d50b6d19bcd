/* Each entity senses its neighbours, picks a goal, and looks for the easiest way towards it. */
#include "grid.h"
#include "systems.h"

/* It looks at other entities' bodies, so it reads those whole. */
TS_BODY_EACH(perceive, TS_IN(Bodies, bodies), TS_IN(Grid, grid), TS_OUT_EACH(Senses, senses))
{
    for (size_t i = begin; i < end; i++) {
        uint32_t seen[24];
        const uint32_t count = grid_find(grid, bodies, i, CELL_SIZE, seen, 24);
        Sense sense = {{0, 0}, {0, 0}};
        for (uint32_t k = 0; k < count; k++) {
            const Body *other = &bodies->of[seen[k]];
            const Vec2 away = sub(bodies->of[i].position, other->position);
            sense.crowding = advance(sense.crowding, away, 1.0f / (dot(away, away) + 0.1f));
            sense.flock = advance(sense.flock, unit(other->velocity), 1.0f / (float)count);
        }
        senses->of[i] = sense;
    }
}

/* The way down the flow field, or nothing if the player is far away. */
static Vec2 towards_player(const FlowField *flow, Vec2 at, float size)
{
    const int x = cell_of(at.x, size, MAP_SIDE - 1), y = cell_of(at.y, size, MAP_SIDE - 1);
    const float here = flow->distance[y][x];
    return here < 12.0f ? unit((Vec2){here - flow->distance[y][x + 1], here - flow->distance[y + 1][x]}) : (Vec2){0, 0};
}

TS_BODY_EACH(choose_goals, TS_IN(Level, level), TS_IN_EACH(Bodies, bodies), TS_IN_EACH(Health, health),
             TS_IN(Routes, routes), TS_IN(FlowField, flow), TS_OUT_EACH(Goals, goals))
{
    for (size_t i = begin; i < end; i++) {
        const float courage = health->of[i] > 0.3f ? 2.0f : -2.0f;
        const Vec2 chase = towards_player(flow, bodies->of[i].position, level->size);
        goals->of[i] = advance(routes->heading[i % SQUADS], chase, courage);
    }
}

TS_BODY_EACH(steer, TS_IN_EACH(Bodies, bodies), TS_IN_EACH(Senses, senses), TS_IN_EACH(Goals, goals),
             TS_OUT_EACH(Steering, steering))
{
    for (size_t i = begin; i < end; i++) {
        const Sense *sense = &senses->of[i];
        const Vec2 wish = unit(advance(add(goals->of[i], sense->crowding), sense->flock, 0.3f));
        Vec2 blend = {0, 0};
        for (int probe = -3; probe <= 3; probe++) {
            const Vec2 heading = rotate(wish, direction(0.04f * (float)probe));
            const float height = ground_height(add(bodies->of[i].position, heading));
            blend = advance(blend, heading, dot(heading, wish) / (1.0f + height * height));
        }
        steering->of[i] = scale(unit(blend), 6.0f);
    }
}

TS_BODY(index_bodies, TS_IN(Level, level), TS_IN(Bodies, bodies), TS_OUT(Grid, grid))
{
    grid_build(grid, level, bodies);
}

void add_ai_systems(Frame *frame, const World *world)
{
    ADD_SYSTEM(frame, index_bodies, world->level, world->bodies, world->grid);
    ADD_EACH(frame, world->walkers, perceive, world->bodies, world->grid, world->senses);
    ADD_EACH(frame, world->walkers, choose_goals, world->level, world->bodies, world->health, world->routes,
             world->flow, world->goals);
    ADD_EACH(frame, world->walkers, steer, world->bodies, world->senses, world->goals, world->steering);
}
