/* A shoal of fish, as entities and components. An entity is an index, each component is an array in an object of its
 * own, and most systems are item-wise. Fish are born and die in mid-frame, so the rows of one run have different
 * counts:
 *
 *     [follow, drift]  [swim, feed, breed]  spawn  remove_dead  begin_draws  [project]  sort_draws  submit
 *
 * The brackets are rows, which ts finds from the declarations alone. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <ts/patterns.h>
#include <ts/ts.h>

enum { CAPACITY = 3000, AT_FIRST = 1500, FRAMES = 24, SEA = 64 };

typedef struct Vec {
    float x, y;
} Vec;

static const Vec CURRENT = {0.5f, 0.25f};

static Vec plus(Vec a, Vec b, float scale) { return (Vec){a.x + b.x * scale, a.y + b.y * scale}; }
static Vec wrap(Vec a) { return plus(a, (Vec){floorf(a.x / SEA), floorf(a.y / SEA)}, -SEA); }

/* ---- The objects ---- */

/* NOLINTBEGIN(bugprone-macro-parentheses): these arguments are types. */
#define COMPONENT(name, type) \
    typedef struct name { \
        type *of; /* CAPACITY items, on the heap */ \
    } name; \
    TS_DECLARE_GUARDED(name)
/* NOLINTEND(bugprone-macro-parentheses) */

COMPONENT(Positions, Vec);
COMPONENT(Velocities, Vec);
COMPONENT(Energies, float);
COMPONENT(Broods, uint32_t); /* how many young a fish has in this frame */
COMPONENT(Alive, uint8_t);

/* The items of every item-wise system. Such an object begins with its count. */
typedef struct Shoal {
    size_t count;
} Shoal;

typedef struct Draws {
    uint32_t *key, *fish; /* good until the end of the run */
    uint32_t picture;     /* a checksum of all that was drawn, in order */
} Draws;

TS_DECLARE_GUARDED(Shoal);
TS_DECLARE_GUARDED(Draws);
TS_DECLARE_GUARDED(Vec);

/* ---- The systems ---- */

/* Fish i follows fish i / 2, so this reads the positions whole. That keeps `swim`, which writes them, out of its row.
 */
TS_BODY_EACH(follow, TS_IN(Positions, positions), TS_OUT_EACH(Velocities, velocities))
{
    for (size_t i = begin; i < end; i++) {
        velocities->of[i] = plus(velocities->of[i], plus(positions->of[i / 2], positions->of[i], -1), 0.002f);
    }
}

TS_BODY_EACH(drift, TS_IN(Vec, current), TS_OUT_EACH(Velocities, velocities))
{
    for (size_t i = begin; i < end; i++) {
        velocities->of[i] = plus(velocities->of[i], plus(*current, velocities->of[i], -1), 0.1f);
    }
}

TS_BODY_EACH(swim, TS_IN_EACH(Velocities, velocities), TS_OUT_EACH(Positions, positions))
{
    for (size_t i = begin; i < end; i++) {
        positions->of[i] = wrap(plus(positions->of[i], velocities->of[i], 1));
    }
}

/* An item-wise system cannot change the count. It marks its items, and an ordinary system acts on the marks. */
TS_BODY_EACH(feed, TS_IN_EACH(Positions, positions), TS_OUT_EACH(Energies, energies), TS_OUT_EACH(Alive, alive))
{
    for (size_t i = begin; i < end; i++) {
        energies->of[i] += 0.1f - 0.2f * positions->of[i].y / SEA; /* the food is near the surface */
        alive->of[i] = energies->of[i] > 0;
    }
}

TS_BODY_EACH(breed, TS_IN_EACH(Positions, positions), TS_OUT_EACH(Energies, energies), TS_OUT_EACH(Broods, broods))
{
    for (size_t i = begin; i < end; i++) {
        broods->of[i] = energies->of[i] < 1 ? 0 : 1 + (uint32_t)positions->of[i].x % 3;
        energies->of[i] /= (float)(broods->of[i] + 1);
    }
}

typedef struct Hatching {
    size_t parents;
    const uint32_t *broods, *offsets;
    Vec *positions, *velocities;
    float *energies;
    uint8_t *alive;
} Hatching;

static void hatch(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)slot;
    const Hatching *all = arg;
    for (size_t parent = begin; parent < end; parent++) {
        size_t i = all->parents + all->offsets[parent];
        for (uint32_t child = 0; child < all->broods[parent] && i < CAPACITY; child++, i++) {
            all->positions[i] = all->positions[parent];
            all->velocities[i] = plus(all->velocities[parent], (Vec){(float)child - 1, 1}, 0.5f);
            all->energies[i] = all->energies[parent];
            all->alive[i] = true;
        }
    }
}

/* The prefix sum gives each brood the place that a serial loop would. Young for whom there is no room are lost. */
TS_BODY(spawn, TS_IN(Broods, broods), TS_OUT(Shoal, shoal), TS_OUT(Positions, positions),
        TS_OUT(Velocities, velocities), TS_OUT(Energies, energies), TS_OUT(Alive, alive))
{
    uint32_t *offsets = TS_SCRATCH(uint32_t, CAPACITY); /* gone when this returns */
    if (!offsets) {
        return; /* the node has already failed */
    }
    uint32_t young = 0;
    Hatching all = {shoal->count, broods->of, offsets, positions->of, velocities->of, energies->of, alive->of};
    ts_status status = ts_parallel_prefix_sum(broods->of, offsets, shoal->count, &young, NULL);
    if (status == TS_OK) {
        status = ts_parallel_for(shoal->count, hatch, &all, NULL);
    }
    if (status == TS_OK) {
        shoal->count = shoal->count + young < CAPACITY ? shoal->count + young : CAPACITY;
    }
    ts_fail(status);
}

/* The living keep their order. The marks need not move, since each frame writes them anew. */
TS_BODY(remove_dead, TS_IN(Alive, alive), TS_OUT(Shoal, shoal), TS_OUT(Positions, positions),
        TS_OUT(Velocities, velocities), TS_OUT(Energies, energies))
{
    const ts_column columns[] = {{.items = positions->of, .item_size = sizeof *positions->of},
                                 {.items = velocities->of, .item_size = sizeof *velocities->of},
                                 {.items = energies->of, .item_size = sizeof *energies->of}};
    ts_fail(
        ts_parallel_compact(columns, sizeof columns / sizeof *columns, alive->of, shoal->count, &shoal->count, NULL));
}

/* Later nodes use these, so they are the run's scratch. If there is no memory this fails, and those are skipped. */
TS_BODY(begin_draws, TS_OUT(Draws, draws))
{
    draws->key = TS_RUN_SCRATCH(uint32_t, CAPACITY);
    draws->fish = TS_RUN_SCRATCH(uint32_t, CAPACITY);
}

TS_BODY_EACH(project, TS_IN_EACH(Positions, positions), TS_OUT_EACH(Draws, draws))
{
    for (size_t i = begin; i < end; i++) {
        draws->key[i] = (uint32_t)((SEA - positions->of[i].y) * 16); /* the deepest is drawn first */
        draws->fish[i] = (uint32_t)i;
    }
}

TS_BODY(sort_draws, TS_IN(Shoal, shoal), TS_OUT(Draws, draws))
{
    ts_fail(ts_parallel_sort_u32(draws->key, draws->fish, shoal->count, NULL));
}

TS_BODY(submit, TS_IN(Shoal, shoal), TS_IN(Positions, positions), TS_IN(Energies, energies), TS_OUT(Draws, draws))
{
    for (const uint32_t *fish = draws->fish; fish < draws->fish + shoal->count; fish++) {
        draws->picture = draws->picture * 31 + (uint32_t)((positions->of[*fish].x + energies->of[*fish]) * 65536);
    }
}

TS_BODY(populate, TS_OUT(Shoal, shoal), TS_OUT(Positions, positions), TS_OUT(Energies, energies))
{
    shoal->count = AT_FIRST;
    for (size_t i = 0; i < AT_FIRST; i++) {
        positions->of[i] = (Vec){(float)(i * 37 % 640) / 10, (float)(i * 91 % 631) / 10};
        energies->of[i] = (float)(i % 97) / 97;
    }
}

/* ---- The frame ---- */

static void require(bool succeeded)
{
    if (!succeeded) {
        fprintf(stderr, "entities: %s\n", ts_error_message());
        _Exit(EXIT_FAILURE);
    }
}

typedef struct Component {
    ts_guarded *object;
    void *array;
} Component;

/* Registering makes the array part of the object, so audit reports a system that strays outside its items. */
static ts_guarded *create_component(Component *self, const char *name, size_t item_size)
{
    self->array = calloc(CAPACITY, item_size);
    self->object = ts_guarded_create(sizeof self->array, &(ts_guarded_options){.name = name, .initial = &self->array});
    require(self->object && ts_guarded_register_block(self->object, self->array, CAPACITY * item_size) == TS_OK);
    return self->object;
}

#define ADD(body, ...) ts_graph_add(graph, TS_CALL(body, __VA_ARGS__), NULL, &(ts_graph_node_options){.name = #body})
#define ADD_EACH(body, ...) \
    ts_graph_add_each(graph, shoal.object, TS_CALL(body, __VA_ARGS__), NULL, &(ts_graph_node_options){.name = #body})

/* Returns the checksum of every frame's draws. */
static uint32_t play(void)
{
    Component components[5];
    TS_GUARDED(Positions) positions = {create_component(&components[0], "positions", sizeof(Vec))};
    TS_GUARDED(Velocities) velocities = {create_component(&components[1], "velocities", sizeof(Vec))};
    TS_GUARDED(Energies) energies = {create_component(&components[2], "energies", sizeof(float))};
    TS_GUARDED(Broods) broods = {create_component(&components[3], "broods", sizeof(uint32_t))};
    TS_GUARDED(Alive) alive = {create_component(&components[4], "alive", sizeof(uint8_t))};
    TS_GUARDED(Shoal) shoal = TS_CREATE(Shoal, &(ts_guarded_options){.name = "shoal"});
    TS_GUARDED(Draws) draws = TS_CREATE(Draws, &(ts_guarded_options){.name = "draws"});
    TS_GUARDED(Vec) current = TS_CREATE(Vec, &(ts_guarded_options){.name = "current", .initial = &CURRENT});

    ts_graph *graph = ts_graph_create(&(ts_graph_options){.name = "frame"});
    ADD_EACH(follow, positions, velocities);
    ADD_EACH(drift, current, velocities);
    ADD_EACH(swim, velocities, positions);
    ADD_EACH(feed, positions, energies, alive);
    ADD_EACH(breed, positions, energies, broods);
    ADD(spawn, broods, shoal, positions, velocities, energies, alive);
    ADD(remove_dead, alive, shoal, positions, velocities, energies);
    ADD(begin_draws, draws);
    ADD_EACH(project, positions, draws);
    ADD(sort_draws, shoal, draws);
    ADD(submit, shoal, positions, energies, draws);
    /* This also reports any failure above. */
    require(ts_graph_compile(graph, &(ts_compile_options){.declared_order_is_intent = true}) == TS_OK);

    require(ts_access(TS_CALL(populate, shoal, positions, energies), NULL, NULL) == TS_OK);
    for (int frame = 0; frame < FRAMES; frame++) {
        require(ts_graph_run(graph, NULL) == TS_OK);
    }
    const Draws *drawn = TS_GUARD_READ(Draws, draws);
    require(drawn != NULL);
    const uint32_t picture = drawn->picture;
    ts_guard_end();

    ts_graph_destroy(graph);
    ts_guarded_destroy(shoal.object);
    ts_guarded_destroy(draws.object);
    ts_guarded_destroy(current.object);
    for (size_t i = 0; i < sizeof components / sizeof *components; i++) {
        ts_guarded_destroy(components[i].object); /* which unregisters the array */
        free(components[i].array);
    }
    return picture;
}

/* ---- Checking: a body is a plain function, so the same game can be played with no ts at all ---- */

static int ascending(const void *a, const void *b)
{
    const uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;
    return (x > y) - (x < y);
}

static uint32_t play_serially(size_t *born, size_t *died)
{
    static Vec at[CAPACITY], velocity[CAPACITY];
    static float energy[CAPACITY];
    static uint8_t keep[CAPACITY];
    static uint32_t brood[CAPACITY], offset[CAPACITY], key[CAPACITY], fish[CAPACITY];
    static uint64_t order[CAPACITY];
    Shoal shoal;
    Draws draws = {key, fish, 0};
    populate(&shoal, &(Positions){at}, &(Energies){energy}, NULL);
    for (int frame = 0; frame < FRAMES; frame++) {
        const size_t parents = shoal.count;
        follow(&(Positions){at}, &(Velocities){velocity}, 0, parents, NULL);
        drift(&CURRENT, &(Velocities){velocity}, 0, parents, NULL);
        swim(&(Velocities){velocity}, &(Positions){at}, 0, parents, NULL);
        feed(&(Positions){at}, &(Energies){energy}, &(Alive){keep}, 0, parents, NULL);
        breed(&(Positions){at}, &(Energies){energy}, &(Broods){brood}, 0, parents, NULL);
        size_t count = parents;
        for (size_t i = 0; i < parents; count += brood[i++]) {
            offset[i] = (uint32_t)(count - parents);
        }
        hatch(0, parents, 0, &(Hatching){parents, brood, offset, at, velocity, energy, keep});
        count = count < CAPACITY ? count : CAPACITY;
        shoal.count = 0;
        for (size_t i = 0; i < count; shoal.count += keep[i++]) {
            at[shoal.count] = at[i];
            velocity[shoal.count] = velocity[i];
            energy[shoal.count] = energy[i];
        }
        *born += count - parents;
        *died += count - shoal.count;
        project(&(Positions){at}, &draws, 0, shoal.count, NULL);
        for (size_t i = 0; i < shoal.count; i++) {
            order[i] = (uint64_t)key[i] << 32 | fish[i];
        }
        qsort(order, shoal.count, sizeof *order, ascending);
        for (size_t i = 0; i < shoal.count; i++) {
            fish[i] = (uint32_t)order[i];
        }
        submit(&shoal, &(Positions){at}, &(Energies){energy}, &draws, NULL);
    }
    return draws.picture;
}

int main(void)
{
    size_t born = 0, died = 0;
    const uint32_t expected = play_serially(&born, &died);
    bool ok = born > 0 && died > 0;
    for (unsigned workers = 1; workers <= 4; workers *= 2) {
        require(ts_scheduler_create(&(ts_scheduler_config){.workers = workers}) == TS_OK);
        ok = play() == expected && ok;
        ts_scheduler_destroy();
    }
    printf("%d fish, %zu born, %zu died; on 1, 2 and 4 workers, drawn exactly as by plain loops: %s\n", AT_FIRST, born,
           died, ok ? "ok" : "FAILED");
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
