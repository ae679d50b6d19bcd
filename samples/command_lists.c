/* Draw commands recorded in parallel and submitted in order. A list belongs to a part of the scene, not
 * to a worker or a slot, so the device sees the same stream whoever recorded what. The lists are an
 * object apart from the device, so a frame's recording overlaps anything else that the device does. */
#include <stdio.h>
#include <stdlib.h>
#include <ts/ts.h>

enum { LISTS = 16, MESHES_PER_LIST = 64, MESHES = LISTS * MESHES_PER_LIST, FRAMES = 20, NO_MATERIAL = -1 };

typedef struct Mesh {
    int material;
    bool visible;
} Mesh;

typedef struct Scene {
    Mesh meshes[MESHES]; /* from back to front */
} Scene;

typedef enum Opcode { BIND, DRAW } Opcode;

typedef struct Command {
    Opcode opcode;
    int operand;
} Command;

typedef struct CommandList {
    size_t count;
    Command commands[2 * MESHES_PER_LIST];
} CommandList;

typedef struct Lists {
    CommandList lists[LISTS];
} Lists;

/* Stands for a GPU's queue. Its picture changes with the order of the draws. */
typedef struct Device {
    int material;
    uint32_t picture;
} Device;

TS_DECLARE_GUARDED(Scene);
TS_DECLARE_GUARDED(Lists);
TS_DECLARE_GUARDED(Device);

static uint32_t paint(uint32_t picture, int mesh, int material)
{
    return (picture * 31 + (uint32_t)mesh) * 31 + (uint32_t)material;
}

static Mesh mesh_at(int frame, int index) { return (Mesh){.material = index / 5, .visible = (index + frame) % 7 > 1}; }

TS_BODY(cull, TS_OUT(Scene, scene))
{
    for (int i = 0; i < MESHES; i++) {
        scene->meshes[i] = mesh_at(*(const int *)arg, i);
    }
}

typedef struct Recording {
    const Scene *scene;
    Lists *out;
} Recording;

/* A list cannot know what the one before it leaves bound, so it starts from nothing. */
static void record_list(CommandList *list, const Scene *scene, int first_mesh)
{
    list->count = 0;
    int bound = NO_MATERIAL;
    for (int i = first_mesh; i < first_mesh + MESHES_PER_LIST; i++) {
        if (!scene->meshes[i].visible) {
            continue;
        }
        if (scene->meshes[i].material != bound) {
            bound = scene->meshes[i].material;
            list->commands[list->count++] = (Command){BIND, bound};
        }
        list->commands[list->count++] = (Command){DRAW, i};
    }
}

static void record_lists(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)slot; /* what a real renderer picks its command pool by */
    const Recording *recording = arg;
    for (size_t i = begin; i < end; i++) {
        record_list(&recording->out->lists[i], recording->scene, (int)i * MESHES_PER_LIST);
    }
}

TS_BODY(record, TS_IN(Scene, scene), TS_OUT(Lists, out))
{
    const ts_parallel_options options = {.name = "record", .balance = TS_BALANCE_SINGLE};
    ts_fail(ts_parallel_for(LISTS, record_lists, &(Recording){scene, out}, &options));
}

TS_BODY(clear, TS_OUT(Device, device)) { *device = (Device){.material = NO_MATERIAL}; }

TS_BODY(submit, TS_IN(Lists, recorded), TS_OUT(Device, device))
{
    for (const CommandList *list = recorded->lists; list < recorded->lists + LISTS; list++) {
        for (const Command *command = list->commands; command < list->commands + list->count; command++) {
            if (command->opcode == BIND) {
                device->material = command->operand;
            } else {
                device->picture = paint(device->picture, command->operand, device->material);
            }
        }
    }
}

/* Fails the frame unless the picture is that of drawing each mesh directly. */
TS_BODY(present, TS_IN(Device, device))
{
    uint32_t expected = 0;
    for (int i = 0; i < MESHES; i++) {
        const Mesh mesh = mesh_at(*(const int *)arg, i);
        expected = mesh.visible ? paint(expected, i, mesh.material) : expected;
    }
    ts_fail(device->picture == expected ? TS_OK : TS_FAILED);
}

int main(void)
{
    TS_GUARDED(Scene) scene = TS_CREATE(Scene, &(ts_guarded_options){.name = "scene"});
    TS_GUARDED(Lists) lists = TS_CREATE(Lists, &(ts_guarded_options){.name = "command lists"});
    TS_GUARDED(Device) device = TS_CREATE(Device, &(ts_guarded_options){.name = "device"});

    int frame = 0;
    ts_graph *graph = ts_graph_create(NULL);
    ts_graph_add(graph, TS_CALL(cull, scene), &frame, NULL);
    ts_graph_add(graph, TS_CALL(record, scene, lists), NULL, NULL);
    ts_graph_add(graph, TS_CALL(clear, device), NULL, NULL);
    ts_graph_add(graph, TS_CALL(submit, lists, device), NULL, NULL);
    ts_graph_add(graph, TS_CALL(present, device), &frame, NULL);

    const ts_compile_options as_written = {.declared_order_is_intent = true};
    bool ok = ts_graph_compile(graph, &as_written) == TS_OK && ts_scheduler_create(NULL) == TS_OK;
    for (; ok && frame < FRAMES; frame++) {
        ok = ts_graph_run(graph, NULL) == TS_OK;
    }
    printf("%d frames of %d command lists: %s\n", frame, LISTS, ok ? "ok" : ts_error_message());

    ts_graph_destroy(graph);
    ts_guarded_destroy(scene.object);
    ts_guarded_destroy(lists.object);
    ts_guarded_destroy(device.object);
    ts_scheduler_destroy();
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
