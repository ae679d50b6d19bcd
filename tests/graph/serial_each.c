/* Random graphs of item-wise and ordinary nodes, with several runs in flight, give the values of a serial model.
 *
 * Which items a failure or a cancellation skips is a race. So each node notes the items that it did, the test checks
 * that this was allowed, and the model then does just those. An ordinary node counts as having one item. */
#include "support/test.h"

#include <stdlib.h>

enum { NODES = 16, RUNS = 8, SEEDS = 12, SETS = 2, ARRAYS = 6, MOST_ITEMS = 70, USES = 3, NONE = NODES };

/* The first objects are the sets, which hold counts. Array n belongs to set n % SETS. */
enum { OBJECTS = SETS + ARRAYS };

typedef enum kind { ITEM_WISE, WHOLE, RESIZING } kind;

typedef struct values {
    size_t counts[SETS];
    uint64_t arrays[ARRAYS][MOST_ITEMS];
    uint64_t hidden[NODES][MOST_ITEMS]; /* Only explicit edges protect these. */
} values;

typedef struct step {
    struct trial *trial;
    unsigned id;
    kind kind;
    unsigned set;
    unsigned arrays[USES];
    ts_mode modes[USES];
    unsigned partner; /* an explicit predecessor, whose hidden values it reads */
    bool is_sometimes_disabled;
    ts_graph_node *node;
} step;

typedef struct run_plan {
    unsigned number;
    unsigned stopper; /* The node that stops the run, at its middle item. */
    bool cancels, has_stopped;
    ts_token *token;
    ts_task *task;
    unsigned char calls[NODES][MOST_ITEMS];
} run_plan;

typedef struct trial {
    uint64_t random;
    step steps[NODES];
    run_plan runs[RUNS];
    ts_guarded *objects[OBJECTS];
    ts_graph *graph;
    values actual;
} trial;

static unsigned draw(trial *self, unsigned bound) { return random_below(&self->random, bound); }

static uint64_t stir(uint64_t hash, uint64_t value)
{
    return (hash ^ hash >> 31 ^ value) * UINT64_C(0xD6E8FEB86659FD93) + 1;
}

static bool writes(ts_mode mode) { return mode == TS_MODE_WRITE || mode == TS_MODE_WRITE_EACH; }

static bool is_on(const step *self, unsigned run) { return !self->is_sometimes_disabled || (run + self->id) % 2; }

static size_t items_of(const step *self, const values *all)
{
    return self->kind == ITEM_WISE ? all->counts[self->set] : 1;
}

/* ---- What a node does with an item, in the graph and in the model alike ---- */

static void compute(const step *self, unsigned run, size_t item, values *all)
{
    const size_t far = MOST_ITEMS - 1 - item;
    uint64_t hash = stir(stir(self->id, run), self->partner == NONE ? 0 : all->hidden[self->partner][far]);
    for (unsigned i = 0; i < USES; i++) {
        hash = stir(hash, all->arrays[self->arrays[i]][self->modes[i] > TS_MODE_WRITE ? item : far]);
    }
    for (unsigned i = 0; i < USES; i++) {
        if (writes(self->modes[i])) {
            all->arrays[self->arrays[i]][self->kind == ITEM_WISE ? item : hash % MOST_ITEMS] = hash + i;
        }
    }
    all->hidden[self->id][item] = stir(hash, all->hidden[self->id][item]);
    if (self->kind == RESIZING) {
        all->counts[self->set] = hash >> 8 & 7 ? MOST_ITEMS - (hash >> 16) % 20 : (hash >> 16) % 3;
    }
}

static void each_body(void *const objects[], size_t begin, size_t end, void *arg)
{
    const step *self = arg;
    run_plan *run = ts_run_arg();
    values *all = &self->trial->actual;
    const size_t middle = items_of(self, all) / 2;
    EXPECT(objects[0] == all->arrays[self->arrays[0]]);
    if ((self->id + run->number + begin) % 16 == 0) {
        ts_yield();
    }
    for (size_t item = begin; item < end; item++) {
        compute(self, run->number, item, all);
        run->calls[self->id][item]++;
    }
    if (run->stopper == self->id && begin <= middle && middle < end) {
        run->has_stopped = true;
        run->cancels ? ts_token_cancel(run->token) : ts_fail(TS_FAILED);
    }
}

static void whole_body(void *const objects[], void *arg) { each_body(objects, 0, 1, arg); }

static bool ask_step(void *run, void *arg) { return is_on(arg, ((const run_plan *)run)->number); }

/* ---- Making a trial ---- */

static ts_mode choose_mode(trial *self, const step *one, unsigned array)
{
    if (one->kind != ITEM_WISE) {
        return draw(self, 4) == 0 ? TS_MODE_WRITE : TS_MODE_READ;
    }
    if (array % SETS != one->set || draw(self, 12) == 0) {
        return TS_MODE_READ;
    }
    return draw(self, 2) ? TS_MODE_WRITE_EACH : TS_MODE_READ_EACH;
}

static void add_step(trial *self, unsigned id)
{
    step *one = &self->steps[id];
    *one = (step){.trial = self, .id = id, .kind = draw(self, 4) ? ITEM_WISE : draw(self, 3) ? WHOLE : RESIZING};
    one->set = draw(self, 4) == 0;
    one->is_sometimes_disabled = draw(self, 6) == 0;
    one->partner = id > 0 && draw(self, 8) == 0 ? draw(self, id) : NONE;
    ts_use uses[USES + 1];
    const unsigned first = draw(self, ARRAYS / SETS), stranger = draw(self, 8 * USES);
    for (unsigned i = 0; i < USES; i++) {
        one->arrays[i] = (first + i) * SETS % ARRAYS + (one->set ^ (i == stranger));
        one->modes[i] = choose_mode(self, one, one->arrays[i]);
        uses[i] = (ts_use){self->objects[SETS + one->arrays[i]], one->modes[i]};
    }
    uses[USES] = TS_WRITE(self->objects[one->set]);
    const ts_graph_node_options options = {.priority = draw(self, 8) ? TS_PRIORITY_DEFAULT : (ts_priority)draw(self, 4),
                                           .affinity = draw(self, 16) ? TS_AFFINITY_ANY : TS_AFFINITY_MAIN,
                                           .enabled = one->is_sometimes_disabled ? ask_step : NULL};
    one->node = one->kind == ITEM_WISE
                    ? ts_graph_add_each(self->graph, self->objects[one->set], uses, USES, each_body, one, &options)
                    : ts_graph_add(self->graph, uses, USES + (one->kind == RESIZING), whole_body, one, &options);
    if (one->partner != NONE) {
        EXPECT_OK(ts_graph_node_after(one->node, self->steps[one->partner].node));
    }
}

static void build(trial *self, unsigned runs_in_flight)
{
    for (unsigned i = 0; i < OBJECTS; i++) {
        self->objects[i] = i < SETS
                               ? ts_guarded_adopt(&self->actual.counts[i], sizeof(size_t), NULL)
                               : ts_guarded_adopt(self->actual.arrays[i - SETS], sizeof *self->actual.arrays, NULL);
    }
    self->graph = ts_graph_create(NULL);
    for (unsigned id = 0; id < NODES; id++) {
        add_step(self, id);
    }
    const ts_compile_options options = {.runs_in_flight = runs_in_flight, .declared_order_is_intent = true};
    EXPECT_OK(ts_graph_compile(self->graph, &options));
}

/* ---- The model ---- */

/* Whether the later node may do that item, given what the earlier one has done, which had so many. */
static bool may_follow(const run_plan *run, const step *earlier, size_t had, const step *later, size_t item)
{
    const bool did_all = !memchr(run->calls[earlier->id], 0, had);
    bool allowed = did_all || later->partner != earlier->id;
    for (unsigned i = 0; i < USES * USES; i++) {
        const ts_mode one = earlier->modes[i / USES], other = later->modes[i % USES];
        if (earlier->arrays[i / USES] == later->arrays[i % USES] && (writes(one) || writes(other))) {
            allowed &= did_all || (one > TS_MODE_WRITE && other > TS_MODE_WRITE && run->calls[earlier->id][item]);
        }
    }
    return allowed;
}

static void model_run(values *all, const trial *played, const run_plan *run, ts_status status)
{
    size_t had[NODES], skipped = 0, wrong = 0;
    for (const step *one = played->steps; one < played->steps + NODES; one++) {
        had[one->id] = is_on(one, run->number) ? items_of(one, all) : 0;
        for (size_t item = 0; item < MOST_ITEMS; item++) {
            const unsigned calls = run->calls[one->id][item];
            wrong += calls > (item < had[one->id]);
            skipped += calls < (item < had[one->id]);
            for (const step *earlier = played->steps; calls && run->has_stopped && earlier < one; earlier++) {
                wrong += !may_follow(run, earlier, had[earlier->id], one, item);
            }
            if (calls) {
                compute(one, run->number, item, all);
            }
        }
    }
    EXPECT_EQ(wrong, 0);
    if (run->has_stopped && !run->cancels) {
        EXPECT_STATUS(status, TS_FAILED);
    } else {
        EXPECT(status == TS_OK ? skipped == 0 : status == TS_CANCELLED && run->has_stopped);
    }
}

/* ---- Playing ---- */

static void yield_body(void *const objects[], void *arg)
{
    (void)objects, (void)arg;
    ts_yield();
}

/* The arg is a trial. An outsider gets in the way of some runs, unless they borrow objects. */
static void run_all(void *const borrowed[], void *arg)
{
    trial *self = arg;
    values serial = self->actual;
    for (unsigned number = 0; number < RUNS; number++) {
        run_plan *run = &self->runs[number];
        *run = (run_plan){.number = number, .stopper = draw(self, 5 * NODES), .token = ts_token_create()};
        run->cancels = draw(self, 2);
        run->task = ts_graph_run_async(self->graph, &(ts_run_options){.arg = run, .token = run->token});
        if (!borrowed && draw(self, 2)) {
            const ts_use use = TS_WRITE(self->objects[draw(self, OBJECTS)]);
            EXPECT_OK(ts_detach(ts_access_async(&use, 1, yield_body, NULL, NULL)));
        }
    }
    for (run_plan *run = self->runs; run < self->runs + RUNS; run++) {
        model_run(&serial, self, run, ts_join(run->task));
        ts_token_release(run->token);
    }
    EXPECT(memcmp(&self->actual, &serial, sizeof serial) == 0);
}

static void play(unsigned seed)
{
    trial *self = calloc(1, sizeof *self);
    ck_assert_ptr_nonnull(self);
    self->random = seed;
    self->actual.counts[0] = self->actual.counts[1] = MOST_ITEMS;
    build(self, 1 + seed % 3);
    if (seed % 4 == 0) {
        ts_use all[OBJECTS];
        for (unsigned i = 0; i < OBJECTS; i++) {
            all[i] = TS_WRITE(self->objects[i]);
        }
        EXPECT_OK(ts_access(all, OBJECTS, run_all, self, NULL));
    } else {
        run_all(NULL, self);
    }
    ts_graph_destroy(self->graph);
    for (unsigned i = 0; i < OBJECTS; i++) {
        ts_guarded_destroy(self->objects[i]);
    }
    free(self);
    test_assert_expectations();
}

TEST(random_item_wise_graphs_give_the_serial_values)
{
    for (unsigned seed = 1; seed <= SEEDS; seed++) {
        play(seed + SEEDS * ts_worker_count());
    }
}

#if TS_SAFETY_CHECKS

TEST_IN(SINGLE_THREADED, so_do_their_shuffled_tiles)
{
    for (unsigned seed = 1; seed <= 2 * SEEDS; seed++) {
        ts_scheduler_config config = test_config();
        config.shuffle_seed = seed;
        test_restart(&config);
        play(1000 + seed);
    }
}

#endif
