/* Two physics worlds step at once on ts's workers, with no threads of their own. adapter.h is the part to copy; this
 * file is a toy engine that calls it as a real one does, and a game that uses the engine. */
#include "adapter.h"

/* ---- The engine, which knows nothing of ts. It enqueues either ranges or plain tasks. ---- */

enum { BALLS = 2000, HEIGHTS = 50, MAX_WORKERS = 64, MIN_RANGE = 64 };

typedef struct World {
    void *(*enqueue_range)(EngineTask *task, int count, int min_range, void *context, void *user);
    void *(*enqueue_plain)(void (*task)(void *context), void *context, void *user);
    void (*finish)(void *handle, void *user);
    void *user;
    int workers;
    void (*on_bounce)(const struct World *world, int ball); /* called from the tasks */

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
            world->on_bounce(world, i);
        }
    }
}

static void step_with_ranges(World *world)
{
    void *tree = world->enqueue_range(rebuild_tree, 1, 1, world, world->user);
    world->finish(world->enqueue_range(drop_balls, BALLS, MIN_RANGE, world, world->user), world->user);
    world->finish(tree, world->user);
}

typedef struct Share {
    World *world;
    int worker;
} Share;

static void drop_share(void *context)
{
    const Share *share = context;
    const int workers = share->world->workers;
    drop_balls(BALLS * share->worker / workers, BALLS * (share->worker + 1) / workers, (uint32_t)share->worker,
               share->world);
}

static void step_with_plain_tasks(World *world)
{
    const int workers = world->workers;
    Share shares[MAX_WORKERS];
    void *handles[MAX_WORKERS];
    for (int i = 0; i < workers; i++) {
        shares[i] = (Share){world, i};
        handles[i] = world->enqueue_plain(drop_share, &shares[i], world->user);
    }
    rebuild_tree(0, 1, 0, world); /* the stepping thread works on the world too */
    for (int i = 0; i < workers; i++) {
        if (handles[i]) {
            world->finish(handles[i], world->user);
        }
    }
}

static void world_step(World *world)
{
    world->tree_age++;
    (world->enqueue_range ? step_with_ranges : step_with_plain_tasks)(world);
    for (int worker = 0; worker < world->workers; worker++) {
        world->bounces += world->bounces_by_worker[worker];
        world->bounces_by_worker[worker] = 0;
    }
}

/* ---- The game ---- */

enum { WORLDS = 2, FRAMES = 2 * HEIGHTS };

/* This passes on any thread, since the engine's tasks borrow what the node declared. */
static void on_bounce(const World *world, int ball) { TS_CHECK_WRITE(&world->heights[ball]); }

static void step(void *const objects[], void *arg)
{
    (void)arg;
    world_step(objects[0]);
}

int main(void)
{
    if (ts_scheduler_create(NULL) != TS_OK) {
        fprintf(stderr, "middleware: %s\n", ts_error_message());
        return EXIT_FAILURE;
    }
    const int workers = ts_worker_count() < MAX_WORKERS ? (int)ts_worker_count() : MAX_WORKERS;
    static Adapter adapters[WORLDS];
    adapters[0].workers = (unsigned)workers;
    static World worlds[WORLDS] = {
        {.enqueue_range = adapter_enqueue, .finish = adapter_finish, .user = &adapters[0], .on_bounce = on_bounce},
        {.enqueue_plain = adapter_enqueue_plain,
         .finish = adapter_finish_plain,
         .user = &adapters[1],
         .on_bounce = on_bounce},
    };
    ts_guarded *objects[WORLDS];
    ts_graph *frame = ts_graph_create(NULL);
    for (int i = 0; i < WORLDS; i++) {
        worlds[i].workers = workers;
        objects[i] = ts_guarded_adopt(&worlds[i], sizeof(World), &(ts_guarded_options){.name = "physics"});
        ts_graph_add(frame, TS_USES(TS_WRITE(objects[i])), step, NULL, NULL);
    }

    bool ok = ts_graph_compile(frame, NULL) == TS_OK;
    for (int i = 0; ok && i < FRAMES; i++) {
        ok = ts_graph_run(frame, NULL) == TS_OK;
    }

    ts_graph_destroy(frame);
    for (int i = 0; i < WORLDS; i++) {
        ts_guarded_destroy(objects[i]);
        ok = ok && worlds[i].bounces == BALLS * FRAMES / HEIGHTS && worlds[i].tree_age == 0;
    }
    printf("%d worlds, %d bounces in each: %s\n", WORLDS, worlds[0].bounces, ok ? "ok" : "FAILED");
    ts_scheduler_destroy();
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
