#include "support/test.h"

#include <errno.h>

static const ts_task_options on_a_worker = {.affinity = TS_AFFINITY_WORKER};

typedef struct meeting {
    counter arrived;
    unsigned size;
    counter running;  /* outside their scopes */
    unsigned left[8]; /* by worker index: plain, so that TSan sees a shared seat */
} meeting;

static void use_seat(meeting *self)
{
    EXPECT(ts_worker_index() >= 0);
    EXPECT(counter_add(&self->running, 1) <= ts_worker_count());
    self->left[ts_worker_index()]++;
    counter_add(&self->running, 0U - 1);
}

/* Only the scopes let more of these be under way than there are workers. */
static void meet_while_blocked(size_t index, void *arg)
{
    (void)index;
    meeting *self = arg;
    const void *thread = thread_id();
    use_seat(self);
    EXPECT(ts_blocking_begin());
    EXPECT_EQ(ts_worker_index(), -1);
    counter_meet(&self->arrived, self->size);
    thread_set_errno(ERANGE);
    ts_blocking_end();
    EXPECT_EQ(thread_errno(), ERANGE);
    EXPECT(thread_id() == thread);
    use_seat(self);
}

static void hold_meeting(const ts_task_options *options)
{
    meeting self = {.size = ts_worker_count() + 5};
    ts_group *group = ts_group_create(NULL);
    EXPECT_OK(ts_group_launch_bulk(group, self.size, meet_while_blocked, &self, options));
    EXPECT_OK(ts_group_wait(group));
    ts_group_destroy(group);
    EXPECT_EQ(counter_get(&self.arrived), self.size);
}

DUAL_TEST_IN(THREADED, more_tasks_than_workers_can_block_at_once)
{
    for (int round = 0; round < 10; round++) {
        hold_meeting(&(ts_task_options){.pinned = round % 2});
    }
}

static void meet_in_node(void *const objects[], void *arg)
{
    (void)objects;
    meet_while_blocked(0, arg);
}

TEST_IN(THREADED, a_thread_that_helps_a_run_can_block_in_a_node)
{
    meeting self = {0};
    ts_graph *graph = ts_graph_create(NULL);
    for (unsigned i = 0; i < ts_worker_count() + 3; i++) {
        ts_graph_add(graph, TS_NO_USES, meet_in_node, &self, NULL);
    }
    ASSERT_OK(ts_graph_compile(graph, NULL));
    for (int run = 0; run < 10; run++) {
        self.size += ts_worker_count() + 3;
        ASSERT_OK(ts_graph_run(graph, NULL));
    }
    ck_assert_uint_eq(counter_get(&self.arrived), self.size);
    ts_graph_destroy(graph);
}

static void block_briefly(size_t index, void *arg)
{
    const void *thread = thread_id();
    EXPECT(ts_blocking_begin());
    EXPECT(ts_blocking_begin());
    ts_blocking_end();
    if (index % 3 == 0) {
        EXPECT_OK(ts_join(ts_launch(count_task, arg, NULL)));
        EXPECT_OK(ts_parallel_for(9, count_range, arg, NULL));
    }
    EXPECT(test_config().single_threaded || ts_worker_index() == -1);
    ts_blocking_end();
    EXPECT(ts_worker_index() >= 0);
    EXPECT_OK(ts_sleep(1, NULL));
    EXPECT(thread_id() == thread);
}

TEST(scopes_nest_and_a_pinned_task_may_wait_inside_one_and_after_it)
{
    counter items = {0};
    ts_group *group = ts_group_create(NULL);
    ASSERT_OK(ts_group_launch_bulk(group, 60, block_briefly, &items, &(ts_task_options){.pinned = true}));
    ASSERT_OK(ts_group_wait(group));
    ts_group_destroy(group);
    ck_assert_uint_eq(counter_get(&items), 200);
}

static void count_start(int worker, void *arg) { counter_add(arg, worker < 0); }

static void block_again_and_again(void *arg)
{
    (void)arg;
    for (int i = 0; i < 1000; i++) {
        EXPECT(ts_blocking_begin());
        ts_blocking_end();
    }
}

TEST_IN(ONE_WORKER, one_standby_thread_serves_scope_after_scope)
{
    counter standbys = {0};
    ts_scheduler_config config = test_config();
    config.on_thread_start = count_start;
    config.thread_user = &standbys;
    test_restart(&config);
    ASSERT_OK(ts_join(ts_launch(block_again_and_again, NULL, &on_a_worker)));
    ts_scheduler_destroy();
    ck_assert_uint_eq(counter_get(&standbys), 1);
}

static void block_with_no_standby(void *arg)
{
    (void)arg;
    EXPECT(!ts_blocking_begin());
    EXPECT_ERROR(TS_LIMIT, "standby");
    EXPECT(ts_worker_index() >= 0);
    ts_blocking_end();
}

TEST_IN(THREADED, with_no_standby_to_be_had_the_caller_keeps_its_worker)
{
    ts_scheduler_config config = test_config();
    config.max_stacks = config.workers;
    test_restart(&config);
    ASSERT_OK(ts_join(ts_launch(block_with_no_standby, NULL, &on_a_worker)));
}

TEST_IN(ALL_MODES | NO_SCHEDULER, a_scope_off_the_pool_changes_nothing)
{
    EXPECT(ts_blocking_begin());
    ck_assert_int_eq(ts_worker_index(), -1);
    ts_blocking_end();
}

static void leave_scope_open(void *arg)
{
    (void)arg;
    EXPECT(ts_blocking_begin());
}

DEATH_TEST_IN(SERIAL, a_scope_left_open_is_fatal, "blocking scope is still open", "ts_blocking_end")
{
    ts_join(ts_launch(leave_scope_open, NULL, NULL));
}

DEATH_TEST_IN(ONE_WORKER, ending_a_scope_that_is_not_open_is_fatal, "no blocking scope is open") { ts_blocking_end(); }

static void wait_inside_scope(size_t index, void *arg)
{
    (void)index, (void)arg;
    const void *thread = thread_id();
    EXPECT(ts_blocking_begin());
    EXPECT_OK(ts_sleep(1, NULL));
    EXPECT(thread_id() == thread);
    ts_blocking_end();
}

TEST(a_wait_inside_a_scope_keeps_its_thread)
{
    ts_group *group = ts_group_create(NULL);
    ASSERT_OK(ts_group_launch_bulk(group, 40, wait_inside_scope, NULL, NULL));
    ASSERT_OK(ts_group_wait(group));
    ts_group_destroy(group);
}
