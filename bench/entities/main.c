/* What item-wise nodes gain on a frame of entity systems. The contenders take turns on one world, a few frames at a
 * time, and at the end it must be the same as a world that had as many serial frames. */
#include "entities/systems.h"
#include "support/require.h"
#include "workloads/settings.h"

enum { ROUNDS = 11, MOST_FRAMES = 1001, SETTLE_US = 30000 };
enum { ON_OPENMP, ON_TBB, TILED_BY_HAND, OF_LOOPS, ITEM_WISE, CONTENDERS };

static frame_fn *const contenders[CONTENDERS] = {
    [ON_OPENMP] = frame_on_openmp, [ON_TBB] = frame_on_tbb,       [TILED_BY_HAND] = frame_tiled_on_openmp,
    [OF_LOOPS] = frame_of_loops,   [ITEM_WISE] = frame_item_wise,
};

static double median_frame_us(frame_fn *frame, const world *self, size_t frames)
{
    double times[MOST_FRAMES];
    bench_sleep_us(SETTLE_US); /* so that the last contender's threads have stopped spinning */
    for (size_t i = 0; i < frames; i++) {
        const double start = bench_now_ns();
        frame(self);
        times[i] = (bench_now_ns() - start) / 1e3;
    }
    return bench_median(times, frames);
}

static void check_against_serial(const world *played, size_t frames)
{
    const world expected = world_create(played->count);
    while (frames-- > 0) {
        frame_serially(&expected);
    }
    bench_check(worlds_are_equal(played, &expected), "the world differs from the serial game's");
    world_destroy(&expected);
}

static void measure(size_t count, double target)
{
    const size_t within_budget = (size_t)wl.budget_ms * 100000 / count + 1;
    const size_t frames = within_budget < MOST_FRAMES ? within_budget : MOST_FRAMES;
    world self = world_create(count);
    graphs_create(&self);
    double times[CONTENDERS][ROUNDS], medians[CONTENDERS];
    for (int round = 0; round < ROUNDS; round++) {
        for (int turn = 0; turn < CONTENDERS; turn++) {
            const int contender = (round + turn) % CONTENDERS;
            times[contender][round] = median_frame_us(contenders[contender], &self, frames);
        }
    }
    graphs_destroy();
    check_against_serial(&self, frames * ROUNDS * CONTENDERS);
    world_destroy(&self);

    printf("%9zu", count);
    for (int contender = 0; contender < CONTENDERS; contender++) {
        medians[contender] = bench_median(times[contender], ROUNDS);
        printf(" %13.1f", medians[contender]);
    }
    const double peer = medians[ON_OPENMP] < medians[ON_TBB] ? medians[ON_OPENMP] : medians[ON_TBB];
    printf(" %15.2f %8.2f\n", medians[ITEM_WISE] / peer, target);
    fflush(stdout);
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        wl_set(argv[i]);
    }
    start_tbb(wl.threads);
    REQUIRE_OK(ts_scheduler_create(&(ts_scheduler_config){.workers = (unsigned)wl.threads}));
    printf("Median us a frame, on %d threads\n%9s %13s %13s %13s %13s %13s %15s %8s\n", wl.threads, "entities",
           "OpenMP", "oneTBB", "tiled by hand", "ts loops", "ts item-wise", "over best peer", "at most");
    measure(10000, 1);
    measure(100000, 1);
    measure(1000000, 0.65);
    ts_scheduler_destroy();
    return 0;
}
