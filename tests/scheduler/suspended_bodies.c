/* What a thread owes to the bodies that are suspended on it, and the two cases in which they leave it. */
#include "support/test.h"

/* ---- Lower work ---- */

typedef struct lower_work {
    sleeper urgent;
    counter started;
} lower_work;

static void run_until_urgent_body_resumes(void *arg)
{
    lower_work *self = arg;
    const bool is_in_its_way = thread_id() == self->urgent.started_on;
    EXPECT(!is_in_its_way);
    counter_add(&self->started, 1);
    counter_wait(&self->urgent.resumed, !is_in_its_way);
}

static void fill_seats_with_lower_work(ts_priority higher, ts_priority lower)
{
    lower_work self = {0};
    sleeper_start(&self.urgent, &(ts_task_options){.priority = higher});
    ts_group *group = ts_group_create(NULL);
    for (unsigned i = 0; i < ts_worker_count(); i++) {
        ASSERT_OK(ts_group_launch(group, run_until_urgent_body_resumes, &self, &(ts_task_options){.priority = lower}));
    }
    counter_wait(&self.started, ts_worker_count());
    EXPECT(!sleeper_finish(&self.urgent));
    ts_group_destroy(group);
}

TEST_IN(THREADED, lower_work_runs_on_other_threads_and_a_suspended_body_resumes_beside_it)
{
    fill_seats_with_lower_work(TS_PRIORITY_HIGH, TS_PRIORITY_NORMAL);
    fill_seats_with_lower_work(TS_PRIORITY_HIGH, TS_PRIORITY_LOW);
    fill_seats_with_lower_work(TS_PRIORITY_NORMAL, TS_PRIORITY_LOW);
}

/* ---- Leaving a thread that a scope holds ---- */

static void block_until_resumed(void *arg)
{
    sleeper *stuck = arg;
    EXPECT(ts_blocking_begin());
    ts_signal_trigger(stuck->wake);
    counter_wait(&stuck->resumed, 1);
    ts_blocking_end();
}

static void expect_move(ts_task_fn blocker)
{
    sleeper stuck;
    sleeper_start(&stuck, NULL);
    ASSERT_OK(ts_join(launch_on_worker((unsigned)stuck.worker, blocker, &stuck)));
    EXPECT(sleeper_finish(&stuck));
}

TEST_IN(THREADED, a_ready_body_leaves_a_thread_that_another_bodys_scope_holds) { expect_move(block_until_resumed); }

typedef struct blocked_loop {
    sleeper *stuck;
    counter arrived;
} blocked_loop;

static void block_elsewhere(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)begin, (void)end, (void)slot;
    blocked_loop *self = arg;
    counter_meet(&self->arrived, 2);
    if (thread_id() != self->stuck->started_on) {
        block_until_resumed(self->stuck);
    }
}

static void block_through_loop(void *arg)
{
    EXPECT_OK(ts_parallel_for(2, block_elsewhere, &(blocked_loop){.stuck = arg}, NULL));
}

TEST_IN(PARALLEL, a_ready_body_leaves_a_thread_that_a_scope_holds_through_a_loop) { expect_move(block_through_loop); }

static void poll_in_short_scopes(void *arg)
{
    sleeper *stuck = arg;
    ts_signal_trigger(stuck->wake);
    while (!counter_get(&stuck->resumed)) {
        EXPECT(ts_blocking_begin());
        tsi_os_yield();
        ts_blocking_end();
    }
}

TEST_IN(THREADED, a_ready_body_leaves_a_thread_that_short_scopes_in_a_row_hold) { expect_move(poll_in_short_scopes); }

typedef struct shutdown_scene {
    counter steps;
    counter resumed;
} shutdown_scene;

static void sleep_until_shutdown(void *arg)
{
    shutdown_scene *self = arg;
    const void *thread = thread_id();
    counter_add(&self->steps, 1);
    EXPECT_STATUS(ts_sleep(TS_SECONDS(3600), NULL), TS_CANCELLED);
    EXPECT(thread_id() != thread);
    counter_add(&self->resumed, 1);
}

static void block_through_shutdown(void *arg)
{
    shutdown_scene *self = arg;
    EXPECT(ts_blocking_begin());
    counter_add(&self->steps, 1);
    counter_wait(&self->resumed, 1);
    ts_blocking_end();
}

TEST_IN(ONE_WORKER, a_ready_body_leaves_a_blocked_thread_while_the_scheduler_is_destroyed)
{
    shutdown_scene self = {0};
    ASSERT_OK(ts_detach(ts_launch(sleep_until_shutdown, &self, NULL)));
    counter_wait(&self.steps, 1);
    ASSERT_OK(ts_detach(launch_on_worker(0, block_through_shutdown, &self)));
    counter_wait(&self.steps, 2);
    ts_scheduler_destroy();
    ck_assert_uint_eq(counter_get(&self.resumed), 1);
}

/* The pinned body is ready first, so the other's move shows that its grace is over too. */
static void block_both(void *arg)
{
    sleeper *pair = arg;
    ts_signal_trigger(pair[0].wake);
    block_until_resumed(&pair[1]);
    EXPECT_EQ(counter_get(&pair[0].resumed), 0);
}

TEST_IN(ONE_WORKER, a_pinned_body_stays_on_a_thread_that_a_scope_holds)
{
    sleeper pair[2];
    sleeper_start(&pair[0], &(ts_task_options){.pinned = true});
    sleeper_start(&pair[1], NULL);
    ASSERT_OK(ts_join(launch_on_worker(0, block_both, pair)));
    EXPECT(!sleeper_finish(&pair[0]));
    EXPECT(sleeper_finish(&pair[1]));
}

/* ---- Leaving a caller, without workers ---- */

typedef struct other_caller {
    sleeper body;
    counter steps;
} other_caller;

static void wake_and_pump(void *arg)
{
    other_caller *self = arg;
    counter_block(&self->steps, 1);
    ts_signal_trigger(self->body.wake);
    ts_pump();
    counter_add(&self->steps, 1);
}

static void let_other_caller_pump(void *arg)
{
    other_caller *self = arg;
    counter_add(&self->steps, 1);
    counter_block(&self->steps, 2);
}

/* Starts a body on this thread, and says whether another caller's pump then takes it away. */
static bool moves_to_other_caller(const ts_task_options *options, bool stay_in_ts)
{
    other_caller self = {0};
    sleeper_start(&self.body, options);
    outside_thread other;
    thread_start(&other, wake_and_pump, &self);
    if (stay_in_ts) {
        EXPECT_OK(ts_join(ts_launch(let_other_caller_pump, &self, &(ts_task_options){.affinity = TS_AFFINITY_MAIN})));
    } else {
        let_other_caller_pump(&self);
    }
    thread_join(&other);
    return sleeper_finish(&self.body);
}

TEST_IN(SINGLE_THREADED, a_body_leaves_a_caller_that_is_no_longer_in_ts) { EXPECT(moves_to_other_caller(NULL, false)); }
TEST_IN(SINGLE_THREADED, a_body_stays_with_a_caller_that_is_still_in_ts) { EXPECT(!moves_to_other_caller(NULL, true)); }

TEST_IN(SINGLE_THREADED, a_pinned_body_waits_for_its_caller_to_come_back)
{
    EXPECT(!moves_to_other_caller(&(ts_task_options){.pinned = true}, false));
}

/* ---- Yielding ---- */

static void spin_for_neighbour(void *arg)
{
    sleeper *neighbour = arg;
    EXPECT(thread_id() == neighbour->started_on);
    ts_signal_trigger(neighbour->wake);
    for (int i = 0; i < 1000 && !counter_get(&neighbour->resumed); i++) {
        ts_yield();
    }
    EXPECT_EQ(counter_get(&neighbour->resumed), 1);
}

static void yield_to_each_priority(ts_affinity affinity)
{
    for (unsigned i = 0; i < 3; i++) {
        sleeper neighbour;
        sleeper_start(&neighbour,
                      &(ts_task_options){.priority = (ts_priority)(TS_PRIORITY_HIGH + i), .affinity = affinity});
        ASSERT_OK(ts_join(ts_launch(spin_for_neighbour, &neighbour, &(ts_task_options){.affinity = affinity})));
        EXPECT(!sleeper_finish(&neighbour));
    }
}

TEST_IN(THREADED, yield_lets_a_ready_body_of_the_same_worker_run) { yield_to_each_priority(TS_AFFINITY_WORKER); }
TEST(yield_lets_a_ready_body_of_the_main_thread_run) { yield_to_each_priority(TS_AFFINITY_MAIN); }
TEST_IN(SINGLE_THREADED, yield_lets_a_ready_body_run_without_workers) { yield_to_each_priority(TS_AFFINITY_ANY); }
