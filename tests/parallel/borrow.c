/* An async loop that borrows its starter's grants. */
#include "support/test.h"

#include <stddef.h>

_Static_assert(sizeof(ts_parallel_options) == offsetof(ts_parallel_options, arg_destroy) + 9 * sizeof(void *),
               "the option has taken a reserved slot");

enum { ITEMS = 16 };

static const ts_parallel_options borrowing = {.name = "solver", .balance = TS_BALANCE_SINGLE, .borrow = true};

typedef struct scene {
    ts_guarded *world; /* of rank 1 */
    ts_guarded *other; /* of rank 2 */
    int *value;        /* the world's */
    ts_signal *go;
    ts_task *loop;
    counter items;
    counter steps;
} scene;

static scene scene_create(void)
{
    scene self = {.world = int_create("world", 1), .other = int_create("other", 2), .go = ts_signal_create(NULL)};
    self.value = ts_guard_write(self.world);
    ts_guard_end();
    return self;
}

static void scene_destroy(scene *self)
{
    ts_guarded_destroy(self->world);
    ts_guarded_destroy(self->other);
    ts_signal_release(self->go);
}

#define RANGE(name) \
    static void name##_in(scene *self); \
    static void name(size_t begin, size_t end, unsigned slot, void *arg) \
    { \
        (void)slot; \
        name##_in(arg); \
        counter_add(&((scene *)arg)->items, (unsigned)(end - begin)); \
    } \
    static void name##_in(scene *self)

#define BODY(name) \
    static void name##_in(scene *self); \
    static void name(void *const objects[], void *arg) { (void)objects, name##_in(arg); } \
    static void name##_in(scene *self)

static ts_task *start(scene *self, ts_range_fn fn) { return ts_parallel_for_async(ITEMS, fn, self, &borrowing); }

/* Calls the body in an access to the world, and expects so many items to have been done by its end. */
static void in_access(ts_body_fn body, unsigned items)
{
    scene self = scene_create();
    EXPECT_OK(ts_access(TS_USES(TS_WRITE(self.world)), body, &self, NULL));
    EXPECT_EQ(counter_get(&self.items), items);
    scene_destroy(&self);
}

/* ---- Starters ---- */

RANGE(use_world)
{
    TS_CHECK_WRITE(self->value);
    EXPECT(ts_holds(self->world, TS_MODE_WRITE));
    EXPECT(!ts_holds(self->other, TS_MODE_READ));
    EXPECT_EQ(int_read(self->world), 0);
}

RANGE(wait_and_use_world)
{
    EXPECT_OK(ts_signal_wait(self->go));
    use_world_in(self);
}

BODY(touch_and_then_write)
{
    ts_task *loop = start(self, wait_and_use_world);
    use_world_in(self);
    ts_signal_trigger(self->go);
    EXPECT_OK(ts_join(loop));
    EXPECT_OK(ts_access(TS_USES(TS_WRITE(self->world)), increment_body, NULL, NULL));
}

DUAL_TEST(an_access_and_its_chunks_hold_the_object_together) { in_access(touch_and_then_write, ITEMS); }

TEST(a_node_and_its_chunks_hold_the_object_together)
{
    scene self = scene_create();
    ts_graph *graph = graph_of_one(TS_USES(TS_WRITE(self.world)), touch_and_then_write, &self);
    ASSERT_OK(ts_graph_run(graph, NULL));
    EXPECT_EQ(counter_get(&self.items), ITEMS);
    ts_graph_destroy(graph);
    scene_destroy(&self);
}

RANGE(start_and_leave) { EXPECT_OK(ts_detach(start(self, use_world))); }

BODY(nest_in_both_kinds)
{
    EXPECT_OK(ts_parallel_for(ITEMS, start_and_leave, self, &borrowing));
    EXPECT_EQ(counter_get(&self->items), ITEMS + ITEMS * ITEMS);
    EXPECT_OK(ts_join(start(self, start_and_leave)));
}

DUAL_TEST(a_chunk_lends_on_what_it_has_borrowed) { in_access(nest_in_both_kinds, 2 * (ITEMS + ITEMS * ITEMS)); }

static void start_for_items(void *const objects[], size_t begin, size_t end, void *arg)
{
    (void)objects;
    EXPECT_OK(ts_detach(ts_parallel_for_async(end - begin, use_world, arg, &borrowing)));
}

static void expect_no_world(void *const objects[], size_t begin, size_t end, void *arg)
{
    (void)objects, (void)begin, (void)end;
    EXPECT(!ts_holds(((scene *)arg)->world, TS_MODE_READ));
}

TEST(an_item_wise_node_lends_only_its_own_objects)
{
    scene self = scene_create();
    const size_t count = 100;
    ts_guarded *items = ts_guarded_create(sizeof count, &(ts_guarded_options){.initial = &count});
    ts_graph *graph = ts_graph_create(NULL);
    ts_graph_add_each(graph, items, TS_USES(TS_WRITE_EACH(self.world)), start_for_items, &self, NULL);
    ts_graph_add_each(graph, items, TS_USES(TS_WRITE_EACH(self.other)), expect_no_world, &self, NULL);
    ASSERT_OK(ts_graph_compile(graph, NULL));
    ASSERT_OK(ts_graph_run(graph, NULL));
    EXPECT_EQ(counter_get(&self.items), count);
    ts_graph_destroy(graph);
    ts_guarded_destroy(items);
    scene_destroy(&self);
}

RANGE(wait_with_nothing)
{
    EXPECT_OK(ts_signal_wait(self->go));
    EXPECT(!ts_holds(self->world, TS_MODE_READ));
}

static void start_orphan(void *arg)
{
    scene *self = arg;
    self->loop = start(self, wait_with_nothing);
}

TEST(a_thread_that_holds_nothing_lends_nothing_and_may_exit)
{
    scene self = scene_create();
    outside_thread thread;
    thread_start(&thread, start_orphan, &self);
    thread_join(&thread);
    ts_signal_trigger(self.go);
    ASSERT_OK(ts_join(self.loop));
    EXPECT_EQ(counter_get(&self.items), ITEMS);
    scene_destroy(&self);
}

TEST(without_the_option_a_loop_holds_nothing_and_outlives_its_starter)
{
    scene self = scene_create();
    ts_guard_write(self.world);
    ts_task *loop = ts_parallel_for_async(ITEMS, wait_with_nothing, &self, NULL);
    ts_guard_end();
    ts_signal_trigger(self.go);
    ASSERT_OK(ts_join(loop));
    scene_destroy(&self);
}

/* ---- The starter's end ---- */

BODY(leave_unjoined) { EXPECT_OK(ts_detach(start(self, wait_and_use_world))); }

static void access_and_leave(void *arg)
{
    EXPECT_OK(ts_access(TS_USES(TS_WRITE(((scene *)arg)->world)), leave_unjoined, arg, NULL));
}

TEST(the_starter_keeps_its_objects_until_the_loop_has_ended)
{
    scene self = scene_create();
    ts_task *starter = launch_until_suspended(access_and_leave, &self, NULL);
    ASSERT_STATUS(ts_poll(starter), TS_PENDING);
    EXPECT(!object_is_free(self.world));
    ts_signal_trigger(self.go);
    ASSERT_OK(ts_join(starter));
    EXPECT_EQ(counter_get(&self.items), ITEMS);
    scene_destroy(&self);
}

BODY(start_many)
{
    for (int i = 0; i < 100; i++) {
        ts_task *loop = start(self, use_world);
        EXPECT_OK(i % 3 ? ts_join(loop) : ts_detach(loop));
    }
}

DUAL_TEST(a_body_outlasts_all_of_many_loops) { in_access(start_many, 100 * ITEMS); }

static void start_another(void *arg) { EXPECT_OK(ts_detach(start(arg, use_world))); }

RANGE(do_nothing) { (void)self; }

BODY(leave_loops_that_start_more)
{
    for (int i = 0; i < 10; i++) {
        const ts_parallel_options options = {.arg_destroy = start_another, .borrow = true};
        EXPECT_OK(ts_detach(ts_parallel_for_async(1, do_nothing, self, &options)));
    }
}

/* In a task without workers, the body's last wait runs the loops in line, and so their arg_destroy. */
TASK_TEST_IN(SINGLE_THREADED, a_body_outlasts_the_loops_that_begin_during_its_last_wait)
{
    in_access(leave_loops_that_start_more, 10 + 10 * ITEMS);
}

typedef struct scripted {
    scene scene;
    ts_gate *gate;
} scripted;

static void borrow_from_stepper(void *arg)
{
    scripted *self = arg;
    EXPECT_OK(ts_gate_next(self->gate));
    EXPECT_OK(ts_detach(start(&self->scene, use_world)));
    EXPECT_OK(ts_gate_next(self->gate));
}

static void step_once(void *const objects[], void *arg)
{
    (void)objects;
    scripted *self = arg;
    EXPECT_OK(ts_gate_step(self->gate));
    EXPECT_EQ(counter_get(&self->scene.items), ITEMS);
}

TEST(a_script_does_not_leave_its_step_before_its_loop_has_ended)
{
    scripted self = {.scene = scene_create(), .gate = ts_gate_create(NULL)};
    ts_task *script = launch_until_suspended(borrow_from_stepper, &self, NULL);
    ASSERT_OK(ts_access(TS_USES(TS_WRITE(self.scene.world)), step_once, &self, NULL));
    ASSERT_OK(ts_gate_step(self.gate));
    ASSERT_OK(ts_join(script));
    ts_gate_destroy(self.gate);
    scene_destroy(&self.scene);
}

static void start_one_that_waits(void *arg) { EXPECT_OK(ts_detach(start(arg, wait_with_nothing))); }

static void wait_at_gate(void *const objects[], void *gate)
{
    (void)objects;
    EXPECT_OK(ts_gate_next(gate));
}

static void leave_step_inside_access(void *arg)
{
    scripted *self = arg;
    const ts_parallel_options options = {.arg_destroy = start_one_that_waits, .borrow = true};
    EXPECT_OK(ts_gate_next(self->gate));
    EXPECT_OK(ts_detach(ts_parallel_for_async(1, do_nothing, &self->scene, &options)));
    EXPECT_OK(ts_access(TS_NO_USES, wait_at_gate, self->gate, NULL));
}

static void step_gate(void *gate) { EXPECT_OK(ts_gate_step(gate)); }

TEST_IN(SINGLE_THREADED, a_step_waits_for_a_loop_that_begins_in_an_access_as_the_script_leaves)
{
    scripted self = {.scene = scene_create(), .gate = ts_gate_create(NULL)};
    ts_task *script = launch_until_suspended(leave_step_inside_access, &self, NULL);
    ts_task *stepper = ts_launch(step_gate, self.gate, NULL);
    ts_pump();
    ASSERT_STATUS(ts_poll(stepper), TS_PENDING);
    ts_signal_trigger(self.scene.go);
    ASSERT_OK(ts_join(stepper));
    EXPECT_EQ(counter_get(&self.scene.items), 1 + ITEMS);
    ASSERT_OK(ts_gate_step(self.gate));
    ASSERT_OK(ts_join(script));
    ts_gate_destroy(self.gate);
    scene_destroy(&self.scene);
}

static void loop_across_a_step(void *arg)
{
    scripted *self = arg;
    ts_task *loop = start(&self->scene, wait_with_nothing);
    EXPECT_OK(ts_gate_next(self->gate));
    EXPECT_OK(ts_gate_next(self->gate));
    EXPECT_OK(ts_join(loop));
}

TEST(a_step_does_not_wait_for_a_loop_that_began_before_it)
{
    scripted self = {.scene = scene_create(), .gate = ts_gate_create(NULL)};
    ts_task *script = launch_until_suspended(loop_across_a_step, &self, NULL);
    ASSERT_OK(ts_gate_step(self.gate));
    ts_signal_trigger(self.scene.go);
    ASSERT_OK(ts_gate_step(self.gate));
    ASSERT_OK(ts_join(script));
    EXPECT_EQ(counter_get(&self.scene.items), ITEMS);
    ts_gate_destroy(self.gate);
    scene_destroy(&self.scene);
}

/* ---- Guards ---- */

DUAL_TEST(a_loop_that_began_under_a_guard_is_joined_there)
{
    scene self = scene_create();
    ts_guard_write(self.world);
    ts_task *first = start(&self, use_world), *second = start(&self, use_world);
    EXPECT_OK(ts_await(second));
    EXPECT_OK(ts_join(first));
    EXPECT_OK(ts_join(second));
    ts_guard_end();
    EXPECT_EQ(counter_get(&self.items), 2 * ITEMS);
    scene_destroy(&self);
}

static void increment_task(void *object)
{
    EXPECT_OK(ts_access(TS_USES(TS_WRITE(object)), increment_body, NULL, NULL));
}

/* The joiner's thread may start either of them, and must then leave it suspended. */
TEST(work_that_wants_the_guarded_object_does_not_hold_up_the_join)
{
    scene self = scene_create();
    ts_guard_write(self.world);
    ts_task *anywhere = ts_launch(increment_task, self.world, NULL);
    ts_task *on_main = ts_launch(increment_task, self.world, &(ts_task_options){.affinity = TS_AFFINITY_MAIN});
    ASSERT_OK(ts_join(start(&self, use_world)));
    ts_guard_end();
    ASSERT_OK(ts_join(anywhere));
    ASSERT_OK(ts_join(on_main));
    EXPECT_EQ(int_read(self.world), 2);
    scene_destroy(&self);
}

RANGE(use_world_during_later_guard)
{
    counter_add(&self->steps, 1);
    counter_block(&self->steps, 3);
    use_world_in(self);
}

TEST_IN(THREADED, later_guards_are_not_lent_and_may_end)
{
    scene self = scene_create();
    ts_guard_write(self.world);
    ts_guard_read(self.world);
    ts_task *loop = ts_parallel_for_async(1, use_world_during_later_guard, &self, &borrowing);
    counter_block(&self.steps, 1);
    ts_guard_end(); /* It had only borrowed the world. */
    ASSERT_OK(ts_guard_try(TS_USES(TS_WRITE(self.other)), NULL));
    counter_add(&self.steps, 2);
    counter_block(&self.items, 1);
    ts_guard_end();
    ASSERT_OK(ts_join(loop));
    ts_guard_end();
    scene_destroy(&self);
}

DEATH_TEST_IN(SINGLE_THREADED, ending_a_guard_that_a_loop_has_borrowed_is_fatal, "ts_guard_end", "\"world\"",
              "lent to an unfinished loop", "join the loop first")
{
    scene self = scene_create();
    ts_guard_read(self.world);
    EXPECT_OK(ts_detach(start(&self, use_world)));
    ts_guard_end();
}

static ts_status leave_guard_open(void *to, const void *from)
{
    (void)to;
    return ts_guard_try(TS_USES(TS_WRITE(((const scene *)from)->world)), NULL);
}

DEATH_TEST_IN(SINGLE_THREADED, an_arg_construct_may_not_add_to_what_is_borrowed, "arg_construct has left a guard open")
{
    scene self = scene_create();
    const ts_parallel_options options = {.arg_size = 1, .arg_construct = leave_guard_open, .borrow = true};
    ts_join(ts_parallel_for_async(1, forbidden_range, &self, &options));
}

#if TS_ENABLED_RULES & TS_RULE_AWAIT_UNDER_GUARD
DEATH_TEST_IN(SINGLE_THREADED, a_chunk_may_not_wait_under_its_starters_guard, "await_under_guard", "ts_signal_wait",
              "\"world\"")
{
    scene self = scene_create();
    ts_guard_write(self.world);
    ts_join(start(&self, wait_and_use_world));
}

DEATH_TEST_IN(SINGLE_THREADED, a_loop_whose_chunks_may_wait_is_not_joined_under_a_later_guard, "await_under_guard",
              "ts_join")
{
    scene self = scene_create();
    ts_task *loop = start(&self, wait_with_nothing);
    ts_guard_write(self.world);
    ts_join(loop);
}
#endif

/* ---- What is shared ---- */

RANGE(write_world) { ts_access(TS_USES(TS_WRITE(self->world)), idle_body, NULL, NULL); }

BODY(join_writers) { ts_join(start(self, write_world)); }

DEATH_TEST_IN(SINGLE_THREADED, a_write_access_by_a_chunk_is_fatal, "shared by the chunks of a loop", "\"world\"")
{
    in_access(join_writers, 0);
}

BODY(write_meanwhile)
{
    EXPECT_OK(ts_detach(start(self, wait_and_use_world)));
    write_world_in(self);
}

DEATH_TEST_IN(SINGLE_THREADED, a_write_access_by_the_starter_meanwhile_is_fatal, "chunks of an unfinished loop",
              "\"world\"", "join the loop first")
{
    in_access(write_meanwhile, 0);
}

RANGE(increment_other) { EXPECT_OK(ts_access(TS_USES(TS_WRITE(self->other)), increment_body, NULL, NULL)); }

BODY(take_turns)
{
    ts_task *loop = start(self, increment_other);
    increment_other_in(self);
    EXPECT_OK(ts_join(loop));
    EXPECT_EQ(int_read(self->other), ITEMS + 1);
}

DUAL_TEST(chunks_and_starter_take_turns_on_a_higher_rank) { in_access(take_turns, ITEMS); }

RANGE(expect_world_on_loan) { EXPECT(!ts_holds(self->world, TS_MODE_READ)); }

BODY(lend_to_run_and_loop)
{
    ts_graph *graph = graph_of_one(TS_USES(TS_WRITE(self->world)), wait_body, self->go);
    ts_task *run = ts_graph_run_async(graph, NULL);
    EXPECT_OK(ts_join(start(self, expect_world_on_loan)));
    ts_signal_trigger(self->go);
    EXPECT_OK(ts_join(run));
    EXPECT_OK(ts_join(start(self, use_world)));
    ts_graph_destroy(graph);
}

DUAL_TEST(what_is_lent_to_a_run_is_not_lent_to_the_chunks) { in_access(lend_to_run_and_loop, 2 * ITEMS); }

BODY(run_again_beside_loop)
{
    ts_graph *graph = graph_of_one(TS_USES(TS_WRITE(self->world)), wait_body, self->go);
    EXPECT_OK(ts_graph_compile(graph, &(ts_compile_options){.runs_in_flight = 2}));
    EXPECT_OK(ts_detach(ts_graph_run_async(graph, NULL)));
    EXPECT_OK(ts_detach(start(self, wait_and_use_world)));
    ts_detach(ts_graph_run_async(graph, NULL));
}

/* The chunks get the object once the first run has ended. */
DEATH_TEST_IN(SINGLE_THREADED, a_second_run_may_not_write_beside_a_loop, "chunks of an unfinished loop", "\"world\"")
{
    in_access(run_again_beside_loop, 0);
}

static void run_in_chunk(size_t begin, size_t end, unsigned slot, void *graph)
{
    (void)begin, (void)end, (void)slot;
    ts_detach(ts_graph_run_async(graph, NULL));
}

BODY(run_again_in_chunk)
{
    ts_graph *graph = graph_of_one(TS_USES(TS_WRITE(self->world)), wait_body, self->go);
    EXPECT_OK(ts_graph_compile(graph, &(ts_compile_options){.runs_in_flight = 2}));
    EXPECT_OK(ts_detach(ts_graph_run_async(graph, NULL)));
    ts_parallel_for(1, run_in_chunk, graph, NULL);
}

DEATH_TEST_IN(SINGLE_THREADED, a_chunk_may_not_start_a_second_run_that_writes, "shared by the chunks of a loop")
{
    in_access(run_again_in_chunk, 0);
}

static void expect_run_arg(size_t begin, size_t end, unsigned slot, void *arg)
{
    EXPECT(ts_run_arg() == arg);
    EXPECT(ts_run_scratch(8) != NULL);
    count_range(begin, end, slot, &((scene *)arg)->items);
}

BODY(ask_for_run) { EXPECT_OK(ts_join(start(self, expect_run_arg))); }

TEST(chunks_are_part_of_their_nodes_run)
{
    scene self = scene_create();
    ts_graph *graph = graph_of_one(NULL, 0, ask_for_run, &self);
    ASSERT_OK(ts_graph_run(graph, &(ts_run_options){.arg = &self}));
    EXPECT_EQ(counter_get(&self.items), ITEMS);
    ts_graph_destroy(graph);
    scene_destroy(&self);
}

/* ---- Failure and cancellation ---- */

RANGE(diverge) { (void)self, ts_fail(TS_FAILED); }

BODY(join_failure)
{
    const ts_parallel_options in_order = {.balance = TS_BALANCE_SINGLE, .max_workers = 1, .borrow = true};
    EXPECT_STATUS(ts_join(ts_parallel_for_async(ITEMS, diverge, self, &in_order)), TS_FAILED);
    EXPECT_ERROR(TS_FAILED, "loop");
    write_world_in(self);
}

DUAL_TEST(a_failure_goes_to_the_joiner_and_ends_the_loan) { in_access(join_failure, 1); }

BODY(join_cancelled)
{
    const ts_parallel_options options = {.token = cancelled_token(), .borrow = true};
    EXPECT_STATUS(ts_join(ts_parallel_for_async(ITEMS, forbidden_range, NULL, &options)), TS_CANCELLED);
    ts_token_release(options.token);
    EXPECT_OK(ts_join(ts_parallel_for_async(0, forbidden_range, NULL, &borrowing)));
    EXPECT(!ts_parallel_for_async(ITEMS, NULL, NULL, &borrowing));
    EXPECT_ERROR(TS_INVALID, "fn is NULL");
    write_world_in(self);
}

DUAL_TEST(a_cancelled_empty_or_refused_loop_leaves_no_loan) { in_access(join_cancelled, 0); }

RANGE(expect_cancelled) { (void)self, EXPECT(ts_cancelled()); }

BODY(cancel_and_loop)
{
    ts_token_cancel(ts_current_token());
    EXPECT_OK(ts_join(start(self, expect_cancelled)));
}

TEST(chunks_see_their_starters_token_which_skips_none)
{
    scene self = scene_create();
    ts_token *token = ts_token_create();
    ASSERT_OK(ts_access(TS_USES(TS_WRITE(self.world)), cancel_and_loop, &self, &(ts_access_options){.token = token}));
    EXPECT_EQ(counter_get(&self.items), ITEMS);
    ts_token_release(token);
    scene_destroy(&self);
}

/* ---- The harness ---- */

#if TS_SAFETY_CHECKS
TEST_IN(SINGLE_THREADED, loans_hold_under_a_shuffle)
{
    ts_scheduler_config config = test_config();
    for (config.shuffle_seed = 1; config.shuffle_seed <= 10; config.shuffle_seed++) {
        test_restart(&config);
        in_access(touch_and_then_write, ITEMS);
        in_access(take_turns, ITEMS);
        in_access(nest_in_both_kinds, 2 * (ITEMS + ITEMS * ITEMS));
        a_loop_that_began_under_a_guard_is_joined_there();
    }
}

DEATH_TEST_IN(SINGLE_THREADED, a_chunk_may_not_write_what_its_starter_reads, "write under a read grant",
              "loop \"solver\"", "have the guard")
{
    scene self = scene_create();
    ts_guard_read(self.world);
    ts_join(start(&self, use_world));
}
#endif

#if TS_ENABLED_RULES & TS_RULE_ACCESS_RANK
RANGE(read_world) { (void)int_read(self->world); }

BODY(join_readers) { ts_join(start(self, read_world)); }

DEATH_TEST_IN(SINGLE_THREADED, a_chunk_has_its_starters_rank, "access_rank", "holds: object \"other\"")
{
    scene self = scene_create();
    ts_access(TS_USES(TS_WRITE(self.other)), join_readers, &self, NULL);
}
#endif

#if TS_ENABLED_RULES & TS_RULE_CIRCULAR_WAIT
RANGE(wait_and_take_other)
{
    EXPECT_OK(ts_signal_wait(self->go));
    increment_other_in(self);
}

BODY(join_holding_other)
{
    ts_signal_trigger(self->go);
    ts_join(self->loop);
}

BODY(start_and_take_other)
{
    self->loop = ts_parallel_for_async(1, wait_and_take_other, self, &borrowing);
    ts_access(TS_USES(TS_WRITE(self->other)), join_holding_other, self, NULL);
}

DEATH_TEST_IN(TWO_WORKERS, a_cycle_through_the_join_is_reported, "circular_wait", "for loop \"solver\"",
              "object \"other\"")
{
    in_access(start_and_take_other, 0);
}
#endif
