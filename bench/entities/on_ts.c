#include "entities/systems.h"
#include "support/require.h"

static ts_guarded *entities, *objects[PARTS];
static ts_graph *of_loops, *item_wise;
static const world *the_world;

static void run_range(void *const values[], size_t begin, size_t end, void *system)
{
    (void)values;
    ((const entity_system *)system)->run(the_world, begin, end);
}

static void run_chunk(size_t begin, size_t end, unsigned slot, void *system)
{
    (void)slot;
    run_range(NULL, begin, end, system);
}

static void run_all(void *const values[], void *system) { run_range(values, 0, the_world->count, system); }

static void run_loop(void *const values[], void *system)
{
    (void)values;
    REQUIRE_OK(ts_parallel_for(the_world->count, run_chunk, system, NULL));
}

static size_t declare(const entity_system *system, bool is_item_wise, ts_use *uses)
{
    size_t count = 0;
    for (part which = 0; which < PARTS; which++) {
        const bool is_whole = !is_item_wise || which == CAMERA;
        if (system->writes >> which & 1) {
            uses[count++] = is_whole ? TS_WRITE(objects[which]) : TS_WRITE_EACH(objects[which]);
        } else if (system->reads >> which & 1) {
            uses[count++] = is_whole ? TS_READ(objects[which]) : TS_READ_EACH(objects[which]);
        }
    }
    return count;
}

static ts_graph *build(bool is_item_wise)
{
    ts_graph *graph = ts_graph_create(NULL);
    for (int i = 0; i < SYSTEMS; i++) {
        void *system = (void *)&systems[i];
        const ts_graph_node_options options = {.name = systems[i].name};
        ts_use uses[PARTS];
        const size_t count = declare(system, is_item_wise && i != AIMING, uses);
        if (is_item_wise && i != AIMING) {
            ts_graph_add_each(graph, entities, uses, count, run_range, system, &options);
        } else {
            ts_graph_add(graph, uses, count, i == AIMING ? run_all : run_loop, system, &options);
        }
    }
    REQUIRE_OK(ts_graph_compile(graph, NULL));
    return graph;
}

void graphs_create(world *self)
{
    the_world = self;
    entities = ts_guarded_adopt(&self->count, sizeof self->count, NULL);
    for (part which = 0; which < PARTS; which++) {
        objects[which] = ts_guarded_create(0, NULL);
    }
    of_loops = build(false);
    item_wise = build(true);
}

void graphs_destroy(void)
{
    ts_graph_destroy(of_loops);
    ts_graph_destroy(item_wise);
    for (part which = 0; which < PARTS; which++) {
        ts_guarded_destroy(objects[which]);
    }
    ts_guarded_destroy(entities);
}

void frame_of_loops(const world *self)
{
    (void)self;
    REQUIRE_OK(ts_graph_run(of_loops, NULL));
}

void frame_item_wise(const world *self)
{
    (void)self;
    REQUIRE_OK(ts_graph_run(item_wise, NULL));
}
