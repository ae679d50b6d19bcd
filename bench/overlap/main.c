/* What a second run in flight gains, against the same frame wired by hand on oneTBB. The contenders take turns, a short
 * game at a time, and each game is checked against the serial one. */
#include "overlap/game.h"
#include "support/require.h"
#include "workloads/settings.h"

enum { ROUNDS = 11, LEAST_TIMED_FRAMES = 8, SETTLE_US = 5000 };
enum { SERIAL, ONE_IN_FLIGHT, TWO_IN_FLIGHT, ON_TBB, CONTENDERS };

static void (*const contenders[CONTENDERS])(game *self) = {
    [SERIAL] = play_serially,
    [ONE_IN_FLIGHT] = play_one_in_flight,
    [TWO_IN_FLIGHT] = play_two_in_flight,
    [ON_TBB] = play_on_tbb,
};

static game new_game(int half_us, bool renders_on_main)
{
    const int within_budget = wl.budget_ms * 1000 / (2 * half_us);
    return (game){.half_steps = (uint32_t)half_us * BENCH_STEPS_PER_US,
                  .frames = WARM_UP_FRAMES + (within_budget > LEAST_TIMED_FRAMES ? within_budget : LEAST_TIMED_FRAMES),
                  .renders_on_main = renders_on_main,
                  .world = {(uint64_t)wl.seed}};
}

/* Plays a copy of the game, and returns its mean time from one picture to the next. */
static double time_frames_us(int contender, const game *fresh, const game *expected)
{
    game played = *fresh;
    bench_sleep_us(SETTLE_US); /* so that the last contender's threads have stopped spinning */
    contenders[contender](&played);
    bench_check(played.world.value == expected->world.value, "the world differs from the serial game's");
    bench_check(played.screen.picture == expected->screen.picture, "the picture differs from the serial game's");
    bench_check(!played.renders_on_main || played.screen.frames_off_main == 0, "another thread rendered");
    return (played.screen.latest_ns - played.screen.warm_ns) / 1e3 / (played.frames - WARM_UP_FRAMES);
}

static void measure(int half_us, bool renders_on_main)
{
    const game fresh = new_game(half_us, renders_on_main);
    game expected = fresh;
    play_serially(&expected);

    double times[CONTENDERS][ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        for (int turn = 0; turn < CONTENDERS; turn++) {
            const int contender = (round + turn) % CONTENDERS;
            times[contender][round] = time_frames_us(contender, &fresh, &expected);
        }
    }
    double medians[CONTENDERS];
    printf("%-10s %10u %7d", renders_on_main ? "main" : "any", ts_worker_count(), half_us);
    for (int contender = 0; contender < CONTENDERS; contender++) {
        medians[contender] = bench_median(times[contender], ROUNDS);
        printf(" %11.1f", medians[contender]);
    }
    printf(" %8.2fx %11.3f\n", medians[ONE_IN_FLIGHT] / medians[TWO_IN_FLIGHT],
           medians[TWO_IN_FLIGHT] / medians[ON_TBB]);
    fflush(stdout);
}

static void measure_sizes(int workers, bool renders_on_main)
{
    static const int halves_us[] = {100, 1000, 4000};
    REQUIRE_OK(ts_scheduler_create(&(ts_scheduler_config){.workers = (unsigned)workers}));
    for (size_t i = 0; i < BENCH_COUNT(halves_us); i++) {
        measure(halves_us[i], renders_on_main);
    }
    ts_scheduler_destroy();
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        wl_set(argv[i]);
    }
    start_tbb(wl.threads);
    printf("Median us a frame. Threads for oneTBB: %d\n%-10s %10s %7s %11s %11s %11s %11s %9s %11s\n", wl.threads,
           "renders on", "ts workers", "half us", "serial", "1 in flight", "2 in flight", "oneTBB", "speed-up",
           "ts / oneTBB");
    measure_sizes(wl.threads, false);
    measure_sizes(wl.threads, true);
    if (wl.threads > 1) {
        measure_sizes(wl.threads - 1, true); /* the main thread renders beside the workers, so leave it a core */
    }
    puts("Targets: a speed-up of at least 1.8x from the second run in flight, and level with oneTBB.");
    return 0;
}
