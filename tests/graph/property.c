/* Random graphs, hammered by outside accesses, give the serial result and never overlap a writer. */
#include "graph/order_model.h"
#include "support/test.h"

enum { OBJECTS = 8, NODES = 30, MAX_USES = 4, RUNS = 4, SEEDS = 10, HAMMERS = 2 };
enum { READER = 1, WRITER = 1 << 16 };

/* Nodes mix `hash`, which depends on their order. Outside writers only count in `blows`. */
typedef struct cell {
    uint64_t hash;
    unsigned blows;
    counter occupants;
} cell;

typedef struct step {
    unsigned id;
    unsigned habit;
    unsigned count;
    unsigned indices[MAX_USES];
    ts_use uses[MAX_USES];
    bool follows[NODES];
    unsigned runs;
    const struct step *all;
} step;

typedef struct trial {
    unsigned seed;
    ts_guarded *objects[OBJECTS];
    step steps[NODES];
    counter stop;
    counter hammering;
    counter blows;
} trial;

static void choose_uses(step *self, const trial *owner, uint64_t *seed)
{
    unsigned index = random_below(seed, OBJECTS);
    self->count = random_below(seed, MAX_USES + 1);
    for (unsigned i = 0; i < self->count; i++) {
        index = (index + 1 + random_below(seed, 2)) % OBJECTS;
        self->indices[i] = index;
        self->uses[i] = (ts_use){owner->objects[index], random_below(seed, 3) ? TS_MODE_READ : TS_MODE_WRITE};
    }
}

/* TSan sees an overlap by itself, and this counting would hide a missing order from it. */
static void occupy(const step *self, void *const objects[], bool entering)
{
    for (unsigned i = 0; i < self->count && !TSI_TSAN; i++) {
        unsigned share = self->uses[i].mode == TS_MODE_WRITE ? WRITER : READER;
        unsigned now = counter_add(&((cell *)objects[i])->occupants, entering ? share : 0U - share);
        EXPECT(share == WRITER ? now == (entering ? WRITER : 0U) : now < WRITER);
    }
}

static void mix(const step *self, void *const objects[])
{
    uint64_t hash = self->id;
    for (unsigned i = 0; i < self->count; i++) {
        hash = (hash ^ (hash >> 29) ^ ((const cell *)objects[i])->hash) * UINT64_C(0x9E3779B97F4A7C15) + 1;
    }
    for (unsigned i = 0; i < self->count; i++) {
        if (self->uses[i].mode == TS_MODE_WRITE) {
            ((cell *)objects[i])->hash = hash + i;
        }
    }
}

static void node_body(void *const objects[], void *arg)
{
    step *self = arg;
    occupy(self, objects, true);
    for (unsigned i = 0; i < NODES; i++) {
        EXPECT(!self->follows[i] || self->all[i].runs == self->runs + 1);
    }
    if (self->habit == 0) {
        EXPECT_OK(ts_join(ts_launch_after(1, idle_task, NULL, NULL)));
    } else if (self->habit == 1) {
        EXPECT_OK(ts_parallel_for(16, count_range, &(counter){0}, NULL));
    } else if (self->habit == 2) {
        ts_yield();
    }
    mix(self, objects);
    self->runs++;
    occupy(self, objects, false);
}

static void blow(void *const objects[], void *arg)
{
    const step *self = arg;
    occupy(self, objects, true);
    for (unsigned i = 0; i < self->count; i++) {
        cell *target = objects[i];
        volatile uint64_t hash = target->hash;
        if (self->uses[i].mode == TS_MODE_WRITE) {
            target->hash = hash;
            target->blows++;
        }
    }
    occupy(self, objects, false);
}

static void hammer(void *arg)
{
    trial *self = arg;
    uint64_t seed = (uint64_t)self->seed * 100 + counter_add(&self->hammering, 1);
    for (unsigned round = 0; round < 20 || (round < 500 && counter_get(&self->stop) == 0); round++) {
        step hit = {0};
        choose_uses(&hit, self, &seed);
        ts_task_options options = {.arg_size = sizeof hit};
        EXPECT_OK(round % 3 ? ts_access(hit.uses, hit.count, blow, &hit, NULL)
                            : ts_detach(ts_access_async(hit.uses, hit.count, blow, &hit, &options)));
        for (unsigned i = 0; i < hit.count; i++) {
            counter_add(&self->blows, hit.uses[i].mode == TS_MODE_WRITE);
        }
    }
}

/* Explicit edges follow a hidden ranking, so they often run against declaration order but never
 * form a cycle. */
static ts_graph *build(trial *self)
{
    uint64_t seed = self->seed;
    ts_graph *graph = ts_graph_create(NULL);
    ts_graph_node *nodes[NODES];
    unsigned ranking[NODES];
    for (unsigned i = 0; i < NODES; i++) {
        step *node = &self->steps[i];
        *node = (step){.id = i, .habit = random_below(&seed, 12), .all = self->steps};
        choose_uses(node, self, &seed);
        ts_graph_node_options options = {.priority = (ts_priority)random_below(&seed, 4)};
        options.pinned = random_below(&seed, 5) == 0;
        options.run_inline = random_below(&seed, 5) == 0;
        nodes[i] = ts_graph_add(graph, node->uses, node->count, node_body, node, &options);
        ranking[i] = random_below(&seed, 1000);
    }
    for (unsigned edge = 0; edge < NODES; edge++) {
        unsigned from = random_below(&seed, NODES);
        unsigned to = random_below(&seed, NODES);
        if (ranking[from] < ranking[to]) {
            self->steps[to].follows[from] = true;
            EXPECT_OK(ts_graph_node_after(nodes[to], nodes[from]));
        }
    }
    ASSERT_OK(ts_graph_compile(graph, NULL));
    return graph;
}

static model_node model_of(const step *self)
{
    model_node node = {0};
    for (unsigned i = 0; i < self->count; i++) {
        *(self->uses[i].mode == TS_MODE_WRITE ? &node.writes : &node.reads) |= UINT32_C(1) << self->indices[i];
    }
    for (unsigned i = 0; i < NODES; i++) {
        node.follows |= (uint32_t)self->follows[i] << i;
    }
    return node;
}

static void run_serially(const trial *self, cell cells[OBJECTS])
{
    model_node nodes[NODES];
    for (unsigned i = 0; i < NODES; i++) {
        nodes[i] = model_of(&self->steps[i]);
    }
    unsigned order[NODES];
    model_order(nodes, NODES, order);
    for (unsigned turn = 0; turn < NODES; turn++) {
        const step *next = &self->steps[order[turn]];
        void *objects[MAX_USES];
        for (unsigned i = 0; i < next->count; i++) {
            objects[i] = &cells[next->indices[i]];
        }
        mix(next, objects);
    }
}

/* With single_threaded this thread may have started a pinned node, which only it can resume. So it
 * keeps pumping until the runs are over. */
static void hammer_from_outside(void *arg)
{
    hammer(arg);
    counter_wait(&((trial *)arg)->stop, 1);
}

static void run_trial(trial *self)
{
    cell actual[OBJECTS] = {0};
    cell expected[OBJECTS] = {0};
    for (unsigned i = 0; i < OBJECTS; i++) {
        self->objects[i] = ts_guarded_adopt(&actual[i], sizeof actual[i], NULL);
    }
    ts_graph *graph = build(self);
    outside_thread threads[HAMMERS];
    for (unsigned i = 0; i < HAMMERS; i++) {
        thread_start(&threads[i], hammer_from_outside, self);
    }
    counter_wait(&self->hammering, HAMMERS);
    ts_task *inside = ts_launch(hammer, self, NULL);
    for (unsigned run = 0; run < RUNS; run++) {
        EXPECT_OK(run % 2 ? ts_graph_run(graph, NULL) : ts_join(ts_graph_run_async(graph, NULL)));
        run_serially(self, expected);
    }
    counter_add(&self->stop, 1);
    EXPECT_OK(ts_join(inside));
    for (unsigned i = 0; i < HAMMERS; i++) {
        thread_join(&threads[i]);
    }
    ts_graph_destroy(graph);

    unsigned blows = 0;
    bool same = true;
    for (unsigned i = 0; i < OBJECTS; i++) {
        ts_guarded_destroy(self->objects[i]);
        blows += actual[i].blows;
        same = same && actual[i].hash == expected[i].hash;
    }
    ck_assert_msg(same, "seed %u did not give the serial result", self->seed);
    ck_assert_uint_eq(blows, counter_get(&self->blows));
}

TEST(random_graphs_hammered_from_outside_give_the_serial_result)
{
    for (unsigned seed = 1; seed <= SEEDS; seed++) {
        run_trial(&(trial){.seed = seed + SEEDS * ts_worker_count()});
    }
}
