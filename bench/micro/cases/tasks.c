/* Launching, joining and waking. */
#include "micro/micro.h"

static void add_one(void *count) { ++*(uint64_t *)count; }

static void launch_and_join(micro_state *state)
{
    uint64_t count = 0;
    while (micro_next(state)) {
        REQUIRE_OK(ts_join(ts_launch(add_one, &count, NULL)));
    }
    bench_check(count == state->iterations, "a task was lost, or ran twice");
}

MICRO(task, launch_join, .in_task = true, .counted = true) { launch_and_join(state); }

MICRO(task, launch_join_outside, .counted = true) { launch_and_join(state); }

static void return_successor(void *arg) { *(uint64_t *)ts_result(sizeof(uint64_t)) = *(const uint64_t *)arg + 1; }

MICRO(task, arg_and_result, .in_task = true, .counted = true)
{
    uint64_t value = 0;
    const ts_task_options options = {.arg_size = sizeof value, .result_size = sizeof value};
    while (micro_next(state)) {
        REQUIRE_OK(ts_join_result(ts_launch(return_successor, &value, &options), &value, sizeof value));
    }
    bench_check(value == state->iterations, "a result was lost");
}

MICRO(task, yield_to_nothing, .in_task = true, .counted = true)
{
    while (micro_next(state)) {
        ts_yield();
    }
}

static void fill_once(ts_group *group, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        REQUIRE_OK(ts_group_launch(group, micro_empty_task, NULL, NULL));
    }
    REQUIRE_OK(ts_group_wait(group));
}

static void fill_and_wait(micro_state *state)
{
    ts_group *group = REQUIRE(ts_group_create(NULL));
    fill_once(group, state->size); /* warms the pools */
    while (micro_next(state)) {
        fill_once(group, state->size);
    }
    ts_group_destroy(group);
}

MICRO(group, launch, .sizes = {100}, .in_task = true, .counted = true) { fill_and_wait(state); }

/* The only worker is the one launching, so every task is queued before the first one runs. */
MICRO(growth, queued_tasks, .sizes = {10000, 1000000}, .in_task = true, .workers = 1) { fill_and_wait(state); }

static void empty_member(size_t index, void *arg)
{
    (void)index;
    (void)arg;
}

MICRO(group, launch_bulk, .sizes = {1000}, .in_task = true, .counted = true)
{
    ts_group *group = REQUIRE(ts_group_create(NULL));
    while (micro_next(state)) {
        REQUIRE_OK(ts_group_launch_bulk(group, state->size, empty_member, NULL, NULL));
        REQUIRE_OK(ts_group_wait(group));
    }
    ts_group_destroy(group);
}

typedef struct rally {
    ts_signal *ping, *pong;
    uint64_t returns;
} rally;

static void consume(ts_signal *signal)
{
    REQUIRE_OK(ts_signal_wait(signal));
    ts_signal_reset(signal);
}

static void return_pings(void *arg)
{
    const rally *game = arg;
    for (uint64_t i = 0; i < game->returns; i++) {
        consume(game->ping);
        ts_signal_trigger(game->pong);
    }
}

/* Two suspensions and two wakes. */
MICRO(signal, round_trip, .in_task = true, .counted = true)
{
    rally game = {REQUIRE(ts_signal_create(NULL)), REQUIRE(ts_signal_create(NULL)), state->iterations};
    ts_task *partner = REQUIRE(ts_launch(return_pings, &game, NULL));
    while (micro_next(state)) {
        ts_signal_trigger(game.ping);
        consume(game.pong);
    }
    REQUIRE_OK(ts_join(partner));
    ts_signal_release(game.ping);
    ts_signal_release(game.pong);
}
