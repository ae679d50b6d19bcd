/* What other work costs game_frame. In each part two games play the same frames and take turns: one on an idle pool,
 * and one beside the other work. */
#include "game_frame/systems.h"
#include "support/require.h"
#include "support/support.h"

#include <stdatomic.h>
#include <string.h>

enum { ENTITIES = 4000, ROUNDS = 12, FRAMES_PER_ROUND = 40, JOB_US = 100000, SLICE_US = 100 };
enum { ITEM_US = 10, CAP_MS = 50, CAPS_TO_GIVE_UP = ROUNDS * FRAMES_PER_ROUND / 20 + 1 };
enum { IDLE, SATURATED, CONDITIONS };

typedef struct game {
    World world;
    Frame frame;
    double times[ROUNDS * FRAMES_PER_ROUND];
    size_t played;
} game;

static void game_create(game *self, ts_priority priority)
{
    self->world = world_create(ENTITIES, false);
    self->frame.driver = DRIVER_GRAPH;
    add_all_systems(&self->frame, &self->world);
    self->frame.priority = priority;
    frame_prepare(&self->frame);
}

static void compare_and_destroy(game games[CONDITIONS])
{
    bench_check(world_hash(&games[IDLE].world) == world_hash(&games[SATURATED].world), "the two games differ");
    for (int i = 0; i < CONDITIONS; i++) {
        frame_destroy(&games[i].frame);
        world_destroy(&games[i].world);
    }
}

static void play_frame(game *self)
{
    const double start = bench_now_ns();
    frame_run(&self->frame, NULL);
    self->times[self->played++] = bench_now_ns() - start;
}

static void play_round(game *self)
{
    for (int i = 0; i < FRAMES_PER_ROUND; i++) {
        play_frame(self);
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

static void play_round_saturated(game *self)
{
    enum { MORE_THAN_ENOUGH = 1000 };
    ts_token *stop = REQUIRE(ts_token_create());
    ts_group *jobs = REQUIRE(ts_group_create(&(ts_group_options){.token = stop}));
    REQUIRE_OK(ts_group_launch_bulk(jobs, MORE_THAN_ENOUGH, long_job, NULL,
                                    &(ts_task_options){.affinity = TS_AFFINITY_BACKGROUND}));
    REQUIRE_OK(ts_sleep(TS_MILLISECONDS(2), NULL)); /* so that every background thread has started one */
    play_round(self);
    ts_token_cancel(stop);
    bench_check(ts_group_wait(jobs) == TS_CANCELLED, "the background pool ran out of jobs");
    ts_group_destroy(jobs);
    ts_token_release(stop);
}

/* The median frame while the background pool is saturated with 100 ms jobs. */
static void beside_background_pool(void)
{
    REQUIRE_OK(ts_scheduler_create(NULL));
    const unsigned cpus = ts_worker_count();
    ts_scheduler_destroy();
    REQUIRE_OK(ts_scheduler_create(&(ts_scheduler_config){.background_workers = cpus}));

    static game games[CONDITIONS];
    game_create(&games[IDLE], TS_PRIORITY_DEFAULT);
    game_create(&games[SATURATED], TS_PRIORITY_DEFAULT);
    for (int round = 0; round < ROUNDS; round++) {
        play_round(&games[IDLE]);
        play_round_saturated(&games[SATURATED]);
    }
    compare_and_destroy(games);
    double medians[CONDITIONS];
    for (int i = 0; i < CONDITIONS; i++) {
        medians[i] = bench_median(games[i].times, BENCH_COUNT(games[i].times));
    }
    printf("median frame: %.3f ms idle, %.3f ms with %u background threads saturated: %+.1f%% (target: under 5%%)\n",
           medians[IDLE] / 1e6, medians[SATURATED] / 1e6, cpus, 100 * (medians[SATURATED] / medians[IDLE] - 1));
    ts_scheduler_destroy();
}

typedef struct low_loop {
    _Atomic double deadline; /* the items stop then, which frees a frame that they hold up */
    atomic_size_t items_done;
} low_loop;

static void low_items(size_t begin, size_t end, unsigned slot, void *arg)
{
    low_loop *loop = arg;
    volatile uint64_t value = slot;
    for (; begin < end && bench_now_ns() < loop->deadline; begin++) {
        value = bench_work(value, ITEM_US * BENCH_STEPS_PER_US);
        loop->items_done++;
    }
}

static void extend_deadline(low_loop *loop) { loop->deadline = bench_now_ns() + CAP_MS * 1e6; }

/* Plays a round, or as many frames as are left. Returns false, at once, if a frame reaches the cap. */
static bool play_beside_low_loop(game *self, size_t *items_during_frames)
{
    enum { ITEMS_PER_WORKER = 2 * (FRAMES_PER_ROUND + 1) * CAP_MS * 1000 / ITEM_US }; /* twice the longest round */
    low_loop loop = {0};
    extend_deadline(&loop);
    ts_token *stop = REQUIRE(ts_token_create());
    ts_task *task = REQUIRE(ts_parallel_for_async((size_t)ITEMS_PER_WORKER * ts_worker_count(), low_items, &loop,
                                                  &(ts_parallel_options){.priority = TS_PRIORITY_LOW, .token = stop}));
    bench_sleep_us(2000); /* so that every worker has joined in */
    const size_t items_before = loop.items_done;
    bool in_time = bench_now_ns() < loop.deadline;
    for (int i = 0; i < FRAMES_PER_ROUND && in_time && self->played < BENCH_COUNT(self->times); i++) {
        extend_deadline(&loop);
        play_frame(self);
        in_time = bench_now_ns() < loop.deadline;
    }
    *items_during_frames += loop.items_done - items_before;
    ts_token_cancel(stop);
    loop.deadline = 0;
    const ts_status status = ts_join(task);
    bench_check(status == TS_OK || status == TS_CANCELLED, "the low loop failed");
    ts_token_release(stop);
    return in_time;
}

/* The 95th percentile of a high-priority frame, beside a low loop that would fill the pool. */
static void beside_low_loop(void)
{
    REQUIRE_OK(ts_scheduler_create(NULL));
    static game games[CONDITIONS];
    game_create(&games[IDLE], TS_PRIORITY_HIGH);
    game_create(&games[SATURATED], TS_PRIORITY_HIGH);
    size_t items = 0;
    int capped = 0;
    while (games[IDLE].played < BENCH_COUNT(games[IDLE].times) && capped < CAPS_TO_GIVE_UP) {
        capped += !play_beside_low_loop(&games[SATURATED], &items);
        while (games[IDLE].played < games[SATURATED].played) {
            play_frame(&games[IDLE]);
        }
    }
    compare_and_destroy(games);
    const size_t frames = games[IDLE].played;
    bench_check(frames > 0, "no frame was played");
    const double idle = bench_percentile(games[IDLE].times, frames, 95);
    const double busy = bench_percentile(games[SATURATED].times, frames, 95);
    printf("95th percentile of a high frame: %.3f ms idle, %.3f ms beside a low loop: %+.1f%% (target: under 15%%)\n",
           idle / 1e6, busy / 1e6, 100 * (busy / idle - 1));
    printf("  medians: %.3f and %.3f ms; %zu frames, %d at the cap of %d ms%s; %zu low items a frame\n",
           bench_median(games[IDLE].times, frames) / 1e6, bench_median(games[SATURATED].times, frames) / 1e6, frames,
           capped, CAP_MS, capped < CAPS_TO_GIVE_UP ? "" : ", so it gave up", items / frames);
    ts_scheduler_destroy();
}

int main(int argc, char **argv)
{
    const bool pool = argc == 1 || (argc == 2 && strcmp(argv[1], "pool") == 0);
    const bool loop = argc == 1 || (argc == 2 && strcmp(argv[1], "low_loop") == 0);
    if (!pool && !loop) {
        printf("Usage: %s [pool | low_loop]\n", argv[0]);
        return strcmp(argv[1], "--help") == 0 ? 0 : 1;
    }
    if (pool) {
        beside_background_pool();
    }
    if (loop) {
        beside_low_loop();
    }
    return 0;
}
