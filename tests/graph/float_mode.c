#include "support/test.h"

#include <fenv.h>

enum { NODES = 32 };

static void expect_mode_and_spoil_it(void *const objects[], void *arg)
{
    (void)objects, (void)arg;
    const int expected = *(const int *)ts_run_arg();
    EXPECT_EQ(fegetround(), expected);
    EXPECT_OK(ts_sleep(TS_MICROSECONDS(20), NULL));
    EXPECT_EQ(fegetround(), expected);
    fesetround(FE_TOWARDZERO);
}

DUAL_TEST(a_runs_nodes_round_as_its_starter_does)
{
    ts_graph *graph = ts_graph_create(NULL);
    for (int i = 0; i < NODES; i++) {
        ts_graph_add(graph, TS_NO_USES, expect_mode_and_spoil_it, NULL, NULL);
    }
    EXPECT_OK(ts_graph_compile(graph, NULL));
    int modes[] = {FE_UPWARD, FE_DOWNWARD, FE_TONEAREST};
    for (size_t i = 0; i < COUNT_OF(modes); i++) {
        const ts_run_options options = {.arg = &modes[i]};
        fesetround(modes[i]);
        EXPECT_OK(ts_graph_run(graph, &options));
        EXPECT_EQ(fegetround(), modes[i]);
        ts_task *run = ts_graph_run_async(graph, &options);
        fesetround(FE_TONEAREST);
        EXPECT_OK(ts_join(run));
    }
    ts_graph_destroy(graph);
}

static void expect_and_spoil_for_a_range(void *const objects[], size_t begin, size_t end, void *arg)
{
    (void)objects, (void)begin, (void)end, (void)arg;
    EXPECT_EQ(fegetround(), FE_UPWARD);
    fesetround(FE_TOWARDZERO);
}

TEST(so_does_each_call_of_fused_nodes)
{
    ts_guarded *items = ts_guarded_create(sizeof(size_t), &(ts_guarded_options){.initial = &(size_t){1000}});
    ts_graph *graph = ts_graph_create(NULL);
    ts_graph_add_each(graph, items, TS_NO_USES, expect_and_spoil_for_a_range, NULL, NULL);
    ts_graph_add_each(graph, items, TS_NO_USES, expect_and_spoil_for_a_range, NULL, NULL);
    EXPECT_OK(ts_graph_compile(graph, NULL));
    fesetround(FE_UPWARD);
    EXPECT_OK(ts_graph_run(graph, NULL));
    fesetround(FE_TONEAREST);
    ts_graph_destroy(graph);
    ts_guarded_destroy(items);
}
