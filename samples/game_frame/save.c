#include "save.h"

#include "require.h"

#include <string.h>

#define READ_OBJECT(type, name, extra) TS_READ(world->name.object),
#define SIZE_OF_OBJECT(type, name, extra) sizeof(type) + (extra),

static void copy_world(void *const objects[], void *arg)
{
    (void)arg;
    const Level level = *(const Level *)objects[0];
    const size_t sizes[] = {WORLD_OBJECTS(SIZE_OF_OBJECT)};
    const size_t count = sizeof sizes / sizeof *sizes;
    size_t total = 0;
    for (size_t i = 0; i < count; i++) {
        total += sizes[i];
    }
    Save *save = TS_RESULT(Save);
    save->bytes = malloc(total);
    if (!save->bytes) {
        ts_fail(TS_NO_MEMORY);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        memcpy(save->bytes + save->size, objects[i], sizes[i]);
        save->size += sizes[i];
    }
}

/* A plain access would fit into a gap between two systems, and copy parts of different frames. */
ts_task *save_start(const World *world)
{
    const ts_use uses[] = {WORLD_OBJECTS(READ_OBJECT)};
    const ts_task_options options = {.name = "save", .between_runs = true, .result_size = sizeof(Save)};
    ts_task *saving = ts_access_async(uses, sizeof uses / sizeof *uses, copy_world, NULL, &options);
    require(saving != NULL);
    return saving;
}

Save save_finish(ts_task *saving)
{
    Save save = {0};
    require(ts_join_result(saving, &save, sizeof save) == TS_OK);
    return save;
}
