/* Work on memory that belongs to no object. */
#ifndef TESTS_PAIRS_H
#define TESTS_PAIRS_H

#include "audited.h"

#include <stdlib.h>

/* The arg is a long. */
static inline void bump_task(void *arg) { ++*(volatile long *)arg; }

static inline void bump_body(void *const objects[], void *arg)
{
    (void)objects;
    bump_task(arg);
}

static inline void peek_task(void *arg) { EXPECT(*(volatile long *)arg >= 0); }

static inline void call_task(void *const objects[], void *branch)
{
    (void)objects;
    ((const ts_branch *)branch)->fn(((const ts_branch *)branch)->arg);
}

/* Runs two nodes, "first" and "second", that nothing orders. */
static inline void run_pair(ts_task_fn first, ts_task_fn second, void *arg)
{
    ts_graph *graph = ts_graph_create(NULL);
    ts_branch calls[] = {{first, arg}, {second, arg}};
    ts_graph_add(graph, TS_NO_USES, call_task, &calls[0], &(ts_graph_node_options){.name = "first"});
    ts_graph_add(graph, TS_NO_USES, call_task, &calls[1], &(ts_graph_node_options){.name = "second"});
    EXPECT_OK(ts_graph_compile(graph, NULL));
    EXPECT_OK(ts_graph_run(graph, NULL));
    ts_graph_destroy(graph);
}

#endif
