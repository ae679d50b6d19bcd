/* TS_CHECK_*, beside the lock that it replaces. Time these in a checked build. */
#include "micro/micro.h"

#include <pthread.h>

/* The runner's own step would be a good part of a single check. */
enum { BATCH = 64 };

static void check_repeatedly(micro_state *state, const void *pointer)
{
    while (micro_next(state)) {
        for (int i = 0; i < BATCH; i++) {
            TS_CHECK_READ(pointer);
        }
    }
}

static void check_value(void *const objects[], void *state) { check_repeatedly(state, objects[0]); }

static void check_block(void *const objects[], void *state) { check_repeatedly(state, *(void **)objects[0]); }

static void time_in_access(micro_state *state, ts_body_fn fn)
{
    uint64_t block[8] = {0};
    const void *pointer = block;
    ts_guarded *object =
        REQUIRE(ts_guarded_create(sizeof pointer, &(ts_guarded_options){.initial = (const void *)&pointer}));
    REQUIRE_OK(ts_guarded_register_block(object, block, sizeof block));
    REQUIRE_OK(ts_join(ts_access_async(TS_USES(TS_READ(object)), fn, state, NULL)));
    ts_guarded_destroy(object);
}

MICRO(check, held, .sizes = {BATCH}, .in_task = true) { time_in_access(state, check_value); }

MICRO(check, held_block, .sizes = {BATCH}, .in_task = true) { time_in_access(state, check_block); }

static void check_in_turn(void *const objects[], void *arg)
{
    micro_state *state = arg;
    while (micro_next(state)) {
        for (int i = 0; i < BATCH / 4; i++) {
            TS_CHECK_READ(objects[0]);
            TS_CHECK_WRITE(objects[1]);
            TS_CHECK_READ(objects[2]);
            TS_CHECK_READ(objects[3]);
        }
    }
}

MICRO(check, four_held, .sizes = {BATCH}, .in_task = true)
{
    ts_use uses[4];
    for (size_t i = 0; i < BENCH_COUNT(uses); i++) {
        uses[i] = TS_WRITE(REQUIRE(ts_guarded_create(sizeof(uint64_t), NULL)));
    }
    REQUIRE_OK(ts_access(uses, BENCH_COUNT(uses), check_in_turn, state, NULL));
    for (size_t i = 0; i < BENCH_COUNT(uses); i++) {
        ts_guarded_destroy(uses[i].object);
    }
}

MICRO(check, unguarded, .sizes = {BATCH}, .in_task = true) { check_repeatedly(state, state); }

MICRO(check, mutex, .sizes = {BATCH}, .in_task = true)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    while (micro_next(state)) {
        for (int i = 0; i < BATCH; i++) {
            pthread_mutex_lock(&mutex);
            pthread_mutex_unlock(&mutex);
        }
    }
}
