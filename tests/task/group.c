#include "support/test.h"

typedef struct tree {
    ts_group *group;
    counter nodes;
} tree;

static void branch_out(void *arg)
{
    tree *self = arg;
    if (counter_add(&self->nodes, 1) <= 500) {
        EXPECT_OK(ts_group_launch(self->group, branch_out, self, NULL));
        EXPECT_OK(ts_group_launch(self->group, branch_out, self, NULL));
    }
}

DUAL_TEST(a_group_waits_for_members_that_members_launch)
{
    tree self = {.group = ts_group_create(&(ts_group_options){.name = "tree"})};
    EXPECT_OK(ts_group_wait(self.group));
    EXPECT_OK(ts_group_launch(self.group, branch_out, &self, NULL));
    EXPECT_OK(ts_group_wait(self.group));
    EXPECT_EQ(counter_get(&self.nodes), 1001);
    ts_group_destroy(self.group);
}

DUAL_TEST(destroying_a_group_waits_for_its_members)
{
    tree self = {.group = ts_group_create(NULL)};
    EXPECT_OK(ts_group_launch(self.group, branch_out, &self, NULL));
    ts_group_destroy(self.group);
    EXPECT_EQ(counter_get(&self.nodes), 1001);
}

static void launch_and_wait(size_t index, void *arg)
{
    (void)index;
    tree *self = arg;
    for (int i = 0; i < 50; i++) {
        counter runs = {0};
        EXPECT_OK(ts_group_launch(self->group, count_task, &runs, NULL));
        EXPECT_OK(ts_group_wait(self->group));
        EXPECT_EQ(counter_get(&runs), 1);
    }
}

TEST(several_threads_may_launch_into_a_group_and_wait_for_it)
{
    tree self = {.group = ts_group_create(NULL)};
    threads_run(4, launch_and_wait, &self);
    ts_group_destroy(self.group);
}

static void time_out(void *arg)
{
    count_task(arg);
    ts_fail(TS_TIMED_OUT);
}

TEST(a_wait_gives_the_first_failure_since_the_last_wait)
{
    ts_group *group = ts_group_create(NULL);
    counter failed = {0};
    ASSERT_OK(ts_group_launch(group, time_out, &failed, NULL));
    counter_wait(&failed, 1);
    workers_flush();
    ASSERT_OK(ts_group_launch(group, fail_task, NULL, NULL));
    EXPECT_STATUS(ts_group_wait(group), TS_TIMED_OUT);
    EXPECT_OK(ts_group_wait(group));
    ASSERT_OK(ts_group_launch(group, idle_task, NULL, NULL));
    EXPECT_OK(ts_group_wait(group));
    ts_group_destroy(group);
}

DUAL_TEST(the_groups_token_serves_members_that_have_none)
{
    ts_token *cancelled = cancelled_token();
    ts_token *own = ts_token_create();
    ts_group *group = ts_group_create(&(ts_group_options){.token = cancelled});
    ts_token_release(cancelled);
    counter runs = {0};
    EXPECT_OK(ts_group_launch(group, count_task, &runs, &(ts_task_options){.token = own}));
    EXPECT_OK(ts_group_wait(group));
    EXPECT_OK(ts_group_launch(group, forbidden_task, LETTER('d'), &(ts_task_options){.arg_destroy = note_task}));
    EXPECT_STATUS(ts_group_wait(group), TS_CANCELLED);
    EXPECT_OK(ts_group_launch_bulk(group, 100, count_index, &runs, NULL));
    EXPECT_STATUS(ts_group_wait(group), TS_CANCELLED);
    EXPECT_EQ(counter_get(&runs), 1);
    EXPECT_TEXT(notes(), "d");
    ts_group_destroy(group);
    ts_token_release(own);
}

DUAL_TEST(a_group_refuses_a_result_and_a_negative_count)
{
    ts_group *group = ts_group_create(NULL);
    counter runs = {0};
    EXPECT_STATUS(ts_group_launch(group, forbidden_task, NULL, &(ts_task_options){.result_size = 4}), TS_INVALID);
    EXPECT_ERROR(TS_INVALID, "result_size");
    EXPECT_STATUS(ts_group_launch_bulk(group, 1, count_index, &runs, &(ts_task_options){.result_size = 4}), TS_INVALID);
    EXPECT_STATUS(ts_group_launch_bulk(group, (size_t)PTRDIFF_MAX + 1, count_index, &runs, NULL), TS_INVALID);
    EXPECT_OK(ts_group_launch_bulk(group, 0, count_index, &runs, &(ts_task_options){.arg_destroy = count_task}));
    EXPECT_STATUS(ts_group_wait(group), TS_INVALID);
    EXPECT_EQ(counter_get(&runs), 1);
    ts_group_destroy(group);
}

DUAL_TEST(the_next_wait_tells_once_of_a_refused_launch)
{
    const ts_task_options no_such_thread = {.affinity = TS_AFFINITY_BACKGROUND};
    ts_group *group = ts_group_create(&(ts_group_options){.name = "loads"});
    counter runs = {0};
    EXPECT_OK(ts_group_launch(group, count_task, &runs, NULL));
    ts_group_launch(group, forbidden_task, NULL, &no_such_thread);
    EXPECT_STATUS(ts_group_wait(group), TS_INVALID);
    EXPECT_ERROR(TS_INVALID, "\"loads\"");
    EXPECT_ERROR(TS_INVALID, "its launch was refused");
    EXPECT_EQ(counter_get(&runs), 1);
    EXPECT_OK(ts_group_wait(group));

    ts_group_launch_bulk(group, SIZE_MAX, count_index, &runs, NULL);
    EXPECT_STATUS(ts_group_wait(group), TS_INVALID);
    EXPECT_ERROR(TS_INVALID, "PTRDIFF_MAX");
    EXPECT_OK(ts_group_wait(group));

    ts_group_launch(group, NULL, NULL, NULL); /* which no wait collects, and which must not leak */
    ts_group_destroy(group);
}

typedef struct tally {
    unsigned char visits[1000];
} tally;

static void visit_and_fail(size_t index, void *arg)
{
    ((tally *)arg)->visits[index]++;
    ts_fail(index % 3 ? TS_OK : TS_FAILED);
}

static void expect_all_visited(void *arg)
{
    const tally *self = arg;
    for (size_t i = 0; i < sizeof self->visits; i++) {
        EXPECT_EQ(self->visits[i], 1);
    }
    note('d');
}

DUAL_TEST(bulk_members_share_one_arg_and_a_failure_skips_none)
{
    ts_group *group = ts_group_create(NULL);
    tally original = {0};
    ts_task_options options = {.arg_size = sizeof original, .arg_destroy = expect_all_visited};
    EXPECT_OK(ts_group_launch_bulk(group, sizeof original.visits, visit_and_fail, &original, &options));
    EXPECT_STATUS(ts_group_wait(group), TS_FAILED);
    EXPECT_TEXT(notes(), "d");
    EXPECT_EQ(original.visits[0], 0);
    ts_group_destroy(group);
}

enum { SIBLINGS = 40 };

static void wait_for_next_sibling(size_t index, void *arg)
{
    ts_signal **done = arg;
    if (index + 1 < SIBLINGS) {
        wait_task(done[index + 1]);
    }
    ts_signal_trigger(done[index]);
}

DUAL_TEST(a_bulk_member_may_wait_for_a_sibling)
{
    ts_signal *done[SIBLINGS];
    for (size_t i = 0; i < SIBLINGS; i++) {
        done[i] = ts_signal_create(NULL);
    }
    ts_group *group = ts_group_create(NULL);
    EXPECT_OK(ts_group_launch_bulk(group, SIBLINGS, wait_for_next_sibling, done, NULL));
    EXPECT_OK(ts_group_wait(group));
    ts_group_destroy(group);
    for (size_t i = 0; i < SIBLINGS; i++) {
        ts_signal_release(done[i]);
    }
}

static void cancel_the_rest(size_t index, void *arg)
{
    (void)index;
    count_task(arg);
    ts_token_cancel(ts_current_token());
}

TEST(a_huge_bulk_launch_costs_no_more_memory_or_time_to_cancel_than_a_small_one)
{
    ts_token *token = ts_token_create();
    ts_group *group = ts_group_create(&(ts_group_options){.token = token});
    counter runs = {0};
    size_t before = allocator_live_bytes();
    ASSERT_OK(ts_group_launch_bulk(group, PTRDIFF_MAX, cancel_the_rest, &runs, NULL));
    EXPECT_STATUS(ts_group_wait(group), TS_CANCELLED);
    EXPECT(counter_get(&runs) >= 1 && counter_get(&runs) <= ts_worker_count());
    EXPECT(allocator_live_bytes() < before + (4 << 20));
    ts_group_destroy(group);
    ts_token_release(token);
}
