/* A game's frame, run in parallel from nothing but what its systems declare.
 *
 * Four copies of the game are played: serially, as a graph, as tasks, and as a graph whose frames overlap. They must
 * end up identical, bit for bit, and the last must save in mid-game what the first had then. Two copies of an
 * optimised game, which stages its transforms and draws, must match each other.
 * Then the graphs are traced, to show what bounds the frame.
 * Start reading at gameplay.c for the systems, and at frame.c, save.c and tracing.c for the ts calls. */
#include "options.h"
#include "require.h"
#include "save.h"
#include "systems.h"
#include "tracing.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

/* The games take turns in blocks: short, so that a slow spell of the machine hits all of them, but
 * long enough that most frames find their own world in the cache. */
enum { BLOCK_FRAMES = 10 };

enum { SERIAL, GRAPH, TASKS, OVERLAPPED, STAGED_SERIAL, STAGED_GRAPH, GAMES };

typedef struct Game Game;
struct Game {
    const char *name;
    const Game *baseline; /* whose hash and draws it must match, and whose time it is compared with */
    bool staged;
    World world;
    Frame frame;
    double *milliseconds; /* for each frame */
    uint32_t *draws;      /* likewise */
    double median, p95;
    uint64_t hash;
    uint64_t halfway_hash; /* of a serial game's world, or of an overlapped game's save */
    ts_task *saving;
};

static void game_create(Game *game, const Options *options)
{
    game->milliseconds = calloc(options->frames, sizeof *game->milliseconds);
    game->draws = calloc(options->frames, sizeof *game->draws);
    if (!game->milliseconds || !game->draws) {
        fprintf(stderr, "game_frame: no memory for the records of %" PRIu32 " frames\n", options->frames);
        _Exit(EXIT_FAILURE);
    }
    game->world = world_create(options->entities, game->staged);
    add_all_systems(&game->frame, &game->world);
    frame_prepare(&game->frame);
}

static void game_destroy(Game *game)
{
    frame_destroy(&game->frame);
    world_destroy(&game->world);
    free(game->milliseconds);
    free(game->draws);
}

TS_BODY(count_draws, TS_IN(Gpu, gpu)) { *(uint32_t *)arg = gpu->draws; }

static uint32_t halfway_frame(uint32_t frames) { return frames / 2; }

static void note_halfway(Game *game)
{
    if (game->frame.driver == DRIVER_SERIAL) {
        game->halfway_hash = world_hash(&game->world);
    } else if (game->frame.driver == DRIVER_OVERLAPPED) {
        game->saving = save_start(&game->world);
    }
}

static double milliseconds_since(uint64_t start) { return (double)(ts_now() - start) / 1e6; }

static void play_block(Game *game, uint32_t first, uint32_t frames)
{
    for (uint32_t i = first; i < first + BLOCK_FRAMES && i < frames; i++) {
        const uint64_t start = ts_now();
        frame_run(&game->frame, &game->draws[i]);
        game->milliseconds[i] = milliseconds_since(start);
        if (game->frame.driver != DRIVER_OVERLAPPED) {
            require(ts_access(TS_CALL(count_draws, game->world.gpu), &game->draws[i], NULL) == TS_OK);
        }
        if (i == halfway_frame(frames)) {
            note_halfway(game);
        }
    }
    /* An overlapped block's first call had no frame to wait for, so this wait counts in its place. */
    const uint64_t start = ts_now();
    frame_finish(&game->frame);
    game->milliseconds[first] += milliseconds_since(start);
}

static int ascending(const void *a, const void *b)
{
    const double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

static void game_finish(Game *game, uint32_t frames)
{
    qsort(game->milliseconds, frames, sizeof *game->milliseconds, ascending);
    game->median = game->milliseconds[frames / 2];
    game->p95 = game->milliseconds[frames * 95 / 100];
    game->hash = world_hash(&game->world);
    if (game->saving) {
        const Save save = save_finish(game->saving);
        game->halfway_hash = world_hash_of_bytes(save.bytes, save.size);
        free(save.bytes);
    }
}

TS_BODY(print_story, TS_IN(Score, score), TS_IN(Gpu, gpu), TS_IN(Terrain, terrain), TS_IN(Routes, routes))
{
    printf("%" PRIu32 " respawns, %" PRIu32 " draws in the last frame\n", score->deaths, gpu->draws);
    printf("tile loads: %" PRIu32 " completed, %" PRIu32 " cancelled; route queries: %" PRIu32 " completed, %" PRIu32
           " cancelled\n",
           terrain->loads.completed, terrain->loads.cancelled, routes->queries.completed, routes->queries.cancelled);
}

static bool draws_match(const Game *game, uint32_t frames)
{
    for (uint32_t i = 0; i < frames; i++) {
        if (game->draws[i] != game->baseline->draws[i]) {
            printf("MISMATCH: %" PRIu32 " draws in frame %" PRIu32 ", not %" PRIu32 "\n", game->draws[i], i,
                   game->baseline->draws[i]);
            return false;
        }
    }
    return true;
}

static bool save_matches(const Game *game, uint32_t frames)
{
    const bool matches = game->halfway_hash == game->baseline->halfway_hash;
    printf("\nThe %s game saved after frame %" PRIu32 ": %016" PRIx64 ", %s\n", game->name, halfway_frame(frames),
           game->halfway_hash, matches ? "as the serial game was then." : "MISMATCH");
    return matches;
}

/* Returns whether every game matches its baseline. */
static bool report(const Game games[GAMES], uint32_t frames)
{
    const World *world = &games[SERIAL].world;
    require(ts_access(TS_CALL(print_story, world->score, world->gpu, world->terrain, world->routes), NULL, NULL) ==
            TS_OK);

    bool same = true;
    printf("\n%-14s %10s %10s %9s   %s\n", "", "median ms", "p95 ms", "speed-up", "world hash");
    for (const Game *game = games; game < games + GAMES; game++) {
        const bool matches = game->hash == game->baseline->hash;
        printf("%-14s %10.3f %10.3f %8.2fx   %016" PRIx64 "%s\n", game->name, game->median, game->p95,
               game->baseline->median / game->median, game->hash, matches ? "" : "  MISMATCH");
        same = draws_match(game, frames) && matches && same;
    }
    same = save_matches(&games[OVERLAPPED], frames) && same;
    puts(same ? "Every hash equals the serial one, and so does every frame's number of draws."
              : "FAILED: a game differs from its serial run.");
    return same;
}

static bool write_dot(const ts_graph *graph, const char *path)
{
    FILE *file = fopen(path, "w");
    const bool written = file && ts_graph_write_dot(graph, file) == TS_OK;
    if (!file || fclose(file) != 0 || !written) {
        fprintf(stderr, "game_frame: cannot write \"%s\": %s\n", path, strerror(errno));
        return false;
    }
    return true;
}

static bool compare(Game games[GAMES], const Options *options)
{
    printf("%zu systems, %" PRIu32 " entities, %" PRIu32 " frames, workers: %u, safety checks %s\n",
           games[SERIAL].frame.count, options->entities, options->frames, options->workerless ? 0 : ts_worker_count(),
           TS_SAFETY_CHECKS ? "on" : "off");
    for (uint32_t first = 0; first < options->frames; first += BLOCK_FRAMES) {
        for (size_t i = 0; i < GAMES; i++) {
            play_block(&games[i], first, options->frames);
        }
    }
    for (size_t i = 0; i < GAMES; i++) {
        game_finish(&games[i], options->frames);
    }
    return report(games, options->frames);
}

/* Plays one graph on a scheduler of its own, so that all traces are taken alike. */
static ts_trace_report *trace_game(Driver driver, bool staged, const ts_scheduler_config *config,
                                   const ts_trace_report *one_worker, const Options *options)
{
    static Game game;
    game = (Game){.staged = staged, .frame.driver = driver};
    require(ts_scheduler_create(config) == TS_OK);
    game_create(&game, options);
    ts_trace_report *findings = trace_frames(&game.frame, options->frames, one_worker);
    game_destroy(&game);
    ts_scheduler_destroy();
    return findings;
}

static bool explain(const ts_scheduler_config *config, const Options *options)
{
    const ts_scheduler_config alone = {.workers = 1, .single_threaded = options->workerless};
    ts_trace_report *one_worker = trace_game(DRIVER_GRAPH, false, &alone, NULL, options);
    ts_trace_report *plain = trace_game(DRIVER_GRAPH, false, config, one_worker, options);
    ts_trace_report *staged = trace_game(DRIVER_GRAPH, true, config, NULL, options);
    ts_trace_report *overlapped = trace_game(DRIVER_OVERLAPPED, false, config, NULL, options);
    print_findings(plain, staged, overlapped);
    const bool saved = save_report(plain, TS_FORMAT_HTML, options->report_path) &&
                       save_report(plain, TS_FORMAT_CHROME_JSON, options->perfetto_path);
    ts_trace_report_destroy(one_worker);
    ts_trace_report_destroy(plain);
    ts_trace_report_destroy(staged);
    ts_trace_report_destroy(overlapped);
    return saved;
}

int main(int argc, char **argv)
{
    const Options options = options_parse(argc, argv);
    const ts_scheduler_config config = {.workers = options.workers, .single_threaded = options.workerless};
    require(ts_scheduler_create(&config) == TS_OK);

    static Game games[GAMES] = {
        [SERIAL] = {.name = "serial", .baseline = &games[SERIAL], .frame.driver = DRIVER_SERIAL},
        [GRAPH] = {.name = "graph", .baseline = &games[SERIAL], .frame.driver = DRIVER_GRAPH},
        [TASKS] = {.name = "tasks", .baseline = &games[SERIAL], .frame.driver = DRIVER_TASKS},
        [OVERLAPPED] = {.name = "overlapped", .baseline = &games[SERIAL], .frame.driver = DRIVER_OVERLAPPED},
        [STAGED_SERIAL] = {.name = "staged serial",
                           .baseline = &games[STAGED_SERIAL],
                           .staged = true,
                           .frame.driver = DRIVER_SERIAL},
        [STAGED_GRAPH] = {.name = "staged graph",
                          .baseline = &games[STAGED_SERIAL],
                          .staged = true,
                          .frame.driver = DRIVER_GRAPH},
    };
    for (size_t i = 0; i < GAMES; i++) {
        game_create(&games[i], &options);
    }

    const bool ready = !options.dot_path || write_dot(games[GRAPH].frame.graph, options.dot_path);
    const bool passed = ready && compare(games, &options);

    for (size_t i = 0; i < GAMES; i++) {
        game_destroy(&games[i]);
    }
    ts_scheduler_destroy();
    return passed && explain(&config, &options) ? EXIT_SUCCESS : EXIT_FAILURE;
}
