/* A Versioned that a graph's node publishes. */
#include "graph/run.h"
#include "journal/books.h"

static void stage_x(void *const objects[], void *recorder)
{
    (void)objects;
    stage_letters(recorder, "x");
}

TEST(nodes_before_the_publish_read_the_old_version_and_nodes_after_it_the_new)
{
    const book b = book_create((ts_versioned_options){.keep_previous = true});
    const TS_GUARDED(Text) front = TS_TYPED(Text, b.front);
    Text before, after, previous;
    ts_graph *graph = ts_graph_create(NULL);
    ts_graph_node *producer = ts_graph_add(graph, TS_NO_USES, stage_x, b.recorder, NULL);
    ts_graph_add(graph, TS_CALL(copy_text, front), &before, NULL);
    ts_graph_node_after(ts_graph_add_publish(graph, b.versioned, NULL), producer);
    ts_graph_add(graph, TS_CALL(copy_text, front), &after, NULL);
    ts_graph_add(graph, TS_CALL(copy_text, TS_TYPED(Text, ts_versioned_previous(b.versioned))), &previous, NULL);
    ASSERT_OK(ts_graph_compile(graph, &(ts_compile_options){.declared_order_is_intent = true}));
    for (size_t frame = 0; frame < 50; frame++) {
        ASSERT_OK(ts_graph_run(graph, NULL));
        ck_assert_uint_eq(strlen(before.letters), frame);
        ck_assert_uint_eq(strlen(after.letters), frame + 1);
        ck_assert_uint_eq(strlen(previous.letters), frame);
    }
    ts_graph_destroy(graph);
    book_destroy(b);
}

TEST(readers_carry_on_while_the_node_applies_and_a_dynamic_publish_queues_behind_it)
{
    const book b = plain_book();
    turnstile stop = turnstile_create();
    ts_graph *graph = publishing_graph(b);
    stage_letters(b.recorder, "a");
    stage_call(b.recorder, pass_turnstile, &stop);
    ts_task *run = ts_graph_run_async(graph, NULL);
    ASSERT_OK(ts_signal_wait(stop.reached));
    EXPECT_LETTERS(b.front, "");
    stage_letters(b.recorder, "b");
    ts_task *publish = ts_versioned_publish_async(b.versioned, NULL);
    ASSERT_STATUS(ts_poll(publish), TS_PENDING);
    ts_signal_trigger(stop.open);
    ASSERT_OK(ts_join(run));
    ASSERT_OK(ts_join(publish));
    EXPECT_LETTERS(b.front, "ab");

    stage_letters(b.recorder, "c");
    ASSERT_OK(ts_graph_run(graph, NULL));
    EXPECT_LETTERS(b.front, "abc");
    ts_graph_destroy(graph);
    book_destroy(b);
    turnstile_destroy(stop);
}

static void stop_the_second_time(void *arg)
{
    static unsigned calls;
    if (++calls % 2 == 0) {
        pass_turnstile(arg);
    }
}

TEST(a_run_outlasts_its_replay_but_not_a_reader_that_came_meanwhile)
{
    const book b = plain_book();
    turnstile stop = turnstile_create();
    ts_graph *graph = publishing_graph(b);
    stage_letters(b.recorder, "a");
    stage_call(b.recorder, stop_the_second_time, &stop);
    ts_task *run = ts_graph_run_async(graph, NULL);
    ASSERT_OK(ts_signal_wait(stop.reached));
    holder reader;
    holder_start(&reader, TS_READ(b.front));
    EXPECT_LETTERS(b.front, "a");
    ASSERT_STATUS(ts_poll(run), TS_PENDING);
    ts_signal_trigger(stop.open);
    ASSERT_OK(ts_join(run));
    holder_finish(&reader);
    ts_graph_destroy(graph);
    book_destroy(b);
    turnstile_destroy(stop);
}

#ifndef TS_SHARED /* which hides the library's own functions */
TEST(the_node_does_not_revoke_its_own_graphs_lease)
{
    const book b = plain_book();
    Text seen;
    ts_graph *graph = publishing_graph(b);
    ts_graph_add(graph, TS_CALL(copy_text, TS_TYPED(Text, b.front)), &seen, NULL);
    ASSERT_OK(ts_graph_compile(graph, &(ts_compile_options){.declared_order_is_intent = true}));
    ck_assert(tsi_lease_take(&graph->states->lease));
    stage_letters(b.recorder, "a");
    ASSERT_OK(ts_graph_run(graph, NULL));
    EXPECT_TEXT(seen.letters, "a");
    EXPECT(tsi_load(&graph->states->lease.active));
    ts_graph_destroy(graph);
    book_destroy(b);
}
#endif

TEST(the_nodes_of_two_graphs_take_turns)
{
    const book b = plain_book();
    turnstile stop = turnstile_create();
    ts_graph *graphs[] = {publishing_graph(b), publishing_graph(b)};
    stage_letters(b.recorder, "a");
    stage_call(b.recorder, pass_turnstile, &stop);
    ts_task *first = ts_graph_run_async(graphs[0], NULL);
    ASSERT_OK(ts_signal_wait(stop.reached));
    stage_letters(b.recorder, "b");
    ts_task *second = ts_graph_run_async(graphs[1], NULL);
    workers_flush();
    ts_signal_trigger(stop.open);
    ASSERT_OK(ts_join(first));
    ASSERT_OK(ts_join(second));
    EXPECT_LETTERS(b.front, "ab");
    ts_graph_destroy(graphs[0]);
    ts_graph_destroy(graphs[1]);
    book_destroy(b);
    turnstile_destroy(stop);
}

DEATH_TEST(a_node_that_meets_a_dynamic_publish_is_fatal, "node \"publish\"", "Versioned \"book\"", "two publishers")
{
    const book b = plain_book();
    turnstile stop = turnstile_create();
    stage_call(b.recorder, pass_turnstile, &stop);
    ts_detach(ts_versioned_publish_async(b.versioned, NULL));
    ts_graph_run(publishing_graph(b), NULL);
}
