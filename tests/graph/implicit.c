#include "graph/graphs.h"

static void keep_pair(const ts_implicit_order *pair, void *arg) { *(ts_implicit_order *)arg = *pair; }

TEST_IN(NO_SCHEDULER, a_conflict_with_no_explicit_path_is_reported_or_refused)
{
    ts_guarded *object = int_create("bodies", 0);
    ts_graph *graph = ts_graph_create(NULL);
    ts_graph_node *move = add_note(graph, TS_USES(TS_WRITE(object)), "move");
    ts_graph_node *between = add_note(graph, TS_NO_USES, "between");
    ts_graph_node *draw = add_note(graph, TS_USES(TS_READ(object)), "draw");
    const ts_compile_options strict = {.refuse_implicit_order = true};

    EXPECT_STATUS(ts_graph_compile(graph, &strict), TS_INVALID);
    EXPECT_ERROR(TS_INVALID, "writes object \"bodies\"");
    EXPECT_ERROR(TS_INVALID, "before node \"draw\"");

    ts_implicit_order pair = {0};
    EXPECT_OK(
        ts_graph_compile(graph, &(ts_compile_options){.on_implicit_order = keep_pair, .implicit_order_arg = &pair}));
    EXPECT(pair.first == move && pair.second == draw && pair.object == object);
    EXPECT(pair.first_mode == TS_MODE_WRITE && pair.second_mode == TS_MODE_READ);
    EXPECT_STATUS(ts_graph_compile(graph, &strict), TS_INVALID);

    EXPECT_OK(ts_graph_node_before(move, between));
    EXPECT_STATUS(ts_graph_compile(graph, &strict), TS_INVALID);
    EXPECT_OK(ts_graph_node_before(between, draw));
    EXPECT_OK(ts_graph_compile(graph, &strict));
    ts_graph_destroy(graph);
    ts_guarded_destroy(object);
}

/* ---- Against a plain search ---- */

/* Enough for many of the rounds in graph/paths.c. */
enum { NODES = 6000, MOST_OBJECTS = 500 };

/* No node is the target of more than one derived edge. */
static struct {
    ts_graph_node *nodes[NODES];
    uint64_t ancestors[NODES][NODES / 64 + 1];
    const ts_graph_node *unbacked_source[NODES];
    unsigned backed;
    unsigned unbacked;
} model;

static void model_add_edge(unsigned from, unsigned to)
{
    EXPECT_OK(ts_graph_node_after(model.nodes[to], model.nodes[from]));
    for (size_t word = 0; word < COUNT_OF(model.ancestors[0]); word++) {
        model.ancestors[to][word] |= model.ancestors[from][word];
    }
    model.ancestors[to][from / 64] |= UINT64_C(1) << from % 64;
}

static void model_add_conflict(unsigned from, unsigned to)
{
    if (model.ancestors[to][from / 64] >> from % 64 & 1) {
        model.backed++;
    } else {
        model.unbacked_source[to] = model.nodes[from];
        model.unbacked++;
    }
}

static void cross_off(const ts_implicit_order *pair, void *arg)
{
    EXPECT(strstr(pair->message, "declared first") != NULL);
    static size_t to; /* the next is seldom far on */
    while (model.nodes[to] != pair->second) {
        to = (to + 1) % NODES;
    }
    EXPECT(model.unbacked_source[to] == pair->first);
    model.unbacked_source[to] = NULL;
    counter_add(arg, 1);
}

static void expect_pairs_of_model(ts_graph *graph)
{
    counter reported = {0};
    EXPECT_OK(ts_graph_compile(graph,
                               &(ts_compile_options){.on_implicit_order = cross_off, .implicit_order_arg = &reported}));
    EXPECT(model.unbacked > 5 && model.backed > 5);
    EXPECT_EQ(counter_get(&reported), model.unbacked);
}

/* Each node follows two of the `reach` before it. If `hub_every` is not 0, one of the two is the latest hub. */
static void expect_pairs_of_plain_search(unsigned object_count, unsigned reach, unsigned hub_every)
{
    memset(&model, 0, sizeof model);
    ts_guarded *objects[MOST_OBJECTS];
    unsigned last_writer[MOST_OBJECTS];
    for (size_t i = 0; i < object_count; i++) {
        objects[i] = int_create(NULL, 0);
        last_writer[i] = NODES;
    }
    ts_graph *graph = ts_graph_create(NULL);
    uint64_t random = reach;
    for (unsigned to = 0; to < NODES; to++) {
        const unsigned object = random_below(&random, object_count);
        model.nodes[to] = ts_graph_add(graph, TS_USES(TS_WRITE(objects[object])), idle_body, NULL, NULL);
        for (int edge = 0; edge < 2 && to > 0; edge++) {
            const unsigned near = to - 1 - random_below(&random, to < reach ? to : reach);
            model_add_edge(hub_every && edge ? (to - 1) / hub_every * hub_every : near, to);
        }
        if (last_writer[object] < NODES) {
            model_add_conflict(last_writer[object], to);
        }
        last_writer[object] = to;
    }
    expect_pairs_of_model(graph);
    ts_graph_destroy(graph);
    for (size_t i = 0; i < object_count; i++) {
        ts_guarded_destroy(objects[i]);
    }
}

TEST_IN(NO_SCHEDULER, the_pairs_are_those_that_a_plain_search_finds)
{
    static const unsigned reaches[] = {6, 40, 300, NODES};
    for (size_t i = 0; i < COUNT_OF(reaches); i++) {
        expect_pairs_of_plain_search(7, reaches[i], 0);
        expect_pairs_of_plain_search(MOST_OBJECTS, reaches[i], 0);
        expect_pairs_of_plain_search(MOST_OBJECTS, reaches[i], 100);
    }
}

typedef enum shape { CHAINS, LADDERS, GRID, TREE, LAYERS, FORK_JOINS, SHAPE_COUNT } shape;

/* The nodes stand in rows of `width`. */
static void add_edges_of_shape(shape kind, unsigned width, unsigned to, uint64_t *random)
{
    const unsigned column = to % width;
    const unsigned row = to - column;
    if (row > 0 && (kind == CHAINS || kind == LADDERS || kind == GRID)) {
        model_add_edge(to - width, to);
    }
    if ((kind == LADDERS && column % 2 == 1) || (kind == GRID && column > 0)) {
        model_add_edge(to - 1, to);
    }
    for (int parents = kind == LAYERS ? 3 : kind == TREE; row > 0 && parents > 0; parents--) {
        model_add_edge(row - width + random_below(random, width), to);
    }
    if (kind == FORK_JOINS && column > 0) {
        model_add_edge(row, to);
    }
    for (unsigned back = 1; kind == FORK_JOINS && column == 0 && row > 0 && back < width; back++) {
        model_add_edge(to - back, to);
    }
}

/* Each node reads what one of the `reach` before it wrote: by turns in its own column, within a row of it, or anywhere.
 */
static void expect_pairs_of_shape(shape kind, unsigned width, unsigned reach)
{
    static ts_guarded *objects[NODES];
    memset(&model, 0, sizeof model);
    ts_graph *graph = ts_graph_create(NULL);
    uint64_t random = reach;
    for (unsigned to = 0; to < NODES; to++) {
        objects[to] = int_create(NULL, 0);
        const unsigned distance = 1 + random_below(&random, to % 3 == 1 ? width : reach);
        const unsigned back = to % 3 == 0 ? (distance + width - 1) / width * width : distance;
        const bool reads = back <= to;
        const ts_use uses[] = {TS_WRITE(objects[to]), TS_READ(objects[reads ? to - back : to])};
        model.nodes[to] = ts_graph_add(graph, uses, reads ? 2 : 1, idle_body, NULL, NULL);
        add_edges_of_shape(kind, width, to, &random);
        if (reads) {
            model_add_conflict(to - back, to);
        }
    }
    expect_pairs_of_model(graph);
    ts_graph_destroy(graph);
    for (size_t i = 0; i < NODES; i++) {
        ts_guarded_destroy(objects[i]);
    }
}

TEST_IN(NO_SCHEDULER, regular_shapes_have_the_pairs_that_a_plain_search_finds)
{
    static const unsigned widths[] = {4, 40, 150};
    for (int kind = 0; kind < SHAPE_COUNT; kind++) {
        for (size_t i = 0; i < COUNT_OF(widths); i++) {
            expect_pairs_of_shape((shape)kind, widths[i], 5 * widths[i]);
            expect_pairs_of_shape((shape)kind, widths[i], NODES / 2);
        }
    }
}

TEST_IN(NO_SCHEDULER, the_one_node_that_misses_a_barrier_is_found_among_many)
{
    enum { WIDTH = 20000, STRAY = 12345 };
    static ts_guarded *objects[WIDTH];
    ts_graph *graph = ts_graph_create(NULL);
    ts_graph_node *barrier = add_note(graph, TS_NO_USES, "barrier");
    for (size_t i = 0; i < WIDTH; i++) {
        objects[i] = int_create(NULL, 0);
        EXPECT_OK(ts_graph_node_before(add_note(graph, TS_USES(TS_WRITE(objects[i])), "write"), barrier));
    }
    for (size_t i = 0; i < WIDTH; i++) {
        ts_graph_node *reader = add_note(graph, TS_USES(TS_READ(objects[i])), i == STRAY ? "stray" : "read");
        if (i != STRAY) {
            EXPECT_OK(ts_graph_node_after(reader, barrier));
        }
    }
    EXPECT_STATUS(ts_graph_compile(graph, &(ts_compile_options){.refuse_implicit_order = true}), TS_INVALID);
    EXPECT_ERROR(TS_INVALID, "before node \"stray\"");
    EXPECT_ERROR(TS_INVALID, "conflicts without one: 1)");
    ts_graph_destroy(graph);
    for (size_t i = 0; i < WIDTH; i++) {
        ts_guarded_destroy(objects[i]);
    }
}

static void reverse_pair(const ts_implicit_order *pair, void *arg)
{
    (void)arg;
    EXPECT_STATUS(ts_graph_node_remove(pair->second), TS_INVALID);
    EXPECT_STATUS(ts_graph_node_after(pair->first, pair->second), TS_INVALID);
}

TEST_IN(NO_SCHEDULER, an_edge_from_on_implicit_order_fails_the_compile)
{
    ts_guarded *object = int_create(NULL, 0);
    ts_graph *graph = ts_graph_create(NULL);
    for (int was_compiled = 0; was_compiled < 2; was_compiled++) {
        add_note(graph, TS_USES(TS_WRITE(object)), "move");
        add_note(graph, TS_USES(TS_READ(object)), "draw");
        EXPECT(!was_compiled || ts_graph_compile(graph, NULL) == TS_OK);
        EXPECT_STATUS(ts_graph_compile(graph, &(ts_compile_options){.on_implicit_order = reverse_pair}), TS_INVALID);
        EXPECT_ERROR(TS_INVALID, "is being compiled");
        EXPECT_OK(ts_graph_clear(graph));
    }
    ts_graph_destroy(graph);
    ts_guarded_destroy(object);
}
