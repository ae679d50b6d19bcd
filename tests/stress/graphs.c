/* Steps that build and run graphs. */
#include "stress.h"

enum { MAX_NODES = 16, CELLS = 4, MAX_RUNS = 24 };

typedef struct node_plan {
    visit visit;
    step step;
    placement place;
    const struct node_plan *after; /* by an explicit edge, or by reading its result */
    bool has_result;
    bool sometimes_disabled;
    int rounding; /* that of the run's starter */
    uint64_t hash;
    ts_graph_node *handle;
} node_plan;

typedef struct graph_plan {
    step step;
    unsigned node_count;
    unsigned runs;
    node_plan nodes[MAX_NODES];
    cell cells[CELLS];
    ts_guarded *objects[CELLS];
    ts_graph *graph;
    unsigned run; /* the run's arg */
} graph_plan;

static bool is_enabled(void *run_arg, void *arg)
{
    const node_plan *node = arg;
    return !node->sometimes_disabled || mix(node->step.seed, *(const unsigned *)run_arg) % 2;
}

static void run_planned_node(node_plan *node, unsigned run, uint64_t input)
{
    step self = node->step;
    self.seed += run;
    uint64_t before[SHARED_CELLS];
    const uint64_t seen = mix(visit_begin(&node->visit, before), input);
    node->hash =
        mix(node->hash + seen, node->has_result ? compute(seen) : perform_placed(self, node->place, node->rounding));
    visit_end(&node->visit, before, node->hash);
}

static bool reads_result(const node_plan *node) { return node->after && node->after->has_result && node->has_result; }

static void node_body(void *const objects[], void *arg)
{
    node_plan *node = arg;
    const uint64_t *input = reads_result(node) ? objects[node->visit.count] : node->after ? &node->after->hash : NULL;
    run_planned_node(node, *(const unsigned *)ts_run_arg(), input ? *input : 0);
    if (node->has_result) {
        *(uint64_t *)ts_result(sizeof(uint64_t)) = node->hash;
    }
}

/* A result has the highest rank, so its holders wait for nothing. */
static void draw_nodes(graph_plan *plan, bool lent)
{
    step *self = &plan->step;
    const bool unbound = !self->holding && !lent;
    for (unsigned i = 0; i < plan->node_count; i++) {
        node_plan *node = &plan->nodes[i];
        node->visit = unbound && draw(self, 6) == 0 ? draw_visit(self, world.cells, world.objects, 0, SHARED_CELLS)
                                                    : draw_visit(self, plan->cells, plan->objects, 0, CELLS);
        node->step = apart(self, i, plan->node_count * plan->runs);
        node->step = node->visit.count > 0 || lent ? under_private_grant(node->step) : node->step;
        node->after = i > 0 && draw(self, 2) ? &plan->nodes[draw(self, i)] : NULL;
        node->has_result = draw(self, 4) == 0;
        node->sometimes_disabled = draw(self, 6) == 0;
    }
}

static void add_node(graph_plan *plan, node_plan *node)
{
    step *self = &plan->step;
    node->place = any_placement(self);
    node->rounding = fegetround();
    ts_use uses[SHARED_CELLS + 1];
    size_t count = 0;
    for (; count < node->visit.count; count++) {
        uses[count] = node->visit.uses[count];
    }
    if (reads_result(node)) {
        uses[count++] = TS_READ(ts_graph_node_result(node->after->handle, sizeof(uint64_t)));
    }
    const ts_graph_node_options options = {.priority = any_priority(self),
                                           .pinned = node->place.pinned,
                                           .may_migrate = node->place.may_migrate,
                                           .run_inline = whim(self, 4) == 0,
                                           .affinity = node->place.affinity,
                                           .worker = node->place.worker,
                                           .stack_size = node->place.stack_size,
                                           .enabled = node->sometimes_disabled ? is_enabled : NULL,
                                           .result_size = node->has_result ? sizeof(uint64_t) : 0};
    node->handle = ts_graph_add(plan->graph, uses, count, node_body, node, &options);
    if (node->after && !reads_result(node)) {
        CHECK_OK(ts_graph_node_after(node->handle, node->after->handle));
    }
}

static void run_repeatedly(void *const objects[], void *arg)
{
    graph_plan *plan = arg;
    for (plan->run = 0; plan->run < plan->runs; plan->run++) {
        const ts_run_options options = {.arg = &plan->run, .detach = !objects && whim(&plan->step, 4) == 0};
        CHECK_OK(whim(&plan->step, 3) ? ts_graph_run(plan->graph, &options)
                                      : ts_join(ts_graph_run_async(plan->graph, &options)));
    }
}

static void build_and_run(graph_plan *plan, bool lent)
{
    plan->graph = ts_graph_create(&(ts_graph_options){.priority = any_priority(&plan->step)});
    for (unsigned i = 0; i < plan->node_count; i++) {
        add_node(plan, &plan->nodes[i]);
    }
    const ts_compile_options options = {.declared_order_is_intent = true, .first_come = whim(&plan->step, 4) == 0};
    CHECK_OK(ts_graph_compile(plan->graph, &options));
    if (lent) {
        ts_use all[CELLS];
        for (unsigned i = 0; i < CELLS; i++) {
            all[i] = TS_WRITE(plan->objects[i]);
        }
        CHECK_OK(ts_access(all, CELLS, run_repeatedly, plan, NULL));
    } else {
        run_repeatedly(NULL, plan);
    }
    ts_graph_destroy(plan->graph);
}

static void run_in_declared_order(graph_plan *plan)
{
    for (unsigned run = 0; run < plan->runs; run++) {
        for (node_plan *node = plan->nodes; node < plan->nodes + plan->node_count; node++) {
            if (is_enabled(&run, node)) {
                run_planned_node(node, run, node->after ? node->after->hash : 0);
            }
        }
    }
}

uint64_t run_graph(step self)
{
    graph_plan plan = {.node_count = 1 + draw(&self, draw(&self, 2) ? MAX_NODES : 4)};
    plan.runs = 1 + draw(&self, self.budget > MAX_RUNS && draw(&self, 3) == 0 ? MAX_RUNS : 2);
    const bool lent = draw(&self, 4) == 0;
    plan.step = self;
    adopt_cells(plan.cells, plan.objects, CELLS, private_rank(&self), 0);
    draw_nodes(&plan, lent);
    if (world.serial) {
        run_in_declared_order(&plan);
    } else {
        build_and_run(&plan, lent);
    }
    destroy_objects(plan.objects, CELLS);
    uint64_t hash = 0;
    for (unsigned i = 0; i < plan.node_count; i++) {
        hash = mix(hash, plan.nodes[i].hash + plan.cells[i % CELLS].value);
    }
    return hash;
}

/* ---- A run that stops part way ---- */

typedef struct stopper {
    unsigned runs;
    bool fails;
    ts_token *cancels;
} stopper;

static void stopper_body(void *const objects[], void *arg)
{
    (void)objects;
    stopper *self = arg;
    self->runs++;
    if (self->fails) {
        ts_fail(TS_FAILED);
    } else if (self->cancels) {
        ts_token_cancel(self->cancels);
    }
}

static unsigned count_and_clear_runs(stopper nodes[MAX_NODES])
{
    unsigned runs = 0;
    for (unsigned i = 0; i < MAX_NODES; i++) {
        CHECK(nodes[i].runs <= 1);
        runs += nodes[i].runs;
        nodes[i] = (stopper){0};
    }
    return runs;
}

static void stop_and_run_again(step *self)
{
    cell cells[CELLS] = {{0}};
    ts_guarded *objects[CELLS];
    adopt_cells(cells, objects, CELLS, private_rank(self), 0);
    stopper nodes[MAX_NODES] = {{0}};
    ts_graph *graph = ts_graph_create(NULL);
    for (unsigned i = 0; i < MAX_NODES; i++) {
        const visit used = draw_visit(self, cells, objects, 0, CELLS);
        const placement place = any_placement(self);
        const ts_graph_node_options options = {
            .priority = any_priority(self), .affinity = place.affinity, .worker = place.worker};
        ts_graph_add(graph, used.uses, used.count, stopper_body, &nodes[i], &options);
    }
    CHECK_OK(ts_graph_compile(graph, NULL));
    ts_token *token = ts_token_create();
    const bool fails = whim(self, 2);
    nodes[whim(self, MAX_NODES)] = (stopper){.fails = fails, .cancels = token};
    const ts_status status = ts_graph_run(graph, &(ts_run_options){.token = token});
    const bool all_ran = count_and_clear_runs(nodes) == MAX_NODES;
    CHECK(status == (fails ? TS_FAILED : all_ran ? TS_OK : TS_CANCELLED));
    CHECK_OK(ts_graph_run(graph, NULL));
    CHECK(count_and_clear_runs(nodes) == MAX_NODES);
    ts_token_release(token);
    ts_graph_destroy(graph);
    destroy_objects(objects, CELLS);
}

uint64_t stop_graph(step self)
{
    if (!world.serial) {
        stop_and_run_again(&self);
    }
    return perform(part(&self, 0, 1));
}

/* ---- Tiny nodes, run so often that the graph leases its objects, and outsiders who revoke that ---- */

typedef struct tiny_node {
    visit visit;
    step step;
} tiny_node;

static void tiny_body(void *const objects[], void *arg)
{
    (void)objects;
    tiny_node *self = arg;
    uint64_t before[SHARED_CELLS];
    visit_begin(&self->visit, before);
    if (whim(&self->step, 16) == 0) {
        pause_briefly(self->step);
    }
    visit_end(&self->visit, before, self->step.seed);
}

static void intrude(step *self, cell *cells, ts_guarded *const *objects)
{
    tiny_node outsider = {draw_visit(self, cells, objects, 0, CELLS), part(self, self->draws, 1)};
    outsider.visit.shared = true;
    if (world.serial) {
        tiny_body(NULL, &outsider);
    } else {
        const ts_task_options options = {.priority = any_priority(self), .arg_size = sizeof outsider};
        CHECK_OK(ts_detach(ts_access_async(outsider.visit.uses, outsider.visit.count, tiny_body, &outsider, &options)));
    }
}

uint64_t run_tiny_graph(step self)
{
    enum { NODES = 5, RUNS = 40 };
    cell cells[CELLS] = {{0}};
    ts_guarded *objects[CELLS] = {NULL};
    adopt_cells(cells, objects, CELLS, private_rank(&self), 0);
    tiny_node nodes[NODES];
    ts_graph *graph = world.serial ? NULL : ts_graph_create(NULL);
    for (unsigned i = 0; i < NODES; i++) {
        nodes[i] = (tiny_node){draw_visit(&self, cells, objects, 0, CELLS), part(&self, i, 1)};
        nodes[i].visit.shared = true;
        CHECK(!graph || ts_graph_add(graph, nodes[i].visit.uses, nodes[i].visit.count, tiny_body, &nodes[i], NULL));
    }
    CHECK(!graph || ts_graph_compile(graph, NULL) == TS_OK);
    for (unsigned run = 0; run < RUNS; run++) {
        ts_task *task = graph ? ts_graph_run_async(graph, NULL) : NULL;
        for (unsigned i = 0; i < NODES && !graph; i++) {
            tiny_body(NULL, &nodes[i]);
        }
        if (draw(&self, 6) == 0) {
            pause_briefly(part(&self, run, 1));
            intrude(&self, cells, objects);
        }
        CHECK(!graph || ts_join(task) == TS_OK);
    }
    ts_graph_destroy(graph);
    destroy_objects(objects, CELLS);
    return mix(mix(cells[0].value, cells[1].value), mix(cells[2].value, cells[3].value));
}
