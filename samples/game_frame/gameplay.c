/* The player and the weather open the frame; damage and respawning follow the physics. */
#include "systems.h"

TS_BODY(tick_clock, TS_OUT(Clock, clock))
{
    clock->frame++;
    clock->seconds = (float)clock->frame * TIME_STEP;
}

/* A scripted gamepad. */
TS_BODY(read_input, TS_IN(Clock, clock), TS_OUT(Input, input))
{
    input->stick = direction(0.3f * clock->seconds + noise((Vec2){clock->seconds, 0}));
    input->fire = chance(clock->frame, 7) < 0.15f;
}

TS_BODY(move_player, TS_IN(Level, level), TS_IN(Input, input), TS_OUT(Player, player))
{
    player->velocity = advance(scale(player->velocity, 0.9f), input->stick, 0.06f * level->size);
    player->position = confine(advance(player->position, player->velocity, TIME_STEP), level->size);
}

TS_BODY(follow_player, TS_IN(Level, level), TS_IN(Player, player), TS_OUT(Camera, camera))
{
    camera->centre = advance(camera->centre, sub(player->position, camera->centre), 0.25f);
    camera->reach = 0.25f * level->size + 0.1f * length(player->velocity);
}

TS_BODY(change_weather, TS_IN(Clock, clock), TS_OUT(Weather, weather))
{
    weather->wind = scale(direction(noise((Vec2){0.2f * clock->seconds, 5})), 3.0f);
    weather->sun = direction(0.01f * clock->seconds);
}

void add_control_systems(Frame *frame, const World *world)
{
    ADD_SYSTEM(frame, tick_clock, world->clock);
    ADD_SYSTEM(frame, read_input, world->clock, world->input);
    ADD_SYSTEM(frame, move_player, world->level, world->input, world->player);
    ADD_SYSTEM(frame, follow_player, world->level, world->player, world->camera);
    ADD_SYSTEM(frame, change_weather, world->clock, world->weather);
}

TS_BODY_EACH(apply_damage, TS_IN(Input, input), TS_IN(Player, player), TS_IN_EACH(Bodies, bodies),
             TS_IN_EACH(Contacts, contacts), TS_OUT_EACH(Health, health))
{
    for (size_t i = begin; i < end; i++) {
        const Vec2 offset = sub(bodies->of[i].position, player->position);
        const bool shot = input->fire && dot(offset, offset) < 36.0f;
        health->of[i] -= 0.01f * (float)contacts->of[i].count + (shot ? 0.4f : 0.0f);
    }
}

/* Every entity adds to the one score, so this is not item-wise. */
TS_BODY(respawn, TS_IN(Level, level), TS_IN(Clock, clock), TS_OUT(Health, health), TS_OUT(Bodies, bodies),
        TS_OUT(Score, score))
{
    for (uint32_t i = 0; i < health->count; i++) {
        if (health->of[i] <= 0) {
            health->of[i] = 1;
            bodies->of[i] = spawn_point(level, i, clock->frame);
            score->deaths++;
        }
    }
}

void add_combat_systems(Frame *frame, const World *world)
{
    ADD_EACH(frame, world->walkers, apply_damage, world->input, world->player, world->bodies, world->contacts,
             world->health);
    ADD_SYSTEM(frame, respawn, world->level, world->clock, world->health, world->bodies, world->score);
}
