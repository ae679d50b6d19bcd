/* Taking turns on guarded objects. */
#include "micro/micro.h"

static ts_guarded *create_counter(void) { return REQUIRE(ts_guarded_create(sizeof(uint64_t), NULL)); }

static void check_count(void *const objects[], void *expected)
{
    bench_check(*(const uint64_t *)objects[0] == *(const uint64_t *)expected, "an access was lost, or ran twice");
}

/* The counter must have been incremented once for each item. */
static void destroy_counter(ts_guarded *counter, const micro_state *state)
{
    uint64_t expected = state->iterations * state->size;
    REQUIRE_OK(ts_access(TS_USES(TS_READ(counter)), check_count, &expected, NULL));
    ts_guarded_destroy(counter);
}

static void write_repeatedly(micro_state *state, ts_guarded *counter)
{
    while (micro_next(state)) {
        REQUIRE_OK(ts_access(TS_USES(TS_WRITE(counter)), micro_increment, NULL, NULL));
    }
}

MICRO(access, write, .counted = true)
{
    ts_guarded *counter = create_counter();
    write_repeatedly(state, counter);
    destroy_counter(counter, state);
}

MICRO(access, lent, .counted = true)
{
    ts_guarded *counter = create_counter();
    REQUIRE(ts_guard_write(counter));
    write_repeatedly(state, counter);
    ts_guard_end();
    destroy_counter(counter, state);
}

MICRO(access, read, .counted = true)
{
    ts_guarded *object = create_counter();
    while (micro_next(state)) {
        REQUIRE_OK(ts_access(TS_USES(TS_READ(object)), micro_empty_body, NULL, NULL));
    }
    ts_guarded_destroy(object);
}

MICRO(access, three_objects, .counted = true)
{
    const ts_use uses[] = {TS_WRITE(create_counter()), TS_READ(create_counter()), TS_READ(create_counter())};
    while (micro_next(state)) {
        REQUIRE_OK(ts_access(uses, BENCH_COUNT(uses), micro_increment, NULL, NULL));
    }
    destroy_counter(uses[0].object, state);
    ts_guarded_destroy(uses[1].object);
    ts_guarded_destroy(uses[2].object);
}

MICRO(access, guard, .counted = true)
{
    ts_guarded *counter = create_counter();
    while (micro_next(state)) {
        ++*(uint64_t *)REQUIRE(ts_guard_write(counter));
        ts_guard_end();
    }
    destroy_counter(counter, state);
}

/* They run in the order submitted, so joining the last joins them all. */
static void queue_once(ts_guarded *counter, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        REQUIRE_OK(ts_detach(ts_access_async(TS_USES(TS_WRITE(counter)), micro_increment, NULL, NULL)));
    }
    REQUIRE_OK(ts_join(ts_access_async(TS_USES(TS_WRITE(counter)), micro_increment, NULL, NULL)));
}

static void queue_writes(micro_state *state)
{
    ts_guarded *counter = create_counter();
    queue_once(counter, state->size); /* warms the pools */
    ts_guarded_destroy(counter);
    counter = create_counter();
    while (micro_next(state)) {
        queue_once(counter, state->size);
    }
    destroy_counter(counter, state);
}

MICRO(access, async_join, .in_task = true, .counted = true) { queue_writes(state); }

MICRO(access, async_queued, .sizes = {100}, .in_task = true, .counted = true) { queue_writes(state); }

MICRO(growth, queued_accesses, .sizes = {10000, 1000000}, .in_task = true, .workers = 1) { queue_writes(state); }
