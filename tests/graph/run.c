#include "graphs.h"

static void meet_body(void *const objects[], void *arg)
{
    (void)objects;
    counter_meet(arg, ts_worker_count());
}

DUAL_TEST(nodes_that_do_not_conflict_run_on_every_worker_at_once)
{
    ts_guarded *object = int_create("object", 0);
    ts_graph *graph = ts_graph_create(NULL);
    counter met = {0};
    ts_graph_add(graph, TS_USES(TS_WRITE(object)), increment_body, NULL, NULL);
    for (unsigned i = 0; i < ts_worker_count(); i++) {
        ts_graph_add(graph, TS_USES(TS_READ(object)), meet_body, &met, &(ts_graph_node_options){.run_inline = i % 2});
    }
    expect_run_notes(graph, "");
    EXPECT_EQ(counter_get(&met), ts_worker_count());
    ts_graph_destroy(graph);
    ts_guarded_destroy(object);
}

DUAL_TEST(more_successors_than_any_queue_holds_each_run_once)
{
    enum { WIDTH = 5000 };
    ts_guarded *object = int_create("object", 0);
    ts_graph *graph = ts_graph_create(NULL);
    counter calls = {0};
    for (int i = 0; i < WIDTH + 2; i++) {
        ts_use use = i % (WIDTH + 1) ? TS_READ(object) : TS_WRITE(object);
        ts_graph_add(graph, &use, 1, count_body, &calls, NULL);
    }
    expect_run_notes(graph, "");
    EXPECT_EQ(counter_get(&calls), WIDTH + 2);
    ts_graph_destroy(graph);
    ts_guarded_destroy(object);
}

static void fail_the_first_time(void *const objects[], void *calls)
{
    (void)objects;
    ts_fail(counter_add(calls, 1) == 1 ? TS_FAILED : TS_OK);
}

DUAL_TEST(a_failure_skips_all_of_many_successors_and_spoils_no_later_run)
{
    enum { WIDTH = 300 };
    ts_guarded *object = int_create("object", 0);
    ts_graph *graph = ts_graph_create(NULL);
    counter attempts = {0}, calls = {0};
    ts_graph_add(graph, TS_USES(TS_WRITE(object)), fail_the_first_time, &attempts, NULL);
    for (int i = 0; i < WIDTH; i++) {
        ts_graph_add(graph, TS_USES(TS_READ(object)), count_body, &calls, NULL);
    }
    add_note(graph, TS_USES(TS_WRITE(object)), "z");
    EXPECT_OK(ts_graph_compile(graph, NULL));
    EXPECT_STATUS(ts_graph_run(graph, NULL), TS_FAILED);
    EXPECT_EQ(counter_get(&calls), 0);
    expect_run_notes(graph, "z");
    EXPECT_EQ(counter_get(&calls), WIDTH);
    ts_graph_destroy(graph);
    ts_guarded_destroy(object);
}

typedef struct interlude {
    ts_signal *reached;
    ts_signal *resume;
} interlude;

static void pause_body(void *const objects[], void *arg)
{
    (void)objects;
    const interlude *self = arg;
    ts_signal_trigger(self->reached);
    wait_task(self->resume);
}

TEST(a_waiting_node_keeps_its_own_objects_and_the_run_holds_no_other)
{
    ts_guarded *kept = int_create("kept", 0);
    ts_guarded *gap = int_create("gap", 0);
    interlude pause = {ts_signal_create(NULL), ts_signal_create(NULL)};
    ts_graph *graph = ts_graph_create(NULL);
    ts_graph_add(graph, TS_USES(TS_WRITE(gap), TS_READ(kept)), increment_body, NULL, NULL);
    ts_graph_add(graph, TS_USES(TS_WRITE(kept)), pause_body, &pause, NULL);
    ts_graph_add(graph, TS_USES(TS_WRITE(gap), TS_READ(kept)), increment_body, NULL, NULL);
    ASSERT_OK(ts_graph_compile(graph, NULL));
    ts_task *run = ts_graph_run_async(graph, NULL);
    ASSERT_OK(ts_signal_wait(pause.reached));
    workers_flush();
    EXPECT_STATUS(ts_guard_try(TS_USES(TS_READ(kept)), NULL), TS_PENDING);
    EXPECT_EQ(int_read(gap), 1);
    EXPECT_STATUS(ts_poll(run), TS_PENDING);
    ts_signal_trigger(pause.resume);
    EXPECT_OK(ts_join(run));
    EXPECT(object_is_free(kept) && object_is_free(gap));
    EXPECT_EQ(int_read(gap), 2);
    ts_graph_destroy(graph);
    ts_guarded_destroy(kept);
    ts_guarded_destroy(gap);
    ts_signal_release(pause.reached);
    ts_signal_release(pause.resume);
}

DUAL_TEST(an_access_submitted_before_a_run_precedes_its_conflicting_nodes)
{
    ts_guarded *object = int_create("object", 0);
    ts_graph *graph = ts_graph_create(&(ts_graph_options){.priority = TS_PRIORITY_HIGH});
    add_note(graph, TS_USES(TS_READ(object)), "node");
    for (int round = 0; round < 20; round++) {
        notes_clear();
        ts_task_options options = {.priority = TS_PRIORITY_LOW};
        EXPECT_OK(ts_graph_compile(graph, NULL));
        EXPECT_OK(ts_detach(ts_access_async(TS_USES(TS_WRITE(object)), note_body, LETTER('a'), &options)));
        EXPECT_OK(ts_graph_run(graph, NULL));
        EXPECT_TEXT(notes(), "an");
    }
    ts_graph_destroy(graph);
    ts_guarded_destroy(object);
}

static void run_own_graph(size_t index, void *arg)
{
    ts_guarded **objects = arg;
    ts_graph *graph = ts_graph_create(NULL);
    for (size_t i = index; i < index + 2; i++) {
        ts_graph_add(graph, TS_USES(TS_WRITE(objects[i % 2]), TS_READ(objects[(i + 1) % 2])), increment_body, NULL,
                     NULL);
    }
    EXPECT_OK(ts_graph_compile(graph, NULL));
    for (int round = 0; round < 50; round++) {
        EXPECT_OK(round % 2 ? ts_graph_run(graph, NULL) : ts_join(ts_graph_run_async(graph, NULL)));
    }
    ts_graph_destroy(graph);
}

TEST(different_graphs_run_at_once_over_shared_objects)
{
    ts_guarded *objects[] = {int_create("a", 0), int_create("b", 0)};
    ts_group *group = ts_group_create(NULL);
    EXPECT_OK(ts_group_launch_bulk(group, 3, run_own_graph, objects, NULL));
    threads_run(3, run_own_graph, objects);
    ts_group_destroy(group);
    for (size_t i = 0; i < COUNT_OF(objects); i++) {
        EXPECT_EQ(int_read(objects[i]), 6 * 50);
        ts_guarded_destroy(objects[i]);
    }
}

DUAL_TEST(a_graph_may_be_destroyed_the_moment_its_run_ends)
{
    for (int round = 0; round < 100; round++) {
        counter calls = {0};
        ts_graph *graph = ts_graph_create(NULL);
        for (int i = 0; i < 4; i++) {
            ts_graph_add(graph, TS_NO_USES, count_body, &calls, NULL);
        }
        EXPECT_OK(ts_graph_compile(graph, NULL));
        EXPECT_OK(round % 2 ? ts_graph_run(graph, NULL) : ts_join(ts_graph_run_async(graph, NULL)));
        ts_graph_destroy(graph);
        EXPECT_EQ(counter_get(&calls), 4);
    }
}

static ts_graph *graph_of_priorities(void)
{
    ts_graph *graph = ts_graph_create(&(ts_graph_options){.priority = TS_PRIORITY_LOW});
    ts_graph_node *root = add_note(graph, TS_NO_USES, "root");
    static const ts_priority priorities[] = {TS_PRIORITY_DEFAULT, TS_PRIORITY_HIGH, TS_PRIORITY_NORMAL};
    for (size_t i = 0; i < COUNT_OF(priorities); i++) {
        ts_graph_node_options options = {.priority = priorities[i]};
        ts_graph_node_after(ts_graph_add(graph, TS_NO_USES, note_body, LETTER("lhn"[i]), &options), root);
    }
    return graph;
}

DUAL_TEST_IN(ORDERED, ready_nodes_start_by_their_priority_or_else_their_graphs)
{
    ts_graph *graph = graph_of_priorities();
    expect_run_notes(graph, "rhnl");
    ts_graph_destroy(graph);
}

static void remember_thread(void *const objects[], void *arg)
{
    (void)objects;
    *(const void **)arg = thread_id();
}

TEST(an_inline_node_runs_on_the_thread_that_made_it_ready)
{
    const void *threads[10];
    ts_guarded *object = int_create("object", 0);
    ts_graph *graph = ts_graph_create(NULL);
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        ts_graph_node_options options = {.run_inline = i > 0};
        ts_graph_add(graph, TS_USES(TS_WRITE(object)), remember_thread, &threads[i], &options);
    }
    expect_run_notes(graph, "");
    for (size_t i = 1; i < COUNT_OF(threads); i++) {
        EXPECT(threads[i] == threads[0]);
    }
    ts_graph_destroy(graph);
    ts_guarded_destroy(object);
}

static void fail_with_arg(void *const objects[], void *arg)
{
    (void)objects;
    ts_fail(*(const ts_status *)arg);
}

DUAL_TEST(a_node_that_fails_skips_the_rest_is_named_and_spoils_no_later_run)
{
    ts_guarded *object = int_create("object", 0);
    ts_graph *graph = ts_graph_create(NULL);
    ts_status outcome = TS_LIMIT;
    add_note(graph, TS_USES(TS_WRITE(object)), "a");
    ts_graph_add(graph, TS_USES(TS_WRITE(object)), fail_with_arg, &outcome, &(ts_graph_node_options){.name = "solver"});
    add_note(graph, TS_USES(TS_WRITE(object)), "b");
    EXPECT_OK(ts_graph_compile(graph, NULL));
    EXPECT_STATUS(ts_graph_run(graph, NULL), TS_LIMIT);
    EXPECT_ERROR(TS_LIMIT, "solver");
    outcome = TS_FAILED;
    EXPECT_STATUS(ts_join(ts_graph_run_async(graph, NULL)), TS_FAILED);
    EXPECT_ERROR(TS_FAILED, "solver");
    EXPECT(object_is_free(object));
    outcome = TS_OK;
    EXPECT_OK(ts_graph_run(graph, NULL));
    EXPECT_TEXT(notes(), "aaab");
    ts_graph_destroy(graph);
    ts_guarded_destroy(object);
}

static void cancel_own_run(void *const objects[], void *arg)
{
    (void)objects, (void)arg;
    if (ts_current_token()) {
        ts_token_cancel(ts_current_token());
    }
}

DUAL_TEST(a_cancelled_run_skips_the_nodes_not_started_and_runs_cleanly_next_time)
{
    ts_guarded *object = int_create("object", 0);
    ts_graph *graph = ts_graph_create(NULL);
    add_note(graph, TS_USES(TS_WRITE(object)), "a");
    ts_graph_add(graph, TS_USES(TS_WRITE(object)), cancel_own_run, NULL, NULL);
    add_note(graph, TS_USES(TS_WRITE(object)), "b");
    EXPECT_OK(ts_graph_compile(graph, NULL));
    ts_run_options options = {.token = ts_token_create()};
    EXPECT_STATUS(ts_graph_run(graph, &options), TS_CANCELLED);
    EXPECT_STATUS(ts_join(ts_graph_run_async(graph, &options)), TS_CANCELLED);
    ts_token_release(options.token);
    EXPECT(object_is_free(object));
    EXPECT_OK(ts_graph_run(graph, NULL));
    EXPECT_TEXT(notes(), "aab");
    ts_graph_destroy(graph);
    ts_guarded_destroy(object);
}

DUAL_TEST(a_run_cancelled_too_late_to_skip_anything_completes)
{
    ts_graph *graph = graph_of_one(TS_NO_USES, cancel_own_run, NULL);
    ts_run_options options = {.token = ts_token_create()};
    EXPECT_OK(ts_graph_run(graph, &options));
    EXPECT(ts_token_cancelled(options.token));
    EXPECT_OK(ts_graph_clear(graph));
    EXPECT_OK(ts_graph_compile(graph, NULL));
    EXPECT_OK(ts_graph_run(graph, &options));
    ts_token_release(options.token);
    ts_graph_destroy(graph);
}

TEST(a_cancelled_run_drains_its_started_nodes_and_skips_one_queued_for_an_object)
{
    ts_guarded *object = int_create("object", 0);
    interlude pause = {ts_signal_create(NULL), ts_signal_create(NULL)};
    ts_graph *graph = ts_graph_create(NULL);
    ts_graph_add(graph, TS_USES(TS_WRITE(object)), forbidden_body, NULL, NULL);
    ts_graph_add(graph, TS_NO_USES, pause_body, &pause, NULL);
    ASSERT_OK(ts_graph_compile(graph, NULL));
    holder owner;
    holder_start(&owner, TS_WRITE(object));
    ts_token *token = ts_token_create();
    ts_task *run = ts_graph_run_async(graph, &(ts_run_options){.token = token});
    ASSERT_OK(ts_signal_wait(pause.reached));
    ts_token_cancel(token);
    ts_token_release(token);
    holder_finish(&owner);
    workers_flush();
    EXPECT_STATUS(ts_poll(run), TS_PENDING);
    ts_signal_trigger(pause.resume);
    EXPECT_STATUS(ts_join(run), TS_CANCELLED);
    EXPECT(object_is_free(object));
    ts_graph_destroy(graph);
    ts_guarded_destroy(object);
    ts_signal_release(pause.reached);
    ts_signal_release(pause.resume);
}

static ts_graph *start_endless_run(void)
{
    ts_graph *graph = graph_of_one(TS_NO_USES, wait_body, ts_signal_create(NULL));
    ts_detach(ts_graph_run_async(graph, NULL));
    return graph;
}

DEATH_TEST(overlapping_runs_of_one_graph_are_fatal, "already running", "little")
{
    ts_graph_run(start_endless_run(), NULL);
}

DEATH_TEST(destroying_a_graph_during_a_run_is_fatal, "little") { ts_graph_destroy(start_endless_run()); }
