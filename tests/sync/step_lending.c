/* What a script borrows from the caller of ts_gate_step. */
#include "support/test.h"

typedef struct stage {
    ts_gate *gate;
    ts_guarded *object;
    ts_graph *frame; /* Its node writes the object, and steps the gate. */
    ts_graph *nested;
} stage;

static void step_body(void *const objects[], void *gate)
{
    (void)objects;
    EXPECT_OK(ts_gate_step(gate));
}

static stage stage_create(void)
{
    stage self = {.gate = ts_gate_create(NULL), .object = int_create("world", 0)};
    self.frame = graph_of_one(&TS_WRITE(self.object), 1, step_body, self.gate);
    return self;
}

static void stage_destroy(const stage *self, int expected)
{
    EXPECT_EQ(int_read(self->object), expected);
    ts_graph_destroy(self->frame);
    ts_gate_destroy(self->gate);
    ts_guarded_destroy(self->object);
}

static void increment_twice_a_step(void *arg)
{
    const stage *self = arg;
    do {
        EXPECT(ts_run_arg() == self);
        EXPECT_OK(ts_access(&TS_WRITE(self->object), 1, increment_body, NULL, NULL));
        ts_yield();
        ++*(int *)ts_guard_write(self->object);
        ts_guard_end();
    } while (ts_gate_next(self->gate) == TS_OK);
}

DUAL_TEST(scripts_borrow_the_objects_and_the_argument_of_the_node_that_steps)
{
    stage self = stage_create();
    for (int i = 0; i < 3; i++) {
        EXPECT_OK(ts_detach(ts_gate_launch(self.gate, increment_twice_a_step, &self, NULL)));
    }
    for (int frame = 0; frame < 4; frame++) {
        EXPECT_OK(ts_graph_run(self.frame, &(ts_run_options){.arg = &self}));
    }
    stage_destroy(&self, 3 * 4 * 2);
}

static void note_holding(void *arg)
{
    const stage *self = arg;
    do {
        note("-rw"[ts_holds(self->object, TS_MODE_READ) + ts_holds(self->object, TS_MODE_WRITE)]);
    } while (ts_gate_next(self->gate) == TS_OK);
    EXPECT(!ts_holds(self->object, TS_MODE_READ));
}

TEST(a_script_holds_only_what_its_present_stepper_does)
{
    stage self = stage_create();
    ts_task *script = ts_gate_launch(self.gate, note_holding, &self, NULL);
    EXPECT_OK(ts_graph_run(self.frame, NULL));
    EXPECT_OK(ts_gate_step(self.gate));
    EXPECT_OK(ts_access(&TS_READ(self.object), 1, step_body, self.gate, NULL));
    ts_gate_destroy(self.gate);
    self.gate = NULL;
    EXPECT_OK(ts_join(script));
    EXPECT_TEXT(notes(), "w-r");
    stage_destroy(&self, 0);
}

static void start_runs(void *arg)
{
    const stage *self = arg;
    ts_task_release(ts_graph_run_async(self->nested, NULL));
    EXPECT_OK(ts_gate_next(self->gate));
    ts_task_release(ts_graph_run_async(self->nested, NULL));
}

static void expect_increments(void *arg)
{
    const stage *self = arg;
    EXPECT_EQ(int_read(self->object), 1);
    EXPECT_OK(ts_gate_next(self->gate));
    EXPECT_EQ(int_read(self->object), 2);
}

DUAL_TEST(a_run_that_a_script_has_lent_to_ends_before_the_next_script_goes_on)
{
    stage self = stage_create();
    self.nested = graph_of_one(&TS_WRITE(self.object), 1, increment_body, NULL);
    EXPECT_OK(ts_detach(ts_gate_launch(self.gate, start_runs, &self, NULL)));
    EXPECT_OK(ts_detach(ts_gate_launch(self.gate, expect_increments, &self, NULL)));
    EXPECT_OK(ts_graph_run(self.frame, NULL));
    EXPECT_OK(ts_graph_run(self.frame, NULL));
    ts_graph_destroy(self.nested);
    stage_destroy(&self, 2);
}

static void note_late(void *const objects[], void *arg)
{
    EXPECT_OK(ts_sleep(TS_MICROSECONDS(100), NULL));
    note_body(objects, arg);
}

DUAL_TEST(a_run_ends_before_the_next_script_goes_on_even_if_nothing_was_lent)
{
    stage self = {.gate = ts_gate_create(NULL), .nested = graph_of_one(NULL, 0, note_late, LETTER('r'))};
    self.frame = graph_of_one(NULL, 0, step_body, self.gate);
    EXPECT_OK(ts_detach(ts_gate_launch(self.gate, start_runs, &self, NULL)));
    EXPECT_OK(ts_detach(ts_gate_launch(self.gate, note_task, LETTER('b'), NULL)));
    EXPECT_OK(ts_gate_step(self.gate));
    EXPECT_TEXT(notes(), "rb");
    EXPECT_OK(ts_graph_run(self.frame, NULL));
    EXPECT_TEXT(notes(), "rbr");
    ts_graph_destroy(self.nested);
    ts_graph_destroy(self.frame);
    ts_gate_destroy(self.gate);
}

static void next_body(void *const objects[], void *gate)
{
    (void)objects;
    EXPECT_OK(ts_gate_next(gate));
}

static void wait_inside_access(void *arg)
{
    const stage *self = arg;
    EXPECT_OK(ts_access(&TS_WRITE(self->object), 1, next_body, self->gate, NULL));
}

DUAL_TEST(a_script_may_take_its_own_object_to_the_gate_if_the_node_holds_nothing)
{
    stage self = {.gate = ts_gate_create(NULL), .object = int_create("own", 0)};
    self.frame = graph_of_one(NULL, 0, step_body, self.gate);
    ts_task *script = ts_gate_launch(self.gate, wait_inside_access, &self, NULL);
    EXPECT_OK(ts_graph_run(self.frame, NULL));
    EXPECT_OK(ts_graph_run(self.frame, NULL));
    EXPECT_OK(ts_join(script));
    stage_destroy(&self, 0);
}

/* ---- Mistakes ---- */

static void run_script(ts_task_fn fn)
{
    stage self = stage_create();
    EXPECT_OK(ts_detach(ts_gate_launch(self.gate, fn, &self, &(ts_task_options){.name = "door"})));
    EXPECT_OK(ts_graph_run(self.frame, NULL));
    EXPECT_OK(ts_graph_run(self.frame, NULL));
}

DEATH_TEST(a_borrowed_object_cannot_be_taken_to_the_gate, "ts_gate_next", "inside an access", "cannot give back")
{
    run_script(wait_inside_access);
}

#if TS_SAFETY_CHECKS
static void keep_pointer(void *arg)
{
    const stage *self = arg;
    const int *value = ts_guard_write(self->object);
    ts_guard_end();
    TS_CHECK_WRITE(value);
    EXPECT_OK(ts_gate_next(self->gate));
    test_expect_in_report(TS_SITE), TS_CHECK_WRITE(value);
}

DEATH_TEST(a_check_that_passed_in_one_step_does_not_pass_in_the_next, "\"world\"", "\"door\"")
{
    stage self = stage_create();
    EXPECT_OK(ts_detach(ts_gate_launch(self.gate, keep_pointer, &self, &(ts_task_options){.name = "door"})));
    EXPECT_OK(ts_graph_run(self.frame, NULL));
    EXPECT_OK(ts_gate_step(self.gate));
}
#endif

#if TS_ENABLED_RULES & TS_RULE_ACCESS_RANK
static void use_undeclared(void *arg)
{
    (void)arg;
    EXPECT_OK(ts_access(&TS_WRITE(int_create("score", 0)), 1, increment_body, NULL, NULL));
}

DEATH_TEST(a_script_that_breaks_the_rank_rule_is_sent_to_its_stepper, "access_rank", "\"world\"", "\"score\"",
           "declare the wanted object on the node or access that calls ts_gate_step")
{
    run_script(use_undeclared);
}
#endif

#if TS_ENABLED_RULES & TS_RULE_CIRCULAR_WAIT
static void read_object(void *arg) { (void)int_read(((const stage *)arg)->object); }

static void await_child(void *arg) { EXPECT_OK(ts_join(ts_launch(read_object, arg, NULL))); }

DEATH_TEST(a_scripts_child_that_needs_the_steppers_object_is_a_cycle, "circular_wait", "waits in ts_gate_step",
           "task \"door\"", "\"world\"")
{
    run_script(await_child);
}
#endif
