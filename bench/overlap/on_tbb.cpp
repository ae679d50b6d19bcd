// The frame wired by hand on oneTBB, with two frames under way and the main thread as one of the threads.
#include "overlap/game.h"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_pipeline.h>
#include <oneapi/tbb/task_group.h>

namespace
{
// Each token carries a snapshot of its own.
void play_as_pipeline(game *self)
{
    int frame = 0;
    const auto simulate = [&](tbb::flow_control &control) {
        if (frame == self->frames) {
            control.stop();
        } else {
            game_simulate(&self->world, frame++, self->half_steps);
        }
        return self->world.value;
    };
    const auto render = [self](uint64_t value) {
        const game_state snapshot = {value};
        game_render(&self->screen, &snapshot, self->half_steps);
    };
    tbb::parallel_pipeline(2, tbb::make_filter<void, uint64_t>(tbb::filter_mode::serial_in_order, simulate) &
                                  tbb::make_filter<uint64_t, void>(tbb::filter_mode::serial_in_order, render));
}

// A filter cannot be tied to a thread. So the main thread renders while a task simulates the next frame.
void play_beside_main(game *self)
{
    tbb::task_group group;
    game_simulate(&self->world, 0, self->half_steps);
    for (int next = 1; next <= self->frames; next++) {
        const game_state snapshot = self->world;
        if (next < self->frames) {
            group.run([=] { game_simulate(&self->world, next, self->half_steps); });
        }
        game_render(&self->screen, &snapshot, self->half_steps);
        group.wait();
    }
}
} // namespace

void start_tbb(int threads)
{
    static const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, static_cast<size_t>(threads));
}

void play_on_tbb(game *self)
{
    if (self->renders_on_main) {
        play_beside_main(self);
    } else {
        play_as_pipeline(self);
    }
}
