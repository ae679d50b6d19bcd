#include "support/patience.h"
#include "support/test.h"

static void detach_note(char letter, ts_priority priority)
{
    EXPECT_OK(ts_detach(ts_launch(note_task, LETTER(letter), &(ts_task_options){.priority = priority})));
}

static void launch_one_of_each(void *arg)
{
    (void)arg;
    detach_note('l', TS_PRIORITY_LOW);
    detach_note('n', TS_PRIORITY_DEFAULT);
    detach_note('h', TS_PRIORITY_HIGH);
    detach_note('n', TS_PRIORITY_NORMAL);
}

TEST_IN(ORDERED, outside_work_starts_in_priority_order)
{
    workers_hold();
    launch_one_of_each(NULL);
    workers_release();
    ts_scheduler_destroy();
    EXPECT_TEXT(notes(), "hnnl");
}

TEST_IN(ORDERED, a_launch_has_its_own_priority_and_not_its_launchers)
{
    ASSERT_OK(ts_detach(ts_launch(launch_one_of_each, NULL, &(ts_task_options){.priority = TS_PRIORITY_LOW})));
    ts_scheduler_destroy();
    EXPECT_TEXT(notes(), "hnnl");
}

TEST(an_unknown_priority_is_invalid)
{
    ck_assert_ptr_null(ts_launch(forbidden_task, NULL, &(ts_task_options){.priority = (ts_priority)4}));
    EXPECT_ERROR(TS_INVALID, "priority");
}

/* Keeps every worker supplied with work of one priority until the victim has run. */
typedef struct storm {
    ts_priority priority;
    counter victim_ran;
    counter rounds;
} storm;

static void rage(void *arg)
{
    storm *self = arg;
    counter_add(&self->rounds, 1);
    if (counter_get(&self->victim_ran) == 0) {
        EXPECT_OK(ts_detach(ts_launch(rage, self, &(ts_task_options){.priority = self->priority})));
    }
}

static void expect_not_starved(ts_priority victim, ts_priority by)
{
    storm self = {.priority = by};
    workers_hold();
    for (unsigned i = 0; i < 4 * ts_worker_count(); i++) {
        rage(&self);
    }
    workers_release();
    if (!test_config().single_threaded) {
        counter_wait(&self.rounds, 200);
    }
    EXPECT_OK(ts_detach(ts_launch(count_task, &self.victim_ran, &(ts_task_options){.priority = victim})));
    counter_wait(&self.victim_ran, 1);
    ts_scheduler_destroy();
}

TEST(high_priority_does_not_starve_normal) { expect_not_starved(TS_PRIORITY_NORMAL, TS_PRIORITY_HIGH); }
TEST(high_priority_does_not_starve_low) { expect_not_starved(TS_PRIORITY_LOW, TS_PRIORITY_HIGH); }
TEST(local_work_does_not_starve_low) { expect_not_starved(TS_PRIORITY_LOW, TS_PRIORITY_NORMAL); }
TEST(local_work_does_not_starve_outside_work) { expect_not_starved(TS_PRIORITY_NORMAL, TS_PRIORITY_NORMAL); }

static void bury_victim(void *arg)
{
    storm *self = arg;
    EXPECT_OK(ts_detach(ts_launch(count_task, &self->victim_ran, NULL)));
    rage(self);
}

TEST(high_priority_does_not_starve_local_work)
{
    storm self = {.priority = TS_PRIORITY_HIGH};
    ASSERT_OK(ts_detach(ts_launch(bury_victim, &self, NULL)));
    counter_wait(&self.victim_ran, 1);
    ts_scheduler_destroy();
}

TEST(back_to_back_outside_runs_do_not_starve_other_work)
{
    counter victim_ran = {0};
    ts_graph *graph = graph_of_one(TS_NO_USES, idle_body, NULL);
    ASSERT_OK(ts_graph_run(graph, NULL));
    ASSERT_OK(ts_detach(ts_launch(count_task, &victim_ran, &(ts_task_options){.priority = TS_PRIORITY_LOW})));
    while (counter_get(&victim_ran) == 0) {
        EXPECT_OK(ts_graph_run(graph, NULL));
    }
    ts_graph_destroy(graph);
}

TASK_TEST_IN(ORDERED, yield_lets_a_higher_priority_go_first)
{
    detach_note('h', TS_PRIORITY_HIGH);
    ts_yield();
    note('n');
    EXPECT_TEXT(notes(), "hn");
}

static void poll_children(size_t index, void *arg)
{
    (void)index, (void)arg;
    for (ts_priority priority = TS_PRIORITY_HIGH; priority <= TS_PRIORITY_LOW; priority++) {
        ts_task *child = ts_launch(idle_task, NULL, &(ts_task_options){.priority = priority});
        while (ts_poll(child) == TS_PENDING) {
            ts_yield();
        }
        EXPECT_OK(ts_join(child));
    }
}

DUAL_TEST(polling_with_yield_ends_whatever_the_priorities)
{
    ts_group *group = ts_group_create(NULL);
    for (ts_priority priority = TS_PRIORITY_HIGH; priority <= TS_PRIORITY_LOW; priority++) {
        const ts_task_options options = {.priority = priority};
        EXPECT_OK(ts_group_launch_bulk(group, (size_t)2 * ts_worker_count(), poll_children, NULL, &options));
        EXPECT_OK(ts_group_wait(group));
    }
    ts_group_destroy(group);
}

static void yield_to_normal(void *arg)
{
    (void)arg;
    detach_note('n', TS_PRIORITY_NORMAL);
    ts_yield();
    note('l');
}

TEST_IN(ORDERED, a_low_task_yields_to_normal_work)
{
    ASSERT_OK(ts_join(ts_launch(yield_to_normal, NULL, &(ts_task_options){.priority = TS_PRIORITY_LOW})));
    EXPECT_TEXT(notes(), "nl");
}

/* Were the urgent task stacked on the yielder, neither could finish. */
TASK_TEST(the_task_yielded_to_may_wait_for_the_yielder)
{
    ts_signal *signal = ts_signal_create(NULL);
    ts_task *urgent = ts_launch(wait_task, signal, &(ts_task_options){.priority = TS_PRIORITY_HIGH});
    ts_yield();
    ts_signal_trigger(signal);
    EXPECT_OK(ts_join(urgent));
    ts_signal_release(signal);
}

TASK_TEST_IN(SERIAL, yield_does_nothing_under_a_guard)
{
    ts_guarded *object = int_create("object", 0);
    EXPECT(ts_guard_write(object) != NULL);
    detach_note('h', TS_PRIORITY_HIGH);
    ts_yield();
    EXPECT_TEXT(notes(), "");
    ts_guard_end();
    ts_guarded_destroy(object);
}

TEST_IN(THREADED, a_yield_outside_any_task_leaves_the_pools_work_to_workers)
{
    workers_hold();
    detach_note('h', TS_PRIORITY_HIGH);
    ts_yield();
    EXPECT_TEXT(notes(), "");
    workers_release();
}

typedef struct overtaking {
    counter urgent_ran, second_ran;
    counter *times;
} overtaking;

/* The caller keeps its seat, and stays awake so that the other worker does. That has both the urgent task and the
 * second item. */
static void note_overtaking(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)begin, (void)end;
    overtaking *self = arg;
    if (slot == 0) {
        while (counter_get(&self->second_ran) == 0) {
            work_for_us(1);
        }
    } else {
        counter_add(self->times, counter_get(&self->urgent_ran) == 0);
        counter_add(&self->second_ran, 1);
    }
}

/* A worker looks at the queues in turn, so one that is preempted in between may now and then miss the task. */
TASK_TEST_IN(TWO_WORKERS | NOTHING_OVERDUE, an_idle_worker_starts_urgent_work_before_the_loop_that_came_after_it)
{
    enum { ROUNDS = 200 };
    counter times = {0};
    for (int round = 0; round < ROUNDS; round++) {
        overtaking self = {.times = &times};
        work_for_us(3); /* for the other to become idle */
        ts_task *urgent = ts_launch(count_task, &self.urgent_ran, &(ts_task_options){.priority = TS_PRIORITY_HIGH});
        EXPECT_OK(ts_parallel_for(2, note_overtaking, &self, &(ts_parallel_options){.priority = TS_PRIORITY_LOW}));
        EXPECT_OK(ts_join(urgent));
    }
    EXPECT(counter_get(&times) < ROUNDS / 20);
}
