#include "support/test.h"

DUAL_TEST(a_guard_holds_its_objects_in_their_modes_until_it_ends)
{
    ts_guarded *a = int_create("a", 0);
    ts_guarded *b = int_create("b", 0);
    EXPECT_OK(ts_detach(ts_access_async(TS_USES(TS_WRITE(b)), increment_body, NULL, NULL)));
    void *values[2];
    EXPECT_OK(ts_guard_begin(TS_USES(TS_READ(b), TS_WRITE(a)), values));
    EXPECT(ts_holds(a, TS_MODE_WRITE) && ts_holds(b, TS_MODE_READ) && !ts_holds(b, TS_MODE_WRITE));
    EXPECT_OK(ts_detach(ts_access_async(TS_USES(TS_WRITE(a)), increment_body, NULL, NULL)));
    *(int *)values[1] = 10 * *(const int *)values[0];
    ts_guard_end();
    EXPECT(!ts_holds(a, TS_MODE_READ) && !ts_holds(b, TS_MODE_READ));
    EXPECT_EQ(int_read(a), 11);
    ts_guarded_destroy(a);
    ts_guarded_destroy(b);
}

DUAL_TEST(a_guard_copies_its_uses_and_may_hold_many)
{
    ts_guarded *objects[40];
    ts_use uses[40];
    for (size_t i = 0; i < COUNT_OF(objects); i++) {
        objects[i] = int_create(NULL, 0);
        uses[i] = TS_WRITE(objects[i]);
    }
    EXPECT_OK(ts_guard_begin(uses, COUNT_OF(uses), NULL));
    memset(uses, 0, sizeof uses);
    for (size_t i = 0; i < COUNT_OF(objects); i++) {
        EXPECT(ts_holds(objects[i], TS_MODE_WRITE));
    }
    ts_guard_end();
    for (size_t i = 0; i < COUNT_OF(objects); i++) {
        EXPECT(object_is_free(objects[i]));
        ts_guarded_destroy(objects[i]);
    }
}

DUAL_TEST(a_try_on_a_busy_object_holds_nothing)
{
    ts_guarded *spare = int_create("spare", 0);
    ts_guarded *busy = int_create("busy", 0);
    holder reader;
    holder_start(&reader, TS_READ(busy));
    EXPECT_STATUS(ts_guard_try(TS_USES(TS_WRITE(spare), TS_WRITE(busy)), NULL), TS_PENDING);
    EXPECT(!ts_holds(spare, TS_MODE_READ) && object_is_free(spare));
    void *values[2] = {0};
    EXPECT_OK(ts_guard_try(TS_USES(TS_WRITE(spare), TS_READ(busy)), values));
    EXPECT(values[0] && values[1]);
    ts_guard_end();
    EXPECT_OK(ts_detach(ts_access_async(TS_USES(TS_WRITE(busy)), idle_body, NULL, NULL)));
    EXPECT_STATUS(ts_guard_try(TS_USES(TS_READ(busy)), NULL), TS_PENDING);
    holder_finish(&reader);
    ts_guarded_destroy(spare);
    ts_guarded_destroy(busy);
}

DUAL_TEST(guards_end_latest_first_and_a_lent_one_releases_nothing)
{
    ts_guarded *a = int_create("a", 0);
    ts_guarded *b = int_create("b", 0);
    int *value = ts_guard_write(a);
    EXPECT(ts_guard_read(a) == value);
    EXPECT_OK(ts_guard_try(TS_USES(TS_WRITE(b)), NULL));
    ts_guard_end();
    EXPECT(!ts_holds(b, TS_MODE_READ));
    ts_guard_end();
    EXPECT(ts_holds(a, TS_MODE_WRITE));
    ts_guard_end();
    EXPECT(!ts_holds(a, TS_MODE_READ) && object_is_free(a));
    ts_guarded_destroy(a);
    ts_guarded_destroy(b);
}

static void fill(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)slot;
    TS_CHECK_WRITE((char *)arg + begin);
    memset((char *)arg + begin, 'x', end - begin);
}

static void expect_filled(void *const objects[], void *arg)
{
    (void)arg;
    EXPECT_EQ(strlen(objects[0]), 999);
}

DUAL_TEST(a_loop_and_a_lent_access_are_allowed_under_a_guard)
{
    ts_guarded *object = ts_guarded_create(1000, NULL);
    EXPECT_OK(ts_parallel_for(999, fill, ts_guard_write(object), NULL));
    EXPECT_OK(ts_access(TS_USES(TS_READ(object)), expect_filled, NULL, NULL));
    ts_guard_end();
    ts_guarded_destroy(object);
}

DUAL_TEST(guards_nest_to_any_depth)
{
    ts_guarded *object = int_create("object", 0);
    unsigned open = 0;
    while (open < 10000 && ts_guard_write(object)) {
        open++;
    }
    EXPECT_EQ(open, 10000);
    for (; open > 0; open--) {
        EXPECT(ts_holds(object, TS_MODE_WRITE));
        ts_guard_end();
    }
    EXPECT(!ts_holds(object, TS_MODE_READ) && object_is_free(object));
    ts_guarded_destroy(object);
}

static void increment_under_guards(size_t index, void *arg)
{
    (void)index;
    for (int i = 0; i < 200; i++) {
        ++*(int *)ts_guard_write(arg);
        ts_guard_end();
    }
}

TEST(guards_exclude_each_other_across_tasks_and_threads)
{
    ts_guarded *object = int_create("object", 0);
    ts_group *group = ts_group_create(NULL);
    EXPECT_OK(ts_group_launch_bulk(group, 6, increment_under_guards, object, NULL));
    threads_run(3, increment_under_guards, object);
    ts_group_destroy(group);
    EXPECT_EQ(int_read(object), 9 * 200);
    ts_guarded_destroy(object);
}

static void leave_guard_open(void *arg) { ts_guard_write(arg); }

static void leave_guard_open_in_body(void *const objects[], void *arg)
{
    (void)objects;
    leave_guard_open(arg);
}

static void leave_guard_open_in_chunk(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)begin, (void)end, (void)slot;
    leave_guard_open(arg);
}

DEATH_TEST(a_guard_left_open_by_a_task_is_fatal, "guard is still open", "door")
{
    ts_join(ts_launch(leave_guard_open, int_create("door", 0), NULL));
}

DEATH_TEST_IN(SERIAL, a_guard_left_open_by_an_access_body_is_fatal, "guard is still open", "door")
{
    ts_access(TS_NO_USES, leave_guard_open_in_body, int_create("door", 0), NULL);
}

DEATH_TEST_IN(SERIAL, a_guard_left_open_by_a_node_is_fatal, "guard is still open", "door")
{
    ts_graph_run(graph_of_one(TS_NO_USES, leave_guard_open_in_body, int_create("door", 0)), NULL);
}

DEATH_TEST_IN(SERIAL, a_guard_left_open_by_a_chunk_is_fatal, "guard is still open", "door")
{
    ts_parallel_for(1, leave_guard_open_in_chunk, int_create("door", 0), NULL);
}

#if TS_ENABLED_RULES & TS_RULE_DEADLOCK_NET && !defined(_WIN32)
static void leave_first_guard_open(void *arg)
{
    ts_guard_write(arg);
    ts_guard_read(arg);
    ts_guard_end();
}

DEATH_TEST_IN(NO_SCHEDULER | ONE_WORKER, a_guard_left_open_by_a_thread_is_fatal, "still open at the end of a thread",
              "door")
{
    outside_thread thread;
    thread_start(&thread, leave_first_guard_open, int_create("door", 0));
    thread_join(&thread);
}
#endif

DEATH_TEST_IN(SERIAL, ending_a_guard_when_none_is_open_is_fatal, "no guard is open") { ts_guard_end(); }

static void end_guard(void *const objects[], void *arg)
{
    (void)objects, (void)arg;
    ts_guard_end();
}

DEATH_TEST_IN(SERIAL, a_body_cannot_end_its_callers_guard, "no guard is open")
{
    ts_guarded *object = int_create("door", 0);
    ts_guard_write(object);
    ts_access(TS_USES(TS_WRITE(object)), end_guard, NULL, NULL);
}

#if TS_ENABLED_RULES & TS_RULE_AWAIT_UNDER_GUARD

static void join_under_guard(void *arg)
{
    ts_guard_write(arg);
    ts_join(ts_launch(idle_task, NULL, NULL));
}

DEATH_TEST(awaiting_under_a_guard_is_fatal, "await_under_guard", "door")
{
    ts_join(ts_launch(join_under_guard, int_create("door", 0), NULL));
}

DEATH_TEST_IN(SERIAL, a_wait_under_a_guard_is_fatal_even_if_it_need_not_block, "await_under_guard")
{
    ts_signal *signal = ts_signal_create(NULL);
    ts_signal_trigger(signal);
    ts_guard_write(int_create("door", 0));
    ts_signal_wait(signal);
}

DEATH_TEST_IN(SERIAL, sleeping_under_a_guard_is_fatal, "await_under_guard")
{
    ts_guard_write(int_create("door", 0));
    ts_sleep(1, NULL);
}

DEATH_TEST_IN(SERIAL, a_second_guard_on_another_object_is_a_wait_under_the_first, "await_under_guard")
{
    ts_guarded *window = int_create("window", 2);
    ts_guard_write(int_create("door", 1));
    ts_guard_write(window);
}

#endif
