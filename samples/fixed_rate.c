/* A simulation that ticks at a fixed rate, and a renderer that draws at another and interpolates between
 * the last two ticks. Neither waits for the other's work. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <ts/ts.h>
#include <ts/versioned.h>

enum { BALLS = 8, TICKS = 40 };

#define TICK_NS TS_MILLISECONDS(5)
#define FRAME_NS TS_MICROSECONDS(1700)
#define GRAVITY (-9.8)

typedef struct Heights {
    double of[BALLS];
} Heights;

TS_DECLARE_GUARDED(Heights);
TS_DECLARE_STAGED(Heights);

TS_COMMAND(set_heights, TS_OUT(Heights, heights), TS_IN(Heights, next)) { *heights = *next; }

static double seconds(uint64_t ns) { return (double)ns / 1e9; }

typedef struct Game {
    uint64_t start_ns;
    TS_VERSIONED(Heights) heights;
    TS_RECORDER(Heights) recorder;
    int frames, blended_frames, wrong_heights; /* the renderer's */
} Game;

/* ---- The simulation, which owns its state and shows only the heights ---- */

typedef struct Flight {
    Heights heights;
    double speed[BALLS];
} Flight;

static double launch_speed(int ball) { return 1.0 + ball; }

static void step(Flight *flight)
{
    const double dt = seconds(TICK_NS);
    for (int i = 0; i < BALLS; i++) {
        flight->heights.of[i] += (flight->speed[i] + GRAVITY * dt / 2) * dt;
        flight->speed[i] += GRAVITY * dt;
    }
}

static ts_status publish(const Game *game, const Heights *heights, uint64_t tick)
{
    /* Stamped with when the tick was due, so that a late one does not make the picture jerk. */
    const ts_publish_options options = {.time_ns = game->start_ns + tick * TICK_NS};
    const ts_status status = TS_STAGE(set_heights, game->recorder, heights, NULL);
    return status == TS_OK ? ts_versioned_publish(game->heights.versioned, &options) : status;
}

static void simulate(void *arg)
{
    const Game *game = arg;
    Flight flight = {0};
    for (int i = 0; i < BALLS; i++) {
        flight.speed[i] = launch_speed(i);
    }
    ts_clock *clock = ts_clock_create(TICK_NS, NULL);
    ts_status status = clock ? publish(game, &flight.heights, 0) : ts_error_status();
    uint64_t due = 0; /* more than 1 after a stall, which the loop then makes up */
    for (uint64_t tick = 1; status == TS_OK && tick <= TICKS; tick++, due--) {
        due = due > 0 ? due : ts_clock_wait(clock);
        step(&flight);
        status = due > 0 ? publish(game, &flight.heights, tick) : TS_CANCELLED;
    }
    ts_clock_destroy(clock);
    ts_fail(status);
}

/* ---- The renderer, which shows the world as it was one tick ago ---- */

/* A chord of the true parabola strays from it by at most g dt^2 / 8. */
static bool is_on_course(int ball, double time, double height)
{
    const double exact = (launch_speed(ball) + GRAVITY * time / 2) * time;
    return fabs(height - exact) <= -GRAVITY * seconds(TICK_NS) * seconds(TICK_NS) / 8 + 1e-9;
}

TS_BODY(render, TS_IN(Heights, before), TS_IN(Heights, latest))
{
    Game *game = arg;
    ts_front_info info = {0};
    ts_fail(ts_versioned_info(game->heights.versioned, &info));
    if (info.serial < 2) {
        return;
    }
    const double interval = seconds(info.time_ns - info.previous_time_ns);
    const double blend = fmin(seconds(ts_now() - info.time_ns) / interval, 1);
    const double shown_time = seconds(info.previous_time_ns - game->start_ns) + blend * interval;
    for (int i = 0; i < BALLS; i++) {
        const double height = before->of[i] + blend * (latest->of[i] - before->of[i]);
        game->wrong_heights += !is_on_course(i, shown_time, height);
    }
    game->frames++;
    game->blended_frames += blend < 1;
}

static bool play(Game *game)
{
    const TS_GUARDED(Heights) before = TS_PREVIOUS(Heights, game->heights), latest = TS_FRONT(Heights, game->heights);
    game->start_ns = ts_now();
    ts_task *simulation = ts_launch(simulate, game, &(ts_task_options){.name = "simulation"});
    bool ok = true;
    for (bool over = false; ok && !over;) {
        over = ts_await_for(simulation, &(ts_wait_options){.timeout_ns = FRAME_NS}) != TS_TIMED_OUT;
        ok = ts_access(TS_CALL(render, before, latest), game, NULL) == TS_OK;
    }
    return ts_join(simulation) == TS_OK && ok;
}

int main(void)
{
    const ts_versioned_options options = {.name = "heights", .resync = TS_RESYNC_OVERWRITE, .keep_previous = true};
    Game game = {.heights = TS_VERSIONED_CREATE(Heights, &options)};
    game.recorder = TS_VERSIONED_CREATE_RECORDER(Heights, game.heights, NULL);
    if (!game.recorder.recorder || ts_scheduler_create(NULL) != TS_OK || !play(&game)) {
        fprintf(stderr, "fixed_rate: %s\n", ts_error_message());
        return EXIT_FAILURE;
    }
    const bool ok = game.frames > 0 && game.wrong_heights == 0;
    printf("%d ticks, %d frames, %d of them between two ticks: %s\n", TICKS, game.frames, game.blended_frames,
           ok ? "ok" : "FAILED");

    ts_recorder_destroy(game.recorder.recorder);
    ts_versioned_destroy(game.heights.versioned);
    ts_scheduler_destroy();
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
