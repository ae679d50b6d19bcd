/* Undeclared access. In each, two nodes that ought to conflict do not. */
#include "corpus.h"

#include <stdio.h>

typedef struct view {
    point *of;
    bool whole;
} view;

/* Runs `fn` beside a node that moves the point. Only the twin declares its use. */
static bool beside_a_mover(ts_guarded *object, ts_mode mode, ts_body_fn fn, bool fixed)
{
    view seen = {address_of(object), true};
    run_nodes((node){TS_USES(TS_WRITE(object)), move_body, NULL}, (node){&(ts_use){object, mode}, fixed, fn, &seen},
              false);
    return seen.whole;
}

static ts_guarded *new_point(void) { return object_of("player", sizeof(point), 0); }

static void look(void *const objects[], void *arg)
{
    (void)objects;
    view *seen = arg;
    seen->whole = point_is_whole(seen->of);
}

static void check_and_look(void *const objects[], void *arg)
{
    TS_CHECK_READ(((view *)arg)->of);
    look(objects, arg);
}

BUG(annotated_read, HARNESS, "an undeclared read in a function that calls TS_CHECK_READ")
{
    return beside_a_mover(new_point(), TS_MODE_READ, check_and_look, fixed);
}

BUG(plain_read, AUDIT, "an undeclared read of a field")
{
    return beside_a_mover(new_point(), TS_MODE_READ, look, fixed);
}

static void push(void *const objects[], void *arg)
{
    (void)objects;
    work();
    *((view *)arg)->of = (point){5, 5};
}

BUG(plain_write, AUDIT, "an undeclared assignment to a struct")
{
    return beside_a_mover(new_point(), TS_MODE_WRITE, push, fixed);
}

static void snapshot(void *const objects[], void *arg)
{
    (void)objects;
    view *seen = arg;
    point copy;
    work();
    memcpy(&copy, seen->of, sizeof copy);
    seen->whole = copy.x == copy.y;
}

BUG(copied_out, AUDIT, "an undeclared read by memcpy")
{
    return beside_a_mover(new_point(), TS_MODE_READ, snapshot, fixed);
}

static point camera;

static void look_at_camera(void *const objects[], void *arg)
{
    (void)objects;
    work();
    ((view *)arg)->whole = camera.x == camera.y;
}

BUG(adopted_global, AUDIT, "an adopted global, read by its name")
{
    return beside_a_mover(adopt("camera", &camera, sizeof camera), TS_MODE_READ, look_at_camera, fixed);
}

/* ---- Writes under a read grant ---- */

typedef struct mesh {
    int area; /* 0 until someone asks */
    char name[16];
} mesh;

static bool as_two_readers(ts_body_fn fn, bool fixed)
{
    ts_guarded *object = object_of("mesh", sizeof(mesh), 0);
    const node reader = {TS_USES(fixed ? TS_WRITE(object) : TS_READ(object)), fn, NULL};
    run_nodes(reader, reader, false);
    return true;
}

static void ask_for_area(void *const objects[], void *arg)
{
    (void)arg;
    mesh *shape = objects[0];
    if (shape->area == 0) {
        work();
        shape->area = 12;
    }
}

BUG(lazy_cache, AUDIT, "a getter fills a cache under a read grant") { return as_two_readers(ask_for_area, fixed); }

static void set_name(void *const objects[], void *arg)
{
    (void)arg;
    mesh *shape = objects[0];
    work();
    (void)snprintf(shape->name, sizeof shape->name, "mesh %d", shape->area);
}

BUG(written_by_libc, AUDIT, "snprintf writes under a read grant") { return as_two_readers(set_name, fixed); }

/* ---- Memory that is not an object's own value ---- */

typedef struct world {
    int frame;
    point player;
} world;

static void reset_world(void *const objects[], void *arg)
{
    (void)arg;
    work();
    memset(objects[0], 0, sizeof(world));
}

BUG(inner_object, AUDIT, "memset of an object also clears another inside it")
{
    ts_guarded *outer = object_of("world", sizeof(world), 0);
    ts_guarded *inner = adopt("player", &((world *)address_of(outer))->player, sizeof(point));
    const ts_use both[] = {TS_WRITE(outer), TS_WRITE(inner)};
    run_nodes((node){both + 1, 1, move_body, NULL}, (node){both, fixed ? 2 : 1, reset_world, NULL}, false);
    return true;
}

static void move_arg(void *const objects[], void *arg)
{
    (void)objects;
    point_move(arg);
}

/* Two nodes move a point that the object stands for, and only the twin's second declares the object. */
static bool move_twice(ts_guarded *owner, point *block, bool fixed)
{
    const ts_use use = TS_WRITE(owner);
    run_nodes((node){&use, 1, move_arg, block}, (node){&use, fixed, move_arg, block}, false);
    destroy_objects();
    return block->x == 2 && block->y == 2;
}

BUG(registered_block, AUDIT, "an undeclared write to a block that an object has registered")
{
    ts_guarded *list = object_of("list", sizeof(point *), 0);
    point block = {0};
    must(ts_guarded_register_block(list, &block, sizeof block));
    return move_twice(list, &block, fixed);
}

BUG(unregistered_block, AUDIT, "the same, but the block is not registered")
{
    point block = {0};
    return move_twice(object_of("list", sizeof(point *), 0), &block, fixed);
}

static void move_by_scratch(void *const objects[], void *arg)
{
    point *scratch = arg;
    *scratch = *(point *)objects[0];
    point_move(scratch);
    *(point *)objects[0] = *scratch;
}

BUG(unguarded_static, AUDIT, "two nodes share a static scratch variable that no object covers")
{
    static point scratch[2];
    run_nodes((node){TS_USES(TS_WRITE(new_point())), move_by_scratch, &scratch[0]},
              (node){TS_USES(TS_WRITE(new_point())), move_by_scratch, &scratch[fixed]}, false);
    return true;
}
