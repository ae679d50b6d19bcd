/* Pointers that outlive their grant, or reach work that never had it. */
#include "corpus.h"
#include "platform/os.h"

#include <ts/versioned.h>

static ts_task *start_moving(ts_guarded *player)
{
    return ts_access_async(TS_USES(TS_WRITE(player)), move_body, NULL, NULL);
}

BUG(after_the_guard, AUDIT, "a pointer is used after ts_guard_end")
{
    ts_guarded *player = object_of("player", sizeof(point), 0);
    const point *position = ts_guard_read(player);
    ts_task *mover = start_moving(player);
    const point copy = *position;
    ts_guard_end();
    const bool whole = point_is_whole(fixed ? &copy : position);
    must(ts_join(mover));
    return whole;
}

typedef struct errand {
    ts_guarded *object;
    point *position;
    point copy;
    ts_task *task;
    bool fixed;
    bool whole;
} errand;

static void save(void *arg)
{
    errand *self = arg;
    self->whole = point_is_whole(self->position);
}

static void launch_save(void *const objects[], void *arg)
{
    errand *self = arg;
    self->copy = *(point *)objects[0];
    self->position = self->fixed ? &self->copy : objects[0];
    self->task = ts_launch(save, self, NULL);
}

static void save_range(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)begin, (void)end, (void)slot;
    save(arg);
}

static void start_save_loop(void *const objects[], void *arg)
{
    errand *self = arg;
    self->position = objects[0];
    if (self->fixed) {
        must(ts_parallel_for(1, save_range, self, NULL));
    } else {
        self->task = ts_parallel_for_async(1, save_range, self, NULL);
    }
}

static bool save_then_move(ts_body_fn start_saving, bool fixed)
{
    ts_guarded *player = object_of("player", sizeof(point), 0);
    errand saving = {.fixed = fixed};
    must(ts_access(TS_USES(TS_READ(player)), start_saving, &saving, NULL));
    must(ts_access(TS_USES(TS_WRITE(player)), move_body, NULL, NULL));
    must(saving.task ? ts_join(saving.task) : TS_OK);
    return saving.whole;
}

BUG(into_a_task, AUDIT, "a launched task gets its launcher's pointer") { return save_then_move(launch_save, fixed); }

BUG(into_an_async_loop, AUDIT, "an async loop gets its starter's pointer")
{
    return save_then_move(start_save_loop, fixed);
}

typedef struct mixer {
    tsi_os_thread thread;
    ts_guarded *listener; /* NULL: it goes by the pointer */
    const point *position;
    bool whole;
} mixer;

static void mix(tsi_os_thread *thread)
{
    mixer *self = TSI_CONTAINER(thread, mixer, thread);
    self->whole = point_is_whole(self->listener ? ts_guard_read(self->listener) : self->position);
    if (self->listener) {
        ts_guard_end();
    }
}

BUG(into_a_thread, AUDIT, "a thread of the program's keeps a pointer")
{
    ts_guarded *player = object_of("player", sizeof(point), 0);
    mixer audio = {.listener = fixed ? player : NULL, .position = address_of(player)};
    must(tsi_os_thread_start(&audio.thread, mix, "audio") == 0 ? TS_OK : TS_SYSTEM_ERROR);
    point_move(ts_guard_write(player));
    ts_guard_end();
    tsi_os_thread_join(&audio.thread);
    return true;
}

static void move_command(void *value, void *payload)
{
    (void)payload;
    point_move(value);
}

BUG(stale_replica, HARNESS, "a pointer to a Versioned's front is kept across a publish")
{
    const ts_versioned_options options = {.name = "poses", .resync = TS_RESYNC_OVERWRITE};
    ts_versioned *poses = ts_versioned_create(sizeof(point), &options);
    ts_recorder *recorder = ts_versioned_create_recorder(poses, NULL);
    const point *cached = ts_guard_read(ts_versioned_front(poses));
    ts_guard_end();

    must(ts_stage(recorder, move_command, NULL, 0, NULL));
    must(ts_join(ts_versioned_publish_async(poses, NULL)));

    const point *front = ts_guard_read(ts_versioned_front(poses));
    const int y = (fixed ? front : cached)->y;
    ts_guard_end();
    ts_recorder_destroy(recorder);
    ts_versioned_destroy(poses);
    return y == 1;
}

static void look_during_run(void *const objects[], void *arg)
{
    errand *self = arg;
    ts_graph *graph = ts_graph_create(NULL);
    ts_graph_add(graph, TS_USES(TS_WRITE(self->object)), move_body, NULL, NULL);
    must(ts_graph_compile(graph, NULL));
    ts_task *run = ts_graph_run_async(graph, NULL);
    must(self->fixed ? ts_await(run) : TS_OK);
    self->whole = point_is_whole(objects[0]);
    must(ts_join(run));
    ts_graph_destroy(graph);
}

BUG(while_lent, AUDIT, "a body reads an object that it has lent to a run")
{
    ts_guarded *player = object_of("player", sizeof(point), 0);
    errand looking = {.object = player, .fixed = fixed};
    must(ts_access(TS_USES(TS_WRITE(player)), look_during_run, &looking, NULL));
    return looking.whole;
}
