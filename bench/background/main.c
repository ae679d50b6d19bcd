/* game_frame's median frame while the background pool is saturated with 100 ms jobs, against the
 * same frames of a second game with the pool empty. The two take turns. */
#include "game_frame/systems.h"
#include "support/require.h"
#include "support/support.h"

enum { ENTITIES = 4000, ROUNDS = 12, FRAMES_PER_ROUND = 40, JOB_US = 100000, SLICE_US = 100 };
enum { IDLE, SATURATED, CONDITIONS };

typedef struct game {
    World world;
    Frame frame;
    double times[ROUNDS * FRAMES_PER_ROUND];
} game;

static void game_create(game *self)
{
    self->world = world_create(ENTITIES, false);
    self->frame.driver = DRIVER_GRAPH;
    add_all_systems(&self->frame, &self->world);
    frame_prepare(&self->frame);
}

static void play_round(game *self, int round)
{
    for (int i = 0; i < FRAMES_PER_ROUND; i++) {
        const double start = bench_now_ns();
        frame_run(&self->frame);
        self->times[round * FRAMES_PER_ROUND + i] = bench_now_ns() - start;
    }
}

static void long_job(size_t index, void *unused)
{
    (void)unused;
    volatile uint64_t value = index;
    for (int slice = 0; slice < JOB_US / SLICE_US && !ts_cancelled(); slice++) {
        value = bench_work(value, SLICE_US * BENCH_STEPS_PER_US);
    }
}

static void play_round_saturated(game *self, int round)
{
    enum { MORE_THAN_ENOUGH = 1000 };
    ts_token *stop = REQUIRE(ts_token_create());
    ts_group *jobs = REQUIRE(ts_group_create(&(ts_group_options){.token = stop}));
    REQUIRE_OK(ts_group_launch_bulk(jobs, MORE_THAN_ENOUGH, long_job, NULL,
                                    &(ts_task_options){.affinity = TS_AFFINITY_BACKGROUND}));
    REQUIRE_OK(ts_sleep(TS_MILLISECONDS(2), NULL)); /* so that every background thread has started one */
    play_round(self, round);
    ts_token_cancel(stop);
    bench_check(ts_group_wait(jobs) == TS_CANCELLED, "the background pool ran out of jobs");
    ts_group_destroy(jobs);
    ts_token_release(stop);
}

int main(void)
{
    REQUIRE_OK(ts_scheduler_create(NULL));
    const unsigned cpus = ts_worker_count();
    ts_scheduler_destroy();
    REQUIRE_OK(ts_scheduler_create(&(ts_scheduler_config){.background_workers = cpus}));

    static game games[CONDITIONS];
    game_create(&games[IDLE]);
    game_create(&games[SATURATED]);
    for (int round = 0; round < ROUNDS; round++) {
        play_round(&games[IDLE], round);
        play_round_saturated(&games[SATURATED], round);
    }
    bench_check(world_hash(&games[IDLE].world) == world_hash(&games[SATURATED].world), "the two games differ");
    double medians[CONDITIONS];
    for (int i = 0; i < CONDITIONS; i++) {
        medians[i] = bench_median(games[i].times, BENCH_COUNT(games[i].times));
        frame_destroy(&games[i].frame);
        world_destroy(&games[i].world);
    }
    printf("median frame: %.3f ms idle, %.3f ms with %u background threads saturated: %+.1f%% (target: under 5%%)\n",
           medians[IDLE] / 1e6, medians[SATURATED] / 1e6, cpus, 100 * (medians[SATURATED] / medians[IDLE] - 1));
    ts_scheduler_destroy();
    return 0;
}
