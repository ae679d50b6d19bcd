/* Discs that push each other apart. The first two systems look at other entities' bodies, and so read them whole.
 * That is what makes `integrate`, which moves them, wait for every entity and start a new row. */
#include "grid.h"
#include "systems.h"

#define DIAMETER 0.7f

TS_BODY_EACH(broad_phase, TS_IN(Bodies, bodies), TS_IN(Grid, grid), TS_OUT_EACH(Pairs, pairs))
{
    for (size_t i = begin; i < end; i++) {
        Nearby *nearby = &pairs->of[i];
        nearby->count = grid_find(grid, bodies, i, 1.5f * DIAMETER, nearby->entity, MAX_TOUCHING);
    }
}

TS_BODY_EACH(narrow_phase, TS_IN(Bodies, bodies), TS_IN_EACH(Pairs, pairs), TS_OUT_EACH(Contacts, contacts))
{
    for (size_t i = begin; i < end; i++) {
        const Body *body = &bodies->of[i];
        const Nearby *nearby = &pairs->of[i];
        Manifold *manifold = &contacts->of[i];
        manifold->count = 0;
        for (uint32_t k = 0; k < nearby->count; k++) {
            const Body *other = &bodies->of[nearby->entity[k]];
            const Vec2 away = sub(body->position, other->position), normal = unit(away);
            const float depth = DIAMETER - length(away);
            if (depth > 0) {
                const float closing_speed = dot(sub(other->velocity, body->velocity), normal);
                manifold->contact[manifold->count++] = (Contact){normal, depth, closing_speed};
            }
        }
    }
}

/* Sequential impulses for one body, which takes half of each correction. */
static Vec2 resolve(const Manifold *manifold)
{
    Vec2 impulse = {0, 0};
    float applied[MAX_TOUCHING] = {0};
    for (int iteration = 0; iteration < 8; iteration++) {
        for (uint32_t k = 0; k < manifold->count; k++) {
            const Contact *contact = &manifold->contact[k];
            const float needed = 0.5f * (contact->closing_speed + 0.1f * contact->depth / TIME_STEP);
            const float total = clamp(applied[k] + needed - dot(impulse, contact->normal), 0, 4.0f);
            impulse = advance(impulse, contact->normal, total - applied[k]);
            applied[k] = total;
        }
    }
    return impulse;
}

TS_BODY_EACH(solve_contacts, TS_IN_EACH(Contacts, contacts), TS_OUT_EACH(Impulses, impulses))
{
    for (size_t i = begin; i < end; i++) {
        impulses->of[i] = resolve(&contacts->of[i]);
    }
}

TS_BODY_EACH(integrate, TS_IN(Level, level), TS_IN_EACH(Steering, steering), TS_IN_EACH(Impulses, impulses),
             TS_OUT_EACH(Bodies, bodies))
{
    for (size_t i = begin; i < end; i++) {
        Body *body = &bodies->of[i];
        body->velocity = advance(add(scale(body->velocity, 0.96f), impulses->of[i]), steering->of[i], TIME_STEP);
        body->position = confine(advance(body->position, body->velocity, TIME_STEP), level->size);
    }
}

void add_physics_systems(Frame *frame, const World *world)
{
    ADD_EACH(frame, world->walkers, broad_phase, world->bodies, world->grid, world->pairs);
    ADD_EACH(frame, world->walkers, narrow_phase, world->bodies, world->pairs, world->contacts);
    ADD_EACH(frame, world->walkers, solve_contacts, world->contacts, world->impulses);
    ADD_EACH(frame, world->walkers, integrate, world->level, world->steering, world->impulses, world->bodies);
}
