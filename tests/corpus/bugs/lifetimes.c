/* Memory that moves or is freed while something still points to it. */
#include "corpus.h"
#include "platform/atomic.h"

#include <stdlib.h>

typedef struct list {
    int *items;
    size_t count;
} list;

static list new_list(void) { return (list){calloc(1, sizeof(int)), 1}; }

static void append(void *const objects[], void *arg)
{
    (void)objects;
    list *self = arg;
    int *grown = realloc(self->items, 64 * (self->count + 1) * sizeof *grown);
    must(grown ? TS_OK : TS_FAILED);
    self->items = grown;
    self->items[self->count++] = 0;
}

/* The bugs that read freed memory put it here, so that no result depends on the allocator. */
static void draw(int value)
{
    static tsi_atomic screen;
    tsi_store(&screen, (size_t)value);
}

static void draw_all(void *const objects[], void *arg)
{
    (void)objects;
    const list *self = arg;
    const list seen = *self;
    work();
    for (size_t i = 0; i < seen.count; i++) {
        draw(seen.items[i]);
    }
}

BUG(grows_while_read, AUDIT, "one node appends to an array that another walks")
{
    list sprites = new_list();
    run_nodes((node){TS_NO_USES, draw_all, &sprites}, (node){TS_NO_USES, append, &sprites}, fixed);
    free(sprites.items);
    return true;
}

static void spawn_beside_first(void *const objects[], void *fixed)
{
    list *self = objects[0];
    const int *volatile parent = &self->items[0];
    append(NULL, self);
    draw(*(bool *)fixed ? self->items[0] : *parent);
}

BUG(grows_under_a_pointer, AUDIT, "a body keeps a pointer to an element across its own append")
{
    list entities = new_list();
    must(ts_access(TS_USES(TS_WRITE(adopt("entities", &entities, sizeof entities))), spawn_beside_first, &fixed, NULL));
    destroy_objects();
    free(entities.items);
    return true;
}

/* ---- Across frames ---- */

typedef struct scene {
    int *enemy;  /* replaced in each frame */
    int *target; /* the enemy of the frame before */
    bool fixed;
} scene;

static void respawn(void *const objects[], void *arg)
{
    (void)arg;
    scene *self = objects[0];
    int *next = calloc(1, sizeof *next);
    self->target = self->fixed ? NULL : self->target;
    free(self->enemy);
    self->enemy = next;
}

static void aim(void *const objects[], void *arg)
{
    (void)arg;
    scene *self = objects[0];
    draw(self->target ? *self->target : 0);
    self->target = self->enemy;
}

BUG(dead_target, AUDIT, "a pointer from one frame is used after the next has freed its entity")
{
    scene level = {.fixed = fixed};
    const ts_use use = TS_WRITE(adopt("scene", &level, sizeof level));
    for (int frame = 0; frame < 2; frame++) {
        run_nodes((node){&use, 1, respawn, NULL}, (node){&use, 1, aim, NULL}, false);
    }
    destroy_objects();
    free(level.enemy);
    return true;
}

static void submit(void *commands)
{
    work();
    draw(*(int *)commands);
}

BUG(freed_in_flight, AUDIT, "a frame frees the commands that the task of the frame before still reads")
{
    int *commands = calloc(1, sizeof *commands);
    ts_task *renderer = ts_launch(submit, commands, NULL);
    must(fixed ? ts_join(renderer) : TS_OK);
    free(commands);
    must(fixed ? TS_OK : ts_join(renderer));
    return true;
}

BUG(arena_reset_early, AUDIT, "a frame fills the arena that the task of the frame before still reads")
{
    static int arenas[2];
    ts_task *renderers[2];
    for (int frame = 0; frame < 2; frame++) {
        int *commands = &arenas[fixed ? frame : 0];
        *commands = frame;
        renderers[frame] = ts_launch(submit, commands, NULL);
    }
    must(ts_join(renderers[0]));
    must(ts_join(renderers[1]));
    return true;
}

/* ---- Counted references ---- */

typedef struct texture {
    tsi_atomic users;
    int pixel;
    bool fixed;
} texture;

static void draw_and_drop(void *const objects[], void *arg)
{
    (void)objects;
    texture *self = arg;
    work();
    draw(self->pixel);
    if ((self->fixed ? tsi_subtract(&self->users, 1) : AO_fetch_and_sub1(&self->users.value)) == 1) {
        free(self);
    }
}

BUG(relaxed_release, AUDIT, "the last user frees a texture, but the count of users is relaxed")
{
    texture *shared = malloc(sizeof *shared);
    *shared = (texture){{2}, 0, fixed};
    const node user = {TS_NO_USES, draw_and_drop, shared};
    run_nodes(user, user, false);
    return true;
}
