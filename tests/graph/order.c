/* Declared order, phases, and what explicit edges change of them. */
#include "graph/graphs.h"
#include "graph/order_model.h"

#include <limits.h>

static ts_graph_node *add_writer(ts_graph *graph, ts_guarded *object, const char *name, int phase)
{
    return ts_graph_add(graph, TS_USES(TS_WRITE(object)), note_body, LETTER(name[0]),
                        &(ts_graph_node_options){.name = name, .phase = phase});
}

TEST(an_edge_on_one_node_does_not_swap_it_with_another)
{
    ts_guarded *object = int_create("object", 0);
    ts_graph *graph = ts_graph_create(NULL);
    ts_graph_node *move = add_writer(graph, object, "move", 0);
    add_note(graph, TS_USES(TS_READ(object)), "draw");
    EXPECT_OK(ts_graph_node_before(add_note(graph, TS_NO_USES, "unrelated"), move));
    expect_run_notes(graph, "umd");
    ts_graph_destroy(graph);
    ts_guarded_destroy(object);
}

/* A task has a small stack. */
TASK_TEST_IN(ONE_WORKER, an_edge_against_a_very_long_chain_of_conflicts_moves_one_node)
{
    enum { NODES = 50000 };
    ts_guarded *object = int_create("object", 0);
    ts_graph *graph = ts_graph_create(NULL);
    ts_graph_node *first = add_writer(graph, object, "a", 0);
    add_writer(graph, object, "b", 0);
    for (int i = 0; i < NODES; i++) {
        ts_graph_add(graph, TS_USES(TS_WRITE(object)), idle_body, NULL, NULL);
    }
    EXPECT_OK(ts_graph_node_after(first, add_writer(graph, object, "c", 0)));
    add_writer(graph, object, "d", 0);
    expect_run_notes(graph, "bcad");
    ts_graph_destroy(graph);
    ts_guarded_destroy(object);
}

/* ---- Phases ---- */

TEST(a_lower_phase_counts_as_declared_earlier)
{
    ts_guarded *object = int_create("object", 0);
    ts_graph *graph = ts_graph_create(NULL);
    add_writer(graph, object, "g", INT_MAX);
    add_writer(graph, object, "f", 256);
    add_writer(graph, object, "c", 0);
    add_writer(graph, object, "e", 1);
    add_writer(graph, object, "b", -1);
    add_writer(graph, object, "d", 0);
    add_writer(graph, object, "a", INT_MIN);
    expect_run_notes(graph, "abcdefg");
    ts_graph_destroy(graph);
    ts_guarded_destroy(object);
}

TEST(a_phase_is_no_barrier)
{
    ts_signal *signal = ts_signal_create(NULL);
    ts_graph *graph = ts_graph_create(NULL);
    ts_graph_add(graph, TS_NO_USES, wait_body, signal, &(ts_graph_node_options){.phase = 1});
    ts_graph_add(graph, TS_NO_USES, trigger_body, signal, &(ts_graph_node_options){.phase = 2});
    EXPECT_OK(ts_graph_compile(graph, NULL));
    EXPECT_OK(ts_graph_run(graph, NULL));
    ts_graph_destroy(graph);
    ts_signal_release(signal);
}

static const ts_compile_options strict = {.refuse_implicit_order = true};

TEST_IN(NO_SCHEDULER, phases_settle_a_conflict_only_if_they_differ)
{
    ts_guarded *object = int_create("object", 0);
    ts_graph *graph = ts_graph_create(NULL);
    add_writer(graph, object, "late", 2);
    ts_graph_node *early = add_writer(graph, object, "early", 1);
    EXPECT_OK(ts_graph_compile(graph, &strict));
    ts_graph_node *unrelated = ts_graph_add(graph, TS_NO_USES, idle_body, NULL, &(ts_graph_node_options){.phase = 3});
    EXPECT_OK(ts_graph_node_after(early, unrelated));
    EXPECT_OK(ts_graph_compile(graph, &strict));
    add_writer(graph, object, "rival", 2);
    EXPECT_STATUS(ts_graph_compile(graph, &strict), TS_INVALID);
    EXPECT_ERROR(TS_INVALID, "before node \"rival\"");
    EXPECT_ERROR(TS_INVALID, "conflicts without one: 1)");
    ts_graph_destroy(graph);
    ts_guarded_destroy(object);
}

/* Here an edge orders a and b, and phases order b and c. But had c been added first, it would run before both. */
TEST_IN(NO_SCHEDULER, phases_settle_nothing_that_an_edge_could_overrule)
{
    ts_guarded *object = int_create("object", 0);
    ts_graph *graph = ts_graph_create(NULL);
    ts_graph_node *a = add_writer(graph, object, "a", 1);
    ts_graph_node *b = add_writer(graph, object, "b", 0);
    ts_graph_node *c = add_writer(graph, object, "c", 1);
    EXPECT_OK(ts_graph_node_after(b, a));
    EXPECT_STATUS(ts_graph_compile(graph, &strict), TS_INVALID);
    EXPECT_ERROR(TS_INVALID, "before node \"c\"");
    EXPECT_ERROR(TS_INVALID, "leads to a lower phase");
    EXPECT_OK(ts_graph_node_after(c, b));
    EXPECT_OK(ts_graph_compile(graph, &strict));
    ts_graph_destroy(graph);
    ts_guarded_destroy(object);
}

#if TS_SAFETY_CHECKS
TEST_IN(ONE_WORKER, shuffle_permutes_the_declared_order_only_within_a_phase)
{
    ts_scheduler_config config = test_config();
    unsigned swaps = 0;
    tsi_process_set_variable("TS_SHUFFLE_ORDER", "1");
    for (config.shuffle_seed = 1; config.shuffle_seed <= 30; config.shuffle_seed++) {
        test_restart(&config);
        ts_guarded *object = int_create("object", 0);
        ts_graph *graph = ts_graph_create(NULL);
        add_writer(graph, object, "d", 1);
        add_writer(graph, object, "b", 0);
        add_writer(graph, object, "c", 0);
        add_writer(graph, object, "a", -1);
        notes_clear();
        EXPECT_OK(ts_graph_compile(graph, NULL));
        EXPECT_OK(ts_graph_run(graph, NULL));
        const bool swapped = notes()[1] == 'c';
        EXPECT_TEXT(notes(), swapped ? "acbd" : "abcd");
        swaps += swapped;
        ts_graph_destroy(graph);
        ts_guarded_destroy(object);
    }
    tsi_process_set_variable("TS_SHUFFLE_ORDER", NULL);
    EXPECT(swaps > 0 && swaps < 30);
}
#endif

/* ---- Random graphs ---- */

enum { OBJECTS = 8 };

/* Node n is named by the nth letter, and notes it. */
typedef struct sketch {
    model_node nodes[MODEL_NODES];
    unsigned count;
    ts_guarded *objects[OBJECTS];
} sketch;

static void create_objects(sketch *self)
{
    for (size_t i = 0; i < OBJECTS; i++) {
        self->objects[i] = int_create(NULL, 0);
    }
}

static void destroy_objects(const sketch *self)
{
    for (size_t i = 0; i < OBJECTS; i++) {
        ts_guarded_destroy(self->objects[i]);
    }
}

/* Explicit edges follow a hidden ranking, so they form no cycle. */
static void draw_nodes(sketch *self, uint64_t *random, unsigned objects, unsigned phases, unsigned edges)
{
    unsigned ranking[MODEL_NODES] = {0};
    for (unsigned i = 0; i < self->count; i++) {
        model_node *node = &self->nodes[i];
        *node = (model_node){.phase = (int)random_below(random, phases)};
        for (unsigned uses = random_below(random, 3); uses > 0; uses--) {
            uint32_t *set = random_below(random, 2) ? &node->reads : &node->writes;
            *set |= UINT32_C(1) << random_below(random, objects);
        }
        ranking[i] = random_below(random, 1000);
    }
    for (; edges > 0; edges--) {
        const unsigned from = random_below(random, self->count);
        const unsigned to = random_below(random, self->count);
        self->nodes[to].follows |= (uint32_t)(ranking[from] < ranking[to]) << from;
    }
}

static char letter_of(unsigned node) { return (char)('a' + node); }

/* As a module would, with no handle of another node. */
static void register_node(const sketch *self, ts_graph *graph, unsigned index)
{
    const model_node *node = &self->nodes[index];
    ts_use uses[OBJECTS];
    size_t count = 0;
    for (unsigned i = 0; i < OBJECTS; i++) {
        if (model_has(node->reads | node->writes, i)) {
            uses[count++] = (ts_use){self->objects[i], model_has(node->writes, i) ? TS_MODE_WRITE : TS_MODE_READ};
        }
    }
    char name[] = {letter_of(index), '\0'};
    ts_graph_node *added = ts_graph_add(graph, uses, count, note_body, LETTER(name[0]),
                                        &(ts_graph_node_options){.name = name, .phase = node->phase});
    for (unsigned other = 0; other < self->count; other++) {
        name[0] = letter_of(other);
        if (model_has(node->follows, other)) {
            EXPECT_OK(ts_graph_node_after_named(added, name, NULL));
        }
    }
}

/* Runs the nodes, registered in that order, and leaves their notes. Returns whether the strict check passes. */
static bool register_and_run(const sketch *self, const unsigned *order)
{
    ts_graph *graph = ts_graph_create(NULL);
    for (unsigned i = 0; i < self->count; i++) {
        register_node(self, graph, order ? order[i] : i);
    }
    notes_clear();
    EXPECT_OK(ts_graph_compile(graph, &(ts_compile_options){.declared_order_is_intent = true}));
    EXPECT_OK(ts_graph_run(graph, NULL));
    EXPECT_EQ(strlen(notes()), self->count);
    const bool passes = ts_graph_compile(graph, &strict) == TS_OK;
    ts_graph_destroy(graph);
    return passes;
}

static bool ran_before(unsigned a, unsigned b) { return strchr(notes(), letter_of(a)) < strchr(notes(), letter_of(b)); }

/* Returns how many conflicting pairs did not keep their declared order. */
static unsigned expect_order_of_model(sketch *self)
{
    unsigned order[MODEL_NODES];
    model_order(self->nodes, self->count, order);
    unsigned flipped = 0;
    for (unsigned i = 0; i < self->count; i++) {
        for (unsigned j = i + 1; j < self->count; j++) {
            const model_node *first = &self->nodes[order[i]];
            const model_node *second = &self->nodes[order[j]];
            if (model_conflict(first, second) || model_has(second->follows, order[i])) {
                EXPECT(ran_before(order[i], order[j]));
            }
            if (model_conflict(first, second) && model_declared_before(second, first)) {
                EXPECT(model_on_one_cycle(first, second));
                flipped++;
            }
        }
    }
    return flipped;
}

TEST_IN(SINGLE_THREADED | TWO_WORKERS, conflicting_nodes_keep_their_declared_order_unless_a_cycle_joins_them)
{
    enum { SEEDS = 500 };
    sketch self = {0};
    create_objects(&self);
    unsigned with_flips = 0;
    for (unsigned seed = 1; seed <= SEEDS; seed++) {
        uint64_t random = seed;
        self.count = 2 + random_below(&random, 25);
        draw_nodes(&self, &random, 1 + seed % OBJECTS, 1 + seed % 3, random_below(&random, 2 * self.count));
        register_and_run(&self, NULL);
        with_flips += expect_order_of_model(&self) > 0;
    }
    EXPECT(with_flips > SEEDS / 5 && with_flips < SEEDS - SEEDS / 5);
    destroy_objects(&self);
}

enum { MODULES = 5, PERMUTATIONS = 120 };

static void nth_permutation(unsigned n, unsigned order[MODULES])
{
    for (unsigned i = 0; i < MODULES; n /= ++i) {
        const unsigned place = n % (i + 1);
        order[i] = order[place];
        order[place] = i;
    }
}

/* A bit for each conflicting pair, which is all that the values depend on. */
static uint32_t outcome_of_run(const sketch *self)
{
    uint32_t outcome = 0;
    for (unsigned a = 0; a < MODULES; a++) {
        for (unsigned b = 0; b < a; b++) {
            outcome = 2 * outcome + (model_conflict(&self->nodes[a], &self->nodes[b]) && ran_before(a, b));
        }
    }
    return outcome;
}

TEST_IN(SINGLE_THREADED, if_the_strict_check_passes_then_every_order_of_registering_gives_one_result)
{
    enum { SEEDS = 300 };
    sketch self = {.count = MODULES};
    create_objects(&self);
    unsigned passed = 0;
    for (unsigned seed = 1; seed <= SEEDS; seed++) {
        uint64_t random = seed;
        draw_nodes(&self, &random, 1 + seed % 2, 3, 6);
        if (!register_and_run(&self, NULL)) {
            continue;
        }
        passed++;
        const uint32_t outcome = outcome_of_run(&self);
        for (unsigned n = 0; n < PERMUTATIONS; n++) {
            unsigned order[MODULES] = {0};
            nth_permutation(n, order);
            EXPECT(register_and_run(&self, order));
            EXPECT_EQ(outcome_of_run(&self), outcome);
        }
    }
    EXPECT(passed > SEEDS / 5 && passed < SEEDS - SEEDS / 5);
    destroy_objects(&self);
}

/* The graph is large enough that each table is a request of its own. */
TEST_IN(SINGLE_THREADED, a_compile_that_runs_out_of_memory_can_be_repeated)
{
    ts_guarded *object = int_create("object", 0);
    ts_graph *graph = ts_graph_create(NULL);
    EXPECT_OK(ts_graph_node_after_named(add_writer(graph, object, "a", -1), "b", NULL));
    add_writer(graph, object, "b", -1);
    for (int phase = 20000; phase > 0; phase--) {
        ts_graph_add(graph, TS_USES(TS_WRITE(object)), idle_body, NULL, &(ts_graph_node_options){.phase = phase});
    }
    const size_t blocks = allocator_live_blocks();
    size_t granted = 0;
    for (allocator_refuse_after(0); ts_graph_compile(graph, &strict) != TS_OK; allocator_refuse_after(++granted)) {
        ASSERT_STATUS(ts_error_status(), TS_NO_MEMORY);
        EXPECT_EQ(allocator_live_blocks(), blocks);
    }
    allocator_refuse_after(ALLOCATOR_NEVER);
    EXPECT(granted >= 10);
    expect_run_notes(graph, "ba");
    ts_graph_destroy(graph);
    ts_guarded_destroy(object);
}
