/* Runs a node that declares a write and only reads. With an argument, it then reads with no grant. */
#include <ts/ts.h>

static const int *kept;

static void look(void *const objects[], void *arg)
{
    kept = objects[0];
    *(int *)arg += *kept;
}

int main(int argc, char **argv)
{
    (void)argv;
    int seen = 0;
    ts_guarded *score = ts_guarded_create(sizeof(int), &(ts_guarded_options){.name = "score", .initial = &(int){1}});
    ts_graph *graph = ts_graph_create(NULL);
    ts_graph_add(graph, TS_USES(TS_WRITE(score)), look, &seen, NULL);
    if (ts_scheduler_create(NULL) != TS_OK || ts_graph_compile(graph, NULL) != TS_OK) {
        return 1;
    }
    for (int frame = 0; frame < 3; frame++) {
        ts_graph_run(graph, NULL);
    }
    if (argc > 1 && kept) {
        seen += *kept;
    }
    ts_graph_destroy(graph);
    ts_guarded_destroy(score);
    ts_scheduler_destroy();
    return seen != 3;
}
