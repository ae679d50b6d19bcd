/* Each file of systems adds its own to a frame. main.c calls these in the order of a serial frame. */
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

#endif
