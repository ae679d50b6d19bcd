/* Two physics worlds step at once on ts's workers, with no threads of their own. adapter.h is the part
 * to copy; this file is a toy engine that calls it as a real one does, and a game that uses the engine. */
#include "adapter.h"

/* ---- The engine, which knows nothing of ts ---- */

enum { BALLS = 2000, HEIGHTS = 50, MAX_WORKERS = 64, MIN_RANGE = 64 };

typedef struct World {
    void *(*enqueue)(EngineTask *task, int count, int min_range, void *context, void *user);
    void (*finish)(void *handle, void *user);
    void *user;

    int heights[BALLS];
    int bounces_by_worker[MAX_WORKERS];
    int bounces;
    int tree_age;
} World;

static void rebuild_tree(int begin, int end, uint32_t worker, void *context)
{
    (void)begin, (void)end, (void)worker;
    ((World *)context)->tree_age = 0;
}

static void drop_balls(int begin, int end, uint32_t worker, void *context)
{
    World *world = context;
    for (int i = begin; i < end; i++) {
        if (--world->heights[i] < 0) {
            world->heights[i] = HEIGHTS - 1;
            world->bounces_by_worker[worker]++;
        }
    }
}

static void world_step(World *world)
{
    world->tree_age++;
    void *tree = world->enqueue(rebuild_tree, 1, 1, world, world->user);
    world->finish(world->enqueue(drop_balls, BALLS, MIN_RANGE, world, world->user), world->user);
    for (int worker = 0; worker < MAX_WORKERS; worker++) {
        world->bounces += world->bounces_by_worker[worker];
        world->bounces_by_worker[worker] = 0;
    }
    world->finish(tree, world->user);
}

/* ---- The game ---- */

enum { WORLDS = 2, FRAMES = 2 * HEIGHTS };

/* The engine's tasks hold no grant, so the object stands for the world and does not contain it. */
static void step(void *const objects[], void *world)
{
    (void)objects;
    world_step(world);
}

int main(void)
{
    if (ts_scheduler_create(NULL) != TS_OK) {
        fprintf(stderr, "middleware: %s\n", ts_error_message());
        return EXIT_FAILURE;
    }
    static World worlds[WORLDS];
    Adapter adapters[WORLDS];
    ts_guarded *objects[WORLDS];
    ts_graph *frame = ts_graph_create(NULL);
    for (int i = 0; i < WORLDS; i++) {
        adapters[i] = (Adapter){.workers = ts_worker_count() < MAX_WORKERS ? ts_worker_count() : MAX_WORKERS};
        worlds[i] = (World){.enqueue = adapter_enqueue, .finish = adapter_finish, .user = &adapters[i]};
        objects[i] = ts_guarded_create(0, &(ts_guarded_options){.name = "physics"});
        ts_graph_add(frame, TS_USES(TS_WRITE(objects[i])), step, &worlds[i], NULL);
    }

    bool ok = ts_graph_compile(frame, NULL) == TS_OK;
    for (int i = 0; ok && i < FRAMES; i++) {
        ok = ts_graph_run(frame, NULL) == TS_OK;
    }

    ts_graph_destroy(frame);
    for (int i = 0; i < WORLDS; i++) {
        ok = ok && worlds[i].bounces == BALLS * FRAMES / HEIGHTS && worlds[i].tree_age == 0;
        ts_guarded_destroy(objects[i]);
        ts_signal_release(adapters[i].latest);
    }
    printf("%d worlds, %d bounces in each: %s\n", WORLDS, worlds[0].bounces, ok ? "ok" : "FAILED");
    ts_scheduler_destroy();
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
