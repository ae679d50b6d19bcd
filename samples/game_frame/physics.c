/* Discs that push each other apart. Each chunk of a loop writes only its own entities, so the result
 * is the same however the loop is split. */
#include "grid.h"
#include "systems.h"

#define DIAMETER 0.7f

typedef struct BroadPhase {
    const Bodies *bodies;
    const Grid *grid;
    Pairs *pairs;
} BroadPhase;

static void broad_range(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)slot;
    const BroadPhase *loop = arg;
    for (size_t i = begin; i < end; i++) {
        Nearby *nearby = &loop->pairs->of[i];
        nearby->count = grid_find(loop->grid, loop->bodies, i, 1.5f * DIAMETER, nearby->entity, MAX_TOUCHING);
    }
}

TS_BODY(broad_phase, TS_IN(Bodies, bodies), TS_IN(Grid, grid), TS_OUT(Pairs, pairs))
{
    pairs->count = bodies->count;
    frame_for(arg, bodies->count, broad_range, &(BroadPhase){bodies, grid, pairs});
}

typedef struct NarrowPhase {
    const Bodies *bodies;
    const Pairs *pairs;
    Contacts *contacts;
} NarrowPhase;

static void narrow_range(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)slot;
    const NarrowPhase *loop = arg;
    TS_CHECK_WRITE(loop->contacts);
    for (size_t i = begin; i < end; i++) {
        const Body *body = &loop->bodies->of[i];
        const Nearby *nearby = &loop->pairs->of[i];
        Manifold *manifold = &loop->contacts->of[i];
        manifold->count = 0;
        for (uint32_t k = 0; k < nearby->count; k++) {
            const Body *other = &loop->bodies->of[nearby->entity[k]];
            const Vec2 away = sub(body->position, other->position), normal = unit(away);
            const float depth = DIAMETER - length(away);
            if (depth > 0) {
                const float closing_speed = dot(sub(other->velocity, body->velocity), normal);
                manifold->contact[manifold->count++] = (Contact){normal, depth, closing_speed};
            }
        }
    }
}

TS_BODY(narrow_phase, TS_IN(Bodies, bodies), TS_IN(Pairs, pairs), TS_OUT(Contacts, contacts))
{
    contacts->count = pairs->count;
    frame_for(arg, pairs->count, narrow_range, &(NarrowPhase){bodies, pairs, contacts});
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

typedef struct Solving {
    const Contacts *contacts;
    Impulses *impulses;
} Solving;

static void solve_range(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)slot;
    const Solving *loop = arg;
    TS_CHECK_WRITE(loop->impulses);
    for (size_t i = begin; i < end; i++) {
        loop->impulses->of[i] = resolve(&loop->contacts->of[i]);
    }
}

TS_BODY(solve_contacts, TS_IN(Contacts, contacts), TS_OUT(Impulses, impulses))
{
    impulses->count = contacts->count;
    frame_for(arg, contacts->count, solve_range, &(Solving){contacts, impulses});
}

TS_BODY(integrate, TS_IN(Level, level), TS_IN(Steering, steering), TS_IN(Impulses, impulses), TS_OUT(Bodies, bodies))
{
    for (uint32_t i = 0; i < bodies->count; i++) {
        Body *body = &bodies->of[i];
        body->velocity = advance(add(scale(body->velocity, 0.96f), impulses->of[i]), steering->of[i], TIME_STEP);
        body->position = confine(advance(body->position, body->velocity, TIME_STEP), level->size);
    }
}

void add_physics_systems(Frame *frame, const World *world)
{
    ADD_SYSTEM(frame, broad_phase, world->bodies, world->grid, world->pairs);
    ADD_SYSTEM(frame, narrow_phase, world->bodies, world->pairs, world->contacts);
    ADD_SYSTEM(frame, solve_contacts, world->contacts, world->impulses);
    ADD_SYSTEM(frame, integrate, world->level, world->steering, world->impulses, world->bodies);
}
