/* A program that knows nothing of digests, for environment.cmake. Its argument says how it goes wrong. */
#include <stdlib.h>
#include <string.h>
#include <ts/ts.h>

static const char *mishap;

static bool happens(const char *name) { return strcmp(mishap, name) == 0 && *(const unsigned *)ts_run_arg() >= 3; }

static void count(void *const objects[], void *own_mishap)
{
    *(uint32_t *)objects[0] += 1 + happens(own_mishap);
    if (happens("crash")) {
        _Exit(EXIT_SUCCESS);
    }
}

static ts_graph *create_graph(const char *name, ts_guarded *number, char *own_mishap)
{
    ts_graph *graph = ts_graph_create(&(ts_graph_options){.name = name});
    ts_graph_add(graph, TS_USES(TS_WRITE(number)), count, own_mishap, &(ts_graph_node_options){.name = "count"});
    if (strcmp(mishap, "extra") == 0) {
        ts_graph_add(graph, TS_USES(TS_WRITE(number)), count, own_mishap, &(ts_graph_node_options){.name = "extra"});
    }
    ts_graph_compile(graph, NULL);
    return graph;
}

static void exit_quietly(const char *report, void *user)
{
    (void)user;
    fputs(report, stderr);
    fflush(stderr);
    _Exit(EXIT_FAILURE);
}

int main(int argc, char **argv)
{
    mishap = argc > 1 ? argv[1] : "";
    ts_set_fatal_handler(exit_quietly, NULL);
    ts_guarded *score = ts_guarded_create(sizeof(uint32_t), &(ts_guarded_options){.name = "score"});
    ts_guarded *pixels = ts_guarded_create(sizeof(uint32_t), &(ts_guarded_options){.name = "pixels"});
    ts_graph *simulation = create_graph("simulation", score, "cheat");
    ts_graph *rendering = create_graph("rendering", pixels, "flicker");
    if (ts_scheduler_create(&(ts_scheduler_config){.workers = 2}) != TS_OK) {
        fprintf(stderr, "%s\n", ts_error_message());
        return EXIT_FAILURE;
    }
    bool ran = true;
    for (unsigned run = 0; run < 5; run++) {
        ts_task *simulated = ts_graph_run_async(simulation, &(ts_run_options){.arg = &run});
        ran &= ts_graph_run(rendering, &(ts_run_options){.arg = &run}) == TS_OK;
        ran &= ts_join(simulated) == TS_OK;
    }
    ts_graph_destroy(simulation);
    ts_graph_destroy(rendering);
    ts_guarded_destroy(score);
    ts_guarded_destroy(pixels);
    ts_scheduler_destroy();
    return ran && ts_dump_handles(NULL) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
