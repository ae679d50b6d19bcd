/* Learns a graph whose names are not C, and whose nodes are of every kind. With LEARNED, uses the text instead. */
#include <ts/ts.h>

#ifdef LEARNED
#include LEARNED
#else
#define USES TS_NO_USES
#define USES_int TS_NO_USES
#define USES_a_b TS_NO_USES
#define USES_a_b_2 TS_NO_USES
#define USES_a_b_2_ TS_NO_USES
#define USES_node_6 TS_NO_USES
#define USES_error_x TS_NO_USES
#define MORE_USES_items
#endif

static size_t cells[4];

static void count(void *const objects[], void *arg)
{
    (void)objects, (void)arg;
    cells[0]++;
}

static void count_items(void *const objects[], size_t begin, size_t end, void *arg)
{
    (void)objects, (void)arg;
    for (size_t i = begin; i < end; i++) {
        cells[i]++;
    }
}

static bool never(void *run_arg, void *arg)
{
    (void)run_arg, (void)arg;
    return false;
}

#define NAMED(...) \
    count, NULL, &(ts_graph_node_options) { .name = __VA_ARGS__ }

int main(int argc, char **argv)
{
    static const char odd[] = "*/\n#error /* ?\?/ \xe2\x80\xae\" x\\";
#ifdef LEARNED
    create_learned_objects();
#endif
    ts_guarded *items = ts_guarded_create(sizeof(size_t), &(ts_guarded_options){.initial = &(size_t){4}});
    ts_graph *graph = ts_graph_create(&(ts_graph_options){.name = odd});
    ts_graph_add(graph, USES, NAMED("%"));
    ts_graph_add(graph, USES_int, NAMED("int"));
    ts_graph_add(graph, USES_a_b, NAMED("a b"));
    ts_graph_add(graph, USES_a_b_2_, NAMED("a::b"));
    ts_graph_add(graph, USES_a_b_2, NAMED("a_b_2"));
    ts_graph_add_at(odd, graph, USES_node_6, NAMED(NULL));
    ts_graph_add(graph, USES_error_x, NAMED(odd, .enabled = never));
    ts_graph_add_each(graph, items, TS_USES(TS_READ(items) MORE_USES_items), count_items, NULL,
                      &(ts_graph_node_options){.name = "items"});
    FILE *file = argc > 1 ? fopen(argv[1], "w") : NULL;
    const bool failed = ts_scheduler_create(NULL) ||
                        ts_graph_compile(graph, &(ts_compile_options){.learn_uses = argc > 1}) ||
                        ts_graph_run(graph, NULL) || (argc > 1 && ts_audit_write_learned(graph, file));
    if (failed) {
        puts(ts_error_message());
    }
    ts_graph_destroy(graph);
    ts_guarded_destroy(items);
    ts_scheduler_destroy();
    return (file && fclose(file) != 0) || failed || cells[0] != 7;
}
