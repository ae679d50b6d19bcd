/* circular_wait and deadlock_net. Time is what these two judge by, so here a thread does dawdle. */
#include "graph/run.h"
#include "support/test.h"

#define WINDOW TS_MILLISECONDS(8)
#define USUAL_WINDOW TS_SECONDS(2)

/* Long enough for the net, and for two searches for a cycle, to have had their say. */
#define A_WHILE TS_MILLISECONDS(50)

/* Blocks the thread, and tells ts nothing. */
static void dawdle(void)
{
    tsi_atomic32 never = {0};
    for (const uint64_t end = ts_now() + A_WHILE; ts_now() < end;) {
        tsi_os_park(&never, 0, end);
    }
}

/* ---- What counts as progress ---- */

/* Waits for a signal, with the net on a hair trigger. The thread starts with the net held off, and
 * calls ts_external_wait_end once something else shows that it is at work. */
static void wait_for_thread(ts_task_fn fn)
{
    ts_signal *done = ts_signal_create(NULL);
    outside_thread thread;
    ts_set_deadlock_window(WINDOW);
    ts_external_wait_begin();
    thread_start(&thread, fn, done);
    EXPECT_OK(ts_signal_wait(done));
    thread_join(&thread);
    ts_set_deadlock_window(USUAL_WINDOW);
    ts_signal_release(done);
}

static void trigger_late(void *done)
{
    dawdle();
    ts_signal_trigger(done);
}

static void work_as_registered(void *done)
{
    trigger_late(done);
    ts_external_wait_end();
}

TEST(an_external_wait_keeps_the_net_quiet) { wait_for_thread(work_as_registered); }

static void take_over_and_trigger_late(void *const objects[], void *done)
{
    (void)objects;
    ts_external_wait_end();
    trigger_late(done);
}

static void work_under_a_grant(void *done)
{
    ts_guarded *object = int_create(NULL, 0);
    EXPECT_OK(ts_access(TS_USES(TS_READ(object)), take_over_and_trigger_late, done, NULL));
    ts_guarded_destroy(object);
}

TEST(an_outside_thread_busy_under_a_grant_is_progress) { wait_for_thread(work_under_a_grant); }

#ifndef TS_SHARED /* which hides the library's own functions */
static void wait_for_busy_thread(void *const objects[], void *arg)
{
    (void)objects, (void)arg;
    wait_for_thread(work_under_a_grant);
}

TEST(a_node_that_waits_under_a_lease_does_not_hide_a_busy_thread)
{
    ts_guarded *object = int_create(NULL, 0);
    ts_graph *graph = graph_of_one(TS_USES(TS_WRITE(object)), wait_for_busy_thread, NULL);
    ck_assert(tsi_lease_take(&graph->states->lease));
    ASSERT_OK(ts_graph_run(graph, NULL));
    ts_graph_destroy(graph);
    ts_guarded_destroy(object);
}
#endif

static void work_in_a_chunk(size_t begin, size_t end, unsigned slot, void *done)
{
    (void)begin, (void)end, (void)slot;
    take_over_and_trigger_late(NULL, done);
}

static void work_on_a_borrowed_seat(void *done) { EXPECT_OK(ts_parallel_for(1, work_in_a_chunk, done, NULL)); }

TEST(a_borrowed_seat_is_progress) { wait_for_thread(work_on_a_borrowed_seat); }

static void block_and_trigger(void *done)
{
    ts_blocking_begin();
    take_over_and_trigger_late(NULL, done);
    ts_blocking_end();
}

static void work_in_a_blocking_scope(void *done) { EXPECT_OK(ts_join(ts_launch(block_and_trigger, done, NULL))); }

TEST(a_blocking_scope_is_progress) { wait_for_thread(work_in_a_blocking_scope); }

static void work_with_the_net_off(void *done)
{
    ts_set_deadlock_window(0);
    take_over_and_trigger_late(NULL, done);
}

TEST_IN(SERIAL, a_window_of_0_turns_the_net_off) { wait_for_thread(work_with_the_net_off); }

TEST(a_timed_wait_is_progress)
{
    ts_signal *never = ts_signal_create(NULL);
    ts_task *task = ts_signal_task(never);
    ts_set_deadlock_window(WINDOW);
    ASSERT_STATUS(ts_await_for(task, &(ts_wait_options){.timeout_ns = A_WHILE}), TS_TIMED_OUT);
    ts_set_deadlock_window(USUAL_WINDOW);
    ts_task_release(task);
    ts_signal_release(never);
}

static void open_late(void *gate)
{
    dawdle();
    ts_gate_open(gate);
}

TEST(a_wait_for_a_gate_that_another_thread_opens_is_no_deadlock)
{
    ts_gate *gate = ts_gate_create(NULL);
    ts_task *opening = ts_gate_next_async(gate);
    outside_thread thread;
    ts_set_deadlock_window(WINDOW);
    thread_start(&thread, open_late, gate);
    ASSERT_OK(ts_join(opening));
    thread_join(&thread);
    ts_set_deadlock_window(USUAL_WINDOW);
    ts_gate_destroy(gate);
}

TEST_IN(ONE_WORKER, an_idle_pool_that_nobody_waits_for_is_no_deadlock)
{
    ts_scheduler_config config = test_config();
    config.background_workers = 1;
    ts_set_deadlock_window(WINDOW);
    test_restart(&config);
    ts_signal *later = ts_signal_create(NULL);
    ts_task *task = launch_until_suspended(wait_task, later, NULL);
    trigger_late(later);
    ASSERT_OK(ts_join(task));
    ts_set_deadlock_window(USUAL_WINDOW);
    ts_signal_release(later);
}

/* ---- Waits that are no cycle ---- */

static void write_task(void *object)
{
    EXPECT_OK(ts_access_at("needy.c:1", TS_USES(TS_WRITE(object)), increment_body, NULL, NULL));
}

typedef struct errand {
    ts_guarded *object;
    ts_task *task;
} errand;

static void launch_and_give_up(void *const objects[], void *arg)
{
    (void)objects;
    errand *self = arg;
    self->task = ts_launch(write_task, self->object, NULL);
    EXPECT_STATUS(ts_await_for(self->task, &(ts_wait_options){.timeout_ns = A_WHILE}), TS_TIMED_OUT);
}

static void launch_and_await_either(void *const objects[], void *arg)
{
    (void)objects;
    errand *self = arg;
    ts_task *either[] = {ts_launch(write_task, self->object, NULL), ts_sleep_async(A_WHILE, NULL)};
    EXPECT_OK(ts_await_any(either, 2, NULL, NULL));
    self->task = either[0];
    ts_task_release(either[1]);
}

static void hold_through(ts_body_fn fn)
{
    errand self = {.object = int_create(NULL, 0)};
    ASSERT_OK(ts_join(ts_access_async(TS_USES(TS_WRITE(self.object)), fn, &self, NULL)));
    ASSERT_OK(ts_join(self.task));
    ck_assert_int_eq(int_read(self.object), 1);
    ts_guarded_destroy(self.object);
}

TEST(a_cycle_through_a_timed_wait_is_no_deadlock) { hold_through(launch_and_give_up); }

TEST(a_cycle_through_one_of_several_alternatives_is_no_deadlock) { hold_through(launch_and_await_either); }

TEST(a_long_chain_of_waits_is_no_cycle)
{
    ts_guarded *object = int_create(NULL, 0);
    ts_group *group = ts_group_create(NULL);
    holder first;
    holder_start(&first, TS_READ(object));
    for (int i = 0; i < 20; i++) {
        ASSERT_OK(ts_group_launch(group, write_task, object, NULL));
    }
    ASSERT_OK(ts_sleep(A_WHILE, NULL));
    holder_finish(&first);
    ts_group_destroy(group);
    ck_assert_int_eq(int_read(object), 20);
    ts_guarded_destroy(object);
}

/* ---- Cycles ---- */

#if TS_ENABLED_RULES & TS_RULE_CIRCULAR_WAIT

static void launch_and_join(void *const objects[], void *object)
{
    (void)objects;
    ts_join_at("holder.c:2", ts_launch(write_task, object, &(ts_task_options){.name = "needy"}));
}

/* The sleep keeps the net out of it, so the cycle has to be found while the program carries on. */
static void hold_in_the_background(ts_mode mode, ts_body_fn fn)
{
    ts_guarded *door = int_create("the door", 0);
    ts_detach(ts_access_async(&(ts_use){door, mode}, 1, fn, door, &(ts_task_options){.name = "keeper"}));
    ts_sleep(TS_SECONDS(60), NULL);
}

DEATH_TEST(awaiting_a_task_that_needs_what_one_holds_is_fatal, "circular_wait", "\"needy\"", "needy.c:1", "the door",
           "held to write by task \"keeper\"", "fix:")
{
    hold_in_the_background(TS_MODE_WRITE, launch_and_join);
}

DEATH_TEST(an_outside_thread_can_be_part_of_a_cycle, "circular_wait", "holder.c:2", "\"needy\"", "the door")
{
    ts_guarded *door = int_create("the door", 0);
    ts_access(TS_USES(TS_READ(door)), launch_and_join, door, NULL);
}

static void join_async(void *const objects[], void *object)
{
    (void)objects;
    ts_relaxed_begin(TS_RULE_ACCESS_RANK);
    ts_join(ts_access_async(TS_USES(TS_WRITE(object)), idle_body, NULL, &(ts_task_options){.name = "the async"}));
}

DEATH_TEST_IN(SERIAL, relaxing_ranks_leaves_a_cycle_fatal, "circular_wait: these", "the async", "the door")
{
    hold_in_the_background(TS_MODE_READ, join_async);
}

static void run_detached(void *const objects[], void *object)
{
    (void)objects;
    ts_graph_run(graph_of_one(TS_USES(TS_READ(object)), idle_body, NULL), &(ts_run_options){.detach = true});
}

DEATH_TEST(awaiting_a_detached_run_that_needs_what_one_holds_is_fatal, "circular_wait", "ts_graph_run", "its node",
           "the door", "keeper")
{
    hold_in_the_background(TS_MODE_WRITE, run_detached);
}

static void wait_for_a_group(void *const objects[], void *object)
{
    (void)objects;
    ts_group *group = ts_group_create(&(ts_group_options){.name = "the crew"});
    ts_group_launch(group, write_task, object, &(ts_task_options){.name = "needy", .priority = TS_PRIORITY_LOW});
    ts_group_wait(group);
}

DEATH_TEST_IN(SERIAL, a_cycle_may_pass_through_a_group, "circular_wait", "the crew", "needy", "the door")
{
    hold_in_the_background(TS_MODE_WRITE, wait_for_a_group);
}

static void write_range(size_t begin, size_t end, unsigned slot, void *object)
{
    (void)begin, (void)end, (void)slot;
    write_task(object);
}

static void join_a_loop(void *const objects[], void *object)
{
    (void)objects;
    ts_join(ts_parallel_for_async(4, write_range, object, &(ts_parallel_options){.name = "the sweep"}));
}

DEATH_TEST(a_cycle_may_pass_through_an_async_loop, "circular_wait", "the sweep", "needy.c:1", "the door")
{
    hold_in_the_background(TS_MODE_WRITE, join_a_loop);
}

static ts_signal *helper_came;

/* Slot 0 is the caller's. Its chunk ends, so the caller waits for the loop while the helper's chunk is stuck. */
static void leave_the_helper_stuck(size_t begin, size_t end, unsigned slot, void *object)
{
    (void)begin, (void)end;
    if (slot == 0) {
        ts_signal_wait(helper_came);
    } else {
        ts_signal_trigger(helper_came);
        launch_and_join(NULL, object);
    }
}

static void run_a_loop(void *const objects[], void *object)
{
    (void)objects;
    helper_came = ts_signal_create(NULL);
    ts_parallel_for(2, leave_the_helper_stuck, object,
                    &(ts_parallel_options){.name = "the sweep", .balance = TS_BALANCE_SINGLE});
}

DEATH_TEST_IN(PARALLEL, a_cycle_may_pass_through_a_chunk, "circular_wait", "the sweep", "\"needy\"", "the door")
{
    hold_in_the_background(TS_MODE_WRITE, run_a_loop);
}

static void read_task(void *object) { ts_access(TS_USES(TS_READ(object)), idle_body, NULL, NULL); }

static void queue_a_write_and_join_a_reader(void *const objects[], void *object)
{
    (void)objects;
    ts_detach(ts_access_async(TS_USES(TS_WRITE(object)), idle_body, NULL, NULL));
    ts_join(ts_launch(read_task, object, NULL));
}

DEATH_TEST_IN(SERIAL, two_readers_form_a_cycle_with_a_writer_between_them, "circular_wait", "behind a queued write")
{
    hold_in_the_background(TS_MODE_READ, queue_a_write_and_join_a_reader);
}

typedef struct crossing {
    ts_signal *arrived;
    ts_signal *other_arrived;
    ts_guarded *wanted;
} crossing;

static void cross(void *const objects[], void *arg)
{
    (void)objects;
    const crossing *self = arg;
    ts_signal_trigger(self->arrived);
    ts_signal_wait(self->other_arrived);
    write_task(self->wanted);
}

static ts_task *start_crossing(void)
{
    static crossing sides[2];
    ts_signal *arrived[] = {ts_signal_create(NULL), ts_signal_create(NULL)};
    sides[0] = (crossing){arrived[0], arrived[1], int_create("east bank", 0)};
    sides[1] = (crossing){arrived[1], arrived[0], int_create("west bank", 0)};
    ts_detach(ts_access_async(TS_USES(TS_WRITE(sides[1].wanted)), cross, sides, &(ts_task_options){.name = "goat"}));
    return ts_access_async(TS_USES(TS_WRITE(sides[0].wanted)), cross, sides + 1, &(ts_task_options){.name = "wolf"});
}

DEATH_TEST(two_holders_that_want_each_others_object_are_both_named, "circular_wait", "\"goat\"", "\"wolf\"",
           "east bank", "west bank")
{
    ts_set_relaxed_rules(TS_RULE_ACCESS_RANK);
    ts_join(start_crossing());
}

#if TS_ENABLED_RULES & TS_RULE_DEADLOCK_NET

DEATH_TEST_IN(SERIAL, a_relaxed_cycle_is_left_to_the_net, "deadlock_net", "wants to write object \"east bank\"",
              "holds object \"east bank\"")
{
    ts_set_relaxed_rules(TS_RULE_ACCESS_RANK | TS_RULE_CIRCULAR_WAIT);
    ts_set_deadlock_window(A_WHILE);
    ts_join(start_crossing());
}

#endif
#endif

/* ---- The net ---- */

#if TS_ENABLED_RULES & TS_RULE_DEADLOCK_NET

static TSI_NOINLINE void wait_for_godot(void *const objects[], void *arg)
{
    (void)objects, (void)arg;
    EXPECT_OK(ts_signal_wait_at("vladimir.c:3", ts_signal_create(&(ts_signal_options){.name = "Godot"})));
}

static ts_task *start_waiting_for_ever(void)
{
    ts_set_deadlock_window(WINDOW);
    return ts_access_async(TS_USES(TS_WRITE(int_create("the stage", 0))), wait_for_godot, NULL,
                           &(ts_task_options){.name = "Vladimir"});
}

DEATH_TEST(the_net_lists_who_waits_for_what_holding_what, "deadlock_net", "ts_join (main.c:4)",
           "awaits task \"Vladimir\"", "ts_signal_wait (vladimir.c:3)", "awaits signal \"Godot\"",
           "holds object \"the stage\"", "ts_external_wait_begin")
{
#ifdef TEST_TRACES_HAVE_NAMES
    test_expect_in_report("wait_for_godot");
#endif
    ts_join_at("main.c:4", start_waiting_for_ever());
}

DEATH_TEST(destroying_the_scheduler_reports_a_task_that_can_never_resume, "deadlock_net", "ts_scheduler_destroy",
           "Vladimir")
{
    ts_detach(start_waiting_for_ever());
    ts_scheduler_destroy();
}

DEATH_TEST(the_net_sees_a_stuck_node_whose_graph_uses_other_objects_too, "deadlock_net", "ts_graph_run", "Godot")
{
    ts_guarded *stage = int_create("the stage", 0);
    ts_graph *graph = ts_graph_create(NULL);
    ts_graph_add(graph, TS_USES(TS_WRITE(stage)), wait_for_godot, NULL, NULL);
    for (int i = 0; i < 16; i++) {
        ts_graph_add(graph, TS_USES(TS_WRITE(stage), TS_WRITE(int_create(NULL, 0))), idle_body, NULL, NULL);
    }
    ts_graph_compile(graph, NULL);
    ts_set_deadlock_window(WINDOW);
    ts_graph_run(graph, NULL);
}

static ts_task *partners[2];
static counter partners_known;

static void join_partner(void *partner)
{
    counter_meet(&partners_known, 3);
    ts_await(*(ts_task **)partner);
}

DEATH_TEST_IN(PARALLEL, the_net_sees_two_running_tasks_that_join_each_other, "task \"Castor\"", "task \"Pollux\"",
              "waits in ts_await")
{
    partners[0] = ts_launch(join_partner, (void *)&partners[1], &(ts_task_options){.name = "Castor"});
    partners[1] = ts_launch(join_partner, (void *)&partners[0], &(ts_task_options){.name = "Pollux"});
    counter_meet(&partners_known, 3);
    ts_set_deadlock_window(A_WHILE);
    ts_await(partners[0]);
}

static void wait_for_ever_if_on_thread(void *wanted)
{
    if (thread_id() == wanted) {
        ts_set_deadlock_window(WINDOW);
        wait_for_godot(NULL, NULL);
    }
}

DEATH_TEST(the_net_sees_a_stuck_task_that_the_main_thread_ran, "deadlock_net", "task \"Estragon\"", "Godot")
{
    for (;;) { /* a worker may get to it first */
        ts_join(ts_launch(wait_for_ever_if_on_thread, (void *)(uintptr_t)thread_id(),
                          &(ts_task_options){.name = "Estragon"}));
    }
}

DEATH_TEST_IN(TWO_WORKERS, the_net_sees_that_spinning_workers_are_idle, "deadlock_net")
{
    ts_scheduler_config config = test_config();
    config.idle_policy = TS_IDLE_SPIN;
    test_restart(&config);
    ts_join(start_waiting_for_ever());
}

DEATH_TEST_IN(SERIAL, a_grant_of_a_turn_that_still_waits_is_no_progress, "deadlock_net")
{
    holder stuck;
    ts_guarded *taken = int_create(NULL, 0);
    holder_start(&stuck, TS_WRITE(taken));
    ts_set_deadlock_window(WINDOW);
    ts_access(TS_USES(TS_WRITE(taken), TS_READ(int_create(NULL, 0))), idle_body, NULL, NULL);
}

DEATH_TEST_IN(SERIAL, the_net_fires_once_the_external_wait_has_ended, "deadlock_net")
{
    ts_external_wait_begin();
    ts_external_wait_end();
    ts_join(start_waiting_for_ever());
}

DEATH_TEST_IN(NO_SCHEDULER, ending_no_external_wait_is_fatal, "no external wait is open", "fix:")
{
    ts_external_wait_end();
}

#endif
