#include "graphs.h"

DUAL_TEST(an_empty_graph_runs)
{
    ts_graph *graph = ts_graph_create(NULL);
    expect_run_notes(graph, "");
    EXPECT_OK(ts_join(ts_graph_run_async(graph, NULL)));
    ts_graph_destroy(graph);
}

TEST(conflicting_nodes_run_in_declaration_order)
{
    ts_guarded *object = int_create("object", 0);
    ts_graph *graph = ts_graph_create(NULL);
    add_note(graph, TS_USES(TS_READ(object)), "r");
    add_note(graph, TS_USES(TS_WRITE(object)), "a");
    add_note(graph, TS_USES(TS_WRITE(object)), "b");
    add_note(graph, TS_USES(TS_READ(object)), "s");
    add_note(graph, TS_USES(TS_READ(object)), "s");
    add_note(graph, TS_USES(TS_WRITE(object)), "c");
    for (int round = 0; round < 20; round++) {
        expect_run_notes(graph, "rabssc");
    }
    ts_graph_destroy(graph);
    ts_guarded_destroy(object);
}

TEST(explicit_edges_win_over_declaration_order)
{
    ts_guarded *object = int_create("object", 0);
    ts_graph *graph = ts_graph_create(NULL);
    ts_graph_node *a = add_note(graph, TS_USES(TS_WRITE(object)), "a");
    ts_graph_node *b = add_note(graph, TS_USES(TS_WRITE(object)), "b");
    ts_graph_node *c = add_note(graph, TS_NO_USES, "c");
    add_note(graph, TS_USES(TS_WRITE(object)), "d");
    EXPECT_OK(ts_graph_node_after(a, c));
    EXPECT_OK(ts_graph_node_before(c, a));
    EXPECT_OK(ts_graph_node_before(b, c));
    expect_run_notes(graph, "bcad");
    ts_graph_destroy(graph);
    ts_guarded_destroy(object);
}

TEST(a_cycle_is_named_and_can_be_repaired)
{
    ts_graph *graph = ts_graph_create(NULL);
    ts_graph_node *bystander = add_note(graph, TS_NO_USES, "bystander");
    ts_graph_node *input = add_note(graph, TS_NO_USES, "input");
    ts_graph_node *physics = add_note(graph, TS_NO_USES, "physics");
    ts_graph_node *sound = add_note(graph, TS_NO_USES, "sound");
    EXPECT_OK(ts_graph_node_before(input, physics));
    EXPECT_OK(ts_graph_node_before(physics, sound));
    EXPECT_OK(ts_graph_node_before(sound, input));
    EXPECT_OK(ts_graph_node_before(input, bystander));
    EXPECT_STATUS(ts_graph_compile(graph, NULL), TS_CYCLE);
    EXPECT_ERROR(TS_CYCLE, "input");
    EXPECT_ERROR(TS_CYCLE, "physics");
    EXPECT_ERROR(TS_CYCLE, "sound");
    EXPECT(!strstr(ts_error_message(), "bystander"));
    EXPECT_STATUS(ts_graph_run(graph, NULL), TS_INVALID);
    EXPECT_OK(ts_graph_node_remove(physics));
    expect_run_notes(graph, "sib");
    ts_graph_destroy(graph);
}

TEST_IN(NO_SCHEDULER, an_unnamed_node_in_a_cycle_is_shown_by_its_site)
{
    ts_graph *graph = ts_graph_create(NULL);
    ts_graph_node *first = ts_graph_add_at("first.c:1", graph, TS_NO_USES, idle_body, NULL, NULL);
    ts_graph_node *second = ts_graph_add_at("second.c:2", graph, TS_NO_USES, idle_body, NULL, NULL);
    ts_graph_node_after(first, second);
    ts_graph_node_after(second, first);
    EXPECT_STATUS(ts_graph_compile(graph, NULL), TS_CYCLE);
    EXPECT_ERROR(TS_CYCLE, "first.c:1");
    EXPECT_ERROR(TS_CYCLE, "second.c:2");
    ts_graph_destroy(graph);
}

TEST_IN(NO_SCHEDULER, a_node_cannot_follow_itself)
{
    ts_graph *graph = ts_graph_create(NULL);
    ts_graph_node *node = add_note(graph, TS_NO_USES, "narcissus");
    ts_graph_node_after(node, node);
    ts_status status = ts_graph_compile(graph, NULL);
    EXPECT(status == TS_CYCLE || status == TS_INVALID);
    EXPECT_ERROR(status, "narcissus");
    ts_graph_destroy(graph);
}

/* The arg has what the two ints must be, if every earlier write has been made and no later one. */
static void expect_then_increment(void *const objects[], void *arg)
{
    const int *expected = arg;
    EXPECT_EQ(*(const int *)objects[1], expected[1]);
    EXPECT_EQ((*(int *)objects[0])++, expected[0]);
}

TEST(a_large_graph_of_random_uses_keeps_their_order)
{
    enum { NODES = 5000, OBJECTS = 500 };
    ts_guarded *objects[OBJECTS];
    int writes[OBJECTS] = {0};
    for (size_t i = 0; i < OBJECTS; i++) {
        objects[i] = int_create(NULL, 0);
    }
    uint64_t random = 1;
    ts_graph *graph = ts_graph_create(NULL);
    for (int i = 0; i < NODES; i++) {
        const unsigned written = random_below(&random, OBJECTS);
        const unsigned read = (written + 1 + random_below(&random, OBJECTS - 1)) % OBJECTS;
        int expected[] = {writes[written]++, writes[read]};
        ts_graph_add(graph, TS_USES(TS_WRITE(objects[written]), TS_READ(objects[read])), expect_then_increment,
                     expected, &(ts_graph_node_options){.arg_size = sizeof expected});
    }
    ASSERT_OK(ts_graph_compile(graph, &(ts_compile_options){.declared_order_is_intent = true}));
    ASSERT_OK(ts_graph_run(graph, NULL));
    ts_graph_destroy(graph);
    for (size_t i = 0; i < OBJECTS; i++) {
        EXPECT_EQ(int_read(objects[i]), writes[i]);
        ts_guarded_destroy(objects[i]);
    }
}

TASK_TEST(a_very_long_chain_compiles_and_runs_and_its_cycle_is_found)
{
    enum { NODES = 8000 };
    counter calls = {0};
    ts_graph *graph = ts_graph_create(NULL);
    ts_graph_node_options options = {.name = "link", .run_inline = true};
    ts_graph_node *last = ts_graph_add(graph, TS_NO_USES, count_body, &calls, &options);
    ts_graph_node *first = last;
    for (int i = 1; i < NODES; i++) {
        ts_graph_node *node = ts_graph_add(graph, TS_NO_USES, count_body, &calls, &options);
        EXPECT_OK(ts_graph_node_before(node, first));
        first = node;
    }
    EXPECT_OK(ts_graph_compile(graph, NULL));
    EXPECT_OK(ts_graph_run(graph, NULL));
    EXPECT_EQ(counter_get(&calls), NODES);
    EXPECT_OK(ts_graph_node_before(last, first));
    EXPECT_STATUS(ts_graph_compile(graph, NULL), TS_CYCLE);
    EXPECT_ERROR(TS_CYCLE, "link");
    ts_graph_destroy(graph);
}

static void expect_stale(ts_graph *graph)
{
    EXPECT_STATUS(ts_graph_run(graph, NULL), TS_INVALID);
    EXPECT_ERROR(TS_INVALID, "compile");
    EXPECT_ERROR(TS_INVALID, "menu");
    EXPECT_STATUS(ts_join(ts_graph_run_async(graph, NULL)), TS_INVALID);
    EXPECT_STATUS(ts_graph_write_dot(graph, stdout), TS_INVALID);
}

TEST(every_edit_needs_a_compile_before_the_next_run)
{
    char name[] = "menu";
    ts_guarded *object = int_create("object", 0);
    ts_graph *graph = ts_graph_create(&(ts_graph_options){.name = name});
    name[0] = 'x';
    expect_stale(graph);
    ts_graph_node *a = add_note(graph, TS_USES(TS_WRITE(object)), "a");
    expect_run_notes(graph, "a");
    ts_graph_node *b = add_note(graph, TS_USES(TS_WRITE(object)), "b");
    expect_stale(graph);
    expect_run_notes(graph, "ab");
    EXPECT_OK(ts_graph_node_after(a, b));
    expect_stale(graph);
    expect_run_notes(graph, "ba");
    EXPECT_OK(ts_graph_node_remove(b));
    expect_stale(graph);
    expect_run_notes(graph, "a");
    EXPECT_OK(ts_graph_clear(graph));
    expect_stale(graph);
    expect_run_notes(graph, "");
    ts_guarded_destroy(object);
    ts_graph_destroy(graph);
}

TEST(a_failed_add_fails_every_compile_until_a_clear)
{
    ts_graph *graph = ts_graph_create(NULL);
    ts_graph_node_options options = {.name = "broken", .arg_destroy = forbidden_task};
    ts_graph_node *broken = ts_graph_add(graph, TS_USES(TS_READ(NULL)), forbidden_body, NULL, &options);
    EXPECT(broken == NULL);
    EXPECT_ERROR(TS_INVALID, "broken");
    EXPECT_STATUS(ts_graph_node_after(add_note(graph, TS_NO_USES, "a"), broken), TS_INVALID);
    for (int attempt = 0; attempt < 2; attempt++) {
        EXPECT(!ts_clock_create(0, NULL));
        EXPECT_STATUS(ts_graph_compile(graph, NULL), TS_INVALID);
        EXPECT_ERROR(TS_INVALID, "broken");
    }
    EXPECT_OK(ts_graph_clear(graph));
    add_note(graph, TS_NO_USES, "b");
    expect_run_notes(graph, "b");
    ts_graph_destroy(graph);
}

TEST_IN(NO_SCHEDULER, an_edge_across_graphs_is_invalid_and_fails_the_compile)
{
    ts_graph *graph = ts_graph_create(NULL);
    ts_graph *other = ts_graph_create(NULL);
    ts_graph_node *native = add_note(graph, TS_NO_USES, "native");
    ts_graph_node *foreign = add_note(other, TS_NO_USES, "foreign");
    EXPECT_STATUS(ts_graph_node_after(native, foreign), TS_INVALID);
    EXPECT_ERROR(TS_INVALID, "foreign");
    EXPECT_STATUS(ts_graph_node_before(native, foreign), TS_INVALID);
    EXPECT_STATUS(ts_graph_compile(graph, NULL), TS_INVALID);
    ts_graph_destroy(other);
    ts_graph_destroy(graph);
}

static void advance_letter(void *const objects[], void *arg)
{
    increment_body(objects, NULL);
    ++*(char *)arg;
}

TEST(a_node_keeps_its_copies_across_runs_and_destroys_its_arg_when_it_goes)
{
    ts_guarded *object = int_create("object", 0);
    ts_graph *graph = ts_graph_create(NULL);
    ts_graph_node_options options = {.arg_size = 1, .arg_destroy = note_task};
    ts_use use = TS_WRITE(object);
    char letter = 'a';
    ts_graph_node *removed = ts_graph_add(graph, &use, 1, advance_letter, &letter, &options);
    letter = 'A';
    ts_graph_add(graph, &use, 1, advance_letter, &letter, &options);
    use.object = NULL;
    expect_run_notes(graph, "");
    expect_run_notes(graph, "");
    EXPECT_EQ(int_read(object), 4);
    EXPECT_OK(ts_graph_node_remove(removed));
    EXPECT_OK(ts_graph_clear(graph));
    ts_graph_add(graph, TS_NO_USES, forbidden_body, LETTER('z'), &(ts_graph_node_options){.arg_destroy = note_task});
    ts_graph_destroy(graph);
    EXPECT_TEXT(notes(), "cCz");
    ts_guarded_destroy(object);
}

TEST(editing_during_a_run_is_invalid)
{
    ts_signal *signal = ts_signal_create(NULL);
    ts_graph *graph = ts_graph_create(NULL);
    ts_graph_node *first = ts_graph_add(graph, TS_NO_USES, wait_body, signal, NULL);
    ts_graph_node *second = add_note(graph, TS_NO_USES, "b");
    ASSERT_OK(ts_graph_compile(graph, NULL));
    ts_task *run = ts_graph_run_async(graph, NULL);
    EXPECT(!ts_graph_add(graph, TS_NO_USES, forbidden_body, NULL, NULL));
    EXPECT_ERROR(TS_INVALID, "run");
    EXPECT_STATUS(ts_graph_node_after(second, first), TS_INVALID);
    EXPECT_STATUS(ts_graph_node_remove(second), TS_INVALID);
    EXPECT_STATUS(ts_graph_clear(graph), TS_INVALID);
    EXPECT_STATUS(ts_graph_compile(graph, NULL), TS_INVALID);
    ts_signal_trigger(signal);
    EXPECT_OK(ts_join(run));
    EXPECT_TEXT(notes(), "b");
    ts_graph_destroy(graph);
    ts_signal_release(signal);
}

TEST_IN(NO_SCHEDULER, a_name_stays_text_in_the_path_of_a_cycle)
{
    ts_graph *graph = ts_graph_create(NULL);
    ts_graph_node *node =
        ts_graph_add(graph, TS_NO_USES, idle_body, NULL, &(ts_graph_node_options){.name = "a\nb\x1b[1m"});
    ASSERT_OK(ts_graph_node_after(node, node));
    EXPECT_STATUS(ts_graph_compile(graph, NULL), TS_CYCLE);
    EXPECT_ERROR(TS_CYCLE, "\"a b [1m\" -> \"a b [1m\"");
    ts_graph_destroy(graph);
}
