/* Takes a serial game to ts, with audit writing the declarations. docs/learning.md has the whole story.
 *
 *   1. Link this with ts::audit, and run `learning uses.h`. The systems run in order, and audit writes what they share.
 *   2. Compile it again with -DLEARNED='"uses.h"'. The same systems now run side by side.
 *
 * Either way the graph must end with the same world as the plain loop. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ts/ts.h>

#ifdef LEARNED
#include LEARNED
#define USES(system) USES_##system
enum { LEARNING = false };
#else
#define USES(system) TS_NO_USES
static void create_learned_objects(void) {}
static void destroy_learned_objects(void) {}
enum { LEARNING = true };
#endif

/* ---- The game, which knows nothing of ts ---- */

enum { UNITS = 256, CELLS = 512, FRAMES = 20 };

typedef struct spark {
    struct spark *next;
    uint32_t x, life;
} spark;

static struct {
    uint32_t keys;
    struct {
        uint32_t x, speed, pose;
    } units[UNITS];
    uint32_t clouds[CELLS];
    spark *sparks;
    uint32_t picture, sound;
} world;

static uint32_t mix(uint32_t hash, uint32_t value) { return (hash ^ value) * 16777619U + (hash >> 15); }

static void input(void) { world.keys = mix(world.keys, 1); }

static void steer(void)
{
    for (size_t i = 0; i < UNITS; i++) {
        world.units[i].speed = mix(world.keys, world.units[i].x + (uint32_t)i) % 8;
    }
}

static void move(void)
{
    for (size_t i = 0; i < UNITS; i++) {
        world.units[i].x = (world.units[i].x + world.units[i].speed) % CELLS;
    }
}

static void animate(void)
{
    for (size_t i = 0; i < UNITS; i++) {
        world.units[i].pose = (world.units[i].pose + world.units[i].speed) % 60;
    }
}

static void weather(void)
{
    for (size_t i = 0; i < CELLS; i++) {
        world.clouds[i] = mix(world.clouds[i], world.clouds[(i + 1) % CELLS] + 1);
    }
}

static void age_sparks(uint32_t frames)
{
    for (spark **link = &world.sparks; *link;) {
        spark *old = *link;
        if (old->life > frames) {
            old->life -= frames;
            link = &old->next;
        } else {
            *link = old->next;
            free(old);
        }
    }
}

static void effects(void)
{
    age_sparks(1);
    spark *added = malloc(sizeof *added);
    if (added) {
        *added = (spark){world.sparks, world.keys % CELLS, 4};
        world.sparks = added;
    }
}

static void audio(void)
{
    for (size_t i = 0; i < UNITS; i++) {
        world.sound = mix(world.sound, world.units[i].x + world.clouds[i]);
    }
}

static void render(void)
{
    for (size_t i = 0; i < UNITS; i++) {
        world.picture = mix(world.picture, world.units[i].x + world.units[i].pose);
    }
    for (const spark *at = world.sparks; at; at = at->next) {
        world.picture = mix(world.picture, at->x + at->life);
    }
}

/* Returns a hash of all that the player has seen and heard. */
static uint32_t end_game(void)
{
    const uint32_t hash = mix(world.picture, world.sound);
    age_sparks(UINT32_MAX);
    memset(&world, 0, sizeof world);
    return hash;
}

static uint32_t play_serially(void)
{
    for (int frame = 0; frame < FRAMES; frame++) {
        input(), steer(), move(), animate(), weather(), effects(), audio(), render();
    }
    return end_game();
}

/* ---- The same systems as nodes ---- */

typedef void (*system_fn)(void);

static void call_system(void *const objects[], void *arg)
{
    (void)objects;
    (*(system_fn *)arg)();
}

#define ADD(graph, system) \
    ts_graph_add(graph, USES(system), call_system, &(system_fn){system}, \
                 &(ts_graph_node_options){.name = #system, .arg_size = sizeof(system_fn)})

static ts_graph *build_frame(void)
{
    ts_graph *frame = ts_graph_create(&(ts_graph_options){.name = "frame"});
    ADD(frame, input);
    ADD(frame, steer);
    ADD(frame, move);
    ADD(frame, animate);
    ADD(frame, weather);
    ADD(frame, effects);
    ADD(frame, audio);
    ADD(frame, render);
    return frame;
}

static bool write_uses(const ts_graph *frame, const char *path)
{
    FILE *file = path ? fopen(path, "w") : stdout;
    if (!file) {
        perror(path);
        return false;
    }
    const bool is_written = ts_audit_write_learned(frame, file) == TS_OK;
    return (!path || fclose(file) == 0) && is_written;
}

static bool play(ts_graph *frame, const char *path)
{
    const uint32_t expected = play_serially();
    if (ts_graph_compile(frame, &(ts_compile_options){.learn_uses = LEARNING}) != TS_OK) {
        puts(ts_error_message());
        return LEARNING && strstr(ts_error_message(), "not audited"); /* the right answer without ts::audit */
    }
    bool ok = true;
    for (int i = 0; ok && i < FRAMES; i++) {
        ok = ts_graph_run(frame, NULL) == TS_OK;
    }
    ok = ok && (!LEARNING || write_uses(frame, path));
    const uint32_t hash = end_game();
    fprintf(stderr, "serial %08lx, graph %08lx %s\n", (unsigned long)expected, (unsigned long)hash,
            ok ? "" : ts_error_message());
    return ok && hash == expected;
}

int main(int argc, char **argv)
{
    create_learned_objects();
    ts_graph *frame = build_frame();
    const bool ok = ts_scheduler_create(NULL) == TS_OK && play(frame, argc > 1 ? argv[1] : NULL);
    ts_graph_destroy(frame);
    destroy_learned_objects();
    ts_scheduler_destroy();
    return ok ? 0 : 1;
}
