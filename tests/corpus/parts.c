#include "corpus.h"

#include <stdio.h>
#include <stdlib.h>

void must(ts_status status)
{
    if (status != TS_OK) {
        fprintf(stderr, "%s\n", ts_error_message());
        _Exit(EXIT_FAILURE);
    }
}

static ts_guarded *objects_made[8];
static size_t object_count;

static ts_guarded *keep(ts_guarded *object)
{
    must(object && object_count < sizeof objects_made / sizeof *objects_made ? TS_OK : TS_FAILED);
    return objects_made[object_count++] = object;
}

ts_guarded *object_of(const char *name, size_t size, unsigned rank)
{
    return keep(ts_guarded_create(size, &(ts_guarded_options){.name = name, .rank = rank}));
}

ts_guarded *adopt(const char *name, void *value, size_t size)
{
    return keep(ts_guarded_adopt(value, size, &(ts_guarded_options){.name = name}));
}

void destroy_objects(void)
{
    while (object_count > 0) {
        ts_guarded_destroy(objects_made[--object_count]);
    }
}

void *address_of(ts_guarded *object)
{
    void *value = ts_guard_write(object);
    ts_guard_end();
    return value;
}

void work(void)
{
    for (const uint64_t end = ts_now() + 20000; ts_now() < end;) {
    }
}

void point_move(point *self)
{
    self->x++;
    work();
    self->y++;
}

bool point_is_whole(const point *self)
{
    work();
    return self->x == self->y;
}

void move_body(void *const objects[], void *arg)
{
    (void)arg;
    point_move(objects[0]);
}

void run_nodes(node first, node second, bool with_edge)
{
    ts_graph *graph = ts_graph_create(NULL);
    ts_graph_node *one = ts_graph_add(graph, first.uses, first.use_count, first.fn, first.arg, NULL);
    ts_graph_node *other = ts_graph_add(graph, second.uses, second.use_count, second.fn, second.arg, NULL);
    if (with_edge) {
        ts_graph_node_after(other, one);
    }
    must(ts_graph_compile(graph, NULL));
    must(ts_graph_run(graph, NULL));
    ts_graph_destroy(graph);
}

void run_tasks(ts_task_fn first, ts_task_fn second, void *arg)
{
    ts_task *one = ts_launch(first, arg, NULL);
    ts_task *other = ts_launch(second, arg, NULL);
    must(ts_join(one));
    must(ts_join(other));
}
