/* The frame as a graph. Only `runs_in_flight` and the main loop differ between the two contenders. */
#include "overlap/game.h"
#include "support/require.h"

TS_DECLARE_GUARDED(game_state);
TS_DECLARE_GUARDED(game_screen);

TS_BODY(simulate, TS_OUT(game_state, world))
{
    game_simulate(world, *(const int *)ts_run_arg(), ((const game *)arg)->half_steps);
}

TS_BODY(extract, TS_IN(game_state, world), TS_OUT(game_state, snapshot)) { *snapshot = *world; }

TS_BODY(render, TS_IN(game_state, snapshot), TS_OUT(game_screen, screen))
{
    game_render(screen, snapshot, ((const game *)arg)->half_steps);
}

static void run_one_by_one(ts_graph *graph, int frames)
{
    for (int frame = 0; frame < frames; frame++) {
        REQUIRE_OK(ts_graph_run(graph, &(ts_run_options){.arg = &frame}));
    }
}

static ts_task *start_frame(ts_graph *graph, int frame)
{
    return REQUIRE(ts_graph_run_async(graph, &(ts_run_options){.arg = &frame, .arg_size = sizeof frame}));
}

static void run_overlapped(ts_graph *graph, int frames)
{
    ts_task *previous = start_frame(graph, 0);
    for (int frame = 1; frame < frames; frame++) {
        ts_task *next = start_frame(graph, frame);
        REQUIRE_OK(ts_join(previous));
        previous = next;
    }
    REQUIRE_OK(ts_join(previous));
}

static void play(game *self, unsigned runs_in_flight, void (*main_loop)(ts_graph *graph, int frames))
{
    const TS_GUARDED(game_state) world = TS_ADOPT(game_state, &self->world, NULL);
    const TS_GUARDED(game_state) snapshot = TS_CREATE(game_state, NULL);
    const TS_GUARDED(game_screen) screen = TS_ADOPT(game_screen, &self->screen, NULL);
    const ts_graph_node_options rendering = {.affinity = self->renders_on_main ? TS_AFFINITY_MAIN : TS_AFFINITY_ANY};

    ts_graph *graph = REQUIRE(ts_graph_create(NULL));
    ts_graph_add(graph, TS_CALL(simulate, world), self, NULL);
    ts_graph_add(graph, TS_CALL(extract, world, snapshot), NULL, NULL);
    ts_graph_add(graph, TS_CALL(render, snapshot, screen), self, &rendering);
    REQUIRE_OK(ts_graph_compile(graph, &(ts_compile_options){.runs_in_flight = runs_in_flight}));
    main_loop(graph, self->frames);

    ts_graph_destroy(graph);
    ts_guarded_destroy(world.object);
    ts_guarded_destroy(snapshot.object);
    ts_guarded_destroy(screen.object);
}

void play_one_in_flight(game *self) { play(self, 1, run_one_by_one); }

void play_two_in_flight(game *self) { play(self, 2, run_overlapped); }
