/* Shorthand for the tests of item-wise nodes. */
#ifndef TESTS_ITEM_WISE_H
#define TESTS_ITEM_WISE_H

#include "graphs.h"

/* A graph, its items, and three objects with no value. */
typedef struct scene {
    size_t count;
    ts_guarded *items, *x, *y, *z;
    ts_graph *graph;
} scene;

static inline void scene_begin(scene *self, size_t count)
{
    *self = (scene){.count = count, .graph = ts_graph_create(NULL)};
    self->items = ts_guarded_adopt(&self->count, sizeof self->count, &(ts_guarded_options){.name = "items"});
    self->x = ts_guarded_create(0, &(ts_guarded_options){.name = "x"});
    self->y = ts_guarded_create(0, &(ts_guarded_options){.name = "y"});
    self->z = ts_guarded_create(0, &(ts_guarded_options){.name = "z"});
}

static inline void scene_end(const scene *self)
{
    ts_graph_destroy(self->graph);
    ts_guarded_destroy(self->items);
    ts_guarded_destroy(self->x);
    ts_guarded_destroy(self->y);
    ts_guarded_destroy(self->z);
}

static inline void scene_compile(const scene *self)
{
    EXPECT_OK(ts_graph_compile(self->graph, &(ts_compile_options){.declared_order_is_intent = true}));
}

/* The arg is a counter, which gains one for each item. */
static inline void count_each(void *const objects[], size_t begin, size_t end, void *arg)
{
    (void)objects;
    EXPECT(begin < end);
    counter_add(arg, (unsigned)(end - begin));
}

static inline void forbidden_each(void *const objects[], size_t begin, size_t end, void *arg)
{
    (void)begin, (void)end;
    forbidden_body(objects, arg);
}

static inline ts_graph_node *add_each(const scene *self, const ts_use *uses, size_t count, ts_each_fn fn, void *arg,
                                      const char *name)
{
    return ts_graph_add_each(self->graph, self->items, uses, count, fn, arg, &(ts_graph_node_options){.name = name});
}

#endif
