/* What a body may do with the objects it holds, and with others. */
#include "support/test.h"

static void read_nested(void *const objects[], void *arg)
{
    EXPECT_EQ(int_read(arg), *(const int *)objects[0]);
    EXPECT(ts_holds(arg, TS_MODE_READ));
}

static void nest_past_a_queued_writer(void *const objects[], void *arg)
{
    EXPECT_OK(ts_detach(ts_access_async(TS_USES(TS_WRITE(arg)), note_body, LETTER('q'), NULL)));
    if (ts_holds(arg, TS_MODE_WRITE)) {
        EXPECT_OK(ts_access(TS_USES(TS_WRITE(arg)), increment_body, NULL, NULL));
        EXPECT_EQ(*(int *)objects[0], 1);
    }
    EXPECT_OK(ts_access(TS_USES(TS_READ(arg)), read_nested, arg, NULL));
    EXPECT_OK(ts_join(ts_launch(note_task, LETTER('n'), NULL)));
}

DUAL_TEST(a_held_object_is_lent_with_no_wait_and_stays_held_afterwards)
{
    ts_guarded *object = int_create("object", 0);
    EXPECT_OK(ts_access(TS_USES(TS_WRITE(object)), nest_past_a_queued_writer, object, NULL));
    EXPECT_OK(ts_access(TS_USES(TS_READ(object)), nest_past_a_queued_writer, object, NULL));
    ts_guarded_destroy(object);
    EXPECT_TEXT(notes(), "nqnq");
}

static void expect_nothing_held(void *arg) { EXPECT(!ts_holds(arg, TS_MODE_READ) && !ts_holds(arg, TS_MODE_WRITE)); }

static void expect_nothing_held_in_body(void *const objects[], void *arg)
{
    (void)objects;
    expect_nothing_held(arg);
}

static void expect_nothing_held_in_chunk(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)begin, (void)end, (void)slot;
    expect_nothing_held(arg);
}

static void launch_every_kind(void *const objects[], void *arg)
{
    (void)objects;
    EXPECT_OK(ts_join(ts_launch(expect_nothing_held, arg, NULL)));
    EXPECT_OK(ts_join(ts_access_async(TS_NO_USES, expect_nothing_held_in_body, arg, NULL)));
    EXPECT_OK(ts_join(ts_parallel_for_async(20, expect_nothing_held_in_chunk, arg, NULL)));
    ts_group *group = ts_group_create(NULL);
    EXPECT_OK(ts_group_launch(group, expect_nothing_held, arg, NULL));
    ts_group_destroy(group);
    EXPECT(ts_holds(arg, TS_MODE_WRITE));
}

DUAL_TEST(launched_and_async_work_inherits_no_grant)
{
    ts_guarded *object = int_create("object", 0);
    expect_nothing_held(object);
    EXPECT_OK(ts_access(TS_USES(TS_WRITE(object)), launch_every_kind, object, NULL));
    expect_nothing_held(object);
    ts_guarded_destroy(object);
}

static void write_nested(void *const objects[], void *arg)
{
    (void)objects;
    ts_access(TS_USES(TS_WRITE(arg)), idle_body, NULL, NULL);
}

DEATH_TEST(a_nested_write_under_a_read_grant_is_fatal, "write under a read grant", "terrain")
{
    ts_guarded *object = int_create("terrain", 0);
    ts_join(ts_access_async(TS_USES(TS_READ(object)), write_nested, object, NULL));
}

DEATH_TEST_IN(SERIAL, a_write_guard_under_a_read_guard_is_fatal, "write under a read grant", "terrain")
{
    ts_guarded *object = int_create("terrain", 0);
    ts_guard_read(object);
    ts_guard_write(object);
}

typedef struct ladder {
    ts_guarded *low;
    ts_guarded *high;
    ts_signal *go;
    ts_mode mode;
} ladder;

static ladder ladder_create(ts_mode mode)
{
    return (ladder){int_create("low", 1), int_create("high", 2), ts_signal_create(NULL), mode};
}

static void ladder_destroy(ladder *self)
{
    ts_guarded_destroy(self->low);
    ts_guarded_destroy(self->high);
    ts_signal_release(self->go);
}

static void climb_by_access(void *const objects[], void *arg)
{
    (void)objects;
    const ladder *self = arg;
    wait_task(self->go);
    ts_use uses[] = {{self->high, self->mode}, {self->low, self->mode}};
    EXPECT_OK(ts_access(uses, 2, note_body, LETTER('h'), NULL));
    EXPECT(ts_holds(self->low, self->mode) && !ts_holds(self->high, TS_MODE_READ));
}

static void climb_by_async(void *const objects[], void *arg)
{
    (void)objects;
    const ladder *self = arg;
    wait_task(self->go);
    EXPECT_OK(ts_join(ts_access_async(&(ts_use){self->high, self->mode}, 1, note_body, LETTER('h'), NULL)));
}

static void climb_by_guard(void *const objects[], void *arg)
{
    (void)objects;
    const ladder *self = arg;
    wait_task(self->go);
    EXPECT_OK(ts_guard_begin(&(ts_use){self->high, self->mode}, 1, NULL));
    note('h');
    ts_guard_end();
}

static void climb_by_run(void *const objects[], void *arg)
{
    (void)objects;
    const ladder *self = arg;
    wait_task(self->go);
    ts_graph *graph = graph_of_one(&(ts_use){self->high, self->mode}, 1, note_body, LETTER('h'));
    EXPECT_OK(ts_graph_run(graph, NULL));
    ts_graph_destroy(graph);
}

/* H holds A, {A, B} queues, and H asks for B: strict order would deadlock. */
static void expect_passing(ts_body_fn climb)
{
    for (ts_mode mode = TS_MODE_READ; mode <= TS_MODE_WRITE; mode++) {
        ladder self = ladder_create(mode);
        ts_task *climber = ts_access_async(&(ts_use){self.low, mode}, 1, climb, &self, NULL);
        ts_use both[] = {TS_WRITE(self.low), TS_WRITE(self.high)};
        EXPECT_OK(ts_detach(ts_access_async(both, 2, note_body, LETTER('q'), NULL)));
        EXPECT_OK(ts_detach(ts_access_async(both + 1, 1, note_body, LETTER('r'), NULL)));
        ts_signal_trigger(self.go);
        EXPECT_OK(ts_join(climber));
        ladder_destroy(&self);
    }
    EXPECT_TEXT(notes(), "hqrhqr");
}

TEST(a_holders_access_passes_a_turn_that_waits_for_the_holder) { expect_passing(climb_by_access); }
TEST(a_holders_async_passes_a_turn_that_waits_for_the_holder) { expect_passing(climb_by_async); }
TEST(a_holders_guard_passes_a_turn_that_waits_for_the_holder) { expect_passing(climb_by_guard); }
TEST(a_holders_nested_run_passes_a_turn_that_waits_for_the_holder) { expect_passing(climb_by_run); }

TEST(a_holder_does_not_pass_whoever_already_has_the_object)
{
    ladder self = ladder_create(TS_MODE_WRITE);
    holder owner;
    holder_start(&owner, TS_READ(self.high));
    ts_signal_trigger(self.go);
    ts_task *climber = ts_access_async(TS_USES(TS_WRITE(self.low)), climb_by_access, &self, NULL);
    EXPECT_STATUS(ts_await_for(climber, &(ts_wait_options){.timeout_ns = TS_MILLISECONDS(1)}), TS_TIMED_OUT);
    workers_flush();
    note('o');
    holder_finish(&owner);
    EXPECT_OK(ts_join(climber));
    EXPECT_TEXT(notes(), "oh");
    ladder_destroy(&self);
}

static void submit_three(void *const objects[], void *arg)
{
    (void)objects;
    for (const char *letter = "abc"; *letter; letter++) {
        EXPECT_OK(ts_detach(ts_access_async(TS_USES(TS_WRITE(arg)), note_body, LETTER(*letter), NULL)));
    }
}

TEST(a_holders_own_requests_keep_their_order)
{
    ladder self = ladder_create(TS_MODE_WRITE);
    holder owner;
    holder_start(&owner, TS_WRITE(self.high));
    EXPECT_OK(ts_access(TS_USES(TS_WRITE(self.low)), submit_three, self.high, NULL));
    holder_finish(&owner);
    ladder_destroy(&self);
    EXPECT_TEXT(notes(), "abc");
}
