/* What a loop costs beyond its items. */
#include "micro/micro.h"

enum { ITEMS = 1024 };

static void empty_range(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)begin;
    (void)end;
    (void)slot;
    (void)arg;
}

static void loop_repeatedly(micro_state *state, size_t count, const ts_parallel_options *options)
{
    while (micro_next(state)) {
        REQUIRE_OK(ts_parallel_for(count, empty_range, NULL, options));
    }
}

MICRO(loop, guided, .in_task = true, .counted = true) { loop_repeatedly(state, ITEMS, NULL); }

MICRO(loop, guided_outside, .counted = true) { loop_repeatedly(state, ITEMS, NULL); }

MICRO(loop, chunk_per_item, .sizes = {ITEMS}, .in_task = true, .counted = true)
{
    loop_repeatedly(state, state->size, &(ts_parallel_options){.balance = TS_BALANCE_SINGLE});
}

MICRO(loop, async_join, .in_task = true, .counted = true)
{
    while (micro_next(state)) {
        REQUIRE_OK(ts_join(ts_parallel_for_async(ITEMS, empty_range, NULL, NULL)));
    }
}

MICRO(loop, invoke_two, .in_task = true, .counted = true)
{
    const ts_branch branches[] = {{micro_empty_task, NULL}, {micro_empty_task, NULL}};
    while (micro_next(state)) {
        REQUIRE_OK(ts_parallel_invoke(branches, BENCH_COUNT(branches), NULL));
    }
}
