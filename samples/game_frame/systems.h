/* Each file of systems adds its own to a frame. */
#ifndef SYSTEMS_H
#define SYSTEMS_H

#include "frame.h"
#include "world.h"

void add_control_systems(Frame *frame, const World *world);
void add_navigation_systems(Frame *frame, const World *world);
void add_ai_systems(Frame *frame, const World *world);
void add_physics_systems(Frame *frame, const World *world);
void add_combat_systems(Frame *frame, const World *world);
void add_animation_systems(Frame *frame, const World *world);
void add_audio_systems(Frame *frame, const World *world);
void add_render_systems(Frame *frame, const World *world);

/* In the order of a serial frame. */
static inline void add_all_systems(Frame *frame, const World *world)
{
    add_control_systems(frame, world);
    add_navigation_systems(frame, world);
    add_ai_systems(frame, world);
    add_physics_systems(frame, world);
    add_combat_systems(frame, world);
    add_animation_systems(frame, world);
    add_audio_systems(frame, world);
    add_render_systems(frame, world);
}

#endif
