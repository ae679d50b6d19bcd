/* Priority through an object's queue. Each test queues work while the worker is held, beside a normal task 'n'. Low
 * work that runs before that has inherited. */
#include "support/test.h"
#include "task/task.h"

static const ts_task_options low = {.priority = TS_PRIORITY_LOW};
static const ts_task_options high = {.priority = TS_PRIORITY_HIGH};

static void write_and_note(ts_guarded *object, char letter, const ts_task_options *options)
{
    EXPECT_OK(ts_detach(ts_access_async(TS_USES(TS_WRITE(object)), note_body, LETTER(letter), options)));
}

/* It only watches, so that it cannot run any of the work itself. */
static void release_and_expect(const char *expected)
{
    counter done = {0};
    ts_detach(ts_launch(note_task, LETTER('n'), NULL));
    ts_detach(ts_launch(count_task, &done, &low));
    workers_release();
    counter_wait(&done, 1);
    workers_flush();
    EXPECT_TEXT(notes(), expected);
}

TEST_IN(ORDERED, the_turns_ahead_of_an_urgent_one_inherit_and_keep_their_order)
{
    ts_guarded *object = int_create("object", 0);
    workers_hold();
    ts_guard_write(object);
    write_and_note(object, 'a', &low);
    write_and_note(object, 'b', &low);
    write_and_note(object, 'h', &high);
    ts_guard_end();
    release_and_expect("abhn");
    ts_guarded_destroy(object);
}

TEST_IN(ORDERED, a_raise_passes_through_a_turn_on_several_objects)
{
    ts_guarded *first = int_create("first", 0);
    ts_guarded *second = int_create("second", 0);
    workers_hold();
    ts_guard_write(first);
    write_and_note(first, 'a', &low);
    ts_detach(ts_access_async(TS_USES(TS_WRITE(first), TS_WRITE(second)), note_body, LETTER('b'), &low));
    write_and_note(second, 'h', &high);
    ts_guard_end();
    release_and_expect("abhn");
    ts_guarded_destroy(first);
    ts_guarded_destroy(second);
}

TEST_IN(ORDERED, a_turn_inherits_from_those_that_it_passes)
{
    ts_guarded *outer = int_create("outer", 1);
    ts_guarded *inner = int_create("inner", 2);
    workers_hold();
    ts_guard_write(outer);
    ts_detach(ts_access_async(TS_USES(TS_WRITE(outer), TS_WRITE(inner)), note_body, LETTER('h'), &high));
    write_and_note(inner, 'p', &low);
    ts_guard_end();
    release_and_expect("phn");
    ts_guarded_destroy(outer);
    ts_guarded_destroy(inner);
}

static void wait_to_write(void *object)
{
    EXPECT_OK(ts_access(TS_USES(TS_WRITE(object)), note_body, LETTER('w'), NULL));
}

TEST_IN(SINGLE_THREADED, a_body_that_waits_for_its_turn_resumes_at_the_turns_priority)
{
    ts_guarded *object = int_create("object", 0);
    ts_guard_write(object);
    ts_detach(ts_launch(wait_to_write, object, &low));
    ts_pump();
    write_and_note(object, 'h', &high);
    ts_guard_end();
    ts_detach(ts_launch(note_task, LETTER('n'), NULL));
    ts_pump();
    EXPECT_TEXT(notes(), "whn");
    ts_guarded_destroy(object);
}

#ifndef TS_SHARED /* which hides the library's own functions */
static ts_priority own_priority(void) { return tsi_body_priority(tsi_body_current(tsi_thread_self())); }

static void queue_behind_self(void *const objects[], void *arg)
{
    (void)objects;
    ts_token *token = ts_token_create();
    EXPECT_EQ(own_priority(), TS_PRIORITY_LOW);
    const ts_task_options options = {.priority = TS_PRIORITY_HIGH, .token = token};
    ts_detach(ts_access_async(TS_USES(TS_WRITE(arg)), forbidden_body, NULL, &options));
    EXPECT_EQ(own_priority(), TS_PRIORITY_HIGH);
    ts_token_cancel(token);
    EXPECT_EQ(own_priority(), TS_PRIORITY_LOW);
    ts_token_release(token);
}

TEST(a_holder_inherits_for_as_long_as_the_urgent_turn_waits)
{
    ts_guarded *object = int_create("object", 0);
    ASSERT_OK(ts_join(ts_access_async(TS_USES(TS_WRITE(object)), queue_behind_self, object, &low)));
    ts_guarded_destroy(object);
}

enum { MANY = 1000 };

static void queue_behind_many(void *const objects[], void *arg)
{
    const ts_use *uses = arg;
    queue_behind_self(objects, uses[MANY / 2].object);
    queue_behind_self(objects, uses[MANY / 2].object);
    ts_detach(ts_access_async(&uses[MANY - 1], 1, idle_body, NULL, NULL));
    EXPECT_EQ(own_priority(), TS_PRIORITY_NORMAL);
    ts_detach(ts_access_async(&uses[MANY - 1], 1, idle_body, NULL, &high));
    EXPECT_EQ(own_priority(), TS_PRIORITY_HIGH);
}

static void guard_many_and_queue(void *arg)
{
    const ts_use *uses = arg;
    for (size_t i = 0; i < MANY; i++) {
        EXPECT_OK(ts_guard_try(&uses[i], 1, NULL));
    }
    queue_behind_many(NULL, arg);
    for (size_t i = 0; i < MANY; i++) {
        ts_guard_end();
    }
}

static void wait_and_note(void *const objects[], void *arg)
{
    wait_body(objects, arg);
    note('w');
}

TEST_IN(SINGLE_THREADED, a_holder_of_many_objects_inherits_through_any_of_them)
{
    static ts_use uses[MANY];
    for (size_t i = 0; i < MANY; i++) {
        uses[i] = TS_WRITE(int_create(NULL, 0));
    }
    ASSERT_OK(ts_join(ts_access_async(uses, MANY, queue_behind_many, uses, &low)));
    ts_pump();
    ASSERT_OK(ts_join(ts_launch(guard_many_and_queue, uses, &low)));
    ts_pump();

    ts_signal *go = ts_signal_create(NULL);
    ts_detach(ts_access_async(uses, MANY, wait_and_note, go, &low));
    ts_pump();
    write_and_note(uses[1].object, 'h', &high);
    ts_detach(ts_launch(note_task, LETTER('n'), NULL));
    ts_signal_trigger(go);
    ts_pump();
    EXPECT_TEXT(notes(), "whn");
    ts_signal_release(go);
    for (size_t i = 0; i < MANY; i++) {
        ts_guarded_destroy(uses[i].object);
    }
}
#endif

/* What the scheduler asks of a job when it sorts its queues again. */
static ts_priority priority_of_job(ts_task *task) { return task->job.type->priority(&task->job); }

TEST(an_access_that_is_ready_but_has_not_started_inherits)
{
    ts_guarded *object = int_create("object", 0);
    workers_hold();
    ts_task *at_once = ts_access_async(TS_USES(TS_WRITE(object)), idle_body, NULL, &low);
    EXPECT_EQ(priority_of_job(at_once), TS_PRIORITY_LOW);
    write_and_note(object, 'h', &high);
    EXPECT_EQ(priority_of_job(at_once), TS_PRIORITY_HIGH);
    workers_release();
    ASSERT_OK(ts_join(at_once));
    ts_guarded_destroy(object);
}

#ifndef TS_SHARED /* which hides the library's own functions */
TEST_IN(ORDERED, raising_an_access_raises_the_turns_ahead_of_it)
{
    ts_guarded *object = int_create("object", 0);
    workers_hold();
    ts_guard_write(object);
    write_and_note(object, 'a', &low);
    ts_task *awaited = ts_access_async(TS_USES(TS_WRITE(object)), note_body, LETTER('b'), &low);
    tsi_task_raise(awaited, TS_PRIORITY_HIGH);
    ts_guard_end();
    release_and_expect("abn");
    ASSERT_OK(ts_join(awaited));
    ts_guarded_destroy(object);
}

/* A run's node queues behind a low access. The run is urgent from the start, or is raised afterwards. */
static void expect_node_raises(ts_priority declared)
{
    ts_guarded *object = int_create("object", 0);
    ts_graph *graph = ts_graph_create(&(ts_graph_options){.priority = declared});
    ts_graph_add(graph, TS_USES(TS_WRITE(object)), note_body, LETTER('g'), NULL);
    EXPECT_OK(ts_graph_compile(graph, NULL));
    ts_guard_write(object);
    write_and_note(object, 'a', &low);
    ts_task *run = ts_graph_run_async(graph, &(ts_run_options){.detach = true});
    ts_pump();
    tsi_task_raise(run, TS_PRIORITY_HIGH);
    ts_guard_end();
    ts_detach(ts_launch(note_task, LETTER('n'), NULL));
    ts_pump();
    EXPECT_TEXT(notes(), "agn");
    EXPECT_OK(ts_join(run));
    ts_graph_destroy(graph);
    ts_guarded_destroy(object);
}

TEST_IN(SINGLE_THREADED, an_urgent_node_raises_the_turns_ahead_of_it) { expect_node_raises(TS_PRIORITY_HIGH); }
TEST_IN(SINGLE_THREADED, raising_a_run_raises_the_turns_ahead_of_its_nodes) { expect_node_raises(TS_PRIORITY_LOW); }
#endif
