#include "overlap/game.h"

#include <unistd.h>

static bool is_main_thread(void)
{
    static _Thread_local int answer = -1;
    if (answer < 0) {
        answer = gettid() == getpid();
    }
    return answer;
}

void game_simulate(game_state *world, int frame, uint32_t steps)
{
    world->value = bench_work(world->value + (uint64_t)frame, steps);
}

void game_render(game_screen *screen, const game_state *snapshot, uint32_t steps)
{
    screen->picture = bench_work(screen->picture ^ snapshot->value, steps);
    screen->frames_off_main += !is_main_thread();
    screen->latest_ns = bench_now_ns();
    if (++screen->frames == WARM_UP_FRAMES) {
        screen->warm_ns = screen->latest_ns;
    }
}

void play_serially(game *self)
{
    for (int frame = 0; frame < self->frames; frame++) {
        game_simulate(&self->world, frame, self->half_steps);
        const game_state snapshot = self->world;
        game_render(&self->screen, &snapshot, self->half_steps);
    }
}
