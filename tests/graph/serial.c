/* Random graphs with every feature, and several runs in flight, give the values of a serial model.
 *
 * Which nodes a failure or a cancellation skips is a race. So each node notes that it ran, the test checks that this
 * was allowed, and the model then runs just those. */
#include "support/test.h"

#include <stdio.h>
#include <ts/deferred.h>
#include <ts/versioned.h>

enum { NODES = 20, RUNS = 10, SEEDS = 24, CELLS = 7, RECORDERS = 4, MOST_USES = 5, NONE = NODES };

/* The first cell is the Deferred's target. The front is one more, and a journal or a recorder conflicts as one does. */
enum { TARGET = 0, FRONT = CELLS, FIRST_JOURNAL, FIRST_RECORDER = FIRST_JOURNAL + 2 };

typedef enum kind { PLAIN, NESTING, STAGER, COMMITTER, PUBLISHER, KINDS } kind;
typedef uint32_t node_set;

typedef struct trial trial;

typedef struct step {
    trial *trial;
    unsigned id;
    char name[8];
    kind kind;
    int phase;
    unsigned cell_count;
    unsigned cells[2];
    bool writes[2];
    unsigned recorder; /* Even ones are the Deferred's, and odd ones the Versioned's. */
    unsigned source;   /* whose result it reads */
    unsigned partner;  /* whose `hidden` it changes, with only a path of explicit edges to protect that */
    bool has_result;
    bool is_sometimes_disabled;
    uint32_t read_mask, write_mask;
    node_set explicit_ancestors;
    node_set ancestors;
    ts_graph_node *node;
    ts_graph *inner;
} step;

typedef struct values {
    uint64_t cells[CELLS];
    uint64_t front;
    uint64_t hidden[NODES];
    uint64_t seen[RUNS][NODES];
    uint64_t saves[RUNS];
} values;

typedef struct run_plan {
    unsigned number;
    unsigned fails;   /* a node */
    unsigned cancels; /* a node */
    bool saves;
    ts_token *token;
    ts_task *task;
    ts_status status;
} run_plan;

struct trial {
    uint64_t random;
    step steps[NODES];
    run_plan runs[RUNS];
    ts_guarded *objects[CELLS];
    ts_deferred *deferred;
    ts_versioned *versioned;
    ts_recorder *recorders[RECORDERS];
    bool ran[RUNS][NODES];
    values actual;
};

static unsigned draw(trial *self, unsigned bound) { return random_below(&self->random, bound); }

static uint64_t mix(uint64_t hash, uint64_t value)
{
    return (hash ^ hash >> 29 ^ value) * UINT64_C(0x9E3779B97F4A7C15) + 1;
}

static bool is_enabled(const step *self, unsigned run) { return !self->is_sometimes_disabled || (run + self->id) % 3; }

/* ---- What a node computes, in the graph and in the model alike ---- */

static uint64_t compute(const step *self, unsigned run, uint64_t *const cells[], uint64_t input, values *all)
{
    uint64_t hash = mix(mix(self->id, run), input);
    for (unsigned i = 0; i < self->cell_count; i++) {
        hash = mix(hash, *cells[i]);
    }
    if (self->partner != NONE) {
        hash = all->hidden[self->partner] = mix(hash, all->hidden[self->partner]);
    }
    hash = all->hidden[self->id] = mix(hash, all->hidden[self->id]);
    for (unsigned i = 0; i < self->cell_count; i++) {
        if (self->writes[i]) {
            *cells[i] = hash + i;
        }
    }
    return all->seen[run][self->id] = hash;
}

/* ---- The graph's bodies ---- */

typedef struct command {
    trial *trial;
    uint64_t value;
    bool is_published;
} command;

/* A publish node has no body of the test's, so its commands note that it ran. */
static void apply(void *value, void *payload)
{
    const command *self = payload;
    *(uint64_t *)value = mix(*(uint64_t *)value, self->value);
    for (unsigned i = 0; self->is_published && i < NODES; i++) {
        if (self->trial->steps[i].kind == PUBLISHER) {
            self->trial->ran[((const run_plan *)ts_run_arg())->number][i] = true;
        }
    }
}

static void work(void *const objects[], void *arg)
{
    const step *self = arg;
    const run_plan *run = ts_run_arg();
    const uint64_t input = self->source == NONE ? 0 : *(const uint64_t *)objects[self->cell_count];
    if (self->id % 4 == run->number % 4) {
        ts_yield();
    }
    uint64_t *const cells[] = {self->cell_count > 0 ? objects[0] : NULL, self->cell_count > 1 ? objects[1] : NULL};
    compute(self, run->number, cells, input, &self->trial->actual);
    self->trial->ran[run->number][self->id] = true;
}

static void node_body(void *const objects[], void *arg)
{
    const step *self = arg;
    run_plan *run = ts_run_arg();
    void *journal =
        self->kind == STAGER || self->kind == COMMITTER ? objects[self->cell_count + (self->source != NONE)] : NULL;
    if (self->kind == NESTING) {
        ts_graph_run(self->inner, &(ts_run_options){.arg = run});
    } else {
        work(objects, arg);
    }
    const uint64_t hash = self->trial->actual.seen[run->number][self->id];
    if (self->kind == STAGER) {
        EXPECT_OK(ts_stage(journal, apply, &(command){self->trial, hash, self->recorder % 2}, sizeof(command), NULL));
    } else if (self->kind == COMMITTER) {
        EXPECT_OK(ts_deferred_commit(journal, NULL));
    }
    if (self->has_result) {
        *(uint64_t *)ts_result(sizeof hash) = hash;
    }
    if (run->cancels == self->id) {
        ts_token_cancel(run->token);
    }
    ts_fail(run->fails == self->id ? TS_FAILED : TS_OK);
}

static void save(void *const objects[], void *hash)
{
    for (unsigned i = 0; i <= CELLS; i++) {
        *(uint64_t *)hash = mix(*(uint64_t *)hash, *(const uint64_t *)objects[i]);
    }
}

/* ---- Making a trial ---- */

static void declare(step *self, unsigned cell, bool writes)
{
    *(writes ? &self->write_mask : &self->read_mask) |= 1U << cell;
}

static void choose_step(trial *self, unsigned id)
{
    step *one = &self->steps[id];
    *one = (step){.trial = self, .id = id, .phase = (int)draw(self, 3) - 1, .source = NONE, .partner = NONE};
    snprintf(one->name, sizeof one->name, "n%u", id);
    one->kind = id == NODES / 2 ? PUBLISHER : draw(self, 2) ? PLAIN : (kind)draw(self, PUBLISHER);
    one->is_sometimes_disabled = draw(self, 5) == 0;
    one->has_result = one->kind != PUBLISHER && one->kind != NESTING && draw(self, 4) == 0;
    one->cell_count = one->kind == PUBLISHER ? 0 : draw(self, 3);
    for (unsigned i = 0, cell = draw(self, CELLS + 1); i < one->cell_count;
         i++, cell = (cell + 1 + draw(self, 3)) % (CELLS + 1)) {
        one->cells[i] = cell;
        one->writes[i] = cell != FRONT && draw(self, 3) == 0;
        declare(one, cell, one->writes[i]);
    }
    one->recorder = draw(self, RECORDERS);
    if (one->kind == STAGER) {
        declare(one, FIRST_RECORDER + one->recorder, true);
        declare(one, FIRST_JOURNAL + one->recorder % 2, false);
    } else if (one->kind == COMMITTER || one->kind == PUBLISHER) {
        declare(one, FIRST_JOURNAL + (one->kind == PUBLISHER), true);
        declare(one, one->kind == PUBLISHER ? FRONT : TARGET, true);
    }
}

static bool conflict(const step *a, const step *b)
{
    return (a->write_mask & (b->write_mask | b->read_mask)) | (b->write_mask & a->read_mask);
}

static void note_edge(trial *self, const step *from, const step *to, bool is_explicit)
{
    for (step *one = self->steps; one < self->steps + NODES; one++) {
        if (one == to || one->ancestors >> to->id & 1) {
            one->ancestors |= from->ancestors | 1U << from->id;
        }
        if (is_explicit && (one == to || one->explicit_ancestors >> to->id & 1)) {
            one->explicit_ancestors |= from->explicit_ancestors | 1U << from->id;
        }
    }
}

static void note_conflicts(trial *self)
{
    for (const step *a = self->steps; a < self->steps + NODES; a++) {
        for (const step *b = a + 1; b < self->steps + NODES; b++) {
            if (conflict(a, b)) {
                note_edge(self, b->phase < a->phase ? b : a, b->phase < a->phase ? a : b, false);
            }
        }
    }
}

/* An edge may point either way, as long as it contradicts no conflict. */
static bool may_precede(const step *from, const step *to) { return from != to && !(from->ancestors >> to->id & 1); }

static size_t list_uses(const trial *self, const step *one, ts_use *uses)
{
    size_t count = 0;
    for (; count < one->cell_count; count++) {
        ts_guarded *object =
            one->cells[count] == FRONT ? ts_versioned_front(self->versioned) : self->objects[one->cells[count]];
        uses[count] = one->writes[count] ? TS_WRITE(object) : TS_READ(object);
    }
    if (one->source != NONE) {
        uses[count++] = TS_READ(ts_graph_node_result(self->steps[one->source].node, sizeof(uint64_t)));
    }
    if (one->kind == STAGER || one->kind == COMMITTER) {
        uses[count++] = one->kind == STAGER ? TS_STAGES(self->recorders[one->recorder]) : TS_COMMITS(self->deferred);
    }
    return count;
}

static bool ask_step(void *run, void *arg) { return is_enabled(arg, ((const run_plan *)run)->number); }

static void add_node(trial *self, ts_graph *graph, step *one)
{
    ts_graph_node_options options = {.name = one->name, .phase = one->phase, .priority = (ts_priority)draw(self, 4)};
    options.affinity = draw(self, 6) == 0 ? TS_AFFINITY_MAIN : TS_AFFINITY_ANY;
    options.run_inline = draw(self, 6) == 0;
    if (one->kind == PUBLISHER) {
        one->is_sometimes_disabled = false;
        one->node = ts_graph_add_publish(graph, self->versioned, &options);
        return;
    }
    const step *source = &self->steps[draw(self, one->id + 1)];
    if (one->kind != NESTING && source->has_result && may_precede(source, one)) {
        one->source = source->id;
        note_edge(self, source, one, true);
    }
    options.enabled = one->is_sometimes_disabled ? ask_step : NULL;
    options.result_size = one->has_result ? sizeof(uint64_t) : 0;
    ts_use uses[MOST_USES];
    const size_t count = list_uses(self, one, uses);
    one->node = ts_graph_add(graph, uses, count, node_body, one, &options);
    one->inner = one->kind == NESTING ? graph_of_one(uses, count, work, one) : NULL;
}

static void add_edges(trial *self)
{
    for (unsigned edges = draw(self, NODES); edges > 0; edges--) {
        const step *from = &self->steps[draw(self, NODES)], *to = &self->steps[draw(self, NODES)];
        if (may_precede(from, to)) {
            note_edge(self, from, to, true);
            EXPECT_OK(edges % 2 ? ts_graph_node_after(to->node, from->node)
                                : ts_graph_node_before_named(from->node, to->name, NULL));
        }
    }
    node_set taken = 0;
    for (step *one = self->steps; one < self->steps + NODES; one++) {
        const unsigned partner = draw(self, NODES);
        if ((one->explicit_ancestors & ~taken) >> partner & 1) {
            one->partner = partner;
            taken |= 1U << partner;
        }
    }
}

static ts_graph *build(trial *self, unsigned runs_in_flight)
{
    for (unsigned i = 0; i < CELLS; i++) {
        self->objects[i] = ts_guarded_adopt(&self->actual.cells[i], sizeof(uint64_t), NULL);
    }
    self->deferred = ts_deferred_create(self->objects[TARGET], NULL);
    self->versioned =
        ts_versioned_create(sizeof(uint64_t), &(ts_versioned_options){.resync = (ts_resync)draw(self, 2)});
    for (unsigned i = 0; i < RECORDERS; i++) {
        self->recorders[i] = i % 2 ? ts_versioned_create_recorder(self->versioned, NULL)
                                   : ts_deferred_create_recorder(self->deferred, NULL);
    }
    for (unsigned id = 0; id < NODES; id++) {
        choose_step(self, id);
    }
    note_conflicts(self);
    ts_graph *graph = ts_graph_create(NULL);
    for (unsigned id = 0; id < NODES; id++) {
        add_node(self, graph, &self->steps[id]);
    }
    add_edges(self);
    EXPECT_OK(ts_graph_compile(
        graph, &(ts_compile_options){.runs_in_flight = runs_in_flight, .declared_order_is_intent = true}));
    return graph;
}

/* ---- The model ---- */

typedef struct model {
    values values;
    uint64_t results[NODES];
    uint64_t staged[RECORDERS][RUNS * NODES];
    unsigned staged_count[RECORDERS];
} model;

static void model_apply(model *self, unsigned first_recorder, uint64_t *value)
{
    for (unsigned recorder = first_recorder; recorder < RECORDERS; recorder += 2) {
        for (unsigned i = 0; i < self->staged_count[recorder]; i++) {
            *value = mix(*value, self->staged[recorder][i]);
        }
        self->staged_count[recorder] = 0;
    }
}

static void model_node(model *self, const step *one, unsigned run)
{
    if (one->kind == PUBLISHER) {
        model_apply(self, 1, &self->values.front);
        return;
    }
    uint64_t *cells[2];
    for (unsigned i = 0; i < COUNT_OF(cells); i++) {
        cells[i] = one->cells[i] == FRONT ? &self->values.front : &self->values.cells[one->cells[i]];
    }
    const uint64_t input = one->source == NONE ? 0 : self->results[one->source];
    self->results[one->id] = compute(one, run, cells, input, &self->values);
    if (one->kind == STAGER) {
        self->staged[one->recorder][self->staged_count[one->recorder]++] = self->results[one->id];
    } else if (one->kind == COMMITTER) {
        model_apply(self, 0, &self->values.cells[TARGET]);
    }
}

static bool has_run(const trial *self, const run_plan *run, unsigned id)
{
    return id != NONE && self->ran[run->number][id];
}

static void model_run(model *self, const trial *played, const run_plan *run)
{
    const bool failed = has_run(played, run, run->fails), cancelled = has_run(played, run, run->cancels);
    const node_set stoppers = (failed ? 1U << run->fails : 0) | (cancelled ? 1U << run->cancels : 0);
    EXPECT(failed ? run->status == TS_FAILED : run->status == TS_OK || (cancelled && run->status == TS_CANCELLED));
    for (node_set done = 0; done != (1U << NODES) - 1;) {
        const step *one = played->steps;
        while (done >> one->id & 1 || one->ancestors & ~done) {
            one++;
        }
        const bool may_run = is_enabled(one, run->number) && !(one->ancestors & stoppers);
        const bool ran = has_run(played, run, one->id);
        EXPECT(ran ? may_run : !may_run || stoppers || one->kind == PUBLISHER);
        if (ran || (one->kind == PUBLISHER && !stoppers)) {
            model_node(self, one, run->number);
        }
        done |= 1U << one->id;
    }
    for (unsigned i = 0; run->saves && i <= CELLS; i++) {
        uint64_t *hash = &self->values.saves[run->number];
        *hash = mix(*hash, i == FRONT ? self->values.front : self->values.cells[i]);
    }
}

/* ---- Playing ---- */

static unsigned choose_stopper(trial *self)
{
    const step *one = &self->steps[draw(self, NODES)];
    return draw(self, 6) == 0 && one->kind != PUBLISHER && one->kind != NESTING ? one->id : NONE;
}

static void submit(trial *self, ts_graph *graph, unsigned number)
{
    run_plan *run = &self->runs[number];
    *run = (run_plan){.number = number, .fails = choose_stopper(self), .token = ts_token_create()};
    run->cancels = choose_stopper(self);
    run->saves = draw(self, 5) == 0 || number == RUNS - 1;
    run->task = ts_graph_run_async(graph, &(ts_run_options){.arg = run, .token = run->token});
    ts_use all[CELLS + 1];
    for (unsigned i = 0; i <= CELLS; i++) {
        all[i] = TS_READ(i == FRONT ? ts_versioned_front(self->versioned) : self->objects[i]);
    }
    uint64_t *hash = &self->actual.saves[number];
    if (run->saves && number % 2) {
        EXPECT_OK(ts_access(all, COUNT_OF(all), save, hash, &(ts_access_options){.between_runs = true}));
    } else if (run->saves) {
        EXPECT_OK(ts_detach(ts_access_async(all, COUNT_OF(all), save, hash, &(ts_task_options){.between_runs = true})));
    }
}

static void take_down(trial *self, ts_graph *graph)
{
    ts_graph_destroy(graph);
    for (unsigned i = 0; i < NODES; i++) {
        ts_graph_destroy(self->steps[i].inner);
    }
    EXPECT_OK(ts_deferred_discard(self->deferred));
    EXPECT_OK(ts_versioned_discard(self->versioned));
    for (unsigned i = 0; i < RECORDERS; i++) {
        ts_recorder_destroy(self->recorders[i]);
    }
    ts_deferred_destroy(self->deferred);
    ts_versioned_destroy(self->versioned);
    for (unsigned i = 0; i < CELLS; i++) {
        ts_guarded_destroy(self->objects[i]);
    }
}

static void play(unsigned seed)
{
    static trial self;
    static model serial;
    self = (trial){.random = seed};
    serial = (model){0};
    ts_graph *graph = build(&self, 1 + seed % 4);
    for (unsigned number = 0; number < RUNS; number++) {
        submit(&self, graph, number);
    }
    for (run_plan *run = self.runs; run < self.runs + RUNS; run++) {
        run->status = ts_join(run->task);
        ts_token_release(run->token);
        model_run(&serial, &self, run);
    }
    take_down(&self, graph);
    serial.values.front = 0; /* the last save has it */
    ck_assert_msg(memcmp(&self.actual, &serial.values, sizeof(values)) == 0, "seed %u did not give the serial values",
                  seed);
}

TEST(random_overlapping_runs_give_the_serial_values)
{
    for (unsigned seed = 1; seed <= SEEDS; seed++) {
        play(seed + SEEDS * ts_worker_count());
    }
}

#if TS_SAFETY_CHECKS

TEST_IN(SINGLE_THREADED, so_they_do_under_shuffle)
{
    for (unsigned seed = 1; seed <= 2 * SEEDS; seed++) {
        ts_scheduler_config config = test_config();
        config.shuffle_seed = seed;
        test_restart(&config);
        play(1000 + seed);
    }
}

#endif
