/* Plug-ins that add nodes by phase and are reloaded between frames, with a trace running.
 *
 * The host owns every object, so state outlasts the code that works on it. To replace a plug-in it loads the new one
 * beside the old, builds the frame again, and unloads whichever is no longer in it. So a bad version costs nothing.
 *
 *     plug_in_host [FOLDER_OF_THE_PLUG_INS]
 *
 * It writes two reports, plug_ins_before.html and plug_ins_after.html, in the working directory. */
#include "loader.h"
#include "plug_in.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ts/trace.h>

enum { CAMERA, ENGINE, SLOTS };
enum { MOST_OBJECTS = 16, FRAMES = 10, MILLISECONDS = 16 };

typedef struct Module {
    void *handle;
    const PlugIn *plug_in; /* NULL: none is loaded */
    char copy[64];         /* the file that was loaded */
} Module;

typedef struct NamedObject {
    char name[32]; /* a copy, since the plug-in's own string goes when it does */
    size_t size;
    ts_guarded *object;
} NamedObject;

typedef struct Game {
    Host host; /* first, so that find_object can get from it to the rest */
    const char *folder;
    Module modules[SLOTS];
    unsigned loads;
    NamedObject objects[MOST_OBJECTS];
    size_t object_count;
} Game;

static void require(bool holds, const char *otherwise)
{
    if (!holds) {
        fprintf(stderr, "plug_in_host: %s\n", otherwise ? otherwise : ts_error_message());
        _Exit(EXIT_FAILURE);
    }
}

/* ---- Loading ---- */

static bool copy_file(const char *from, const char *to)
{
    FILE *source = fopen(from, "rb");
    if (!source) {
        perror(from);
        return false;
    }
    FILE *target = fopen(to, "wb");
    bool ok = target != NULL;
    while (ok && !feof(source)) {
        char buffer[4096];
        const size_t size = fread(buffer, 1, sizeof buffer, source);
        ok = !ferror(source) && fwrite(buffer, 1, size, target) == size;
    }
    ok = target && fclose(target) == 0 && ok;
    if (!ok) {
        perror(to);
    }
    fclose(source);
    return ok;
}

static void unload(Module *module)
{
    if (module->handle) {
        module_close(module->handle);
        require(!module_is_loaded(module->copy), "a plug-in stayed loaded");
    }
    if (module->copy[0]) {
        remove(module->copy);
    }
    *module = (Module){0};
}

/* It loads a copy with a new name. The linker is then free to write the original, and the loader cannot answer with
 * the version that it has already. */
static Module load(Game *game, const char *name)
{
    Module module = {0};
    char path[4096];
    snprintf(path, sizeof path, "%s/%s.module", game->folder, name);
    snprintf(module.copy, sizeof module.copy, "./loaded-%ld-%u.module", process_id(), game->loads++);
    module.handle = copy_file(path, module.copy) ? module_open(module.copy) : NULL;
    module.plug_in = module.handle ? module_symbol(module.handle, "plug_in") : NULL;
    if (!module.plug_in) {
        fprintf(stderr, "%s could not be loaded as a plug-in\n", path);
        unload(&module);
    }
    return module;
}

/* ---- The frame ---- */

static ts_guarded *find_object(Host *host, const char *name, size_t size)
{
    Game *game = (Game *)host;
    for (size_t i = 0; i < game->object_count; i++) {
        if (strcmp(game->objects[i].name, name) == 0) {
            return game->objects[i].size == size ? game->objects[i].object : NULL;
        }
    }
    NamedObject fresh = {.size = size};
    if (game->object_count == MOST_OBJECTS || strlen(name) >= sizeof fresh.name) {
        return NULL;
    }
    memcpy(fresh.name, name, strlen(name) + 1);
    fresh.object = ts_guarded_create(size, &(ts_guarded_options){.name = name});
    if (fresh.object) {
        game->objects[game->object_count++] = fresh;
    }
    return fresh.object;
}

TS_BODY(move, TS_OUT(Ship, ship)) { ship->position += ship->speed; }

/* Clearing drops every pointer to a plug-in's code, and forgets an add that failed. */
static ts_status build_frame(Game *game)
{
    Host *host = &game->host;
    require(ts_graph_clear(host->frame) == TS_OK, NULL);
    ts_graph_add(host->frame, TS_CALL(move, HOST_OBJECT(host, Ship, "ship")), NULL,
                 &(ts_graph_node_options){.name = "move", .phase = PHASE_UPDATE});
    for (int slot = 0; slot < SLOTS; slot++) {
        if (game->modules[slot].plug_in) {
            game->modules[slot].plug_in->add_nodes(host);
        }
    }
    return ts_graph_compile(host->frame, NULL);
}

/* Call it between frames. With a NULL name it empties the slot. If it fails, the old version carries on. */
static bool replace(Game *game, int slot, const char *name)
{
    Module fresh = name ? load(game, name) : (Module){0};
    if (name && !fresh.plug_in) {
        return false;
    }
    Module old = game->modules[slot];
    game->modules[slot] = fresh;
    const bool accepted = build_frame(game) == TS_OK;
    if (!accepted) {
        printf("%s is refused: %s\n", name ? name : "unloading", ts_error_message());
        game->modules[slot] = old;
        require(build_frame(game) == TS_OK, NULL);
    }
    unload(accepted ? &old : &fresh);
    return accepted;
}

static void play(Game *game, int frames)
{
    for (int i = 0; i < frames; i++) {
        require(ts_graph_run(game->host.frame, &(ts_run_options){.arg = &(Tick){MILLISECONDS}}) == TS_OK, NULL);
    }
}

/* ---- The checks ---- */

/* The same game in a plain loop: FRAMES with the first engine, and twice as many with the second. */
static int expected_camera(void)
{
    Ship ship = {0};
    int burnt = 0, camera = 0;
    for (int frame = 0; frame < 3 * FRAMES; frame++) {
        const int version = frame < FRAMES ? 1 : 2;
        burnt += version * MILLISECONDS;
        ship.speed += burnt;
        ship.speed -= version == 2 ? ship.speed / 4 : 0;
        ship.position += ship.speed;
        camera += (ship.position - camera) / 2;
    }
    return camera;
}

static void check_camera(Game *game)
{
    const int *camera = ts_guard_read(find_object(&game->host, "camera", sizeof(int)));
    require(camera != NULL, NULL);
    printf("the camera is at %d\n", *camera);
    require(*camera == expected_camera(), "that is not where a plain loop puts it");
    ts_guard_end();
}

/* Saves the report and frees it. It must have exactly these nodes, in this order. */
static void save_report(ts_trace_report *report, const char *path, const char *const names[], size_t count)
{
    require(ts_trace_report_save(report, TS_FORMAT_HTML, path) == TS_OK, NULL);
    require(report->runs == FRAMES && report->node_count == count, "the report has other frames or nodes");
    printf("%s:\n", path);
    for (size_t i = 0; i < count; i++) {
        printf("    %s\n", report->nodes[i].name);
        require(strstr(report->nodes[i].name, names[i]) != NULL, "the report has lost a name");
    }
    ts_trace_report_destroy(report);
}

#ifndef PLUG_IN_FOLDER
#define PLUG_IN_FOLDER "."
#endif

int main(int argc, char **argv)
{
    require(ts_scheduler_create(NULL) == TS_OK, NULL);
    Game game = {
        .host = {ts_graph_create(NULL), find_object, ts_graph_add_at, ts_run_arg},
        .folder = argc > 1 ? argv[1] : PLUG_IN_FOLDER,
    };
    ts_trace *trace = ts_trace_create(NULL);
    require(trace && ts_graph_set_trace(game.host.frame, trace) == TS_OK, NULL);

    require(replace(&game, CAMERA, "camera") && replace(&game, ENGINE, "engine_1"), "a plug-in did not load");
    play(&game, FRAMES);

    require(replace(&game, ENGINE, "engine_2"), "the second engine did not load");
    ts_trace_report *before = ts_trace_report_create(trace, NULL); /* the next frame starts the trace afresh */
    require(before != NULL, NULL);
    play(&game, FRAMES);

    require(!replace(&game, ENGINE, "engine_3"), "the third engine was accepted");
    play(&game, FRAMES);
    check_camera(&game);

    require(replace(&game, ENGINE, NULL) && replace(&game, CAMERA, NULL), "a plug-in is still needed");
    ts_trace_report *after = ts_trace_report_create(trace, NULL);
    require(after != NULL, NULL);
    save_report(before, "plug_ins_before.html", (const char *const[]){"burn 1", "move", "camera.c:"}, 3);
    save_report(after, "plug_ins_after.html", (const char *const[]){"burn 2", "brake", "move", "camera.c:"}, 4);

    ts_graph_destroy(game.host.frame);
    ts_trace_destroy(trace);
    for (size_t i = 0; i < game.object_count; i++) {
        ts_guarded_destroy(game.objects[i].object);
    }
    ts_scheduler_destroy();
    puts("ok");
    return EXIT_SUCCESS;
}
