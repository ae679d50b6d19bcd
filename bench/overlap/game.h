/* A frame of two equal serial halves: simulate, copy out a snapshot, and render that. */
#ifndef BENCH_OVERLAP_GAME_H
#define BENCH_OVERLAP_GAME_H

#include "support/support.h"

BENCH_BEGIN_DECLS

enum { WARM_UP_FRAMES = 4 };

typedef struct BENCH_OWN_LINE game_state {
    uint64_t value;
} game_state;

/* Rendering keeps the time, so that filling and draining a pipeline are left out. */
typedef struct BENCH_OWN_LINE game_screen {
    uint64_t picture; /* depends on every snapshot so far, and on their order */
    int frames, frames_off_main;
    double warm_ns, latest_ns; /* when the last warm-up frame ended, and when the latest one did */
} game_screen;

typedef struct game {
    uint32_t half_steps;
    int frames;
    bool renders_on_main;
    game_state world;
    game_screen screen;
} game;

void game_simulate(game_state *world, int frame, uint32_t steps);
void game_render(game_screen *screen, const game_state *snapshot, uint32_t steps);

/* The contenders. Each plays all the frames of a new game, and is called on the main thread. */
void play_serially(game *self);
void play_one_in_flight(game *self);
void play_two_in_flight(game *self);
void play_on_tbb(game *self);

void start_tbb(int threads);

BENCH_END_DECLS

#endif
