/* graph/fusion.c and tiles.c: a row whose nodes become ready on different threads, beside an outsider. */
#include "models.h"

enum { RUNS = 2, ITEMS = 2 };
enum { GATE, LEFT, RIGHT, SUM, OBJECTS };

static int hidden; /* only an explicit edge protects it */

static int run_number(void) { return *(const int *)ts_run_arg(); }

static void open_gate(void *const objects[], void *arg)
{
    (void)arg;
    increment(objects[0]);
}

static void write_hidden(void *const objects[], void *arg)
{
    (void)objects, (void)arg;
    hidden++;
}

static void count_up(void *const objects[], size_t begin, size_t end, void *arg)
{
    (void)arg;
    increment_range(begin, end, 0, objects[0]);
}

static void count_up_behind_gate(void *const objects[], size_t begin, size_t end, void *arg)
{
    CHECK(*(const int *)objects[1] == run_number() + 1);
    count_up(objects, begin, end, arg);
}

static void add_up(void *const objects[], size_t begin, size_t end, void *arg)
{
    (void)arg;
    CHECK(hidden == run_number() + 1);
    for (size_t i = begin; i < end; i++) {
        ((int *)objects[0])[i] = ((const int *)objects[1])[i] + ((const int *)objects[2])[i];
        CHECK(((int *)objects[0])[i] == 2 * (run_number() + 1));
    }
}

static void see_whole(void *const objects[], void *arg)
{
    (void)arg;
    CHECK(((const int *)objects[0])[0] == ((const int *)objects[0])[1]);
}

static void execute(void)
{
    start_scheduler(2);
    ts_guarded *items = ts_guarded_create(sizeof(size_t), &(ts_guarded_options){.initial = &(size_t){ITEMS}});
    ts_guarded *of[OBJECTS];
    for (int i = 0; i < OBJECTS; i++) {
        of[i] = ts_guarded_create(sizeof(int[ITEMS]), NULL);
    }
    ts_graph *graph = ts_graph_create(NULL);
    ts_graph_node *writer = ts_graph_add(graph, TS_NO_USES, write_hidden, NULL, NULL);
    ts_graph_add(graph, TS_USES(TS_WRITE(of[GATE])), open_gate, NULL, NULL);
    ts_graph_add_each(graph, items, TS_USES(TS_WRITE_EACH(of[LEFT])), count_up, NULL, NULL);
    ts_graph_add_each(graph, items, TS_USES(TS_WRITE_EACH(of[RIGHT]), TS_READ(of[GATE])), count_up_behind_gate, NULL,
                      NULL);
    ts_graph_node *last = ts_graph_add_each(
        graph, items, TS_USES(TS_WRITE_EACH(of[SUM]), TS_READ_EACH(of[LEFT]), TS_READ_EACH(of[RIGHT])), add_up, NULL,
        NULL);
    ts_graph_node_after(last, writer);
    if (model_choose(2)) {
        ts_graph_add(graph, TS_USES(TS_READ(of[LEFT + model_choose(2)])), see_whole, NULL, NULL);
    }
    const ts_compile_options options = {.runs_in_flight = 1 + model_choose(2), .first_come = model_choose(2)};
    CHECK(ts_graph_compile(graph, &options) == TS_OK);

    ts_task *runs[RUNS];
    for (int i = 0; i < RUNS; i++) {
        runs[i] = ts_graph_run_async(graph, &(ts_run_options){.arg = &i, .arg_size = sizeof i});
    }
    if (model_choose(2)) {
        CHECK(ts_access(TS_USES(TS_READ(of[LEFT + model_choose(3)])), see_whole, NULL, NULL) == TS_OK);
    }
    CHECK(ts_join(runs[1]) == TS_OK);
    ts_graph_destroy(graph);
    CHECK(ts_join(runs[0]) == TS_OK);
    CHECK(((const int *)ts_guard_read(of[SUM]))[ITEMS - 1] == 2 * RUNS);
    ts_guard_end();
    for (int i = 0; i < OBJECTS; i++) {
        ts_guarded_destroy(of[i]);
    }
    ts_guarded_destroy(items);
    ts_scheduler_destroy();
}

const model rows_model = {
    .name = "rows",
    .execute = execute,
    .executions = 3000,
    .weakenings = {WITHOUT(UPDATE, "graph/fusion")},
};
