/* graph/sequence.c, overlap.c and between.c: runs that overlap, and an access between them. */
#include "models.h"

enum { RUNS = 3 };

static ts_guarded *world, *snapshot;
static int hidden; /* only explicit edges protect it */
static int drawn[RUNS];

static int run_number(void) { return *(const int *)ts_run_arg(); }

static void simulate(void *const objects[], void *arg)
{
    (void)arg;
    CHECK((*(int *)objects[0])++ == run_number());
}

static void extract(void *const objects[], void *arg)
{
    (void)arg;
    *(int *)objects[1] = *(const int *)objects[0];
}

static void draw(void *const objects[], void *arg)
{
    (void)arg;
    drawn[run_number()] = *(const int *)objects[0];
}

static void write_hidden(void *const objects[], void *arg)
{
    (void)objects, (void)arg;
    hidden++;
}

static void read_hidden(void *const objects[], void *arg)
{
    (void)objects, (void)arg;
    CHECK(hidden == run_number() + 1);
}

static void save(void *const objects[], void *runs_before)
{
    const int runs = *(const int *)runs_before;
    CHECK(*(const int *)objects[0] == runs && drawn[runs - 1] == runs);
}

static void add_explicit_fan(ts_graph *graph)
{
    ts_graph_node *writer = ts_graph_add(graph, TS_NO_USES, write_hidden, NULL, NULL);
    ts_graph_node_after(ts_graph_add(graph, TS_NO_USES, read_hidden, NULL, NULL), writer);
    ts_graph_node_after(ts_graph_add(graph, TS_NO_USES, read_hidden, NULL, NULL), writer);
}

static void await_run(void *run) { CHECK(ts_await(run) == TS_OK); }

static void execute(void)
{
    start_scheduler(1 + model_choose(2));
    world = ts_guarded_create(sizeof(int), NULL);
    snapshot = ts_guarded_create(sizeof(int), NULL);
    ts_graph *graph = ts_graph_create(NULL);
    ts_graph_add(graph, TS_USES(TS_WRITE(world)), simulate, NULL, NULL);
    ts_graph_add(graph, TS_USES(TS_READ(world), TS_WRITE(snapshot)), extract, NULL, NULL);
    ts_graph_add(graph, TS_USES(TS_READ(snapshot)), draw, NULL, NULL);
    if (model_choose(2)) {
        add_explicit_fan(graph);
    }
    const ts_compile_options options = {.runs_in_flight = 1 + model_choose(3), .first_come = true};
    CHECK(ts_graph_compile(graph, &options) == TS_OK);

    int saves_after = (int)model_choose(2 * RUNS);
    ts_task *runs[RUNS];
    for (int i = 0; i < RUNS; i++) {
        runs[i] = ts_graph_run_async(graph, &(ts_run_options){.arg = &i, .arg_size = sizeof i});
        if (saves_after == i + 1) {
            const ts_task_options between = {.between_runs = true};
            CHECK(ts_detach(ts_access_async(TS_USES(TS_READ(world)), save, &saves_after, &between)) == TS_OK);
        }
    }
    if (model_choose(3) == 0) {
        CHECK(ts_join(ts_launch(await_run, runs[1], &(ts_task_options){.priority = TS_PRIORITY_HIGH})) == TS_OK);
    }
    CHECK(ts_join(runs[RUNS - 1]) == TS_OK);
    ts_graph_destroy(graph);
    for (int i = 0; i < RUNS - 1; i++) {
        CHECK(ts_poll(runs[i]) == TS_OK && drawn[i] == i + 1);
        ts_task_release(runs[i]);
    }
    ts_guarded_destroy(world);
    ts_guarded_destroy(snapshot);
    ts_scheduler_destroy();
}

const model runs_model = {
    .name = "runs",
    .execute = execute,
    .executions = 10000,
    .weakenings = {WITHOUT(UPDATE, "graph/run.h"), WITHOUT(ACQUIRE, "graph/run.h"), WITHOUT(UPDATE, "graph/overlap"),
                   WITHOUT(UPDATE, "graph/sequence")},
};
