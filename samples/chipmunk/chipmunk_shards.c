/* A real physics engine that is not thread-safe. Each Chipmunk2D space is a guarded shard. Gameplay reads
 * last frame's poses from a Versioned and stages kicks into each shard's Deferred, so it holds no shard,
 * and the shards step side by side.
 *
 * The same game runs in a plain loop without ts, and every frame's poses must match bit for bit.
 *
 *     chipmunk_shards [FRAMES] */
#include <chipmunk/chipmunk.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ts/deferred.h>
#include <ts/ts.h>
#include <ts/versioned.h>

enum { SHARDS = 16, COLUMNS = 15, BALLS = COLUMNS * 14, WALLS = 4, KICKS = 4, BLOCK_FRAMES = 10, MOST_FRAMES = 10000 };

#define TIME_STEP (1.0 / 60)
#define SIDE 18.0

static void require(bool succeeded)
{
    if (!succeeded) {
        fprintf(stderr, "chipmunk_shards: %s\n", ts_error_message());
        _Exit(EXIT_FAILURE);
    }
}

/* ---- The game, which knows nothing of threads ---- */

typedef struct Shard {
    int index;
    cpSpace *space;
    cpBody *balls[BALLS];
    cpShape *shapes[BALLS + WALLS];
} Shard;

typedef struct ShardPoses {
    struct {
        cpVect position;
        cpFloat angle;
    } of[BALLS];
} ShardPoses;

typedef struct Poses {
    ShardPoses shard[SHARDS];
} Poses;

typedef struct Kick {
    int ball;
    cpVect impulse;
} Kick;

static void shard_init(Shard *shard, int index)
{
    static const cpVect corners[WALLS] = {{0, 0}, {SIDE, 0}, {SIDE, 2 * SIDE}, {0, 2 * SIDE}};
    shard->index = index;
    shard->space = cpSpaceNew();
    cpSpaceSetGravity(shard->space, cpv(0, -10));
    for (int i = 0; i < BALLS; i++) {
        const int row = i / COLUMNS;
        const cpFloat radius = 0.45 + 0.02 * ((i + index) % 5);
        shard->balls[i] = cpSpaceAddBody(shard->space, cpBodyNew(1, cpMomentForCircle(1, 0, radius, cpvzero)));
        cpBodySetPosition(shard->balls[i], cpv(1.2 + 1.08 * (i % COLUMNS) + 0.5 * (row % 2), 1 + 0.95 * row));
        shard->shapes[i] = cpCircleShapeNew(shard->balls[i], radius, cpvzero);
    }
    for (int i = 0; i < WALLS; i++) {
        cpBody *ground = cpSpaceGetStaticBody(shard->space);
        shard->shapes[BALLS + i] = cpSegmentShapeNew(ground, corners[i], corners[(i + 1) % WALLS], 0.5);
    }
    for (int i = 0; i < BALLS + WALLS; i++) {
        cpShapeSetFriction(cpSpaceAddShape(shard->space, shard->shapes[i]), 0.6);
    }
}

static void shard_destroy(void *value)
{
    const Shard *shard = value;
    cpSpaceFree(shard->space);
    for (int i = 0; i < BALLS + WALLS; i++) {
        cpShapeFree(shard->shapes[i]);
    }
    for (int i = 0; i < BALLS; i++) {
        cpBodyFree(shard->balls[i]);
    }
}

static void shard_kick(Shard *shard, const Kick *kick)
{
    cpBodyApplyImpulseAtLocalPoint(shard->balls[kick->ball], kick->impulse, cpvzero);
}

static void shard_step(Shard *shard, ShardPoses *poses)
{
    cpSpaceStep(shard->space, TIME_STEP);
    for (int i = 0; i < BALLS; i++) {
        poses->of[i].position = cpBodyGetPosition(shard->balls[i]);
        poses->of[i].angle = cpBodyGetAngle(shard->balls[i]);
    }
}

/* Kicks a ball towards its twin in the next shard, so that every shard depends on all the others. */
static Kick choose_kick(const Poses *poses, int frame, int shard, int number)
{
    const int ball = (frame * 31 + number * 53 + shard * 7) % BALLS;
    const cpVect own = poses->shard[shard].of[ball].position;
    const cpVect twin = poses->shard[(shard + 1) % SHARDS].of[ball].position;
    return (Kick){ball, cpvadd(cpvclamp(cpvsub(twin, own), 3), cpv(0, 2))};
}

/* ---- As a plain loop ---- */

typedef struct SerialGame {
    Shard shards[SHARDS];
    Poses poses;
} SerialGame;

static void serial_frame(SerialGame *game, int frame)
{
    for (int shard = 0; shard < SHARDS; shard++) {
        for (int i = 0; i < KICKS; i++) {
            const Kick kick = choose_kick(&game->poses, frame, shard, i);
            shard_kick(&game->shards[shard], &kick);
        }
    }
    for (int shard = 0; shard < SHARDS; shard++) {
        shard_step(&game->shards[shard], &game->poses.shard[shard]);
    }
}

/* ---- As a graph ---- */

TS_DECLARE_GUARDED(Shard);
TS_DECLARE_STAGED(Shard);
TS_DECLARE_GUARDED(Poses);
TS_DECLARE_STAGED(Poses);

typedef struct PoseUpdate {
    int shard;
    ShardPoses poses;
} PoseUpdate;

TS_COMMAND(apply_kick, TS_OUT(Shard, shard), TS_IN(Kick, kick)) { shard_kick(shard, kick); }
TS_COMMAND(set_poses, TS_OUT(Poses, poses), TS_IN(PoseUpdate, update)) { poses->shard[update->shard] = update->poses; }

typedef struct Port {
    TS_GUARDED(Shard) shard;
    TS_DEFERRED(Shard) inputs;
    TS_RECORDER(Shard) kicks;
    TS_RECORDER(Poses) poses;
} Port;

typedef struct GraphGame {
    Port ports[SHARDS];
    TS_VERSIONED(Poses) poses;
    ts_graph *graph;
    int frame;
} GraphGame;

static void play(void *const objects[], void *arg)
{
    const Poses *poses = objects[0];
    const GraphGame *game = arg;
    for (int shard = 0; shard < SHARDS; shard++) {
        for (int i = 0; i < KICKS; i++) {
            const Kick kick = choose_kick(poses, game->frame, shard, i);
            require(TS_STAGE(apply_kick, game->ports[shard].kicks, &kick, NULL) == TS_OK);
        }
    }
}

/* It has a recorder for each shard, so its uses are a list made at run time. */
static void add_gameplay(GraphGame *game)
{
    ts_use uses[1 + SHARDS] = {TS_READ(TS_FRONT(Poses, game->poses).object)};
    for (int i = 0; i < SHARDS; i++) {
        uses[1 + i] = TS_STAGES(game->ports[i].kicks.recorder);
    }
    ts_graph_add(game->graph, uses, 1 + SHARDS, play, game, NULL);
}

TS_BODY(step, TS_COMMITTER(Shard, inputs), TS_OUT(Shard, shard), TS_STAGER(Poses, poses))
{
    require(ts_deferred_commit(inputs.deferred, NULL) == TS_OK);
    PoseUpdate *update = TS_STAGE_BEGIN(set_poses, poses, NULL);
    require(update != NULL);
    update->shard = shard->index;
    shard_step(shard, &update->poses);
    ts_stage_end(update);
}

static Port port_create(int index, TS_VERSIONED(Poses) poses)
{
    Shard shard;
    shard_init(&shard, index);
    Port port = {.poses = TS_VERSIONED_CREATE_RECORDER(Poses, poses, NULL)};
    port.shard = TS_CREATE(Shard, &(ts_guarded_options){.name = "shard", .initial = &shard, .destroy = shard_destroy});
    port.inputs = TS_DEFERRED_CREATE(Shard, port.shard, NULL);
    port.kicks = TS_DEFERRED_CREATE_RECORDER(Shard, port.inputs, NULL);
    require(port.poses.recorder && port.kicks.recorder);
    return port;
}

static void graph_game_init(GraphGame *game)
{
    game->poses = TS_VERSIONED_CREATE(Poses, &(ts_versioned_options){.name = "poses", .resync = TS_RESYNC_OVERWRITE});
    for (int i = 0; i < SHARDS; i++) {
        game->ports[i] = port_create(i, game->poses);
    }
    game->graph = ts_graph_create(NULL);
    add_gameplay(game);
    for (const Port *port = game->ports; port < game->ports + SHARDS; port++) {
        ts_graph_add(game->graph, TS_CALL(step, port->inputs, port->shard, port->poses), NULL, NULL);
    }
    ts_graph_add_publish(game->graph, game->poses.versioned, NULL);
    require(ts_graph_compile(game->graph, &(ts_compile_options){.declared_order_is_intent = true}) == TS_OK);
}

static void graph_game_destroy(const GraphGame *game)
{
    ts_graph_destroy(game->graph);
    for (const Port *port = game->ports; port < game->ports + SHARDS; port++) {
        ts_recorder_destroy(port->kicks.recorder);
        ts_recorder_destroy(port->poses.recorder);
        ts_deferred_destroy(port->inputs.deferred);
        ts_guarded_destroy(port->shard.object);
    }
    ts_versioned_destroy(game->poses.versioned);
}

/* ---- Comparing the two ---- */

TS_BODY(compare, TS_IN(Poses, poses))
{
    /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): the very bits must match. */
    ts_fail(memcmp(poses, arg, sizeof *poses) == 0 ? TS_OK : TS_FAILED);
}

/* The games take turns, so that a slow spell of the machine hits both. Returns the block's speed-up. */
static double play_block(SerialGame *serial, GraphGame *game, int frames, int *mismatches)
{
    static Poses expected[BLOCK_FRAMES];
    uint64_t serial_ns = 0, graph_ns = 0;
    for (int i = 0; i < frames; i++) {
        const uint64_t start = ts_now();
        serial_frame(serial, game->frame + i);
        serial_ns += ts_now() - start;
        expected[i] = serial->poses;
    }
    for (int i = 0; i < frames; i++, game->frame++) {
        const uint64_t start = ts_now();
        require(ts_graph_run(game->graph, NULL) == TS_OK);
        graph_ns += ts_now() - start;
        *mismatches += ts_access(TS_CALL(compare, TS_FRONT(Poses, game->poses)), &expected[i], NULL) != TS_OK;
    }
    return (double)serial_ns / (double)graph_ns;
}

static int by_value(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

int main(int argc, char **argv)
{
    char *rest = NULL;
    const long frames = argc > 1 ? strtol(argv[1], &rest, 10) : 300;
    if (argc > 2 || (rest && *rest) || frames < 1 || frames > MOST_FRAMES) {
        fprintf(stderr, "Usage: chipmunk_shards [FRAMES], with 1 to %d frames\n", MOST_FRAMES);
        return 2;
    }
    require(ts_scheduler_create(NULL) == TS_OK);
    static SerialGame serial;
    static GraphGame game;
    for (int i = 0; i < SHARDS; i++) {
        shard_init(&serial.shards[i], i);
    }
    graph_game_init(&game);

    static double speed_ups[MOST_FRAMES / BLOCK_FRAMES];
    size_t blocks = 0;
    int mismatches = 0;
    for (long left = frames; left > 0; left -= BLOCK_FRAMES) {
        speed_ups[blocks++] = play_block(&serial, &game, left < BLOCK_FRAMES ? (int)left : BLOCK_FRAMES, &mismatches);
    }
    qsort(speed_ups, blocks, sizeof *speed_ups, by_value);
    printf("%d spaces of %d balls, %ld frames, workers: %u\n", SHARDS, BALLS, frames, ts_worker_count());
    printf("median speed-up over the plain loop: %.2fx\n", speed_ups[blocks / 2]);
    printf("frames whose poses differ: %d: %s\n", mismatches, mismatches == 0 ? "ok" : "FAILED");

    graph_game_destroy(&game);
    for (int i = 0; i < SHARDS; i++) {
        shard_destroy(&serial.shards[i]);
    }
    ts_scheduler_destroy();
    return mismatches == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
