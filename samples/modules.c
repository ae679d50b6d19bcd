/* A frame that several modules build, none of which has a handle of another's nodes. Phases give the broad order, and
 * edges by name settle the rest. So the game is the same in whichever order the modules register. */
#include <stdio.h>
#include <stdlib.h>
#include <ts/ts.h>

enum { MODULES = 4, FRAMES = 10 };
enum { PHASE_INPUT = -1, PHASE_UPDATE, PHASE_VIEW };

typedef struct Input {
    int thrust;
} Input;

typedef struct Ship {
    int position, speed;
} Ship;

typedef struct Camera {
    int position;
} Camera;

TS_DECLARE_GUARDED(Input);
TS_DECLARE_GUARDED(Ship);
TS_DECLARE_GUARDED(Camera);

typedef struct World {
    TS_GUARDED(Input) input;
    TS_GUARDED(Ship) ship;
    TS_GUARDED(Camera) camera;
} World;

/* ---- The modules ---- */

typedef void (*Module)(ts_graph *frame, const World *world);

TS_BODY(read_input, TS_OUT(Input, input)) { input->thrust += 100; }

static void register_input(ts_graph *frame, const World *world)
{
    ts_graph_add(frame, TS_CALL(read_input, world->input), NULL, &(ts_graph_node_options){.phase = PHASE_INPUT});
}

TS_BODY(accelerate, TS_IN(Input, input), TS_OUT(Ship, ship)) { ship->speed += input->thrust; }
TS_BODY(move, TS_OUT(Ship, ship)) { ship->position += ship->speed; }

static void register_physics(ts_graph *frame, const World *world)
{
    ts_graph_node *accelerating = ts_graph_add(frame, TS_CALL(accelerate, world->input, world->ship), NULL,
                                               &(ts_graph_node_options){.name = "accelerate", .phase = PHASE_UPDATE});
    ts_graph_node *moving = ts_graph_add(frame, TS_CALL(move, world->ship), NULL,
                                         &(ts_graph_node_options){.name = "move", .phase = PHASE_UPDATE});
    ts_graph_node_after(moving, accelerating);
}

TS_BODY(drag, TS_OUT(Ship, ship)) { ship->speed -= ship->speed / 4; }

/* It goes between the two nodes of the physics, and after the wind in a game that has any. */
static void register_drag(ts_graph *frame, const World *world)
{
    ts_graph_node *dragging = ts_graph_add(frame, TS_CALL(drag, world->ship), NULL,
                                           &(ts_graph_node_options){.name = "drag", .phase = PHASE_UPDATE});
    ts_graph_node_after_named(dragging, "accelerate", NULL);
    ts_graph_node_after_named(dragging, "wind", &(ts_graph_edge_options){.optional = true});
    ts_graph_node_before_named(dragging, "move", NULL);
}

TS_BODY(follow, TS_IN(Ship, ship), TS_OUT(Camera, camera))
{
    camera->position += (ship->position - camera->position) / 2;
}

static void register_camera(ts_graph *frame, const World *world)
{
    ts_graph_add(frame, TS_CALL(follow, world->ship, world->camera), NULL,
                 &(ts_graph_node_options){.phase = PHASE_VIEW});
}

/* ---- The engine ---- */

static void require(bool succeeded)
{
    if (!succeeded) {
        fprintf(stderr, "modules: %s\n", ts_error_message());
        _Exit(EXIT_FAILURE);
    }
}

/* Returns where the camera ends up. */
static int play(const Module modules[MODULES])
{
    Camera camera = {0};
    const World world = {TS_CREATE(Input, NULL), TS_CREATE(Ship, NULL), TS_ADOPT(Camera, &camera, NULL)};
    ts_graph *frame = ts_graph_create(NULL);
    for (int i = 0; i < MODULES; i++) {
        modules[i](frame, &world);
    }
    /* This refuses two nodes that only the order of registering would keep apart, and a name that no node has. */
    require(ts_graph_compile(frame, &(ts_compile_options){.refuse_implicit_order = true}) == TS_OK);
    for (int i = 0; i < FRAMES; i++) {
        require(ts_graph_run(frame, NULL) == TS_OK);
    }
    ts_graph_destroy(frame);
    ts_guarded_destroy(world.input.object);
    ts_guarded_destroy(world.ship.object);
    ts_guarded_destroy(world.camera.object);
    return camera.position;
}

/* The same game in a plain loop. */
static int expected_position(void)
{
    Input input = {0};
    Ship ship = {0};
    Camera camera = {0};
    for (int i = 0; i < FRAMES; i++) {
        read_input(&input, NULL);
        accelerate(&input, &ship, NULL);
        drag(&ship, NULL);
        move(&ship, NULL);
        follow(&ship, &camera, NULL);
    }
    return camera.position;
}

int main(void)
{
    static const Module orders[][MODULES] = {
        {register_input, register_physics, register_drag, register_camera},
        {register_camera, register_drag, register_physics, register_input},
        {register_drag, register_input, register_camera, register_physics},
    };
    require(ts_scheduler_create(NULL) == TS_OK);
    bool ok = true;
    for (size_t i = 0; i < sizeof orders / sizeof *orders; i++) {
        const int position = play(orders[i]);
        printf("order %zu: the camera is at %d\n", i, position);
        ok = ok && position == expected_position();
    }
    puts(ok ? "ok" : "FAILED");
    ts_scheduler_destroy();
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
