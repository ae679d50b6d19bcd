/* Arguments and values that are constructed in ts's memory. */
#include "support/test.h"

typedef struct anchored {
    const struct anchored *self;
    counter *destroyed;
} anchored;

static ts_status anchor(void *to, const void *from)
{
    *(anchored *)to = (anchored){to, (counter *)(uintptr_t)from};
    return TS_OK;
}

static ts_status refuse(void *to, const void *from)
{
    (void)to, (void)from;
    return TS_LIMIT;
}

static void expect_anchored(void *arg) { EXPECT(((anchored *)arg)->self == arg); }

static void destroy(void *arg)
{
    expect_anchored(arg);
    counter_add(((anchored *)arg)->destroyed, 1);
}

DUAL_TEST(what_is_constructed_stays_in_place_and_is_destroyed_once)
{
    counter destroyed = {0};
    const ts_task_options task = {.arg_size = sizeof(anchored), .arg_construct = anchor, .arg_destroy = destroy};
    EXPECT_OK(ts_join(ts_launch(expect_anchored, &destroyed, &task)));
    const ts_graph_node_options node = {.arg_size = sizeof(anchored), .arg_construct = anchor, .arg_destroy = destroy};
    ts_graph *graph = ts_graph_create(NULL);
    EXPECT(ts_graph_add(graph, TS_NO_USES, idle_body, &destroyed, &node) != NULL);
    ts_graph_destroy(graph);
    const ts_guarded_options object = {.initial = &destroyed, .construct = anchor, .destroy = destroy};
    ts_guarded_destroy(ts_guarded_create(sizeof(anchored), &object));
    EXPECT_EQ(counter_get(&destroyed), 3);
}

DUAL_TEST(a_construction_that_fails_fails_the_call_and_is_not_destroyed)
{
    int source = 0;
    const ts_task_options task = {.arg_size = 8, .arg_construct = refuse, .arg_destroy = forbidden_task};
    EXPECT_STATUS(ts_join(ts_launch(forbidden_task, &source, &task)), TS_LIMIT);
    EXPECT_ERROR(TS_LIMIT, "its arg_construct has failed");
    const ts_parallel_options loop = {.arg_size = 8, .arg_construct = refuse, .arg_destroy = forbidden_task};
    EXPECT_STATUS(ts_parallel_for(9, forbidden_range, &source, &loop), TS_LIMIT);
    const ts_graph_node_options node = {.arg_size = 8, .arg_construct = refuse, .arg_destroy = forbidden_task};
    ts_graph *graph = ts_graph_create(NULL);
    EXPECT(!ts_graph_add(graph, TS_NO_USES, forbidden_body, &source, &node));
    EXPECT_STATUS(ts_graph_compile(graph, NULL), TS_LIMIT);
    ts_graph_destroy(graph);
    const ts_guarded_options object = {.construct = refuse, .destroy = forbidden_task};
    EXPECT(!ts_guarded_create(8, &object));
    EXPECT_ERROR(TS_LIMIT, "its `construct` has failed");
    EXPECT(!ts_guarded_adopt(&source, sizeof source, &object));
    EXPECT_ERROR(TS_INVALID, "`construct`");
}
