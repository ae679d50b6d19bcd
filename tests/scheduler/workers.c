#include "support/test.h"

static void meet_on_own_index(void *arg)
{
    counter *seats = arg;
    int index = ts_worker_index();
    EXPECT(index >= 0 && (unsigned)index < ts_worker_count());
    EXPECT_EQ(counter_add(&seats[1 + index], 1), 1);
    counter_meet(&seats[0], ts_worker_count());
}

static void fill_every_worker(void)
{
    counter seats[1 + 8] = {0};
    ts_task *tasks[8];
    unsigned workers = ts_worker_count();
    for (unsigned i = 0; i < workers; i++) {
        tasks[i] = ts_launch(meet_on_own_index, seats, NULL);
    }
    for (unsigned i = 0; i < workers; i++) {
        EXPECT_OK(ts_join(tasks[i]));
    }
}

/* From a task, all of the work starts in one deque and the other workers must steal it. */
DUAL_TEST(all_workers_run_at_once_each_with_its_own_index) { fill_every_worker(); }

TEST(an_outside_thread_has_no_index_even_after_helping)
{
    EXPECT_EQ(ts_worker_index(), -1);
    ASSERT_OK(ts_parallel_for(100, count_range, &(counter){0}, NULL));
    EXPECT_EQ(ts_worker_index(), -1);
}

static void launch_and_block(void *arg)
{
    ts_task *child = ts_launch(count_task, arg, NULL);
    counter_wait(arg, 1);
    EXPECT_OK(ts_join(child));
}

static void exercise_idle_policy(ts_idle_policy policy)
{
    ts_scheduler_config config = test_config();
    config.idle_policy = policy;
    test_restart(&config);
    for (int round = 0; round < 10; round++) {
        counter calls = {0};
        if (ts_worker_count() > 1) {
            EXPECT_OK(ts_join(ts_launch(launch_and_block, &(counter){0}, NULL)));
        }
        fill_every_worker();
        EXPECT_OK(ts_parallel_for(100, count_range, &calls, NULL));
        EXPECT_EQ(counter_get(&calls), 100);
        /* Gaps of growing length find the workers spinning, dozing off and asleep. */
        EXPECT_OK(ts_sleep(TS_MICROSECONDS(1 << round), NULL));
    }
}

TEST(spin_then_block_strands_no_work) { exercise_idle_policy(TS_IDLE_SPIN_THEN_BLOCK); }
TEST(spin_strands_no_work) { exercise_idle_policy(TS_IDLE_SPIN); }
TEST(handoff_strands_no_work) { exercise_idle_policy(TS_IDLE_HANDOFF); }

enum { FLOOD = 15000 };

static void flood(unsigned char runs[FLOOD], ts_task_fn fn)
{
    static const ts_priority priorities[] = {TS_PRIORITY_HIGH, TS_PRIORITY_NORMAL, TS_PRIORITY_LOW};
    for (size_t i = 0; i < FLOOD; i++) {
        ts_task_options options = {.priority = priorities[i % 3]};
        EXPECT_OK(ts_detach(ts_launch(fn, &runs[i], &options)));
    }
}

static void mark(void *arg) { ++*(unsigned char *)arg; }

static void expect_each_ran_once(const unsigned char *runs, size_t count)
{
    ts_scheduler_destroy();
    for (size_t i = 0; i < count; i++) {
        EXPECT_EQ(runs[i], 1);
    }
}

TEST(queues_overflow_rather_than_refuse_an_outside_flood)
{
    static unsigned char runs[FLOOD];
    memset(runs, 0, sizeof runs);
    workers_hold();
    flood(runs, mark);
    workers_release();
    expect_each_ran_once(runs, FLOOD);
}

static void flood_from_inside(void *arg)
{
    unsigned char *runs = arg;
    flood(runs, mark);
    for (size_t i = FLOOD; i < (size_t)2 * FLOOD; i++) {
        EXPECT_OK(ts_detach(ts_launch(mark, &runs[i], NULL)));
    }
}

TEST(queues_overflow_rather_than_refuse_an_inside_flood)
{
    static unsigned char runs[2 * FLOOD];
    memset(runs, 0, sizeof runs);
    ASSERT_OK(ts_join(ts_launch(flood_from_inside, runs, NULL)));
    expect_each_ran_once(runs, sizeof runs);
}

typedef struct crowd {
    ts_guarded *object;
    counter calls;
    counter seats[8];
} crowd;

static void occupy_index(size_t begin, size_t end, unsigned slot, void *arg)
{
    crowd *self = arg;
    int index = ts_worker_index();
    EXPECT(index < (int)ts_worker_count());
    if (index >= 0) {
        EXPECT_EQ(counter_add(&self->seats[index], 1), 1);
        count_range(begin, end, slot, &self->calls);
        counter_add(&self->seats[index], 0U - 1);
    } else {
        count_range(begin, end, slot, &self->calls);
    }
}

enum { CALLERS = 12, ROUNDS = 25 };

static void use_everything(size_t index, void *arg)
{
    (void)index;
    crowd *self = arg;
    ts_graph *graph = graph_of_one(TS_USES(TS_WRITE(self->object)), increment_body, NULL);
    for (int round = 0; round < ROUNDS; round++) {
        ts_task *async = ts_access_async(TS_USES(TS_WRITE(self->object)), increment_body, NULL, NULL);
        EXPECT_OK(ts_sync(async));
        ts_task_release(async);
        EXPECT_OK(ts_join(ts_launch(count_task, &self->calls, NULL)));
        EXPECT_OK(ts_parallel_for(9, occupy_index, self, NULL));
        EXPECT_OK(ts_access(TS_USES(TS_WRITE(self->object)), increment_body, NULL, NULL));
        EXPECT_OK(ts_graph_run(graph, NULL));
    }
    EXPECT_OK(ts_sleep(TS_MICROSECONDS(100), NULL));
    ts_graph_destroy(graph);
}

TEST(many_outside_threads_share_the_pool)
{
    crowd self = {.object = int_create("shared", 0)};
    threads_run(CALLERS, use_everything, &self);
    EXPECT_EQ(counter_get(&self.calls), CALLERS * ROUNDS * 10);
    EXPECT_EQ(int_read(self.object), CALLERS * ROUNDS * 3);
    ts_guarded_destroy(self.object);
}

static void expect_off_thread(void *arg)
{
    EXPECT(thread_id() != arg);
    note('u');
}

static void launch_unrelated(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)begin, (void)end, (void)slot;
    EXPECT_OK(ts_detach(ts_launch(expect_off_thread, arg, NULL)));
}

TEST_IN(THREADED, an_outside_caller_works_on_its_own_job_alone)
{
    ts_parallel_options options = {.balance = TS_BALANCE_SINGLE};
    ASSERT_OK(ts_parallel_for(50, launch_unrelated, (void *)(uintptr_t)thread_id(), &options));
    ts_scheduler_destroy();
    ck_assert_uint_eq(strlen(notes()), 50);
}

static void wait_for_other_work(void *const objects[], void *arg)
{
    (void)objects, (void)arg;
    ts_signal *signal = ts_signal_create(NULL);
    ts_task *trigger = ts_launch(trigger_task, signal, NULL);
    EXPECT_OK(ts_signal_wait(signal));
    EXPECT_OK(ts_join(trigger));
    ts_signal_release(signal);
}

TEST(an_outside_caller_gives_its_seat_back_when_its_job_needs_other_work)
{
    ts_graph *graph = graph_of_one(TS_NO_USES, wait_for_other_work, NULL);
    for (int round = 0; round < 50; round++) {
        EXPECT_OK(ts_graph_run(graph, NULL));
    }
    ts_graph_destroy(graph);
}
