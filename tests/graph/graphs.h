/* Shorthand for the graph tests. */
#ifndef TESTS_GRAPHS_H
#define TESTS_GRAPHS_H

#include "support/test.h"

/* A node that notes the first letter of its name. */
static inline ts_graph_node *add_note(ts_graph *graph, const ts_use *uses, size_t count, const char *name)
{
    return ts_graph_add(graph, uses, count, note_body, LETTER(name[0]), &(ts_graph_node_options){.name = name});
}

static inline void expect_run_notes(ts_graph *graph, const char *expected)
{
    notes_clear();
    EXPECT_OK(ts_graph_compile(graph, NULL));
    EXPECT_OK(ts_graph_run(graph, NULL));
    EXPECT_TEXT(notes(), expected);
}

#endif
