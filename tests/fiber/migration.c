/* What stays with a task across a wait: errno, the floating-point mode and, if pinned, the thread. */
#include "scheduler/scheduler.h"
#include "support/test.h"

#include <fenv.h>

enum { TASKS = 16, WAITS = 20 };

static const int rounding_modes[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};

/* Nobody can run the trigger inline for a signal's waiter, so the caller suspends unless another
 * worker is quicker. */
static void suspend(void)
{
    ts_signal *signal = ts_signal_create(NULL);
    ts_task *trigger = ts_launch(trigger_task, signal, NULL);
    EXPECT_OK(ts_signal_wait(signal));
    EXPECT_OK(ts_join(trigger));
    ts_signal_release(signal);
}

static void run_many(ts_index_fn fn, bool pinned)
{
    ts_group *group = ts_group_create(NULL);
    EXPECT_OK(ts_group_launch_bulk(group, TASKS, fn, NULL, &(ts_task_options){.pinned = pinned}));
    EXPECT_OK(ts_group_wait(group));
    ts_group_destroy(group);
}

/* Looks at real arithmetic too, since fegetround may read only one of two control registers. */
static void expect_rounding(int mode)
{
    volatile float one = 1;
    volatile float tiny = 1e-20F;
    volatile float above = one + tiny;
    volatile float below = one - tiny;
    EXPECT_EQ(fegetround(), mode);
    EXPECT_EQ(above > 1, mode == FE_UPWARD);
    EXPECT_EQ(below < 1, mode == FE_DOWNWARD || mode == FE_TOWARDZERO);
}

static void spoil_errno_and_trigger(void *arg)
{
    thread_set_errno(-1);
    ts_signal_trigger(arg);
}

static void keep_errno(size_t index, void *arg)
{
    (void)arg;
    for (int i = 0; i < WAITS; i++) {
        int value = (int)index * 100 + i + 1;
        ts_signal *signal = ts_signal_create(NULL);
        ts_task *other = ts_launch(spoil_errno_and_trigger, signal, NULL);
        thread_set_errno(value);
        EXPECT_OK(i % 2 ? ts_signal_wait(signal) : ts_await(other));
        EXPECT_EQ(thread_errno(), value);
        EXPECT_OK(ts_join(other));
        ts_signal_release(signal);
    }
}

TEST(errno_travels_with_the_task) { run_many(keep_errno, false); }

static void keep_rounding(size_t index, void *arg)
{
    (void)arg;
    expect_rounding(FE_TONEAREST);
    fesetround(rounding_modes[index % 4]);
    for (int i = 0; i < WAITS; i++) {
        suspend();
        expect_rounding(rounding_modes[index % 4]);
    }
}

TEST(the_rounding_mode_travels_with_the_task_and_leaks_to_no_other)
{
    run_many(keep_rounding, false);
    run_many(keep_rounding, false);
    expect_rounding(FE_TONEAREST);
}

static void expect_rounding_then_change_it(void *arg)
{
    expect_rounding(*(const int *)arg);
    fesetround(FE_TOWARDZERO);
}

DUAL_TEST(an_awaited_child_has_its_own_rounding_mode)
{
    fesetround(FE_UPWARD);
    EXPECT_OK(ts_join(ts_launch(expect_rounding_then_change_it, &(int){FE_TONEAREST}, NULL)));
    expect_rounding(FE_UPWARD);
    fesetround(FE_TONEAREST);
}

TEST(tasks_begin_in_the_rounding_mode_of_the_schedulers_creator)
{
    ts_scheduler_config config = test_config();
    fesetround(FE_DOWNWARD);
    test_restart(&config);
    fesetround(FE_TONEAREST);
    for (int i = 0; i < 20; i++) {
        EXPECT_OK(ts_join(ts_launch(expect_rounding_then_change_it, &(int){FE_DOWNWARD}, NULL)));
    }
    expect_rounding(FE_TONEAREST);
}

static void expect_upward_in_every_slot(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)begin, (void)end, (void)slot;
    expect_rounding(FE_UPWARD);
    counter_meet(arg, ts_worker_count());
}

DUAL_TEST(chunks_share_the_callers_rounding_mode)
{
    fesetround(FE_UPWARD);
    EXPECT_OK(ts_parallel_for(ts_worker_count(), expect_upward_in_every_slot, &(counter){0}, NULL));
    fesetround(FE_TONEAREST);
    run_many(keep_rounding, false);
}

static void expect_upward_body(void *const objects[], void *arg)
{
    (void)objects, (void)arg;
    expect_rounding_then_change_it(&(int){FE_UPWARD});
}

DUAL_TEST(a_node_takes_its_starters_rounding_mode_and_cannot_change_it)
{
    ts_graph *graph = graph_of_one(TS_NO_USES, expect_upward_body, NULL);
    fesetround(FE_UPWARD);
    for (int i = 0; i < 20; i++) {
        EXPECT_OK(ts_graph_run(graph, NULL));
        expect_rounding(FE_UPWARD);
    }
    fesetround(FE_TONEAREST);
    ts_graph_destroy(graph);
}

#ifndef TS_SHARED

/* Which of the two ways the scheduler takes depends on the processor. */
TEST_IN(THREADED, modes_are_kept_apart_whether_or_not_they_are_read_before_they_are_set)
{
    ts_graph *graph = graph_of_one(TS_NO_USES, expect_upward_body, NULL);
    for (unsigned unread = 0; unread < 2; unread++) {
        tsi_store32(&tsi_scheduler_settings.sets_mode_unread, unread);
        fesetround(FE_UPWARD);
        run_many(keep_rounding, false);
        EXPECT_OK(ts_graph_run(graph, NULL));
        EXPECT_OK(ts_graph_run(graph, NULL));
        EXPECT_OK(ts_parallel_for(ts_worker_count(), expect_upward_in_every_slot, &(counter){0}, NULL));
        expect_rounding(FE_UPWARD);
        fesetround(FE_TONEAREST);
    }
    ts_graph_destroy(graph);
}

#endif

static void divide_by_zero(void *const objects[], void *arg)
{
    (void)objects, (void)arg;
    volatile float zero = 0;
    zero = 1 / zero;
}

static void spoil_rounding(void *const objects[], void *arg)
{
    (void)objects, (void)arg;
    expect_rounding_then_change_it(&(int){FE_TONEAREST});
}

TEST(a_thread_keeps_its_exception_flags_across_a_run)
{
    ts_graph *graph = graph_of_one(TS_NO_USES, spoil_rounding, NULL);
    feclearexcept(FE_ALL_EXCEPT);
    divide_by_zero(NULL, NULL);
    EXPECT_OK(ts_graph_run(graph, NULL));
    EXPECT(fetestexcept(FE_DIVBYZERO));
    feclearexcept(FE_ALL_EXCEPT);
    ts_graph_destroy(graph);
}

static void divide_in_a_task(void *arg) { divide_by_zero(NULL, arg); }

TASK_TEST_IN(SINGLE_THREADED, with_no_workers_a_joiner_finds_the_flags_of_the_task_that_it_ran)
{
    feclearexcept(FE_ALL_EXCEPT);
    EXPECT_OK(ts_join(ts_launch(divide_in_a_task, NULL, NULL)));
    EXPECT(fetestexcept(FE_DIVBYZERO));
    feclearexcept(FE_ALL_EXCEPT);
}

static void stay_on_thread(size_t index, void *arg)
{
    (void)index, (void)arg;
    const void *home = thread_id();
    for (int i = 0; i < WAITS; i++) {
        suspend();
        EXPECT(thread_id() == home);
    }
}

static void stay_in_body(void *const objects[], void *arg)
{
    (void)objects;
    stay_on_thread(0, arg);
}

static void stay_in_chunk(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)end, (void)slot;
    stay_on_thread(begin, arg);
}

static void restart_without_migration(void)
{
    ts_scheduler_config config = test_config();
    config.no_migration = true;
    test_restart(&config);
}

TEST(a_pinned_task_resumes_on_its_thread) { run_many(stay_on_thread, true); }

TEST(no_migration_pins_every_task)
{
    restart_without_migration();
    run_many(stay_on_thread, false);
}

static void suspend_task(void *arg)
{
    (void)arg;
    suspend();
}

static void await_children_that_wait(size_t index, void *arg)
{
    (void)index, (void)arg;
    const void *home = thread_id();
    for (int i = 0; i < WAITS; i++) {
        EXPECT_OK(ts_join(ts_launch(suspend_task, NULL, NULL)));
        EXPECT(thread_id() == home);
    }
}

TEST(a_child_run_inline_does_not_carry_its_pinned_waiter_away) { run_many(await_children_that_wait, true); }

static void run_pinned_nodes(size_t index, void *arg)
{
    (void)index;
    ts_graph *graph = ts_graph_create(NULL);
    for (int i = 0; i < 4; i++) {
        ts_graph_add(graph, TS_NO_USES, stay_in_body, NULL, arg);
    }
    EXPECT_OK(ts_graph_compile(graph, NULL));
    for (int round = 0; round < 3; round++) {
        EXPECT_OK(ts_graph_run(graph, NULL));
    }
    ts_graph_destroy(graph);
}

TEST(pinned_nodes_stay_on_their_threads_when_an_outside_caller_helps)
{
    run_pinned_nodes(0, &(ts_graph_node_options){.pinned = true});
}

static void run_nodes_and_chunks(size_t index, void *arg)
{
    run_pinned_nodes(index, arg);
    EXPECT_OK(ts_parallel_for(4, stay_in_chunk, NULL, NULL));
}

TEST(no_migration_holds_for_the_nodes_and_chunks_of_an_outside_caller)
{
    restart_without_migration();
    run_nodes_and_chunks(0, NULL);
}

TEST_IN(THREADED, no_migration_holds_for_several_outside_callers)
{
    restart_without_migration();
    threads_run(3, run_nodes_and_chunks, NULL);
}

typedef struct move {
    ts_signal *signal;
    const void *home;
    counter blocked;
    counter moved;
} move;

static void wait_and_move(void *arg)
{
    move *self = arg;
    self->home = thread_id();
    EXPECT_OK(ts_signal_wait(self->signal));
    EXPECT(thread_id() != self->home);
    counter_add(&self->moved, 1);
}

static void block_if_at_home(void *arg)
{
    move *self = arg;
    bool at_home = thread_id() == self->home;
    counter_meet(&self->blocked, ts_worker_count());
    if (at_home) {
        counter_wait(&self->moved, 1);
    }
}

TEST_IN(PARALLEL, a_task_that_may_migrate_resumes_elsewhere_when_its_thread_is_busy)
{
    move self = {.signal = ts_signal_create(NULL)};
    ts_task_release(launch_until_suspended(wait_and_move, &self, &(ts_task_options){.may_migrate = true}));
    for (unsigned i = 0; i < ts_worker_count(); i++) {
        ASSERT_OK(ts_detach(ts_launch(block_if_at_home, &self, NULL)));
    }
    counter_wait(&self.blocked, ts_worker_count());
    ts_signal_trigger(self.signal);
    ts_scheduler_destroy();
    ts_signal_release(self.signal);
}
