/* What scratch memory costs. The first case is the same loop as the next two, with none. */
#include "micro/micro.h"

enum { ITEMS = 1024, TILE_BYTES = 256, LARGE_BYTES = 4 << 20 };

static void take_for_chunk(size_t begin, size_t end, unsigned slot, void *size)
{
    (void)begin, (void)end, (void)slot;
    if (*(size_t *)size > 0) {
        REQUIRE(ts_scratch(*(size_t *)size));
    }
}

static void take_in_chunks(micro_state *state, size_t size)
{
    const ts_parallel_options options = {.balance = TS_BALANCE_SINGLE};
    while (micro_next(state)) {
        REQUIRE_OK(ts_parallel_for(state->size, take_for_chunk, &size, &options));
    }
}

MICRO(scratch, none_for_each_chunk, .sizes = {ITEMS}, .in_task = true, .workers = 1) { take_in_chunks(state, 0); }

MICRO(scratch, for_each_chunk, .sizes = {ITEMS}, .in_task = true, .counted = true, .workers = 1)
{
    take_in_chunks(state, TILE_BYTES);
}

MICRO(scratch, large_for_each_chunk, .sizes = {ITEMS}, .in_task = true, .workers = 1)
{
    take_in_chunks(state, LARGE_BYTES);
}

typedef struct taker {
    void *(*take)(size_t size);
    size_t count;
} taker;

static void take_repeatedly(void *const objects[], void *arg)
{
    (void)objects;
    const taker *self = arg;
    for (size_t i = 0; i < self->count; i++) {
        REQUIRE(self->take(TILE_BYTES));
    }
}

static void take_in_node(micro_state *state, taker self)
{
    ts_graph *graph = ts_graph_create(NULL);
    REQUIRE(ts_graph_add(graph, TS_NO_USES, take_repeatedly, &self, NULL));
    REQUIRE_OK(ts_graph_compile(graph, NULL));
    while (micro_next(state)) {
        REQUIRE_OK(ts_graph_run(graph, NULL));
    }
    ts_graph_destroy(graph);
}

MICRO(scratch, many_for_a_body, .sizes = {ITEMS}, .in_task = true, .counted = true)
{
    take_in_node(state, (taker){ts_scratch, state->size});
}

MICRO(scratch, many_for_a_run, .sizes = {ITEMS}, .in_task = true, .counted = true)
{
    take_in_node(state, (taker){ts_run_scratch, state->size});
}
